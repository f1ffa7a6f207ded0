# shellcheck shell=bash disable=SC2154 # bench/run sets work and build
# What a query costs each client in instructions, system calls and bytes. Unlike times, these hardly
# depend on what else the machine is doing. Each is the difference between a longer and a shorter
# run, so start-up cancels out.

# count_CLIENT SERVER CONNECTIONS QUERIES sets `client` to a command line that sends that many.

count_loadline() {
    client=(loadline run "${scenario:-point_select}" "$(url_of "$1")" --table-size "$rows"
        --threads "$2" --events $(($3 / ${statements:-1})) --warmup 0 --repeat 1 --no-prewarm
        --store "$(mktemp -u "$work/store.XXXXXX")")
}

count_floor() { client=("$build/bench/floor" "$(url_of "$1")" "$2" 3600 "$rows" "$3"); }

count_sysbench() {
    seconds=0 sysbench_client "$1" "oltp_${scenario:-point_select}" "$2" \
        --events=$(($3 / ${statements:-1})) run
}

count_pgbench() {
    client=(pgbench "$PGSQL_URL?sslmode=disable" --no-vacuum --select-only --protocol=prepared
        "--client=$2" "--transactions=$(($3 / $2))")
}

count_mysqlslap() {
    client=(mariadb-slap --no-defaults -h 127.0.0.1 -P "$MYSQL_PORT" -u loadline "-p$MYSQL_PASSWORD"
        --skip-ssl --create-schema=sbtest --query='SELECT c FROM sbtest1 WHERE id=50000'
        "--concurrency=$2" "--number-of-queries=$3")
}

count_redis_benchmark() {
    client=(redis-benchmark -p "$REDIS_PORT" -a "$REDIS_PASSWORD" -t get -r "$rows" -c "$2" -n "$3" --csv)
}

# Each of these runs a command and prints its totals.

total_instructions() {
    timed valgrind --tool=callgrind --callgrind-out-file="$work/callgrind" "$@"
    awk '$1 == "totals:" { print $2 }' "$work/callgrind"
}

# The same, and then the share of all threads but the first, which for loadline are its loops.
total_and_loop_instructions() {
    rm -f "$work"/callgrind-*
    timed valgrind --tool=callgrind --separate-threads=yes --callgrind-out-file="$work/callgrind" "$@"
    awk '$1 == "totals:" { all += $2; if (FILENAME !~ /-01$/) loops += $2 }
        END { printf "%.0f %.0f\n", all, loops }' "$work"/callgrind-*
}

# strace would slow the client down, and so change how many replies each wait finds.
total_calls() {
    timed perf stat -x, -o "$work/calls" -e raw_syscalls:sys_enter "$@"
    awk -F, '/sys_enter/ { print $1 }' "$work/calls"
}

total_bytes() {
    timed strace -f -y -s 0 -o "$work/calls" -e trace=sendto,write,recvfrom,read "$@"
    awk '/<socket:/ { socket[$1] = 1 } /[(][0-9]+</ && !/<socket:/ { socket[$1] = 0 }
        socket[$1] && $(NF - 1) == "=" { bytes[/recvfrom|read/] += $NF } END { print bytes[0], bytes[1] }' "$work/calls"
}

# per_query TOTAL CLIENT SERVER CONNECTIONS QUERIES
per_query() {
    local base=1024 shorter longer
    "$2" "$3" "$4" $base
    shorter=$("$1" "${client[@]}")
    "$2" "$3" "$4" $((base + $5))
    longer=$("$1" "${client[@]}")
    awk -v n="$5" '{ for (i = 1; i <= NF / 2; i++) print ($(i + NF / 2) - $i) / n }' <<<"$shorter $longer"
}

# Summing up a run costs loadline a few million instructions more or less, which a long run dilutes.
instructions() {
    local queries=16384
    [[ $1 != count_loadline ]] || queries=65536
    per_query total_instructions "$1" "$2" 64 $queries
}

# count_rows LABEL SERVER CLIENT...
count_rows() {
    local name figures
    begin_table '| query | client | instructions | system calls | the same, on one connection | bytes sent | bytes received |' \
        '|---|---|--:|--:|--:|--:|--:|'
    for name in "${@:3}"; do
        figures=$(instructions "count_$name" "$2"
            per_query total_calls "count_$name" "$2" 64 16384
            per_query total_calls "count_$name" "$2" 1 4096
            per_query total_bytes "count_$name" "$2" 1 1024)
        # shellcheck disable=SC2086 # a figure a word
        printf '| %s | %s | %.0f | %.2f | %.2f | %.0f | %.0f |\n' "$1" "${name//_/ }" $figures
    done
}

measure_instructions() {
    local name figures
    begin_table '| server | instructions per point lookup | of them in the loops | target |' '|---|--:|--:|--:|'
    for name in mysql pgsql redis; do
        serve $name
        figures=$(per_query total_and_loop_instructions count_loadline $name 64 65536)
        # shellcheck disable=SC2086 # a figure a word
        printf '| %s | %.0f | %.0f | ≤ 1500 |\n' "${titles[$name]}" $figures
        stop_servers
    done
}

measure_counts() {
    serve mysql
    count_rows 'MariaDB, point select' mysql loadline floor sysbench mysqlslap
    scenario=read_only statements=16 count_rows 'MariaDB, read only' mysql loadline sysbench
    stop_servers
    serve pgsql
    loadline prepare select_only "$PGSQL_URL" 2>/dev/null
    count_rows 'PostgreSQL, point select' pgsql loadline floor sysbench pgbench
    stop_servers
    serve redis
    fill_for_redis_benchmark redis
    count_rows 'Redis, GET' redis loadline floor redis_benchmark
}
