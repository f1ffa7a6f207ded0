-- Multi-row inserts into a table for each connection. Each row counts as an event.
\param batch_size 10000 "Rows in a statement" from 1 to 32767
\param table_prefix sbtest "Start of the tables' names; change it to keep the OLTP tables beside them"

\table ${table_prefix}${t} for t to :threads key id
CREATE TABLE ${table_prefix}${t} (
    id INTEGER NOT NULL,
    k INTEGER DEFAULT '0' NOT NULL,
    PRIMARY KEY (id)
);

\transaction bulk_insert batch :batch_size
\set t :client_id + 1
INSERT INTO ${table_prefix}${t} VALUES
\list :batch
  \set id next_id()
  (:id,:id)
\endlist
;
