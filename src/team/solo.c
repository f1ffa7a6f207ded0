#include "team/team.h"

void team_start(void)
{
}

void team_end(void)
{
}

uint32_t team_rank(void)
{
    return 0;
}

uint32_t team_size(void)
{
    return 1;
}

GBytes *team_broadcast(GBytes *message, GError **error)
{
    (void)error;
    return g_bytes_ref(message);
}

GPtrArray *team_gather(GBytes *message, GError **error)
{
    (void)error;
    GPtrArray *all = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    g_ptr_array_add(all, g_bytes_ref(message));
    return all;
}

bool team_barrier(GError **error)
{
    (void)error;
    return true;
}
