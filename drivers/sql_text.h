/* A request as SQL text, for the SQL drivers. Each call replaces what `text` held, and allocates
 * nothing once that has grown. */
#pragma once

#include "base/request.h"

#include <glib.h>

typedef enum {
    SQL_QUESTION_MARKS, /* ?, ? */
    SQL_DOLLAR_NUMBERS, /* $1, $2 */
} SqlPlaceholders;

/* Appends the bytes as a string literal, quotes included. */
typedef void (*SqlQuote)(void *data, GString *text, const char *bytes, size_t length);

/* For preparing; the request's values are not looked at. Returns the number of placeholders. */
uint32_t sql_text_with_placeholders(GString *text, const Request *request, SqlPlaceholders style);

void sql_text_with_literals(GString *text, const Request *request, SqlQuote quote, void *data);
