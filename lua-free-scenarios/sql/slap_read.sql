-- mysqlslap's read load: a scan of the whole table.
\include slap

\transaction read
\unprepared
SELECT intcol1,charcol1 FROM t1;
