#!/usr/bin/env bats
# Mistakes and plans, which need no server.

load common

@test "each mistake exits 2 and is named" {
    while IFS='|' read -r words expected; do
        read -ra arguments <<<"$words"
        run loadline "${arguments[@]}"
        assert_status 2
        assert_output "$expected"
    done <<'CASES'
rnu|did you mean 'run'
run point_select sandbox:mysql --thread 4|did you mean '--threads'
run point_select sandbox:mysql --threads|--threads needs a value
run point_select sandbox:mysql --prewarm=yes|--prewarm takes no value
run point_selekt sandbox:mysql|oltp_point_select
run point_select oracle://db1/sbtest|oracle
run point_select|URL
run sandbox:mysql|name a scenario
run point_select sandbox:mysql --threads 1,x|--threads: 'x'
run point_select sandbox:mysql --threads 0|--threads: '0'
run point_select sandbox:mysql --threads 8,,64|empty item
run point_select sandbox:mysql --threads 1k,1000|twice
run point_select sandbox:mysql --threads 100001|limit of 100000
run point_select sandbox:mysql --time 0|--time must be above 0
run point_select sandbox:mysql --time soon|--time: 'soon'
run point_select sandbox:mysql --repeat 0|--repeat: '0'
run point_select sandbox:mysql --rate 0|--rate: '0'
run point_select sandbox:mysql --buffer-pool 100|give a unit
run point_select sandbox:mysql --buffer-pool 1G,1024M|are the same
run point_select sandbox:mysql --buffer-pool 1G,1025M|within 1%
run point_select sandbox:mysql --distribution zipf1an|did you mean 'zipfian'
run point_select sandbox:mysql -D tabels=2|did you mean 'tables'
run point_select sandbox:mysql -D tables|NAME=VALUE
run point_select sandbox:mysql --pipeline 4|no pipeline
run point_select sandbox:mysql --arrivals even|needs --rate
run point_select sandbox:mysql --format junit|junit
run point_select sandbox:mysql --buffer-pool 1G --restart true|sandbox
run point_select a=sandbox:mysql a=sandbox:pgsql|label 'a'
run point_select sandbox:mysql sandbox:pgsql --label x|LABEL=URL
run point_select postgresql://localhost/x?socket=/nowhere --buffer-pool 1G|--restart
run point_select a=mysql://db1.invalid/x b=mysql://db2.invalid/x --dry-run --server-shell ssh|LABEL=CMD
run point_select sandbox:mysql -D create_secondary=on,off|--reload
run point_select sandbox:redis -D value_size=10,1000|--reload
run point_select a=sandbox:mysql b=sandbox:mysql --histogram|draws one run
run --like nothing sandbox:mysql|nothing
prepare point_select sandbox:mysql|lasts for one command
CASES
}

@test "a URL in the wrong place is quoted without its password" {
    for flag in '--resume ' '--config ' '--threads ' '--time='; do
        read -ra arguments <<<"${flag}mysql://u:secret@db1.invalid/x"
        run loadline run point_select sandbox:redis "${arguments[@]}"
        assert_status 2
        assert_output 'mysql://u:***@db1.invalid/x'
    done
}

@test "lists of sizes share one set of data" {
    for driver in mysql pgsql redis; do
        loadline run read_only,insert sandbox:$driver --tables 1,2 --table-size 9,1M --dry-run
    done
}

@test "too many cells are refused at once" {
    run loadline run point_select sandbox:mysql --threads "$(seq -s, 400)" --rate "$(seq -s, 400)"
    assert_status 2
    assert_output 'limit of 100000'
}

@test "--dry-run tells the plan and its duration, and makes no store" {
    run loadline run read_only,point_select sandbox:mysql --buffer-pool 1G,50% --warmup 5 --time 1m --dry-run --format json
    assert_json '(.cells | length) == 12 and .repeats == 36 and .expected_seconds == 36 * 65'
    [[ ! -e $LOADLINE_STORE ]]
}

@test "--config reads a file as editors save it, and flags override it" {
    printf '\xef\xbb\xbf; the plan\r\n[Run]\r\nScenario = mixed\r\nTHREADS = 1, 2\r\ntable_size=5k \r\n\r\nevents = 9\r\nprewarm = Yes\r\n[define]\r\nread_pct = 10,90' >plan.ini
    run loadline run --config plan.ini sandbox:redis --time 3 --dry-run --format json
    assert_json '[.cells[] | [.params.read_pct, .threads, .params.table_size]] == [[10,1,5000],[10,2,5000],[90,1,5000],[90,2,5000]]'
    assert_json '.flags.prewarm and .flags.events == null and .expected_seconds == 12 * 5'

    run loadline run --config plan.ini sandbox:redis -D table-size=7 --dry-run --format json
    assert_json '.cells[0].params.table_size == 7'

    echo 'treads = 4' >plan.ini
    run loadline run --config plan.ini mixed sandbox:redis
    assert_status 2
    assert_output "plan.ini:1: unknown flag '--treads'"
}

@test "the published study's plan has its 36 cells" {
    run loadline run --config "$LOADLINE_SOURCE/contrib/spectre-study.ini" mysql://db1.invalid/sbtest --dry-run --format json
    assert_json '(.cells | length) == 36'
}

@test "bash completes commands, flags and formats" {
    complete_last() {
        COMP_WORDS=(loadline "$@") COMP_CWORD=$#
        _loadline || true
        echo "${COMPREPLY[*]}"
    }
    eval "$(loadline --bash-completion)"
    assert_equal "$(complete_last pre)" prepare
    assert_equal "$(complete_last run --buf)" --buffer-pool
    assert_equal "$(complete_last check --format ju)" junit
}
