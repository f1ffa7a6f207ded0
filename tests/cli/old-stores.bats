#!/usr/bin/env bats
# Stores that earlier releases wrote. store-0.1.0.jsonl is what that release printed for each run.

load common

fixtures=$LOADLINE_SOURCE/tests/fixtures

# Prints the path of each value that the release printed and that now is missing or different.
changed_figures() {
    local id
    for id in 1 2 3 4 5; do loadline show "$id" --format json "$@"; done >now.json
    jq -nc --slurpfile old "$fixtures/store-0.1.0.jsonl" --slurpfile new now.json '
        [$new | tostream] as $now | ([$now[] | select(length == 2) | {key: tojson, value: true}] | from_entries) as $has
        | $old | tostream | select(length == 2 and ($has[tojson] | not)) | .[0]'
}

@test "a store of release 0.1.0 gives the same figures: read, upgraded and exported" {
    sqlite3 loadline.db <"$fixtures/store-0.1.0.sql"
    cp loadline.db before.db
    assert_silent changed_figures
    loadline export 1 2 3 4 5 --output copy.db
    assert_silent changed_figures --store copy.db
    cmp loadline.db before.db

    fill-store loadline.db new 6.1
    assert_equal "$(sqlite3 loadline.db 'PRAGMA user_version')" 2
    assert_silent changed_figures

    sqlite3 loadline.db 'UPDATE repeats SET reads = reads + 1 WHERE cell_id = 1 AND number = 0'
    run changed_figures
    assert_output '[0,"cells",0,"repeats",0,"reads"]'
}

@test "a store of version 2 opens, with its counters, settings and boots" {
    sqlite3 loadline.db <"$fixtures/store-v2.sql"
    run loadline show 1 --format json
    assert_json '.server.settings == {hz: "10"} and .cells[0].settings == {appendonly: "no"}'
    assert_json '.cells[0].repeats[0] | [.value, .boot, .usage.warmup_s] == [100.5, "b1", 2]'
    assert_json '.cells[0].repeats[0].counters | from_entries | [.a, has("b"), has("c"), .e] == [300, false, false, 2]'
}
