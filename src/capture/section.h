/* One shape of transaction, as a section of a scenario and a file of values. */
#pragma once

#include "capture/sample.h"

typedef struct {
    const Shape *shape;
    char *name;
    GString *text;        /* what follows its \transaction and \values */
    GString *csv;         /* empty if it needs no values */
    GPtrArray *variables; /* the names that it uses */
    GPtrArray *renewed;   /* the columns that its inserts give new values */
    bool inserts;
} CapturedSection;

/* NULL if it has more values than a section should. */
CapturedSection *section_new(const Shape *shape, Server server);
void section_free(CapturedSection *section);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CapturedSection, section_free)
