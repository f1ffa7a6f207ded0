#include "pgsql/pgsql.h"

#include <string.h>

void pgsql_values_clear(PgsqlValues *values)
{
    g_free(values->parameters);
    g_free(values->digits);
    g_free(values->column_names);
    g_free(values->columns);
}

const char *const *pgsql_values_bind(PgsqlValues *values, const Request *request)
{
    uint32_t count = request->value_count;
    if (count > values->parameter_room) {
        values->parameter_room = count;
        values->parameters = g_renew(const char *, values->parameters, count);
        values->digits = g_realloc_n(values->digits, count, VALUE_DIGITS);
    }
    for (uint32_t i = 0; i < count; i++) {
        const Value *value = &request->values[i];
        size_t length;
        values->parameters[i] =
            value->type == VALUE_NULL ? NULL : value_to_text(value, values->digits[i], &length);
    }
    return values->parameters;
}

/* Bytes that are not UTF-8 come out as something that the server will refuse. */
static void append_escaped(PGconn *connection, GString *text, const char *bytes, size_t length)
{
    size_t start = text->len;
    g_string_set_size(text, start + 2 * length);
    size_t written = PQescapeStringConn(connection, text->str + start, bytes, length, NULL);
    g_string_truncate(text, start + written);
}

/* libpq does not see a direct request change standard_conforming_strings. Only a backslash depends
 * on that setting, so a text with one becomes an E'' string, which does not. PQescapeLiteral()
 * would do the same, but it allocates. */
void pgsql_values_quote(void *connection, GString *text, const char *bytes, size_t length)
{
    const char *end = bytes + length;
    const char *backslash = memchr(bytes, '\\', length);
    if (backslash)
        g_string_append(text, " E");
    g_string_append_c(text, '\'');
    while (backslash) {
        append_escaped(connection, text, bytes, (size_t)(backslash - bytes));
        g_string_append(text, "\\\\");
        bytes = backslash + 1;
        backslash = memchr(bytes, '\\', (size_t)(end - bytes));
    }
    append_escaped(connection, text, bytes, (size_t)(end - bytes));
    g_string_append_c(text, '\'');
}

void pgsql_values_deliver(PgsqlValues *values, const Request *request, const PGresult *result)
{
    int count = PQnfields(result);
    if ((size_t)count > values->column_room) {
        values->column_room = (size_t)count;
        values->column_names = g_renew(const char *, values->column_names, values->column_room);
        values->columns = g_renew(Value, values->columns, values->column_room);
    }
    for (int i = 0; i < count; i++)
        values->column_names[i] = PQfname(result, i);
    for (int row = 0; row < PQntuples(result); row++) {
        for (int i = 0; i < count; i++)
            values->columns[i] = (Value){PQgetisnull(result, row, i) ? VALUE_NULL : VALUE_TEXT,
                                         .length = (uint32_t)PQgetlength(result, row, i),
                                         .text = PQgetvalue(result, row, i)};
        request->sink(request->sink_data, (size_t)count, values->column_names, values->columns);
    }
}
