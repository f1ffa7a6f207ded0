/* What must hold of every verdict, on seeded random runs, and tables that must never pass. */
#include "analysis/gate.h"
#include "import/import.h"
#include "report/comparison_tables.h"
#include "store/store.h"
#include "support/simulation.h"
#include "support/unit.h"

#include <glib/gstdio.h>

enum { SEEDS = 300, MAX_RUNS = 3, CELLS = 36 };

#define SECONDS 10.0

/* Made-up runs of one side. */
typedef struct {
    guint runs;
    guint cells;
    guint repeats;
    double noise;
    double shifts[MAX_RUNS]; /* of each run, as a share */
    double changes[CELLS];   /* of each cell */
    double worse_by;         /* a factor on top of those; 0 for none */
    bool paired;
    guint looks;
    uint64_t seed;
} Recipe;

static void add_repeat(Run *run, const Cell *cell, double tps)
{
    Repeat *repeat = import_repeat(run, cell, tps);
    repeat->seconds = SECONDS;
    for (Count count = 0; count < COUNTS; count++)
        repeat_tell(repeat, count, count == COUNT_TRANSACTIONS ? (uint64_t)(tps * SECONDS) : 0);
    for (LatencyFigure figure = 0; figure < LATENCIES; figure++)
        repeat->latency.ms[figure] = 1000 * (figure + 1) / tps;
}

static Side side_of(Recipe recipe)
{
    Side side = {g_strdup("side"), g_ptr_array_new_with_free_func((GDestroyNotify)run_free)};
    Random random = {recipe.seed};
    for (guint r = 0; r < recipe.runs; r++) {
        Run *run = run_new("run", "side");
        run->complete = true;
        run->interleaved = recipe.paired ? g_strdup_printf("%u", r) : NULL;
        if (recipe.looks)
            json_object_set_new(
                run->plan, "budget",
                json_pack("{sf si sf}", "seconds", 60.0, "looks", recipe.looks, "used_s", 59.5));
        for (guint c = 0; c < recipe.cells; c++) {
            g_autoptr(Cell) cell = cell_new("redis", "get", c + 1);
            double mean =
                1000 * (1 + recipe.shifts[r]) * (1 + recipe.changes[c]) / fmax(recipe.worse_by, 1);
            for (guint i = 0; i < recipe.repeats; i++)
                add_repeat(run, cell, mean * exp(recipe.noise * simulation_normal(&random)));
        }
        g_ptr_array_add(side.runs, run);
    }
    return side;
}

static Repeat *repeat_at(const Side *side, guint cell, guint index)
{
    const Run *run = side->runs->pdata[0];
    return ((const Cell *)run->cells->pdata[cell])->repeats->pdata[index];
}

static const Criteria usual = {VERDICT_TOLERANCE, {METRIC_DEFAULT}, 1};

/* The comparison as users' programs see it. */
static json_t *judge(const Side *reference, const Side *candidate, Criteria criteria)
{
    g_autoptr(GPtrArray) comparisons =
        g_ptr_array_new_with_free_func((GDestroyNotify)comparison_free);
    g_ptr_array_add(comparisons, comparison_new(reference, candidate, criteria, NULL));
    assert_non_null(comparisons->pdata[0]);
    g_autoptr(GPtrArray) findings = findings_of_each(comparisons);
    g_autoptr(json_t) json = comparison_json(findings);
    return json_incref(json_array_get(json_object_get(json, "comparisons"), 0));
}

static json_t *judge_recipes(Recipe before, Recipe after, Criteria criteria)
{
    g_auto(Side) reference = side_of(before);
    g_auto(Side) candidate = side_of(after);
    return judge(&reference, &candidate, criteria);
}

static bool says(const json_t *json, const char *key, const char *text)
{
    return g_strcmp0(json_get_text(json, key), text) == 0;
}

static bool mentions(const json_t *json, const char *key, const char *text)
{
    g_autofree char *all = json_dumps(json_object_get(json, key), JSON_ENCODE_ANY);
    return strstr(all, text) != NULL;
}

typedef struct {
    Recipe sides[SIDES];
    Criteria criteria;
} Draw;

#define PICK(random, ...)                                                                          \
    ((const double[]){__VA_ARGS__})[(size_t)(random_unit(random) *                                 \
                                             sizeof((double[]){__VA_ARGS__}) / sizeof(double))]

static Draw draw_case(uint64_t seed)
{
    Random random = {seed};
    Recipe both = {.cells = (guint)PICK(&random, 1, 2, 5, 9),
                   .noise = PICK(&random, 0, 0.003, 0.01, 0.02, 0.1, 1),
                   .paired = random_unit(&random) < 0.4,
                   .looks = (guint)PICK(&random, 0, 0, 6)};
    bool single = random_unit(&random) < 0.15;
    Draw draw = {{both, both}, usual};
    for (int s = 0; s < SIDES; s++) {
        Recipe *side = &draw.sides[s];
        side->seed = 2 * seed + (uint64_t)s + SEEDS;
        side->runs = single || both.paired ? 1 : (guint)PICK(&random, 1, 1, 2, MAX_RUNS);
        side->repeats = single ? 1 : (guint)PICK(&random, 1, 2, 3, 6, 6);
        for (guint r = 0; r < side->runs; r++)
            side->shifts[r] = SIMULATION_BOOT_NOISE * simulation_normal(&random);
    }
    double common = PICK(&random, 0, 0, 0, 0.1, -0.03, -0.1);
    for (guint c = 0; c < both.cells; c++)
        draw.sides[CANDIDATE].changes[c] = common + PICK(&random, 0, 0, 0, 0, 0, 0, 0, 0.2, -0.06);
    if (random_unit(&random) < 0.3)
        draw.criteria = (Criteria){VERDICT_TOLERANCE, {LATENCY_P99, METRIC_VALUE}, 2};
    return draw;
}

static json_t *judge_seed(uint64_t seed)
{
    Draw draw = draw_case(seed);
    return judge_recipes(draw.sides[REFERENCE], draw.sides[CANDIDATE], draw.criteria);
}

/* In percent, and negative for a gain. */
static double loss_of(const json_t *row, double change_pct)
{
    return says(row, "metric", "p99") ? change_pct : -change_pct;
}

static void a_pass_needs_every_row_and_subtracts_nothing(void **state)
{
    (void)state;
    guint passes[2] = {0};
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        g_autoptr(json_t) json = judge_seed(seed);
        if (!says(json, "verdict", "pass"))
            continue;
        bool single = mentions(json, "notes", "one repeat a side");
        passes[single]++;
        size_t i;
        const json_t *row;
        json_array_foreach (json_object_get(json, "metrics"), i, row)
            assert_true(says(json_object_get(row, "all_cells"), "verdict", "ok"));
        json_array_foreach (json_object_get(json, "rows"), i, row) {
            double change =
                json_get_figure(row, "candidate") / json_get_figure(row, "reference") - 1;
            assert_true(loss_of(row, change) <= VERDICT_TOLERANCE);
            assert_true(single || says(row, "verdict", "ok"));
        }
    }
    assert_true(passes[false] > SEEDS / 10 && passes[true] > 0);
}

static int rank_of(const json_t *json)
{
    return says(json, "verdict", "pass") ? 0 : says(json, "verdict", "fail") ? 2 : 1;
}

static void a_worse_candidate_never_gets_a_better_verdict(void **state)
{
    (void)state;
    static const double factors[] = {1, 1.02, 1.04, 1.07, 1.2, 5};
    guint changed = 0;
    for (uint64_t seed = 0; seed < SEEDS / 2; seed++) {
        Draw draw = draw_case(seed);
        g_auto(Side) reference = side_of(draw.sides[REFERENCE]);
        int before = 0;
        for (size_t f = 0; f < G_N_ELEMENTS(factors); f++) {
            draw.sides[CANDIDATE].worse_by = factors[f];
            g_auto(Side) candidate = side_of(draw.sides[CANDIDATE]);
            g_autoptr(json_t) json = judge(&reference, &candidate, draw.criteria);
            if (rank_of(json) < before)
                fail_msg("seed %u: a factor of %g improves the verdict", (guint)seed, factors[f]);
            changed += f > 0 && rank_of(json) > before;
            before = rank_of(json);
        }
    }
    assert_true(changed > SEEDS / 4);
}

/* One run of three cells, stored as `id` on a kernel. */
static Run *night_of(int64_t id, int kernel, Recipe recipe)
{
    g_auto(Side) side = side_of(recipe);
    Run *run = g_ptr_array_steal_index(side.runs, 0);
    run->id = run->started_us = id;
    json_object_set_new(run->hosts, "server",
                        json_pack("{so}", "kernel", json_sprintf("6.%d", kernel)));
    return run;
}

/* The host wanders, now and then gets a new kernel, and is sometimes busy on the last night. */
static void with_earlier_nights_a_worse_candidate_fares_no_better(void **state)
{
    (void)state;
    static const int ranks[] = {[VERDICT_PASS] = 0, [VERDICT_INCONCLUSIVE] = 1, [VERDICT_FAIL] = 2};
    guint excused = 0;
    for (uint64_t seed = 0; seed < SEEDS / 10; seed++) {
        Random random = {seed};
        Recipe recipe = {1, 3, 3, 0.005, .seed = seed};
        g_auto(Side) reference = side_of((Recipe){0});
        g_auto(Side) candidate = side_of((Recipe){0});
        g_ptr_array_add(reference.runs, night_of(1, 0, recipe));
        candidate.nights = g_ptr_array_new_with_free_func((GDestroyNotify)run_free);
        int64_t id = 2;
        int kernel = 0;
        for (; id < 4 + (int64_t)(seed % 10); id++) {
            g_ptr_array_add(candidate.nights, night_of(id, kernel, recipe));
            recipe.shifts[0] += 0.02 * simulation_normal(&random) - 0.01;
            recipe.seed += SEEDS;
            kernel += random_unit(&random) < 0.1;
        }
        for (int step = 0, before = 0; step < 12; step++) {
            recipe.worse_by = pow(1.025, step);
            g_ptr_array_set_size(candidate.runs, 0);
            g_ptr_array_add(candidate.runs, night_of(id, kernel, recipe));
            repeat_set_counter(repeat_at(&candidate, 0, 0), "busy_share", seed % 3 ? 0 : 0.2);
            g_autoptr(Comparison) comparison = gate_judge(&reference, &candidate, usual, NULL);
            if (ranks[comparison->verdict] < before)
                fail_msg("seed %u: a factor of %g improves the verdict", (guint)seed,
                         recipe.worse_by);
            assert_true(comparison->verdict != VERDICT_PASS || comparison->worst->ratio < 1 / 0.95);
            before = ranks[comparison->verdict];
            excused += comparison->since && comparison->verdict == VERDICT_INCONCLUSIVE;
        }
    }
    assert_true(excused > 0);
}

/* `like` tells the metric, which an all-cells row does not. */
static void check_words(const json_t *row, const json_t *like, bool failed)
{
    const json_t *interval = json_object_get(row, "interval_pct");
    if (json_is_null(interval)) {
        assert_true(says(row, "verdict", "unclear") && says(row, "direction", "none"));
        return;
    }
    double one = loss_of(like, json_number_value(json_array_get(interval, 0)));
    double other = loss_of(like, json_number_value(json_array_get(interval, 1)));
    double least = fmin(one, other), most = fmax(one, other), limit = 100 * VERDICT_TOLERANCE;
    double loss = loss_of(like, json_get_figure(row, "change_pct"));
    assert_true(least <= loss && loss <= most);
    assert_true(!says(row, "verdict", "ok") || most <= limit);
    assert_true(!says(row, "verdict", "slower") || (failed && loss >= limit - 1e-9 && least > 0));
    assert_true(!failed || least <= limit + 1e-9 || says(row, "verdict", "slower"));
    assert_true(says(row, "direction", least > 0 ? "worse" : most < 0 ? "better" : "none"));
}

static void words_agree_with_numbers(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        g_autoptr(json_t) json = judge_seed(seed);
        bool failed = says(json, "verdict", "fail");
        size_t i;
        const json_t *row;
        json_array_foreach (json_object_get(json, "metrics"), i, row)
            check_words(json_object_get(row, "all_cells"), row, failed);
        json_array_foreach (json_object_get(json, "rows"), i, row) {
            double ratio = json_get_figure(row, "candidate") / json_get_figure(row, "reference");
            assert_near(json_get_figure(row, "change_pct"), 100 * (ratio - 1), 1e-6);
            check_words(row, row, failed);
        }
    }
}

typedef enum { HARM_IDLE, HARM_DIED, HARM_HUNG, HARM_STALLED, HARM_MISSED, HARMS } Harm;

/* The latencies of what did finish stay as they were. */
static void harm(Repeat *repeat, Harm kind)
{
    if (kind == HARM_IDLE)
        repeat->value = 0;
    else if (kind == HARM_DIED)
        g_array_append_vals(repeat->outages, &(Outage){9.9, 0.1, false}, 1);
    else if (kind == HARM_HUNG)
        repeat->counts[COUNT_UNFINISHED] = 1;
    else if (kind == HARM_STALLED)
        repeat->latency.ms[LATENCY_MAX] = 1000 * SECONDS / 4;
    else
        repeat->counts[COUNT_MISSED] = repeat->counts[COUNT_TRANSACTIONS];
}

static void work_that_was_not_done_never_passes(void **state)
{
    (void)state;
    guint harmed = 0;
    for (uint64_t seed = 0; seed < SEEDS / 2; seed++) {
        Draw draw = draw_case(seed);
        Harm kind = seed % HARMS;
        Metric metric = seed % 2 || kind == HARM_MISSED ? LATENCY_P95 : METRIC_VALUE;
        Criteria criteria = {0.5, {metric}, 1};
        g_auto(Side) reference = side_of(draw.sides[REFERENCE]);
        g_auto(Side) candidate = side_of(draw.sides[CANDIDATE]);
        g_autoptr(json_t) sound = judge(&reference, &candidate, criteria);
        if (!says(sound, "verdict", "pass"))
            continue;
        harmed++;
        harm(repeat_at(&candidate, (guint)seed % draw.sides[CANDIDATE].cells, 0), kind);
        g_autoptr(json_t) json = judge(&reference, &candidate, criteria);
        if (!says(json, "verdict", "fail") && !says(json, "verdict", "invalid"))
            fail_msg("seed %u: %s", (guint)seed, json_get_text(json, "summary"));
    }
    assert_true(harmed > SEEDS / 6);

    Recipe recipe = {1, 1, 3, 0.001};
    g_auto(Side) reference = side_of(recipe);
    g_auto(Side) candidate = side_of(recipe);
    for (guint i = 0; i < recipe.repeats; i++)
        repeat_at(&candidate, 0, i)->value /= 2;
    g_autoptr(json_t) json = judge(&reference, &candidate, (Criteria){0.05, {LATENCY_P50}, 1});
    assert_true(says(json, "verdict", "invalid") && mentions(json, "reasons", "far fewer"));
}

static void a_reference_that_was_down_gives_no_pass(void **state)
{
    (void)state;
    Recipe recipe = {1, 1, 3, 0.001};
    for (Harm kind = HARM_DIED; kind <= HARM_STALLED; kind++) {
        g_auto(Side) reference = side_of(recipe);
        g_auto(Side) candidate = side_of(recipe);
        Criteria criteria = {0.05, {METRIC_VALUE}, 1};
        g_autoptr(json_t) sound = judge(&reference, &candidate, criteria);
        assert_true(says(sound, "verdict", "pass"));
        Repeat *repeat = repeat_at(&reference, 0, 0);
        if (kind == HARM_DIED)
            g_array_append_vals(repeat->outages, &(Outage){1, SECONDS / 4.0, true}, 1);
        else
            harm(repeat, kind);
        g_autoptr(json_t) json = judge(&reference, &candidate, criteria);
        assert_true(says(json, "verdict", "invalid") && mentions(json, "reasons", "reference's"));
    }
}

static Side through_store(Store *store, const Side *side)
{
    Side copy = {g_strdup(side->name), g_ptr_array_new_with_free_func((GDestroyNotify)run_free)};
    for (guint i = 0; i < side->runs->len; i++) {
        Run *run = side->runs->pdata[i];
        assert_true(store_add_run(store, run, NULL));
        g_ptr_array_add(copy.runs, store_load(store, run->id, STORE_FIGURES, NULL));
    }
    return copy;
}

static void the_verdict_is_a_function_of_the_store(void **state)
{
    (void)state;
    g_autofree char *folder = g_dir_make_tmp("loadline-XXXXXX", NULL);
    g_autofree char *path = g_build_filename(folder, "store.db", NULL);
    Store *store = store_open(path, STORE_WRITE, NULL);
    assert_true(store_begin(store, NULL));
    for (uint64_t seed = 0; seed < SEEDS / 6; seed++) {
        Draw draw = draw_case(seed);
        g_auto(Side) reference = side_of(draw.sides[REFERENCE]);
        g_auto(Side) candidate = side_of(draw.sides[CANDIDATE]);
        g_auto(Side) stored_reference = through_store(store, &reference);
        g_auto(Side) stored_candidate = through_store(store, &candidate);
        g_autoptr(json_t) first = judge(&reference, &candidate, draw.criteria);
        g_autoptr(json_t) again = judge(&stored_reference, &stored_candidate, draw.criteria);
        assert_true(json_equal(first, again));
    }
    store_end(store, false, NULL);
    store_close(store);
    g_remove(path);
    g_rmdir(folder);

    /* It is the stored plan that makes a budget's tests stricter. */
    Recipe before = {1, 1, 3, 0.01, .paired = true, .seed = 1}, after = before;
    after.seed = 2;
    after.changes[0] = -0.2;
    g_autoptr(json_t) once = judge_recipes(before, after, usual);
    before.looks = after.looks = 9;
    g_autoptr(json_t) often = judge_recipes(before, after, usual);
    assert_true(says(once, "verdict", "fail") && says(often, "verdict", "inconclusive"));
}

static guint count_rows(const json_t *json, const char *key, const char *text)
{
    guint count = 0;
    for (size_t i = 0; i < json_array_size(json_object_get(json, "rows")); i++)
        count += says(json_array_get(json_object_get(json, "rows"), i), key, text);
    return count;
}

/* A candidate whose first `cells` have changed. */
static Recipe changed(Recipe recipe, guint cells, double change)
{
    recipe.seed += SEEDS;
    for (guint c = 0; c < cells; c++)
        recipe.changes[c] = change;
    return recipe;
}

static void three_noisy_pairs_show_a_large_loss(void **state)
{
    (void)state;
    Recipe before = {1, 12, 3, 0.08, .paired = true, .seed = 1}, after = changed(before, 12, -0.36);
    after.changes[0] = -0.52;
    g_autoptr(json_t) json = judge_recipes(before, after, usual);
    assert_true(says(json, "verdict", "fail"));
    assert_int_equal(count_rows(json, "verdict", "slower"), 12);
}

/* Three repeats with 10% noise each give ±24% on average when a cell stands alone. */
static void shared_noise_narrows_the_intervals(void **state)
{
    (void)state;
    Recipe before = {1, CELLS, 3, 0.1, .paired = true, .seed = 1};
    g_autoptr(json_t) json = judge_recipes(before, changed(before, 0, 0), usual);
    double width = 0;
    size_t i;
    const json_t *row;
    json_array_foreach (json_object_get(json, "rows"), i, row) {
        const json_t *interval = json_object_get(row, "interval_pct");
        width += json_number_value(json_array_get(interval, 1)) -
                 json_number_value(json_array_get(interval, 0));
    }
    assert_true(width / CELLS < 2 * 17);
}

static void a_loss_that_cells_share_is_not_taken_out(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < 5; seed++) {
        Recipe close = {3, CELLS, 10, SIMULATION_NOISE, {-0.004, 0, 0.004}, .seed = seed};
        Recipe apart = {3, CELLS, 10, SIMULATION_NOISE, {-0.02, 0, 0.02}, .seed = seed};
        Recipe one = {1, CELLS, 10, SIMULATION_NOISE, .seed = seed};
        g_autoptr(json_t) half = judge_recipes(close, changed(one, 19, -0.065), usual);
        assert_false(says(half, "verdict", "pass"));
        g_autoptr(json_t) all = judge_recipes(apart, changed(one, CELLS, -0.14), usual);
        assert_true(says(all, "verdict", "fail"));
        assert_int_equal(count_rows(all, "verdict", "slower"), CELLS);
    }
}

static void one_repeat_a_side_does_not_hide_one_cell(void **state)
{
    (void)state;
    Recipe before = {1, CELLS, 1, 0.005};
    g_autoptr(json_t) same = judge_recipes(before, changed(before, 0, 0), usual);
    g_autoptr(json_t) json = judge_recipes(before, changed(before, 1, -0.3), usual);
    assert_true(says(same, "verdict", "pass") && says(json, "verdict", "inconclusive"));
    assert_true(says(json_object_get(json, "all_cells"), "verdict", "ok"));
}

static void boots_count_on_both_sides(void **state)
{
    (void)state;
    Recipe one = {1, 4, 10, 0.005}, three = {3, 4, 10, 0.005, {-0.08, 0, 0.08}, .seed = 1};
    g_autoptr(json_t) json = judge_recipes(one, three, usual);
    assert_true(says(json, "verdict", "inconclusive") && mentions(json, "reasons", "more boots"));
    g_autoptr(json_t) told =
        judge_recipes(one, three, (Criteria){0.05, {METRIC_VALUE}, 1, NULL, true});
    assert_true(says(told, "verdict", "pass"));

    /* With one boot a side, a small loss in every cell may be a reboot's. */
    g_autoptr(json_t) small =
        judge_recipes(one, changed(one, 4, -0.03), (Criteria){0.01, {METRIC_VALUE}, 1});
    assert_true(says(small, "verdict", "inconclusive"));
    assert_int_equal(count_rows(small, "direction", "worse"), 4);
}

static void give_boots(const Side *side, const char *const boots[3])
{
    for (guint i = 0; i < 6; i++)
        repeat_at(side, 0, i)->boot = g_intern_string(boots[i / 2]);
}

static void sides_that_alternate_boots_have_not_taken_turns(void **state)
{
    (void)state;
    static const struct {
        const char *boots[SIDES][3];
        bool paired;
    } cases[] = {
        {{{"a", "a", "a"}, {"b", "b", "b"}}, true},
        {{{"a", "b", "c"}, {"a", "b", "c"}}, true},
        {{{"a", "d", "e"}, {"b", "c", "f"}}, false},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        Recipe recipe = {1, 1, 6, 0.001, .paired = true};
        g_auto(Side) reference = side_of(recipe);
        g_auto(Side) candidate = side_of(changed(recipe, 1, -0.045));
        give_boots(&reference, cases[i].boots[REFERENCE]);
        give_boots(&candidate, cases[i].boots[CANDIDATE]);
        g_autoptr(json_t) json = judge(&reference, &candidate, usual);
        assert_int_equal(json_is_true(json_object_get(json, "paired")), cases[i].paired);
        assert_true(says(json, "verdict", cases[i].paired ? "pass" : "inconclusive"));
    }
}

/* The machine's speed moves both guests alike, which pairs cancel. A shift of one guest's boot does
 * not cancel, however many repeats that boot has. */
static void guests_are_paired_and_their_boots_still_count(void **state)
{
    (void)state;
    static const char *const boots[SIDES][3] = {{"a", "d", "e"}, {"b", "c", "f"}};
    static const double machine[] = {1, 3, 0.5};
    static const struct {
        double ratios[3];
        const char *verdict;
    } cases[] = {{{0.8, 0.8, 0.8}, "fail"}, {{1, 1, 1}, "pass"}, {{0.6, 1.1, 0.8}, "inconclusive"}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        Recipe recipe = {1, 1, 60, 0.001, .paired = true};
        g_auto(Side) reference = side_of(recipe);
        g_auto(Side) candidate = side_of(recipe);
        const Side *sides[SIDES] = {&reference, &candidate};
        for (int side = 0; side < SIDES; side++) {
            json_object_set_new(((Run *)sides[side]->runs->pdata[0])->hosts, "server",
                                json_pack("{ss}", "accelerator", "kvm"));
            for (guint r = 0; r < recipe.repeats; r++) {
                Repeat *repeat = repeat_at(sides[side], 0, r);
                guint boot = r / (recipe.repeats / 3);
                repeat->boot = g_intern_string(boots[side][boot]);
                repeat->value *= machine[boot] * (side == CANDIDATE ? cases[i].ratios[boot] : 1);
            }
        }
        g_autoptr(json_t) json = judge(&reference, &candidate, usual);
        assert_true(json_is_true(json_object_get(json, "paired")));
        assert_true(says(json, "verdict", cases[i].verdict));
    }
}

static void a_reference_that_stood_still_is_invalid(void **state)
{
    (void)state;
    Recipe recipe = {1, 1, 5, 0.01};
    g_auto(Side) reference = side_of(recipe);
    g_auto(Side) candidate = side_of(changed(recipe, 1, -0.9));
    for (guint i = 1; i < recipe.repeats; i++)
        repeat_at(&reference, 0, i)->value = 0;
    g_autoptr(json_t) json = judge(&reference, &candidate, usual);
    assert_true(says(json, "verdict", "invalid"));
    assert_true(mentions(json, "reasons", "reference in get, 1 thread, in repeat 2, 3, 4, 5:"));
}

static void a_faster_candidate_is_called_faster(void **state)
{
    (void)state;
    Recipe before = {1, 4, 5, SIMULATION_NOISE};
    g_autoptr(json_t) json = judge_recipes(before, changed(before, 4, 0.3), usual);
    assert_true(says(json, "verdict", "pass") && mentions(json, "summary", "is faster than"));
    assert_int_equal(count_rows(json, "verdict", "ok"), 4);
    assert_int_equal(count_rows(json, "direction", "better"), 4);
    g_autoptr(json_t) same = judge_recipes(before, changed(before, 0, 0), usual);
    assert_true(says(same, "verdict", "pass") && !mentions(same, "summary", "faster"));
}

static void a_budget_that_ran_out_says_what_it_ruled_out(void **state)
{
    (void)state;
    Recipe recipe = {1, 1, 4, .paired = true, .looks = 3};
    g_auto(Side) reference = side_of(recipe);
    g_auto(Side) candidate = side_of(recipe);
    for (guint i = 0; i < recipe.repeats; i++)
        repeat_at(&candidate, 0, i)->value *= exp(i % 2 ? 0.05 : -0.05);
    g_autoptr(json_t) json = judge(&reference, &candidate, usual);

    /* The error is 0.05 / sqrt(3), and t is 4.177. With 15 repeats they come to 0.0149 and 2.56, so
     * that (2.56 + 0.84) errors fit within the tolerance: 15/4 of the 59.5 seconds that were used.
     */
    assert_true(mentions(json, "reasons", "a loss of more than 11.4% is ruled out in every cell"));
    assert_true(mentions(json, "reasons", "A decision would take about 3m44s: raise --budget."));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_pass_needs_every_row_and_subtracts_nothing),
        cmocka_unit_test(a_worse_candidate_never_gets_a_better_verdict),
        cmocka_unit_test(with_earlier_nights_a_worse_candidate_fares_no_better),
        cmocka_unit_test(words_agree_with_numbers),
        cmocka_unit_test(work_that_was_not_done_never_passes),
        cmocka_unit_test(a_reference_that_was_down_gives_no_pass),
        cmocka_unit_test(the_verdict_is_a_function_of_the_store),
        cmocka_unit_test(three_noisy_pairs_show_a_large_loss),
        cmocka_unit_test(shared_noise_narrows_the_intervals),
        cmocka_unit_test(a_loss_that_cells_share_is_not_taken_out),
        cmocka_unit_test(one_repeat_a_side_does_not_hide_one_cell),
        cmocka_unit_test(boots_count_on_both_sides),
        cmocka_unit_test(sides_that_alternate_boots_have_not_taken_turns),
        cmocka_unit_test(guests_are_paired_and_their_boots_still_count),
        cmocka_unit_test(a_reference_that_stood_still_is_invalid),
        cmocka_unit_test(a_faster_candidate_is_called_faster),
        cmocka_unit_test(a_budget_that_ran_out_says_what_it_ruled_out),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
