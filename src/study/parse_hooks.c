/* The hooks of each target: from the flags, and from the stored run that it repeats. */
#include "base/notice.h"
#include "base/process.h"
#include "base/text.h"
#include "study/parse.h"

#include <inttypes.h>

/* One this short, such as "bench", is likely to be in a hook as a user's or a host's name. */
enum { SHORT_PASSWORD = 7 };

/* In a run's `local`: its --restart chose which server was measured. */
#define OWN_RESTART "own_restart"

#define NO_HOOK "none"
#define SECRET_HOOK "a command that is not stored"

Target *parse_find_labelled(const GPtrArray *targets, const char *label)
{
    for (guint i = 0; i < targets->len; i++)
        if (g_strcmp0(((const Target *)targets->pdata[i])->label, label) == 0)
            return targets->pdata[i];
    return NULL;
}

/* The shell would take a mistyped label for an assignment. With one URL a label is needless, so a
 * name in capitals is taken for a variable. */
static bool check_no_label(const GPtrArray *targets, Hook hook, const char *word, GError **error)
{
    if (!g_regex_match_simple("^[\\w.+-]+\\z", word, G_REGEX_RAW, 0) ||
        (targets->len == 1 && g_regex_match_simple("^[A-Z_][A-Z0-9_]*\\z", word, G_REGEX_RAW, 0)))
        return true;
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    FOR_EACH (const Target, target, targets)
        if (target->label)
            g_strv_builder_add(builder, target->label);
    g_auto(GStrv) labels = g_strv_builder_end(builder);
    g_autoptr(GError) unknown = NULL;
    text_unknown(&unknown, "label", word, (const char *const *)labels);
    return error_usage(error,
                       "--%s: %s\nTo set a variable for the command, write 'env %s=VALUE CMD'.",
                       hook_flags[hook], unknown->message, word);
}

static const char *host_of(const Target *target)
{
    return target->ops->is_disposable ? "" : target->endpoint->hosts[0].name;
}

/* A hook without a label is used for every target. That is refused unless they share a host, as
 * one host's facts would be recorded as another's. */
static bool read_hook(const GPtrArray *targets, Hook hook, const char *text, GError **error)
{
    const char *equals = strchr(text, '=');
    g_autofree char *word = equals ? g_strndup(text, (gsize)(equals - text)) : NULL;
    const Target *named = word ? parse_find_labelled(targets, word) : NULL;
    if (word && !named && !check_no_label(targets, hook, word, error))
        return false;
    const char *command = named ? equals + 1 : text;
    if (!command[strspn(command, " \t")])
        return error_usage(error, "--%s needs a command", hook_flags[hook]);
    FOR_EACH (Target, target, targets) {
        if (!named && !g_str_equal(host_of(target), host_of(targets->pdata[0])))
            return error_usage(error,
                               "--%s: the URLs name different hosts: write LABEL=CMD for each",
                               hook_flags[hook]);
        if (!named || named == target)
            target_set_hook(target, hook, command);
    }
    return true;
}

bool parse_hooks(const GPtrArray *targets, const json_t *flags, GError **error)
{
    for (Hook hook = 0; hook < HOOKS; hook++) {
        size_t i;
        const json_t *text;
        json_array_foreach (json_object_get(flags, hook_flags[hook]), i, text)
            if (!read_hook(targets, hook, json_string_value(text), error))
                return false;
    }
    return true;
}

bool parse_stored_hooks(Target *target, const Run *run, bool is_resumed, GError **error)
{
    const char *address = json_get_text(run->local, "address");
    bool is_same_server = g_strcmp0(target->address, address) == 0;
    for (Hook hook = 0; hook < HOOKS; hook++) {
        const char *flag = hook_flags[hook], *stored = json_get_text(run->local, flag);
        /* --like must not bring an earlier run's kernel or build back. */
        bool chooses_side =
            hook == HOOK_BOOT || (hook == HOOK_RESTART && json_object_get(run->local, OWN_RESTART));
        if (target->hooks[hook] || (chooses_side && !is_resumed))
            continue;
        const char *had = json_get_text(json_object_get(run->plan, "options"), flag);
        if (is_same_server && stored)
            target_set_hook(target, hook, stored);
        else if (is_same_server ? json_object_get(run->local, flag) != NULL
                                : !address && had && !g_str_equal(had, NO_HOOK))
            return error_usage(
                error, "run %" PRId64 " had a --%s that is not stored, as %s: give it again",
                run->id, flag, address ? "it seemed to hold a password" : "the run was imported");
    }
    return true;
}

bool parse_own_restart(Study *study, Target *target, GError **error)
{
    const char *hook = target->hooks[HOOK_RESTART];
    bool is_own = hook && target->plan->axes->len == 0;
    for (guint i = 0; i < study->targets->len; i++) {
        const Target *other = study_target(study, i);
        if (!g_str_equal(other->address, target->address) || !other->hooks[HOOK_RESTART])
            continue;
        if (!hook)
            return error_usage(error, "--restart for one side would change the other side's server "
                                      "too: give each a --restart LABEL=CMD");
        is_own |= !g_str_equal(hook, other->hooks[HOOK_RESTART]);
    }
    if (is_own) {
        target->running = &study->running;
        json_object_set_new(target->run->local, OWN_RESTART, json_true());
    }
    return true;
}

static bool holds_password(const Target *target, const char *command)
{
    const char *password = target->ops->is_disposable ? NULL : target->endpoint->password;
    return process_holds_secret(command) ||
           (password && strlen(password) > SHORT_PASSWORD && strstr(command, password));
}

/* Enough to tell two commands apart, and too little to find out what one says. */
static json_t *name_command(const char *command)
{
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, command, -1);
    return json_sprintf("command %.4s", digest);
}

void parse_record_hooks(const Target *target)
{
    Run *run = target->run;
    json_t *options = json_copy(json_object_get(run->plan, "options"));
    json_object_set_new(run->plan, "options", options);
    for (Hook hook = 0; hook < HOOKS; hook++) {
        const char *flag = hook_flags[hook], *command = target->hooks[hook];
        bool is_secret = command && holds_password(target, command);
        if (is_secret)
            notice_warn(
                "--%s seems to hold a password and is not stored: give it again with --like "
                "or --resume",
                flag);
        if (command)
            json_object_set_new(run->local, flag, json_text(is_secret ? NULL : command));
        /* The sides of a comparison are meant to differ in how they are reached and booted. */
        if (hook != HOOK_SHELL && hook != HOOK_BOOT)
            json_object_set_new(options, flag,
                                command && !is_secret
                                    ? name_command(command)
                                    : json_string(command ? SECRET_HOOK : NO_HOOK));
    }
}
