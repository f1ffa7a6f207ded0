#include "guest/files.h"

#include "base/clock.h"
#include "base/process.h"
#include "base/strv.h"

#include <unistd.h>

#define TIMEOUT_NS (600 * NS_PER_S)

/* The guest's first process. When it ends the kernel panics, which ends QEMU. */
static const char INIT[] =
    "#!/bin/busybox sh\n"
    "/bin/busybox --install -s /bin\n"
    "export PATH=/bin\n"
    "fail() { echo \"loadline: $*\"; sleep 1; reboot -f; exit 1; }\n"
    "mount -t proc proc /proc && mount -t sysfs sys /sys && mount -t devtmpfs dev /dev ||\n"
    "    fail 'the kernel lacks CONFIG_PROC_FS, CONFIG_SYSFS or CONFIG_DEVTMPFS'\n"
    "mount -t debugfs debug /sys/kernel/debug 2>/dev/null\n"
    "mkdir -m 1777 /dev/shm; chmod 1777 /tmp; hostname guest\n"
    /* Which module needs which differs between kernels, so those that fail get a second try. */
    "for try in 1 2; do for m in /modules/*; do insmod $m 2>/dev/null && rm $m; done; done\n"
    "lacks() { fail \"the kernel has no driver for $1: it needs $2, built in or as modules that "
    "lie in lib/modules beside its boot folder\"; }\n"
    "[ -b /dev/vda ] || lacks 'the disk' 'CONFIG_VIRTIO_PCI and CONFIG_VIRTIO_BLK'\n"
    "ifconfig eth0 " GUEST_ADDRESS
    " netmask 255.255.255.0 || lacks 'the network' CONFIG_VIRTIO_NET\n"
    "ifconfig lo up\n"
    "home=$(cat /etc/home); mkdir -p \"$home\"\n"
    "mount -t ext4 -o noatime,noinit_itable /dev/vda \"$home\" || lacks ext4 CONFIG_EXT4_FS\n"
    "nc -ll -p " GUEST_SHELL_PORT " -e /bin/answer &\n"
    "until grep -q ' 0A ' /proc/net/tcp*; do sleep 0.05; done\n"
    "echo '" GUEST_READY "'\n"
    "wait\n";

/* Any user of this host can reach the forwarded port, so a caller must know the token. */
static const char ANSWER[] =
    "#!/bin/sh\n"
    "read -r token; read -r own </etc/token\n"
    "[ \"$token\" = \"$own\" ] || exit\n"
    "errors=/tmp/errors.$$\n"
    "sh -c \"$(cat)\" </dev/null 2>$errors && printf :done || cat $errors\n"
    "rm $errors\n";

#define ASK                                                                                        \
    "answer=$(printf '%%s\\n' %s \"$1\" | busybox nc 127.0.0.1 %u)\n"                              \
    "printf %%s \"${answer%%:done}\"\n"                                                            \
    "case $answer in *:done) ;; *) exit 1 ;; esac\n"

/* mke2fs is in sbin, which is on few users' PATH. */
#define PRELUDE "set -e; umask 022; PATH=$PATH:/usr/sbin:/sbin; "

static const char CHECK_TOOLS[] = PRELUDE
    "for need in qemu-system-x86_64:qemu-system-x86 busybox:busybox-static mke2fs:e2fsprogs; do "
    "command -v ${need%:*} >/dev/null || "
    "{ printf '%s is not installed: install the package %s' ${need%:*} ${need#*:}; break; }; done";

/* The disk is sparse, and has no journal, whose thread would be noise. */
static const char MAKE[] = PRELUDE
    "cd \"$1\"; home=$2 owner=$3 loadline=$4; shift 4\n"
    "copy() { mkdir -p \"root${1%/*}\"; [ -e \"root$1\" ] || cp -RL \"$1\" \"root$1\"; }\n"
    "libraries() { ldd \"$1\" 2>/dev/null | sed -n 's|^[^/]*\\(/.*\\) (0x.*|\\1|p' |\n"
    "    while read -r library; do copy \"$library\"; done; }\n"
    "own() { cp -L \"$1\" root/bin/$2; libraries \"$1\"; }\n"
    "mkdir -p root/bin root/etc root/proc root/sys root/dev root/tmp\n"
    "own \"$(command -v busybox)\" busybox; [ -z \"$loadline\" ] || own \"$loadline\" loadline\n"
    "while [ \"$1\" != -- ]; do copy \"$1\"; libraries \"$1\"; shift; done; shift\n"
    "for file in /etc/ld.so.cache \"$@\"; do [ ! -e \"$file\" ] || copy \"$file\"; done\n"
    "chmod -R a+rX,u+w root; chmod 755 init answer; mv init root; mv answer root/bin; mv token "
    "root/etc\n"
    "printf %s \"$home\" >root/etc/home\n"
    "printf 'root:x:0:0::/:/bin/sh\\nserver:x:%s::/:/bin/sh\\n' $owner >root/etc/passwd\n"
    "printf 'server:x:%s:\\n' ${owner#*:} >root/etc/group\n"
    "mke2fs -q -t ext4 -O ^has_journal,^resize_inode,sparse_super2 -N 131072 -m 0 -d \"$home\" "
    "-E nodiscard,lazy_itable_init=1,root_owner=$owner " GUEST_DISK " 256G";

/* The modules are those for the disk, the network, entropy and ext4, after what they depend on. */
static const char ADD_KERNEL[] = PRELUDE
    "cd \"$1\"; cat \"$2\" >" GUEST_IMAGE "; rm -rf root/modules; mkdir root/modules; n=10\n"
    "for module in drivers/virtio/virtio drivers/virtio/virtio_ring "
    "drivers/virtio/virtio_pci_legacy_dev drivers/virtio/virtio_pci_modern_dev "
    "drivers/virtio/virtio_pci drivers/block/virtio_blk net/core/failover drivers/net/net_failover "
    "lib/dim/dimlib drivers/net/virtio_net drivers/char/hw_random/rng-core "
    "drivers/char/hw_random/virtio-rng lib/crc16 lib/crc/crc16 crypto/crc32c_generic fs/mbcache "
    "fs/jbd2/jbd2 fs/ext4/ext4; do\n"
    "    n=$((n + 1))\n"
    "    for way in ko:cat ko.xz:xzcat ko.zst:zstdcat ko.gz:zcat; do\n"
    "        file=$3/$module.${way%:*}\n"
    "        [ -z \"$3\" ] || [ ! -f \"$file\" ] || ${way#*:} <\"$file\" >root/modules/$n.ko\n"
    "    done\n"
    "done\n"
    "cd root; find . | busybox cpio -o -H newc -R 0:0 >../" GUEST_INITRAMFS "\n"
    "rm -rf ../package";

static bool run(const char *script, const char *const *words, ProcessOutput *output, GError **error)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    STRV_ADD(builder, "/bin/sh", "-c", script, "sh", NULL);
    strv_add_all(builder, words);
    g_auto(GStrv) argv = g_strv_builder_end(builder);
    Process process = {(const char *const *)argv, .timeout_ns = TIMEOUT_NS,
                       .name = "making the guest's files"};
    return process_run(&process, output, error);
}

bool guest_files_check_tools(GError **error)
{
    g_auto(ProcessOutput) output = {0};
    return run(CHECK_TOOLS, (const char *const[]){NULL}, &output, error) &&
           (!*output.out || error_failed(error, "%s", output.out));
}

bool guest_files_make(const Folder *folder, const GuestContents *contents, uint16_t shell_port,
                      GError **error)
{
    g_autofree char *token = g_uuid_string_random();
    g_autofree char *ask = g_strdup_printf(ASK, token, shell_port);
    g_autofree char *owner = g_strdup_printf("%u:%u", contents->home->owner, contents->home->group);
    g_autofree char *self = g_strdup_printf("/proc/%d/exe", (int)getpid());
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    STRV_ADD(builder, folder->path, contents->home->path, owner, contents->has_loadline ? self : "",
             NULL);
    strv_add_all(builder, contents->programs);
    g_strv_builder_add(builder, "--");
    strv_add_all(builder, contents->files);
    g_auto(GStrv) words = g_strv_builder_end(builder);
    return folder_write(folder, "init", INIT, error) &&
           folder_write(folder, "answer", ANSWER, error) &&
           folder_write(folder, "token", token, error) &&
           folder_write(folder, GUEST_SHELL, ask, error) &&
           run(MAKE, (const char *const *)words, NULL, error);
}

bool guest_files_add_kernel(const Folder *folder, const Kernel *kernel, GError **error)
{
    const char *words[] = {folder->path, kernel->image, kernel->modules ? kernel->modules : "",
                           NULL};
    return run(ADD_KERNEL, words, NULL, error);
}
