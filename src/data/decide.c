#include "data/decide.h"

#include "data/owner.h"

/* For a table that is there and finished. */
static bool judge_contents(const Inspector *inspector, size_t index, Decision *decision,
                           GError **error)
{
    uint64_t rows = program_info(inspector->program)->tables[index].rows;
    Fill fill;
    g_autoptr(json_t) differences = inspect_fill(inspector, index, true, &fill, error)
                                        ? layout_compare(inspector, index, error)
                                        : NULL;
    if (!differences)
        return false;
    if (json_object_size(differences) > 0)
        decision->why = "has other indexes or options than asked for: loading it again";
    else if (fill.is_unknown ? rows == 0
                             : fill.reached == rows && fill.deleted <= 0 && !fill.is_other_size)
        *decision = (Decision){.why = fill.largest_id > rows && rows > 0
                                          ? "is kept, though larger than asked for: 'loadline "
                                            "cleanup' would remove it"
                                          : NULL};
    else if (fill.reached > 0)
        decision->why = fill.is_other_size ? "holds values of another size: loading it again"
                                           : "has fewer rows than asked for: loading it again";
    return true;
}

static bool find_owner(const Inspector *inspector, size_t index, TableState state, bool *is_own,
                       Contents *contents, GError **error)
{
    *is_own = false;
    *contents = CONTENTS_UNKNOWN;
    if (state != TABLE_FOREIGN && !owner_find(inspector, index, is_own, contents, error))
        return false;
    /* A load may have been killed between making its table and marking it. */
    *is_own |= state == TABLE_UNFINISHED && *contents == CONTENTS_NONE;
    return true;
}

static bool refuse(const Inspector *inspector, size_t index, Contents contents, const char *fate,
                   const char *command, GError **error)
{
    return error_failed(error,
                        "%s%s on %s would %s, but it has no mark of loadline's and %s, so nothing "
                        "was touched. Use another database. Or, if it is test data that may be "
                        "destroyed, run 'loadline %s --replace' once",
                        inspect_driver(inspector)->columns ? "" : "the prefix ",
                        program_info(inspector->program)->tables[index].name,
                        client_name(inspector->client), fate,
                        contents == CONTENTS_NONE ? "no rows to tell who made it"
                                                  : "holds other rows than this scenario makes",
                        command);
}

static bool judge_owner(const Inspector *inspector, const DataJob *job, size_t index,
                        TableState state, Decision *decision, GError **error)
{
    const DataTable *table = &program_info(inspector->program)->tables[index];
    /* A prefix that only a run will fill is claimed now, while it is empty. */
    bool may_claim = !inspect_driver(inspector)->columns && table->rows == 0;
    if (!decision->drops && !job->replace && !may_claim)
        return true;
    bool is_own;
    Contents contents;
    if (!find_owner(inspector, index, state, &is_own, &contents, error))
        return false;
    if (is_own) {
        decision->marks = !decision->drops && may_claim;
        return true;
    }
    if (job->replace)
        *decision = (Decision){true, true, "was not made by loadline: replacing it, as was asked"};
    return job->replace || !decision->drops ||
           refuse(inspector, index, contents, "have to be loaded again", "prepare", error);
}

bool decide_removal(const Inspector *inspector, size_t index, TableState state, GError **error)
{
    bool is_own;
    Contents contents;
    return state == TABLE_MISSING || state == TABLE_BORROWED ||
           (find_owner(inspector, index, state, &is_own, &contents, error) &&
            (is_own || refuse(inspector, index, contents, "be dropped", "cleanup", error)));
}

bool decide_table(const Inspector *inspector, const DataJob *job, size_t index, Decision *decision,
                  GError **error)
{
    TableState state;
    if (!inspect_state(inspector, index, &state, error))
        return false;
    *decision = (Decision){.loads = true, .drops = state != TABLE_MISSING};
    if (state == TABLE_BORROWED)
        *decision = (Decision){
            .why = "is kept as it is, since the scenario has no statement that creates it"};
    if (state == TABLE_BORROWED || state == TABLE_MISSING)
        return true;
    if (state == TABLE_UNFINISHED)
        decision->why = "was left unfinished: loading it again";
    if (state == TABLE_PRESENT && !job->reload &&
        !judge_contents(inspector, index, decision, error))
        return false;
    bool ok = judge_owner(inspector, job, index, state, decision, error);
    decision->is_finished = state == TABLE_PRESENT;
    return ok;
}

bool decide_together(const Inspector *inspector, Decision *decisions, GError **error)
{
    const ProgramInfo *info = program_info(inspector->program);
    bool starts_afresh = false;
    for (size_t i = 0; info->check_count && i < info->table_count; i++)
        starts_afresh |= decisions[i].drops && decisions[i].is_finished;
    for (size_t i = 0; starts_afresh && i < info->table_count; i++) {
        bool is_own = false;
        Contents contents;
        if (decisions[i].is_finished && !decisions[i].loads &&
            !owner_find(inspector, i, &is_own, &contents, error))
            return false;
        if (is_own)
            decisions[i] =
                (Decision){true, true, "must agree with the other tables: loading it again"};
    }
    return true;
}
