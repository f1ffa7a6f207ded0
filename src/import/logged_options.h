/* The options on a tool's command line, where a log shows it. They are a JSON object from each
 * name, in which _ is written -, to its text. A switch has "on". */
#pragma once

#include "import/import.h"

/* The options that follow `program` in the line, or NULL if that is not there. With `spaced` a
 * value may be the next word, and one such as in `-p size=5` then gives the name "p size". */
json_t *logged_options(const char *line, const char *program, bool spaced);

/* The value of the first of these names, which are separated by |: the fallback if none is
 * given, and 0 if it is no number. */
double logged_number(const json_t *options, const char *names, double fallback);

/* Sets the cell's parameter "options" to those whose whole name the regular expression matches, so
 * that runs which differ in them are not repeats. One that may hold a password is left out. Does
 * nothing if `options` is NULL. */
void logged_keep(json_t *options, const char *expression, Cell *cell);

/* Those of the options, separated by |, that say which server was measured, for import_place(). */
char *logged_server(const json_t *options, const char *names);

/* For import_defaults(): a command line was shown, so a cell without "options" had none. */
json_t *logged_defaults(void);
