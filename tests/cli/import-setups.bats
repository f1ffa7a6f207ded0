#!/usr/bin/env bats
# What import keeps apart, what it takes as repeats, and what it says about the rest.
# shellcheck disable=SC2154 # bats sets output and stderr

load common

FIXTURES=$LOADLINE_SOURCE/tests/fixtures/import

# log PATH TPS [OPTION...]: a sysbench log of 8 threads, whose command line has these options.
log() {
    mkdir -p "$(dirname "$1")"
    sed "s/3000.00 per/$2.00 per/; 1s| run$| ${*:3} run|" "$FIXTURES/sysbench.log" >"$1"
}

# The repeats of each cell that these arguments would give.
cells() {
    rm -f loadline.db
    loadline import "$@" --label x --format json | jq -c '[.cells[] | [.repeats[].value]]'
}

# both PATH PATH: the cells of two logs at these paths.
both() {
    rm -rf logs
    log "logs/$1" 100
    log "logs/$2" 200
    cells logs | jq -c 'map(sort) | sort'
}

# The set-ups and values of the cells that these arguments would give.
setups() {
    loadline import "$@" --label x --dry-run --format json | jq -c '[.cells[] | .params.setup, .value]'
}

@test "pool folders are cells of their own, and compare one by one" {
    for pool in 8:2400:2400 16:5000:4100 32:8000:7440; do
        IFS=: read -r size before after <<<"$pool"
        log "before/mariadb-uniform.BP$size/thr8/res.txt" "$before"
        log "after/mariadb-uniform.BP$size/thr8/res.txt" "$after"
    done
    loadline import before --label before
    loadline import after --label after
    run --separate-stderr loadline compare before after --format json
    assert_json '[.comparisons[0].rows[].change_pct | round] == [0, -18, -7]'
}

@test "paths that say more than a count or a date keep results apart" {
    for pair in mysql/r.log,maria/r.log pool-8G/1.log,pool-16G/1.log flush1/a.log,flush2/a.log \
        5.7/out,8.0/out 128/r.txt,256/r.txt before.log,after.log run1/on.txt,run2/off.txt \
        k-4.4.0-104.log,k-4.4.0-109.log 2024-03-05-thp/r,2024-03-06/r; do
        assert_equal "$pair $(both "${pair%,*}" "${pair#*,}")" "$pair [[100],[200]]"
    done
    assert_equal "$(cells logs --as-repeats | jq -c 'map(sort)')" '[[100,200]]'
}

@test "paths that differ only in a date, a time or a counter are repeats" {
    for pair in run1/r.log,run2/r.log 1.log,2.log 0/out,1/out sb_rep01.txt,sb_rep02.txt \
        2024-03-05/r,2024-03-06T10:15:00/r 2024/01/31/r,2024/02/01/r sb.log,sb-run1.log \
        db1-2024-03-05-01,db1-2024-03-05-02 sb.log.1709630000,sb.log.1709716400 \
        '5.3.2024/trial 1,12.4.2024/Trial 1' sb_20240305_091500.log,sb_20240305_093000.log; do
        assert_equal "$pair $(both "${pair%,*}" "${pair#*,}")" "$pair [[100,200]]"
    done
}

@test "versions, machines and round numbers are no dates or counts" {
    for pair in mariadb-10.6.log,mariadb-10.11.log mariadb10/r,mariadb11/r 1000000/r,10000000/r \
        rows-1000000000/r,rows-1500000000/r r5.large/r,r6.large/r 20000000/r,20480000/r; do
        assert_equal "$pair $(both "${pair%,*}" "${pair#*,}")" "$pair [[100],[200]]"
    done
    printf 'workload,threads,read_ratio,tps\nmine,8,50,100\nmine,8,95,200\n' >ratios.csv
    assert_equal "$(cells ratios.csv)" '[[100],[200]]'
}

@test "a number is no counter after another word, or with a gap" {
    for pair in sockets-1.log,sockets-2.log thp-0.log,thp-1.log 6.1.0-1.log,6.1.0-2.log a.log,b.log \
        run_128.log,run_256.log on/off/r,off/on/r old/r.log,old/old/r.log; do
        assert_equal "$pair $(both "${pair%,*}" "${pair#*,}")" "$pair [[100],[200]]"
    done
    for n in 1 2 4; do log "sizes/$n/r.log" "$n"; done
    assert_equal "$(setups sizes)" '["1",1,"2",2,"4",4]'
    assert_equal "$(setups sizes/1 sizes/2)" '["1",1,"2",2]'
    log sizes/3/r.log 3
    assert_equal "$(cells sizes/[134])" '[[1,3,4]]'
}

@test "a set-up is named by the words that differ" {
    tps=0
    for name in {maria,mysql}_thr8_flush-1_run{1,2}; do log "mysql/$name.log" $((++tps)); done
    assert_equal "$(setups mysql)" '["maria",1,"maria",2,"mysql",3,"mysql",4]'
}

@test "results under different headings are kept apart" {
    assert_equal "$(setups "$FIXTURES/two-headings.md")" '["before",80000,"after",50000]'
    assert_equal "$(cells "$FIXTURES/two-headings.md" --as-repeats)" '[[80000,50000]]'
    for tps in 1 2; do log $tps.log $tps; done
    while IFS='|' read -r first second expected; do
        { echo -e "$first"; cat 1.log; echo -e "$second"; cat 2.log; } >notes
        assert_equal "$first $(cells notes)" "$first $expected"
    done <<'CASES'
Old kernel|New kernel:|[[1],[2]]
=== thp on ===|=== thp off ===|[[1],[2]]
# Before\n# Reads|# After\n# Reads|[[1],[2]]
# Patched\n## Run 1|## Run 2, 2024-03-05|[[1,2]]
Results of the patched kernel||[[1,2]]
# mysql -phush -e 'select 1'|# mysql -pquiet -e 'select 1'|[[1,2]]
CASES
    sed -i '1i # Before' 1.log
    sed -i '1i # After' 2.log
    assert_equal "$(setups 1.log 2.log)" '["before",1,"after",2]'
}

@test "a log that grows by a heading keeps its results apart" {
    head -n 12 "$FIXTURES/two-headings.md" >notes.md
    loadline import notes.md --label x
    cp "$FIXTURES/two-headings.md" notes.md
    loadline import notes.md --label x
    run loadline show x --format json
    assert_json '[.cells[] | [.repeats[].value]] == [[80000], [50000]]'
}

@test "logs of different servers are kept apart" {
    assert_equal "$(cells "$FIXTURES/pgbench-stamped")" '[[30000],[24000]]'
    cat "$FIXTURES"/pgbench-stamped/* >both.log
    assert_equal "$(setups both.log)" '["server 14.11",30000,"server 16.2",24000]'
    for port in 3306 3307; do log one.log $port --mysql-port=$port && cat one.log; done >ports.log
    assert_equal "$(cells ports.log)" '[[3306],[3307]]'
}

@test "--exclude leaves files out, and a cell that only one file feeds is named" {
    for name in 1:101 2:102 3:103 warmup:50 old/1:7; do log "logs/${name%:*}.log" "${name#*:}"; done
    run -0 loadline import logs --label all
    assert_output "only logs/warmup.log feeds the cell"
    refute_output "only logs/1.log"
    assert_equal "$(cells logs --exclude 'warm*' --exclude old/)" '[[101,102,103]]'
    assert_equal "$(cells logs/*.log --exclude warmup.log --exclude logs/2.log)" '[[101,103]]'
    run -2 loadline import logs --label none --exclude '*.log'
}

@test "the process id in the name of a pgbench log does not keep it apart" {
    cp "$FIXTURES/pgbench_log.4242" mine.4242
    sed '$d' mine.4242 >mine.5150
    assert_equal "$(cells mine.4242 mine.5150 | jq -c 'map(length)')" '[2]'
}

@test "a tree that grows keeps its set-ups, and --dry-run shows them without a store" {
    log logs/mysql/1.log 100
    log logs/maria/1.log 200
    run --separate-stderr loadline import logs --label x --dry-run --format json
    assert_json '[.cells[] | [.file, .params.setup, .value]] ==
        [["logs/maria/1.log", "maria", 200], ["logs/mysql/1.log", "mysql", 100]]'
    run loadline import logs --label x --dry-run
    assert_output 'logs/maria/1.log  x      oltp_read_only, 8 threads, setup maria'
    [[ ! -e loadline.db ]]
    loadline import logs --label x
    log logs/mysql/2.log 110
    loadline import logs/*/*.log --label x
    run loadline show x --format json
    assert_json '[.cells[] | [.repeats[].value]] == [[200], [100, 110]]'
}

@test "logged options that change the load make cells, and others do not" {
    tps=0
    for options in '' '--mysql-user=bob --mysql-password=hush --report_interval=1 --via=x://bob:hush@db1' \
        '--range-size=100 --skip-trx=off' --range_size=10 --range-size=10 --skip-trx \
        --point_selects=2 --db-ps-mode=disable --rand-pareto-h=0.1 --own-option=7; do
        log "logs/$((++tps)).log" "$tps" "$options"
    done
    assert_equal "$(cells logs)" '[[1,2,3],[4,5],[6],[7],[8],[9],[10]]'
    run -1 grep -aq hush loadline.db
    for scale in 1 2; do sed "1s|.*|$ ./tpcc.lua --scale=$scale run|" logs/1.log; done >script.log
    assert_equal "$(cells script.log)" '[[1],[1]]'
}

@test "an option on one side alone is a difference of load, not a regression" {
    for i in 1 2 3; do
        log "before/$i.log" "425$i" --range-size=10
        log "other/$i.log" "425$i" --own-option=1
        log "after/$i.log" "300$i"
        log "bare/$i.log" "425$i"
        sed -i 1d "bare/$i.log"
    done
    for side in before other after bare; do
        loadline import $side --label $side --workload read_only
    done
    run -3 loadline check before after
    assert_output range_size
    run -3 loadline check other after
    assert_output own-option=1
    run -0 loadline check before bare
}

@test "other tools' logged options and script mixes keep runs apart" {
    head -n 13 "$FIXTURES/pgbench-headless.log" >one
    for options in '-U ann -R 500' '-U bob -R500' '-R 900'; do echo "\$ pgbench $options db"; cat one; done >rates
    assert_equal "$(cells rates)" '[[1500,1500],[1500]]'
    for weight in 1 9; do
        sed 's/<builtin.*/multiple scripts/' one
        printf 'SQL script 1: a.sql\n - weight: %s (targets 50.0%% of total)\n' $weight
    done >mixes
    assert_equal "$(cells mixes)" '[[1500],[1500]]'
    for commit in 1 9; do printf '$ mysqlslap -a --commit=%s\n,key,1.0,1.0,1.0,2,5\n' $commit; done >slap
    assert_equal "$(cells slap)" '[[1],[1]]'
}

@test "a pgbench script's scale, partitions, and options after the database keep runs apart" {
    head -n 13 "$FIXTURES/pgbench-headless.log" >one
    for n in 10 90; do
        sed "s/<builtin.*/mine.sql/; s/factor: 20/factor: $n/" one >>scales
        sed "/^scaling/a partition method: hash\\npartitions: $n" one >>partitions
        echo "\$ pgbench db -D rows=$n" | cat - one >>options
    done
    for file in scales partitions options; do
        assert_equal "$file $(cells $file)" "$file [[1500],[1500]]"
    done
}

@test "pgbench runs without their header are read, or named" {
    assert_equal "$(cells "$FIXTURES/pgbench-headless.log")" '[[1500],[2600],[3900]]'
    tail -n +14 "$FIXTURES/pgbench-headless.log" >rest.log
    run -2 loadline import rest.log --label x
    assert_output 'rest.log:2: this pgbench run lacks its first lines'
}

@test "a UnixBench folder imports once, and its HTML alone gives the same" {
    assert_equal "$(cells "$FIXTURES/unixbench-results")" '[[1250000]]'
    assert_equal "$(cells "$FIXTURES"/unixbench-results/*.html)" '[[1250000]]'
    run loadline show x --format json
    assert_json '.hosts.server.kernel == "6.1.0-18-amd64" and .cells[0].workload == "syscall"'
}

@test "a broken file stops the import unless it is skipped, and every skip has its reason" {
    log logs/1.log 900
    head -n 11 logs/1.log >logs/aborted.log
    iconv -t UTF-16 logs/1.log >logs/windows.log
    printf 'Running the test with following options:\nNumber of threads: 1\nmax: 1.00\n' >cpu
    cat cpu logs/1.log | sed s/900.00/950.00/ >logs/2.log
    touch logs/.hidden logs/notes
    run -2 loadline import logs --label x
    assert_output --skip-broken
    run -0 --separate-stderr loadline import logs --label x --skip-broken --format json
    assert_json '[.cells[].repeats[].value] == [900, 950]'
    for reason in 'aborted.log:4: this sysbench run is cut off' 'windows.log:1: this is not UTF-8 text but UTF-16' \
        '.hidden is hidden' 'notes is in no format' '2.log:1: skipped this sysbench run'; do
        assert_output "logs/$reason"
    done
    run -2 loadline import logs/aborted.log --label y --skip-broken
    cat logs/1.log "$FIXTURES/hammerdb.log" >two-tools
    run loadline import two-tools --label z
    assert_output 'any output of HammerDB in it is not'
}

@test "both sides in one table are kept apart or refused" {
    assert_equal "$(cells "$FIXTURES/run-column.csv")" '[[4000],[9000],[3000],[7000]]'
    for file in two-tables two-tables-comments; do
        assert_equal "$(setups "$FIXTURES/$file.csv")" '["before",4000,"after",3000,"before",9000,"after",7000]'
    done
    assert_equal "$(cells "$FIXTURES/two-tables.csv" --as-repeats)" '[[4000,3000],[9000,7000]]'
    while IFS='|' read -r heading first second expected; do
        printf '%s\n' "$heading,workload,threads,tps" "$first,w,1,10" "$second,w,1,20" >t.csv
        assert_equal "$heading $(cells t.csv)" "$heading $expected"
    done <<'CASES'
run|1|2|[[10,20]]
Trial|run 1|run 2|[[10,20]]
when|2024-03-05|2024-03-06|[[10,20]]
p95 latency|1.5|2.5|[[10,20]]
host|db1|db1|[[10,20]]
host|db1|db2|[[10],[20]]
host_id|1|2|[[10],[20]]
|0|1|[[10,20]]
side|✅ à|❌ à|[[10],[20]]
flush|0|1|[[10],[20]]
repeat|old 1|new 1|[[10],[20]]
CASES
    printf 'Results of run %s\nworkload,threads,tps\nw,1,%s\n' 1 1 2 2 >t.csv
    assert_equal "$(cells t.csv)" '[[1,2]]'
}

@test "two outputs of show in one file are not averaged" {
    for side in 1 2; do
        printf 'workload,threads,tps\nw,1,%s\n' $side >side$side.csv
        loadline import side$side.csv
        loadline show side$side --format csv >>both.csv
    done
    run -2 loadline import both.csv
    assert_output "column 'label': 'side2' differs"
}
