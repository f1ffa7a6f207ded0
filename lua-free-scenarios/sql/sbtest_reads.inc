-- The reads of an OLTP transaction. Each group draws a table, and each statement an id.
\param point_selects 10 "Reads by id in a transaction" from 0 to 1000000
\param range_selects on "Run the four kinds of range read"
\param range_size 100 "Rows in a range" from 1 to 2147483647
\param simple_ranges 1 "Plain range reads in a transaction" from 0 to 1000000
\param sum_ranges 1 "Sums over a range in a transaction" from 0 to 1000000
\param order_ranges 1 "Sorted range reads in a transaction" from 0 to 1000000
\param distinct_ranges 1 "DISTINCT range reads in a transaction" from 0 to 1000000

\set t random(1, :tables)
\repeat :point_selects
  \set id key(1, :table_size)
  SELECT c FROM sbtest${t} WHERE id=:id;
\endrepeat
\if :range_selects
  \set t random(1, :tables)
  \repeat :simple_ranges
    \set id key(1, :table_size)
    \set last :id + :range_size - 1
    SELECT c FROM sbtest${t} WHERE id BETWEEN :id AND :last;
  \endrepeat
  \set t random(1, :tables)
  \repeat :sum_ranges
    \set id key(1, :table_size)
    \set last :id + :range_size - 1
    SELECT SUM(k) FROM sbtest${t} WHERE id BETWEEN :id AND :last;
  \endrepeat
  \set t random(1, :tables)
  \repeat :order_ranges
    \set id key(1, :table_size)
    \set last :id + :range_size - 1
    SELECT c FROM sbtest${t} WHERE id BETWEEN :id AND :last ORDER BY c;
  \endrepeat
  \set t random(1, :tables)
  \repeat :distinct_ranges
    \set id key(1, :table_size)
    \set last :id + :range_size - 1
    SELECT DISTINCT c FROM sbtest${t} WHERE id BETWEEN :id AND :last ORDER BY c;
  \endrepeat
\endif
