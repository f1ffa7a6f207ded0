-- One update of a column without an index.
\include sbtest

\transaction update_non_index
\include sbtest_update_non_index
