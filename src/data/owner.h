/* Whose a table is. loadline destroys only what it made, and knows that by a mark in the table's
 * comment or, failing that, by the generated texts in its rows. */
#pragma once

#include "data/inspect.h"

/* Sets `is_own`, and `contents` unless a mark tells. */
bool owner_find(const Inspector *inspector, size_t table, bool *is_own, Contents *contents,
                GError **error);

/* Whether it is a prefix that is loadline's without a mark. */
bool owner_by_name(const Inspector *inspector, size_t table);

/* Replaces the table's comment, adding the mark if that lacks it. A refusal is no error. */
bool owner_write_comment(const Inspector *inspector, size_t table, const char *comment,
                         GError **error);

/* Marks the table, unless it has the mark or the server will not take one. */
bool owner_mark(const Inspector *inspector, size_t table, GError **error);

/* Sets `definition` to what layout_definition() gave when the table was made, or to NULL. */
bool owner_read_mark(const Inspector *inspector, size_t table, char **definition, GError **error);

/* Keeps other loadline processes from changing the named tables until the client is closed. It
 * waits a few seconds for one that is at work. */
bool owner_lock(Client *client, const char *const *names, GError **error);
