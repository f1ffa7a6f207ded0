/* The control of `check`: a reference's sandbox or guest, started again beside the candidate, or
 * the candidate's own host, booted into the reference's kernel. */
#pragma once

#include "study/study.h"

/* The URL that would start the reference again, or NULL. An imported run has none. */
const char *control_url(const Run *reference);

/* Makes it the study's first target, before the one that it has. Fails if it is known already that
 * this host cannot give the reference's facts. */
bool control_add(Study *study, const StudyRequest *request, GError **error);

static inline bool control_is_booted(const Study *study)
{
    return study->control && study->control->hooks[HOOK_BOOT];
}

/* Follows the opening of each work, which succeeded if `opened`. Fails if that did, or if it is the
 * control and lacks the reference's facts. A control's failure sets Study.control_failed. */
bool control_check(Study *study, const Work *work, bool opened, GError **error);
