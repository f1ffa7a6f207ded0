#!/usr/bin/env bats
# Logs that tell of failures, or whose figures are not where they usually are.
# shellcheck disable=SC2154 # bats sets output and stderr

load common

FIXTURES=$LOADLINE_SOURCE/tests/fixtures/import

imported() { run --separate-stderr loadline import "$@" --label x --format json; }

# slap MEAN MIN MAX: a report of mysqlslap.
slap() {
    echo Benchmark
    printf '\t%s number of seconds to run all queries: %s seconds\n' Average "$1" Minimum "$2" Maximum "$3"
    printf '\tNumber of clients running queries: 4\n\tAverage number of queries per client: 25\n'
}

@test "YCSB's failures are counted, are not in its rate, and do not pass the gate" {
    loadline import "$FIXTURES/ycsb-numeric-returns/good" --label good
    imported "$FIXTURES/ycsb-numeric-returns/bad"
    assert_json '[.cells[].repeats[].failed] == [25000, 25000, 25000]'
    assert_json '.cells[0].repeats[0].value | round == 1251'
    run -3 loadline check good x
    grep -v Return= "$FIXTURES/ycsb.txt" >trimmed
    imported trimmed
    assert_json '.cells[0].failed == null'
}

@test "an old sysbench run without COMMIT has the rate of its events" {
    imported "$FIXTURES/sysbench-0.5-no-transactions.log"
    assert_json '.cells[0] | [.value, .transactions, .latency_ms.mean, .latency_ms.p95] == [800, 48000, 5, 7.5]'
}

@test "sysbench's unfinished transactions are kept, and a percentile of 0.00 is unknown" {
    sed 's/^General/Number of unfinished transactions on forced shutdown: 3\n&/; s/3.73/0.00/' \
        "$FIXTURES/sysbench.log" >log
    imported log
    assert_json '.cells[0] | .repeats[0].unfinished == 3 and .latency_ms.p95 == null'
}

@test "Phoronix's raw values are the repeats, although their mean was rounded" {
    imported "$FIXTURES/phoronix-rounded/composite.xml"
    assert_json '.cells[0] | (.value * 100 | round) == 1733 and (.repeats | length) == 6'
}

@test "memtier's histogram is not taken for redis-benchmark's output" {
    imported "$FIXTURES/memtier-histogram.txt"
    assert_json '.cells[0].value == 44000'
    refute_output redis-benchmark
}

@test "memtier's percentiles of three decimals are read, and reads that miss get a warning" {
    sed -E 's/"(p[0-9.]+)"/"\10"/; s/(Hits.sec": )45000/\10/' "$FIXTURES/memtier.json" >log
    imported log
    assert_json '.cells[0] | .latency_ms.p99 == 0.801 and .warnings == ["no_rows"]'
}

@test "mysqlslap reports with equal figures are each imported, and only once" {
    mkdir logs
    slap 0.070 0.060 0.080 >logs/1.txt
    loadline import logs --label x
    slap 0.070 0.065 0.075 >logs/2.txt
    loadline import logs/2.txt --label x
    cp logs/2.txt logs/3.txt
    loadline import logs --label x
    loadline import logs logs/1.txt --label x
    run loadline show x --format json
    assert_json '[.cells[] | [.repeats[].value]] == [[0.07, 0.07, 0.07]]'
}

@test "a mysqlslap report is refused if a client could not connect" {
    { echo 'mysqlslap: Error when connecting to server: 1040 Too many connections' && slap 1.0 1.0 1.0; } >log
    run -2 loadline import log --label x
    assert_output 'log:1: a client of mysqlslap failed'
}

@test "a run in which PostgreSQL aborted clients is refused, also without pgbench's stderr" {
    start_server pgsql pg
    psql -q "$PG_URL" -c 'CREATE SEQUENCE turns'
    echo "SELECT 1 / (nextval('turns') - 9), pg_sleep(0.002)" >fail.sql
    run -2 pgbench -n -f fail.sql -c 2 -t 150 -l --log-prefix=each "$PG_URL"
    echo "$output" >whole
    grep -v '^pgbench:' whole >summary
    for file in whole:aborted summary:'ended before' each.*:'stopped long before'; do
        # shellcheck disable=SC2086 # the log's name ends in a process id
        run -2 loadline import ${file%:*} --label x
        assert_output "${file#*:}"
    done
}
