#!/usr/bin/env bats
# Any recorded counter can be judged or bounded.

load common

# stored LABEL ROW...: a repeat for each row of tps,transactions,errors,disk_reads,server_user_s.
stored() {
    echo workload,threads,pool_requests,pool_misses,tps,transactions,errors,disk_reads,server_user_s >table.csv
    printf 'get,1,1000,20,%s\n' "${@:2}" >>table.csv
    loadline import table.csv --label "$1" >/dev/null 2>&1
}

@test "a counter is judged per transaction, and lower is better" {
    stored old 100,1000,10,500,0.1 101,1010,10,506,0.1 99,990,10,494,0.1
    stored longer 100,2000,20,1000,0.2 101,2020,20,1012,0.2 99,1980,20,988,0.2
    stored shorter 100,500,10,500,0.1 101,505,10,506,0.1 99,495,10,494,0.1
    for metric in disk_reads errors server_user_us; do
        run -0 loadline check old longer --metric "$metric"
        run -1 loadline check old shorter --metric "$metric"
    done
    run -1 loadline check old shorter --metric tps,pool_misses,server_user_s --format json
    assert_json '[.comparisons[0].rows[] | [.metric, .unit, .higher_is_better, (.ratio | round)]] ==
        [["value", "tps", true, 1], ["pool_misses", "", false, 2], ["server_user_us", "us", false, 2]]'
    run -0 loadline history --metric disk_reads --format json
    assert_json '[.cells[0].values[] * 10 | round] == [5, 5, 10]'
}

@test "a counter that was zero may stay so, and may not rise" {
    stored old 100,1000,0,0,1 101,1010,0,0,1 99,990,0,0,1
    stored same 100,1000,0,0,1 102,1020,0,0,1 98,980,0,0,1
    stored reads 100,1000,0,50,1 101,1010,0,52,1 99,990,0,48,1
    stored once 100,1000,0,0,1 101,1010,0,900,1 99,990,0,0,1
    run -0 loadline check old same --metric disk_reads
    run -1 loadline check old reads --metric disk_reads
    run -0 loadline check reads old --metric disk_reads
    run loadline check old once --metric disk_reads
    [[ $status == [14] ]]
}

@test "a figure that is missing, or is no cost, gives no pass" {
    stored old 100,1000,0,5,1 101,1010,0,5,1
    stored unknown 100,1000,0,,1 101,1010,0,,1
    stored idle 0,0,0,0,0 0,0,0,0,0
    run -3 loadline check old unknown --metric disk_reads
    assert_output 'no cell has disk_reads per transaction in both'
    run -3 loadline check old idle --metric disk_reads
    run -3 loadline check old unknown --metric status.Misspelt
    run -3 loadline check unknown --require 'disk_reads<1'
    run -2 loadline check old unknown --metric disk_read
    assert_output "did you mean 'disk_reads'"
    for metric in transactions hit_rate cpu_idle_s; do
        run -2 loadline check old unknown --metric "$metric"
    done
    run -2 loadline check old unknown --metric new_orders --tolerance 100%
}

@test "a count is bounded over all repeats, and a counter per transaction" {
    stored night 100,1000,0,500,0.1 100,1000,1,500,0.1 100,1000,0,500,0.1
    run -0 loadline check night --require 'errors<2,disk_reads<0.6,server_user_us<0.2ms,hit_rate>97%'
    for bound in 'errors<1' 'disk_reads<0.4' 'server_user_us<90us' 'hit_rate>99%' 'pool_misses<0.01'; do
        run -1 loadline check night --require "$bound"
    done
    for bound in 'hit_rate>0.99' 'server_user_us<90' 'errors<1ms'; do
        run -2 loadline check night --require "$bound"
    done
}

@test "so is a counter that only the server knows" {
    printf '%s\n' '\transaction two' 'ECHO a' 'ECHO b' >two.redis
    loadline run two.redis sandbox:redis --threads 1 --events 2000 --repeat 2 --label two >/dev/null
    local counter=status.total_commands_processed
    run -0 loadline check two --require "$counter>1.99,$counter<2.1"
    run -1 loadline check two --require "$counter<1.99"
    run -0 loadline history two --metric "$counter" --format json
    assert_json '.cells[0].values[0] | round == 2'
}
