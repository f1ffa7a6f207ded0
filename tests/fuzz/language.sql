-- A starting point for the fuzzer, with what the built-in scenarios do not use.
-- id;c
\param share 0.5 "help" from 0 to 1
\param word 'text'
\let n 0
\let own :client_id % 2 + 1
\connect
\set shard random(1, 4)
SET x = :shard;
\transaction a weight :share
\include part
\set n :n + 1
\set a CASE WHEN :n IS NOT NULL AND NOT false OR 1 <> 2.5e1 THEN abs(-3) # ~1 ELSE :p << 2 END
\set b least(1, random_zipfian(1, 3, 1.5), greatest(2, int(sqrt(ln(exp(pi()))))))
\set h permute(hash(:n), 4) + mod(random_gaussian(1, 9, 2), 2) / random_exponential(1, 2, 3)
\if :n % 2 = 0
SELECT id, 'a:n''${own}', $q$ :n; $q$, E'\'', "x"::int /* c */ FROM t${shard}_${h} \gset
\set d :id & 3
\elif :n > 3
SELECT 1 \; SELECT :word AS c \gset p_
\sleep :n ms
\else
\verbatim 'ROLLBACK TO x'
\endif
\repeat :b as i
/*+ hint */ WITH x AS (DELETE FROM t${i}_${own} RETURNING *) SELECT :a;
\endrepeat
\transaction b batch 5
INSERT INTO t VALUES
\list :batch as j with ,
\set v concat(pattern('\#@?'), unique(), :j)
(:v, :j)
\endlist
RETURNING :n;
\prepare
CREATE SCHEMA s;
\loaded
VACUUM;
\cleanup
DROP SCHEMA s;
