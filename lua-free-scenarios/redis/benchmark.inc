-- Settings of the scenarios that follow redis-benchmark's tests.
\param table_size 10000 "Keys or members to draw from, like redis-benchmark -r" from 1 to 4294967295
\param value_size 3 "Bytes in a value, like redis-benchmark -d" from 1 to 16777216

\let value repeat('x', :value_size)
