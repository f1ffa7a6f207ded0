#!/usr/bin/env bats
# Servers in real QEMU guests, under software emulation. scripts/check downloads two of Debian's
# kernels into the folder $LOADLINE_KERNELS, which is build/kernels unless it is set.
# shellcheck disable=SC2154 # bats sets stderr

load common

small=(point_select --table-size 100 --threads 1 --time 0.3 --warmup 0 --repeat 1)

setup_file() {
    local number=0
    for package in "${LOADLINE_KERNELS:-$LOADLINE_SOURCE/build/kernels}"/linux-image-*.deb; do
        dpkg-deb -x "$package" "$BATS_FILE_TMPDIR/kernel $((++number)), unpacked"
    done
    first=$(echo "$BATS_FILE_TMPDIR/kernel 1, unpacked"/boot/vmlinuz-*)
    second=$(echo "$BATS_FILE_TMPDIR/kernel 2, unpacked"/boot/vmlinuz-*)
    [[ -f $first && -f $second ]]
    export first second package
}

setup() {
    common_setup
    mkdir "tmp, here"
    export TMPDIR="$PWD/tmp, here"
}

teardown() {
    [[ -z ${held:-} ]] || { kill "$held" && wait "$held"; } || true
    common_teardown
}

guest() { echo "sandbox:redis?accel=tcg&kernel=$1"; }

# The QEMU processes whose folder is in this test's TMPDIR.
our_qemus() {
    local pid
    for pid in $(pgrep qemu-system); do
        [[ $(readlink "/proc/$pid/cwd") != "$TMPDIR"/* ]] || echo "$pid"
    done
}

nothing_is_left() { [[ -z $(our_qemus) && -z $(ls "$TMPDIR") ]]; }

eventually() {
    local deadline=$((SECONDS + 300))
    until "$@"; do
        ((SECONDS < deadline)) || fail "never true: $*"
        sleep 0.2
    done
}

@test "two guests take turns over two boots, on data that is loaded once, and say that they are emulated" {
    run --separate-stderr loadline run "${small[@]}" --boots 2 --set maxmemory-samples=7 \
        "off=$(guest "$first")&append=nopti a=b,c" "on=$(guest "$first")&append=pti=on"
    assert_status 0
    assert_output 'under software emulation) against off'
    assert_output 'took turns'
    assert_equal "$(grep -c '^prepared the data' <<<"$stderr")" 2
    nothing_is_left

    run loadline show off --format json
    assert_json ".hosts.server | .kernel == \"${first##*/vmlinuz-}\" and .accelerator == \"tcg\""
    assert_json '.hosts.server | (.cmdline | endswith(" nopti a=b,c")) and .vulnerabilities.meltdown == "Vulnerable"'
    assert_json '[.cells[0].repeats[].boot] == [.hosts.boots[].boot_id] and (.hosts.boots | unique_by(.boot_id) | length) == 2'
    assert_json '.hosts.boots | all(.kernel_config_digest | length == 64)'
    assert_json '.cells[0] | .transactions > 0 and (.warnings | index("emulated")) and .per_transaction.cpu_system_us > 0'
    run loadline show on
    assert_output 'under software emulation'
    run loadline list
    assert_output "under software emulation: 1 2."
    run loadline show on --format json
    assert_json '.hosts.server.vulnerabilities.meltdown == "Mitigation: PTI"'

    loadline run "${small[@]}" off=sandbox:redis
    run loadline compare off on
    assert_status 3
    assert_output 'software emulation, so they cannot be pooled'
}

@test "--boot takes a host that really reboots through two kernels" {
    hold-host "$(guest "$second")" $$ state next-kernel 3>&- &
    held=$!
    eventually test -s state
    { read -r url && read -r shell; } <state
    hook() { echo "echo '$1' >next-kernel; $shell '(sleep 1; sync; reboot -f) >/dev/null 2>&1 &'"; }
    run loadline run "${small[@]}" "old=$url" "new=$url" --prepare --server-shell "$shell" \
        --boot old="$(hook "$first")" --boot new="$(hook "$second")"
    assert_status 0
    refute_output 'took turns'
    run loadline show old --format json
    assert_json ".hosts.server.kernel == \"${first##*/vmlinuz-}\" and .run.complete"
    run loadline show new --format json
    assert_json ".hosts.server.kernel == \"${second##*/vmlinuz-}\" and .run.complete"
}

@test "a guest has its CPUs, its boot flags, huge pages only where they are tuned, and a preloaded library" {
    library=$(compgen -G '/usr/lib/*/libcsv.so.3')
    echo 'disable-thp no' >redis.conf
    run --separate-stderr loadline run "${small[@]}" "$(guest "$first")&vcpus=2&settings=redis.conf" --format json \
        --threads 64 --boot-flags nopti --tune thp=never,always --tune sched.WAKEUP_PREEMPTION=off --env "LD_PRELOAD=$library"
    assert_status 0
    assert_json '.hosts.server | .cpus == 2 and .vulnerabilities.meltdown == "Vulnerable" and .sysctls["vm.swappiness"] == "60"'
    assert_json '[.cells[] | [.tuning.thp, any(.repeats[0].counters[]; .name == "host.huge_page_bytes" and .value > 0)]] == [["never", false], ["always", true]]'
}

@test "no QEMU and no folder outlives SIGKILL" {
    loadline run "${small[@]}" "$(guest "$package")" 3>&- &
    local pid=$!
    has_qemu() { [[ -n $(our_qemus) ]]; }
    eventually has_qemu
    kill -KILL $pid
    eventually nothing_is_left
}

@test "a guest that cannot come up names the cause, and a bisection skips it" {
    loadline run "${small[@]}" good=sandbox:redis
    run loadline check good "$(guest "$first")&append=rdinit=/bin/none" --bisect
    assert_status 125
    assert_output 'Kernel panic'

    cp "$first" alone
    run loadline run "${small[@]}" "$(guest alone)"
    assert_status 3
    assert_output CONFIG_VIRTIO_BLK

    run loadline run "${small[@]}" "sandbox:redis?accel=tcg&kernel=$first&boot-timeout=10ms"
    assert_status 3
    assert_output 'did not come up within 10ms'
    nothing_is_left
}

@test "a panic under load ends the run with the guest's console" {
    loadline run "${small[@]}" "$(guest "$first")" --repeat 1000 --outage-limit 2s 2>said 3>&- &
    local pid=$! ended=0
    eventually grep -q '^.1/1000' said
    sh "$TMPDIR"/*/shell 'echo c >/proc/sysrq-trigger' || true
    wait $pid || ended=$?
    assert_equal $ended 3
    run cat said
    assert_output 'the guest went down: Kernel panic - not syncing: sysrq triggered crash'
    assert_output 'stored; measure the rest with'
    nothing_is_left
}

@test "what is no bootable kernel is refused before QEMU starts" {
    loadline run "${small[@]}" good=sandbox:redis
    echo text >text
    run loadline check good "$(guest text)" --bisect
    assert_status 125
    assert_output 'text is not a kernel'

    mkdir -p tree/arch/x86/boot
    run loadline check good "$(guest tree)" --bisect
    assert_status 125
    assert_output 'holds no built kernel'
    cp "$first" tree/arch/x86/boot/bzImage
    grep -v VIRTIO_NET "$LOADLINE_SOURCE/contrib/guest.config" >tree/.config
    run loadline run "${small[@]}" "$(guest tree)"
    assert_status 3
    assert_output 'built without CONFIG_VIRTIO_NET:'

    run loadline check good "$(guest missing)" --bisect
    assert_status 128
    run loadline check no-such-reference "$(guest tree)" --bisect
    assert_status 128
    run loadline check good --bisect --no-such-flag
    assert_status 128

    mkdir bin
    ln -s "$(command -v redis-server)" bin
    run env PATH="$PWD/bin" "$(command -v loadline)" check good "$(guest tree)" --bisect
    assert_status 128
    assert_output 'install the package qemu-system-x86'

    run loadline run "${small[@]}" 'sandbox:redis?append=nopti'
    assert_status 2
    assert_output 'needs kernel='
}
