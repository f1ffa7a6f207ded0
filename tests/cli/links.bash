# For tests of one driver's link, through tests/tools/ask.c. Loaded after common.
# shellcheck disable=SC2154 # bats sets output

# say URL LINE...: runs `ask` on those lines, for the assertions that follow.
say() { run ask "$1" < <(printf '%s\n' "${@:2}" | grep .); }

# assert_lines PATTERN...: the output is those lines, each a shell pattern.
assert_lines() {
    local expected
    expected=$(printf '%s\n' "$@")
    # shellcheck disable=SC2053
    [[ $output == $expected && ${#lines[@]} == "$#" ]] || fail_run "expected: $expected"
}

# Below the ports that the kernel hands out, and in use by nothing now.
spare_port() {
    local port
    until port=$((10000 + SRANDOM % 20000)) &&
        ! grep -qs ":$(printf %04X "$port") " /proc/net/tcp /proc/net/tcp6; do :; done
    echo "$port"
}

# make_certificates FOLDER: ca.crt and other.crt are authorities. The first has signed server.crt,
# for the name localhost alone, and client.crt, for the user loadline. Each has a .key beside it.
make_certificates() {
    local name new=(openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2)
    local signed=(-CA "$1/ca.crt" -CAkey "$1/ca.key" -addext basicConstraints=CA:FALSE)
    for name in ca other; do
        "${new[@]}" -subj "/CN=$name" -keyout "$1/$name.key" -out "$1/$name.crt"
    done
    "${new[@]}" "${signed[@]}" -subj /CN=localhost -addext subjectAltName=DNS:localhost \
        -keyout "$1/server.key" -out "$1/server.crt"
    "${new[@]}" "${signed[@]}" -subj /CN=loadline -keyout "$1/client.key" -out "$1/client.crt"
} 2>/dev/null

# start_tls_redis NAME CERTIFICATES [SETTING...]: its port speaks only TLS; NAME_URL says so.
start_tls_redis() {
    start_server redis "$1" "tls-cert-file $2/server.crt" "tls-key-file $2/server.key" \
        "tls-ca-cert-file $2/ca.crt" 'tls-auth-clients no' "${@:3}"
    local -n tls_port=${1^^}_PORT tls_password=${1^^}_PASSWORD
    redis "$1" CONFIG SET port 0
    redis "$1" CONFIG SET tls-port "$tls_port"
    export "${1^^}_URL=rediss://:$tls_password@localhost:$tls_port?cacert=$2/ca.crt"
}

# revoke_server CERTIFICATES: writes the CA's lists empty.crl, revoked.crl and, in DER form, revoked.der.
revoke_server() {
    printf '%s\n' '[ca]' 'default_ca = own' '[own]' 'database = index' 'default_md = sha256' \
        "certificate = $1/ca.crt" "private_key = $1/ca.key" 'default_crl_days = 2' >ca.cnf
    : >index
    openssl ca -config ca.cnf -gencrl -out empty.crl
    openssl ca -config ca.cnf -revoke "$1/server.crt"
    openssl ca -config ca.cnf -gencrl -out revoked.crl
    openssl crl -in revoked.crl -outform DER -out revoked.der
}
