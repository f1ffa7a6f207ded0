#!/usr/bin/env bats
# What crosses a network, between namespaces that the tests make. They need root.

load ../cli/common
load ../cli/sweeps

setup() {
    common_setup
    net=ll$$-$BATS_TEST_NUMBER
    ip netns add "$net-hub"
    ip -n "$net-hub" link add bridge type bridge
    ip -n "$net-hub" link set bridge up
}

teardown() {
    common_teardown
    ip netns list | awk -v net="$net-" 'index($1, net) == 1 { print $1 }' | xargs -n 1 ip netns delete
}

# Host N has the address 10.77.0.N, which exists only among these namespaces.
add_host() {
    ip netns add "$net-$1"
    ip -n "$net-hub" link add "to$1" type veth peer name eth0 netns "$net-$1"
    ip -n "$net-hub" link set "to$1" master bridge up
    ip -n "$net-$1" address add "10.77.0.$1/24" dev eth0
    ip -n "$net-$1" link set eth0 up
    ip -n "$net-$1" link set lo up
}

# Servers start on host 1, and listen on its address.
hold-sandbox() { exec ip netns exec "$net-1" "$(type -P hold-sandbox)" "$@"; }

start_remote() {
    case $1 in
    mysql) start_server mysql mysql 'bind-address = 0.0.0.0' ;;
    redis) start_server redis redis 'bind 0.0.0.0' ;;
    pgsql)
        start_server pgsql pgsql "listen_addresses = '*'"
        echo 'host all all 10.77.0.0/24 scram-sha-256' >>"$(sql pgsql 'SHOW hba_file')"
        sql pgsql 'SELECT pg_reload_conf()'
        ;;
    esac
    remote_url=$(url_of "$1" | sed 's/127.0.0.1/10.77.0.1/')
}

@test "a dropped link: the run ends by itself and says what was unfinished, and Ctrl-C works" {
    add_host 1
    add_host 2
    loadline() { exec ip netns exec "$net-2" "$(type -P loadline)" "$@"; }
    for server in mysql pgsql redis; do
        start_remote $server
        (loadline prepare oltp_insert "$remote_url" --table-size 100 2>/dev/null)
        for length in 5 1h; do
            ip -n "$net-hub" link set to1 up
            rows=$(inserted_rows $server)
            start_run oltp_insert "$remote_url" --table-size 100 --threads 4 --time $length --warmup 0 --repeat 1
            wait_until has_more_rows $server "$rows"
            ip -n "$net-hub" link set to1 down
            [[ $length == 5 ]] || kill -INT "$RUN_PID"
            await_run
            if [[ $length == 5 ]]; then assert_json '.cells[0].unfinished == 4'; else assert_status 130; fi
        done
        ip -n "$net-hub" link set to1 up
    done
}

@test "three ranks on three hosts, against a fourth, make one run with the server's counts" {
    for host in 1 2 3 4; do add_host $host; done
    start_remote mysql
    # Stands in for ssh.
    cat >enter <<SCRIPT
#!/bin/sh
host=\${1##*.}
shift
exec ip netns exec "$net-\$host" unshare --uts sh -c "hostname client\$host; \$*"
SCRIPT
    chmod +x enter
    printf '10.77.0.%s slots=1\n' 2 3 4 >clients
    ranks() {
        ./enter 10.77.0.2 ASAN_OPTIONS=detect_leaks=0 mpirun --allow-run-as-root -n 3 --hostfile clients \
            --bind-to none --mca plm_rsh_agent "$PWD/enter" --mca pml ob1 --mca btl self,tcp \
            "$(type -P loadline-mpi)" "$1" read_only "$remote_url" --tables 3 --table-size 500 "${@:2}" </dev/null
    }
    ranks prepare
    before=$(mysql_status mysql Com_commit)
    run --separate-stderr ranks run --threads 8 --events 1000 --repeat 1 --histogram --format json
    assert_status 0
    assert_json '[.hosts.clients[].hostname] == ["client2", "client3", "client4"]'
    assert_json '.cells[0] | .transactions == 1000 and ([.histogram[][1]] | add) == 1000'
    assert_equal $(($(mysql_status mysql Com_commit) - before)) 1000
}

@test "a tuned sysctl is as it was found after Ctrl-C, an error, a refusal and SIGKILL" {
    add_host 1
    shell="ip netns exec $net-1 sh -c"
    timeout_is() { assert_equal "$($shell 'cat /proc/sys/net/ipv4/tcp_fin_timeout')" "$1"; }
    $shell 'echo 61 >/proc/sys/net/ipv4/tcp_fin_timeout'
    plain=(run get sandbox:redis --table-size 100 --threads 1 --events 5 --repeat 1)
    plan=("${plain[@]}" --server-shell "$shell" --tune 'net.ipv4.tcp_fin_timeout=7,8')

    run -130 env --default-signal=INT loadline "${plan[@]}" --before-repeat "kill -INT \$PPID; sleep 10"
    timeout_is 61
    run -3 loadline "${plan[@]}" --after-repeat false
    timeout_is 61
    run -3 loadline "${plan[@]}" --tune net.ipv4.tcp_syn_retries=999,5 --before-repeat 'touch measured'
    assert_output "refused to have '999' written: Invalid argument"
    timeout_is 61
    run -3 loadline "${plan[@]}" --before-repeat 'touch measured' \
        --server-shell "ip netns exec $net-1 setpriv --reuid 65534 sh -c"
    assert_output "a shell of root's"
    [[ ! -e measured ]]

    # While one run is at work, another neither tunes the host nor takes that run for killed.
    printf '%q ' loadline "${plan[@]}" >second
    run -137 loadline "${plan[@]}" --before-repeat "bash second 2>refused; loadline ${plain[*]}; kill -KILL \$PPID"
    grep 'is tuning' refused
    timeout_is 7
    run -0 loadline "${plain[@]}"
    assert_output 'was killed: setting net.ipv4.tcp_fin_timeout back to 61'
    timeout_is 61
}

@test "modules and live patches are read on this host as a shell reads them" {
    mkdir -p module/{xfs,tun,empty}/notes module/built_in kernel/livepatch/{fix,undone}
    printf '\4\0\0\0\10\0\0\0\3\0\0\0GNU\0\377AAAAAAB' | tee kernel/notes >module/xfs/notes/.note.gnu.build-id
    seq 200 >module/tun/notes/.note.gnu.build-id
    touch module/empty/notes/.note.gnu.build-id
    echo 1 >kernel/livepatch/fix/enabled
    echo 0 >kernel/livepatch/undone/enabled
    facts() {
        unshare --mount sh -c 'mount --bind module /sys/module && mount --bind kernel /sys/kernel && "$@"' \
            sh loadline host --format json "$@" | jq -S .
    }
    run -0 facts
    assert_json '(.modules | keys) == ["empty", "tun", "xfs"] and (.kernel_build | endswith("build id ff41414141414142, live patches fix"))'
    assert_equal "$output" "$(facts --server-shell 'sh -c')"
}
