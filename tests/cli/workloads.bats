#!/usr/bin/env bats
# The standard workloads, `verify`, and the parts of the language that need a server.
load common

setup_file() {
    start_server mysql mysql innodb_force_primary_key=1
    start_server pgsql
    start_server redis
    loadline prepare order_entry "$MYSQL_URL" 2>/dev/null 3>&- &
    local loading=$!
    loadline prepare order_entry "$PGSQL_URL" 2>/dev/null
    wait $loading
}

measure() {
    run --separate-stderr loadline run "$@" --repeat 1 --warmup 0 --format json
    assert_status 0
}

orders() { sql "$1" 'SELECT sum(d_next_o_id) FROM district'; }
orders_pass() { (($(orders "$1") > $2)); }

order_entry_survives_a_crash() {
    local name=$1 url=$2 before
    before=$(orders "$name")
    measure tpcc_like "$url" --threads 4 --events 400 --seed 3
    assert_json '.cells[0] | .workload == "order_entry" and .failed == 0 and .rollbacks > 0 and
        .repeats[0].new_orders + .rollbacks == .kinds[0].transactions and
        (.new_orders_per_minute * .repeats[0].seconds / 60 | round) == .repeats[0].new_orders'
    assert_equal "$(orders "$name")" $((before + $(jq '.cells[0].repeats[0].new_orders' <<<"$output")))
    run loadline show latest
    assert_output 'new orders/min'

    before=$(orders "$name")
    loadline run order_entry "$url" --threads 16 --time 3s --repeat 1 --warmup 0 --format json \
        >crashed.json 3>&- &
    local running=$!
    wait_until orders_pass "$name" "$before"
    crash_server "$name"
    restart_server "$name"
    wait $running
    assert_between "$(jq '.cells[0].errors' crashed.json)" 1 1000000
    run loadline verify order_entry "$url"
    assert_status 0
    assert_output 'PASS: 11 of 11'
}

@test "order_entry counts its new orders, and its data is consistent after a crash of MariaDB" {
    order_entry_survives_a_crash mysql "$MYSQL_URL"
}

@test "order_entry counts its new orders, and its data is consistent after a crash of PostgreSQL" {
    order_entry_survives_a_crash pgsql "$PGSQL_URL"
}

@test "verify names each condition that a change by hand breaks" {
    sql pgsql 'UPDATE district SET d_ytd = d_ytd + 0.01 WHERE d_id = 7'
    run loadline verify order_entry "$PGSQL_URL"
    assert_status 1
    assert_output 'condition 9 fails: d_w_id = 1, d_id = 7,'
    assert_output 'FAIL: 9 of 11'

    sql pgsql 'UPDATE warehouse SET w_ytd = 1; UPDATE district SET d_next_o_id = 9 WHERE d_id = 2;
        DELETE FROM new_order WHERE no_o_id = 2990 AND no_d_id = 1;
        DELETE FROM order_line WHERE ol_o_id = 5 AND ol_number = 1;
        UPDATE order_line SET ol_delivery_d = NULL WHERE ol_o_id = 6;
        UPDATE customer SET c_balance = c_balance + 1 WHERE c_id = 1'
    run --separate-stderr loadline verify order_entry "$PGSQL_URL" --format json
    assert_status 1
    assert_json '.passed == false and (.checks | length == 11 and all(.passed == false))'
}

@test "verify checks tpcb_like's balances, and passes nothing that has no data or no check" {
    run loadline verify tpcb_like "$PGSQL_URL"
    assert_status 3
    assert_output 'has no table pgbench_branches'
    run loadline verify point_select "$PGSQL_URL"
    assert_status 2
    measure tpcb_like "$PGSQL_URL" --prepare --threads 2 --events 50
    loadline verify tpcb_like "$PGSQL_URL"
    sql pgsql 'UPDATE pgbench_tellers SET tbalance = tbalance + 1 WHERE tid = 4'
    run loadline verify tpcb_like "$PGSQL_URL"
    assert_status 1
    assert_output 'tellers fails: tid = 4,'

    # A table that has to be loaded again takes the others with it.
    sql pgsql 'DELETE FROM pgbench_tellers WHERE tid = 10'
    loadline prepare tpcb_like "$PGSQL_URL"
    loadline verify tpcb_like "$PGSQL_URL"
}

@test "a check on Redis asserts something of a reply" {
    printf '%s\n' PING '\check stock' 'GET stock \gset n' '\assert :n = 5' '\check last' '\assert 1' >s.redis
    run loadline verify s.redis "$REDIS_URL"
    assert_status 1
    assert_output 'stock fails: s.redis:4:12'
    assert_output 'FAIL: 1 of 2'
    redis redis SET stock 5
    loadline verify s.redis "$REDIS_URL"
    redis redis DEL stock
}

@test "YCSB runs on every server, misses no key, and its inserts go on from run to run" {
    local name url all=ycsb_a,ycsb_b,ycsb_c,ycsb_d,ycsb_e,ycsb_f inserts records
    for name in mysql pgsql redis; do
        url=$(url_of $name)
        measure $all "$url" --prepare -D records=20 --threads 8 --loops 2 --events 200 --no-reload
        assert_json '.cells | length == 6 and all(.misses == 0 and .errors == 0)'
        inserts=$(jq '[.cells[].kinds[] | select(.name == "insert").transactions] | add' <<<"$output")
        if [[ $name == redis ]]; then
            records=$(redis redis ZCARD loadline:ycsb:_indices)
            assert_equal "$(redis redis HSTRLEN loadline:ycsb:user6284781860667377211 field9)" 100
        else
            records=$(sql $name 'SELECT count(*) FROM usertable')
        fi
        assert_equal "$records" $((20 + inserts))
    done

    measure ycsb_d "$REDIS_URL" -D records=20 --threads 32 --loops 2 --events 10000
    assert_json '.cells[0] | .misses == 0 and .hits > 9000'
    loadline cleanup ycsb_a "$REDIS_URL"
    assert_equal "$(redis redis DBSIZE)" 0
}

@test "a pipeline counts its statements, and is tried again whole after a conflict" {
    sql pgsql 'CREATE TABLE piped (id int PRIMARY KEY, n int)'
    printf '%s\n' '\set id random(1, 300)' '\startpipeline' 'INSERT INTO piped VALUES (-:id::int, 1);' \
        'SELECT 1;' 'INSERT INTO piped VALUES (:id, 1);' '\endpipeline' 'SELECT 2;' >piped.sql
    local protocol
    for protocol in prepared text; do
        measure piped.sql "$PGSQL_URL" --threads 2 --events 100 --protocol $protocol
        assert_json '.cells[0] | .writes == 200 and .reads == 200 and .others == 0 and .errors > 0 and .failed == 0'
    done
    assert_equal "$(sql pgsql 'SELECT count(*) FROM piped')" 400
}

@test "a pipeline that a sync has committed in part is not sent again" {
    sql pgsql 'CREATE TABLE parts (id int UNIQUE); INSERT INTO parts VALUES (1)'
    printf '%s\n' '\set id nth(1 + :client_id, 1, NULL)' '\startpipeline' 'INSERT INTO parts VALUES (NULL);' \
        '\syncpipeline' 'INSERT INTO parts VALUES (:id);' '\endpipeline' >parts.sql
    measure parts.sql "$PGSQL_URL" --threads 2 --events 10
    assert_json '.cells[0] | .transactions == 5 and .failed == 5 and .errors == 5'
    assert_equal "$(sql pgsql 'SELECT count(*) FROM parts')" 16
}

@test "a request that PostgreSQL has committed in part is not sent again" {
    sql pgsql 'CREATE TABLE joined (id int UNIQUE); INSERT INTO joined VALUES (1)'
    local ending
    for ending in ';' ' RETURNING id \aset'; do
        printf '%s\n' '\set id nth(1 + :client_id, 1, NULL)' \
            'BEGIN\; INSERT INTO joined VALUES (NULL)\; COMMIT\;' \
            "INSERT INTO joined VALUES (:id)$ending" >joined.sql
        measure joined.sql "$PGSQL_URL" --threads 2 --events 10
        assert_json '.cells[0] | .transactions == 5 and .failed == 5 and .errors == 5'
    done
    assert_equal "$(sql pgsql 'SELECT count(*) FROM joined')" 31
}

@test "a request that MariaDB has committed in part is not sent again" {
    sql mysql 'CREATE TABLE joined (n serial PRIMARY KEY, id int UNIQUE); INSERT INTO joined (id) VALUES (1)'
    local ending
    for ending in ';' '\; SELECT 1 AS id \aset'; do
        printf '%s\n' '\set id nth(1 + :client_id, 1, NULL)' 'INSERT INTO joined (id) VALUES (NULL)\;' \
            "BEGIN\\; INSERT INTO joined (id) VALUES (:id)\\; COMMIT$ending" >joined.sql
        measure joined.sql "$MYSQL_URL" --threads 2 --events 10
        assert_json '.cells[0] | .transactions == 5 and .failed == 5 and .errors == 5'
    done
    assert_equal "$(sql mysql 'SELECT count(*) FROM joined')" 31
}

@test "groups of connections run their own transactions, and waits are in no latency" {
    printf '%s\n' '\transaction write when :client_id < 1' 'INCR written' \
        '\transaction read when :client_id >= 1 keying 0.2 think 0.3' 'GET written' >groups.redis
    measure groups.redis "$REDIS_URL" --threads 4 --events 8
    assert_json '.cells[0] | [.kinds[].transactions] == [2, 6] and .repeats[0].seconds >= 0.7 and
        .kinds[1].latency_ms.min < 200'
    assert_equal "$(redis redis GETDEL written)" 2

    run loadline run groups.redis "$REDIS_URL" --threads 1 --dry-run
    assert_output "none of the 1 connections runs 'read'"
    run loadline prepare groups.redis "$REDIS_URL" --threads 1
    assert_status 0
    refute_output warning
}

@test "mixed scripts may not disagree on a parameter's default" {
    printf '%s\n' '\param n 1' 'SELECT :n;' >one.sql
    printf '%s\n' '\param n 2' 'SELECT :n;' >two.sql
    run loadline run one.sql@1,two.sql@1 "$PGSQL_URL" --print 1
    assert_status 2
    [[ $output == *"'n' defaults to 2 here and to 1 in one.sql"* ]]
    cp one.sql same.sql
    loadline run one.sql@1,same.sql@1 "$PGSQL_URL" --print 1
}

@test "scripts given as script@weight are mixed" {
    echo 'SELECT 1;' >light.sql
    echo 'SELECT 2;' >heavy.sql
    measure light.sql@3,heavy.sql@1 "$PGSQL_URL" --threads 1 --events 1000 --seed 1
    assert_json '.cells | length == 1 and .[0].workload == "light@3+heavy@1" and
        [.[0].kinds[].name] == ["light", "heavy"] and (.[0].kinds[0].transactions - 750 | fabs) < 55'
}

# order_entry_values PATTERN FLAG...: what the pattern finds in the first connection's statements.
order_entry_values() {
    loadline run order_entry sandbox:pgsql --seed 1 --print 300 "${@:2}" | grep -oP "$1" | sort -u | xargs
}

@test "order_entry gives every warehouse load, and each terminal one district for Stock-Level" {
    local homes='UPDATE warehouse .* w_id = \K\d+'
    assert_equal "$(order_entry_values "$homes" -D warehouses=3 --threads 1)" '1 2 3'
    assert_equal "$(order_entry_values "$homes" -D warehouses=5 --threads 2)" '1 3 5'
    assert_equal "$(order_entry_values "$homes" -D warehouses=3 --threads 3)" 1
    assert_equal "$(order_entry_values 'ol_d_id = \K\d+(?= AND ol_o_id >=)' --threads 1)" 1
}

@test "a cell names the distribution that its scenario really uses, and an unused flag is refused" {
    printf '%s\n' '\set id random_zipfian(1, 9, 2)' 'SELECT :id;' >skewed.sql
    distributions() {
        loadline run "$@" sandbox:pgsql --threads 1 --dry-run --format json | jq -r '.cells[].distribution' | xargs
    }
    assert_equal "$(distributions ycsb_a,ycsb_d,order_entry,skewed.sql,point_select)" \
        'scrambled_zipfian latest nurand own uniform'
    assert_equal "$(distributions ycsb_c,point_select --distribution pareto)" 'scrambled_zipfian pareto'
    for scenario in ycsb_a order_entry skewed.sql; do
        run -2 loadline run $scenario sandbox:pgsql --distribution uniform --dry-run
        assert_output '--distribution has no effect'
    done
}

@test "a YCSB run is still compared with one that 0.2 stored as uniform" {
    local plan=(run ycsb_c "$REDIS_URL" --prepare --threads 1 --events 50 --repeat 2)
    loadline "${plan[@]}" --label old
    loadline "${plan[@]}" --label new
    assert_equal "$(sqlite3 loadline.db "SELECT count(*) FROM cells WHERE key LIKE '%\"uniform\"%'")" 2
    loadline show old --format csv | sed s/scrambled_zipfian/uniform/ >old.csv
    loadline import old.csv --label stored
    run --separate-stderr loadline compare stored new --format json
    assert_json '.comparisons[0] | (.rows | length) == 1 and .verdict != "invalid" and
        ([.differences[].name] | index("distribution")) == null'
}
