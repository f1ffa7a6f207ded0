-- Reads by key and inserts, each with its own latency.
\include sbtest
\param read_pct 50 "Share of transactions that read" from 0 to 100

\transaction read weight :read_pct
\set t random(1, :tables)
\set id key(1, :table_size)
SELECT c FROM sbtest${t} WHERE id=:id;

\transaction write weight 100 - :read_pct
\include sbtest_insert
