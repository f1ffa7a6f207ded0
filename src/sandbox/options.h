/* What a sandbox's URL asks for. */
#pragma once

#include "driver.h"
#include "guest/guest.h"

#include <sched.h>

#define SANDBOX_SCHEME "sandbox:"

typedef struct {
    const Driver *driver;
    char *name; /* the driver's, or the alias that was typed */
    bool is_pinned;
    cpu_set_t cpus;
    unsigned syscall_tax;
    char *settings; /* lines for the server's configuration, or NULL */
    char *program;  /* the server, or its folder; NULL to search for it */
    GuestOptions guest;
} SandboxOptions;

/* Fills in zeroed options, which need clearing even after an error. */
bool sandbox_options_parse(SandboxOptions *options, const char *url, GError **error);
void sandbox_options_clear(SandboxOptions *options);

/* The full path of the installed server that the options mean. The error names its package. */
char *sandbox_options_find_server(const SandboxOptions *options, GError **error);

/* The server that a script at that path is taken to start: one beside it, or else the installed
 * one. For any other program, a copy of the path. */
char *sandbox_options_find_wrapped(const SandboxOptions *options, const char *program);
