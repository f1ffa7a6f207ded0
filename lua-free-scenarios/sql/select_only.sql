-- pgbench -S: one read of an account's balance.
\include pgbench

\transaction select_only
\set aid key(1, 100000 * :scale)
SELECT abalance FROM pgbench_accounts WHERE aid = :aid;
