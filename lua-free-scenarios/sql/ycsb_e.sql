-- YCSB's workload E: 95% scans of 1 to 100 records, 5% inserts.
\include ycsb
\distribution scrambled_zipfian
\function newest() sequence_done()
\param expected_inserts 50 "Scans may start at twice this many new records" from 0 to 100 * :records
\let key_space :records + 2 * :expected_inserts + 1

\transaction scan weight 95
\include ycsb_zipfian
\set length random(1, 100)
SELECT * FROM usertable WHERE YCSB_KEY >= :key ORDER BY YCSB_KEY LIMIT :length;
\include ycsb_insert
