#include "target/change.h"

#include "base/notice.h"

enum { MAX_WRITES = 4 };

/* A process that was just killed may hold its lock for a moment. */
enum { LOCK_TRIES = 5, LOCK_PAUSE_US = 100000 };

Change *change_new(const Target *target, const AxisOps *ops, const char *name)
{
    size_t count = target->endpoint ? target->endpoint->host_count : 1;
    Change change = {ops, .shell = target->shell, .name = g_strdup(name),
                     .hosts = g_new0(HostValue, count), count};
    return g_memdup2(&change, sizeof change);
}

void change_free(void *data)
{
    Change *change = data;
    for (HostValue *host = change->hosts; host < change->hosts + change->host_count; host++) {
        g_free(host->original);
        g_free(host->initial);
        g_free(host->seen);
        g_free(host->now.value);
    }
    g_free(change->hosts);
    g_free(change->name);
    g_strfreev(change->values);
    g_strfreev(change->trials);
    g_free(change);
}

char *change_text(const Change *change, const char *value)
{
    return change->ops->show ? change->ops->show(value) : g_strdup(*value ? value : "''");
}

Change *changes_find(const GPtrArray *changes, const char *name)
{
    FOR_EACH (Change, change, changes)
        if (g_str_equal(change->name, name))
            return change;
    return NULL;
}

bool changes_read(Target *target, GPtrArray *changes, Client *client, size_t host, GError **error)
{
    g_auto(Node) node = {target, client};
    FOR_EACH (Change, change, changes) {
        const Setting *setting = change->ops->read(change, &node, error);
        if (!setting)
            return false;
        Setting *now = &change->hosts[host].now;
        g_free(now->value);
        *now = *setting;
        now->name = NULL;
        now->value = g_strdup(setting->value);
    }
    return true;
}

bool changes_restart(Target *target, GPtrArray *changes, GError **error)
{
    g_auto(Launch) launch = {json_object()};
    launch_set_variable(&launch, axis_setting.variable, "");
    launch_set_variable(&launch, axis_env.variable, "");
    FOR_EACH (Change, change, changes)
        if (change->ops->add_to_launch)
            change->ops->add_to_launch(change, &launch);
    g_ptr_array_set_size(target->locks, 0);
    return target_restart(target, &launch, error) && changes_lock(target, error);
}

bool changes_take_over(Target *target, GError **error)
{
    Target *other = target->running ? *target->running : target;
    if (other == target)
        return true;
    if (other) {
        target_disconnect(other);
        g_ptr_array_set_size(other->locks, 0);
    }
    return changes_restart(target, target->changes, error);
}

bool changes_lock(Target *target, GError **error)
{
    static uint32_t owner;
    while (owner == 0)
        owner = g_random_int();
    g_ptr_array_set_size(target->locks, 0);
    size_t count = target->ops->is_disposable ? 0 : target->endpoint->host_count;
    for (int refusals = 0; target->locks->len < count;) {
        g_autoptr(Client) client = target_open_host(target, target->locks->len, 0, error);
        if (!client)
            return false;
        if (target->driver->admin->settings->lock(client, owner)) {
            g_ptr_array_add(target->locks, g_steal_pointer(&client));
            refusals = 0;
            continue;
        }
        if (++refusals == LOCK_TRIES)
            return error_failed(error,
                                "another loadline is changing the buffer pool or the settings of "
                                "%s: wait until it has ended",
                                client_name(client));
        g_clear_pointer(&client, client_free);
        g_usleep(LOCK_PAUSE_US);
    }
    return true;
}

bool changes_begin(Target *target, const GPtrArray *axes, GError **error)
{
    g_auto(Node) node = {target, target->client};
    g_ptr_array_set_free_func(target->changes, change_free);
    for (guint i = axes_of_boot(axes) ? 1 : 0; i < axes->len; i++) {
        const Axis *axis = axes->pdata[i];
        Change *change = change_new(target, axis->ops, axis->name);
        change->axis = axis;
        change->values = g_strdupv(axis->values);
        change->trials = g_strdupv(axis->values);
        if (!axis->ops->begin(change, &node, error) ||
            (changes_find(target->changes, change->name) &&
             !error_usage(error,
                          "another flag changes something of that name: give one of them"))) {
            change_free(change);
            if (axis->name)
                g_prefix_error(error, "--%s %s: ", axis->ops->flag, axis->name);
            return false;
        }
        change->wanted = change->values[0];
        g_ptr_array_add(target->changes, change);
    }
    return true;
}

static bool read_hosts(Target *target, uint64_t timeout_ns, GError **error)
{
    uint64_t deadline_ns = clock_now_ns() + timeout_ns;
    for (size_t host = 0; host < target->endpoint->host_count; host++) {
        uint64_t left_ns = deadline_ns - MIN(clock_now_ns(), deadline_ns - 1);
        g_autoptr(Client) client = client_open(target_host(target, host), 1, left_ns, error);
        if (!client || !changes_read(target, target->changes, client, host, error))
            return false;
    }
    return true;
}

/* The first host whose value has changed since it was last read back, or NULL. */
static const HostValue *find_drift(const Change *change)
{
    for (size_t host = 0; host < change->host_count; host++)
        if (g_strcmp0(change->hosts[host].now.value, change->hosts[host].seen) != 0)
            return &change->hosts[host];
    return NULL;
}

/* The changes of one scope that do not have their wanted values. */
static GPtrArray *find_stale(const Target *target, SettingScope scope)
{
    GPtrArray *stale = g_ptr_array_new();
    FOR_EACH (Change, change, target->changes)
        if (change->scope == scope &&
            (g_strcmp0(change->given, change->wanted) != 0 || find_drift(change)))
            g_ptr_array_add(stale, change);
    return stale;
}

static void announce(Target *target, const GPtrArray *stale)
{
    FOR_EACH (Change, change, stale) {
        g_autofree char *text = change_text(change, change->wanted);
        if (change->ops->cost > COST_SETTING || change->scope == SETTING_STATIC)
            notice_say("%s: setting %s to %s", target->run->label, change->name, text);
        target->has_new_pool |= g_str_equal(change->name, target->driver->admin->pool_setting);
    }
}

static bool blame(const Change *change, GError **error)
{
    if (change->axis->name && error_status(*error) != STATUS_INTERRUPTED)
        g_prefix_error(error, "--%s %s=%s: ", change->ops->flag, change->name, change->wanted);
    return false;
}

static bool blame_all(const GPtrArray *changes, GError **error)
{
    FOR_EACH (Change, change, changes)
        blame(change, error);
    return false;
}

/* A text may name only a part of a setting, as mrr=on does of optimizer_switch. That part must not
 * carry over to the next value, so the setting goes back to what it was in between. */
static bool write_value(const Change *change, Node *node, HostValue *host, GError **error)
{
    if (!host->initial)
        host->initial = g_strdup(host->now.value);
    bool is_partial =
        change->given && isnan(host->now.number) && !change->ops->holds(&host->now, change->given);
    return (!is_partial || change->ops->write(change, node, host->initial, error)) &&
           change->ops->write(change, node, change->wanted, error);
}

static bool write_stale(Target *target, const GPtrArray *stale, GError **error)
{
    for (size_t host = 0; stale->len && host < target->endpoint->host_count; host++) {
        g_autoptr(Client) client = target_open_host(target, host, 0, error);
        g_auto(Node) node = {target, client};
        FOR_EACH (Change, change, stale)
            if ((change->scope == SETTING_GLOBAL || change->ops->is_of_host) &&
                (!client || !write_value(change, &node, &change->hosts[host], error)))
                return blame(change, error);
    }
    return true;
}

static bool set_for_connections(Target *target, GError **error)
{
    g_autoptr(json_t) values = json_object();
    g_autoptr(GPtrArray) own = g_ptr_array_new();
    FOR_EACH (Change, change, target->changes) {
        if (change->scope != SETTING_SESSION)
            continue;
        json_object_set_new(values, change->name, json_text(change->wanted));
        g_ptr_array_add(own, change);
    }
    if (own->len == 0)
        return true;
    target_set_for_connections(target, values);
    return target_connect(target, 0, error) || blame_all(own, error);
}

static void remember(Change *change)
{
    change->given = change->wanted;
    for (HostValue *host = change->hosts; host < change->hosts + change->host_count; host++) {
        g_free(host->seen);
        host->seen = g_strdup(host->now.value);
    }
}

/* A server shows some texts in its own way, such as a list in another order, and someone else may
 * have written just after us. So a value that is not shown as it was asked for is written again,
 * until it is shown the same way twice. Returns those that need this. */
static GPtrArray *find_unconfirmed(const Target *target, GPtrArray *written)
{
    g_autoptr(GPtrArray) stale = find_stale(target, SETTING_GLOBAL);
    GPtrArray *unconfirmed = g_ptr_array_new();
    FOR_EACH (Change, change, stale) {
        bool holds = true;
        for (size_t host = 0; host < change->host_count; host++)
            holds &= change->ops->holds(&change->hosts[host].now, change->wanted);
        if (g_ptr_array_find(written, change, NULL))
            remember(change);
        if (!holds)
            g_ptr_array_add(unconfirmed, change);
    }
    return unconfirmed;
}

static bool read_back(Target *target, Change *change, GError **error)
{
    remember(change);
    for (size_t host = 0; host < change->host_count; host++) {
        const Setting *now = &change->hosts[host].now;
        if (change->ops->holds(now, change->wanted) || (change->trusts_text && isnan(now->number)))
            continue;
        g_autofree char *server = endpoint_name(target_host(target, host));
        g_autofree char *has = change_text(change, now->value);
        g_autofree char *asked = change_text(change, change->wanted);
        bool is_hooked =
            target->hooks[HOOK_RESTART] && change->scope == SETTING_STATIC && change->ops->variable;
        return error_failed(error, "%s%s has %s = %s, not the %s asked for: %s%s",
                            change->ops->is_of_host ? "the host of " : "", server, change->name,
                            has, asked,
                            is_hooked ? "--restart must set it from $"
                                      : "it was clamped, or is spelled that way: give that value",
                            is_hooked ? change->ops->variable : "");
    }
    return true;
}

static bool apply_wanted(Target *target, bool restart, GError **error)
{
    uint64_t timeout_ns = target->connect_timeout_ns;
    if (target->changes->len == 0)
        return !restart || changes_restart(target, target->changes, error);
    if (!read_hosts(target, timeout_ns, error))
        return false;
    g_autoptr(GPtrArray) statics = find_stale(target, SETTING_STATIC);
    announce(target, statics);
    if (restart || statics->len) {
        if (!write_stale(target, statics, error))
            return false;
        if (!changes_restart(target, target->changes, error))
            return blame_all(statics, error);
        if (!read_hosts(target, timeout_ns, error))
            return false;
    }
    g_autoptr(GPtrArray) global = find_stale(target, SETTING_GLOBAL);
    announce(target, global);
    if (!set_for_connections(target, error))
        return false;
    for (int writes = 0; writes == 0 || global->len; writes++) {
        if (writes == MAX_WRITES)
            return error_failed(error, "something else keeps changing %s",
                                ((const Change *)global->pdata[0])->name);
        g_autoptr(GPtrArray) written = g_steal_pointer(&global);
        if (!write_stale(target, written, error) || !read_hosts(target, timeout_ns, error))
            return false;
        global = find_unconfirmed(target, written);
    }
    FOR_EACH (Change, change, target->changes)
        if (!read_back(target, change, error))
            return false;
    return true;
}

bool changes_try(Target *target, GError **error)
{
    guint tries = 0;
    FOR_EACH (Change, change, target->changes)
        tries = MAX(tries, g_strv_length(change->trials));
    /* Backwards, to end on the values that the first cell needs. */
    while (tries-- > 0) {
        FOR_EACH (Change, change, target->changes) {
            guint count = g_strv_length(change->trials);
            change->wanted = count ? change->trials[MIN(tries, count - 1)] : change->values[0];
        }
        if (!changes_take_over(target, error) || !apply_wanted(target, false, error))
            return false;
    }
    FOR_EACH (Change, change, target->changes)
        change->ops->record_run(change, target);
    return true;
}

bool changes_apply(Target *target, const GPtrArray *axes, guint combination, bool restart,
                   GError **error)
{
    guint nth = axes_of_boot(axes) ? 1 : 0;
    FOR_EACH (Change, change, target->changes)
        change->wanted = change->values[axes_value(axes, nth++, combination)];
    return apply_wanted(target, restart, error);
}

SettingsState changes_verify(Target *target, uint64_t timeout_ns, char **what)
{
    if (target->changes->len && !read_hosts(target, timeout_ns, NULL))
        return SETTINGS_UNKNOWN;
    FOR_EACH (Change, change, target->changes) {
        const HostValue *host = find_drift(change);
        if (!host)
            continue;
        g_autofree char *server =
            endpoint_name(target_host(target, (size_t)(host - change->hosts)));
        g_autofree char *was = change_text(change, host->seen);
        g_autofree char *now = change_text(change, host->now.value);
        *what = g_strdup_printf("%s on %s changed from %s to %s during a repeat", change->name,
                                server, was, now);
        return SETTINGS_CHANGED;
    }
    return SETTINGS_HELD;
}

void changes_record(const Target *target, Repeat *repeat)
{
    FOR_EACH (Change, change, target->changes)
        if (change->ops->record_repeat)
            change->ops->record_repeat(change, target->run, repeat);
}
