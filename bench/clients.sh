# shellcheck shell=bash disable=SC2154,SC2016 # bench/run sets work, seconds and the CPUs; awk has fields
# One round of each client. A function prints one figure; a SERVER is the name of a started one.

rows=100000

# Runs a client on its CPUs. Leaves its output in $work/out and its whole cost, start-up included,
# in cpu_s and wall_s.
timed() {
    local TIMEFORMAT='%3R %3U %3S' user_s system_s
    { time taskset -c "$client_cpus" "$@" >"$work/out" 2>"$work/err"; } 2>"$work/time" ||
        fail "$1 failed:" "$(cat "$work/out" "$work/err")"
    read -r wall_s user_s system_s <"$work/time"
    cpu_s=$(calculate "$user_s + $system_s")
}

calculate() { awk "BEGIN { print $1 }"; }
us_per() { calculate "$cpu_s * 1e6 / $1"; }
peak_mb() { calculate "$(<"$work/peak") / 1024"; }

# These set `client` to a command line.

loadline_client() {
    client=(loadline run "$2" "$(url_of "$1")" --table-size "$rows" --threads "$3" --time "$seconds"
        --warmup 0 --repeat 1 --format json "${@:4}")
}

sysbench_client() {
    local -n port=${1^^}_PORT password=${1^^}_PASSWORD database=${1^^}_DATABASE
    client=(sysbench "$2" "--db-driver=$1" "--$1-host=127.0.0.1" "--$1-port=$port" "--$1-user=loadline"
        "--$1-password=$password" "--$1-db=$database" "--table-size=$rows" --rand-type=uniform
        "--threads=$3" "--time=$seconds" "${@:4}")
}

pgbench_client() {
    client=(pgbench "$PGSQL_URL?sslmode=disable" --no-vacuum --select-only --protocol=prepared
        "--client=$1" "--jobs=$(jobs_for "$1")" "--time=$seconds" "${@:2}")
}

# It ends by count alone, so the count is one that takes about as long as a round.
redis_benchmark_client() {
    local -n port=${1^^}_PORT password=${1^^}_PASSWORD
    requests=$((seconds * ($2 > 1 ? 100000 : 20000)))
    client=(redis-benchmark -p "$port" -a "$password" -t "${3:-get}" -d 120 -r "$rows" -c "$2"
        -n "$requests" --csv)
}

jobs_for() { calculate "$1 < $(taskset -c "$client_cpus" nproc) ? $1 : $(taskset -c "$client_cpus" nproc)"; }
loadline_figure() { jq ".cells[0] | $1" "$work/out"; }
floor_figure() { awk "{ print $1 }" "$work/out"; }
sysbench_queries() { awk '$1 == "total:" { print $2 }' "$work/out"; }
redis_benchmark_column() { awk -F'"' -v n="$1" 'END { print $(2 * n) }' "$work/out"; }

# Client CPU microseconds per query.

cpu_loadline() {
    loadline_client "$1" "$2" 64 "${@:3}"
    timed "${client[@]}"
    us_per "$(loadline_figure .queries)"
}

cpu_sysbench() {
    sysbench_client "$1" "$2" 64 run
    timed "${client[@]}"
    us_per "$(sysbench_queries)"
}

cpu_pgbench() {
    pgbench_client 64
    timed "${client[@]}"
    us_per "$(awk '/actually processed/ { print $NF }' "$work/out")"
}

cpu_mysqlslap() {
    local queries=$((seconds * 32000))
    MYSQL_PWD=$MYSQL_PASSWORD timed mariadb-slap --no-defaults -h 127.0.0.1 -P "$MYSQL_PORT" -u loadline \
        --skip-ssl --create-schema=sbtest --query='SELECT c FROM sbtest1 WHERE id=50000' \
        --concurrency=64 --number-of-queries=$queries
    us_per $queries
}

cpu_redis_benchmark() {
    redis_benchmark_client redis 64
    timed "${client[@]}"
    us_per "$requests"
}

cpu_floor() {
    timed "$build/bench/floor" "$(url_of "$1")" 64 "$seconds" "$rows"
    us_per "$(floor_figure '$1')"
}

# The loops' own CPU inside the window, without starting and ending the run.
cpu_in_window() {
    loadline_client "$1" point_select "$2" --warmup 1
    timed "${client[@]}"
    loadline_figure '.repeats[0].usage.client_cpu_s * 1e6 / .queries'
}

cpu_floor_in_window() {
    timed "$build/bench/floor" "$(url_of "$1")" "$2" "$seconds" "$rows"
    floor_figure '$2 * 1e6 / $1'
}

# Milliseconds of CPU, with child processes, for one query on each of 64 connections.

startup_loadline() {
    loadline_client "$1" point_select 64 --events 64
    timed "${client[@]}"
    calculate "$cpu_s * 1000"
}

startup_floor() {
    timed "$build/bench/floor" "$(url_of "$1")" 64 "$seconds" "$rows" 1
    calculate "$cpu_s * 1000"
}

# Microseconds from one query to the next, on one connection.

round_trip_loadline() {
    loadline_client "$1" point_select 1
    timed "${client[@]}"
    loadline_figure '1e6 / .value'
}

round_trip_sysbench() {
    sysbench_client "$1" oltp_point_select 1 run
    timed "${client[@]}"
    calculate "$(awk '/total time:/ { print $3 + 0 }' "$work/out") * 1e6 / $(sysbench_queries)"
}

# Median latency on one connection, in microseconds.

latency_loadline() {
    loadline_client "$1" point_select 1
    timed "${client[@]}"
    loadline_figure '.latency_ms.p50 * 1000'
}

latency_redis_benchmark() {
    redis_benchmark_client redis 1
    timed "${client[@]}"
    calculate "$(redis_benchmark_column 5) * 1000"
}

# The median from the scheduled start, or from the send, at 1,000 a second.
latency_paced() {
    loadline_client redis point_select 8 --rate 1000 --arrivals even
    timed "${client[@]}"
    loadline_figure ".$1.p50 * 1000"
}

# Peak resident megabytes.

memory_of() {
    timed /usr/bin/time -f %M -o "$work/peak" "$@"
    peak_mb
}

memory_loadline() {
    loadline_client "$1" point_select "$2" "${@:3}"
    memory_of "${client[@]}"
}

memory_sysbench() {
    sysbench_client "$1" oltp_point_select "$2" run
    memory_of "${client[@]}"
}

memory_prepare() {
    memory_of loadline prepare point_select "$PGSQL_URL" --table-size "$1"
    loadline cleanup point_select "$PGSQL_URL" 2>/dev/null
}

# Seconds to load a GB of tables and indexes: load_per_gb SERVER SCENARIO FLAG...

load_per_gb() {
    local url bytes
    url=$(url_of "$1")
    timed loadline prepare "$2" "$url" "${@:3}"
    case $1 in
    pgsql) bytes=$(sql pgsql 'SELECT sum(pg_total_relation_size(relid)) FROM pg_stat_user_tables') ;;
    *) bytes=$(sql mysql 'SELECT sum(data_length + index_length) FROM information_schema.tables
        WHERE table_schema = DATABASE()') ;;
    esac
    loadline cleanup "$2" "$url" "${@:3}" 2>/dev/null
    calculate "$wall_s * 1e9 / $bytes"
}

load_warehouses() { load_per_gb "$1" order_entry -D warehouses=10; }
load_sbtest() { load_per_gb "$1" point_select --tables 8 --table-size 450k; }

# Seconds to load 4 tables of 250,000 rows on 4 threads.

prepare_loadline() {
    timed loadline prepare point_select "$(url_of "$1")" --tables 4 --table-size 250k --threads 4
    loadline cleanup point_select "$(url_of "$1")" --tables 4 2>/dev/null
    echo "$wall_s"
}

prepare_sysbench() {
    rows=250000 sysbench_client "$1" oltp_point_select 4 --tables=4 prepare
    timed "${client[@]}"
    loadline cleanup point_select "$(url_of "$1")" --tables 4 2>/dev/null
    echo "$wall_s"
}

# Thousands of lookups a second; the engine alone makes millions, on all CPUs.

rate_loadline() {
    loadline_client "$1" point_select 64
    timed "${client[@]}"
    loadline_figure '.value / 1000'
}

rate_redis_benchmark() {
    redis_benchmark_client "$1" 64
    timed "${client[@]}"
    calculate "$(redis_benchmark_column 2) / 1000"
}

rate_floor() {
    timed "$build/bench/floor" "$(url_of "$1")" 64 "$seconds" "$rows"
    calculate "$(floor_figure '$1') / $seconds / 1000"
}

rate_engine() { calculate "$("$build/bench/engine" "$1" 1) / 1e6"; }
