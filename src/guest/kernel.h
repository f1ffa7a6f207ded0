/* The files of a kernel that a guest can boot, found from what the user named. */
#pragma once

#include "base/error.h"

/* The domain of errors that another kernel might not have. A bisection skips such a kernel. */
GQuark kernel_error_quark(void);
#define error_of_kernel(error, ...)                                                                \
    (g_set_error(error, kernel_error_quark(), 0, __VA_ARGS__), error_false())

/* Moves an error that is set into that domain, unless it is about usage or a Ctrl-C. */
void kernel_mark_error(GError **error);

typedef struct {
    char *image;
    char *modules; /* the folder that holds drivers/ and fs/, or NULL */
    char *config;  /* the text of its .config, or NULL */
} Kernel;

/* `path` is an x86 image, a build tree or a Debian package, which is unpacked into `scratch`. Fails
 * if its configuration is known and lacks something. A zeroed kernel needs clearing even then. */
bool kernel_find(Kernel *kernel, const char *path, const char *scratch, GError **error);
void kernel_clear(Kernel *kernel);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Kernel, kernel_clear)
