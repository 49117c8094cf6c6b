#include "store/saved.h"

#include <dirent.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

static gdn_archive *new_weights(size_t n, uint64_t seed) {
    gdn_archive *archive = new_archive();
    OK(gdn_archive_add_array(archive, "w", GDN_F32, n, new_normal(GDN_F32, n, seed)));
    OK(gdn_archive_add_array(archive, "v", GDN_F64, n, new_normal(GDN_F64, n, seed)));
    return archive;
}

static size_t files_in_folder() {
    DIR *folder = opendir(new_path(""));
    HOLDS(folder);
    size_t count = 0;
    while (readdir(folder))
        count++;
    closedir(folder);
    return count - 2;
}

static mode_t mode_of(const char *path) {
    struct stat about;
    HOLDS(lstat(path, &about) == 0);
    return about.st_mode;
}

static void limit(int resource, rlim_t value) {
    struct rlimit limits;
    HOLDS(getrlimit(resource, &limits) == 0);
    limits.rlim_cur = value < limits.rlim_max ? value : limits.rlim_max;
    HOLDS(setrlimit(resource, &limits) == 0);
}

TEST(a_file_holds_the_bytes_that_memory_does_and_nothing_is_left_beside_it) {
    gdn_archive *archive = new_weights(100, 1), *loaded;
    const char *path = new_path(new_text("%0255d", 1));
    OK(gdn_archive_save(archive, path));
    HOLDS(same_bytes(bytes_at(path), bytes_of(archive)));
    HOLDS(files_in_folder() == 1);
    OK(gdn_archive_load(nullptr, path, &loaded));
    HOLDS(same_bytes(bytes_of(loaded), bytes_of(archive)));
    gdn_archive_destroy(loaded);
    HOLDS(truncate(path, 1000) == 0);
    FAILS(gdn_archive_load(nullptr, path, &loaded), GDN_E_FORMAT, "cut short");
    HOLDS(truncate(path, 0) == 0);
    FAILS(gdn_archive_load(nullptr, path, &loaded), GDN_E_FORMAT, "at 0 bytes");
    gdn_archive_destroy(archive);
}

TEST(a_file_of_more_arrays_and_bytes_than_one_write_takes_is_whole) {
    gdn_archive *archive = new_weights(1200001, 1);
    for (size_t i = 0; i < 300; i++)
        OK(gdn_archive_add_array(archive, new_text("part%zu", i), GDN_F32, i % 7,
                                 new_normal(GDN_F32, 6, i)));
    OK(gdn_archive_save(archive, new_path("large")));
    HOLDS(same_bytes(bytes_at(new_path("large")), bytes_of(archive)));
    gdn_archive_destroy(archive);
}

TEST(a_full_disk_leaves_the_old_file_and_no_other) {
    gdn_archive *old = new_weights(10, 1), *new = new_weights(100, 2);
    const char *path = new_path("run.gdn");
    OK(gdn_archive_save(old, path));
    signal(SIGXFSZ, SIG_IGN);
    for (size_t room = 0, size = bytes_of(new).size; room < size; room += 53) {
        limit(RLIMIT_FSIZE, room);
        const gdn_status status = gdn_archive_save(new, path);
        limit(RLIMIT_FSIZE, RLIM_INFINITY);
        FAILS(status, GDN_E_IO, "run.gdn': File too large");
        HOLDS(same_bytes(bytes_at(path), bytes_of(old)) && files_in_folder() == 1);
    }
    gdn_archive_destroy(old);
    gdn_archive_destroy(new);
}

static void die(int) {
    raise(SIGKILL);
}

/* A child saves two archives in turn for ever. It is killed on reaching byte `room` of a file, or
 * else after `microseconds`. */
static void kill_while_saving(gdn_archive *const archives[2], const char *path, rlim_t room,
                              useconds_t microseconds) {
    const pid_t child = fork();
    HOLDS(child >= 0);
    if (child == 0) {
        signal(SIGXFSZ, die);
        limit(RLIMIT_FSIZE, room);
        for (size_t i = 1; gdn_archive_save(archives[i % 2], path) == GDN_OK;)
            i++;
        _exit(EXIT_FAILURE);
    }
    if (room == RLIM_INFINITY) {
        usleep(microseconds);
        kill(child, SIGKILL);
    }
    int status;
    HOLDS(waitpid(child, &status, 0) == child && WIFSIGNALED(status));
}

TEST(a_kill_at_any_moment_of_a_forked_save_leaves_one_file_whole) {
    gdn_archive *const archives[2] = {new_weights(5000, 1), new_weights(6000, 2)};
    const saved old = bytes_of(archives[0]), new = bytes_of(archives[1]);
    const char *path = new_path("run.gdn");
    OK(gdn_archive_save(archives[0], path));
    for (size_t room = 0; room < new.size; room = 3 * room + 7) {
        kill_while_saving(archives, path, room, 0);
        HOLDS(same_bytes(bytes_at(path), old));
    }
    for (useconds_t microseconds = 0; microseconds < 6000; microseconds += 200) {
        kill_while_saving(archives, path, RLIM_INFINITY, microseconds);
        HOLDS(same_bytes(bytes_at(path), old) || same_bytes(bytes_at(path), new));
    }
    gdn_archive_destroy(archives[0]);
    gdn_archive_destroy(archives[1]);
}

TEST(a_new_file_obeys_the_umask_and_an_old_one_keeps_its_permissions) {
    gdn_archive *archive = new_weights(1, 1);
    const char *path = new_path("run.gdn");
    umask(027);
    OK(gdn_archive_save(archive, path));
    HOLDS(mode_of(path) == (S_IFREG | 0640));
    HOLDS(chmod(path, 0664) == 0);
    OK(gdn_archive_save(archive, path));
    HOLDS(mode_of(path) == (S_IFREG | 0664));
    HOLDS(chmod(path, 0444) == 0);
    if (geteuid() != 0)
        FAILS(gdn_archive_save(archive, path), GDN_E_IO, "Permission denied");
    gdn_archive_destroy(archive);
}

TEST(a_link_is_followed_and_stays_a_link) {
    const char *link = new_path("latest"), *target = new_path("run.gdn");
    char *folder = realpath(new_path(""), nullptr);
    HOLDS(symlink(new_text("%s/middle", folder), link) == 0);
    HOLDS(symlink("run.gdn", new_path("middle")) == 0);
    free(folder);
    for (uint64_t seed = 0; seed < 2; seed++) {
        gdn_archive *archive = new_weights(3, seed);
        OK(gdn_archive_save(archive, link));
        HOLDS(S_ISLNK(mode_of(link)) && S_ISREG(mode_of(target)) && files_in_folder() == 3);
        HOLDS(same_bytes(bytes_at(target), bytes_of(archive)));
        gdn_archive_destroy(archive);
    }
}

TEST(a_device_is_written_to_and_not_replaced) {
    const int terminal = posix_openpt(O_RDWR | O_NOCTTY);
    HOLDS(terminal >= 0 && grantpt(terminal) == 0 && unlockpt(terminal) == 0);
    const char *path = ptsname(terminal);
    const int kept_open = open(path, O_RDWR | O_NOCTTY);
    struct termios raw;
    HOLDS(tcgetattr(kept_open, &raw) == 0);
    cfmakeraw(&raw);
    HOLDS(tcsetattr(kept_open, TCSANOW, &raw) == 0);
    gdn_archive *archive = new_weights(1, 1);
    OK(gdn_archive_save(archive, path));
    const saved expected = bytes_of(archive), got = {new_bytes(expected.size), expected.size};
    FILE *stream = fdopen(terminal, "rb");
    HOLDS(fread(got.data, 1, got.size, stream) == got.size && same_bytes(got, expected));
    HOLDS(S_ISCHR(mode_of(path)));
    fclose(stream);
    gdn_archive_destroy(archive);
}

TEST(what_is_no_file_is_refused_by_name) {
    const char *pipe = new_path("pipe"), *loop = new_path("loop");
    HOLDS(mkfifo(pipe, 0600) == 0 && symlink("loop", loop) == 0);
    const char *const cases[][2] = {{pipe, "pipe': it is not a regular file"},
                                    {loop, "symbolic links"},
                                    {new_path(""), "Is a directory"},
                                    {new_path("absent/run.gdn"), "run.gdn': No such file"},
                                    {"", "No such file"}};
    gdn_archive *archive = new_weights(1, 1), *loaded;
    for (size_t i = 0; i < COUNT(cases); i++) {
        FAILS(gdn_archive_save(archive, cases[i][0]), GDN_E_IO, cases[i][1]);
        FAILS(gdn_archive_load(nullptr, cases[i][0], &loaded), GDN_E_IO, cases[i][1]);
    }
    HOLDS(S_ISFIFO(mode_of(pipe)) && files_in_folder() == 2);
    gdn_archive_destroy(archive);
}
