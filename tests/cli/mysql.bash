# What must hold for every pair of MySQL client library and server. Loaded after common and links.
# shellcheck disable=SC2154 # bats sets output

# start_tls_mysql [SETTING...]: the server DB, which offers TLS with the certificates in $CERTS.
start_tls_mysql() {
    export CERTS=$BATS_FILE_TMPDIR
    make_certificates "$CERTS"
    start_server mysql db "ssl_ca = $CERTS/ca.crt" "ssl_cert = $CERTS/server.crt" \
        "ssl_key = $CERTS/server.key" 'local_infile = ON' "$@"
    export NAMED_URL=${DB_URL/127.0.0.1/localhost}
}

# user_url USER[:PASSWORD]
user_url() { echo "mysql://$1@127.0.0.1:$DB_PORT/sbtest"; }

# add_user NAME CLAUSES
add_user() { sql db "DROP USER IF EXISTS $1; CREATE USER $1 $2; GRANT ALL ON sbtest.* TO $1"; }

check_tls_modes() {
    local url cipher="SHOW SESSION STATUS LIKE 'Ssl_cipher'"
    say "$DB_URL" "$cipher" '\describe'
    assert_lines 'ok 1 Ssl_cipher?;' '*"cipher": null*'
    for url in "$DB_URL?ssl-mode="{preferred,REQUIRED} "$DB_URL?ssl-ca=$CERTS/ca.crt" \
        "$NAMED_URL?ssl-mode=VERIFY_IDENTITY&ssl-ca=$CERTS/ca.crt"; do
        say "$url" "$cipher" '\describe'
        assert_lines 'ok 1 Ssl_cipher?TLS_*' '*"cipher": "TLS_*'
    done
}

check_wrong_certificates() {
    local url
    for url in "$NAMED_URL?ssl-ca=$CERTS/other.crt" "$NAMED_URL?ssl-mode=VERIFY_IDENTITY" \
        "$NAMED_URL?ssl-mode=VERIFY_IDENTITY&ssl-ca=$CERTS/other.crt" \
        "$DB_URL?ssl-mode=VERIFY_IDENTITY&ssl-ca=$CERTS/ca.crt"; do
        say "$url"
        assert_lines 'fatal 2026 *check the server*s certificate*'
        run loadline host "$url"
        assert_status 3
    done
}

check_client_certificate() {
    add_user holder "IDENTIFIED BY 'pw' REQUIRE SUBJECT '/CN=loadline'"
    say "$(user_url holder:pw)?ssl-cert=$CERTS/client.crt&ssl-key=$CERTS/client.key" 'SELECT 7'
    assert_lines 'ok 1 7;'
    say "$(user_url holder:pw)?ssl-mode=REQUIRED"
    assert_lines 'fatal 1045 *'
}

# check_no_fallback URL, of a server without TLS. Nothing at all may be sent to it.
check_no_fallback() {
    local options
    for options in ssl-mode={REQUIRED,VERIFY_IDENTITY}"&ssl-ca=$CERTS/ca.crt" ssl-mode=REQUIRED \
        "ssl-ca=$CERTS/ca.crt" "ssl-cert=$CERTS/client.crt&ssl-key=$CERTS/client.key"; do
        ASAN_OPTIONS=detect_leaks=0 run strace -o calls -e trace=sendto,connect \
            ask "$1?$options" </dev/null
        assert_lines 'fatal *'
        assert_status 3
        assert_equal "$(sed -n '/^connect.*AF_INET/,$p' calls | grep -c '^connect\|^sendto')" 1
    done
    say "$1?ssl-mode=PREFERRED" '\describe'
    assert_lines '*"cipher": null*'
}

# Each statement ends only once both are in the server, which a blocked loop could not bring about.
check_tls_is_concurrent() {
    sql db "DROP TABLE IF EXISTS arrived; CREATE TABLE arrived (id INT);
        DROP PROCEDURE IF EXISTS meet;
        DELIMITER //
        CREATE PROCEDURE meet() BEGIN
            INSERT INTO arrived VALUES (1);
            WHILE (SELECT COUNT(*) FROM arrived) < 2 DO DO SLEEP(0.01); END WHILE;
        END"
    echo 'CALL meet();' >meet.sql
    run --separate-stderr timeout -s KILL 60 loadline run meet.sql "$DB_URL?ssl-mode=REQUIRED" \
        --threads 2 --loops 1 --events 2 --repeat 1 --format json
    assert_json '.cells[0].transactions == 2 and (.server.cipher | startswith("TLS_"))'
}

check_odd_password() {
    add_user odd "IDENTIFIED BY 'p@:/?#% &\"é'"
    say "$(user_url 'odd:p@:%2F%3F%23%25%20&"é')" 'SELECT CURRENT_USER()'
    assert_lines 'ok 1 odd@%;'
    MYSQL_PWD='p@:/?#% &"é' say "$(user_url odd)" 'SELECT 1'
    assert_lines 'ok 1 1;'
    run loadline host "$(user_url odd:hunter2)"
    assert_status 3
    assert_output 'check the user and the password'
    refute_output hunter2
}

check_no_local_infile() {
    echo 1 >private.txt
    sql db 'CREATE TABLE IF NOT EXISTS loot (id INT)'
    say "$DB_URL" "LOAD DATA LOCAL INFILE 'private.txt' INTO TABLE loot"
    # Oracle's library takes the server's request for the file as a malformed packet.
    assert_lines '@(fatal|lost) *'
    assert_equal "$(sql db 'SELECT COUNT(*) FROM loot')" 0
}

# check_procedures [\prepare]
check_procedures() {
    sql db "CREATE TABLE IF NOT EXISTS undone (id INT);
        DROP PROCEDURE IF EXISTS two; DROP PROCEDURE IF EXISTS broken;
        DELIMITER //
        CREATE PROCEDURE two() BEGIN SELECT 1 UNION SELECT 2; SELECT 'a'; END//
        CREATE PROCEDURE broken() BEGIN
            START TRANSACTION; INSERT INTO undone VALUES (1);
            SIGNAL SQLSTATE '40001' SET MYSQL_ERRNO = 1213;
        END"
    say "$DB_URL" "${1:-}" 'CALL two()' 'CALL two()' 'CALL broken()' '\rollback' BEGIN \
        'SELECT COUNT(*) FROM undone' COMMIT
    assert_lines 'ok 3 1;2;a;' 'ok 3 1;2;a;' 'conflict 1213 *' 'ok 0' 'ok 0' 'ok 1 0;' 'ok 0'
}

check_only_listed_ciphers() {
    local old=ECDHE-ECDSA-AES128-GCM-SHA256 new=TLS_AES_128_GCM_SHA256 expected options
    while read -r expected options; do
        say "$DB_URL?$options" "SHOW STATUS LIKE 'Ssl_cipher'"
        assert_lines "ok 1 Ssl_cipher?$expected;"
    done <<CASES
$old ssl-cipher=$old
$new ssl-cipher=$new
$new ssl-cipher=$old:$new
$old ssl-cipher=$new:$old&tls-version=TLSv1.2
CASES
    for options in "$new&tls-version=TLSv1.2" "$old&tls-version=TLSv1.3"; do
        run -2 loadline host "$DB_URL?ssl-cipher=$options"
        assert_output 'no cipher of the TLS versions that are allowed'
    done
}

check_revocation() {
    revoke_server "$CERTS"
    say "$DB_URL?ssl-ca=$CERTS/ca.crt&ssl-crl=empty.crl" 'SELECT 1'
    assert_lines 'ok 1 1;'
    say "$DB_URL?ssl-ca=$CERTS/ca.crt&ssl-crl=revoked.crl"
    assert_lines 'fatal 2026 *@(revoked|verify failed)*'
    local options
    for options in ssl-crl=revoked.crl 'ssl-mode=REQUIRED&ssl-crlpath=.'; do
        run -2 loadline host "$DB_URL?$options"
        assert_output 'add ssl-ca=FILE'
    done
    run ! loadline host "$DB_URL?ssl-ca=$CERTS/ca.crt&ssl-crl=revoked.der"
    assert_between "$status" 2 3
}
