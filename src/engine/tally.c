#include "engine/tally.h"

#include "base/clock.h"

#define MIN_OUTAGE_NS (100 * NS_PER_MS)

void tally_second_free(TallySecond *second)
{
    g_bytes_unref(second->latency);
    g_free(second);
}

void tally_init(Tally *tally, const ProgramInfo *program)
{
    *tally = (Tally){
        .program = program,
        .kinds = g_new0(TallyKind, program->kind_count),
        .statements = g_new0(TallyStatement, program->statement_count),
        .service = histogram_new(),
        .this_second = histogram_new(),
        .error_codes = json_object(),
        .outages = g_array_new(FALSE, FALSE, sizeof(Outage)),
    };
    for (uint32_t i = 0; i < program->kind_count; i++)
        tally->kinds[i].latency = histogram_new();
}

void tally_clear(Tally *tally)
{
    for (uint32_t i = 0; i < tally->program->kind_count; i++)
        histogram_free(tally->kinds[i].latency);
    g_free(tally->kinds);
    g_free(tally->statements);
    histogram_free(tally->service);
    histogram_free(tally->this_second);
    json_decref(tally->error_codes);
    g_array_unref(tally->outages);
}

void tally_start(Tally *tally, uint64_t start_ns)
{
    memset(tally->counts, 0, sizeof tally->counts);
    memset(tally->counts_before, 0, sizeof tally->counts_before);
    for (uint32_t i = 0; i < tally->program->kind_count; i++) {
        tally->kinds[i].transactions = tally->kinds[i].rollbacks = 0;
        histogram_reset(tally->kinds[i].latency);
    }
    for (size_t i = 0; i < tally->program->statement_count; i++)
        tally->statements[i] = (TallyStatement){0};
    histogram_reset(tally->service);
    histogram_reset(tally->this_second);
    json_object_clear(tally->error_codes);
    g_array_set_size(tally->outages, 0);
    tally->start_ns = tally->second_start_ns = start_ns;
}

TallySecond *tally_end_second(Tally *tally, uint64_t end_ns)
{
    TallySecond *second = g_new0(TallySecond, 1);
    second->length_ns = end_ns - tally->second_start_ns;
    second->latency = histogram_pack(tally->this_second);
    for (size_t i = 0; i < COUNTS; i++) {
        second->counts[i] = tally->counts[i] - tally->counts_before[i];
        tally->counts_before[i] = tally->counts[i];
    }
    histogram_reset(tally->this_second);
    tally->second_start_ns = end_ns;
    return second;
}

void tally_error(Tally *tally, const char *code)
{
    tally->counts[COUNT_ERRORS]++;
    json_t *count = json_object_get(tally->error_codes, code);
    if (count)
        json_integer_set(count, json_integer_value(count) + 1);
    else
        json_object_set_new(tally->error_codes, code, json_integer(1));
}

void tally_outage(Tally *tally, uint64_t from_ns, uint64_t to_ns, bool ended)
{
    from_ns = MAX(from_ns, tally->start_ns);
    if (to_ns < from_ns + MIN_OUTAGE_NS)
        return;
    Outage outage = {clock_seconds(from_ns - tally->start_ns), clock_seconds(to_ns - from_ns),
                     ended};
    g_array_append_val(tally->outages, outage);
}

static void add_statements(const Tally *tally, GArray *statements)
{
    const ProgramInfo *program = tally->program;
    for (size_t i = 0; i < program->statement_count; i++) {
        const TallyStatement *own = &tally->statements[i];
        if (own->replies == 0)
            continue;
        StatementTime time = {g_intern_string(program->kinds[program->statements[i].kind]),
                              statements_text(program->statements[i].source), (double)own->replies,
                              (double)own->total_ns / 1000};
        statements_add(statements, &time, 1);
    }
}

Repeat *tally_result(const Tally *tally, uint64_t end_ns, uint64_t cpu_ns)
{
    double seconds = clock_seconds(MAX(end_ns - tally->start_ns, 1));
    Repeat *repeat = repeat_new(0, (double)tally->counts[COUNT_TRANSACTIONS] / seconds);
    repeat->seconds = seconds;
    repeat->has_counts = true;
    memcpy(repeat->counts, tally->counts, sizeof repeat->counts);
    repeat_set_counter(repeat, "client_cpu_s", clock_seconds(cpu_ns));
    repeat_set_counter(repeat, "client_busy", MIN(1, clock_seconds(cpu_ns) / seconds));

    g_autoptr(Histogram) all = histogram_new();
    for (uint32_t i = 0; i < tally->program->kind_count; i++) {
        const TallyKind *kind = &tally->kinds[i];
        const KindResult *added = repeat_add_kind(
            repeat, tally->program->kinds[i], kind->transactions, kind->rollbacks, kind->latency);
        histogram_add(all, added->latency.histogram);
    }
    latency_set(&repeat->latency, all);
    add_statements(tally, repeat->statements);
    if (tally->service->count)
        latency_set(&repeat->service, tally->service);
    g_array_append_vals(repeat->outages, tally->outages->data, tally->outages->len);
    json_object_update(repeat->error_codes, tally->error_codes);
    return repeat;
}
