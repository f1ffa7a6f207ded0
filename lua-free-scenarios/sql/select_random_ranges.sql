-- One count over ten ranges of the secondary index.
\include sbtest
\include sbtest_slice
\param number_of_ranges 10 "Ranges in a statement" from 1 to 32767
\param delta 5 "Width of a range" from 0 to 2147483647

\transaction select_random_ranges
SELECT count(k) FROM sbtest1 WHERE
\list :number_of_ranges with OR
  \set first key(:slice_first, :slice_last)
  \set last :first + :delta
  k BETWEEN :first AND :last
\endlist
;
