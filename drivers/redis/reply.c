#include "redis/node.h"

#include <string.h>

/* The parser wants an object for each part, and only ever compares it with NULL. */
static char stand_in;

static void *take_leaf(const redisReadTask *task, const Value *value)
{
    static const char *const names[] = {""};
    RedisDelivery *delivery = task->privdata;
    delivery->leaf = task;
    delivery->sink(delivery->sink_data, 1, names, value);
    return &stand_in;
}

static void *take_string(const redisReadTask *task, char *text, size_t length)
{
    if (task->type == REDIS_REPLY_ERROR)
        return &stand_in;
    /* The parser has no more use for the CR that follows the text in its buffer. */
    text[length] = '\0';
    return take_leaf(task, &(Value){VALUE_TEXT, .length = (uint32_t)length, .text = text});
}

static void *take_integer(const redisReadTask *task, long long integer)
{
    return take_leaf(task, &(Value){VALUE_INT, .integer = integer});
}

static void *take_nil(const redisReadTask *task)
{
    return take_leaf(task, &(Value){VALUE_NULL});
}

#if HIREDIS_MAJOR >= 1
typedef size_t ElementCount;
#else
typedef int ElementCount;
#endif

static void *take_array(G_GNUC_UNUSED const redisReadTask *task, G_GNUC_UNUSED ElementCount count)
{
    return &stand_in;
}

static void free_nothing(G_GNUC_UNUSED void *object)
{
}

redisReplyObjectFunctions redis_reply_functions = {
    .createString = take_string,
    .createArray = take_array,
    .createInteger = take_integer,
    .createNil = take_nil,
    .freeObject = free_nothing,
};

#define LOGIN_ADVICE "log in as redis://[USER]:PASSWORD@HOST, or set REDISCLI_AUTH"

static const struct {
    const char *prefix;
    FaultClass class;
    const char *advice;
} errors[] = {
    {"TRYAGAIN ", FAULT_CONFLICT},
    {"BUSY ", FAULT_CONFLICT},
    {"EXECABORT ", FAULT_CONFLICT}, /* the error that caused it has had its own class */
    {"LOADING ", FAULT_UNAVAILABLE},
    {"READONLY ", FAULT_READ_ONLY},
    {"MASTERDOWN ", FAULT_UNAVAILABLE},
    {"CLUSTERDOWN ", FAULT_UNAVAILABLE},
    {"NOREPLICAS ", FAULT_READ_ONLY},
    {"UNBLOCKED force unblock", FAULT_UNAVAILABLE},
    {"OOM ", FAULT_CAPACITY, "raise maxmemory, or use less data"},
    {"ERR max number of clients", FAULT_CAPACITY, "raise maxclients or lower --threads"},
    {"NOAUTH ", FAULT_FATAL, LOGIN_ADVICE},
    {"WRONGPASS ", FAULT_FATAL, LOGIN_ADVICE},
    {"CROSSSLOT ", FAULT_FATAL, "give the keys of one command or transaction the same {tag}"},
    {"MOVED ", FAULT_FATAL, "the server is part of a cluster: add ?cluster=yes to the URL"},
};

Step redis_reply_fail(Link *link, const char *error)
{
    static const char aborted[] = "EXECABORT Transaction discarded because of: ";
    if (g_str_has_prefix(error, aborted))
        error += strlen(aborted);

    /* A script may raise any text; only a first word in capitals is a code. */
    char code[sizeof link->fault.code] = "ERR";
    size_t length = strspn(error, "ABCDEFGHIJKLMNOPQRSTUVWXYZ");
    if (length > 1 && length < sizeof code && (error[length] == ' ' || !error[length]))
        g_strlcpy(code, error, length + 1);

    for (size_t i = 0; i < G_N_ELEMENTS(errors); i++)
        if (g_str_has_prefix(error, errors[i].prefix))
            return driver_fail_with_advice(link, errors[i].class, code, error, errors[i].advice);
    return driver_fail(link, FAULT_FATAL, code, "%s", error);
}
