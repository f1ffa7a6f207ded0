#include "host/mitigations.h"

#include <glib.h>
#include <stdbool.h>
#include <string.h>

/* From the kernel's Documentation/admin-guide/hw-vuln. */
static const struct {
    const char *name;
    const char *cves;
} vulnerabilities[] = {
    {"gather_data_sampling", "CVE-2022-40982"},
    {"ghostwrite", "CVE-2024-44067"},
    {"indirect_target_selection", "CVE-2024-28956"},
    {"itlb_multihit", "CVE-2018-12207"},
    {"l1tf", "CVE-2018-3615, CVE-2018-3620, CVE-2018-3646"},
    {"mds", "CVE-2018-12126, CVE-2018-12127, CVE-2018-12130, CVE-2019-11091"},
    {"meltdown", "CVE-2017-5754"},
    {"mmio_stale_data", "CVE-2022-21123, CVE-2022-21125, CVE-2022-21166"},
    {"reg_file_data_sampling", "CVE-2023-28746"},
    {"retbleed", "CVE-2022-29900, CVE-2022-29901"},
    {"spec_rstack_overflow", "CVE-2023-20569"},
    {"spec_store_bypass", "CVE-2018-3639"},
    {"spectre_v1", "CVE-2017-5753, CVE-2019-1125"},
    {"spectre_v2", "CVE-2017-5715"},
    {"srbds", "CVE-2020-0543"},
    {"tsa", "CVE-2024-36350, CVE-2024-36357"},
    {"tsx_async_abort", "CVE-2019-11135"},
    {"vmscape", "CVE-2025-40300"},
};

/* By how the text begins. The first that fits decides. */
static const struct {
    const char *prefix;
    const char *status;
} statuses[] = {
    {"Not affected", "not affected"},
    {"Mitigation: None", "vulnerable"},
    {"Mitigation: Vulnerable", "vulnerable"},
    {"Mitigation", "mitigated"},
    {"Vulnerable", "vulnerable"},
    {"Processor vulnerable", "vulnerable"},
};

const char *vulnerability_cves(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(vulnerabilities); i++)
        if (g_str_equal(vulnerabilities[i].name, name))
            return vulnerabilities[i].cves;
    return NULL;
}

const char *vulnerability_of_cve(const char *cve)
{
    for (size_t i = 0; i < G_N_ELEMENTS(vulnerabilities); i++) {
        g_auto(GStrv) cves = g_strsplit(vulnerabilities[i].cves, ", ", -1);
        if (g_strv_contains((const char *const *)cves, cve))
            return vulnerabilities[i].name;
    }
    return NULL;
}

const char *vulnerability_status(const char *text)
{
    if (text && g_str_has_prefix(text, "KVM: "))
        text += strlen("KVM: ");
    for (size_t i = 0; text && i < G_N_ELEMENTS(statuses); i++)
        if (g_ascii_strncasecmp(text, statuses[i].prefix, strlen(statuses[i].prefix)) == 0)
            return statuses[i].status;
    return "unknown";
}

#define MITIGATED "^Mitigation: (?!Vulnerable)"

/* A kernel clears the buffers, and pays for that, also where the microcode makes it useless. */
#define CLEARS "Clear (CPU buffers|Register File)"

/* The flags are from the kernel's Documentation/admin-guide/kernel-parameters.txt, and the texts
 * from hw-vuln beside it. */
static const struct {
    const char *file; /* under /sys/devices/system/cpu/vulnerabilities */
    const char *is_on;
    const char *flag;
    const char *name;
    bool shares_verw; /* one instruction serves all these, and stays while any of them is on */
} known[] = {
    {"meltdown", MITIGATED, "nopti", "page-table isolation"},
    {"spectre_v1", MITIGATED, "nospectre_v1", "Spectre v1 barriers"},
    {"spectre_v2", MITIGATED, "nospectre_v2", "Spectre v2"},
    {"spectre_v2", "(IBPB|STIBP): (conditional|always-on|forced)", "spectre_v2_user=off",
     "Spectre v2 between processes"},
    {"spectre_v2", "BHI: (SW loop|BHI_DIS_S)", "spectre_bhi=off", "branch history injection"},
    {"spec_store_bypass", MITIGATED, "spec_store_bypass_disable=off", "speculative store bypass"},
    {"retbleed", MITIGATED, "retbleed=off", "Retbleed"},
    {"spec_rstack_overflow", MITIGATED "|^Vulnerable: (Safe RET|Microcode)",
     "spec_rstack_overflow=off", "return stack overflow"},
    {"indirect_target_selection", MITIGATED, "indirect_target_selection=off",
     "indirect target selection"},
    {"l1tf", MITIGATED, "l1tf=off", "L1TF"},
    {"mds", CLEARS, "mds=off", "MDS", true},
    {"tsx_async_abort", CLEARS, "tsx_async_abort=off", "TSX async abort", true},
    {"mmio_stale_data", CLEARS, "mmio_stale_data=off", "MMIO stale data", true},
    {"reg_file_data_sampling", CLEARS "|No microcode", "reg_file_data_sampling=off", "RFDS", true},
    {"tsa", CLEARS, "tsa=off", "transient scheduler attacks"},
    {"srbds", "^Mitigation: Microcode", "srbds=off", "SRBDS"},
    {"gather_data_sampling", MITIGATED, "gather_data_sampling=off", "gather data sampling"},
    {"vmscape", MITIGATED, "vmscape=off", "VMScape"},
    {"itlb_multihit", "Split huge pages", "kvm.nx_huge_pages=off", "iTLB multihit"},
};

static json_t *lines_of(const json_t *facts)
{
    return json_object_get(facts, "vulnerabilities");
}

static void append_item(GString *list, const char *separator, const char *item)
{
    g_string_append_printf(list, "%s%s", list->len ? separator : "", item);
}

GStrv mitigations_list_flags(const GPtrArray *all_facts)
{
    g_autoptr(GStrvBuilder) flags = g_strv_builder_new();
    g_autoptr(GString) together = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(known); i++) {
        bool is_on = false;
        for (guint host = 0; host < all_facts->len; host++) {
            const char *line = json_get_text(lines_of(all_facts->pdata[host]), known[i].file);
            is_on |= line && g_regex_match_simple(known[i].is_on, line, 0, 0);
        }
        if (is_on && known[i].shares_verw)
            append_item(together, " ", known[i].flag);
        else if (is_on)
            g_strv_builder_add(flags, known[i].flag);
    }
    if (together->len)
        g_strv_builder_add(flags, together->str);
    return g_strv_builder_end(flags);
}

char *mitigations_name(const char *flags)
{
    g_auto(GStrv) words = g_strsplit(flags, " ", -1);
    GString *names = g_string_new(g_str_equal(flags, MITIGATIONS_ALL_OFF) ? "all of them" : "");
    for (size_t i = 0; i < G_N_ELEMENTS(known); i++)
        if (g_strv_contains((const char *const *)words, known[i].flag))
            append_item(names, " + ", known[i].name);
    return g_string_free(names, FALSE);
}

char *mitigations_list_unknown(const json_t *facts)
{
    GString *names = g_string_new(NULL);
    FOR_EACH_MEMBER (file, line, lines_of(facts)) {
        bool is_known = false;
        for (size_t i = 0; i < G_N_ELEMENTS(known); i++)
            is_known |= g_str_equal(known[i].file, file);
        if (!is_known && g_str_equal(vulnerability_status(json_string_value(line)), "mitigated"))
            append_item(names, ", ", file);
    }
    return g_string_free(names, FALSE);
}

char *mitigations_list_changed(const json_t *facts, const json_t *other)
{
    GString *names = g_string_new(NULL);
    FOR_EACH_MEMBER (file, line, lines_of(facts))
        if (!json_equal(line, json_object_get(lines_of(other), file)))
            append_item(names, ", ", file);
    return g_string_free(names, FALSE);
}
