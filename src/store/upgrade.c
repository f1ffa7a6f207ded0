/* Brings a run of release 0.1 into today's form as it is loaded. That serves a store which is only
 * read, and a run that an old export has carried into a newer store. */
#include "base/cpus.h"
#include "base/option.h"
#include "store/private.h"

typedef struct {
    uint64_t value;
} Scratch;

#define COUNT .role = OPTION_MEASUREMENT, OPTION_FIELD(Scratch, COUNT, value, 0, INT64_MAX)
#define DURATION                                                                                   \
    .role = OPTION_MEASUREMENT,                                                                    \
    OPTION_FIELD(Scratch, DURATION, value, OPTION_WORDS("auto", "unlimited"))
#define AS_TYPED .role = OPTION_MEASUREMENT

/* The defaults of 0.1, which stored only the flags that were typed. They never change. */
static const Option load_options[] = {
    {"time", "D", .fallback = "10s", DURATION},
    {"events", "N", COUNT},
    {"warmup", "D", .fallback = "2s", DURATION},
    {"warmup-limit", "D", .fallback = "2m", DURATION},
    {"turn", "D", .fallback = "off", AS_TYPED},
    {"prewarm", NULL, AS_TYPED},
    {"reload", NULL, AS_TYPED},
    {"loops", "N", COUNT},
    {"cpus", "LIST", AS_TYPED},
    {"timeout", "D", .fallback = "60s", DURATION},
    {"connect-timeout", "D", .fallback = "10s", DURATION},
    {"outage-limit", "D", .fallback = "60s", DURATION},
    {"max-tries", "N", .fallback = "100", COUNT},
    {"retry-on", "CODES", AS_TYPED},
    {"drain", "D", .fallback = "1s", DURATION},
    {"count-late", NULL, AS_TYPED},
    {0},
};

static const Option probe_options[] = {
    {"time", "D", .fallback = "1s", DURATION},
    {"events", "N", COUNT},
    {"warmup", "D", .fallback = "250ms", DURATION},
    {0},
};

static const Option command_options[] = {
    {"extract", "REGEX", AS_TYPED},
    {"warmup", "D", .fallback = "0", DURATION},
    {0},
};

static void imply(json_t *flags, bool applies, const char *name, const char *value)
{
    if (applies && !flags_has(flags, name))
        flags_set(flags, name, "%s", value);
}

static json_t *read_options(const Option *table, const json_t *flags)
{
    return options_read((const Option *[]){table, NULL}, flags, &(Scratch){0}, NULL);
}

static json_t *options_in_force(const Run *run, const json_t *typed)
{
    if (g_str_equal(run->origin, "probe"))
        return read_options(flags_has(typed, "name") ? command_options : probe_options, typed);
    g_autoptr(json_t) flags = json_deep_copy(typed);
    if (g_strcmp0(flags_text(flags, "events"), "0") == 0)
        json_object_del(flags, "events");
    bool has_pool = flags_has(flags, "buffer-pool");
    imply(flags, flags_has(flags, "events"), "time", "0");
    imply(flags, flags_has(flags, "events"), "warmup", "0");
    imply(flags, has_pool, "warmup", "auto");
    imply(flags, has_pool && !flags_has(flags, "no-prewarm"), "prewarm", "on");
    imply(flags, flags_has(flags, "count-late"), "drain", "unlimited");

    json_int_t cpus = json_get_integer(json_object_get(run->hosts, "client"), "cpus");
    cpu_set_t pinned;
    if (flags_text(flags, "cpus") && cpus_parse(flags_text(flags, "cpus"), &pinned, NULL))
        cpus = CPU_COUNT(&pinned);
    if (!flags_has(flags, "loops"))
        flags_set(flags, "loops", "%d", (int)MAX(cpus, 1));

    json_t *options = read_options(load_options, flags);
    if (g_strcmp0(json_get_text(options, "warmup"), "auto") != 0)
        json_object_del(options, "warmup-limit");
    return options;
}

/* All that 0.1 kept of an unfinished sweep was the pool's size. The scopes are SettingScope's. */
static void upgrade_undo(Run *run)
{
    enum { SCOPE_GLOBAL = 0, SCOPE_STATIC = 2 };
    g_autofree char *bytes = json_value_text(json_object_get(run->local, "original_pool_bytes"));
    if (json_object_del(run->local, "original_pool_bytes") != 0)
        return;
    const char *product = json_get_text(run->server, "product");
    const char *setting = "innodb_buffer_pool_size";
    bool is_online = !flags_has(run->local, "restart");
    if (product &&
        g_strv_contains((const char *[]){"PostgreSQL", "Redis", "Valkey", NULL}, product)) {
        setting = g_str_equal(product, "PostgreSQL") ? "shared_buffers" : "maxmemory";
        is_online = false;
    }
    json_object_set_new(run->local, "undo",
                        json_pack("{s{si ss s[s]}}", setting, "scope",
                                  is_online ? SCOPE_GLOBAL : SCOPE_STATIC, "kind", "buffer-pool",
                                  "was", bytes));
}

/* Release 0.2 knew two kinds of change. */
static void name_undo_kinds(Run *run)
{
    FOR_EACH_MEMBER (name, change, json_object_get(run->local, "undo")) {
        bool is_pool = json_is_true(json_object_get(change, "is_pool"));
        if (json_object_del(change, "is_pool") == 0)
            flags_set(change, "kind", "%s", is_pool ? "buffer-pool" : "set");
    }
}

void store_upgrade_run(Run *run)
{
    upgrade_undo(run);
    name_undo_kinds(run);
    if (flags_has(run->plan, "options"))
        return;
    const char *version = json_get_text(run->versions, "loadline");
    if (version && g_str_has_prefix(version, "0.1.") && flags_has(run->plan, "flags"))
        json_object_set_new(run->plan, "options",
                            options_in_force(run, json_object_get(run->plan, "flags")));

    /* Its sandboxes fitted these limits to the plan, and did not say so. */
    const char *url = json_get_text(run->server, "url");
    if (url && g_str_has_prefix(url, "sandbox:") && !flags_has(run->server, "overridden_settings"))
        json_object_set_new(
            run->server, "overridden_settings",
            json_pack("[sss]", "max_connections", "maxclients", "table_open_cache"));
}
