/* cmocka, after the headers that it needs and does not include. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <math.h>

/* cmocka 1.1's own assertion rounds to float, and lets NAN pass. */
#define assert_near(actual, expected, margin)                                                      \
    unit_assert_near((double)(actual), (double)(expected), (double)(margin), __FILE__, __LINE__)

static inline void unit_assert_near(double actual, double expected, double margin, const char *file,
                                    int line)
{
    if (fabs(actual - expected) <= margin)
        return;
    print_error("%.12g is not within %g of %.12g\n", actual, margin, expected);
    _fail(file, line);
}
