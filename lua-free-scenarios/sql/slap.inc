-- The table of mysqlslap's generated loads, with a key column.
\param table_size 1000 "Rows in the table" from 1 to 2147483647

\let text_pattern repeat('?', 127)

\table t1 key id
\if :mysql
  CREATE TABLE t1 (id serial, intcol1 INT, charcol1 VARCHAR(128));
\else
  CREATE TABLE t1 (id bigserial, intcol1 INT, charcol1 VARCHAR(128));
\endif

\load :table_size
  \column id :row
  \column intcol1 random(0, 2147483647)
  \column charcol1 pattern(:text_pattern)
\endload

\if :pgsql
  ALTER TABLE t1 ADD UNIQUE (id);
  SELECT setval(pg_get_serial_sequence('t1', 'id'), :table_size);
\endif
