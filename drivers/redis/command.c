#include "redis/command.h"

#include "wire.h"

#include <stdlib.h>
#include <string.h>

enum { NO_KEY = 0, AFTER_STREAMS = -1, AFTER_GROUP_AND_STREAMS = -2, AFTER_KEYS = -3 };

typedef struct {
    const char *name;
    int key;         /* which word is the first key */
    bool is_counted; /* the word before it says how many keys there are, perhaps none */
} Shape;

/* Commands that do not begin with a key, sorted for bsearch(). */
static const Shape shapes[] = {
    {"acl", NO_KEY},
    {"auth", NO_KEY},
    {"bitop", 2},
    {"blmpop", 3, true},
    {"bzmpop", 3, true},
    {"client", NO_KEY},
    {"cluster", NO_KEY},
    {"command", NO_KEY},
    {"config", NO_KEY},
    {"debug", NO_KEY},
    {"discard", NO_KEY},
    {"echo", NO_KEY},
    {"eval", 3, true},
    {"eval_ro", 3, true},
    {"evalsha", 3, true},
    {"evalsha_ro", 3, true},
    {"exec", NO_KEY},
    {"fcall", 3, true},
    {"fcall_ro", 3, true},
    {"function", NO_KEY},
    {"info", NO_KEY},
    {"keys", NO_KEY},
    {"lmpop", 2, true},
    {"memory", 2},
    {"migrate", AFTER_KEYS},
    {"msetex", 2, true},
    {"multi", NO_KEY},
    {"object", 2},
    {"pfdebug", 2},
    {"ping", NO_KEY},
    {"scan", NO_KEY},
    {"script", NO_KEY},
    {"sdiffcard", 2, true},
    {"sintercard", 2, true},
    {"sunioncard", 2, true},
    {"wait", NO_KEY},
    {"waitaof", NO_KEY},
    {"xgroup", 2},
    {"xinfo", 2},
    {"xread", AFTER_STREAMS},
    {"xreadgroup", AFTER_GROUP_AND_STREAMS},
    {"zdiff", 2, true},
    {"zinter", 2, true},
    {"zintercard", 2, true},
    {"zmpop", 2, true},
    {"zunion", 2, true},
};

static int compare_shape(const void *name, const void *shape)
{
    return g_ascii_strcasecmp(name, ((const Shape *)shape)->name);
}

static const Shape *find_shape(const Value *name)
{
    static const Shape usual = {.key = 1};
    if (name->type != VALUE_TEXT)
        return &usual;
    const Shape *shape =
        bsearch(name->text, shapes, G_N_ELEMENTS(shapes), sizeof(Shape), compare_shape);
    return shape ? shape : &usual;
}

RedisEffect redis_command_effect(const Value *words)
{
    /* By length, which rules out most commands without a look at their letters. */
    static const struct {
        const char *name;
        RedisEffect effect;
    } effects[][4] = {
        [4] = {{"exec", REDIS_EXEC}, {"sync", REDIS_REFUSED}},
        [5] = {{"multi", REDIS_MULTI}, {"hello", REDIS_REFUSED}, {"psync", REDIS_REFUSED}},
        [7] = {{"discard", REDIS_DISCARD}, {"monitor", REDIS_REFUSED}},
        [9] = {{"subscribe", REDIS_REFUSED}},
        [10] = {{"psubscribe", REDIS_REFUSED}, {"ssubscribe", REDIS_REFUSED}},
    };
    if (words->type != VALUE_TEXT || words->length >= G_N_ELEMENTS(effects))
        return REDIS_PLAIN;
    for (size_t i = 0; effects[words->length][i].name; i++)
        if (g_ascii_strcasecmp(words->text, effects[words->length][i].name) == 0)
            return effects[words->length][i].effect;
    return REDIS_PLAIN;
}

static bool word_is(const Value *word, const char *text)
{
    char scratch[VALUE_DIGITS];
    size_t length;
    return g_ascii_strcasecmp(value_to_text(word, scratch, &length), text) == 0;
}

static const Value *word_after(const char *keyword, size_t from, const Value *words, size_t count)
{
    for (size_t i = from; i + 1 < count; i++)
        if (word_is(&words[i], keyword))
            return &words[i + 1];
    return NULL;
}

static const Value *find_key(const Value *words, size_t count)
{
    enum { AFTER_GROUP_NAMES = 4, MIGRATE_KEY = 3, MIGRATE_OPTIONS = 6 };
    const Shape *shape = find_shape(words);
    if (shape->key == AFTER_STREAMS || shape->key == AFTER_GROUP_AND_STREAMS)
        return word_after("streams", shape->key == AFTER_STREAMS ? 1 : AFTER_GROUP_NAMES, words,
                          count);
    if (shape->key == AFTER_KEYS)
        return count > MIGRATE_KEY && !word_is(&words[MIGRATE_KEY], "")
                   ? &words[MIGRATE_KEY]
                   : word_after("keys", MIGRATE_OPTIONS, words, count);
    if (shape->key == NO_KEY || (size_t)shape->key >= count)
        return NULL;
    return shape->is_counted && word_is(&words[shape->key - 1], "0") ? NULL : &words[shape->key];
}

/* CRC-16/XMODEM. The polynomial 0x1021 has so few terms that shifts do a table's work. */
static uint16_t crc16(const char *bytes, size_t length)
{
    uint16_t crc = 0;
    for (size_t i = 0; i < length; i++) {
        unsigned top = (unsigned)(crc >> 8) ^ (unsigned char)bytes[i];
        top ^= top >> 4;
        crc = (uint16_t)((unsigned)crc << 8 ^ top << 12 ^ top << 5 ^ top);
    }
    return crc;
}

static int slot_of_key(const char *key, size_t length)
{
    const char *open = memchr(key, '{', length);
    const char *close = open ? memchr(open, '}', length - (size_t)(open - key)) : NULL;
    if (close && close > open + 1) {
        key = open + 1;
        length = (size_t)(close - key);
    }
    return crc16(key, length) % REDIS_SLOTS;
}

int redis_command_slot(const Value *words, size_t count, GHashTable *learned)
{
    size_t place = learned && words->type == VALUE_TEXT
                       ? GPOINTER_TO_SIZE(g_hash_table_lookup(learned, words->text))
                       : 0;
    const Value *word = place && place < count ? &words[place] : find_key(words, count);
    if (!word)
        return REDIS_NO_SLOT;
    char scratch[VALUE_DIGITS];
    size_t length;
    const char *key = value_to_text(word, scratch, &length);
    return slot_of_key(key, length);
}

void redis_command_learn(GHashTable **learned, const GString *command, int slot)
{
    /* It is "*COUNT\r\n", and then "$LENGTH\r\nWORD\r\n" for each word. */
    char *at;
    size_t count = strtoul(command->str + 1, &at, 10);
    g_autofree char *name = NULL;
    for (size_t place = 0; place < count; place++) {
        size_t length = strtoul(at + strlen("\r\n$"), &at, 10);
        const char *word = at + strlen("\r\n");
        at += strlen("\r\n") + length;
        if (place == 0) {
            name = g_strndup(word, length);
        } else if (slot_of_key(word, length) == slot) {
            if (!*learned)
                *learned = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
            g_hash_table_insert(*learned, g_steal_pointer(&name), GSIZE_TO_POINTER(place));
            return;
        }
    }
}

static inline uint8_t *put_count(uint8_t *to, uint8_t mark, size_t count)
{
    *to++ = mark;
    if (G_UNLIKELY(count >= 100)) {
        char scratch[VALUE_DIGITS];
        size_t length;
        const Value value = {VALUE_INT, .integer = (int64_t)count};
        const char *digits = value_to_text(&value, scratch, &length);
        return wire_put(wire_put(to, digits, length), "\r\n", 2);
    }
    if (count >= 10)
        *to++ = (uint8_t)('0' + count / 10);
    *to++ = (uint8_t)('0' + (count >= 10 ? count % 10 : count));
    return wire_put(to, "\r\n", 2);
}

void redis_command_append(GString *out, const Value *words, size_t count)
{
    size_t room = VALUE_DIGITS;
    for (size_t i = 0; i < count; i++)
        room += VALUE_DIGITS + (words[i].type == VALUE_TEXT ? words[i].length : VALUE_DIGITS);
    uint8_t *to = put_count(wire_reserve(out, room), '*', count);
    for (size_t i = 0; i < count; i++) {
        char scratch[VALUE_DIGITS];
        size_t length = words[i].length;
        const char *text = words[i].type == VALUE_TEXT ? words[i].text
                                                       : value_to_text(&words[i], scratch, &length);
        to = wire_put(wire_put(put_count(to, '$', length), text, length), "\r\n", 2);
    }
    wire_commit(out, to);
}

void redis_command_append_texts(GString *out, const char *const *texts)
{
    Value words[3];
    size_t count = 0;
    for (; texts[count]; count++) {
        g_assert(count < G_N_ELEMENTS(words));
        words[count] =
            (Value){VALUE_TEXT, .length = (uint32_t)strlen(texts[count]), .text = texts[count]};
    }
    redis_command_append(out, words, count);
}
