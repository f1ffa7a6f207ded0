#!/usr/bin/env bats
# Servers that loadline starts by itself.

load common

ONCE=(--threads 2 --events 20 --repeat 1 --table-size 100)

# Every sandbox of a test lies in its own TMPDIR, which the user nobody can enter.
setup() {
    common_setup
    TMPDIR=$(mktemp -d '/tmp/loadline test.XXXXXX')
    chmod 1777 "$TMPDIR"
    export TMPDIR
}

teardown() {
    common_teardown
    rm -rf "$TMPDIR"
}

# The processes that work in a sandbox's folder.
residents() { find /proc/[0-9]*/cwd -maxdepth 0 -lname "$TMPDIR/loadline-*" 2>/dev/null | cut -d/ -f3; }
nothing_is_left() { [[ -z $(find "$TMPDIR" -name 'loadline-*' -prune)$(residents) ]]; }

# Leaves a run going, in a process group of its own whose id is in $running.
start_long_run() {
    rm -f run.log
    set -m
    loadline run "$1" "$2" --threads 1 --time 0.1 --warmup 0 --repeat 500 --table-size 100 \
        >run.log 2>&1 3>&- &
    running=$!
    set +m
    wait_until grep -q tps run.log
}

@test "each server starts, is loaded and measured, and leaves nothing behind" {
    for driver in mariadb postgresql redis; do
        run --separate-stderr env PATH="$LOADLINE_BUILD:/usr/bin:/bin" \
            loadline run point_select sandbox:$driver "${ONCE[@]}" --format json
        assert_status 0
        assert_json '.cells[0] | .transactions == 20 and .errors == 0'
        nothing_is_left
    done
}

@test "an ordinary user can use each of them" {
    local become=()
    ((EUID != 0)) || become=(setpriv --reuid nobody --regid nogroup --clear-groups)
    cp "$(command -v loadline)" "$TMPDIR/copy"
    cd "$TMPDIR"
    for driver in mysql pgsql redis; do
        run "${become[@]}" env HOME="$TMPDIR" ./copy run point_select sandbox:$driver "${ONCE[@]}" \
            --store "$TMPDIR/store.db"
        assert_status 0
        nothing_is_left
    done
}

@test "after SIGKILL the server and its folder go, even if it was stopped" {
    for driver in mysql pgsql redis; do
        start_long_run point_select sandbox:$driver
        [[ -n $(residents) ]]
        [[ $driver != redis ]] || kill -STOP "$(residents)"
        kill -KILL -- "-$running"
        wait_until nothing_is_left
    done
}

@test "Ctrl-C reaches loadline alone, keeps the finished repeats and leaves nothing" {
    start_long_run point_select sandbox:pgsql
    [[ -n $(residents) ]]
    for pid in $(residents); do [[ $(ps -o pgid= -p "$pid" | xargs) != "$running" ]]; done
    kill -INT -- "-$running"
    wait "$running" && status=0 || status=$?
    assert_status 130
    nothing_is_left
    run --separate-stderr loadline show 1 --format json
    assert_json '.cells[0] | (.repeats | length) >= 1 and .errors == 0'
}

@test "a frozen server does not hold up the end" {
    start_long_run point_select sandbox:redis
    kill -STOP "$(residents)"
    kill -TERM "$running"
    wait "$running" && status=0 || status=$?
    assert_status 130
    nothing_is_left
}

@test "a server is private, pinned and taxed as asked" {
    local cpu filters pid
    cpu=$(awk '/^Cpus_allowed_list/ { print $2 + 0 }' /proc/self/status)
    filters=$(awk '/^Seccomp_filters/ { print $2 }' /proc/self/status)
    for driver in mysql pgsql redis; do
        start_server "$driver?cpus=$cpu&syscall-tax=2" db
        pid=$(server_pid db)
        assert_equal "$(awk '/^(Cpus_allowed_list|Seccomp_filters)/ { print $2 }' /proc/"$pid"/status | xargs)" \
            "$((filters + 2)) $cpu"
        assert_equal "$(stat -c %a "$DB_FOLDER")" 700
        assert_equal "$(ss -Hltn "sport = $DB_PORT" | awk '{ print $4 }')" "127.0.0.1:$DB_PORT"
        run -1 grep -q "$DB_PASSWORD" /proc/"$pid"/cmdline "$DB_FOLDER/server.log"
        run -1 grep -q "$DB_PASSWORD" /proc/"$pid"/environ
        run loadline prepare point_select "${DB_URL/$DB_PASSWORD/wrong}"
        assert_status 3
        stop_server db
    done
}

@test "a server starts although it logs much more right after it is ready" {
    cat >talkative <<'SCRIPT'
#!/bin/bash
exec redis-server "$@" > >(while read -r line; do printf '%s%100000s\n' "$line" .; done)
SCRIPT
    chmod +x talkative
    run -0 timeout 30 loadline host "sandbox:redis?program=$PWD/talkative"
}

@test "a restart for another pool size keeps the data" {
    for driver in pgsql redis; do
        run --separate-stderr loadline run point_select sandbox:$driver "${ONCE[@]}" \
            --buffer-pool 32M,16M --warmup 0 --format json
        assert_status 0
        assert_json '[.cells[] | .transactions, (.warnings | index("no_rows"))] == [20, null, 20, null]'
    done
}

@test "a mistake in the URL is named before anything starts" {
    while IFS='|' read -r url message; do
        run loadline run point_select "$url" --dry-run
        assert_status 2
        assert_output "$message"
    done <<'END'
sandbox:|as in sandbox:
sandbox:oracle|oracle
sandbox:user:secret@db1|no host or login
sandbox:redis?cpu=0|did you mean 'cpus'
sandbox:redis?cpus=|this machine's CPUs
sandbox:redis?cpus=1-0|'1-0' is not a list
sandbox:redis?cpus=99999|this machine's CPUs
sandbox:redis?cpus=0&cpus=0|given twice
sandbox:redis?syscall-tax=7|from 0 to 6
sandbox:redis?syscall-tax|NAME=VALUE
sandbox:redis?settings=absent.conf|absent.conf
END
}

@test "a server that does not start shows why, and the first on PATH is the one used" {
    echo 'no-such-setting yes' >bad.conf
    run loadline run point_select 'sandbox:redis?settings=bad.conf' "${ONCE[@]}"
    assert_status 3
    assert_output 'no-such-setting'

    # shellcheck disable=SC2016
    printf '#!/bin/sh\necho "I am first, and was given $(cat secret)"; exit 1\n' >valkey-server
    chmod +x valkey-server
    run env PATH="$PWD:$PATH" loadline run point_select sandbox:redis "${ONCE[@]}"
    assert_status 3
    assert_output 'I am first, and was given requirepass ***'
    nothing_is_left
}

@test "without TMPDIR the data is not kept in /tmp, which may be memory" {
    # shellcheck disable=SC2016 # the hook expands its own variables
    run -0 env -u TMPDIR loadline run get sandbox:redis --table-size 10 --threads 1 --events 1 --repeat 1 \
        --before-repeat 'for child in $(cat /proc/$PPID/task/*/children); do readlink /proc/$child/cwd; done >places || true'
    grep -q '^/var/tmp/loadline-' places
}
