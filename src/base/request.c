#include "base/request.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Every integer that is sent as text comes through here, and snprintf costs ten times as much. */
static const char *integer_to_text(int64_t integer, char scratch[VALUE_DIGITS], size_t *length)
{
#define TEN(d) #d "0" #d "1" #d "2" #d "3" #d "4" #d "5" #d "6" #d "7" #d "8" #d "9"
    static const char pairs[] =
        TEN(0) TEN(1) TEN(2) TEN(3) TEN(4) TEN(5) TEN(6) TEN(7) TEN(8) TEN(9);
    char *end = &scratch[VALUE_DIGITS - 1];
    char *first = end;
    *end = '\0';
    uint64_t rest = integer < 0 ? -(uint64_t)integer : (uint64_t)integer;
    do
        first = memcpy(first - 2, &pairs[rest % 100 * 2], 2);
    while (rest /= 100);
    first += *first == '0';
    if (integer < 0)
        *--first = '-';
    *length = (size_t)(end - first);
    return first;
}

/* Not inlined, so that the two usual types need no stack frame. */
__attribute__((noinline)) static const char *
other_to_text(const Value *value, char scratch[VALUE_DIGITS], size_t *length)
{
    const char *text = value->type == VALUE_NULL ? "NULL" : scratch;
    if (value->type == VALUE_BOOL) {
        text = value->truth ? "true" : "false";
    } else if (value->type == VALUE_DOUBLE) {
        snprintf(scratch, VALUE_DIGITS, "%.15g", value->real);
        if (strtod(scratch, NULL) != value->real)
            snprintf(scratch, VALUE_DIGITS, "%.17g", value->real);
    }
    *length = strlen(text);
    return text;
}

const char *value_to_text(const Value *value, char scratch[VALUE_DIGITS], size_t *length)
{
    if (value->type == VALUE_INT)
        return integer_to_text(value->integer, scratch, length);
    if (value->type != VALUE_TEXT)
        return other_to_text(value, scratch, length);
    *length = value->length;
    return value->text;
}
