#include "base/process.h"
#include "base/clock.h"
#include "host/counters.h"
#include "host/mitigations.h"

#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stddef.h>
#include <string.h>

#include <cmocka.h>
#include <glib/gstdio.h>

#define TIMEOUT_NS (60 * NS_PER_S)

static bool run_script(const char *script, const char *argument, uint64_t timeout_ns,
                       ProcessOutput *output, GError **error)
{
    Process process = {.argv = (const char *[]){"sh", "-c", script, argument, NULL},
                       .environment = (const char *[]){"EXTRA=a=b", NULL},
                       .timeout_ns = timeout_ns,
                       .name = "--hook"};
    return process_run(&process, output, error);
}

static void collects_both_streams_and_gives_no_input(void **state)
{
    (void)state;
    g_auto(ProcessOutput) output = {0};
    assert_true(run_script("cat; echo $EXTRA; printf 'x\\377' >&2; sleep 0.05", NULL, TIMEOUT_NS,
                           &output, NULL));
    assert_string_equal(output.out, "a=b\n");
    assert_string_equal(output.err, "x\xef\xbf\xbd");
    assert_in_range(output.elapsed_ns, 50 * NS_PER_MS, TIMEOUT_NS);
}

static void keeps_the_end_of_a_flood(void **state)
{
    (void)state;
    g_auto(ProcessOutput) output = {0};
    assert_true(run_script("yes | head -c 40000000; echo end", NULL, TIMEOUT_NS, &output, NULL));
    assert_int_equal(strlen(output.out), 16 << 20);
    assert_true(g_str_has_suffix(output.out, "y\nend\n"));
}

static void names_each_failure(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"echo a; echo b >&2; exit 7", "--hook failed with exit status 7; it printed:\na\nb"},
        {"kill -9 $$", "--hook was killed by signal 9 (Killed)"},
        {"kill -TTIN $$", "--hook asked a question on the terminal: make it run unattended"},
    };
    signal(SIGTTIN, SIG_DFL);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        assert_false(run_script(cases[i][0], NULL, TIMEOUT_NS, NULL, &error));
        assert_string_equal(error->message, cases[i][1]);
        assert_int_equal(error_status(error), STATUS_FAILED);
    }
}

static void kills_what_outstays_its_time(void **state)
{
    (void)state;
    g_autoptr(GError) error = NULL;
    assert_false(run_script("trap '' TERM; sleep 600", NULL, 200 * NS_PER_MS, NULL, &error));
    assert_true(g_str_has_prefix(error->message, "--hook timed out after 200ms"));
}

/* The daemon goes on only once process_run() has returned, and then writes to its old stdout. */
static void leaves_a_daemon_alive(void **state)
{
    (void)state;
    g_autofree char *folder = g_dir_make_tmp(NULL, NULL);
    g_autofree char *mark = g_build_filename(folder, "mark", NULL);
    assert_true(run_script("(until [ -e \"$0/mark\" ]; do sleep 0.01; done; "
                           "echo log && rm -r \"$0\") &",
                           folder, TIMEOUT_NS, NULL, NULL));
    assert_int_equal(g_mkdir(mark, 0700), 0);
    for (int i = 0; i < 6000 && g_file_test(folder, G_FILE_TEST_EXISTS); i++)
        g_usleep(10000);
    assert_false(g_file_test(folder, G_FILE_TEST_EXISTS));
}

static void host_counters_sum_the_kernels_fields(void **state)
{
    (void)state;
    const char *shell = "printf '<loadline>/proc/stat:cpu  100 200 300 400 500 600 700 800 9 9\\n"
                        "/proc/stat:ctxt 42\\n</loadline>%.0s'";
    g_autoptr(json_t) counters = host_counters(shell, TIMEOUT_NS, NULL);
    assert_float_equal(json_get_figure(counters, "cpu_user_s"), 3, 0);
    assert_float_equal(json_get_figure(counters, "cpu_system_s"), 16, 0);
    assert_float_equal(json_get_figure(counters, "cpu_idle_s"), 9, 0);
    assert_float_equal(json_get_figure(counters, "cpu_steal_s"), 8, 0);
    assert_float_equal(json_get_figure(counters, "context_switches"), 42, 0);

    g_autoptr(json_t) earlier = host_counters(NULL, TIMEOUT_NS, NULL);
    g_autoptr(json_t) later = host_counters("sh -c", TIMEOUT_NS, NULL);
    assert_true(json_get_figure(later, "context_switches") >
                json_get_figure(earlier, "context_switches"));
}

static void vulnerabilities_reduce_to_a_status(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"Not affected", "not affected"},
        {"Mitigation: Retpolines; BHI: Not affected", "mitigated"},
        {"Mitigation: Clear CPU buffers; SMT vulnerable", "mitigated"},
        {"KVM: Mitigation: VMX disabled", "mitigated"},
        {"Mitigation: None", "vulnerable"},
        {"Vulnerable: Minimal generic ASM retpoline", "vulnerable"},
        {"Processor vulnerable", "vulnerable"},
        {"Unknown: No mitigations", "unknown"},
        {NULL, "unknown"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_string_equal(vulnerability_status(cases[i][0]), cases[i][1]);
    assert_string_equal(vulnerability_of_cve("CVE-2018-3646"), "l1tf");
    assert_null(vulnerability_of_cve("CVE-2018-364"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(collects_both_streams_and_gives_no_input),
        cmocka_unit_test(keeps_the_end_of_a_flood),
        cmocka_unit_test(names_each_failure),
        cmocka_unit_test(kills_what_outstays_its_time),
        cmocka_unit_test(leaves_a_daemon_alive),
        cmocka_unit_test(host_counters_sum_the_kernels_fields),
        cmocka_unit_test(vulnerabilities_reduce_to_a_status),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
