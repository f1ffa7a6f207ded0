#include "analysis/gate.h"
#include "cli/show.h"
#include "cli/sides.h"
#include "report/history_tables.h"

#include <inttypes.h>

/* Without a selector, the runs that are no night of their own are left out. */
static GPtrArray *nights_among(const GPtrArray *runs, const char *selector)
{
    GPtrArray *nights = g_ptr_array_new();
    FOR_EACH (Run, run, runs)
        if (selector ||
            (run->complete && run->cells->len > 0 && !g_str_equal(run->origin, GATE_CONTROL)))
            g_ptr_array_add(nights, run);
    return nights;
}

/* Adds the controls of a label's nights. */
static void add_controls(Store *store, GPtrArray *runs, StoreNeeds needs)
{
    g_autofree char *label =
        g_strconcat(((const Run *)runs->pdata[0])->label, "-" GATE_CONTROL, NULL);
    GPtrArray *controls = store_select(store, label, false, needs, NULL);
    if (controls)
        g_ptr_array_extend_and_steal(runs, controls);
}

static void print_history(const History *history, Format format)
{
    if (format == FORMAT_JSON) {
        g_autoptr(json_t) json = history_json(history);
        document_print_json(json);
        return;
    }
    g_autoptr(Document) document = document_new();
    if (format == FORMAT_CSV) {
        history_add_records(document, history);
    } else {
        history_add_table(document, history);
        history_add_steps(document, history);
        history_add_nights(document, history);
    }
    document_print(document, format);
}

static Status run_history(const Arguments *arguments, GError **error)
{
    Criteria criteria;
    if (!criteria_read(arguments->flags, &criteria, error))
        return STATUS_USAGE;
    g_autoptr(Store) store = command_open_store(arguments, STORE_READ, error);
    const char *selector = arguments->words[0];
    g_autoptr(GPtrArray) all =
        store ? store_select(store, selector, false, criteria_needs(&criteria), error) : NULL;
    if (!all)
        return STATUS_FAILED;
    g_autoptr(GPtrArray) runs = nights_among(all, selector);
    if (runs->len == 0) {
        error_usage(error, "%s holds no complete run; --store names another store",
                    command_store_path(arguments));
        return STATUS_USAGE;
    }
    const char *pinned = flags_text(arguments->flags, "reference");
    g_auto(Side) reference = {0};
    if (pinned && !sides_load_one(store, pinned, criteria_needs(&criteria), &reference, error))
        return STATUS_USAGE;
    g_autoptr(History) history = history_new(runs, pinned ? &reference : NULL, criteria, error);
    if (!history)
        return STATUS_FAILED;
    if (pinned) {
        show_warn_if_mixed(reference.runs);
    } else {
        const Run *first = runs->pdata[0];
        reference = (Side){g_strdup_printf("run %" PRId64, first->id), g_ptr_array_new()};
        g_ptr_array_add(reference.runs, runs->pdata[0]);
    }
    if (selector)
        add_controls(store, all, criteria_needs(&criteria));
    history_judge(history, &reference, all, criteria, !pinned);
    print_history(history, command_format(arguments));
    return STATUS_OK;
}

static const Option history_options[] = {
    {"reference", "RUN",
     "judge each night, and measure change and drift, against this run [the first runs]",
     .group = "Verdict"},
    {0},
};

const Command command_history = {
    .name = "history",
    .words = "[LABEL]",
    .summary = "show results over time, and find the runs at which they changed",
    .details =
        "Each cell gets a row, with a bar for each run and a dot where a run lacks the cell. "
        "The column recent is its level over the last seven runs. A step is a sudden change "
        "that lasts, and drift is the change that steps do not explain. Without a label it "
        "takes every run, whatever the kernel. A second table gives each night's verdict and "
        "what changed that night. --format csv gives each run's own figures.",
    .example = "nightly --reference no-fix",
    .max_words = 1,
    .options = {history_options, compare_criteria_options},
    .formats = COMMAND_FORMATS,
    .run = run_history,
};
