#!/usr/bin/env bats
# The manual and the guides, held against the program.

load common

page=$LOADLINE_SOURCE/man/loadline.1

commands() { loadline --help | awk '/^  [a-z]/ && $1 != "loadline" { print $1 }'; }

# The flags that begin the lines of each command's --help. The two front ends have their tools' own.
flags_in_help() {
    local command
    for command in $(commands | grep -vE 'sysbench|mysqlslap'); do
        loadline "$command" --help | sed -nE 's/^  (-., )?(--[a-z-]+).*/\2/p'
    done | sort -u
}

@test "the man pages format without a warning" {
    run man --warnings -l "$page" "$LOADLINE_SOURCE/man/loadline-scenario.5"
    assert_status 0
    refute_output 'troff:'
}

@test "every command has its section" {
    assert_equal "$(sed -n '/^.SH COMMANDS/,/^.SH/s/^\.SS "\?\([a-z]*\).*/\1/p' "$page" | sort)" "$(commands | sort)"
}

@test "the manual's entries are exactly the flags of --help" {
    entries=$(sed '/^\.SS sysbench/,$d; s/\\-/-/g' "$page" | grep -A1 -E '^\.T[PQ]' | grep -oE -- '--[a-z-]+' | sort -u)
    assert_equal "$entries" "$(flags_in_help)"
}

@test "every exit status is in the manual" {
    assert_equal "$(sed -n '/^.SH EXIT/,/^.SH/s/^\.B \([0-9]*\)$/\1/p' "$page")" \
        "$(sed -n 's/^ *STATUS_[A-Z]* = \([0-9]*\),/\1/p' "$LOADLINE_SOURCE/src/base/error.h")"
}

@test "every JSON key is in the manual" {
    plan=(mixed --table-size 100 --threads 1 --events 20 --repeat 2 --rate 1k --format json)
    {
        loadline run "${plan[@]}" a=sandbox:redis 'b=sandbox:redis?syscall-tax=1'
        loadline run "${plan[@]}" sandbox:redis --dry-run
        loadline show a --histogram --format json
        loadline check a b --format json || true
        loadline list --format json
        loadline history a --format json
        loadline host --format json
        loadline scenarios mixed --format json
    } >all.json 2>/dev/null
    # Below these, the keys are the user's or the host's own.
    jq -r 'walk(if type == "object" then with_entries(
            if .key | IN("params", "flags", "plan", "settings", "tables", "sysctls", "cgroup", "modules", "vulnerabilities", "versions") then .value = 0 else . end)
        else . end) | .. | objects | keys[]' all.json | sort -u >keys
    (($(wc -l <keys) > 100))
    grep -oE '[a-z0-9_.]*[a-z0-9]' "$page" | sort -u >words
    assert_silent comm -13 words keys
}

# The anchors that a page's headings get.
anchors_of() { sed -n 's/^##* //p' "$1" | tr 'A-Z ' 'a-z-' | tr -cd 'a-z0-9_\n-'; }

@test "every link between the pages leads to a file, and to a heading in it" {
    cd "$LOADLINE_SOURCE"
    for file in README.md CONTRIBUTING.md docs/*.md; do
        while IFS='#' read -r name anchor; do
            target=$(dirname "$file")/${name:-${file##*/}}
            [[ -e $target ]] || fail "$file links to $name"
            [[ -z $anchor ]] || grep -qx "$anchor" <(anchors_of "$target") || fail "$file links to $name#$anchor"
        done < <(grep -oE '\]\([^):]+\)' "$file" | tr -d ']()')
    done
}

@test "every page that the code or the man pages name exists" {
    cd "$LOADLINE_SOURCE"
    run -0 grep -rhoE 'docs/[a-z]+\.md' src drivers man contrib scripts bench debian
    ls "${lines[@]}"
}
