\set t random(1, :tables)
\set k key(1, :table_size)
\set c pattern(:c_pattern)
\set pad pattern(:pad_pattern)
\if :auto_inc
  INSERT INTO sbtest${t} (k, c, pad) VALUES (:k, :c, :pad);
\else
  \set id next_id()
  INSERT INTO sbtest${t} (id, k, c, pad) VALUES (:id, :k, :c, :pad);
\endif
