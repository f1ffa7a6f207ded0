-- mysqlslap's update load: both columns of one row.
\include slap

\transaction update
\set id key(1, :table_size)
\set number random(0, 2147483647)
\set text pattern(:text_pattern)
\unprepared
UPDATE t1 SET intcol1 = :number, charcol1 = :text WHERE id = :id;
