/* The output of MONITOR, on Redis and Valkey: TIME [DATABASE CLIENT] "WORD" "WORD"... */
#include "capture/query.h"

#include "scenario/quoting.h"
#include "scenario/value_file.h"

/* More arguments than this are a list, whatever the command. */
enum { MOST_FIXED_ARGUMENTS = 8 };

typedef enum { LIST_NONE, LIST_ALL, LIST_AFTER_KEY } ListStart;

/* A command that is not here may do anything, and counts as administration. */
static const struct {
    const char *names; /* each between spaces */
    QueryKind kind;
    ListStart list;
} commands[] = {
    {" get hget hgetall lrange smembers sismember zrange zrevrange zscore ttl pttl type getrange "
     "strlen hkeys hvals hexists hlen hstrlen hrandfield lindex llen lpos scard srandmember zcard "
     "zcount zlexcount zrangebyscore zrangebylex zrevrangebyscore zrevrangebylex zrank zrevrank "
     "zrandmember zinter zunion zdiff zintercard sintercard xrange xrevrange xlen geodist "
     "geosearch "
     "georadius_ro georadiusbymember_ro getbit bitcount bitpos bitfield_ro dump keys scan hscan "
     "sscan zscan dbsize randomkey sort_ro expiretime pexpiretime lcs ping echo time ",
     QUERY_READ},
    {" set incr decr incrby decrby setex psetex setnx expire pexpire expireat pexpireat persist "
     "getset getdel getex append setrange incrbyfloat hsetnx hincrby hincrbyfloat lpop rpop lset "
     "lrem ltrim linsert lmove rpoplpush lmpop spop smove zincrby zpopmin zpopmax zmpop "
     "zremrangebyscore zremrangebyrank zremrangebylex zunionstore zinterstore zdiffstore "
     "zrangestore xtrim setbit bitop bitfield georadius georadiusbymember geosearchstore rename "
     "renamenx copy sort publish ",
     QUERY_WRITE},
    {" mget exists sinter sunion sdiff pfcount ", QUERY_READ, LIST_ALL},
    {" hmget smismember zmscore geopos geohash ", QUERY_READ, LIST_AFTER_KEY},
    {" mset msetnx del unlink touch sinterstore sunionstore sdiffstore pfmerge ", QUERY_WRITE,
     LIST_ALL},
    {" hset hmset hdel lpush rpush lpushx rpushx sadd srem zadd zrem pfadd xadd xack xdel geoadd ",
     QUERY_WRITE, LIST_AFTER_KEY},
    {" multi ", QUERY_BEGIN},
    {" exec discard ", QUERY_END},
    {" auth hello select client command watch unwatch quit reset readonly readwrite asking ",
     QUERY_SESSION},
    {" blpop brpop blmove blmpop brpoplpush bzpopmin bzpopmax bzmpop xread xreadgroup wait waitaof "
     "subscribe psubscribe ssubscribe unsubscribe punsubscribe sunsubscribe ",
     QUERY_BLOCKING},
    {" eval evalsha eval_ro evalsha_ro fcall fcall_ro script ", QUERY_SCRIPT},
    {NULL, QUERY_ADMINISTRATION},
};

/* Returns the command's first quote, or NULL. */
static const char *read_header(const char *at, Entry *entry)
{
    at += *at == '+';
    entry->time = (Span){at, strspn(at, "0123456789.")};
    at += entry->time.length;
    if (entry->time.length < 12 || entry->time.at[10] != '.' || !log_skip(&at, " ["))
        return NULL;
    entry->database = (Span){at, strspn(at, "0123456789")};
    at += entry->database.length;
    entry->connection = (Span){at, strcspn(at, "\"\n")};
    at += entry->connection.length;
    return entry->database.length && *at == '"' ? at : NULL;
}

static bool starts_monitor(const char *line, G_GNUC_UNUSED const char *end)
{
    return read_header(line, &(Entry){0}) || (log_skip(&line, "OK") && g_ascii_isspace(*line));
}

static const char *read_monitor(const char *at, const char *end, LogBuffers *buffers, Entry *entry)
{
    const char *command = read_header(at, entry);
    end = log_next_line(at, end);
    entry->type = command ? ENTRY_STATEMENT : ENTRY_OTHER;
    if (command)
        g_string_append_len(g_string_truncate(buffers->text, 0), command, end - command);
    return end;
}

const LogFormat log_redis_monitor = {"Redis MONITOR log", SERVER_REDIS, starts_monitor,
                                     read_monitor};

/* Returns where the next word starts, or NULL. */
static const char *read_word(const char *at, GString *word)
{
    g_string_truncate(word, 0);
    if (*at++ != '"')
        return NULL;
    for (;;) {
        size_t plain = strcspn(at, "\\\"");
        machine_append(word, at, plain);
        at += plain;
        if (*at == '"')
            return at + 1 + strspn(at + 1, " \t\r\n");
        if (!*at || !*++at)
            return NULL;
        g_string_append_c(word, quoting_redis_escape(&at));
    }
}

void query_read_command(Query *query, const Entry *entry)
{
    GString *word = query->scratch, *shape = g_string_assign(query->shape, " ");
    const char *at = read_word(entry->text->str, word);
    g_string_append_c(g_string_ascii_down(g_string_append(shape, word->str)), ' ');
    size_t row = 0, count = 0;
    while (commands[row].names &&
           (strchr(word->str, ' ') || !strstr(commands[row].names, shape->str)))
        row++;
    g_string_ascii_up(g_string_assign(shape, word->str));

    g_string_truncate(query->values, 0);
    for (; at && *at && (at = read_word(at, word)); count++) {
        value_file_quote(query->values, word->str, word->len);
        g_string_append_c(query->values, '\0');
    }
    query->kind = !at                        ? QUERY_UNREADABLE
                  : count > QUERY_MAX_VALUES ? QUERY_TOO_LARGE
                                             : commands[row].kind;
    size_t fixed = commands[row].list == LIST_ALL                       ? 0
                   : commands[row].list || count > MOST_FIXED_ARGUMENTS ? 1
                                                                        : count;
    for (size_t i = 0; i < MIN(fixed, count); i++)
        g_string_append(shape, (char[]){' ', MARK_VALUE, '\0'});
    if (count > fixed)
        g_string_append(shape, (char[]){' ', MARK_LIST, MARK_VALUE, MARK_END_LIST, '\0'});
}
