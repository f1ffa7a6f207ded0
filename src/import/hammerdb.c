/* The log of HammerDB's timed TPROC-C test. Its result is in new orders a minute. Its other figure,
 * TPM, is counted differently by each database. */
#include "import/transcript.h"

#include <string.h>

#define RESULT_LINE "*TEST RESULT : System achieved"
#define LOAD_OPTIONS                                                                               \
    ".*(?:count_ware|keyandthink|allwarehouse|stored_?procs|prepared|partition|storage_engine)"

typedef struct {
    unsigned first_line; /* of the run being read; 0 between runs */
    double users;
    double minutes;
    json_t *options; /* what `diset` has changed so far */
} Reader;

/* Before version 4 the two figures stand the other way round. */
static bool add_result(const ImportSource *source, Run *run, const Reader *reader,
                       const Transcript *transcript, GError **error)
{
    const char *line = transcript->line;
    double orders;
    g_autofree char *name =
        transcript_capture(line, "(?:from|achieved) \\d+ ((?:(?!NOPM)\\D)+) TPM");
    if (!name || (!transcript_match(line, "*achieved # NOPM from", &orders) &&
                  !transcript_match(line, "*TPM at # NOPM", &orders)))
        return transcript_cut_off(source, "HammerDB", transcript->number, error);
    if (!(reader->users >= 1 && reader->users <= UINT32_MAX))
        return import_refuse(source, transcript->number, error,
                             "this result lacks its line 'N Active Virtual Users configured'");
    g_autofree char *database = import_plain_name(name);
    bool is_mysql = g_str_equal(database, "mysql") || g_str_equal(database, "mariadb");
    const char *driver = is_mysql ? "mysql" : g_str_equal(database, "postgresql") ? "pgsql" : NULL;
    g_autoptr(Cell) cell =
        transcript_cell(source, run, "HammerDB", driver, "order_entry", (uint32_t)reader->users);
    import_unit(cell, "NOPM", true);
    json_object_set_new(cell->params, "database", json_text(database));
    logged_keep(reader->options, LOAD_OPTIONS, cell);
    Repeat *repeat = import_repeat(run, cell, orders);
    repeat->seconds = 60 * reader->minutes;
    import_place(source, repeat, transcript->number, NULL);
    return true;
}

static void read_setup(Reader *reader, const char *line)
{
    double numbers[3];
    if (transcript_match(line, "Changed tpcc:", NULL)) {
        g_auto(GStrv) words = g_strsplit(strchr(line, ':') + 1, " ", -1);
        if (g_strv_length(words) >= 5) /* NAME from OLD to NEW */
            json_object_set_new(reader->options, words[0], json_text(words[4]));
    } else if (transcript_match(line, "*:# VU * # AC = # Active Sessions configured", numbers)) {
        reader->users = numbers[2];
    } else if (transcript_match(line, "*:# Virtual Users configured", numbers)) {
        reader->users = numbers[0] - 1; /* old versions count the one that keeps the time */
    } else if (!transcript_match(line, "*:# Active Virtual Users configured", &reader->users) &&
               !transcript_match(line, "# Active Virtual Users configured", &reader->users)) {
        transcript_match(line, "*Timing test period of # in minutes", &reader->minutes);
    }
}

static bool read_log(const ImportSource *source, Run *run, GError **error)
{
    if (!transcript_check(source, "^Vuser \\d+:FINISHED FAILED|^Error in Virtual User",
                          "a virtual user failed, so this run had fewer than it says", error))
        return false;
    g_autoptr(json_t) options = json_object();
    Reader reader = {0, NAN, NAN, options};
    for (Transcript transcript = {.rest = source->text}; transcript_next(&transcript);) {
        const char *line = transcript.line;
        if (transcript_match(line, "Vuser 1:Beginning rampup", NULL)) {
            if (reader.first_line)
                break;
            reader.first_line = transcript.number;
        } else if (transcript_match(line, RESULT_LINE, NULL) && *line != '"') {
            if (!add_result(source, run, &reader, &transcript, error))
                return false;
            reader = (Reader){0, NAN, NAN, options};
        } else {
            read_setup(&reader, line);
        }
    }
    return !reader.first_line || transcript_cut_off(source, "HammerDB", reader.first_line, error);
}

static bool recognises(const char *text)
{
    return transcript_has(text, RESULT_LINE) || transcript_has(text, "Vuser 1:Beginning rampup");
}

const Importer importer_hammerdb = {"HammerDB", recognises, read_log, .prints_plain_lines = true};
