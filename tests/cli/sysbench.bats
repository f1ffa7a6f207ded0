#!/usr/bin/env bats
# `loadline sysbench` beside the real sysbench, on the same servers.
# shellcheck disable=SC2154 # bats sets output and stderr
load common

TESTS=(oltp_point_select oltp_read_only oltp_read_write oltp_write_only oltp_insert oltp_delete
    oltp_update_index oltp_update_non_index select_random_points select_random_ranges)

setup_file() {
    start_server mysql mysql 'log_output = TABLE' 'general_log = 1'
    start_server pgsql pgsql 'log_statement = all'
}

setup() {
    common_setup
    unset LOADLINE_STORE
    ln -s "$(command -v loadline)" sysbench
    use mysql
    sql mysql 'DROP TABLE IF EXISTS sbtest1, sbtest2'
    sql pgsql 'DROP TABLE IF EXISTS sbtest1, sbtest2'
}

use() {
    server=$1
    local -n port=${1^^}_PORT password=${1^^}_PASSWORD database=${1^^}_DATABASE
    connection=("--db-driver=$1" "--$1-host=127.0.0.1" "--$1-port=$port" "--$1-user=loadline"
        "--$1-password=$password" "--$1-db=$database")
}

ours() { ./sysbench "${connection[@]}" "$@"; }
theirs() { sysbench "${connection[@]}" "$@"; }

# Numbers go, but not the columns that they start or end in.
masked() {
    awk '/^sysbench 1.0.20 \(/ { print "banner"; next }
         /^         [a-z0-9]/ { print $1, length; next }
         /^ +[0-9.]+ \|\** +[0-9]+$/ { if (!rows++) print "histogram row", index($0, "|"); next }
         { gsub(/([0-9][0-9.]*|nan) */, "N"); print }'
}

forget_statements() {
    case $server in
    mysql) sql mysql 'TRUNCATE mysql.general_log' ;;
    pgsql) sql pgsql 'SELECT pg_stat_statements_reset()' >/dev/null
        wc -l <"$PGSQL_FOLDER/server.log" >logged ;;
    esac
}

# How often the server ran each kind of statement, and on MySQL whether it was prepared.
# pg_stat_statements counts sysbench's prepared BEGIN and COMMIT once a session, so the log counts those.
statements() {
    case $server in
    mysql) sql mysql "SELECT command_type, REGEXP_SUBSTR(argument, '[A-Z]+( DISTINCT| SUM)?'),
            argument LIKE '%ORDER BY%', COUNT(*) FROM mysql.general_log
        WHERE command_type IN ('Query', 'Execute') AND argument NOT LIKE '%general_log%'
            AND argument RLIKE 'sbtest[0-9]|^BEGIN|^COMMIT' GROUP BY 1, 2, 3" ;;
    pgsql) sql pgsql "SELECT substring(query FROM '[A-Z]+(?: DISTINCT| SUM)?'), query ~ 'ORDER BY',
            SUM(calls) FROM pg_stat_statements
        WHERE query ~ 'sbtest[0-9]' AND query !~ 'pg_stat' GROUP BY 1, 2 ORDER BY 1, 2"
        tail -n +$(($(<logged) + 1)) "$PGSQL_FOLDER/server.log" |
            sed -nE 's/.*(statement|execute [^:]*): (BEGIN|COMMIT);?$/\2/p' | sort | uniq -c ;;
    esac
}

definition() {
    sql "$server" 'SELECT COUNT(*), MIN(id), MAX(id) FROM sbtest1'
    case $server in
    mysql) sql mysql 'SHOW CREATE TABLE sbtest1' | sed 's/ AUTO_INCREMENT=[0-9]*//' ;;
    pgsql) sql pgsql "SELECT column_name, data_type, character_maximum_length, is_nullable,
            column_default FROM information_schema.columns WHERE table_name = 'sbtest1'
            ORDER BY ordinal_position"
        sql pgsql "SELECT indexdef FROM pg_indexes WHERE tablename = 'sbtest1' ORDER BY 1" ;;
    esac
}

# All that a tool prints and leaves on the server when it prepares and cleans up.
life_cycle() {
    "$@" prepare | tail -n +2
    definition
    "$@" cleanup | tail -n +2
}

observed_run() {
    forget_statements
    "$@" --events=20 run >report
    masked <report
    awk '/read:|total:|transactions:/ { print $1, $2 }' report
    statements
}

assert_same() {
    "$1" theirs "${@:2}" >expected
    "$1" ours "${@:2}" >actual
    diff expected actual || fail "on $server: $*"
}

check_every_test() {
    use "$1"
    ours oltp_read_write --table-size=200 prepare
    for test in "${TESTS[@]}"; do
        assert_same observed_run "$test" --table-size=200
        [[ $(statements) ]]
        [[ $test != oltp_read_write ]] || assert_equal "$(grep -E 'BEGIN|COMMIT' actual | grep -cw 20)" 2
    done
    assert_same observed_run oltp_read_write --table-size=200 --skip_trx --range-selects=off \
        --point_selects=3 --index-updates=2 --db-ps-mode=disable
}

check_tables() {
    use "$1"
    assert_same life_cycle oltp_read_write --tables=2 --table-size=50
    assert_same life_cycle oltp_insert --auto-inc=off --create_secondary=false
    assert_same life_cycle bulk_insert --threads=2
}

bulk_run() {
    "$@" prepare >/dev/null
    "$@" --events=1000 run | masked
    sql "$server" 'SELECT COUNT(*), MIN(id), MAX(id), SUM(k) FROM sbtest1'
    "$@" cleanup >/dev/null
}

@test "every test prints and sends what sysbench does, on MySQL" { check_every_test mysql; }
@test "every test prints and sends what sysbench does, on PostgreSQL" { check_every_test pgsql; }

@test "prepare and cleanup print the same and make the same tables" {
    check_tables pgsql
    check_tables mysql
    assert_same life_cycle oltp_read_only --table-size=5 --secondary=on --mysql-storage-engine=myisam
}

@test "bulk_insert leaves the same rows" {
    for driver in mysql pgsql; do
        use $driver
        assert_same bulk_run bulk_insert
    done
}

sorted_output() { "$@" | masked | sort; }

@test "prewarm, intervals, checkpoints and the histogram read as sysbench's" {
    theirs oltp_point_select --table-size=100 prepare
    assert_same sorted_output oltp_point_select --table-size=100 --threads=2 prewarm
    local timed=(oltp_point_select --table-size=100 --max-time=3 --num-threads=2 --tx-rate=50
        --report-interval=2 --report-checkpoints=1 --histogram --percentile=99 --rand-seed=7
        --forced-shutdown=30 --validate run)
    sorted_output theirs "${timed[@]}" >expected &
    sorted_output ours "${timed[@]}" >actual
    wait $!
    diff expected actual
    assert_same observed_run --test=oltp_point_select --table-size=100 --percentile=0
    assert_same observed_run oltp_point_select --table-size=100 --verbosity=2
}

@test "a published command line runs through a link, and its figures are the server's" {
    sql mysql "CREATE USER root@'127.0.0.1'; GRANT ALL ON sbtest.* TO root@'127.0.0.1'"
    ours oltp_read_only --tables=2 --table_size=200 --threads=2 prepare
    forget_statements
    run --separate-stderr ./sysbench oltp_read_only --tables=2 --table_size=200 --threads=16 \
        --mysql-host=127.0.0.1 --mysql-user=root --time=2 --max-requests=0 --report-interval=1 \
        --rand-type=pareto --mysql-db=sbtest --mysql-ssl=off --mysql-port="$MYSQL_PORT" run
    assert_status 0
    assert_equal "$(grep -c '^\[ [12]s \] thds: 16 tps: ' <<<"$output")" 2
    assert_equal "$(awk '/total:/ { print $2 }' <<<"$output")" \
        "$(statements | awk '{ sum += $NF } END { print sum }')"
    [[ ! -e loadline.db ]]
}

@test "a config file, a script's path and the socket" {
    printf '\xef\xbb\xbf# ours\r\ntable_size = 30\r\ntables=5\r\nmysql-user="loadline"\r\n' >config
    MYSQL_UNIX_PORT=$MYSQL_SOCKET ./sysbench /usr/share/sysbench/oltp_delete.lua --tables=1 \
        --config-file=config --mysql-password="$MYSQL_PASSWORD" prepare
    assert_equal "$(sql mysql 'SHOW TABLES; SELECT COUNT(*) FROM sbtest1')" $'sbtest1\n30'

    # Deletes that find no row count as "other", as in sysbench.
    run ours oltp_delete --table-size=30 --events=100 --rand-type=zipfian run
    assert_equal "$(awk '/write:/ { print 30 - $2 }' <<<"$output")" \
        "$(sql mysql 'SELECT COUNT(*) FROM sbtest1')"
}

@test "a recorded run compares with sysbench's log and with a native run" {
    theirs oltp_point_select --table-size=100 prepare
    theirs oltp_point_select --table-size=100 --events=50 run >old.log
    export LOADLINE_STORE=runs.db
    ours oltp_point_select --table-size=100 --events=50 --label=new run >new.log
    loadline import old.log --label old --workload oltp_point_select
    loadline run point_select "$MYSQL_URL" --table-size 100 --threads 1 --events 50 --repeat 1 \
        --label native
    run --separate-stderr loadline compare old new native --format json
    tps() { awk -F '[ (]+' '/transactions:/ { print $4 }' "$1"; }
    assert_json "[.comparisons[].rows[].reference] == [$(tps old.log), $(tps old.log)]"
    assert_json ".comparisons[0].rows[0].candidate - $(tps new.log) | fabs < 0.006"
    run -1 grep -aq "$MYSQL_PASSWORD" runs.db
}

@test "a folder of real logs imports once, and a log that was cut off is named" {
    theirs oltp_point_select --table-size=100 prepare
    for threads in 1 2; do
        mkdir -p logs/thr$threads
        theirs oltp_point_select --table-size=100 --events=20 --threads=$threads run |
            tr -s ' ' | sed 's/$/\r/' >logs/thr$threads/res.txt
    done
    echo 'Ran on the old kernel.' >logs/notes.txt
    loadline import logs --label old
    run --separate-stderr loadline import logs --label old --format json
    assert_json '[.cells[] | .threads, .transactions, .latency_ms.p99] == [1, 20, null, 2, 20, null]'

    head -n 14 logs/thr1/res.txt >cut.txt
    run loadline import cut.txt --label cut
    assert_status 2
    assert_output 'cut.txt:3: this sysbench run is cut off'
}

@test "a failure on the server exits 1 and says FATAL" {
    run --separate-stderr ours oltp_read_only --events=1 run
    assert_status 1
    [[ $output == *"FATAL: "*sbtest1* ]]
    run ours oltp_read_only --mysql-password=wrong run
    assert_output 'come from the command line'
    refute_output URL
    run -1 loadline sysbench 'the URL' run
    assert_output "unknown test 'the URL'"
    ours oltp_read_only --table-size=5 prepare
    run ours oltp_read_only --table-size=5 prepare
    assert_status 1
    assert_output "'sbtest1' already exists"
}

@test "what cannot be honoured is refused by name" {
    touch mine.lua
    while IFS='|' read -r words message; do
        # shellcheck disable=SC2086 # the words are to be split
        run ours $words
        assert_status 1
        assert_output "$message"
        refute_output "$MYSQL_PASSWORD"
    done <<'CASES'
cpu --cpu-max-prime=100 run|loadline probe
mine.lua --own-option=1 run|loadline-scenario(5)
oltp_read_onyl run|did you mean 'oltp_read_only'
oltp_read_only|takes one command
oltp_read_only --treads=2 run|did you mean --threads
oltp_read_only --threads=0 run|--threads: '0' is too small
oltp_read_only --histogram=maybe run|it is on or off
oltp_read_only --mysql-dry-run run|--mysql-dry-run is not supported
oltp_read_only --delta=3 run|invalid option --delta
oltp_read_only --tables=1,2 run|takes one value
oltp_read_only --rand-type=flat run|flat
CASES
}
