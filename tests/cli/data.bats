#!/usr/bin/env bats
# prepare, cleanup, and what run checks first.

load common

setup_file() {
    start_server mysql
    start_server pgsql
    start_server redis
}

teardown() {
    common_teardown
    sql mysql 'DROP DATABASE sbtest; CREATE DATABASE sbtest'
    sql pgsql 'DROP SCHEMA public CASCADE; CREATE SCHEMA public'
    redis redis flushall >/dev/null
}

url() {
    local -n server_url=${1^^}_URL
    echo "$server_url"
}

# on COMMAND SCENARIO SERVER [FLAG...]
on() { run loadline "$1" "$2" "$(url "$3")" "${@:4}"; }
try_run() { on run "$1" "$2" --threads 1 --events 5 --repeat 1 "${@:3}"; }

tables() {
    sql "$1" "SELECT table_name FROM information_schema.tables WHERE table_type = 'BASE TABLE'
              AND table_schema IN ('sbtest', 'public') ORDER BY 1" | xargs
}

sysbench_on() {
    local -n port=${1^^}_PORT password=${1^^}_PASSWORD database=${1^^}_DATABASE
    run sysbench --db-driver="$1" --"$1"-host=127.0.0.1 --"$1"-port="$port" --"$1"-user=loadline \
        --"$1"-password="$password" --"$1"-db="$database" --tables=2 --table-size=300 "${@:2}"
}

# Its second table cannot be finished while the table gate is empty.
write_gated_scenario() {
    sql "$1" 'CREATE TABLE gate (n INTEGER)'
    cat >gated.sql <<'END'
\table part${t} for t to 2 key id
CREATE TABLE part${t} (id INTEGER PRIMARY KEY, n INTEGER);
\load 500
  \column id :row
  \column n random(1, 1000000)
\endload
SELECT COUNT(*) AS opened FROM gate \gset
\if :t = 2 AND :opened = 0
  \repeat 100
    \if :mysql
      SELECT SLEEP(1);
    \else
      SELECT pg_sleep(1);
    \endif
  \endrepeat
\endif
\transaction read
SELECT n FROM part2 WHERE id = 1;
END
}

is_held() { [[ $(tables "$1") == 'gate loadline_unfinished_part2 part1 part2' ]]; }

# Leaves a prepare held up in its second table, with its pid in $preparing.
start_gated_prepare() {
    write_gated_scenario "$1"
    loadline prepare gated.sql "$(url "$1")" --threads 1 >"$1.log" 2>&1 3>&- &
    preparing=$!
    wait_until is_held "$1"
}

# bats test_tags=threads
@test "prepare loads exactly the rows, the same on any number of threads, and cleanup leaves nothing" {
    local digest='SELECT COUNT(*), MIN(id), MAX(id), SUM(k), RTRIM(MIN(c)), RTRIM(MAX(pad)) FROM sbtest1' sums=()
    for server in mysql pgsql; do
        on prepare read_only $server --table-size 34000 --seed 7 --threads $((2 - ${#sums[@]}))
        assert_status 0
        assert_output 'loaded 34000 rows into sbtest1'
        sums+=("$(sql $server "$digest")")
        assert_equal "$(tables $server)" sbtest1
        sql $server "INSERT INTO sbtest1 (k) VALUES (-1)"
        assert_equal "$(sql $server 'SELECT id FROM sbtest1 WHERE k = -1')" 34001
        on cleanup read_only $server
        assert_status 0
        assert_silent tables $server
    done
    assert_equal "$(cut -f1-3 <<<"${sums[0]}")" $'34000\t1\t34000'
    assert_equal "${sums[1]}" "${sums[0]}"
}

@test "any text and NULL arrive as they were made" {
    printf '%s\n' '\table odd key id' \
        'CREATE TABLE odd (id INTEGER PRIMARY KEY, words VARCHAR(40), maybe INTEGER);' \
        '\load 1400' '\column id :row' $'\\column words \'it\'\'s\t\\N\\. é\'' \
        '\column maybe CASE WHEN :row % 2 = 0 THEN NULL ELSE :row END' '\endload' \
        '\transaction read' 'SELECT 1;' >odd.sql
    local -A hex=([mysql]='LOWER(HEX(CONVERT(words USING utf8mb4)))' [pgsql]="encode(convert_to(words, 'UTF8'), 'hex')")
    for server in mysql pgsql; do
        on prepare odd.sql $server
        assert_status 0
        assert_equal "$(sql $server "SELECT ${hex[$server]}, COUNT(*), COUNT(maybe) FROM odd GROUP BY 1")" \
            $'69742773095c4e5c2e20c3a9\t1400\t700'
    done
}

@test "prepare keeps whole and larger tables, and reloads small or thinned ones" {
    for server in mysql pgsql; do
        on prepare read_only $server --table-size 200
        sql $server 'UPDATE sbtest1 SET k = -1 WHERE id = 1'
        on prepare read_only $server --table-size 200
        assert_status 0
        assert_output 'nothing to load'
        on prepare read_only $server --table-size 100 --tables 2
        assert_output 'sbtest1 is kept, though larger'
        assert_equal "$(sql $server 'SELECT COUNT(*), MIN(k) FROM sbtest1')" $'200\t-1'

        sql $server 'DELETE FROM sbtest1 WHERE id % 2 = 1'
        on prepare read_only $server --table-size 200 --tables 2
        assert_status 0
        assert_equal "$(sql $server 'SELECT COUNT(*) FROM sbtest1 UNION ALL SELECT COUNT(*) FROM sbtest2' | xargs)" '200 200'
        on cleanup read_only $server
        assert_output 'sbtest2 is beyond the tables asked for'
        assert_equal "$(tables $server)" sbtest2
    done
}

@test "run says what is there when tables are missing or too small, and bears deletes" {
    for server in mysql pgsql; do
        try_run point_select $server
        assert_status 3
        assert_output 'has no table sbtest1'
        assert_output 'loadline prepare'
        on prepare point_select $server --tables 2 --table-size 1000
        try_run point_select $server --tables 3 --table-size 1000
        assert_status 3
        assert_output 'no table sbtest3, only the first 2 of 3'

        sql $server 'INSERT INTO sbtest1 (id) VALUES (2000000000)'
        try_run point_select $server --table-size 2000
        assert_status 3
        assert_output '1000 rows where 2000 are asked for'

        sql $server 'DELETE FROM sbtest1 WHERE id % 4 = 0 OR id BETWEEN 990 AND 1000'
        try_run point_select $server --table-size 1000
        assert_status 0
        assert_output 'sbtest1 lacks 25.0% of a sample'
        assert_output 'sbtest2 is there too'
    done
}

@test "a table that holds something else is neither overwritten nor dropped" {
    for server in mysql pgsql; do
        for columns in 'id INTEGER, note TEXT' 'id INTEGER' 'id INTEGER, k INTEGER, c TEXT, pad TEXT, owner TEXT'; do
            sql $server "DROP TABLE IF EXISTS sbtest2; CREATE TABLE sbtest2 ($columns);
                         INSERT INTO sbtest2 (id) VALUES (5)"
            for command in prepare cleanup; do
                on $command read_only $server --tables 2
                assert_status 3
                assert_output 'sbtest2 on 127.0.0.1'
            done
            assert_equal "$(tables $server) $(sql $server 'SELECT id FROM sbtest2')" 'sbtest2 5'
        done

        sql $server "CREATE TABLE sbtest1 (id INTEGER, k INTEGER, c TEXT, pad TEXT);
                     INSERT INTO sbtest1 VALUES (1, 1, 'precious', 'too');
                     CREATE TABLE pgbench_history (tid INTEGER, mtime TIMESTAMP NULL)"
        on prepare read_only $server
        assert_status 3
        assert_output 'holds other rows than this scenario makes'
        assert_equal "$(sql $server 'SELECT c FROM sbtest1')" precious
        on cleanup tpcb_like $server
        assert_status 3
        assert_output 'pgbench_history on'
    done
}

@test "a table that the scenario does not create is used, but never loaded or dropped" {
    sql pgsql 'CREATE TABLE orders (id INTEGER); INSERT INTO orders VALUES (1), (2)'
    printf '%s\n' '\param size 2 "Rows"' '\table orders key id' '\load :size' '\column id :row' \
        '\endload' '\transaction read' 'SELECT id FROM orders;' >orders.sql
    on prepare orders.sql pgsql -D size=9
    assert_status 3
    assert_output 'no statement that creates it'
    on cleanup orders.sql pgsql
    try_run orders.sql pgsql --reload
    assert_status 0
    assert_equal "$(sql pgsql 'SELECT COUNT(*) FROM orders')" 2
}

@test "a prepare killed halfway is refused by run, and the next one finishes it" {
    for server in mysql pgsql; do
        start_gated_prepare $server
        kill -KILL "$preparing"
        try_run gated.sql $server
        assert_status 3
        assert_output 'load of part2'
        assert_output unfinished

        sql $server 'UPDATE part1 SET n = -1 WHERE id = 1; INSERT INTO gate VALUES (1)'
        on prepare gated.sql $server
        assert_status 0
        assert_equal "$(sql $server 'SELECT COUNT(*), MIN(part1.n) FROM part1 JOIN part2 USING (id)')" $'500\t-1'
        assert_equal "$(tables $server)" 'gate part1 part2'
        try_run gated.sql $server
        assert_status 0
    done
}

@test "a signal ends a prepare that waits, and cleanup removes its mark" {
    start_gated_prepare pgsql
    kill -TERM "$preparing"
    wait "$preparing" && status=0 || status=$?
    assert_status 130
    is_held pgsql
    on cleanup gated.sql pgsql
    assert_equal "$(tables pgsql)" gate
}

@test "a statement may outlast the usual deadline, but a frozen server ends the load" {
    printf '%s\n' '\prepare' 'SELECT pg_sleep(10.5);' 'CREATE TABLE mine (n INTEGER);' \
        '\transaction read' 'SELECT n FROM mine;' >slow.sql
    loadline prepare slow.sql "$PGSQL_URL" 3>&- &
    local slow=$!
    start_gated_prepare mysql
    freeze_server mysql
    wait "$preparing" && status=0 || status=$?
    output=$(<mysql.log)
    assert_status 3
    assert_output 'no answer within'
    wait "$slow"
    assert_equal "$(tables pgsql)" mine
}

@test "a failed last section leaves the data unfinished" {
    printf '%s\n' '\table one key id' 'CREATE TABLE one (id INTEGER PRIMARY KEY);' '\load 3' \
        '\column id :row' '\endload' '\loaded' 'INSERT INTO total SELECT SUM(id) FROM one;' \
        '\cleanup' 'DROP TABLE total;' '\transaction read' 'SELECT 1;' >total.sql
    on prepare total.sql pgsql
    assert_status 3
    assert_output 'total.sql:7'
    try_run total.sql pgsql
    assert_status 3
    assert_output unfinished
    sql pgsql 'CREATE TABLE total (n INTEGER)'
    on prepare total.sql pgsql
    on prepare total.sql pgsql
    assert_equal "$(tables pgsql) $(sql pgsql 'SELECT n FROM total')" 'one total 6'
    on cleanup total.sql pgsql
    assert_silent tables pgsql
}

@test "more rows than the key's column can count are refused before the first is loaded" {
    printf '%s\n' '\table narrow key id' 'CREATE TABLE narrow (id SMALLINT PRIMARY KEY);' \
        '\load 32768' '\column id :row' '\endload' '\transaction read' 'SELECT 1;' >narrow.sql
    for server in mysql pgsql; do
        on prepare narrow.sql $server
        assert_status 2
        assert_output 'ends at 32767'
    done
}

@test "sysbench's tables serve us, and ours serve sysbench" {
    for server in mysql pgsql; do
        sysbench_on $server oltp_read_write prepare
        try_run read_write $server --tables 2 --table-size 300
        assert_status 0
        on cleanup read_write $server --tables 2
        assert_silent tables $server

        on prepare read_write $server --tables 2 --table-size 300
        sysbench_on $server oltp_read_write --events=5 run
        assert_status 0
        sysbench_on $server oltp_insert --events=20 run
        assert_status 0
        assert_equal "$(sql $server 'SELECT (SELECT MAX(id) FROM sbtest1) + (SELECT MAX(id) FROM sbtest2)')" 620
    done
}

@test "pgbench's tables serve us" {
    pgbench --initialize --quiet --foreign-keys "$PGSQL_URL"
    on prepare tpcb_like pgsql
    assert_output 'nothing to load'
    try_run tpcb_like pgsql
    assert_status 0
    on cleanup tpcb_like pgsql --replace
    assert_status 0
    assert_silent tables pgsql
}

@test "prepare creates a missing database, or says who must" {
    sql mysql "CREATE USER guest IDENTIFIED BY 'secret'"
    sql pgsql "CREATE USER guest PASSWORD 'secret'"
    for server in "${MYSQL_URL%/*}" "${PGSQL_URL%/*}"; do
        run loadline prepare point_select "${server%%//*}//guest:secret@${server#*@}/new-one"
        assert_status 3
        assert_output 'have an administrator create it'
        run loadline prepare point_select "$server/new-one" --table-size 10
        assert_status 0
        assert_output 'created the database new-one'
    done
}

@test "Redis: cleanup removes only the prefix, even one that looks like a pattern" {
    # shellcheck disable=SC2016
    printf '%s\n' '\table a[b]*:' '\load 2500' 'SET a[b]*:${row} x' '\endload' \
        '\transaction read' 'GET a[b]*:1' >odd.redis
    redis redis mset ab:1 mine other mine
    on prepare odd.redis redis
    assert_status 0
    assert_equal "$(redis redis dbsize)" 2503
    on cleanup odd.redis redis
    assert_status 0
    assert_equal "$(redis redis keys '*' | sort | xargs)" 'ab:1 other'
}

@test "Redis: a prefix that is the start of another is refused" {
    # shellcheck disable=SC2016
    printf '%s\n' '\table k${t} for t to 10' '\transaction read' 'GET k1' >nested.redis
    on prepare nested.redis redis
    assert_status 2
    assert_output 'k1 is the start of k10'
}

@test "Redis: missing, small, evicted, resized and unfinished data is refused, and prepared again" {
    refused() {
        try_run read_only redis --table-size 640 "${@:2}"
        assert_status 3
        assert_output "$1"
        on prepare read_only redis --table-size 640 "${@:2}"
        assert_status 0
        assert_equal "$(redis redis dbsize) $(redis redis zcard loadline:sorted1:ids)" '641 640'
    }
    refused 'no data under the prefix loadline:sbtest1:'
    redis redis zremrangebyscore loadline:sorted1:ids 321 640
    refused 'about 320 rows where 640'
    redis redis del loadline:sbtest1:{100..300}
    refused eviction
    redis redis set loadline:sbtest1:loadline-unfinished 1
    refused unfinished
    refused 'another size' -D value_size=7
    assert_equal "$(redis redis strlen loadline:sbtest1:1)" 7
}

@test "prewarm brings every page of tables and indexes into a cold pool" {
    # More than a quarter of the pool, where a scan would leave PostgreSQL's cold.
    start_server pgsql small "shared_buffers = 16MB"
    on prepare point_select small --table-size 30000
    sql small 'CREATE EXTENSION pg_buffercache'
    restart_server small
    try_run point_select small --table-size 30000
    assert_status 0
    for relation in sbtest1 sbtest1_pkey k_1; do
        assert_between "$(sql small "SELECT count(*) * 8192.0 / pg_relation_size('$relation') FROM pg_buffercache
            WHERE relfilenode = pg_relation_filenode('$relation') AND relforknumber = 0")" 0.95 1
    done

    on prepare point_select mysql --table-size 20000
    restart_server mysql
    try_run point_select mysql --table-size 20000
    assert_status 0
    # Once to count the rows, and once for each index.
    assert_between "$(sql mysql "SHOW GLOBAL STATUS LIKE 'Rows_read'" | cut -f2)" 60000 70000
    assert_equal "$(sql mysql "SELECT index_name, SUM(number_records) >= 20000
        FROM information_schema.innodb_buffer_page WHERE table_name LIKE '%sbtest1%'
        GROUP BY 1 ORDER BY 1" | xargs)" 'k_1 1 PRIMARY 1'
}

@test "prewarm reads PostgreSQL's long values, and each of its indexes that share a first column" {
    local index
    cat >shared.sql <<'END'
\table lines
CREATE TABLE lines (w INTEGER, id INTEGER, name TEXT, essay TEXT, PRIMARY KEY (w, id));
\load 20000
  \column w 1 + :row % 3
  \column id :row
  \column name pattern('????????????')
  \column essay CASE WHEN :row % 500 = 0 THEN pattern(repeat('?', 9000)) END
\endload
CREATE INDEX by_name ON lines (w, name);
CREATE INDEX by_pattern ON lines (w, name text_pattern_ops DESC);
CREATE INDEX by_lower ON lines (lower(name)) WHERE id > 5000;
\transaction read
SELECT 1;
END
    on prepare shared.sql pgsql
    sql pgsql 'CREATE EXTENSION pg_buffercache'
    restart_server pgsql
    try_run shared.sql pgsql
    assert_status 0
    for index in lines_pkey by_name by_pattern by_lower "$(sql pgsql "SELECT reltoastrelid::regclass FROM pg_class WHERE relname = 'lines'")"; do
        assert_between "$(sql pgsql "SELECT count(*) * 8192.0 / pg_relation_size('$index') FROM pg_buffercache
            WHERE relfilenode = pg_relation_filenode('$index') AND relforknumber = 0")" 0.95 1
    done
}

@test "a load whose connection is closed within a transaction fails, and does not go on without it" {
    sql mysql 'CREATE TABLE kept (n INTEGER)'
    printf '%s\n' '\prepare' 'SET SESSION wait_timeout = 1;' 'BEGIN;' 'INSERT INTO kept VALUES (1);' '\sleep 2500 ms' \
        'INSERT INTO kept VALUES (2);' 'COMMIT;' '\transaction read' 'SELECT n FROM kept;' >idle.sql
    on prepare idle.sql mysql
    assert_status 3
    assert_equal "$(sql mysql 'SELECT count(*) FROM kept')" 0
}

@test "--reload leaves no note about the data that it replaces" {
    on prepare update_index pgsql --table-size 40
    try_run update_index pgsql --table-size 20
    assert_output 'ids up to 40'
    try_run update_index pgsql --table-size 20 --reload
    assert_status 0
    refute_output 'ids up to'
}
