#!/usr/bin/env bats
# Debian's servers beside the current ones.

load ../cli/common
load ../cli/sweeps

@test "two versions of a server are compared in one command" {
    measure get "old=sandbox:redis?program=$(PATH=$DEBIAN_PATH command -v redis-server)" \
        "new=sandbox:redis?program=$(command -v valkey-server)" --threads 1 --time 50ms --warmup 0 --repeat 2
    assert_json '.comparisons[0] | .rows[0].ratio > 0 and any(.differences[]; .name == "server version")'
}

@test "MySQL takes a dynamic and a static setting" {
    echo 'SELECT 1 FROM DUAL WHERE @@sync_binlog = 5 AND @@innodb_read_io_threads = 3' >both.sql
    measure both.sql "sandbox:mysql?program=$(command -v mysqld)" --threads 1 --events 1 --repeat 1 \
        --set sync_binlog=5,6 --set innodb_read_io_threads=3
    assert_json '.server.product == "MySQL" and [.cells[].hits] == [1, 0]'
}

@test "MySQL tells that commits wait for their sync" {
    measure update_non_index "sandbox:mysql?program=$(command -v mysqld)" --table-size 1000 --threads 8 --time 0.9 \
        --warmup 0 --repeat 1 --set innodb_flush_log_at_trx_commit=1
    assert_json '.cells[0].repeats[0].counters | from_entries | .["wait.syncs.commit_us"] > 0 and (has("other_clients") | not)'
}
