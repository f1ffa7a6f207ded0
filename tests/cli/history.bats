#!/usr/bin/env bats
# history and report, on nights that fill-nights makes up.
# shellcheck disable=SC2154 # bats sets output, lines and stderr

load common

setup_file() { fill-nights "$BATS_FILE_TMPDIR/nights.db" 100; }

setup() {
    common_setup
    cp "$BATS_FILE_TMPDIR/nights.db" loadline.db
}

@test "history finds the step, says what changed then, and tells drift apart" {
    run -0 loadline history nightly --reference reference --format json
    assert_json '(.runs | length) == 100 and (.cells[0].values | length) == 100'
    assert_json '.cells[0].steps | length == 1 and (.[0] | .run == 56 and .worse
        and (.change_pct + 5 | fabs) < 1 and [.differences[].name] == ["kernel", "microcode"])'
    assert_json '[.cells[2:][].steps[]] == []'
    assert_json '[.cells[] | select(.drifts) | .threads] == [2]'
    assert_between "$(jq '.cells[1].change_pct' <<<"$output")" -12 -8

    run -0 loadline history nightly
    assert_output 'Step at run 56'
    assert_output 'Since run 55, kernel went from 6.1.1 to 6.1.2.'
    [[ ${lines[3]} == *█*▁* ]]
    run -0 loadline history --format csv
    assert_equal "${#lines[@]}" $((1 + 105 * 36))
}

@test "history says when there is nothing to follow" {
    run -2 loadline history nightyl
    assert_output "did you mean 'nightly'"
    run -2 loadline history --store empty.db
    assert_output 'holds no complete run'
    run -3 loadline history 6 --metric p99
    assert_output 'p99'
}

@test "a browser shows every part of the report, and labels stay text" {
    printf 'bp,workload,threads,tps\n100G,oltp_read_only,1,400\n' >one.csv
    loadline import one.csv --label '<script>alert(1)</script>'
    loadline report reference 105 latest --history nightly --output report.html
    run -1 grep -Ei '<script|<link|<img|https?:|url\(|@import|\b(nan|inf)\b' report.html

    local flags=(--headless --disable-gpu --disable-quic --no-first-run --disable-sync
        --disable-background-networking --disable-component-update --user-data-dir="$PWD/profile")
    ((EUID != 0)) || flags+=(--no-sandbox)
    chromium "${flags[@]}" --dump-dom "file://$PWD/report.html" >dom.html 2>chromium.log
    found() { xmllint --html --xpath "$1" dom.html 2>/dev/null; }
    assert_equal "$(found 'string(//h1)')" 'nightly, <script>alert(1)</script> against reference'
    assert_equal "$(found 'string((//*[@id="verdict"]//strong)[2])')" INVALID
    assert_equal "$(found 'count(//*[@id="ratios"]//td)')" 37
    assert_equal "$(found 'count(//*[@id="threads"]//figure)')" 6
    assert_equal "$(found 'count(//*[@id="threads"]//path[@class="bar"])')" 72
    for part in latency seconds history; do
        assert_equal "$(found "count(//*[@id='$part']//figure)")" 36
    done
    assert_equal "$(found 'count((//*[@id="history"]//figure)[1]//path[@class="event"])')" 1
    assert_equal "$(found 'count((//*[@id="tables"]//table)[1]/tbody/tr)')" 37
}

@test "report of one run has no verdict, and never writes over the store" {
    loadline report 6 --output one.html
    run -1 grep -c 'id="verdict"\|id="latency"' one.html
    grep -q 'id="threads"' one.html
    run -2 loadline report 6
    assert_output '--output'
    run -2 loadline report 6 --output ./loadline.db
    cmp loadline.db "$BATS_FILE_TMPDIR/nights.db"
    run -3 loadline report 6 --output missing/one.html
    assert_output 'missing/one.html'
}
