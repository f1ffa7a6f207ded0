/* Tables of results: a row for each repeat, with at least workload, threads and tps. The further
 * columns of `show --format csv` are read too. */
#include "base/csv_table.h"
#include "base/notice.h"
#include "base/units.h"
#include "import/files.h"
#include "import/local_number.h"
#include "import/transcript.h"
#include "model/metrics.h"

enum { MARK_POINT = 1, MARK_COMMA = 2, MAX_ROWS = 1000000, MIN_POOL_BYTES = 1 << 20 };

/* The columns that a table may have: a few of its own, the coordinates and the metrics. */
typedef enum {
    LABEL,
    RUN,
    KERNEL,
    POOL, /* as people write it; the coordinate's own column has exact bytes */
    UNIT,
    DIRECTION,
    WARNED,
    REPEAT,
    BOOT,
    TPS, /* numbers from here on, but for some coordinates */
    VALUE,
    SECONDS,
    FIRST_COORDINATE,
    FIRST_METRIC = FIRST_COORDINATE + MAX_COORDINATES,
    COLUMNS = FIRST_METRIC + MAX_METRICS,
} Column;

#define WORKLOAD column_of(coordinate_find("workload"))
#define THREADS column_of(coordinate_find("threads"))
#define DIGEST column_of(coordinate_find("scenario"))

static const char *const column_names[FIRST_COORDINATE] = {
    "label",    "run",    "kernel", "bp",  "unit",  "higher_is_better",
    "warnings", "repeat", "boot",   "tps", "value", "seconds",
};

static Column column_of(const Coordinate *kind)
{
    return FIRST_COORDINATE + (Column)(kind - coordinates);
}

/* NULL for a column that is no coordinate's. */
static const Coordinate *column_coordinate(Column column)
{
    return column >= FIRST_COORDINATE && column < FIRST_METRIC
               ? &coordinates[column - FIRST_COORDINATE]
               : NULL;
}

static bool column_holds_whole_numbers(Column column)
{
    const Coordinate *kind = column_coordinate(column);
    if (kind)
        return kind->type == COORDINATE_COUNT || kind->type == COORDINATE_POOL;
    return column >= FIRST_METRIC && metric_table[column - FIRST_METRIC].source == SOURCE_COUNT;
}

static bool column_holds_numbers(Column column)
{
    const Coordinate *kind = column_coordinate(column);
    return kind ? kind->type == COORDINATE_NUMBER || column_holds_whole_numbers(column)
                : column >= TPS;
}

/* In any letter case, with spaces for underscores. COLUMNS if it is none of ours. */
static Column column_named(const char *heading)
{
    g_autofree char *name = g_ascii_strdown(heading + strspn(heading, "# "), -1);
    g_strdelimit(name, " -", '_');
    for (Column column = 0; column < FIRST_COORDINATE; column++)
        if (g_str_equal(name, column_names[column]))
            return column;
    FOR_EACH_METRIC (info)
        if (g_str_equal(name, info->name))
            return FIRST_METRIC + (Column)(info - metric_table);
    const Coordinate *kind = coordinate_find(name);
    if (kind && g_str_equal(name, kind->member))
        return column_of(kind);
    if (kind && kind->type == COORDINATE_POOL)
        return POOL;
    return COLUMNS;
}

/* A heading with one of these words is that of a figure, a date or a remark. Such a column is not
 * read, and the user is told so. */
#define UNREAD_COLUMN                                                                              \
    "(^|_)(notes?|comments?|remarks?|date|time|timestamp|started|seed|elapsed|duration|[a-z]ps"    \
    "|tpm|iops|ops|queries|throughput|lat\\d*|latency|[mu]s|p\\d+|\\d+th|percentile|avg|average"   \
    "|mean|median|stddev|stdev|total|err|errors?|usage|util|change|diff|delta|speedup)(_|$)"       \
    "|^(min|max|ratio)$"
#define COUNTER_COLUMN "^(" SETUPS_COUNTER_WORDS ")?_?(id|no|nr|n|number|index|unnamed(_\\d+)?)?$"

/* A column that is none of ours, and may tell a set-up. */
typedef struct {
    guint place;
    char *name;
    bool is_counter; /* then only its words can tell one */
    bool differs;    /* between the rows of some cell, so it is a parameter */
} Extra;

typedef struct {
    const ImportSource *source;
    CsvTable table;
    Run *run;
    GStrv header;
    guint width;
    int place[COLUMNS];      /* in a row, or -1 */
    Column present[COLUMNS]; /* those that have a place */
    size_t present_count;
    unsigned marks[COLUMNS]; /* the decimal marks that its numbers prove */
    unsigned all_marks;
    unsigned rows;
    bool is_ours;            /* then it has names in full, and may have cells without threads */
    char *first[KERNEL + 1]; /* the first row's label and kernel */
    const CsvRow *row;

    GArray *extras;
    GHashTable *cells;  /* from a row's spelling of a cell to the run's own */
    GHashTable *firsts; /* from such a cell to its first row's extra fields */
    GString *title;     /* that the rows stand under */
    bool title_has_rows;
    unsigned headers;     /* below the first, where files were joined */
    unsigned lonely_line; /* of a row of one field, which is a title if a header follows */
} Reader;

/* Trims, and takes off the apostrophe that keeps a spreadsheet from running a text. */
static void tidy(GString *text)
{
    if (!g_str_is_ascii(text->str)) {
        g_string_replace(text, "\u00a0", " ", 0);
        g_string_replace(text, "\u202f", " ", 0);
        g_string_replace(text, "\u2009", " ", 0);
    }
    g_string_truncate(text, strlen(g_strstrip(text->str)));
    char first = text->str[strspn(text->str, "' ")];
    if (*text->str == '\'' && first && strchr("=+-@", first))
        g_string_erase(text, 0, 1);
}

static bool is_header(G_GNUC_UNUSED void *data, const CsvRow *row, G_GNUC_UNUSED GError **error)
{
    bool has[COLUMNS + 1] = {0};
    for (guint i = 0; i < row->count; i++)
        has[column_named(row->fields[i])] = true;
    return (has[TPS] || (has[VALUE] && has[UNIT])) && (has[WORKLOAD] || has[THREADS]);
}

static bool recognises(const char *text)
{
    return csv_table_find(&(CsvTable){"", text, tidy}, is_header, NULL);
}

/* Returns false for a column that is not read. */
static bool add_extra(Reader *reader, guint place, const char *heading)
{
    g_autofree char *name = import_plain_name(heading);
    if (reader->source->as_repeats || transcript_search(name, UNREAD_COLUMN))
        return false;
    Extra extra = {place, g_strdup(name), transcript_search(name, COUNTER_COLUMN)};
    g_array_append_val(reader->extras, extra);
    return true;
}

static void extra_clear(void *extra)
{
    g_free(((Extra *)extra)->name);
}

static bool read_header(Reader *reader, const CsvRow *row, GError **error)
{
    reader->header = g_strdupv(row->fields);
    reader->width = row->count;
    memset(reader->place, -1, sizeof reader->place);
    for (guint i = 0; i < row->count; i++)
        reader->is_ours |= column_named(row->fields[i]) == DIGEST;
    for (guint i = 0; i < row->count; i++) {
        Column column = column_named(row->fields[i]);
        /* In other people's tables, columns of these names hold words of their own. */
        const Coordinate *kind = column_coordinate(column);
        if (!reader->is_ours && (column == BOOT || (kind && kind->traits & COORDINATE_OF_SERVER)))
            column = COLUMNS;
        bool is_extra = column == COLUMNS || column == RUN || column == REPEAT;
        if (is_extra && !add_extra(reader, i, row->fields[i]) && column == COLUMNS &&
            *row->fields[i])
            notice_warn("%s: the column '%s' is not read; rows that differ only there are repeats",
                        reader->source->path, row->fields[i]);
        if (column == COLUMNS)
            continue;
        if (reader->place[column] >= 0)
            return import_refuse(reader->source, row->line, error,
                                 "two columns give '%s': keep one", row->fields[i]);
        reader->place[column] = (int)i;
        reader->present[reader->present_count++] = column;
    }
    if (reader->place[THREADS] < 0)
        return import_refuse(reader->source, row->line, error,
                             "the header has no column 'threads'");
    if (reader->place[WORKLOAD] < 0 && !reader->source->workload)
        return import_refuse(reader->source, row->line, error,
                             "the header has no column 'workload': add one, or give --workload");
    return true;
}

/* NULL where the field is empty or missing. */
static const char *field(const Reader *reader, Column column)
{
    int place = reader->place[column];
    const CsvRow *row = reader->row;
    return place >= 0 && (guint)place < row->count && *row->fields[place] ? row->fields[place]
                                                                          : NULL;
}

static bool refuse(const Reader *reader, Column column, const char *why, GError **error)
{
    g_autofree char *shown =
        g_strdup_printf("%.60s", field(reader, column) ? field(reader, column) : "");
    g_autofree char *valid = g_utf8_make_valid(shown, -1);
    return import_refuse(reader->source, reader->row->line, error, "column '%s': '%s' %s",
                         reader->header[reader->place[column]], valid, why);
}

static bool repeats_header(const Reader *reader, const CsvRow *row)
{
    return g_strv_equal((const char *const *)row->fields, (const char *const *)reader->header);
}

/* A table that was copied from a page may keep its fence. */
static bool is_data(const Reader *reader, const CsvRow *row)
{
    return row->count > 1 && !repeats_header(reader, row) &&
           !g_str_has_prefix(row->fields[0], "```") &&
           (row->fields[0][0] != '#' || row->count == reader->width);
}

/* The first pass: a number that reads only one way shows how its column is written. */
static bool inspect_row(void *data, const CsvRow *row, GError **error)
{
    Reader *reader = data;
    if (!reader->header)
        return read_header(reader, row, error);
    if (repeats_header(reader, row)) {
        reader->headers++;
        reader->lonely_line = 0;
        return true;
    }
    if (!is_data(reader, row)) {
        if (!reader->lonely_line && !strchr("#`", *row->fields[0]))
            reader->lonely_line = row->line;
        return true;
    }
    if (reader->lonely_line)
        return false;
    if (++reader->rows > MAX_ROWS)
        return error_usage(error, "%s has more rows than the limit of %d", reader->source->path,
                           MAX_ROWS);
    if (row->count > reader->width)
        return import_refuse(reader->source, row->line, error,
                             "the row has %u fields and the header %u: a field that holds the "
                             "separator needs quotation marks",
                             row->count, reader->width);
    reader->row = row;
    for (size_t i = 0; i < reader->present_count; i++) {
        Column column = reader->present[i];
        if (!field(reader, column) || !column_holds_numbers(column))
            continue;
        LocalNumber number = local_number(field(reader, column));
        if (isnan(number.with_point) != isnan(number.with_comma))
            reader->marks[column] |= isnan(number.with_comma) ? MARK_POINT : MARK_COMMA;
        reader->all_marks |= reader->marks[column];
    }
    return true;
}

static unsigned decimal_mark(const Reader *reader, Column column)
{
    if (reader->marks[column] || reader->all_marks)
        return reader->marks[column] ? reader->marks[column] : reader->all_marks;
    /* Those who write decimal commas separate fields otherwise. */
    return reader->table.separator == ',' && strchr(field(reader, column), '.') ? MARK_POINT : 0;
}

/* NAN for an empty field, and for a column of texts. */
static bool read_number(const Reader *reader, Column column, double *out, GError **error)
{
    *out = NAN;
    if (!field(reader, column) || !column_holds_numbers(column))
        return true;
    LocalNumber number = local_number(field(reader, column));
    bool is_count = column_holds_whole_numbers(column);
    if (is_count && number.with_point != floor(number.with_point))
        number.with_point = NAN;
    if (is_count && number.with_comma != floor(number.with_comma))
        number.with_comma = NAN;
    *out = isnan(number.with_point) ? number.with_comma : number.with_point;
    if (isnan(*out))
        return refuse(reader, column, is_count ? "is not a whole number" : "is not a number",
                      error);
    if (!isnan(number.with_comma) && number.with_comma != *out) {
        unsigned mark = decimal_mark(reader, column);
        if (mark != MARK_POINT && mark != MARK_COMMA)
            return refuse(reader, column,
                          "may have decimals or thousands, and the other numbers do not settle "
                          "which: save the numbers without thousands separators and with other "
                          "than three decimals",
                          error);
        *out = mark == MARK_POINT ? number.with_point : number.with_comma;
    }
    if (*out < 0 && column != VALUE)
        return refuse(reader, column, "is negative", error);
    const Coordinate *kind = column_coordinate(column);
    double max = kind && kind->type == COORDINATE_COUNT ? UINT32_MAX : 0x1p62;
    return !is_count || *out <= max || refuse(reader, column, "is too large", error);
}

static bool read_pool(const Reader *reader, Cell *cell, GError **error)
{
    if (!field(reader, POOL))
        return true;
    g_autofree char *text = g_strdup(field(reader, POOL));
    /* In a size, a comma before three digits would be a thousands separator. */
    char *comma = strchr(text, ',');
    if (comma && strspn(comma + 1, "0123456789") != 3)
        *comma = '.';
    if (!cell_parse(cell, coordinate_find("bp"), text, NULL))
        return refuse(reader, POOL, "is not a size such as 128M or 1.5G, or a share such as 50%",
                      error);
    uint64_t bytes = 0;
    if (g_ascii_isdigit(text[strlen(text) - 1]))
        units_parse_size(text, &bytes, NULL);
    return bytes == 0 || bytes >= MIN_POOL_BYTES ||
           refuse(reader, POOL, "lacks its unit: write it as in 128M or 100G", error);
}

static bool read_coordinate(const Reader *reader, const Coordinate *kind, Cell *cell,
                            GError **error)
{
    Column column = column_of(kind);
    double number;
    if (!field(reader, column))
        return true;
    if (!read_number(reader, column, &number, error))
        return false;
    if (!column_holds_numbers(column))
        return cell_parse(cell, kind, field(reader, column), NULL) ||
               refuse(reader, column, "is not a JSON object", error);
    g_autoptr(json_t) value =
        column_holds_whole_numbers(column) ? json_integer((json_int_t)number) : json_real(number);
    cell_set(cell, kind, value);
    return true;
}

static bool read_direction(const Reader *reader, Cell *cell, GError **error)
{
    if (field(reader, UNIT))
        import_unit(cell, field(reader, UNIT), true);
    const char *text = field(reader, DIRECTION);
    if (!text)
        return g_str_equal(cell->unit, "tps") ||
               refuse(reader, UNIT, "needs a column higher_is_better, of true or false", error);
    cell->higher_is_better = g_ascii_strcasecmp(text, "true") == 0;
    return cell->higher_is_better || g_ascii_strcasecmp(text, "false") == 0 ||
           refuse(reader, DIRECTION, "is neither true nor false", error);
}

static bool read_cell(const Reader *reader, Cell *cell, GError **error)
{
    if (!read_pool(reader, cell, error))
        return false;
    FOR_EACH_COORDINATE (kind)
        if (!read_coordinate(reader, kind, cell, error))
            return false;
    if (!cell->workload)
        return refuse(reader, WORKLOAD, "names no workload", error);
    if (!reader->is_ours) {
        if (cell->threads == 0)
            return refuse(reader, THREADS, "is not a number of threads", error);
        g_autofree char *as_written = cell->workload;
        cell->workload = import_workload_name(as_written);
    }
    return read_direction(reader, cell, error);
}

/* Both sides of a comparison in one table must not become repeats of each other. */
static bool check_same(Reader *reader, Column column, GError **error)
{
    const char *text = field(reader, column);
    if (text && !reader->first[column])
        reader->first[column] = g_strdup(text);
    return !text || g_str_equal(text, reader->first[column]) ||
           refuse(reader, column, "differs from the rows above, and a file is one run: split it",
                  error);
}

static const char *extra_field(const Reader *reader, const Extra *extra)
{
    return extra->place < reader->row->count ? reader->row->fields[extra->place] : "";
}

/* What a field of the column says of the set-up. */
static char *setup_in(const Extra *extra, const char *text)
{
    LocalNumber number = local_number(text);
    if (isnan(number.with_point) && isnan(number.with_comma))
        return setups_name(text);
    return g_strdup(extra->is_counter ? "" : text);
}

static void add_parameters(const Reader *reader, Cell *cell)
{
    FOR_EACH_STRUCT (const Extra, extra, reader->extras) {
        g_autofree char *text = setup_in(extra, extra_field(reader, extra));
        if (!extra->differs || !*text)
            continue;
        /* Two headings may have the same plain form. */
        g_autofree char *name = json_object_get(cell->params, extra->name)
                                    ? g_strdup_printf("%s_%u", extra->name, extra->place + 1)
                                    : g_strdup(extra->name);
        json_object_set_new(cell->params, name, json_text(text));
    }
}

/* The run's cell for the row. Working one out is slow, so that is done once for each spelling. */
static Cell *find_cell(Reader *reader, bool with_extras, GError **error)
{
    g_autoptr(GString) spelling = g_string_new(NULL);
    for (size_t i = 0; i < reader->present_count; i++) {
        Column column = reader->present[i];
        bool names_cell =
            column_coordinate(column) || column == POOL || column == UNIT || column == DIRECTION;
        if (names_cell && field(reader, column))
            g_string_append(spelling, field(reader, column));
        g_string_append_c(spelling, '\xff'); /* which UTF-8 never holds */
    }
    for (guint i = 0; with_extras && i < reader->extras->len; i++) {
        const Extra *extra = &g_array_index(reader->extras, Extra, i);
        g_string_append(spelling, extra->differs ? extra_field(reader, extra) : "");
        g_string_append_c(spelling, '\xff');
    }
    Cell *own = g_hash_table_lookup(reader->cells, spelling->str);
    if (own)
        return own;
    g_autoptr(Cell) cell = import_cell(reader->source, NULL, reader->source->workload, 0);
    if (!read_cell(reader, cell, error))
        return NULL;
    if (with_extras)
        add_parameters(reader, cell);
    own = import_own_cell(reader->run, cell);
    g_hash_table_insert(reader->cells, g_strdup(spelling->str), own);
    return import_check_size(reader->run, reader->source->path, error) ? own : NULL;
}

/* The second pass, for a table with extra columns: which of them differ within a cell? */
static bool compare_row(void *data, const CsvRow *row, GError **error)
{
    Reader *reader = data;
    if (!is_data(reader, row))
        return true;
    reader->row = row;
    Cell *cell = find_cell(reader, false, error);
    if (!cell)
        return false;
    char **first = g_hash_table_lookup(reader->firsts, cell);
    if (!first) {
        first = g_new0(char *, reader->extras->len + 1);
        g_hash_table_insert(reader->firsts, cell, first);
    }
    for (guint i = 0; i < reader->extras->len; i++) {
        Extra *extra = &g_array_index(reader->extras, Extra, i);
        if (first[i] && (extra->differs || g_str_equal(first[i], extra_field(reader, extra))))
            continue;
        g_autofree char *own = setup_in(extra, extra_field(reader, extra));
        if (!first[i]) {
            first[i] = g_steal_pointer(&own);
        } else if (!g_str_equal(first[i], own)) {
            extra->differs = true;
            notice_say("%s:%u: the column '%s' differs between rows of one cell, so it keeps them "
                       "apart as a parameter; if they are repeats, give --as-repeats",
                       reader->source->path, row->line, extra->name);
        }
    }
    return true;
}

static bool find_parameters(const Reader *reader, GError **error)
{
    g_autoptr(Run) bare = import_run_new(NULL);
    g_autoptr(GHashTable) firsts =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_strfreev);
    Reader pass = *reader;
    pass.run = bare;
    pass.firsts = firsts;
    bool ok = reader->extras->len == 0 || csv_table_visit(&pass.table, compare_row, &pass, error);
    g_hash_table_remove_all(reader->cells);
    return ok;
}

/* The lines between two rows make the title of those below. One that only counts leaves it. */
static void add_title_line(Reader *reader, const char *line)
{
    enum { LONGEST_TITLE = 4096 };
    g_autofree char *start = g_strndup(line, LONGEST_TITLE);
    g_autofree char *name = setups_name(start);
    if (!*name || g_str_has_prefix(name, "```"))
        return;
    if (reader->title_has_rows)
        g_string_truncate(reader->title, 0);
    reader->title_has_rows = false;
    if (reader->title->len < LONGEST_TITLE)
        g_string_append_printf(reader->title, "/%s", name);
}

static bool read_figures(const Reader *reader, Repeat *repeat, GError **error)
{
    for (size_t i = 0; i < reader->present_count; i++) {
        Column column = reader->present[i];
        double number;
        if (column < FIRST_METRIC)
            continue;
        if (!read_number(reader, column, &number, error))
            return false;
        metrics_set(&metric_table[column - FIRST_METRIC], repeat, number);
    }
    repeat->boot = g_intern_string(field(reader, BOOT));
    repeat->warnings = field(reader, WARNED) ? warnings_parse(field(reader, WARNED)) : 0;
    return read_number(reader, SECONDS, &repeat->seconds, error);
}

static bool read_row(void *data, const CsvRow *row, GError **error)
{
    Reader *reader = data;
    if (!is_data(reader, row)) {
        g_autofree char *line = g_strjoinv(" ", row->fields);
        if (!repeats_header(reader, row))
            add_title_line(reader, line);
        return true;
    }
    reader->row = row;
    Column figure = reader->place[TPS] >= 0 ? TPS : VALUE;
    double value;
    Cell *cell = find_cell(reader, true, error);
    if (!cell || !read_number(reader, figure, &value, error))
        return false;
    if (isnan(value))
        return refuse(reader, figure, "is empty: fill it in, or remove the row", error);
    /* One output of `show` holds only runs that were pooled, whatever their labels. */
    bool is_pooled = reader->is_ours && reader->headers == 0;
    if (!check_same(reader, KERNEL, error) || (!is_pooled && !check_same(reader, LABEL, error)))
        return false;

    Repeat *repeat = repeat_new_bare(cell->repeats->len, value);
    g_ptr_array_add(cell->repeats, repeat);
    reader->title_has_rows = true;
    if (reader->title->len)
        import_place(reader->source, repeat, 0, reader->title->str);
    return read_figures(reader, repeat, error);
}

static bool read_table(const ImportSource *source, Run *run, GError **error)
{
    Reader reader = {source, {source->path, source->text, tidy}, run};
    g_autoptr(GArray) extras = reader.extras = g_array_new(FALSE, FALSE, sizeof(Extra));
    g_array_set_clear_func(extras, extra_clear);
    g_autoptr(GHashTable) cells = reader.cells =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GString) title = reader.title = g_string_new(NULL);
    csv_table_find(&reader.table, is_header, NULL);
    for (Transcript above = {.rest = source->text};
         above.rest < reader.table.text && transcript_next(&above);)
        add_title_line(&reader, above.line);

    g_autoptr(GError) problem = NULL;
    bool ok = csv_table_visit(&reader.table, inspect_row, &reader, &problem);
    if (problem)
        g_propagate_error(error, g_steal_pointer(&problem));
    else if (reader.lonely_line)
        ok = import_refuse(source, reader.lonely_line, error,
                           "this row has one field: if it is a remark, put # before it, and if a "
                           "table with other columns follows, put that in its own file");
    ok = ok && find_parameters(&reader, error) &&
         csv_table_visit(&reader.table, read_row, &reader, error);
    if (ok && reader.rows == 0)
        ok = error_usage(error, "%s has a header and no rows", source->path);
    if (reader.first[KERNEL])
        json_object_set_new(run->hosts, "server",
                            json_pack("{ss}", "kernel", reader.first[KERNEL]));
    g_strfreev(reader.header);
    g_free(reader.first[LABEL]);
    g_free(reader.first[KERNEL]);
    return ok;
}

const Importer importer_csv = {"CSV", recognises, read_table};
