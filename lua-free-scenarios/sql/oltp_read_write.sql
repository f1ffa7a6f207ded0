-- Fourteen reads, two updates, a delete and an insert in a transaction.
\include sbtest
\param skip_trx off "Leave out BEGIN and COMMIT"

\transaction read_write
\if NOT :skip_trx
  BEGIN;
\endif
\include sbtest_reads
\include sbtest_writes
\if NOT :skip_trx
  COMMIT;
\endif
