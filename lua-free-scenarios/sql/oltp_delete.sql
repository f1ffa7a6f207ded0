-- One delete by primary key.
\include sbtest

\transaction delete
\set t random(1, :tables)
\set id key(1, :table_size)
DELETE FROM sbtest${t} WHERE id=:id;
