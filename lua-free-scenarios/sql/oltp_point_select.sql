-- One read by primary key.
\include sbtest

\transaction point_select
\set t random(1, :tables)
\set id key(1, :table_size)
SELECT c FROM sbtest${t} WHERE id=:id;
