/* The order of a sweep, on works that measure nothing and write down what they were asked. */
#include "study/schedule.h"
#include "base/clock.h"
#include "support/unit.h"
#include "target/axis.h"

#include <stdio.h>

typedef struct {
    Work work;
    GString *log;
    const char
        *outcomes; /* a letter for each repeat: v void, a apart, f final, x an error; then valid */
    int turns;     /* that a window lasts */
    int turns_left;
} Fake;

static bool begin(Work *work, G_GNUC_UNUSED const Task *task, G_GNUC_UNUSED GError **error)
{
    Fake *fake = (Fake *)work;
    fake->turns_left = fake->turns;
    return true;
}

static bool take_turn(Work *work, uint64_t *length_ns, G_GNUC_UNUSED GError **error)
{
    Fake *fake = (Fake *)work;
    if (fake->turns_left > 0)
        g_string_append_printf(fake->log, "%c%d ", g_ascii_toupper(*work->run->label),
                               (int)*length_ns);
    *length_ns = --fake->turns_left > 0 ? (uint64_t)fake->turns : 0;
    return true;
}

/* Logs the label, the cell's threads and the round, as in "a2.0". */
static Repeat *finish(Work *work, const Task *task, Outcome *outcome, GError **error)
{
    Fake *fake = (Fake *)work;
    const Cell *cell = work->cells->pdata[task->cell];
    g_string_append_printf(fake->log, "%s%u.%u ", work->run->label, cell->threads, task->round);
    int letter = *fake->outcomes ? *fake->outcomes++ : '-';
    if (letter == 'x') {
        error_failed(error, "it broke");
        return NULL;
    }
    *outcome = letter == 'f'                         ? OUTCOME_FINAL
               : letter == 'a'                       ? OUTCOME_APART
               : letter == 'v' && !task->is_last_try ? OUTCOME_VOID
                                                     : OUTCOME_VALID;
    return repeat_new(0, 1);
}

typedef struct {
    Fake fakes[2];
    Work *works[2];
    GPtrArray *list;
    GPtrArray *axes;
    Schedule schedule;
} Bench;

static Bench *bench_new(guint works, uint32_t cells, Schedule schedule)
{
    static const WorkOps ops = {NULL, begin, take_turn, finish};
    Bench *bench = g_new0(Bench, 1);
    GString *log = g_string_new(NULL);
    bench->list = g_ptr_array_new();
    bench->axes = axes_new();
    for (guint i = 0; i < works; i++) {
        GPtrArray *all = g_ptr_array_new_with_free_func((GDestroyNotify)cell_free);
        for (uint32_t threads = 1; threads <= cells; threads++)
            g_ptr_array_add(all, cell_new("fake", "work", threads));
        bench->fakes[i] =
            (Fake){{&ops, NULL, run_new("run", i ? "b" : "a"), all, bench->axes}, log, ""};
        bench->works[i] = &bench->fakes[i].work;
        g_ptr_array_add(bench->list, bench->works[i]);
    }
    bench->schedule = schedule;
    bench->schedule.works = bench->list;
    bench->schedule.style = PROGRESS_NONE;
    return bench;
}

static void bench_free(Bench *bench)
{
    g_string_free(bench->fakes[0].log, TRUE);
    for (guint i = 0; i < bench->list->len; i++) {
        run_free(bench->works[i]->run);
        g_ptr_array_unref(bench->works[i]->cells);
        g_free(bench->works[i]->done);
        g_free(bench->works[i]->is_apart);
    }
    g_ptr_array_unref(bench->list);
    g_ptr_array_unref(bench->axes);
    g_free(bench);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Bench, bench_free)

static void assert_order(Bench *bench, const char *expected)
{
    GString *log = g_string_truncate(bench->fakes[0].log, 0);
    assert_true(schedule_run(&bench->schedule, NULL));
    assert_string_equal(g_strchomp(log->str), expected);
}

static void sides_change_places_with_each_cell_and_round(G_GNUC_UNUSED void **state)
{
    g_autoptr(Bench) bench = bench_new(2, 2, (Schedule){.rounds = 2});
    assert_order(bench, "a1.0 b1.0 b2.0 a2.0 b1.1 a1.1 a2.1 b2.1");
    assert_order(bench, "");
}

static void a_block_has_all_its_rounds_before_the_next(G_GNUC_UNUSED void **state)
{
    g_autoptr(Bench) bench = bench_new(1, 4, (Schedule){.rounds = 2});
    assert_true(axes_add(bench->axes, &axis_pool, "1G,2G", NULL));
    assert_order(bench, "a1.0 a2.0 a1.1 a2.1 a3.0 a4.0 a3.1 a4.1");
}

static void groups_go_forwards_and_then_backwards(G_GNUC_UNUSED void **state)
{
    g_autoptr(Bench) bench = bench_new(1, 4, (Schedule){.rounds = 2});
    assert_true(axes_add(bench->axes, &axis_setting, "hz=1,2", NULL));
    assert_order(bench, "a1.0 a2.0 a3.0 a4.0 a3.1 a4.1 a1.1 a2.1");
}

static void each_boot_has_every_block(G_GNUC_UNUSED void **state)
{
    g_autoptr(Bench) bench = bench_new(1, 2, (Schedule){.boots = 2, .rounds = 2});
    assert_true(axes_add(bench->axes, &axis_pool, "1G,2G", NULL));
    assert_order(bench, "a1.0 a1.1 a2.0 a2.1 a1.2 a1.3 a2.2 a2.3");
}

static void sides_that_share_a_host_alternate_whole_boots(G_GNUC_UNUSED void **state)
{
    g_autoptr(Bench) bench =
        bench_new(2, 1, (Schedule){.boots = 2, .alternates_boots = true, .rounds = 2});
    assert_order(bench, "a1.0 a1.1 b1.0 b1.1 b1.2 b1.3 a1.2 a1.3");
}

static void some_cells_get_more_rounds_until_the_deadline(G_GNUC_UNUSED void **state)
{
    g_autoptr(Bench) bench = bench_new(2, 2, (Schedule){.rounds = 1});
    assert_order(bench, "a1.0 b1.0 b2.0 a2.0");
    g_autoptr(GHashTable) more = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_hash_table_insert(more, cell_key(bench->works[0]->cells->pdata[1]), GUINT_TO_POINTER(3));
    bench->schedule.rounds_of_cell = more;
    bench->schedule.deadline_ns = clock_now_ns() - 1;
    assert_order(bench, "");
    bench->schedule.deadline_ns = 0;
    assert_order(bench, "a2.1 b2.1 b2.2 a2.2");
}

static void short_turns_alternate_at_the_length_that_suits_both(G_GNUC_UNUSED void **state)
{
    g_autoptr(Bench) bench = bench_new(2, 1, (Schedule){.rounds = 1, .turn_ns = 1});
    bench->fakes[0].turns = 3;
    bench->fakes[1].turns = 4;
    assert_order(bench, "A1 B1 B4 A4 A4 B4 B4 a1.0 b1.0");
}

static void a_void_repeat_is_measured_again_but_not_for_ever(G_GNUC_UNUSED void **state)
{
    g_autoptr(Bench) bench = bench_new(2, 1, (Schedule){.rounds = 2});
    bench->fakes[0].outcomes = "v-vvvvv";
    assert_order(bench, "a1.0 a1.0 b1.0 b1.1 a1.1 a1.1 a1.1");
}

static void a_pair_is_measured_again_together_unless_one_hung(G_GNUC_UNUSED void **state)
{
    g_autoptr(Bench) bench = bench_new(2, 1, (Schedule){.rounds = 2, .turn_ns = 1});
    bench->fakes[0].outcomes = "v-v";
    bench->fakes[1].outcomes = "--f";
    assert_order(bench, "a1.0 b1.0 a1.0 b1.0 b1.1 a1.1 a1.1");
}

static void a_cell_that_needs_it_goes_on_without_short_turns(G_GNUC_UNUSED void **state)
{
    g_autoptr(Bench) bench = bench_new(2, 2, (Schedule){.rounds = 2, .turn_ns = 1});
    bench->fakes[0].turns = bench->fakes[1].turns = 1;
    bench->fakes[1].outcomes = "a";
    assert_order(bench, "A1 B1 a1.0 b1.0 a1.0 b1.0 B1 A1 b2.0 a2.0 b1.1 a1.1 A1 B1 a2.1 b2.1");
}

static void a_stored_run_goes_on_where_it_stopped(G_GNUC_UNUSED void **state)
{
    g_autofree char *folder = g_dir_make_tmp(NULL, NULL);
    g_autofree char *path = g_build_filename(folder, "store.db", NULL);
    g_autoptr(Store) store = store_open(path, STORE_WRITE, NULL);
    g_autoptr(Bench) first = bench_new(1, 2, (Schedule){store, .rounds = 3});
    first->fakes[0].outcomes = "---x";
    assert_false(schedule_run(&first->schedule, NULL));

    g_autoptr(Bench) second = bench_new(1, 2, (Schedule){store, .rounds = 3});
    run_free(second->works[0]->run);
    second->works[0]->run = store_load(store, 1, STORE_FIGURES, NULL);
    assert_order(second, "a2.1 a1.2 a2.2");
    int64_t cells, repeats;
    assert_true(store_count(store, 1, &cells, &repeats, NULL));
    assert_int_equal(repeats, 6);
    assert_int_equal(remove(path) | remove(folder), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sides_change_places_with_each_cell_and_round),
        cmocka_unit_test(a_block_has_all_its_rounds_before_the_next),
        cmocka_unit_test(groups_go_forwards_and_then_backwards),
        cmocka_unit_test(each_boot_has_every_block),
        cmocka_unit_test(sides_that_share_a_host_alternate_whole_boots),
        cmocka_unit_test(some_cells_get_more_rounds_until_the_deadline),
        cmocka_unit_test(short_turns_alternate_at_the_length_that_suits_both),
        cmocka_unit_test(a_void_repeat_is_measured_again_but_not_for_ever),
        cmocka_unit_test(a_pair_is_measured_again_together_unless_one_hung),
        cmocka_unit_test(a_cell_that_needs_it_goes_on_without_short_turns),
        cmocka_unit_test(a_stored_run_goes_on_where_it_stopped),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
