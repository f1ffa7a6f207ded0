#include "host/host.h"
#include "base/notice.h"
#include "base/terminal.h"
#include "base/units.h"
#include "cli/command.h"
#include "host/kernel_build.h"
#include "host/mitigations.h"
#include "report/run_tables.h"
#include "target/target.h"

static const Option options[] = {
    {"server-shell", "CMD", "a command that runs a shell on the server's host, such as 'ssh db1'"},
    {"settings", "TEXT|all",
     "list the server's settings with this in their name [all; on a terminal, the main ones]"},
    {0},
};

static json_t *gather(const char *url, const char *shell, GError **error)
{
    if (!url)
        return host_facts(shell, error);
    g_autoptr(Target) target = target_new(url, error);
    g_autoptr(json_t) server = json_object();
    if (!target || !target->ops->start(target, error) || !target_connect(target, 0, error) ||
        !target->driver->admin->describe(target->client, server, error))
        return NULL;
    if (!target->shell)
        target_set_hook(target, HOOK_SHELL, shell);
    bool is_known = target_reaches_host(target);
    if (!is_known)
        notice_say("the server's host is unknown: give --server-shell, such as 'ssh db1'");
    json_t *facts = is_known ? target_host_facts(target, NULL, error) : host_facts_unknown();
    if (!facts)
        return NULL;
    json_object_del(facts, KERNEL_CONFIG);
    json_object_set(facts, "server", server);
    return facts;
}

static bool is_wanted(const char *name, const char *wanted)
{
    if (!wanted)
        return g_strv_contains(run_main_settings, name);
    g_autofree char *own = g_strdelimit(g_ascii_strdown(name, -1), "-", '_');
    g_autofree char *part = g_strdelimit(g_ascii_strdown(wanted, -1), "-", '_');
    return g_str_equal(part, "all") || strstr(own, part);
}

/* `wanted` is NULL for the main ones. Returns how many it removed. */
static size_t filter_settings(json_t *settings, const char *wanted)
{
    size_t before = json_object_size(settings);
    const char *name;
    json_t *value;
    void *next;
    json_object_foreach_safe (settings, next, name, value)
        if (!is_wanted(name, wanted))
            json_object_del(settings, name);
    return before - json_object_size(settings);
}

typedef enum { PART_HOST, PART_VULNERABILITY, PART_SERVER, PART_SETTING, PARTS } Part;

static const char *const part_names[PARTS] = {"host", "vulnerability", "server", "setting"};

static bool is_for_terminal(Format format)
{
    return format == FORMAT_TEXT && terminal_width(stdout) > 0;
}

static Table *add_table(Document *document, const char *name, bool is_flat)
{
    Table *table = document_table(document);
    const char *columns[] = {"part", name, "cves", "status", "value"};
    for (size_t i = is_flat ? 0 : 1; i < G_N_ELEMENTS(columns); i++)
        table_column(table, ALIGN_LEFT, "%s", columns[i]);
    return table;
}

static void add_row(Table *table, Part part, const char *name, const json_t *value, Format format)
{
    bool is_flat = format == FORMAT_CSV;
    /* The status only sums up the value, which needs the room more. */
    bool has_status = part == PART_VULNERABILITY && !is_for_terminal(format);
    const char *text = json_string_value(value);
    const char *cves = part == PART_VULNERABILITY ? vulnerability_cves(name) : NULL;
    if (is_flat)
        table_text(table, "%s", part_names[part]);
    table_text(table, "%s", name);
    table_text(table, "%s", cves ? cves : "");
    table_text(table, "%s", has_status ? vulnerability_status(text) : "");
    if (json_is_integer(value) && !is_flat && g_str_has_suffix(name, "_bytes"))
        table_text(table, "%" JSON_INTEGER_FORMAT " (%s)", json_integer_value(value),
                   units_size((uint64_t)json_integer_value(value)).text);
    else if (json_is_integer(value))
        table_text(table, "%" JSON_INTEGER_FORMAT, json_integer_value(value));
    else
        table_text(table, "%s",
                   text                ? text
                   : is_flat           ? ""
                   : part == PART_HOST ? "unknown"
                                       : "none");
}

static void print_facts(json_t *facts, size_t left_out, Format format)
{
    json_t *server = json_object_get(facts, "server");
    json_t *parts[PARTS] = {facts, json_object_get(facts, "vulnerabilities"), server,
                            json_object_get(server, "settings")};
    bool is_flat = format == FORMAT_CSV;
    g_autoptr(Document) document = document_new();
    Table *table = is_flat ? add_table(document, "name", true) : NULL;
    for (Part part = 0; part < PARTS; part++) {
        if (!is_flat && json_object_size(parts[part]))
            table = add_table(document, part_names[part], false);
        FOR_EACH_MEMBER (name, value, parts[part])
            if (!json_is_object(value) && !json_is_array(value))
                add_row(table, part, name, value, format);
    }
    if (left_out > 0)
        document_line(document,
                      "%zu more settings are not shown. List them with --settings all, or with a "
                      "part of a name, such as --settings log.",
                      left_out);
    document_print(document, format);
}

static Status run_host(const Arguments *arguments, GError **error)
{
    if (flags_has(arguments->flags, "settings") && arguments->word_count == 0) {
        error_usage(error, "--settings needs the URL of a server");
        return STATUS_USAGE;
    }
    g_autoptr(json_t) facts =
        gather(arguments->words[0], flags_text(arguments->flags, "server-shell"), error);
    if (!facts)
        return STATUS_FAILED;
    Format format = command_format(arguments);
    const char *wanted = flags_text(arguments->flags, "settings");
    json_t *settings = json_object_get(json_object_get(facts, "server"), "settings");
    bool is_brief = !wanted && is_for_terminal(format);
    size_t left_out = wanted || is_brief ? filter_settings(settings, wanted) : 0;
    if (wanted && json_object_size(settings) == 0)
        notice_warn("--settings: no setting has '%s' in its name", wanted);
    if (format == FORMAT_JSON)
        document_print_json(facts);
    else
        print_facts(facts, is_brief ? left_out : 0, format);
    return STATUS_OK;
}

const Command command_host = {
    .name = "host",
    .words = "[URL]",
    .summary = "print a host's kernel and mitigations, and a server's settings",
    .example = "mysql://bench@db1/sbtest --server-shell 'ssh db1'",
    .max_words = 1,
    .options = {options},
    .formats = COMMAND_FORMATS,
    .takes_sandboxes = true,
    .run = run_host,
};
