/* The Phoronix Test Suite's composite.xml: systems, and results with an entry for each system. Each
 * system becomes a run of its own. */
#include "base/notice.h"
#include "import/transcript.h"

#include <string.h>

typedef struct {
    const ImportSource *source;
    GHashTable *runs; /* from a system's identifier to its Run */
    Run *last_run;
    GString *text;
    json_t *outer; /* the texts within the <System> or <Result> being read, by element */
    json_t *entry; /* and within its <Entry> */
    json_t *entries;
    unsigned depth;
} Reader;

static const char *text_of(const json_t *element, const char *name)
{
    const char *text = json_get_text(element, name);
    return text ? text : "";
}

static Run *run_of(Reader *reader, const char *system)
{
    Run *run = *system ? g_hash_table_lookup(reader->runs, system) : reader->last_run;
    if (!run) {
        run = reader->last_run = import_part(reader->source, system);
        g_hash_table_insert(reader->runs, g_strdup(system), run);
    }
    return run;
}

static void end_system(Reader *reader)
{
    static const char *const facts[][3] = {
        {"kernel", "Software", "\\bKernel: ([^\\s,]+)"},
        {"cpu_model", "Hardware", "\\bProcessor: (.+?)(?: \\(\\d+ Core|, |$)"},
    };
    Run *run = run_of(reader, text_of(reader->outer, "Identifier"));
    g_autoptr(json_t) host = json_object();
    for (size_t i = 0; i < G_N_ELEMENTS(facts); i++) {
        g_autofree char *fact =
            transcript_capture(text_of(reader->outer, facts[i][1]), facts[i][2]);
        if (fact)
            json_object_set_new(host, facts[i][0], json_text(fact));
    }
    if (json_object_size(host))
        json_object_set(run->hosts, "server", host);
}

static void set_text(json_t *params, const char *name, const char *text)
{
    if (text && *text)
        json_object_set_new(params, name, json_text(text));
}

/* A test is named as in pts/pgbench-1.14.0. Its results compare while the last number alone
 * differs. */
static Cell *describe_cell(const ImportSource *source, const json_t *result)
{
    const char *test = text_of(result, "Identifier"), *arguments = text_of(result, "Arguments");
    g_autofree char *name = transcript_capture(test, "^(?:.*/)?(.+?)(?:-[\\d.]+)?$");
    g_autofree char *profile = transcript_capture(test, "-(\\d+\\.\\d+)[\\d.]*$");
    double size[2];
    bool reads = transcript_match(arguments, "-s # -c # -S$", size);
    bool is_pgbench = g_strcmp0(name, "pgbench") == 0 &&
                      (reads || transcript_match(arguments, "-s # -c #$", size)) &&
                      size[1] <= UINT32_MAX;
    g_autofree char *workload = import_plain_name(name ? name : text_of(result, "Title"));
    Cell *cell = is_pgbench ? import_cell(source, "pgsql", reads ? "select_only" : "tpcb_like",
                                          (uint32_t)size[1])
                            : import_cell(source, NULL, workload, 0);
    if (is_pgbench) {
        import_number(cell->params, "scale", size[0]);
    } else {
        set_text(cell->params, "test", text_of(result, "Description"));
        set_text(cell->params, "options", arguments);
    }
    set_text(cell->params, "profile", profile);
    const char *unit = text_of(result, "Scale");
    import_unit(cell, g_ascii_strcasecmp(unit, "tps") == 0 ? "tps" : unit,
                g_ascii_strcasecmp(text_of(result, "Proportion"), "HIB") == 0);
    return cell;
}

/* The value is the mean of the raw ones, unless the test reports something else of them, such as
 * their maximum. Then it is the only repeat. */
static bool add_entry(Reader *reader, const Cell *cell, const json_t *entry, GError **error)
{
    const char *system = text_of(entry, "Identifier"), *text = text_of(entry, "Value");
    if (!text[strspn(text, "0.")]) { /* empty, or zero */
        notice_say("%s: skipped %s on '%s': the test gave no result", reader->source->path,
                   cell->workload, system);
        return true;
    }
    g_autofree char *all = g_strconcat(text, ":", text_of(entry, "RawString"), NULL);
    g_auto(GStrv) texts = g_strsplit(all, ":", -1);
    g_autofree double *values = g_new(double, g_strv_length(texts));
    size_t count = 0;
    double sum = 0;
    for (char **each = texts; *each; each++) {
        if (**each && !transcript_match(*each, "#$", &values[count]))
            return error_usage(error, "a result of %s is not a number as in 1234.5",
                               cell->workload);
        sum += **each ? values[count++] : 0;
    }
    if (count == 0)
        return error_usage(error, "a result of %s is not a number as in 1234.5", cell->workload);
    /* The value is rounded, to a whole number if the raw ones are whole. */
    const char *point = strchr(text, '.');
    double rounding = 0.501 * pow(10, point ? -(double)strlen(point + 1) : 0);
    bool is_mean = count > 1 && fabs((sum - values[0]) / (double)(count - 1) - values[0]) <=
                                    fmax(values[0] / 100 + 0.005, rounding);
    Run *run = run_of(reader, system);
    for (size_t i = is_mean; i < (is_mean ? count : 1); i++)
        import_repeat(run, cell, values[i]);
    return true;
}

static void end_result(Reader *reader, GError **error)
{
    const json_t *result = reader->outer;
    const char *format = text_of(result, "DisplayFormat"),
               *direction = text_of(result, "Proportion");
    if ((*format && g_ascii_strcasecmp(format, "BAR_GRAPH") != 0) || !*text_of(result, "Scale") ||
        (g_ascii_strcasecmp(direction, "HIB") != 0 && g_ascii_strcasecmp(direction, "LIB") != 0)) {
        notice_say("%s: skipped '%s %s': it is no single figure with a unit and a better direction",
                   reader->source->path, text_of(result, "Title"), text_of(result, "Description"));
        return;
    }
    g_autoptr(Cell) cell = describe_cell(reader->source, result);
    for (size_t i = 0; i < json_array_size(reader->entries); i++)
        if (!add_entry(reader, cell, json_array_get(reader->entries, i), error))
            return;
}

static void on_start(G_GNUC_UNUSED GMarkupParseContext *context, G_GNUC_UNUSED const char *name,
                     G_GNUC_UNUSED const char **attributes, G_GNUC_UNUSED const char **values,
                     void *data, G_GNUC_UNUSED GError **error)
{
    Reader *reader = data;
    reader->depth++;
    g_string_truncate(reader->text, 0);
}

static void on_text(G_GNUC_UNUSED GMarkupParseContext *context, const char *text, gsize length,
                    void *data, G_GNUC_UNUSED GError **error)
{
    g_string_append_len(((Reader *)data)->text, text, (gssize)length);
}

static void on_end(G_GNUC_UNUSED GMarkupParseContext *context, const char *name, void *data,
                   GError **error)
{
    /* The depths of PhoronixTestSuite/Result/Data/Entry/Value. */
    enum { OUTER = 2, OUTER_TEXT, ENTRY, ENTRY_TEXT };
    Reader *reader = data;
    unsigned depth = reader->depth--;
    if (depth == OUTER_TEXT || depth == ENTRY_TEXT) {
        json_object_set_new(depth == OUTER_TEXT ? reader->outer : reader->entry, name,
                            json_text(g_strstrip(reader->text->str)));
    } else if (depth == ENTRY) {
        json_array_append_new(reader->entries, reader->entry);
        reader->entry = json_object();
    } else if (depth == OUTER) {
        if (g_str_equal(name, "System"))
            end_system(reader);
        else if (g_str_equal(name, "Result"))
            end_result(reader, error);
        json_object_clear(reader->outer);
        json_array_clear(reader->entries);
    }
    g_string_truncate(reader->text, 0);
}

static bool read_file(const ImportSource *source, G_GNUC_UNUSED Run *run, GError **error)
{
    static const GMarkupParser parser = {on_start, on_end, on_text};
    g_autoptr(GHashTable) runs = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(json_t) outer = json_object();
    g_autoptr(json_t) entries = json_array();
    Reader reader = {source, runs, NULL, text, outer, json_object(), entries};
    g_autoptr(GMarkupParseContext) context =
        g_markup_parse_context_new(&parser, G_MARKUP_TREAT_CDATA_AS_TEXT, &reader, NULL);
    g_autoptr(GError) problem = NULL;
    bool ok = g_markup_parse_context_parse(context, source->text, -1, &problem) &&
              g_markup_parse_context_end_parse(context, &problem);
    json_decref(reader.entry);
    int line;
    g_markup_parse_context_get_position(context, &line, NULL);
    return ok || import_refuse(source, (unsigned)line, error, "%s%s",
                               problem->domain == G_MARKUP_ERROR ? "the XML is damaged: " : "",
                               problem->message);
}

static bool recognises(const char *text)
{
    return strstr(text, "<PhoronixTestSuite>") &&
           (strstr(text, "<Result>") || strstr(text, "<Generated>"));
}

const Importer importer_phoronix = {"Phoronix", recognises, read_file};
