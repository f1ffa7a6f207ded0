#!/usr/bin/env bats
# --rate max, on a server whose capacity is known: each connection is held for a fixed time.
load common

setup_file() { start_server pgsql; }

setup() {
    common_setup
    echo 'SELECT pg_sleep(0.04);' >slow.sql
    plan=(slow.sql "$PGSQL_URL" --threads 8 --time 400ms --warmup 0 --repeat 1 --arrivals even)
}

@test "the search finds a rate that the server holds, and keeps every step" {
    run --separate-stderr loadline run "${plan[@]}" --rate max --require 'P50 < 0.2s' --format json
    assert_status 0
    assert_json '.cells[0] | .rate == null and .require == "p50<200ms" and .unit == "tps" and
        .value > 20 and .value <= 210 and (.warnings | index("few_connections") != null) and
        (.repeats[0] | .steps[0].rate == null and .steps[-1].rate == .value and
            .steps[-1].broke == null and (.steps | length >= 4 and length <= 20))'
    run loadline show latest
    assert_output 'met: the knee'
    assert_output 'raise --threads'
    loadline report latest -o page.html
    grep -q 'Latency against rate</h2>' page.html

    run --separate-stderr loadline run --like latest "$PGSQL_URL" --dry-run --format json
    assert_json '.cells[0].require == "p50<200ms"'
    run --separate-stderr loadline run --like latest "$PGSQL_URL" --rate 5 --dry-run --format json
    assert_json '.cells[0].require == null and .flags.require == null'

    # Capacity is what a comparison judges, and it survives a trip through CSV.
    loadline show latest --format csv >steps.csv
    loadline import steps.csv --label copy
    run --separate-stderr loadline compare 1 copy --format json
    assert_json '.comparisons[0].rows[0] | .require == "p50<200ms" and .metric == "value"'
}

@test "a bound that no rate meets ends the search at once, and says so" {
    run loadline run "${plan[@]}" --rate max --require 'p99<1ms'
    assert_status 1
    assert_output 'no rate met the bounds'
    run --separate-stderr loadline show latest --format json
    assert_json '.cells[0] | .value == 0 and (.repeats[0].steps | length == 2 and .[1].broke == "p99<1ms")'
}

@test "a short step lasts until it holds enough transactions for its percentile" {
    run -1 --separate-stderr loadline run "${plan[@]}" --time 1.5 --rate max --require 'p99<1ms' --format json
    assert_json '[.cells[0].repeats[0].steps[].seconds] == [1, 1.5]'
}

@test "a search needs a latency to stay under, a time, and a scenario without think times" {
    run loadline run "${plan[@]}" --rate max --require 'tps>5'
    assert_status 2
    assert_output "such as --require 'p99<5ms'"
    run loadline run "${plan[@]}" --rate max --require 'p99<5ms' --events 10
    assert_status 2
    run loadline run order_entry "$PGSQL_URL" -D waits=on --rate 5 --dry-run
    assert_status 2
    assert_output 'think times'
}
