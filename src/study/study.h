/* A study is all that one command measures: its targets, what is varied on them, and the work that
 * is done. study_parse() reads it from flags, and nothing behind that reads a flag. */
#pragma once

#include "analysis/comparison.h"
#include "work/load.h"
#include "work/progress.h"

extern const Option study_host_options[]; /* the label, and how to reach the server's host */
extern const Option study_budget_options[];

/* What a command asks for. All but the flags may be left out. */
typedef struct {
    const json_t *flags;
    char *const *urls;        /* each [LABEL=]URL, NULL-terminated */
    const char *scenarios;    /* SCENARIO[,...]; NULL to take those of the stored plan */
    Scenario *made;           /* a front end's own scenario in their place, which the study takes */
    bool only_data;           /* no transaction will run */
    Store *store;             /* to look up --like and --resume */
    const Run *like;          /* in place of --like */
    const Side *reference;    /* the stored runs to judge against */
    bool with_control;        /* measure `like` again, beside the one URL */
    const char *control_boot; /* the hook that boots that URL's host for it; NULL for a sandbox */
    Criteria criteria;
    StoreNeeds needs; /* what the criteria need of the control and the earlier nights */
} StudyRequest;

typedef struct {
    GPtrArray *targets; /* of Target, each with its plan and its run */
    GPtrArray *plans;   /* one for each driver among them */
    GPtrArray *works;   /* of Work */
    GPtrArray *runs;    /* that the works write to, borrowed */

    uint32_t repeats; /* of each cell, in each boot */
    uint32_t boots;
    bool reboots;          /* each boot begins with one */
    bool alternates_boots; /* the targets may share a host, so one is up at a time */
    Target *running;       /* the place that Target.running points to */

    /* With a reference or a budget, the results so far decide which cells get more repeats. */
    const Side *reference; /* NULL for the first target's run */
    Criteria criteria;
    StoreNeeds needs;
    uint64_t budget_ns;    /* 0 with a reference leaves it to the experiment */
    const Target *control; /* the reference, measured again; or NULL */
    bool control_failed;   /* the study failed because that could not be had */

    ProgressStyle style;
    const char *store_flag; /* --store as it was typed, for a command that a message suggests */
} Study;

/* Each finds every mistake that needs no server. The study borrows from the request's members. */
Study *study_parse(const StudyRequest *request, GError **error);

/* For `loadline probe`. `scenarios` are the names of probes. */
Study *study_parse_probes(const StudyRequest *request, GError **error);

/* The plan that plan_to_json() gave. */
Plan *study_parse_stored_plan(const json_t *stored, const Driver *driver, GError **error);

void study_free(Study *study);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Study, study_free)

/* Makes the works of its targets afresh: their load, and then the probes of their hosts. */
void study_list_works(Study *study);

static inline Target *study_target(const Study *study, guint index)
{
    return study->targets->pdata[index];
}

/* Measures whatever its runs lack, and stores each repeat as it ends. However it ends, the servers'
 * settings are as they were. `store` may be NULL to keep nothing. */
bool study_run(Study *study, Store *store, GError **error);

/* The same, and returns the runs as they are stored, with their detail. After a failure the error
 * says how to resume. */
GPtrArray *study_measure(Study *study, Store *store, GError **error);
