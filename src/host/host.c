#include "host/host.h"

#include "base/process.h"
#include "base/strv.h"
#include "host/kernel_build.h"
#include "host/proc.h"

#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

#define CPU "/sys/devices/system/cpu/"
#define NOTES "/sys/kernel/notes"
#define MODULES "/sys/module"
#define MODULE_ID "/notes/.note.gnu.build-id"
#define FILES                                                                                      \
    "/proc/sys/kernel/random/boot_id /proc/cmdline /proc/cpuinfo /proc/meminfo " CPU               \
    "smt/control " CPU                                                                             \
    "cpu0/cpufreq/scaling_governor /sys/kernel/mm/transparent_hugepage/enabled "                   \
    "/sys/devices/system/clocksource/clocksource0/current_clocksource /sys/hypervisor/type "       \
    "/sys/class/dmi/id/sys_vendor /sys/kernel/livepatch/*/enabled " CPU "vulnerabilities/*"

/* Each line comes as SOURCE:TEXT, which is how grep prints several files. */
static const char facts_script[] =
    "echo \"hostname:$(uname -n)\"; echo \"kernel:$(uname -r)\"; echo \"build:$(uname -v)\"; "
    "sh -c 'grep -s . " FILES "'; echo notes: $(od -An -v -tx1 " NOTES " 2>/dev/null); "
    "(cd " MODULES " && cksum *" MODULE_ID ") 2>/dev/null; true";

static uint32_t add_to_crc(uint32_t crc, uint8_t byte)
{
    crc ^= (uint32_t)byte << 24;
    for (int bit = 0; bit < 8; bit++)
        crc = crc << 1 ^ (crc >> 31 ? 0x04c11db7 : 0);
    return crc;
}

/* As cksum prints it, which GLib cannot: the CRC of the bytes and then of their number. */
static uint32_t posix_checksum(const char *bytes, size_t length)
{
    uint32_t crc = 0;
    for (size_t i = 0; i < length; i++)
        crc = add_to_crc(crc, (uint8_t)bytes[i]);
    for (; length > 0; length >>= 8)
        crc = add_to_crc(crc, (uint8_t)length);
    return ~crc;
}

/* What that script would print on this host. */
static char *read_facts_here(void)
{
    struct utsname names;
    uname(&names);
    g_autofree char *lines = proc_grep_here(".", FILES);
    GString *text = g_string_new(NULL);
    g_string_printf(text, "hostname:%s\nkernel:%s\nbuild:%s\n%snotes:", names.nodename,
                    names.release, names.version, lines);
    g_autofree char *notes = NULL;
    gsize length;
    g_file_get_contents(NOTES, &notes, &length, NULL);
    for (gsize i = 0; i < length; i++)
        g_string_append_printf(text, " %02x", (uint8_t)notes[i]);
    g_autoptr(GDir) modules = g_dir_open(MODULES, 0, NULL);
    for (const char *name; modules && (name = g_dir_read_name(modules));) {
        g_autofree char *path = g_strconcat(MODULES "/", name, MODULE_ID, NULL);
        g_autofree char *id = NULL;
        if (g_file_get_contents(path, &id, &length, NULL))
            g_string_append_printf(text, "\n%u %zu %s" MODULE_ID, posix_checksum(id, length),
                                   length, name);
    }
    return g_string_free(text, FALSE);
}

/* What finds each fact in the script's output. Of several for one fact, the first to match wins. */
static const struct {
    const char *key;
    const char *pattern;
} text_facts[] = {
    {"hostname", "^hostname:(.+)"},
    {"kernel", "^kernel:(.+)"},
    {KERNEL_BUILD, "^build:(.+)"},
    {"boot_id", "^\\S*/boot_id:(.+)"},
    {"cmdline", "^\\S*/cmdline:(.+)"},
    {"cpu_model", "^\\S*/cpuinfo:(?:model name|cpu|uarch)\\h*: (.+)"},
    {"cpu_model", "^\\S*/cpuinfo:(CPU part.+)"},
    {"microcode", "^\\S*/cpuinfo:microcode\\h*: (.+)"},
    {"smt", "^\\S*/smt/control:(.+)"},
    {"governor", "^\\S*/scaling_governor:(.+)"},
    {"transparent_hugepages", "^\\S*/transparent_hugepage/enabled:.*\\[(.+)\\]"},
    {"clocksource", "^\\S*/current_clocksource:(.+)"},
    {"hypervisor", "^\\S*/hypervisor/type:(.+)"},
};

static char *find(const char *pattern, const char *text)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_MULTILINE | G_REGEX_OPTIMIZE, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(regex, text, 0, &match))
        return NULL;
    return g_strstrip(g_strdelimit(g_match_info_fetch(match, 1), "\t", ' '));
}

/* Only x86 says whether it is a guest. The firmware's vendor is the nearest thing to a name. */
static json_t *guess_hypervisor(const char *text)
{
    g_autofree char *flags = find("^\\S*/cpuinfo:flags\\h*:(.+)", text);
    if (!flags)
        return json_null();
    if (!strstr(flags, "hypervisor"))
        return json_string("none");
    g_autofree char *vendor = find("^\\S*/sys_vendor:(.+)", text);
    return json_text(vendor ? vendor : "unnamed");
}

/* The build id is the ELF note of type 3, in either byte order, that is named GNU. Its first eight
 * bytes are enough. */
static json_t *describe_build(const char *text, const char *stamp, const char *patches)
{
    g_autofree char *bytes =
        find("^notes:.* (?:03 00 00 00|00 00 00 03) 47 4e 55 00((?: \\w\\w){8})", text);
    g_autoptr(GString) id = g_string_new(bytes);
    g_string_replace(id, " ", "", 0);
    g_autofree char *build = stamp ? kernel_build_describe(stamp, id->str, patches) : NULL;
    return json_text(build);
}

/* From a line of cksum's: the sum, the size and the path. */
static void add_module(json_t *modules, const char *line)
{
    g_auto(GStrv) words = g_strsplit_set(line, " /", 4);
    if (g_strv_length(words) == 4)
        json_object_set_new(modules, words[2], json_text(words[0]));
}

static json_t *parse_facts(const char *text)
{
    json_t *facts = json_object();
    for (size_t i = 0; i < G_N_ELEMENTS(text_facts); i++) {
        g_autofree char *value = find(text_facts[i].pattern, text);
        if (!json_get_text(facts, text_facts[i].key))
            json_object_set_new(facts, text_facts[i].key, json_text(value));
    }
    if (!json_get_text(facts, "hypervisor"))
        json_object_set_new(facts, "hypervisor", guess_hypervisor(text));

    g_autoptr(json_t) vulnerabilities = json_object();
    g_autoptr(json_t) modules = json_object();
    g_autoptr(GString) patches = g_string_new(NULL);
    json_int_t cpus = 0;
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (char **line = lines; *line; line++) {
        cpus += strstr(*line, "/cpuinfo:processor") != NULL;
        g_auto(GStrv) parts = g_strsplit(*line, ":", 2);
        if (**line && parts[1] && strstr(parts[0], "/vulnerabilities/"))
            json_object_set_new(vulnerabilities, strrchr(parts[0], '/') + 1, json_text(parts[1]));
        if (g_str_has_suffix(*line, MODULE_ID))
            add_module(modules, *line);
        g_autofree char *patch =
            g_str_has_suffix(*line, "/enabled:1") ? find("([^/]+)/enabled:1$", *line) : NULL;
        if (patch)
            g_string_append_printf(patches, "%s%s", patches->len ? " " : "", patch);
    }
    json_object_set_new(facts, KERNEL_BUILD,
                        describe_build(text, json_get_text(facts, KERNEL_BUILD), patches->str));
    g_autofree char *memory_kb = find("^\\S*/meminfo:MemTotal:\\h*(\\d{1,15}) kB", text);
    json_object_set_new(facts, "cpus", cpus ? json_integer(cpus) : json_null());
    json_object_set_new(facts, "memory_bytes",
                        memory_kb ? json_integer(strtoll(memory_kb, NULL, 10) * 1024)
                                  : json_null());
    json_object_set(facts, "vulnerabilities",
                    json_object_size(vulnerabilities) ? vulnerabilities : json_null());
    if (json_object_size(modules))
        json_object_set(facts, KERNEL_MODULES, modules);
    return facts;
}

json_t *host_facts(const char *shell, GError **error)
{
    return host_facts_within(shell, HOST_FACTS_TIMEOUT_NS, error);
}

json_t *host_facts_within(const char *shell, uint64_t timeout_ns, GError **error)
{
    g_autofree char *text =
        shell ? host_run(shell, facts_script, timeout_ns, error) : read_facts_here();
    return text ? parse_facts(text) : NULL;
}

json_t *host_facts_unknown(void)
{
    return parse_facts("");
}

char *host_run(const char *shell, const char *script, uint64_t timeout_ns, GError **error)
{
    g_auto(GStrv) words = NULL;
    g_autoptr(GError) problem = NULL;
    if (!g_shell_parse_argv(shell ? shell : "/bin/sh -c", NULL, &words, &problem)) {
        (void)error_usage(error, "--server-shell is no command, such as 'ssh db1': %s",
                          problem->code == G_SHELL_ERROR_EMPTY_STRING ? "it is empty"
                                                                      : "a quote is left open");
        return NULL;
    }
    /* Marks set the answer apart from what a login shell prints. They are not in the script's own
     * text, which a shell may echo. */
    static const char begin[] = "<loadline>", end[] = "</loadline>";
    g_autofree char *marked =
        g_strdup_printf("printf '<%%s>' loadline; (%s) && printf '</%%s>' loadline", script);
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    strv_add_all(builder, (const char **)words);
    g_strv_builder_add(builder, marked);
    g_auto(GStrv) argv = g_strv_builder_end(builder);

    Process process = {.argv = (const char *const *)argv,
                       .timeout_ns = timeout_ns,
                       .name = shell ? "--server-shell" : "sh"};
    g_auto(ProcessOutput) output = {0};
    if (!process_run(&process, &output, error))
        return NULL;
    const char *from = strstr(output.out, begin);
    const char *to = from ? g_strrstr(from, end) : NULL;
    if (!to) {
        g_autofree char *tail = process_output_tail(&output);
        (void)error_failed(error,
                           "%s did not run the script that it got as its last argument: use a "
                           "command such as 'ssh db1' or 'docker exec db sh -c'%s",
                           process.name, tail);
        return NULL;
    }
    from += strlen(begin);
    GString *answer = g_string_new_len(from, to - from);
    g_string_replace(answer, "\r\n", "\n", 0); /* from ssh -tt */
    return g_string_free(answer, FALSE);
}

char *host_run_sh(const char *shell, const char *script, uint64_t timeout_ns, GError **error)
{
    g_autofree char *quoted = g_shell_quote(script);
    g_autofree char *wrapped = g_strconcat("sh -c ", quoted, NULL);
    return host_run(shell, shell ? wrapped : script, timeout_ns, error);
}
