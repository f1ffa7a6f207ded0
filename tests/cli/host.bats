#!/usr/bin/env bats
# Facts about this host and a server's, the latter over a real sshd on loopback.
# shellcheck disable=SC2016 # scripts are expanded when they run

load common
load sweeps

FILES=/sys/devices/system/cpu/vulnerabilities

sshd_settled() { grep -qs 'Server listening' "$1/log" || has_ended "$(<"$1/pid")"; }

# Logins get a banner, a parting line, and this build on their PATH. Exports SSH, the client.
start_sshd() {
    local home=$BATS_FILE_TMPDIR/ssh port
    mkdir "$home"
    ((EUID != 0)) || mkdir -p /run/sshd
    ssh-keygen -q -t ed25519 -N '' -f "$home/host"
    ssh-keygen -q -t ed25519 -N '' -f "$home/user"
    echo "bench $(<"$home/host.pub")" >"$home/known"
    cat >"$home/login" <<END
echo 'kernel: a banner'; echo login >>'$home/logins'
PATH='$LOADLINE_BUILD':\$PATH sh -c "\$SSH_ORIGINAL_COMMAND" && echo 'kernel: goodbye'
END
    for _ in {1..20}; do
        port=$((10000 + RANDOM % 20000))
        printf '%s\n' "ListenAddress 127.0.0.1:$port" "HostKey $home/host" 'PidFile none' \
            "AuthorizedKeysFile $home/user.pub" 'StrictModes no' 'PasswordAuthentication no' \
            'KbdInteractiveAuthentication no' "ForceCommand sh $home/login" >"$home/config"
        /usr/sbin/sshd -D -E "$home/log" -f "$home/config" </dev/null >/dev/null 2>&1 3>&- 4>&- &
        echo $! >"$home/pid"
        wait_until sshd_settled "$home"
        has_ended "$(<"$home/pid")" || break
    done
    printf '%s\n' 'HostName 127.0.0.1' "Port $port" 'HostKeyAlias bench' 'BatchMode yes' \
        "IdentityFile $home/user" 'IdentitiesOnly yes' "UserKnownHostsFile $home/known" \
        'KexAlgorithms curve25519-sha256' >"$home/client"
    export SSH="ssh -F $home/client db1"
}

setup_file() {
    start_sshd
    start_server redis
}

teardown_file() {
    kill "$(<"$BATS_FILE_TMPDIR/ssh/pid")"
    stop_servers
}

# The facts at that place of $output are those of the kernel's own files.
assert_this_host() {
    local file
    fact() { jq -r "$1 | $2" <<<"$output"; }
    assert_equal "$(fact "$1" .kernel)" "$(</proc/sys/kernel/osrelease)"
    assert_equal "$(fact "$1" .boot_id)" "$(</proc/sys/kernel/random/boot_id)"
    assert_equal "$(fact "$1" .cmdline)" "$(sed 's/^ *//; s/ *$//' /proc/cmdline)"
    assert_equal "$(fact "$1" .cpus)" "$(grep -c ^processor /proc/cpuinfo)"
    assert_equal "$(fact "$1" '.memory_bytes / 1024')" "$(awk '/MemTotal/ {print $2}' /proc/meminfo)"
    assert_equal "$(fact "$1" '.vulnerabilities // {} | to_entries[] | .key + ":" + .value' | sort)" \
        "$(for file in "$FILES"/*; do [[ ! -r $file ]] || echo "${file##*/}:$(<"$file")"; done | sort)"
}

# A --server-shell for a host whose /proc and /sys are under ./root.
other_host() {
    cat >shell <<'END'
sh -c "$(printf '%s' "$1" | sed -E 's, /(proc|sys)/, root/\1/,g')"
END
    echo "sh shell"
}

put() { mkdir -p "root${1%/*}" && printf '%b\n' "$2" >"root$1"; }

@test "the facts match the kernel's files, here and over ssh" {
    run --separate-stderr loadline host --format json
    assert_this_host .
    local here=$output
    # The line ends of ssh -tt, which an unprivileged sshd cannot serve.
    printf '%s\n' 'sh -c "$1" | sed "s/$/\r/"' >terminal
    for shell in "$SSH" 'sh -c' 'sh terminal'; do
        run --separate-stderr loadline host --server-shell "$shell" --format json
        assert_status 0
        assert_equal "$output" "$here"
    done
}

@test "each fact is read from its file, and each vulnerability has its CVE and status" {
    put /proc/cpuinfo 'processor\t: 0\ncpu family\t: 6\nmodel name\t: Example 1000\nmicrocode\t: 0xb4
flags\t\t: fpu hypervisor\n\nprocessor\t: 1'
    put /proc/meminfo 'MemTotal:   2048 kB'
    put /sys/class/dmi/id/sys_vendor QEMU
    put /sys/devices/system/cpu/smt/control on
    put /sys/devices/system/cpu/cpu0/cpufreq/scaling_governor powersave
    put /sys/kernel/mm/transparent_hugepage/enabled 'always [madvise] never'
    put /sys/devices/system/clocksource/clocksource0/current_clocksource kvm-clock
    put $FILES/meltdown 'Mitigation: PTI'
    put $FILES/indirect_target_selection 'Mitigation: Vulnerable, KVM: Not affected'
    put $FILES/yet_to_come 'Vulnerable: a|b'
    run --separate-stderr loadline host --server-shell "$(other_host)" --format json
    assert_json '[.cpu_model, .cpus, .microcode, .memory_bytes, .hypervisor, .smt, .governor,
        .transparent_hugepages, .clocksource] == ["Example 1000", 2, "0xb4", 2097152, "QEMU", "on",
        "powersave", "madvise", "kvm-clock"]'
    run -0 loadline host --server-shell "$(other_host)" --format csv
    assert_output "vulnerability,meltdown,CVE-2017-5754,mitigated,Mitigation: PTI"
    assert_output "vulnerability,yet_to_come,,vulnerable,"
    assert_output "vulnerability,indirect_target_selection,CVE-2024-28956,vulnerable,"
    for format in text markdown; do
        run -0 loadline host --server-shell "$(other_host)" --format $format
        [[ $output =~ meltdown[\ |]+CVE-2017-5754[\ |]+mitigated ]]
    done
}

@test "what an old kernel does not tell is unknown" {
    run --separate-stderr loadline host --server-shell "$(other_host)" --format json
    assert_json 'length == 15 and ([to_entries[] | select(.value).key] == ["hostname", "kernel", "kernel_build"])'
}

@test "a shell that fails, or runs nothing, is an error with its output" {
    run -3 loadline host --server-shell "sh -c 'echo no route >&2; exit 255'"
    assert_output $'--server-shell failed with exit status 255; it printed:\nno route'
    run -3 loadline host --server-shell echo
    assert_output "did not run the script"
    run -3 loadline host --server-shell no-such-program
    assert_output "could not start"
    run -2 loadline host --server-shell "ssh 'db1"
    assert_output "a quote is left open"
}

@test "a server's host is known if it is this one or a shell reaches it, and not behind a proxy" {
    run --separate-stderr loadline host "$REDIS_URL" --format json
    assert_this_host .
    run --separate-stderr through_proxy "$REDIS_URL" host --format json
    assert_json '.kernel == null and .vulnerabilities == null'
    assert_json ".server.version == \"$(redis redis info server | sed -n 's/^redis_version://p' | tr -d '\r')\""
    assert_output "--server-shell"
    refute_output "$REDIS_PASSWORD"
    run --separate-stderr loadline host "$REDIS_URL?socket=$REDIS_SOCKET" --format json
    assert_this_host .
    run --separate-stderr loadline host "$REDIS_URL" --server-shell "$SSH" --format json
    assert_this_host .
    run -0 loadline host 'sandbox:redis?syscall-tax=1' --format csv
    assert_output "host,emulated_patch,,,syscall-tax=1"
    assert_output "setting,maxmemory"
}

@test "run takes the server's facts over ssh, and never the client's for them" {
    local plan=(point_select "$REDIS_URL" --table-size 100 --events 50 --threads 1 --repeat 1)
    loadline prepare "${plan[@]:0:4}"
    run --separate-stderr through_proxy "$REDIS_URL" run point_select "${plan[@]:2}" --events 5 --label blind --format json
    assert_json '.hosts.server.kernel == null'
    assert_this_host .hosts.client
    : >"$BATS_FILE_TMPDIR/ssh/logins"
    run --separate-stderr loadline run "${plan[@]}" --server-shell "$SSH" --format json
    assert_this_host .hosts.server
    assert_json '.run.label == .hosts.server.kernel'
    [[ -s $BATS_FILE_TMPDIR/ssh/logins ]]
}

@test "run --probes adds the probes of the server's host" {
    local plan=(point_select --table-size 100 --time 20ms --warmup 0 --threads 1 --repeat 1 --probes)
    local all='[.cells[] | select(.driver == "probe" and .value > 0 and .transactions > 0)]'
    run --separate-stderr loadline run "${plan[@]}" sandbox:redis --format json
    assert_json "$all | length == 18"
    run -0 loadline show latest
    assert_equal "$(grep -E '^(Load|[a-z_0-9]+):' <<<"$output")" \
        'oltp_point_select: protocol text, distribution uniform, tables 1, table_size 100'

    loadline prepare point_select "$REDIS_URL" --table-size 100
    run --separate-stderr loadline run "${plan[@]}" "$REDIS_URL" --server-shell 'sh -c' --format json
    assert_json "$all | length == 18"
    run -3 loadline run "${plan[@]}" "$REDIS_URL" --server-shell 'env PATH=/usr/bin:/bin sh -c'
    assert_output "--probes needs loadline on the PATH of the server's host"
}

@test "this host is read without starting a program, and as a shell reads it" {
    local plan=(get "$REDIS_URL" --prepare --table-size 100 --events 50 --threads 1 --repeat 1)
    local facts='[.hosts.server, .server.allocator, .server.cgroup]'
    ASAN_OPTIONS=detect_leaks=0 strace -f -o calls -e trace=execve loadline run "${plan[@]}" --format json >direct
    assert_equal "$(grep -c 'execve(' calls)" 1
    measure "${plan[@]}" --server-shell 'sh -c'
    assert_json '.hosts.server.sysctls | length > 100'
    assert_silent diff <(jq -S "$facts" direct) <(jq -S "$facts" <<<"$output")
}
