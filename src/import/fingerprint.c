#include "base/text.h"
#include "import/files.h"
#include "import/import.h"

#include <string.h>

static guint repeats_within(const Run *run, guint cell, const json_t *shape)
{
    guint all = ((const Cell *)run->cells->pdata[cell])->repeats->len;
    return shape ? MIN(all, (guint)json_integer_value(json_array_get(shape, cell))) : all;
}

json_t *fingerprint_shape(const Run *run)
{
    json_t *shape = json_array();
    for (guint i = 0; i < run->cells->len; i++)
        json_array_append_new(shape, json_integer(repeats_within(run, i, NULL)));
    return shape;
}

static char *figures_text(const Repeat *repeat, GStringChunk *chunk)
{
    char text[200];
    int length = g_snprintf(text, sizeof text, " %a %a %a", repeat->value, repeat->seconds,
                            repeat->latency.ms[LATENCY_MAX]);
    if (!isnan(repeat_counter(repeat, IMPORT_MAX_SECONDS)))
        g_snprintf(text + length, sizeof text - (size_t)length, " %a %a",
                   repeat_counter(repeat, IMPORT_MIN_SECONDS),
                   repeat_counter(repeat, IMPORT_MAX_SECONDS));
    return g_string_chunk_insert(chunk, text);
}

/* Stores hold these digests, so for the same results they must stay the same. */
char *fingerprint_digest(const Run *run, const json_t *shape)
{
    g_autoptr(GPtrArray) keys = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) places = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < run->cells->len; i++) {
        g_ptr_array_add(keys, cell_key(run->cells->pdata[i]));
        g_hash_table_insert(places, keys->pdata[i], GUINT_TO_POINTER(i));
    }
    g_ptr_array_sort(keys, text_compare);
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
    for (guint i = 0; i < keys->len; i++) {
        guint place = GPOINTER_TO_UINT(g_hash_table_lookup(places, keys->pdata[i]));
        const Cell *cell = run->cells->pdata[place];
        g_autoptr(GPtrArray) texts = g_ptr_array_new();
        g_autoptr(GStringChunk) chunk = g_string_chunk_new(4096);
        for (guint j = 0; j < repeats_within(run, place, shape); j++)
            g_ptr_array_add(texts, figures_text(cell->repeats->pdata[j], chunk));
        g_ptr_array_sort(texts, text_compare);
        for (guint j = 0; j < texts->len; j++) {
            g_checksum_update(sum, keys->pdata[i], -1);
            g_checksum_update(sum, texts->pdata[j], (gssize)strlen(texts->pdata[j]) + 1);
        }
    }
    g_autofree char *hosts = json_dumps(run->hosts, JSON_COMPACT | JSON_SORT_KEYS);
    g_checksum_update(sum, (const guchar *)hosts, (gssize)strlen(hosts) + 1);
    return g_strdup(g_checksum_get_string(sum));
}

size_t fingerprint_outgrown(const Run *run, const json_t *shape, const char *digest)
{
    size_t before = 0, now = 0;
    for (guint i = 0; i < run->cells->len; i++) {
        before += repeats_within(run, i, shape);
        now += repeats_within(run, i, NULL);
    }
    g_autofree char *own = before < now ? fingerprint_digest(run, shape) : NULL;
    return g_strcmp0(own, digest) == 0 ? before : 0;
}

void fingerprint_remove(Run *run, const json_t *shape)
{
    for (guint i = 0; i < run->cells->len; i++)
        g_ptr_array_remove_range(((Cell *)run->cells->pdata[i])->repeats, 0,
                                 repeats_within(run, i, shape));
}
