#!/usr/bin/env bats
# Redis Cluster, on three real masters and a replica of the third. The tests run in order: the
# slot of "key" moves, and then the third master fails over.

load common
load links

NODES=(a b c spare)

# CLUSTER KEYSLOT: {b} is on a, {c} on b, and {a} and "key" on c.
KEY_SLOT=12539

node_id() { redis "$1" CLUSTER MYID; }
knows_all() { [[ $(redis "$1" CLUSTER NODES | grep -vc handshake) == 4 ]]; }
is_up() { redis "$1" CLUSTER INFO | grep -q cluster_state:ok; }
is_in_step() { redis "$1" INFO replication | grep -q master_link_status:up; }
redirects() { redis "$1" INFO errorstats | sed -n "s/^errorstat_$2:count=\([0-9]*\).*/\1/p"; }
cli() { echo "REDISCLI_AUTH=secret redis-cli --user app -p $1"; }

setup_file() {
    local node bus first_bus
    for node in "${NODES[@]}"; do
        bus=$(spare_port)
        start_server redis "$node" 'cluster-enabled yes' "cluster-port $bus" \
            'user app on >secret ~* &* +@all' 'masteruser app' 'masterauth secret' \
            'repl-diskless-sync-delay 0' 'cluster-node-timeout 60000'
        redis "$node" CLUSTER MEET 127.0.0.1 "$A_PORT" "${first_bus:=$bus}"
    done
    redis a CLUSTER ADDSLOTSRANGE 0 5460
    redis b CLUSTER ADDSLOTSRANGE 5461 10922
    redis c CLUSTER ADDSLOTSRANGE 10923 16383
    for node in "${NODES[@]}"; do wait_until knows_all "$node"; done
    redis spare CLUSTER REPLICATE "$(node_id c)"
    for node in "${NODES[@]}"; do wait_until is_up "$node"; done
    wait_until is_in_step spare
    export CLUSTER_URL=redis://app:secret@127.0.0.1:$A_PORT
}

setup() {
    common_setup
    local node
    for node in "${NODES[@]}"; do redis "$node" CONFIG RESETSTAT; done
}

@test "each command goes straight to the master of its key" {
    local node commands=('SET {a}{b} 1' 'SET {}{b} 1' 'SET x{b 1' 'SET x}{c}y 1' 'SET é 1'
        'EVAL return(1) 1 {a}' 'OBJECT REFCOUNT x}{c}y' 'XREAD COUNT 1 STREAMS {a}s 0'
        'ZUNION 2 {c}1 {c}2' 'EVAL return(1) 0' 'SET '{1..200}' 1')
    say "$CLUSTER_URL" "${commands[@]}"
    assert_equal "$(grep -c '^ok' <<<"$output")" "${#commands[@]}"
    for node in a b c; do
        assert_equal "$(redirects "$node" MOVED)" ''
        assert_between "$(redis "$node" DBSIZE)" 50 90
    done
}

@test "counters are summed over the masters, whichever node the URL names" {
    say "${CLUSTER_URL/$A_PORT/$SPARE_PORT}" 'SET {b}hit 1' 'GET {b}hit' 'GET {c}miss' 'GET {a}miss' \
        '\counters' '\describe'
    assert_lines 'ok 1 OK;' 'ok 1 1;' 'ok 0 ~;' 'ok 0 ~;' '3 2' '*"cluster-masters": "3"*'
}

@test "a transaction goes where its keys are" {
    say "$CLUSTER_URL" MULTI 'INCR {a}n' 'INCR {a}m' EXEC MULTI 'INCR {c}n' '\rollback' 'INCR {c}n' \
        'MGET {a}n {c}n'
    assert_lines 'ok 1' 'ok 1 QUEUED;' 'ok 1 QUEUED;' 'ok 2 1;1;' 'ok 1' 'ok 1 QUEUED;' 'ok 0' \
        'ok 1 1;' 'fatal CROSSSLOT *{tag}*'
}

@test "cluster=no leaves a redirect as an error, and cluster=yes needs a cluster" {
    say "$CLUSTER_URL?cluster=no" 'GET key'
    assert_lines 'fatal MOVED *cluster=yes*'
    start_server redis lone
    say "$LONE_URL?cluster=yes"
    assert_lines 'fatal ERR *cluster support disabled'
}

@test "a large value goes through a cluster's link" {
    say "$CLUSTER_URL" 'SETRANGE {a}big 9000000 x' 'GET {a}big' 'DEL {a}big'
    assert_equal "${lines[2]}" 'ok 1 1;'
}

@test "a migrating slot is followed by ASK, and then by MOVED" {
    local from to move
    from=$(cli "$C_PORT") to=$(cli "$B_PORT")
    move="MIGRATE 127.0.0.1 $B_PORT key 0 60000 AUTH2 app secret"
    say "$CLUSTER_URL" 'INCR key' \
        "\\! $to CLUSTER SETSLOT $KEY_SLOT IMPORTING $(node_id c)" \
        "\\! $from CLUSTER SETSLOT $KEY_SLOT MIGRATING $(node_id b)" \
        'INCR key' "\\! $from $move" 'INCR key' 'INCR key' MULTI 'INCR key' '\rollback' \
        "\\! $to CLUSTER SETSLOT $KEY_SLOT NODE $(node_id b)" \
        "\\! $from CLUSTER SETSLOT $KEY_SLOT NODE $(node_id b)" 'INCR key' 'INCR key'
    assert_lines 'ok 1 1;' OK OK 'ok 1 2;' OK 'ok 1 3;' 'ok 1 4;' 'ok 1' 'conflict ASK *' 'ok 0' \
        OK OK 'ok 1 5;' 'ok 1 6;'
    assert_equal "$(redirects c ASK) $(redirects c MOVED)" '3 1'
}

@test "after a failover one redirect corrects the whole map" {
    say "$CLUSTER_URL" "\\! $(cli "$SPARE_PORT") CLUSTER FAILOVER" \
        "\\! until $(cli "$C_PORT") ROLE | grep -q slave; do sleep 0.05; done" 'SET after'{1..100}' 1'
    assert_equal "$(grep -c '^ok 1 OK;' <<<"$output")" 100
    assert_equal "$(redirects c MOVED)" 1
    wait_until is_in_step c
}

@test "a link outlives the node that its URL names" {
    say "${CLUSTER_URL/$A_PORT/$SPARE_PORT}" "\\! kill -KILL $(server_pid spare)" \
        "\\! $(cli "$C_PORT") CLUSTER FAILOVER TAKEOVER" 'GET {a}n' \
        "\\! while $(cli "$A_PORT") CLUSTER SLOTS | grep -qx $SPARE_PORT; do sleep 0.05; done" \
        '\open' '\open' 'SET {a}n 7'
    assert_lines OK "lost closed node 127.0.0.1:$SPARE_PORT: *" 'lost connect *' 'ok 0' 'ok 1 OK;'
}
