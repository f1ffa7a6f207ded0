/* Turning a list of items into instructions (compile_code.c) and statements (compile_query.c).
 * program.c and compile_transactions.c do so for each section of a scenario. */
#pragma once

#include "scenario/fold.h"

typedef struct {
    Folding folding;
    bool prepared;
    bool only_data;
    bool in_transaction;
    GArray *code;
    GPtrArray *prepared_queries;
    GArray *statements; /* of ProgramStatement */
    uint32_t loop_depth;
    const Item *begin;  /* the last BEGIN in any transaction, or NULL */
    bool may_end_block; /* some statement of a transaction may commit or roll back */
    bool has_acted;     /* a statement or a sleep has been compiled */

    /* The statement being put together. */
    GString *text;
    GArray *segments;
    GArray *splices;
    uint32_t value_count;
    bool in_list;
    uint32_t values_before_list;
    uint32_t varying_end; /* past the segments of a list whose length varies, or 0 */
} Compiler;

#define compiler_fail(compiler, place, ...)                                                        \
    place_error(place, (compiler)->folding.error, __VA_ARGS__)

/* Returns its index. */
uint32_t compile_emit(Compiler *compiler, Instruction instruction);

/* Compiles the items as code of its own, starting from what `Folding.facts` holds. */
bool compile_section(Compiler *compiler, const Items *items, uint32_t *entry);

/* Starts a section from `known`, less what may have been set since. `transaction` is NULL for the
 * other sections, which cannot count on anything that \connect or a transaction sets. */
void compile_start_from(Compiler *compiler, const Fact *known, const Items *transaction);
void compile_use_facts(Compiler *compiler, const Fact *facts);

/* `given` holds before \connect has run, and `connected` after. */
bool compile_transactions(Compiler *compiler, const Fact *given, const Fact *connected);

bool compile_value(Compiler *compiler, const Item *item);
bool compile_splice(Compiler *compiler, const Item *item);
void compile_mention(Compiler *compiler, const Item *item);
bool compile_send(Compiler *compiler, const Item *item);

/* Where a list starts in the statement. */
typedef struct {
    uint32_t segment;
    size_t text_length;
} ListStart;

/* The list's body has been compiled once; this repeats its text as often as it may run. */
bool compile_list_text(Compiler *compiler, const Item *list, ListStart start, const Fact *count);
