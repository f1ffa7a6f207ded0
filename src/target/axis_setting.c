/* --set: any setting of the server, through its driver. */
#include "base/text.h"
#include "target/change.h"

static bool parse(Axis *axis, const char *text, GError **error)
{
    return axis_parse_named(axis, text, "^[\\w.-]+\\z", "max_connections=100,500", error);
}

static void place(const Axis *axis, const char *value, G_GNUC_UNUSED double data_bytes, Cell *cell)
{
    json_object_set_new(cell->settings, axis->name, json_text(value));
}

static const DriverSettings *driver_of(const Node *node)
{
    return node->target->driver->admin->settings;
}

static bool read_all(Node *node, GError **error)
{
    return node->settings || (node->settings = driver_of(node)->read(node->client, error));
}

static bool explain_unknown(const GPtrArray *settings, const char *name, GError **error)
{
    g_autofree const char **names = g_new0(const char *, settings->len + 1);
    for (guint i = 0; i < settings->len; i++)
        names[i] = ((const Setting *)settings->pdata[i])->name;
    return text_unknown(error, "server setting", name, names);
}

bool axis_setting_check_safe(const Change *change, Target *target, GError **error)
{
    if (target->ops->is_disposable)
        return true;
    const DriverSettings *driver = target->driver->admin->settings;
    if (g_regex_match_simple(driver->destructive, change->name, G_REGEX_RAW, 0))
        return error_failed(error, "it can make the server delete data: try this in a sandbox");
    for (size_t host = 0; driver->check_safe && host < change->host_count; host++) {
        g_autoptr(Client) client = target_open_host(target, host, 0, error);
        for (char **value = change->values; *value; value++)
            if (!client || !driver->check_safe(client, change->name, *value, error))
                return false;
    }
    return true;
}

static bool begin(Change *change, Node *node, GError **error)
{
    Target *target = node->target;
    const DriverSettings *driver = driver_of(node);
    if (!read_all(node, error))
        return false;
    const Setting *setting = settings_find(node->settings, change->name);
    if (!setting)
        return explain_unknown(node->settings, change->name, error);
    if (changes_find(target->changes, setting->name))
        return error_usage(error, "--buffer-pool sets it too: give one of them");
    g_free(change->name);
    change->name = g_strdup(setting->name);
    if (!axis_setting_check_safe(change, target, error) ||
        !driver->find_scope(node->client, setting, &change->scope, error))
        return false;
    change->linked = driver->find_linked ? driver->find_linked(change->name) : NULL;
    change->trusts_text = change->scope == SETTING_GLOBAL && !driver->url_option;
    return change->scope != SETTING_STATIC || target_can_restart(target) ||
           error_usage(error, "it changes only with a restart: give --restart CMD, a command that "
                              "restarts the server with $LOADLINE_SETTINGS");
}

static const Setting *read_setting(const Change *change, Node *node, GError **error)
{
    if (!read_all(node, error))
        return NULL;
    const Setting *setting = settings_find(node->settings, change->name);
    if (!setting)
        (void)error_failed(error, "%s has no setting %s", client_name(node->client), change->name);
    return setting;
}

static bool write_setting(const Change *change, Node *node, const char *value, GError **error)
{
    /* A server that keeps its data in memory may have evicted some under the last value. */
    Target *target = node->target;
    target->is_cold |= target->ops->is_disposable && target->driver->dialect == DIALECT_COMMANDS;
    return driver_of(node)->write(node->client, change->name, value, error);
}

static void add_to_launch(const Change *change, Launch *launch)
{
    if (change->scope != SETTING_STATIC)
        return;
    json_object_set_new(launch->settings, change->name, json_text(change->wanted));
    g_autofree char *upper = g_strdelimit(g_ascii_strup(change->name, -1), "-.", '_');
    g_autofree char *variable = g_strconcat("LOADLINE_SET_", upper, NULL);
    launch_set_variable(launch, variable, change->wanted);
    launch_add_line(launch, axis_setting.variable, change->name, change->wanted);
}

/* The run's record has the value that is in force. One that is swept is no fact of the run. */
static void record_run(const Change *change, Target *target)
{
    Run *run = target->run;
    if (change->values[1])
        target_note_overridden(run->server, change->name);
    else
        json_object_set_new(json_object_get(run->server, "settings"), change->name,
                            json_text(change->hosts[0].seen));
}

const AxisOps axis_setting = {
    .flag = "set",
    .cost = COST_SETTING,
    .variable = "LOADLINE_SETTINGS",
    .parse = parse,
    .place = place,
    .begin = begin,
    .read = read_setting,
    .write = write_setting,
    .add_to_launch = add_to_launch,
    .holds = setting_equals,
    .record_run = record_run,
};
