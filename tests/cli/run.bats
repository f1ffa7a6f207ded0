#!/usr/bin/env bats
# Closed-loop runs, checked against the servers' own counters.
# shellcheck disable=SC2154 # bats sets stderr

load common
load sweeps

setup_file() {
    local server
    for server in mysql pgsql redis; do
        start_server $server
        loadline prepare oltp_read_only "$(url_of $server)" --table-size 1000 2>/dev/null
    done
}

small=(--table-size 1000 --repeat 1 --no-reload)

@test "the four main scenarios run on each server at 1, 8 and 64 threads" {
    for server in mysql pgsql redis; do
        measure read_only,point_select,insert,mixed "$(url_of $server)" "${small[@]}" --events 128
        assert_json '[.cells[].threads] == [1,8,64,1,8,64,1,8,64,1,8,64]'
        assert_json '[.cells[].workload] | unique == ["mixed","oltp_insert","oltp_point_select","oltp_read_only"]'
        assert_json 'all(.cells[]; .transactions == 128 and .errors == 0 and .value > 0 and (.warnings - ["client_bound", "busy"]) == [])'
        assert_json 'all(.cells[].latency_ms; [.min, .p50, .p95, .p99, .["p99.9"], .max] | . == sort)'
        assert_json ".run.complete and .hosts.client.kernel == \"$(uname -r)\" and .hosts.server.kernel == .hosts.client.kernel"
    done
}

# Prints the selects and the commits that the server counted in a run of that many transactions.
cost_of_read_only() {
    local count selects commits
    if [[ $1 == mysql ]]; then
        count="SELECT variable_value FROM information_schema.global_status WHERE variable_name IN ('Com_select', 'Com_commit') ORDER BY variable_name DESC"
    else
        count="SELECT coalesce(sum(calls) FILTER (WHERE query ~ '^SELECT .* FROM sbtest'), 0), coalesce(sum(calls) FILTER (WHERE query = 'COMMIT'), 0) FROM pg_stat_statements"
    fi
    read -r selects commits <<<"$(sql "$1" "$count" | xargs)"
    loadline run oltp_read_only "$(url_of "$1")" "${small[@]}" --threads 8 --events "$2" &>/dev/null
    sql "$1" "$count" | xargs | awk -v s="$selects" -v c="$commits" '{ print $1 - s, $2 - c }'
}

@test "1,000 more transactions cost the server 14,000 selects and 1,000 commits" {
    for server in mysql pgsql; do
        read -r selects commits <<<"$(cost_of_read_only $server 1000)"
        assert_equal "$(cost_of_read_only $server 2000)" "$((selects + 14000)) $((commits + 1000))"
    done
}

@test "Redis counts the commands that we count, also through a pipeline" {
    redis redis CONFIG RESETSTAT
    measure read_only "$REDIS_URL" "${small[@]}" --threads 3 --pipeline 16 --events 1000 --no-check
    assert_json '.cells[0].queries == 14000'
    assert_equal "$(redis redis INFO commandstats | grep -o 'cmdstat_get:calls=[0-9]*')" cmdstat_get:calls=10000
}

# bats test_tags=threads
@test "1,000 inserts add 1,000 rows or keys, and so do the same again" {
    for server in mysql pgsql redis; do
        before=$(inserted_rows $server)
        for _ in 1 2; do
            measure oltp_insert "$(url_of $server)" "${small[@]}" --threads 8 --loops 2 --events 1000 --seed 1
        done
        assert_equal "$(inserted_rows $server)" $((before + 2000))
    done
}

@test "64 connections on one loop sleep in the server side by side" {
    echo 'SELECT SLEEP(0.1)' >mysql.sql
    echo 'SELECT pg_sleep(0.1)' >pgsql.sql
    for server in mysql pgsql; do
        measure $server.sql "$(url_of $server)" --threads 64 --loops 1 --events 640 --repeat 1
        # One after another they would make 10 a second.
        assert_json '.cells[0] | .value > 200 and .value <= 640 and .latency_ms.min >= 100'
    done
}

@test "warm-up is in neither the counts nor the series" {
    before=$(inserted_rows mysql)
    measure oltp_insert "$MYSQL_URL" "${small[@]}" --threads 2 --warmup 500ms --events 100
    assert_json '.cells[0].transactions == 100'
    has_more_rows mysql $((before + 100))
}

@test "a seed gives each connection the same statements on any loops, and each repeat its own" {
    sql mysql 'CREATE TABLE drawn (n SERIAL, client INT, id BIGINT)'
    printf '\\set id key(1, 1000000000000)\nINSERT INTO drawn (client, id) VALUES (:client_id, :id)' >draw.sql
    for loops in 1 3; do
        measure draw.sql "$MYSQL_URL" --threads 5 --events 50 --repeat 2 --seed 42 --loops $loops
        assert_equal "$(sql mysql 'SELECT count(DISTINCT id) FROM drawn')" 100
        sql mysql 'SELECT client, id FROM drawn ORDER BY client, n; TRUNCATE drawn' >"on-$loops"
    done
    cmp on-1 on-3
    run loadline run draw.sql "$MYSQL_URL" --threads 5 --seed 42 --print 1
    assert_output "$(head -n 1 on-1 | cut -f2)"
}

@test "lists of parameters and rates are further axes" {
    measure mixed,point_select "$REDIS_URL" "${small[@]}" --threads 2 --events 20 -D read_pct=0,100 --rate 500,1k
    assert_json '[.cells[] | [.params.read_pct, .rate]] == [[0,500],[0,1000],[100,500],[100,1000],[null,500],[null,1000]]'
}

@test "an even rate is offered in full" {
    measure point_select "$REDIS_URL" "${small[@]}" --threads 8 --rate 1000 --arrivals even --time 1 --warmup 0
    assert_json '.cells[0] | .transactions + .late + .missed | . >= 999 and . <= 1001'
}

@test "a rate past capacity ends on time and says so" {
    echo 'SELECT SLEEP(0.01)' >slow.sql
    measure slow.sql "$MYSQL_URL" --threads 1 --rate 1000 --time 1 --warmup 0 --repeat 1
    assert_json '.cells[0] | .warnings - ["busy"] == ["rate_missed"] and .repeats[0].seconds == 1 and .value <= 100'
}

@test "--reconnect opens a connection for each transaction" {
    for events in 10 60; do
        before=$(mysql_status mysql Connections)
        measure point_select "$MYSQL_URL" "${small[@]}" --threads 2 --events $events --reconnect
        opened[events]=$(($(mysql_status mysql Connections) - before))
    done
    assert_equal $((opened[60] - opened[10])) 50
}

@test "several URLs take turns and are compared" {
    measure point_select "a=$MYSQL_URL" "b=$MYSQL_URL" --table-size 1000 --threads 1 --events 20 --repeat 2
    assert_equal "$(awk '/^\[/ { printf $2 }' <<<"${stderr:?}")" abba
    assert_json '.reference == "a" and .comparisons[0].candidate == "b" and .comparisons[0].rows[0].ratio > 0'
}

@test "reads that find nothing are warned of" {
    echo 'SELECT c FROM sbtest1 WHERE id = -1' >none.sql
    measure none.sql "$PGSQL_URL" --threads 1 --events 10 --repeat 1
    assert_json '.cells[0].warnings | index("no_rows") != null'
}

@test "an error from the server stops the run and shows the statement" {
    printf 'SELECT 1;\nSELECT nothing FROM sbtest1;\n' >bad.sql
    for protocol in prepared text; do
        run loadline run bad.sql "$PGSQL_URL" --threads 4 --protocol $protocol
        assert_status 3
        assert_output 'bad.sql:2:'
        assert_output 'column "nothing" does not exist'
    done
    run loadline list --format json
    assert_json '.runs == []'
}

@test "a division by zero at run time stops with its line" {
    printf '\\set a random(0, 1)\n\\set b 1 / :a\nSELECT :b\n' >zero.sql
    run loadline run zero.sql "$MYSQL_URL" --threads 1
    assert_status 2
    assert_output 'zero.sql:2:'
}

@test "a wrong password, a closed port and missing data exit 3" {
    for server in mysql pgsql redis; do
        url=$(url_of $server)
        run loadline run point_select "${url/@/wrong@}"
        assert_status 3
        assert_output password
        refute_output wrong@
        run loadline run point_select "$url" --tables 2 --table-size 1000
        assert_status 3
        assert_output prepare
        run loadline run point_select "$url" --table-size 1M
        assert_status 3
        assert_output prepare
    done
    run loadline run point_select "redis://localhost?socket=$PWD/none"
    assert_status 3
}

@test "no password is stored or printed" {
    measure point_select "$MYSQL_URL" "${small[@]}" --threads 1 --events 10 --server-shell "env PASS=$MYSQL_PASSWORD sh -c"
    refute_output "$MYSQL_PASSWORD"
    run grep -rc "$MYSQL_PASSWORD" .
    assert_status 1
}

@test "limits are checked before the first cell" {
    run loadline run point_select "$PGSQL_URL" --table-size 1000 --threads 1,5000
    assert_status 3
    assert_output max_connections
    refute_output '[1/'

    run prlimit --nofile=100:100 loadline run point_select "$REDIS_URL" "${small[@]}" --threads 200
    assert_status 3
    assert_output 'ulimit -n'
    run prlimit --nofile=100:1000 loadline run point_select "$REDIS_URL" "${small[@]}" --threads 200 --events 200
    assert_status 0
}

# The machine may have no such locale. localedef complains of the categories that this one lacks.
use_decimal_comma() {
    local code
    {
        echo CHARMAP
        for code in {0..127}; do printf '<U%04X> \\x%02x\n' "$code" "$code"; done
        echo END CHARMAP
    } >charmap
    printf '%s\n' LC_NUMERIC 'decimal_point ","' 'thousands_sep ""' 'grouping -1' 'END LC_NUMERIC' >definition
    localedef --quiet -c -f ./charmap -i ./definition ./comma || true
    # glibc's newlocale(), which a TLS library calls, leaks its copy of LOCPATH.
    export ASAN_OPTIONS=${ASAN_OPTIONS:-}:detect_leaks=0
    export LOCPATH=$PWD LANG=C LC_ALL='' LC_NUMERIC=comma
    assert_equal "$(env printf %.1f 1)" 1,0
}

@test "a terminal gets a progress bar, and numbers ignore the locale" {
    use_decimal_comma
    TERM=xterm script -qec "loadline run point_select $REDIS_URL --table-size 1000 --threads 1 --time 1.5 --warmup 0 --repeat 1 --format json >out.json" screen
    grep -qE '\[#+ *\] +[0-9]+% .* left +[0-9]+ tps' screen
    jq -e '.cells[0].repeats[0].seconds == 1.5' out.json
    loadline show latest | grep -qE '^oltp_point_select +1 +[0-9]+\.[0-9]{2} '
}
