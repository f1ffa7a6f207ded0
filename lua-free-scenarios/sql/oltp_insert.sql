-- One new row.
\include sbtest

\transaction insert
\include sbtest_insert
