#!/usr/bin/env bats
# loadline capture, on the logs that real servers write for sysbench, pgbench and redis-benchmark.
# shellcheck disable=SC2016,SC2154 # $1 is PostgreSQL's; bats sets stderr

load common

setup_file() {
    start_server mysql mysql 'long_query_time = 0' 'general_log_file = general.log' \
        'slow_query_log_file = slow.log'
    # The collector's stderr log is the file in which the sandbox looks for the server's start.
    start_server pgsql pgsql 'logging_collector = on' "log_destination = 'stderr,csvlog,jsonlog'" \
        "log_directory = '..'" "log_filename = 'server.log'" 'log_rotation_size = 0' \
        "log_line_prefix = '%m [%p] %q%u@%d '" 'log_min_error_statement = error' 'fsync = off'
    start_server redis
    bench_mysql oltp_read_write prepare
    bench_pgsql --initialize --quiet
}

bench_mysql() {
    sysbench --mysql-socket="$MYSQL_SOCKET" --mysql-user=loadline --mysql-password="$MYSQL_PASSWORD" \
        --tables=3 --table-size=2000 --rand-type=uniform --rand-seed=1 --time=0 "$@" >/dev/null
}

bench_pgsql() {
    PGPASSWORD=$PGSQL_PASSWORD pgbench -h 127.0.0.1 -p "$PGSQL_PORT" -U loadline "$@" postgres &>/dev/null
}

# Each runs a command, and leaves what the server logged of it in the current folder.
log_mysql() {
    rm -f "$MYSQL_FOLDER"/data/{general,slow}.log
    sql mysql 'SET GLOBAL general_log = 1, slow_query_log = 1'
    "$@"
    sql mysql 'SET GLOBAL general_log = 0, slow_query_log = 0'
    cp "$MYSQL_FOLDER"/data/{general,slow}.log .
}

log_pgsql() {
    local ending mark="end of $RANDOM$RANDOM"
    truncate -s 0 "$PGSQL_FOLDER"/server.{log,csv,json}
    PGOPTIONS="-c $1" "${@:2}"
    sql pgsql "DO \$\$ BEGIN RAISE LOG '$mark'; END \$\$"
    for ending in log csv json; do wait_until grep -q "$mark" "$PGSQL_FOLDER/server.$ending"; done
    cp "$PGSQL_FOLDER"/server.{log,csv,json} .
}

log_redis() {
    REDISCLI_AUTH=$REDIS_PASSWORD redis-cli -p "$REDIS_PORT" monitor >monitor.log 3>&- &
    local monitor=$!
    wait_until test -s monitor.log
    "$@"
    redis redis client setname last >/dev/null
    wait_until grep -q '"last"' monitor.log
    kill $monitor
}

psql_file() { psql -Xq "$PGSQL_URL" -f "$1" &>/dev/null || true; }
replay() { loadline run "$1" "$2" --events "$3" --threads 2 --repeat 1 --warmup 0 --seed 1 --quiet "${@:4}"; }

# Each prints NAME COUNT by the server's own counters, and sets them to zero.
counts_mysql() {
    sql mysql "SELECT variable_name, variable_value FROM information_schema.global_status
        WHERE variable_name RLIKE '^com_(select|insert|update|delete|begin|commit)$'" | sort >now
    [[ ! -e before ]] || join before now | awk '{ print $1, $3 - $2 }'
    mv now before
}

# PostgreSQL 15 counts a prepared BEGIN only once, so those are left out.
counts_pgsql() {
    sql pgsql "SELECT regexp_replace(query, '[^A-Za-z]', '', 'g'), sum(calls) FROM pg_stat_statements
        WHERE query ~ 'pgbench_[ath]|UPDATE' GROUP BY 1"
    sql pgsql 'SELECT pg_stat_statements_reset()' >/dev/null
}

counts_redis() {
    redis redis info commandstats | sed -nE 's/^cmdstat_([a-z]+):calls=([0-9]+).*/\1 \2/p'
    redis redis config resetstat >/dev/null
}

# assert_same_shares FILE FILE LEAST: that many statements, whose shares are within two points.
assert_same_shares() {
    awk -v least="$3" '{ file = FILENAME == ARGV[1]; count[file, $1] = $2; sum[file] += $2; names[$1] }
        END {
            for (name in names) {
                gap = count[0, name] / sum[0] - count[1, name] / sum[1]
                if (gap > 0.02 || gap < -0.02) exit 1
            }
            exit length(names) < least
        }' "$1" "$2" || fail "the shares differ:" "$(paste "$1" "$2")"
}

sysbench_mix() {
    bench_mysql oltp_read_write --events=150 --threads=3 run
    bench_mysql oltp_point_select --events=600 --db-ps-mode=disable run
    bench_mysql oltp_insert --events=150 run
}

@test "sysbench's slow and general logs give its mix, and only --writes changes data" {
    counts_mysql
    log_mysql sysbench_mix
    counts_mysql >original
    for log in slow general; do
        run --separate-stderr loadline capture $log.log --output $log.sql --writes --format json
        assert_json '[.kept[].name] | sort == ["insert_sbtest", "select_sbtest", "update_sbtest_tx"]'
        counts_mysql >/dev/null
        replay $log.sql "$MYSQL_URL" 2000
        counts_mysql >replayed
        assert_same_shares original replayed 6
    done
    checksum=$(sql mysql 'CHECKSUM TABLE sbtest1, sbtest2, sbtest3')
    loadline capture - --output reads.sql <general.log
    replay reads.sql "$MYSQL_URL" 300
    assert_equal "$(sql mysql 'CHECKSUM TABLE sbtest1, sbtest2, sbtest3')" "$checksum"
}

pgbench_mix() {
    bench_pgsql -n -c 3 -t 80 --random-seed=1 -M "$1" -b tpcb-like@1 -b select-only@3
}

pgbench_sums() {
    sql pgsql 'SELECT (SELECT sum(abalance) FROM pgbench_accounts) UNION SELECT sum(tbalance) FROM pgbench_tellers
        UNION SELECT sum(bbalance) FROM pgbench_branches UNION SELECT sum(delta) FROM pgbench_history'
}

@test "pgbench's three logs give one scenario, with its mix, and its balances stay consistent" {
    for how in 'log_statement=all prepared' 'log_min_duration_statement=0 extended' \
        'log_min_duration_statement=0 simple'; do
        counts_pgsql >/dev/null
        log_pgsql "${how% *}" pgbench_mix "${how#* }"
        counts_pgsql >original
        rm -rf log csv json
        for ending in log csv json; do
            mkdir $ending
            loadline capture server.$ending --output $ending/bank.sql --writes >/dev/null
            diff -I '^-- Captured' <(sort log/*) <(sort $ending/*)
        done
        before=$(pgbench_sums)
        counts_pgsql >/dev/null
        replay log/bank.sql "$PGSQL_URL" 1500
        counts_pgsql >replayed
        assert_same_shares original replayed 5
        [[ $(pgbench_sums) =~ ^-?[0-9]+$ && $(pgbench_sums) != "$before" ]]
    done
}

@test "a log cut at both ends keeps only whole transactions" {
    log_pgsql log_statement=all bench_pgsql -n -c 3 -t 20
    grep -n 'UPDATE pgbench_tellers' server.log | cut -d: -f1 >lines
    sed -n "$(sed -n 5p lines),$(sed -n 50p lines)p" server.log | tail -c +33 | head -c -3 >cut.log
    run --separate-stderr loadline capture cut.log --output cut.sql --writes --format json
    assert_json '[.kept[].name] == ["update_pgbench_accounts_tx"] and .left_out.unfinished > 0 and
        .left_out.unreadable > 0 and .kept_statements == 7 * .transactions'
}

@test "redis-benchmark's commands keep their shares, and without --writes the keys stay" {
    counts_redis >/dev/null
    log_redis redis-benchmark -p "$REDIS_PORT" -a "$REDIS_PASSWORD" -n 300 -c 3 -r 100 -q \
        -t set,get,incr,lpush,rpop,sadd,hset,zadd,lrange_100,mset
    counts_redis >original
    loadline capture monitor.log --output all.redis --writes
    replay all.redis "$REDIS_URL" 10000
    counts_redis >replayed
    assert_same_shares original replayed 10

    changes() { redis redis info persistence | grep rdb_changes_since_last_save; }
    before=$(changes)
    loadline capture monitor.log --output reads.redis
    replay reads.redis "$REDIS_URL" 500
    assert_equal "$(changes)" "$before"
}

@test "values come back byte for byte, whatever they hold" {
    sql mysql 'CREATE TABLE odd (n int, v blob)'
    cat >odd.sql <<'END'
INSERT INTO odd VALUES (11, 'it''s \\ \0 "a", ${x} :n \% \Z'), (12, ''), (13, NULL), (14, ' é ');
INSERT /* it's */ INTO odd VALUES (-15, 0x00ff00ff00ff), (16, x'fffe00010203');
INSERT INTO odd VALUES (17, "a
		    99 Query	DELETE FROM odd
# User@Host: a[a] @ localhost []
SET timestamp=1;
DELETE FROM odd;
");
END
    send_odd() { MYSQL_PWD=$MYSQL_PASSWORD mariadb --no-defaults --comments -S "$MYSQL_SOCKET" -u loadline sbtest <odd.sql; }
    log_mysql send_odd
    rows() { sql mysql 'SELECT DISTINCT hex(v) FROM odd ORDER BY 1'; }
    original=$(rows)
    for log in slow general; do
        sql mysql 'TRUNCATE odd'
        loadline capture $log.log --output $log.sql --writes
        replay $log.sql "$MYSQL_URL" 40
        assert_equal "$(rows)" "$original"
    done

    redis redis flushall
    send_redis() { printf 'a\0\r\n"\\ ${key}\xff' | redis redis -x set 'odd key'; }
    log_redis send_redis
    original=$(redis redis --no-raw get 'odd key')
    redis redis flushall
    loadline capture monitor.log --output odd.redis --writes
    replay odd.redis "$REDIS_URL" 2
    assert_equal "$(redis redis --no-raw get 'odd key')" "$original"
}

@test "inserts get new keys, and the rows that refer to them follow" {
    sql pgsql 'CREATE TABLE orders (id int PRIMARY KEY, email text UNIQUE);
        CREATE TABLE items (order_id int REFERENCES orders, n int)'
    for id in 21 22 23; do
        echo "BEGIN; INSERT INTO orders (id, email) VALUES ($id, 'someone$id@example.com');"
        seq -f "INSERT INTO items (order_id, n) VALUES ($id, %g);" 20 "$id"
        echo 'COMMIT;'
    done >orders.sql
    log_pgsql log_statement=all psql_file orders.sql
    run loadline capture server.log --output shop.sql --writes
    assert_output 'id, email'
    run --separate-stderr replay shop.sql "$PGSQL_URL" 100 --format json
    assert_json '[.. | .errors? | numbers] | length > 0 and add == 0'
    assert_equal "$(sql pgsql 'SELECT count(DISTINCT order_id) FROM items')" 103
}

@test "without --writes, a function that writes cannot" {
    sql pgsql 'CREATE TABLE visits (n int);
        CREATE FUNCTION visit(int) RETURNS int LANGUAGE sql AS $$ INSERT INTO visits VALUES ($1) RETURNING n $$'
    echo 'BEGIN READ WRITE; SELECT visit(42); COMMIT;' >visit.sql
    log_pgsql log_statement=all psql_file visit.sql
    loadline capture server.log --output pgsql.sql
    run replay pgsql.sql "$PGSQL_URL" 5
    assert_status 3
    assert_output 'in a read-only transaction'
    assert_output 'SELECT visit(:visit)'
    assert_equal "$(sql pgsql 'SELECT count(*) FROM visits')" 1

    sql mysql 'CREATE TABLE visits (n int) ENGINE = MyISAM'
    sql mysql $'DELIMITER //\n'"CREATE FUNCTION visit(n int) RETURNS int BEGIN INSERT INTO visits VALUES (n); RETURN n; END"
    log_mysql sql mysql 'SELECT visit(42)'
    loadline capture general.log --output mysql.sql
    run replay mysql.sql "$MYSQL_URL" 5
    assert_status 3
    assert_equal "$(sql mysql 'SELECT count(*) FROM visits')" 1
}

@test "the largest limits and offsets stay numbers" {
    log_mysql sql mysql 'SELECT id FROM sbtest1 LIMIT 1 OFFSET 9223372036854775807;
        SELECT id FROM sbtest1 LIMIT 18446744073709551615 OFFSET 1990; SELECT k FROM sbtest1 LIMIT 1995, 18446744073709551615'
    loadline capture general.log --output shop.sql
    run -0 --separate-stderr replay shop.sql "$MYSQL_URL" 60 --format json
    assert_json '.cells[0] | .transactions == 60 and .errors == 0 and .misses > 0 and .hits > 0'
}

@test "a value reaches only its private file, which a stored run needs" {
    sql pgsql 'CREATE TABLE people (name text)'
    echo "SELECT /* Zebra77 */ * FROM people WHERE name IN ('Zebra77') LIMIT 4242;" >people.sql
    log_pgsql log_statement=all psql_file people.sql
    {
        loadline capture server.log --output shop.sql
        replay shop.sql "$PGSQL_URL" 20 --label first
        (mkdir elsewhere && cd elsewhere && loadline run --like first "$PGSQL_URL" --label second)
        loadline show first --format json
        loadline export first --output exported.db
        loadline report first second --output report.html
        sql pgsql 'ALTER TABLE people ALTER name TYPE int USING 0'
        replay shop.sql "$PGSQL_URL" 20 || echo "status $?"
    } >printed 2>&1
    grep -q 'status 3' printed
    grep -q 'invalid input syntax for type integer: "\*"' printed
    rm people.sql server.*
    assert_equal "$(grep -rlai zebra .)" ./shop.select_people.csv
    assert_equal "$(stat -c %a shop.select_people.csv)" 600

    echo "'other',1" >>shop.select_people.csv
    run loadline run --like first "$PGSQL_URL"
    assert_status 2
    assert_output 'shop.select_people.csv holds other values than the stored run drew from'
    rm shop.select_people.csv
    run loadline check first "$PGSQL_URL"
    assert_output 'a stored run does not hold its recorded values'
    loadline show first
}

@test "a file that gives no workload exits 2 and names the setting, and no file is overwritten" {
    refused() {
        run loadline capture "${@:2}"
        assert_status 2
        assert_output "$1"
    }
    sql pgsql 'SELECT query, calls FROM pg_stat_statements' >digest.txt
    refused log_min_duration_statement=0 digest.txt -o out.sql
    log_pgsql 'log_statement=all -c log_parameter_max_length=0' bench_pgsql -n -t 5 -M prepared
    refused 'have lost their values' server.log -o out.sql
    log_pgsql log_statement=none true
    refused 'has no statements' server.csv -o out.sql
    [[ ! -e out.sql ]]

    log_pgsql log_statement=all bench_pgsql -n -t 5 -S
    gzip -k server.log
    refused zcat server.log.gz -o out.sql
    refused 'nothing to keep for' server.log -o out.sql --database other
    refused 'is the log itself' server.log -o server.log --force
    echo mine >out.select_pgbench_accounts.csv
    refused 'add --force' server.log -o out.sql
    assert_equal "$(cat out.*)" mine
    loadline capture server.log -o out.sql --force
    assert_equal "$(stat -c %a out.select_pgbench_accounts.csv)" 600
    refused 'out.sql exists' server.log -o out.sql
}

@test "a log of only the slow statements gets a warning" {
    printf '%s\n' 'SELECT 1;' 'SELECT pg_sleep(0.3);' >slow.sql
    log_pgsql log_min_duration_statement=250 psql_file slow.sql
    run loadline capture server.json --output out.sql
    assert_output 'seems to hold only the slow ones'
}
