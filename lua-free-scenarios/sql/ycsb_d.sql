-- YCSB's workload D: 95% reads, mostly of new records, 5% inserts.
\include ycsb
\distribution latest

\transaction read weight 95
\set newest sequence_done()
\set key key_of(:newest - random_zipfian(0, :newest, 0.99))
SELECT * FROM usertable WHERE YCSB_KEY = :key;
\include ycsb_insert
