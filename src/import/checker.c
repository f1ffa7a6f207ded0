/* spectre-meltdown-checker's report: its ordinary text, --batch, and both forms of --batch json,
 * the older array and the newer object. It gives host facts and no cells. */
#include "import/transcript.h"

#define CVE "(?<cve>CVE-\\d{4}-\\d{4,9})"
#define REASON "(?: \\((?<reason>[^)\\n]{0,200}))?"
#define HEADING CVE " (?:\\[|aka)"
#define STATUS "STATUS:[\\s*]*+(?<verdict>NOT VULNERABLE|VULNERABLE|UNKNOWN)" REASON
#define BATCH_LINE CVE ": (?<verdict>OK|VULN|UNK)(?= \\()" REASON

/* The checker has one verdict for a CPU that needs no mitigation and one that has it. A kernel's
 * own text can end in "BHI: Not affected" and still be a mitigation. */
static const char *safe_status(const char *reason)
{
    bool is_immune = reason && transcript_search(reason, "^ not affected|(?:as|is) not (?:affected|"
                                                         "vulnerable)|not running a hypervisor");
    return is_immune ? "not affected" : "mitigated";
}

static bool add_status(const ImportSource *source, json_t *cves, const char *cve,
                       const char *status, GError **error)
{
    g_autofree char *id = g_ascii_strup(cve, -1);
    const char *before = json_get_text(cves, id);
    if (before && !g_str_equal(before, status))
        return error_usage(error,
                           "%s: %s is both '%s' and '%s': put each report in its own file, and "
                           "import them under two labels",
                           source->path, id, before, status);
    json_object_set_new(cves, id, json_string(status));
    return true;
}

static const char *text_status(const char *verdict, const char *reason)
{
    switch (g_ascii_toupper(*verdict)) {
    case 'V':
        return "vulnerable";
    case 'U':
        return "unknown";
    default:
        return safe_status(reason);
    }
}

static bool read_text(const ImportSource *source, json_t *facts, json_t *cves, GError **error)
{
    g_autofree char *text = transcript_clean(source->text);
    if (!transcript_fact(source, text, "kernel",
                         "(?:running kernel|Kernel is) Linux (?<fact>\\d\\S{1,80}?) #", facts,
                         error) ||
        !transcript_fact(source, text, "cpu_model",
                         "Kernel is[^\\n]{1,300}?[\\s>]*+CPU is (?<fact>[^\\n]{1,200}?)"
                         "(?:\\n|Hardware check|CVE-|We.{1,3}re missing|Will use)",
                         facts, error))
        return false;

    g_autofree char *open_cve = NULL;
    const GRegex *regex = transcript_regex(HEADING "|" STATUS "|" BATCH_LINE);
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(regex, text, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *cve = transcript_group(match, "cve");
        g_autofree char *verdict = transcript_group(match, "verdict");
        g_autofree char *reason = transcript_group(match, "reason");
        if (cve && open_cve)
            break;
        if (!cve && !open_cve)
            return import_refuse(source, transcript_line(match), error,
                                 "this STATUS has no line above it that names its CVE");
        if (verdict &&
            !add_status(source, cves, cve ? cve : open_cve, text_status(verdict, reason), error))
            return false;
        g_free(open_cve);
        open_cve = verdict ? NULL : g_steal_pointer(&cve);
    }
    return !open_cve || error_usage(error, "%s: the report is cut off before the STATUS of %s",
                                    source->path, open_cve);
}

static const char *json_status(const json_t *entry, bool is_terse)
{
    const json_t *vulnerable = json_object_get(entry, is_terse ? "VULNERABLE" : "vulnerable");
    if (!json_is_boolean(vulnerable))
        return "unknown";
    if (json_is_true(vulnerable))
        return "vulnerable";
    if (json_is_false(json_object_get(entry, "cpu_affected")))
        return "not affected";
    return safe_status(json_get_text(entry, is_terse ? "INFOS" : "info"));
}

static bool read_json(const ImportSource *source, json_t *facts, json_t *cves, GError **error)
{
    static const struct {
        const char *key;
        const char *section;
        const char *member;
    } places[] = {
        {"kernel", "system", "kernel_release"},
        {"cmdline", "system", "kernel_cmdline"},
        {"cpu_model", "cpu", "friendly_name"},
        {"microcode", "cpu_microcode", "installed_version"},
    };
    g_autoptr(json_t) report = transcript_json(source, source->text, "the checker", error);
    if (!report)
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
        const char *value =
            json_get_text(json_object_get(report, places[i].section), places[i].member);
        if (value)
            json_object_set_new(facts, places[i].key, json_string(value));
    }

    bool is_terse = json_is_array(report);
    const json_t *entries = is_terse ? report : json_object_get(report, "vulnerabilities");
    for (size_t i = 0; i < json_array_size(entries); i++) {
        const json_t *entry = json_array_get(entries, i);
        const char *cve = json_get_text(entry, is_terse ? "CVE" : "cve");
        if (!cve)
            return error_usage(error, "%s: entry %zu names no CVE", source->path, i + 1);
        if (!add_status(source, cves, cve, json_status(entry, is_terse), error))
            return false;
    }
    return true;
}

static bool is_json(const char *text)
{
    return transcript_search(text, "\"cve\" : \"CVE-");
}

static bool recognises(const char *text)
{
    return is_json(text) ||
           transcript_search(text, "Meltdown mitigation detection tool|" HEADING "|" BATCH_LINE);
}

static bool read_report(const ImportSource *source, Run *run, GError **error)
{
    g_autoptr(json_t) facts = json_object();
    g_autoptr(json_t) cves = json_object();
    if (!(is_json(source->text) ? read_json : read_text)(source, facts, cves, error))
        return false;
    if (json_object_size(cves) == 0)
        return error_usage(error, "%s: this report of the checker gives no CVE's status",
                           source->path);
    json_object_set(facts, "cves", cves);
    json_object_set(run->hosts, "server", facts);
    return true;
}

const Importer importer_checker = {"spectre-meltdown-checker", recognises, read_report};
