#!/usr/bin/env bats
# On a server that is no sandbox, the user's keys, files and staged settings outlast a run.
# shellcheck disable=SC2016 # hooks and scenarios expand their own variables

load common
load sweeps

setup_file() {
    start_server redis cache 'maxmemory-policy allkeys-lru'
    start_server pgsql
}

setup() {
    common_setup
    redis cache <<<$'CONFIG SET maxmemory 0 maxmemory-policy allkeys-lru save ""\nFLUSHALL\nCONFIG RESETSTAT' >/dev/null
}

once=(--threads 1 --events 1 --repeat 1)

info() { redis cache INFO everything | sed -n "s/^$1:\([0-9]*\).*/\1/p"; }
setting() { redis cache CONFIG GET "$1" | tail -n 1; }
above_use() { echo $(($(info used_memory) + ($1 << 10))); }

add_users_keys() {
    redis cache "$@" EVAL "for i = 1, 20000 do redis.call('SET', 'user:' .. i, string.rep('x', 100)) end" 0 >/dev/null
}

stopped_in_time() {
    assert_status 3
    assert_output "could evict keys that are not loadline's"
    assert_equal "$(info evicted_keys)" 0
}

@test "Redis: a restart with a pool below the user's keys is refused" {
    add_users_keys
    REDISCLI_AUTH=$CACHE_PASSWORD run loadline run get "$CACHE_URL" "${once[@]}" --prepare --buffer-pool 50% \
        --restart "redis-cli -e -p $CACHE_PORT CONFIG SET maxmemory \$LOADLINE_BUFFER_POOL_BYTES"
    stopped_in_time
}

@test "Redis: a load that writes stops before a limit that the run sets, or that it puts back" {
    add_users_keys
    local insert=(insert "$CACHE_URL" --prepare --table-size 10 --threads 4 --pipeline 16 --events 200k --repeat 1)
    for spare_kib in 300 5000; do
        run loadline run "${insert[@]}" --set "maxmemory=$(above_use $spare_kib)"
        stopped_in_time
    done
    assert_between "$(redis cache DBSIZE)" 25000 60000

    for setting in maxmemory=1gb maxmemory-policy=noeviction; do
        redis cache CONFIG SET maxmemory "$(above_use 5000)"
        run loadline run "${insert[@]}" --set $setting
        stopped_in_time
    done
}

@test "Redis: prepare stops before the server's own limit, and what fits is loaded and measured" {
    add_users_keys -n 3
    redis cache CONFIG SET maxmemory "$(above_use 6000)"
    measure set "$CACHE_URL" --prepare --threads 4 --events 30k --repeat 1
    assert_json '.cells[0].transactions == 30000'
    for size in '--table-size 500k' '--table-size 100 -D value_size=500000'; do
        # shellcheck disable=SC2086 # the words are to be split
        run loadline prepare get "$CACHE_URL" $size
        stopped_in_time
    done
}

@test "Redis: neither a script that stores more than it is sent nor many connections evict" {
    add_users_keys
    redis cache CONFIG SET maxmemory "$(above_use 6000)"
    printf '%s\n' '\set id unique()' "EVAL \"redis.call('SET', KEYS[1], string.rep('x', 20000))\" 1 loadline:big:\${id}" >big.redis
    run loadline run big.redis "$CACHE_URL" --threads 2 --events 2000 --repeat 1
    stopped_in_time

    redis cache CONFIG SET maxmemory "$(above_use 1000)"
    echo 'GET user:1' >read.redis
    run loadline run read.redis "$CACHE_URL" --threads 200 --events 200 --repeat 1
    stopped_in_time
}

@test "Redis: a user who cannot see the limit writes only where all keys are loadline's" {
    redis cache ACL SETUSER app on '>secret' '~*' +@all -@dangerous
    local url=redis://app:secret@127.0.0.1:$CACHE_PORT database
    echo 'GET user:1' >read.redis
    for database in 0 3; do
        redis cache <<<$'CONFIG SET maxmemory 0\nFLUSHALL' >/dev/null
        measure set "$url" --prepare --table-size 100 "${once[@]}"
        add_users_keys -n $database
        redis cache CONFIG SET maxmemory "$(above_use 1000)"
        measure read.redis "$url" "${once[@]}"
        run loadline run set "$url" --prepare --table-size 50k "${once[@]}"
        assert_status 3
        assert_output 'may not run INFO'
        assert_equal "$(info evicted_keys)" 0
    done
}

@test "Redis: a server that holds only loadline's keys may evict them" {
    printf '%s\n' '\table log:' '\transaction add' '\set id unique()' "\\set text repeat('x', 2000)" 'SET log:${id} ${text}' >log.redis
    redis cache CONFIG SET maxmemory "$(above_use 2000)"
    measure log.redis "$CACHE_URL" --prepare --threads 1 --events 3000 --repeat 1
    assert_between "$(info evicted_keys)" 1000 3000
}

@test "Redis: persistence that is off is not turned on" {
    echo 'SET loadline:k v' >set.redis
    for setting in 'save="1 1"' appendonly=no,yes; do
        run loadline run set.redis "$CACHE_URL" "${once[@]}" --set "$setting"
        assert_status 3
        assert_output 'stale keys'
    done
    assert_silent find "$CACHE_FOLDER" -name '*.rdb' -o -name '*.aof'
    redis cache CONFIG SET save '3600 1000000'
    measure set.redis "$CACHE_URL" "${once[@]}" --set 'save="7200 1000000",""'
    assert_equal "$(setting save)" '3600 1000000'
}

@test "Redis: a sandbox is neither measured nor restarted during its first rewrite" {
    # With this delay for each key, the rewrite takes 0.4 s.
    echo 'rdb-key-save-delay 2000' >slow.conf
    printf '%s\n' '\table loadline:k:' '\load 200' 'SET loadline:k:${row} v' '\endload' '\transaction look' \
        "EVAL \"return redis.call('INFO', 'persistence'):find('aof_rewrite_in_progress:1') and redis.error_reply('REWRITING')\" 0" >look.redis
    measure look.redis 'sandbox:redis?settings=slow.conf' "${once[@]}" --set appendonly=no,yes --set io-threads=1,2
    assert_json '[.cells[].transactions] == [1, 1, 1, 1]'
}

@test "PostgreSQL: changes that are staged and not reloaded are neither erased nor applied" {
    local conf=$PGSQL_FOLDER/data/postgresql.auto.conf before
    echo 'SELECT 1' >one.sql
    sql pgsql "ALTER SYSTEM SET max_wal_size = '2GB'"
    sql pgsql "ALTER SYSTEM SET checkpoint_timeout = '17min'"
    before=$(<"$conf")
    run loadline run one.sql "$PGSQL_URL" "${once[@]}" --set max_wal_size=77MB
    assert_status 3
    assert_output 'to checkpoint_timeout, max_wal_size.'
    assert_equal "$(<"$conf") $(sql pgsql 'SHOW checkpoint_timeout')" "$before 30min"
    measure one.sql "$PGSQL_URL" "${once[@]}" --set work_mem=8MB

    sql pgsql 'SELECT pg_reload_conf()'
    wait_until eval '[[ $(sql pgsql "SHOW checkpoint_timeout") == 17min ]]'
    measure one.sql "$PGSQL_URL" "${once[@]}" --set max_wal_size=77MB

    sql pgsql 'ALTER SYSTEM RESET checkpoint_timeout'
    touch -d '2 seconds' "$PGSQL_FOLDER/data/pg_hba.conf"
    run loadline run one.sql "$PGSQL_URL" "${once[@]}" --set max_wal_size=77MB
    assert_status 3
    assert_output 'pg_hba.conf, checkpoint_timeout.'
}
