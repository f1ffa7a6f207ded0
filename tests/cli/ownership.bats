#!/usr/bin/env bats
# loadline destroys only what it made, and measures a table only as what it is.

load common
load sweeps

setup_file() {
    start_server mysql
    start_server pgsql
    start_server redis
}

teardown() {
    common_teardown
    sql mysql 'DROP DATABASE sbtest; CREATE DATABASE sbtest; SET GLOBAL innodb_force_primary_key = 0'
    sql pgsql 'DROP SCHEMA public CASCADE; CREATE SCHEMA public'
    redis redis flushall >/dev/null
}

# on COMMAND SCENARIO SERVER [FLAG...]
on() { run loadline "$1" "$2" "$(url_of "$3")" "${@:4}"; }
try_run() { on run "$1" "$2" --threads 1 --events 5 --repeat 1 "${@:3}"; }

refused() {
    assert_status 3
    assert_output "$1"
    assert_output 'prepare --replace'
}

write_numbers_scenario() {
    # shellcheck disable=SC2016
    printf '%s\n' '\param size 5 "Rows"' '\param indexed off "An index on n"' '\table numbers key id' \
        'CREATE TABLE numbers (id INTEGER PRIMARY KEY, n INTEGER);' '\load :size' '\column id :row' \
        '\column n 0' '\endload' '\if :indexed' 'CREATE INDEX by_n ON numbers (n);' '\endif' \
        '\transaction add' 'UPDATE numbers SET n = n + 1 WHERE id = 1;' >numbers.sql
}

@test "a user's table of numbers is dropped only with --replace, which adopts it" {
    write_numbers_scenario
    for server in mysql pgsql; do
        sql $server 'CREATE TABLE numbers (id INTEGER, n INTEGER)'
        on prepare numbers.sql $server
        refused 'numbers on 127.0.0.1'
        sql $server 'INSERT INTO numbers VALUES (1, 900), (2, 450)'
        on prepare numbers.sql $server
        refused 'numbers on 127.0.0.1'
        try_run numbers.sql $server --prepare
        refused 'numbers on 127.0.0.1'
        try_run numbers.sql $server -D size=2 --reload
        refused 'numbers on 127.0.0.1'
        try_run numbers.sql $server -D size=2
        assert_status 0
        assert_equal "$(sql $server 'SELECT SUM(n) FROM numbers')" 1355

        on prepare numbers.sql $server -D size=2 --replace
        assert_status 0
        try_run numbers.sql $server -D size=9 --prepare --reload
        assert_status 0
        assert_equal "$(sql $server 'SELECT COUNT(*), SUM(n) FROM numbers')" $'9\t5'

        sql $server 'DROP TABLE numbers; CREATE TABLE numbers (other TEXT)'
        try_run numbers.sql $server --replace
        assert_status 0
    done
}

@test "cleanup drops a user's table or keys only with --replace" {
    write_numbers_scenario
    for server in mysql pgsql; do
        sql $server 'CREATE TABLE numbers (id INTEGER, n INTEGER); INSERT INTO numbers VALUES (1, 900)'
        on cleanup numbers.sql $server
        assert_status 3
        assert_output "cleanup --replace"
        assert_equal "$(sql $server 'SELECT n FROM numbers')" 900
        on cleanup numbers.sql $server --replace
        assert_status 0
        run ! sql $server 'SELECT n FROM numbers'
    done

    # shellcheck disable=SC2016
    printf '%s\n' '\table sku:' '\load 9' 'SET sku:${row} abc' '\endload' '\transaction read' 'GET sku:1' >sku.redis
    redis redis SET sku:lamp 'in stock'
    on cleanup sku.redis redis
    assert_equal "$status $(redis redis DBSIZE)" '3 1'
    on cleanup sku.redis redis --replace
    assert_equal "$status $(redis redis DBSIZE)" '0 0'
}

@test "--replace is not stored, so a later run like that one destroys nothing" {
    write_numbers_scenario
    try_run numbers.sql pgsql --replace --reload --label first
    sql pgsql 'DROP TABLE numbers; CREATE TABLE numbers AS SELECT id, 7 AS n FROM generate_series(1, 5) AS id'
    run loadline run --like first "$PGSQL_URL"
    refused 'numbers on'
}

@test "neither a copied comment nor the mark of a failed load makes a table loadline's" {
    write_numbers_scenario
    sed s/numbers/copied/ numbers.sql >copied.sql
    on prepare numbers.sql mysql
    sql mysql 'CREATE TABLE copied LIKE numbers; INSERT INTO copied VALUES (1, 900)'
    on prepare copied.sql mysql
    refused 'copied on'
    sql mysql 'CREATE TABLE loadline_unfinished_copied (unfinished INTEGER PRIMARY KEY)'
    on prepare copied.sql mysql
    refused 'copied on'
}

@test "unmarked tables are known by their generated texts, and not by those texts' length" {
    for server in mysql pgsql; do
        local -n port=${server^^}_PORT password=${server^^}_PASSWORD database=${server^^}_DATABASE
        connect=(--db-driver="$server" --"$server"-host=127.0.0.1 --"$server"-port="$port" --"$server"-user=loadline
            --"$server"-password="$password" --"$server"-db="$database")
        sysbench "${connect[@]}" --tables=2 --table-size=40 oltp_read_write prepare
        try_run update_non_index $server --table-size 40 --reload
        assert_status 0

        sql $server "UPDATE sbtest2 SET c = REPEAT('a', 119), pad = REPEAT('b', 59) WHERE id = 40"
        on prepare read_only $server --tables 2 --table-size 50
        refused 'sbtest2 on'
        run loadline sysbench "${connect[@]}" --tables=2 --table-size=50 oltp_read_write prepare
        assert_status 1
        assert_equal "$(sql $server 'SELECT COUNT(*) FROM sbtest1 UNION ALL SELECT COUNT(*) FROM sbtest2' | xargs)" '40 40'
    done
}

@test "Redis: a user's keys under the prefix stay, and our own are known without the mark" {
    # shellcheck disable=SC2016
    printf '%s\n' '\param size 70 "Keys"' '\table sku:' '\load :size' 'SET sku:${row} abc' '\endload' \
        '\transaction write' 'SET sku:1 sold' >sku.redis
    for key in sku:lamp sku:7; do
        redis redis SET $key 'in stock'
        on prepare sku.redis redis
        refused 'the prefix sku: on'
        assert_equal "$(redis redis GETDEL $key)" 'in stock'
    done
    on prepare sku.redis redis
    redis redis DEL sku:loadline-mark
    on prepare sku.redis redis -D size=80
    assert_status 0
    try_run sku.redis redis -D size=80
    on prepare sku.redis redis -D size=90
    assert_status 0

    try_run sku.redis redis -D size=90
    redis redis DEL sku:loadline-mark
    try_run sku.redis redis -D size=90 --reload
    refused 'the prefix sku: on'

    # As if the mark were evicted in each repeat.
    echo 'DEL sku:loadline-mark' >>sku.redis
    on prepare sku.redis redis --replace
    on run sku.redis redis --threads 1 --events 1 --repeat 3 --reload
    assert_status 0
}

@test "a second load of a table waits for the first, which ends whole" {
    write_numbers_scenario
    sed -i 's/^\\endload/&\n\\sleep 3 s/' numbers.sql
    # shellcheck disable=SC2016
    printf '%s\n' '\table n:' '\load 5' 'SET n:${row} 0' '\endload' '\sleep 3 s' '\transaction read' 'GET n:1' >numbers.redis
    is_loading() { loadline run "$2" "$(url_of "$1")" --threads 1 --events 1 --repeat 1 2>&1 | grep -q unfinished; }
    for pair in mysql:numbers.sql pgsql:numbers.sql redis:numbers.redis; do
        loadline prepare "${pair#*:}" "$(url_of "${pair%:*}")" 3>&- &
        first=$!
        wait_until is_loading "${pair%:*}" "${pair#*:}"
        on prepare "${pair#*:}" "${pair%:*}"
        wait "$first"
        assert_status 0
        assert_output 'nothing to load'
    done
}

@test "a table with other indexes or another engine is refused, noted or loaded again" {
    for case in pgsql:create_secondary=off:on pgsql:secondary=on:off mysql:secondary=on:off \
        mysql:mysql_storage_engine=MyISAM:innodb; do
        IFS=:= read -r server name made usual <<<"$case"
        on prepare point_select "$server" --table-size 20 -D "$name=$made"
        try_run point_select "$server" --table-size 20 -D "$name=$usual"
        assert_status 3
        assert_output "was made with $name=$made"
        measure point_select "$(url_of "$server")" --table-size 20 --threads 1 --events 1 --repeat 1
        assert_json "any(.notes[]; contains(\"$name=$made\"))"
        assert_json ".cells[0].params.$name == ({on: true, off: false, MyISAM: \"myisam\"} | .$made)"
        assert_output "warning: sbtest1 was made with $name=$made"
        on prepare point_select "$server" --table-size 20
        assert_output 'has other indexes or options'
        try_run point_select "$server" --table-size 20 -D "$name=$usual"
        assert_status 0
    done

    write_numbers_scenario
    on prepare numbers.sql pgsql
    try_run numbers.sql pgsql -D indexed=on
    assert_status 3
    assert_output 'was made with indexed=off'
    try_run numbers.sql pgsql -D indexed=on --prepare
    assert_equal "$status $(sql pgsql "SELECT to_regclass('by_n')")" '0 by_n'
}

@test "a table gets a primary key only where the server demands one" {
    printf '%s\n' '\table history' 'CREATE TABLE history (n INTEGER);' '\transaction add' 'INSERT INTO history VALUES (1);' >history.sql
    keys() { sql mysql 'SHOW KEYS FROM history' | cut -f5; }
    on prepare history.sql mysql
    assert_silent keys
    sql mysql 'ALTER TABLE history ADD my_row_id BIGINT UNSIGNED NOT NULL AUTO_INCREMENT INVISIBLE PRIMARY KEY FIRST'
    try_run history.sql mysql --prepare
    assert_status 0
    sql mysql 'SET GLOBAL innodb_force_primary_key = 1'
    try_run history.sql mysql --reload
    assert_equal "$status $(keys) $(sql mysql 'SELECT COUNT(*) FROM history')" '0 my_row_id 5'
    sql mysql 'ALTER TABLE history ADD note TEXT INVISIBLE'
    on cleanup history.sql mysql
    assert_status 3

    on prepare point_select mysql -D secondary=on
    assert_status 3
    assert_output 'innodb_force_primary_key'
    assert_output 'secondary=off'
}
