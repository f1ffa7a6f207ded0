#!/usr/bin/env bats
# --tune, --env, --boot-flags and --restart by itself. The servers are real. The host's /sys,
# /proc/sys and /proc/cmdline are plain files under ./host, so no kernel is changed here:
# tests/network/namespaces.bats and guests.bats do that.
# shellcheck disable=SC2016,SC2154 # hooks expand their own variables; bats sets stderr

load common
load sweeps

jemalloc=$(compgen -G '/usr/lib/*/libjemalloc.so.2')

setup_file() { start_server redis; }

put() { mkdir -p "host${1%/*}" && echo "$2" >"host$1"; }

# Gives each repeat of the cells whose description holds that text this result.
set_result() {
    sqlite3 "$LOADLINE_STORE" "UPDATE repeats SET value = $2 WHERE cell_id IN (SELECT id FROM cells WHERE instr(description, '$1'))"
}

setup() {
    common_setup
    put /proc/sys/kernel/random/boot_id 0
    put /proc/sys/vm/swappiness 60
    put /proc/cmdline ro
    cat >shell <<'SCRIPT'
#!/bin/sh
said=$(sh -c "$(printf %s "$1" | sed -E "s,/proc/sys|/proc/cmdline|/sys/,$PWD/host&,g")") || exit
printf %s "$said" | sed "s,$PWD/host,,g"
SCRIPT
    # A kernel with three mitigations, of which two share a mechanism, and one that has no switch.
    cat >boot <<'SCRIPT'
#!/bin/sh
echo "[$LOADLINE_BOOT_FLAGS]" >>order
cd host
echo ro $LOADLINE_BOOT_FLAGS >proc/cmdline
echo $(($(cat proc/sys/kernel/random/boot_id) + 1)) >proc/sys/kernel/random/boot_id
mkdir -p sys/devices/system/cpu/vulnerabilities && cd sys/devices/system/cpu/vulnerabilities
line() { if echo "$LOADLINE_BOOT_FLAGS" | grep -qE "$2|mitigations=off"; then echo Vulnerable; else echo "$3"; fi >"$1"; }
line meltdown nopti 'Mitigation: PTI'
line mds 'mds=off.*tsx_async_abort=off' 'Mitigation: Clear CPU buffers; SMT vulnerable'
line tsx_async_abort 'mds=off.*tsx_async_abort=off' 'Mitigation: Clear CPU buffers; SMT vulnerable'
echo 'Mitigation: PTE Inversion' >l1tf
echo 'Not affected' >retbleed
SCRIPT
    chmod +x shell boot
    plan=(get "$REDIS_URL" --table-size 100 --threads 1 --events 20 --repeat 2 --prepare)
    host=(--server-shell ./shell)
}

@test "--tune alternates its values, is put back, and is compared and charted" {
    measure "${plan[@]}" "${host[@]}" --tune vm.swappiness=1,10 --before-repeat 'cat host/proc/sys/vm/swappiness >>seen'
    assert_json '[.cells[].tuning] == [{"vm.swappiness": "1"}, {"vm.swappiness": "10"}]'
    assert_equal "$(xargs <seen) $(<host/proc/sys/vm/swappiness)" '1 10 10 1 60'
    run loadline compare latest --across vm.swappiness --format json
    assert_json '.comparisons[0].differences == [{kind: "across", name: "vm.swappiness", reference: "1", candidate: "10"}]'
    set_result swappiness 100
    set_result '"10"' 80
    loadline report latest --output report.md
    grep -E '^\| *10 *\| *\+20.0%' report.md
    grep -F '>+20.0%<' report-charts/costs-*.svg

    measure "${plan[@]}" "${host[@]}" --label plain
    measure "${plan[@]}" "${host[@]}" --label tuned --tune vm.swappiness=5
    run loadline compare plain tuned --format json
    assert_json '.comparisons[0].differences == [{kind: "setup", name: "vm.swappiness", reference: "60", candidate: "5"}]'
}

@test "short names cover all their files, and each file gets its own value back" {
    cpus=/sys/devices/system/cpu/cpufreq
    put $cpus/policy0/scaling_governor powersave
    put $cpus/policy1/scaling_governor schedutil
    put /sys/kernel/mm/transparent_hugepage/enabled 'always [madvise] never'
    put /sys/block/vda/queue/scheduler '[none] kyber'
    mkdir host/sys/block/vda/device
    run -2 loadline run "${plan[@]}" "${host[@]}" --tune thp=never
    assert_output 'give --restart'
    measure "${plan[@]}" "${host[@]}" --tune governor=performance --tune thp=never \
        --restart 'cat host/sys/kernel/mm/*/enabled >>restarted' --before-repeat "cat host$cpus/*/* >seen"
    assert_equal "$(xargs <seen)" 'performance performance'
    assert_equal "$(cat host$cpus/*/* | xargs)" 'powersave schedutil'
    assert_equal "$(xargs <restarted)" 'never madvise'
}

@test "what cannot be tuned is refused, and values stay text" {
    put /proc/sys/kernel/modules_disabled 0
    put /sys/kernel/debug/sched/features 'NO_HRTICK SIS_UTIL'
    while IFS='|' read -r expected flag said; do
        run "-$expected" loadline run "${plan[@]}" "${host[@]}" --tune "$flag" </dev/null
        assert_output "$said"
    done <<'CASES'
2|vm.swapiness=1|did you mean 'vm.swappiness'
2|govenor=performance|did you mean 'governor'
2|sched.HRTIK=on|did you mean 'sched.HRTICK'
2|sched.HRTICK=1|on or off
2|/etc/hostname=a|only files under /sys and /proc/sys
2|/sys/../etc/hostname=a|only files under /sys and /proc/sys
2|vm.$(touch ran)=1|write NAME=VALUE
2|net.ipv4.tcp_fastopen_key=1|secret
3|kernel.modules_disabled=1|could not be put back
3|smt=off|no such setting
CASES
    run -2 loadline run "${plan[@]}" --tune vm.swappiness=1
    assert_output 'needs a sandbox with kernel=PATH, or --server-shell'
    measure "${plan[@]}" "${host[@]}" --tune "vm.swappiness=\$(touch ran); a'b *" --before-repeat 'cp host/proc/sys/vm/swappiness seen'
    assert_equal "$(<seen)" "\$(touch ran); a'b *"
    [[ ! -e ran && $(<host/proc/sys/kernel/modules_disabled) == 0 ]]
}

@test "sysctls, cgroup limits and the allocator are recorded and compared" {
    put /proc/sys/net/ipv4/tcp_fastopen_key hunter2
    put /proc/sys/fs/file-nr '1 2 3'
    put /proc/sys/fs/file-max 100000
    measure "${plan[@]}" "${host[@]}" --label before
    assert_json '.hosts.server.sysctls == {"vm.swappiness": "60", "fs.file-max": "100000"} and .server.allocator == "jemalloc"'
    put /proc/sys/vm/swappiness 1
    put /proc/sys/fs/file-max 100100
    own=$(sed -n 's/^0:://p' "/proc/$(server_pid redis)/cgroup")
    put "/sys/fs/cgroup${own%/}/memory.max" 1073741824
    put "/sys/fs/cgroup${own%/}/cpu.max" 'max 100000'
    measure "${plan[@]}" "${host[@]}" --label after
    run loadline compare before after --format json
    assert_json '[.comparisons[0].differences[] | [.name, .reference, .candidate]] == [["vm.swappiness", "60", "1"], ["memory.max", "no limit", "1073741824"]]'
}

@test "each-mitigation boots once for each, says what a flag did, and leaves the host as it was" {
    LOADLINE_BOOT_FLAGS='' ./boot && rm order
    run -3 loadline run "${plan[@]}" "${host[@]}" --boot ./boot --boot-flags each-mitigation --label k \
        --before-repeat '! grep -q mds= host/proc/cmdline || [ -e resumed ]'
    touch resumed
    run -0 loadline run --resume k "$REDIS_URL"
    assert_equal "$(paste -sd' ' order)" \
        '[] [nopti] [l1tf=off] [mds=off tsx_async_abort=off] [] [mds=off tsx_async_abort=off] [mitigations=off] []'
    assert_output 'What each mitigation costs'
    assert_output 'page-table isolation'
    assert_output 'L1TF (the flag changed nothing)'
    assert_output 'changed mds, tsx_async_abort, which can only be turned off together'
    set_result get 100
    set_result nopti 200
    set_result mitigations=off 250
    costs=$(loadline compare k --across boot_flags | sed -n '/^What each/,$p' | grep -oE '^\S+|\+[1-9]\S+% ' | xargs)
    [[ $costs == *' nopti +50.0% '*' l1tf=off '*' mitigations=off +60.0% '* ]] || fail "$costs"
    run loadline compare k --across boot_flags --format json
    assert_json '.comparisons[0].differences | map(select(.name | startswith("meltdown")) | .candidate) == ["Vulnerable"]'
    run loadline show k --boot-flags nopti --format json
    assert_json '.run.complete and [.cells[] | .boot_flags, (.repeats | length)] == ["nopti", 2]'
}

@test "boot flags alternate, and each boot is checked against its command line" {
    run -0 loadline run "${plan[@]}" "${host[@]}" --boot ./boot --boot-flags 'a=1,"b=2,3"' --boots 2
    assert_equal "$(paste -sd' ' order)" '[a=1] [b=2,3] [b=2,3] [a=1] []'
    run -3 loadline run "${plan[@]}" "${host[@]}" --boot 'env LOADLINE_BOOT_FLAGS= ./boot' --boot-flags nopti
    assert_output "came up without 'nopti'"
    run -3 loadline run "${plan[@]}" "${host[@]}" --boot 'env LOADLINE_BOOT_FLAGS=nopti ./boot' --boot-flags '"",nopti'
    assert_output 'nothing to compare'
    run -2 loadline run "${plan[@]}" --boot-flags nopti
    assert_output 'nothing boots'
    run -2 loadline run "${plan[@]}" --boot-flags each-mitigations
    assert_output 'give each-mitigation by itself'
}

@test "an error names the side that it comes from" {
    run -3 loadline run get a=sandbox:redis b=sandbox:redis --table-size 100 --threads 1 --events 5 --before-repeat b=false
    assert_output 'b: --before-repeat'
}

@test "MariaDB confirms each allocator, also behind a wrapper script" {
    printf '#!/bin/sh\nexec %s "$@"\n' "$(PATH=$PATH:/usr/sbin command -v mariadbd)" >wrapper
    chmod +x wrapper
    echo 'SELECT 1' >one.sql
    measure one.sql 'sandbox:mysql?program=wrapper' --threads 1 --events 5 --repeat 1 --env "LD_PRELOAD=\"\",$jemalloc"
    assert_json "[.cells[].env.LD_PRELOAD] == [\"\", \"$jemalloc\"]"
    assert_output "LD_PRELOAD=\\\"\\\", the server's allocator is system."
    assert_output "$jemalloc\\\", the server's allocator is jemalloc 5"
}

@test "--env reaches a sandbox and a hook, and a library that is not loaded is an error" {
    printf '#!/bin/sh\necho "${WORD-unset}" >>%s/seen\nexec redis-server "$@"\n' "$PWD" >wrapper
    chmod +x wrapper
    small=(--table-size 100 --threads 1 --events 5 --repeat 1)
    WORD=ours measure get 'sandbox:redis?program=wrapper' "${small[@]}" --env 'WORD="",$(touch ran)'
    assert_equal "$(paste -sd'|' seen)" 'ours|$(touch ran)|unset|$(touch ran)'
    run -3 loadline run get sandbox:redis "${small[@]}" --env LD_PRELOAD=/absent/libjemalloc.so.2
    assert_output 'has not loaded /absent/libjemalloc.so.2'
    run -3 loadline run get sandbox:redis "${small[@]}" --env "LD_PRELOAD='',$jemalloc"
    assert_output 'also without it'

    run -2 loadline run "${plan[@]}" --env WORD=a
    hook='echo "${WORD-unset}:$LOADLINE_ENV" | xargs >>hooked'
    WORD=ours measure "${plan[@]}" --repeat 1 --env "WORD=a,''" --restart "$hook"
    assert_equal "$(xargs <hooked)" 'unset:WORD= a:WORD=a unset:WORD= ours:'
    rm hooked
    run loadline run "${plan[@]}" --env WORD=a --restart "$hook" --before-repeat 'kill -KILL $PPID'
    measure "${plan[@]}" --set hz=10 --restart "$hook"
    assert_equal "$(xargs <hooked)" 'a:WORD=a unset:'
}

@test "--restart by itself gives each side its own server, and leaves the first one's" {
    build() { echo "REDISCLI_AUTH=\$(cat word) redis-cli -p $REDIS_PORT config set hz $1"; }
    echo "$REDIS_PASSWORD" >word
    build 10 >old && build 77 >new
    sides=(get "old=$REDIS_URL" "new=$REDIS_URL" "${plan[@]:2}" --restart old='sh old')
    run -2 loadline run "${sides[@]}"
    assert_output 'give each a --restart'
    build 0 | sed 's/set hz 0/get hz | tail -n 1 | sed "s,^,$LOADLINE_LABEL=," >>seen/' >look
    measure "${sides[@]}" --restart new='sh new' --repeat 3 --before-repeat 'sh look'
    assert_json '.comparisons[0].differences | map(select(.name == "hz") | [.reference, .candidate]) == [["10", "77"]]'
    assert_equal "$(xargs <seen)" 'old=10 new=77 new=77 old=10 old=10 new=77'
    assert_equal "$(redis redis config get hz | xargs)" 'hz 10'
    measure --like new "$REDIS_URL"
    assert_json '.server.settings.hz == "10"'
}
