#include "import/import.h"

#include "base/text.h"
#include "scenario/scenario.h"

const Importer *const importers[] = {
    &importer_phoronix,
    &importer_csv,
    &importer_sysbench,
    &importer_pgbench,
    &importer_mysqlslap,
    &importer_memtier,
    &importer_redis_benchmark,
    &importer_ycsb,
    &importer_hammerdb,
    &importer_unixbench,
    &importer_checker,
    &importer_pgbench_log,
    NULL,
};

Run *import_run_new(const char *label)
{
    Run *run = run_new("import", label);
    run->started_us = 0;
    return run;
}

Run *import_part(const ImportSource *source, const char *name)
{
    Run *run = import_run_new(name);
    g_ptr_array_add(source->parts, run);
    return run;
}

void import_set_error(const ImportSource *source, unsigned line, GError **error, const char *format,
                      ...)
{
    va_list values;
    va_start(values, format);
    g_autofree char *message = g_strdup_vprintf(format, values);
    va_end(values);
    error_usage(error, "%s:%u: %s", source->path, line, message);
}

Cell *import_cell(const ImportSource *source, const char *driver, const char *workload,
                  uint32_t threads)
{
    Cell *cell = cell_new(driver, workload, threads);
    if (source->pool && !cell_parse(cell, coordinate_find("bp"), source->pool, NULL))
        g_assert_not_reached();
    return cell;
}

void import_unit(Cell *cell, const char *unit, bool higher_is_better)
{
    g_free(cell->unit);
    cell->unit = g_strdup(unit);
    cell->higher_is_better = higher_is_better;
}

void import_number(json_t *group, const char *name, double number)
{
    if (number > 0)
        json_object_set_new(group, name, json_integer((json_int_t)number));
}

Cell *import_own_cell(Run *run, const Cell *cell)
{
    if (!run->cells_by_key)
        run->cells_by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autofree char *key = cell_key(cell);
    Cell *home = g_hash_table_lookup(run->cells_by_key, key);
    if (!home) {
        home = cell_copy(cell);
        g_ptr_array_add(run->cells, home);
        g_hash_table_insert(run->cells_by_key, g_steal_pointer(&key), home);
    }
    return home;
}

Repeat *import_repeat(Run *run, const Cell *cell, double value)
{
    Cell *home = import_own_cell(run, cell);
    Repeat *repeat = repeat_new(home->repeats->len, value);
    g_ptr_array_add(home->repeats, repeat);
    return repeat;
}

void import_place(const ImportSource *source, const Repeat *repeat, unsigned line,
                  const char *stated)
{
    if (source->places)
        g_array_append_vals(source->places, &(ImportPlace){repeat, line, g_intern_string(stated)},
                            1);
}

void import_defaults(Run *run, const Cell *cell, json_t *defaults)
{
    g_autoptr(json_t) given = defaults ? defaults : json_object();
    if (!json_object_get(run->plan, "tool_defaults"))
        json_object_set_new(run->plan, "tool_defaults", json_object());
    json_t *all = json_object_get(run->plan, "tool_defaults");
    json_t *known = json_object_get(all, cell->workload);
    if (!known)
        json_object_set(all, cell->workload, given);
    const char *name;
    json_t *value;
    void *next;
    json_object_foreach_safe (known, next, name, value)
        if (!json_equal(value, json_object_get(given, name)))
            json_object_del(known, name);
}

char *import_mix(json_t *amounts, int step)
{
    double total = 0;
    FOR_EACH_MEMBER (name, amount, amounts)
        total += json_number_value(amount);
    g_autoptr(GPtrArray) shares = g_ptr_array_new_with_free_func(g_free);
    FOR_EACH_MEMBER (name, amount, amounts) {
        g_autofree char *lower = g_ascii_strdown(name, -1);
        double percent = step * round(100 * json_number_value(amount) / total / step);
        g_ptr_array_add(shares, g_strdup_printf("%s %.0f%%", lower, percent));
    }
    g_ptr_array_sort(shares, text_compare);
    g_ptr_array_add(shares, NULL);
    return g_strjoinv(", ", (char **)shares->pdata);
}

/* Bytes beyond ASCII count, so that names in other scripts stay apart. */
static bool is_letter_or_digit(char byte)
{
    return g_ascii_isalnum(byte) || byte & 0x80;
}

char *import_plain_name(const char *text)
{
    GString *name = g_string_new(NULL);
    for (const char *at = text; *at; at++) {
        if (!is_letter_or_digit(*at))
            continue;
        if (name->len && !is_letter_or_digit(at[-1]))
            g_string_append_c(name, '_');
        g_string_append_c(name, g_ascii_tolower(*at));
    }
    return g_string_free(name->len ? name : g_string_append(name, "unnamed"), FALSE);
}

char *import_workload_name(const char *name)
{
    g_autofree char *lower = g_ascii_strdown(name, -1);
    char *builtin = scenario_builtin_name(lower, DIALECT_SQL);
    return builtin ? builtin : g_strdup(name);
}

bool import_check_size(const Run *run, const char *path, GError **error)
{
    enum { MAX_CELLS = 100000 };
    return run->cells->len <= MAX_CELLS ||
           error_usage(error, "%s takes the run past the limit of %d cells", path, MAX_CELLS);
}
