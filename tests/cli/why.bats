#!/usr/bin/env bats
# Counters, --why, profiles and the hooks around a repeat, on real servers.
# shellcheck disable=SC2016,SC2154 # hooks expand their own variables; bats sets stderr

load common
load sweeps

setup_file() {
    start_server mysql
    start_server pgsql
    start_server redis
    start_server 'redis?syscall-tax=6' taxed
}

once=(--prepare --table-size 1000 --threads 2 --warmup 0 --repeat 1)
own_cpu_s='(.cells[0].repeats[0].usage | .server_user_s + .server_system_s)'
counters='(.cells[0].repeats[0].counters | from_entries)'

@test "each server's status counters agree with the load, and its processes are found by its port" {
    measure point_select "$MYSQL_URL" "${once[@]}" --events 500 --server-shell 'sh -c'
    assert_json "$counters | .[\"status.Com_select\"] == 500 and (has(\"status.Uptime\") | not)"
    assert_json "$own_cpu_s > 0 and ${counters}[\"host.interrupts\"] > 0"
    measure point_select "$PGSQL_URL" "${once[@]}" --events 500 --server-shell 'sh -c'
    assert_json "$counters | .[\"status.pg_stat_database.xact_commit\"] | . >= 500 and . < 550"
    assert_json "$own_cpu_s > 0 and .cells[0].per_transaction.server_context_switches > 0"
    measure get "$REDIS_URL" "${once[@]}" --events 500 --server-shell 'sh -c'
    assert_json "${counters}[\"status.cmdstat_get.calls\"] == 500 and $own_cpu_s > 0"
}

@test "the server's CPU time is its own, and not that of another Redis or of the client" {
    measure get "$REDIS_URL" "${once[@]}" --events 10000 --server-shell 'sh -c'
    assert_between "$(jq "$own_cpu_s / ($counters | .[\"status.used_cpu_sys\"] + .[\"status.used_cpu_user\"])" <<<"$output")" 0.9 1.05
}

@test "PostgreSQL backends that have exited count, and what left with them is unknown" {
    echo 'SELECT count(*) FROM generate_series(1, 200000);' >burn.sql
    measure burn.sql "$PGSQL_URL" --threads 1 --warmup 0 --repeat 1 --events 10 --server-shell 'sh -c'
    kept=$(jq "$own_cpu_s" <<<"$output")
    measure --like latest "$PGSQL_URL" --reconnect
    assert_json "$own_cpu_s > $kept / 2 and .cells[0].per_transaction.server_context_switches == null"
}

@test "what cannot be read or went backwards is unknown, and the run goes on" {
    measure get "$REDIS_URL" "${once[@]}" --events 50 --label far
    assert_json '.cells[0].per_transaction.server_user_us == null'
    run -3 loadline compare far far --metric cpu
    assert_output 'measure both with --server-shell'

    printf 'case $1 in *schedstat* | *vmstat*) exit 1 ;; esac; sh -c "$1"\n' >shell
    measure get "$REDIS_URL" "${once[@]}" --events 50 --server-shell 'sh shell'
    assert_json '.cells[0].per_transaction.server_user_us == null and any(.notes[]; test("CPU time is unknown"))'

    echo 'CONFIG RESETSTAT' >reset.redis
    measure reset.redis "$REDIS_URL" --threads 1 --warmup 0 --repeat 1 --events 5
    assert_json "$counters | (has(\"status.total_commands_processed\") | not) and all(.[]; . > 0)"
}

@test "dearer system calls show as CPU time at a fixed rate, and as seccomp in the profile" {
    ((EUID == 0 || $(</proc/sys/kernel/perf_event_paranoid) <= 1)) || skip 'only root may sample the kernel here'
    run --separate-stderr loadline run get "a=$REDIS_URL" "b=$TAXED_URL" "${once[@]}" --repeat 5 --rate 2000 --time 0.3 \
        --server-shell 'sh -c' --profile --metric cpu --why --format json
    assert_status 0
    assert_json '.comparisons[0].rows[0] | .verdict == "slower" and .unit == "us"
        and any(.why[:3][]; (.name | IN("server_system_us", "server_cpu_us")) and .candidate > .reference)
        and any(.profile[]; .kernel and (.symbol | test("seccomp|secure_computing|bpf")))'
    run -1 loadline check a b --metric cpu
    assert_output 'What else changed in get'
    assert_output ' per transaction rose from '
    run -0 loadline show b --format folded
    assert_equal "$(grep -cvE '^.+ [0-9]+$' <<<"$output")" 0

    sqlite3 "$LOADLINE_STORE" "UPDATE details SET detail = json_set(detail, '\$.profile', 'main;<script>&x 9')
        WHERE detail LIKE '%\"profile\"%' AND cell_id = (SELECT max(id) FROM cells)"
    loadline report a b --output page.html
    grep -q '<title>&lt;script&gt;&amp;x: from' page.html
    run -1 grep '<script' page.html
}

@test "--profile stops before measuring where perf is missing or may not sample the kernel" {
    run -2 loadline run get "$REDIS_URL" "${once[@]}" --events 5 --profile
    assert_output '--profile needs --server-shell'
    mkdir bin
    printf '#!/bin/sh\nexit 127\n' >bin/perf
    chmod +x bin/perf
    run loadline run get "$REDIS_URL" "${once[@]}" --events 5 --profile --server-shell "env PATH=$PWD/bin:/usr/bin:/bin sh -c"
    assert_output 'install linux-perf'
    printf '#!/bin/sh\n[ "$1" != evlist ] || echo cpu-clock:u\n' >bin/perf
    run loadline run get "$REDIS_URL" "${once[@]}" --events 5 --profile --server-shell "env PATH=$PWD/bin:/usr/bin:/bin sh -c"
    assert_output 'kernel.perf_event_paranoid=1'
    run ! has_stored 1
}

@test "hooks run around each window with the cell, are reused, and lose no repeat when they fail" {
    measure get "$REDIS_URL" "${once[@]}" --events 5 --repeat 2 --label mine \
        --before-repeat 'echo "before $LOADLINE_RUN $LOADLINE_LABEL $LOADLINE_WORKLOAD $LOADLINE_REPEAT" >>log' \
        --after-repeat 'echo "after $(echo "$LOADLINE_CELL" | jq .threads) ${LOADLINE_VALUE:+known}" >>log'
    refute_output '>>log'
    assert_equal "$(paste -sd, log)" 'before 1 mine get 1,after 2 known,before 1 mine get 2,after 2 known'
    rm log
    run -3 loadline run --like mine "$REDIS_URL" --after-repeat 'echo no room; exit 1'
    assert_output 'no room'
    assert_output '1 finished repeat is stored'
    assert_equal "$(wc -l <log)" 1
}

@test "each statement has the server's count and its own time, and its text holds no value" {
    printf '%s\n' '\set n random(7000, 7999)' 'SELECT' '    :n;' 'DO SLEEP(0.02);' >two.sql
    measure two.sql "$MYSQL_URL" --threads 2 --loops 2 --warmup 0.1 --repeat 2 --events 10 --protocol text
    assert_json '.cells[0].statements | map([.kind, .text, .count]) == [["two", "SELECT :n", 20], ["two", "DO SLEEP(0.02)", 20]]'
    assert_json "${counters}[\"status.Com_do\"] == 10"
    assert_json '.cells[0] | .statements[1].mean_us >= 20000
        and (([.statements[].mean_us] | add) / 1000 / .latency_ms.mean | . > 0.999 and . < 1.001)'
    run -0 loadline show --statements
    assert_output 'DO SLEEP(0.02)'
}

@test "the bytes that PostgreSQL wrote are those of its log, and not whole folios" {
    measure update_non_index "$PGSQL_URL" "${once[@]}" --threads 1 --events 300 --set fsync=on --server-shell 'sh -c'
    assert_json '.cells[0].per_transaction.server_written_bytes < 3 * 8192'
}
