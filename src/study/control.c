#include "study/control.h"

#include "analysis/gate.h"
#include "study/parse.h"

const char *control_url(const Run *reference)
{
    const char *address = json_get_text(reference->local, "address");
    return address && target_kind(address)->is_disposable ? address : NULL;
}

static bool has_facts_of(const Run *reference, const Run *control, GError **error)
{
    g_autofree char *fault = gate_control_fault(reference, control);
    return !fault || error_failed(error, "it %s", fault);
}

/* After a new kernel, this saves loading a sandbox with data for nothing. */
static bool check_host(const Target *target, const Run *reference, GError **error)
{
    g_autoptr(Run) now = run_new(GATE_CONTROL, "");
    json_t *facts = target_host_facts(target, NULL, error);
    json_object_set_new(now->hosts, "server", facts);
    json_object_set_new(now->server, "url", json_text(target->url));
    return facts && has_facts_of(reference, now, error);
}

bool control_add(Study *study, const StudyRequest *request, GError **error)
{
    const Run *reference = request->like;
    const Target *candidate = study_target(study, 0);
    Target *target =
        target_new(request->control_boot ? request->urls[0] : control_url(reference), error);
    if (!target)
        return false;
    g_ptr_array_insert(study->targets, 0, target);
    study->control = target;
    g_free(target->label);
    target->label =
        g_strconcat(candidate->label ? candidate->label : reference->label, "-" GATE_CONTROL, NULL);
    if (!request->control_boot)
        return parse_stored_hooks(target, reference, false, error) &&
               (target->ops->has_own_host || check_host(target, reference, error));
    for (Hook hook = 0; hook < HOOKS; hook++)
        target_set_hook(target, hook,
                        hook == HOOK_BOOT ? request->control_boot : candidate->hooks[hook]);
    return (candidate->label && candidate->hooks[HOOK_BOOT]) ||
           error_usage(error,
                       "a control needs the way back too: add --label LABEL and --boot LABEL=CMD, "
                       "which reboots the host into the candidate's kernel");
}

bool control_check(Study *study, const Work *work, bool opened, GError **error)
{
    if (!study->control || work->target != study->control)
        return opened;
    const Run *reference = run_set_newest(&(RunSet){study->reference->runs});
    if (opened && has_facts_of(reference, work->run, error))
        return true;
    study->control_failed = error_status(*error) != STATUS_INTERRUPTED;
    return false;
}
