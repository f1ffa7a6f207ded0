#!/usr/bin/env bats
# Whole runs against a server that sends garbage, half a reply or nothing. Each reply of a session
# is spoiled in turn by the conformance suite; here the command has to end, and say so.

load common

# By way of the bad server, which spoils every connection after that many replies.
run_spoiled() {
    run --separate-stderr timeout 120 bad-server "$1" "$2" "$DB_PORT" \
        loadline run one.txt "${DB_URL/:$DB_PORT/:@PORT@}" --threads 2 --repeat 1 --events 150 \
        --timeout 300ms --format json
}

gives_errors() {
    local spoil
    start_server "$1" db
    echo "$2" >one.txt
    run_spoiled cut 0
    assert_status 3
    assert_output 'cannot connect'
    for spoil in garbage half cut silence; do
        run_spoiled $spoil 60
        assert_status 0
        assert_json '.cells[0] | .errors > 0 and .reconnects > 0 and (.warnings | index("errors")) != null'
    done
}

@test "MySQL" { gives_errors mysql 'SELECT 1;'; }
@test "PostgreSQL" { gives_errors pgsql 'SELECT 1;'; }
@test "Redis" { gives_errors redis 'ECHO hello'; }
