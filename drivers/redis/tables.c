/* Tables on Redis: a table is the keys under a prefix, and a row is the command that stores it. */
#include "tables.h"
#include "base/interrupt.h"
#include "redis/redis.h"
#include "text_shape.h"

#define MARK_SUFFIX "loadline-unfinished"
#define COMMENT_SUFFIX "loadline-mark"
#define LOCK_NAME "loadline-loads"

enum { SAMPLE_ROWS = 64, COMPARED_VALUES = 1000, SEEDS = 4, KEY_WORD = 1, MEMBER_WORD = 2 };
enum { WEIGHED_KEYS = 32, MAX_PREFIX_BYTES = 256 };

/* How to ask for a row that is one member of a larger key. Any other is asked for by its key. */
static const struct {
    const char *stores;
    const char *finds;
    uint32_t member_words; /* how often the member is given */
} MEMBER_PROBES[] = {{"ZADD", "ZCOUNT", 2}, {"SADD", "SISMEMBER", 1}, {"HSET", "HEXISTS", 1}};

static const Statement COMMAND = {.kind = STATEMENT_OTHER, .source = "a command on the data"};

static Value word(const char *text)
{
    return (Value){VALUE_TEXT, .length = (uint32_t)strlen(text), .text = text};
}

/* A copy that `texts` owns. */
static Value keep_word(GStringChunk *texts, const Value *value)
{
    char scratch[VALUE_DIGITS];
    size_t length;
    const char *text = value_to_text(value, scratch, &length);
    return (Value){VALUE_TEXT, .length = (uint32_t)length,
                   .text = g_string_chunk_insert_len(texts, text, (gssize)length)};
}

static void keep_number(void *number, size_t columns, const char *const *names, const Value *values)
{
    (void)columns, (void)names;
    char scratch[VALUE_DIGITS];
    size_t length;
    *(uint64_t *)number = g_ascii_strtoull(value_to_text(values, scratch, &length), NULL, 10);
}

static bool ask(Client *client, const Value *words, uint32_t count, uint64_t *answer,
                GError **error)
{
    Request request = {
        &COMMAND,           REQUEST_AS_TEXT, words, count, .sink = answer ? keep_number : NULL,
        .sink_data = answer};
    return client_run(client, &request, error);
}

/* Copies the first words of a row, and counts those that do not depend on the seed: the seed that
 * loaded the data is not known. */
static bool steady_words(RowSource source, uint64_t number, GStringChunk *texts, Value *words,
                         uint32_t *count, GError **error)
{
    *count = MEMBER_WORD + 1;
    for (source.seed = 0; source.seed < SEEDS; source.seed++) {
        const Request *row = source.row(&source, number, error);
        if (!row)
            return false;
        *count = MIN(*count, row->value_count);
        for (uint32_t i = 0; i < *count; i++) {
            Value drawn = keep_word(texts, &row->values[i]);
            if (source.seed == 0)
                words[i] = drawn;
            else if (g_strcmp0(drawn.text, words[i].text) != 0)
                *count = i;
        }
    }
    return true;
}

static bool find_row(Client *client, const RowSource *source, uint64_t number, Fill *fill,
                     uint64_t *answer, GError **error)
{
    g_autoptr(GStringChunk) texts = g_string_chunk_new(256);
    Value words[MEMBER_WORD + 2] = {0};
    uint32_t steady;
    if (!steady_words(*source, number, texts, words, &steady, error))
        return false;
    fill->is_unknown = steady <= KEY_WORD;
    if (fill->is_unknown)
        return true;
    for (size_t i = 0; steady > MEMBER_WORD && i < G_N_ELEMENTS(MEMBER_PROBES); i++) {
        if (g_ascii_strcasecmp(words[0].text, MEMBER_PROBES[i].stores) != 0)
            continue;
        words[0] = word(MEMBER_PROBES[i].finds);
        words[MEMBER_WORD + 1] = words[MEMBER_WORD];
        return ask(client, words, MEMBER_WORD + MEMBER_PROBES[i].member_words, answer, error);
    }
    words[0] = word("EXISTS");
    return ask(client, words, KEY_WORD + 1, answer, error);
}

/* Whether the row is a plain SET whose value has one length under any seed, but not on the server.
 */
static bool compare_size(Client *client, RowSource source, uint64_t number, bool *differs,
                         GError **error)
{
    g_autoptr(GStringChunk) texts = g_string_chunk_new(256);
    Value words[] = {word("STRLEN"), {0}};
    uint64_t made = 0, stored;
    *differs = false;
    for (source.seed = 0; source.seed < SEEDS; source.seed++) {
        const Request *row = source.row(&source, number, error);
        if (!row)
            return false;
        const Value *value = &row->values[MEMBER_WORD];
        if (row->value_count <= MEMBER_WORD || value->type != VALUE_TEXT ||
            g_ascii_strcasecmp(keep_word(texts, row->values).text, "SET") != 0 ||
            (source.seed > 0 && value->length != made))
            return true;
        made = value->length;
        words[KEY_WORD] = keep_word(texts, &row->values[KEY_WORD]);
    }
    if (!ask(client, words, G_N_ELEMENTS(words), &stored, error))
        return false;
    *differs = stored != made;
    return true;
}

/* Keys have no index, so rows spread over the whole table are looked for, the last one first. */
static bool measure(Client *client, const DataTable *table, const RowSource *source, bool may_scan,
                    Fill *fill, GError **error)
{
    (void)may_scan;
    uint64_t samples = MIN(table->rows, SAMPLE_ROWS), below = 0, missing = 0;
    fill->is_unknown = table->rows == 0;
    for (uint64_t i = 0; i < samples && !fill->is_unknown; i++) {
        uint64_t number =
            table->rows - (uint64_t)((double)table->rows * (double)i / (double)samples);
        uint64_t found = 0;
        if (!find_row(client, source, number, fill, &found, error))
            return false;
        if (found && (fill->reached == 0 || fill->is_other_size) &&
            !compare_size(client, *source, number, &fill->is_other_size, error))
            return false;
        if (found && fill->reached == 0)
            fill->reached = fill->largest_id = number;
        below += fill->reached > 0;
        missing += fill->reached > 0 && !found;
    }
    fill->deleted = below ? (double)missing / (double)below : 0;
    return true;
}

static bool set_mark(Client *client, const char *name, bool marked, GError **error)
{
    g_autofree char *mark = g_strconcat(name, MARK_SUFFIX, NULL);
    const Value words[] = {word(marked ? "SET" : "UNLINK"), word(mark), word("1")};
    return ask(client, words, marked ? 3 : 2, NULL, error);
}

static bool has_mark(Client *client, const char *name, bool *marked, GError **error)
{
    g_autofree char *mark = g_strconcat(name, MARK_SUFFIX, NULL);
    uint64_t count = 0;
    bool asked = ask(client, (Value[]){word("EXISTS"), word(mark)}, 2, &count, error);
    *marked = count > 0;
    return asked;
}

/* A reply to SCAN: the cursor, then the keys. */
typedef struct {
    GArray *words;
    GStringChunk *texts;
} Page;

static void keep_leaf(void *data, size_t columns, const char *const *names, const Value *values)
{
    (void)columns, (void)names;
    Page *page = data;
    Value leaf = keep_word(page->texts, values);
    g_array_append_val(page->words, leaf);
}

/* Visits the keys under a prefix, a page at a time, until `is_done` is set. */
typedef struct Scan {
    const char *prefix;
    bool (*visit)(Client *client, struct Scan *scan, const Value *key, GError **error);
    void *data;
    bool is_done;
} Scan;

static bool scan_master(Client *client, void *data, GError **error)
{
    Scan *scan = data;
    g_autoptr(GString) pattern = g_string_new(NULL);
    for (const char *at = scan->prefix; *at; at++)
        g_string_append_printf(pattern, "%s%c", strchr("*?[]\\", *at) ? "\\" : "", *at);
    g_string_append_c(pattern, '*');
    char cursor[VALUE_DIGITS] = "0";
    do {
        g_autoptr(GArray) leaves = g_array_new(false, false, sizeof(Value));
        g_autoptr(GStringChunk) texts = g_string_chunk_new(1 << 16);
        const Value words[] = {word("SCAN"),       word(cursor),  word("MATCH"),
                               word(pattern->str), word("COUNT"), word("2000")};
        Request request = {&COMMAND,
                           REQUEST_AS_TEXT,
                           words,
                           G_N_ELEMENTS(words),
                           .sink = keep_leaf,
                           .sink_data = &(Page){leaves, texts}};
        if (!client_run(client, &request, error))
            return false;
        if (leaves->len == 0)
            return error_failed(error, "%s answered SCAN without a cursor", client_name(client));
        g_strlcpy(cursor, g_array_index(leaves, Value, 0).text, sizeof cursor);
        for (guint i = 1; i < leaves->len && !scan->is_done; i++)
            if (!scan->visit(client, scan, &g_array_index(leaves, Value, i), error))
                return false;
        if (!client_drain(client, error))
            return false;
    } while (!g_str_equal(cursor, "0") && !scan->is_done);
    return true;
}

/* One key a command, as a cluster demands. */
static bool unlink_key(Client *client, Scan *scan, const Value *key, GError **error)
{
    (void)scan;
    const Value words[] = {word("UNLINK"), *key};
    return client_queue(client, &(Request){&COMMAND, REQUEST_AS_TEXT, words, 2}, error);
}

static bool drop(Client *client, const char *name, GError **error)
{
    return redis_each_master(client, scan_master, &(Scan){name, unlink_key}, error);
}

typedef struct {
    GRegex *keys; /* NULL if the rows are not plain SETs whose values are evidence */
    TextShape values;
    uint64_t seen;
    Contents contents;
} Recognition;

/* Every key's name is compared, and the values of the first ones. */
static bool compare_key(Client *client, Scan *scan, const Value *key, GError **error)
{
    Recognition *found = scan->data;
    if (g_str_equal(key->text + strlen(scan->prefix), MARK_SUFFIX))
        return true;
    bool fits = found->keys && g_regex_match(found->keys, key->text, 0, NULL);
    if (fits && found->seen++ < COMPARED_VALUES) {
        /* A key of another type is refused, which is an answer too. */
        g_autoptr(GPtrArray) value =
            client_command(client, (const char *[]){"GET", key->text, NULL}, NULL);
        fits =
            value && value->len == 1 && text_shape_fits(&found->values, *(char **)value->pdata[0]);
    }
    found->contents = fits ? CONTENTS_GENERATED : CONTENTS_UNKNOWN;
    scan->is_done = !fits;
    return interrupt_check(error);
}

/* The first row's key, with any number in place of each of its numbers. */
static GRegex *key_pattern(const char *prefix, const char *key)
{
    g_autofree char *start = g_regex_escape_string(prefix, -1);
    g_autofree char *rest = g_regex_escape_string(key + strlen(prefix), -1);
    g_auto(GStrv) parts = g_regex_split_simple("[0-9]+", rest, G_REGEX_RAW, 0);
    g_autofree char *joined = g_strjoinv("[0-9]+", parts);
    g_autofree char *pattern = g_strdup_printf("\\A%s%s\\z", start, joined);
    return g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
}

static bool recognise(Client *client, const DataTable *table, const RowSource *source,
                      Contents *contents, GError **error)
{
    Recognition found = {.contents = CONTENTS_NONE};
    if (table->rows > 0 && !text_shape_learn(&found.values, table, *source, MEMBER_WORD, error))
        return false;
    const TextShape *values = &found.values;
    /* Nothing is lost with a value that the scenario would write again exactly. */
    if (values->sample && (values->is_constant || values->sample->len >= TEXT_SHAPE_MIN_EVIDENCE)) {
        g_autoptr(GStringChunk) texts = g_string_chunk_new(256);
        const Request *row = source->row(source, 1, NULL);
        const char *key = row ? keep_word(texts, &row->values[KEY_WORD]).text : "";
        if (g_str_has_prefix(key, table->name))
            found.keys = key_pattern(table->name, key);
    }
    bool scanned =
        redis_each_master(client, scan_master, &(Scan){table->name, compare_key, &found}, error);
    *contents = found.contents;
    g_clear_pointer(&found.keys, g_regex_unref);
    text_shape_clear(&found.values);
    return scanned;
}

/* Not by GET, whose count on the server is then the load's alone. */
static char *read_comment(Client *client, const char *name, GError **error)
{
    g_autofree char *key = g_strconcat(name, COMMENT_SUFFIX, NULL);
    g_autoptr(GPtrArray) rows =
        client_command(client, (const char *[]){"GETRANGE", key, "0", "-1", NULL}, error);
    return rows ? g_strdup(rows->len > 0 ? *(char **)rows->pdata[0] : "") : NULL;
}

static bool write_comment(Client *client, const char *name, const char *comment, GError **error)
{
    g_autofree char *key = g_strconcat(name, COMMENT_SUFFIX, NULL);
    return ask(client, (Value[]){word("SET"), word(key), word(comment)}, 3, NULL, error);
}

static bool is_read_only(Client *client)
{
    g_autofree char *info = redis_read_info(client, "replication", NULL);
    return info && strstr(info, "\nrole:slave");
}

/* A key could be evicted, refused by a full server, or left behind, so the lock is the connection's
 * name. Each rival takes its name before it looks for the others, so two cannot both miss one. */
static bool try_lock(Client *client, const char *const *names, bool *locked, GError **error)
{
    const char *database = client_endpoint(client)->database;
    g_autoptr(GString) own = g_string_new(LOCK_NAME);
    for (; *names; names++) {
        g_autofree char *whole = g_strjoin(".", database ? database : "0", *names, NULL);
        g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_MD5, whole, -1);
        g_string_append_printf(own, ",%s", digest);
    }
    Value words[] = {word("CLIENT"), word("SETNAME"), word(own->str)};
    g_autoptr(GPtrArray) list =
        ask(client, words, 3, NULL, error)
            ? client_command(client, (const char *[]){"CLIENT", "LIST", NULL}, error)
            : NULL;
    if (!list)
        return false;
    const char *clients = list->len > 0 ? *(char **)list->pdata[0] : "";
    g_auto(GStrv) digests = g_strsplit(own->str, ",", 0);
    *locked = true;
    for (char **digest = digests + 1; *digest; digest++)
        *locked &= strstr(clients, *digest) == g_strrstr(clients, *digest);
    words[2] = word("");
    return *locked || ask(client, words, 3, NULL, error);
}

static bool load(Client *client, const Chunk *chunk, GError **error)
{
    for (uint64_t number = chunk->first; number <= chunk->last; number++) {
        const Request *row = chunk->source.row(&chunk->source, number, error);
        if (!row || !client_queue(client, row, error))
            return false;
    }
    return client_drain(client, error);
}

/* A key is loadline's if it begins as `known` does, or with another prefix that has a mark. */
static bool judge_key(Client *client, Scan *scan, const Value *key, GError **error)
{
    GPtrArray *known = scan->data;
    for (guint i = 0; i < known->len; i++)
        if (g_str_has_prefix(key->text, known->pdata[i]))
            return true;
    uint64_t is_marked = 0;
    for (size_t length = 1; !is_marked && length <= MIN(key->length, MAX_PREFIX_BYTES); length++) {
        g_autofree char *mark = g_strdup_printf("%.*s" COMMENT_SUFFIX, (int)length, key->text);
        if (!ask(client, (Value[]){word("EXISTS"), word(mark)}, 2, &is_marked, error))
            return false;
        if (is_marked)
            g_ptr_array_add(known, g_strndup(key->text, length));
    }
    scan->is_done = !is_marked;
    return true;
}

/* A text in which a line begins with db3 or db.3 if that database has keys. It is empty if the
 * server does not tell. The usual ACL of an application, -@dangerous, refuses only INFO. */
static char *list_databases(Client *client, GError **error)
{
    g_autofree char *info = redis_read_info(client, "keyspace", error);
    if (!info || *info)
        return g_steal_pointer(&info);
    g_autoptr(GPtrArray) rows =
        client_command(client, (const char *[]){"MEMORY", "STATS", NULL}, NULL);
    GString *text = g_string_new(NULL);
    for (guint i = 0; rows && i < rows->len; i++)
        g_string_append_printf(text, "\n%s", *(GStrv)rows->pdata[i]);
    return g_string_free(text, false);
}

bool redis_find_foreign_keys(Client *client, bool *found, GError **error)
{
    const char *database = client_endpoint(client)->database;
    g_autofree char *other = g_strdup_printf("\ndb\\.?(?!%s\\b)\\d", database ? database : "0");
    g_autofree char *info = list_databases(client, error);
    if (!info)
        return false;
    g_autoptr(GPtrArray) known = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(known, g_strdup(TABLES_OWN_PREFIX));
    Scan scan = {"", judge_key, known};
    /* Keys that cannot be looked at may be anybody's. */
    *found = !*info || g_regex_match_simple(other, info, G_REGEX_RAW, 0) ||
             !redis_each_master(client, scan_master, &scan, NULL) || scan.is_done;
    return interrupt_check(error);
}

typedef struct {
    const DataTable *tables;
    size_t count;
    Extent *extents;  /* the keys seen, and the bytes of the first ones */
    GStrv first_keys; /* of each table */
} Tally;

static bool tally_key(Client *client, Scan *scan, const Value *key, GError **error)
{
    Tally *tally = scan->data;
    size_t i = 0;
    while (i < tally->count && !g_str_has_prefix(key->text, tally->tables[i].name))
        i++;
    if (i == tally->count || g_str_has_suffix(key->text, COMMENT_SUFFIX) ||
        tally->extents[i].rows++ >= WEIGHED_KEYS)
        return true;
    if (!tally->first_keys[i])
        tally->first_keys[i] = g_strdup(key->text);
    /* A managed server may withhold MEMORY. */
    uint64_t bytes = 0;
    if (!isnan(tally->extents[i].bytes))
        ask(client, (Value[]){word("MEMORY"), word("USAGE"), *key}, 3, &bytes, NULL);
    tally->extents[i].bytes += bytes ? (double)bytes : (double)NAN;
    return interrupt_check(error);
}

/* A table that is one key has that key's members as its rows. */
static bool count_members(Client *client, const char *key, double *rows, GError **error)
{
    static const char *const COUNTERS[][2] = {{"list", "LLEN"},
                                              {"set", "SCARD"},
                                              {"zset", "ZCARD"},
                                              {"hash", "HLEN"},
                                              {"stream", "XLEN"}};
    g_autoptr(GPtrArray) type = client_command(client, (const char *[]){"TYPE", key, NULL}, error);
    uint64_t members = 1;
    for (size_t i = 0; type && type->len > 0 && i < G_N_ELEMENTS(COUNTERS); i++)
        if (g_str_equal(*(char **)type->pdata[0], COUNTERS[i][0]) &&
            !ask(client, (Value[]){word(COUNTERS[i][1]), word(key)}, 2, &members, error))
            return false;
    *rows = (double)members;
    return type != NULL;
}

/* One pass over the keys serves all the tables. */
static bool count_keys(Client *client, const DataTable *tables, size_t count,
                       G_GNUC_UNUSED bool analyzes, Extent *extents, GError **error)
{
    g_autoptr(GString) common = g_string_new(tables->name);
    for (size_t i = 0; i < count; i++) {
        extents[i] = (Extent){0};
        while (!g_str_has_prefix(tables[i].name, common->str))
            g_string_truncate(common, common->len - 1);
    }
    Tally tally = {tables, count, extents, g_new0(char *, count)};
    bool ok =
        redis_each_master(client, scan_master, &(Scan){common->str, tally_key, &tally}, error);
    for (size_t i = 0; i < count; i++) {
        extents[i].bytes *= fmax(1, extents[i].rows / WEIGHED_KEYS);
        if (ok && extents[i].rows == 1 && tables[i].rows != 1)
            ok = count_members(client, tally.first_keys[i], &extents[i].rows, error);
        g_free(tally.first_keys[i]);
    }
    g_free(tally.first_keys);
    return ok;
}

static bool add_memory(Client *client, void *bytes, GError **error)
{
    g_autofree char *info = redis_read_info(client, "memory", error);
    uint64_t used = info ? redis_info_number(info, "used_memory") : 0;
    *(uint64_t *)bytes += used;
    return used > 0 ||
           (info && error_failed(error, "%s reports no used_memory in INFO", client_name(client)));
}

/* All that the servers hold: that is what maxmemory limits, and a prefix has no size of its own. */
static bool size(Client *client, const char *const *names, G_GNUC_UNUSED bool analyzes,
                 uint64_t *bytes, GError **error)
{
    (void)names;
    return redis_each_master(client, add_memory, bytes, error);
}

const DriverTables redis_tables = {
    .recognise = recognise,
    .read_comment = read_comment,
    .write_comment = write_comment,
    .is_read_only = is_read_only,
    .try_lock = try_lock,
    .measure = measure,
    .set_mark = set_mark,
    .has_mark = has_mark,
    .guard = redis_eviction_guard,
    .drop = drop,
    .empty = drop,
    .load = load,
    .size = size,
    .count = count_keys,
};
