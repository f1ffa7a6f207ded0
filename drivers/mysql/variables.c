#include "mysql/variables.h"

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
