#include "host/kernel_build.h"

#include "host/host.h"

#include <string.h>

#define PREFIX "CONFIG_"
#define NOT_SET " is not set"
#define BUILD_ID ", build id "
#define PATCHES ", live patches "

char *kernel_build_describe(const char *stamp, const char *id, const char *patches)
{
    return g_strconcat(stamp, *id ? BUILD_ID : "", id, *patches ? PATCHES : "", patches, NULL);
}

bool kernel_build_has_id(const char *build)
{
    return build && strstr(build, BUILD_ID);
}

bool kernel_build_is_patched(const char *build)
{
    return build && strstr(build, PATCHES);
}

static bool is_stamp_of(const char *stamp, const char *build)
{
    return stamp && !kernel_build_has_id(stamp) && kernel_build_has_id(build) &&
           g_str_has_prefix(build, stamp) && g_str_has_prefix(build + strlen(stamp), BUILD_ID);
}

bool kernel_build_agrees(const char *one, const char *other)
{
    return g_strcmp0(one, other) == 0 || is_stamp_of(one, other) || is_stamp_of(other, one);
}

bool kernel_build_read(const char *shell, json_t *facts, GError **error)
{
    static const char script[] = "{ gzip -dc </proc/config.gz || "
                                 "cat \"/boot/config-$(uname -r)\"; } 2>/dev/null; true";
    g_autofree char *text = host_run(shell, script, HOST_FACTS_TIMEOUT_NS, error);
    if (!text)
        return false;
    kernel_build_add_config(facts, text);
    return true;
}

void kernel_build_add_config(json_t *facts, const char *config)
{
    g_autoptr(GString) options = g_string_new(NULL);
    g_auto(GStrv) lines = g_strsplit(config, "\n", -1);
    for (char **line = lines; *line; line++) {
        g_strchomp(*line);
        if (g_str_has_prefix(*line, PREFIX) && strchr(*line, '=')) {
            g_string_append_printf(options, "%s\n", *line + strlen(PREFIX));
        } else if (g_str_has_prefix(*line, "# " PREFIX) && g_str_has_suffix(*line, NOT_SET)) {
            const char *name = *line + strlen("# " PREFIX);
            g_string_append_printf(options, "%.*s=n\n", (int)strcspn(name, " "), name);
        }
    }
    if (options->len == 0)
        return;
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, options->str, -1);
    json_object_set_new(facts, KERNEL_CONFIG_DIGEST, json_string(digest));
    json_object_set_new(facts, KERNEL_CONFIG, json_text(options->str));
}

json_t *kernel_build_options(const json_t *facts)
{
    json_t *options = json_object();
    const char *config = json_get_text(facts, KERNEL_CONFIG);
    g_auto(GStrv) lines = g_strsplit(config ? config : "", "\n", -1);
    for (char **line = lines; *line; line++) {
        g_auto(GStrv) parts = g_strsplit(*line, "=", 2);
        if (!parts[0] || !parts[1])
            continue;
        g_autofree char *name = g_strconcat(PREFIX, parts[0], NULL);
        json_object_set_new(options, name, json_string(parts[1]));
    }
    return options;
}
