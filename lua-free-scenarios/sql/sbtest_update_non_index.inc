\param non_index_updates 1 "Updates of a plain column in a transaction" from 0 to 1000000
\set t random(1, :tables)
\repeat :non_index_updates
  \set id key(1, :table_size)
  \set c pattern(:c_pattern)
  UPDATE sbtest${t} SET c=:c WHERE id=:id;
\endrepeat
