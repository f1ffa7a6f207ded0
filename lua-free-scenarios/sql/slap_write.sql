-- mysqlslap's write load: one new row.
\include slap

\transaction write
\set number random(0, 2147483647)
\set text pattern(:text_pattern)
\unprepared
INSERT INTO t1 (intcol1, charcol1) VALUES (:number, :text);
