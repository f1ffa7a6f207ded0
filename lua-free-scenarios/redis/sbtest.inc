-- What stands for sysbench's tables: for each, a key for every row and a sorted set of the ids.
\param tables 1 "Number of key sets" from 1 to 10000
\param table_size 10000 "Keys in each set" from 1 to 4294967295
\param value_size 120 "Bytes in a value" from 1 to 16777216

\let value_pattern repeat('#', :value_size)

\table loadline:sbtest${t}: for t to :tables
\load :table_size
  \set value pattern(:value_pattern)
  SET loadline:sbtest${t}:${row} ${value}
\endload

\table loadline:sorted${t}: for t to :tables
\load :table_size
  ZADD loadline:sorted${t}:ids ${row} ${row}
\endload

\table loadline:inserted:
