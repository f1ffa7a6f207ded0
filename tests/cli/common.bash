# What every bats file loads. $LOADLINE_BUILD is the build folder and $LOADLINE_SOURCE the checkout.
#
# Each test runs in a fresh folder that is its HOME and holds its store. A file with its own setup,
# teardown or teardown_file calls common_setup, common_teardown or stop_servers from it. Servers
# are started as servers.bash describes.
#
#   assert_status N, assert_output TEXT, refute_output TEXT       after `run`; TEXT is a part
#   assert_equal ACTUAL EXPECTED, assert_between ACTUAL LOW HIGH
#   assert_silent COMMAND...    it succeeds and prints nothing
#   assert_json FILTER          jq finds it true of $output
# shellcheck disable=SC2154 # bats sets status, output and stderr

bats_require_minimum_version 1.5.0

export LOADLINE_SOURCE=${LOADLINE_SOURCE:-$(cd "$BATS_TEST_DIRNAME/../.." && pwd)}
export LOADLINE_BUILD=${LOADLINE_BUILD:-$LOADLINE_SOURCE/build}
[[ $PATH == "$LOADLINE_BUILD":* ]] || PATH=$LOADLINE_BUILD:$LOADLINE_BUILD/tests/tools:$PATH

servers_folder=$BATS_FILE_TMPDIR/servers
# shellcheck source=tests/cli/servers.bash
source "$LOADLINE_SOURCE/tests/cli/servers.bash"

common_setup() {
    mkdir -p "$BATS_TEST_TMPDIR/work"
    cd "$BATS_TEST_TMPDIR/work" || return
    export HOME=$PWD LOADLINE_STORE=$PWD/loadline.db
}

common_teardown() {
    local held name
    for held in "$servers_folder"/*/holder; do
        [[ -e $held ]] || continue
        name=$(basename "${held%/holder}")
        if [[ -e ${held%/holder}/for-one-test ]]; then
            stop_server "$name"
        elif is_running "$(server_pid "$name")"; then
            thaw_server "$name"
        else
            restart_server "$name"
        fi
    done
}

setup() { common_setup; }
teardown() { common_teardown; }
teardown_file() { stop_servers; }

# Only `run --separate-stderr` sets $stderr. Clear it first, or an assertion could match the message of
# an earlier command.
eval "bats_$(declare -f run)"
run() {
    stderr=''
    bats_run "$@"
}

fail_run() { fail "$1" "status: $status" "output: $output" "stderr: ${stderr:-}"; }

assert_status() { [[ $status == "$1" ]] || fail_run "expected status $1"; }
assert_output() { [[ $output${stderr:-} == *"$1"* ]] || fail_run "expected to see: $1"; }
refute_output() { [[ $output${stderr:-} != *"$1"* ]] || fail_run "expected not to see: $1"; }
assert_json() { [[ $(jq "$1" <<<"$output") == true ]] || fail_run "expected to be true: $1"; }

# A command that fails inside "$(...)" gives an empty text and no error, so two of them would be equal.
assert_equal() {
    [[ -n $2 ]] || fail "the expected text is empty; if that is meant, use assert_silent" || return
    [[ $1 == "$2" ]] || fail "expected: $2" "actual:   $1"
}

assert_silent() {
    local printed
    printed=$(set -eo pipefail && "$@")
    [[ -z $printed ]] || fail "expected no output from: $*" "actual: $printed"
}

assert_between() {
    jq -en "($1) as \$n | \$n >= $2 and \$n <= $3" >/dev/null || fail "expected $2 to $3, actual: $1"
}
