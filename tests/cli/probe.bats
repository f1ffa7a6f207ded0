#!/usr/bin/env bats
# The built-in probes, commands as benchmarks, and the reports of the tools that they replace.
# shellcheck disable=SC2154,SC2016 # bats sets stderr; commands are expanded when they are measured

load common

QUICK=(--time 20ms --warmup 0 --repeat 1)

# calls_of PROBE N REGEX: how often each such call succeeded in any process, as "name count".
calls_of() {
    ASAN_OPTIONS=detect_leaks=0 strace -f -c -U name,calls,errors --seccomp-bpf -e "/^($3)\$" -o trace \
        loadline probe "$1" --events "$2" --threads 2 --repeat 1 --format json >result 2>/dev/null
    assert_equal "$(jq .cells[0].transactions result)" "$2"
    awk '{ print $1, $2 - $3 }' trace
}

# assert_calls PROBE N CALL=COUNT...: N more operations make N * COUNT more of each CALL, a regex.
# loadline's own reads and writes, and those of a helper as it is killed, vary by a few.
assert_calls() {
    local claim more slack calls
    calls=$(printf '%s\n' "${@:3}" | cut -d= -f1 | paste -sd'|')
    calls_of "$1" 2 "$calls" >few
    calls_of "$1" $((2 + $2)) "$calls" >many
    for claim in "${@:3}"; do
        more=$(awk -v call="^(${claim%=*})\$" '$1 ~ call { n += FILENAME == "few" ? -$2 : $2 }
            END { print n + 0 }' few many)
        slack=0
        [[ ! $claim =~ ^(read|write|sendto)= ]] || slack=$((40 + $(getconf _NPROCESSORS_ONLN)))
        echo "$1: $claim"
        assert_between "$more - $2 * ${claim#*=}" "-$slack" "$slack"
    done
}

has_files() { compgen -G 'files/*/1/*' >/dev/null; }
family_of() { pgrep -f -- "--dir $PWD/files"; }
has_no_family() { ! family_of; }

@test "every probe runs, into one stored run of this host" {
    mkdir files
    run --separate-stderr loadline probe "${QUICK[@]}" --dir files --format json
    assert_status 0
    assert_json '.cells | length == 18 and all(.driver == "probe" and .value > 0 and .higher_is_better)'
    assert_json ".run.complete and .run.label == \"$(uname -r)\" and (.hosts.server | del(.sysctls)) == .hosts.client"
    assert_json '.cells[] | select(.workload == "file_copy_256")
        | .unit == "KB/s" and (.transactions / 4 / .repeats[0].seconds / .value - 1 | fabs) < 1e-6'
    assert_silent ls -A files
}

@test "the probes within a process make the calls that they count" {
    loadline probe integer --events 1 --repeat 1
    assert_calls syscall 301 dup=1 close=1 getpid=1 getuid=1 umask=1
    assert_calls pipe 501 read=1 write=1
    assert_calls thread_create 21 'clone3?=1'
    assert_calls page_fault 51 munmap=1
    assert_calls integer 1001 read=0 write=0
    assert_calls float 1001 read=0 write=0
}

@test "the probes of files make the calls that they count" {
    loadline probe integer --events 1 --repeat 1
    for size in 256 1024 4096; do assert_calls "file_copy_$size" 501 read=1 write=1; done
    assert_calls file_create 101 openat=1 'unlink(at)?=1'
    assert_calls file_tree 5 'mkdir(at)?=4' openat=128 write=64 read=64 'unlink(at)?|rmdir=68'
}

@test "the probes of several processes make the calls that they count" {
    loadline probe integer --events 1 --repeat 1
    assert_calls context_switch 501 read=2 write=2
    assert_calls spawn 11 'clone3?=1'
    assert_calls exec 11 execve=1
    assert_calls shell_1 3 execve=4
    assert_calls shell_8 1 execve=32
    assert_calls scheduler 3 sendto=400 recvfrom=400
    assert_calls tcp_round_trip 301 sendto=2 recvfrom=2
}

@test "an emulated patch slows the system calls and fails the check" {
    loadline probe syscall,pipe --time 150ms --warmup 0 --repeat 5 --label plain
    run --separate-stderr loadline probe --like plain --syscall-tax 6 --label taxed --format json
    assert_json '.hosts.server.emulated_patch == "syscall-tax=6"'
    assert_json '[.cells[] | .workload, (.repeats | length)] == ["syscall", 5, "pipe", 5]'
    run --separate-stderr loadline check plain taxed --format json
    assert_status 1
    assert_json '.comparisons[0].rows | all(.ratio > 2 and .verdict == "slower")'
}

@test "repeats are spread over the set, and flags override --like" {
    run --separate-stderr loadline probe pipe,integer --threads 1,2 --events 10 --repeat 2
    assert_equal "$(sed -E 's/, threads (.), repeat (.).*/\1\2/' <<<"$stderr" | xargs)" \
        "pipe11 pipe21 integer11 integer21 pipe12 pipe22 integer12 integer22"
    run --separate-stderr loadline probe float --like latest --repeat 1 --format json
    assert_json '[.cells[] | .workload, .threads, .transactions] == ["float", 1, 10, "float", 2, 10]'
}

@test "Ctrl-C keeps the finished repeats and leaves no file or child" {
    mkdir files
    loadline probe integer,shell_8 --events 2000 --threads 2 --dir "$PWD/files" 2>log &
    local pid=$! code=0
    wait_until has_files
    kill -INT "$pid"
    wait "$pid" || code=$?
    assert_equal "$code" 130
    assert_silent ls -A files
    has_no_family
    run --separate-stderr loadline show latest --format json
    assert_json '(.run.complete | not) and [.cells[].workload] == ["integer"]'
}

@test "no child or file outlives a kill" {
    mkdir files
    loadline probe scheduler --time 60s --dir "$PWD/files" 2>log &
    local pid=$!
    has_all() { [[ $(family_of | wc -l) -ge 42 ]]; }
    wait_until has_all
    kill -KILL "$pid"
    wait_until has_no_family
    wait_until rmdir files
}

@test "a probe that cannot work is an error, not a figure" {
    run bash -c 'ulimit -f 1000; loadline probe file_copy_256 --repeat 1'
    assert_status 3
    assert_output "probe file_copy_256: write failed"
    mkdir bin
    ln -s /bin/false bin/sort
    PATH=$PWD/bin:$PATH run loadline probe shell_1 "${QUICK[@]}"
    assert_status 3
    assert_output "probe shell_1: a program that it started failed"
}

@test "bad flags exit 2 and are named" {
    while IFS='|' read -r words message; do
        # shellcheck disable=SC2086 # several words
        run loadline probe $words
        assert_status 2
        assert_output "$message"
    done <<'END'
sycall|did you mean 'syscall'?
pipe,PIPE|asked for twice
--threads 0|--threads: '0' is too small
--time 0|--time must be above 0
--events 5 --time 1|leave out --time
--syscall-tax 7|past the limit of 6
--dir nowhere|nowhere is not a folder
--extract x|--extract needs --command
--command true|needs --name
pipe --command true --name x|not both
--command true --name x --threads 2|--threads is for the built-in probes
--command true --name x --unit ms|--unit needs --extract
--command true --name x --extract x|needs --higher-is-better or --lower-is-better
--command true --name x --extract ( --lower-is-better|--extract:
END
    [[ ! -e loadline.db ]]
}

@test "a command is timed, after its untimed setup" {
    run --separate-stderr loadline probe --name nap --repeat 2 --format json \
        --setup 'echo setup >>log' --command 'echo command >>log; sleep 0.05'
    assert_json '.cells[0] | .driver == "command" and .unit == "s" and (.higher_is_better | not)
        and (.repeats | all(.value >= 0.05))'
    assert_equal "$(xargs <log)" "setup command setup command"
}

@test "a command's own figure is gated in its own direction" {
    local command='echo "rate: 1"; echo "rate: $(cat level).$((100 + $$ % 7))"'
    for direction in higher lower; do
        echo 100 >level
        run --separate-stderr loadline probe --command "$command" --name web --unit req/s \
            --extract '^rate: (\S+)' "--$direction-is-better" --label "$direction-a" --format json
        assert_json '.cells[0] | .unit == "req/s" and (.value | floor) == 100'
        echo 50 >level
        loadline probe --like "$direction-a" --label "$direction-b"
    done
    run -1 loadline check higher-a higher-b
    run -0 loadline check lower-a lower-b
}

@test "the tax reaches a command and not its setup" {
    local count='grep Seccomp_filters /proc/self/status | cut -f2'
    loadline probe --name x --repeat 1 --syscall-tax 2 --setup "$count >a" --command "$count >b"
    assert_equal $(($(<b) - $(<a))) 2
}

@test "the tax asks the kernel to add no speculation mitigation" {
    ASAN_OPTIONS=detect_leaks=0 strace -f -o calls -e trace=seccomp,prctl \
        loadline probe --name x --repeat 1 --syscall-tax 2 --command true
    assert_between "$(grep -c 'SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_SPEC_ALLOW' calls)" 2 8
    assert_equal "$(grep 'SECCOMP.*MODE_FILTER' calls | grep -vc SPEC_ALLOW)" 0
}

@test "a command that fails, times out or prints no figure is not a data point" {
    while IFS='|' read -r command flag message; do
        run loadline probe --name x --command "$command" --extract 'rate (\S+)' \
            --higher-is-better "$flag"
        assert_status 3
        assert_output "$message"
    done <<'END'
echo rate 5; exit 4|--repeat=1|--command failed with exit status 4
echo rate 5; sleep 60|--timeout=200ms|--command timed out after 200ms
echo other|--repeat=1|printed nothing that matches
echo rate 1,234|--repeat=1|matched '1,234', which is not a number
echo rate 0|--repeat=1|not a number above 0
echo rate 5|--setup=false|--setup failed with exit status 1
END
    run --separate-stderr loadline list --format json
    assert_json '.runs == []'
}

@test "a command does not travel with its run, and one with a password is not stored" {
    loadline probe --name x --command 'touch ran' --repeat 1 --label mine
    loadline export mine --output copy.db
    rm ran
    loadline import copy.db --store other.db
    run -2 loadline probe --like mine --store other.db
    assert_output "give --command again"
    [[ ! -e ran ]]

    for command in ': mysql -pHunter2' ': redis://:Hunter2@db' 'PGPASSWORD=Hunter2 true'; do
        run -0 loadline probe --name x --command "$command" --repeat 1 --format json
        refute_output Hunter2
    done
    run -1 grep -a Hunter2 loadline.db*
}

@test "imported UnixBench and checker reports compare as two kernels" {
    local fixtures=$LOADLINE_SOURCE/tests/fixtures
    for side in before after; do
        loadline import "$fixtures/unixbench/$side.txt" --label "$side"
        loadline import "$fixtures/checker/$side.txt" --label "$side"
    done
    run -0 loadline compare before after --kept
    output=$(tr -s ' ' <<<"$output")
    assert_output "kernel 4.9.0-4-amd64 4.9.0-5-amd64"
    assert_output "(meltdown) vulnerable mitigated"
    assert_output "1244000.00 311000.00 25.0%"
    assert_output "1000.00 793.70"

    loadline probe pipe "${QUICK[@]}" --label ours
    run -3 loadline compare before ours
}
