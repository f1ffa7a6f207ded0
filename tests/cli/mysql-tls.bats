#!/usr/bin/env bats
# The MySQL driver's TLS handshake, and the option files that ask for one.

load common
load links
load mysql
load mysql-tls

setup_file() {
    start_tls_mysql 'max_connections = 20' 'innodb_buffer_pool_size = 32M'
}

@test "a slow handshake works" { check_slow_handshake; }
@test "handshakes on one loop overlap" { check_handshakes_overlap; }
@test "a handshake obeys the time-out" { check_handshake_times_out; }
@test "certificates are loaded once" { check_certificates_load_once; }

@test "large values and hang-ups go through TLS" {
    conformance "$DB_URL?ssl-mode=REQUIRED" 'test_a_large*'
    conformance "$DB_URL?ssl-mode=REQUIRED" 'test_a_hang_up_is*'
}

@test "the version and the cipher can be chosen" {
    local cipher=ECDHE-ECDSA-AES128-GCM-SHA256
    say "$DB_URL?tls-version=TLSv1.2&ssl-cipher=$cipher" "SHOW STATUS LIKE 'Ssl_cipher'"
    assert_lines "ok 1 Ssl_cipher?$cipher;"
    say "$DB_URL?tls-version=TLSv1.2,TLSv1.3" "SHOW STATUS LIKE 'Ssl_version'"
    assert_lines 'ok 1 Ssl_version?TLSv1.3;'
    for options in tls-version=TLSv9 ssl-cipher=rot13; do
        say "$DB_URL?$options"
        assert_status 2
    done
}

@test "only a listed cipher is used" { check_only_listed_ciphers; }
@test "a revocation list is used, or the URL is refused" { check_revocation; }

@test "a server-public-key-path that holds no RSA public key is refused" {
    openssl genrsa -out private.pem 2048
    openssl rsa -in private.pem -pubout -out public.pem
    openssl rsa -in private.pem -pubout -outform DER -out public.der
    openssl pkey -in "$CERTS/server.key" -pubout -out elliptic.pem
    mkdir folder
    touch empty
    for file in private.pem public.der elliptic.pem "$CERTS/ca.crt" folder empty absent; do
        run -2 loadline host "$DB_URL?server-public-key-path=$file"
        assert_output "$file"
    done
    printf '%s\n' '[client]' skip-ssl server-public-key-path=empty >own.cnf
    run -2 loadline host "$DB_URL?defaults-file=own.cnf"
    assert_output server-public-key-path=empty
    say "$DB_URL?server-public-key-path=public.pem" 'SELECT 1'
    assert_lines 'ok 1 1;'
    say "$(user_url loadline:wrong)?server-public-key-path=public.pem"
    assert_lines "fatal 1045 *server-public-key-path is this server's key*"
}

@test "an option file turns TLS on and off as it does for the mariadb client" {
    local options ca="ssl-ca=$CERTS/ca.crt" cipher="SHOW STATUS LIKE 'Ssl_cipher'" theirs
    for options in "$ca ssl=1 skip-ssl" loose-ssl "skip-ssl $ca" 'ssl disable_ssl' "$ca ssl=OFF" \
        'ssl=0 enable-ssl' "$ca loose-skip-ssl" 'ssl-verify-server-cert skip-ssl' \
        "ssl $ca ssl-verify-server-cert skip-ssl-verify-server-cert"; do
        printf '[client]\nuser=loadline\nloose_password=%s\n%s\n' "$DB_PASSWORD" "${options// /$'\n'}" >.my.cnf
        theirs=$(mariadb --defaults-file=.my.cnf -h 127.0.0.1 -P "$DB_PORT" -NBe "$cipher" | cut -f2)
        say "mysql://127.0.0.1:$DB_PORT" "$cipher"
        assert_equal "$options: $output" "$options: ok 1 Ssl_cipher|$theirs;"
    done
}

@test "a certificate may give an address as its common name" {
    openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=127.0.0.1 \
        -keyout "$CERTS/address.key" -out "$CERTS/address.crt"
    start_server mysql named "ssl_cert = $CERTS/address.crt" "ssl_key = $CERTS/address.key"
    local options="ssl-mode=VERIFY_IDENTITY&ssl-ca=$CERTS/address.crt"
    say "$NAMED_URL?$options" 'SELECT 1'
    assert_lines 'ok 1 1;'
    say "${NAMED_URL/127.0.0.1/localhost}?$options"
    assert_lines 'fatal 2026 *'
}
