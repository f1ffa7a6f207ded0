-- YCSB's workload A: half reads, half updates.
\include ycsb
\distribution scrambled_zipfian
\let key_space :records + 1
\function newest() :records - 1

\transaction read weight 50
\include ycsb_zipfian
SELECT * FROM usertable WHERE YCSB_KEY = :key;

\transaction update weight 50
\include ycsb_zipfian
\include ycsb_update
