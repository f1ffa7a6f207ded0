/* Who else used a server's CPUs: other programs, and the hypervisor. Kernel threads are not
 * neighbours, as a bad kernel shows itself in them. Nor are loadline and the servers it measures.
 */
#pragma once

#include <glib.h>
#include <sched.h>
#include <stdbool.h>

/* The fields of /proc/PID/stat, by the numbers that proc(5) gives them. */
enum {
    STAT_PARENT = 4,
    STAT_FLAGS = 9,
    STAT_MINOR_FAULTS = 10, /* this and the next are followed by those of the reaped children */
    STAT_MAJOR_FAULTS = 12,
    STAT_USER = 14,
    STAT_SYSTEM,
    STAT_REAPED_USER,
    STAT_REAPED_SYSTEM,
    STAT_THREADS = 20,
    STAT_STARTED = 22,
    STAT_LAST_CPU = 39,
    STAT_FIELDS,
};

typedef struct ProcessStat {
    long pid;
    char name[16];
    double field[STAT_FIELDS];
} ProcessStat;

/* False for a text that is cut short. */
bool process_stat_parse(const char *text, ProcessStat *stat);

/* Not so if a pid has been given out again, or `a` is NULL. */
bool process_is_same(const ProcessStat *a, const ProcessStat *b);

/* Whether a program of this name passes connections on to a server, here or elsewhere. */
bool process_is_relay(const char *name);

/* A moment's totals of every process and CPU. */
typedef struct Neighbours Neighbours;

/* From the lines of /proc/stat and each /proc/PID/stat, as PATH:LINE. It skips any others. `cpus`
 * are those that the server may use. */
Neighbours *neighbours_parse(char *const *lines, const cpu_set_t *cpus);
void neighbours_free(Neighbours *neighbours);

/* From now on, this process and its descendants are nobody's neighbours. */
void neighbours_exclude(const ProcessStat *server);

/* The shares are of the time of the server's CPUs, and NAN where unknown. */
typedef struct {
    double cpus;
    double idle;
    double stolen;        /* by the hypervisor */
    double taken;         /* by it and other programs together */
    const char *taken_by; /* interned: whoever took most, or NULL for one that cannot be seen */
} Crowding;

/* `server_s` and `client_s` are the CPU time of the server and of loadline in between. */
Crowding neighbours_crowding(const Neighbours *before, const Neighbours *after, double server_s,
                             double client_s);
