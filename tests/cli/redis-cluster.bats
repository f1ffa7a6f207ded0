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
knows_replica() { redis "$1" CLUSTER NODES | grep -q slave; }
is_up() { redis "$1" CLUSTER INFO | grep -q cluster_state:ok; }
is_in_step() { redis "$1" INFO replication | grep -q master_link_status:up; }
redirects() { redis "$1" INFO errorstats | sed -n "s/^errorstat_$2:count=\([0-9]*\).*/\1/p"; }
cli() { echo "REDISCLI_AUTH=secret redis-cli --user app -p $1"; }

on_all() {
    local node
    for node in "${NODES[@]}"; do "$1" "$node" "${@:2}" || return; done
}

setup_file() {
    local node bus earlier=() other
    local -A slots=([a]='0 5460' [b]='5461 10922' [c]='10923 16383')
    for node in "${NODES[@]}"; do
        bus=$(spare_port)
        start_server redis "$node" 'cluster-enabled yes' "cluster-port $bus" \
            'user app on >secret ~* &* +@all' 'masteruser app' 'masterauth secret' \
            'repl-diskless-sync-delay 0' 'cluster-replica-no-failover yes' \
            'rename-command ZINTERCARD UNHEARD'
        [[ $node == spare ]] || redis "$node" CLUSTER ADDSLOTSRANGE "${slots[$node]% *}" "${slots[$node]#* }"
        for other in "${earlier[@]}"; do
            redis "$node" CLUSTER MEET 127.0.0.1 "${other% *}" "${other#* }"
        done
        other=${node^^}_PORT
        earlier+=("${!other} $bus")
    done
    wait_until on_all knows_all
    redis spare CLUSTER REPLICATE "$(node_id c)"

    # News travels within half of this time-out. Afterwards no node is to be taken for dead.
    on_all redis CONFIG SET cluster-node-timeout 1000
    wait_until on_all knows_replica
    on_all redis CONFIG SET cluster-node-timeout 60000
    wait_until on_all is_up
    wait_until is_in_step spare
    export CLUSTER_URL=redis://app:secret@127.0.0.1:$A_PORT
}

setup() {
    common_setup
    on_all redis CONFIG RESETSTAT
}

@test "each command goes straight to the master of its key" {
    local node commands=('SET {a}{b} 1' 'SET {}{b} 1' 'SET x{b 1' 'SET x}{c}y 1' 'SET é 1'
        'EVAL return(1) 1 {a}' 'OBJECT REFCOUNT x}{c}y' 'XREAD COUNT 1 STREAMS {a}s 0'
        'ZUNION 2 {c}1 {c}2' 'EVAL return(1) 0' 'SET '{1..200}' 1')
    say "$CLUSTER_URL" "${commands[@]}"
    assert_equal "$(grep -c '^ok' <<<"$output")" "${#commands[@]}"
    for node in a b c; do
        assert_silent redirects "$node" MOVED
        assert_between "$(redis "$node" DBSIZE)" 50 90
    done
}

@test "a key is found wherever it stands, and an unknown command is redirected only once" {
    local node
    say "$CLUSTER_URL" 'XGROUP CREATE {a}s streams 0 MKSTREAM' 'PFADD {c}p 1' 'PFDEBUG ENCODING {c}p' \
        'XREADGROUP GROUP streams {b} STREAMS {a}s >' "MIGRATE 127.0.0.1 $A_PORT {c}absent 0 1000" \
        'DEL {a}s' 'DEL {c}p' 'UNHEARD 1 '{'{a}','{b}','{c}'}{1..20}
    assert_equal "$(grep -c '^ok' <<<"$output")" 67
    assert_equal "$(for node in a b c; do redirects "$node" MOVED; done)" 1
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

keys_in_all() { echo $(($(redis a DBSIZE) + $(redis b DBSIZE) + $(redis c DBSIZE))); }

@test "prepare, a pipelined run and cleanup span the cluster" {
    local before prepared
    before=$(keys_in_all)
    loadline prepare oltp_insert "$CLUSTER_URL" --table-size 300
    prepared=$(keys_in_all)
    run --separate-stderr loadline run oltp_insert,oltp_read_only "$CLUSTER_URL" --table-size 300 \
        --threads 4 --pipeline 8 --events 500 --repeat 1 --no-reload --format json
    assert_json '[.cells[] | .transactions, .errors] == [500, 0, 500, 0]'
    assert_equal "$(keys_in_all)" $((prepared + 500))
    loadline cleanup oltp_insert "$CLUSTER_URL"
    assert_equal "$(keys_in_all)" "$before"
}

# Back and forth, for as long as the process lives.
shuttle_key() {
    local from=b to=c port
    while is_running "$1"; do
        port=${to^^}_PORT
        redis "$to" CLUSTER SETSLOT $KEY_SLOT IMPORTING "$(node_id "$from")"
        redis "$from" CLUSTER SETSLOT $KEY_SLOT MIGRATING "$(node_id "$to")"
        redis "$from" MIGRATE 127.0.0.1 "${!port}" key 0 60000 AUTH2 app secret
        redis "$to" CLUSTER SETSLOT $KEY_SLOT NODE "$(node_id "$to")"
        redis "$from" CLUSTER SETSLOT $KEY_SLOT NODE "$(node_id "$to")"
        read -r from to <<<"$to $from"
    done
}

key_has_grown() { (($(redis b GET key) > 0)); }

@test "--set changes every master, and puts each back" {
    printf '%s\n' 'EVAL "return 1" 1 {a}' >one.redis
    run -0 loadline run one.redis "$CLUSTER_URL" --threads 1 --events 1 --repeat 1 --set hz=20,30
    for node in a b c; do
        redis "$node" INFO commandstats | grep -q 'config|set'
        assert_equal "$(redis "$node" CONFIG GET hz | tail -n 1)" 10
    done
}

@test "a pipelined run counts exactly while its slot moves" {
    printf '%s\n' 'INCR key' 'GET {b}hit' >count.redis
    redis b SET key 0
    loadline run count.redis "$CLUSTER_URL" --threads 3 --pipeline 4 --events 1000 --rate 1000 \
        --repeat 1 --format json >result.json 3>&- &
    wait_until key_has_grown
    shuttle_key $!
    wait $!
    run cat result.json
    assert_json '.cells[0] | .transactions == 1000 and .failed == 0'
    say "$CLUSTER_URL" 'GET key'
    assert_lines 'ok 1 1000;'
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
