-- The writes of an OLTP transaction.
\include sbtest_update_index

\include sbtest_update_non_index

\param delete_inserts 1 "Rows deleted and inserted again in a transaction" from 0 to 1000000
\set t random(1, :tables)
\repeat :delete_inserts
  \set id key(1, :table_size)
  \set k key(1, :table_size)
  \set c pattern(:c_pattern)
  \set pad pattern(:pad_pattern)
  DELETE FROM sbtest${t} WHERE id=:id;
  INSERT INTO sbtest${t} (id, k, c, pad) VALUES (:id, :k, :c, :pad);
\endrepeat
