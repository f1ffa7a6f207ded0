# shellcheck shell=bash
# Real servers for tests and benchmarks. Whoever loads this sets $servers_folder, puts hold-sandbox on
# PATH, and calls stop_servers at the end.
#
#   start_server DRIVER [NAME [SETTING...]]
#       Starts a sandbox: in setup_file for the whole file, in a test for that test. DRIVER is
#       mysql, pgsql or redis, with ?options if wanted; NAME defaults to it; a SETTING is a line of
#       the server's configuration. Exports, for the name db: DB_URL (with the password and no
#       options), DB_PORT, DB_SOCKET, DB_USER, DB_PASSWORD, DB_DATABASE and DB_FOLDER.
#       PostgreSQL has pg_stat_statements. Redis outlives a crash only with 'appendonly yes'.
#   url_of NAME
#   sql NAME STATEMENT          rows, tab-separated, through mariadb or psql
#   redis NAME WORD...          through redis-cli
#   server_pid NAME
#   crash_server, freeze_server, thaw_server, restart_server, stop_server NAME
#       A restart keeps data and port. A shared server is brought back after each test.
#   wait_until COMMAND...       for up to a minute
# shellcheck disable=SC2154 # servers_folder

unset PGHOST PGHOSTADDR PGPORT PGUSER PGDATABASE PGPASSWORD PGPASSFILE PGOPTIONS PGSERVICE PGSSLMODE
unset MYSQL_PWD MYSQL_HOST MYSQL_TCP_PORT MYSQL_UNIX_PORT REDISCLI_AUTH

fail() {
    printf '%s\n' "$@" >&2
    return 1
}

wait_until() {
    local deadline=$((SECONDS + 60))
    until "$@"; do
        ((SECONDS < deadline)) || fail "still not true after a minute: $*" || return
        sleep 0.05
    done
}

# A process that has ended but was not yet waited for does not count.
is_running() { grep -qs '^State:[[:space:]]*[^ZX[:space:]]' /proc/"$1"/task/*/status; }
has_ended() { ! is_running "$1"; }

server_home() { echo "$servers_folder/$1"; }
server_pid() { cut -d' ' -f1 "$(server_home "$1")/state"; }
server_settled() { [[ -e $1/state ]] || has_ended "$(<"$1/holder")"; }

await_server() {
    wait_until server_settled "$1"
    [[ -e $1/state ]] || fail "the server did not start:" "$(<"$1/log")"
}

start_server() {
    local driver=${1%%\?*} options=${1#"${1%%\?*}"}
    local name=${2:-$driver} home port password folder
    home=$(server_home "$name")
    mkdir -p "$home"
    [[ -z ${BATS_TEST_NAME:-} ]] || touch "$home/for-one-test"
    {
        [[ $driver != pgsql ]] || echo "shared_preload_libraries = 'pg_stat_statements'"
        printf '%s\n' "${@:3}"
    } >"$home/settings"
    hold-sandbox "sandbox:$driver${options:-?}${options:+&}settings=$home/settings" $$ \
        "$home/state" </dev/null >"$home/log" 2>&1 3>&- 4>&- &
    echo $! >"$home/holder"
    disown $!
    await_server "$home" || return
    read -r _ port password folder <"$home/state"

    local scheme=$driver user=loadline database=sbtest socket=$folder/socket
    case $driver in
    pgsql) scheme=postgresql database=postgres socket=$folder/.s.PGSQL.$port ;;
    redis) user='' database=0 ;;
    esac
    local prefix=${name^^}
    export "${prefix}_URL=$scheme://$user:$password@127.0.0.1:$port/$database" \
        "${prefix}_PORT=$port" "${prefix}_SOCKET=$socket" "${prefix}_USER=$user" \
        "${prefix}_PASSWORD=$password" "${prefix}_DATABASE=$database" "${prefix}_FOLDER=$folder"
    [[ $driver != pgsql ]] || sql "$name" 'CREATE EXTENSION pg_stat_statements'
}

stop_server() {
    local home holder
    home=$(server_home "$1")
    holder=$(<"$home/holder")
    [[ ! -e $home/state ]] || thaw_server "$1"
    kill "$holder" 2>/dev/null || true
    wait_until has_ended "$holder"
    rm -r "$home"
}

restart_server() {
    rm "$(server_home "$1")/state"
    await_server "$(server_home "$1")"
}

# PostgreSQL is a family of processes. Its head is stopped first, so that it starts no more.
server_family() {
    local pid
    pid=$(server_pid "$1")
    echo "$pid"
    pgrep -P "$pid" || true
}

signal_server() {
    local pids
    mapfile -t pids < <(server_family "$2")
    kill "-$1" "${pids[@]}" 2>/dev/null || true
}

freeze_server() { kill -STOP "$(server_pid "$1")" && signal_server STOP "$1"; }
thaw_server() { signal_server CONT "$1"; }

crash_server() {
    local pid pids
    freeze_server "$1"
    mapfile -t pids < <(server_family "$1")
    signal_server KILL "$1"
    for pid in "${pids[@]}"; do wait_until has_ended "$pid"; done
}

sql() {
    local -n sql_url=${1^^}_URL sql_password=${1^^}_PASSWORD sql_socket=${1^^}_SOCKET
    if [[ ${sql_url:?no server $1 was started} == mysql:* ]]; then
        MYSQL_PWD=$sql_password mariadb --no-defaults --default-character-set=utf8mb4 -S "$sql_socket" \
            -u loadline -NB sbtest -e "$2"
    else
        PGPASSWORD=$sql_password PGOPTIONS=--client-min-messages=warning psql -XqAt -F $'\t' \
            -v ON_ERROR_STOP=1 -h "${sql_socket%/*}" -p "${sql_socket##*.}" -U loadline postgres -c "$2"
    fi
}

redis() {
    local -n redis_password=${1^^}_PASSWORD redis_socket=${1^^}_SOCKET
    REDISCLI_AUTH=$redis_password redis-cli -e -s "${redis_socket:?no server $1 was started}" "${@:2}"
}

stop_servers() {
    local held
    for held in "$servers_folder"/*/holder; do
        [[ ! -e $held ]] || stop_server "$(basename "${held%/holder}")"
    done
}

url_of() {
    local -n url=${1^^}_URL
    echo "$url"
}
