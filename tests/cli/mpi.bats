#!/usr/bin/env bats
# Several ranks as one client.

load common
load sweeps

setup_file() {
    start_server mysql
    # Open MPI leaks at exit, and its libraries are gone by the time that they could be named.
    export ASAN_OPTIONS=detect_leaks=0 OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
    export OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,tcp OMPI_MCA_btl_tcp_if_include=lo OMPI_MCA_oob_tcp_if_include=lo
    export OMPI_MCA_rmaps_base_oversubscribe=1 OMPI_MCA_hwloc_base_binding_policy=none
    ranks 3 prepare oltp_read_only "$MYSQL_URL" "${data[@]}" 2>/dev/null
}

data=(--tables 4 --table-size 500)

ranks() { mpirun -n "$1" loadline-mpi "${@:2}" </dev/null; }

@test "plain loadline does not link MPI" {
    run -0 ldd "$LOADLINE_BUILD/loadline"
    refute_output libmpi
}

@test "three ranks load each table once, and make one run whose counts are the server's" {
    for table in 1 2 3 4; do
        assert_equal "$(sql mysql "SELECT count(*), max(id) FROM sbtest$table")" $'500\t500'
    done
    before=$(mysql_status mysql Com_commit)
    run --separate-stderr ranks 3 run read_only "$MYSQL_URL" "${data[@]}" --threads 2,7 --events 500 --repeat 1 --format json
    assert_status 0
    assert_equal $(($(mysql_status mysql Com_commit) - before)) 1000
    assert_json '(.hosts.clients | length) == 3 and all(.cells[]; .transactions == 500 and .queries == 8000)'
    run loadline show 1 --threads 7 --format hgrm
    [[ $output =~ Total\ count\ +=\ +500\] ]]
}

@test "each second's percentiles are those of all ranks together" {
    # Rank 1 alone is slow, and is still at work after the first second.
    printf '%s\n' '\set nap CASE WHEN :client_id = 1 THEN 0.1 ELSE 0.001 END' 'DO SLEEP(:nap);' >nap.sql
    ranks 3 run nap.sql "$MYSQL_URL" --threads 3 --events 60 --repeat 1 --warmup 0
    run --separate-stderr loadline show 1 --format json
    assert_json '.cells[0].repeats[0].series | all(.p50_ms[], .p95_ms[], .p99_ms[]; . > 0)
        and .p50_ms[0] < 99 and .p99_ms[0] > 99 and .p50_ms[1] > 99'
}

@test "ranks send what one machine would, with ids that never meet" {
    sql mysql 'CREATE TABLE drawn (id BIGINT PRIMARY KEY, client INT, k BIGINT)'
    printf '\\set k key(1, 1000000000000)\n\\set id unique()\nINSERT INTO drawn VALUES (:id, :client_id, :k)' >draw.sql
    plan=(run draw.sql "$MYSQL_URL" --threads 5 --events 100 --rate 1000 --repeat 1 --seed 3 --format json)
    loadline "${plan[@]}" &>/dev/null
    run --separate-stderr ranks 3 "${plan[@]}"
    assert_json '.cells[0] | .transactions == 100 and .errors == 0'
    assert_equal "$(sql mysql 'SELECT count(*), count(DISTINCT client, k) FROM drawn')" $'200\t100'
}

@test "a password that is not in the URL is not sent to the other ranks" {
    plan=(loadline-mpi run point_select "${MYSQL_URL/:$MYSQL_PASSWORD/}" --table-size 500 --threads 2 --events 2 --repeat 1)
    knowing=(-n 1 env "MYSQL_PWD=$MYSQL_PASSWORD" "${plan[@]}")
    run -3 mpirun "${knowing[@]}" : -n 1 "${plan[@]}" </dev/null
    assert_output 'rank 1: '
    assert_output 'check the user and the password'
    run -0 mpirun "${knowing[@]}" : "${knowing[@]}" </dev/null
}

@test "--replace reaches every rank" {
    sql mysql 'CREATE DATABASE other; CREATE TABLE other.sbtest2 (note TEXT)'
    run ranks 2 run point_select "${MYSQL_URL%/*}/other" --tables 2 --table-size 10 --replace --threads 2 --events 2 --repeat 1
    assert_status 0
    assert_equal "$(sql mysql 'SELECT count(*) FROM other.sbtest2')" 10
}

@test "a mistake is told once, with its exit status" {
    run ranks 2 run read_only "$MYSQL_URL" --treads 4
    assert_status 2
    assert_equal "$(grep -c "unknown flag" <<<"$output")" 1
}

@test "killing a rank loses no finished repeat, and --resume continues" {
    mpirun -n 3 loadline-mpi run point_select "$MYSQL_URL" "${data[@]}" --threads 6 --time 0.3 --warmup 0 --repeat 8 </dev/null >run.out 2>run.err 3>&- &
    RUN_PID=$!
    wait_until has_stored 2
    kill -KILL "$(pgrep -n -P $RUN_PID)"
    await_run
    ((status != 0))
    has_stored "$(grep -c '^\[[0-9]*/8\]' run.err)"

    run --separate-stderr ranks 2 run --resume 1 "$MYSQL_URL" --format json
    assert_status 0
    assert_json '.run.complete and (.cells[0].repeats | length) == 8'
}
