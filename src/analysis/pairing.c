#include "analysis/noise.h"

static const char *boot_of(const Repeat *repeat)
{
    return repeat->boot ? repeat->boot : "";
}

/* The ids, as the keys of an object. */
static json_t *boots_of(const Run *run)
{
    json_t *boots = json_object();
    FOR_EACH (const Cell, cell, run->cells)
        FOR_EACH (const Repeat, repeat, cell->repeats)
            json_object_set_new(boots, boot_of(repeat), json_true());
    return boots;
}

static bool are_guests(const Run *a, const Run *b)
{
    return run_accelerator(a) && run_accelerator(b);
}

/* Sides that alternate whole boots share no moment and no boot, so they have not taken turns. Two
 * that went through the same reboots together have, and so have guests that were up together. */
static gboolean took_turns(const void *left, const void *right)
{
    const Run *a = left, *b = right;
    if (!a->interleaved || g_strcmp0(a->interleaved, b->interleaved) != 0)
        return false;
    if (json_is_true(json_object_get(a->plan, "whole_boots")))
        return false;
    g_autoptr(json_t) ours = boots_of(a);
    g_autoptr(json_t) theirs = boots_of(b);
    if (are_guests(a, b))
        return json_object_size(ours) == json_object_size(theirs);
    return (json_object_size(ours) <= 1 && json_object_size(theirs) <= 1) ||
           json_equal(ours, theirs);
}

/* Numbers the keys in the order in which they come. */
static guint number_of(json_t *numbers, guint run, const char *name)
{
    g_autofree char *key = g_strdup_printf("%u %s", run, name);
    if (!json_object_get(numbers, key))
        json_object_set_new(numbers, key, json_integer((json_int_t)json_object_size(numbers)));
    return (guint)json_get_integer(numbers, key);
}

/* `partners` gives, for each run, the number that its rounds go by; NULL for its own. */
static void number_side(Pairing *pairing, int side, const GPtrArray *runs, const guint *partners,
                        json_t *rounds)
{
    g_autoptr(json_t) boots = json_object();
    pairing->samples[side] = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    for (guint i = 0; i < runs->len; i++) {
        const Run *run = runs->pdata[i];
        FOR_EACH (const Cell, cell, run->cells)
            FOR_EACH (const Repeat, repeat, cell->repeats) {
                char index[sizeof "4294967295"];
                g_snprintf(index, sizeof index, "%u", repeat->index);
                Sample sample = {0, number_of(boots, i, boot_of(repeat)),
                                 number_of(rounds, partners ? partners[i] : i, index)};
                g_hash_table_insert(pairing->samples[side], (void *)repeat,
                                    g_memdup2(&sample, sizeof sample));
            }
    }
    pairing->boots[side] = (guint)json_object_size(boots);
}

Pairing pairing_of(RunSet *const sets[SIDES])
{
    GPtrArray *reference = sets[REFERENCE]->runs, *candidate = sets[CANDIDATE]->runs;
    g_autofree guint *partners = g_new0(guint, candidate->len);
    g_autofree bool *taken = g_new0(bool, reference->len);
    Pairing pairing = {reference->len == candidate->len};
    for (guint i = 0; pairing.paired && i < candidate->len; i++) {
        pairing.paired = g_ptr_array_find_with_equal_func(reference, candidate->pdata[i],
                                                          took_turns, &partners[i]) &&
                         !taken[partners[i]];
        taken[partners[i]] = true;
    }
    g_autoptr(json_t) rounds = json_object();
    number_side(&pairing, REFERENCE, reference, NULL, rounds);
    number_side(&pairing, CANDIDATE, candidate, pairing.paired ? partners : NULL, rounds);
    /* A boot that both sides of a pair share moves both, and so does not count. */
    for (int side = 0;
         pairing.paired && !are_guests(reference->pdata[0], candidate->pdata[0]) && side < SIDES;
         side++) {
        GHashTableIter samples;
        g_hash_table_iter_init(&samples, pairing.samples[side]);
        for (void *sample; g_hash_table_iter_next(&samples, NULL, &sample);)
            ((Sample *)sample)->boot = 0;
    }
    return pairing;
}

void pairing_clear(Pairing *pairing)
{
    for (int side = 0; side < SIDES; side++)
        g_clear_pointer(&pairing->samples[side], g_hash_table_unref);
}

Sample pairing_sample(const Pairing *pairing, int side, const Repeat *repeat, double value)
{
    const Sample *place = g_hash_table_lookup(pairing->samples[side], repeat);
    g_assert(place);
    return (Sample){value, place->boot, place->round};
}
