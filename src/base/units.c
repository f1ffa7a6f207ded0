#include "base/units.h"

#include "base/clock.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

typedef struct {
    const char *suffixes; /* each between bars */
    long double factor;
} Unit;

typedef struct {
    const char *expected;
    Unit units[7];
} Quantity;

static const Quantity durations = {
    "a duration such as 500ms, 90s or 15m",
    {{"||s|sec|", 1e9L}, {"|ms|", 1e6L}, {"|us|", 1e3L}, {"|m|min|", 60e9L}, {"|h|", 3600e9L}}};

static const Quantity sizes = {"a size such as 128M or 1.5G",
                               {{"||b|", 1},
                                {"|k|kb|kib|", 0x1p10L},
                                {"|m|mb|mib|", 0x1p20L},
                                {"|g|gb|gib|", 0x1p30L},
                                {"|t|tb|tib|", 0x1p40L}}};

static const Quantity counts = {
    "a number such as 64, 10k or 1_000_000",
    {{"||", 1}, {"|k|", 1e3L}, {"|m|", 1e6L}, {"|g|", 1e9L}, {"|t|", 1e12L}}};

static const Quantity percents = {"a percentage such as 5%", {{"||%|", 0.01L}}};

/* long double holds every 64-bit count exactly. */
static bool parse(const Quantity *quantity, const char *text, long double *value, GError **error)
{
    static const char pattern[] = "^\\s*(\\d+(?:_\\d+)*(?:\\.\\d+)?|\\.\\d+)\\s*([a-z%]*)\\s*$";
    static GRegex *form;
    if (g_once_init_enter(&form))
        /* cppcheck-suppress leakNoVarFunctionCall ; it is kept in `form` */
        g_once_init_leave(&form, g_regex_new(pattern, G_REGEX_RAW, 0, NULL));
    g_autofree char *lower = g_ascii_strdown(text, -1);
    g_autoptr(GMatchInfo) match = NULL;
    if (g_regex_match(form, lower, 0, &match)) {
        g_autofree char *grouped = g_match_info_fetch(match, 1);
        g_autoptr(GString) digits = g_string_new(grouped);
        g_string_replace(digits, "_", "", 0);
        g_autofree char *suffix = g_match_info_expand_references(match, "|\\2|", NULL);
        for (const Unit *unit = quantity->units; unit->suffixes; unit++) {
            if (!strstr(unit->suffixes, suffix))
                continue;
            *value = strtold(digits->str, NULL) * unit->factor;
            return *value <= (long double)INT64_MAX ||
                   error_usage(error, "'%s' is too large", text);
        }
    }
    return error_usage(error, "'%s' is not %s", text, quantity->expected);
}

static bool parse_rounded(const Quantity *quantity, const char *text, uint64_t *out, GError **error)
{
    long double value;
    if (!parse(quantity, text, &value, error))
        return false;
    *out = (uint64_t)roundl(value);
    return true;
}

static bool parse_real(const Quantity *quantity, const char *text, double *out, GError **error)
{
    long double value;
    if (!parse(quantity, text, &value, error))
        return false;
    *out = (double)value;
    return true;
}

bool units_parse_duration(const char *text, uint64_t *ns, GError **error)
{
    return parse_rounded(&durations, text, ns, error);
}

bool units_parse_size(const char *text, uint64_t *bytes, GError **error)
{
    return parse_rounded(&sizes, text, bytes, error);
}

bool units_parse_count(const char *text, uint64_t *count, GError **error)
{
    long double value;
    if (!parse(&counts, text, &value, error))
        return false;
    if (fabsl(value - roundl(value)) > 1e-6L)
        return error_usage(error, "'%s' is not a whole number", text);
    *count = (uint64_t)roundl(value);
    return true;
}

bool units_parse_number(const char *text, double *number, GError **error)
{
    return parse_real(&counts, text, number, error);
}

bool units_parse_percent(const char *text, double *share, GError **error)
{
    return parse_real(&percents, text, share, error);
}

UnitsText units_size(uint64_t bytes)
{
    static const char suffixes[] = "BKMGT";
    double value = (double)bytes;
    size_t unit = 0;
    for (; value >= 1024 && suffixes[unit + 1]; unit++)
        value /= 1024;
    UnitsText out;
    g_snprintf(out.text, sizeof out.text, "%.10g%c", round(value * 100) / 100, suffixes[unit]);
    return out;
}

UnitsText units_duration(uint64_t ns)
{
    UnitsText out;
    uint64_t s = (ns + NS_PER_S / 2) / NS_PER_S;
    if (ns > 0 && ns < NS_PER_S - NS_PER_MS / 2)
        g_snprintf(out.text, sizeof out.text, "%.3gms", clock_seconds(ns) * 1000);
    else if (s < 60)
        g_snprintf(out.text, sizeof out.text, "%.3gs", clock_seconds(ns));
    else if (s < 3600)
        g_snprintf(out.text, sizeof out.text, "%" PRIu64 "m%02" PRIu64 "s", s / 60, s % 60);
    else
        g_snprintf(out.text, sizeof out.text, "%" PRIu64 "h%02" PRIu64 "m", s / 3600, s / 60 % 60);
    return out;
}
