/* libFuzzer's entry: any bytes are refused with a message, or give a scenario that compiles and can
 * be run. scripts/fuzz builds it. */
#include "capture/capture.h"
#include "scenario/script.h"

#include <glib/gstdio.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check_scenario(const char *path, Server server)
{
    static const char *const drivers[] = {"mysql", "pgsql", "redis"};
    g_autoptr(GError) error = NULL;
    g_autoptr(Scenario) scenario =
        scenario_open(path, server == SERVER_REDIS ? DIALECT_COMMANDS : DIALECT_SQL, &error);
    g_assert_no_error(error);
    ProgramSetup setup = {drivers[server], server == SERVER_MYSQL,
                          .prepared = server != SERVER_REDIS, .connections = 1};
    g_autoptr(Program) program = program_compile(scenario, &setup, &error);
    g_assert_no_error(error);
    Script *script = script_new(program, &(ScriptSetup){.ordinals = 1});
    g_autoptr(GString) text = g_string_new(NULL);
    script_print(script, 20, text, &error);
    g_assert_no_error(error);
    script_free(script);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *folder = g_dir_make_tmp("capture-XXXXXX", NULL);
    g_autofree char *log = g_build_filename(folder, "log", NULL);
    g_autofree char *path = g_build_filename(folder, "scenario", NULL);
    g_file_set_contents_full(log, (const char *)data, (gssize)size, 0, 0600, NULL);

    g_autoptr(GError) error = NULL;
    g_autoptr(Traffic) traffic = traffic_new(8, 1);
    traffic->keeps_writes = size % 4;
    g_autoptr(Capture) capture =
        log_read(&traffic->log, log, &error) ? capture_new(traffic, &error) : NULL;
    g_assert(capture ? !error : error_status(error) == STATUS_USAGE);
    if (capture) {
        capture_write(capture, traffic, path, (char *[]){NULL}, false, &error);
        g_assert_no_error(error);
        check_scenario(path, traffic->log.format->server);
    }

    g_autoptr(GDir) files = g_dir_open(folder, 0, NULL);
    for (const char *name; (name = g_dir_read_name(files));) {
        g_autofree char *file = g_build_filename(folder, name, NULL);
        g_unlink(file);
    }
    g_rmdir(folder);
    return 0;
}
