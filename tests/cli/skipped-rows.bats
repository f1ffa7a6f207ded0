#!/usr/bin/env bats
# The drivers' own readers, which take the replies whose rows nobody reads.

load common
load links

setup_file() {
    start_server pgsql pg
    start_server redis
    start_server mysql my 'max_allowed_packet = 64M' 'innodb_buffer_pool_size = 32M'
}

# peak_kb URL ROWS PROTOCOL [STATEMENTS]: the client's peak memory, for one result of that many rows.
peak_kb() {
    echo "${4:-} SELECT repeat('x', 1000) FROM generate_series(1, $2);" >rows.sql
    ASAN_OPTIONS=quarantine_size_mb=1 /usr/bin/time -f %M -o peak loadline run rows.sql "$1" \
        --protocol "$3" --threads 1 --events 1 --repeat 1 --warmup 0 >/dev/null 2>&1 || return
    cat peak
}

@test "a large PostgreSQL result is not held whole" {
    local protocol small large
    small=$(peak_kb "$PG_URL" 1 text)
    for protocol in text prepared; do
        large=$(peak_kb "$PG_URL" 100000 $protocol)
        assert_between "$large - $small" -20000 20000
    done
    # After a notification, libpq reads every reply.
    large=$(peak_kb "$PG_URL" 100000 prepared $'LISTEN news;\nNOTIFY news;\n')
    assert_between "$large - $small" -20000 40000
}

@test "PostgreSQL's counts, errors and transaction state are read" {
    sql pg 'CREATE TABLE copied AS SELECT generate_series(1, 5000) id'
    local protocol
    for protocol in '' '\prepare'; do
        say "$PG_URL" '\skip' "$protocol" 'COPY copied TO STDOUT' 'COPY copied FROM STDIN' \
            'TABLE copied' 'UPDATE copied SET id = id WHERE id <= 120' 'SHOW work_mem' \
            'DROP TABLE IF EXISTS absent' BEGIN 'SELECT 1 / (id - id) FROM copied' COMMIT \
            "SELECT setval('nothing', 1)" 'SELECT nothing()'
        assert_lines 'ok 5000' 'fatal 57014 *no input for COPY*' 'ok 5000' 'ok 120' 'ok 1' 'ok 0' \
            'ok 0' 'fatal 22012 division by zero' 'conflict rollback *' 'fatal 42P01 *' \
            'fatal 42883 *No function matches*'
    done
    say "$PG_URL" '\skip' 'SELECT 1; SELECT 2 UNION SELECT 3' 'LISTEN news' 'NOTIFY news' \
        'TABLE copied' 'SELECT pg_terminate_backend(pg_backend_pid())'
    assert_lines 'ok 3' 'ok 0' 'ok 0' 'ok 5000' 'lost 57P01 *'
}

@test "text stays text after a scenario has changed how PostgreSQL reads backslashes" {
    sql pg 'CREATE TABLE said (body text)'
    printf '%s\n' '\param body none' 'SET standard_conforming_strings = off;' \
        'INSERT INTO said VALUES (:body);' >say.sql
    loadline run say.sql "$PG_URL" -D "body=\\\\a\\'; --\\" --protocol text --threads 1 --events 1 \
        --repeat 1 --warmup 0
    assert_equal "$(sql pg 'SELECT body FROM said')" "\\\\a\\'; --\\"
}

@test "MariaDB's counts, errors and transaction state are read" {
    sql my 'CREATE TABLE counted SELECT seq id FROM seq_1_to_70000'
    local protocol late='SELECT seq, (SELECT 1 UNION SELECT seq) FROM seq_1_to_3'
    for protocol in '' '\prepare'; do
        say "$MY_URL" '\skip' "$protocol" 'SELECT * FROM counted' "SELECT '', NULL" "$late" \
            "SELECT REPEAT('x', 17 << 20) FROM seq_1_to_2" BEGIN 'UPDATE counted SET id = id' \
            'UPDATE counted SET id = 0 WHERE id <= 300' 'SELECT absent' '\rollback' \
            'SELECT id FROM counted WHERE id = 0'
        assert_lines 'ok 70000' 'ok 1' 'fatal 1242 Subquery returns more than 1 row (error 1242)' \
            'ok 2' 'ok 0' 'ok 70000' 'ok 300' 'fatal 1054 *' 'ok 0' 'ok 0'
    done
    say "$MY_URL" '\skip' 'SELECT 1; DO 2; SELECT 3 UNION SELECT 4' 'SELECT 1; SELECT absent' 'DO 1'
    assert_lines 'ok 3' 'fatal 1054 *' 'ok 0'
    say "$MY_URL?compress=on" '\skip' 'SELECT * FROM counted' "SHOW STATUS LIKE 'Compression'"
    assert_lines 'ok 70000' 'ok 1'
}

@test "Redis's values are counted at any depth, whether they are kept or not" {
    local mode
    for mode in '' '\skip'; do
        say "$REDIS_URL" "$mode" 'DEL absent big' 'GET absent' 'SETRANGE big 300000 x' 'STRLEN big' \
            'MGET absent absent' 'LRANGE absent 0 -1' 'EVAL return{1,{2,false,{3}},{}} 0' \
            MULTI 'LPUSH big x' 'STRLEN big' EXEC PING
        assert_lines 'ok 1*' 'ok 0*' 'ok 1*' 'ok 1*' 'ok 0*' 'ok 0' 'ok 3*' 'ok 1*' 'ok 1*' 'ok 1*' \
            'fatal WRONGTYPE *' 'ok 1*'
    done
}

@test "a large Redis value is not held whole" {
    echo 'GET large' >get.redis
    peak_of_get() {
        redis redis SETRANGE large "$1" x >/dev/null
        /usr/bin/time -f %M -o peak loadline run get.redis "$REDIS_URL" --threads 1 --events 1 \
            --repeat 1 --warmup 0 >/dev/null 2>&1 && cat peak
    }
    local small large
    small=$(peak_of_get 1)
    large=$(peak_of_get 60000000)
    assert_between "$large - $small" -20000 20000
}

@test "MySQL's refusal to wait for a lock is a conflict" {
    say "$MY_URL" "SIGNAL SQLSTATE 'HY000' SET MYSQL_ERRNO = 3572"
    assert_lines 'conflict 3572 *'
}

# socket_calls URL EVENTS: how many sends, receives and waits a run on one connection makes.
socket_calls() {
    ASAN_OPTIONS=detect_leaks=0 strace -fc -o calls -e trace=sendto,recvfrom,epoll_wait,poll \
        loadline run one.sql "$1" --threads 1 --repeat 1 --warmup 0 --events "$2" >/dev/null 2>&1
    awk '$NF == "total" { print $4 }' calls
}

@test "a loop's only connection waits in recv" {
    # On a busy machine some replies are slow, and cost two calls more.
    for url in "$MY_URL" "$PG_URL" "$REDIS_URL"; do
        [[ $url == redis* ]] && echo PING >one.sql || echo 'SELECT 1;' >one.sql
        assert_between "$(socket_calls "$url" 1100) - $(socket_calls "$url" 100)" 1900 2700
    done
}

is_spinning() {
    (($(sql pg "SELECT count(*) FROM pg_stat_statements WHERE query = 'SELECT \$1' AND calls > 100")))
}

@test "a connection that waits in recv still ends its window on time, and hears Ctrl-C" {
    printf '%s\n' 'SELECT 1;' 'SELECT pg_sleep(60);' >stuck.sql
    run --separate-stderr timeout 30 loadline run stuck.sql "$PG_URL" --threads 1 --repeat 1 \
        --warmup 0 --time 0.2 --drain 0 --format json
    assert_json '.cells[0].repeats[0] | .seconds == 0.2 and .unfinished == 1'

    echo 'SELECT 1;' >one.sql
    sql pg 'SELECT pg_stat_statements_reset()'
    timeout -s KILL 30 loadline run one.sql "$PG_URL" --threads 1 --warmup 0 --time 100 3>&- &
    wait_until is_spinning
    kill -INT $!
    status=0 && wait $! || status=$?
    assert_status 130
}
