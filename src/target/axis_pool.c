/* --buffer-pool: the server's own setting for the size of its pool, given as sizes or as shares of
 * the data. The values of its Change are bytes. */
#include "base/flags.h"
#include "base/units.h"
#include "model/metrics.h"
#include "target/axis.h"

#include <inttypes.h>

enum { MEBIBYTE = 1 << 20 };

static bool parse_size(const char *text, uint64_t *bytes, double *share, GError **error)
{
    *bytes = 0;
    *share = 0;
    if (g_str_has_suffix(text, "%"))
        return units_parse_percent(text, share, error) &&
               (*share > 0 || error_usage(error, "'%s' leaves no pool", text));
    return units_parse_size(text, bytes, error) &&
           (*bytes >= MEBIBYTE ||
            error_usage(error, "'%s' is below 1M: give a unit, as in 128M or 100G", text));
}

static bool parse(Axis *axis, const char *text, GError **error)
{
    GStrv items = axis->values = flags_split(axis_pool.flag, text, error);
    for (guint i = 0; items && items[i]; i++) {
        uint64_t bytes, other_bytes;
        double share, other_share;
        if (!parse_size(items[i], &bytes, &share, error))
            return flags_blame(axis_pool.flag, error);
        /* Cells are named and matched by the rounded size. */
        for (guint j = 0; j < i; j++)
            if (parse_size(items[j], &other_bytes, &other_share, NULL) && share == other_share &&
                g_str_equal(units_size(bytes).text, units_size(other_bytes).text))
                return error_usage(
                    error, "--buffer-pool: %s and %s are the same, or within 1%%: leave one out",
                    items[j], items[i]);
    }
    return items != NULL;
}

static void place(G_GNUC_UNUSED const Axis *axis, const char *value, double data_bytes, Cell *cell)
{
    parse_size(value, &cell->pool_bytes, &cell->pool_share, NULL);
    double mebibytes = round(cell->pool_share * data_bytes / MEBIBYTE);
    if (cell->pool_share > 0 && !isnan(data_bytes))
        cell->pool_bytes = (uint64_t)fmin(fmax(1, mebibytes), 0x1p42) * MEBIBYTE;
}

static bool check(G_GNUC_UNUSED const Axis *axis, Target *target, GError **error)
{
    const DriverAdmin *admin = target->driver->admin;
    return admin->resizes_online || target_can_restart(target) ||
           error_usage(error,
                       "--buffer-pool: %s changes only with a restart: give --restart CMD, a "
                       "command that restarts the server with $LOADLINE_BUFFER_POOL_BYTES",
                       admin->pool_setting);
}

static char *bytes_text(uint64_t bytes)
{
    return g_strdup_printf("%" PRIu64, bytes);
}

static bool begin(Change *change, Node *node, GError **error)
{
    const Target *target = node->target;
    double data_bytes = json_get_figure(target->run->server, "data_bytes");
    uint64_t memory_bytes = (uint64_t)json_get_integer(run_host_facts(target->run), "memory_bytes");
    uint64_t least = UINT64_MAX, most = 0;
    for (char **value = change->values; *value; value++) {
        Cell size = {0};
        place(change->axis, *value, data_bytes, &size);
        if (size.pool_share > 0 && data_bytes == 0)
            return error_usage(error, "--buffer-pool: a share needs a scenario that loads its own "
                                      "tables, to know their size: give sizes such as 128M");
        least = MIN(least, size.pool_bytes);
        most = MAX(most, size.pool_bytes);
        g_free(*value);
        *value = bytes_text(size.pool_bytes);
    }
    if (memory_bytes && most > memory_bytes)
        return error_failed(error,
                            "a buffer pool of %s is larger than the %s of memory on the server's "
                            "host: lower --buffer-pool",
                            units_size(most).text, units_size(memory_bytes).text);

    change->name = g_strdup(target->driver->admin->pool_setting);
    bool is_online = target->driver->admin->resizes_online && !target->hooks[HOOK_RESTART];
    change->scope = is_online ? SETTING_GLOBAL : SETTING_STATIC;
    /* Only the extremes are tried, and only where that is quick. */
    g_strfreev(change->trials);
    change->trials = g_new0(char *, 3);
    if (is_online && change->values[1]) {
        change->trials[0] = bytes_text(least);
        change->trials[1] = bytes_text(most);
    }
    return axis_setting_check_safe(change, node->target, error);
}

/* Its unit is the server's rounding. */
static const Setting *read_size(G_GNUC_UNUSED const Change *change, Node *node, GError **error)
{
    PoolState state;
    if (!node->target->driver->admin->read_pool(node->client, &state, error))
        return NULL;
    g_autofree char *bytes = bytes_text(state.bytes);
    Setting *setting = node_make(node, bytes);
    setting->unit = (double)state.granule_bytes;
    return setting;
}

static bool write_size(const Change *change, Node *node, const char *value, GError **error)
{
    return axis_setting.write(change, node, value, error);
}

static void add_to_launch(const Change *change, Launch *launch)
{
    json_object_set_new(launch->settings, change->name, json_sprintf("%sB", change->wanted));
    launch_set_variable(launch, axis_pool.variable, change->wanted);
}

static bool holds(const Setting *setting, const char *value)
{
    return fabs(setting->number - g_ascii_strtod(value, NULL)) < MAX(setting->unit, 1);
}

static char *show(const char *value)
{
    return g_strdup(units_size(g_ascii_strtoull(value, NULL, 10)).text);
}

static void record_run(const Change *change, Target *target)
{
    target_note_overridden(target->run->server, change->name);
}

static void record_repeat(const Change *change, Run *run, Repeat *repeat)
{
    const char *seen = change->hosts[0].seen;
    repeat_set_counter(repeat, METRIC_POOL_SIZE, g_ascii_strtod(seen, NULL));
    g_autofree char *asked = show(change->given);
    g_autofree char *got = show(seen);
    if (!g_str_equal(seen, change->given))
        run_note(run, "The server rounded a pool of %s to %s.", asked, got);
}

const AxisOps axis_pool = {
    .flag = "buffer-pool",
    .cost = COST_REFILL,
    .variable = "LOADLINE_BUFFER_POOL_BYTES",
    .parse = parse,
    .place = place,
    .check = check,
    .begin = begin,
    .read = read_size,
    .write = write_size,
    .add_to_launch = add_to_launch,
    .holds = holds,
    .show = show,
    .record_run = record_run,
    .record_repeat = record_repeat,
};
