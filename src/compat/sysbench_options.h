/* sysbench's options, and what they come to here: a plan's flags and a style of report. */
#pragma once

#include "compat/sysbench_report.h"
#include "compat/tool_options.h"

/* Every option's value, from the words, --config-file and the defaults. `rest` gets the test and
 * the command, and `given` the options that were on the command line. */
json_t *sysbench_options_read(char *const *words, json_t *given, GPtrArray *rest, GError **error);

/* The caller frees style->checkpoints, also after an error. */
bool sysbench_options_style(const json_t *options, SysbenchStyle *style, GError **error);

json_t *sysbench_options_flags(const json_t *options, const SysbenchStyle *style,
                               const Scenario *scenario, GError **error);

/* The line that sysbench prints for each deprecated option that was given. */
void sysbench_options_print_deprecated(const json_t *given);

/* The general options, or with a test's name its own. */
void sysbench_options_print_help(const char *test);

/* The options of sysbench's two drivers, and the URL that they come to. */

char *sysbench_server_url(const json_t *options, GError **error);

/* libpq's sslmode if it is "prefer", as by default in sysbench, or "allow". Else NULL. A URL may
 * not leave TLS open in this way, so the caller sets it on the endpoint. */
const char *sysbench_server_loose_tls(const json_t *options);
