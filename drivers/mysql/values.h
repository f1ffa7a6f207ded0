/* Values on their way into a prepared statement, and rows on their way to a request's sink. */
#pragma once

#include "mysql/link.h"

typedef struct MysqlRow MysqlRow;

/* These give link->statement the types of the values of link->request, and then the values. */
void mysql_values_bind_types(MysqlLink *link);
void mysql_values_bind(MysqlLink *link);

/* Each hands the row that was just read to the sink of link->request. */
void mysql_values_deliver_text(MysqlLink *link);
void mysql_values_deliver_binary(MysqlLink *link);

void mysql_values_free(MysqlRow *row);
