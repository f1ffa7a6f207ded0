/* Which mitigations a host has on, and the boot flags that turn them off on x86. `facts` are as
 * host_facts() gives them. */
#pragma once

#include "base/json.h"

#define MITIGATIONS_ALL_OFF "mitigations=off"

/* The flags for each mitigation that any of these hosts has on. Those that can only be turned off
 * together have theirs in one text. */
GStrv mitigations_list_flags(const GPtrArray *all_facts);

/* What such a text turns off, in words, such as "page-table isolation". */
char *mitigations_name(const char *flags);

/* Each of these lists names of vulnerabilities, with commas between: those that are mitigated in a
 * way that no known flag turns off, and those whose line differs between two boots. */
char *mitigations_list_unknown(const json_t *facts);
char *mitigations_list_changed(const json_t *facts, const json_t *other);

/* The CPU vulnerabilities that a kernel reports, each by the name of its file, such as "meltdown".
 */

/* Such as "CVE-2017-5715", several joined by ", ". NULL for a name that has none or is new. */
const char *vulnerability_cves(const char *name);

/* The name under which the kernel reports a CVE, or NULL. */
const char *vulnerability_of_cve(const char *cve);

/* A file's text as "vulnerable", "mitigated", "not affected" or "unknown", which NULL gives too. A
 * mitigation that leaves a part open ("SMT vulnerable") counts as mitigated. */
const char *vulnerability_status(const char *text);
