#include "analysis/account.h"

#define MAX_SHARE 0.99
#define MIN_RISE 1.03        /* a smaller one cannot be what a queue grew from */
#define MIN_SYNCS_PER_S 10.0 /* fewer are a background task's */
#define MAX_PING_CPU_US 200.0
#define MAX_CPU_US_PER_READ_BYTE (50.0 / 16384)
#define ROUNDED_WAIT_US 1000.0 /* MariaDB rounds each wait for a row down to milliseconds */

const PartInfo part_table[PARTS] = {
    {"user_cpu", "user CPU"},          {"system_cpu", "system CPU"},
    {"reads", "disk reads"},           {"syncs", "syncs to disk"},
    {"locks", "waiting for locks"},    {"other_waits", "other waits in the server"},
    {"cpu_wait", "waiting for a CPU"}, {"network", "the network and the client"},
    {"unexplained", "unexplained"},
};

/* What is measured of a repeat: times in µs per transaction, and shares. The first PARTS of them
 * are each part's own time, as the host or the samples tell it. */
enum {
    IN_SERVER = PARTS,
    DISK_READS,
    READ_BYTES,
    ROW_LOCKS,
    ROW_LOCK_WAITS,
    BACKLOG,
    PAUSES, /* between its statements */
    PINGS,
    TCP_TRIPS,
    CLIENT_CPU,
    CLIENT_BUSY,
    TAKEN,
    STOLEN,
    SATURATION,
    OTHER_CLIENTS,
    QUERIES,
    INPUTS,
};

typedef struct {
    double of[INPUTS];
} Inputs;

static const struct {
    const char *counter;
    double to_us; /* 0 for a figure that is no total */
} plain_inputs[INPUTS] = {
    [PART_USER] = {"server_user_s", 1e6},
    [PART_SYSTEM] = {"server_system_s", 1e6},
    [PART_CPU_WAIT] = {"server_cpu_wait_s", 1e6},
    [IN_SERVER] = {"wait.in_server_us", 1},
    [DISK_READS] = {"host.disk_read_wait_us", 1},
    [READ_BYTES] = {"server_read_bytes", 1},
    [ROW_LOCKS] = {"status.Innodb_row_lock_time", 1000},
    [ROW_LOCK_WAITS] = {"status.Innodb_row_lock_waits", 1},
    [PINGS] = {"round_trip_us"},
    [TCP_TRIPS] = {"tcp_round_trip_us"},
    [CLIENT_CPU] = {"client_cpu_s", 1e6},
    [CLIENT_BUSY] = {"client_busy"},
    [TAKEN] = {"taken_share"},
    [STOLEN] = {"steal_share"},
    [SATURATION] = {"saturation_share"},
    [OTHER_CLIENTS] = {"other_clients"},
};

double account_transactions(const Repeat *repeat)
{
    g_autoptr(Histogram) all = repeat->latency.histogram ? histogram_new() : NULL;
    return all && histogram_add(all, repeat->latency.histogram) && all->count > 0
               ? (double)all->count
               : repeat_count(repeat, COUNT_TRANSACTIONS);
}

static double sampled_us(const Repeat *repeat, Part part)
{
    g_autofree char *prefix = g_strdup_printf("wait.%s.", part_table[part].name);
    double sum = 0 * repeat_counter(repeat, plain_inputs[IN_SERVER].counter);
    FOR_EACH_COUNTER (counter, repeat)
        sum += g_str_has_prefix(counter->name, prefix) ? counter->value : 0;
    return sum;
}

static Inputs inputs_of(const Repeat *repeat)
{
    Inputs inputs = {0};
    double *in = inputs.of, count = account_transactions(repeat);
    for (int i = 0; i < INPUTS; i++)
        in[i] = !plain_inputs[i].counter
                    ? (double)NAN
                    : repeat_counter(repeat, plain_inputs[i].counter) *
                          (plain_inputs[i].to_us > 0 ? plain_inputs[i].to_us / count : 1);
    for (Part part = PART_READS; part <= PART_OTHER_WAITS; part++)
        in[part] = sampled_us(repeat, part) / count;

    /* The disks' time is the server's only as far as the reads were its own. A read from the page
     * cache, and a commit that syncs nothing, are CPU time. */
    double bytes = repeat_counter(repeat, "server_read_bytes");
    in[DISK_READS] *= bytes / fmax(repeat_counter(repeat, "host.disk_read_bytes"), bytes + 1);
    in[PART_READS] *= !(bytes <= 0);
    in[PART_SYNCS] *= fmax(repeat_counter(repeat, "status.Innodb_data_fsyncs"),
                           repeat_counter(repeat, "status.pg_stat_wal.wal_sync")) >=
                      MIN_SYNCS_PER_S * repeat->seconds;

    double latency_us = 1000 * repeat->latency.ms[LATENCY_MEAN];
    in[BACKLOG] = fmax(latency_us - 1000 * repeat->service.ms[LATENCY_MEAN], 0);
    in[PAUSES] = repeat->statements->len ? latency_us - in[BACKLOG] : (double)NAN;
    for (guint i = 0; i < repeat->statements->len; i++)
        in[PAUSES] -= g_array_index(repeat->statements, StatementTime, i).total_us / count;
    in[QUERIES] = (double)count_queries(repeat->counts) / count;
    return inputs;
}

/* What one side alone knows would pass for a change, so it is unknown on both. A repeat that lacks
 * what the rest of its side knows gets their mean. Returns whether it is known. */
static bool fill_in(GArray *const all[SIDES], int input)
{
    double sums[SIDES] = {0}, known[SIDES] = {0};
    for (int side = 0; side < SIDES; side++) {
        for (guint i = 0; i < all[side]->len; i++) {
            double value = g_array_index(all[side], Inputs, i).of[input];
            sums[side] += isfinite(value) ? value : 0;
            known[side] += isfinite(value) != 0;
        }
    }
    bool is_known = known[REFERENCE] > 0 && known[CANDIDATE] > 0;
    for (int side = 0; side < SIDES; side++) {
        for (guint i = 0; i < all[side]->len; i++) {
            double *value = &g_array_index(all[side], Inputs, i).of[input];
            *value = !is_known ? 0 : isfinite(*value) ? *value : sums[side] / known[side];
        }
    }
    return is_known;
}

/* Moves time from the unexplained to the parts. If they ask for more than is left, each gets the
 * same fraction, as measures overlap and a server also works while nobody waits for it. */
static void claim(Times *times, const double wanted[PARTS])
{
    double sum = 0, *left = &times->us[PART_UNEXPLAINED];
    for (Part part = 0; part < PART_UNEXPLAINED; part++)
        sum += fmax(wanted[part], 0);
    for (Part part = 0; sum > 0 && part < PART_UNEXPLAINED; part++)
        times->us[part] += fmax(wanted[part], 0) * fmin(*left / sum, 1);
    *left = fmax(*left - sum, 0);
}

#define CLAIM(times, ...) claim(times, (const double[PARTS]){__VA_ARGS__})

/* How much queues at something that is busy for this share of the time: little below a half. */
static double pressure(double share)
{
    return pow(share, 4) / (1 - fmin(share, MAX_SHARE));
}

/* The surest measures claim their time first. */
static Times times_of(const Repeat *repeat, const double *in, bool knows_cpu)
{
    double latency_us = 1000 * repeat->latency.ms[LATENCY_MEAN];
    double service_us = fmax(latency_us - in[BACKLOG], 0);
    Times times = {
        .us[PART_UNEXPLAINED] = service_us,
        .backlog_us = latency_us - service_us,
        .in_flight = service_us * account_transactions(repeat) / repeat->seconds / 1e6,
        .taken = fmin(in[TAKEN], MAX_SHARE),
        .saturation = in[SATURATION],
        .other_clients = in[OTHER_CLIENTS],
        .read_bytes = in[READ_BYTES],
    };
    double cpu = in[PART_USER] + in[PART_SYSTEM];
    /* Locks come first, as the CPU time also holds the work of whoever has them meanwhile. */
    CLAIM(&times, [PART_LOCKS] = in[PART_LOCKS] + in[ROW_LOCKS]);
    CLAIM(&times, [PART_USER] = in[PART_USER], [PART_SYSTEM] = in[PART_SYSTEM]);
    CLAIM(&times, [PART_CPU_WAIT] = in[PART_CPU_WAIT] + cpu * in[STOLEN] / (1 - times.taken));
    CLAIM(&times, [PART_READS] = fmax(in[PART_READS], in[DISK_READS]),
          [PART_SYNCS] = in[PART_SYNCS], [PART_OTHER_WAITS] = in[PART_OTHER_WAITS]);

    /* A ping sees a proxy's delay, which TCP does not, but it also holds some CPU time. */
    double pings = in[QUERIES] * in[PINGS] - fmin(cpu, in[QUERIES] * MAX_PING_CPU_US);
    double trips = fmax(in[QUERIES] * in[TCP_TRIPS], knows_cpu ? pings : 0);
    CLAIM(&times, [PART_NETWORK] = in[PAUSES] + fmax(trips, in[CLIENT_CPU]));

    /* Without the server's CPU time, what is left would be mostly that. */
    if (knows_cpu) {
        CLAIM(&times, [PART_LOCKS] = in[ROW_LOCK_WAITS] * ROUNDED_WAIT_US);
        double outside = times.us[PART_NETWORK] + times.us[PART_UNEXPLAINED];
        CLAIM(&times, [PART_OTHER_WAITS] = in[IN_SERVER] - (service_us - outside));
    }

    /* No counter sees a request that waits in a socket for Redis's one thread, or a reply that
     * waits for the client. At worst, it waits for all the others. */
    double server = pressure(in[SATURATION]), client = pressure(in[CLIENT_BUSY]);
    double each = times.us[PART_UNEXPLAINED] / (server + client + 1);
    double worst = times.in_flight * (cpu + in[CLIENT_CPU]) / (1 - times.taken);
    CLAIM(&times, [PART_CPU_WAIT] = fmin(server * each, worst - cpu - times.us[PART_CPU_WAIT]),
          [PART_NETWORK] = fmin(client * each, times.in_flight * in[CLIENT_CPU]));
    return times;
}

void account_add_times(Times *sum, const Times *times, double weight)
{
    for (Part part = 0; part < PARTS; part++)
        sum->us[part] += weight * times->us[part];
    sum->backlog_us += weight * times->backlog_us;
    sum->in_flight += weight * times->in_flight;
    sum->taken += weight * times->taken;
    sum->saturation += weight * times->saturation;
    sum->other_clients += weight * times->other_clients;
    sum->read_bytes += weight * times->read_bytes;
}

double account_latency_us(const Times *times)
{
    double sum = 0;
    for (Part part = 0; part < PARTS; part++)
        sum += times->us[part];
    return sum;
}

double account_share(const Account *account, Part part)
{
    const Times *before = &account->sides[REFERENCE], *after = &account->sides[CANDIDATE];
    return (after->us[part] - before->us[part]) /
           (account_latency_us(after) - account_latency_us(before));
}

/* Moves time from a queue to other parts, in proportion to their weights. */
static void charge(Times *times, Part queue, double us, const double weights[PARTS])
{
    double sum = 0;
    for (Part part = 0; part < PARTS; part++)
        sum += fmax(weights[part], 0);
    for (Part part = 0; sum > 0 && us > 0 && part < PARTS; part++) {
        times->us[part] += us * fmax(weights[part], 0) / sum;
        times->us[queue] -= us * fmax(weights[part], 0) / sum;
    }
}

/* The reference's wait for a CPU belongs to its CPU time as far as its own load filled the CPUs.
 * More of it belongs to what grew, unless others took more of the CPUs or they stood idle more. */
static void charge_cpu_wait(Times *before, Times *after)
{
    const double levels[PARTS] = {before->us[PART_USER], before->us[PART_SYSTEM]};
    const double growths[PARTS] = {after->us[PART_USER] - levels[PART_USER],
                                   after->us[PART_SYSTEM] - levels[PART_SYSTEM]};
    double cpu = levels[PART_USER] + levels[PART_SYSTEM];
    double growth = growths[PART_USER] + growths[PART_SYSTEM];
    double queue = before->us[PART_CPU_WAIT], more = after->us[PART_CPU_WAIT] - queue;
    double used = before->saturation - before->taken;
    double own = queue * fmax(used, 0);
    charge(before, PART_CPU_WAIT, own, levels);
    charge(after, PART_CPU_WAIT, more < 0 ? own * (queue + more) / queue : own, levels);

    double taken = (after->taken - before->taken) / (1 - before->taken);
    double idle = 1 - after->saturation / before->saturation;
    double foreign = (cpu + growth + queue + more) * (fmax(taken, 0) + fmax(idle, 0));
    /* A transaction waits for the extra work of at most all the others. Under a rate, dearer
     * transactions also pile up, and then there is no such limit. */
    bool piles_up =
        after->in_flight > MIN_RISE * before->in_flight && cpu + growth > MIN_RISE * cpu;
    double most =
        piles_up ? more : growth * fmax(after->in_flight / (1 - before->taken), queue / cpu);
    charge(after, PART_CPU_WAIT, most > 0 ? fmin(more - foreign, most) : 0, growths);
}

static double cpu_us(const Times *times)
{
    return times->us[PART_USER] + times->us[PART_SYSTEM];
}

/* On a fast disk, asking for a page, checking it and making room for it take longer than the disk
 * does. So CPU time that came with more reads belongs to them, and with it the queue for that time.
 * `growth_us` is without that queue. */
static void charge_reading(const Times *before, Times *after, double growth_us)
{
    double most_us = (after->read_bytes - before->read_bytes) * MAX_CPU_US_PER_READ_BYTE;
    for (Part part = PART_USER; growth_us > 0 && part <= PART_SYSTEM; part++)
        charge(after, part,
               fmax(after->us[part] - before->us[part], 0) * fmin(most_us / growth_us, 1),
               (const double[PARTS]){[PART_READS] = 1});
}

/* Whoever holds a lock holds it for longer when everything else is slower. */
static void charge_holders(const Times *before, Times *after, Part queue)
{
    double growths[PARTS];
    for (Part part = 0; part < PARTS; part++)
        growths[part] = part == queue ? 0 : after->us[part] - before->us[part];
    double slowdown = (account_latency_us(after) - after->us[queue]) /
                      (account_latency_us(before) - before->us[queue]);
    double expected = fmin(slowdown * before->us[queue], after->us[queue]);
    charge(after, queue, expected - before->us[queue], growths);
}

/* Under a rate, transactions wait for a connection because of whatever made them slower. */
static void charge_backlog(Times *before, Times *after)
{
    double growths[PARTS];
    for (Part part = 0; part < PARTS; part++)
        growths[part] = after->us[part] - before->us[part];
    bool is_slower = account_latency_us(after) > MIN_RISE * account_latency_us(before);
    before->us[PART_NETWORK] += before->backlog_us;
    after->us[PART_NETWORK] += after->backlog_us;
    charge(after, PART_NETWORK, is_slower ? after->backlog_us - before->backlog_us : 0, growths);
}

Account account_of(GPtrArray *const repeats[SIDES], GArray *each[SIDES])
{
    GArray *inputs[SIDES];
    double totals[SIDES] = {0};
    for (int side = 0; side < SIDES; side++) {
        inputs[side] = g_array_new(false, false, sizeof(Inputs));
        for (guint i = 0; i < repeats[side]->len; i++) {
            Inputs own = inputs_of(repeats[side]->pdata[i]);
            g_array_append_val(inputs[side], own);
            totals[side] += account_transactions(repeats[side]->pdata[i]);
        }
    }
    bool is_known[INPUTS];
    for (int input = 0; input < INPUTS; input++)
        is_known[input] = fill_in(inputs, input);

    Account account = {.knows_cpu = is_known[PART_USER], .knows_waits = is_known[IN_SERVER]};
    for (int side = 0; side < SIDES; side++) {
        Times *mean = &account.sides[side];
        each[side] = g_array_new(false, false, sizeof(Times));
        for (guint i = 0; i < repeats[side]->len; i++) {
            const Repeat *repeat = repeats[side]->pdata[i];
            Times own =
                times_of(repeat, g_array_index(inputs[side], Inputs, i).of, account.knows_cpu);
            g_array_append_val(each[side], own);
            account_add_times(mean, &own, account_transactions(repeat) / totals[side]);
        }
        g_array_unref(inputs[side]);
    }
    Times *before = &account.sides[REFERENCE], *after = &account.sides[CANDIDATE];
    double cpu_growth_us = cpu_us(after) - cpu_us(before);
    charge_cpu_wait(before, after);
    charge_reading(before, after, cpu_growth_us);
    charge_holders(before, after, PART_LOCKS);
    charge_holders(before, after, PART_OTHER_WAITS);
    charge_backlog(before, after);
    return account;
}
