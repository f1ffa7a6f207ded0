/* Running a sandbox's server inside its guest. The empty database is made on this host, where that
 * is quick, and the sandbox's folder then becomes the guest's disk. */
#pragma once

#include "guest/guest.h"
#include "sandbox_recipe.h"

/* Gives the guest the server's program, its files and its folder. */
bool in_guest_fill(Guest *guest, const DriverSandbox *recipe, const SandboxSetup *setup,
                   GuestContents contents, uint16_t shell_port, GError **error);

/* Starts the server with this configuration, and returns once it takes connections. `*pid` is its
 * process in the guest. If it ends first, `*pid` is 0 and `*log` is the end of what it printed. */
bool in_guest_serve(Guest *guest, const DriverSandbox *recipe, const SandboxSetup *setup,
                    GStrv argv, const char *config, GPid *pid, char **log, GError **error);

/* Ends it with its data kept. */
bool in_guest_stop(Guest *guest, const DriverSandbox *recipe, GPid pid, GError **error);
