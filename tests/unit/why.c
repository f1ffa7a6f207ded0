#include "analysis/why.h"
#include "analysis/stacks.h"
#include "host/counters.h"
#include "host/perf.h"
#include "host/processes.h"
#include "import/import.h"
#include "support/simulation.h"
#include "support/unit.h"

#include <unistd.h>

enum { CELLS = 4, REPEATS = 5, IDLE_COUNTERS = 100 };

typedef struct {
    double tps;
    double system_us;
    double reads; /* per transaction */
    double noise;
} Server;

/* Besides these three, one counter follows the clock, and a hundred follow the transactions. */
static Side side_of(Server server, Random *random)
{
    Run *run = run_new("run", "side");
    run->interleaved = g_strdup("together");
    for (uint32_t threads = 1; threads <= CELLS; threads++) {
        g_autoptr(Cell) cell = cell_new("mysql", "w", threads);
        for (int r = 0; r < REPEATS; r++) {
            double tps = server.tps * exp(0.02 * simulation_normal(random));
            Repeat *repeat = import_repeat(run, cell, tps);
            repeat->seconds = 1;
            repeat->latency.ms[LATENCY_MEAN] = 1000 / tps;
            repeat_tell(repeat, COUNT_TRANSACTIONS, (uint64_t)tps);
            repeat_set_counter(repeat, "host.interrupts", 100000);
            repeat_set_counter(repeat, "server_user_s", 20e-6 * tps);
            repeat_set_counter(repeat, "server_system_s",
                               server.system_us / 1e6 * tps *
                                   exp(0.03 * simulation_normal(random)));
            repeat_set_counter(repeat, "disk_reads", round(server.reads * tps));
            for (int i = 0; i < IDLE_COUNTERS; i++) {
                g_autofree char *name = g_strdup_printf("status.%d", i);
                Counter counter = {g_intern_string(name),
                                   round(tps * exp(server.noise * simulation_normal(random)))};
                repeat_add_counters(repeat, &counter, 1);
            }
        }
    }
    Side side = {g_strdup("side"), g_ptr_array_new_with_free_func((GDestroyNotify)run_free)};
    g_ptr_array_add(side.runs, run);
    return side;
}

static Comparison *explain(Server reference, Server candidate, Random *random)
{
    g_auto(Side) before = side_of(reference, random);
    g_auto(Side) after = side_of(candidate, random);
    Comparison *comparison =
        comparison_new(&before, &after, (Criteria){VERDICT_TOLERANCE, {METRIC_DEFAULT}, 1}, NULL);
    assert_non_null(comparison);
    why_explain(comparison);
    return comparison;
}

static void a_cause_is_listed_and_the_clock_is_not(G_GNUC_UNUSED void **state)
{
    Random random = {1};
    g_autoptr(Comparison) comparison =
        explain((Server){20000, 20, 0, 0.02}, (Server){10000, 60, 0, 0.02}, &random);
    const GArray *why = comparison->sections[0].why->clues;
    assert_int_equal(why->len, 1);
    const Clue *clue = &g_array_index(why, Clue, 0);
    assert_string_equal(clue->name, "server_system_s");
    assert_near(clue->values[CANDIDATE], 60, 2);
    assert_near(clue->share, 0.8, 0.05);
    assert_true(clue->low_pct > 180 && clue->low_pct < clue->high_pct && clue->high_pct < 220);
}

static void a_saturated_disk_is_not_taken_for_the_clock(G_GNUC_UNUSED void **state)
{
    Random random = {2};
    g_autoptr(Comparison) comparison =
        explain((Server){20000, 20, 1, 0.02}, (Server){10000, 25, 2, 0.02}, &random);
    const GArray *why = ((const Row *)comparison->rows->pdata[0])->why->clues;
    assert_int_equal(why->len, 2);
    assert_string_equal(g_array_index(why, Clue, 0).name, "disk_reads");
}

static void equal_servers_seldom_have_a_clue(G_GNUC_UNUSED void **state)
{
    Random random = {3};
    Server noisy = {20000, 20, 1, 0.5};
    int alarms = 0;
    for (int i = 0; i < 20; i++) {
        g_autoptr(Comparison) comparison = explain(noisy, noisy, &random);
        guint clues = comparison->sections[0].why->clues->len;
        for (guint r = 0; r < CELLS; r++)
            clues += ((const Row *)comparison->rows->pdata[r])->why->clues->len;
        alarms += clues > 0;
    }
    assert_in_range(alarms, 0, 1);
}

static void a_disk_counts_once_and_levels_not_at_all(G_GNUC_UNUSED void **state)
{
    g_autoptr(json_t) counters = host_counters_parse(
        "/proc/diskstats: 259 0 nvme0n1 10 0 80 5 0 0 0 0 0 0 0\n"
        "/proc/diskstats: 259 1 nvme0n1p1 10 0 80 5 0 0 0 0 0 0 0\n"
        "/proc/diskstats: 253 0 dm-0 10 0 80 5 0 0 0 0 0 0 0\n"
        "/proc/vmstat:nr_free_pages 7\n/proc/vmstat:pgfault 9\n/proc/stat:cpu  1 2\n"
        "/proc/pressure/io:some avg10=1.00 total=44\n/proc/pressure/io:full avg10=0.00 total=4\n");
    assert_near(json_get_figure(counters, "host.disk_read_bytes"), 80 * 512, 0);
    assert_near(json_get_figure(counters, "host.io_stall_us"), 44, 0);
    assert_near(json_get_figure(counters, "vmstat.pgfault"), 9, 0);
    assert_null(json_object_get(counters, "vmstat.nr_free_pages"));
    assert_null(json_object_get(counters, "host.disk_flushes"));
    assert_null(json_object_get(counters, "cpu_user_s"));
}

static void a_disk_with_several_paths_counts_once(G_GNUC_UNUSED void **state)
{
    /* Linux 6.1 leaves the namespace's own line at zero, and later ones add the paths up there. */
    for (int summed = 0; summed <= 10; summed += 10) {
        g_autofree char *text = g_strdup_printf("/proc/diskstats: 259 0 nvme0c0n1 7 0 0 0\n"
                                                "/proc/diskstats: 259 1 nvme0n1 %d 0 0 0\n"
                                                "/proc/diskstats: 259 2 nvme0c1n1 3 0 0 0\n"
                                                "/proc/diskstats: 259 3 nvme0n10 100 0 0 0\n",
                                                summed);
        g_autoptr(json_t) counters = host_counters_parse(text);
        assert_near(json_get_figure(counters, "host.disk_reads"), 110, 0);
    }
}

typedef struct {
    int pid;
    const char *name;
    int parent;
    int ticks;
    int reaped_ticks;
    int cpu;
    int flags;
} Program;

/* A second in which the server, 7000007, took 40 of the 100 ticks of its one CPU, number 1. */
static json_t *spent_beside(const Program *programs, int user, int idle, int stolen,
                            const char **name)
{
    Processes *moments[2];
    for (int t = 0; t < 2; t++) {
        g_autoptr(GString) text = g_string_new(NULL);
        static const char format[] =
            "%s%d/stat:%d (%s) S %d 0 0 0 -1 %d 0 0 0 0 %d 0 %d 0 20 0 1 0 5 "
            "0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 17 %d\n";
        g_string_append_printf(
            text,
            "/proc/stat:cpu0 %d 0 0 0 0 0 0 0\n/proc/stat:cpu1 %d 0 %d %d 0 0 0 %d\n"
            "7000007/task/7000007/status:Cpus_allowed:\t00000000,00000002\n",
            100 * t, user * t, (100 - user - idle - stolen) * t, idle * t, stolen * t);
        for (int all = 0; all < 2; all++)
            g_string_append_printf(text, format, all ? "/proc/" : "", 7000007, 7000007, "db", 1, 0,
                                   40 * t, 0, 1);
        for (const Program *p = programs; p->pid; p++)
            g_string_append_printf(text, format, "/proc/", p->pid, p->pid, p->name, p->parent,
                                   p->flags, p->ticks * t, p->reaped_ticks * t, p->cpu);
        moments[t] = processes_parse(text->str);
    }
    json_t *spent = processes_spent(moments[0], moments[1], 1, 0, name);
    processes_free(moments[0]);
    processes_free(moments[1]);
    return spent;
}

static void only_other_programs_and_the_hypervisor_are_neighbours(G_GNUC_UNUSED void **state)
{
    const struct {
        Program programs[3];
        int user, idle, stolen;
        double taken;
        const char *name;
    } cases[] = {
        {{{8, "a) b", 1, 50, 0, 1}}, 90, 10, 0, 0.5, "a) b"},
        {{{8, "make", 1, 0, 50, 0}}, 90, 10, 0, 0.5, "make"},
        {{{0}}, 40, 30, 30, 0.3, "the hypervisor"},
        {{{0}}, 90, 10, 0, 0.5, NULL}, /* outside the container */
        {{{8, "kworker", 2, 50, 0, 1, 0x00200000}}, 40, 10, 0, 0},
        {{{8, "elsewhere", 1, 100, 0, 0}}, 40, 10, 0, 0},
        {{{8, "backend", 7000007, 50, 0, 1}}, 90, 10, 0, 0},
        {{{8, "pgbouncer", 1, 50, 0, 1}}, 90, 10, 0, 0},
        {{{getpid(), "loadline", 1, 25, 0, 1}, {8, "other side", getpid(), 25, 0, 1}},
         90,
         10,
         0,
         0},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const char *name;
        g_autoptr(json_t) spent =
            spent_beside(cases[i].programs, cases[i].user, cases[i].idle, cases[i].stolen, &name);
        assert_near(json_get_figure(spent, "taken_share"), cases[i].taken, 1e-9);
        assert_near(json_get_figure(spent, "saturation_share"), 1 - cases[i].idle / 100.0, 1e-9);
        assert_int_equal(g_strcmp0(name, cases[i].name), 0);
    }
}

static json_t *spent_between(const Processes *before, const Processes *after)
{
    return processes_spent(before, after, 1, 0, &(const char *){NULL});
}

static Processes *server_at(int started, int ticks, int child_ticks, long run_ms)
{
    g_autofree char *text =
        g_strdup_printf("7/task/7/schedstat:%ld000000 0 0\n"
                        "7/stat:7 (a) b) S 1 7 7 0 -1 0 0 %d 0 0 %d 0 %d 0 20 0 1 0 %d 0 0\n",
                        run_ms, child_ticks, ticks, child_ticks, started);
    return processes_parse(text);
}

static void cpu_time_is_exact_until_a_child_exits(G_GNUC_UNUSED void **state)
{
    g_autoptr(Processes) start = server_at(5, 100, 0, 1000);
    g_autoptr(Processes) light = server_at(5, 100, 0, 1003);
    g_autoptr(Processes) reaped = server_at(5, 100, 50, 1003);
    g_autoptr(Processes) restarted = server_at(6, 200, 0, 2000);
    g_autoptr(json_t) little = spent_between(start, light);
    g_autoptr(json_t) more = spent_between(start, reaped);
    g_autoptr(json_t) none = spent_between(start, restarted);
    assert_near(json_get_figure(little, "server_user_s"), 0.003, 1e-9);
    assert_null(json_object_get(little, "server_read_bytes"));
    assert_near(json_get_figure(more, "server_user_s"), 0.5, 1e-9);
    assert_null(json_object_get(more, "server_cpu_wait_s"));
    assert_int_equal(json_object_size(none), 0);
}

static void a_nameless_sample_goes_to_its_caller(G_GNUC_UNUSED void **state)
{
    g_autofree char *folded =
        perf_fold("\n\tffffffffc0001000 [unknown]\n\tffffffff81000000 filter\n"
                  "\t            1000 a;b c\n\n"
                  "\n\tffffffffc0001000 [unknown]\n\t            1000 main\n\n"
                  "[ perf record: Woken up ]\n\n\t 12 [unknown]\n");
    assert_string_equal(folded, "a:b c;filter_[k] 1\nmain;[unknown]_[k] 1\n[unknown] 1\n");
}

static void a_large_profile_is_cut_and_keeps_its_samples(G_GNUC_UNUSED void **state)
{
    enum { SAMPLES = 5000 };
    for (int functions = 10; functions <= SAMPLES; functions *= 500) {
        g_autoptr(GString) text = g_string_new(NULL);
        for (int i = 0; i < SAMPLES; i++)
            g_string_append_printf(text, "\t1 f%040d\n\t2 caller%d\n\n", i % functions, i);
        g_autoptr(Cell) cell = cell_new("mysql", "w", 1);
        Repeat *repeat = repeat_new(0, 1);
        g_ptr_array_add(cell->repeats, repeat);
        repeat->profile = perf_fold(text->str);
        assert_in_range(strlen(repeat->profile), 1, PERF_MAX_BYTES);
        g_autoptr(json_t) stacks = stacks_of_cell(cell);
        assert_int_equal(json_object_size(stacks), functions == SAMPLES ? 1 : functions);
        assert_near(json_number_value(json_object_iter_value(json_object_iter(stacks))),
                    functions == SAMPLES ? SAMPLES : SAMPLES / functions, 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_cause_is_listed_and_the_clock_is_not),
        cmocka_unit_test(a_saturated_disk_is_not_taken_for_the_clock),
        cmocka_unit_test(equal_servers_seldom_have_a_clue),
        cmocka_unit_test(a_disk_counts_once_and_levels_not_at_all),
        cmocka_unit_test(a_disk_with_several_paths_counts_once),
        cmocka_unit_test(only_other_programs_and_the_hypervisor_are_neighbours),
        cmocka_unit_test(cpu_time_is_exact_until_a_child_exits),
        cmocka_unit_test(a_nameless_sample_goes_to_its_caller),
        cmocka_unit_test(a_large_profile_is_cut_and_keeps_its_samples),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
