#!/usr/bin/env bats
# --set, and the record of a server's settings.
# shellcheck disable=SC2154,SC2016 # bats sets stderr; hooks expand their own variables

load common
load sweeps

setup_file() {
    start_server mysql mysql 'report_password = Hunter2'
    start_server pgsql pgsql "primary_conninfo = 'password=Hunter2'"
    start_server redis redis 'masterauth Hunter2'
    sql mysql 'CREATE TABLE seen (n SERIAL, value TEXT)'
    sql pgsql 'CREATE TABLE seen (n SERIAL, value TEXT)'
}

once=(--threads 1 --events 1 --repeat 1)

# seen_by_load SERVER EXPRESSION FLAG...: what the load's own connection saw in each repeat.
seen_by_load() {
    sql "$1" 'DELETE FROM seen'
    echo "INSERT INTO seen (value) VALUES ($2)" >see.sql
    loadline run see.sql "$(url_of "$1")" "${once[@]}" "${@:3}" >&2
    sql "$1" 'SELECT value FROM seen ORDER BY n' | paste -sd'|'
}

redis_setting() { redis redis CONFIG GET "$1" | tail -n 1; }
auto_conf() { sed '/^#/d' "$PGSQL_FOLDER/data/postgresql.auto.conf"; }

@test "MariaDB: values alternate from round to round, and the original comes back" {
    assert_equal "$(seen_by_load mysql @@innodb_flush_log_at_trx_commit --repeat 2 \
        --set innodb-flush-log-at-trx-commit=1,0)" '1|0|0|1'
    assert_equal "$(sql mysql 'SELECT @@innodb_flush_log_at_trx_commit')" 2
    run loadline show latest --format json
    assert_json '[.cells[].settings["innodb-flush-log-at-trx-commit"]] == ["1", "0"]'
}

@test "MariaDB: sizes, switches and quoted lists, in every combination" {
    before=$(sql mysql 'SELECT @@sql_mode, @@sort_buffer_size, @@big_tables')
    assert_equal "$(seen_by_load mysql "concat_ws(' ', @@sort_buffer_size, @@big_tables, @@sql_mode)" \
        --set sort_buffer_size=1M,64k --set big_tables=on --set 'sql_mode="NO_ZERO_DATE,ANSI_QUOTES",""')" \
        '1048576 ON ANSI_QUOTES,NO_ZERO_DATE|1048576 ON |65536 ON ANSI_QUOTES,NO_ZERO_DATE|65536 ON '
    assert_equal "$(sql mysql 'SELECT @@sql_mode, @@sort_buffer_size, @@big_tables')" "$before"
}

@test "PostgreSQL: a setting is made for loadline's connections alone where it can be" {
    assert_equal "$(seen_by_load pgsql "current_setting('work_mem') || ' ' || current_setting('search_path')" \
        --set work_mem=2048,8MB --set "search_path='public, pg_temp'")" '2MB public, pg_temp|8MB public, pg_temp'
    assert_silent auto_conf
}

@test "PostgreSQL: ALTER SYSTEM is undone to the line, whether or not there was one" {
    sql pgsql "ALTER SYSTEM SET bgwriter_delay = '300ms'"
    sql pgsql 'SELECT pg_reload_conf()'
    assert_equal "$(seen_by_load pgsql "current_setting('bgwriter_delay') || current_setting('autovacuum')" \
        --set bgwriter_delay=50,1s --set autovacuum=off)" '50msoff|1soff'
    assert_equal "$(auto_conf)" "bgwriter_delay = '300ms'"
    sql pgsql 'ALTER SYSTEM RESET ALL'
    sql pgsql 'SELECT pg_reload_conf()'
}

@test "Redis: a sweep is put back after Ctrl-C, and can be resumed" {
    echo PING >ping.redis
    start_run ping.redis "$REDIS_URL" --threads 1 --rate 50 --time 0.2 --warmup 0 --repeat 4 --set hz=20,30
    wait_until has_stored 1
    kill -INT "$RUN_PID"
    await_run
    assert_status 130
    assert_equal "$(redis_setting hz)" 10
    measure --resume latest "$REDIS_URL"
    assert_json '[.cells[] | .settings.hz, (.repeats | length)] == ["20", 4, "30", 4]'
    assert_equal "$(redis_setting hz)" 10

    run loadline run --like latest "$REDIS_URL" --set HZ=5 --dry-run --format json
    assert_json '[.cells[].settings] == [{HZ: "5"}]'
}

@test "a value that names only a part of a setting leaves nothing to the next value" {
    assert_equal "$(seen_by_load mysql "concat(@@optimizer_switch LIKE '%,mrr=on%', @@optimizer_switch LIKE 'index_merge=off%')" \
        --repeat 2 --set optimizer_switch=mrr=on,index_merge=off)" '10|01|01|10'
}

@test "MariaDB: a variable that the server changes along with another is put back too" {
    variables='SELECT @@collation_server, @@innodb_io_capacity_max, @@innodb_max_dirty_pages_pct_lwm'
    sql mysql 'SET GLOBAL collation_server = utf8mb4_bin, innodb_max_dirty_pages_pct_lwm = 20'
    before=$(sql mysql "$variables")
    assert_equal "$(seen_by_load mysql @@character_set_server --set character_set_server=latin1)" latin1
    for setting in innodb_io_capacity=9000 innodb_max_dirty_pages_pct=10; do
        run -3 loadline run see.sql "$MYSQL_URL" "${once[@]}" --set "$setting"
    done
    assert_equal "$(sql mysql "$variables")" "$before"
}

@test "MariaDB: finding out how a variable is set does not change it" {
    before=$(sql mysql 'SELECT @@thread_pool_size, @@innodb_lru_flush_size')
    run loadline run point_select "$MYSQL_URL" --prepare "${once[@]}" --set thread_pool_size=1 \
        --set innodb_lru_flush_size=1 --set innodb_page_size=4096
    assert_status 2
    assert_equal "$(sql mysql 'SELECT @@thread_pool_size, @@innodb_lru_flush_size')" "$before"

    run loadline run point_select "$MYSQL_URL" "${once[@]}" --set innodb_lru_flush_size=1
    [[ $(sql mysql 'SELECT @@innodb_lru_flush_size') == "${before#*$'\t'}" ]] ||
        assert_output "cannot set innodb_lru_flush_size back to ${before#*$'\t'}"
}

@test "a killed run's setting is put back after it was deleted, and through the socket" {
    before=$(sql mysql 'SELECT @@innodb_io_capacity')
    echo 'SELECT 1' >one.sql
    run loadline run one.sql "$MYSQL_URL" "${once[@]}" --set innodb_io_capacity=777 --before-repeat 'kill -KILL $PPID'
    assert_status 137
    loadline delete latest
    run loadline list
    assert_output "has not put back innodb_io_capacity (it was '$before')"
    assert_equal "$(sql mysql 'SELECT @@innodb_io_capacity')" 777
    measure one.sql "$MYSQL_URL?socket=$MYSQL_SOCKET" "${once[@]}"
    assert_equal "$(sql mysql 'SELECT @@innodb_io_capacity')" "$before"
    run loadline list
    refute_output 'put back'
}

@test "a setting that locks out new connections is put back" {
    echo PING >ping.redis
    run -3 loadline run ping.redis "$REDIS_URL" "${once[@]}" --set maxclients=1 --outage-limit 1 --connect-timeout 1
    assert_equal "$(redis_setting maxclients)" 10000
}

@test "PostgreSQL: a second loadline changes no setting under the first, from any database" {
    sql pgsql 'CREATE DATABASE other'
    echo 'SELECT pg_sleep(0.01)' >nap.sql
    start_run nap.sql "$PGSQL_URL" --threads 1 --time 1h --set bgwriter_delay=50
    wait_until grep -q bgwriter_delay "$PGSQL_FOLDER/data/postgresql.auto.conf"
    run loadline run nap.sql "${PGSQL_URL%/*}/other" "${once[@]}" --set bgwriter_delay=70 --store other.db
    kill -INT "$RUN_PID"
    wait "$RUN_PID" || true
    assert_status 3
    assert_output 'another loadline'
    assert_silent auto_conf
}

@test "resuming a run that is still going leaves its settings alone" {
    echo PING >ping.redis
    start_run ping.redis "$REDIS_URL" --threads 1 --rate 20 --time 1h --warmup 0 --set hz=20
    is_set() { [[ $(redis_setting hz) == 20 ]]; }
    wait_until is_set
    run loadline run --resume latest "$REDIS_URL"
    during=$(redis_setting hz)
    kill -INT "$RUN_PID"
    wait "$RUN_PID" || true
    assert_output 'another loadline'
    assert_equal "$during $(redis_setting hz)" '20 10'
}

@test "Redis: keys that one value evicted are loaded again for the next" {
    measure get sandbox:redis --table-size 20000 --threads 1 --events 200 --repeat 2 \
        --set maxmemory-policy=allkeys-lru --set maxmemory=1gb,2mb
    assert_json '.cells[0].misses == 0 and .cells[1].misses > 0'
}

@test "a sandbox restarts for a setting that needs it" {
    echo 'SELECT 1 FROM DUAL WHERE @@performance_schema' >mysql.sql
    echo "SELECT 1 WHERE current_setting('wal_buffers') = '1MB'" >pgsql.sql
    measure mysql.sql sandbox:mysql "${once[@]}" --set performance_schema=OFF,ON
    assert_json '[.cells[].hits] == [0, 1]'
    measure pgsql.sql sandbox:pgsql "${once[@]}" --set wal_buffers=1MB,2MB
    assert_json '[.cells[].hits] == [1, 0]'
    measure point_select sandbox:redis "${once[@]}" --table-size 10 --set io-threads=2
    assert_json '.cells[0].hits == 1 and .server.settings["io-threads"] == "2"'
}

@test "--restart sets what needs a restart, and is checked" {
    cat >restart <<SCRIPT
#!/bin/bash
printf %s "\$LOADLINE_SETTINGS" >>given
psql -qX "$PGSQL_URL" -c "ALTER SYSTEM SET wal_buffers = '\$LOADLINE_SET_WAL_BUFFERS'"
rm $(server_home pgsql)/state
until [[ -e $(server_home pgsql)/state ]]; do sleep 0.05; done
SCRIPT
    original=$(sql pgsql 'SHOW wal_buffers')
    assert_equal "$(seen_by_load pgsql "current_setting('wal_buffers')" --set wal_buffers=1MB --restart 'bash restart')" 1MB
    assert_equal "$(xargs <given)" "wal_buffers=1MB wal_buffers=$original"
    sql pgsql 'ALTER SYSTEM RESET ALL'
    restart_server pgsql

    run -3 loadline run see.sql "$PGSQL_URL" "${once[@]}" --set wal_buffers=1MB --restart true
    assert_output 'not the 1MB asked for'
}

@test "what cannot be set stops the run before anything is measured, and is named" {
    echo 'SELECT 1' >mysql.sql
    cp mysql.sql pgsql.sql
    echo PING >redis.redis
    redis redis SET mine 1
    while IFS='|' read -r server setting expected message; do
        run loadline run "$server".* "$(url_of "$server")" "${once[@]}" --set "$setting"
        assert_status "$expected"
        assert_output "${setting%%=*}"
        assert_output "$message"
        refute_output '[1/'
    done <<'END'
mysql|innodb_io_capasity=1|2|did you mean 'innodb_io_capacity'
mysql|innodb_io_capacity=500,1|3|clamped
mysql|sql_mode=x'; DROP TABLE seen; --|3|can't be set
mysql|performance_schema=ON|2|--restart
mysql|expire_logs_days=1|3|delete data
mysql|report_password=x|2|secret
mysql|file_key_management_filekey=x|2|secret
mysql|max_connections=|2|empty item
mysql|max_connections=9,9|2|twice
pgsql|work_mem=1MB,lots|3|invalid value
pgsql|bgwriter_delay=20,1'; DROP TABLE seen; --|3|invalid value
pgsql|block_size=1|3|fixed
pgsql|shared_buffers=1GB|2|--restart
redis|hz=10,9999|3|clamped
redis|maxmemory=1gb,1kb|3|evict
redis|io-threads=2|2|--restart
END
    assert_equal "$(sql mysql 'SELECT @@innodb_io_capacity')$(redis_setting hz)$(auto_conf)" 20010
    assert_equal "$(redis redis GET mine)$(sql mysql 'SELECT 1 FROM seen LIMIT 0')" 1
    run loadline list --format json
    assert_json '.runs == []'
}

@test "a missing privilege is named" {
    sql mysql "CREATE USER weak IDENTIFIED BY 'weak'; GRANT SELECT ON sbtest.* TO weak"
    sql pgsql "CREATE USER weak PASSWORD 'weak'"
    echo 'SELECT 1' >one.sql
    for pair in "${MYSQL_URL/loadline:*@/weak:weak@} sync_binlog=1" \
        "${PGSQL_URL/loadline:*@/weak:weak@} autovacuum=off" "${PGSQL_URL/loadline:*@/weak:weak@} log_duration=on"; do
        run -3 loadline run one.sql "${pair% *}" "${once[@]}" --set "${pair#* }"
        assert_output "--set $(cut -d= -f1 <<<"${pair#* }")"
        assert_output denied
    done
}

@test "a run records every setting but the secrets, and ports and paths apart" {
    echo 'SELECT 1' >mysql.sql
    cp mysql.sql pgsql.sql
    echo PING >redis.redis
    for server in mysql pgsql redis; do
        measure $server.* "$(url_of $server)" "${once[@]}"
        assert_json '.server | (.settings | length) > 120 and .settings.port == null and any(.other_settings[]; test("^port=[0-9]+$"))'
    done
    run -1 grep -aE "Hunter2|$REDIS_PASSWORD" loadline.db
}

@test "program= picks the server" {
    printf '#!/bin/sh\nexec redis-server "$@" --hz 77\n' >other-redis
    chmod +x other-redis
    measure get "sandbox:redis?program=other-redis" "${once[@]}"
    assert_json '.server.settings.hz == "77"'
    run -2 loadline run get 'sandbox:redis?program=absent' --dry-run
    assert_output "'absent' is neither an executable program nor a folder"
}
