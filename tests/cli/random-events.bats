#!/usr/bin/env bats
# A few seeds of scripts/random-events. Together they have each kind of event.

load common

@test "a sweep stays true through a random event, on each server" {
    local range pids=()
    for range in 'mysql 3 4' 'pgsql 5 6' 'redis 7 10'; do
        # shellcheck disable=SC2086 # the words are to be split
        env -u BATS_TEST_NAME "$LOADLINE_SOURCE/scripts/random-events" $range 3>&- &
        pids+=($!)
    done
    for pid in "${pids[@]}"; do wait "$pid"; done
}
