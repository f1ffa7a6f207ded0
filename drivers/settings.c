#include "settings.h"

#include "base/clock.h"
#include "base/process.h"
#include "base/units.h"

static void setting_free(void *data)
{
    Setting *setting = data;
    g_free(setting->name);
    g_free(setting->value);
    g_free(setting);
}

GPtrArray *settings_new(void)
{
    return g_ptr_array_new_with_free_func(setting_free);
}

static double plain_number(const char *text)
{
    char *end;
    double number = g_ascii_strtod(text, &end);
    return *text && !*end && !text[strspn(text, "-.0123456789")] ? number : (double)NAN;
}

Setting *settings_add(GPtrArray *settings, const char *name, const char *value)
{
    Setting setting = {g_strdup(name), g_strdup(value), plain_number(value), .unit = 1};
    g_ptr_array_add(settings, g_memdup2(&setting, sizeof setting));
    return settings->pdata[settings->len - 1];
}

const Setting *settings_find(const GPtrArray *settings, const char *name)
{
    g_autofree char *wanted = g_strdelimit(g_strdup(name), "-", '_');
    FOR_EACH (const Setting, setting, settings) {
        g_autofree char *own = g_strdelimit(g_strdup(setting->name), "-", '_');
        if (g_ascii_strcasecmp(own, wanted) == 0)
            return setting;
    }
    return NULL;
}

/* 1, 0, or -1 for a text that is neither. */
static int truth(const char *text)
{
    static const char *const words[] = {"off", "on", "no", "yes", "false", "true", "0", "1"};
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
        if (g_ascii_strcasecmp(text, words[i]) == 0)
            return (int)(i % 2);
    return -1;
}

static bool is_near(double number, double other)
{
    return fabs(number - other) <= 1e-12 * fabs(number);
}

bool setting_equals(const Setting *setting, const char *text)
{
    if (g_ascii_strcasecmp(setting->value, text) == 0 ||
        (truth(text) >= 0 && truth(text) == truth(setting->value)))
        return true;
    if (!isnan(plain_number(text)))
        return is_near(setting->number, plain_number(text) * setting->unit);
    uint64_t whole;
    if (setting->is_time)
        return units_parse_duration(text, &whole, NULL) &&
               is_near(setting->number, clock_seconds(whole));
    /* To Redis, 1m is a million and 1mb is a mebibyte. */
    return (units_parse_size(text, &whole, NULL) && is_near(setting->number, (double)whole)) ||
           (units_parse_count(text, &whole, NULL) && is_near(setting->number, (double)whole));
}

/* Commands and connection strings count, as they often hold a password. */
static GRegex *secret_names(void)
{
    return g_regex_new("(?<!by)pass|secret|credential|conninfo|auth$|token$|salt$"
                       "|(?<!primary_)key$|[-_](pwd|cmd)$|_command$"
                       "|^init_(connect|slave|replica)$|provider_options",
                       G_REGEX_CASELESS | G_REGEX_RAW | G_REGEX_OPTIMIZE, 0, NULL);
}

/* A password in a value has one of these characters beside it. Few values have any. */
static bool is_secret(const GRegex *names, const char *name, const char *value)
{
    return g_regex_match(names, name, 0, NULL) ||
           (strpbrk(value, "=:@ ") && process_holds_secret(value));
}

bool setting_may_be_secret(const char *name, const char *value)
{
    g_autoptr(GRegex) names = secret_names();
    return is_secret(names, name, value);
}

static int by_name(const void *a, const void *b)
{
    return strcmp((*(Setting *const *)a)->name, (*(Setting *const *)b)->name);
}

void settings_record(const DriverSettings *driver, GPtrArray *settings, json_t *facts)
{
    g_autoptr(GRegex) secrets = secret_names();
    g_autoptr(GRegex) incidental =
        g_regex_new(driver->incidental, G_REGEX_RAW | G_REGEX_OPTIMIZE, 0, NULL);
    json_t *compared = json_object(), *others = json_array();
    g_ptr_array_sort(settings, by_name);
    FOR_EACH (const Setting, setting, settings) {
        if (is_secret(secrets, setting->name, setting->value))
            continue;
        g_autofree char *both = g_strconcat(setting->name, "=", setting->value, NULL);
        if (*setting->value == '/' || g_regex_match(incidental, setting->name, 0, NULL))
            json_array_append_new(others, json_text(both));
        else
            json_object_set_new(compared, setting->name, json_text(setting->value));
    }
    json_object_set_new(facts, "settings", compared);
    json_object_set_new(facts, "other_settings", others);
}
