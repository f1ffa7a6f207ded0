#!/usr/bin/env bats
# A crash counts wherever it happens, and a pause of the client is no crash.
# shellcheck disable=SC2154,SC2016 # bats sets stderr; hooks expand their own variables

load common
load sweeps

setup_file() {
    start_server mysql
    start_server pgsql
    start_server redis redis 'appendonly yes'
}

# The hook holds the run after its first repeat, until the server is back.
crash_between_repeats() {
    echo 'SELECT 1' >one.sql
    echo 'PING' >one.redis
    plan=("$2" "$(url_of "$1")" --threads 1 --time 0.1 --warmup 0 --repeat 3)
    measure "${plan[@]}" --label before
    start_run "${plan[@]}" --label crashed \
        --after-repeat '[ -e held ] || { touch held; until [ -e back ]; do sleep 0.05; done; }'
    wait_until test -e held
    crash_server "$1"
    restart_server "$1"
    touch back
    await_run
    assert_status 0
    assert_json '[.cells[0].repeats[].outages | length] | add == 1'
    run loadline check before crashed --tolerance 99%
    assert_status 3
    assert_output 'hung or went down'
}

@test "MariaDB: a crash between two repeats is an outage" { crash_between_repeats mysql one.sql; }
@test "PostgreSQL: a crash between two repeats is an outage" { crash_between_repeats pgsql one.sql; }
@test "Redis: a crash between two repeats is an outage" { crash_between_repeats redis one.redis; }

has_load() { [[ $(redis redis EXISTS loaded) == 1 ]]; }

crash_under_load() {
    redis redis DEL loaded
    echo 'SET loaded 1' >mark.redis
    start_run mark.redis "$REDIS_URL" --threads 1 --repeat 1 "$@"
    wait_until has_load
    crash_server redis
    restart_server redis
    await_run
    assert_json '.cells[0].repeats[0] | (.outages | length) > 0 and (.warnings | index("restarted"))'
}

@test "a crash in the warm-up is an outage" { crash_under_load --warmup 3 --time 0.1; }

@test "a crash in a step of --rate max is an outage" {
    crash_under_load --warmup 0 --time 0.3 --rate max --require 'p99<1s'
}

@test "a crash during --profile is an outage" {
    echo 'SET loaded 1' >mark.redis
    start_run mark.redis "$REDIS_URL" --threads 1 --repeat 1 --events 5 --time 4 --rate 100 --profile \
        --after-repeat 'touch measured'
    wait_until test -e measured
    redis redis DEL loaded
    wait_until has_load
    crash_server redis
    restart_server redis
    await_run
    assert_json '.cells[0].repeats[0].warnings | index("restarted") != null'
}

@test "a repeat that loadline slept through is measured again" {
    echo 'BLPOP nothing 0.05' >wait.redis
    start_run wait.redis "$REDIS_URL" --threads 4 --time 1 --warmup 0 --repeat 1 --drain 0.8 --before-repeat 'touch began'
    wait_until test -e began
    sleep 0.3
    kill -STOP "$RUN_PID"
    sleep 2
    kill -CONT "$RUN_PID"
    await_run
    assert_status 0
    assert_json '.cells[0].repeats[0] | .unfinished == 0 and (.warnings | index("client_paused") | not)'
}
