/* A private temporary folder that is removed even if we are killed. A small shell process waits on
 * a pipe, and removes the folder when told to or when the pipe's last writer has gone. */
#pragma once

#include "base/error.h"

#include <sys/types.h>

typedef struct {
    char *path;
    uid_t owner;
    gid_t group;
    int lease_fd; /* the folder stays while any process holds this open */
    GPid remover;
} Folder;

/* Under $TMPDIR, or else /var/tmp. With `never_root`, root's folder belongs to the user nobody. */
Folder *folder_new(bool never_root, GError **error);
Folder *folder_new_in(const char *parent, GError **error);
void folder_free(Folder *folder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Folder, folder_free)

/* Makes an empty file that only the owner may read, in place of any other. Returns -1 on error. */
int folder_create(const Folder *folder, const char *name, GError **error);

bool folder_write(const Folder *folder, const char *name, const char *text, GError **error);
