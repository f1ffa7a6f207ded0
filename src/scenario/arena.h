/* Many small allocations that are freed together. */
#pragma once

#include <glib.h>

typedef GPtrArray Arena;

static inline Arena *arena_new(void)
{
    return g_ptr_array_new_with_free_func(g_free);
}

/* Takes over memory from GLib's allocator, and returns it. */
static inline void *arena_keep(Arena *arena, void *memory)
{
    g_ptr_array_add(arena, memory);
    return memory;
}

#define arena_make(arena, Type, count) ((Type *)arena_keep(arena, g_new0(Type, count)))

/* Copies any bytes, and ends them with NUL. */
static inline char *arena_text(Arena *arena, const char *text, size_t length)
{
    return memcpy(arena_make(arena, char, length + 1), text, length);
}
