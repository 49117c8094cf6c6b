/* A file is replaced in four steps: write a temporary one beside it, sync that, rename it over the
 * old one, and sync the folder. Only the rename is seen by a reader, and it is atomic. */
#include "store/file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

enum { MOST_LINKS = 40, MOST_TRIES = 100 };
enum { MOST_PARTS = 128, MOST_BYTES = 4 << 20 }; /* in one write */

static gdn_status system_error(int number) {
    return GDN_FAIL(GDN_E_IO, "%s", strerror(number));
}

static gdn_status not_a_file(mode_t mode) {
    return S_ISDIR(mode) ? system_error(EISDIR) : GDN_FAIL(GDN_E_IO, "it is not a regular file");
}

/* Lists the bytes of one write, from `done` bytes into piece `first`. Returns how many parts. */
static int gather(const gdn_encoding *encoding, size_t first, size_t done,
                  struct iovec parts[MOST_PARTS]) {
    int count = 0;
    size_t room = MOST_BYTES;
    for (size_t i = first; i < encoding->count && count < MOST_PARTS && room > 0; i++, done = 0) {
        const gdn_file_piece piece = encoding->pieces[i];
        const size_t size = piece.size - done < room ? piece.size - done : room;
        if (size > 0)
            parts[count++] = (struct iovec){(char *)piece.data + done, size};
        room -= size;
    }
    return count;
}

/* Lets the disk work while the rest is written. It is only a hint: fsync reports any failure. */
static void start_syncing(int file) {
    sync_file_range(file, 0, 0, SYNC_FILE_RANGE_WRITE);
}

static gdn_status write_pieces(int file, const gdn_encoding *encoding) {
    struct iovec parts[MOST_PARTS];
    size_t first = 0, done = 0;
    for (int count; (count = gather(encoding, first, done, parts)) > 0;) {
        const ssize_t written = writev(file, parts, count);
        if (written == 0 || (written < 0 && errno != EINTR))
            return system_error(written == 0 ? ENOSPC : errno);
        done += written > 0 ? (size_t)written : 0;
        while (first < encoding->count && done >= encoding->pieces[first].size)
            done -= encoding->pieces[first++].size;
        if (written == MOST_BYTES)
            start_syncing(file);
    }
    return GDN_OK;
}

/* A network file system may report a failed write only here. */
static gdn_status close_written(int file, gdn_status status) {
    return close(file) != 0 && errno != EINTR && status == GDN_OK ? system_error(errno) : status;
}

static gdn_status write_to_device(const char *path, const gdn_encoding *encoding) {
    const int file = open(path, O_WRONLY | O_NOCTTY | O_CLOEXEC);
    return file < 0 ? system_error(errno) : close_written(file, write_pieces(file, encoding));
}

/* The length of a path's folder, with its last slash. */
static size_t folder_length(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? (size_t)(slash - path) + 1 : 0;
}

/* Puts `name` in the place of what follows the first `kept` bytes of a path. */
static gdn_status replace_end(char path[PATH_MAX], size_t kept, const char *name) {
    if (kept + strlen(name) >= PATH_MAX)
        return system_error(ENAMETOOLONG);
    memcpy(path + kept, name, strlen(name) + 1);
    return GDN_OK;
}

/* Unlike realpath, this also finds where a link leads when nothing is there yet. */
static gdn_status follow_links(const char *path, char target[PATH_MAX]) {
    GDN_TRY(replace_end(target, 0, path));
    for (int links = 0; links <= MOST_LINKS; links++) {
        char link[PATH_MAX];
        const ssize_t length = readlink(target, link, sizeof link - 1);
        if (length < 0)
            return GDN_OK;
        link[length] = '\0';
        GDN_TRY(replace_end(target, *link == '/' ? 0 : folder_length(target), link));
    }
    return system_error(ELOOP);
}

/* mkstemp would ignore the umask, which cannot be read without changing it. */
static gdn_status create_temporary(const char *target, mode_t mode, char temporary[PATH_MAX],
                                   int *file) {
    const size_t folder = folder_length(target);
    memcpy(temporary, target, folder);
    for (int tries = 0; tries < MOST_TRIES; tries++) {
        struct timespec now;
        clock_gettime(CLOCK_REALTIME, &now);
        char name[64];
        gdn_text text = gdn_text_on(name, sizeof name);
        gdn_text_add(&text, ".gdn-%d-%ld.tmp", (int)getpid(), now.tv_nsec + tries);
        GDN_TRY(replace_end(temporary, folder, name));
        *file = open(temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
        if (*file >= 0)
            return GDN_OK;
        if (errno != EEXIST)
            break;
    }
    return system_error(errno);
}

/* Only root may give a file away, and some file systems have no permissions; neither stops a save.
 * Where the group cannot be kept, its rights do not pass to ours. */
static void keep_permissions(int file, const struct stat *old) {
    const bool same_group =
        fchown(file, old->st_uid, old->st_gid) == 0 || fchown(file, (uid_t)-1, old->st_gid) == 0;
    fchmod(file, old->st_mode & (S_IRWXU | (same_group ? S_IRWXG : 0) | S_IRWXO));
}

/* A folder that may be written but not read cannot be synced, nor can any on some file systems. */
static gdn_status sync_folder(char path[PATH_MAX]) {
    GDN_TRY(replace_end(path, folder_length(path), "."));
    const int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0)
        return GDN_OK;
    const bool failed = fsync(folder) != 0 && errno != EINVAL;
    return close_written(folder, failed ? system_error(errno) : GDN_OK);
}

/* `old` is NULL if there is no file yet. */
static gdn_status replace(const char *path, const struct stat *old, const gdn_encoding *encoding) {
    char target[PATH_MAX], temporary[PATH_MAX];
    int file = -1;
    GDN_TRY(follow_links(path, target));
    GDN_TRY(create_temporary(target, old ? S_IRUSR | S_IWUSR : DEFFILEMODE, temporary, &file));
    if (old)
        keep_permissions(file, old);
    gdn_status status = write_pieces(file, encoding);
    if (status == GDN_OK && fsync(file) != 0)
        status = system_error(errno);
    status = close_written(file, status);
    if (status == GDN_OK && rename(temporary, target) != 0)
        status = system_error(errno);
    if (status == GDN_OK)
        return sync_folder(target);
    unlink(temporary);
    return status;
}

gdn_status gdn_file_replace(const char *path, const gdn_encoding *encoding) {
    struct stat old;
    if (stat(path, &old) != 0)
        return errno == ENOENT && *path ? replace(path, nullptr, encoding) : system_error(errno);
    if (S_ISCHR(old.st_mode))
        return write_to_device(path, encoding);
    if (!S_ISREG(old.st_mode))
        return not_a_file(old.st_mode);
    /* A rename asks only the folder's leave, and would replace a file that was made read-only. */
    if (faccessat(AT_FDCWD, path, W_OK, AT_EACCESS) != 0)
        return system_error(errno);
    return replace(path, &old, encoding);
}

static gdn_status read_start(int file, size_t size, char *bytes) {
    for (size_t done = 0; done < size;) {
        const ssize_t got = pread(file, bytes + done, size - done, (off_t)done);
        if (got > 0)
            done += (size_t)got;
        else if (got == 0)
            return GDN_FAIL(GDN_E_FORMAT, "it was cut short while being read");
        else if (errno != EINTR)
            return system_error(errno);
    }
    return GDN_OK;
}

/* The file is not mapped, since one that shrank meanwhile would kill the process with SIGBUS. */
static gdn_status read_whole(void *owner, int file, char **bytes, size_t *size) {
    struct stat about;
    if (fstat(file, &about) != 0)
        return system_error(errno);
    if (!S_ISREG(about.st_mode))
        return not_a_file(about.st_mode);
    *size = (size_t)about.st_size;
    char opening[GDN_OPENING_SIZE];
    GDN_TRY(read_start(file, *size < sizeof opening ? *size : sizeof opening, opening));
    GDN_TRY(gdn_check_opening(*size, opening));
    GDN_OWN(owner, *bytes, *size, 1);
    return read_start(file, *size, *bytes);
}

gdn_status gdn_file_read(void *owner, const char *path, char **bytes, size_t *size) {
    /* Without O_NONBLOCK, opening a pipe would wait for a writer. */
    const int file = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (file < 0)
        return system_error(errno);
    const gdn_status status = read_whole(owner, file, bytes, size);
    close(file);
    return status;
}
