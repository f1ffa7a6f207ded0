-- sysbench's tables, sbtest1 to sbtestN. Data that either tool prepared serves the other.
\param tables 1 "Number of tables" from 1 to 100000
\param table_size 10000 "Rows in each table" from 1 to 2147483647
\param auto_inc on "The server makes the ids of new rows"
\param secondary off "A plain index on id in place of the primary key"
\param create_secondary on "An index on k"
\param mysql_storage_engine innodb "Storage engine on MySQL"

\let loaded_rows :table_size
\let c_pattern concat(repeat('###########-', 9), '###########')
\let pad_pattern concat(repeat('###########-', 4), '###########')

\table sbtest${t} for t to :tables key id
\if :mysql
  -- InnoDB keeps its rows in the primary key, so that must be there from the start.
  CREATE TABLE sbtest${t} (
      id INTEGER NOT NULL,
      k INTEGER DEFAULT '0' NOT NULL,
      c CHAR(120) DEFAULT '' NOT NULL,
      pad CHAR(60) DEFAULT '' NOT NULL,
      PRIMARY KEY (id)
  ) ENGINE = ${mysql_storage_engine};
  \if :secondary
    ALTER TABLE sbtest${t} DROP PRIMARY KEY, ADD KEY xid (id);
  \endif
  \if :auto_inc
    ALTER TABLE sbtest${t} MODIFY id INTEGER NOT NULL AUTO_INCREMENT;
  \endif
\else
  \set id_type CASE WHEN :auto_inc THEN 'SERIAL' ELSE 'INTEGER' END
  CREATE TABLE sbtest${t} (
      id ${id_type} NOT NULL,
      k INTEGER DEFAULT '0' NOT NULL,
      c CHAR(120) DEFAULT '' NOT NULL,
      pad CHAR(60) DEFAULT '' NOT NULL
  );
\endif

\load :loaded_rows
  \column id :row
  \column k key(1, :table_size)
  \column c pattern(:c_pattern)
  \column pad pattern(:pad_pattern)
\endload

\if :pgsql
  \if :secondary
    CREATE INDEX xid_${t} ON sbtest${t} (id);
  \else
    ALTER TABLE sbtest${t} ADD PRIMARY KEY (id);
  \endif
  \if :auto_inc
    SELECT setval(pg_get_serial_sequence('sbtest${t}', 'id'), :loaded_rows + 1, false);
  \endif
\endif
\if :create_secondary
  CREATE INDEX k_${t} ON sbtest${t} (k);
\endif
