/* Redis commands: one a line, with words quoted as for redis-cli. */
#include "scenario/parser.h"

#include "scenario/quoting.h"

static const char *const spaces = " \t\r\f\v";

static const struct {
    const char *names; /* each between spaces */
    StatementKind kind;
    bool seeks_rows;
} classes[] = {
    {" get mget getrange hget hmget hgetall hkeys hvals hrandfield lindex lrange smembers "
     "srandmember sinter sunion sdiff zrange zrangebyscore zrangebylex zrevrange zrevrangebyscore "
     "zrevrangebylex zscore zmscore zrank zrevrank zrandmember xrange xrevrange xread geopos "
     "geodist geosearch dump ",
     STATEMENT_READ, true},
    {" exists strlen ttl pttl type keys scan hscan sscan zscan hexists hlen hstrlen llen lpos "
     "scard sismember smismember zcard zcount zlexcount xlen getbit bitcount bitpos pfcount dbsize "
     "randomkey eval_ro evalsha_ro fcall_ro sort_ro ",
     STATEMENT_READ, false},
    {" lpop rpop blpop brpop spop zpopmin zpopmax getdel getex lmove rpoplpush ", STATEMENT_WRITE,
     true},
    {" multi ", STATEMENT_BEGIN, false},
    {" exec ", STATEMENT_COMMIT, false},
    {" discard ", STATEMENT_ROLLBACK, false},
    {" ping echo time info select watch unwatch wait client config debug publish script ",
     STATEMENT_OTHER, false},
};

static void classify(Send *send, const char *name)
{
    g_autofree char *lower = g_ascii_strdown(name, -1);
    g_autofree char *spaced = g_strconcat(" ", lower, " ", NULL);
    send->statement.kind = STATEMENT_WRITE;
    for (size_t i = 0; i < G_N_ELEMENTS(classes); i++) {
        if (strstr(classes[i].names, spaced)) {
            send->statement.kind = classes[i].kind;
            send->statement.seeks_rows = classes[i].seeks_rows;
        }
    }
    send->statement.may_write = send->statement.kind == STATEMENT_WRITE;
}

/* Appends the character at `at`, inside that quote, and returns where the next one starts. */
static const char *unescape(const char *at, char quote, GString *word)
{
    char c = *at++;
    if (c == '\\' && quote == '\'' && *at == '\'')
        c = *at++;
    else if (c == '\\' && quote == '"' && *at && *at != '\n')
        c = quoting_redis_escape(&at);
    g_string_append_c(word, c);
    return at;
}

static bool ends_word(char c)
{
    return c == '\n' || strchr(spaces, c);
}

static bool read_word(Parser *parser, GString *word)
{
    const char *at = parser->cursor.at;
    g_string_truncate(word, 0);
    while (!ends_word(*at) && *at != '"' && *at != '\'')
        g_string_append_c(word, *at++);
    if (!ends_word(*at)) {
        const char *quote = at++;
        while (*at && *at != '\n' && *at != *quote)
            at = unescape(at, *quote, word);
        if (*at != *quote)
            return parser_fail(parser, quote, "this quote is never closed");
        if (!ends_word(*++at))
            return parser_fail(parser, at, "a space must follow the closing quote");
    }
    parser_digest(parser, word->str, word->str + word->len);
    parser->cursor.at = at;
    return true;
}

/* The reply is one unnamed column, so the prefix is the variable's whole name. */
static bool read_capture(Parser *parser, Send *send, CaptureType capture)
{
    uint32_t *target = arena_make(parser->syntax->arena, uint32_t, 1);
    if (!(capture == CAPTURE_ALL ? parser_take_array : parser_take_variable)(parser, target))
        return false;
    parser_sets(parser, *target);
    send->prefix = syntax_variable(parser->syntax, *target)->name;
    send->capture = capture;
    send->targets = target;
    send->target_count = 1;
    return parser_peek(parser).type == TOKEN_END ||
           parser_unexpected(parser, "the end of the line");
}

/* Reads up to the end of the line. `end` is moved past each word of the command. */
static bool read_words(Parser *parser, Send *send, const char **end)
{
    g_autoptr(GString) word = g_string_new(NULL);
    const char *start = parser->cursor.at;
    for (const char *at;
         *(at = parser->cursor.at += strspn(parser->cursor.at, spaces)) && *at != '\n';) {
        if (!read_word(parser, word))
            return false;
        bool gathers = g_str_equal(word->str, "\\gather");
        if (*at == '\\' && (gathers || g_str_equal(word->str, "\\gset"))) {
            if (parser_in_block(parser, "list"))
                return parser_fail(parser, at, "write %s after \\endlist, on its line", word->str);
            if (!read_capture(parser, send, gathers ? CAPTURE_ALL : CAPTURE_ONE))
                return false;
            break;
        }
        if (at == start && !parser->command.send)
            classify(send, word->str);
        if (strstr(word->str, "__rand_int__"))
            parser_add(parser, ITEM_WARNING, at, NULL)->text =
                "__rand_int__ is sent as it stands: to draw a number, put `\\set n random(0, "
                "99999)` before the command and write ${n}";
        const Expr *value = parse_template(parser, at, word->str, word->len);
        if (!value)
            return false;
        parser_add(parser, ITEM_VALUE, at, value);
        *end = parser->cursor.at;
    }
    parser->cursor.at = strchrnul(parser->cursor.at, '\n');
    return true;
}

static bool starts_comment(const char *at)
{
    return *at == '#' || strncmp(at, "--", 2) == 0;
}

bool parse_command(Parser *parser)
{
    const char *start = parser->cursor.at;
    const char *end = start;
    if (starts_comment(start)) {
        parser->cursor.at = strchrnul(start, '\n');
        return true;
    }
    if (parser->command.send)
        return read_words(parser, parser->command.send, &end);
    Send *send = parser_new_send(parser, parser_place(parser, start));
    if (!read_words(parser, send, &end))
        return false;
    send->statement.source = arena_text(parser->syntax->arena, start, (size_t)(end - start));
    parser_add(parser, ITEM_SEND, start, NULL)->send = send;
    parser_digest(parser, start, start);
    return true;
}

bool parse_command_reopen(Parser *parser, const char *at)
{
    Items *items = parser->items;
    const Item *last = items->len ? syntax_item(items, items->len - 1) : NULL;
    if (!last || last->type != ITEM_SEND || last->send->prefix || last->send->has_list)
        return parser_fail(
            parser, at, "\\list must come right after the first words of a command, and only once");
    parser->command = *last;
    last->send->has_list = true;
    g_array_set_size(items, items->len - 1);
    return true;
}

bool parse_command_close(Parser *parser)
{
    const char *end;
    if (parser_peek(parser).type != TOKEN_END && !read_words(parser, parser->command.send, &end))
        return false;
    g_array_append_val(parser->items, parser->command);
    parser->command.send = NULL;
    return true;
}
