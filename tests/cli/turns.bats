#!/usr/bin/env bats
# Short turns between servers that share a machine.
# shellcheck disable=SC2154,SC2016 # bats sets stderr; jq has its own variables

load common
load sweeps

setup_file() {
    start_server redis left
    start_server redis right
}

# count FLAG...: each side adds the time of every transaction to a list of its own server.
count() {
    redis left FLUSHALL
    redis right FLUSHALL
    printf '%s\n' "EVAL \"local t = redis.call('TIME') return redis.call('RPUSH', KEYS[1], t[1] .. string.format('%06d', t[2]))\" 1 times" >stamp.redis
    measure stamp.redis "a=$LEFT_URL" "b=$RIGHT_URL" --threads 3 --loops 2 --warmup 0 --repeat 1 "$@"
}

# How often the load moved from one server to the other.
changes_of_side() {
    { redis left LRANGE times 0 -1 | sed 's/$/ a/' && redis right LRANGE times 0 -1 | sed 's/$/ b/'; } |
        sort -n | cut -d' ' -f2 | uniq | tail -n +2 | wc -l
}

# bats test_tags=threads
@test "short turns alternate, and the counts, histogram and series stay exact" {
    count --time 1.5 --turn 20ms
    assert_between "$(changes_of_side)" 10 80
    for side in a:left b:right; do
        run loadline show "${side%:*}" --histogram --format json
        assert_json ".cells[0] | .transactions + .late == $(redis "${side#*:}" LLEN times) and .repeats[0].seconds == 1.5"
        assert_json '.cells[0] | ([.histogram[][-1]] | add) == .transactions + .late'
        assert_json '.cells[0] | .repeats[0].series as $s | $s.end_s == [1, 1.5]
            and ($s.tps[0] + $s.tps[1] / 2 - .transactions | fabs) < 0.01'
    done
}

@test "turns are short by default, and long with --turn off, a rate or one server" {
    count --time 0.2
    assert_equal "$(loadline show a --format json | jq -r .plan.options.turn)" auto
    count --time 0.2 --turn off
    assert_equal "$(changes_of_side)" 1
    count --time 0.2 --turn 20ms --rate 500
    assert_output '--turn has no effect'
    assert_equal "$(changes_of_side)" 1
    RIGHT_URL=redis://:$LEFT_PASSWORD@localhost:$LEFT_PORT count --time 0.2
    assert_equal "$(loadline show latest --format json | jq -r .plan.options.turn)" off
}

@test "sandboxes restart between rounds, and keep their data" {
    printf '#!/bin/sh\necho >>%s/starts\nexec redis-server "$@"\n' "$PWD" >counted
    chmod +x counted
    plan=(get 'a=sandbox:redis?program=counted' b=sandbox:redis --threads '1,2' --time 50ms --warmup 0 --repeat 3)
    measure "${plan[@]}"
    assert_equal "$(wc -l <starts)" 3
    run loadline show a --format json
    assert_json 'all(.cells[]; .misses == 0 and .hits > 0)'
    rm starts
    measure "${plan[@]}" --turn off
    assert_equal "$(wc -l <starts)" 1
}

@test "but not if a restart would undo what the scenario prepared" {
    printf '%s\n' '\prepare' 'SCRIPT LOAD "return 1"' '\transaction call' \
        "EVALSHA $(printf 'return 1' | sha1sum | cut -d' ' -f1) 0" >script.redis
    measure script.redis a=sandbox:redis b=sandbox:redis --threads 1 --time 50ms --warmup 0 --repeat 2
}

@test "values in force are compared, and a default that was typed is no difference" {
    once=(get "$LEFT_URL" --prepare --threads 1 --rate 200 --repeat 1 --time 0.1)
    measure "${once[@]}" --label plain --warmup 0
    measure "${once[@]}" --label typed --warmup 0s --time 100ms --drain 1000ms --max-tries 100 --loops "$(nproc)"
    measure "${once[@]}" --label tuned --warmup 0.1 --loops 77 --no-prewarm
    run --separate-stderr loadline compare plain typed tuned --format json
    assert_json '[.comparisons[] | [.differences[].name]] == [[], ["--warmup", "--prewarm", "--loops"]]'
}
