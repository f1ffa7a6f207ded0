-- mysqlslap's key load: one read by key.
\include slap

\transaction key
\set id key(1, :table_size)
\unprepared
SELECT intcol1,charcol1 FROM t1 WHERE id = :id;
