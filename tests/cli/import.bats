#!/usr/bin/env bats

load common

table() { printf '%s\n' bp,workload,threads,tps "$@"; }
runs() { loadline list --format json | jq -c '[.runs[] | [.label, .repeat_count]]'; }

@test "a table becomes a run, and what it does not say stays unknown" {
    table 100G,read_only,8,5018.11 50G,read_only,8,10 50G,read_only,8,20 >a.csv
    run --separate-stderr loadline import a.csv --label fix --format json
    assert_output '"value": 5018.11,'
    assert_json '[.cells[] | [.workload, .buffer_pool_bytes, .value]] ==
        [["oltp_read_only", 107374182400, 5018.11], ["oltp_read_only", 53687091200, 15]]'
    assert_json '[.hosts.server, (.cells[0] | .driver, .transactions, .errors, .latency_ms.p50,
        .repeats[0].seconds)] | all(. == null)'
    run loadline show fix --format hgrm --buffer-pool 50G
    assert_status 3
}

@test "flags supply what a table lacks, also through a pipe" {
    run --separate-stderr loadline import <(printf 'threads\ttps\n4\t7\n') --label a \
        --workload point_select --buffer-pool 1G --format json
    assert_json '.cells[0] | .workload == "oltp_point_select" and .buffer_pool_bytes == 1073741824'
}

@test "--kernel names the kernel of files that do not" {
    table 1G,w,1,10 >a.csv
    printf '%s\n' workload,threads,tps,kernel w,1,20,6.2.0 >b.csv
    run --separate-stderr loadline import a.csv --kernel 6.1.0 --format json
    assert_json '.hosts.server.kernel == "6.1.0"'
    run --separate-stderr loadline import b.csv --kernel 6.1.0 --format json
    assert_json '.hosts.server.kernel == "6.2.0"'
    assert_output 'b.csv names its kernel, 6.2.0'
    run loadline import a.csv b.csv --kernel 6.1.0 --label both
    assert_output 'import each kernel under its own label'
    run loadline import a.csv --kernel ''
    assert_status 2
}

@test "the same content under the same label adds nothing" {
    table 1G,w,1,1234.5 1G,w,2,7 >a.csv
    table 1G,w,1,99 >b.csv
    printf '\xef\xbb\xbfBP;Workload;Threads;TPS\r\n1G;w;2;7\r\n1G;w;1;1.234,50\r\n' >saved.txt
    loadline import a.csv a.csv --label x
    run --separate-stderr loadline import saved.txt --label x --format json
    assert_status 0
    assert_output 'adds nothing'
    assert_json '.run.id == 1'
    loadline import a.csv b.csv --label x
    loadline import a.csv --label y
    assert_equal "$(runs)" '[["x",2],["x",1],["y",2]]'
}

@test "of a file that has grown, only the rest is new" {
    table 1G,w,1,10 1G,w,2,20 >log.csv
    loadline import log.csv --label x
    for rows in 1G,w,1,10 $'1G,w,4,40\n1G,w,2,22'; do
        echo "$rows" >>log.csv
        loadline import log.csv --label x
    done
    table 1G,w,1,10 1G,w,2,21 1G,w,2,23 >other.csv
    loadline import log.csv other.csv --label x
    run loadline show x --format json
    assert_json '[.cells[] | [.repeats[].value]] == [[10, 10, 10], [20, 22, 21, 23], [40]]'
}

@test "our own CSV comes back in" {
    fill-store loadline.db '=1+1' 6.1
    printf '%s\n' workload,threads,value,unit,higher_is_better '=make,1,0.125,seconds,false' >time.csv
    loadline import time.csv
    for id in 1 2; do
        loadline show $id --format csv >own.csv
        run --separate-stderr loadline import own.csv --label "copy$id" --format csv
        assert_equal "$(cut -d, -f3- <<<"$output")" "$(cut -d, -f3- own.csv)"
    done
    run loadline show copy2
    assert_output '=make           1   0.1250'
    assert_output 'Lower is better.'
}

@test "a folder is searched in natural order, and the rest is counted" {
    mkdir -p logs/thr{2,16}
    table 1G,w,16,160 >logs/thr16/r.csv
    table 1G,w,2,20 >logs/thr2/r.csv
    echo notes >logs/README
    printf '\0\377' >logs/core
    mkfifo logs/pipe
    ln -s .. logs/thr2/up
    truncate -s 1T logs/disk.img
    run --separate-stderr loadline import logs --label a --format json
    assert_json '[.cells[].threads] == [2, 16]'
    assert_output 'skipped 5 files'
    run loadline import logs/disk.img --label a
    assert_status 2
    assert_output 'limit of 256MiB'
}

@test "without a label each table is a run named after its file" {
    table 1G,w,1,5 >no-fix.csv
    table 1G,w,1,4 >fix.csv
    loadline import .
    loadline import .
    assert_equal "$(runs)" '[["fix",1],["no-fix",1]]'
}

@test "a failed import stores nothing" {
    fill-store other.db b 6.1
    table 1G,w,1,5 >good.csv
    table 1G,w,1,5 1G,w,2,oops >bad.csv
    run loadline import other.db good.csv bad.csv --label a
    assert_status 2
    assert_output "bad.csv:3: column 'tps': 'oops'"

    printf '%s,0.070,0.060,0.080,10,100\n' innodb,key innodb,kye >slap.csv
    run -2 loadline import slap.csv --label a
    assert_output 'slap.csv:2: '

    printf 'kernel,workload,threads,tps\n%s,w,1,5\n' 4.4 >old.csv
    printf 'kernel,workload,threads,tps\n%s,w,1,5\n' 4.15 >new.csv
    run loadline import other.db old.csv new.csv --label a
    assert_status 3
    assert_output 'kernel 4.15 and a file before it from 4.4'
    for label in 7 latest kernel:4 ''; do
        run loadline import good.csv --label "$label"
        assert_status 2
    done
    assert_equal "$(runs)" '[]'
}

@test "a checker's report gives its facts to the label's runs, in either order" {
    echo '[{"NAME": "MELTDOWN", "CVE": "CVE-2017-5754", "VULNERABLE": true, "INFOS": "no PTI"}]' >checker.json
    table 1G,w,1,5 >a.csv
    loadline import checker.json --label first
    for label in first second third; do loadline import a.csv --label $label; done
    loadline import checker.json --label second
    for label in first second; do
        run loadline show $label --format json
        assert_json '.hosts.server.cves["CVE-2017-5754"] == "vulnerable" and (.runs | length) == 1'
    done
    run loadline show third --format json
    assert_json '.hosts.server == null'
    loadline delete first second
    assert_equal "$(runs)" '[["third",1]]'
}
