#!/usr/bin/env bats
# Comparing, filtering and drawing along any coordinate, and sides whose runs are unlike.

load common

# Imports five rounds at three values of hz, typed as 100, 10, 500. Every round has its own level,
# so only pairs can show that 10 is 8% slower and that 500 is the same.
import_sweep() {
    {
        echo workload,threads,bp,scenario_digest,settings,tps
        awk 'BEGIN { split("100 10 500", hz); split("1 0.92 1", speed)
            for (r = 0; r < 5; r++) for (v = 1; v <= 3; v++) for (t = 1; t <= 2; t++) for (p = 1; p <= 2; p++)
                printf "w,%d,%dM,d,\"{\"\"max-hz\"\":\"\"%d\"\"}\",%f\n", t, 256 / p, hz[v],
                    1000 * t * (1 + r / 4) * speed[v] * (1 + (r * 7 + v * 3) % 5 / 2000) }'
    } >sweep.csv
    loadline import sweep.csv --label sweep >/dev/null
}

edit_runs() { sqlite3 loadline.db "UPDATE runs SET $1"; }
as_measured() { edit_runs "origin = 'run'"; }

@test "--across compares each value with the first, in pairs" {
    import_sweep
    as_measured
    run --separate-stderr loadline compare sweep --across MAX_HZ --format json
    assert_json '[.comparisons[] | [.reference, .candidate, .paired, .verdict, (.rows | length)]] ==
        [["max-hz=100", "max-hz=10", true, "fail", 4], ["max-hz=100", "max-hz=500", true, "pass", 4]]'
    assert_json '.comparisons[0] | (.rows[0].change_pct | round) == -8 and .warnings == [] and
        .differences == [{name: "max-hz", kind: "across", reference: "100", candidate: "10"}]'
    run -1 loadline check sweep --across max-hz --format junit
    assert_equal "$(xmllint --xpath 'count(//testsuite)' - <<<"$output")" 2
    run -0 loadline check sweep --across max-hz --tolerance 12%
    run -0 loadline check sweep --across threads
    assert_output 'ratio 1/2 '
}

@test "pool sizes and imported tables are judged like separate runs" {
    import_sweep
    run --separate-stderr loadline compare sweep --across max-hz --format json
    assert_json '[.comparisons[].paired] == [false, false]'
    as_measured
    run --separate-stderr loadline compare sweep --across buffer_pool --format json
    assert_json '[.comparisons[] | [.reference, .candidate, .paired, (.rows | length)]] == [["bp=256M", "bp=128M", false, 6]]'
}

@test "--across says what does vary, and takes one run" {
    import_sweep
    run -2 loadline compare sweep --across rate
    assert_output 'these do vary: bp, threads, max-hz'
    run -2 loadline compare sweep sweep --across threads
    run -2 loadline check sweep sandbox:redis --across threads
    run -2 loadline compare sweep
    assert_output 'too few'
}

@test "a measured run is compared across its rates and a parameter" {
    loadline run point_select sandbox:redis --table-size 200,100 --threads 1 --rate 2k,1k --events 20 --repeat 2 >/dev/null
    run --separate-stderr loadline compare latest --across table-size --format json
    assert_json '.comparisons[0] | [.reference, .paired, [.rows[].rate]] == ["table_size=200", true, [2000, 1000]]'
    run --separate-stderr loadline compare latest --across rate --format json
    assert_json '.comparisons[0] | [.candidate, [.rows[].metric]] == ["rate=1000", ["p95", "p95"]]'
}

@test "filters, CSV, history and charts know a setting" {
    import_sweep
    run loadline show sweep --set max_hz=10 --buffer-pool 0.25G --format json
    assert_json '[.cells[] | [.threads, .settings]] == [[1, {"max-hz": "10"}], [2, {"max-hz": "10"}]]'
    run -2 loadline show sweep --set max-hz=11

    loadline show sweep --format csv >out.csv
    run --separate-stderr loadline import out.csv --label back --store back.db --format json
    assert_equal "$(jq .cells <<<"$output")" "$(loadline show sweep --format json | jq .cells)"
    [[ $(head -1 out.csv) == run,label,kernel,bp,*,settings,*,higher_is_better,repeat,tps,*,warnings,boot ]]

    run loadline history sweep --format csv
    assert_output 'bp,workload,threads,rate,max-hz,run,'
    assert_equal "${#lines[@]}" 13

    loadline report sweep --output all.html
    assert_equal "$(sed -n '/id="coordinates"/,/<\/section>/p' all.html | grep -c '>max-hz<.*>100<.*>10<.*>500<')" 4
    loadline report sweep --across max-hz --output across.html
    grep -q '<title>max-hz=10, max-hz=500 against max-hz=100' across.html
}

@test "a setting that differs between two runs is named, and is no different work" {
    for hz in 10 100; do
        printf 'workload,threads,scenario_digest,settings,tps\n' >$hz.csv
        printf 'w,1,d,"{""hz"":""%s""}",%s\n' $hz 1000 $hz 1001 $hz 1002 >>$hz.csv
        loadline import $hz.csv --label hz$hz >/dev/null
    done
    sed 's/"{.*}"//' 10.csv >plain.csv
    loadline import plain.csv >/dev/null
    edit_runs "server = '{\"settings\": {\"hz\": \"10\", \"new\": \"1\"}, \"other_settings\": [\"port=' || id || '\"]}' WHERE id > 1"
    edit_runs "server = json_set(server, '$.settings.hz', '50') WHERE id = 1"
    for reference in hz10 plain; do
        run --separate-stderr loadline compare $reference hz100 --format json
        assert_json '.comparisons[0] | .verdict != "invalid" and
            .differences == [{name: "hz", kind: "setup", reference: "10", candidate: "100"}]'
    done
    run --separate-stderr loadline compare hz10 plain --format json
    assert_json '.comparisons[0].differences == []'
}

@test "a limit that a sandbox fitted is no difference" {
    fill-store loadline.db a 6.1
    fill-store loadline.db b 6.1
    named() { loadline compare a b --format json 2>/dev/null | jq -c '[.comparisons[0].differences[].name]'; }
    edit_runs "server = json_object('settings', json_object('maxclients', id, 'hz', id))"
    assert_equal "$(named)" '["maxclients","hz"]'
    edit_runs "server = json_set(server, '$.url', 'sandbox:redis') WHERE id = 1"
    assert_equal "$(named)" '["hz"]'
    edit_runs "server = json_set(server, '$.overridden_settings', json_array('hz')) WHERE id = 2"
    assert_equal "$(named)" '[]'
}

@test "check refuses a side of unlike runs, and the rest warn" {
    fill-nights loadline.db 1
    run -0 loadline check reference nightly --tolerance 50%
    refute_output unlike
    cp loadline.db alike.db
    local fact
    for fact in hosts:server.vulnerabilities.spectre_v2 hosts:server.hostname server:settings.maxmemory-policy; do
        cp alike.db loadline.db
        # The oldest and the newest run did not record it, and are like both of the others.
        edit_runs "${fact%:*} = json_set(${fact%:*}, '$.${fact#*:}', 'v' || id) WHERE id IN (2, 4)"
        [[ $fact != *spectre* ]] || edit_runs "hosts = json_remove(hosts, '$.server.boot_id')"
        run -3 loadline check reference nightly --tolerance 50%
        local name=${fact##*.}
        assert_output "runs 2 and 4 differ in ${name/hostname/host name}"
    done
    run -3 loadline check nightly reference --tolerance 50%
    for command in 'check reference nightly --tolerance 50% --allow-mixed' 'compare reference nightly' \
        'show reference' 'history nightly --reference reference' 'report reference --output r.html'; do
        # shellcheck disable=SC2086
        run -0 loadline $command
        assert_output "runs 2 and 4 differ in maxmemory-policy ('v2' and 'v4')"
    done
}

@test "a comparison warns of runs that another version measured" {
    fill-nights loadline.db 1
    run -0 loadline compare reference nightly
    refute_output 'measured by loadline'
    edit_runs "versions = '{\"loadline\": \"0.0.9\"}' WHERE id = 2"
    run -0 loadline check reference nightly --tolerance 50%
    assert_output 'and 0.0.9. A faster client'
}

@test "the values of --across share one chance of a false alarm" {
    # Value 2 is 8% slower, which is just beyond chance if it is the only one that was tried.
    for last in 2 20; do
        {
            echo workload,threads,scenario_digest,settings,tps
            awk -v last=$last 'BEGIN { split("0.88 0.905 0.92 0.935 0.96", speed)
                for (r = 1; r <= 5; r++) for (v = 1; v <= last; v++)
                    printf "w,1,d,\"{\"\"hz\"\":\"\"%d\"\"}\",%f\n", v, 1000 * r * (v == 2 ? speed[r] : 1) }'
        } >values.csv
        loadline import values.csv --label "to$last" >/dev/null
    done
    as_measured
    run -1 loadline check to2 --across hz
    run -4 loadline check to20 --across hz
}
