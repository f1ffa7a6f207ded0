#!/usr/bin/env bats
# The report as something to publish: its order, its charts as files, Markdown and its commands.
# shellcheck disable=SC2154 # bats sets output, lines and stderr

load common

# import_side LABEL WORKLOAD TPS...: a cell for 1, 2, 3... threads, each with three repeats.
import_side() {
    local label=$1 workload=$2 threads=0 tps
    shift 2
    {
        echo workload,threads,tps
        for tps in "$@"; do
            ((++threads))
            printf '%s\n' "$workload,$threads,"{$((tps - 1)),"$tps",$((tps + 1))}
        done
    } >side.csv
    loadline import side.csv --label "$label" >/dev/null
}

in_page() { xmllint --html --xpath "$1" report.html 2>/dev/null; }
in_svg() { xmllint --xpath "$2" "$1"; }

@test "the title, the answer and the table come first, and the set-up follows the charts" {
    import_side old reads 1000 2000
    import_side new reads 500 1600
    loadline edit 2 --note 'Built without <retpolines>.'
    loadline report old new --title 'What it costs' --output report.html
    assert_equal "$(in_page 'string(//h1)')" 'What it costs'
    assert_equal "$(in_page '//section/@id' | tr -d '\n')" \
        "$(printf ' id="%s"' verdict tables notes changes ratios threads setup sides)"
    run in_page 'string(//*[@class="answer"])'
    assert_output 'FAIL: new is slower than old: tps -50.0% in reads, 1 thread.'
    run in_page 'string(//*[@id="verdict"])'
    assert_output 'Over all cells: tps -36.8%, 90% interval'
    assert_equal "$(in_page 'string(//*[@id="notes"]/p)')" 'On new: Built without <retpolines>.'
}

@test "the heat map's scale fits the data, and mere noise stays pale" {
    import_side old reads 8000 8000 8000
    import_side new reads 1000 2000 4000
    import_side same reads 7990 8000 8010
    shades() { grep -oP 'rgba\(var\(--\w+\),\K[0-9.]+' report.html | xargs; }
    loadline report old new --output report.html
    assert_equal "$(shades)" '0.80 0.53 0.27'
    loadline report old same --output report.html
    assert_equal "$(shades)" '0.02 0.00 0.02'
}

@test "a change is drawn on the right side of the tolerance" {
    import_side old reads 1000 1000
    import_side new reads 980 900
    loadline report old new --tolerance 4% --output report.html --charts charts
    local file=charts/changes-new-against-old-tps-tolerance-4.svg zero limit
    dot() { in_svg "$file" "string((//*[local-name()='circle'])[$1]/@cx)"; }
    zero=$(grep -oP 'class="axis" d="M\K[0-9.]+' "$file" | head -1)
    limit=$(in_svg "$file" 'number((//*[@class="worse"])[1]/@x + (//*[@class="worse"])[1]/@width)')
    assert_between "4 * ($(dot 2) - $zero) / ($limit - $zero)" 1.95 2.05
    assert_between "4 * ($(dot 3) - $zero) / ($limit - $zero)" 9.9 10.1
    assert_equal "$(in_svg "$file" 'count(//*[@class="bar"])')" 3
}

@test "Markdown links to every chart, wherever the two are put" {
    import_side old reads 1000 2000
    import_side new reads 500 1600
    mkdir post
    loadline report old new --output post/study.md
    assert_equal "$(grep -oP '\]\(\K[^)]+' post/study.md | sort)" "$(cd post && ls study-charts/*)"
    assert_equal "$(grep -c '^!\[' post/study.md)" 3
    grep -q '^\*\*FAIL\*\*: new is slower' post/study.md
    run -1 grep '<' post/study.md

    loadline report old new --output post/Study.MD --charts 'my (old) images/'
    grep -qF '](../my%20%28old%29%20images/threads-reads.svg)' post/Study.MD
    xmllint --noout 'my (old) images/threads-reads.svg'
    loadline report old new --output post/study.md --charts post
    grep -qF '](./threads-reads.svg)' post/study.md

    run -3 loadline report old new --output report.html --charts side.csv
    assert_output '--charts: cannot make the folder side.csv'
    cp loadline.db post/threads-reads.svg
    run -2 loadline report old new --store post/threads-reads.svg --output report.html --charts post
    cmp loadline.db post/threads-reads.svg
}

@test "users' text stays text in SVG, Markdown and the names of files" {
    local text='../</text><b>&](x)*|é'
    import_side "old $text" "$text" 1000 2000
    import_side "new $text" "$text" 500 1600
    loadline edit 2 --note "$text"
    loadline report 1 2 --title $'a\n# b'"$text" --output study.md --charts charts
    assert_equal "$(head -1 study.md)" '# a \# b../&lt;/text&gt;&lt;b&gt;&amp;\](x)\*\|é'
    run -1 grep -P '<|(?<!\\)\]\(x\)' study.md
    assert_equal "$(find . -name '*.svg' | grep -cvP '^\./charts/[a-z0-9-]+\.svg$')" 0
    xmllint --noout charts/*.svg
    run -1 grep -F -e '<b>' -e 'var(' charts/*.svg
    assert_equal "$(in_svg charts/threads-text-b-x.svg 'string(//*[local-name()="title"])')" "$text"
}

@test "charts whose titles differ only in signs get files of their own" {
    printf '%s\n' workload,threads,tps {a+,a-}{",1,10",",2,20"} >both.csv
    loadline import both.csv --label both
    loadline report both --output report.html --charts charts
    assert_equal "$(echo charts/*)" 'charts/threads-a-2.svg charts/threads-a.svg'
}

@test "software emulation is named under the title and in every chart" {
    import_side old reads 1000 2000
    import_side new reads 500 1600
    sqlite3 loadline.db "UPDATE runs SET hosts = json_set(hosts, '\$.server', json_object('accelerator', 'tcg'))"
    loadline report old new --output study.md
    [[ $(sed -n 3p study.md) == '> The server ran under software emulation'* ]]
    assert_equal "$(grep -l 'software emulation' study-charts/*)" "$(ls study-charts/*)"
    loadline report new --output report.html
    run in_page 'string(//h1/following-sibling::*[1])'
    assert_output 'software emulation'
}

@test "the report's commands repeat the study, without its password or hooks" {
    local label="-it's \$HOME"
    loadline run --threads 2 --events 50 --repeat 1 --table-size 100 --set hz=20 --set 'save=""' \
        --server-shell 'env PRIVATE=1 sh -c' -- point_select@2,read_only@1 \
        "$label=sandbox:redis" 'b=sandbox:redis?syscall-tax=1' >/dev/null
    loadline report 1 2 --tolerance 7% --output study.md
    grep -qP '^\| hz, set by the run +\| 20 ' study.md
    grep -qF '# For b, add a --server-shell of your own.' study.md
    run -1 grep -r PRIVATE study.md study-charts

    sed -n '/^### To repeat it/,/^## /s/^    //p' study.md >again.sh
    LOADLINE_STORE=again.db sh -e again.sh >/dev/null
    grep -q 'tolerance 7%' report.html
    local store
    for store in loadline.db again.db; do
        sqlite3 "$store" "SELECT label, plan, key FROM runs JOIN cells ON run_id = runs.id" |
            tr ',' '\n' | tr -d '{}' | sort >"$store.plans"
    done
    diff loadline.db.plans again.db.plans

    sqlite3 loadline.db "UPDATE runs SET server = json_set(server, '\$.url', 'redis://me:hunter2@db1'),
        plan = json_set(plan, '\$.flags.restart', 'ssh hunter2', '\$.flags.set', json_array('requirepass=hunter2')),
        hosts = json_set(hosts, '\$.server.cmdline', 'quiet iscsi_password=hunter2')"
    loadline report 1 2 --output study.md
    sed -n '/^## Set-up/,/^## Each/p' study.md >setup.md
    grep -qF "'b=redis://user1:***@host2'" setup.md
    run -1 grep hunter2 setup.md
}

@test "hosts, users, addresses and disks get neutral names, unless --identify is given" {
    loadline run get --threads 1,2 --events 20 --repeat 1 --table-size 100 \
        falcon=sandbox:redis new=sandbox:redis >/dev/null
    loadline edit 2 --note 'Ask jdoe: FALCON.acme.com, fe80::1c2d:3e4f and 00:1a:2b:3c:4d:5e were busy at 12:30:05.'
    sqlite3 loadline.db "UPDATE runs SET settings_id = NULL,
        server = json_set(server, '\$.url', 'redis://jdoe@' || iif(id = 1, 'falcon.acme.com:7000,kite:7000', '10.1.2.3'),
            '\$.settings', json_object('report_host', 'heron', 'log', 'heron-bin', 'dir', '/home/asmith/db')),
        plan = json_set(plan, '\$.flags.set', json_array('vm.swappiness=1', 'replicaof=192.168.7.9 6379')),
        hosts = json_set(hosts, '\$.client.hostname', 'vm', '\$.server.kernel', '5.15.153.1',
            '\$.server.hostname', iif(id = 1, 'falcon.acme.com', 'osprey'),
            '\$.server.cmdline', 'spectre_v2_user=off root=UUID=4f2a-91bc resume=/dev/mapper/acmevg-swap ' ||
                'ip=10.9.8.7::10.9.8.1:255.0.0.0:wren:eth0 cryptid=0b5e7c1a-1111-2222-3333-44445555666' || id)"
    local names=(falcon kite osprey heron wren acme jdoe asmith 10.1.2.3 10.9.8 192.168 fe80 1a:2b 4f2a 0b5e7c1a)
    loadline report 1 2 --title 'falcon, patched' --output study.md --charts post
    loadline report 1 2 --output report.html
    loadline report 1 2 --output named.html --identify
    for name in "${names[@]}"; do
        run -1 grep -rioF "$name" study.md report.html post
        grep -qF "$name" named.html || fail "--identify does not show $name"
    done
    run -0 tr -s ' ' <study.md
    assert_output '| host name | host2 | host'
    assert_output '# host2, patched'
    assert_output 'at redis://user1@host2:7000,host'
    for kept in spectre_v2_user=off vm.swappiness=1 5.15.153.1 12:30:05; do assert_output "$kept"; done
}

@test "the earlier nights get neutral names too, and the same verdict" {
    import_side reference reads 1000
    for tps in 1000 800 800; do import_side nightly reads $((tps + ++night)); done
    sqlite3 loadline.db "UPDATE runs SET hosts = json_set(hosts, '\$.server',
        json_object('kernel', '6.1', 'hostname', iif(id < 3, 'falcon', 'osprey')))"
    loadline report reference 4 --output named.md --identify
    loadline report reference 4 --output study.md
    grep -q 'The loss began with run 3.*host name went from falcon to osprey' named.md
    assert_equal "$(sed 's/falcon/host1/g; s/osprey/host2/g; s/named-charts/study-charts/' named.md | tr -s ' -')" \
        "$(tr -s ' -' <study.md)"
}
