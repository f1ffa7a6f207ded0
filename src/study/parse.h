/* What the files of the study's parser share. */
#pragma once

#include "study/study.h"

Study *study_new(const StudyRequest *request);

/* The run that --like names, or NULL, which is an error only if the flag was given. */
Run *parse_like(const StudyRequest *request, bool incomplete, GError **error);

/* Takes a reference to `scenarios`, an array of Scenario. Compiles every cell's program, so any
 * mistake shows before a connection is made. */
Plan *parse_plan(const json_t *flags, GPtrArray *scenarios, const Driver *driver, bool only_data,
                 GError **error);

/* The scenarios of a stored plan, which must be in the driver's dialect. */
GPtrArray *parse_stored_scenarios(const json_t *stored, const Driver *driver, GError **error);

/* Makes the time-outs that were not given as much longer as TargetOps.slowdown says. */
void parse_allow_slowdown(Plan *plan, unsigned slowdown);

/* NULL if no target has that label. */
Target *parse_find_labelled(const GPtrArray *targets, const char *label);

bool parse_hooks(const GPtrArray *targets, const json_t *flags, GError **error);

/* Adds the hooks that the target lacks from a run on the same host and port. Fails if that run had
 * one which it could not keep. */
bool parse_stored_hooks(Target *target, const Run *run, bool is_resumed, GError **error);

/* Sets Target.running if its --restart brings up a server of its own: where no axis needs the hook,
 * or where another side has another hook for the same address. Its run must be made. */
bool parse_own_restart(Study *study, Target *target, GError **error);

/* Writes its hooks into its run, but not one that may hold a password. */
void parse_record_hooks(const Target *target);

/* The run that --resume names, with those that it took turns with. */
GPtrArray *parse_resumed_runs(const StudyRequest *request, GError **error);

/* Their [LABEL=]URL. Those of the request serve to bring the passwords. */
GStrv parse_resumed_urls(const StudyRequest *request, const GPtrArray *group, GError **error);

/* Fails unless the target and its plan agree with its stored run. */
bool parse_check_resumed(const Target *target, GError **error);
