/* What a study would do, told without touching a server. */
#pragma once

#include "cli/command.h"
#include "study/study.h"

enum { PREVIEW_MAX_TRANSACTIONS = 1000000 };

/* For --dry-run. */
void preview_study(const Study *study, Format format);

/* For --print: what the first connection sends in the first repeat of each scenario's first cell.
 */
bool preview_statements(const Plan *plan, uint64_t count, GError **error);
