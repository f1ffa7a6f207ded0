#include "capture/capture.h"

#include "scenario/source.h"

#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

/* Within what a scenario may have, and with room for the user's own additions. */
enum { MOST_SECTIONS = 250, MOST_NAMES = 1900, MOST_TEXT_BYTES = SOURCE_MAX_BYTES / 4 * 3 };

static void choose_database(Capture *capture, const Sample *sample)
{
    g_autoptr(GHashTable) databases = sample_databases(sample);
    GHashTableIter iter;
    const char *name, *busiest = "";
    uint64_t *statements, most = 0;
    g_hash_table_iter_init(&iter, databases);
    while (g_hash_table_iter_next(&iter, (void **)&name, (void **)&statements)) {
        if (*statements > most) {
            most = *statements;
            busiest = name;
        }
    }
    capture->database = g_strdup(busiest);
    capture->database_count = g_hash_table_size(databases);
}

static void add_section(Capture *capture, CapturedSection *section, GHashTable *names)
{
    g_autofree char *stem = section->name;
    section->name = g_strdup(stem);
    for (guint number = 2; g_hash_table_contains(names, section->name); number++) {
        g_free(section->name);
        section->name = g_strdup_printf("%s_%u", stem, number);
    }
    g_hash_table_add(names, section->name);
    g_ptr_array_add(capture->sections, section);
    capture->transactions += section->shape->count;
    capture->statements += section->shape->statements;
}

static void add_sections(Capture *capture, Traffic *traffic)
{
    g_autoptr(GPtrArray) shapes = sample_finish(&traffic->sample, capture->database);
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) variables = g_hash_table_new(g_str_hash, g_str_equal);
    size_t bytes = 0;
    FOR_EACH (const Shape, shape, shapes) {
        bool has_room =
            capture->sections->len < MOST_SECTIONS && bytes + strlen(shape->key) < MOST_TEXT_BYTES;
        g_autoptr(CapturedSection) section =
            has_room ? section_new(shape, traffic->log.format->server) : NULL;
        if (!section || bytes + section->text->len > MOST_TEXT_BYTES ||
            g_hash_table_size(variables) + section->variables->len > MOST_NAMES) {
            traffic->left_out[has_room || !bytes ? QUERY_TOO_LARGE : QUERY_RARE] +=
                shape->statements;
            continue;
        }
        bytes += section->text->len;
        for (guint j = 0; j < section->variables->len; j++)
            g_hash_table_add(variables, section->variables->pdata[j]);
        add_section(capture, g_steal_pointer(&section), names);
    }
}

static bool check_usable(const Capture *capture, const Traffic *traffic, GError **error)
{
    const char *advice = log_advice[traffic->log.format->server];
    const uint64_t *left_out = traffic->left_out;
    if (traffic->lacks_connections)
        return error_usage(
            error, "the log does not say which connection sent a statement, so its transactions "
                   "cannot be told apart: on PostgreSQL, put [%%p] in log_line_prefix");
    if (left_out[QUERY_WITHOUT_VALUES] > capture->statements)
        return error_usage(error, "the log's statements have lost their values: %s", advice);
    if (traffic->database && !capture->database_count && left_out[QUERY_OTHER_DATABASE])
        return error_usage(error,
                           "--database: the log has nothing to keep for '%s'; without this flag, "
                           "the busiest database is taken",
                           traffic->database);
    if (capture->statements)
        return true;
    if (left_out[QUERY_WRITE] && !traffic->keeps_writes)
        return error_usage(error,
                           "the log has writes and no reads: add --writes to keep them, or log "
                           "every statement: %s",
                           advice);
    return error_usage(error,
                       "the log has no statements that a workload can be made of (%" PRIu64
                       " left out): %s",
                       traffic->statements, advice);
}

Capture *capture_new(Traffic *traffic, GError **error)
{
    g_autoptr(Capture) capture = g_new0(Capture, 1);
    capture->sections = g_ptr_array_new_with_free_func((GDestroyNotify)section_free);
    traffic_end(traffic);
    choose_database(capture, &traffic->sample);
    add_sections(capture, traffic);
    uint64_t counted = capture->statements;
    for (size_t i = 0; i < QUERY_KINDS; i++)
        counted += traffic->left_out[i];
    g_assert(counted == traffic->statements ||
             (counted < traffic->statements && capture->database_count > 1));
    traffic->left_out[QUERY_OTHER_DATABASE] += traffic->statements - counted;
    return check_usable(capture, traffic, error) ? g_steal_pointer(&capture) : NULL;
}

void capture_free(Capture *capture)
{
    g_ptr_array_unref(capture->sections);
    g_free(capture->database);
    g_free(capture);
}

bool capture_check_output(const char *path, char *const *logs, bool replaces, GError **error)
{
    struct stat output, log;
    if (stat(path, &output) != 0)
        return true;
    for (; *logs; logs++)
        if (stat(*logs, &log) == 0 && log.st_dev == output.st_dev && log.st_ino == output.st_ino)
            return error_usage(error, "%s is the log itself: name another --output", path);
    if (!S_ISREG(output.st_mode))
        return error_usage(error, "%s is not a file: name another --output", path);
    return replaces ||
           error_usage(error, "%s exists: name another --output, or add --force to replace it",
                       path);
}

static char *values_name(const char *path, const CapturedSection *section)
{
    g_autofree char *stem = source_stem(path);
    return g_strdup_printf("%s.%s.csv", g_strdelimit(stem, "'\n", '_'), section->name);
}

static GString *scenario_text(const Capture *capture, const Traffic *traffic, const char *path)
{
    static const char *const read_only[] = {"SET SESSION TRANSACTION READ ONLY;\n",
                                            "SET default_transaction_read_only = on;\n", ""};
    GString *text = g_string_new(NULL), *connect = g_string_new(NULL);
    g_string_printf(
        text,
        "-- Captured from a %s. Each weight is how often the log has that transaction.\n"
        "-- The files of values hold recorded data: keep them private.\n",
        traffic->log.format->name);
    for (guint i = 0; i < traffic->settings->len; i++)
        g_string_append_printf(connect, "%s;\n", (char *)traffic->settings->pdata[i]);
    g_string_append(connect, traffic->keeps_writes ? "" : read_only[traffic->log.format->server]);
    if (connect->len)
        g_string_append_printf(text, "\n\\connect\n%s", connect->str);
    g_string_free(connect, TRUE);
    FOR_EACH (const CapturedSection, section, capture->sections) {
        g_autofree char *name = values_name(path, section);
        g_string_append_printf(text, "\n\\transaction %s weight %" PRIu64 "\n", section->name,
                               section->shape->count);
        if (section->csv->len)
            g_string_append_printf(text, "\\values '%s'\n", name);
        g_string_append(text, section->text->str);
    }
    return text;
}

static bool write_file(const char *path, const GString *text, int mode, GError **error)
{
    unlink(path); /* GLib would keep an old file's mode */
    return g_file_set_contents_full(path, text->str, (gssize)text->len,
                                    G_FILE_SET_CONTENTS_CONSISTENT, mode, error);
}

bool capture_write(const Capture *capture, const Traffic *traffic, const char *path,
                   char *const *logs, bool replaces, GError **error)
{
    for (int is_writing = 0; is_writing < 2; is_writing++) {
        FOR_EACH (const CapturedSection, section, capture->sections) {
            g_autofree char *name = values_name(path, section);
            g_autofree char *file = source_path(&(SourceFile){path}, name);
            if (section->csv->len &&
                !(is_writing ? write_file(file, section->csv, 0600, error)
                             : capture_check_output(file, logs, replaces, error)))
                return false;
        }
    }
    g_autoptr(GString) text = scenario_text(capture, traffic, path);
    return write_file(path, text, 0666, error);
}
