#!/usr/bin/env bats

load common

setup() {
    common_setup
    fill-store loadline.db fix 4.4.0-112
}

squeezed() { loadline "$@" | tr -s ' '; }

@test "the tables hold the figures and what explains them" {
    run squeezed show fix --server-cpu
    assert_output 'Kernel: 4.4.0-112'
    assert_output 'Transport: tcp, TLS with TLS_AES_256_GCM_SHA384'
    assert_output 'distribution uniform, tables 2'
    assert_output 'Note: sbtest1 has more rows'
    assert_output 'Buffer pool 128M (read back: 136M)'
    assert_output 'mixed 8 1050.00 6.7% 2 67.01 179.96 195.95 200.00 12 14 18 95.00% 30.0 20.0 '
    assert_output 'mixed 8 read 75.0% 787.50 2.00 6.00'
    assert_output 'Buffer pool 50% of the data'
    assert_output 'service p50 service p99 missed'
    assert_output '12 of code 1213'
    assert_output 'repeat 2: from 1.25 s for 0.50 s, and not over'
    assert_output 'client_bound: a client loop was over 90% busy'
    refute_output private-hook
}

@test "the header leaves out what is at its default" {
    loadline run read_only sandbox:redis --table-size 100 -D point_selects=3 -D range_size=100 \
        --threads 1 --events 1 --repeat 1
    assert_equal "$(loadline show latest | grep ^Load)" \
        'Load: protocol text, distribution uniform, tables 1, table_size 100, point_selects 3'
}

@test "JSON has the documented keys" {
    run loadline show latest --format json --histogram
    assert_json '.run | .id == 1 and .label == "fix" and .complete'
    assert_json '.hosts == {client: null, server: {kernel: "4.4.0-112"}} and .plan.flags.seed == "42"'
    assert_json '.cells[0] | [.workload, .driver, .threads, .rate, .params, .buffer_pool_bytes, .unit,
        .higher_is_better, .value, .transactions, .queries, .errors, .failed, .reconnects, .late,
        .unfinished, .warnings] == ["mixed", "mysql", 8, null, {tables: 2}, 134217728, "tps", true,
        1050, 21000, 10000000010, 12, 14, 18, 20, 22, ["client_bound", "errors"]]'
    assert_json '.cells[0].latency_ms | [.min, .mean, .["p99.9"], .max] == [1, 75.75, 200, 200]'
    assert_json '.cells[0] | [.repeats[] | .value, .seconds] == [1000, 10, 1100, 10]'
    assert_json '[.cells[0].histogram[][1]] | add == 200'
    refute_output private-hook
}

@test "a label pools its complete runs, but never two kernels" {
    fill-store loadline.db fix 4.4.0-112
    fill-store loadline.db fix 4.4.0-112 1
    run loadline show fix --format json
    assert_json '[.cells[0].repeats[].run] == [1, 1, 2, 2]'
    run -0 loadline show 3
    assert_output 'Incomplete: run 3'
    fill-store loadline.db fix 4.15.0
    run loadline show fix
    assert_status 3
    assert_output 'kernel 4.4.0-112 and run 4 kernel 4.15.0'
}

@test "the histogram's rows hold every sample" {
    run squeezed show fix --histogram --rate 2k
    assert_output '10.00 3 12.000% █'
    assert_equal "$(awk '/%( █.*| ▏.*)?$/ && $3 ~ /%$/ { n += $2 } END { print n }' <<<"$output")" 100
    refute_output 128M
    run loadline show fix --histogram --format csv
    assert_output ,latency_ms,count
    assert_equal "$(awk -F, '/^128M/ { n += $NF } END { print n }' <<<"$output")" 200
}

@test "hgrm takes one cell, and its rows rise to the maximum" {
    run loadline show fix --format hgrm
    assert_status 2
    assert_output 'mixed, 8 threads, bp 50%, rate 2000'
    run loadline show fix --format hgrm --threads 9
    assert_status 2
    assert_output 'no cell matches'

    run squeezed show fix --format hgrm --buffer-pool 128MiB -D tables=2
    assert_equal "${lines[0]}" ' Value Percentile TotalCount 1/(1-Percentile)'
    assert_output ' 0.500000000000 100 2.00'
    assert_output ' 200.000000 1.000000000000 200'
    assert_output '#[Mean = 75.750000,'
    grep '^ [0-9]' <<<"$output" | LC_ALL=C sort -c -k2,2n
}

@test "a label stays text in every format" {
    fill-store loadline.db $'=1+1<b>|\e[2J' 6.1
    run loadline list --format csv
    assert_output ",'=1+1<b>|"
    run loadline list --format markdown
    assert_output '=1+1&lt;b&gt;\|'
    run -0 loadline show 2
    assert_output '[2J'
    refute_output $'\e'
}

@test "a sweep also gets one table of threads by its second axis" {
    printf '%s\n' bp,workload,threads,tps 2G,reads,1,10 2G,reads,1,12 2G,reads,8,80 1G,reads,1,5 >pools.csv
    loadline import pools.csv >/dev/null
    run squeezed show pools --format markdown
    assert_output $'### tps by threads and bp\n\n| workload | threads | bp 2G | bp 1G |'
    assert_output $'| reads | 1 | 11.00 | 5.000 |\n| reads | 8 | 80.00 | |'

    run -0 loadline run get sandbox:redis --set hz=10,20 --threads 1,2 --table-size 100 --events 20 --repeat 1
    grep -qE '^workload +threads +hz 10 +hz 20$' <<<"$output"
    run -0 loadline show latest --threads 1
    refute_output 'by threads'
}
