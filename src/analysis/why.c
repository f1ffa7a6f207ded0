#include "analysis/why.h"

#include "analysis/clues.h"
#include "analysis/match.h"

#include <stdlib.h>

/* Once something is known to have changed, a time has risen if its `chance` is below this. */
#define RISE_CHANCE 0.2
#define MIN_EXTRA_TIME 0.05  /* of the latency, in a row that is not slower */
#define MIN_CAUSE_SHARE 0.05 /* of the extra time */

static GPtrArray *usable_repeats(const RunSet *set, const Cell *cell)
{
    GPtrArray *usable = g_ptr_array_new();
    FOR_EACH (Repeat, repeat, cell->repeats) {
        guint place;
        if (g_ptr_array_find(set->runs, run_set_run_of(set, repeat), &place) &&
            set->runs->len - place <= WHY_MAX_RUNS &&
            repeat_count(repeat, COUNT_TRANSACTIONS) > 0 && repeat->seconds > 0)
            g_ptr_array_add(usable, repeat);
    }
    return usable;
}

static int by_share(const void *left, const void *right, void *account)
{
    double a = account_share(account, *(const Part *)left);
    double b = account_share(account, *(const Part *)right);
    return (a < b) - (a > b);
}

static void name_causes(const Case *where, guint lists)
{
    Why *why = where->why;
    double rise = case_extra_us(where) / account_latency_us(&why->account.sides[REFERENCE]);
    double chance = where->rise_chances[PARTS];
    why->has_extra_time = where->is_slower
                              ? rise > 0 && chance < RISE_CHANCE
                              : rise >= MIN_EXTRA_TIME && chance < FALSE_ALARMS / lists;
    for (Part part = 0; part < PARTS; part++) {
        why->order[part] = part;
        why->is_cause[part] = why->has_extra_time && where->rise_chances[part] < RISE_CHANCE &&
                              account_share(&why->account, part) >= MIN_CAUSE_SHARE;
    }
    if (why->has_extra_time)
        qsort_r(why->order, PARTS, sizeof(Part), by_share, &why->account);
}

/* Finds the wait that holds most of the growth of a part. */
static const char *name_wait(GPtrArray *const repeats[SIDES], const Account *account, Part part)
{
    g_autofree char *prefix = g_strdup_printf("wait.%s.", part_table[part].name);
    g_autoptr(json_t) growths = json_object();
    for (guint side = 0; side < SIDES; side++) {
        FOR_EACH (const Repeat, repeat, repeats[side]) {
            double weight = (side == CANDIDATE ? 1 : -1) / account_transactions(repeat);
            FOR_EACH_COUNTER (counter, repeat)
                if (g_str_has_prefix(counter->name, prefix))
                    json_add_figure(growths, counter->name + strlen(prefix),
                                    weight * counter->value / repeats[side]->len);
        }
    }
    double most = (account->sides[CANDIDATE].us[part] - account->sides[REFERENCE].us[part]) / 2;
    const char *name, *chosen = NULL;
    const json_t *growth;
    json_object_foreach (growths, name, growth) {
        if (json_number_value(growth) <= most)
            continue;
        most = json_number_value(growth);
        g_autofree char *bare = g_strndup(name, strlen(name) - strlen("_us"));
        chosen = g_intern_string(bare);
    }
    return chosen;
}

static int by_slowdown(const void *left, const void *right)
{
    const StatementChange *one = left, *other = right;
    double a = one->us[CANDIDATE] - one->us[REFERENCE];
    double b = other->us[CANDIDATE] - other->us[REFERENCE];
    return (a < b) - (a > b);
}

static void compare_statements(GPtrArray *const repeats[SIDES], Why *why)
{
    GArray *sums[SIDES];
    double wholes_us[SIDES] = {0};
    for (int side = 0; side < SIDES; side++) {
        sums[side] = statements_new();
        FOR_EACH (const Repeat, repeat, repeats[side]) {
            statements_add(sums[side], (void *)repeat->statements->data, repeat->statements->len);
            wholes_us[side] += repeat->statements->len == 0
                                   ? 0
                                   : account_transactions(repeat) *
                                         account_latency_us(&why->account.sides[REFERENCE]);
        }
    }
    for (guint i = 0; i < sums[REFERENCE]->len; i++) {
        const StatementTime *a = &g_array_index(sums[REFERENCE], StatementTime, i);
        const StatementTime *b = statements_find(sums[CANDIDATE], a, i);
        if (b)
            g_array_append_vals(why->statements,
                                &(StatementChange){a->kind,
                                                   a->text,
                                                   {a->total_us / a->count, b->total_us / b->count},
                                                   {a->total_us / wholes_us[REFERENCE],
                                                    b->total_us / wholes_us[CANDIDATE]}},
                                1);
    }
    g_array_sort(why->statements, by_slowdown);
    for (int side = 0; side < SIDES; side++)
        g_array_unref(sums[side]);
}

static Case case_new(bool is_slower)
{
    Case fresh = {g_new0(Why, 1), .is_slower = is_slower};
    fresh.why->clues = g_array_new(false, false, sizeof(Clue));
    fresh.why->statements = g_array_new(false, false, sizeof(StatementChange));
    for (Part part = 0; part <= PARTS; part++)
        fresh.rise_chances[part] = 1;
    return fresh;
}

void why_free(Why *why)
{
    g_array_unref(why->clues);
    g_array_unref(why->statements);
    g_free(why);
}

/* Draws up the account of one of `rows`, and adds its readings to the table of counters. */
static Case open_case(const Comparison *comparison, const GPtrArray *rows, guint r,
                      GHashTable *table)
{
    const Row *row = rows->pdata[r];
    Case own = case_new(row->evidence.grading.grade == GRADE_SLOWER);
    Why *why = own.why;
    own.cpu_us = metric_mean(METRIC_CPU, NULL, row->cells[REFERENCE]).mean;
    g_autoptr(GPtrArray) before =
        usable_repeats(comparison->sets[REFERENCE], row->cells[REFERENCE]);
    g_autoptr(GPtrArray) after = usable_repeats(comparison->sets[CANDIDATE], row->cells[CANDIDATE]);
    GPtrArray *repeats[SIDES] = {before, after};
    GArray *each[SIDES];
    why->account = account_of(repeats, each);
    why->has_account = account_latency_us(&why->account.sides[REFERENCE]) > 0 &&
                       account_latency_us(&why->account.sides[CANDIDATE]) > 0;
    for (int side = 0; side < SIDES; side++) {
        for (guint i = 0; i < repeats[side]->len; i++)
            clues_collect(table, r, rows->len, side, repeats[side]->pdata[i],
                          why->has_account ? &g_array_index(each[side], Times, i) : NULL);
        g_array_unref(each[side]);
    }
    for (Part part = PART_READS; part <= PART_OTHER_WAITS; part++)
        why->waits[part] = name_wait(repeats, &why->account, part);
    compare_statements(repeats, why);
    return own;
}

/* The whole table's account is the mean of the rows'. */
static Case join_cases(const MetricRows *section, const Case *cases, guint count)
{
    Case all = case_new(section->judgement.all.grade == GRADE_SLOWER);
    Account *account = &all.why->account;
    all.why->has_account = account->knows_cpu = account->knows_waits = count > 0;
    for (const Case *own = cases; own < cases + count; own++) {
        all.cpu_us += own->cpu_us / count;
        all.why->has_account &= own->why->has_account;
        account->knows_cpu &= own->why->account.knows_cpu;
        account->knows_waits &= own->why->account.knows_waits;
        for (int side = 0; side < SIDES; side++)
            account_add_times(&account->sides[side], &own->why->account.sides[side], 1.0 / count);
    }
    return all;
}

static void explain_section(const Comparison *comparison, MetricRows *section)
{
    g_autoptr(GPtrArray) rows = g_ptr_array_new();
    FOR_EACH (Row, row, section->rows) {
        if (why_can_explain(row))
            g_ptr_array_add(rows, row);
        else
            row->why = case_new(false).why;
    }
    g_autoptr(GHashTable) table = clues_new_table();
    g_autofree Case *cases = g_new(Case, rows->len + 1);
    for (guint r = 0; r < rows->len; r++) {
        cases[r] = open_case(comparison, rows, r, table);
        ((Row *)rows->pdata[r])->why = cases[r].why;
    }
    cases[rows->len] = join_cases(section, cases, rows->len);
    section->why = cases[rows->len].why;

    clues_test(comparison, table, cases);
    guint lists = rows->len + (rows->len != 1);
    for (guint r = 0; r <= rows->len; r++) {
        name_causes(&cases[r], lists);
        clues_choose(&cases[r], lists);
    }
}

void why_explain(Comparison *comparison)
{
    for (guint nth = 0; nth < comparison->section_count; nth++)
        explain_section(comparison, &comparison->sections[nth]);
}

bool why_can_explain(const Row *row)
{
    for (int side = 0; side < SIDES; side++) {
        const GPtrArray *repeats = row->cells[side]->repeats;
        guint known = 0;
        FOR_EACH (const Repeat, repeat, repeats)
            known += repeat->counter_count > 0;
        if (known < 2 || match_family(row->cells[side]) != FAMILY_DATABASE)
            return false;
    }
    return true;
}
