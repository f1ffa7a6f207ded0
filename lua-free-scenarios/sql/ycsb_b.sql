-- YCSB's workload B: 95% reads, 5% updates.
\include ycsb
\distribution scrambled_zipfian
\let key_space :records + 1
\function newest() :records - 1

\transaction read weight 95
\include ycsb_zipfian
SELECT * FROM usertable WHERE YCSB_KEY = :key;

\transaction update weight 5
\include ycsb_zipfian
\include ycsb_update
