#include "guest/guest.h"

#include "base/child.h"
#include "base/clock.h"
#include "base/interrupt.h"
#include "base/notice.h"
#include "base/strv.h"
#include "base/units.h"
#include "host/host.h"
#include "host/kernel_build.h"

#include <inttypes.h>
#include <signal.h>
#include <unistd.h>

#define SCRIPT_TIMEOUT_NS (600 * NS_PER_S)
#define KVM_TRIAL_NS (20 * NS_PER_S)
#define QEMU_EXIT_NS (3 * NS_PER_S)
#define LOOK_EVERY_NS (20 * NS_PER_MS)

/* A panic reboots at once, and QEMU ends in place of a reboot. */
#define BOOT_FLAGS "console=ttyS0 quiet panic=-1"

/* An Intel processor that has Meltdown, and the instructions that today's distributions assume. */
#define EMULATED_CPU "Nehalem"

#define CONSOLE_ENDS "The guest's console ends:"

enum { CONSOLE_TAIL_BYTES = 32768, SHOWN_CONSOLE_LINES = 12 };

const char *const guest_accelerator_names[] = {"auto", "kvm", "tcg", NULL};

struct Guest {
    const GuestOptions *options;
    const cpu_set_t *cpus;
    Accelerator accelerator; /* no longer auto, once it has booted */
    Folder *folder;
    Kernel kernel;
    char *shell;
    char *network;
    char *cmdline;
    Child qemu;
    bool should_be_up;
    int console_fd; /* QEMU's own complaints go there too */
};

static bool find_kernel(Guest *guest, const char *path, GError **error)
{
    g_autofree char *scratch = g_build_filename(guest->folder->path, "package", NULL);
    kernel_clear(&guest->kernel);
    guest->kernel = (Kernel){0};
    return kernel_find(&guest->kernel, path, scratch, error);
}

Guest *guest_new(const GuestOptions *options, const cpu_set_t *cpus, GError **error)
{
    Guest *guest = g_new(Guest, 1);
    *guest = (Guest){options, cpus, options->accelerator, .console_fd = -1};
    if (guest_files_check_tools(error) && (guest->folder = folder_new(false, error)) &&
        find_kernel(guest, options->kernel, error))
        return guest;
    guest_free(guest);
    return NULL;
}

void guest_free(Guest *guest)
{
    child_kill(&guest->qemu, SIGKILL);
    if (guest->console_fd >= 0)
        close(guest->console_fd);
    g_clear_pointer(&guest->folder, folder_free);
    kernel_clear(&guest->kernel);
    g_free(guest->shell);
    g_free(guest->network);
    g_free(guest->cmdline);
    g_free(guest);
}

bool guest_fill(Guest *guest, const GuestContents *contents, uint16_t server_port,
                uint16_t shell_port, GError **error)
{
    g_autofree char *folder = g_shell_quote(guest->folder->path);
    guest->shell = g_strdup_printf("/bin/sh %s/" GUEST_SHELL, folder);
    guest->network =
        g_strdup_printf("user,id=net,restrict=on,ipv6=off,hostfwd=tcp:127.0.0.1:%u-:%u,"
                        "hostfwd=tcp:127.0.0.1:%u-:" GUEST_SHELL_PORT,
                        server_port, server_port, shell_port);
    return guest_files_make(guest->folder, contents, shell_port, error) &&
           guest_files_add_kernel(guest->folder, &guest->kernel, error);
}

bool guest_change_kernel(Guest *guest, const char *path, GError **error)
{
    return find_kernel(guest, path, error) &&
           guest_files_add_kernel(guest->folder, &guest->kernel, error);
}

/* QEMU runs in the folder, so that no path of the user's meets its rules for commas. */
static GStrv qemu_command(const Guest *guest, bool has_kvm)
{
    const GuestOptions *options = guest->options;
    g_autofree char *vcpus = g_strdup_printf("%u", options->vcpus);
    g_autofree char *memory = g_strdup_printf("%" PRIu64 "M", options->memory_bytes >> 20);
    const char *cpu = has_kvm ? "host" : EMULATED_CPU;
    g_autoptr(GStrvBuilder) command = g_strv_builder_new();
    STRV_ADD(command, "qemu-system-x86_64", "-nodefaults", "-no-user-config", "-no-reboot", NULL);
    STRV_ADD(command, "-display", "none", "-serial", "stdio", NULL);
    STRV_ADD(command, "-accel", has_kvm ? "kvm" : "tcg", "-smp", vcpus, "-m", memory, NULL);
    STRV_ADD(command, "-cpu", options->cpu_model ? options->cpu_model : cpu, NULL);
    STRV_ADD(command, "-kernel", GUEST_IMAGE, "-initrd", GUEST_INITRAMFS, NULL);
    STRV_ADD(command, "-append", guest->cmdline, NULL);
    STRV_ADD(command, "-drive", ("if=virtio,format=raw,file=" GUEST_DISK), NULL);
    STRV_ADD(command, "-netdev", guest->network, "-device",
             "virtio-net-pci,netdev=net,romfile=", NULL);
    STRV_ADD(command, "-device", "virtio-rng-pci", NULL);
    char **argv = g_strv_builder_end(command);
    char *program = g_find_program_in_path(argv[0]);
    if (program) {
        g_free(argv[0]);
        argv[0] = program;
    }
    return argv;
}

static char *read_console(const Guest *guest)
{
    g_autofree char *tail = g_malloc(CONSOLE_TAIL_BYTES);
    off_t size = lseek(guest->console_fd, 0, SEEK_END);
    ssize_t length =
        pread(guest->console_fd, tail, CONSOLE_TAIL_BYTES, MAX(0, size - CONSOLE_TAIL_BYTES));
    return g_strdelimit(g_utf8_make_valid(tail, MAX(length, 0)), "\r\033", ' ');
}

static char *show_console(const Guest *guest)
{
    g_autofree char *console = read_console(guest);
    g_auto(GStrv) lines = g_strsplit(g_strchomp(console), "\n", 0);
    guint count = g_strv_length(lines);
    GString *shown = g_string_new(count ? CONSOLE_ENDS : "Its console is empty.");
    for (guint i = count - MIN(count, SHOWN_CONSOLE_LINES); i < count; i++)
        g_string_append_printf(shown, "\n    %s", g_strchomp(lines[i]));
    return g_string_free(shown, FALSE);
}

/* A panic's reason is followed by a long trace, so it is named first. */
static bool fail_with_console(const Guest *guest, const char *what, GError **error)
{
    g_autofree char *console = read_console(guest);
    g_autofree char *shown = show_console(guest);
    const char *found = strstr(console, "Kernel panic");
    g_autofree char *panic = found ? g_strchomp(g_strndup(found, strcspn(found, "\n"))) : NULL;
    bool is_qemu = !guest->qemu.pid && guest->qemu.status != 0;
    if (is_qemu)
        return error_failed(error, "QEMU failed, so the guest %s. %s", what, shown);
    return error_of_kernel(error, "the guest %s%s%s. %s", what, panic ? ": " : "",
                           panic ? panic : "", shown);
}

static bool boot_with(Guest *guest, Accelerator accelerator, uint64_t timeout_ns, GError **error)
{
    child_kill(&guest->qemu, SIGKILL);
    if (guest->console_fd >= 0)
        close(guest->console_fd);
    guest->accelerator = accelerator;
    guest->console_fd = folder_create(guest->folder, "console.log", error);
    g_auto(GStrv) argv = qemu_command(guest, accelerator == ACCEL_KVM);
    ChildSetup setup = {argv, guest->folder, guest->console_fd, SIGKILL, guest->cpus};
    if (guest->console_fd < 0 || !child_start(&guest->qemu, &setup, error))
        return false;
    uint64_t deadline_ns = clock_now_ns() + timeout_ns;
    while (!child_wait(&guest->qemu, LOOK_EVERY_NS)) {
        g_autofree char *console = read_console(guest);
        guest->should_be_up = strstr(console, GUEST_READY) != NULL;
        if (guest->should_be_up)
            return true;
        if (!interrupt_check(error))
            return false;
        if (clock_now_ns() > deadline_ns) {
            g_autofree char *what = g_strdup_printf("did not come up within %s (boot-timeout=)",
                                                    units_duration(timeout_ns).text);
            return fail_with_console(guest, what, error);
        }
    }
    return fail_with_console(guest, "did not boot", error);
}

static bool boot(Guest *guest, GError **error)
{
    uint64_t timeout_ns = guest->options->boot_timeout_ns;
    if (guest->accelerator != ACCEL_AUTO)
        return boot_with(guest, guest->accelerator, timeout_ns, error);
    if (access("/dev/kvm", R_OK | W_OK) == 0 &&
        boot_with(guest, ACCEL_KVM, MIN(timeout_ns, KVM_TRIAL_NS), NULL))
        return true;
    if (!interrupt_check(error) || !boot_with(guest, ACCEL_TCG, timeout_ns, error))
        return false;
    notice_warn("KVM does not work here, so the guest runs under software emulation");
    return true;
}

/* A kernel that cannot find or use a CPU boots without it, and says so only in its log. */
static bool check_cpus(Guest *guest, GError **error)
{
    unsigned wanted = guest->options->vcpus;
    if (wanted == 1 ||
        g_regex_match_simple(" (nosmp|nosmt|maxcpus|nr_cpus)\\b", guest->cmdline, G_REGEX_RAW, 0))
        return true;
    g_autofree char *count = guest_run(guest, "grep -c ^processor /proc/cpuinfo", error);
    return count && (g_ascii_strtoull(count, NULL, 10) == wanted ||
                     error_of_kernel(error,
                                     "the guest's kernel uses %s of its %u CPUs: it needs "
                                     "CONFIG_SMP, CONFIG_ACPI and a CONFIG_NR_CPUS of at least %u",
                                     g_strchomp(count), wanted, wanted));
}

bool guest_boot(Guest *guest, const char *flags, GError **error)
{
    g_autofree char *own = g_strjoin(" ", BOOT_FLAGS, guest->options->append, NULL);
    g_free(guest->cmdline);
    guest->cmdline = g_strchomp(g_strjoin(" ", own, flags, NULL));
    notice_say("booting a guest");
    return boot(guest, error) && check_cpus(guest, error);
}

bool guest_is_up(Guest *guest)
{
    return !child_wait(&guest->qemu, 0);
}

bool guest_power_off(Guest *guest, GError **error)
{
    g_autofree char *said =
        guest_run(guest, "mount -o remount,ro \"$(cat /etc/home)\"; sync", error);
    guest->should_be_up = false;
    child_kill(&guest->qemu, SIGKILL);
    return said != NULL;
}

const char *guest_shell(const Guest *guest)
{
    return guest->shell;
}

char *guest_run(Guest *guest, const char *script, GError **error)
{
    char *said = host_run(guest->shell, script, SCRIPT_TIMEOUT_NS, error);
    if (!said)
        guest_explain(guest, error);
    return said;
}

void guest_explain(Guest *guest, GError **error)
{
    if (!guest->should_be_up || interrupt_pending() || error_status(*error) == STATUS_USAGE ||
        strstr((*error)->message, CONSOLE_ENDS))
        return;
    /* QEMU closes its connections a moment before it ends. */
    if (child_wait(&guest->qemu, QEMU_EXIT_NS)) {
        guest->should_be_up = false;
        g_clear_error(error);
        fail_with_console(guest, "went down", error);
        return;
    }
    g_autofree char *cause = (*error)->message;
    g_autofree char *shown = show_console(guest);
    (*error)->message = g_strconcat(cause, "\n", shown, NULL);
}

void guest_add_facts(const Guest *guest, json_t *facts)
{
    json_object_set_new(facts, "accelerator",
                        json_string(guest_accelerator_names[guest->accelerator]));

    /* A tree that is built with a fixed time stamp gives every kernel the same name. */
    g_autoptr(GMappedFile) image =
        guest->kernel.image ? g_mapped_file_new(guest->kernel.image, false, NULL) : NULL;
    g_autoptr(GBytes) bytes = image ? g_mapped_file_get_bytes(image) : NULL;
    g_autofree char *digest = bytes ? g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, bytes) : NULL;
    json_object_set_new(facts, "kernel_image", json_text(digest));
    if (guest->kernel.config && !json_get_text(facts, KERNEL_CONFIG))
        kernel_build_add_config(facts, guest->kernel.config);
}

GPid guest_pid(const Guest *guest)
{
    return guest->qemu.pid;
}

uint64_t guest_network_ns(const Guest *guest)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/schedstat", (int)guest->qemu.pid);
    g_autofree char *text = NULL;
    return g_file_get_contents(path, &text, NULL, NULL) ? g_ascii_strtoull(text, NULL, 10) : 0;
}
