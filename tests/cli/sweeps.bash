# What the tests of running sweeps share.
# shellcheck disable=SC2034,SC2154 # status, output and stderr are bats's

# Runs `loadline run` with JSON in $output, and expects it to succeed.
measure() {
    run --separate-stderr loadline run --format json "$@"
    assert_status 0
}

# through_proxy URL ARGUMENT...: loadline, with a last argument that leads there through a slow proxy.
through_proxy() {
    local port=${1##*:}
    bad-server delay 1 "${port%/*}" loadline "${@:2}" "${1%:*}:@PORT@/${port#*/}"
}

# start_run ARGUMENT...: in the background, as $RUN_PID. await_run then sets status, output, stderr.
start_run() {
    loadline run --format json "$@" >run.out 2>run.err 3>&- &
    RUN_PID=$!
}

await_run() {
    status=0
    wait "$RUN_PID" || status=$?
    output=$(<run.out) stderr=$(<run.err)
}

# Not read-only, as a writer that was killed leaves a journal to roll back.
has_stored() {
    [[ -s $LOADLINE_STORE &&
        $(sqlite3 -cmd '.timeout 10000' "$LOADLINE_STORE" 'SELECT count(*) FROM repeats' 2>/dev/null) -ge $1 ]]
}

mysql_status() { sql "$1" "SHOW GLOBAL STATUS LIKE '$2'" | cut -f2; }

# How many rows or keys oltp_insert's table holds.
inserted_rows() {
    if [[ $1 == redis ]]; then
        redis redis DBSIZE
    else
        sql "$1" 'SELECT count(*) FROM sbtest1'
    fi
}

has_more_rows() { (($(inserted_rows "$1") > $2)); }

now_s() { date +%s.%N; }
