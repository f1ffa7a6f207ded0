/* --boot-flags: more words on the command line of the server's kernel. */
#include "base/strv.h"
#include "base/text.h"
#include "host/mitigations.h"
#include "target/axis.h"

#define EACH_MITIGATION "each-mitigation"
#define VULNERABILITIES "/sys/devices/system/cpu/vulnerabilities"

static bool parse(Axis *axis, const char *text, GError **error)
{
    axis->needs_facts = g_str_equal(text, EACH_MITIGATION);
    if (!axis_parse_list(axis, axis->needs_facts ? "''" : text, error))
        return false;
    for (char **value = axis->values; *value; value++)
        if (text_nearest(*value, (const char *const[]){EACH_MITIGATION, NULL}))
            return error_usage(
                error, "--boot-flags: '%s' is no boot flag: give " EACH_MITIGATION " by itself",
                *value);
    return true;
}

static void place(G_GNUC_UNUSED const Axis *axis, const char *value,
                  G_GNUC_UNUSED double data_bytes, Cell *cell)
{
    cell->boot_flags = g_strdup(value);
}

static bool list_values(Axis *axis, const GPtrArray *all_facts, GError **error)
{
    g_auto(GStrv) flags = mitigations_list_flags(all_facts);
    if (!*flags)
        return error_failed(error, "--boot-flags " EACH_MITIGATION ": " VULNERABILITIES
                                   " shows no mitigation that is on and that a flag turns off");
    g_autoptr(GStrvBuilder) values = g_strv_builder_new();
    g_strv_builder_add(values, "");
    strv_add_all(values, (const char *const *)flags);
    g_strv_builder_add(values, MITIGATIONS_ALL_OFF);
    g_strfreev(axis->values);
    axis->values = g_strv_builder_end(values);
    return true;
}

/* Whether the line has that word or, with `any_value`, another value under its name. */
static bool has_word(const char *line, const char *word, bool any_value)
{
    int length = any_value ? (int)strcspn(word, "=") : (int)strlen(word);
    g_autofree char *text = g_regex_escape_string(word, length);
    g_autofree char *pattern = g_strdup_printf("(^| )%s(%s |$)", text, any_value ? "=|" : "");
    return !*word || g_regex_match_simple(pattern, line, G_REGEX_RAW, 0);
}

/* A flag that stays from another value would make the two the same. */
static bool check_cmdline(const Axis *axis, const Target *target, const char *cmdline,
                          GError **error)
{
    const char *own = target->boot_flags;
    for (char **value = axis->values; *value; value++) {
        g_auto(GStrv) words = g_strsplit(*value, " ", -1);
        for (char **word = words; *word; word++) {
            bool is_there = has_word(cmdline, *word, false);
            if (!is_there && g_str_equal(*value, own))
                return error_failed(
                    error, "--boot-flags: the kernel came up without '%s': %s", *word,
                    target->hooks[HOOK_BOOT] ? "--boot must add $LOADLINE_BOOT_FLAGS to its flags"
                                             : "its command line is too long");
            if (is_there && !has_word(own, *word, true))
                return error_failed(error,
                                    "--boot-flags: the kernel has '%s' also in the boot for '%s', "
                                    "so there is nothing to compare: remove it from its own flags",
                                    *word, own);
        }
    }
    return true;
}

static void note_mitigations(const Axis *axis, Run *run, const char *flags, const json_t *facts)
{
    g_autofree char *changed = mitigations_list_changed(run_host_facts(run), facts);
    g_autofree char *unknown = mitigations_list_unknown(facts);
    if (!*changed && !g_str_equal(flags, axis->values[0]))
        run_note(run, "Booting with '%s' changed no line under " VULNERABILITIES ".", flags);
    if (!axis->needs_facts)
        return;
    json_object_set_new(run->plan, RUN_EACH_MITIGATION, json_true());
    if (strchr(changed, ',') && !g_str_equal(flags, MITIGATIONS_ALL_OFF))
        run_note(run, "Booting with '%s' changed %s, %s.", flags, changed,
                 strchr(flags, ' ') ? "which can only be turned off together"
                                    : "so its cost is that of them together");
    if (*unknown && !*flags)
        run_note(run, "loadline knows no flag that turns off only the mitigation of %s.", unknown);
}

static bool check_boot(const Axis *axis, const Target *target, const json_t *facts, GError **error)
{
    const char *cmdline = json_get_text(facts, "cmdline");
    if (!check_cmdline(axis, target, cmdline ? cmdline : "", error))
        return false;
    note_mitigations(axis, target->run, target->boot_flags, facts);
    return true;
}

const AxisOps axis_boot_flags = {
    .flag = "boot-flags",
    .cost = COST_BOOT,
    .parse = parse,
    .place = place,
    .list_values = list_values,
    .check_boot = check_boot,
};
