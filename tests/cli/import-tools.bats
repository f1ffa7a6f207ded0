#!/usr/bin/env bats
# Importing what the real tools write.
# shellcheck disable=SC2154 # bats sets output and stderr

load common

@test "redis-benchmark's three kinds of output give its own rates" {
    start_server redis redis
    for style in --precision=1 -q --csv; do
        # shellcheck disable=SC2086 # the option and its value are two words
        redis-benchmark -p "$REDIS_PORT" -a "$REDIS_PASSWORD" -n 300 -c 3 -t set,get ${style/=/ } >out
        rates=$(tr '\r' '\n' <out | sed -nE 's/.* ([0-9.]+) requests per second.*/\1/p; s/^"[GS]ET","([0-9.]+)".*/\1/p')
        run --separate-stderr loadline import out --label x --dry-run --format json
        assert_json "[.cells[] | .workload, .value] == [\"set\", ${rates/$'\n'/, \"get\", }]"
    done
}

@test "runs that a loop appends to one log are repeats, unless it echoes a heading" {
    start_server redis redis
    bench() { redis-benchmark -p "$REDIS_PORT" -a "$REDIS_PASSWORD" -n 300 -c 3 -t set,get 2>&1; }
    for round in 1 2; do echo "Round $round" && bench; done >rounds
    for side in Before After Before After; do echo $side && bench; done >sides
    for file in rounds:'[2, 2]' sides:'[2, 2, 2, 2]'; do
        run --separate-stderr loadline import "${file%:*}" --label x --dry-run --format json
        assert_json "[.cells[].repeat_count] == ${file#*:}"
    done
}

@test "the logs of pgbench's threads add up to one run" {
    start_server pgsql pg
    echo 'SELECT 1' >one.sql
    mkdir logs
    pgbench -n -f one.sql -c 4 -j 2 -t 50 -l --log-prefix=logs/pgbench_log "$PG_URL"
    [[ $(find logs -type f | wc -l) == 2 ]]
    run --separate-stderr loadline import logs --label x --format json
    assert_json '[.cells[] | .threads, .transactions, (.repeats | length)] == [4, 200, 1]'
    assert_json ".cells[0].latency_ms.mean * 1000 - $(awk '{ sum += $3 } END { print sum / NR }' logs/*) | fabs < 0.01"
}

@test "each system of a Phoronix file becomes a run" {
    sed 's|</System>|&<System><Identifier>birch</Identifier><Software>Kernel: 6.6.1</Software></System>|
         s|</Entry>|&<Entry><Identifier>birch</Identifier><Value>91000</Value></Entry>|' \
        "$LOADLINE_SOURCE/tests/fixtures/import/composite.xml" >composite.xml
    loadline import composite.xml
    loadline import composite.xml --label db
    for names in 'alder birch' 'db-alder db-birch'; do
        # shellcheck disable=SC2086 # they are two words
        run --separate-stderr loadline compare $names --format json
        assert_json '.comparisons[0].rows | map(.change_pct) == [-50]'
    done
}
