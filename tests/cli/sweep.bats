#!/usr/bin/env bats
# Pool sizes, hooks, and plans that are repeated or resumed.

load common
load sweeps

setup_file() {
    start_server mysql
    loadline prepare point_select "$MYSQL_URL" --table-size 250k 2>/dev/null
}

brief=(--table-size 250k --threads 2 --warmup 0 --repeat 1)

pool_size() { sql mysql 'SELECT @@innodb_buffer_pool_size'; }

@test "on MariaDB the hit rate falls with the pool, which ends as it began" {
    original=$(pool_size)
    measure point_select "$MYSQL_URL" "${brief[@]}" --events 3000 --buffer-pool 96M,50%,16M
    # After a resize, the server may at any moment read back about 130 pages of its own.
    assert_json '[.cells[].hit_rate] | .[0] > 0.975 and .[1] < 0.95 and .[2] < .[1]'
    assert_json '.cells[0].buffer_pool_bytes == 100663296 and .cells[1].buffer_pool_share == 0.5'
    assert_equal "$(pool_size)" "$original"
}

@test "two URLs of one server leave its pool as it began" {
    original=$(pool_size)
    measure point_select "a=$MYSQL_URL" "b=$MYSQL_URL" "${brief[@]}" --events 10 --buffer-pool 32M,24M --no-prewarm
    assert_equal "$(pool_size)" "$original"
}

@test "a size that cannot be had is an error before the first cell" {
    original=$(pool_size)
    run loadline run point_select "$MYSQL_URL" "${brief[@]}" --buffer-pool 64M,1M
    assert_status 3
    assert_output innodb_buffer_pool_size
    refute_output '[1/'
    assert_equal "$(pool_size)" "$original"

    run loadline run point_select "$MYSQL_URL" "${brief[@]}" --buffer-pool 64M,900T --server-shell 'sh -c'
    assert_status 3
    assert_output 'of memory'
}

@test "automatic warm-up ends when steady, and otherwise says unsteady" {
    measure point_select "$MYSQL_URL" --table-size 250k --threads 1 --events 10 --repeat 1 --prewarm --rate 100 --arrivals even --warmup auto
    assert_json '.cells[0].warnings | index("unsteady") == null'

    # This rate rises by 1.5% a second, which is less than its seconds scatter.
    cat >ramp.sql <<'END'
\let t 0.0
\set nap 0.03 / pow(1.015, :t) * CASE WHEN int(:t - 0.5) % 2 = 1 THEN 1.04 ELSE 0.96 END
\set t :t + :nap
\set us int(:nap * 1000000)
\sleep :us us
SELECT 1;
END
    measure ramp.sql "$MYSQL_URL" --threads 24 --events 24 --repeat 1 --warmup auto --warmup-limit 6
    assert_json '.cells[0].warnings | index("unsteady") != null'
}

@test "Ctrl-C keeps the finished repeats and puts the pool back" {
    original=$(pool_size)
    start_run point_select "$MYSQL_URL" "${brief[@]}" --time 0.3 --repeat 100 --buffer-pool 32M
    wait_until has_stored 2
    kill -INT "$RUN_PID"
    await_run
    assert_status 130
    assert_output '--resume 1'
    assert_equal "$(pool_size)" "$original"
    run loadline show 1 --format json
    assert_json '(.run.complete | not) and (.cells[0].repeats | length) >= 2'
}

@test "after SIGKILL, --resume ends with exactly the planned repeats and the original pool" {
    original=$(pool_size)
    start_run point_select "$MYSQL_URL" "${brief[@]}" --threads 1,2 --time 0.3 --repeat 3 --buffer-pool 32M,24M --label night
    wait_until has_stored 2
    kill -KILL "$RUN_PID"
    await_run
    assert_equal "$(sqlite3 "$LOADLINE_STORE" 'PRAGMA integrity_check')" ok
    [[ $(pool_size) =~ ^(33554432|25165824)$ ]]
    first=$(loadline show 1 --format json | jq '.cells[0].repeats[0].value')

    run loadline run --resume night "$MYSQL_URL" --threads 4
    assert_status 2
    assert_output 'the plan has changed'

    MYSQL_PWD=$MYSQL_PASSWORD measure --resume night
    assert_json '.run.id == 1 and .run.complete and [.cells[].repeats | length] == [3,3,3,3]'
    assert_json ".cells[0].repeats[0].value == $first"
    assert_equal "$(pool_size)" "$original"
}

@test "--resume refuses another kernel" {
    cat >shell <<'SCRIPT'
#!/bin/sh
sh -c "$1" | sed "s/$(uname -r)/$(cat kernel)/"
SCRIPT
    chmod +x shell
    echo 6.1.0-old >kernel
    start_run point_select "$MYSQL_URL" "${brief[@]}" --time 0.2 --repeat 100 --server-shell "$PWD/shell"
    wait_until has_stored 1
    kill -INT "$RUN_PID"
    await_run
    echo 6.1.0-new >kernel
    run loadline run --resume 6.1.0-old "$MYSQL_URL"
    assert_status 3
    assert_output 'was 6.1.0-old and is now 6.1.0-new'
}

@test "--like repeats the stored text and seed, and reuses a hook on the same server only" {
    echo 'SELECT 1' >mine.sql
    echo "touch asked; sh -c \"\$1\"" >shell
    measure mine.sql "$MYSQL_URL" --threads 1,2 --events 10 --repeat 1 --seed 5 --label first --server-shell 'sh shell'
    rm mine.sql asked
    measure --like first "$MYSQL_URL" --repeat 2
    assert_json '[.cells[] | [.workload, .threads, .transactions]] == [["mine",1,20],["mine",2,20]]'
    run loadline run --like first "$MYSQL_URL" --dry-run --format json
    assert_json '.flags.seed == "5"'

    rm asked
    measure --like first "${MYSQL_URL/127.0.0.1/localhost}"
    [[ ! -e asked ]]
}

@test "--prepare loads what is missing, and --reload restores the data before each repeat" {
    start_server pgsql
    measure oltp_insert "$PGSQL_URL" --table-size 100 --threads 2 --events 50 --repeat 3 --prepare --reload
    assert_equal "$(inserted_rows pgsql)" 150

    echo "\\include sbtest
        SELECT 1 FROM pg_indexes WHERE indexname = 'k_1'" >indexed.sql
    measure indexed.sql "$PGSQL_URL" --table-size 100 --threads 1 --events 1 --repeat 2 --reload -D create_secondary=on,off
    assert_json '[.cells[] | [.params.create_secondary, .hits]] == [[true,2],[false,0]]'
}

@test "--resume gives each of several drivers its own scenarios" {
    measure point_select "a=$MYSQL_URL" b=sandbox:redis "${brief[@]}" --table-size 100 --events 10
    run loadline run --resume a --dry-run --format json
    assert_json '.repeats == 0'
}

write_restart_hook() {
    cat >restart <<SCRIPT
#!/bin/bash
echo "\$LOADLINE_BUFFER_POOL_BYTES" >>sizes
[[ ! -e broken ]] || { rm broken; echo 'unit postgresql not found' >&2; exit 1; }
psql -qX "$PGSQL_URL" -c "ALTER SYSTEM SET shared_buffers = '\${LOADLINE_BUFFER_POOL_BYTES}B'"
rm $(server_home pgsql)/state
until [[ -e $(server_home pgsql)/state ]]; do sleep 0.05; done
SCRIPT
    chmod +x restart
}

@test "PostgreSQL is swept through --restart, and a failed hook can be resumed" {
    start_server pgsql
    write_restart_hook
    original=$(sql pgsql 'SHOW shared_buffers')
    touch broken
    run loadline run point_select "$PGSQL_URL" "${brief[@]}" --table-size 100k --prepare --events 3000 --buffer-pool 64M,4M --restart ./restart
    assert_status 3
    assert_output 'unit postgresql not found'

    measure --resume latest "$PGSQL_URL"
    assert_json '[.cells[].hit_rate] | .[0] > 0.9 and .[1] < 0.8'
    assert_equal "$(sed -n 2,3p sizes | xargs)" '67108864 4194304'
    assert_equal "$(sql pgsql 'SHOW shared_buffers')" "$original"
}

@test "a hook that hangs, or leaves the size as it was, exits 3" {
    run loadline run point_select "$MYSQL_URL" "${brief[@]}" --buffer-pool 32M --restart 'echo stopping; sleep 60' --hook-timeout 1
    assert_status 3
    assert_output stopping
    run loadline run point_select "$MYSQL_URL" "${brief[@]}" --buffer-pool 32M --restart true
    assert_status 3
    assert_output 'not the 32M asked for'
}

@test "sandboxes take pool sizes" {
    for driver in mysql pgsql redis; do
        measure point_select sandbox:$driver --table-size 1000 --threads 1 --events 100 --repeat 1 --buffer-pool 64M,32M
        assert_json '[.cells[] | [.buffer_pool_bytes, .transactions]] == [[67108864,100],[33554432,100]]'
    done
}

@test "a Redis sandbox with less memory than data evicts, and misses show it" {
    measure point_select sandbox:redis --table-size 50k --threads 1 --events 1000 --repeat 1 --buffer-pool 40%,200%
    assert_json '[.cells[].hit_rate] | .[0] < 0.8 and .[1] == 1'
}

@test "two processes write one store" {
    start_run point_select "$MYSQL_URL" "${brief[@]}" --events 5 --repeat 20 --label a
    measure point_select "$MYSQL_URL" "${brief[@]}" --events 5 --repeat 20 --label b
    await_run
    assert_status 0
    has_stored 40
}
