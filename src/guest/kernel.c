#include "guest/kernel.h"

#include "base/clock.h"
#include "base/interrupt.h"
#include "base/process.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#define IMAGE_IN_TREE "/arch/x86/boot/bzImage"
#define UNPACK_TIMEOUT_NS (600 * NS_PER_S)

/* From the x86 boot protocol, Documentation/arch/x86/boot.rst. */
enum { HEADER_BYTES = 0x8000, MAGIC_AT = 0x202, VERSION_POINTER_AT = 0x20e, VERSION_BASE = 0x200 };

/* Without these no server comes up. contrib/guest.config has them all. */
static const char *const NEEDED[] = {
    "64BIT",          "PCI",        "SERIAL_8250_CONSOLE",
    "BLK_DEV_INITRD", "BINFMT_ELF", "BINFMT_SCRIPT",
    "DEVTMPFS",       "PROC_FS",    "PROC_SYSCTL",
    "SYSFS",          "MULTIUSER",  "FUTEX",
    "EPOLL",          "VIRTIO_PCI", "VIRTIO_BLK",
    "VIRTIO_NET",     "EXT4_FS",    "UNIX",
    "INET",
};

G_DEFINE_QUARK(loadline_kernel_error, kernel_error)

void kernel_mark_error(GError **error)
{
    if (error && error_status(*error) == STATUS_FAILED)
        (*error)->domain = kernel_error_quark();
}

void kernel_clear(Kernel *kernel)
{
    g_free(kernel->image);
    g_free(kernel->modules);
    g_free(kernel->config);
}

static bool read_header(const char *path, char header[HEADER_BYTES + 1], GError **error)
{
    memset(header, 0, HEADER_BYTES + 1);
    FILE *file = fopen(path, "rbe");
    if (!file)
        return error_failed(error, "cannot read %s: %s", path, g_strerror(errno));
    size_t length = fread(header, 1, HEADER_BYTES, file);
    fclose(file);
    return length > 0 || error_of_kernel(error, "%s is not a kernel: it is empty", path);
}

static char *release_of(const char *image, GError **error)
{
    char header[HEADER_BYTES + 1];
    if (!read_header(image, header, error))
        return NULL;
    const guchar *pointer = (const guchar *)header + VERSION_POINTER_AT;
    size_t at = VERSION_BASE + pointer[0] + 256U * pointer[1];
    if (memcmp(header + MAGIC_AT, "HdrS", 4) == 0 && at < HEADER_BYTES)
        return g_strndup(header + at, strcspn(header + at, " "));
    (void)error_of_kernel(error,
                          "%s is not a kernel that can be booted: give an x86 bzImage or vmlinuz, "
                          "a Debian package of one, or a build tree",
                          image);
    return NULL;
}

/* In each place, @ stands for the release. Those that are relative begin at the image's folder. */
static char *find_beside(const char *image, const char *release, const char *const *places)
{
    g_autofree char *folder = g_path_get_dirname(image);
    for (; *places; places++) {
        g_autoptr(GString) place = g_string_new(*places);
        g_string_replace(place, "@", release, 0);
        g_autofree char *path = g_canonicalize_filename(place->str, folder);
        if (g_file_test(path, G_FILE_TEST_EXISTS))
            return g_steal_pointer(&path);
    }
    return NULL;
}

static char *unpack(const char *package, const char *scratch, GError **error)
{
    static const char script[] =
        "dpkg-deb -x \"$1\" \"$2\" || exit; for image in \"$2\"/boot/vmlinuz-*; "
        "do [ ! -f \"$image\" ] || { printf %s \"$image\"; break; }; done";
    Process process = {(const char *const[]){"/bin/sh", "-c", script, "sh", package, scratch, NULL},
                       .timeout_ns = UNPACK_TIMEOUT_NS, .name = "dpkg-deb"};
    g_auto(ProcessOutput) output = {0};
    g_autoptr(GError) problem = NULL;
    if (process_run(&process, &output, &problem) && *output.out)
        return g_steal_pointer(&output.out);
    if (interrupt_check(error))
        (void)error_of_kernel(error, "cannot get a kernel from %s: %s", package,
                              problem ? problem->message : "it has no boot/vmlinuz-*");
    return NULL;
}

static char *find_image(const char *path, const char *scratch, GError **error)
{
    if (g_file_test(path, G_FILE_TEST_IS_DIR)) {
        g_autofree char *image = g_strconcat(path, IMAGE_IN_TREE, NULL);
        if (g_file_test(image, G_FILE_TEST_IS_REGULAR))
            return g_steal_pointer(&image);
        (void)error_of_kernel(error, "%s holds no built kernel: there is no %s", path, image);
        return NULL;
    }
    char header[HEADER_BYTES + 1];
    if (!read_header(path, header, error))
        return NULL;
    return g_str_has_prefix(header, "!<arch>\n") ? unpack(path, scratch, error) : g_strdup(path);
}

static bool check_config(const char *path, const char *config, GError **error)
{
    g_autoptr(GString) missing = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(NEEDED); i++) {
        g_autofree char *line = g_strdup_printf("\nCONFIG_%s=", NEEDED[i]);
        if (!strstr(config, line))
            g_string_append_printf(missing, "%sCONFIG_%s", missing->len ? ", " : "", NEEDED[i]);
    }
    return !missing->len ||
           error_of_kernel(error,
                           "the kernel %s was built without %s: loadline's contrib/guest.config "
                           "lists what a guest needs",
                           path, missing->str);
}

bool kernel_find(Kernel *kernel, const char *path, const char *scratch, GError **error)
{
    static const char *const tree_modules[] = {"../../..", NULL};
    static const char *const tree_config[] = {"../../../.config", NULL};
    static const char *const modules[] = {"../lib/modules/@/kernel", "../usr/lib/modules/@/kernel",
                                          "lib/modules/@/kernel",    "../@/kernel",
                                          "/lib/modules/@/kernel",   NULL};
    static const char *const config[] = {"config-@", "../@/config", NULL};

    kernel->image = find_image(path, scratch, error);
    g_autofree char *release = kernel->image ? release_of(kernel->image, error) : NULL;
    if (!release)
        return false;
    bool is_in_tree = g_str_has_suffix(kernel->image, IMAGE_IN_TREE);
    kernel->modules = find_beside(kernel->image, release, is_in_tree ? tree_modules : modules);
    g_autofree char *file = find_beside(kernel->image, release, is_in_tree ? tree_config : config);
    return !file || (g_file_get_contents(file, &kernel->config, NULL, error) &&
                     check_config(path, kernel->config, error));
}
