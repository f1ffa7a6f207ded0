/* conformance URL [PATTERN]: what drivers/driver.h promises, tried on a real server, the same for
 * every driver. The server is a sandbox with a pool of 128M and room for at most 50 connections;
 * the tests change its data and its settings. */
#include "base/clock.h"
#include "client.h"
#include "support/bad_server.h"
#include "support/pilot.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

/* What differs between the servers. Each text is SQL or a command, and each ? a value. */
typedef struct {
    const char *driver;
    const char *reset[3]; /* leaves the items 1, 2 and 3, each holding "a" */
    const char *get;      /* by number */
    const char *set;      /* text, then number */
    const char *get_all;
    const char *begin;
    const char *echo;
    const char *sleep; /* for half a second */
    const char *own_id;
    const char *kill; /* by that id */
    const char *refuse_writes;
    const char *allow_writes;
    const char *unavailable_code;
    const char *fatal_code;
    const char *conflict_code;
    const char *duplicate_code;
    const char *connection_limit;
} Server;

#define SQL_COMMON                                                                                 \
    .reset = {"CREATE TABLE IF NOT EXISTS items (id INT PRIMARY KEY, body TEXT)",                  \
              "DELETE FROM items", "INSERT INTO items VALUES (1, 'a'), (2, 'a'), (3, 'a')"},       \
    .get = "SELECT body FROM items WHERE id = ?", .set = "UPDATE items SET body = ? WHERE id = ?", \
    .get_all = "SELECT body FROM items ORDER BY id", .begin = "BEGIN", .echo = "SELECT ?",         \
    .connection_limit = "max_connections"

static const Server servers[] = {
    {"mysql", SQL_COMMON, .sleep = "SELECT SLEEP(0.5)", .own_id = "SELECT CONNECTION_ID()",
     .kill = "KILL ?", .fatal_code = "1064", .conflict_code = "1213", .duplicate_code = "1062"},
    {"pgsql", SQL_COMMON, .sleep = "SELECT pg_sleep(0.5)", .own_id = "SELECT pg_backend_pid()",
     .kill = "SELECT pg_terminate_backend(?)",
     .refuse_writes = "SET default_transaction_read_only = on",
     .allow_writes = "SET default_transaction_read_only = off", .unavailable_code = "25006",
     .fatal_code = "42601", .conflict_code = "40P01", .duplicate_code = "23505"},
    {"redis", .reset = {"DEL 99", "MSET 1 a 2 a 3 a"}, .get = "GET ?", .set = "SET ? ? XX",
     .get_all = "MGET 1 2 3", .begin = "MULTI", .echo = "ECHO ?", .sleep = "BLPOP nothing 0.5",
     .own_id = "CLIENT ID", .kill = "CLIENT KILL ID ?",
     .refuse_writes = "CONFIG SET min-replicas-to-write 1",
     .allow_writes = "CONFIG SET min-replicas-to-write 0", .unavailable_code = "NOREPLICAS",
     .fatal_code = "ERR", .conflict_code = "WATCH", .connection_limit = "maxclients"},
};

static const char *url;
static Endpoint *endpoint;
static const Server *server;
static bool prepares;
static bool skips_rows;

#define assert_done(pilot, step)                                                                   \
    do {                                                                                           \
        if ((step) != STEP_DONE)                                                                   \
            fail_msg("%s: %s", #step, (pilot)->link->fault.message);                               \
    } while (0)

#define assert_fault(pilot, step, fault_class, fault_code)                                         \
    do {                                                                                           \
        assert_int_equal(step, STEP_FAILED);                                                       \
        assert_string_equal((pilot)->link->fault.code, fault_code);                                \
        assert_int_equal((pilot)->link->fault.class, fault_class);                                 \
    } while (0)

static Pilot *connect_pilot(void)
{
    Pilot *pilot = pilot_new(endpoint, 1);
    assert_done(pilot, pilot_open(pilot));
    pilot->prepares = prepares;
    pilot->skips_rows = skips_rows;
    return pilot;
}

static void run(Pilot *pilot, const char *text)
{
    assert_done(pilot, pilot_run(pilot, text, NULL));
}

/* Gives the rows. A pilot that skips rows first does so, and must count as many as it then reads.
 */
static const char *look(Pilot *pilot, const char *text, const Value *values)
{
    assert_done(pilot, pilot_run(pilot, text, values));
    if (pilot->skips_rows) {
        uint64_t skipped = pilot->link->rows;
        pilot->skips_rows = false;
        assert_done(pilot, pilot_run(pilot, text, values));
        assert_int_equal(pilot->link->rows, skipped);
        pilot->skips_rows = true;
    }
    return pilot->rows->str;
}

static const char *get(Pilot *pilot, int64_t id)
{
    return look(pilot, server->get, (Value[]){pilot_integer(id)});
}

static Step send_set(Pilot *pilot, int64_t id, const char *text)
{
    Value values[2];
    values[pilot->is_sql] = pilot_integer(id);
    values[!pilot->is_sql] = pilot_text(text);
    return pilot_send(pilot, server->set, values);
}

static Step set(Pilot *pilot, int64_t id, const char *text)
{
    return pilot_finish(pilot, send_set(pilot, id, text));
}

static Step roll_back(Pilot *pilot)
{
    return pilot_finish(pilot, pilot->links->rollback(pilot->link));
}

static int set_up(void **state)
{
    Pilot *pilot = *state = connect_pilot();
    for (size_t i = 0; i < G_N_ELEMENTS(server->reset) && server->reset[i]; i++)
        run(pilot, server->reset[i]);
    return 0;
}

static int tear_down(void **state)
{
    pilot_free(*state);
    return 0;
}

static void test_rows_are_counted(void **state)
{
    Pilot *pilot = *state;
    assert_string_equal(get(pilot, 2), "a;");
    assert_int_equal(pilot->link->rows, 1);
    assert_string_equal(pilot->names->str, pilot->is_sql ? "body;" : ";");
    assert_string_equal(get(pilot, 99), pilot->is_sql ? "" : "~;");
    assert_int_equal(pilot->link->rows, 0);
    assert_string_equal(look(pilot, server->get_all, NULL), "a;a;a;");
    assert_int_equal(pilot->link->rows, 3);

    pilot->request.sink = NULL;
    assert_done(pilot, pilot_finish(pilot, pilot->links->send(pilot->link, &pilot->request)));
    assert_int_equal(pilot->link->rows, 3);
}

static void test_an_update_counts_what_it_matched(void **state)
{
    Pilot *pilot = *state;
    assert_done(pilot, set(pilot, 1, "a"));
    assert_int_equal(pilot->link->rows, 1);
    assert_done(pilot, set(pilot, 99, "a"));
    assert_int_equal(pilot->link->rows, 0);
}

static void test_text_comes_back_as_it_went(void **state)
{
    static const char *const texts[] = {
        "",  "it's",          "back\\slash\\", "\\'; DROP TABLE items; --", "\"$1\" :name %s",
        "?", "line\r\nbreak", " spaces ",      "naïve 日本 🙂",        "NULL",
    };
    Pilot *pilot = *state;
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        g_autofree char *expected = g_strconcat(texts[i], ";", NULL);
        assert_done(pilot, set(pilot, 1, texts[i]));
        assert_string_equal(get(pilot, 1), expected);
    }
}

static void test_numbers_come_back_as_they_went(void **state)
{
    static const struct {
        Value value;
        const char *text;
    } cases[] = {
        {{VALUE_INT, .integer = 0}, "0;"},
        {{VALUE_INT, .integer = INT64_MAX}, "9223372036854775807;"},
        {{VALUE_INT, .integer = INT64_MIN}, "-9223372036854775808;"},
        {{VALUE_DOUBLE, .real = -0.1}, "-0.1;"},
    };
    Pilot *pilot = *state;
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        assert_string_equal(look(pilot, server->echo, &cases[i].value), cases[i].text);
    }
    if (!pilot->is_sql)
        return;
    const Value values[] = {{VALUE_NULL}, {VALUE_BOOL, .truth = true}, pilot_integer(-2)};
    assert_string_equal(look(pilot, "SELECT ?, CASE WHEN ? THEN 7 END, 5-?", values), "~|7|7;");

    /* Where rows are skipped, only a row that is found shows that the values arrived. */
    const Value more[] = {{VALUE_NULL},       {VALUE_BOOL, .truth = true},
                          pilot_integer(-2),  {VALUE_DOUBLE, .real = -0.5},
                          pilot_text("it's"), pilot_integer(3),
                          pilot_integer(4),   {VALUE_BOOL, .truth = false},
                          {VALUE_NULL}};
    assert_string_equal(look(pilot,
                             "SELECT body FROM items WHERE COALESCE(?, id) = 1 AND ? AND "
                             "? = -2 AND ? = -0.5 AND ? = 'it''s' AND ? = 3 AND ? = 4 AND "
                             "NOT ? AND COALESCE(?, 5) = 5",
                             more),
                        "a;");
}

static void test_a_large_value_takes_many_writes_and_reads(void **state)
{
    enum { BYTES = 8 << 20 };
    Pilot *pilot = *state;
    g_autofree char *text = g_malloc0(BYTES + 1);
    for (size_t i = 0; i < BYTES; i++)
        text[i] = (char)('a' + i % 23);
    look(pilot, server->echo, (Value[]){pilot_text(text)});
    assert_int_equal(pilot->rows->len, BYTES + 1);
    assert_int_equal(memcmp(pilot->rows->str, text, BYTES), 0);
    assert_string_equal(get(pilot, 1), "a;");
}

static void test_a_slow_statement_does_not_block(void **state)
{
    Pilot *slow = *state;
    g_autoptr(Pilot) quick = connect_pilot();
    Step step = pilot_send(slow, server->sleep, NULL);
    assert_int_equal(step, STEP_READ);
    assert_string_equal(get(quick, 1), "a;");
    assert_done(slow, pilot_finish(slow, step));
}

static void test_a_wait_ends_before_a_slow_reply(void **state)
{
    Pilot *pilot = *state;
    if (!pilot->links->wait)
        skip();
    assert_int_equal(pilot_send(pilot, server->sleep, NULL), STEP_READ);
    Step step = pilot->links->wait(pilot->link);
    assert_int_equal(step, STEP_READ);
    assert_done(pilot, pilot_finish(pilot, step));

    /* The socket may block now, and still nothing else does. */
    assert_int_equal(pilot->links->step(pilot->link, READY_READ), STEP_READ);
    assert_string_equal(get(pilot, 1), "a;");
}

static void test_rollback_undoes_only_an_open_transaction(void **state)
{
    Pilot *pilot = *state;
    assert_done(pilot, set(pilot, 1, "kept"));
    assert_int_equal(pilot->links->rollback(pilot->link), STEP_DONE);
    run(pilot, server->begin);
    assert_done(pilot, set(pilot, 1, "undone"));
    assert_fault(pilot, pilot_run(pilot, "NONSENSE", NULL), FAULT_FATAL, server->fatal_code);
    assert_non_null(strstr(pilot->link->fault.message, "NONSENSE"));
    assert_done(pilot, roll_back(pilot));
    assert_string_equal(get(pilot, 1), "kept;");
}

static void test_a_duplicate_key_has_its_class(void **state)
{
    Pilot *pilot = *state;
    if (!server->duplicate_code)
        skip();
    assert_fault(pilot, pilot_run(pilot, "INSERT INTO items VALUES (1, 'b')", NULL),
                 FAULT_DUPLICATE, server->duplicate_code);
    assert_string_equal(get(pilot, 1), "a;");
}

/* Each takes one row and then wants the other's. Returns the one that the server gave up. */
static Pilot *deadlock(Pilot *pair[2])
{
    Step steps[2];
    for (int i = 0; i < 2; i++) {
        run(pair[i], server->begin);
        assert_done(pair[i], set(pair[i], 1 + i, "b"));
    }
    for (int i = 0; i < 2; i++)
        steps[i] = send_set(pair[i], 2 - i, "b");
    for (int i = 0; i < 2; i++)
        steps[i] = pilot_finish(pair[i], steps[i]);
    assert_int_not_equal(steps[0], steps[1]);
    return pair[steps[1] == STEP_FAILED];
}

static Pilot *spoil_watched_key(Pilot *pair[2])
{
    run(pair[0], "WATCH 1");
    assert_done(pair[1], set(pair[1], 1, "b"));
    run(pair[0], "MULTI");
    assert_done(pair[0], set(pair[0], 3, "b"));
    assert_int_equal(pilot_run(pair[0], "EXEC", NULL), STEP_FAILED);
    return pair[0];
}

static void test_a_conflict_has_its_class(void **state)
{
    g_autoptr(Pilot) other = connect_pilot();
    Pilot *pair[] = {*state, other};
    Pilot *loser = other->is_sql ? deadlock(pair) : spoil_watched_key(pair);
    assert_fault(loser, STEP_FAILED, FAULT_CONFLICT, server->conflict_code);
    assert_done(loser, roll_back(loser));
    assert_string_equal(get(loser, 3), "a;");
}

static void test_a_refused_write_has_its_class(void **state)
{
    Pilot *pilot = *state;
    /* MySQL's read_only does not bind the sandbox's user. */
    if (!server->refuse_writes)
        skip();
    run(pilot, server->refuse_writes);
    Step step = set(pilot, 1, "b");
    Fault fault = pilot->link->fault;
    run(pilot, server->allow_writes);
    assert_int_equal(step, STEP_FAILED);
    assert_string_equal(fault.code, server->unavailable_code);
    assert_int_equal(fault.class, FAULT_READ_ONLY);
}

static void kill_connection(Pilot *victim)
{
    g_autoptr(Pilot) killer = connect_pilot();
    killer->prepares = false;
    Value id = pilot_integer(g_ascii_strtoll(look(victim, server->own_id, NULL), NULL, 10));
    assert_done(killer, pilot_run(killer, server->kill, &id));
}

static void test_a_hang_up_is_seen_while_idle(void **state)
{
    Pilot *pilot = *state;
    assert_int_equal(pilot->links->step(pilot->link, READY_READ), STEP_READ);
    kill_connection(pilot);
    assert_int_equal(pilot_finish(pilot, STEP_READ), STEP_FAILED);
    assert_int_equal(pilot->link->fault.class, FAULT_LOST);
}

static void test_a_hang_up_fails_the_next_request(void **state)
{
    Pilot *pilot = *state;
    kill_connection(pilot);
    /* A server may answer once more before it notices that it was told to hang up. */
    for (int i = 0; i < 20 && pilot_run(pilot, server->get_all, NULL) == STEP_DONE; i++)
        g_usleep(100000);
    assert_int_equal(pilot->link->fault.class, FAULT_LOST);
    pilot->links->close(pilot->link);
    assert_done(pilot, pilot_open(pilot));
    assert_string_equal(get(pilot, 1), "a;");
}

static void test_a_link_closes_at_any_moment_and_opens_again(void **state)
{
    Pilot *pilot = *state;
    assert_int_equal(pilot_send(pilot, server->sleep, NULL), STEP_READ);
    pilot->links->close(pilot->link);
    pilot->links->close(pilot->link);
    assert_int_equal(pilot->link->fd, -1);
    assert_int_not_equal(pilot->links->open(pilot->link, 0), STEP_FAILED);
    pilot->links->close(pilot->link);
    assert_done(pilot, pilot_open(pilot));
    assert_string_equal(get(pilot, 1), "a;");
}

static void test_a_pipeline_answers_in_order(G_GNUC_UNUSED void **state)
{
    enum { DEPTH = 8 };
    if (!endpoint->driver->can_pipeline)
        skip();
    static const char *const commands[] = {"GET 1", "GET 99", "INCR 1", "MGET 1 2 3", "KEYS none"};
    static const int rows[] = {1, 0, -1, 3, 0};
    g_autoptr(Pilot) pilot = pilot_new(endpoint, DEPTH);
    assert_done(pilot, pilot_open(pilot));
    for (size_t sent = 0, answered = 0; answered < 100; answered++) {
        for (; sent < answered + DEPTH; sent++)
            assert_int_equal(pilot_send(pilot, commands[sent % G_N_ELEMENTS(rows)], NULL),
                             STEP_READ);
        Step step = pilot_finish(pilot, pilot->links->step(pilot->link, 0));
        assert_int_equal(step == STEP_DONE ? (int)pilot->link->rows : -1,
                         rows[answered % G_N_ELEMENTS(rows)]);
    }
}

static void test_a_wrong_password_is_fatal(G_GNUC_UNUSED void **state)
{
    g_autoptr(Endpoint) wrong = pilot_endpoint(url);
    g_free(wrong->password);
    wrong->password = g_strdup("not-the-secret");
    g_autoptr(Pilot) pilot = pilot_new(wrong, 1);
    assert_int_equal(pilot_open(pilot), STEP_FAILED);
    assert_int_equal(pilot->link->fault.class, FAULT_FATAL);
    assert_null(strstr(pilot->link->fault.message, "not-the-secret"));
}

static void test_a_full_server_names_its_limit(G_GNUC_UNUSED void **state)
{
    g_autoptr(GPtrArray) pilots = g_ptr_array_new_with_free_func((GDestroyNotify)pilot_free);
    Pilot *last;
    do {
        assert_in_range(pilots->len, 0, 50);
        g_ptr_array_add(pilots, last = pilot_new(endpoint, 1));
    } while (pilot_open(last) == STEP_DONE);
    assert_int_equal(last->link->fault.class, FAULT_CAPACITY);
    assert_non_null(strstr(last->link->fault.message, server->connection_limit));
}

static void test_the_server_is_described(G_GNUC_UNUSED void **state)
{
    const DriverAdmin *admin = endpoint->driver->admin;
    g_autoptr(Client) client = client_open(endpoint, 1, 60 * NS_PER_S, NULL);
    g_autoptr(json_t) facts = json_object();
    assert_true(admin->describe(client, facts, NULL));
    assert_non_null(json_get_text(facts, "product"));
    assert_true(g_ascii_isdigit(json_get_text(facts, "version")[0]));
    assert_string_equal(json_get_text(facts, "transport"), endpoint->socket ? "socket" : "tcp");
    assert_non_null(json_object_get(facts, "cipher"));
    assert_non_null(json_get_text(json_object_get(facts, "settings"), server->connection_limit));

    PoolState pool;
    assert_true(admin->read_pool(client, &pool, NULL));
    assert_int_equal(pool.bytes, 128 << 20);

    g_autoptr(GError) error = NULL;
    assert_true(admin->check_limits(client, 2, 2, NULL));
    assert_false(admin->check_limits(client, 100000, 0, &error));
    assert_non_null(strstr(error->message, server->connection_limit));
}

static void test_counters_hold_an_idle_link_s_reads(void **state)
{
    enum { READS = 200 };
    Pilot *pilot = *state;
    pilot->prepares = false;
    const DriverAdmin *admin = endpoint->driver->admin;
    g_autoptr(Client) client = client_open(endpoint, 1, 60 * NS_PER_S, NULL);
    PoolCounters counters[3];
    for (size_t i = 0; i < G_N_ELEMENTS(counters); i++) {
        for (int read = 0; read < READS; read++)
            get(pilot, 1);
        if (pilot->links->flush_counters)
            assert_done(pilot, pilot_finish(pilot, pilot->links->flush_counters(pilot->link)));
        assert_true(admin->read_counters(client, &counters[i], NULL));
    }
    assert_in_range(counters[2].requests - counters[1].requests, READS, 100 * READS);
    assert_in_range(counters[2].misses - counters[1].misses, 0, READS / 2);
}

/* As pilot_finish(), but a link that waits on after the spoiled reply meets its deadline. */
static bool survives(Pilot *pilot, Step step, BadServer *bad)
{
    for (int quiet = 0; quiet < 3 && (step == STEP_READ || step == STEP_WRITE);) {
        quiet += bad_server_spoiled(bad) > 0;
        step = pilot_advance(pilot, step, 10);
    }
    if (step == STEP_FAILED)
        assert_true(pilot->link->fault.message[0] && pilot->link->fault.code[0]);
    return step == STEP_DONE;
}

static bool survives_a_session(const Endpoint *by_way_of_bad, BadServer *bad)
{
    g_autoptr(Pilot) pilot = pilot_new(by_way_of_bad, 1);
    pilot->skips_rows = skips_rows;
    const Request *request = pilot_request(pilot, server->get_all, NULL);
    pilot->request.handle = prepares ? 0 : REQUEST_AS_TEXT;
    return survives(pilot, pilot->links->open(pilot->link, 0), bad) &&
           (!prepares || survives(pilot, pilot->links->prepare(pilot->link, request), bad)) &&
           survives(pilot, pilot->links->send(pilot->link, request), bad);
}

/* Spoils each reply of a session in turn, from the greeting to the rows. */
static void test_a_spoiled_reply_is_never_a_success(G_GNUC_UNUSED void **state)
{
    if (endpoint->socket)
        skip();
    g_autoptr(Endpoint) by_way_of_bad = pilot_endpoint(url);
    for (Spoil spoil = 0; spoil < SPOILS; spoil++) {
        bool has_survived = false;
        for (unsigned good_replies = 0; !has_survived; good_replies++) {
            assert_in_range(good_replies, 0, 40);
            BadServer *bad = bad_server_start(endpoint->hosts[0].port, spoil, good_replies);
            by_way_of_bad->hosts[0].port = bad_server_port(bad);
            has_survived = survives_a_session(by_way_of_bad, bad);
            assert_int_equal(bad_server_spoiled(bad), !has_survived);
            bad_server_stop(bad);
        }
    }
}

int main(int argc, char **argv)
{
    g_return_val_if_fail(argc > 1, 2);
    url = argv[1];
    endpoint = pilot_endpoint(url);
    for (server = servers; !g_str_equal(server->driver, endpoint->driver->name); server++)
        g_assert(server + 1 < servers + G_N_ELEMENTS(servers));
    if (argc > 2)
        cmocka_set_test_filter(argv[2]);

#define ON_A_LINK(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)
    const struct CMUnitTest by_either_protocol[] = {
        ON_A_LINK(test_rows_are_counted),
        ON_A_LINK(test_an_update_counts_what_it_matched),
        ON_A_LINK(test_text_comes_back_as_it_went),
        ON_A_LINK(test_numbers_come_back_as_they_went),
        ON_A_LINK(test_a_large_value_takes_many_writes_and_reads),
        ON_A_LINK(test_a_slow_statement_does_not_block),
        ON_A_LINK(test_rollback_undoes_only_an_open_transaction),
        ON_A_LINK(test_a_duplicate_key_has_its_class),
        ON_A_LINK(test_a_conflict_has_its_class),
        ON_A_LINK(test_a_refused_write_has_its_class),
        ON_A_LINK(test_a_hang_up_is_seen_while_idle),
        ON_A_LINK(test_a_hang_up_fails_the_next_request),
        ON_A_LINK(test_a_link_closes_at_any_moment_and_opens_again),
        ON_A_LINK(test_a_spoiled_reply_is_never_a_success),
    };
    const struct CMUnitTest once[] = {
        ON_A_LINK(test_a_wait_ends_before_a_slow_reply),
        ON_A_LINK(test_a_pipeline_answers_in_order),
        ON_A_LINK(test_a_wrong_password_is_fatal),
        ON_A_LINK(test_the_server_is_described),
        ON_A_LINK(test_counters_hold_an_idle_link_s_reads),
        ON_A_LINK(test_a_full_server_names_its_limit),
    };
    const Driver *driver = endpoint->driver;
    int failures = 0;
    static const char *const groups[2][2] = {{"text", "prepared"},
                                             {"text, skipping rows", "prepared, skipping rows"}};
    for (int skips = 0; skips <= 1; skips++) {
        for (int way = 0; way <= (driver->links->prepare && !driver->text_only); way++) {
            skips_rows = skips;
            prepares = way;
            failures +=
                cmocka_run_group_tests_name(groups[skips][way], by_either_protocol, NULL, NULL);
        }
    }
    failures += cmocka_run_group_tests_name("once", once, NULL, NULL);
    endpoint_free(endpoint);
    return failures > 0;
}
