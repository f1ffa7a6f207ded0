/* The runs are read twice. The first reading learns the names of hosts and users from the places
 * that show them to be such. The second replaces them there, and as words in any other text. */
#include "report/anonymous.h"

#include "endpoint.h"
#include "model/run.h"

typedef enum { NAME_DISK, NAME_ADDRESS, NAME_USER, NAME_HOST, NAME_KINDS } NameKind;

#define WORD_START "(?<![\\w.])"
#define IPV4 "(?:\\d{1,3}\\.){3}\\d{1,3}"

static const struct {
    const char *stand_in;
    const char *key;     /* of a fact or setting whose whole value is one; may be NULL */
    const char *in_text; /* it captures nothing */
} kinds[NAME_KINDS] = {
    [NAME_DISK] = {"id", NULL,
                   WORD_START "(?:root|resume|cryptdevice|rd\\.(?:lvm|luks|md)\\.\\w+)=\\K\\S+"
                              "|(?:uuid|\\blabel|machine_id)=\\K[^\\s,]+"
                              "|/dev/(?:disk/by-\\w+|mapper)/\\K[^\\s,]+"
                              "|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"},
    [NAME_ADDRESS] = {"address", NULL,
                      WORD_START "(?:ip|nfsroot|netroot|netconsole|bootif|(?:rd\\.)?iscsi[\\w.]+)="
                                 "\\K[^\\s*]+"
                                 /* A kernel's release may have four numbers too. */
                                 "|" WORD_START IPV4 "(?!\\w|\\.\\d|-[a-z])"
                                 "|\\[[0-9a-f]*:[0-9a-f.]*:[0-9a-f:.]*(?:%\\w+)?\\]"
                                 /* IPv6 or a network card's, and not a time of day. */
                                 "|(?<!\\w)(?:[0-9a-f]{1,4}:){5,7}[0-9a-f]{1,4}\\b"
                                 "|(?<!\\w)(?:[0-9a-f]{1,4}:)+(?::[0-9a-f]{1,4})+\\b"},
    [NAME_USER] = {"user", "(^|[_.-]|master)user(name)?$",
                   "(?<![\\w.%+-])[\\w.%+-]+(?=(?::[^\\s@/]*)?@(?:[a-z[/]|" IPV4 "))"
                   "|(?<=://)[^\\s@/:]+(?=(?::[^\\s@/]*)?@)"
                   "|/home/\\K[\\w.-]*\\w"
                   "|" WORD_START "user(?:name)?(?:=| ['\"])\\K[\\w.-]*\\w"},
    [NAME_HOST] = {"host", "(^|[_.-])(host|hostname|domainname|node_name|cluster_name)$",
                   "(?<=://|[\\w*]@|'@')[a-z](?:[\\w.-]*\\w)?"
                   "|\\bhost(?:name)?(?:=| ['\"])\\K[\\w.-]*\\w"
                   "|\\bssh \\K[a-z][\\w.-]*+(?!@)"
                   "|" WORD_START "(?:[a-z0-9-]+\\.)+"
                   "(?:com|net|org|edu|gov|local|localdomain|lan|internal|corp)(?![\\w=-]|\\.\\w)"},
};

/* These name no one, but may hold what looks like a name or an address. */
static const char *const kept_keys[] = {"kernel",    "version",    "product",
                                        "cpu_model", "hypervisor", "vulnerabilities",
                                        "driver",    RUN_SYSCTLS,  NULL};

/* A host or user with such a name is replaced only where it is known to be one. */
static const char *const common_words[] = {"mysql",  "mariadb", "postgres", "postgresql", "pgsql",
                                           "redis",  "valkey",  "sandbox",  "root",       "default",
                                           "server", "debian",  "ubuntu",   "fedora",     "linux",
                                           "test",   "on",      "off",      "none",       NULL};

typedef struct {
    GRegex *regex;         /* with a group for each kind, and in the second reading one for words */
    GHashTable *stand_ins; /* by name, in lower case */
    guint counts[NAME_KINDS];
    GString *words;     /* the names that were learned, as a pattern */
    GHashTable *texts;  /* what each has become in this reading, as most recur in every run */
    GHashTable *shared; /* likewise for JSON that several runs share, as [before, after] */
    GRegex *keys[NAME_KINDS];
} Names;

static void learn(Names *names, NameKind kind, const char *name, const char *stand_in)
{
    if (g_hash_table_contains(names->stand_ins, name))
        return;
    g_hash_table_insert(names->stand_ins, g_strdup(name), g_strdup(stand_in));
    g_autofree char *pattern = g_regex_escape_string(name, -1);
    if (kind >= NAME_USER && g_ascii_isalpha(*name) && name[1] &&
        !g_strv_contains(common_words, name)) {
        /* A name goes before the shorter ones that it begins with. */
        if (strpbrk(name, ".-"))
            g_string_prepend(g_string_prepend_c(names->words, '|'), pattern);
        else
            g_string_append_printf(names->words, "|%s", pattern);
    }
}

static const char *stand_in_for(Names *names, NameKind kind, const char *typed)
{
    g_autofree char *name = g_ascii_strdown(typed, -1);
    if (!g_hash_table_contains(names->stand_ins, name)) {
        g_autofree char *stand_in =
            g_strdup_printf("%s%u", kinds[kind].stand_in, ++names->counts[kind]);
        g_autofree char *without_domain = g_strndup(name, strcspn(name, "."));
        learn(names, kind, name, stand_in);
        if (kind == NAME_HOST && g_ascii_isalpha(*name))
            learn(names, kind, without_domain, stand_in);
    }
    return g_hash_table_lookup(names->stand_ins, name);
}

static gboolean replace_match(const GMatchInfo *match, GString *out, void *names)
{
    /* The last group that matched is the only one. A learned word has its stand-in already. */
    int kind = MIN(g_match_info_get_match_count(match) - 2, NAME_HOST);
    g_autofree char *name = g_match_info_fetch(match, 0);
    g_string_append(out, stand_in_for(names, (NameKind)kind, name));
    return false;
}

static const char *rewrite_text(Names *names, const char *key, const char *text)
{
    for (NameKind kind = 0; kind < NAME_KINDS && g_ascii_isalnum(*text); kind++)
        if (names->keys[kind] && g_regex_match(names->keys[kind], key, 0, NULL))
            return stand_in_for(names, kind, text);
    char *result = g_hash_table_lookup(names->texts, text);
    if (!result) {
        g_autofree char *valid = g_utf8_make_valid(text, -1);
        result = g_regex_replace_eval(names->regex, valid, -1, 0, 0, replace_match, names, NULL);
        g_hash_table_insert(names->texts, g_strdup(text), result = result ? result : g_strdup("?"));
    }
    return result;
}

/* Returns a copy, as runs share their members. */
static json_t *rewrite_json(Names *names, const char *key,
                            json_t *value) /* NOLINT(misc-no-recursion) */
{
    if (g_strv_contains(kept_keys, key))
        return json_incref(value);
    if (json_is_string(value)) {
        const char *text = rewrite_text(names, key, json_string_value(value));
        return g_str_equal(text, json_string_value(value)) ? json_incref(value) : json_text(text);
    }
    const json_t *known = g_hash_table_lookup(names->shared, value);
    if (known)
        return json_incref(json_array_get(known, 1));
    bool is_shared = value && value->refcount > 1;
    json_t *copy = json_copy(value), *member;
    const char *name;
    json_object_foreach (value, name, member)
        json_object_set_new(copy, name, rewrite_json(names, name, member));
    for (size_t i = 0; i < json_array_size(value); i++)
        json_array_set_new(copy, i, rewrite_json(names, key, json_array_get(value, i)));
    if (is_shared)
        g_hash_table_insert(names->shared, value, json_pack("[OO]", value, copy));
    return copy;
}

static void visit_text(Names *names, char **text, bool replaces)
{
    const char *result = *text ? rewrite_text(names, "", *text) : NULL;
    if (replaces) {
        g_free(*text);
        *text = g_strdup(result);
    }
}

static void visit_json(Names *names, json_t **json, bool replaces)
{
    json_t *result = rewrite_json(names, "", *json);
    json_decref(replaces ? *json : result);
    *json = replaces ? result : *json;
}

static void visit_run(Names *names, Run *run, bool replaces)
{
    /* Of the plan, only the flags are shown. The rest names a scenario's files by their paths. */
    json_t *flags = json_incref(json_object_get(run->plan, "flags"));
    json_t **members[] = {&run->hosts, &run->server, &run->notes, &flags};
    for (size_t i = 0; i < G_N_ELEMENTS(members); i++)
        visit_json(names, members[i], replaces);
    json_t *plan = json_copy(run->plan);
    json_object_set_new(plan, "flags", flags);
    json_decref(run->plan);
    run->plan = plan;
    visit_text(names, &run->label, replaces);
    for (guint i = 0; i < run->cells->len; i++) {
        g_autoptr(json_t) cell = cell_json(run->cells->pdata[i]);
        visit_json(names, &cell, replaces);
        FOR_EACH_COORDINATE (kind)
            if (replaces && (kind->type == COORDINATE_GROUP || kind->type == COORDINATE_TEXT))
                cell_set(run->cells->pdata[i], kind, json_object_get(cell, kind->member));
    }

    /* No pattern finds the second host of a URL. */
    const char *url = replaces ? NULL : json_get_text(run->server, "url");
    g_autoptr(Endpoint) endpoint = url ? endpoint_parse(url, NULL) : NULL;
    for (size_t i = 1; endpoint && i < endpoint->host_count; i++)
        stand_in_for(names, NAME_HOST, endpoint->hosts[i].name);
}

static bool read_all(Names *names, const GPtrArray *runs, const GPtrArray *texts, bool replaces)
{
    g_autoptr(GString) pattern = g_string_new(NULL);
    for (NameKind kind = 0; kind < NAME_KINDS; kind++)
        g_string_append_printf(pattern, "(%s)|", kinds[kind].in_text);
    /* A word before "=" is a setting's name, as a host called vm is in vm.swappiness=1. */
    g_string_append_printf(pattern, "\\b(%s)\\b(?![\\w.]*=)", names->words->str);
    g_autoptr(GRegex) regex = g_regex_new(pattern->str, G_REGEX_CASELESS, 0, NULL);
    names->regex = regex;
    g_hash_table_remove_all(names->texts);
    g_hash_table_remove_all(names->shared);
    for (guint i = 0; regex && i < runs->len; i++)
        visit_run(names, runs->pdata[i], replaces);
    for (guint i = 0; regex && i < texts->len; i++)
        visit_text(names, texts->pdata[i], replaces);
    return regex != NULL;
}

bool anonymize(const GPtrArray *runs, const GPtrArray *texts, GError **error)
{
    g_autoptr(GHashTable) stand_ins =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_autoptr(GHashTable) results = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_autoptr(GHashTable) shared =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)json_delete);
    g_autoptr(GString) words = g_string_new("(*FAIL)");
    g_autoptr(GRegex) user_key = g_regex_new(kinds[NAME_USER].key, 0, 0, NULL);
    g_autoptr(GRegex) host_key = g_regex_new(kinds[NAME_HOST].key, 0, 0, NULL);
    Names names = {.stand_ins = stand_ins,
                   .words = words,
                   .texts = results,
                   .shared = shared,
                   .keys = {[NAME_USER] = user_key, [NAME_HOST] = host_key}};
    return (read_all(&names, runs, texts, false) && read_all(&names, runs, texts, true)) ||
           error_failed(error,
                        "the runs name too many hosts and users to replace them: report fewer "
                        "runs, or give --identify to show the names");
}
