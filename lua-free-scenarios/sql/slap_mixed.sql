-- mysqlslap's mixed load: an insert and a read by key in turn.
\include slap
\let inserts false

\transaction mixed
\set inserts NOT :inserts
\if :inserts
  \set number random(0, 2147483647)
  \set text pattern(:text_pattern)
  \unprepared
  INSERT INTO t1 (intcol1, charcol1) VALUES (:number, :text);
\else
  \set id key(1, :table_size)
  \unprepared
  SELECT intcol1,charcol1 FROM t1 WHERE id = :id;
\endif
