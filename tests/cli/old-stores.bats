#!/usr/bin/env bats
# Stores that earlier releases wrote. store-RELEASE.jsonl is what that release printed for each run.

load common

fixtures=$LOADLINE_SOURCE/tests/fixtures

# Prints the path of each value that the release printed and that now is missing or different.
changed_figures() {
    local id printed=$fixtures/store-$1.jsonl
    for id in $(jq .run.id "$printed"); do loadline show "$id" --format json "${@:2}"; done >now.json
    jq -nc --slurpfile old "$printed" --slurpfile new now.json '
        [$new | tostream] as $now | ([$now[] | select(length == 2) | {key: tojson, value: true}] | from_entries) as $has
        | $old | tostream | select(length == 2 and ($has[tojson] | not)) | .[0]'
}

opens_whole() {
    local ids
    read -ra ids < <(jq .run.id "$fixtures/store-$1.jsonl" | xargs)
    sqlite3 loadline.db <"$fixtures/store-$1.sql"
    cp loadline.db before.db
    assert_silent changed_figures "$1"
    loadline export "${ids[@]}" --output copy.db
    assert_silent changed_figures "$1" --store copy.db
    cmp loadline.db before.db

    fill-store loadline.db new 6.1
    assert_equal "$(sqlite3 loadline.db 'PRAGMA user_version')" 3
    assert_silent changed_figures "$1"

    sqlite3 loadline.db 'UPDATE repeats SET reads = reads + 1 WHERE cell_id = 1 AND number = 0'
    run changed_figures "$1"
    assert_output '[0,"cells",0,"repeats",0,"reads"]'
}

@test "a store of release 0.1.0 gives the same figures: read, upgraded and exported" {
    opens_whole 0.1.0
}

@test "so does a store of release 0.2.0" {
    opens_whole 0.2.0
}

@test "so does a store of release 0.3.0" {
    opens_whole 0.3.0
}

@test "--like draws the values that release 0.2.0 drew" {
    start_server redis
    sqlite3 loadline.db <"$fixtures/store-0.2.0.sql"
    loadline run --like draws "$REDIS_URL"
    assert_equal "$(redis redis LRANGE drawn 0 -1 | xargs)" \
        '703140-185 611339-601 135470-48 877703-341 512029-36 603468-419 425521-43 105192-976'
}

@test "a run of release 0.1.0 has that release's defaults, where it is read and where it is imported" {
    sqlite3 old.db <"$fixtures/store-0.1.0.sql"
    sqlite3 old.db "UPDATE runs SET local = json_set(local, '\$.original_pool_bytes', 1024) WHERE id = 1"
    loadline import old.db
    for store in old.db loadline.db; do
        run loadline show old --format json --store "$store"
        assert_json '.plan.options == {time: "0.2s", events: "none", warmup: "0s", turn: "off", prewarm: "on",
            reload: "off", loops: "2", cpus: "none", timeout: "60s", "connect-timeout": "10s", "outage-limit": "60s",
            "max-tries": "100", "retry-on": "none", drain: "1s", "count-late": "off"}'
        assert_json '.server.overridden_settings | any(. == "max_connections")'
    done
    loadline edit 1 --note kept --store old.db
    run sqlite3 old.db 'SELECT local FROM runs WHERE id = 1'
    assert_json '.undo == {innodb_buffer_pool_size: {scope: 0, kind: "buffer-pool", was: ["1024"]}}'
}

@test "a store of version 2 opens, with its counters, settings and boots" {
    sqlite3 loadline.db <"$fixtures/store-v2.sql"
    run loadline show 1 --format json
    assert_json '.server.settings == {hz: "10"} and .cells[0].settings == {appendonly: "no"}'
    assert_json '.cells[0].repeats[0] | [.value, .boot, .usage.warmup_s] == [100.5, "b1", 2]'
    assert_json '.cells[0].repeats[0].counters | from_entries | [.a, has("b"), has("c"), .e] == [300, false, false, 2]'
}

@test "an undo record of 0.2 gets the kind of each change" {
    sqlite3 loadline.db <"$fixtures/store-v2.sql"
    sqlite3 loadline.db "UPDATE runs SET local = '{\"undo\": {\"a\": {\"is_pool\": true}, \"b\": {\"is_pool\": false}}}'"
    loadline edit 1 --note kept
    run sqlite3 loadline.db 'SELECT local FROM runs WHERE id = 1'
    assert_json '.undo == {a: {kind: "buffer-pool"}, b: {kind: "set"}}'
}
