#include "capture/sample.h"

#include "base/each.h"

enum { MOST_ROW_BYTES = 32 << 20, MOST_SHAPE_BYTES = 24 << 20, SHAPE_OVERHEAD = 200 };

static void shape_free(Shape *shape)
{
    g_ptr_array_unref(shape->rows);
    g_free(shape->first);
    g_free(shape->key);
    g_free(shape);
}

void sample_init(Sample *sample, uint64_t most_rows, uint64_t seed)
{
    *sample =
        (Sample){g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)shape_free),
                 {seed},
                 most_rows,
                 1};
}

void sample_clear(Sample *sample)
{
    g_hash_table_unref(sample->shapes);
}

static Row *row_new(const GString *values, double rank)
{
    Row *row = g_malloc(sizeof *row + values->len);
    row->rank = rank;
    row->size = values->len;
    memcpy(row->values, values->str, values->len);
    return row;
}

static size_t shape_size(const Shape *shape)
{
    return SHAPE_OVERHEAD + strlen(shape->key) + shape->first->size;
}

/* Drops the rows above the highest rank, and the shapes that were seen less often than `least`. */
static void thin_out(Sample *sample, uint64_t least)
{
    GHashTableIter iter;
    Shape *shape;
    g_hash_table_iter_init(&iter, sample->shapes);
    while (g_hash_table_iter_next(&iter, NULL, (void **)&shape)) {
        for (guint i = shape->rows->len; i-- > 0;) {
            const Row *row = shape->rows->pdata[i];
            if (row->rank < sample->highest_rank && shape->count >= least)
                continue;
            sample->rows--;
            sample->row_bytes -= row->size;
            g_ptr_array_remove_index_fast(shape->rows, i);
        }
        if (shape->count < least) {
            sample->forgotten += shape->statements;
            sample->shape_bytes -= shape_size(shape);
            g_hash_table_iter_remove(&iter);
        }
    }
}

void sample_add(Sample *sample, const GString *key, const GString *values, uint64_t statements)
{
    Shape *shape = g_hash_table_lookup(sample->shapes, key->str);
    if (!shape) {
        bool is_full = sample->shape_bytes > MOST_SHAPE_BYTES;
        for (uint64_t least = 2; is_full && sample->shape_bytes > MOST_SHAPE_BYTES / 2; least *= 2)
            thin_out(sample, least);
        shape = g_new(Shape, 1);
        *shape = (Shape){g_strdup(key->str), .rows = g_ptr_array_new_with_free_func(g_free),
                         .first = row_new(values, 0)};
        g_hash_table_insert(sample->shapes, shape->key, shape);
        sample->shape_bytes += shape_size(shape);
    }
    shape->count++;
    shape->statements += statements;
    double rank = random_unit(&sample->random);
    if (rank >= sample->highest_rank)
        return;
    g_ptr_array_add(shape->rows, row_new(values, rank));
    sample->rows++;
    sample->row_bytes += values->len;
    while (sample->rows > sample->most_rows || sample->row_bytes > MOST_ROW_BYTES) {
        sample->highest_rank *= 0.9;
        thin_out(sample, 0);
    }
}

GHashTable *sample_databases(const Sample *sample)
{
    GHashTable *databases = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_autoptr(GList) shapes = g_hash_table_get_values(sample->shapes);
    for (const GList *link = shapes; link; link = link->next) {
        const Shape *shape = link->data;
        g_autofree char *name = g_strndup(shape->key, strcspn(shape->key, STEP_MARK));
        uint64_t *statements = g_hash_table_lookup(databases, name);
        if (!statements && *name)
            g_hash_table_insert(databases, g_steal_pointer(&name),
                                statements = g_new0(uint64_t, 1));
        if (statements)
            *statements += shape->statements;
    }
    return databases;
}

static int compare_shapes(const void *a, const void *b)
{
    const Shape *first = *(Shape *const *)a, *second = *(Shape *const *)b;
    return first->count != second->count
               ? (first->count < second->count) - (first->count > second->count)
               : strcmp(first->key, second->key);
}

GPtrArray *sample_finish(Sample *sample, const char *database)
{
    GPtrArray *chosen = g_ptr_array_new();
    g_autoptr(GList) shapes = g_hash_table_get_values(sample->shapes);
    for (const GList *link = shapes; link; link = link->next) {
        Shape *shape = link->data;
        g_autofree char *key = g_strconcat(database, strstr(shape->key, STEP_MARK), NULL);
        Shape *named = g_hash_table_lookup(sample->shapes, key);
        if (named == shape || (!named && *shape->key == *STEP_MARK)) {
            g_ptr_array_add(chosen, shape);
        } else if (*shape->key == *STEP_MARK) {
            named->count += shape->count;
            named->statements += shape->statements;
            g_ptr_array_extend_and_steal(named->rows, shape->rows);
            shape->rows = g_ptr_array_new();
        }
    }
    FOR_EACH (Shape, shape, chosen)
        if (!shape->rows->len)
            g_ptr_array_add(shape->rows, g_steal_pointer(&shape->first));
    g_ptr_array_sort(chosen, compare_shapes);
    return chosen;
}
