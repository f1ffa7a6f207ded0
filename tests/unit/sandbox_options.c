#include "sandbox/options.h"
#include "sandbox_recipe.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static char *find(const char *name, const DriverSandbox *recipe, GError **error)
{
    g_autofree char *typed = g_strdup(name);
    const Driver driver = {.name = "shell", .sandbox = recipe};
    g_setenv("PATH", "/no/such/folder", true);
    return sandbox_options_find_server(&(SandboxOptions){&driver, typed}, error);
}

static void a_missing_server_names_its_package(void **state)
{
    (void)state;
    const DriverSandbox recipe = {(const char *const[]){"absentd", NULL}, "/bin", "absent-server"};
    g_autoptr(GError) error = NULL;
    assert_null(find("shell", &recipe, &error));
    assert_int_equal(error_status(error), STATUS_FAILED);
    assert_non_null(strstr(error->message, "install the package absent-server"));
}

static void a_server_is_found_off_path_and_an_alias_picks_its_own(void **state)
{
    (void)state;
    const DriverSandbox recipe = {(const char *const[]){"sh", "cat", NULL}, "/{nowhere,bin}"};
    g_autofree char *first = find("shell", &recipe, NULL);
    g_autofree char *named = find("cat", &recipe, NULL);
    g_autofree char *stand_in = find("other", &recipe, NULL);
    assert_string_equal(first, "/bin/sh");
    assert_string_equal(named, "/bin/cat");
    assert_string_equal(stand_in, "/bin/sh");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_missing_server_names_its_package),
        cmocka_unit_test(a_server_is_found_off_path_and_an_alias_picks_its_own),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
