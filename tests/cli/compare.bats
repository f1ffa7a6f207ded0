#!/usr/bin/env bats
# compare and check, on stored runs and on a live server.
# shellcheck disable=SC2154 # bats sets output, lines and stderr

load common

# stored LABEL TPS...: a cell for each TPS, at 1, 2... threads. Commas part a cell's repeats.
stored() {
    local label=$1 threads=0 cell tps
    shift
    {
        echo bp,workload,threads,tps
        for cell; do
            threads=$((threads + 1))
            for tps in ${cell//,/ }; do echo "1G,oltp_read_only,$threads,$tps"; done
        done
    } >table.csv
    loadline import table.csv --label "$label" >/dev/null 2>&1
}

@test "compare prints ratios, changes and the all-cells row, and exits 0 on a regression" {
    stored old 1000 2000 4000
    stored new 800 1640 3120
    run -0 loadline compare old new --format markdown
    output=$(tr -s ' ' <<<"$output")
    assert_output '| bp | workload | threads | tps old | tps new | ratio old/new |'
    assert_output '| 1G | oltp_read_only | 2 | 2000.00 | 1640.00 | 1.22 | -18.0% |'
    assert_output '| all cells | | | | 1.250 | -20.0% | -23.3% to -16.6% | slower |'
    assert_output 'the all-cells row decides alone'

    run -0 loadline compare old new --kept
    assert_output '78.0%'
    run -0 loadline compare old new --format csv
    assert_equal "${#lines[@]}" 4
    assert_output '1G,oltp_read_only,1,,1000,800,1.25,'
    run -0 loadline compare old new --format json
    assert_json '.reference == "old" and (.comparisons[0] | .candidate == "new" and .verdict == "fail")'
    assert_json '.comparisons[0].rows[0] | [.threads, .buffer_pool_bytes, .reference, .candidate,
        .ratio, .change_pct, .interval_pct, .verdict] == [1, 1073741824, 1000, 800, 1.25, -20, null, "unclear"]'
}

@test "check gives each verdict its exit status and opens with it" {
    stored old 100,101,99 200,202,198
    stored same 100,99,101 201,200,199
    stored slow 100,99,101 160,161,159
    stored noisy 100,99,101 190,210,195
    stored partial 100,99,101
    run -0 loadline check old same
    [[ ${lines[0]} == 'PASS: same '* ]]
    run -1 loadline check old slow
    [[ ${lines[0]} == 'FAIL: slow '* ]]
    run -0 loadline check old slow --tolerance 25%
    run -4 loadline check old noisy
    assert_output 'repeats a side would settle it'
    run -3 loadline check old partial
    assert_output 'partial lacks oltp_read_only, 2 threads'
    run -0 loadline compare old partial

    run -1 --separate-stderr loadline check old slow --format junit
    assert_equal "$(xmllint --xpath 'concat(//@tests, " ", //@failures, " ", count(//failure))' - <<<"$output")" '3 2 2'
}

@test "the first line is short, and names the row that decided the verdict" {
    stored old 100,101,99 200,202,198 400,404,396
    stored mixed 150,151,149 160,161,159 600,604,596
    run -1 loadline check old mixed
    assert_equal "${lines[0]}" 'FAIL: mixed is slower than old: tps -20.0% in oltp_read_only, 2 threads, bp 1G.'
    [[ ${lines[2]} == 'Over all cells: tps +21.6%, 90% interval '* ]]

    # The cell with the lowest mean is within the tolerance. The noisy one may not be.
    stored noisy 98,99,97 180,230,205 400,404,396
    run -4 loadline check old noisy
    [[ ${lines[0]} == 'INCONCLUSIVE: '*'tps +2.5% (at worst -'*'%) in oltp_read_only, 2 threads, bp 1G.' ]]

    stored once 100 200 400
    stored lower 80 164 312
    run -1 loadline check once lower
    assert_equal "${lines[0]}" 'FAIL: lower is slower than once: tps -20.0% over all cells.'
    stored partial 100,99,101 200,202,198
    run -3 loadline check old partial
    assert_equal "${lines[0]}" 'INVALID: partial lacks oltp_read_only, 3 threads, bp 1G.'

    long=$(printf 'long%.0s' {1..15})
    stored "$long" 100,101,99 160,161,159 400,404,396
    run -1 loadline check old "$long"
    assert_equal "${lines[0]}" 'FAIL: tps -20.0% in oltp_read_only, 2 threads, bp 1G.'
    assert_output "Judged: $long (run 7) against old (run 1)."

    fill-nights nights.db 4
    run -0 loadline check 1 2 --store nights.db --tolerance 50
    assert_equal "$(grep -o 'kernel 6.1.0' <<<"$output" | wc -l)" 1
}

@test "advice is given only where it applies" {
    fill-nights loadline.db 4
    sqlite3 loadline.db "UPDATE runs SET server = json_object('version', '11.' || id)"
    run -0 loadline compare 1 2
    assert_output 'server version'
    refute_output 'More than the kernel'

    printf '%s\n' workload,threads,tps,p99_ms get,1,{100,101,99},1 >old.csv
    printf '%s\n' workload,threads,tps,p99_ms get,1,{50,51,49},1 >new.csv
    for file in old new; do loadline import $file.csv >/dev/null; done
    run -0 loadline compare old new --metric p99
    assert_output 'Add tps to --metric'
    run -0 loadline compare old new --metric tps,p99
    refute_output 'Add tps to --metric'

    run -0 loadline run read_only sandbox:mysql --table-size 60000 --buffer-pool 6M,64M --threads 2 \
        --time 0.3s --warmup 0 --repeat 1 --label pools
    run -0 loadline compare pools --across bp
    assert_output hit_rate
    refute_output 'hit rates differ'
    refute_output --prewarm
}

@test "two kinds of server get a table, and no verdict or advice" {
    run -0 loadline run point_select my=sandbox:mysql pg=sandbox:pgsql --table-size 100 --threads 1 \
        --time 0.3s --warmup 0 --repeat 2
    run -0 loadline compare my pg
    assert_output 'ratio my/pg'
    assert_output 'The servers differ (MariaDB and PostgreSQL)'
    refute_output INVALID
    refute_output --like
    loadline report my pg --output report.md
    run -1 grep INVALID report.md
    run -3 loadline check my pg
    assert_equal "${lines[0]}" 'INVALID: The servers differ (MariaDB and PostgreSQL).'
}

@test "several candidates share a reference, and each pair has its own" {
    stored a-old 100 200
    stored a-new 50 100
    stored b-old 1000 2000
    stored b-new 800 1600
    run -0 loadline compare a-old a-new b-new --format json
    assert_json '[.comparisons[].rows[0].ratio] == [2, 0.125]'
    run -0 loadline compare --pairs a-old a-new b-old b-new --kept
    output=$(tr -s ' ' <<<"$output")
    assert_output 'all cells 50.0% fail 80.0% fail'
    run -2 loadline compare --pairs a-old a-new b-old
}

@test "a candidate is never judged against itself" {
    stored nightly 100,101,99
    run -3 loadline check nightly latest
    assert_output 'against itself'
    stored nightly 90,91,89
    run -1 loadline check nightly latest --format json
    assert_json '.comparisons[0] | .rows[0].reference == 100 and [.sides[].runs] == [[1], [2]]'
}

@test "kernels are named, and never pooled" {
    fill-nights loadline.db 4
    run -0 loadline compare reference kernel:6.1.2 --tolerance 50
    assert_output 'kernel:6.1.2 (2 runs, kernel 6.1.2) against reference (5 runs, kernel 6.1.0)'
    assert_output 'PASS: kernel:6.1.2 is at most 50% slower: tps '
    assert_output 'More than the kernel differs: microcode.'
    refute_output 'a reboot alone'
    run -3 loadline compare reference nightly
    assert_output 'kernel 6.1.1'
    assert_output 'kernel 6.1.2'
}

@test "what cannot be compared is refused with its cause" {
    stored old 100 200
    stored new 100 201
    printf 'workload,threads,tps\nmixed,1,5\n' >other.csv
    loadline import other.csv --label other
    run -3 loadline compare old other
    assert_output 'no cell in common'
    run -3 loadline check old new --metric p99
    assert_output 'no cell has a p99 latency'
    run -2 loadline check old new --metric p42
    run -2 loadline check old new --tolerance 100
    run -2 loadline check old new --repeat 3
    assert_output '--repeat is for measuring a URL'
    run -2 loadline check old nwe
    run -2 loadline check old sandbox:redis
    assert_output 'old holds no plan'
}

@test "labels stay text in Markdown, CSV and XML" {
    stored '<b>' 100 200
    stored '=1+1' 100 201
    run -0 loadline compare '<b>' '=1+1' --format markdown
    refute_output '<b>'
    assert_output '&lt;b&gt;'
    run -0 loadline compare '<b>' '=1+1' --format csv
    assert_output ",<b>,'=1+1,"
    run -0 loadline check '<b>' '=1+1' --format junit
    output=$(xmllint --xpath 'string(//testsuite/@name)' - <<<"$output")
    assert_output 'against <b> (run 1'
}

@test "check tops up no cell that is ok, and warns first of a thin reference" {
    loadline run point_select sandbox:redis --label plain --table-size 100 --threads 1 \
        --time 100ms --warmup 0 --repeat 1
    run --separate-stderr loadline check plain sandbox:redis --label plain --metric p50 \
        --tolerance 1000000000 --no-control --format json
    assert_output 'the reference has one repeat'
    assert_output "run 2 has the reference's label"
    assert_json '.comparisons[0] | [.sides[].runs] == [[1], [2]]
        and (.rows[0] | .verdict == "ok" and .unit == "ms" and [.sides[].repeats] == [1, 5])'
}

@test "a few kernel options that differ are listed, and many only with --why" {
    stored old 100,101
    stored new 100,101
    configure() {
        sqlite3 "$LOADLINE_STORE" "UPDATE runs SET hosts = json_object('server', json_object('kernel', '6.1',
            'kernel_config', '$(printf "OPTION%d=$2\n" $(seq "$3"))')) WHERE label = '$1'"
    }
    configure old n 21
    configure new y 20
    run -0 loadline compare old new
    assert_output CONFIG_OPTION20
    configure new y 21
    run -0 loadline compare old new
    assert_output "21 options of the kernel's configuration differ"
    refute_output CONFIG_OPTION
    run -0 loadline compare old new --why
    assert_output CONFIG_OPTION21
}
