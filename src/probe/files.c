#include "probe/copy.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum { COPIED_FILE_BYTES = 2 << 20, TREE_PATH_BYTES = 32 };

static int create(Copy *copy, const char *path)
{
    int fd = open(path, O_RDWR | O_CREAT | O_EXCL, S_IRUSR | S_IWUSR);
    copy_require(copy, fd >= 0, "creating a file");
    return fd;
}

static int create_cached(Copy *copy, const char *path)
{
    int fd = create(copy, path);
    for (size_t done = 0; done < COPIED_FILE_BYTES; done += sizeof copy->buffer)
        copy_write(copy, fd, sizeof copy->buffer);
    return fd;
}

void prepare_file_copy(Copy *copy)
{
    copy->in = create_cached(copy, "from");
    copy->out = create_cached(copy, "to");
}

void operation_file_copy(Copy *copy)
{
    if (copy->counter == 0) {
        lseek(copy->in, 0, SEEK_SET);
        lseek(copy->out, 0, SEEK_SET);
        copy->counter = COPIED_FILE_BYTES;
    }
    copy_read(copy, copy->in, copy->size);
    copy_write(copy, copy->out, copy->size);
    copy->counter -= copy->size;
}

static void delete_file(Copy *copy, const char *path, size_t bytes)
{
    (void)bytes;
    copy_require(copy, unlink(path) == 0, "unlink");
}

void operation_file_create(Copy *copy)
{
    close(create(copy, "file"));
    delete_file(copy, "file", 0);
}

static void write_file(Copy *copy, const char *path, size_t bytes)
{
    int fd = create(copy, path);
    copy_write(copy, fd, bytes);
    close(fd);
}

static void stat_file(Copy *copy, const char *path, size_t bytes)
{
    struct stat status;
    copy_require(copy, stat(path, &status) == 0 && status.st_size == (off_t)bytes, "stat");
}

static void read_file(Copy *copy, const char *path, size_t bytes)
{
    int fd = open(path, O_RDONLY);
    copy_require(copy, fd >= 0, "open");
    copy_read(copy, fd, bytes);
    close(fd);
}

void operation_file_tree(Copy *copy)
{
    static const char *const folders[TREE_FOLDERS] = {"src", "src/core", "src/core/net", "include"};
    static void (*const passes[])(Copy *, const char *, size_t) = {write_file, stat_file, read_file,
                                                                   delete_file};
    for (size_t i = 0; i < TREE_FOLDERS; i++)
        copy_require(copy, mkdir(folders[i], S_IRWXU) == 0, "mkdir");
    for (size_t pass = 0; pass < G_N_ELEMENTS(passes); pass++) {
        for (unsigned i = 0; i < TREE_FOLDERS * TREE_FILES_PER_FOLDER; i++) {
            char path[TREE_PATH_BYTES];
            snprintf(path, sizeof path, "%s/unit%u.c", folders[i / TREE_FILES_PER_FOLDER], i);
            passes[pass](copy, path, COPY_BUFFER_BYTES / (1 + i % TREE_FILES_PER_FOLDER));
        }
    }
    for (size_t i = TREE_FOLDERS; i-- > 0;)
        copy_require(copy, rmdir(folders[i]) == 0, "rmdir");
}
