#!/usr/bin/env bats
# The order of --boot hooks, and what can go wrong with them. The server is real, and the host's
# kernel and boot id are files that the hooks write. guests.bats has a host that really reboots.
# shellcheck disable=SC2016 # hooks expand their own variables

load common

setup_file() { start_server redis; }

setup() {
    common_setup
    echo default >kernel
    echo 0 >boot-id
    cat >shell <<'SCRIPT'
#!/bin/sh
[ ! -e down ] || { echo 'no route to host' >&2; exit 255; }
sh -c "$1" | sed "s/boot_id:.*/boot_id:boot-$(cat boot-id)/; s/^kernel:.*/kernel:$(cat kernel)/"
SCRIPT
    # The file at-N, if there is one, has a command to run in the Nth boot.
    cat >boot <<'SCRIPT'
#!/bin/sh
echo "$1" | tee -a order >kernel
echo $(($(cat boot-id) + 1)) >boot-id
[ ! -e "at-$(cat boot-id)" ] || sh "at-$(cat boot-id)"
exit 255
SCRIPT
    chmod +x shell boot
    url=$(url_of redis)
    plan=(point_select --table-size 100 --threads 1 --events 50 --repeat 2 --prepare --server-shell ./shell)
    sides=("a=$url" "b=$url" --boot a='./boot A' --boot b='./boot B')
}

assert_boots() {
    run loadline show "$1" --format json
    assert_json "[.cells[0].repeats[].boot | ltrimstr(\"boot-\") | tonumber] == $2"
}

@test "three sides alternate whole boots, and settings are put back" {
    run loadline run "${plan[@]}" "${sides[@]}" "c=$url" --boot c='./boot C' --boots 2 --set maxmemory-samples=7
    assert_status 0
    refute_output 'took turns'
    assert_equal "$(xargs <order)" 'A B C C B A'
    assert_boots a '[1, 1, 6, 6]'
    assert_boots c '[3, 3, 4, 4]'
    assert_json '.run.complete and [.hosts.boots[].kernel] == ["C", "C"]'
    assert_equal "$(redis redis config get maxmemory-samples | xargs)" 'maxmemory-samples 5'

    run loadline run --like a "$url"
    assert_status 0
    assert_equal "$(cat boot-id)" 6
}

@test "the host ends on the kernel that it was found on, or that is said" {
    echo A >kernel
    run loadline run "${plan[@]}" "${sides[@]}"
    assert_status 0
    assert_equal "$(xargs <order)" 'A B A'

    echo C >kernel
    run loadline run "${plan[@]}" "${sides[@]}"
    assert_status 0
    assert_output 'was found on kernel C'
    assert_output 'is left on kernel B'
}

@test "Ctrl-C on the other side's kernel boots the host back" {
    echo A >kernel
    run env --default-signal=INT loadline run "${plan[@]}" "${sides[@]}" --before-repeat 'b=kill -INT $PPID; sleep 10'
    assert_status 130
    assert_equal "$(xargs <order)" 'A B A'
}

# The reference is of kernel A, and tonight the host runs B. Each call takes `delay` microseconds.
begin_night() {
    echo A >kernel
    echo "EVAL \"local function now() local t = redis.call('TIME') return t[1] * 1e6 + t[2] end \
local due = now() + redis.call('GET', 'delay') while now() < due do end\" 0" >spin.redis
    redis redis SET delay 20000
    loadline run spin.redis "$url" --threads 1 --events 4 --repeat 5 --server-shell ./shell --label ref
    echo B >kernel
    night=(check ref "$url" --label nightly --boot ref='./boot A' --boot nightly='./boot B' --metric min --tolerance 150%)
}

# slow_down LETTERS: from now on, calls take five times as long on the kernels of those names.
slow_down() {
    echo "case \$(cat kernel) in [$1]) us=100000 ;; *) us=20000 ;; esac
        REDISCLI_AUTH=$REDIS_PASSWORD redis-cli -p $REDIS_PORT SET delay \$us" >at-1
    for boot in 2 3 4 5 6 7; do cp at-1 at-$boot; done
    sh at-1
}

@test "check boots into the reference's kernel only if the candidate does not pass" {
    begin_night
    run loadline "${night[@]}"
    assert_status 0
    [[ ! -e order ]]

    slow_down B
    run --separate-stderr loadline "${night[@]}" --format json
    assert_status 1
    assert_json '.comparisons[0].basis == "control"'
    assert_equal "$(xargs <order)" 'A B'
}

@test "a host that has got slower on both kernels passes against its control" {
    begin_night
    slow_down AB
    run --separate-stderr loadline "${night[@]}" --format json
    assert_status 0
    assert_json '.comparisons[0].basis == "control"'
    assert_equal "$(<kernel)" B
}

@test "check leaves no host on the reference's kernel in silence" {
    begin_night
    slow_down B
    run env --default-signal=INT loadline "${night[@]}" --before-repeat '[ $(cat kernel) = B ] || { kill -INT $PPID; sleep 10; }'
    assert_status 130
    assert_equal "$(xargs <order)" 'A B'

    run loadline check ref "$url" --label nightly --boot ref='exit 1' --boot nightly='./boot B' --metric min
    assert_status 1
    assert_output 'could not be measured as a control'

    run loadline check ref "$url" --label nightly --boot ref='./boot A' --boot nightly='exit 1'
    assert_status 3
    assert_output 'is left on kernel A'
}

@test "a host that does not come back stops the run, which can be resumed" {
    echo 'touch down' >at-2
    run loadline run "${plan[@]}" "${sides[@]}" --boots 2 --hook-timeout 3s
    assert_status 3
    assert_output 'b: the host did not come back within 3s of --boot'
    assert_output 'no route to host'
    assert_output '2 finished repeats are stored'
    rm down
    run loadline run --resume a "$url" "$url" --hook-timeout 1m
    assert_status 0
    assert_equal "$(xargs <order)" 'A B B B A'
    assert_boots a '[1, 1, 5, 5]'
    assert_boots b '[3, 3, 4, 4]'
    assert_json '.run.complete and .run.kernel == "B"'
}

@test "a side that comes up on another kernel than at first stops the run" {
    echo 'echo fallback >kernel' >at-3
    run loadline run "${plan[@]}" "${sides[@]}" --boots 2
    assert_status 3
    assert_output "b came up differently from its first boot: the server's kernel was B and is now fallback"
    assert_boots 2 '[2, 2]'
}

@test "hooks that fail, do not reboot, or bring up the same kernel stop the run" {
    run loadline run "${plan[@]}" "a=$url" "b=$url" --boot a='./boot A' --boot b='./boot A typo'
    assert_status 3
    assert_output 'brought up the same kernel and boot flags'
    run loadline run "${plan[@]}" "$url" --boot 'echo no such entry; exit 1'
    assert_status 3
    assert_output 'no such entry'
    run loadline run "${plan[@]}" "$url" --boot true --hook-timeout 2s
    assert_status 3
    assert_output 'did not reboot'
}

@test "boots that nothing can give are wrong usage" {
    run loadline run "${plan[@]}" "$url" --boots 2
    assert_status 2
    assert_output 'nothing boots'
    run loadline run "${plan[@]}" "a=$url" "b=$url" --boot a=true
    assert_status 2
    assert_output 'nothing boots b'
    run loadline run point_select "$url" --boot true
    assert_status 2
    assert_output 'needs --server-shell'
}

@test "the GRUB hook copies the kernel's entry, with more flags, for one boot" {
    mkdir bin
    for tool in grub-reboot reboot; do
        printf '#!/bin/sh\necho %s "$@" >>calls\n' $tool >bin/$tool
    done
    chmod +x bin/*
    cat >grub.cfg <<'CONFIG'
submenu 'Advanced' {
	menuentry 'Linux 6.1.0-rt' {
		linux	/boot/vmlinuz-6.1.0-rt root=/dev/vda1 ro
	}
	menuentry 'Linux 6.1.0' {
		linux	/boot/vmlinuz-6.1.0 root=/dev/vda1 ro
		initrd	/boot/initrd.img-6.1.0
	}
}
source $prefix/custom.cfg
CONFIG
    hook=(env GRUB_FOLDER="$PWD" PATH="$PWD/bin:$PATH" "$LOADLINE_SOURCE/contrib/grub-boot-once")
    run "${hook[@]}" 6.2
    assert_status 1
    [[ ! -e calls ]]
    "${hook[@]}" 6.1.0 mitigations=off
    assert_equal "$(xargs <custom.cfg)" \
        'menuentry loadline-once { linux /boot/vmlinuz-6.1.0 root=/dev/vda1 ro mitigations=off initrd /boot/initrd.img-6.1.0 }'
    assert_equal "$(xargs <calls)" 'grub-reboot loadline-once reboot'
}
