#include "work/hooks.h"

#include "base/process.h"

static void add_variable(GPtrArray *environment, const char *name, json_t *owned)
{
    g_autoptr(json_t) value = owned;
    g_autofree char *text = json_value_text(value);
    g_ptr_array_add(environment, g_strdup_printf("LOADLINE_%s=%s", name, text));
}

static bool run_hook(const Target *target, const char *flag, const char *command, const Cell *cell,
                     uint32_t index, const Repeat *repeat, GError **error)
{
    if (!command)
        return true;
    g_autoptr(GPtrArray) environment = g_ptr_array_new_with_free_func(g_free);
    add_variable(environment, "RUN", json_integer(target->run->id));
    add_variable(environment, "LABEL", json_text(target->run->label));
    add_variable(environment, "WORKLOAD", json_text(cell->workload));
    add_variable(environment, "THREADS", json_integer(cell->threads));
    add_variable(environment, "CELL", cell_json(cell));
    add_variable(environment, "REPEAT", json_integer((json_int_t)index + 1));
    add_variable(environment, "VALUE", repeat ? json_figure(repeat->value) : NULL);
    g_ptr_array_add(environment, NULL);
    Process hook = {
        .argv = (const char *const[]){"/bin/sh", "-c", command, NULL},
        .environment = (const char *const *)environment->pdata,
        .timeout_ns = target->plan->options.hook_timeout_ns,
        .name = flag,
    };
    return process_run(&hook, NULL, error);
}

bool hooks_before_repeat(const Target *target, const Cell *cell, uint32_t index, GError **error)
{
    return run_hook(target, "--before-repeat", target->before_repeat, cell, index, NULL, error);
}

bool hooks_after_repeat(const Target *target, const Cell *cell, uint32_t index,
                        const Repeat *repeat, GError **error)
{
    return run_hook(target, "--after-repeat", target->after_repeat, cell, index, repeat, error);
}
