#include "store/store.h"
#include "support/sample_run.h"
#include "support/unit.h"

#include <sqlite3.h>
#include <unistd.h>

static int make_file(void **path)
{
    return close(g_file_open_tmp("loadline-test-XXXXXX", (char **)path, NULL));
}

static int remove_file(void **path)
{
    g_autofree char *name = *path;
    return unlink(name);
}

static void assert_same_cells(const Run *actual, const Run *expected)
{
    assert_int_equal(actual->cells->len, expected->cells->len);
    for (guint i = 0; i < actual->cells->len; i++) {
        const Cell *cells[] = {actual->cells->pdata[i], expected->cells->pdata[i]};
        g_autoptr(json_t) got = cell_json(cells[0]);
        g_autoptr(json_t) wanted = cell_json(cells[1]);
        assert_true(json_equal(got, wanted));
        assert_int_equal(cells[0]->repeats->len, cells[1]->repeats->len);
        for (guint j = 0; j < cells[0]->repeats->len; j++) {
            g_autoptr(GBytes) a = repeat_pack(cells[0]->repeats->pdata[j]);
            g_autoptr(GBytes) b = repeat_pack(cells[1]->repeats->pdata[j]);
            assert_true(g_bytes_equal(a, b));
        }
    }
}

static void a_run_comes_back_whole(void **path)
{
    g_autoptr(Store) store = store_open(*path, STORE_WRITE, NULL);
    g_autoptr(Run) run = sample_run("'; DROP TABLE runs; --", "4.4");
    run->interleaved = g_strdup("pair");
    Repeat *bare = repeat_new(7, 0.1 + 0.2);
    repeat_tell(bare, COUNT_ERRORS, 0);
    g_ptr_array_add(((Cell *)run->cells->pdata[1])->repeats, bare);
    assert_true(store_add_run(store, run, NULL));

    g_autoptr(Run) loaded = store_load(store, run->id, STORE_DETAIL, NULL);
    assert_same_cells(loaded, run);
    assert_string_equal(loaded->label, run->label);
    assert_string_equal(loaded->uuid, run->uuid);
    assert_string_equal(loaded->interleaved, "pair");
    assert_true(json_equal(loaded->local, run->local) && json_equal(loaded->plan, run->plan));

    g_autoptr(Run) light = store_load(store, run->id, STORE_USAGE, NULL);
    const Repeat *repeat = ((Cell *)light->cells->pdata[0])->repeats->pdata[1];
    assert_null(repeat->latency.histogram);
    assert_true(repeat->latency.ms[LATENCY_MAX] == 200);
}

static int64_t ask(const char *path, const char *sql)
{
    sqlite3 *db;
    sqlite3_stmt *query;
    sqlite3_open(path, &db);
    assert_int_equal(sqlite3_prepare_v2(db, sql, -1, &query, NULL), SQLITE_OK);
    int64_t answer = sqlite3_step(query) == SQLITE_ROW ? sqlite3_column_int64(query, 0) : -1;
    sqlite3_finalize(query);
    sqlite3_close(db);
    return answer;
}

static Repeat *repeat_at(const Run *run, guint index)
{
    return ((Cell *)run->cells->pdata[0])->repeats->pdata[index];
}

static void any_counter_comes_back_exactly(void **path)
{
    static const double values[] = {0, 0, 1, 0, 31, 32, -1, 0.1, 0x1p53, 0x1p53 - 1, 1e300, 0, 0};
    g_autoptr(Run) run = sample_run("a", NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(values); i++) {
        g_autofree char *name = g_strdup_printf("status.n%zu'", i);
        repeat_set_counter(repeat_at(run, 0), name, values[i]);
        repeat_set_counter(repeat_at(run, 1), name, i % 3 == 1 ? (double)NAN : 0);
    }
    repeat_set_counter(repeat_at(run, 1), "reads", 5); /* which is not the client's count */
    repeat_at(run, 1)->boot = g_intern_string("b1");
    g_autoptr(Store) store = store_open(*path, STORE_WRITE, NULL);

    /* Names that were rolled back must not be taken for stored. */
    assert_true(store_begin(store, NULL) && store_add_run(store, run, NULL));
    assert_false(store_end(store, false, NULL));
    assert_true(store_add_run(store, run, NULL));

    g_autoptr(Store) other = store_open(*path, STORE_READ, NULL);
    g_autoptr(Run) loaded = store_load(other, run->id, STORE_DETAIL, NULL);
    assert_same_cells(loaded, run);
    assert_near(repeat_counter(repeat_at(loaded, 0), "status.n7'"), 0.1, 0);
    assert_true(isnan(repeat_counter(repeat_at(loaded, 1), "status.n7'")));
    g_autoptr(Run) light = store_load(other, run->id, STORE_USAGE, NULL);
    assert_true(isnan(repeat_counter(repeat_at(light, 0), "status.n7'")));
    assert_string_equal(repeat_at(light, 1)->boot, "b1");

    static const char *const broken[] = {"x'80'", "x'fd7f'", "x'03'", "x''"};
    for (size_t i = 0; i < G_N_ELEMENTS(broken); i++) {
        g_autofree char *sql = g_strconcat("UPDATE counters SET packed = ", broken[i], NULL);
        g_autoptr(GError) error = NULL;
        ask(*path, sql);
        assert_null(store_load(other, run->id, STORE_COUNTERS, &error));
        assert_non_null(strstr(error->message, "is damaged"));
    }
}

static void equal_settings_are_stored_and_parsed_once(void **path)
{
    g_autoptr(Store) store = store_open(*path, STORE_WRITE, NULL);
    for (int i = 0; i < 3; i++) {
        g_autoptr(Run) run = sample_run("a", NULL);
        json_object_set_new(run->server, "settings", json_pack("{ss}", "hz", i < 2 ? "10" : "20"));
        assert_true(store_add_run(store, run, NULL));
    }
    g_autoptr(GPtrArray) runs = store_select(store, "a", false, STORE_HEADS, NULL);
    json_t *settings[3];
    for (int i = 0; i < 3; i++)
        settings[i] = json_object_get(((Run *)runs->pdata[i])->server, "settings");
    assert_ptr_equal(settings[0], settings[1]);
    assert_string_equal(json_get_text(settings[0], "hz"), "10");
    assert_string_equal(json_get_text(settings[2], "hz"), "20");
    assert_true(store_delete_run(store, 1, NULL));
    assert_int_equal(ask(*path, "SELECT count(*) FROM settings"), 2);
    assert_true(store_delete_run(store, 3, NULL));
    assert_int_equal(ask(*path, "SELECT count(*) FROM settings"), 1);
}

static const Repeat *first_repeat(const GPtrArray *runs, guint nth)
{
    return ((const Cell *)((const Run *)runs->pdata[nth])->cells->pdata[0])->repeats->pdata[0];
}

static void a_caller_gets_what_it_needs(void **path)
{
    g_autoptr(Store) store = store_open(*path, STORE_WRITE, NULL);
    for (int night = 0; night <= STORE_NEWEST_RUNS; night++) {
        g_autoptr(Run) run = sample_run("a", "6.1");
        Repeat *repeat = ((Cell *)run->cells->pdata[0])->repeats->pdata[0];
        repeat_tell(repeat, COUNT_RECONNECTS, 1);
        repeat_set_counter(repeat, "disk_reads", 5);
        repeat_set_counter(repeat, "status.x", 7);
        g_array_append_vals(repeat->outages, &(Outage){1, 2, true}, 1);
        assert_true(store_add_run(store, run, NULL));
    }
    g_autoptr(GPtrArray) values = store_select(store, "a", false, STORE_VALUES, NULL);
    assert_int_equal(first_repeat(values, 0)->counter_count + first_repeat(values, 0)->outages->len,
                     0);

    g_autoptr(GPtrArray) runs = store_select(store, "a", false, STORE_FIGURES | STORE_NEWEST, NULL);
    const Repeat *old = first_repeat(runs, 0), *new = first_repeat(runs, 1);
    assert_true(repeat_counter(old, "disk_reads") == 5 && isnan(repeat_counter(old, "status.x")));
    assert_true(old->outages->len > 0 && !old->latency.histogram && old->series->len == 0);
    assert_true(repeat_counter(new, "status.x") == 7 && new->latency.histogram);

    /* Those of one night must not have gone into the arrays that the others share. */
    assert_int_equal(first_repeat(values, 1)->counter_count + first_repeat(values, 1)->outages->len,
                     0);
}

static void an_undo_record_outlives_its_run(void **path)
{
    g_autoptr(Store) store = store_open(*path, STORE_WRITE, NULL);
    g_autoptr(Run) run = run_new("run", "killed");
    json_object_set_new(run->local, "undo", json_pack("{si}", "hz", 10));
    assert_true(store_add_run(store, run, NULL) && store_delete_run(store, run->id, NULL));
    g_autoptr(GPtrArray) left = store_unrestored(store, NULL);
    assert_int_equal(left->len, 1);
    assert_true(json_equal(((Run *)left->pdata[0])->local, run->local));
    assert_true(store_forget_undo(store, left->pdata[0], NULL));
    assert_int_equal(ask(*path, "SELECT count(*) FROM unrestored"), 0);
}

static void a_store_of_version_1_opens(void **path)
{
    g_autofree char *fixture =
        g_build_filename(g_getenv("LOADLINE_SOURCE"), "tests/fixtures/store-v1.sql", NULL);
    g_autofree char *sql = NULL;
    assert_true(g_file_get_contents(fixture, &sql, NULL, NULL));
    sqlite3 *db;
    sqlite3_open(*path, &db);
    assert_int_equal(sqlite3_exec(db, sql, NULL, NULL, NULL), SQLITE_OK);
    sqlite3_close(db);

    g_autoptr(Run) expected = sample_run("no-fix", "4.4.0-104");
    for (guint i = 0; i < expected->cells->len; i++) {
        /* The counts after COUNT_MISSED are newer than this store, so they read as unknown. */
        const GPtrArray *repeats = ((Cell *)expected->cells->pdata[i])->repeats;
        for (guint j = 0; j < repeats->len; j++)
            ((Repeat *)repeats->pdata[j])->unknown_counts = (uint16_t)(~0U << (COUNT_MISSED + 1));
    }
    for (StoreAccess access = STORE_READ; access <= STORE_WRITE; access++) {
        g_autoptr(Store) store = store_open(*path, access, NULL);
        g_autoptr(GPtrArray) runs = store_select(store, "kernel:4.4", false, STORE_DETAIL, NULL);
        const Run *run = runs->pdata[0];
        assert_same_cells(run, expected);
        assert_int_equal(ask(*path, "PRAGMA user_version"), access == STORE_READ ? 1 : 3);
        assert_string_equal(run->label, "no-fix");
        assert_int_equal(run->started_us, expected->started_us);
        assert_true(json_equal(run->server, expected->server) &&
                    json_equal(run->notes, expected->notes));
    }
}

static void selectors_name_the_right_runs(void **path)
{
    static const struct {
        const char *label;
        const char *kernel;
        bool complete;
        int64_t started_us;
    } stored[] = {{"a", "4.4.0", true, 5},
                  {"a", "4.40", true, 2},
                  {"b", NULL, false, 3},
                  {"a", "4.4.1", false, 1}};
    g_autoptr(Store) store = store_open(*path, STORE_WRITE, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(stored); i++) {
        g_autoptr(Run) run = sample_run(stored[i].label, stored[i].kernel);
        run->complete = stored[i].complete;
        run->started_us = stored[i].started_us;
        assert_true(store_add_run(store, run, NULL));
    }
    static const struct {
        const char *selector;
        bool incomplete;
        const char *outcome;
    } cases[] = {
        {"a", false, "21"},
        {"a", true, "421"},
        {NULL, false, "4231"},
        {"3", false, "3"},
        {"latest", false, "4"},
        {"kernel:4.4.", false, "1"},
        {"kernel:4_4", false, "no run * kernels are: 4.4.1, 4.40, 4.4.0 *"},
        {"b", false, "no run of 'b' is complete: *--resume 3`"},
        {"99999999999999999999", false, "no run * ids are: 4, 3, 2, 1 *"},
        {"A", false, "no run *did you mean 'a'?"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        g_autoptr(GPtrArray) runs =
            store_select(store, cases[i].selector, cases[i].incomplete, STORE_HEADS, &error);
        g_autoptr(GString) outcome = g_string_new(error ? error->message : "");
        for (guint j = 0; runs && j < runs->len; j++)
            g_string_append_printf(outcome, "%d", (int)((Run *)runs->pdata[j])->id);
        if (!g_pattern_match_simple(cases[i].outcome, outcome->str))
            fail_msg("expected %s, got %s", cases[i].outcome, outcome->str);
    }
}

static void a_repeat_is_stored_once_and_only_in_a_living_run(void **path)
{
    g_autoptr(Store) store = store_open(*path, STORE_WRITE, NULL);
    g_autoptr(Run) run = sample_run("a", NULL);
    assert_true(store_add_run(store, run, NULL));
    const Cell *cell = run->cells->pdata[0];
    g_autoptr(Repeat) third = sample_repeat(2);
    assert_true(store_add_repeat(store, run, cell, third, NULL));
    assert_false(store_add_repeat(store, run, cell, third, NULL));
    int64_t cells, repeats;
    assert_true(store_count(store, run->id, &cells, &repeats, NULL));
    assert_true(cells == 2 && repeats == 4);

    assert_true(store_delete_run(store, run->id, NULL));
    assert_false(store_add_repeat(store, run, cell, third, NULL));
    assert_false(store_update_run(store, run, NULL));
    assert_true(store_add_run(store, run, NULL));
    assert_int_equal(run->id, 2);
}

static void merging_brings_an_unfinished_run_up_to_date(void **path)
{
    g_autoptr(Store) store = store_open(*path, STORE_WRITE, NULL);
    g_autoptr(Run) whole = sample_run("a", "6.1");
    g_autoptr(Run) early = sample_run("a", "6.1");
    g_strlcpy(early->uuid, whole->uuid, strlen(early->uuid) + 1);
    early->complete = false;
    g_ptr_array_set_size(early->cells, 1);
    g_ptr_array_set_size(((Cell *)early->cells->pdata[0])->repeats, 1);

    run_note(early, "only the early copy has this note");

    Run *const offered[] = {early, whole, early, whole};
    static const StoreMerge outcomes[] = {STORE_ADDED, STORE_UPDATED, STORE_UNCHANGED,
                                          STORE_UNCHANGED};
    for (size_t i = 0; i < G_N_ELEMENTS(offered); i++) {
        StoreMerge outcome;
        assert_true(store_merge_run(store, offered[i], &outcome, NULL));
        assert_int_equal(outcome, outcomes[i]);
    }
    g_autoptr(Run) loaded = store_load(store, 1, STORE_DETAIL, NULL);
    assert_true(loaded->complete);
    assert_int_equal(json_object_size(loaded->local), 0);
    assert_same_cells(loaded, whole);
    g_autofree char *notes = json_value_text(loaded->notes);
    assert_non_null(strstr(notes, "only the early copy"));
}

int main(void)
{
#define WITH_FILE(test) cmocka_unit_test_setup_teardown(test, make_file, remove_file)
    const struct CMUnitTest tests[] = {
        WITH_FILE(a_run_comes_back_whole),
        WITH_FILE(any_counter_comes_back_exactly),
        WITH_FILE(equal_settings_are_stored_and_parsed_once),
        WITH_FILE(a_caller_gets_what_it_needs),
        WITH_FILE(an_undo_record_outlives_its_run),
        WITH_FILE(a_store_of_version_1_opens),
        WITH_FILE(selectors_name_the_right_runs),
        WITH_FILE(a_repeat_is_stored_once_and_only_in_a_living_run),
        WITH_FILE(merging_brings_an_unfinished_run_up_to_date),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
