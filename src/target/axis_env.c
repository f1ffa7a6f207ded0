/* --env: a variable in the server's environment. Redis and PostgreSQL write their titles over what
 * /proc shows of that, so a value counts as set once the server has been started with it. Only a
 * preloaded library can be checked. */
#include "target/axis.h"
#include "target/server_process.h"

#define PRELOAD "LD_PRELOAD"

/* The values of a server that this loadline has not started with the variable. */
#define AS_FOUND "what it was"
#define UNKNOWN "unknown"

static bool parse(Axis *axis, const char *text, GError **error)
{
    return axis_parse_named(axis, text, "^[A-Za-z_]\\w*\\z", "MALLOC_ARENA_MAX=1,8", error);
}

static void place(const Axis *axis, const char *value, G_GNUC_UNUSED double data_bytes, Cell *cell)
{
    json_object_set_new(cell->env, axis->name, json_text(value));
}

static GStrv split_libraries(const char *list)
{
    return g_strsplit_set(list, ": ", -1);
}

static bool check(const Axis *axis, Target *target, GError **error)
{
    if (g_str_equal(axis->name, PRELOAD)) {
        g_autofree char *all = g_strjoinv(":", axis->values);
        g_auto(GStrv) libraries = split_libraries(all);
        g_autoptr(GStrvBuilder) files = g_strv_builder_new();
        for (char **library = libraries; *library; library++)
            if (**library == '/' && g_file_test(*library, G_FILE_TEST_IS_REGULAR))
                g_strv_builder_add(files, *library);
        target->needs.libraries = g_strv_builder_end(files);
    }
    return target_can_restart(target) ||
           error_usage(error, "--env needs a sandbox, or --restart CMD, a command that restarts "
                              "the server with $LOADLINE_ENV");
}

static bool begin(Change *change, Node *node, GError **error)
{
    change->scope = SETTING_STATIC;
    return !g_str_equal(change->name, PRELOAD) || target_reaches_host(node->target) ||
           error_usage(error, "give --server-shell, so that loadline can see that it was loaded");
}

/* The loader only warns of a library that it cannot load, and the server then runs without it.
 * Returns the first such, or "". A name without a folder is looked for in any. */
static char *find_missing(Target *target, const char *list, GError **error)
{
    g_autoptr(Processes) processes = server_process_find(target, error);
    if (!processes)
        return NULL;
    g_autoptr(GString) script = g_string_new(NULL);
    g_string_printf(script,
                    "mapped=$(sed -n 's|^[^/]*/|/|p' /proc/%ld/maps) || exit; for library in",
                    processes_program(processes));
    g_auto(GStrv) libraries = split_libraries(list);
    for (char **library = libraries; *library; library++) {
        g_autofree char *quoted = g_shell_quote(*library);
        g_string_append_printf(script, " %s", **library ? quoted : "");
    }
    g_string_append(script, "; do printf '%s\\n' \"$mapped\" | case $library in "
                            "*/*) grep -qxF -e \"$library\" -e \"$(readlink -f \"$library\")\";; "
                            "*) grep -qF \"/$library\";; esac || "
                            "{ printf %s \"$library\"; break; }; done");
    return host_run_sh(target->shell, script->str, HOST_FACTS_TIMEOUT_NS, error);
}

static bool check_preloaded(const Change *change, Node *node, const char *value, GError **error)
{
    for (char **other = change->values; *other; other++) {
        if (!**other || (*value && !g_str_equal(*other, value)))
            continue;
        g_autofree char *missing = find_missing(node->target, *other, error);
        if (!missing)
            return false;
        if (*value && *missing)
            return error_failed(error,
                                "--env " PRELOAD ": the server has not loaded %s: give the full "
                                "path of a library on its host that its user may read",
                                missing);
        if (!*value && !*missing)
            return error_failed(error,
                                "--env " PRELOAD ": the server has loaded %s also without it, so "
                                "there is nothing to compare",
                                *other);
    }
    g_autoptr(json_t) facts = server_process_facts(node->target, node->client);
    const char *allocator = json_get_text(facts, "allocator");
    if (allocator)
        run_note(node->target->run, "With " PRELOAD "=\"%s\", the server's allocator is %s.", value,
                 allocator);
    return true;
}

static const Setting *read_variable(const Change *change, Node *node, GError **error)
{
    GStrv environment = node->target->environment;
    const char *value = g_environ_getenv(environment, change->name);
    if (!value)
        return node_make(node, change->axis || environment ? AS_FOUND : UNKNOWN);
    bool is_new = change->axis && g_strcmp0(value, change->hosts[0].now.value) != 0;
    if (is_new && g_str_equal(change->name, PRELOAD) &&
        !check_preloaded(change, node, value, error))
        return NULL;
    return node_make(node, value);
}

static void add_to_launch(const Change *change, Launch *launch)
{
    if (g_str_equal(change->wanted, AS_FOUND))
        return;
    launch->environment = g_environ_setenv(launch->environment, change->name, change->wanted, TRUE);
    launch_add_line(launch, axis_env.variable, change->name, change->wanted);
}

/* After a kill, the server is taken to have kept the killed run's value. */
static bool holds(const Setting *setting, const char *value)
{
    return g_str_equal(setting->value, value) || g_str_equal(setting->value, UNKNOWN);
}

static void record_run(const Change *change, Target *target)
{
    if (g_str_equal(change->name, PRELOAD))
        server_process_forget_allocator(target);
}

const AxisOps axis_env = {
    .flag = "env",
    .cost = COST_SETTING,
    .variable = "LOADLINE_ENV",
    .parse = parse,
    .place = place,
    .check = check,
    .begin = begin,
    .read = read_variable,
    .add_to_launch = add_to_launch,
    .holds = holds,
    .record_run = record_run,
};
