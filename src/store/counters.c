/* The counters that have no column. A repeat may have hundreds, most of them zero, so each name is
 * stored once for the whole store and a repeat's values are packed in the order of the names' ids.
 *
 * The packed form is a row of varints. In each, the lowest two bits are a Token and the others are
 * its number. */
#include "base/varint.h"
#include "store/private.h"

typedef enum {
    TOKEN_UNKNOWN, /* this many ids have no value */
    TOKEN_ZEROS,   /* this many have the value 0 */
    TOKEN_WHOLE,   /* the next id has this value */
    TOKEN_REAL,    /* the next id's value is the double whose bits are the varint that follows */
} Token;

enum { TOKEN_BITS = 2 };

typedef struct {
    uint64_t id;
    double value;
} Entry;

static void put_token(GByteArray *out, Token token, uint64_t number)
{
    varint_put(out, number << TOKEN_BITS | token);
}

static GByteArray *pack(const Entry *entries, guint count)
{
    GByteArray *out = g_byte_array_new();
    uint64_t next_id = 1;
    for (guint i = 0; i < count; next_id = entries[i++].id + 1) {
        g_assert(entries[i].id >= next_id);
        if (entries[i].id > next_id)
            put_token(out, TOKEN_UNKNOWN, entries[i].id - next_id);
        double value = entries[i].value;
        if (value == 0) {
            guint first = i;
            while (i + 1 < count && entries[i + 1].value == 0 &&
                   entries[i + 1].id == entries[i].id + 1)
                i++;
            put_token(out, TOKEN_ZEROS, i - first + 1);
        } else if (value > 0 && value < 0x1p53 && value == floor(value)) {
            put_token(out, TOKEN_WHOLE, (uint64_t)value);
        } else {
            uint64_t bits;
            memcpy(&bits, &value, sizeof bits);
            put_token(out, TOKEN_REAL, 0);
            varint_put(out, bits);
        }
    }
    return out;
}

/* `names` has the name of id 1 first. */
static bool unpack(VarintReader reader, const GPtrArray *names, Repeat *repeat)
{
    g_autofree Counter *counters = g_new(Counter, names->len);
    guint count = 0;
    uint64_t done = 0, word, bits;
    while (reader.next < reader.end) {
        if (!varint_get(&reader, &word))
            return false;
        Token token = word & ((1U << TOKEN_BITS) - 1);
        uint64_t number = word >> TOKEN_BITS;
        uint64_t ids = token == TOKEN_UNKNOWN || token == TOKEN_ZEROS ? number : 1;
        double value = token == TOKEN_WHOLE ? (double)number : 0;
        if (ids > names->len - done || (token == TOKEN_REAL && !varint_get(&reader, &bits)))
            return false;
        if (token == TOKEN_REAL)
            memcpy(&value, &bits, sizeof value);
        for (uint64_t i = 0; i < ids && token != TOKEN_UNKNOWN; i++)
            counters[count++] = (Counter){names->pdata[done + i], value};
        done += ids;
    }
    repeat_add_counters(repeat, counters, count);
    return true;
}

/* Names are never deleted, so their ids count up from 1, and those already read stay true. */
static bool read_new_names(Store *store, GError **error)
{
    GPtrArray *names = store->counter_names;
    sqlite3_stmt *row =
        store_query(store, error, "SELECT name FROM counter_names WHERE id > ? ORDER BY id", "i",
                    (int64_t)names->len);
    bool ok;
    while (store_next_row(store, row, &ok, error)) {
        void *name = (void *)g_intern_string((const char *)sqlite3_column_text(row, 0));
        g_ptr_array_add(names, name);
        g_hash_table_insert(store->counter_ids, name, GUINT_TO_POINTER(names->len));
    }
    return ok;
}

/* 0 for a counter that has a column, and on failure. */
static uint64_t id_of(Store *store, const char *name, bool *ok, GError **error)
{
    void *id;
    if (g_hash_table_lookup_extended(store->counter_ids, name, NULL, &id))
        return GPOINTER_TO_UINT(id);
    const MetricInfo *info = metrics_find(name);
    if (info && info->source == SOURCE_COUNTER && g_str_equal(info->name, name))
        return 0;
    sqlite3_stmt *insert = store_query(
        store, error, "INSERT OR IGNORE INTO counter_names (name) VALUES (?)", "t", name);
    *ok = store_finish(store, insert, NULL, error) && read_new_names(store, error);
    return GPOINTER_TO_UINT(g_hash_table_lookup(store->counter_ids, name));
}

static int by_id(const void *left, const void *right)
{
    uint64_t a = ((const Entry *)left)->id, b = ((const Entry *)right)->id;
    return (a > b) - (a < b);
}

bool store_write_counters(Store *store, int64_t cell_id, const Repeat *repeat, GError **error)
{
    g_assert(store->depth > 0);
    g_autoptr(GArray) entries = g_array_new(FALSE, FALSE, sizeof(Entry));
    bool ok = true;
    for (guint i = 0; i < repeat->counter_count && ok; i++) {
        const Counter *counter = &repeat->counters[i];
        Entry entry = {id_of(store, counter->name, &ok, error), counter->value};
        if (entry.id && isfinite(entry.value))
            g_array_append_val(entries, entry);
    }
    if (!ok || entries->len == 0)
        return ok;
    g_array_sort(entries, by_id);
    g_autoptr(GByteArray) packed = pack(&g_array_index(entries, Entry, 0), entries->len);
    sqlite3_stmt *insert =
        store_query(store, error, "INSERT INTO counters (cell_id, number, packed) VALUES (?, ?, ?)",
                    "iib", cell_id, (int64_t)repeat->index, packed);
    return store_finish(store, insert, NULL, error);
}

bool store_read_counters(Store *store, int64_t run_id, int64_t cell_id, Repeat *repeat,
                         GError **error)
{
    if (store->version < 2)
        return true;
    if (!read_new_names(store, error))
        return false;
    sqlite3_stmt *row =
        store_query(store, error, "SELECT packed FROM counters WHERE cell_id = ? AND number = ?",
                    "ii", cell_id, (int64_t)repeat->index);
    bool ok;
    if (!store_next_row(store, row, &ok, error))
        return ok;
    const guint8 *bytes = sqlite3_column_blob(row, 0);
    return (bytes && unpack((VarintReader){bytes, bytes + sqlite3_column_bytes(row, 0)},
                            store->counter_names, repeat)) ||
           store_damaged(store, run_id, error);
}
