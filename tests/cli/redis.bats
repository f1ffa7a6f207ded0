#!/usr/bin/env bats
# What is particular to the Redis driver: TLS, logins and kinds of reply.

load common
load links

setup_file() {
    export CERTS=$BATS_FILE_TMPDIR
    make_certificates "$CERTS"
    start_server redis db 'bind 127.0.0.1 -::1' 'busy-reply-threshold 1'
    start_tls_redis tls "$CERTS"
}

@test "rediss:// is encrypted, and the cipher is recorded" {
    say "$TLS_URL" PING '\describe'
    assert_lines 'ok 1 PONG;' '*"product": "Redis"*"cipher": "TLS_*'
    local part
    for part in 'test_a_large*' 'test_a_pipeline*' 'test_a_hang_up*' 'test_a_spoiled*'; do
        conformance "$TLS_URL" "$part"
    done
}

@test "a wrong CA or host name is fatal" {
    say "${TLS_URL/ca.crt/other.crt}"
    assert_lines 'fatal tls *certificate is refused*cacert=*'
    say "${TLS_URL%\?*}"
    assert_lines 'fatal tls *certificate is refused*'
    say "${TLS_URL/localhost/127.0.0.1}"
    assert_lines 'fatal tls *IP address mismatch*'
    run loadline run point_select "${TLS_URL/localhost/127.0.0.1}"
    assert_status 3
    assert_output 'IP address mismatch'
    start_tls_redis impostor "$CERTS" "tls-cert-file $CERTS/client.crt" \
        "tls-key-file $CERTS/client.key"
    say "$IMPOSTOR_URL"
    assert_lines 'fatal tls *hostname mismatch*'
}

@test "a client certificate is shown to a server that wants one" {
    start_tls_redis strict "$CERTS" 'tls-auth-clients yes'
    say "$STRICT_URL&cert=$CERTS/client.crt&key=$CERTS/client.key" PING
    assert_lines 'ok 1 PONG;'
    say "$STRICT_URL"
    assert_lines 'fatal tls *certificate required*cert=*'
}

@test "TLS options that cannot work are refused before connecting" {
    local url
    for url in "$DB_URL?cacert=$CERTS/ca.crt" "$TLS_URL&socket=$TLS_SOCKET" \
        "${TLS_URL/ca.crt/missing.crt}" "${TLS_URL/ca.crt/ca.key}" "$TLS_URL&key=$CERTS/client.key" \
        "$TLS_URL&cert=$CERTS/client.crt&key=$CERTS/server.key"; do
        say "$url"
        assert_status 2
    done
    say "redis://:$TLS_PASSWORD@127.0.0.1:$TLS_PORT"
    assert_lines 'lost connect *rediss://*'
}

@test "the password comes from the URL or REDISCLI_AUTH" {
    say "redis://127.0.0.1:$DB_PORT"
    assert_lines 'fatal NOAUTH *REDISCLI_AUTH*'
    REDISCLI_AUTH=$DB_PASSWORD say "redis://127.0.0.1:$DB_PORT" PING
    assert_lines 'ok 1 PONG;'
    REDISCLI_AUTH=wrong say "$DB_URL" PING
    assert_lines 'ok 1 PONG;'
}

@test "an ACL user who may only read can be measured" {
    redis db ACL SETUSER reader on '>p@:/#% é' '~*' +get
    say "redis://reader:p%40%3A%2F%23%25%20%C3%A9@127.0.0.1:$DB_PORT" 'GET none' 'SET k v' \
        '\describe' '\counters' '\limits 5'
    assert_lines 'ok 0 ~;' 'fatal NOPERM *' '*"version": null*"settings": {}*' '0 0' room
}

@test "a server that quotes an unknown AUTH does not get the password printed" {
    start_server redis odd 'rename-command AUTH ""' 'requirepass ""'
    say "$ODD_URL"
    assert_lines "fatal ERR ERR unknown command 'AUTH'"
}

@test "the URL's database is selected" {
    say "${DB_URL%0}3" 'SET only-in-3 x'
    assert_equal "$(redis db -n 3 GET only-in-3)/$(redis db GET only-in-3)" x/
    say "${DB_URL%0}99"
    assert_lines 'fatal ERR *out of range'
    say "${DB_URL%0}sbtest"
    assert_status 2
}

@test "an IPv6 address connects" {
    grep -qs '^0*1 ' /proc/net/if_inet6 || skip 'this host has no IPv6 loopback'
    say "${DB_URL/127.0.0.1/[::1]}" 'CLIENT INFO'
    assert_output 'laddr=[::1]'
}

@test "nested replies give their leaves, and an error among them fails the command" {
    say "$DB_URL" 'SET text x' MULTI 'MGET text none' 'STRLEN text' EXEC \
        MULTI 'GET text' 'LPOP text' EXEC 'GET text'
    assert_lines 'ok 1 OK;' 'ok 1 OK;' 'ok 1 QUEUED;' 'ok 1 QUEUED;' 'ok 2 x;~;1;' \
        'ok 1 OK;' 'ok 1 QUEUED;' 'ok 1 QUEUED;' 'fatal WRONGTYPE *' 'ok 1 x;'
}

@test "a command that changes how the server replies is refused" {
    say "$DB_URL" 'subscribe a b' 'HELLO 3' PING
    assert_lines 'fatal unsupported subscribe *' 'fatal unsupported HELLO *' 'ok 1 PONG;'
}

@test "a full, read-only or busy server gives each error its class" {
    say "$DB_URL" 'CONFIG SET maxmemory 1' 'SET k v' 'CONFIG SET maxmemory 0' \
        "REPLICAOF 127.0.0.1 $TLS_PORT" 'SET k v' 'REPLICAOF NO ONE'
    assert_lines 'ok 1 OK;' 'capacity OOM *maxmemory*' 'ok 1 OK;' \
        'ok 1 OK;' 'unavailable READONLY *' 'ok 1 OK;'

    local cli="REDISCLI_AUTH=$DB_PASSWORD redis-cli -s $DB_SOCKET"
    say "$DB_URL" "\\! $cli EVAL 'while true do end' 0 >/dev/null 2>&1 &" \
        "\\! until $cli PING | grep -q BUSY; do sleep 0.05; done" 'GET k' '\open' \
        "\\! $cli SCRIPT KILL"
    assert_lines 'conflict BUSY *' 'unavailable BUSY *' OK
}
