# shellcheck shell=bash disable=SC2154 # bench/run sets the CPUs
# The rows of the table, in groups that each start the servers that they need.

# shellcheck disable=SC2034 # for bench/run
groups=(headline floor window startup instructions counts peers latency connections engine prepare orders growth tax)

declare -A titles=([mysql]=MariaDB [pgsql]=PostgreSQL [redis]=Redis)
settings=()

# serve DRIVER [NAME [OPTION]]: a pinned server with `settings` and oltp_point_select's data.
serve() {
    start_server "$1?cpus=$server_cpus${3:+&$3}" "${2:-$1}" "${settings[@]}"
    if [[ $1 == pgsql ]]; then
        # Hashing 64 passwords would cost every client a third of a round's CPU.
        sed -i 's/scram-sha-256/trust/' "$(sql pgsql 'SHOW hba_file')"
        sql pgsql 'SELECT pg_reload_conf()' >/dev/null
    fi
    loadline prepare point_select "$(url_of "${2:-$1}")" --table-size "$rows" 2>/dev/null
}

# redis-benchmark reads keys of its own, which must exist for it to do the same work.
fill_for_redis_benchmark() {
    seconds=10 redis_benchmark_client "$1" 64 set
    timed "${client[@]}" -P 32
}

# versus MEASURE UNIT OURS THEIRS TARGET: a row for two that take turns alone.
versus() {
    take_turns "$3" "$4"
    row "$@"
}

measure_headline() {
    measure_floor
    local settings=('max_connections = 1100')
    serve mysql
    versus 'CPU per query, MariaDB, point select : sysbench' µs 'cpu_loadline mysql point_select' 'cpu_sysbench mysql oltp_point_select' '≤ 0.58'
    versus 'CPU per query, MariaDB, read only : sysbench' µs 'cpu_loadline mysql read_only' 'cpu_sysbench mysql oltp_read_only' '≤ 0.55'
    seconds=1 versus 'round trip on one connection, MariaDB : sysbench' µs 'round_trip_loadline mysql' 'round_trip_sysbench mysql' '≤ 0.95'
    seconds=1 versus 'peak memory, MariaDB, 1,024 connections : sysbench' MB 'memory_loadline mysql 1024' 'memory_sysbench mysql 1024' '≤ 0.14'
    stop_servers

    settings=()
    serve pgsql
    loadline prepare select_only "$PGSQL_URL" 2>/dev/null
    versus 'CPU per query, PostgreSQL, point select : pgbench -S' µs 'cpu_loadline pgsql point_select' cpu_pgbench '≤ 0.70'
    seconds=1 versus 'round trip on one connection, PostgreSQL : sysbench' µs 'round_trip_loadline pgsql' 'round_trip_sysbench pgsql' '≤ 0.95'
}

measure_floor() {
    local name
    for name in mysql pgsql redis; do
        serve $name
        versus "CPU per point lookup, ${titles[$name]} : the floor" µs "cpu_loadline $name point_select" "cpu_floor $name" '≤ 1.10'
        stop_servers
    done
}

measure_window() {
    local name
    for name in mysql pgsql redis; do
        serve $name
        versus "CPU per point lookup inside the window, ${titles[$name]} : the floor" µs "cpu_in_window $name 64" "cpu_floor_in_window $name 64" ''
        stop_servers
    done
}

measure_startup() {
    local name
    for name in mysql pgsql redis; do
        serve $name
        versus "CPU to start and end a run, ${titles[$name]} : the floor" ms "startup_loadline $name" "startup_floor $name" '≤ 25 ms'
        stop_servers
    done
}

measure_peers() {
    serve mysql
    versus 'CPU per query, MariaDB, point select as text : mysqlslap' µs 'cpu_loadline mysql point_select --protocol text' cpu_mysqlslap ''
    stop_servers
    serve pgsql
    versus 'CPU per query, PostgreSQL, point select : sysbench' µs 'cpu_loadline pgsql point_select' 'cpu_sysbench pgsql oltp_point_select' '≤ 0.60'
    stop_servers
    serve redis
    fill_for_redis_benchmark redis
    versus 'CPU per query, Redis, GET : redis-benchmark' µs 'cpu_loadline redis point_select' cpu_redis_benchmark '≤ 0.60'
}

measure_latency() {
    local seconds=1
    serve redis
    fill_for_redis_benchmark redis
    take_turns 'latency_loadline redis' latency_redis_benchmark 'latency_paced latency_ms' 'latency_paced service_ms'
    row 'median latency, one connection, Redis : redis-benchmark' µs 'latency_loadline redis' latency_redis_benchmark '≤ 1'
    row 'median at 1,000 a second, from the schedule : from the send' µs 'latency_paced latency_ms' 'latency_paced service_ms' '≤ +200 µs'
}

# PostgreSQL is left out: its 4,096 processes would need more memory than most machines have.
measure_connections() {
    local name settings=('max_connections = 5000')
    for name in mysql redis; do
        serve $name
        take_turns "cpu_in_window $name 4096" "cpu_floor_in_window $name 4096" "cpu_in_window $name 64"
        row "CPU per point lookup, ${titles[$name]}, 4,096 connections : the floor" µs "cpu_in_window $name 4096" "cpu_floor_in_window $name 4096" '≤ 1.20'
        row "CPU per point lookup, ${titles[$name]}, 4,096 connections : 64" µs "cpu_in_window $name 4096" "cpu_in_window $name 64" '≤ 1.3'
        stop_servers
        settings=('maxclients 11000')
    done
    serve redis
    versus 'peak memory, Redis, 10,000 connections : 5,000' MB 'memory_loadline redis 10000' 'memory_loadline redis 5000' '≤ 2'
}

measure_engine() {
    take_turns 'rate_engine 2' 'rate_engine 1'
    row 'the engine alone, two loops : one (≥ 5 M/s)' M/s 'rate_engine 2' 'rate_engine 1' '≥ 1.8'
}

measure_prepare() {
    start_server "pgsql?cpus=$server_cpus"
    take_turns 'prepare_loadline pgsql' 'prepare_sysbench pgsql'
    row 'prepare 4 × 250,000 rows, PostgreSQL : sysbench' s 'prepare_loadline pgsql' 'prepare_sysbench pgsql' '≤ 0.6'
    start_server "mysql?cpus=$server_cpus"
    take_turns 'prepare_loadline mysql' 'prepare_sysbench mysql'
    row 'the same, MariaDB' s 'prepare_loadline mysql' 'prepare_sysbench mysql' '≤ 0.8'
}

measure_orders() {
    local name
    for name in pgsql mysql; do
        start_server "$name?cpus=$server_cpus"
        take_turns "load_warehouses $name" "load_sbtest $name"
        row "load a GB, $name, 10 warehouses : sysbench's tables" s "load_warehouses $name" "load_sbtest $name" '≤ 1.5'
    done
}

measure_growth() {
    serve redis
    start_server "pgsql?cpus=$server_cpus"
    take_turns 'memory_loadline redis 64 --time 5' 'memory_loadline redis 64 --time 0.5' 'memory_prepare 500k' 'memory_prepare 50k'
    row 'peak memory, a run ten times as long' MB 'memory_loadline redis 64 --time 5' 'memory_loadline redis 64 --time 0.5' '≈ 1'
    row 'peak memory, a load ten times as large' MB 'memory_prepare 500k' 'memory_prepare 50k' '≈ 1'
}

# A client that is itself the bottleneck sees a ratio nearer to 1 than the floor does.
measure_tax() {
    local client_name turns=() seconds=2
    serve redis
    serve redis taxed syscall-tax=1
    fill_for_redis_benchmark redis
    fill_for_redis_benchmark taxed
    for client_name in loadline redis_benchmark floor; do
        turns+=("rate_$client_name taxed" "rate_$client_name redis")
    done
    take_turns "${turns[@]}"
    for client_name in loadline redis_benchmark floor; do
        row "Redis taxed : plain, as seen by ${client_name/_/-}" k/s "rate_$client_name taxed" "rate_$client_name redis" ''
    done
}
