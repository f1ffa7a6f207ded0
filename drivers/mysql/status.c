#include "mysql/mysql_driver.h"

GHashTable *mysql_variables_read(Client *client, const char *names, GError **error)
{
    static const char *const kinds[] = {"VARIABLES", "STATUS"};
    g_autoptr(GHashTable) variables =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    for (size_t kind = 0; kind < G_N_ELEMENTS(kinds); kind++) {
        g_autoptr(GPtrArray) rows = client_query(
            client, error, "SHOW GLOBAL %s WHERE Variable_name IN (%s)", kinds[kind], names);
        if (!rows)
            return NULL;
        for (guint i = 0; i < rows->len; i++) {
            char **row = rows->pdata[i];
            if (g_strv_length(row) == 2)
                g_hash_table_insert(variables, g_ascii_strdown(row[0], -1), g_strdup(row[1]));
        }
    }
    return g_steal_pointer(&variables);
}

uint64_t mysql_variables_number(GHashTable *variables, const char *name)
{
    const char *text = g_hash_table_lookup(variables, name);
    return text ? g_ascii_strtoull(text, NULL, 10) : 0;
}

/* SHOW STATUS does not say which values are levels, positions or settings and not totals. */
#define LEVELS                                                                                     \
    "^(Uptime|Open_|Max_(used|memory)|Last_|Ssl_|Tc_log_|Rpl_|Slaves?_|Replica_|wsrep_|Acl_"       \
    "|Mysqlx_|Error_log_|Threads_(cached|connected|running)|Threadpool_|Prepared_stmt_count"       \
    "|Key_blocks_|Aria_pagecache_blocks_|Qcache_(free|total|queries)|Binlog_snapshot"              \
    "|Innodb_(buffer_pool_(bytes|resize|pages_(data|dirty|free|misc|old|total|latched))|lsn_"      \
    "|checkpoint_|redo_log_|max_trx|history_list|mem_|page_size|num_open|undo_tablespaces_))"      \
    "|_(avg|max)$|pending|current|memory_used|space_used"

bool mysql_status_read(Client *client, json_t *status, GError **error)
{
    g_autoptr(GPtrArray) rows = client_query(client, error, "SHOW GLOBAL STATUS");
    g_autoptr(GRegex) levels =
        g_regex_new(LEVELS, G_REGEX_CASELESS | G_REGEX_RAW | G_REGEX_OPTIMIZE, 0, NULL);
    for (guint i = 0; rows && i < rows->len; i++) {
        char **row = rows->pdata[i];
        if (g_strv_length(row) == 2 && !g_regex_match(levels, row[0], 0, NULL))
            driver_add_status(status, row[0], row[1]);
    }
    return rows != NULL;
}

/* InnoDB's waits for a row or a page have no state of their own. MariaDB holds back a commit's
 * reply until another's sync has covered it, and is then "Updating status". */
static SessionState state_of(const char *command, const char *state)
{
    static const struct {
        const char *pattern;
        SessionState state;
    } waits[] = {
        {"waiting for * lock", SESSION_LOCK},
        {"user lock", SESSION_LOCK},
        {"commit*", SESSION_SYNC},
        {"updating status", SESSION_SYNC},
        {"waiting for handler commit", SESSION_SYNC},
        {"waiting *", SESSION_OTHER_WAIT},
        {"user sleep", SESSION_OTHER_WAIT},
    };
    if (g_str_equal(command, "Sleep"))
        return SESSION_IDLE;
    g_autofree char *lower = g_ascii_strdown(state, -1);
    for (size_t i = 0; i < G_N_ELEMENTS(waits); i++)
        if (g_pattern_match_simple(waits[i].pattern, lower))
            return waits[i].state;
    return SESSION_RUNNING;
}

bool mysql_status_read_sessions(Client *client, GArray *sessions, GError **error)
{
    enum { ID, USER, COMMAND = 4, STATE = 6, INFO };
    static const char question[] = "SHOW /* loadline */ PROCESSLIST";
    static const char *const no_clients[] = {
        "Daemon",       "Connect",     "Slave_IO",         "Slave_SQL",
        "Slave_worker", "Binlog Dump", "Binlog Dump GTID", NULL};
    g_autoptr(GPtrArray) rows = client_query(client, error, question);
    char **own = NULL;
    for (guint i = 0; rows && i < rows->len; i++) {
        char **row = rows->pdata[i];
        if (g_strv_length(row) > INFO && g_str_equal(row[INFO], question))
            own = row;
    }
    for (guint i = 0; own && i < rows->len; i++) {
        char **row = rows->pdata[i];
        if (row == own || g_str_equal(row[USER], "system user") ||
            g_strv_contains(no_clients, row[COMMAND]))
            continue;
        ServerSession session = {.id = g_ascii_strtoull(row[ID], NULL, 10),
                                 .state = state_of(row[COMMAND], row[STATE])};
        session.is_like_ours =
            g_str_equal(row[USER], own[USER]) && session.id > g_ascii_strtoull(own[ID], NULL, 10);
        session.wait = session.state == SESSION_SYNC ? "commit" : g_intern_string(row[STATE]);
        g_array_append_val(sessions, session);
    }
    return rows != NULL;
}
