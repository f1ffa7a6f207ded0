#include "capture/capture.h"

#include "capture/query.h"
#include "scenario/expr.h"

enum { MOST_COLUMNS = 1000 };

typedef struct Column Column;

/* Its values are some fixed ones, then those of each turn, then more fixed ones. The turns are the
 * elements of its list or, without one, the times that it ran in a row. */
typedef struct {
    const char *shape;
    bool was_prepared;
    bool has_list;
    Column *turns; /* its holes follow this column */
    guint holes;
    guint holes_in_turn;
    guint most_turns;
    guint row_start; /* in the row at hand: its first value, and how many turns it has */
    guint row_turns;
} Step;

struct Column {
    QueryHole hole;
    const Step *step;
    guint index; /* among the step's holes */
    bool in_turn;
    bool follows_turns;

    /* What its values have in common. */
    char *constant; /* or NULL */
    bool is_array;  /* they differ from turn to turn */
    bool has_decimals;
    uint64_t hash;
    uint64_t small_numbers; /* a bit for each; all bits once there is another value */
    GHashTable *seen;       /* for a possible key, until a value comes twice */

    bool is_inline;
    bool is_renewed;
    Column *same_as; /* the first column with the same values, which may be itself */
    char *name;
};

typedef struct {
    CapturedSection *section;
    Server server;
    Step *steps;
    guint step_count;
    Column *columns;
    guint column_count;
    GPtrArray *values; /* of the row at hand */
    char digits[16];
} Draft;

/* It declares `column`. */
#define FOR_EACH_COLUMN(draft)                                                                     \
    for (Column *column = (draft)->columns; column < (draft)->columns + (draft)->column_count;     \
         column++)

static bool add_step(Draft *draft, const char *text)
{
    Step *step = &draft->steps[draft->step_count++];
    g_autoptr(GArray) holes = holes_find(text + 1, draft->server);
    if (draft->column_count + holes->len >= MOST_COLUMNS)
        return false;
    *step = (Step){text + 1, *text == 'p', strchr(text, MARK_LIST),
                   &draft->columns[draft->column_count++], holes->len};
    *step->turns = (Column){{"count"}, step};
    for (guint i = 0; i < holes->len; i++) {
        Column *column = &draft->columns[draft->column_count++];
        *column = (Column){g_array_index(holes, QueryHole, i), step, i};
        column->in_turn = column->hole.is_listed || !step->has_list;
        column->follows_turns = !column->in_turn && step->holes_in_turn;
        step->holes_in_turn += column->in_turn;
        if (column->hole.key > KEY_ID)
            column->seen = g_hash_table_new(g_str_hash, g_str_equal);
    }
    return true;
}

static void split_row(Draft *draft, const Row *row)
{
    const char *at = row->values;
    g_ptr_array_set_size(draft->values, 0);
    for (Step *step = draft->steps; step < draft->steps + draft->step_count; step++, at++) {
        step->row_start = draft->values->len;
        for (; *at; at += strlen(at) + 1)
            g_ptr_array_add(draft->values, (void *)at);
        guint more = draft->values->len - step->row_start - step->holes;
        step->row_turns = 1 + (step->holes_in_turn ? more / step->holes_in_turn : 0);
        step->most_turns = MAX(step->most_turns, step->row_turns);
    }
}

static const char *value_of(Draft *draft, const Column *column, guint turn)
{
    const Step *step = column->step;
    if (column == step->turns) {
        g_snprintf(draft->digits, sizeof draft->digits, "%u", step->row_turns);
        return draft->digits;
    }
    turn = column->follows_turns ? step->row_turns - 1 : turn;
    return draft->values->pdata[step->row_start + column->index + turn * step->holes_in_turn];
}

static void study_value(Column *column, const char *value)
{
    if (column->constant && !g_str_equal(column->constant, value))
        g_clear_pointer(&column->constant, g_free);
    column->has_decimals |= *value != '\'' && strchr(value, '.');
    if (column->seen && !g_str_equal(value, "NULL") &&
        !g_hash_table_add(column->seen, (void *)value))
        g_clear_pointer(&column->seen, g_hash_table_unref);
    if (column->hole.is_splice) {
        guint64 number = g_ascii_isdigit(*value) ? g_ascii_strtoull(value, NULL, 10) : 64;
        column->small_numbers |= number < 63 ? UINT64_C(1) << number : UINT64_MAX;
    }
}

static void study_row(Draft *draft, bool is_first)
{
    FOR_EACH_COLUMN (draft) {
        const char *first = value_of(draft, column, 0), *before = "";
        if (is_first)
            column->constant = g_strdup(first);
        for (guint turn = 0; turn < (column->in_turn ? column->step->row_turns : 1); turn++) {
            const char *value = turn ? value_of(draft, column, turn) : first;
            column->is_array |= turn && !g_str_equal(value, first);
            study_value(column, value);
            if (g_str_equal(value, before))
                continue;
            for (const char *c = before = value; *c; c++)
                column->hash = (column->hash ^ (guchar)*c) * UINT64_C(0x100000001b3);
            column->hash = random_derive(column->hash, turn);
        }
    }
}

/* A digit, a truth, NULL or the number of a table tells nothing of the user's data. */
static bool can_inline(const Column *column)
{
    const char *value = column->constant;
    if (!value || column == column->step->turns)
        return value;
    if (column->hole.is_listed && column->step->most_turns > 1)
        return false;
    if (g_ascii_isdigit(*value))
        return column->hole.is_splice ||
               (!value[1] && (*value == '0' || column->hole.key != KEY_ID));
    return g_ascii_isalpha(*value) && *value != 'x';
}

static void name_column(Draft *draft, Column *column)
{
    static const char *const predefined[] = {
        "client_id", "random_seed", "default_seed", "scale", "threads", "mysql",
        "pgsql",     "redis",       "row",          "batch", "i",       NULL};
    GPtrArray *names = draft->section->variables;
    column->name = g_strdup(column->hole.name);
    for (guint number = 2; g_strv_contains(predefined, column->name) ||
                           g_ptr_array_find_with_equal_func(names, column->name, g_str_equal, NULL);
         number++) {
        g_free(column->name);
        column->name = g_strdup_printf("%s_%u", column->hole.name, number);
    }
    g_ptr_array_add(names, column->name);
}

static bool is_deleted(const Draft *draft, const Column *inserted)
{
    FOR_EACH_COLUMN (draft)
        if (column->same_as == inserted->same_as &&
            g_ascii_strncasecmp(column->step->shape, "delete", 6) == 0)
            return true;
    return false;
}

/* Values that are always equal share a variable, so a new key reaches the rows that refer to it. */
static void decide(Draft *draft, Column *column)
{
    if ((column->is_inline = can_inline(column)))
        return;
    KeyGuess key = column->hole.key == KEY_ID || column->seen ? column->hole.key : KEY_NO;
    column->same_as = column;
    for (Column *other = draft->columns; other < column->step->turns && key != KEY_NAMED; other++)
        if (other->same_as == other && other->hash == column->hash && !other->is_array &&
            !column->is_array && other->hole.is_splice == column->hole.is_splice &&
            (other == other->step->turns) == (column == column->step->turns))
            column->same_as = other;
    if (column->same_as == column)
        name_column(draft, column);
    if (key && (key != KEY_FIRST || column->same_as == column) && !is_deleted(draft, column)) {
        column->same_as->is_renewed = true;
        g_ptr_array_add(draft->section->renewed, g_strdup(column->hole.name));
    }
}

static void write_row(Draft *draft, bool is_header)
{
    GString *csv = draft->section->csv;
    size_t start = csv->len;
    FOR_EACH_COLUMN (draft) {
        if (column->same_as != column)
            continue;
        if (csv->len > start)
            g_string_append_c(csv, ',');
        if (is_header) {
            g_string_append_printf(csv, "%s%s", column->name, column->is_array ? "[]" : "");
            continue;
        }
        guint turns = column->is_array ? column->step->row_turns : 1;
        bool needs_quotes = turns > 1 || strpbrk(value_of(draft, column, 0), ",\"\n");
        machine_append(csv, "\"", needs_quotes);
        for (guint turn = 0; turn < turns; turn++) {
            machine_append(csv, " ", turn > 0);
            for (const char *c = value_of(draft, column, turn); *c; c++)
                machine_append(csv, *c == '"' ? "\"\"" : c, *c == '"' ? 2 : 1);
        }
        machine_append(csv, "\"", needs_quotes);
    }
    machine_append(csv, "\n", csv->len > start);
}

static bool can_prepare(const Draft *draft, const Step *step)
{
    bool can = step->was_prepared;
    for (const Column *column = step->turns + 1; column <= step->turns + step->holes; column++) {
        /* Each number between the lowest and the highest is prepared, so each must be a table. */
        uint64_t numbers = column->small_numbers;
        bool has_gaps = numbers == UINT64_MAX || ((numbers | (numbers - 1)) + 1) & numbers;
        can &= column->is_inline ||
               (column->hole.is_splice ? !has_gaps && !column->is_array
                                       : column->hole.can_bind && !(column->has_decimals &&
                                                                    draft->server == SERVER_PGSQL));
    }
    return can;
}

static void open_loop(GString *text, const Step *step, const char *directive)
{
    const Column *turns = step->turns;
    g_string_append_printf(text, "\\%s %s%s as i\n", directive, turns->is_inline ? "" : ":",
                           turns->is_inline ? turns->constant : turns->same_as->name);
    for (const Column *column = turns + 1; column <= turns + step->holes; column++)
        if (column->is_array)
            g_string_append_printf(
                text, column->is_renewed ? "  \\set %s fresh(:%s[:i])\n" : "  \\set %s :%s[:i]\n",
                column->name, column->name);
}

/* Returns where in the text the statement itself starts. */
static size_t write_step(const Draft *draft, const Step *step)
{
    GString *text = draft->section->text;
    bool is_sql = draft->server != SERVER_REDIS;
    bool has_list = step->has_list && step->most_turns > 1,
         repeats = !step->has_list && step->most_turns > 1;
    if (repeats)
        open_loop(text, step, "repeat");
    if (is_sql && !can_prepare(draft, step))
        g_string_append(text, repeats ? "  \\unprepared\n" : "\\unprepared\n");
    size_t start = g_string_append(text, repeats ? "  " : "")->len;
    const Column *column = step->turns;
    for (const char *at = step->shape; *at; at++) {
        if (*at == MARK_LIST && has_list) {
            open_loop(g_string_append_c(text, '\n'), step, "list");
            g_string_append(text, "  ");
        } else if (*at == MARK_END_LIST && has_list) {
            g_string_append(text, is_sql ? "\n\\endlist\n" : "\n\\endlist");
        } else if ((guchar)*at > MARK_END_LIST) {
            g_string_append_c(text, *at);
        } else if (*at <= MARK_SPLICE && (++column)->is_inline) {
            g_string_append(text, column->constant);
        } else if (*at <= MARK_SPLICE) {
            g_string_append_printf(text, is_sql && *at == MARK_VALUE ? ":%s" : "${%s}",
                                   column->same_as->name);
        }
    }
    g_string_append_printf(text, "%s\n%s", is_sql ? ";" : "", repeats ? "\\endrepeat\n" : "");
    return start;
}

/* A transaction is named after its first write or, failing that, its first read. */
static void write_steps(const Draft *draft)
{
    CapturedSection *section = draft->section;
    FOR_EACH_COLUMN (draft)
        if (column->is_renewed && !column->is_array)
            g_string_append_printf(section->text, "\\set %s fresh(:%s)\n", column->name,
                                   column->name);
    int best = -1;
    for (const Step *step = draft->steps; step < draft->steps + draft->step_count; step++) {
        size_t start = write_step(draft, step);
        g_autofree char *name = holes_statement_name(section->text->str + start, draft->server);
        int rank = g_regex_match_simple("^(insert|update|delete|replace|merge|call)", name, 0, 0)
                       ? 3
                   : strchr(name, '_') ? 2
                                       : step > draft->steps && !g_str_equal(name, "set");
        section->inserts |= g_str_has_prefix(name, "insert");
        if (rank > best) {
            best = rank;
            g_free(section->name);
            section->name = g_strconcat(name, draft->step_count > 1 ? "_tx" : "", NULL);
        }
    }
}

static void fill(Draft *draft, const GPtrArray *rows)
{
    for (guint i = 0; i < rows->len; i++) {
        split_row(draft, rows->pdata[i]);
        study_row(draft, i == 0);
    }
    FOR_EACH_COLUMN (draft)
        decide(draft, column);
    write_row(draft, true);
    for (guint i = 0; i < rows->len && draft->section->csv->len; i++) {
        split_row(draft, rows->pdata[i]);
        write_row(draft, false);
    }
    write_steps(draft);
}

CapturedSection *section_new(const Shape *shape, Server server)
{
    g_autoptr(CapturedSection) section = g_new(CapturedSection, 1);
    *section = (CapturedSection){shape,
                                 NULL,
                                 g_string_new(NULL),
                                 g_string_new(NULL),
                                 g_ptr_array_new_with_free_func(g_free),
                                 g_ptr_array_new_with_free_func(g_free)};
    g_auto(GStrv) texts = g_strsplit(shape->key, STEP_MARK, -1);
    g_autofree Step *steps = g_new(Step, g_strv_length(texts));
    g_autofree Column *columns = g_new(Column, MOST_COLUMNS);
    g_autoptr(GPtrArray) values = g_ptr_array_new();
    Draft draft = {section, server, steps, 0, columns, 0, values};
    bool fits = true;
    for (char **text = texts + 1; *text && fits; text++)
        fits = add_step(&draft, *text);
    if (fits)
        fill(&draft, shape->rows);
    FOR_EACH_COLUMN (&draft) {
        g_free(column->constant);
        g_clear_pointer(&column->seen, g_hash_table_unref);
    }
    return fits ? g_steal_pointer(&section) : NULL;
}

void section_free(CapturedSection *section)
{
    g_free(section->name);
    g_string_free(section->text, TRUE);
    g_string_free(section->csv, TRUE);
    g_ptr_array_unref(section->variables);
    g_ptr_array_unref(section->renewed);
    g_free(section);
}
