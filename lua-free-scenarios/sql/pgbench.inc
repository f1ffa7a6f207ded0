-- pgbench's four tables. Data that either tool prepared serves the other.
\param scale 1 "Branches, each with 10 tellers and 100,000 accounts" from 1 to 214748364

-- Like pgbench, turn to wide account numbers well before they are needed.
\let aid_type CASE WHEN :scale < 20000 THEN 'int' ELSE 'bigint' END

\table pgbench_branches key bid
\if :mysql
  CREATE TABLE pgbench_branches (bid int NOT NULL, bbalance int, filler char(88), PRIMARY KEY (bid));
\else
  CREATE TABLE pgbench_branches (bid int NOT NULL, bbalance int, filler char(88))
      WITH (fillfactor = 100);
\endif
\load :scale
  \column bid :row
  \column bbalance 0
\endload
\if :pgsql
  ALTER TABLE pgbench_branches ADD PRIMARY KEY (bid);
\endif

\table pgbench_tellers key tid
\if :mysql
  CREATE TABLE pgbench_tellers (tid int NOT NULL, bid int, tbalance int, filler char(84), PRIMARY KEY (tid));
\else
  CREATE TABLE pgbench_tellers (tid int NOT NULL, bid int, tbalance int, filler char(84))
      WITH (fillfactor = 100);
\endif
\load 10 * :scale
  \column tid :row
  \column bid (:row - 1) / 10 + 1
  \column tbalance 0
\endload
\if :pgsql
  ALTER TABLE pgbench_tellers ADD PRIMARY KEY (tid);
\endif

\table pgbench_accounts key aid
\if :mysql
  CREATE TABLE pgbench_accounts (aid ${aid_type} NOT NULL, bid int, abalance int, filler char(84), PRIMARY KEY (aid));
\else
  CREATE TABLE pgbench_accounts (aid ${aid_type} NOT NULL, bid int, abalance int, filler char(84))
      WITH (fillfactor = 100);
\endif
\load 100000 * :scale
  \column aid :row
  \column bid (:row - 1) / 100000 + 1
  \column abalance 0
  \column filler ''
\endload
\if :pgsql
  ALTER TABLE pgbench_accounts ADD PRIMARY KEY (aid);
\endif

\table pgbench_history
CREATE TABLE pgbench_history (
    tid int, bid int, aid ${aid_type}, delta int, mtime timestamp NULL, filler char(22)
);
