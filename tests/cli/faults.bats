#!/usr/bin/env bats
# Right numbers, and an end on time, when the server fails.

load common
load sweeps

setup_file() {
    start_server mysql
    start_server pgsql
    start_server redis redis 'appendonly yes'
    local server
    for server in mysql pgsql redis; do
        loadline prepare oltp_insert "$(url_of $server)" --table-size 100 2>/dev/null
    done
}

once=(--table-size 100 --repeat 1 --warmup 0 --no-reload)

# Starts oltp_insert, and returns when its load has reached the server.
start_inserting() {
    rows_before=$(inserted_rows "$1")
    start_run oltp_insert "$(url_of "$1")" "${once[@]}" "${@:2}"
    wait_until has_more_rows "$1" "$rows_before"
}

assert_rows_match_the_counts() {
    local added=$(($(inserted_rows "$1") - rows_before))
    assert_json ".cells[0] | (.transactions + .late) as \$ok | $added >= \$ok and $added <= \$ok + .lost_replies"
}

survives_a_restart() {
    start_inserting "$1" --threads 4 --loops 2 --rate 120 --events 600
    local before_crash crashed restarted
    before_crash=$(now_s)
    crash_server "$1"
    crashed=$(now_s)
    sleep 1
    restart_server "$1"
    restarted=$(now_s)
    await_run
    assert_status 0
    assert_json '.cells[0] | .transactions + .failed == 600 and .reconnects >= 4 and (.warnings | index("errors") != null)'
    assert_between "$(jq '[.cells[0].repeats[0].outages[].seconds] | add' <<<"$output")" \
        "($restarted - $crashed - 1)" "($restarted - $before_crash + 1)"
}

@test "MariaDB killed and restarted: the run goes on and times the outage" { survives_a_restart mysql; }
@test "PostgreSQL killed and restarted: the run goes on and times the outage" { survives_a_restart pgsql; }
# bats test_tags=threads
@test "Redis killed and restarted: the run goes on and times the outage" { survives_a_restart redis; }

@test "a restart during the warm-up is warned of" {
    start_inserting redis --threads 1 --rate 100 --warmup 3 --events 1
    crash_server redis
    sleep 0.2
    restart_server redis
    await_run
    assert_json '.cells[0].warnings | index("unsteady") != null'
}

@test "a server frozen for good: the run ends by itself and says what was unfinished" {
    for server in mysql pgsql redis; do
        start_inserting $server --threads 4 --time 5
        freeze_server $server
        await_run
        thaw_server $server
        assert_status 0
        assert_json '.cells[0] | .unfinished == 4 and (.warnings | index("unfinished") != null)'
    done
}

# bats test_tags=threads
@test "Ctrl-C works on a frozen server" {
    for server in mysql pgsql redis; do
        start_inserting $server --threads 4 --loops 2 --time 1h --timeout 0
        freeze_server $server
        kill -INT "$RUN_PID"
        await_run
        thaw_server $server
        assert_status 130
    done
}

@test "with --events, a silent server ends the run through --timeout and --outage-limit" {
    start_inserting redis --threads 2 --events 1G --timeout 0.5 --outage-limit 1
    freeze_server redis
    await_run
    assert_status 3
    assert_output '--outage-limit'
}

@test "a freeze at a fixed rate shows in every transaction that it delayed" {
    start_inserting redis --threads 8 --rate 1000 --arrivals even --events 4000
    freeze_server redis
    sleep 1
    thaw_server redis
    await_run
    # A quarter of them waited for up to a second, while the server worked long on only eight.
    assert_json '.cells[0] | .latency_ms.p95 >= 790 and .service_ms.p95 < .latency_ms.p95 / 2'
}

kill_one_connection() {
    case $1 in
    mysql) sql mysql "SELECT concat('KILL ', id) FROM information_schema.processlist WHERE id > $newest_id AND id != connection_id() ORDER BY rand() LIMIT 1" | while read -r kill; do sql mysql "$kill" || true; done ;;
    pgsql) sql pgsql "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE query LIKE 'INSERT%' ORDER BY random() LIMIT 1" ;;
    redis) redis redis CLIENT KILL ID "$(redis redis CLIENT LIST | sed -n 's/^id=\([0-9]*\) .*cmd=set.*/\1/p' | shuf -n 1)" || true ;;
    esac &>/dev/null
}

# bats test_tags=threads
@test "connections killed at random: the rows lie between the successes and those plus the lost" {
    newest_id=$(sql mysql 'SELECT connection_id()')
    for server in mysql pgsql redis; do
        start_inserting $server --threads 8 --loops 2 --events 6000 --rate 3000
        while is_running "$RUN_PID" && [[ ! -s run.out ]]; do kill_one_connection $server; done
        await_run
        assert_status 0
        assert_json '.cells[0] | .reconnects > 0 and .transactions + .failed == 6000'
        assert_rows_match_the_counts $server
    done
}

@test "64 threads on 100 rows survive their deadlocks, and successes are the server's commits" {
    sql pgsql "ALTER SYSTEM SET deadlock_timeout = '5ms'"
    sql pgsql 'SELECT pg_reload_conf(), pg_stat_statements_reset()'
    before=$(mysql_status mysql Com_commit)
    measure oltp_read_write "$MYSQL_URL" "${once[@]}" --threads 64 --events 640 --max-tries 0
    assert_json ".cells[0] | .errors > 0 and .transactions == 640 and .transactions == $(mysql_status mysql Com_commit) - $before"

    measure oltp_read_write "$PGSQL_URL" "${once[@]}" --threads 64 --events 320
    commits=$(sql pgsql "SELECT sum(calls) FROM pg_stat_statements WHERE query = 'COMMIT'")
    assert_json ".cells[0] | .errors > 0 and .transactions + .failed == 320 and .transactions == $commits"
}

clients_of() { redis "$1" CLIENT LIST | grep -c cmd=incr || true; }
has_clients() { [[ $(clients_of "$1") == "$2" ]]; }

@test "connections spread over several hosts, and move when one is lost" {
    start_server redis second "requirepass $REDIS_PASSWORD"
    export SECOND_PASSWORD=$REDIS_PASSWORD
    echo 'INCR loadline:n' >count.redis
    start_run count.redis "redis://:$REDIS_PASSWORD@127.0.0.1:$REDIS_PORT,127.0.0.1:$SECOND_PORT" --threads 6 --time 1h --warmup 0
    wait_until has_clients redis 3
    wait_until has_clients second 3
    crash_server second
    wait_until has_clients redis 6
    kill -INT "$RUN_PID"
    await_run
}

@test "a server that restarts between repeats gets its pool size again" {
    start_run point_select "$MYSQL_URL" "${once[@]}" --threads 1 --time 1 --repeat 60 --buffer-pool 32M
    wait_until has_stored 1
    crash_server mysql
    restart_server mysql
    is_resized() { [[ $(sql mysql 'SELECT @@innodb_buffer_pool_size') == 33554432 ]]; }
    wait_until is_resized
    kill -INT "$RUN_PID"
    await_run
}
