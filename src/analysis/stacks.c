#include "analysis/stacks.h"

#include "analysis/why.h"

#define KERNEL_MARK "_[k]"

/* A function must have grown by this many standard errors of its samples' counts. */
#define MIN_ERRORS 3.0

/* A side has one profile, and two of one server differ by more than their samples explain. So the
 * repeats must show that the CPU time rose, and the function must hold this share of the rise. */
#define MIN_SHARE_OF_RISE 0.05

enum { MAX_FUNCTIONS = 10 }; /* of the kernel, and again of the server */

json_t *stacks_of_cell(const Cell *cell)
{
    json_t *stacks = json_object();
    FOR_EACH (const Repeat, repeat, cell->repeats) {
        g_autofree char *copy = g_strdup(repeat->profile);
        for (char *rest = copy; rest;) {
            char *line = strsep(&rest, "\n"), *space = strrchr(line, ' ');
            double samples = space ? (double)g_ascii_strtoull(space, NULL, 10) : 0;
            if (!space || samples == 0)
                continue;
            *space = '\0';
            json_add_figure(stacks, line, samples);
        }
    }
    return stacks;
}

/* NAN if unknown. */
static double us_per_sample(const Cell *cell, json_t *stacks)
{
    double samples = 0, us = 0, known = 0;
    FOR_EACH_MEMBER (stack, count, stacks)
        samples += json_number_value(count);
    for (guint i = 0; i < cell->repeats->len; i++) {
        double own = metric_value(METRIC_CPU, NULL, cell->repeats->pdata[i]);
        us += isnan(own) ? 0 : own;
        known += !isnan(own);
    }
    return samples > 0 && us > 0 ? us / known / samples : (double)NAN;
}

json_t *stacks_per_transaction(const Cell *cell)
{
    g_autoptr(json_t) stacks = stacks_of_cell(cell);
    double each_us = us_per_sample(cell, stacks);
    FOR_EACH_MEMBER (stack, count, stacks)
        json_real_set(count, json_real_value(count) * each_us);
    return isnan(each_us) ? NULL : g_steal_pointer(&stacks);
}

char *stacks_symbol(const char *frame, bool *is_kernel)
{
    *is_kernel = g_str_has_suffix(frame, KERNEL_MARK);
    return g_strndup(frame, strlen(frame) - (*is_kernel ? strlen(KERNEL_MARK) : 0));
}

static json_t *samples_by_function(json_t *stacks)
{
    json_t *functions = json_object();
    FOR_EACH_MEMBER (stack, count, stacks) {
        const char *last = strrchr(stack, ';');
        json_add_figure(functions, last ? last + 1 : stack, json_number_value(count));
    }
    return functions;
}

static void growth_clear(void *growth)
{
    g_free(((Growth *)growth)->symbol);
}

static int by_growth(const void *left, const void *right)
{
    const Growth *one = left, *other = right;
    double a = one->us[CANDIDATE] - one->us[REFERENCE];
    double b = other->us[CANDIDATE] - other->us[REFERENCE];
    return a != b ? (a < b) - (a > b) : strcmp(one->symbol, other->symbol);
}

double stacks_cpu_rise_us(const Why *why, bool of_kernel)
{
    FOR_EACH_STRUCT (const Clue, clue, why->clues)
        if (g_str_equal(clue->name, of_kernel ? "server_system_s" : "server_user_s") ||
            g_str_equal(clue->name, COUNTER_SERVER_CPU))
            return clue->values[CANDIDATE] - clue->values[REFERENCE];
    return 0;
}

GArray *stacks_growth(const Row *row)
{
    g_autoptr(json_t) before = stacks_of_cell(row->cells[REFERENCE]);
    g_autoptr(json_t) after = stacks_of_cell(row->cells[CANDIDATE]);
    const double each_us[SIDES] = {us_per_sample(row->cells[REFERENCE], before),
                                   us_per_sample(row->cells[CANDIDATE], after)};
    if (isnan(each_us[REFERENCE]) || isnan(each_us[CANDIDATE]))
        return NULL;
    g_autoptr(json_t) old = samples_by_function(before);
    g_autoptr(json_t) new = samples_by_function(after);
    GArray *all = g_array_new(false, false, sizeof(Growth));
    g_array_set_clear_func(all, growth_clear);
    FOR_EACH_MEMBER (frame, count, new) {
        Growth growth = {.us = {json_number_value(json_object_get(old, frame)) * each_us[REFERENCE],
                                json_number_value(count) * each_us[CANDIDATE]}};
        double error = sqrt(fmax(growth.us[REFERENCE], each_us[REFERENCE]) * each_us[REFERENCE] +
                            growth.us[CANDIDATE] * each_us[CANDIDATE]);
        double rise = stacks_cpu_rise_us(row->why, g_str_has_suffix(frame, KERNEL_MARK));
        if (rise <= 0 || growth.us[CANDIDATE] - growth.us[REFERENCE] <
                             fmax(MIN_ERRORS * error, MIN_SHARE_OF_RISE * rise))
            continue;
        growth.symbol = stacks_symbol(frame, &growth.is_kernel);
        g_array_append_val(all, growth);
    }
    g_array_sort(all, by_growth);
    guint kept[2] = {0};
    for (guint i = 0; i < all->len;) {
        if (kept[g_array_index(all, Growth, i).is_kernel]++ < MAX_FUNCTIONS)
            i++;
        else
            g_array_remove_index(all, i);
    }
    return all;
}
