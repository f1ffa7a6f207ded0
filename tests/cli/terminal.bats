#!/usr/bin/env bats
# What a terminal gets: output that fits, colour and progress. Also `edit`.

load common

export LC_ALL=C.UTF-8 TERM=xterm
unset NO_COLOR

# on_terminal COLUMNS ARGUMENT...: sets $raw to what the terminal got, and $output to that without colour.
on_terminal() {
    raw=$(script -qc "stty cols $1; loadline $(printf '%q ' "${@:2}")" /dev/null </dev/null | tr -d '\r')
    output=$(sed -E $'s/\e\\[[0-9;]*m//g' <<<"$raw")
}

assert_fits() { (($(wc -L <<<"$output") <= $1)) || fail "wider than $1:" "$output"; }

figures() { grep -oE -- '[-+]?[0-9]+\.[0-9]+%?' | sort -u; }

two_runs() {
    local label tps
    for label in before:1000 after:700; do
        {
            echo workload,threads,tps
            for tps in 0 1 2 3; do printf 'oltp_read_only,%s\n' "1,$((${label#*:} + tps))" "8,$((4000 + tps))"; done
        } >"${label%:*}.csv"
        loadline import "${label%:*}.csv" >/dev/null
    done
}

@test "every help fits 80 columns, piped too" {
    for command in '' $(loadline --help | awk '/^  [a-z]/ && $1 != "loadline" { print $1 }'); do
        run -0 loadline ${command:+"$command"} --help
        assert_fits 80
    done
    run -0 loadline sysbench oltp_read_write help
    assert_fits 80
    on_terminal 80 run --help
    assert_fits 80
    [[ $output == *Examples:*'Common flags:'*--threads*Load:*--pipeline*'Errors and timeouts:'*--max-tries* ]]
}

@test "-h fits a screen, and says where the rest is" {
    for command in '' $(loadline --help | awk '/^  [a-z]/ && $1 !~ /loadline|sysbench|mysqlslap/ { print $1 }'); do
        run -0 loadline ${command:+"$command"} -h
        assert_fits 80
        (($(wc -l <<<"$output") <= 24)) || fail "longer than a screen:" "$output"
        assert_output --help
    done
    run -0 loadline run -h
    assert_output --threads
    refute_output --pipeline
}

@test "every command takes the common flags" {
    for command in $(loadline --help | awk '/^  [a-z]/ && $1 !~ /loadline|sysbench|mysqlslap/ { print $1 }'); do
        run -0 loadline "$command" -q --color never --store other.db --help
        assert_equal "$(grep -c -- '^  -q, --quiet' <<<"$output")" 1
    done
    two_runs
    assert_silent loadline delete 1 -q
}

@test "results fit the terminal, and keep every figure" {
    fill-nights "$LOADLINE_STORE" 8 1
    fill-store "$LOADLINE_STORE" 'a label that is long, with 全角 letters in it' "6.1.0-$(printf 'long%.0s' {1..30})"
    while read -r width words; do
        read -ra arguments <<<"$words"
        on_terminal "$width" "${arguments[@]}"
        assert_fits "$width"
        assert_output -----
        [[ $words != host ]] || continue
        loadline "${arguments[@]}" >piped
        assert_silent comm -23 <(figures <piped | grep -v '^6\.1$') <(figures <<<"$output")
    done <<'CASES'
80 host
80 list
80 scenarios
80 show latest --histogram --server-cpu
80 show reference
80 compare reference nightly
80 compare 1 6 7 8 9 10 --server-cpu
80 history nightly
60 compare reference nightly
CASES
}

@test "a narrow table says once what its rows share, and a pipe gets whole rows" {
    two_runs
    on_terminal 80 compare before after
    assert_output $'\nworkload: oltp_read_only\n'
    grep -qE '^ +1 +1001.50 +701.50 +1.43 +-30.0% +-[0-9.]+% to -[0-9.]+% +slower$' <<<"$output"
    grep -qE '^all cells ' <<<"$output"
    piped=$(loadline compare before after)
    grep -qE '^oltp_read_only +1 +1001.50 .* slower$' <<<"$piped"
    on_terminal 1000 compare before after
    assert_equal "$output" "$piped"

    loadline edit before --label 6.1.0-18-amd64
    loadline edit after --label 6.1.0-18-amd64+patched
    on_terminal 80 compare 1 2
    assert_output $'\nA = 6.1.0-18-amd64, B = 6.1.0-18-amd64+patched\n'
    grep -qE '^ +threads +tps A +tps B +ratio A/B +change +90% interval +verdict$' <<<"$output"
}

@test "verdicts have colour where it is wanted" {
    two_runs
    red=$'\e[1;31m'
    on_terminal 80 check before after
    [[ $raw == "${red}FAIL"* && $raw == *"${red}slower"* ]]
    on_terminal 80 check before after --color never
    assert_equal "$raw" "$output"
    on_terminal 80 check before after --color always --format csv
    assert_equal "$raw" "$output"
    NO_COLOR=1 on_terminal 80 check before after
    assert_equal "$raw" "$output"
    NO_COLOR=1 run -1 loadline check before after --color always
    assert_output "${red}FAIL"
    run -1 loadline check before after
    refute_output $'\e'
    run -2 loadline list --color sometimes
}

@test "a terminal gets a server's main settings, and the others on request" {
    on_terminal 80 host sandbox:redis
    assert_fits 80
    assert_output maxmemory-policy
    assert_output 'more settings are not shown'
    refute_output hash-max
    on_terminal 80 host sandbox:redis --settings HASH_max
    assert_output hash-max
    refute_output maxmemory-policy
    run -0 loadline host sandbox:redis
    assert_output hash-max
}

@test "progress shows the round, the cell and the load, and --quiet hides it" {
    plan=(run point_select a=sandbox:redis --table-size 100 --threads 2 --warmup 0 --repeat 1)
    on_terminal 80 "${plan[@]}" --time 1.1
    grep -qE 'left +[0-9]+ tps, p95 [0-9.]+ ms' <<<"$output"
    assert_output 'round 1/1, cell 1/1: a oltp_point_select threads=2'

    run -0 --separate-stderr loadline "${plan[@]}" --time 2 --quiet --report-interval 2 --format json
    # shellcheck disable=SC2154 # bats sets it
    told=$(grep -v '^warning: ' <<<"$stderr" | tail -n 1) # a busy host has it measured again
    [[ $told =~ ^'a oltp_point_select threads=2 repeat 1 at 2s: '([0-9]+)' tps, p95 '[0-9.]+' ms, 0 errors'$ ]] || fail "$stderr"
    assert_json ".cells[0].value - ${BASH_REMATCH[1]} | fabs <= 1"
    run -2 loadline "${plan[@]}" --quiet --report-interval 0.5
    assert_output 'whole seconds'
}

@test "edit renames runs and adds notes, and changes nothing else" {
    fill-store "$LOADLINE_STORE" old 6.1
    fill-store "$LOADLINE_STORE" old 6.1
    rest='del(.notes, .run.label, .runs[].label)'
    before=$(loadline show old --format json | jq "$rest")
    run -0 loadline edit old --label new --note 'A <b>backup</b> ran.' --note typo
    assert_output 'edited runs 1, 2'
    loadline edit new --remove-note typo
    assert_equal "$(loadline show new --format json | jq "$rest")" "$before"
    run -0 loadline show new
    assert_output 'Note: A <b>backup</b> ran.'
    refute_output typo
    loadline report new --output page.html
    grep -qF 'A &lt;b&gt;backup&lt;/b&gt; ran.' page.html

    loadline edit 1 --label other
    run -0 loadline edit 2 --label other
    assert_output "'other' now names 2 runs"
}

@test "an edit that is refused changes nothing" {
    run -2 loadline edit 1 --label new
    [[ ! -e $LOADLINE_STORE ]]
    fill-store "$LOADLINE_STORE" old 6.1
    run -2 loadline edit 1
    run -2 loadline edit 1 --label latest
    run -2 loadline edit 1 --note ' '
    run -2 loadline edit 1 9 --label new
    run -2 loadline edit 1 --label new --remove-note missing
    run -0 loadline list --format json
    assert_json '[.runs[].label] == ["old"]'
}

@test "one long value does not pad a piped table" {
    fill-store "$LOADLINE_STORE" old "6.1.0-$(printf 'long%.0s' {1..100})"
    for command in list host; do
        run -0 loadline "$command"
        output=$(grep -- ----- <<<"$output")
        assert_fits 160
    done
}
