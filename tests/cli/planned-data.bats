#!/usr/bin/env bats
# With default flags, every repeat starts warm and from the planned data.
# shellcheck disable=SC2016,SC2154 # scenarios expand their own variables; bats sets stderr

load common
load sweeps

setup_file() {
    start_server mysql mysql 'innodb_buffer_pool_load_at_startup = 0'
    start_server pgsql
    start_server redis
}

teardown() {
    common_teardown
    sql mysql 'DROP DATABASE sbtest; CREATE DATABASE sbtest'
    sql pgsql 'DROP SCHEMA public CASCADE; CREATE SCHEMA public'
    redis redis flushall >/dev/null
}

# on SERVER SCENARIO [FLAG...]
on() { measure "$2" "$(url_of "$1")" --threads 1 --events 50 --repeat 1 "${@:3}"; }

# The verdict on runs a and b. Where they ran at this pace, their rates would pass.
paced=(--rate 500 --arrivals even --repeat 3)
judge() { run --separate-stderr loadline check a b --metric tps --tolerance 90% --format json && output=$(jq '.comparisons[0]' <<<"$output"); }

@test "each repeat of a load that deletes finds the planned rows, in this run and the next" {
    for server in mysql pgsql; do
        on $server delete --table-size 100 --events 300 --repeat 2 --prepare --label a
        assert_output 'putting the data on'
        assert_json 'all(.cells[0].repeats[]; .hits > 80)'
        on $server delete --table-size 100 --events 300 --repeat 2 --label b
        assert_json 'all(.cells[0].repeats[]; .hits > 80) and .server.tables.sbtest1.rows == 100'
        judge
        assert_json '.differences == []'
        rm "$LOADLINE_STORE"*
    done
    on pgsql point_select --table-size 100
    assert_json '.cells[0].misses == 0'
}

@test "a reading workload beside one that inserts sees the planned rows, unless --no-reload is given" {
    seen=(--table-size 100 --repeat 2 --after-repeat "[ \$LOADLINE_WORKLOAD = slap_write ] ||
        psql -XAt '$PGSQL_URL' -c 'SELECT count(*) FROM t1' >>seen")
    on pgsql slap_read,slap_write "${seen[@]}" --prepare --label b
    assert_equal "$(xargs <seen)" '100 100'
    on pgsql slap_read,slap_write "${seen[@]}" --no-reload --label a
    refute_output 'putting the data'
    assert_between "$(tail -n 1 seen)" 150 250
    judge
    assert_status 3
    assert_json '.rows[0].warnings | index("unequal_reload") != null'
}

@test "each step of a search for a rate finds the planned rows" {
    printf '%s\n' '\table log' 'CREATE TABLE log (n INTEGER);' '\load 1' '\column n 0' '\endload' '\transaction add' \
        'INSERT INTO log SELECT 1 FROM pg_sleep(0.005);' >log.sql
    measure log.sql "$PGSQL_URL" --prepare --threads 1 --time 0.2 --warmup 0 --repeat 1 --rate max --require 'p50<5s'
    assert_json ".cells[0].repeats[0] | (.steps | length > 2) and 1 + .transactions + .late == $(sql pgsql 'SELECT count(*) FROM log')"
}

@test "only the table that has moved by over 5% is loaded again" {
    on pgsql update_non_index --table-size 1000 --repeat 2 --prepare
    refute_output 'putting the data'
    on pgsql insert --table-size 1000 --events 30 --repeat 3
    assert_equal "$(grep -c 'from 1000 to 1060 rows' <<<"$stderr") $(sql pgsql 'SELECT count(*) FROM sbtest1')" '1 1030'

    printf '%s\n' '\table kept' 'CREATE TABLE kept (n INTEGER);' '\load 1' '\column n 0' '\endload' '\table log' \
        'CREATE TABLE log (n INTEGER);' '\transaction add' 'UPDATE kept SET n = n + 1;' 'INSERT INTO log VALUES (1);' >log.sql
    on mysql log.sql --repeat 2 --prepare
    assert_equal "$(sql mysql 'SELECT n, (SELECT COUNT(*) FROM log) FROM kept')" $'100\t50'
    printf '%s\n' '\check equal "as many as were added"' 'SELECT n FROM kept WHERE n <> (SELECT COUNT(*) FROM log);' >>log.sql
    on mysql log.sql --repeat 2
    loadline verify log.sql "$MYSQL_URL"
}

@test "a table that 0.2 loaded and let grow is put back" {
    on pgsql insert --table-size 100 --prepare
    sql pgsql "COMMENT ON TABLE sbtest1 IS '$(sql pgsql "SELECT split_part(obj_description('sbtest1'::regclass), ' {', 1)")'"
    on pgsql insert --table-size 100
    assert_equal "$(sql pgsql 'SELECT count(*) FROM sbtest1')" 150
}

@test "a table whose rows have grown is put back" {
    printf '%s\n' '\table notes' 'CREATE TABLE notes (words TEXT);' '\load 2000' "\\column words ''" '\endload' \
        '\transaction grow' "UPDATE notes SET words = repeat('x', 1000);" >grow.sql
    on pgsql grow.sql --events 1 --repeat 2 --prepare
    [[ $stderr =~ took\ notes\ from\ [0-9.]+K\ to\ [0-9.]+M ]]
}

@test "a table that was prepared larger keeps its size, and one that the user altered keeps that" {
    for server in mysql pgsql; do
        loadline prepare insert "$(url_of $server)" --table-size 200
        on $server insert --table-size 20 --repeat 2
        assert_equal "$(sql $server 'SELECT COUNT(*), MAX(id) FROM sbtest1')" $'250\t250'
        loadline cleanup insert "$(url_of $server)"

        on $server insert --table-size 200 --prepare --repeat 2 --label a
        sql $server 'CREATE INDEX by_pad ON sbtest1 (pad)'
        on $server insert --table-size 200 --repeat 2 --label b
        assert_equal "$(sql $server 'DROP INDEX by_pad'"$([[ $server == pgsql ]] || echo ' ON sbtest1'); SELECT COUNT(*) FROM sbtest1")" 250
        judge
        assert_json '[.differences[] | .name, .candidate] == ["indexes of sbtest1", "(k), (pad), PRIMARY KEY (id)"]'
        rm "$LOADLINE_STORE"*
    done
}

@test "neither a user's table nor rows that the user put into loadline's are put back" {
    printf '%s\n' '\table orders' 'CREATE TABLE orders (n INTEGER);' '\load 2' '\column n 0' '\endload' \
        '\transaction add' 'INSERT INTO orders VALUES (1);' >orders.sql
    for made_by in user loadline; do
        if [[ $made_by == user ]]; then
            sql pgsql 'CREATE TABLE orders AS SELECT 0 AS n FROM generate_series(1, 2)'
        else
            loadline prepare orders.sql "$PGSQL_URL"
        fi
        sql pgsql 'INSERT INTO orders VALUES (900)'
        on pgsql orders.sql --repeat 2
        assert_json 'any(.notes[]; test("orders from 3 to 53 rows"))'
        assert_equal "$(sql pgsql 'SELECT sum(n) FROM orders; DROP TABLE orders')" 1000
    done
}

@test "rows that the user adds after a run stay, and so do the tables that are tied to theirs" {
    printf '%s\n' '\table total' 'CREATE TABLE total (n INTEGER);' '\load 1' '\column n 0' '\endload' '\table log' \
        'CREATE TABLE log (n INTEGER);' '\transaction add' 'UPDATE total SET n = n + 1;' 'INSERT INTO log VALUES (1);' \
        '\check equal "as many as were added"' 'SELECT n FROM total WHERE n <> (SELECT SUM(n) FROM log);' >log.sql
    on pgsql log.sql --prepare
    sql pgsql 'INSERT INTO log VALUES (0)'
    on pgsql log.sql
    assert_equal "$(sql pgsql 'SELECT count(*) FROM log')" 101

    loadline cleanup log.sql "$PGSQL_URL"
    on pgsql log.sql --prepare
    sql pgsql 'COMMENT ON TABLE total IS NULL'
    on pgsql log.sql
    loadline verify log.sql "$PGSQL_URL"
}

# start_inserting SERVER: returns when a run has taken sbtest1 from 100 rows to over 110.
start_inserting() {
    loadline prepare insert "$(url_of "$1")" --table-size 100
    start_run insert "$(url_of "$1")" --table-size 100 --threads 1 --rate 100 --warmup 0 --time 1m --repeat 1
    wait_until has_more_rows "$1" 110
}

@test "rows that the user adds after Ctrl-C or a kill stay, and no pass rests on that table" {
    for signal in INT KILL; do
        start_inserting pgsql
        kill -$signal "$RUN_PID"
        await_run
        sql pgsql 'INSERT INTO sbtest1 (id, k) VALUES (-1, 0)'
        on pgsql point_select --table-size 100
        on pgsql insert --table-size 100 --label a "${paced[@]}"
        assert_json 'any(.notes[]; test("sbtest1, but it is not put back"))'
        assert_equal "$(sql pgsql 'SELECT count(*) FROM sbtest1 WHERE id = -1')" 1
        loadline cleanup insert "$PGSQL_URL"
    done
    on pgsql insert --table-size 100 --label b "${paced[@]}" --prepare
    judge
    assert_json '.rows[0].warnings | index("unequal_reload") != null'
}

@test "what a run wrote before it was interrupted or failed is put back" {
    for hook in 'kill -TERM $PPID; sleep 10' false; do
        run ! loadline run insert "$PGSQL_URL" --table-size 100 --prepare --threads 1 --events 50 --after-repeat "$hook"
        on pgsql point_select --table-size 100
        assert_output 'from 100 to 150 rows'
    done
}

@test "a second loadline leaves alone the table that the first is writing to" {
    start_inserting mysql
    run loadline run point_select "$MYSQL_URL" --table-size 100 --threads 1 --events 50 --repeat 2
    local second="$status $output"
    kill -INT "$RUN_PID"
    await_run
    [[ $second == 0*'still going'* && $second != *'putting the data'* ]] || fail "$second"
}

@test "nothing is put back on a replica or a read-only server" {
    stays() {
        on "$1" insert --table-size 100 --prepare
        sql "$1" "$2"
        run loadline run point_select "$(url_of "$1")" --table-size 100 --threads 1 --events 50 --repeat 1
        sql "$1" "$3"
        assert_status 0
        assert_output 'read-only or a replica'
        assert_equal "$(inserted_rows "$1")" 150
    }
    stays mysql 'SET GLOBAL read_only = 1' 'SET GLOBAL read_only = 0'
    stays mysql "CHANGE MASTER TO MASTER_HOST = '127.0.0.1', MASTER_PORT = $MYSQL_PORT" 'RESET SLAVE ALL'
    stays pgsql 'ALTER ROLE loadline SET default_transaction_read_only = on' \
        'SET transaction_read_only = off; ALTER ROLE loadline RESET default_transaction_read_only'
}

@test "Redis: new keys go before each repeat, also in the next run, but lpop gets what lpush left" {
    on redis insert --table-size 10 --repeat 3 --prepare
    assert_equal "$(redis redis KEYS 'loadline:inserted:*' | wc -l)" 50
    for _ in 1 2; do
        on redis ycsb_d -D records=100 --events 600 --prepare
        assert_json '.server.tables["loadline:ycsb:user"].rows == 100 and .cells[0].misses == 0'
    done
    redis redis DEL loadline:ycsb:userloadline-mark loadline:ycsb:_indicesloadline-mark
    redis redis MSET loadline:ycsb:user_{1..50}{,_value}
    on redis ycsb_a -D records=100
    assert_json '.server.tables["loadline:ycsb:user"].rows == 100'
    on redis lpush,lpop
    assert_json '.cells[1].hits == 50'
}

@test "no pass rests on much less data, or on statements that find nothing" {
    sql pgsql 'CREATE TABLE orders AS SELECT generate_series(1, 1000) AS id'
    printf '%s\n' '\set id random(1, 1000)' 'SELECT id FROM orders WHERE id = :id;' >find.sql
    on pgsql find.sql "${paced[@]}" --label a
    on pgsql find.sql "${paced[@]}" --label b
    judge
    assert_status 0
    for case in 'UPDATE orders SET id = -id|["found_nothing"]' 'DELETE FROM orders WHERE id < -100|["less_data", "found_nothing"]'; do
        loadline delete b
        sql pgsql "${case%|*}"
        on pgsql find.sql "${paced[@]}" --label b
        judge
        assert_status 3
        assert_json "[.rows[0].warnings[] | select(. == \"less_data\" or . == \"found_nothing\")] == ${case#*|}"
    done
    assert_json '[.differences[] | .name, .reference, .candidate] == ["rows of orders", "1000", "100"]'
}

@test "the rows of a large table are counted to within 1%" {
    printf '%s\n' '\table wide key id' 'CREATE TABLE wide (id BIGINT PRIMARY KEY);' '\load 120000' '\column id :row' \
        '\endload' '\transaction read' 'SELECT 1;' >wide.sql
    loadline prepare wide.sql "$PGSQL_URL"
    sql pgsql 'DELETE FROM wide WHERE id % 7 = 1 OR id < 9000; INSERT INTO wide SELECT 1e12 + generate_series(1, 5000)'
    on pgsql wide.sql
    assert_between "$(jq .server.tables.wide.rows <<<"$output") / $(sql pgsql 'SELECT count(*) FROM wide')" 0.99 1.01
}

@test "a table without a key is refused with too few rows, and noted with too many" {
    printf '%s\n' '\param size 1 "Rows"' '\table plain' 'CREATE TABLE plain (n INTEGER);' '\load :size' '\column n :row' \
        '\endload' '\transaction read' 'SELECT 1;' >plain.sql
    printf '%s\n' '\param size 1 "Rows"' '\table loadline:p:' '\load :size' 'SET loadline:p:${row} x' '\endload' \
        '\transaction read' 'PING' >plain.redis
    for pair in mysql:plain.sql pgsql:plain.sql redis:plain.redis; do
        local server=${pair%:*} scenario=${pair#*:}
        loadline prepare "$scenario" "$(url_of "$server")" -D size=12000
        run loadline run "$scenario" "$(url_of "$server")" -D size=14000 --threads 1 --events 1
        assert_status 3
        assert_output 'is too small'
        on "$server" "$scenario" -D size=1000
        assert_json 'any(.notes[]; test("has 12000 rows, more than the 1000 asked for"))'
    done
    on pgsql plain.sql -D size=14000 --prepare
    assert_json '.server.tables.plain.rows == 14000'
}

@test "--reload needs a scenario that loads tables" {
    echo 'DELETE FROM orders;' >own.sql
    run loadline run own.sql "$PGSQL_URL" --reload
    assert_status 2
    assert_output '\table'
}

@test "a server that has restarted is warm, also for the user's own tables, and a cold reference gives no pass" {
    sql mysql 'CREATE TABLE mine (id INTEGER PRIMARY KEY, pad CHAR(255)); INSERT INTO mine SELECT seq, seq FROM seq_1_to_30000'
    printf '%s\n' '\set id random(1, 30000)' 'SELECT pad FROM mine WHERE id = :id;' >mine.sql
    restart_server mysql
    on mysql mine.sql "${paced[@]}" --no-prewarm --label a
    assert_json '.cells[0].hit_rate < 0.95'
    on mysql mine.sql "${paced[@]}" --label b
    assert_json '.cells[0].hit_rate == 1'
    judge
    assert_status 3
    assert_json '.rows[0].warnings | index("reference_cold") != null'
}

@test "an automatic warm-up ends when nothing is left to warm, however the rate scatters" {
    printf '%s\n' '\set pause random(1, 120)' '\sleep :pause ms' 'SELECT 1;' >uneven.sql
    measure uneven.sql "$PGSQL_URL" --threads 1 --time 0.1 --repeat 1 --warmup auto --warmup-limit 30 --seed 1
    assert_json '.cells[0].repeats[0].usage.warmup_s < 16'
    run loadline run uneven.sql "$PGSQL_URL" --threads 1 --time 5 --repeat 2 --warmup auto --dry-run
    assert_output 'from 20s to 4m'
}
