#include "sandbox/sandbox.h"

#include "base/child.h"
#include "base/clock.h"
#include "base/cpus.h"
#include "base/interrupt.h"
#include "base/strv.h"
#include "sandbox/in_guest.h"
#include "sandbox/options.h"
#include "sandbox_recipe.h"

#include <arpa/inet.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* Generous, as a large pool is slow to write out and a large snapshot to read in. */
#define TIMEOUT_NS (600 * NS_PER_S)
#define LOOK_EVERY_NS (10 * NS_PER_MS)

enum {
    DEFAULT_CONNECTIONS = 300,
    SPARE_CONNECTIONS = 64, /* for loading, counters and the server's reserve */
    DEFAULT_PREPARED = 100000,
    LOG_PIECE_BYTES = 16384,
    SHOWN_LOG_LINES = 12,
};

struct Sandbox {
    SandboxOptions options;
    const DriverSandbox *recipe;
    char *emulated_patch;

    char *program; /* the server, or a script that starts it */
    char *server;  /* beside which its other programs and files lie */
    char *password;
    Folder *folder;
    int port_fd;
    uint16_t port;
    Endpoint *endpoint;
    bool is_installed;

    Child child;
    int log_fd; /* of the last child */

    Guest *guest;
    int shell_port_fd;
    GPid guest_server; /* 0 while there is none */
};

bool sandbox_is_url(const char *url)
{
    return g_ascii_strncasecmp(url, SANDBOX_SCHEME, strlen(SANDBOX_SCHEME)) == 0;
}

Sandbox *sandbox_new(const char *url, GError **error)
{
    g_autoptr(Sandbox) sandbox = g_new0(Sandbox, 1);
    sandbox->port_fd = sandbox->shell_port_fd = sandbox->log_fd = -1;
    if (!sandbox_options_parse(&sandbox->options, url, error))
        return NULL;
    sandbox->recipe = sandbox->options.driver->sandbox;
    if (sandbox->options.syscall_tax)
        sandbox->emulated_patch = g_strdup_printf("syscall-tax=%u", sandbox->options.syscall_tax);
    return g_steal_pointer(&sandbox);
}

static void replace_fd(int *fd, int replacement)
{
    if (*fd >= 0)
        close(*fd);
    *fd = replacement;
}

void sandbox_free(Sandbox *sandbox)
{
    if (!sandbox)
        return;
    g_clear_pointer(&sandbox->guest, guest_free);
    if (sandbox->folder) {
        child_kill(&sandbox->child, sandbox->recipe->kill_signal);
        folder_free(sandbox->folder);
    }
    replace_fd(&sandbox->port_fd, -1);
    replace_fd(&sandbox->shell_port_fd, -1);
    replace_fd(&sandbox->log_fd, -1);
    g_clear_pointer(&sandbox->endpoint, endpoint_free);
    sandbox_options_clear(&sandbox->options);
    g_free(sandbox->emulated_patch);
    g_free(sandbox->program);
    g_free(sandbox->server);
    g_free(sandbox->password);
    g_free(sandbox);
}

const Driver *sandbox_driver(const Sandbox *sandbox)
{
    return sandbox->options.driver;
}

unsigned sandbox_syscall_tax(const Sandbox *sandbox)
{
    return sandbox->options.syscall_tax;
}

const Endpoint *sandbox_endpoint(const Sandbox *sandbox)
{
    return sandbox->endpoint;
}

const char *sandbox_folder(const Sandbox *sandbox)
{
    return sandbox->folder->path;
}

GPid sandbox_pid(const Sandbox *sandbox)
{
    return sandbox->guest ? sandbox->guest_server : sandbox->child.pid;
}

bool sandbox_has_kernel(const Sandbox *sandbox)
{
    return sandbox->options.guest.kernel != NULL;
}

Guest *sandbox_guest(const Sandbox *sandbox)
{
    return sandbox->guest;
}

void sandbox_add_facts(const Sandbox *sandbox, json_t *facts)
{
    if (sandbox->emulated_patch)
        json_object_set_new(facts, "emulated_patch", json_string(sandbox->emulated_patch));

    /* A server that was built again has the same version. */
    struct stat file;
    if (sandbox->program && stat(sandbox->program, &file) == 0) {
        g_autoptr(GDateTime) written = g_date_time_new_from_unix_utc(file.st_mtime);
        g_autofree char *text = g_date_time_format_iso8601(written);
        json_object_set_new(facts, "server_built", json_text(text));
    }
    if (sandbox->guest)
        guest_add_facts(sandbox->guest, facts);
}

bool sandbox_fits(const Sandbox *sandbox, const char *setting)
{
    const char *own = sandbox->options.settings;
    g_autofree char *line = g_strdup_printf("^\\s*%s\\b", setting);
    return g_strv_contains(sandbox->recipe->fitted, setting) &&
           !(own && g_regex_match_simple(g_strdelimit(line, "_", '.'), own, G_REGEX_MULTILINE, 0));
}

bool sandbox_check_pinned(Sandbox *sandbox, GError **error)
{
    /* A server that has died is an outage, which is a result. */
    Guest *guest = sandbox->guest;
    return !sandbox->options.is_pinned ||
           (guest ? !guest_is_up(guest) : child_wait(&sandbox->child, 0)) ||
           cpus_check_pinned(guest ? guest_pid(guest) : sandbox->child.pid, &sandbox->options.cpus,
                             "the sandbox", error);
}

/* The socket stays bound and never listens. Linux then gives its port to nobody who asks for a free
 * one, not even while the server restarts, and still lets the server bind it. */
static bool reserve_port(int *holder, uint16_t *port, GError **error)
{
    struct sockaddr_in address = {AF_INET, .sin_addr.s_addr = inet_addr(SANDBOX_ADDRESS)};
    socklen_t length = sizeof address;
    int fd = *holder = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (fd < 0 || bind(fd, (struct sockaddr *)&address, length) != 0 ||
        setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) != 0 ||
        getsockname(fd, (struct sockaddr *)&address, &length) != 0)
        return error_failed(error, "no free port on " SANDBOX_ADDRESS ": %s", g_strerror(errno));
    *port = ntohs(address.sin_port);
    return true;
}

static bool make_password(Sandbox *sandbox, GError **error)
{
    guchar entropy[32];
    if (getentropy(entropy, sizeof entropy) != 0)
        return error_failed(error, "cannot make a random password: %s", g_strerror(errno));
    sandbox->password = g_compute_checksum_for_data(G_CHECKSUM_SHA1, entropy, sizeof entropy);
    return true;
}

static bool make_endpoint(Sandbox *sandbox, GError **error)
{
    const DriverSandbox *recipe = sandbox->recipe;
    g_autofree char *url = g_strdup_printf(
        "%s://%s:%s@" SANDBOX_ADDRESS ":%u%s", sandbox->options.driver->schemes[0],
        recipe->user ? recipe->user : "", sandbox->password, sandbox->port, recipe->url_tail);
    sandbox->endpoint = endpoint_parse(url, error);
    if (sandbox->endpoint)
        sandbox->endpoint->is_sandbox = true;
    if (sandbox->endpoint && sandbox->guest)
        sandbox->endpoint->slowdown = GUEST_SLOWDOWN;
    return sandbox->endpoint && endpoint_resolve(sandbox->endpoint, error);
}

/* A server finds its files from where it really is. A link of another name, such as redis-server to
 * redis-check-rdb, tells it what to do, and so is kept. */
static char *follow_link(char *program)
{
    g_autofree char *real = program ? realpath(program, NULL) : NULL;
    if (!real || !g_str_equal(strrchr(real, '/'), strrchr(program, '/')))
        return program;
    g_free(program);
    return g_steal_pointer(&real);
}

static bool make_home(Sandbox *sandbox, GError **error)
{
    const SandboxOptions *options = &sandbox->options;
    const cpu_set_t *cpus = options->is_pinned ? &options->cpus : NULL;
    sandbox->program = sandbox_options_find_server(options, error);
    if (sandbox->program)
        sandbox->server = sandbox_options_find_wrapped(options, sandbox->program);
    if (options->guest.kernel) {
        sandbox->program = follow_link(sandbox->program);
        sandbox->server = follow_link(sandbox->server);
    }
    return sandbox->program &&
           (!options->guest.kernel || (sandbox->guest = guest_new(&options->guest, cpus, error))) &&
           reserve_port(&sandbox->port_fd, &sandbox->port, error) &&
           make_password(sandbox, error) && make_endpoint(sandbox, error) &&
           (sandbox->folder = folder_new(sandbox->recipe->refuses_root, error));
}

static char *read_log(const Sandbox *sandbox, off_t offset)
{
    char *piece = g_malloc0(LOG_PIECE_BYTES + 1);
    if (pread(sandbox->log_fd, piece, LOG_PIECE_BYTES, MAX(0, offset)) < 0)
        piece[0] = '\0';
    return piece;
}

static bool fail_with_text(const Sandbox *sandbox, const char *what, char *tail, GError **error)
{
    g_auto(GStrv) lines = g_strsplit(g_strchomp(tail), "\n", 0);
    guint count = g_strv_length(lines);
    g_autoptr(GString) shown = g_string_new(NULL);
    for (guint i = count - MIN(count, SHOWN_LOG_LINES); i < count; i++)
        g_string_append_printf(shown, "\n    %s", lines[i]);
    g_string_replace(shown, sandbox->password, "***", 0);
    return error_failed(error, "%s %s%s%s", sandbox->program, what, count ? ":" : "", shown->str);
}

static bool fail_with_log(const Sandbox *sandbox, const char *what, GError **error)
{
    g_autofree char *tail =
        read_log(sandbox, lseek(sandbox->log_fd, 0, SEEK_END) - LOG_PIECE_BYTES);
    return fail_with_text(sandbox, what, tail, error);
}

/* Searches what was logged after the first `searched` bytes, and moves that count on. The pieces
 * overlap, as the text may lie across two of them. */
static bool log_holds(const Sandbox *sandbox, const char *text, off_t *searched)
{
    off_t overlap = (off_t)strlen(text);
    for (off_t size = lseek(sandbox->log_fd, 0, SEEK_END); *searched < size;) {
        g_autofree char *piece = read_log(sandbox, *searched - overlap);
        if (strcasestr(piece, text))
            return true;
        *searched = MIN(size, *searched - overlap + LOG_PIECE_BYTES);
    }
    return false;
}

/* Until the child prints `ready_log` or, where that is NULL, has ended well. */
static bool await(Sandbox *sandbox, const char *ready_log, const char *failure, GError **error)
{
    uint64_t deadline_ns = clock_now_ns() + TIMEOUT_NS;
    for (off_t searched = 0; !child_wait(&sandbox->child, LOOK_EVERY_NS);) {
        if (ready_log && log_holds(sandbox, ready_log, &searched))
            return true;
        if (!interrupt_check(error))
            return false;
        if (clock_now_ns() > deadline_ns)
            return fail_with_log(sandbox, failure, error);
    }
    return (!ready_log && sandbox->child.status == 0) || fail_with_log(sandbox, failure, error);
}

static bool launch(Sandbox *sandbox, GStrv argv, ChildSetup setup, GError **error)
{
    replace_fd(&sandbox->log_fd, folder_create(sandbox->folder, "server.log", error));
    setup.argv = argv;
    setup.folder = sandbox->folder;
    setup.log_fd = sandbox->log_fd;
    setup.kill_signal = sandbox->recipe->kill_signal;
    return sandbox->log_fd >= 0 && child_start(&sandbox->child, &setup, error);
}

static char *make_config(const Sandbox *sandbox, const SandboxSetup *setup)
{
    g_autofree char *ours = sandbox->recipe->config(setup);
    GString *config = g_string_new(ours);
    g_string_append_printf(config, "%s\n",
                           sandbox->options.settings ? sandbox->options.settings : "");
    FOR_EACH_MEMBER (name, value, (json_t *)setup->settings)
        sandbox->recipe->add_setting(config, name, json_string_value(value));
    return g_string_free(config, FALSE);
}

static bool write_files(const Sandbox *sandbox, const SandboxSetup *setup, GError **error)
{
    g_autofree char *config = make_config(sandbox, setup);
    g_autofree char *secret = sandbox->recipe->secret(setup);
    return folder_write(sandbox->folder, SANDBOX_CONFIG_FILE, config, error) &&
           folder_write(sandbox->folder, SANDBOX_SECRET_FILE, secret, error);
}

static bool install(Sandbox *sandbox, const SandboxSetup *setup, GError **error)
{
    if (sandbox->is_installed || !sandbox->recipe->install)
        return true;
    g_autoptr(GStrvBuilder) command = g_strv_builder_new();
    sandbox->recipe->install(setup, command);
    g_auto(GStrv) argv = g_strv_builder_end(command);
    sandbox->is_installed = launch(sandbox, argv, (ChildSetup){0}, error) &&
                            await(sandbox, NULL, "could not be set up", error);
    return sandbox->is_installed;
}

/* A shell sets the environment, and then becomes the server. */
static GStrv make_command(const Sandbox *sandbox, SandboxSetup setup, GStrv environment)
{
    g_autoptr(GStrvBuilder) command = g_strv_builder_new();
    g_autoptr(GString) script = g_string_new(NULL);
    for (char **entry = environment; entry && *entry; entry++) {
        g_auto(GStrv) sides = g_strsplit(*entry, "=", 2);
        g_autofree char *value = g_shell_quote(sides[1]);
        if (*sides[1])
            g_string_append_printf(script, "export %s=%s; ", sides[0], value);
        else
            g_string_append_printf(script, "unset %s; ", sides[0]);
    }
    if (script->len)
        STRV_ADD(command, "/bin/sh", "-c", g_string_append(script, "exec \"$@\"")->str, "sh", NULL);
    setup.program = sandbox->program;
    sandbox->recipe->serve(&setup, command);
    return g_strv_builder_end(command);
}

static bool serve(Sandbox *sandbox, GStrv argv, GError **error)
{
    const SandboxOptions *options = &sandbox->options;
    ChildSetup child = {.cpus = options->is_pinned ? &options->cpus : NULL,
                        .syscall_tax = options->syscall_tax};
    return launch(sandbox, argv, child, error) &&
           await(sandbox, sandbox->recipe->ready_log, "did not start", error);
}

static bool fill_guest(Sandbox *sandbox, const SandboxSetup *setup, const SandboxNeeds *needs,
                       GError **error)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    STRV_ADD(builder, sandbox->program, sandbox->server, NULL);
    if (needs->libraries)
        strv_add_all(builder, (const char *const *)needs->libraries);
    g_auto(GStrv) programs = g_strv_builder_end(builder);
    uint16_t shell_port;
    GuestContents contents = {sandbox->folder, (const char *const *)programs,
                              .has_loadline = needs->has_probes};
    return guest_shell(sandbox->guest) ||
           (reserve_port(&sandbox->shell_port_fd, &shell_port, error) &&
            in_guest_fill(sandbox->guest, sandbox->recipe, setup, contents, shell_port, error));
}

static bool serve_in_guest(Sandbox *sandbox, const SandboxSetup *setup, GStrv argv,
                           const char *boot_flags, GError **error)
{
    Guest *guest = sandbox->guest;
    g_autofree char *config = make_config(sandbox, setup);
    g_autofree char *log = NULL;
    if ((!guest_is_up(guest) && !guest_boot(guest, boot_flags, error)) ||
        !in_guest_serve(guest, sandbox->recipe, setup, argv, config, &sandbox->guest_server, &log,
                        error))
        return false;
    if (sandbox->guest_server)
        return true;
    fail_with_text(sandbox, "did not start in the guest", log, error);
    kernel_mark_error(error);
    return false;
}

static bool stop(Sandbox *sandbox, GError **error)
{
    GPid inside = sandbox->guest_server;
    sandbox->guest_server = 0;
    if (inside)
        return in_guest_stop(sandbox->guest, sandbox->recipe, inside, error);
    if (child_wait(&sandbox->child, 0))
        return true;
    child_signal(&sandbox->child, sandbox->recipe->stop_signal);
    return await(sandbox, NULL, "did not shut down cleanly", error);
}

bool sandbox_power_off(Sandbox *sandbox, GError **error)
{
    if (sandbox->guest && guest_is_up(sandbox->guest))
        return stop(sandbox, error) && guest_power_off(sandbox->guest, error);
    sandbox->guest_server = 0;
    return sandbox->guest || stop(sandbox, error);
}

static uint64_t memory_bytes(const Sandbox *sandbox)
{
    return sandbox->guest ? sandbox->options.guest.memory_bytes
                          : (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
}

bool sandbox_start(Sandbox *sandbox, const SandboxNeeds *needs, GError **error)
{
    bool started = sandbox->folder ? stop(sandbox, error) : make_home(sandbox, error);
    if (started) {
        SandboxSetup setup = {
            .program = sandbox->server,
            .folder = sandbox->folder->path,
            .password = sandbox->password,
            .address = sandbox->guest ? GUEST_ADDRESS : SANDBOX_ADDRESS,
            .port = sandbox->port,
            .memory_bytes = memory_bytes(sandbox),
            .settings = needs->settings,
            .connections = MAX(DEFAULT_CONNECTIONS, needs->connections + SPARE_CONNECTIONS),
            .prepared = DEFAULT_PREPARED + needs->prepared,
        };
        g_auto(GStrv) argv = make_command(sandbox, setup, needs->environment);
        started =
            write_files(sandbox, &setup, error) && install(sandbox, &setup, error) &&
            (sandbox->guest ? fill_guest(sandbox, &setup, needs, error) &&
                                  serve_in_guest(sandbox, &setup, argv, needs->boot_flags, error)
                            : serve(sandbox, argv, error));
    }
    if (!started && !interrupt_pending())
        g_prefix_error(error, SANDBOX_SCHEME "%s: ", sandbox->options.name);
    return started;
}
