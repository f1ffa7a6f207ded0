/* fill-nights STORE NIGHTS [KERNELS [MEASURED [CELLS]]]
 *
 * Makes up a nightly gate's store: five runs labelled "reference" and NIGHTS labelled "nightly",
 * each of 36 cells by 5 repeats with 2% noise and a 1.4% shift for its boot. From the night in the
 * middle, the first cell is 5% slower and the host has a new microcode. The second cell loses 10%
 * by slow drift. The nights go through KERNELS kernels [2]. Of the nights, only the last has
 * histograms and series. Given the store MEASURED, each run has a server's settings, and each
 * repeat a boot id and the counters of the first repeat of its latest run. Given CELLS too, each
 * run has that many cells, all with histograms and series, and the plan and hosts of that run. */
#include "import/import.h"
#include "store/store.h"
#include "support/simulation.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    REFERENCE_RUNS = 5,
    REPEATS = 5,
    SECONDS = 10,
    SAMPLES = 2000,
    SETTINGS = 700,
};

typedef struct {
    const char *label;
    int kernel;
    bool stepped;
    double drift;
    bool detailed;
    guint cells;
    const Repeat *measured; /* may be NULL */
    const Run *model;       /* likewise */
} Night;

static void add_detail(Repeat *repeat, const Cell *cell, Random *random)
{
    g_autoptr(Histogram) histogram = histogram_new();
    for (int i = 0; i < SAMPLES; i++)
        histogram_record(histogram, (uint64_t)(1e9 * cell->threads / repeat->value *
                                               exp(0.4 * simulation_normal(random))));
    latency_set(&repeat->latency, histogram);
    for (int s = 1; s <= SECONDS; s++) {
        SeriesPoint point = {s, repeat->value * (1 + 0.03 * simulation_normal(random))};
        g_array_append_val(repeat->series, point);
    }
}

/* The same counters move as in the measured repeat, and by as much per transaction. */
static void add_counters(Repeat *repeat, const Repeat *measured, Random *random)
{
    repeat_tell(repeat, COUNT_TRANSACTIONS, (uint64_t)(repeat->value * repeat->seconds));
    double scale =
        repeat_count(repeat, COUNT_TRANSACTIONS) / repeat_count(measured, COUNT_TRANSACTIONS);
    for (guint i = 0; i < measured->counter_count; i++) {
        Counter counter = measured->counters[i];
        bool is_whole = counter.value == floor(counter.value);
        if (counter.value > 0)
            counter.value *= scale * (1 + 0.02 * simulation_normal(random));
        counter.value = is_whole ? ceil(counter.value) : counter.value;
        repeat_add_counters(repeat, &counter, 1);
    }
}

static void add_settings(Run *run)
{
    json_t *settings = json_object();
    for (int i = 0; i < SETTINGS; i++) {
        g_autofree char *name = g_strdup_printf("server_setting_number_%d", i);
        json_object_set_new(settings, name, json_sprintf("%d", i * 1024));
    }
    json_object_set_new(run->server, "settings", settings);
}

static Run *make_run(Night night, int day, Random *random)
{
    static const uint32_t threads[] = {1, 2, 8, 16, 64, 128};
    Run *run = run_new("run", night.label);
    run->complete = true;
    run->started_us = (INT64_C(20000) + day) * G_TIME_SPAN_DAY;
    json_object_set_new(run->hosts, "server",
                        json_pack("{so so ss}", "kernel", json_sprintf("6.1.%d", night.kernel),
                                  "boot_id", json_sprintf("%d", day), "microcode",
                                  night.stepped ? "0xf0" : "0xea"));
    if (night.model) {
        json_object_update(run->plan, night.model->plan);
        json_object_set(run->hosts, "client", json_object_get(night.model->hosts, "client"));
        json_object_update_missing(run_host_facts(run), run_host_facts(night.model));
    }
    if (night.measured)
        add_settings(run);
    double boot = SIMULATION_BOOT_NOISE * simulation_normal(random);
    for (guint c = 0; c < night.cells; c++) {
        bool lookups = c / 6 % 2;
        g_autoptr(Cell) cell =
            cell_new("mysql", lookups ? "oltp_point_select" : "oltp_read_only", threads[c % 6]);
        cell->pool_bytes = UINT64_C(100) << 30 >> c / 12;
        double tps = (lookups ? 16000 : 800) * cell->threads / (1 + cell->threads / 32.0);
        tps *= c == 0 && night.stepped ? 0.95 : c == 1 ? 1 - night.drift : 1;
        for (int r = 0; r < REPEATS; r++) {
            double noise = boot + SIMULATION_NOISE * simulation_normal(random);
            Repeat *repeat = import_repeat(run, cell, tps * exp(noise));
            repeat->seconds = SECONDS;
            if (night.measured) {
                g_autofree char *id = g_strdup_printf("%036d", day);
                repeat->boot = g_intern_string(id);
                add_counters(repeat, night.measured, random);
            }
            if (night.detailed)
                add_detail(repeat, cell, random);
        }
    }
    return run;
}

int main(int argc, char **argv)
{
    if (argc < 3)
        return 2;
    int nights = atoi(argv[2]), kernels = argc > 3 ? atoi(argv[3]) : 2;
    g_autoptr(GError) error = NULL;
    g_autoptr(Store) store = store_open(argv[1], STORE_WRITE, &error);
    g_autoptr(Store) other = store && argc > 4 ? store_open(argv[4], STORE_READ, &error) : NULL;
    g_autoptr(GPtrArray) measured =
        other ? store_select(other, "latest", false, STORE_DETAIL, &error) : NULL;
    const Cell *cell = measured ? ((const Run *)measured->pdata[0])->cells->pdata[0] : NULL;
    Random random = {1};
    for (int day = -REFERENCE_RUNS; day < nights && !error; day++) {
        Night night = {"reference", .detailed = true};
        if (day >= 0)
            night = (Night){"nightly", 1 + day * kernels / nights, day >= nights / 2,
                            0.1 * day / nights, day == nights - 1};
        night.measured = cell ? cell->repeats->pdata[0] : NULL;
        night.model = cell && argc > 5 ? measured->pdata[0] : NULL;
        night.cells = night.model ? (guint)atoi(argv[5]) : SIMULATION_CELLS;
        night.detailed |= night.model != NULL;
        g_autoptr(Run) run = make_run(night, day, &random);
        store_add_run(store, run, &error);
    }
    if (error)
        fprintf(stderr, "%s\n", error->message);
    return error != NULL;
}
