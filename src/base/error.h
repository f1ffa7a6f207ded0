/* Errors travel up as GError. The code of one in our domain is the exit status that it causes. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef enum {
    STATUS_OK = 0,
    STATUS_REGRESSION = 1,
    STATUS_USAGE = 2,
    STATUS_FAILED = 3,
    STATUS_INCONCLUSIVE = 4,
    STATUS_INTERRUPTED = 130,
} Status;

GQuark error_quark(void);

/* An error from another library counts as "could not measure". */
Status error_status(const GError *error);

static inline bool error_false(void)
{
    return false;
}

/* Each sets *error and yields false, for `return error_usage(error, "...")`. They are macros so
 * that static analysers see the false. */
#define error_usage(error, ...)                                                                    \
    (g_set_error(error, error_quark(), STATUS_USAGE, __VA_ARGS__), error_false())
#define error_failed(error, ...)                                                                   \
    (g_set_error(error, error_quark(), STATUS_FAILED, __VA_ARGS__), error_false())
