-- One read of ten values of the secondary index.
\include sbtest
\include sbtest_slice
\param random_points 10 "Values in the IN list" from 1 to 65535

\transaction select_random_points
SELECT id, k, c, pad FROM sbtest1 WHERE k IN (
\list :random_points
  \set k key(:slice_first, :slice_last)
  :k
\endlist
);
