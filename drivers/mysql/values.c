#include "mysql/link.h"

/* A number or a date fits, so only a long text is fetched twice. */
enum { DEFAULT_COLUMN_BYTES = 400 };

struct MysqlRow {
    size_t capacity;
    const char **names;
    Value *values;
    GString *bytes; /* the texts of a binary row, each ended by NUL */
};

static const enum enum_field_types wire_types[] = {
    [VALUE_NULL] = MYSQL_TYPE_NULL,    [VALUE_BOOL] = MYSQL_TYPE_TINY,
    [VALUE_INT] = MYSQL_TYPE_LONGLONG, [VALUE_DOUBLE] = MYSQL_TYPE_DOUBLE,
    [VALUE_TEXT] = MYSQL_TYPE_STRING,
};

G_GNUC_NO_INLINE static void bind_anew(MYSQL_STMT *statement, const Value *values)
{
    g_autofree MYSQL_BIND *binds = g_new0(MYSQL_BIND, statement->param_count);
    for (size_t i = 0; i < statement->param_count; i++)
        binds[i].buffer_type = wire_types[values[i].type];
    mysql_stmt_bind_param(statement, binds);
}

/* Binding anew makes the library send the types again, and the server check them. So that is done
 * only when one changes, and otherwise the statement's own copy of the binding is repointed. */
void mysql_values_bind_types(MysqlLink *link)
{
    MYSQL_STMT *statement = link->statement;
    const Value *values = link->request->values;
    for (size_t i = 0; i < statement->param_count; i++) {
        if (statement->params[i].buffer_type != wire_types[values[i].type]) {
            bind_anew(statement, values);
            break;
        }
    }
}

void mysql_values_bind(MysqlLink *link)
{
    MYSQL_STMT *statement = link->statement;
    const Value *values = link->request->values;
    for (size_t i = 0; i < statement->param_count; i++) {
        MYSQL_BIND *bind = &statement->params[i];
        if (values[i].type == VALUE_TEXT) {
            bind->buffer = (void *)values[i].text;
            bind->buffer_length = values[i].length;
            bind->length = &bind->buffer_length;
        } else {
            bind->buffer = (void *)&values[i].integer; /* where the union's members all begin */
        }
    }
}

static MysqlRow *name_columns(MysqlLink *link, const MYSQL_FIELD *fields, size_t columns)
{
    if (!link->sink_row) {
        link->sink_row = g_new0(MysqlRow, 1);
        link->sink_row->bytes = g_string_new(NULL);
    }
    MysqlRow *row = link->sink_row;
    if (row->capacity < columns) {
        row->capacity = columns;
        row->names = g_renew(const char *, row->names, columns);
        row->values = g_renew(Value, row->values, columns);
    }
    for (size_t i = 0; i < columns; i++)
        row->names[i] = fields[i].name;
    return row;
}

void mysql_values_deliver_text(MysqlLink *link)
{
    size_t columns = mysql_num_fields(link->result);
    MysqlRow *row = name_columns(link, mysql_fetch_fields(link->result), columns);
    const unsigned long *lengths = mysql_fetch_lengths(link->result);
    for (size_t i = 0; i < columns; i++)
        row->values[i] = (Value){link->row[i] ? VALUE_TEXT : VALUE_NULL,
                                 .length = (uint32_t)lengths[i], .text = link->row[i]};
    link->request->sink(link->request->sink_data, columns, row->names, row->values);
}

static bool fits_integer(const MYSQL_FIELD *field)
{
    return field->type == MYSQL_TYPE_TINY || field->type == MYSQL_TYPE_SHORT ||
           field->type == MYSQL_TYPE_INT24 || field->type == MYSQL_TYPE_LONG ||
           (field->type == MYSQL_TYPE_LONGLONG && !(field->flags & UNSIGNED_FLAG));
}

/* A text is appended to `bytes`, which may yet move, and so gets no pointer here. */
static Value fetch_column(MYSQL_STMT *statement, unsigned column, GString *bytes)
{
    unsigned long length = 0;
    MYSQL_BIND bind = {.length = &length};
    bind.is_null = &bind.is_null_value;
    if (fits_integer(&statement->fields[column])) {
        int64_t integer = 0;
        bind.buffer_type = MYSQL_TYPE_LONGLONG;
        bind.buffer = &integer;
        mysql_stmt_fetch_column(statement, &bind, column, 0);
        return (Value){bind.is_null_value ? VALUE_NULL : VALUE_INT, .integer = integer};
    }

    size_t start = bytes->len;
    bind.buffer_type = MYSQL_TYPE_STRING;
    do {
        bind.buffer_length = MAX(length + 1, DEFAULT_COLUMN_BYTES);
        bind.buffer = g_string_set_size(bytes, start + bind.buffer_length)->str + start;
        mysql_stmt_fetch_column(statement, &bind, column, 0);
    } while (length >= bind.buffer_length);
    if (bind.is_null_value) {
        g_string_truncate(bytes, start);
        return (Value){VALUE_NULL};
    }
    g_string_truncate(bytes, start + length + 1)->str[start + length] = '\0';
    return (Value){VALUE_TEXT, .length = (uint32_t)length};
}

void mysql_values_deliver_binary(MysqlLink *link)
{
    unsigned columns = mysql_stmt_field_count(link->statement);
    MysqlRow *row = name_columns(link, link->statement->fields, columns);
    g_string_truncate(row->bytes, 0);
    for (unsigned i = 0; i < columns; i++)
        row->values[i] = fetch_column(link->statement, i, row->bytes);
    const char *text = row->bytes->str;
    for (unsigned i = 0; i < columns; i++) {
        if (row->values[i].type == VALUE_TEXT) {
            row->values[i].text = text;
            text += row->values[i].length + 1;
        }
    }
    link->request->sink(link->request->sink_data, columns, row->names, row->values);
}

void mysql_values_free(MysqlRow *row)
{
    if (!row)
        return;
    g_free(row->names);
    g_free(row->values);
    g_string_free(row->bytes, TRUE);
    g_free(row);
}
