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
    measure point_select "$MYSQL_URL" "${once[@]}" --events 500
    assert_json "$counters | .[\"status.Com_select\"] == 500 and (has(\"status.Uptime\") | not)"
    assert_json "$own_cpu_s > 0 and ${counters}[\"host.interrupts\"] > 0"
    measure point_select "$PGSQL_URL" "${once[@]}" --events 500
    assert_json "$counters | .[\"status.pg_stat_database.xact_commit\"] | . >= 500 and . < 550"
    assert_json "$own_cpu_s > 0 and .cells[0].per_transaction.server_context_switches > 0"
    measure get "$REDIS_URL" "${once[@]}" --events 500
    assert_json "${counters}[\"status.cmdstat_get.calls\"] == 500 and $own_cpu_s > 0"
}

@test "the server's CPU time is its own, and not that of another Redis or of the client" {
    measure get "$REDIS_URL" "${once[@]}" --events 10000
    assert_between "$(jq "$own_cpu_s / ($counters | .[\"status.used_cpu_sys\"] + .[\"status.used_cpu_user\"])" <<<"$output")" 0.9 1.05
}

@test "of two servers on one port, neither gets the other's CPU time" {
    local port=$MYSQL_PORT host pids=()
    for host in 127.0.0.2 127.0.0.3; do
        timeout 60 redis-server --bind $host --port "$port" --save '' >/dev/null 3>&- &
        pids+=($!)
        wait_until redis-cli -h $host -p "$port" PING
    done
    measure get "a=redis://127.0.0.2:$port" "b=redis://127.0.0.3:$port" --prepare "${once[@]}" --events 2000
    # Through a shell, only the port tells the server.
    measure get "c=redis://127.0.0.3:$port" --server-shell 'sh -c' "${once[@]}" --events 50
    kill "${pids[@]}"
    assert_json '.hosts.server.kernel != null and any(.notes[]; test("CPU time is unknown"))'
    # A request costs its server over a microsecond, while the other server is idle.
    for host in a b; do
        run -0 --separate-stderr loadline show $host --format json
        assert_json "$own_cpu_s * 1e6 > 2000"
    done
}

@test "a user who cannot see which of two servers has the port still learns the host" {
    ((EUID == 0)) || skip 'only root can become another user'
    local home
    home=$(mktemp -d /tmp/loadline-user.XXXXXX)
    chown nobody "$home" && cp "$(command -v loadline)" "$home"
    run --separate-stderr env -C "$home" HOME="$home" LOADLINE_STORE=own.db setpriv --reuid nobody \
        ./loadline run get "$REDIS_URL" --prepare "${once[@]}" --events 50 --format json
    rm -r "$home"
    assert_json ".hosts.server.kernel == \"$(uname -r)\""
}

@test "PostgreSQL backends that have exited count, and what left with them is unknown" {
    echo 'SELECT count(*) FROM generate_series(1, 200000);' >burn.sql
    measure burn.sql "$PGSQL_URL" --threads 1 --warmup 0 --repeat 1 --events 10
    kept=$(jq "$own_cpu_s" <<<"$output")
    measure --like latest "$PGSQL_URL" --reconnect
    assert_json "$own_cpu_s > $kept / 2 and .cells[0].per_transaction.server_context_switches == null"
}

@test "what cannot be read or went backwards is unknown, and the run goes on" {
    loadline prepare get "$REDIS_URL" --table-size 1000
    run -0 --separate-stderr through_proxy "$REDIS_URL" run get "${once[@]}" --events 4 --label far --format json
    assert_json '.cells[0].per_transaction.server_user_us == null and .hosts.server == null'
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
        --profile --metric cpu --why --format json
    assert_status 0
    assert_json '.comparisons[0].rows[0] | .verdict == "slower" and .unit == "us"
        and any(.why[]; (.name | IN("server_system_us", "server_cpu_us")) and .candidate > .reference)
        and any(.profile[]; .kernel and (.symbol | test("seccomp|secure_computing|bpf")))'
    run -1 loadline check a b --metric cpu
    [[ $output =~ ' of the extra time is '|' per transaction rose from ' ]]
    run -0 loadline show b --format folded
    assert_equal "$(grep -cvE '^.+ [0-9]+$' <<<"$output")" 0

    sqlite3 "$LOADLINE_STORE" "UPDATE details SET detail = json_set(detail, '\$.profile', 'main;<script>&x 9')
        WHERE detail LIKE '%\"profile\"%' AND cell_id = (SELECT max(id) FROM cells)"
    loadline report a b --output page.html
    grep -q "A transaction.*s mean time in get" page.html
    grep -q '<title>&lt;script&gt;&amp;x: from' page.html
    run -1 grep '<script' page.html
}

@test "--profile stops before measuring where perf is missing or may not sample the kernel" {
    run -2 through_proxy "$REDIS_URL" run get "${once[@]}" --events 5 --profile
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
    measure update_non_index "$PGSQL_URL" "${once[@]}" --threads 1 --events 300 --set fsync=on
    assert_json '.cells[0].per_transaction.server_written_bytes < 3 * 8192'
}

has_row() { [[ $(sql "$1" "SELECT 1 FROM $2") ]]; }

# hold_lock SERVER SQL: another client takes a lock for a tenth of a second, again and again.
hold_lock() {
    local turns
    turns=$(for _ in {1..300}; do echo "$2"; done)
    sql "$1" "$turns" &>/dev/null 3>&- &
    local asleep="pg_stat_activity WHERE wait_event = 'PgSleep'"
    [[ $1 == pgsql ]] || asleep="information_schema.processlist WHERE state = 'User sleep'"
    wait_until has_row "$1" "$asleep"
}

end_other_clients() {
    sql pgsql "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE application_name = 'psql' AND pid <> pg_backend_pid()"
    sql mysql "SELECT concat('KILL ', id, ';') FROM information_schema.processlist WHERE id <> connection_id() AND user = 'loadline'" |
        while read -r kill; do sql mysql "$kill" || true; done
}

@test "under another client's lock the account leads with locks, adds up, and names the statement" {
    printf '%s\n' '\repeat 9' 'SELECT 1;' '\endrepeat' 'UPDATE held SET n = 1;' >held.sql
    for server in pgsql mysql; do
        sql $server 'CREATE TABLE held (n int); INSERT INTO held VALUES (0)'
        plan=(held.sql "$(url_of $server)" --threads 1 --warmup 0 --time 0.4 --repeat 6)
        measure "${plan[@]}" --label free-$server
        assert_json '[.cells[0].repeats[].counters[] | select(.name == "other_clients")] == []'
        if [[ $server == pgsql ]]; then
            hold_lock pgsql 'BEGIN; LOCK TABLE held; SELECT pg_sleep(0.1); COMMIT;'
        else
            hold_lock mysql 'BEGIN; SELECT n FROM held FOR UPDATE; DO SLEEP(0.1); COMMIT;'
        fi
        measure "${plan[@]}" --label held-$server
        end_other_clients
        mean_us=$(jq '.cells[0].latency_ms.mean * 1000' <<<"$output")

        run -0 --separate-stderr loadline compare free-$server held-$server --why --format json
        assert_json '.comparisons[0].rows[0] | .why[0].name == "locks" and .why[0].share_pct > 50
            and ([.why[].share_pct] | add - 100 | fabs < 0.01) and .statements[0].text == "UPDATE held SET n = 1"'
        assert_between "$(jq "[.comparisons[0].rows[0].account[].candidate_us] | add / $mean_us" <<<"$output")" 0.999 1.001
        run -0 loadline compare free-$server held-$server --why
        [[ $output =~ 'Other clients were active: on average 0.0 on the reference and '(0\.[5-9]|1\.0)' on the candidate.' ]] ||
            fail_run 'expected one other client on the candidate alone'
    done
    run -0 --separate-stderr loadline compare free-mysql held-mysql
    assert_output 'of the extra time is waiting for locks'
    run -1 loadline check free-pgsql held-pgsql
    assert_output 'of the extra time is waiting for locks, most of it in `Lock:relation`; the statement that slowed is `UPDATE held SET n = 1`.'
}

@test "Redis's other clients are counted, and loadline's own are not" {
    measure get "$REDIS_URL" "${once[@]}" --events 50
    assert_json "$counters | has(\"other_clients\") | not"
    REDISCLI_AUTH=$REDIS_PASSWORD redis-cli -s "$REDIS_SOCKET" -r 600 -i 0.05 PING >pongs 3>&- &
    wait_until eval 'redis redis CLIENT LIST | grep -q cmd=ping'
    measure get "$REDIS_URL" "${once[@]}" --events 50
    kill $!
    assert_json "${counters}.other_clients == 1 and any(.notes[]; test(\"Other clients\"))"
}

@test "a busy repeat is measured again, twice at most, and is stored with the program's name" {
    start_server "redis?cpus=$(sed -n 's/^Cpus_allowed_list:\s*\([0-9]*\).*/\1/p' /proc/self/status)" pinned
    cp "$(type -P sha256sum)" greedy
    # The shell hides whatever else runs on this machine, which may take even more.
    echo 'sh -c "$1" | awk "!/^.proc.[0-9]/ || /greedy|redis/"' >shell
    for _ in 1 2; do
        setsid taskset "$(taskset -p "$(server_pid pinned)" | sed 's/.* //')" timeout 60 ./greedy /dev/zero 3>&- &
        greedy+=($!)
    done
    measure get "$PINNED_URL" "${once[@]}" --time 1 --repeat 2 --server-shell 'sh shell' --before-repeat 'echo >>windows'
    kill "${greedy[@]}"
    assert_json 'all(.cells[0].repeats[]; .busy_with == "greedy" and .usage.busy_share > 0.3 and (.warnings | index("busy")))'
    assert_equal "$(wc -l <windows)" 4
}
