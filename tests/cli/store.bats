#!/usr/bin/env bats
# The store under stress, and moving runs between stores.

load common

query() { sqlite3 -cmd '.timeout 60000' "${2:-loadline.db}" "$1"; }
ids() { loadline list --format json "$@" | jq -c '[.runs[].id]'; }

# Root may write anywhere until it gives that up.
unprivileged() {
    if ((EUID == 0)); then setpriv --bounding-set=-dac_override "$@"; else "$@"; fi
}

@test "reading creates no store" {
    run --separate-stderr loadline list --format json
    assert_json '. == {runs: []}'
    run loadline delete 1
    assert_status 2
    assert_output 'holds no runs'
    [[ ! -e loadline.db ]]
}

@test "two processes write one store" {
    fill-store loadline.db a 6.1 25 >/dev/null &
    local other=$!
    fill-store loadline.db b 6.1 25 >/dev/null
    wait "$other"
    run loadline list --format json
    assert_json '[.runs[].repeat_count] == [25, 25]'
}

@test "a killed writer leaves every repeat that it finished" {
    fill-store loadline.db a 6.1 100000 >progress &
    local writer=$!
    wait_until grep -qx 5 progress
    kill -KILL "$writer"
    wait "$writer" || true
    local finished
    finished=$(tail -1 progress)
    run loadline show 1 --format json
    assert_json '.run.complete == false and all(.cells[0].repeats[]; .series.tps == [990, 0])'
    assert_between "$(jq '.cells[0].repeats | length' <<<"$output")" "$finished" $((finished + 1))
    assert_equal "$(query 'PRAGMA integrity_check')" ok
}

@test "a full disk fails the write and keeps the rest" {
    fill-store loadline.db a 6.1
    run --separate-stderr prlimit --fsize=100000 fill-store loadline.db b 6.1 1000
    assert_status 3
    assert_output 'is the disk full?'
    assert_equal "$(loadline list --format json | jq -c '[.runs[].repeat_count]')" "[3,${lines[-1]}]"

    cp loadline.db before.db
    { echo workload,threads,tps && seq -f 'w,%g,5' 500; } >big.csv
    run prlimit --fsize=100000 loadline import big.csv --label big
    assert_status 3
    assert_output 'nothing was imported'
    assert_equal "$(query .dump)" "$(query .dump before.db)"
}

@test "a read-only store in a read-only folder can be read, and refuses a writer at once" {
    mkdir frozen
    fill-store frozen/s.db a 6.1
    chmod a-w frozen/s.db frozen
    run unprivileged loadline show a --store frozen/s.db --format json
    local shown=$output
    run unprivileged fill-store frozen/s.db b 6.1 0
    chmod u+w frozen
    assert_status 3
    assert_output 'writing needs permission'
    assert_equal "$(jq '.cells[0].value' <<<"$shown")" 1050
}

@test "a file that is no store, or a newer one, is named and left alone" {
    printf 'workload,threads,tps\nw,1,5\n' >a.csv
    echo 'my notes, which are precious' >text.db
    printf x >byte.db
    query 'CREATE TABLE runs (distance)' other.db
    fill-store newer.db a 6.1
    head -c 10000 newer.db >cut.db
    query 'PRAGMA user_version = 99' newer.db
    sha256sum ./*.db >sums
    for each in 'text:not a loadline store' 'byte:not a loadline store' "other:another program's" \
        'newer:version 99' 'cut:malformed'; do
        for command in list 'import a.csv'; do
            # shellcheck disable=SC2086
            run loadline $command --store "${each%%:*}.db"
            assert_status 2
            assert_output "${each#*:}"
        done
    done
    sha256sum --quiet -c sums
}

@test "delete removes all that it names or nothing, and ids are not used again" {
    for label in a b a; do fill-store loadline.db $label 6.1; done
    run -2 loadline delete a missing
    run -2 loadline delete kernel:
    assert_equal "$(ids)" '[1,2,3]'
    loadline delete a 3
    assert_equal "$(query 'SELECT count(*) FROM details')" 3
    fill-store loadline.db c 6.1
    assert_equal "$(ids)" '[2,4]'
}

@test "runs travel between stores whole, once, and without their hooks" {
    fill-store loadline.db a 6.1
    fill-store loadline.db b 6.1
    loadline export a --output out.db
    loadline export a 1 --output out.db
    assert_equal "$(ids --store out.db)" '[1]'
    grep -q private-hook loadline.db
    run -1 grep -q private-hook out.db

    run -0 --separate-stderr loadline import out.db --store central.db --format json
    assert_equal "$output" "$(loadline show a --format json)"
    run loadline import loadline.db --store central.db --label both
    assert_output 'runs added: 1, brought up to date: 0, already there: 1'
    assert_output 'keep their own labels'
    run -1 grep -q private-hook central.db

    loadline import out.db --store renamed.db --label db1
    assert_equal "$(ids db1 --store renamed.db)" '[1]'
    run loadline export a --output ./loadline.db
    assert_status 2
}

@test "list marks an emulated run in CSV too" {
    fill-store loadline.db real 6.1
    fill-store loadline.db guest 6.1
    query "UPDATE runs SET hosts = json_set(hosts, '\$.server.accelerator', 'tcg') WHERE id = 2"
    assert_equal "$(loadline list --format csv | tr -d '\r' | sed 's/.*,//' | paste -sd,)" accelerator,,tcg
}
