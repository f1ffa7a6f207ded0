-- Ten reads by id and four range reads in a transaction.
\include sbtest
\param skip_trx off "Leave out BEGIN and COMMIT"

\transaction read_only
\if NOT :skip_trx
  BEGIN;
\endif
\include sbtest_reads
\if NOT :skip_trx
  COMMIT;
\endif
