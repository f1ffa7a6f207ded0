#!/usr/bin/env bats
# What is particular to the MySQL driver, on MariaDB: TLS, logins, limits and the pool's size.

load common
load links
load mysql

setup_file() {
    start_tls_mysql 'max_connections = 20' 'max_prepared_stmt_count = 10' \
        'innodb_buffer_pool_size = 32M' 'loose-innodb_buffer_pool_size_max = 64M'
}

run_once() {
    echo 'SELECT 1;' >one.sql
    run --separate-stderr loadline run one.sql "$@" --events 1 --repeat 1 --format json
}

@test "TLS is off until the URL asks, and the cipher is recorded" { check_tls_modes; }
@test "a wrong CA or host name is refused" { check_wrong_certificates; }
@test "a client certificate logs in" { check_client_certificate; }
@test "connections stay concurrent under TLS" { check_tls_is_concurrent; }
@test "a password may hold any character, and is never shown" { check_odd_password; }
@test "LOAD DATA LOCAL reads no file" { check_no_local_infile; }

@test "every result of a procedure is read, and its transaction is rolled back" {
    check_procedures
    check_procedures '\prepare'
}

@test "a server without TLS is sent nothing, and is reached on IPv6 alone" {
    start_server mysql plain 'bind_address = ::1' 'skip_ssl'
    check_no_fallback "${PLAIN_URL/127.0.0.1/[::1]}"
}

@test "a connection lost under TLS is opened again" {
    say "$DB_URL?ssl-mode=REQUIRED" 'KILL CONNECTION_ID()' 'SELECT 1' '\open' 'SELECT 2'
    assert_lines 'lost *' 'lost *' 'ok 0' 'ok 1 2;'
}

@test "localhost is TCP, and only socket= is a socket" {
    say "$NAMED_URL" '\describe'
    assert_json '.transport == "tcp"'
    local origin='SELECT host FROM information_schema.processlist WHERE id = CONNECTION_ID()'
    say "$NAMED_URL" "$origin"
    assert_lines 'ok 1 127.0.0.1:*'
    say "$NAMED_URL?socket=$DB_SOCKET" "$origin" '\describe'
    assert_lines 'ok 1 localhost;' '*"transport": "socket"*'
}

@test "an option file gives the login, the server and the wish for TLS" {
    add_user filed "IDENTIFIED BY 'a #b' REQUIRE SSL"
    printf '[client]\nuser = filed\npassword = "a #b"\nport = %s\nssl\n' "$DB_PORT" >.my.cnf
    MYSQL_PWD=wrong say mysql:///sbtest 'SELECT CURRENT_USER()'
    assert_lines 'ok 1 filed@%;'
    say "$DB_URL" '\describe'
    assert_json '.cipher == null'
}

@test "a missing database says what to do" {
    say "${DB_URL%/*}" 'SELECT * FROM sbtest1'
    assert_lines 'fatal 1046 *name one in the URL*'
    say "${DB_URL%/*}/absent"
    assert_lines 'fatal 1049 *CREATE DATABASE*'
}

@test "a prepared statement's columns are those of a text statement" {
    local row="SELECT -1, 18446744073709551615, 1.50, NULL, '', DATE '2020-02-29', REPEAT('x', 999)"
    say "$DB_URL" "$row" '\prepare' "$row"
    assert_lines 'ok 1 -1?18446744073709551615?1.50?*2020-02-29?x*' "${lines[0]}"
}

@test "a stray ? in a statement is refused" {
    echo 'SELECT ?;' >stray.sql
    run loadline run stray.sql "$DB_URL" --threads 1 --events 1
    assert_status 3
    assert_output 'write each as :name'
}

@test "an error among the rows is an error, and the connection goes on" {
    local late='SELECT seq, (SELECT 1 UNION SELECT seq) FROM seq_1_to_3'
    say "$DB_URL" "$late" 'SELECT 1; SELECT 2' '\prepare' "$late" 'SELECT 3'
    assert_lines 'fatal 1242 *' 'ok 2 1;2;' 'fatal 1242 *' 'ok 1 3;'
}

@test "a read-only server is unavailable, not fatal" {
    add_user writer "IDENTIFIED BY 'pw'"
    sql db 'CREATE TABLE written (id INT); SET GLOBAL read_only = ON'
    say "$(user_url writer:pw)" 'INSERT INTO written VALUES (1)'
    sql db 'SET GLOBAL read_only = OFF'
    assert_lines 'unavailable 1290 *'
}

@test "each of the server's limits is named before the run" {
    run_once "$DB_URL" --threads 30 --protocol text
    assert_status 3
    assert_output 'raise max_connections'
    run_once "$DB_URL" --threads 11
    assert_status 3
    assert_output 'raise max_prepared_stmt_count'
    add_user modest "IDENTIFIED BY 'pw' WITH MAX_USER_CONNECTIONS 3"
    say "$(user_url modest:pw)" '\limits 1' '\limits 3'
    assert_lines room '*allows 3 connections for this user*raise max_user_connections*'
}

@test "a pool size that the server will not take is an error that says why" {
    run_once "$DB_URL" --threads 1 --warmup 0 --buffer-pool 128M
    assert_status 3
    assert_output 'innodb_buffer_pool_size_max is 64M'
    run_once "$DB_URL" --threads 1 --warmup 0 --buffer-pool 1M
    assert_status 3
    assert_output innodb_buffer_pool_size
    add_user plain "IDENTIFIED BY 'pw'"
    run_once "$(user_url plain:pw)" --threads 1 --warmup 0 --buffer-pool 48M
    assert_status 3
    assert_output 'grant that privilege'
    assert_equal "$(sql db 'SELECT @@innodb_buffer_pool_size >> 20')" 32
}

# socket_calls EVENTS [FLAG...]: how many sends and receives a run makes.
socket_calls() {
    ASAN_OPTIONS=detect_leaks=0 strace -fc -o calls -e trace=sendto,recvfrom loadline run one.sql \
        "$DB_URL" --threads 2 --loops 1 --repeat 1 --events "$@" >/dev/null 2>&1
    awk '$NF == "total" { print $4 }' calls
}

# Sampling the sessions adds some calls by the clock. One more for each query would make 1,500.
@test "a query costs one send and one receive" {
    echo 'SELECT 1;' >one.sql
    for protocol in prepared text; do
        assert_between "$(socket_calls 600 --protocol $protocol) -
            $(socket_calls 100 --protocol $protocol)" 850 1350
    done
}
