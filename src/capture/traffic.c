#include "capture/traffic.h"

#include "scenario/expr.h"

enum {
    MOST_UNDECIDED = 1000, /* statements that wait for a COMMIT, though no BEGIN was seen */
    MOST_SESSIONS = 20000,
    MOST_SESSION_BYTES = 8 << 20,
    MOST_HELD_BYTES = 32 << 20,
};

typedef enum {
    MODE_UNKNOWN, /* the log may have begun in the middle of its transaction */
    MODE_AUTOCOMMIT,
    MODE_LIKELY_MANUAL, /* it has sent a COMMIT without a BEGIN */
    MODE_MANUAL,        /* MySQL's autocommit = 0 */
} Mode;

typedef struct {
    QueryKind kind;
    bool was_prepared;
    size_t at; /* in Session.bytes, of its shape, which its values follow */
    size_t shape_length;
    size_t values_length;
} Step;

typedef struct {
    char *database;
    Mode mode;
    bool in_block;
    QueryKind spoiled_by; /* why the open block cannot be kept, or QUERY_READ */
    GArray *steps;        /* held until it is known what they belong to */
    GString *bytes;
    GPtrArray *savepoints; /* the names that the open block has used */
    guint entry_start;     /* the first step of its latest entry */
    guint entry_hash;      /* of that entry, if an error in it is still to be logged; else 0 */
    uint64_t first;        /* the numbers of its first and latest statements */
    uint64_t latest;
} Session;

static void session_free(Session *session)
{
    g_free(session->database);
    g_array_unref(session->steps);
    g_string_free(session->bytes, TRUE);
    g_ptr_array_unref(session->savepoints);
    g_free(session);
}

static Step *step_at(const Session *session, guint index)
{
    return (Step *)(void *)session->steps->data + index;
}

static void forget_steps(Traffic *traffic, Session *session, guint from)
{
    size_t length = from < session->steps->len ? step_at(session, from)->at : session->bytes->len;
    traffic->held_bytes -= session->bytes->len - length;
    g_string_truncate(session->bytes, length);
    g_array_set_size(session->steps, from);
    session->entry_start = from;
    session->entry_hash = 0;
}

static void leave_out(Traffic *traffic, Session *session, guint from, QueryKind reason)
{
    traffic->left_out[reason] += session->steps->len - from;
    forget_steps(traffic, session, from);
}

static bool is_work(const Traffic *traffic, QueryKind kind)
{
    return kind == QUERY_READ || (kind == QUERY_WRITE && traffic->keeps_writes);
}

/* A statement that runs again at once only adds its values, so that a loop of any length has one
 * shape. */
static void add_step(Traffic *traffic, const Session *session, const Step *step, const Step *before)
{
    const char *shape = session->bytes->str + step->at;
    if (before && step->values_length && before->was_prepared == step->was_prepared &&
        before->shape_length == step->shape_length &&
        memcmp(session->bytes->str + before->at, shape, step->shape_length) == 0 &&
        !memchr(shape, MARK_LIST, step->shape_length)) {
        g_string_truncate(traffic->row, traffic->row->len - 1);
    } else {
        machine_append(traffic->key, step->was_prepared ? STEP_MARK "p" : STEP_MARK "t", 2);
        machine_append(traffic->key, shape, step->shape_length);
    }
    machine_append(traffic->row, shape + step->shape_length, step->values_length);
    g_string_append_c(traffic->row, '\0');
}

/* Adds the steps to the sample as one transaction, or counts why not. */
static void keep(Traffic *traffic, const Session *session, const Step *first, const Step *end)
{
    QueryKind reason = session->in_block ? session->spoiled_by : QUERY_READ;
    bool has_work = false, has_writes = false;
    for (const Step *step = first; step < end; step++) {
        has_work |= is_work(traffic, step->kind);
        has_writes |= step->kind == QUERY_WRITE;
        reason = step->kind >= QUERY_ADMINISTRATION ? step->kind : reason;
    }
    if (traffic->database && *session->database &&
        !g_str_equal(traffic->database, session->database))
        reason = QUERY_OTHER_DATABASE;
    if (!reason && !has_work)
        reason = has_writes                                        ? QUERY_WRITE
                 : end - first == 1 && first->kind > QUERY_SESSION ? first->kind
                                                                   : QUERY_SESSION;
    if (reason) {
        traffic->left_out[reason] += (uint64_t)(end - first);
        return;
    }
    g_string_assign(traffic->key, session->database);
    g_string_truncate(traffic->row, 0);
    if (end - first > 1 && first->kind != QUERY_BEGIN) {
        g_string_append(traffic->key, STEP_MARK "tBEGIN");
        g_string_append_c(traffic->row, '\0');
    }
    uint64_t kept = 0;
    for (const Step *step = first, *before = NULL; step < end; step++) {
        if (step->kind == QUERY_WRITE ? !traffic->keeps_writes : step->kind > QUERY_LOCAL_SETTING) {
            traffic->left_out[step->kind]++;
            continue;
        }
        add_step(traffic, session, step, before);
        before = step;
        kept++;
    }
    traffic->without_database += *session->database ? 0 : kept;
    sample_add(&traffic->sample, traffic->key, traffic->row, kept);
}

static void keep_each_alone(Traffic *traffic, Session *session)
{
    for (guint i = 0; i < session->steps->len; i++)
        keep(traffic, session, step_at(session, i), step_at(session, i) + 1);
    forget_steps(traffic, session, 0);
}

static void end_block(Traffic *traffic, Session *session, bool is_finished)
{
    if (is_finished && session->steps->len)
        keep(traffic, session, step_at(session, 0), step_at(session, session->steps->len));
    else
        leave_out(traffic, session, 0, QUERY_UNFINISHED);
    forget_steps(traffic, session, 0);
    g_ptr_array_set_size(session->savepoints, 0);
    session->in_block = false;
    session->spoiled_by = QUERY_READ;
}

/* Deals with what is held, as no COMMIT will come for it. */
static void settle(Traffic *traffic, Session *session)
{
    bool is_open = session->in_block;
    for (guint i = 0; session->mode == MODE_MANUAL && i < session->steps->len; i++)
        is_open |= step_at(session, i)->kind == QUERY_WRITE;
    if (is_open)
        end_block(traffic, session, false);
    else
        keep_each_alone(traffic, session);
}

static void hold(Traffic *traffic, Session *session, QueryKind kind, bool was_prepared)
{
    const Query *query = &traffic->query;
    Step step = {kind, was_prepared, session->bytes->len, query->shape->len, query->values->len};
    g_array_append_val(session->steps, step);
    machine_append(session->bytes, query->shape->str, query->shape->len);
    machine_append(session->bytes, query->values->str, query->values->len);
    traffic->held_bytes += query->shape->len + query->values->len;
}

static void take_end(Traffic *traffic, Session *session)
{
    if (session->in_block || session->mode >= MODE_LIKELY_MANUAL) {
        end_block(traffic, session, true);
    } else if (session->mode == MODE_UNKNOWN) {
        end_block(traffic, session, false);
        session->mode =
            traffic->log.format->server == SERVER_MYSQL ? MODE_LIKELY_MANUAL : MODE_AUTOCOMMIT;
    }
}

/* Libraries make up a new name for each savepoint. */
static void rename_savepoint(Session *session, GString *shape)
{
    const char *name = strrchr(shape->str, ' ') + 1;
    guint index = session->savepoints->len;
    if (!g_ptr_array_find_with_equal_func(session->savepoints, name, g_str_equal, &index) &&
        index < MOST_UNDECIDED)
        g_ptr_array_add(session->savepoints, g_strdup(name));
    g_string_append_printf(g_string_truncate(shape, (size_t)(name - shape->str)), "s%u", index + 1);
}

static void note_setting(Traffic *traffic, Span text)
{
    g_autofree char *setting =
        g_strstrip(g_strdelimit(g_strndup(text.at, text.length), ";\n\t", ' '));
    for (guint i = 0; i < traffic->settings->len; i++)
        if (!strcasestr(traffic->settings->pdata[i], "search_path") ==
            !strcasestr(setting, "search_path"))
            return;
    if (g_regex_match_simple("^([\\w =,]|\"[\\w$]+\"|'[\\w$]+')+$", setting, G_REGEX_RAW, 0) &&
        g_str_is_ascii(setting))
        g_ptr_array_add(traffic->settings, g_steal_pointer(&setting));
}

static void set_database(Traffic *traffic, Session *session, Span name)
{
    if (!name.length || (strlen(session->database) == name.length &&
                         memcmp(session->database, name.at, name.length) == 0))
        return;
    if (!session->in_block)
        keep_each_alone(traffic, session);
    g_free(session->database);
    session->database = g_strdelimit(g_strndup(name.at, name.length), STEP_MARK, ' ');
}

static void set_autocommit(Traffic *traffic, Session *session, const char *text)
{
    const char *value = strcasestr(text, "autocommit");
    value = value ? value + strlen("autocommit") : "";
    value += strspn(value, " ='");
    bool is_off = *value == '0' || g_ascii_tolower(*value) == 'f' ||
                  g_ascii_strncasecmp(value, "off", 3) == 0;
    if (session->in_block)
        return;
    if (!is_off && session->mode == MODE_MANUAL && session->steps->len) {
        g_string_assign(traffic->query.shape, "COMMIT"); /* which turning it on implies */
        g_string_truncate(traffic->query.values, 0);
        traffic->statements++;
        hold(traffic, session, QUERY_END, false);
        end_block(traffic, session, true);
    } else if (session->mode != MODE_MANUAL) {
        keep_each_alone(traffic, session);
    }
    session->mode = is_off ? MODE_MANUAL : MODE_AUTOCOMMIT;
}

/* Acts on a statement that changes the state of its connection, before that statement is held. */
static void follow(Traffic *traffic, Session *session, QueryKind kind, Span text)
{
    GString *shape = traffic->query.shape;
    if (kind == QUERY_BEGIN) {
        settle(traffic, session);
        session->in_block = true;
        session->mode = session->mode == MODE_MANUAL ? MODE_MANUAL : MODE_AUTOCOMMIT;
        if (!traffic->keeps_writes && strcasestr(shape->str, "write") &&
            !traffic->query.values->len)
            g_string_assign(shape, "BEGIN");
    } else if (kind == QUERY_SAVEPOINT && !traffic->query.values->len) {
        rename_savepoint(session, shape);
    } else if (kind == QUERY_CONNECT_SETTING) {
        note_setting(traffic, text);
    } else if (kind == QUERY_AUTOCOMMIT) {
        set_autocommit(traffic, session, text.at);
    } else if (kind == QUERY_USE) {
        const char *name = shape->str + strspn(shape->str + 3, " `") + 3;
        set_database(traffic, session, (Span){name, strcspn(name, "`")});
    }
}

static void take_query(Traffic *traffic, Session *session, const Entry *entry, Span text)
{
    const Query *query = &traffic->query;
    QueryKind kind = entry->has_failed ? QUERY_FAILED : query->kind;
    if (kind == QUERY_LOCAL_SETTING &&
        memmem(query->values->str, query->values->len, "read_only", 9))
        kind = QUERY_SESSION;
    session->latest = ++traffic->statements;
    follow(traffic, session, kind, text);
    traffic->lacks_connections |= kind == QUERY_BEGIN && !entry->connection.length;
    if (kind >= QUERY_CONNECT_SETTING && kind <= QUERY_SESSION)
        traffic->left_out[QUERY_SESSION]++;
    else
        hold(traffic, session, kind, entry->was_prepared);
    if (kind == QUERY_END)
        take_end(traffic, session);

    bool is_full = session->bytes->len > MOST_SESSION_BYTES;
    if (session->in_block && is_full) {
        leave_out(traffic, session, 0, session->spoiled_by = QUERY_TOO_LARGE);
    } else if (!session->in_block && (is_full || session->steps->len > MOST_UNDECIDED)) {
        keep_each_alone(traffic, session);
        session->mode = session->mode == MODE_MANUAL ? MODE_MANUAL : MODE_AUTOCOMMIT;
    }
}

static void take_sql(Traffic *traffic, Session *session, const Entry *entry)
{
    Query *query = &traffic->query;
    Server server = traffic->log.format->server;
    const char *end = entry->text->str + entry->text->len;
    for (const char *at = entry->text->str, *next; at < end; at = next) {
        next = query_read_sql(query, entry, at, server);
        if (!query->shape->len && !query->kind)
            return;
        QueryKind kind = query->kind == QUERY_UNREADABLE ? query->kind
                                                         : query_kind(traffic->kinds, query->shape);
        query->kind = query->kind && kind != QUERY_ADMINISTRATION ? query->kind : kind;

        /* What follows a semicolon here may be the body of a procedure. */
        if (query->kind == QUERY_ADMINISTRATION)
            next = end;
        take_query(traffic, session, entry, span_between(at, next));
    }
}

static void take_statement(Traffic *traffic, Session *session, const Entry *entry)
{
    if (!session->in_block && session->mode == MODE_AUTOCOMMIT)
        keep_each_alone(traffic, session);
    session->entry_start = session->steps->len;
    session->entry_hash = 0;
    if (entry->type == ENTRY_BROKEN) {
        traffic->query.kind = QUERY_UNREADABLE;
        take_query(traffic, session, entry, (Span){"", 0});
        return;
    }
    traffic->shortest_s =
        MIN(traffic->shortest_s, isnan(entry->duration_s) ? 0 : entry->duration_s);
    traffic->cut_parameters += entry->parameters && strstr(entry->parameters->str, "...'");
    if (traffic->log.format->server == SERVER_REDIS) {
        query_read_command(&traffic->query, entry);
        take_query(traffic, session, entry, (Span){"", 0});
        return;
    }
    take_sql(traffic, session, entry);
    if (traffic->log.format->server == SERVER_PGSQL && isnan(entry->duration_s))
        session->entry_hash = g_str_hash(entry->text->str);
}

/* log_statement logs a statement before it runs, and not at all if it cannot be parsed. */
static void take_error(Traffic *traffic, Session *session, const Entry *entry)
{
    if (session->in_block)
        session->spoiled_by = QUERY_FAILED;
    else if (session->entry_hash &&
             (!entry->text->len || session->entry_hash == g_str_hash(entry->text->str)))
        leave_out(traffic, session, session->entry_start, QUERY_FAILED);
}

static void close_session(Traffic *traffic, Session *session)
{
    settle(traffic, session);
    traffic->open_connections += session->latest ? (double)(session->latest - session->first) : 0;
}

/* Closes the connections that have sent nothing since that statement. */
static void close_idle(Traffic *traffic, uint64_t since)
{
    GHashTableIter iter;
    Session *session;
    g_hash_table_iter_init(&iter, traffic->sessions);
    while (g_hash_table_iter_next(&iter, NULL, (void **)&session)) {
        if (session->latest <= since) {
            close_session(traffic, session);
            g_hash_table_iter_remove(&iter);
        }
    }
}

static bool is_crowded(const Traffic *traffic, size_t part)
{
    return g_hash_table_size(traffic->sessions) > MOST_SESSIONS / part ||
           traffic->held_bytes > MOST_HELD_BYTES / part;
}

static void take_entry(void *data, const Entry *entry)
{
    Traffic *traffic = data;
    if (entry->type == ENTRY_OTHER &&
        !(entry->database.length && traffic->log.format->server == SERVER_MYSQL))
        return;
    /* Few logs say when a connection ends. */
    if (is_crowded(traffic, 1))
        for (uint64_t age = traffic->statements; is_crowded(traffic, 2); age /= 2)
            close_idle(traffic, traffic->statements - age);

    char name[128] = "";
    if (entry->connection.length)
        memcpy(name, entry->connection.at, MIN(entry->connection.length, sizeof name - 1));
    Session *session = g_hash_table_lookup(traffic->sessions, name);
    if (session && (entry->type == ENTRY_CONNECT || entry->type == ENTRY_QUIT)) {
        close_session(traffic, g_steal_pointer(&session));
        g_hash_table_remove(traffic->sessions, name);
    }
    if (entry->type == ENTRY_QUIT)
        return;
    if (!session) {
        session = g_new(Session, 1);
        *session = (Session){g_strdup(""),
                             entry->type == ENTRY_CONNECT ? MODE_AUTOCOMMIT : MODE_UNKNOWN,
                             .steps = g_array_new(FALSE, FALSE, sizeof(Step)),
                             g_string_new(NULL),
                             g_ptr_array_new_with_free_func(g_free),
                             .first = traffic->statements};
        g_hash_table_insert(traffic->sessions, g_strdup(name), session);
    }
    set_database(traffic, session, entry->database);
    if (entry->type == ENTRY_ERROR)
        take_error(traffic, session, entry);
    else if (entry->type == ENTRY_STATEMENT || entry->type == ENTRY_BROKEN)
        take_statement(traffic, session, entry);
}

Traffic *traffic_new(uint64_t most_rows, uint64_t seed)
{
    Traffic *traffic = g_new(Traffic, 1);
    *traffic = (Traffic){
        .log = {.take = take_entry, .data = traffic},
        .shortest_s = INFINITY,
        .settings = g_ptr_array_new_with_free_func(g_free),
        .sessions =
            g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)session_free),
        .kinds = query_kinds_new(),
        .query = {QUERY_READ, g_string_new(NULL), g_string_new(NULL), g_string_new(NULL)},
        .key = g_string_new(NULL),
        .row = g_string_new(NULL),
    };
    sample_init(&traffic->sample, most_rows, seed);
    return traffic;
}

void traffic_end(Traffic *traffic)
{
    close_idle(traffic, UINT64_MAX);
    traffic->left_out[QUERY_RARE] += traffic->sample.forgotten;
}

void traffic_free(Traffic *traffic)
{
    GString *texts[] = {traffic->query.shape, traffic->query.values, traffic->query.scratch,
                        traffic->key, traffic->row};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        g_string_free(texts[i], TRUE);
    query_kinds_free(traffic->kinds);
    g_hash_table_unref(traffic->sessions);
    g_ptr_array_unref(traffic->settings);
    sample_clear(&traffic->sample);
    g_free(traffic);
}
