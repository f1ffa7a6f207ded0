#!/usr/bin/env bats
# Which side a hook belongs to, and what a run keeps of it.
# shellcheck disable=SC2154,SC2016 # bats sets stderr; hooks expand their own variables

load common
load sweeps

setup_file() { start_server redis; }

once=(--prepare --table-size 100 --threads 1 --events 5 --repeat 1)

@test "a mistyped label is not taken for an assignment" {
    run loadline run get "old=$REDIS_URL" "new=$REDIS_URL" "${once[@]}" --before-repeat 'nwe=false'
    assert_status 2
    assert_output "did you mean 'new'"
    assert_output 'env nwe=VALUE'
    measure get "$REDIS_URL" "${once[@]}" --before-repeat 'WORD=one sh -c "echo \$WORD >said"'
    assert_equal "$(<said)" one
}

@test "--like runs the hooks of its run, or refuses to go on without one" {
    measure get "$REDIS_URL" "${once[@]}" --label plain --before-repeat 'echo bypass cache >>said'
    measure --like plain "$REDIS_URL"
    assert_equal "$(wc -l <said)" 2

    measure get "$REDIS_URL" "${once[@]}" --label secret --before-repeat ': --password=Hunter2'
    run loadline run --like secret "$REDIS_URL"
    assert_status 2
    assert_output 'had a --before-repeat that is not stored'
    measure --like secret "$REDIS_URL" --before-repeat ': --password=Hunter2'
    run grep -c Hunter2 "$LOADLINE_STORE"
    assert_equal "$output" 0
}

@test "a comparison lists hooks that differ, without their text" {
    measure get "$REDIS_URL" "${once[@]}" --label one --before-repeat ': first'
    measure --like one "$REDIS_URL" --label same
    measure --like one "$REDIS_URL" --label other --before-repeat ': second' --after-repeat true
    run --separate-stderr loadline compare one same other --format json
    assert_json '[.comparisons[] | [.differences[].name]] == [[], ["--before-repeat", "--after-repeat"]]'
    refute_output second
}
