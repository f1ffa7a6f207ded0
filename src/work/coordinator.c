#include "work/coordinator.h"

#include "data/data.h"
#include "engine/engine.h"
#include "engine/merge.h"
#include "host/host.h"
#include "ranks/ranks.h"
#include "tables.h"
#include "target/axis.h"

#include <inttypes.h>
#include <sys/resource.h>

/* The per-second percentiles of several ranks. They cannot be worked out from each rank's own, so
 * each rank keeps a histogram for every second and sends those along with its part. */

typedef struct {
    EngineListener listener;    /* give this one to the engine */
    const EngineListener *next; /* hears of each second too; may be NULL */
    GPtrArray *seconds;         /* of GBytes, each a packed histogram; empty with one rank */
} RankSeries;

static void rank_series_clear(RankSeries *series)
{
    g_ptr_array_unref(series->seconds);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RankSeries, rank_series_clear)

/* An answer is an array of byte strings: the packed repeat, and then a histogram for each second.
 */
#define ANSWER_TYPE G_VARIANT_TYPE_BYTESTRING_ARRAY

static void keep_second(void *data, const EngineSecond *second)
{
    RankSeries *series = data;
    if (ranks_size() > 1)
        g_ptr_array_add(series->seconds, histogram_pack(second->latency));
    if (series->next && series->next->on_second)
        series->next->on_second(series->next->data, second);
}

static void rank_series_init(RankSeries *series, const EngineListener *next)
{
    *series = (RankSeries){
        {keep_second, series}, next, g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref)};
}

static void add_bytes(GVariantBuilder *answer, GBytes *bytes)
{
    g_variant_builder_add_value(answer,
                                g_variant_new_from_bytes(G_VARIANT_TYPE_BYTESTRING, bytes, TRUE));
}

/* A rank's answer. */
static GBytes *rank_series_pack(const RankSeries *series, const Repeat *part)
{
    GVariantBuilder builder;
    g_variant_builder_init(&builder, ANSWER_TYPE);
    g_autoptr(GBytes) packed = repeat_pack(part);
    add_bytes(&builder, packed);
    for (guint i = 0; i < series->seconds->len; i++)
        add_bytes(&builder, series->seconds->pdata[i]);
    g_autoptr(GVariant) answer = g_variant_ref_sink(g_variant_builder_end(&builder));
    return g_variant_get_data_as_bytes(answer);
}

/* NULL past the end. */
static GBytes *bytes_at(GBytes *packed, size_t index)
{
    g_autoptr(GVariant) answer =
        g_variant_ref_sink(g_variant_new_from_bytes(ANSWER_TYPE, packed, TRUE));
    if (index >= g_variant_n_children(answer))
        return NULL;
    g_autoptr(GVariant) child = g_variant_get_child_value(answer, index);
    return g_variant_get_data_as_bytes(child);
}

static void set_percentiles(GArray *points, const GPtrArray *answers)
{
    g_autoptr(Histogram) latency = histogram_new();
    for (guint second = 0; second < points->len; second++) {
        histogram_reset(latency);
        for (guint rank = 0; rank < answers->len; rank++) {
            g_autoptr(GBytes) packed = bytes_at(answers->pdata[rank], 1 + second);
            histogram_add(latency, packed);
        }
        merge_set_percentiles(&g_array_index(points, SeriesPoint, second), latency);
    }
}

/* Makes one repeat of the ranks' answers. Those of ranks without a connection are empty. */
static Repeat *rank_series_merge(const GPtrArray *answers, GError **error)
{
    g_autoptr(Repeat) whole = NULL;
    for (guint rank = 0; rank < answers->len; rank++) {
        g_autoptr(GBytes) packed = bytes_at(answers->pdata[rank], 0);
        if (!packed)
            break;
        g_autoptr(Repeat) part = repeat_unpack(packed, error);
        if (!part)
            return NULL;
        if (whole)
            merge_part(whole, part);
        else
            whole = g_steal_pointer(&part);
    }
    g_assert(whole);
    if (answers->len > 1)
        set_percentiles(whole->series, answers);
    return g_steal_pointer(&whole);
}

/* Beside the connections: the store, the loops' own, pipes to hooks. */
enum { SPARE_FILES = 64, FILES_PER_LOOP = 5 };

typedef enum {
    ORDER_JOIN, /* the plan and the URL follow it */
    ORDER_INSPECT,
    ORDER_PREPARE,
    ORDER_OPEN,
    ORDER_WARM,
    ORDER_FLUSH,
    ORDER_MEASURE,
    ORDER_CLOSE,
    ORDER_DISMISS,
} OrderType;

/* Sent as its bytes: all ranks run one build. */
typedef struct {
    OrderType type;
    CoordinatorRepeat repeat;
    uint64_t duration_ns;
    bool reload;
    bool replace; /* a stored plan leaves it out, so the other ranks' plans lack it */
} Order;

struct Coordinator {
    const Plan *plan;
    const Endpoint *endpoint;
    EngineRules rules;
    Engine *engine; /* NULL also on a rank that a small cell leaves without connections */
    const EngineListener *listener;
    EngineFairness *fairness;
};

static GBytes *no_answer(bool ok)
{
    return ok ? g_bytes_new(NULL, 0) : NULL;
}

static GBytes *pack_json(const json_t *json)
{
    char *text = json_dumps(json, JSON_COMPACT);
    return g_bytes_new_with_free_func(text, strlen(text), free, text);
}

static json_t *unpack_json(GBytes *bytes)
{
    return json_loadb(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), 0, NULL);
}

static bool make_room_for_files(const Plan *plan, GError **error)
{
    uint64_t connections, prepared;
    plan_needs(plan, &connections, &prepared);
    connections = (connections + ranks_size() - 1) / ranks_size();
    uint64_t loops = MIN(connections, plan->options.rules.loops ? plan->options.rules.loops
                                                                : g_get_num_processors());
    uint64_t needed = connections + loops * FILES_PER_LOOP + SPARE_FILES;
    struct rlimit files;
    getrlimit(RLIMIT_NOFILE, &files);
    files.rlim_cur = files.rlim_max;
    if (setrlimit(RLIMIT_NOFILE, &files) == 0 && files.rlim_max >= needed)
        return true;
    return error_failed(error,
                        "%" PRIu64 " connections need %" PRIu64 " open files and the limit is %ju: "
                        "raise it with ulimit -n, or lower --threads",
                        connections, needed, (uintmax_t)files.rlim_max);
}

static GBytes *inspect_client(const Coordinator *coordinator, GError **error)
{
    g_autoptr(json_t) facts =
        make_room_for_files(coordinator->plan, error) ? host_facts(NULL, error) : NULL;
    return facts ? pack_json(facts) : NULL;
}

static bool load_data(const Coordinator *coordinator, const Order *order, GError **error)
{
    const Plan *plan = coordinator->plan;
    DataJob job = {
        .threads = plan->options.load_threads,
        .seed = plan->options.seed,
        .reload = order->reload,
        .replace = order->replace,
        .part = ranks_own(),
        .parts = ranks_size(),
        .may_evict = axes_change_settings(plan->axes),
    };
    return data_prepare(coordinator->endpoint, plan_cell(plan, order->repeat.cell)->program, &job,
                        error);
}

bool coordinator_guard(const Coordinator *coordinator, guint cell, Client *client, GError **error)
{
    const Plan *plan = coordinator->plan;
    return data_guard(client, plan_cell(plan, cell)->cell->threads, plan->options.rules.pipeline,
                      ranks_size(), error);
}

static bool guard_other_rank(const Coordinator *coordinator, guint cell, GError **error)
{
    if (ranks_own() == 0 || !coordinator->endpoint->driver->tables->guard)
        return true;
    g_autoptr(Client) client =
        client_open(coordinator->endpoint, 1, CLIENT_DEFAULT_TIMEOUT_NS, error);
    return client && coordinator_guard(coordinator, cell, client, error);
}

static bool open_engine(Coordinator *coordinator, const CoordinatorRepeat *repeat, GError **error)
{
    const PlanCell *planned = plan_cell(coordinator->plan, repeat->cell);
    coordinator->rules = coordinator->plan->options.rules;
    coordinator->rules.time_ns = repeat->time_ns;
    EngineSetup setup = {
        .rules = &coordinator->rules,
        .endpoint = coordinator->endpoint,
        .program = planned->program,
        .threads = planned->cell->threads,
        .rate = repeat->rate,
        .part = ranks_own(),
        .parts = ranks_size(),
        .seed = repeat->seed,
        .unique_base = repeat->unique_base,
        .largest_id = repeat->largest_id,
        .wait_ns = repeat->wait_ns,
        .has_written = repeat->has_written,
    };
    return setup.part >= setup.threads || (guard_other_rank(coordinator, repeat->cell, error) &&
                                           (coordinator->engine = engine_open(&setup, error)));
}

static GBytes *apply_load(Coordinator *coordinator, const Order *order, GError **error)
{
    if (!ranks_barrier(error) || !coordinator->engine)
        return no_answer(!*error);
    g_auto(RankSeries) series;
    rank_series_init(&series, coordinator->listener);
    g_autoptr(Repeat) part =
        order->type == ORDER_WARM
            ? engine_warm(coordinator->engine, order->duration_ns, coordinator->listener, error)
            : engine_measure(coordinator->engine, &series.listener, coordinator->fairness, error);
    return part ? rank_series_pack(&series, part) : NULL;
}

static GBytes *carry_out(Coordinator *coordinator, const Order *order, GError **error)
{
    switch (order->type) {
    case ORDER_INSPECT:
        return inspect_client(coordinator, error);
    case ORDER_PREPARE:
        return no_answer(load_data(coordinator, order, error));
    case ORDER_OPEN:
        return no_answer(open_engine(coordinator, &order->repeat, error));
    case ORDER_FLUSH:
        return no_answer(!coordinator->engine || engine_flush_counters(coordinator->engine, error));
    case ORDER_WARM:
    case ORDER_MEASURE:
        return apply_load(coordinator, order, error);
    default:
        g_clear_pointer(&coordinator->engine, engine_close);
        return no_answer(true);
    }
}

/* An answer travels behind one byte of status, and is the message if that is not 0. Takes `answer`.
 * The leader gets them all, or the error of the lowest rank that has one. */
static GPtrArray *gather_answers(GBytes *answer, const GError *problem, GError **error)
{
    GString *message = g_string_new(NULL);
    g_string_append_c(message, (char)(problem ? error_status(problem) : STATUS_OK));
    if (problem)
        g_string_append(message, problem->message);
    else
        g_string_append_len(message, g_bytes_get_data(answer, NULL),
                            (gssize)g_bytes_get_size(answer));
    g_bytes_unref(answer);
    g_autoptr(GBytes) mine = g_string_free_to_bytes(message);

    g_autoptr(GPtrArray) all = ranks_gather(mine, error);
    for (guint rank = 0; all && rank < all->len; rank++) {
        g_autoptr(GBytes) whole = all->pdata[rank];
        gsize size;
        const guint8 *bytes = g_bytes_get_data(whole, &size);
        all->pdata[rank] = g_bytes_new_from_bytes(whole, 1, size - 1);
        if (bytes[0] == STATUS_OK)
            continue;
        g_set_error(error, error_quark(), bytes[0], "%.*s", (int)size - 1, (const char *)bytes + 1);
        if (rank > 0)
            g_prefix_error(error, "rank %u: ", rank);
        return NULL;
    }
    return g_steal_pointer(&all);
}

static bool send_order(const Order *order, GError **error)
{
    g_autoptr(GBytes) bytes = g_bytes_new(order, sizeof *order);
    g_autoptr(GBytes) sent = ranks_broadcast(bytes, error);
    return sent != NULL;
}

static GPtrArray *collect_answers(Coordinator *coordinator, const Order *order, GError **error)
{
    if (!send_order(order, error))
        return NULL;
    g_autoptr(GError) problem = NULL;
    GBytes *answer = carry_out(coordinator, order, &problem);
    return gather_answers(answer, problem, error);
}

static bool order_all(Coordinator *coordinator, const Order *order, GError **error)
{
    g_autoptr(GPtrArray) answers = collect_answers(coordinator, order, error);
    return answers != NULL;
}

static Repeat *collect_repeat(Coordinator *coordinator, const Order *order, GError **error)
{
    g_autoptr(GPtrArray) answers = collect_answers(coordinator, order, error);
    return answers ? rank_series_merge(answers, error) : NULL;
}

Coordinator *coordinator_new(const Plan *plan, const Endpoint *endpoint, GError **error)
{
    if (ranks_size() > 1) {
        /* MPI does not encrypt. A password in the URL has gone to each rank as its argument
         * already, and each rank looks for any other by itself. */
        Endpoint told = *endpoint;
        told.password = endpoint->has_password_in_url ? endpoint->password : NULL;
        g_autofree char *url = endpoint_url(&told, true);
        g_autoptr(json_t) json = plan_to_json(plan);
        json_object_set_new(json, "only_data", json_boolean(plan->only_data));
        json_object_set_new(json, "url", json_text(url));
        g_autoptr(GBytes) bytes = pack_json(json);
        g_autoptr(GBytes) sent =
            send_order(&(Order){ORDER_JOIN}, error) ? ranks_broadcast(bytes, error) : NULL;
        g_autoptr(GPtrArray) answers = sent ? gather_answers(no_answer(true), NULL, error) : NULL;
        if (!answers)
            return NULL;
    }
    return g_memdup2(&(Coordinator){plan, endpoint}, sizeof(Coordinator));
}

void coordinator_free(Coordinator *coordinator)
{
    order_all(coordinator, &(Order){ORDER_CLOSE}, NULL);
    g_clear_pointer(&coordinator->engine, engine_close);
    g_free(coordinator);
}

json_t *coordinator_inspect(Coordinator *coordinator, GError **error)
{
    g_autoptr(GPtrArray) answers = collect_answers(coordinator, &(Order){ORDER_INSPECT}, error);
    if (!answers)
        return NULL;
    json_t *all = json_array();
    for (guint i = 0; i < answers->len; i++)
        json_array_append_new(all, unpack_json(answers->pdata[i]));
    return all;
}

bool coordinator_prepare(Coordinator *coordinator, guint cell, bool reload, GError **error)
{
    Order order = {
        ORDER_PREPARE, {cell}, .reload = reload, .replace = coordinator->plan->options.replace};
    return order_all(coordinator, &order, error);
}

bool coordinator_open(Coordinator *coordinator, const CoordinatorRepeat *repeat, GError **error)
{
    return order_all(coordinator, &(Order){ORDER_OPEN, *repeat}, error);
}

Repeat *coordinator_warm(Coordinator *coordinator, uint64_t duration_ns,
                         const EngineListener *listener, GError **error)
{
    coordinator->listener = listener;
    return collect_repeat(coordinator, &(Order){ORDER_WARM, .duration_ns = duration_ns}, error);
}

bool coordinator_flush_counters(Coordinator *coordinator, GError **error)
{
    return order_all(coordinator, &(Order){ORDER_FLUSH}, error);
}

bool coordinator_take_turn(Coordinator *coordinator, uint64_t length_ns,
                           const EngineListener *listener, bool *is_over, GError **error)
{
    g_assert(ranks_size() == 1);
    return engine_take_turn(coordinator->engine, length_ns, listener, is_over, error);
}

Repeat *coordinator_measure(Coordinator *coordinator, const EngineListener *listener,
                            EngineFairness *fairness, GError **error)
{
    coordinator->listener = listener;
    coordinator->fairness = fairness;
    return collect_repeat(coordinator, &(Order){ORDER_MEASURE}, error);
}

void coordinator_dismiss(void)
{
    send_order(&(Order){ORDER_DISMISS}, NULL);
}

static bool join(GBytes *bytes, PlanReader read_plan, Plan **plan, Endpoint **endpoint,
                 GError **error)
{
    g_clear_pointer(plan, plan_free);
    g_clear_pointer(endpoint, endpoint_free);
    g_autoptr(json_t) json = unpack_json(bytes);
    *endpoint = endpoint_parse(json_get_text(json, "url"), error);
    if (!*endpoint || !endpoint_resolve(*endpoint, error))
        return false;
    return (*plan = read_plan(json, (*endpoint)->driver, error));
}

/* False when dismissed, or when a rank has died. */
static bool serve_order(Coordinator *coordinator, PlanReader read_plan, Plan **plan,
                        Endpoint **endpoint, GError **error)
{
    g_autoptr(GBytes) bytes = ranks_broadcast(NULL, error);
    const Order *order = bytes ? g_bytes_get_data(bytes, NULL) : NULL;
    if (!order || order->type == ORDER_DISMISS)
        return false;
    g_autoptr(GError) problem = NULL;
    GBytes *answer;
    if (order->type == ORDER_JOIN) {
        g_autoptr(GBytes) payload = ranks_broadcast(NULL, error);
        if (!payload)
            return false;
        answer = no_answer(join(payload, read_plan, plan, endpoint, &problem));
        *coordinator = (Coordinator){*plan, *endpoint};
    } else {
        g_assert(coordinator->plan);
        answer = carry_out(coordinator, order, &problem);
    }
    g_autoptr(GPtrArray) none = gather_answers(answer, problem, error);
    return none != NULL;
}

Status coordinator_serve(PlanReader read_plan)
{
    g_autoptr(Plan) plan = NULL;
    g_autoptr(Endpoint) endpoint = NULL;
    g_autoptr(GError) error = NULL;
    Coordinator coordinator = {0};
    while (serve_order(&coordinator, read_plan, &plan, &endpoint, &error))
        continue;
    g_clear_pointer(&coordinator.engine, engine_close);
    return error ? error_status(error) : STATUS_OK;
}
