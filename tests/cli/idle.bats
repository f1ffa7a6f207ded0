#!/usr/bin/env bats
# Short turns assume that a side neither works nor gains while it waits. These sides do.
# shellcheck disable=SC2154,SC2016 # bats sets stderr; jq has its own variables

load common
load sweeps

setup_file() {
    start_server redis left
    start_server redis right
}

@test "a side that works while it waits is measured apart, and its sandbox is stopped" {
    # The server's child never rests.
    printf '#!/bin/sh\nsetpriv --pdeathsig KILL sh -c "while :; do :; done" &\necho >>%s/starts\nexec redis-server "$@"\n' "$PWD" >restless
    chmod +x restless
    measure get a=sandbox:redis 'b=sandbox:redis?program=restless' --threads 2 --time 0.5 --warmup 0 --repeat 1
    assert_output 'b works while it waits'
    assert_json '.comparisons[0].rows[0].warnings | index("disturbed") | not'
}

@test "there is no pass if that cannot be helped" {
    printf '#!/bin/sh\nsetpriv --pdeathsig KILL sh -c "while :; do :; done" &\nexec redis-server "$@"\n' >restless
    chmod +x restless
    # --turn off restarts nothing, and --hook-timeout bounds the wait for a side to come to rest.
    measure get a=sandbox:redis 'b=sandbox:redis?program=restless' --threads 1 --time 0.5 --warmup 0 \
        --repeat 4 --turn off --hook-timeout 0.2
    # The least latency hardly depends on how busy the machine is, so the figures alone would pass.
    run loadline check a b --metric min --tolerance 10000%
    assert_status 3
    assert_output "The other side's server was working"
}

@test "a server behind a quota is stored at the rate that it sustains" {
    # Each call takes 4 ms, and waits for a token where the key `quota` gives their rate.
    lua="local function now() local t = redis.call('TIME') return t[1] + t[2] / 1e6 end"
    lua+=" local due, rate = now() + 0.004, redis.call('GET', 'quota')"
    lua+=" if rate then local token = math.max(redis.call('GET', 'token') or 0, now() - 0.25) + 1 / rate"
    lua+=" redis.call('SET', 'token', string.format('%.6f', token)) due = math.max(due, token) end"
    echo "EVAL \"$lua while now() < due do end return 1\" 0" >quota.redis
    redis right SET quota 50
    measure quota.redis "a=$LEFT_URL" "b=$RIGHT_URL" --threads 1 --time 1.5 --warmup 0.5 --repeat 1
    assert_output 'b is faster in short turns'
    run loadline show b --format json
    assert_between "$(jq '.cells[0].value' <<<"$output")" 30 60
}
