/* UnixBench 5's report, as text or HTML: a section for each number of copies. A section gives each
 * result twice, in a list and in the table of indexes, and either is enough. */
#include "import/transcript.h"

#include <stdlib.h>

/* It prints one decimal, which parts two numbers even where no space does. */
#define NUMBER "\\d{1,15}\\.\\d"
#define GAP "[\\s|*]*+"

static const struct {
    const char *pattern;
    const char *workload;
    const char *unit;
    double baseline;
} tests[] = {
    {"Dhrystone 2 using register variables", "dhrystone", "lps", 116700},
    {"Double-Precision Whetstone", "whetstone", "MWIPS", 55},
    {"Execl Throughput", "exec", "lps", 43},
    {"File Copy 1024 bufsize 2000 maxblocks", "file_copy_1024", "KBps", 3960},
    {"File Copy 256 bufsize 500 maxblocks", "file_copy_256", "KBps", 1655},
    {"File Copy 4096 bufsize 8000 maxblocks", "file_copy_4096", "KBps", 5800},
    {"Pipe Throughput", "pipe", "lps", 12440},
    {"Pipe-based Context Switching", "context_switch", "lps", 4000},
    {"Process Creation", "spawn", "lps", 126},
    {"Shell Scripts \\(1 concurrent\\)", "shell_1", "lpm", 42.4},
    {"Shell Scripts \\(8 concurrent\\)", "shell_8", "lpm", 6},
    {"System Call Overhead", "syscall", "lps", 15000},
};

enum { TESTS = G_N_ELEMENTS(tests) };

static const struct {
    const char *key;
    const char *pattern;
} fact_patterns[] = {
    {"kernel", "OS: \\S{1,40}? (?:--|–|—) (?<fact>\\d\\S{1,80}?) (?:--|–|—)"},
    {"hostname", "System: (?<fact>[\\w.-]{1,255}):"},
    {"cpu_model", "CPUs?:? 0: (?<fact>[^\\n]{1,200}?)\\([\\d.]+ bogomips"},
    {"cpus", "(?::\\d\\d|^|\\s) (?<fact>\\d{1,6}) CPUs?(?: in system|; \\d+ parallel proc)"},
};

typedef struct {
    uint32_t copies;      /* 0 where its heading is missing */
    unsigned line;        /* of its first row; 0 if it has none */
    double listed[TESTS]; /* 0 where absent, like the next three */
    double tabled[TESTS];
    double seconds[TESTS];
    double printed_score;
} Section;

typedef struct {
    const ImportSource *source;
    Run *run;
    Section section;
    unsigned sections;
} Reader;

static char *rows_pattern(void)
{
    GString *pattern = g_string_new("(?:");
    for (size_t i = 0; i < TESTS; i++)
        g_string_append_printf(pattern, "%s(?<%s>%s)", i ? "|" : "", tests[i].workload,
                               tests[i].pattern);
    g_string_append(pattern, ")" GAP "(?:(?<listed>" NUMBER ") (?:lps|lpm|KBps|MWIPS)"
                             "(?: \\(? (?<seconds>" NUMBER ") s)?"
                             "|" NUMBER GAP "(?<tabled>" NUMBER ")" GAP NUMBER
                             "|(?<damaged>\\d++[.,][\\d.,]++)(?! %))");
    return g_string_free(pattern, FALSE);
}

static double group_number(const GMatchInfo *match, const char *name)
{
    g_autofree char *text = transcript_group(match, name);
    return text ? g_ascii_strtod(text, NULL) : 0;
}

static Repeat *add_result(Reader *reader, const char *workload, const char *unit, double value)
{
    g_autoptr(Cell) cell = cell_new("unixbench", workload, MAX(1, reader->section.copies));
    import_unit(cell, unit, true);
    Repeat *repeat = import_repeat(reader->run, cell, value);
    import_place(reader->source, repeat, reader->section.line, NULL);
    return repeat;
}

static void end_section(Reader *reader)
{
    Section *section = &reader->section;
    unsigned found = 0;
    double log_sum = 0;
    for (size_t i = 0; i < TESTS; i++) {
        double value = MAX(section->listed[i], section->tabled[i]);
        if (value <= 0)
            continue;
        Repeat *repeat = add_result(reader, tests[i].workload, tests[i].unit, value);
        if (section->seconds[i] > 0)
            repeat->seconds = section->seconds[i];
        log_sum += log(10 * value / tests[i].baseline);
        found++;
    }
    double score = round(10 * exp(log_sum / TESTS)) / 10;
    if (found == TESTS)
        add_result(reader, "index_score", "index", score);
    else if (section->line)
        run_note(reader->run, "UnixBench's report has %u of the %d results, so it gets no score",
                 found, TESTS);
    /* The report worked from results that it had not yet rounded. */
    if (found == TESTS && section->printed_score > 0 &&
        fabs(score - section->printed_score) > 0.1 + score / 1000)
        run_note(reader->run, "UnixBench's report gives the score %.1f, but its rows come to %.1f",
                 section->printed_score, score);
    if (found && !section->copies)
        run_note(reader->run, "UnixBench's report does not say how many copies ran: taken as 1");
    reader->sections += section->line > 0;
    *section = (Section){0};
}

static bool read_row(Reader *reader, const GMatchInfo *match, GError **error)
{
    size_t test = 0;
    for (int start = -1; test < TESTS - 1; test++)
        if (g_match_info_fetch_named_pos(match, tests[test].workload, &start, NULL) && start >= 0)
            break;
    g_autofree char *name = transcript_group(match, tests[test].workload);
    g_autofree char *damaged = transcript_group(match, "damaged");
    if (damaged)
        return import_refuse(reader->source, transcript_line(match), error,
                             "the row '%s' is cut off, or its numbers are not as UnixBench prints "
                             "them (1234.5), at '%.40s'",
                             name, damaged);

    Section *section = &reader->section;
    double listed = group_number(match, "listed"), tabled = group_number(match, "tabled");
    bool starts_over = section->printed_score > 0 || section->tabled[test] > 0 ||
                       (listed > 0 && section->listed[test] > 0);
    if (starts_over || (!section->copies && reader->sections > 0))
        return import_refuse(reader->source, transcript_line(match), error,
                             "'%s' begins another set of results: put its line 'running N parallel "
                             "copies of tests' above it",
                             name);
    if (tabled > 0 && section->listed[test] > 0 && tabled != section->listed[test])
        return import_refuse(reader->source, transcript_line(match), error,
                             "'%s' is %.1f here and %.1f in the list above", name, tabled,
                             section->listed[test]);
    if (!section->line)
        section->line = transcript_line(match);
    section->tabled[test] = tabled;
    if (listed > 0) {
        section->listed[test] = listed;
        section->seconds[test] = group_number(match, "seconds");
    }
    return true;
}

static bool read_results(Reader *reader, const char *text, GError **error)
{
    g_autofree char *rows = rows_pattern();
    g_autofree char *pattern =
        g_strconcat(rows, "|(?:running|CPUs?;) (?<copies>[1-9]\\d{0,5}) parallel (?:cop|proc)",
                    "|System Benchmarks Index Score:?" GAP "(?<score>[1-9]\\d{0,14}\\.\\d)", NULL);
    const GRegex *regex = transcript_regex(pattern);
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(regex, text, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        double copies = group_number(match, "copies"), score = group_number(match, "score");
        if (copies > 0) {
            end_section(reader);
            reader->section.copies = (uint32_t)copies;
        } else if (score > 0) {
            reader->section.printed_score = reader->section.line ? score : 0;
        } else if (!read_row(reader, match, error)) {
            return false;
        }
    }
    end_section(reader);
    return reader->run->cells->len > 0 ||
           error_usage(error, "%s: this UnixBench report has no result", reader->source->path);
}

static bool recognises(const char *text)
{
    g_autofree char *rows = rows_pattern();
    g_autofree char *pattern = g_strconcat("BYTE UNIX Benchmarks|", rows, NULL);
    return transcript_search(text, pattern);
}

/* The HTML has the text's words, in the cells of tables. */
static char *without_tags(const char *report)
{
    g_autofree char *text = transcript_clean(report);
    const GRegex *tag = transcript_regex("</?[a-z][^<>\\n]{0,200}>|&nbsp;");
    return g_regex_replace_literal(tag, text, -1, 0, " ", 0, NULL);
}

static bool read_report(const ImportSource *source, Run *run, GError **error)
{
    g_autofree char *text = without_tags(source->text);
    g_autoptr(json_t) facts = json_object();
    for (size_t i = 0; i < G_N_ELEMENTS(fact_patterns); i++)
        if (!transcript_fact(source, text, fact_patterns[i].key, fact_patterns[i].pattern, facts,
                             error))
            return false;
    const char *cpus = json_get_text(facts, "cpus");
    if (cpus)
        json_object_set_new(facts, "cpus", json_integer(strtol(cpus, NULL, 10)));
    if (json_object_size(facts))
        json_object_set(run->hosts, "server", facts);
    return read_results(&(Reader){.source = source, .run = run}, text, error);
}

const Importer importer_unixbench = {"UnixBench", recognises, read_report,
                                     .prints_plain_lines = true};
