/* Jansson, as the rest of the program uses it: freed by g_autoptr, with null for the unknown. */
#pragma once

#include "base/each.h"

#include <jansson.h>
#include <math.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

/* As json_object_foreach(), but it declares `key` and `value`.
 * NOLINTBEGIN(bugprone-macro-parentheses): those are names. */
#define FOR_EACH_MEMBER(key, value, object)                                                        \
    for (const char *key = ""; key; key = NULL)                                                    \
        for (json_t *value = NULL; key; key = NULL)                                                \
            json_object_foreach (object, key, value)
/* NOLINTEND(bugprone-macro-parentheses) */

/* null for NULL. Bytes that are not UTF-8, which servers and hosts may send, are replaced. */
static inline json_t *json_text(const char *text)
{
    g_autofree char *valid = text ? g_utf8_make_valid(text, -1) : NULL;
    return valid ? json_string(valid) : json_null();
}

/* null for NAN. */
static inline json_t *json_figure(double value)
{
    return isfinite(value) ? json_real(value) : json_null();
}

/* NULL unless the member is a string. */
static inline const char *json_get_text(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

/* NAN unless the member is a number. */
static inline double json_get_figure(const json_t *object, const char *key)
{
    const json_t *member = json_object_get(object, key);
    return json_is_number(member) ? json_number_value(member) : (double)NAN;
}

/* Adds to a member, which counts as 0 if it is not a number. */
static inline void json_add_figure(json_t *object, const char *key, double value)
{
    double sum = json_number_value(json_object_get(object, key)) + value;
    json_object_set_new(object, key, json_figure(sum));
}

/* 0 unless the member is an integer. */
static inline json_int_t json_get_integer(const json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}

/* A value as people read it: a string bare, and "" for null. */
static inline char *json_value_text(const json_t *value)
{
    if (!value || json_is_null(value))
        return g_strdup("");
    if (json_is_string(value))
        return g_strdup(json_string_value(value));
    return json_dumps(value, JSON_ENCODE_ANY | JSON_COMPACT | JSON_REAL_PRECISION(15));
}
