#!/usr/bin/env bats
# Scenarios on real servers: the built-in ones, pgbench's scripts, and the language's own parts.
load common

setup_file() {
    start_server mysql
    start_server pgsql
    start_server redis
}

# Debian keeps the real pgbench beside the server, outside the PATH.
pgbench() {
    PGPASSWORD=$PGSQL_PASSWORD PGHOST=127.0.0.1 PGPORT=$PGSQL_PORT PGUSER=$PGSQL_USER \
        PGDATABASE=$PGSQL_DATABASE "$(dirname "$(readlink "/proc/$(server_pid pgsql)/exe")")/pgbench" "$@"
}

# measure SCENARIOS URL EVENTS FLAG...: every cell does exactly that many transactions.
measure() {
    run --separate-stderr loadline run "$1" "$2" --events "$3" --threads 2 --repeat 1 --format json \
        "${@:4}"
    assert_status 0
    assert_json "all(.cells[]; .transactions == $3 and .failed == 0)"
}

balances() {
    sql "$1" 'SELECT (SELECT sum(abalance) FROM pgbench_accounts),
        (SELECT sum(tbalance) FROM pgbench_tellers), (SELECT sum(bbalance) FROM pgbench_branches),
        count(*) FROM pgbench_history'
}

assert_balanced() {
    local total
    total=$(sql "$1" 'SELECT sum(delta) FROM pgbench_history')
    assert_equal "$(balances "$1")" "$total"$'\t'"$total"$'\t'"$total"$'\t'"$2"
}

builtins() {
    loadline scenarios --driver "$1" --format json |
        jq -r --arg pattern "$2" '[.scenarios[].name | select(test($pattern))] | join(",")'
}

run_sql_builtins() {
    local name=$1 url=$2
    loadline prepare mixed "$url" --tables 2 --table-size 300
    measure "$(builtins "$name" '^(oltp_|mixed|select_random)')" "$url" 20 --tables 2 --table-size 300
    assert_json '.cells | length == 11'
    loadline cleanup mixed "$url" --tables 2

    local switches=(--table-size 300 -D auto_inc=off -D secondary=on -D create_secondary=off)
    loadline prepare insert "$url" "${switches[@]}"
    measure insert "$url" 20 "${switches[@]}"
    measure insert "$url" 20 "${switches[@]}" --protocol text --no-reload
    assert_equal "$(sql "$name" 'SELECT count(DISTINCT id) FROM sbtest1')" 340
    loadline cleanup insert "$url"

    loadline prepare bulk_insert "$url" --threads 2
    measure bulk_insert "$url" 250 -D batch_size=100
    assert_equal "$(sql "$name" 'SELECT count(*) + (SELECT count(*) FROM sbtest2) FROM sbtest1')" 250
    run loadline run bulk_insert "$url" --threads 2 -D batch_size=10 --time 100ms --warmup 50ms \
        --repeat 2 --format csv
    assert_status 0
    assert_equal "$(loadline show latest --format json | jq '.cells[0].errors')" 0
    loadline cleanup bulk_insert "$url" --threads 2

    loadline prepare slap_read "$url"
    measure "$(builtins "$name" ^slap_)" "$url" 20
    assert_json '.cells | length == 5'
    assert_between "$(sql "$name" 'SELECT count(*) FROM t1')" 1030 1031
    loadline cleanup slap_read "$url"

    loadline prepare tpcb_like "$url"
    measure tpcb_like "$url" 40
    assert_balanced "$name" 40
    measure simple_update,select_only "$url" 20
    loadline cleanup tpcb_like "$url"
}

@test "every SQL scenario runs on MySQL" {
    run_sql_builtins mysql "$MYSQL_URL"
}

@test "every SQL scenario runs on PostgreSQL" {
    run_sql_builtins pgsql "$PGSQL_URL"
}

@test "every Redis scenario runs, and cleanup leaves only the user's keys" {
    local all
    all=$(builtins redis '^(?!ycsb)')
    redis redis SET mine 1
    loadline prepare "$all" "$REDIS_URL" --table-size 300
    measure lpush "$REDIS_URL" 50
    measure "$all" "$REDIS_URL" 20 --table-size 300
    assert_json '(.cells | length == 12) and all(.cells[].warnings[]; . != "no_rows")'
    assert_equal "$(redis redis LLEN loadline:list:items)" 20
    assert_equal "$(redis redis STRLEN loadline:sbtest1:300)" 120
    loadline cleanup "$all" "$REDIS_URL"
    assert_equal "$(redis redis KEYS '*')" mine
}

@test "pgbench's own scripts run unchanged on its tables, and the balances add up" {
    pgbench --initialize --quiet
    for script in tpcb-like simple-update select-only; do
        pgbench --show-script=$script >$script.sql 2>&1
    done
    measure tpcb-like.sql "$PGSQL_URL" 100 -D scale=1
    measure tpcb_like "$PGSQL_URL" 50
    assert_balanced pgsql 150
    measure simple-update.sql,select-only.sql "$PGSQL_URL" 50 -D scale=1
    assert_equal "$(sql pgsql 'SELECT sum(abalance), 200 FROM pgbench_accounts')" \
        "$(sql pgsql 'SELECT sum(delta), count(*) FROM pgbench_history')"
    pgbench --initialize --init-steps=d
}

# Each @ takes a smaller number and each ? a condition. Few parentheses, to test precedence.
invent_expressions() {
    awk 'function pick(list, parts) { return parts[1 + int(rand() * split(list, parts, ";"))] }
        function grow(kind, depth, form, i, c, out) {
            if (depth == 0)
                return kind == "@" ? pick("0;1;2;7;-3;:n;2.5;.5e1;NULL;12;5") : pick("TRUE;FALSE;NULL")
            form = kind == "?" ? pick("@ < (@);(@) >= @;@ = @;@ <> @;NOT ?;? AND ?;? OR ?;(@ ISNULL);" \
                                      "((?) IS NOT TRUE);(@ IS NOT NULL)") \
                 : pick("@ + @;@ - @;@ * @;@ / 3;@ % 5;- @;(@);@ & @;@ | @;@ # @;~ @;(@ >> 1);" \
                        "(@ << 2);abs(@);int(@);double(@);least(@, @);greatest(@, @, @);pi();" \
                        "mod(@, -4);sqrt(abs(@));pow(@ % 9, 2);ln(exp(@ % 7));(hash(@, @) % 99);" \
                        "(hash_fnv1a(@, 5) % 99);CASE WHEN ? THEN @ WHEN @ THEN @ END;" \
                        "CASE WHEN ? THEN @ ELSE @ END")
            for (i = 1; i <= length(form); i++) {
                c = substr(form, i, 1)
                out = out (c ~ /[@?]/ ? grow(c, int(rand() * depth)) : c)
            }
            return out
        }
        BEGIN { srand(1); for (n = 0; n < 1000; n++) print "\\set x debug(" grow(n % 4 ? "@" : "?", 3) ")" }'
}

@test "expressions give what pgbench gives" {
    { invent_expressions && echo 'SELECT 1;'; } >expressions.sql
    tidy() { awk '/debug/ { v = tolower($NF); print (v ~ /^-?[0-9]/ ? sprintf("%.10g", v + 0) : v) }'; }
    pgbench -n -t 1 -D n=-11 -f expressions.sql 2>&1 | tidy >theirs
    loadline run expressions.sql "$PGSQL_URL" -D n=-11 --print 1 2>&1 | tidy >ours
    assert_equal "$(wc -l <theirs)" 1000
    diff theirs ours
}

@test "values from a CSV file and from \\gset arrive unchanged, prepared and as text" {
    printf 'Names\r\n\r\nid;name\r\n1;"O'\''Neil \\ ; -- ""é"""\r\n' >names.csv
    cat >copy.sql <<'END'
\table names
CREATE TABLE names (n int, name varchar(40), marked int);
\if :mysql
ALTER TABLE names CONVERT TO CHARACTER SET utf8mb4;
\endif
\connect
SELECT 7 AS mark \gset session_
\transaction copy
\set name csv('names.csv', 'name')
INSERT INTO names VALUES (1, :name, :session_mark);
SELECT max(name) AS stored_name, max(marked) AS marked FROM names \gset
\set next :marked - 5
INSERT INTO names VALUES (:next, :stored_name, :marked) \; DELETE FROM names WHERE n = 1;
END
    for server in mysql pgsql; do
        local url=${server^^}_URL
        loadline prepare copy.sql "${!url}"
        for protocol in prepared text; do
            loadline run copy.sql "${!url}" --events 2 --threads 1 --repeat 1 --protocol $protocol --no-reload
        done
        assert_equal "$(sql $server 'SELECT count(*), n, md5(name) FROM names GROUP BY n, name')" \
            $'4\t2\t'"$(printf %s "O'Neil \\ ; -- \"é\"" | md5sum | cut -d' ' -f1)"
        loadline cleanup copy.sql "${!url}"
    done
}

@test "a printed scenario runs as a file" {
    loadline scenarios mixed --driver redis >copy.txt
    run loadline run copy.txt "$REDIS_URL" -D read_pct=100 --table-size 1 --print 1
    assert_equal "$output" 'GET loadline:sbtest1:1'
    run loadline scenarios point_selct
    assert_status 2
    assert_output "did you mean 'oltp_point_select'?"
    run loadline scenarios --format csv
    assert_output ',read_pct,50,Share of transactions that read'
}

@test "a mistake exits 2 with its place, before any connection or at its fault" {
    printf 'SELECT 1;\nSELECT :missing;\n' >early.sql
    run loadline run early.sql "postgresql:///absent?socket=$PWD/no-server"
    assert_status 2
    assert_output "early.sql:2:8: undefined variable 'missing': give it with -D missing=VALUE"

    printf '\\let n 3\n\\set n :n - 1\n\\set x 6 / :n\nSELECT :x + 0;\n' >late.sql
    run loadline run late.sql "$MYSQL_URL" --events 10 --threads 1
    assert_status 2
    assert_output $'late.sql:3:10: division by zero\n    \\set x 6 / :n'
}

@test "two texts that the scenario wrote are compared as texts, and a file's as what they spell" {
    printf '%s\n' n 007 >one.csv
    printf '%s\n' "\set a '007'" "\set b '7'" "\set read csv('one.csv', 'n')" '\set own :a = :b' \
        '\set number :a = 7' '\set from_file :read = :b' 'SELECT :own, :number, :from_file;' >texts.sql
    run -0 loadline run texts.sql sandbox:pgsql --print 1
    assert_output 'SELECT false, true, true;'
}
