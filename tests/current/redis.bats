#!/usr/bin/env bats
# The Redis driver built on hiredis 1.x, against Valkey.

load ../cli/common
load ../cli/links

setup_file() {
    # A sandbox takes the first redis-server on PATH.
    mkdir "$BATS_FILE_TMPDIR/bin"
    ln -s "$(command -v valkey-server)" "$BATS_FILE_TMPDIR/bin/redis-server"
    export PATH=$BATS_FILE_TMPDIR/bin:$PATH
}

@test "the driver conforms on Valkey, and names it" {
    start_server redis db 'maxclients 20' 'maxmemory 128mb'
    conformance "$DB_URL"
    say "${DB_URL/redis/valkey}" '\describe'
    assert_json ".product == \"Valkey\" and .version == \"$(valkey-server --version | grep -oP 'v=\K\S+')\""
}
