#include "sql_text.h"

#include <math.h>
#include <string.h>

/* GLib's own append is a general insert, and costs several times as much. */
static void append(GString *text, const char *bytes, size_t length)
{
    size_t start = text->len;
    if (start + length >= text->allocated_len)
        g_string_set_size(text, start + length);
    memcpy(text->str + start, bytes, length);
    text->len = start + length;
    text->str[text->len] = '\0';
}

static void append_splice(GString *text, const Value *value)
{
    char scratch[VALUE_DIGITS];
    size_t length;
    const char *bytes = value_to_text(value, scratch, &length);
    /* Two minus signs would turn the rest of the line into a comment. */
    if (bytes[0] == '-' && text->len > 0 && text->str[text->len - 1] == '-')
        append(text, " ", 1);
    append(text, bytes, length);
}

static void append_literal(GString *text, const Value *value, SqlQuote quote, void *data)
{
    char scratch[VALUE_DIGITS];
    size_t length;
    const char *bytes = value_to_text(value, scratch, &length);
    if (value->type == VALUE_TEXT || (value->type == VALUE_DOUBLE && !isfinite(value->real))) {
        quote(data, text, bytes, length);
        return;
    }
    /* A sign must not join the operator before it, as in -- or PostgreSQL's !=-. */
    if (bytes[0] == '-')
        append(text, " ", 1);
    append(text, bytes, length);
}

uint32_t sql_text_with_placeholders(GString *text, const Request *request, SqlPlaceholders style)
{
    const Value *splice = request->splices;
    uint32_t count = 0;
    text->len = 0;
    for (const Segment *segment = request->statement->segments;; segment++) {
        append(text, segment->text, segment->length);
        if (segment->then == HOLE_NONE)
            return count;
        if (segment->then == HOLE_SPLICE) {
            append_splice(text, splice++);
            continue;
        }
        count++;
        if (style == SQL_DOLLAR_NUMBERS)
            g_string_append_printf(text, "$%u", count);
        else
            append(text, "?", 1);
    }
}

void sql_text_with_literals(GString *text, const Request *request, SqlQuote quote, void *data)
{
    const Value *splice = request->splices;
    const Value *value = request->values;
    text->len = 0;
    for (const Segment *segment = request->statement->segments;; segment++) {
        append(text, segment->text, segment->length);
        if (segment->then == HOLE_NONE)
            return;
        if (segment->then == HOLE_SPLICE)
            append_splice(text, splice++);
        else
            append_literal(text, value++, quote, data);
    }
}
