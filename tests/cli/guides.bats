#!/usr/bin/env bats
# The commands in the README and the guides. A block marked sh runs as it stands. The others need the
# reader's own servers, so their commands are only checked for flags that exist.

load common

blocks_of() { awk -v mark="$2" '/^```/ { inside = !inside; wanted = inside && $0 ~ mark; next } wanted' "$1"; }

@test "the sh blocks of each page run, in order" {
    for page in "$LOADLINE_SOURCE"/README.md "$LOADLINE_SOURCE"/docs/*.md; do
        mkdir "${page##*/}"
        blocks_of "$page" '^```sh$' >"${page##*/}/blocks"
        run env -u LOADLINE_STORE -C "${page##*/}" bash -e blocks
        ((status == 0)) || fail "$page:" "$output"
    done
    (($(cat ./*/blocks | grep -c '^loadline') > 20))
}

@test "every other command names real flags and scripts" {
    cd "$LOADLINE_SOURCE"
    checked=0
    for page in README.md CONTRIBUTING.md docs/*.md; do
        # shellcheck disable=SC2162 # joins continued lines
        while read program command rest; do
            [[ $program != scripts/* && $program != bench/* ]] || [[ -x $program ]] || fail "$page: $program"
            [[ $program == loadline && $command != sysbench && $command != mysqlslap ]] || continue
            help=$(loadline "$command" --help)
            mapfile -t flags < <(sed -E "s/'[^']*'|\"[^\"]*\"//g" <<<"$rest" | grep -oE -- ' --[a-z-]+')
            for flag in "${flags[@]}"; do
                [[ $help == *"$flag "* ]] || fail "$page: $command has no $flag"
                checked=$((checked + 1))
            done
        done < <(blocks_of "$page" '^```(shell)?$')
    done
    ((checked > 20))
}
