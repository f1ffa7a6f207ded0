#!/usr/bin/env bats
# MySQL 9, through Oracle's libmysqlclient and through MariaDB Connector/C.

load ../cli/common
load ../cli/links
load ../cli/mysql

setup_file() {
    start_tls_mysql 'max_connections = 20' 'innodb_buffer_pool_size = 128M'
}

on_connector_c() { PATH=$LOADLINE_DEBIAN_BUILD:$LOADLINE_DEBIAN_BUILD/tests/tools:$PATH "$@"; }

on_both() {
    "$@"
    on_connector_c "$@"
}

@test "the driver conforms on Oracle's library" { conformance "$DB_URL"; }
@test "the driver conforms on Connector/C" { on_connector_c conformance "$DB_URL"; }
@test "TLS is off until the URL asks" { on_both check_tls_modes; }
@test "a wrong CA or host name is refused" { on_both check_wrong_certificates; }
@test "a client certificate logs in" { on_both check_client_certificate; }
@test "only a listed cipher is used" { on_both check_only_listed_ciphers; }
@test "a revocation list is used, or the URL is refused" { on_both check_revocation; }
@test "connections stay concurrent under TLS" { on_both check_tls_is_concurrent; }
@test "a password may hold any character" { on_both check_odd_password; }
@test "LOAD DATA LOCAL reads no file" { on_both check_no_local_infile; }

@test "procedures work, and BEGIN, which cannot be prepared, goes as text" {
    on_both check_procedures
    on_connector_c check_procedures '\prepare'
}

# A new user is not in the server's cache, so the whole password has to get there safely.
check_first_logins() {
    local options
    for options in '' ssl-mode=REQUIRED "socket=$DB_SOCKET" \
        "server-public-key-path=$DB_FOLDER/data/public_key.pem"; do
        add_user sha "IDENTIFIED WITH caching_sha2_password BY 'pw'"
        say "$(user_url sha:pw)?$options" 'SELECT 1' '\open' 'SELECT 2'
        assert_lines 'ok 1 1;' 'ok 0' 'ok 1 2;'
    done
}

@test "caching_sha2_password logs in, first by key or TLS and then from the cache" {
    on_both check_first_logins
}

@test "compression works on Connector/C, and is refused on Oracle's library" {
    on_connector_c say "$DB_URL?compress=on" "SHOW STATUS LIKE 'Compression'"
    assert_lines 'ok 1 Compression?ON;'
    run loadline run point_select "$DB_URL?compress=on"
    assert_status 2
    assert_output 'cannot compress without blocking'
}

selects() { sql db "SHOW GLOBAL STATUS LIKE 'Com_select'" | cut -f2; }

# selects_of EVENTS PROTOCOL: the server's count for a run, which must have used that protocol.
selects_of() {
    local before
    before=$(selects)
    run --separate-stderr loadline run read_only "$DB_URL" --table-size 1000 --threads 4 \
        --events "$1" --repeat 1 --format json
    assert_json ".cells[0] | .transactions == $1 and .errors == 0 and .protocol == \"$2\""
    echo $(($(selects) - before))
}

@test "the server counts 14 selects a transaction, and Oracle's library is recorded as text" {
    loadline prepare read_only "$DB_URL" --table-size 1000
    assert_equal $(($(selects_of 200 text) - $(selects_of 100 text))) 1400
    assert_equal $(($(on_connector_c selects_of 200 prepared) -
        $(on_connector_c selects_of 100 prepared))) 1400
}

@test "the pool is resized online, and a size below one chunk is refused" {
    echo 'SELECT 1 FROM DUAL WHERE @@innodb_buffer_pool_size IN (64 << 20, 192 << 20);' >size.sql
    local run=(loadline run size.sql "$DB_URL" --threads 1 --events 5 --repeat 1 --warmup 0)
    run --separate-stderr "${run[@]}" --buffer-pool 64M,192M --format json
    assert_json '[.cells[] | .transactions, .warnings - ["client_bound", "busy"]] == [5, [], 5, []]'
    assert_equal "$(sql db 'SELECT @@innodb_buffer_pool_size >> 20')" 128
    run "${run[@]}" --buffer-pool 6M
    assert_status 3
    assert_output innodb_buffer_pool_chunk_size
}

@test "sandbox:mysql is MySQL 9" {
    run --separate-stderr loadline run read_write sandbox:mysql --table-size 1000 --threads 2 \
        --events 20 --repeat 1 --format json
    assert_json '.server.product == "MySQL" and (.server.version | split(".")[0] | tonumber) >= 9'
    assert_json '.cells[0].transactions == 20'
}

@test "a server without TLS is sent nothing" {
    sql db "SET GLOBAL ssl_cert = '', GLOBAL ssl_key = '', GLOBAL ssl_ca = '';
        ALTER INSTANCE RELOAD TLS NO ROLLBACK ON ERROR"
    on_both check_no_fallback "$DB_URL"
}
