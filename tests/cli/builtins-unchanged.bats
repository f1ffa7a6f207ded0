#!/usr/bin/env bats
# A run of a built-in scenario stays comparable with one that release 0.1.0 stored. The fixture is
# what that release answered; a built-in that must grow puts the new lines after `\digest off`.
load common

# A line for each cell, with what names it, and a checksum of the statements that one seed gives.
describe() {
    local plan=(run "$2" "sandbox:$1" --threads 2 --seed 7)
    loadline "${plan[@]}" --dry-run --format json |
        jq -Sr --arg driver "$1" '.cells[] | "\($driver) \(.workload) \(.scenario_digest) \(.params)"' |
        sed 's/"//g'
    echo "$1 - $(loadline "${plan[@]}" --print 20 | sha256sum | cut -d' ' -f1)"
}

@test "the built-ins of 0.1.0 keep their digests, parameters and statements" {
    local fixture=$LOADLINE_SOURCE/tests/fixtures/builtins-0.1.0.txt driver
    for driver in mysql pgsql redis; do
        describe $driver "$(awk -v d=$driver '$1 == d && $2 != "-" { print $2 }' "$fixture" | paste -sd,)"
    done >now.txt
    diff "$fixture" now.txt
}

@test "what follows 'digest off' names a cell only by a parameter that is not at its default" {
    mkdir new
    echo 'SELECT 1;' >one.sql
    printf '%s\n' '\digest off' '\param twice off' '\if :twice' 'SELECT 2;' '\endif' '\digest on' \
        'SELECT 1;' >new/one.sql
    cells() { loadline run "$@" sandbox:pgsql --threads 1 --dry-run --format json | jq -c .cells; }
    assert_equal "$(cells new/one.sql)" "$(cells one.sql)"
    assert_equal "$(cells new/one.sql -D twice=on | jq -c '.[0].params')" '{"twice":true}'
    echo 'SELECT 3;' >>new/one.sql
    assert_equal "$(jq -n "$(cells new/one.sql) != $(cells one.sql)")" true
}
