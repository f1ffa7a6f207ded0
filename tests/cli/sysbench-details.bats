#!/usr/bin/env bats
# The corners of sysbench's behaviour that old command lines and parsers rely on.
# shellcheck disable=SC2154 # bats sets output and stderr
load common

setup_file() { start_server mysql mysql; }

setup() {
    common_setup
    unset LOADLINE_STORE
    connection=(--mysql-host=127.0.0.1 "--mysql-port=$MYSQL_PORT" --mysql-user=loadline
        "--mysql-password=$MYSQL_PASSWORD" "--mysql-db=$MYSQL_DATABASE" --table-size=20)
    sql mysql 'DROP TABLE IF EXISTS sbtest1'
}

sb() { loadline sysbench "${connection[@]}" "$@"; }
figure() { awk -v name="$1" '$0 ~ "^ *" name ":" { sub(/.*: */, ""); print $1 }' <<<"$output"; }

@test "a list without a value, a negative seed and an empty range run as in sysbench" {
    sb oltp_read_write prepare
    for option in --mysql-ignore-errors --report_checkpoints --range-size=0 --rand-seed=-1; do
        run -0 sb oltp_read_write --events=5 "$option" run
        assert_equal "$(figure read)" 70
    done
    assert_output 'from seed (-1)'
    run -0 sb oltp_read_write --events=5 --report-checkpoints 7 run
    assert_output 'checkpoint(s) at 7 seconds'
}

@test "the names of sysbench 0.4 get today's" {
    run -1 sb --test=oltp --oltp-table-size=5 run
    assert_output "sysbench 0.4's name for oltp_read_write"
    for pair in tables-count=1:--tables read-only=on:oltp_read_only sum-ranges=0:--sum-ranges; do
        run -1 sb oltp_read_write "--oltp-${pair%:*}" run
        assert_output " ${pair#*:}"
    done
}

@test "the statements of failed tries count, and their errors are named" {
    sb oltp_read_write prepare
    # A counter outside the transaction makes every fifth DELETE fail as a deadlock does.
    sql mysql 'CREATE OR REPLACE SEQUENCE tries'
    sql mysql "CREATE TRIGGER clash BEFORE DELETE ON sbtest1 FOR EACH ROW
        SET @unused = IF(NEXTVAL(tries) % 5 = 0, (SELECT 1 UNION SELECT 2), 0)"
    run -0 --separate-stderr sb oltp_read_write --events=41 --mysql-ignore-errors=1242 run
    assert_equal "$(figure 'ignored errors') $(figure read)" "10 $((14 * 51))"
    [[ $stderr == *'code 1242: 10'* ]]
}

@test "the special distribution has sysbench's hot keys" {
    sb oltp_update_index --table-size=2000 prepare
    sql mysql 'UPDATE sbtest1 SET k = 0'
    sb oltp_update_index --table-size=2000 --events=1000 --rand-seed=1 run
    assert_equal "$(sql mysql "SELECT CONCAT_WS(' ', MIN(id), MAX(id)) FROM sbtest1 WHERE k > 15")" '996 1011'
}

@test "without auto-increment new ids are scattered over all of INT" {
    sb oltp_insert --auto-inc=off prepare
    sb oltp_insert --auto-inc=off --events=150 --threads=3 run
    assert_equal "$(sql mysql 'SELECT COUNT(*) = 150 AND MIN(id) < -1e9 AND MAX(id) > 1e9 FROM sbtest1')" 1
}

@test "PostgreSQL is reached by TLS where the server has it" {
    start_server pgsql pgsql 'log_connections = on'
    openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=db \
        -keyout "$PGSQL_FOLDER/data/server.key" -out "$PGSQL_FOLDER/data/server.crt" 2>/dev/null
    chown --reference="$PGSQL_FOLDER/data" "$PGSQL_FOLDER"/data/server.{key,crt}
    connection=(--db-driver=pgsql --pgsql-host=127.0.0.1 "--pgsql-port=$PGSQL_PORT" --table-size=20
        --pgsql-user=loadline "--pgsql-password=$PGSQL_PASSWORD" "--pgsql-db=$PGSQL_DATABASE")
    encrypted() { grep -c 'authorized.*SSL enabled' "$PGSQL_FOLDER/server.log"; }
    sb oltp_point_select prepare
    sql pgsql 'ALTER SYSTEM SET ssl = on'
    sql pgsql 'SELECT pg_reload_conf()'
    wait_until grep -q '"ssl" changed' "$PGSQL_FOLDER/server.log"
    sb oltp_point_select --pgsql-sslmode=disable --events=1 run
    assert_equal "$(encrypted)" 0
    sb oltp_point_select --events=4 --threads=4 run
    assert_between "$(encrypted)" 4 9

    sb oltp_point_select --events=1 --store=a.db run
    run loadline show latest --store a.db --format json
    assert_json '.server.url | endswith("?sslmode=require")'
    run -3 loadline run --resume latest --store a.db "$PGSQL_URL"
    assert_output 'began with TLS'
}

@test "a stored run keeps sysbench's way of counting, for --resume and --like" {
    sb oltp_point_select prepare
    sb oltp_point_select --events=1 --store=a.db run
    run --separate-stderr loadline run --like latest --store a.db "$MYSQL_URL" --format json
    assert_json '.plan.options["count-failed-tries"] == "on"'
}

@test "--skip-trx commits its writes where the server's autocommit is off" {
    sb oltp_write_only prepare
    sql mysql 'UPDATE sbtest1 SET k = 0'
    sql mysql 'SET GLOBAL autocommit = 0'
    run sb oltp_write_only --skip-trx=on --delete-inserts=0 --events=50 run
    sql mysql 'SET GLOBAL autocommit = 1'
    assert_status 0
    assert_equal "$(sql mysql 'SELECT SUM(k) FROM sbtest1')" 50
}
