#include "sandbox/options.h"

#include "base/clock.h"
#include "base/cpus.h"
#include "base/strv.h"
#include "base/tax.h"
#include "base/text.h"
#include "base/units.h"
#include "sandbox_recipe.h"

#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    MAX_SETTINGS_BYTES = 1 << 20,
    MAX_BOOT_FLAGS_BYTES = 1900, /* with ours, within the 2048 at which x86 cuts them off */
    MAX_VCPUS = 255,
    MIN_GUEST_BYTES = 128 << 20,
    DEFAULT_GUEST_BYTES = 1 << 30,
};

#define DEFAULT_BOOT_TIMEOUT_NS (300 * NS_PER_S)

static bool parse_cpus(SandboxOptions *options, const char *text, GError **error)
{
    options->is_pinned = cpus_parse(text, &options->cpus, error);
    return options->is_pinned;
}

static bool parse_tax(SandboxOptions *options, const char *text, GError **error)
{
    guint64 level;
    if (!g_ascii_string_to_unsigned(text, 10, 0, TAX_MAX_LEVEL, &level, NULL))
        return error_usage(error, "'%s' is not a level from 0 to %d", text, TAX_MAX_LEVEL);
    options->syscall_tax = (unsigned)level;
    return true;
}

static bool parse_settings(SandboxOptions *options, const char *path, GError **error)
{
    options->settings = text_read_file(path, MAX_SETTINGS_BYTES, error);
    return options->settings != NULL;
}

static bool parse_program(SandboxOptions *options, const char *path, GError **error)
{
    options->program = g_canonicalize_filename(path, NULL);
    return (*path && access(path, X_OK) == 0) ||
           error_usage(error, "'%s' is neither an executable program nor a folder", path);
}

static bool parse_kernel(SandboxOptions *options, const char *path, GError **error)
{
    options->guest.kernel = g_canonicalize_filename(path, NULL);
    return (*path && access(path, F_OK) == 0) || error_usage(error, "'%s' does not exist", path);
}

static bool parse_append(SandboxOptions *options, const char *flags, GError **error)
{
    options->guest.append = g_strdup(flags);
    return strlen(flags) <= MAX_BOOT_FLAGS_BYTES ||
           error_usage(error, "boot flags may have %d bytes at most", MAX_BOOT_FLAGS_BYTES);
}

static bool parse_accel(SandboxOptions *options, const char *text, GError **error)
{
    for (Accelerator each = 0; guest_accelerator_names[each]; each++) {
        options->guest.accelerator = each;
        if (g_ascii_strcasecmp(text, guest_accelerator_names[each]) == 0)
            return true;
    }
    return text_unknown(error, "accelerator", text, guest_accelerator_names);
}

static bool parse_vcpus(SandboxOptions *options, const char *text, GError **error)
{
    guint64 count;
    if (!g_ascii_string_to_unsigned(text, 10, 1, MAX_VCPUS, &count, NULL))
        return error_usage(error, "'%s' is not a number from 1 to %d", text, MAX_VCPUS);
    options->guest.vcpus = (unsigned)count;
    return true;
}

static bool parse_memory(SandboxOptions *options, const char *text, GError **error)
{
    return units_parse_size(text, &options->guest.memory_bytes, error) &&
           (options->guest.memory_bytes >= MIN_GUEST_BYTES ||
            error_usage(error, "a guest needs at least %s", units_size(MIN_GUEST_BYTES).text));
}

static bool parse_cpu_model(SandboxOptions *options, const char *name, GError **error)
{
    options->guest.cpu_model = g_strdup(name);
    return *name || error_usage(error, "give one that `qemu-system-x86_64 -cpu help` lists");
}

static bool parse_boot_timeout(SandboxOptions *options, const char *text, GError **error)
{
    return units_parse_duration(text, &options->guest.boot_timeout_ns, error);
}

static const struct {
    const char *name;
    bool (*parse)(SandboxOptions *options, const char *text, GError **error);
    bool needs_kernel;
} OPTIONS[] = {
    {"cpus", parse_cpus},
    {"syscall-tax", parse_tax},
    {"settings", parse_settings},
    {"program", parse_program},
    {"kernel", parse_kernel},
    {"append", parse_append, true},
    {"accel", parse_accel, true},
    {"vcpus", parse_vcpus, true},
    {"memory", parse_memory, true},
    {"cpu-model", parse_cpu_model, true},
    {"boot-timeout", parse_boot_timeout, true},
};

static bool check_together(const SandboxOptions *options, const bool *seen, GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(OPTIONS); i++)
        if (seen[i] && OPTIONS[i].needs_kernel && !options->guest.kernel)
            return error_usage(error, "the sandbox option %s needs kernel=PATH", OPTIONS[i].name);
    return !options->guest.kernel || !options->syscall_tax ||
           error_usage(error, "syscall-tax imitates a kernel patch, and cannot go with kernel=");
}

static bool parse_query(SandboxOptions *options, const char *query, GError **error)
{
    GUriParamsIter params;
    g_uri_params_iter_init(&params, query, -1, "&", G_URI_PARAMS_NONE);
    bool seen[G_N_ELEMENTS(OPTIONS)] = {false};
    const char *names[G_N_ELEMENTS(OPTIONS) + 1] = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(OPTIONS); i++)
        names[i] = OPTIONS[i].name;
    for (;;) {
        g_autofree char *name = NULL;
        g_autofree char *text = NULL;
        g_autoptr(GError) malformed = NULL;
        if (!g_uri_params_iter_next(&params, &name, &text, &malformed))
            return !malformed
                       ? check_together(options, seen, error)
                       : error_usage(error,
                                     "a sandbox's options are written ?NAME=VALUE&NAME=VALUE, "
                                     "which '%s' is not",
                                     query);
        size_t i = 0;
        while (i < G_N_ELEMENTS(seen) && g_ascii_strcasecmp(names[i], name) != 0)
            i++;
        if (i == G_N_ELEMENTS(seen))
            return text_unknown(error, "sandbox option", name, names);
        if (seen[i])
            return error_usage(error, "the sandbox option %s is given twice", name);
        seen[i] = true;
        if (!OPTIONS[i].parse(options, text, error)) {
            g_prefix_error(error, "sandbox option %s: ", name);
            return false;
        }
    }
}

bool sandbox_options_parse(SandboxOptions *options, const char *url, GError **error)
{
    const char *name = url + strlen(SANDBOX_SCHEME);
    name += strspn(name, "/");
    size_t length = strcspn(name, "?");
    if (length == 0 || strcspn(name, ":@/") < length)
        return error_usage(
            error,
            "a sandbox takes a driver's name and no host or login, as in " SANDBOX_SCHEME "%s",
            driver_all()[0]->name);
    options->guest = (GuestOptions){.vcpus = 1,
                                    .memory_bytes = DEFAULT_GUEST_BYTES,
                                    .boot_timeout_ns = DEFAULT_BOOT_TIMEOUT_NS};
    options->name = g_ascii_strdown(name, (gssize)length);
    options->driver = driver_find(options->name, error);
    return options->driver && (!name[length] || parse_query(options, name + length + 1, error));
}

void sandbox_options_clear(SandboxOptions *options)
{
    g_free(options->name);
    g_free(options->settings);
    g_free(options->program);
    g_free(options->guest.kernel);
    g_free(options->guest.append);
    g_free(options->guest.cpu_model);
}

static int newest_first(const void *a, const void *b)
{
    return strverscmp(*(char *const *)b, *(char *const *)a);
}

/* PATH, then where packages put servers: sbin is on few users' PATH, and PostgreSQL on none. */
static GStrv search_folders(const DriverSandbox *recipe)
{
    g_autoptr(GStrvBuilder) folders = g_strv_builder_new();
    g_auto(GStrv) path = g_strsplit(g_getenv("PATH") ? g_getenv("PATH") : "", ":", 0);
    strv_add_all(folders, (const char **)path);
    glob_t places;
    if (glob(recipe->places, GLOB_BRACE, NULL, &places) == 0) {
        qsort(places.gl_pathv, places.gl_pathc, sizeof(char *), newest_first);
        strv_add_all(folders, (const char **)places.gl_pathv);
    }
    globfree(&places);
    return g_strv_builder_end(folders);
}

static bool is_script(const char *path)
{
    char start[3] = "";
    FILE *file = fopen(path, "rbe");
    bool is_read = file && fgets(start, sizeof start, file);
    if (file)
        fclose(file);
    return is_read && g_str_equal(start, "#!");
}

static char *find_program(char **folders, const char *const *programs, const char *prefix,
                          const char *except)
{
    for (char **folder = folders; *folder; folder++) {
        for (const char *const *program = programs; *program; program++) {
            g_autofree char *path = g_build_filename(*folder, *program, NULL);
            if (g_str_has_prefix(*program, prefix) && g_file_test(path, G_FILE_TEST_IS_REGULAR) &&
                access(path, X_OK) == 0 && g_strcmp0(path, except) != 0)
                return g_canonicalize_filename(path, NULL);
        }
    }
    return NULL;
}

/* An alias that names one product prefers it to whichever comes first. */
static char *find_server(const SandboxOptions *options, char **folders, const char *except)
{
    const char *const *programs = options->driver->sandbox->programs;
    bool is_alias = !g_str_equal(options->name, options->driver->name);
    char *path = is_alias ? find_program(folders, programs, options->name, except) : NULL;
    return path ? path : find_program(folders, programs, "", except);
}

char *sandbox_options_find_wrapped(const SandboxOptions *options, const char *program)
{
    if (!options->program || !is_script(program))
        return g_strdup(program);
    g_autofree char *beside = g_path_get_dirname(program);
    g_auto(GStrv) folders = search_folders(options->driver->sandbox);
    char *path = find_server(options, (char *[]){beside, NULL}, program);
    if (!path)
        path = find_server(options, folders, program);
    return path ? path : g_strdup(program);
}

char *sandbox_options_find_server(const SandboxOptions *options, GError **error)
{
    const DriverSandbox *recipe = options->driver->sandbox;
    if (options->program && !g_file_test(options->program, G_FILE_TEST_IS_DIR))
        return g_strdup(options->program);
    g_auto(GStrv) folders =
        options->program ? g_strdupv((char *[]){options->program, NULL}) : search_folders(recipe);
    char *path = find_server(options, folders, NULL);
    if (!path && options->program)
        (void)error_failed(error, "program=: %s holds no %s", options->program,
                           recipe->programs[0]);
    else if (!path)
        (void)error_failed(error, "%s is not installed: install the package %s, or put it on PATH",
                           recipe->programs[0], recipe->package);
    return path;
}
