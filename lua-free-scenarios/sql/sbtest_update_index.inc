\param index_updates 1 "Updates of the indexed column in a transaction" from 0 to 1000000
\set t random(1, :tables)
\repeat :index_updates
  \set id key(1, :table_size)
  UPDATE sbtest${t} SET k=k+1 WHERE id=:id;
\endrepeat
