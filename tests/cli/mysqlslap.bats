#!/usr/bin/env bats
# `loadline mysqlslap` beside the real mysqlslap, on the same server.
# shellcheck disable=SC2154 # bats sets output and stderr
load common

setup_file() { start_server mysql mysql 'log_output = TABLE' 'general_log = 1'; }

setup() {
    common_setup
    unset LOADLINE_STORE
    ln -s "$(command -v loadline)" mysqlslap
    connection=(--no-defaults -h 127.0.0.1 -P "$MYSQL_PORT" -uloadline "-p$MYSQL_PASSWORD" --skip-ssl)
    sql mysql 'DROP SCHEMA IF EXISTS mysqlslap; TRUNCATE mysql.general_log'
}

ours() { ./mysqlslap "${connection[@]}" "$@"; }
theirs() { mysqlslap "${connection[@]}" "$@"; }
schemas() { sql mysql "SHOW SCHEMAS LIKE 'mysqlslap'"; }

without_values() { sed -E "s/'[^']*'/S/g; s/\b[0-9]+\b/N/g"; }

# The report, the table, and how often the server got each statement.
observed() {
    sql mysql 'TRUNCATE mysql.general_log'
    "$@" --no-drop | sed -E 's/[0-9]+\.[0-9]{3}/N/g'
    sql mysql "SELECT TRIM(TRAILING '\0' FROM argument) FROM mysql.general_log
        WHERE argument RLIKE 't1|COMMIT$' AND argument NOT LIKE '%general_log%'" |
        without_values | tr -d ' ' | sort | uniq -c
    sql mysql 'SELECT COUNT(*) FROM mysqlslap.t1; SHOW CREATE TABLE mysqlslap.t1; DROP SCHEMA mysqlslap'
}

# Less each DROP that mysqlslap sends for a schema that it has not created.
printed() {
    "$@" --only-print | without_values |
        awk '/^CREATE SCHEMA/ { made = 1 } /^DROP/ { if (!made) next; made = 0 } 1'
}

assert_same() {
    "$1" theirs "${@:2}" >expected
    "$1" ours "${@:2}" >actual
    diff expected actual || fail "$*"
}

@test "the five loads at 50 clients, 1,000 rows and 1,000 queries" {
    for type in read write key update mixed; do
        assert_same observed -a --auto-generate-sql-load-type=$type --engine=innodb \
            --auto-generate-sql-add-autoincrement --concurrency=50 \
            --auto-generate-sql-write-number=1000 --number-of-queries=1000
    done
}

@test "keys, columns, commits and CSV" {
    assert_same observed -a --auto-generate-sql-guid-primary --auto-generate-sql-write-number=9 \
        --auto-generate-sql-secondary-indexes=2 -x3 -y 2:1 --commit=4 -c2 --csv \
        --auto-generate-sql-execute-number=10 --auto-generate-sql-unique-query-number=2
    assert_same observed -a -c3 --number-of-queries=2 --auto-generate-sql-write-number=3 -vv
}

@test "updates by key find the rows that were loaded" {
    ours -a --auto-generate-sql-guid-primary --auto-generate-sql-write-number=4 --no-drop \
        --auto-generate-sql-load-type=update --auto-generate-sql-unique-query-number=0 \
        --number-of-queries=200
    assert_equal "$(sql mysql 'SELECT COUNT(*), COUNT(DISTINCT intcol1) FROM mysqlslap.t1')" $'3\t1'
}

@test "--only-print shows what mysqlslap's does" {
    assert_same printed -a --auto-generate-sql-add-autoincrement -x2:1 -y2 -i2 \
        --engine=innodb:max_rows=9,myisam --auto-generate-sql-write-number=13 --pre-query='DO 1'
    assert_same printed --create='CREATE TABLE t1 (a INT)' -q 'SELECT 1;SELECT 2' -F';'
}

@test "a user's statements reach the server as they were written" {
    cat >queries.sql <<'SQL'
INSERT INTO t1 VALUES (CONCAT(':name ${x} \\ "', @who))|
INSERT INTO t1 -- a comment; with a semicolon
  VALUES (@n := 'é')|
INSERT INTO t1 VALUES ('one'); INSERT INTO t1 VALUES ('two')|
SQL
    ours --create='CREATE TABLE t1 (a TEXT)' --query=queries.sql --delimiter='|' -c2 \
        --number-of-queries=8 --init-command='SET @who = 7' --no-drop
    # shellcheck disable=SC2016 # the text is to stay as it is
    assert_equal "$(sql mysql 'SELECT a, COUNT(*) FROM mysqlslap.t1 GROUP BY BINARY a' | tr '\t\n' '=,')" \
        ':name ${x} \\ "7=4,one=2,two=2,é=2,'
}

@test "hooks run around each iteration, on a table that is loaded afresh" {
    sql mysql 'CREATE OR REPLACE TABLE seen (n INT)'
    run ours -a --auto-generate-sql-load-type=write --auto-generate-sql-write-number=5 -i2 -c1,2 \
        --number-of-queries=6 --silent --pre-system='echo pre' --post-system='echo post' \
        --pre-query='DELETE FROM t1 LIMIT 1' --post-query='INSERT sbtest.seen SELECT COUNT(*) FROM t1'
    assert_equal "${lines[*]}" 'pre post pre post pre post pre post'
    assert_equal "$(sql mysql 'SELECT GROUP_CONCAT(n) FROM seen')" 9,9,9,9
    assert_silent schemas
}

@test "--detach opens a new connection after so many queries" {
    ours --create='CREATE TABLE t1 (a INT)' -q 'INSERT INTO t1 VALUES (CONNECTION_ID())' \
        --number-of-queries=12 --detach=3 --no-drop
    assert_equal "$(sql mysql 'SELECT COUNT(*), COUNT(DISTINCT a) FROM mysqlslap.t1')" $'12\t4'
}

@test "a schema that it did not create is never dropped" {
    sql mysql 'CREATE SCHEMA mysqlslap; CREATE TABLE mysqlslap.t1 AS SELECT 42 AS a'
    run ours -a
    assert_status 1
    assert_output 'already exists'
    ours -q 'SELECT a FROM t1'
    assert_equal "$(sql mysql 'SELECT * FROM mysqlslap.t1')" 42
}

@test "a failed query exits non-zero, with no report and no schema left" {
    for query in 'SELECT nonesuch FROM t1' 'INSERT INTO t1 VALUES (1)'; do
        run ours --create='CREATE TABLE t1 (a INT PRIMARY KEY)' -q "$query" -c2
        assert_status 1
        refute_output Benchmark
        assert_silent schemas
    done
}

@test "option files give options, and the command line wins" {
    printf '[client]\nsocket=%s\nuser=loadline\n!include %s\n[mysqldump]\nquick\n' \
        "$MYSQL_SOCKET" "$PWD/more.cnf" >my.cnf
    printf '[client]\npassword="%s"\n[mysqlslap]\nauto_generate_sql\nconcurrency=2\nengine=myisam\n' \
        "$MYSQL_PASSWORD" >more.cnf
    run ./mysqlslap --defaults-file=my.cnf --conc=3 --number-of-queries 6 --csv
    assert_status 0
    [[ $output == myisam,mixed,*,3,2 ]]
}

@test "recorded runs compare with mysqlslap's own results" {
    load_options=(-a --auto-generate-sql-load-type=write --auto-generate-sql-write-number=2
        "--concurrency=1,2" --number-of-queries=200 -e innodb)
    theirs "${load_options[@]}" --csv=old.csv
    ours "${load_options[@]}" --csv=new.csv -i2 --store=loadline.db --label=new
    loadline import old.csv --label old
    run --separate-stderr loadline compare old new --format json
    assert_json "[.comparisons[0].rows[] | .threads, .unit, .higher_is_better] ==
        [1, \"seconds\", false, 2, \"seconds\", false]"
    assert_json ".comparisons[0].rows[1].candidate - $(tail -1 new.csv | cut -d, -f3) | fabs < 0.00051"
    run --separate-stderr loadline show new --format json
    assert_json '.run.complete and [.cells[] | .transactions, (.repeats | length)] == [400, 2, 400, 2]'
}

@test "what cannot be honoured is refused by name" {
    while IFS='|' read -r words message; do
        # shellcheck disable=SC2086 # the words are to be split
        run ours $words
        assert_status 1
        assert_output "$message"
    done <<'CASES'
-a --concurency=2|did you mean --concurrency
-a -c 2,x|--concurrency
-a --auto-generate-sql-load-type=key|needs a primary key
-a -q SELECT|cannot be used with --query
-a --protocol=pipe|--protocol
-a --login-path=x|--login-path is not supported
-c2|nothing to run
CASES
}
