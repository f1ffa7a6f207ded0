#!/usr/bin/env bats
# What is particular to the PostgreSQL driver: TLS, logins, COPY and PgBouncer.

load common
load links

setup_file() {
    start_server pgsql pg "listen_addresses = 'localhost'" 'max_connections = 30'
    export CERTS=$BATS_FILE_TMPDIR
    make_certificates "$CERTS"
    cp "$CERTS"/{ca.crt,server.crt,server.key} "$PG_FOLDER/data"
    chown --reference="$PG_FOLDER/data" "$PG_FOLDER"/data/{ca.crt,server.crt,server.key}
    sed -i '1i hostssl template1 all all cert\nhostnossl template1 all all reject' \
        "$PG_FOLDER/data/pg_hba.conf"
    sql pg "ALTER SYSTEM SET ssl_ca_file = 'ca.crt'"
    set_ssl on
    export NAMED_URL=${PG_URL/127.0.0.1/localhost}
}

teardown() {
    if [[ -e pgbouncer.pid ]]; then kill "$(<pgbouncer.pid)"; fi
    common_teardown
}

ssl_is() { [[ $(sql pg 'SHOW ssl') == "$1" ]]; }

set_ssl() {
    sql pg "ALTER SYSTEM SET ssl = $1"
    sql pg 'SELECT pg_reload_conf()'
    wait_until ssl_is "$1"
}

IS_TLS='SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()'

@test "TLS is off until the URL or PGSSLMODE asks, and the cipher is recorded" {
    say "$PG_URL" "$IS_TLS" '\describe'
    assert_lines 'ok 1 f;' '*"cipher": null*"pooler": "no"*'
    say "$PG_URL?sslmode=require" "$IS_TLS" '\describe'
    assert_lines 'ok 1 t;' '*"cipher": "TLS_*'
    PGSSLMODE=require say "$PG_URL" "$IS_TLS"
    assert_lines 'ok 1 t;'
    say "$NAMED_URL?sslrootcert=$CERTS/ca.crt" "$IS_TLS"
    assert_lines 'ok 1 t;'
}

@test "large values and slow statements go through TLS" {
    local url="$NAMED_URL?sslmode=verify-full&sslrootcert=$CERTS/ca.crt"
    conformance "$url" 'test_a_large*'
    conformance "$url" 'test_a_hang_up*'
}

@test "a wrong CA or host name is fatal" {
    say "$NAMED_URL?sslmode=verify-full&sslrootcert=$CERTS/other.crt"
    assert_lines 'fatal connect *certificate verify failed*sslrootcert*'
    say "$PG_URL?sslmode=verify-full&sslrootcert=$CERTS/ca.crt"
    assert_lines 'fatal connect *does not match host name "127.0.0.1"*'
    say "$PG_URL?sslmode=verify-ca&sslrootcert=$CERTS/ca.crt" "$IS_TLS"
    assert_lines 'ok 1 t;'
    say "$NAMED_URL?sslmode=verify-full"
    assert_lines 'fatal connect root certificate file *'
    run loadline run point_select "$NAMED_URL?sslrootcert=$CERTS/other.crt"
    assert_status 3
    assert_output 'certificate verify failed'
}

@test "asking for TLS never gives a plain connection" {
    set_ssl off
    say "$PG_URL?sslmode=require"
    set_ssl on
    assert_lines 'fatal connect server does not support SSL*'
    local options
    for options in sslmode=prefer sslmode=requird "sslmode=require&socket=$PG_SOCKET" \
        'sslmode=require&sslrootcert=missing.crt'; do
        say "$PG_URL?$options"
        assert_status 2
    done
}

@test "the TLS settings of a PGSERVICE entry hold, unless the URL has its own" {
    printf '%s\n' '[full]' sslmode=verify-full "sslrootcert=$CERTS/ca.crt" \
        '[other]' "sslrootcert=$CERTS/other.crt" '[loose]' sslmode=prefer \
        '[missing]' sslmode=require sslrootcert=missing.crt >.pg_service.conf
    PGSERVICE=full PGSSLMODE=disable say "$NAMED_URL" "$IS_TLS"
    assert_lines 'ok 1 t;'
    PGSERVICE=full say "$PG_URL"
    assert_lines 'fatal connect *does not match host name*'
    PGSERVICE=other say "$NAMED_URL"
    assert_lines 'fatal connect *certificate verify failed*'
    for options in sslmode=disable "socket=$PG_SOCKET"; do
        PGSERVICE=full say "$PG_URL?$options" "$IS_TLS"
        assert_lines 'ok 1 f;'
    done
    PGSERVICE=other run -1 loadline sysbench oltp_read_only --db-driver=pgsql --pgsql-port="$PG_PORT" cleanup
    assert_output 'certificate verify failed'
    PGSERVICE=loose run -2 loadline host "$NAMED_URL"
    assert_output 'sslmode=prefer, from PGSSLMODE or the PGSERVICE entry'
    PGSERVICE=missing run -2 loadline host "$NAMED_URL"
    assert_output 'sslrootcert=missing.crt: no such file'
}

@test "a revocation list is used, or the URL is refused" {
    revoke_server "$CERTS"
    local url="$NAMED_URL?sslrootcert=$CERTS/ca.crt"
    say "$url&sslcrl=empty.crl" "$IS_TLS"
    assert_lines 'ok 1 t;'
    say "$url&sslcrl=revoked.crl"
    assert_lines 'fatal connect *certificate verify failed*'
    run -2 loadline host "$url&sslcrl=revoked.der"
    assert_output 'cannot load the revocation list revoked.der'
    PGSSLCRL=revoked.der run -2 loadline host "$url"
    for options in '' '&sslmode=require' '&sslmode=disable'; do
        run -2 loadline host "$NAMED_URL?sslcrl=revoked.crl$options"
    done
    install -D revoked.der .postgresql/root.crl
    run -2 loadline host "$url"
    assert_output .postgresql/root.crl
}

@test "a client certificate logs in" {
    local url="postgresql://loadline@localhost:$PG_PORT/template1"
    say "$url?sslcert=$CERTS/client.crt&sslkey=$CERTS/client.key" 'SELECT current_user'
    assert_lines 'ok 1 loadline;'
    say "$url?sslmode=require"
    assert_lines 'fatal 28000 *client certificate*'
    say "$url"
    assert_lines 'fatal 28000 *sslmode=require*'
}

@test "the password comes from the URL, PGPASSWORD or ~/.pgpass" {
    sql pg "CREATE ROLE odd LOGIN PASSWORD 'p@:/#% ''é'"
    local place=localhost:$PG_PORT/postgres
    say "postgresql://odd:p%40%3A%2F%23%25%20'%C3%A9@$place" 'SELECT current_user'
    assert_lines 'ok 1 odd;'
    PGPASSWORD="p@:/#% 'é" say "postgresql://odd@$place" 'SELECT current_user'
    assert_lines 'ok 1 odd;'
    say "postgresql://odd@$place"
    assert_lines 'fatal connect *no password supplied*PGPASSWORD*'
    (umask 077 && echo "localhost:$PG_PORT:*:odd:p@\\:/#% 'é" >.pgpass)
    say "postgresql://odd@$place" 'SELECT current_user'
    assert_lines 'ok 1 odd;'
}

@test "a socket is named by its path or its folder" {
    say "$PG_URL?socket=$PG_FOLDER" 'SELECT inet_client_addr()'
    assert_lines 'ok 1 ~;'
    say "${PG_URL/:$PG_PORT/}?socket=$PG_SOCKET" 'SELECT inet_client_addr()'
    assert_lines 'ok 1 ~;'
}

@test "a failed connect has its class" {
    say "${PG_URL%postgres}nowhere"
    assert_lines 'fatal 3D000 database "nowhere" does not exist'
    say "$PG_URL?socket=$PWD"
    assert_lines 'lost connect No such file or directory'
    say "$PG_URL?target_session_attrs=standby"
    assert_lines 'unavailable connect *'
    say "$PG_URL?channel_binding=maybe"
    assert_lines 'fatal connect invalid channel_binding value*'
}

@test "notices are dropped, and a COMMIT that rolls back is no success" {
    say "$PG_URL" 'DROP TABLE IF EXISTS absent' BEGIN 'SELECT 1/0' COMMIT 'SELECT 1; SELECT 2'
    assert_lines 'ok 0' 'ok 0' 'fatal 22012 division by zero' 'conflict rollback *' 'ok 2 1;2;'
}

@test "an error at the commit of a lone statement fails it" {
    sql pg 'CREATE TABLE late (id INT UNIQUE DEFERRABLE INITIALLY DEFERRED)'
    say "$PG_URL" '\prepare' 'INSERT INTO late VALUES (1)' 'INSERT INTO late VALUES (1)'
    assert_lines 'ok 1' 'duplicate 23505 *'
}

@test "the server counts every COMMIT of a prepared scenario" {
    printf '%s\n' 'BEGIN;' 'SELECT 1;' 'COMMIT;' >commit.sql
    sql pg 'SELECT pg_stat_statements_reset()'
    loadline run commit.sql "$PG_URL" --threads 2 --events 50 --repeat 1
    assert_equal "$(sql pg "SELECT sum(calls) FROM pg_stat_statements WHERE query ~ '^COMMIT'")" 50
}

@test "COPY in a scenario ends, by either protocol" {
    sql pg 'CREATE TABLE copied AS SELECT generate_series(1, 50000) id'
    local protocol
    for protocol in '' '\prepare'; do
        say "$PG_URL" "$protocol" 'COPY copied TO STDOUT' 'COPY copied FROM STDIN' 'SELECT 1'
        assert_lines 'ok 50000' 'fatal 57014 *no input for COPY*' 'ok 1 1;'
    done
}

@test "the limits of the server and of the role are checked" {
    sql pg "CREATE ROLE few LOGIN PASSWORD 'few' CONNECTION LIMIT 5"
    say "postgresql://few:few@127.0.0.1:$PG_PORT/postgres" '\limits 2' '\limits 6' '\limits 28'
    assert_lines room '*allows 5 *CONNECTION LIMIT of role few*' '*allows 27 *max_connections*'
}

pgbouncer_answers() { ask "$BOUNCED_URL" </dev/null >/dev/null; }

start_pgbouncer() {
    local port as_user=()
    port=$(spare_port)
    ((EUID != 0)) || as_user=(-u nobody)
    # In the server's folder, which the same user can read.
    echo "\"loadline\" \"$PG_PASSWORD\"" >"$PG_FOLDER/users"
    printf '%s\n' '[databases]' "postgres = host=127.0.0.1 port=$PG_PORT" '[pgbouncer]' \
        'listen_addr = 127.0.0.1' "listen_port = $port" 'unix_socket_dir =' \
        'auth_type = scram-sha-256' "auth_file = $PG_FOLDER/users" "$@" >"$PG_FOLDER/pgbouncer.ini"
    PATH=$PATH:/usr/sbin pgbouncer "${as_user[@]}" "$PG_FOLDER/pgbouncer.ini" >pgbouncer.log 2>&1 3>&- 4>&- &
    echo $! >pgbouncer.pid
    BOUNCED_URL=${PG_URL/:$PG_PORT/:$port}
    wait_until pgbouncer_answers
}

@test "PgBouncer in session mode carries prepared statements" {
    start_pgbouncer 'pool_mode = session'
    say "$BOUNCED_URL" '\prepare' 'SELECT 1' '\open' 'SELECT 2' '\describe' '\limits 90'
    assert_lines 'ok 1 1;' 'ok 0' 'ok 1 2;' '*"pooler": "yes"*' room
    say "${BOUNCED_URL/$PG_PASSWORD/wrong}"
    assert_lines 'fatal 08P01 *authentication failed'
    say "${BOUNCED_URL%postgres}nowhere"
    assert_lines 'fatal 08P01 no such database*'
}

@test "PgBouncer in transaction mode carries text, and a lost statement is explained" {
    start_pgbouncer 'pool_mode = transaction' 'server_reset_query_always = 1'
    say "$BOUNCED_URL" 'SELECT 1' '\prepare' 'SELECT 1'
    assert_lines 'ok 1 1;' 'fatal 26000 *PgBouncer*--protocol text*'
}

@test "a server that is shutting down is worth trying again" {
    local pid
    pid=$(server_pid pg)
    # It waits for the outer link to close, and meanwhile refuses the inner ones.
    say "$PG_URL" "\\! kill -TERM $pid; while ask $PG_URL </dev/null; do :; done"
    wait_until has_ended "$pid"
    assert_lines 'unavailable 57P03 *shutting down'
}
