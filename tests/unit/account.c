/* The account of a transaction's time, from the counters that known causes would leave. */
#include "analysis/stacks.h"
#include "analysis/why.h"
#include "import/import.h"
#include "support/simulation.h"
#include "support/unit.h"

enum { REPEATS = 5, CONNECTIONS = 16, MAX_COUNTERS = 9 };

/* A counter whose name ends in _s or _us is given in µs per transaction, a total per transaction,
 * and a share or round trip as it is. */
typedef struct {
    double latency_us;
    double in_flight;
    Counter counters[MAX_COUNTERS];
    double backlog_us;
} Server;

#define CPU(user, system, wait, saturation)                                                        \
    {"server_user_s", user}, {"server_system_s", system}, {"server_cpu_wait_s", wait},             \
    {                                                                                              \
        "saturation_share", saturation                                                             \
    }

static Side side_of(const Server *server, Random *random)
{
    Run *run = run_new("run", "side");
    run->interleaved = g_strdup("together");
    g_autoptr(Cell) cell = cell_new("mysql", "w", CONNECTIONS);
    for (int r = 0; r < REPEATS; r++) {
        double slowness = exp(0.02 * simulation_normal(random));
        double count = round(server->in_flight * 1e6 / server->latency_us / slowness);
        Repeat *repeat = import_repeat(run, cell, count);
        repeat->seconds = 1;
        repeat->service.ms[LATENCY_MEAN] = server->latency_us * slowness / 1000;
        repeat->latency.ms[LATENCY_MEAN] =
            repeat->service.ms[LATENCY_MEAN] + server->backlog_us / 1000;
        repeat_tell(repeat, COUNT_TRANSACTIONS, (uint64_t)count);
        repeat_tell(repeat, COUNT_READS, (uint64_t)count);
        for (const Counter *own = server->counters; own->name; own++) {
            bool is_level = g_str_has_suffix(own->name, "_share") || strstr(own->name, "trip");
            double total = own->value * count * slowness * exp(0.01 * simulation_normal(random));
            repeat_set_counter(repeat, own->name,
                               is_level                            ? own->value
                               : g_str_has_suffix(own->name, "_s") ? total / 1e6
                                                                   : total);
        }
    }
    Side side = {g_strdup("side"), g_ptr_array_new_with_free_func((GDestroyNotify)run_free)};
    g_ptr_array_add(side.runs, run);
    return side;
}

static const Why *explain(const Server sides[SIDES], Random *random, Comparison **comparison)
{
    g_auto(Side) before = side_of(&sides[REFERENCE], random);
    g_auto(Side) after = side_of(&sides[CANDIDATE], random);
    *comparison =
        comparison_new(&before, &after, (Criteria){VERDICT_TOLERANCE, {METRIC_DEFAULT}, 1}, NULL);
    assert_non_null(*comparison);
    why_explain(*comparison);
    const Row *row = (*comparison)->rows->pdata[0];
    for (int side = 0; side < SIDES; side++) {
        assert_near(account_latency_us(&row->why->account.sides[side]),
                    1000 * row->totals[side].latency.ms[LATENCY_MEAN], 1e-6);
        for (Part part = 0; part < PARTS; part++)
            assert_true(row->why->account.sides[side].us[part] > -1e-9);
    }
    return row->why;
}

static const struct {
    const char *story;
    Part cause;
    Server sides[SIDES];
} cases[] = {
    {"dearer system calls on a full CPU",
     PART_SYSTEM,
     {{800, 16, {CPU(30, 20, 730, 1)}}, {1600, 16, {CPU(30, 70, 1480, 1)}}}},
    {"the same where requests wait in sockets for one thread",
     PART_SYSTEM,
     {{160, 16, {CPU(4, 6, 0, 1)}}, {960, 16, {CPU(4, 56, 0, 1)}}}},
    {"the same beside a neighbour that both sides have",
     PART_SYSTEM,
     {{1600, 16, {CPU(30, 20, 1530, 1), {"taken_share", 0.5}}},
      {3200, 16, {CPU(30, 70, 3080, 1), {"taken_share", 0.5}}}}},
    {"the same under a rate that can no longer be held",
     PART_SYSTEM,
     {{100, 1, {CPU(30, 20, 30, 0.5)}, 20}, {1600, 16, {CPU(30, 70, 1480, 1)}, 90000}}},
    {"a new neighbour, who also spoils the caches",
     PART_CPU_WAIT,
     {{800, 16, {CPU(30, 20, 730, 1), {"taken_share", 0}}},
      {1760, 16, {CPU(33, 22, 1685, 1), {"taken_share", 0.5}}}}},
    {"the hypervisor, whose time is in no thread's wait",
     PART_CPU_WAIT,
     {{60, 1, {CPU(30, 20, 0, 0.8), {"taken_share", 0}, {"steal_share", 0}}},
      {110, 1, {CPU(30, 20, 0, 0.9), {"taken_share", 0.5}, {"steal_share", 0.5}}}}},
    {"a scheduler that leaves CPUs idle",
     PART_CPU_WAIT,
     {{400, 16, {CPU(30, 20, 330, 1)}}, {880, 16, {CPU(33, 22, 805, 0.5)}}}},
    {"row locks, with a little more CPU time",
     PART_LOCKS,
     {{800, 16, {CPU(30, 20, 730, 1), {"status.Innodb_row_lock_time", 0}}},
      {8000, 16, {CPU(60, 40, 100, 0.2), {"status.Innodb_row_lock_time", 7.5}}}}},
    {"row locks whose holder uses the CPU meanwhile",
     PART_LOCKS,
     {{60, 1, {CPU(30, 20, 0, 0.8), {"status.Innodb_row_lock_time", 0}}},
      {560, 1, {CPU(500, 20, 0, 1), {"status.Innodb_row_lock_time", 0.5}}}}},
    {"row locks that are too short for MariaDB to time",
     PART_LOCKS,
     {{100, 2, {CPU(50, 30, 0, 0.5), {"status.Innodb_row_lock_waits", 0}}},
      {300, 2, {CPU(50, 30, 0, 0.2), {"status.Innodb_row_lock_waits", 0.9}}}}},
    {"a table lock, without the host",
     PART_LOCKS,
     {{100, 1, {{"wait.in_server_us", 70}}},
      {500, 1, {{"wait.in_server_us", 470}, {"wait.locks.Lock:relation_us", 400}}}}},
    {"slower syncs, for which a lock is held",
     PART_SYNCS,
     {{1600,
       16,
       {{"wait.in_server_us", 1550},
        {"wait.locks.a_us", 1450},
        {"wait.syncs.b_us", 100},
        {"status.pg_stat_wal.wal_sync", 1}}},
      {8000,
       16,
       {{"wait.in_server_us", 7950},
        {"wait.locks.a_us", 7450},
        {"wait.syncs.b_us", 500},
        {"status.pg_stat_wal.wal_sync", 1}}}}},
    {"the server's own reads",
     PART_READS,
     {{60, 1, {CPU(30, 20, 0, 0.8), {"server_read_bytes", 0}, {"host.disk_read_wait_us", 0}}},
      {280,
       1,
       {CPU(35, 30, 0, 0.2),
        {"server_read_bytes", 16384},
        {"host.disk_read_bytes", 16384},
        {"host.disk_read_wait_us", 200}}}}},
    {"reads from a fast disk, which cost mostly CPU time",
     PART_READS,
     {{800, 16, {CPU(30, 20, 730, 1), {"server_read_bytes", 0}, {"host.disk_read_wait_us", 0}}},
      {1300,
       16,
       {CPU(40, 38, 1170, 1),
        {"server_read_bytes", 16384},
        {"host.disk_read_bytes", 16384},
        {"host.disk_read_wait_us", 30}}}}},
    {"dearer system calls on a server that reads as much as before",
     PART_SYSTEM,
     {{1300,
       16,
       {CPU(40, 38, 1170, 1),
        {"server_read_bytes", 16384},
        {"host.disk_read_bytes", 16384},
        {"host.disk_read_wait_us", 30}}},
      {1940,
       16,
       {CPU(40, 78, 1770, 1),
        {"server_read_bytes", 16384},
        {"host.disk_read_bytes", 16384},
        {"host.disk_read_wait_us", 30}}}}},
    {"another program's reads",
     PART_UNEXPLAINED,
     {{60, 1, {CPU(30, 20, 0, 0.8), {"server_read_bytes", 0}, {"host.disk_read_wait_us", 0}}},
      {280,
       1,
       {CPU(30, 20, 0, 0.2),
        {"server_read_bytes", 0},
        {"host.disk_read_bytes", 16384},
        {"host.disk_read_wait_us", 200}}}}},
    {"a longer round trip, without the host",
     PART_NETWORK,
     {{100, 1, {{"tcp_round_trip_us", 40}}}, {1100, 1, {{"tcp_round_trip_us", 1020}}}}},
    {"a slower ping without the host, which may be CPU time",
     PART_UNEXPLAINED,
     {{100, 1, {{"round_trip_us", 40}}}, {200, 1, {{"round_trip_us", 140}}}}},
    {"a host that only the candidate reached",
     PART_UNEXPLAINED,
     {{100, 1, {{"pool_requests", 1}}}, {200, 1, {CPU(100, 80, 0, 0.9)}}}},
};

static void the_true_cause_is_first_and_the_parts_add_up(G_GNUC_UNUSED void **state)
{
    Random random = {1};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Comparison) comparison = NULL;
        const Why *why = explain(cases[i].sides, &random, &comparison);
        Part first = why->order[0];
        if (first != cases[i].cause || !why->is_cause[first] ||
            account_share(&why->account, first) < 0.6)
            fail_msg("%s: %s has %.2f", cases[i].story, part_table[first].name,
                     account_share(&why->account, first));
    }
}

static void equal_servers_name_no_cause(G_GNUC_UNUSED void **state)
{
    Random random = {2};
    int alarms = 0, tries = 0;
    for (; tries < 200; tries++) {
        const Server *server = &cases[(size_t)tries % G_N_ELEMENTS(cases)].sides[CANDIDATE];
        g_autoptr(Comparison) comparison = NULL;
        alarms += explain((Server[]){*server, *server}, &random, &comparison)->has_extra_time;
    }
    assert_in_range(alarms, 0, tries / 50);
}

static void
rows_scanned_stand_under_user_cpu_and_the_hosts_flushes_nowhere(G_GNUC_UNUSED void **state)
{
    const Server sides[] = {
        {60,
         1,
         {CPU(30, 20, 0, 0.8), {"status.Handler_read_rnd_next", 0}, {"host.disk_flushes", 0.01}}},
        {960,
         1,
         {CPU(930, 20, 0, 1), {"status.Handler_read_rnd_next", 9000}, {"host.disk_flushes", 9}}},
    };
    g_autoptr(Comparison) comparison = NULL;
    const GArray *clues = explain(sides, &(Random){3}, &comparison)->clues;
    assert_int_equal(clues->len, 2);
    assert_string_equal(g_array_index(clues, Clue, 0).kind.title, "rows scanned");
    assert_int_equal(g_array_index(clues, Clue, 0).supports, PART_USER);
    assert_string_equal(g_array_index(clues, Clue, 1).name, "server_user_s");
}

/* Both profiles have 5000 samples, of which one function's go from 100 to 600. */
static guint functions_grown(double system_us)
{
    const Server sides[] = {{60, 1, {CPU(30, 20, 0, 0.8)}},
                            {40 + system_us, 1, {CPU(30, system_us, 0, 0.8)}}};
    g_autoptr(Comparison) comparison = NULL;
    explain(sides, &(Random){4}, &comparison);
    const Row *row = comparison->rows->pdata[0];
    ((Repeat *)row->cells[REFERENCE]->repeats->pdata[0])->profile =
        g_strdup("main 4900\nirqentry_exit_[k] 100\n");
    ((Repeat *)row->cells[CANDIDATE]->repeats->pdata[0])->profile =
        g_strdup("main 4400\nirqentry_exit_[k] 600\n");
    g_autoptr(GArray) grown = stacks_growth(row);
    return grown->len;
}

static void a_function_grows_only_with_the_cpu_time_of_the_repeats(G_GNUC_UNUSED void **state)
{
    assert_int_equal(functions_grown(20), 0);
    assert_int_equal(functions_grown(26), 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_true_cause_is_first_and_the_parts_add_up),
        cmocka_unit_test(equal_servers_name_no_cause),
        cmocka_unit_test(rows_scanned_stand_under_user_cpu_and_the_hosts_flushes_nowhere),
        cmocka_unit_test(a_function_grows_only_with_the_cpu_time_of_the_repeats),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
