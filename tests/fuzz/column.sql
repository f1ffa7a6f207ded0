--,id,c
\set a csv('rows.csv', 'id')
SELECT :a, "b", 1;
