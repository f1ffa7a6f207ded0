#!/usr/bin/env bats
# Telling the patch from the host: the earlier nights, a control and a busy host.
# shellcheck disable=SC2154 # bats sets output, lines and stderr

load common

# night LABEL KERNEL TPS[~SPREAD]...: a run with a cell for each TPS, at 1, 2... threads. Its three
# repeats lie SPREAD [2] apart. A KERNEL of - is unknown.
night() {
    local label=$1 kernel=$2 threads=0 cell spread flags=()
    shift 2
    [[ $kernel == - ]] || flags=(--kernel "$kernel")
    echo workload,threads,tps >table.csv
    for cell; do
        threads=$((threads + 1)) spread=2
        [[ $cell != *~* ]] || spread=${cell#*~} cell=${cell%~*}
        printf "get,$threads,%s\n" $((cell - spread)) "$cell" $((cell + spread)) >>table.csv
    done
    loadline import table.csv --label "$label" "${flags[@]}" >/dev/null 2>&1
}

# nights KERNEL TPS...: a night of one cell for each TPS.
nights() {
    local kernel=$1 tps
    shift
    for tps; do night nightly "$kernel" "$tps"; done
}

# verdict STATUS RUN CONDITION [FLAG...]
verdict() {
    run "-$1" --separate-stderr loadline check reference "$2" --format json "${@:4}"
    assert_json ".comparisons[0] | $3"
}

in_store() { sqlite3 loadline.db "$1"; }

@test "a loss without a change fails while it is new, and is then the host's drift" {
    night reference 6.1 1000
    nights 6.1 1001 999 1002 900
    verdict 1 latest '.basis == "history" and .since == 5'
    assert_output 'The loss is new tonight'
    first=$output
    nights 6.1 901 899 902
    verdict 4 latest '.since == 5 and .rows[0].verdict == "unclear"'
    assert_output 'INCONCLUSIVE: the host has moved: tps -9.8%'
    assert_output 'since run 5'
    assert_output 'Renew the reference'

    # A bad kernel on top of the drift, on its first night and on its fourth.
    nights 6.2 810
    verdict 1 latest '.since == 9'
    nights 6.2 811 809 812
    verdict 1 latest '.since == 9'
    assert_output 'when kernel went from 6.1 to 6.2'

    night reference 6.1 890
    verdict 1 5 '.since == 5'
    assert_equal "$output" "$first"
}

@test "a loss keeps failing if the facts are unknown, if it is large, or if kernels crept in" {
    night reference - 1000
    nights - 900 901 899 902
    verdict 1 latest '.since == 2'
    rm loadline.db
    night reference 6.1 1000
    nights 6.1 1000 700 701 699 702
    verdict 1 latest '.since == 3'
    rm loadline.db
    night reference 6.0 1000
    for minor in 1 2 3 4 5; do nights "6.$minor" $((1000 - 20 * minor)); done
    verdict 1 latest '.basis == "history"'
    verdict 0 2 '.basis == "reference" and .since == null'
}

@test "nights without a loss sharpen a thin reference, but cannot lower it" {
    night reference 6.1 1000~15
    night nightly 6.1 972
    verdict 4 latest '.basis == "reference"'
    nights 6.1 1000 1001 999 1002 973
    verdict 0 latest '.rows[0].reference == 1000 and (.notes | any(test("nights without a loss \\(4\\)")))'
    rm loadline.db
    night reference 6.1 1000
    nights 6.1 958 957 959 960 945
    run loadline check reference latest
    [[ $status == [14] ]] || fail_run 'a loss of 5.5% passed'
}

@test "one low night of a cell that often moves as far does not fail" {
    night reference 6.1 1000
    nights 6.1 1000 1001 999 1002 1060 1010 1070 1005 1061 1003 1004
    nights 6.2 930
    verdict 4 latest '.since == null and (.reasons[0] | test("differed from each other as much"))'
    nights 6.3 780
    verdict 1 latest '.basis == "history"'
}

@test "--ignore leaves a cell out, is suggested for one that blocks, and refuses bad input" {
    night reference 6.1 1000 2000~300
    night nightly 6.1 1001 2001~300
    run -4 loadline check reference latest
    refute_output '--ignore'
    night nightly 6.1 1002 2002~300
    night nightly 6.1 999 1500~300
    run -4 loadline check reference latest
    assert_output "3 of the last 3 nights from a verdict. If it is too noisy to gate, add --ignore 'workload=get,threads=2'"
    verdict 0 latest '[.rows[].verdict] == ["ok", "ignored"] and .rows[1].candidate == 1500' \
        --ignore workload=get,threads=2
    assert_output 'The verdict leaves out get, 2 threads (--ignore)'
    verdict 0 latest '.requirements | length == 1' --ignore threads=2 --require 'tps<1200'

    run -2 loadline check reference latest --ignore threads=3
    assert_output "no cell matches 'threads=3'"
    run -2 loadline check reference latest --ignore threads=1 --ignore threads=2
    assert_output 'leaves out every cell'
    run -2 loadline check reference latest --ignore get
    assert_output 'NAME=VALUE'
}

@test "an incomplete run never passes" {
    night reference 6.1 1000
    nights 6.1 1001
    in_store 'UPDATE runs SET complete = 0 WHERE id = 2'
    run -3 loadline check reference latest
    assert_equal "${lines[0]}" 'INVALID: Run 2 is incomplete.'
}

# busy RUN SHARE
busy() {
    in_store "UPDATE repeats SET busy_share = $2, warnings = 'busy' WHERE cell_id IN (SELECT id FROM cells WHERE run_id = $1);
        INSERT OR REPLACE INTO details (cell_id, number, detail)
        SELECT cell_id, number, '{\"busy_with\": \"cc1\"}' FROM repeats WHERE warnings = 'busy'"
}

@test "a busy host is named where it could explain the loss, or hide one" {
    night reference 6.1 1000
    nights 6.2 800 400 1001
    busy 2 0.2
    busy 3 0.2
    busy 4 0.2
    run -4 loadline check reference 2
    assert_equal "${lines[0]}" 'INCONCLUSIVE: the host was busy with cc1: tps -20.0% in get, 1 thread.'
    assert_output 'cc1 took 20% of'
    verdict 1 3 '.rows[0].verdict == "slower"'
    verdict 0 4 '.rows[0].verdict == "ok"'
    night nightly 6.2 802
    run -4 loadline check 2 5
    assert_output "the reference's host was busy"

    # Sides that took turns shared it.
    in_store "UPDATE runs SET interleaved = 'turns' WHERE id < 3"
    verdict 1 2 '.paired'
}

@test "a control decides only if it has the reference's facts" {
    night reference 6.1 1000
    night nightly-control 6.1 800
    night nightly 6.2 801
    night nightly 6.2 700
    night nightly-control 6.1 802
    in_store "UPDATE runs SET origin = 'control' WHERE id IN (2, 5); UPDATE runs SET interleaved = id / 2 WHERE id > 1"
    verdict 0 3 '.basis == "control" and .sides[0].runs == [2] and (.drift.change_pct | round) == -20'
    verdict 1 latest '.basis == "control" and .since == 4 and .rows[0].reference == 802'
    in_store "UPDATE runs SET hosts = replace(hosts, '6.1', '6.2') WHERE id = 2"
    verdict 1 3 '.basis == "reference" and .drift == null'
    assert_output 'The control differs from the reference in kernel'
}

# The rare transaction answers at once while the list has an item, and otherwise after a tenth of a second.
# Windows under a second are not judged for a busy host.
@test "under a rate, a rare kind of transaction that got slower fails" {
    printf '%s\n' '\transaction common weight 97' 'ECHO up' \
        '\transaction rare weight 3' 'BRPOPLPUSH gate gate 0.3' >mix.redis
    start_server redis
    redis redis RPUSH gate open
    loadline run mix.redis "$REDIS_URL" --label reference --threads 32 --rate 1500 --time 0.9 --warmup 0 --repeat 6
    redis redis DEL gate
    loadline run --like reference "$REDIS_URL" --label nightly
    verdict 1 latest '[.rows[] | [.kind, .metric]] == [[null, "p95"], ["common", "p50"], ["rare", "p50"]]
        and .rows[2].verdict == "slower"' --tolerance 99%
    assert_output "p50 ms of 'rare'"
}

# A busy machine moves tps and even the median latency, but hardly the quickest of 300 lookups.
quick=(point_select --table-size 100 --threads 1 --events 300 --repeat 5)

@test "check starts a sandbox's reference again as a control, and history keeps the verdict" {
    loadline run "${quick[@]}" reference=sandbox:redis
    run -1 --separate-stderr loadline check reference 'sandbox:redis?syscall-tax=6' --label nightly \
        --metric min --repeat 12 --format json
    assert_json '.comparisons[0] | .basis == "control" and .paired and [.sides[].runs] == [[2], [3]]
        and .since == 3 and .drift.reference.runs == [1] and [.differences[].name] == ["emulated patch"]'
    live=$output
    run -0 --separate-stderr loadline check reference sandbox:redis --label nightly --metric min \
        --tolerance 1000% --no-control --format json
    assert_json '.comparisons[0] | .basis != "control" and [.sides[].runs] == [[1], [4]]'
    run -1 --separate-stderr loadline check reference 3 --metric min --format json
    assert_equal "$output" "$live"
    run -0 loadline history --format json
    assert_json '[.runs[] | [.id, .verdict]] == [[1, null], [3, "fail"], [4, "pass"]]'
}

@test "a control that cannot be had is said so, and an imported run starts none" {
    printf '#!/bin/sh\necho >>"%s"\nexec redis-server "$@"\n' "$PWD/starts" >server
    chmod +x server
    loadline run "${quick[@]}" "reference=sandbox:redis?program=$PWD/server"
    lenient=(sandbox:redis --metric min --tolerance 1000% --format json)
    loadline export reference --output sent.db
    loadline import sent.db --store other.db
    rm starts
    run -0 --separate-stderr loadline check reference "${lenient[@]}" --store other.db
    assert_json '.comparisons[0].basis == "reference"'
    [[ ! -e starts ]]

    touch -d tomorrow server
    run -0 --separate-stderr loadline check reference "${lenient[@]}"
    assert_output 'cannot be had as a control, so the stored runs decide: it differs from the reference in server built'
    assert_json '.comparisons[0] | .basis == "reference" and [.sides[].runs] == [[1], [2]]'
    rm server
    run -0 --separate-stderr loadline check reference "${lenient[@]}"
    assert_output 'cannot be had as a control'

    in_store "UPDATE runs SET hosts = json_set(hosts, '$.server.kernel', '2.6.32'), local = json_set(local, '$.address', 'sandbox:redis'),
        server = json_set(server, '$.url', 'sandbox:redis') WHERE id = 1"
    run -0 --separate-stderr loadline check reference "${lenient[@]}"
    assert_output 'it differs from the reference in kernel'
}

@test "a host with another build of the reference's kernel gives no control" {
    loadline run "${quick[@]}" reference=sandbox:redis
    lenient=(sandbox:redis --metric min --tolerance 1000% --format json)
    in_store "UPDATE runs SET hosts = json_set(hosts, '$.server.kernel_build', '#0 unpatched')"
    run -0 --separate-stderr loadline check reference "${lenient[@]}"
    assert_json '.comparisons[0] | .basis == "reference" and any(.differences[]; .name == "kernel build")'

    # Version 0.2 recorded no build, so only the same boot shows that the kernel is the same.
    in_store "UPDATE runs SET hosts = json_remove(hosts, '$.server.kernel_build') WHERE id = 1"
    run -0 --separate-stderr loadline check reference "${lenient[@]}"
    assert_json '.comparisons[0].basis == "control"'
    in_store "UPDATE runs SET hosts = json_set(hosts, '$.server.boot_id', 'earlier') WHERE id = 1"
    run -0 --separate-stderr loadline check reference "${lenient[@]}"
    assert_output "is not known to have the reference's kernel"
}

@test "a live patch, or a rebuild with the same stamp, is another build of the kernel" {
    # shellcheck disable=SC2016 # the shell's own argument
    printf '%s\n' 'sh -c "$(printf %s "$1" | sed -E "s, /sys/kernel/(notes|livepatch), \1,g")"' >shell
    build_of() {
        printf '\4\0\0\0\10\0\0\0\3\0\0\0GNU\0%s' "$1" >notes
        loadline host --server-shell 'sh shell' --format json | jq -r .kernel_build
    }
    assert_equal "$(build_of AAAAAAAB)" "$(uname -v), build id 4141414141414142"
    mkdir -p livepatch/{fix,undone}
    echo 1 >livepatch/fix/enabled
    echo 0 >livepatch/undone/enabled
    assert_equal "$(build_of AAAAAAAA)" "$(uname -v), build id 4141414141414141, live patches fix"

    loadline run "${quick[@]}" reference=sandbox:redis
    basis_with() {
        in_store "UPDATE runs SET hosts = json_set(hosts, '$.server.kernel_build', '$1') WHERE id = 1"
        loadline check reference sandbox:redis --metric min --tolerance 1000% --format json |
            jq -r '.comparisons[0] | "\(.basis) \(any(.differences[]; .name == "kernel build"))"'
    }
    assert_equal "$(basis_with "$(build_of AAAAAAAA)")" 'reference true'
    # Version 0.2 recorded the stamp alone.
    assert_equal "$(basis_with "$(uname -v)")" 'control false'
}

@test "check refuses before it measures what could share no cell with the reference" {
    loadline run point_select sandbox:redis --label capacity --table-size 100 --threads 1 --time 50ms \
        --warmup 0 --repeat 1 --rate max --require 'p99<2s' || (($? == 1)) # only its plan matters
    run -2 loadline check capacity sandbox:redis --require 'p99<5s'
    assert_output "meet 'p99<2000ms'"
    run -2 loadline check capacity sandbox:redis --threads 2
    assert_output 'no cell in common'
    run -2 loadline check capacity sandbox:redis --ignore threads=2
    assert_equal "$(in_store 'SELECT count(*) FROM runs')" 1
}

@test "history gives each night its verdict and its changes, and finds a step that came with one" {
    night reference 6.1 1000
    nights 6.1 1000 1030 1001 970 1002 985 955
    nights 6.2 900 901 899
    run -0 loadline history nightly --reference reference --format json
    assert_json '[.cells[0].steps[].run] == [9]'
    assert_json '[.runs[].verdict] | .[0] == "pass" and .[7:] == ["fail", "fail", "fail"]'
    assert_json '[.runs[] | select(.differences != []) | .id] == [9]'
    run -0 loadline history nightly
    [[ $(grep '^ *9 ' <<<"$output") == *fail*'run 2'*'with a change'*kernel ]] || fail_run 'no line for run 9'
}

@test "history marks an invalid night and leaves it out, and its CSV marks emulation" {
    nights 6.1 1000 1001 500 999
    in_store "UPDATE repeats SET transactions = 53, failed = 47 WHERE cell_id = 3;
        UPDATE runs SET hosts = json_set(hosts, '$.server.accelerator', 'tcg') WHERE id = 4"
    run -0 loadline history nightly
    assert_output 'Run 3 is left out'
    run -0 loadline history nightly --format json
    assert_json '.cells[0].values == [1000, 1001, null, 999] and .runs[2].verdict == "invalid"'
    run -0 loadline history nightly --format csv
    [[ ${lines[3]} == *,,,invalid,, && ${lines[4]} == *,tcg ]] || fail_run 'the runs are not marked'
}

@test "a module that was built again is another kernel, and one that is merely loaded is not" {
    # shellcheck disable=SC2016 # the shell's own argument
    printf '%s\n' 'sh -c "$(printf %s "$1" | sed "s, /sys/module, module,")"' >shell
    start_server redis
    with_module() {
        mkdir -p "module/$1/notes" && echo "$2" >"module/$1/notes/.note.gnu.build-id"
        loadline run get "$REDIS_URL" --prepare --table-size 10 --threads 1 --events 5 --repeat 1 --server-shell 'sh shell' -q
    }
    with_module xfs old && with_module tun any && with_module xfs new
    run --separate-stderr loadline compare 1 2 3 --format json
    assert_json '[.comparisons[] | [.differences[].name]] == [[], ["build of module xfs"]]'
}

@test "history voids the passes that check voids" {
    night reference 6.1 1000~1
    nights 6.1 1001 1002
    in_store "UPDATE repeats SET unbroken_tps = value * iif(cell_id = 2, 0.8, 1), client_cpu_s = iif(cell_id = 3, 1, 2),
        transactions = 1000, mean_ms = 2; UPDATE runs SET versions = json_object('loadline', iif(id = 3, '9', '8'))"
    verdict 3 2 '.rows[0].warnings == ["rested"]'
    verdict 3 3 '.rows[0].warnings == ["faster_client"]'
    run -0 loadline history nightly --reference reference --format json
    assert_json '[.runs[].verdict] == ["invalid", "invalid"]'
}
