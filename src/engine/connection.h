/* One connection's life: opening, setting up and preparing, handing each reply to its slot, and
 * coming back after a loss. */
#pragma once

#include "driver.h"
#include "engine/slot.h"

typedef enum {
    LINK_NEW,        /* not yet asked to open */
    LINK_CLOSED,     /* backing off, or waiting for its turn to open */
    LINK_PARKED,     /* closed on purpose; the next transaction opens it and pays for that */
    LINK_OPENING,    /* connecting and logging in */
    LINK_SETTING_UP, /* running the scenario's per-connection statements */
    LINK_PREPARING,  /* one handle after another */
    LINK_FLUSHING,   /* between phases; see engine_flush_counters() */
    LINK_READY,
} LinkState;

struct Connection {
    Loop *loop;
    Link *link;
    LinkState state;
    Step watched; /* what `socket` is set for; STEP_DONE for nothing */
    Slot *slots;
    Slot **expected; /* a ring of the slots that await a reply, oldest first */
    uint32_t oldest;
    uint32_t in_flight;

    uint32_t id;
    size_t host;
    uint32_t cursor; /* the slot that is setting up, or the handle being prepared */
    const Statement *statement;
    uint64_t step_began_ns; /* 0 while setting up sleeps */
    uint64_t successes;     /* since it opened */
    uint32_t losses;        /* since the last success */
    bool has_opened;
    bool is_recovering;
    bool has_turn;
    Watch *socket;
    Watch *alarm;
    GList waiting_link;
};

void connection_init(Connection *connection, Loop *loop, uint32_t id);
void connection_clear(Connection *connection);

/* At the start of each phase. */
void connection_start(Connection *connection);

void connection_check_deadline(Connection *connection);

/* Lets a slot begin a transaction, if it is idle and the link allows. */
void connection_wake_slot(Slot *slot);

/* The rest is for its slots. */

/* Lets an idle or sleeping slot go on, if the link allows. */
void connection_resume_slot(Slot *slot);

Step connection_open(Connection *connection);
Step connection_fail_script(Connection *connection, const Script *script);
void connection_park(Connection *connection);

static inline void connection_expect(Connection *connection, Slot *slot)
{
    uint32_t depth = connection->loop->rules->pipeline;
    uint32_t place = connection->oldest + connection->in_flight++;
    connection->expected[place < depth ? place : place - depth] = slot;
}

static inline void connection_on_success(Connection *connection)
{
    connection->losses = 0;
    if (G_UNLIKELY(++connection->successes == connection->loop->rules->reconnect_every))
        connection_park(connection);
}

/* A server's error may quote the values that it was sent, whole, cut short or changed. */

/* Leaves in the fault's message only the words of `statement`, as the scenario has it, and common
 * words of error messages. */
void censor_fault(Fault *fault, const char *statement);
