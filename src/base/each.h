/* Loops over GLib's arrays. Each declares its item, which is a pointer to `Type`, and takes `break`
 * and `continue`. The array is evaluated on each pass, so it may grow meanwhile. */
#pragma once

#include <glib.h>

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are a type and a name to declare. */
#define FOR_EACH_INDEX(Type, item, array, nth)                                                     \
    for (guint item##_index = 0, item##_once = 1; item##_once; item##_once = 0)                    \
        for (Type * item; item##_index < (array)->len && (item = (nth), TRUE); item##_index++)

/* For a GPtrArray. */
#define FOR_EACH(Type, item, array) FOR_EACH_INDEX(Type, item, array, (array)->pdata[item##_index])

/* For a GArray of `Type`. */
#define FOR_EACH_STRUCT(Type, item, array)                                                         \
    FOR_EACH_INDEX(Type, item, array, &g_array_index(array, Type, item##_index))
/* NOLINTEND(bugprone-macro-parentheses) */
