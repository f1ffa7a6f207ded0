-- One update of an indexed column.
\include sbtest

\transaction update_index
\include sbtest_update_index
