-- YCSB's workload C: reads only.
\include ycsb
\distribution scrambled_zipfian
\let key_space :records + 1
\function newest() :records - 1

\transaction read
\include ycsb_zipfian
SELECT * FROM usertable WHERE YCSB_KEY = :key;
