#!/usr/bin/env bats
# The file of --config, as people write it.

load common

plan() {
    printf '%b' "$1" >plan.ini
    run --separate-stderr loadline run --config plan.ini mixed sandbox:redis --dry-run --format json
}

@test "line ends, quotation marks and comments after a number leave the plan as it is" {
    for text in '# A run.\rthreads = 2,4\rtime = 5s\r[define]\rread_pct = 10\r' \
        'threads = "2,4"\ntime = 5s ; each\n[define] # ours\nread_pct = 10 # few' \
        "  ; A run.\nthreads = '2,4' # both\n\ttime = 5s\n[define]\nread_pct = \"10\""; do
        plan "$text"
        assert_json '[.cells[] | [.threads, .params.read_pct]] == [[2, 10], [4, 10]] and .flags.time == "5s"'
    done
}

@test "a label loses its quotation marks, and a command keeps all that it has" {
    printf '%s\n' 'label = "night #1" # shown' "server-shell = sh -c 'touch ran ; eval \"\$0\"'" 'threads = 1' \
        'events = 5' 'repeat = 1' 'table-size = 10' >plan.ini
    run --separate-stderr loadline run --config plan.ini get sandbox:redis --format json
    assert_json '.run.label == "night #1"'
    [[ -e ran ]]
}

@test "what is unclear in the file is refused with its line" {
    while IFS='|' read -r text message; do
        plan "$text"
        assert_status 2
        assert_output "$message"
    done <<'CASES'
[quick]\nthreads = 2\n\n[overnight]\nthreads = 64|plan.ini:5: the sections [quick] and [overnight] both set threads
time = 5s\nlabel = nightly # shown|plan.ini:2: the value of label may end in a comment
[define]\nvalue_pattern = a ; b|plan.ini:2: the value of value_pattern may end in a comment
\ntime = 5s;each|plan.ini:2: --time: '5s;each' is not a duration
time = 5s\nthreads = 2,\xc2\xa04|plan.ini:2: this line has a no-break space
My plan\ntime = 5s|plan.ini:1: this line is none of
\n\ntreads = 4|plan.ini:3: unknown flag
CASES
    plan '[quick]\nthreads = 2\n[overnight]\ntime = 1h'
    assert_output 'all of them make one plan'
}
