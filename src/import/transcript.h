/* Reading what another tool printed, after people have pasted it around: whatever has become of
 * its spacing, colours and letter case. Logs are read line by line. Reports that may have lost even
 * their line ends are searched as a whole. */
#pragma once

#include "import/import.h"

enum { TRANSCRIPT_LONGEST_LINE = 2047 };

typedef struct {
    const char *rest;  /* start with the whole text here, and all else zero */
    const char *start; /* of the line as it is in the text */
    unsigned number;

    /* Trimmed, with each run of spaces as one, and joined to the next after a backslash. */
    char line[TRANSCRIPT_LONGEST_LINE + 1];
} Transcript;

bool transcript_next(Transcript *transcript);

/* Whether the line begins as the pattern says. There `#` is a number, which goes to the next of
 * `numbers`, a space is one space or none, a comma is a comma, a semicolon or nothing, `$` is the
 * line's end, and a `*` in first place skips any text. `numbers` may
 * be NULL, and is written only on a match. */
bool transcript_match(const char *line, const char *pattern, double *numbers);

/* A pattern's first number is this figure, and any further ones are the figures after it. */
typedef struct {
    const char *pattern; /* NULL ends a table */
    int figure;
} TranscriptLine;

/* Fills in the figures of the first pattern that matches, and returns its figure, or -1. */
int transcript_figures(const char *line, const TranscriptLine *table, double *figures);

/* Makes them all NAN. */
void transcript_forget(double *figures, size_t count);

/* Whether any line of the text matches. */
bool transcript_has(const char *text, const char *pattern);

/* The first group of the regular expression, if all its matches in the line agree. Else NULL. */
char *transcript_capture(const char *line, const char *expression);

/* A regular expression in which letter case is free, and a space stands for any white space or
 * none. It is compiled once and kept, so the pattern must not come from the input. */
const GRegex *transcript_regex(const char *pattern);

/* Whether that matches anywhere in the text. */
bool transcript_search(const char *text, const char *pattern);

/* The whole text without colour codes, and with plain spaces for typographic ones. */
char *transcript_clean(const char *text);

/* NULL if the group took no part in the match. Each run of white space becomes one space. */
char *transcript_group(const GMatchInfo *match, const char *name);

/* The line on which the match begins. */
unsigned transcript_line(const GMatchInfo *match);

/* Sets a key of `facts` to the pattern's group `fact`, if it is found. Two kernels are a
 * usage error, since one run has one. */
bool transcript_fact(const ImportSource *source, const char *text, const char *key,
                     const char *pattern, json_t *facts, GError **error);

/* The JSON in a tool's output, without what surrounds it, such as warnings or a code fence. */
json_t *transcript_json(const ImportSource *source, const char *output, const char *tool,
                        GError **error);

/* A cell for a result in the source. `workload` is what the log says, or NULL. Then the source's
 * own is taken, or else the tool's name, with a note. */
Cell *transcript_cell(const ImportSource *source, Run *run, const char *tool, const char *driver,
                      const char *workload, uint32_t threads);

/* A usage error if the source has a match of transcript_regex(`failure`). `meaning` says what that
 * does to the figures. The line is not quoted, as it may hold a statement's values. */
bool transcript_check(const ImportSource *source, const char *failure, const char *meaning,
                      GError **error);

/* A usage error for a run that cannot be used, and why. Returns false. */
bool transcript_failed(const ImportSource *source, unsigned line, const char *why, GError **error);

/* A usage error for the run that begins at that line and has no whole summary. Returns false. */
bool transcript_cut_off(const ImportSource *source, const char *tool, unsigned line,
                        GError **error);

/* The options on a tool's command line, where a log shows it. They are a JSON object from each
 * name, in which _ is written -, to its text. A switch has "on". */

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
