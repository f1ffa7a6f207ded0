-- YCSB's workload F: half reads, half a read and then an update.
\include ycsb
\distribution scrambled_zipfian
\let key_space :records + 1
\function newest() :records - 1

\transaction read weight 50
\include ycsb_zipfian
SELECT * FROM usertable WHERE YCSB_KEY = :key;

\transaction read_modify_write weight 50
\include ycsb_zipfian
SELECT * FROM usertable WHERE YCSB_KEY = :key;
\include ycsb_update
