#!/usr/bin/env bats
# What a verdict can be asked to judge, how it says it, and --budget.
# shellcheck disable=SC2154 # bats sets output, lines and stderr

load common

# stored LABEL TPS,TPS...: one cell.
stored() {
    printf 'workload,threads,tps\n' >table.csv
    # shellcheck disable=SC2086 # a row for each repeat
    printf 'get,1,%s\n' ${2//,/ } >>table.csv
    loadline import table.csv --label "$1" >/dev/null 2>&1
}

# The client's naps set the pace, so a busy machine hardly moves the figures.
write_scenario() {
    printf '%s\n' '\transaction quick weight 1' '\sleep 5 ms' 'ECHO up' \
        '\transaction slow weight 1' '\sleep 30 ms' 'ECHO up' >naps.redis
}

in_xml() { xmllint --xpath "$1" - <<<"$output"; }

@test "the verdict gives the change, and its interval below, and faster is called so" {
    stored old 100,101,99
    stored fast 130,131,129
    stored slow 96,96.2,95.8,96,96.2,95.8
    run -0 loadline check old fast
    assert_equal "${lines[0]}" 'PASS: fast is faster than old: tps +30.0% in get, 1 thread.'
    [[ ${lines[1]} == 'In get, 1 thread: tps +30.0%, 90% interval +2'*'% to +3'*'%.' ]]
    assert_output '%  faster'
    run -0 loadline compare old fast --format csv
    [[ ${lines[0]} == *,warnings,direction* && ${lines[1]} == *,ok,*,pass,*,better* ]]

    run -4 loadline check old slow --tolerance 1%
    assert_output 'likely slower'
    assert_output "cannot be told from a reboot's"
    run -1 loadline check old slow --tolerance 1% --boot-noise 0
    run -0 loadline check slow old
    run -4 loadline check slow old --boot-noise 10%
    assert_output 'a shift of 10% between boots'
}

@test "history takes a few runs for as many boots" {
    for tps in 1000 1001 974 973; do stored nightly "$tps,$((tps + 1)),$((tps - 1))"; done
    run -0 loadline history nightly --format json
    assert_json '.cells[0].steps == []'
    run -0 loadline history nightly --boot-noise 0 --format json
    assert_json '[.cells[0].steps[].run] == [3]'
}

@test "bounds need no reference, and fail a comparison too" {
    stored old 100,101,99
    stored new 101,100,99
    run -0 loadline check new --require 'tps>99.9, TPS <= 0.1k'
    assert_equal "${lines[0]}" 'PASS: new meets every bound.'
    run -1 loadline check new --require 'tps>100'
    [[ ${lines[0]} == 'FAIL: new '*'breaks tps>100 in get, 1 thread, where tps is 100.00.' ]]
    run -1 loadline check new --require 'tps>50,tps>200' --format json
    assert_json '.comparisons[0] | .verdict == "fail" and .reference == null
        and [.requirements[] | .bound, .candidate, .verdict] == ["tps>50", 100, "pass", "tps>200", 100, "fail"]'
    run -1 loadline check new --require 'tps>50,tps>200' --format junit
    assert_equal "$(in_xml 'concat(//@tests, " ", //@failures)')" '3 2'
    run -3 loadline check new --require 'p99<10ms'
    assert_output 'no cell has the figure'

    cp loadline.db cut.db
    sqlite3 cut.db 'UPDATE runs SET complete = 0'
    run -3 loadline check latest --require 'tps>50' --store cut.db
    assert_output 'Run 2 is incomplete'

    run -0 loadline check old new --require 'tps>50'
    run -1 loadline check old new --require 'tps>200'
    run -0 loadline compare old new --require 'tps>200'
    assert_output 'FAIL: new breaks tps>200'
    for runs in new 'old new'; do
        # shellcheck disable=SC2086
        loadline report $runs --require 'tps>200' --output report.html
        grep -q '<strong>FAIL</strong>.*breaks tps&gt;200' report.html
    done
}

@test "bad criteria exit 2 before anything is measured" {
    write_scenario
    both=(run naps.redis a=sandbox:redis b=sandbox:redis --threads 1)
    for bound in '' p99 'p99<' '<5' 'p99<10' 'p99<fast' 'tps>5ms' 'tps>-1' 'tps>1,' 'tps=5' 'p42<1ms'; do
        run -2 loadline "${both[@]}" --require "$bound"
        assert_output '--require: '
    done
    run -2 loadline "${both[@]}" --metric tps,p42
    assert_output "unknown metric 'p42'"
    run -2 loadline "${both[@]}" --metric tps,value
    run -2 loadline "${both[@]}" --kind quik
    assert_output "did you mean 'quick'"
    run -2 loadline "${both[@]}" --boot-noise much
    run -2 loadline "${both[@]}" --budget 0
    run -2 loadline "${both[@]}" --budget 10s --time 2s --warmup 1s
    assert_output 'the first round takes 18s'
    run -2 loadline run naps.redis sandbox:redis --budget 1m
    assert_output 'only with several URLs'
    run -2 loadline check latest
    assert_output 'too few arguments'
    [[ ! -e loadline.db ]]
}

@test "a budget chooses the length of a repeat, unless it is given" {
    write_scenario
    both=(run naps.redis a=sandbox:redis b=sandbox:redis --threads '1,8' --dry-run --format json)
    run -0 loadline "${both[@]}" --budget 3m
    assert_json '.flags | [.time, .warmup, .repeat] == ["1000ms", "500ms", "3"]'
    run -0 loadline "${both[@]}" --budget 10h --warmup 5
    assert_json '.flags | [.time, .warmup] == ["10000ms", "5"]'
    run -0 loadline "${both[@]}" --budget 3m --time 4
    assert_json '.flags | [.time, .warmup] == ["4", null]'
}

@test "several metrics have their own rows, and one kind is judged alone" {
    write_scenario
    start_server redis
    load=(--threads 8 --time 200ms --warmup 0 --repeat 3)
    loadline run naps.redis "$REDIS_URL" "${load[@]}" --label old
    loadline run naps.redis "$REDIS_URL" "${load[@]}" --label new
    run -0 --separate-stderr loadline compare old new --metric min,tps --format json
    assert_json '.comparisons[0] | [.rows[].metric] == ["min", "value"] and [.metrics[].metric] == ["min", "value"]
        and .rows[0].candidate < 30'
    all=$(jq '.comparisons[0].rows[1].candidate' <<<"$output")
    sum=0
    for kind in quick slow; do
        run -0 --separate-stderr loadline compare old new --metric min,tps --kind $kind --format json
        sum=$(jq ".comparisons[0].rows[1].candidate + $sum" <<<"$output")
    done
    assert_between "$sum / $all" 0.9999 1.0001
    assert_json '.comparisons[0] | .kind == "slow" and .rows[0].candidate > 29'
    run -0 loadline check new --require 'min<29ms'
    run -1 loadline check new --require 'min<29ms' --kind slow
    run -2 loadline check old "$REDIS_URL" --kind medium
    loadline report old new --metric p50,tps --kind slow --output report.html
    assert_equal "$(grep -o 'class="heat"' report.html | wc -l)" 2
}

@test "a budget stops as soon as it knows" {
    write_scenario
    start_server redis
    run -0 --separate-stderr loadline run naps.redis "a=$REDIS_URL" "b=$REDIS_URL" --threads 4 --time 400ms \
        --warmup 0 --metric min --tolerance 10000% --budget 10m --format json
    assert_json '.comparisons[0] | .verdict == "pass" and .budget.looks > 5 and .budget.used_s < 60'
}

# One server is not faster than itself, which is what a tolerance of 0 asks for.
@test "a budget is spent on undecided cells, and the store gives the same verdict" {
    write_scenario
    start_server redis
    criteria=(--metric 'tps,p50,p90' --tolerance 0 --format json)
    run -0 --separate-stderr loadline run naps.redis "a=$REDIS_URL" "b=$REDIS_URL" --threads 2 --time 250ms \
        --warmup 0 --budget 4s "${criteria[@]}"
    assert_json '.comparisons[0] | .verdict != "pass" and (.rows[0].sides | .[0].repeats == .[1].repeats)'
    assert_json '.comparisons[0] | .budget.seconds == 4 and (.rows[0].sides[0].repeats > 3 or .budget.used_s > 3)'
    live=$output
    run --separate-stderr loadline check a b "${criteria[@]}"
    assert_equal "$output" "$live"
}

@test "a latency that rose far, but not in every repeat, is measured until it fails" {
    start_server pgsql
    sql pgsql 'CREATE TABLE nap AS SELECT 0.01 AS seconds'
    echo 'SELECT pg_sleep(seconds) FROM nap;' >nap.sql
    # shellcheck disable=SC2016 # the hook's own variables
    printf '%s\n' 'case $LOADLINE_LABEL$LOADLINE_REPEAT in a* | b1) s=0.01 ;; *) s=0.06 ;; esac' \
        "psql -Xq '$PGSQL_URL' -c \"UPDATE nap SET seconds = \$s\"" >hook
    run -0 --separate-stderr loadline run nap.sql "a=$PGSQL_URL" "b=$PGSQL_URL" --threads 1 --time 300ms --warmup 0 \
        --turn off --metric min --budget 1m --before-repeat 'sh hook' --format json
    assert_json '.comparisons[0] | .verdict == "fail" and .rows[0].sides[1].repeats > 3'
}

@test "a side that fails during the repeats that a budget adds is incomplete" {
    write_scenario
    start_server redis
    # shellcheck disable=SC2016 # the hook's shell expands it
    run -3 loadline run naps.redis "a=$REDIS_URL" "b=$REDIS_URL" --threads 2 --time 300ms --warmup 0 \
        --repeat 4 --metric 'tps,p50,p90' --tolerance 0 --budget 1m \
        --before-repeat 'b=[ "$LOADLINE_REPEAT" -le 4 ]'
    run -3 loadline check a latest --metric min --tolerance 10000%
    assert_output 'Run 2 is incomplete'
}

# The server answers at once while the list has an item, and otherwise after a fifth of a second.
@test "check fails a server that lost throughput, with and without a budget" {
    printf '%s\n' '\sleep 5 ms' 'BRPOPLPUSH gate gate 0.2' >gate.redis
    start_server redis
    redis redis RPUSH gate open
    loadline run gate.redis "$REDIS_URL" --label quick --threads 2 --events 20 --repeat 8
    redis redis DEL gate
    for flags in '--repeat 1' '--budget 1m'; do
        # shellcheck disable=SC2086
        run -1 --separate-stderr loadline check quick "$REDIS_URL" --events 2 $flags --format json
        assert_json '.comparisons[0].rows[0] | .unit == "tps" and .verdict == "slower" and .direction == "worse"'
    done
    refute_output prewarm
}

# Only the scenario sends ECHO. A PING comes from every connection as it opens.
has_load() { [[ $(redis redis INFO commandstats) == *cmdstat_echo:* ]]; }

# harmed LABEL HARM FLAG...: a run whose server is frozen or crashed soon after the load begins.
harmed() {
    local label=$1 harm=$2
    shift 2
    redis redis CONFIG RESETSTAT >/dev/null
    loadline run naps.redis "$REDIS_URL" "$@" --time 1s --drain 100ms --repeat 1 --label "$label" >/dev/null 3>&- &
    local client=$!
    wait_until has_load
    sleep 0.2
    "${harm}_server" redis
    wait "$client"
    if [[ $harm == freeze ]]; then thaw_server redis; else restart_server redis; fi
}

@test "a server that hung or died never passes, whatever the metric" {
    write_scenario
    start_server redis
    for pace in 200 0; do
        load=(--threads 10 --warmup 0)
        ((pace == 0)) || load+=(--rate "$pace" --arrivals even)
        loadline run naps.redis "$REDIS_URL" "${load[@]}" --time 200ms --repeat 3 --label "sound$pace"
        for harm in freeze crash; do
            harmed "$harm$pace" $harm "${load[@]}"
            for metric in p50 tps; do
                run loadline check "sound$pace" "$harm$pace" --metric $metric --tolerance 99%
                [[ $status == [13] ]] || fail_run "$harm at a rate of $pace passed on $metric"
                assert_output 'hung or went down'
            done
            run -3 loadline check "$harm$pace" --require 'p50<10s'
        done
    done
}

@test "a stored reference whose server was down for a moment gives no pass" {
    write_scenario
    start_server redis
    redis redis CONFIG RESETSTAT >/dev/null
    loadline run naps.redis "$REDIS_URL" --threads 10 --warmup 0 --time 3s --repeat 1 --label blinked >/dev/null 3>&- &
    local client=$!
    wait_until has_load
    crash_server redis
    sleep 0.1
    restart_server redis
    wait "$client"
    loadline run --like blinked "$REDIS_URL" --time 200ms --repeat 3 --label sound
    run -3 loadline check blinked sound --tolerance 99%
    assert_output "The reference's server hung or went down"
}

@test "check gives a program its format even without a verdict" {
    write_scenario
    start_server redis
    loadline run naps.redis "$REDIS_URL" --threads 1 --events 2 --label base
    crash_server redis
    run -3 --separate-stderr loadline check base "$REDIS_URL" --format junit
    assert_equal "$(in_xml 'concat(//@tests, " ", //@errors)')" '1 1'
    [[ $stderr == *"loadline: $(in_xml 'string(//testcase/error)')" ]]
    run -3 --separate-stderr loadline check base "$REDIS_URL" --format=json
    assert_json '.comparisons[0].verdict == "invalid" and (.error | test("connect"))'

    run -2 --separate-stderr loadline check --tolerence 5 base latest --format junit
    [[ $(in_xml 'string(//error/@message)') == "unknown flag '--tolerence'"* ]]
    run -2 --separate-stderr loadline check 'redis://me:secret@127.0.0.1/<' base --format junit
    assert_equal "$(in_xml 'count(//error)')" 1
    refute_output secret
}
