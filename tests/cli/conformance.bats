#!/usr/bin/env bats
# One suite, tests/tools/conformance.c, for every driver.

load common

conforms() {
    start_server "$1" db "${@:2}"
    conformance "$DB_URL?socket=$DB_SOCKET" 'test_a_large*'
    conformance "$DB_URL?socket=$DB_SOCKET" 'test_the_server*'
    conformance "$DB_URL"
}

@test "the MySQL driver conforms" {
    conforms mysql 'max_connections = 20' 'innodb_buffer_pool_size = 128M' \
        'character_set_server = utf8mb4'
}

@test "the PostgreSQL driver conforms" {
    conforms pgsql 'max_connections = 20' 'shared_buffers = 128MB' 'deadlock_timeout = 50ms'
}

@test "the Redis driver conforms" {
    conforms redis 'maxclients 20' 'maxmemory 128mb'
}
