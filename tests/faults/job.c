#include "faults/job.h"

#include "collect/client.h"

#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define REQUIRE(condition) require(condition, #condition)

enum {
    SECONDS_MAX = 120
};

static const char *output;
static void *library;
static _Atomic uint64_t *returned;

static void require(bool holds, const char *condition)
{
    if (!holds) {
        fprintf(stderr, "job: not true: %s (errno %d)\n", condition, errno);
        _exit(EXIT_FAILURE);
    }
}

static void start(void)
{
    REQUIRE(client_start(output) == 0);
}

static void report(uint64_t count)
{
    numbered_report_from_threads(0, JOB_THREADS, count, returned);
}

static void finish(void)
{
    REQUIRE(client.MsprofFinalize() == 0);
}

static _Noreturn void cannot_set_up(void)
{
    finish();
    _exit(JOB_CANNOT_SET_UP);
}

static void limit(int resource, rlim_t value)
{
    struct rlimit bounds;
    REQUIRE(getrlimit(resource, &bounds) == 0);
    bounds.rlim_cur = value < bounds.rlim_max ? value : bounds.rlim_max;
    REQUIRE(setrlimit(resource, &bounds) == 0);
}

/* Until it is killed. */
static void endless(void)
{
    start();
    report(UINT64_C(100) * JOB_MANY);
    pause();
}

static void waits(void)
{
    start();
    report(JOB_FEW);
    pause();
}

static void exits_at_once(void)
{
    start();
    report(JOB_FEW);
    _exit(0);
}

static void dies_of(int number)
{
    limit(RLIMIT_CORE, 0);
    signal(number, SIG_DFL);
    start();
    report(JOB_FEW);
    raise(number);
}

static void aborts(void)
{
    dies_of(SIGABRT);
}

static void faults(void)
{
    dies_of(SIGSEGV);
}

static void execs(void)
{
    start();
    report(JOB_FEW);
    execlp("true", "true", NULL);
    REQUIRE(!"exec returned");
}

static void *report_many(void *unused)
{
    report(JOB_MANY);
    return unused;
}

/* Each child repeats the parent's numbers, so any that it recorded would show. */
static void forks(void)
{
    start();
    pthread_t busy;
    REQUIRE(pthread_create(&busy, NULL, report_many, NULL) == 0);
    for (int i = 0; i < 20; i++) {
        pid_t child = fork();
        if (child == 0) {
            for (uint64_t number = 1; number < 500; number++)
                numbered_report(0, number);
            client.MsprofFinalize();
            /* A leak check at exit would look for threads that the child does not have. */
#ifdef __SANITIZE_ADDRESS__
            _exit(0);
#endif
            exit(0);
        }
        int status = -1;
        REQUIRE(waitpid(child, &status, 0) == child && status == 0);
    }
    pthread_join(busy, NULL);
    finish();
}

/* The child outlives its parent, until its standard input closes. */
static void dies_before_child(void)
{
    start();
    report(JOB_FEW);
    int born[2];
    char byte;
    REQUIRE(pipe(born) == 0);
    pid_t child = fork();
    close(born[1]);
    _exit(read(child == 0 ? STDIN_FILENO : born[0], &byte, 1) < 0);
}

static void exits_while_reporting(void)
{
    start();
    pthread_t busy;
    REQUIRE(pthread_create(&busy, NULL, report_many, NULL) == 0 && pthread_detach(busy) == 0);
    for (int thread = 0; thread < JOB_THREADS; thread++)
        while (returned[thread] < JOB_FEW)
            sched_yield();
}

/* This thread has a chunk, so it has an exit hook that must still be there. */
static void *report_and_unload(void *unused)
{
    start();
    for (uint32_t thread = 0; thread < JOB_THREADS; thread++)
        for (uint64_t number = 0; number < JOB_FEW; number++)
            REQUIRE(numbered_report(thread, number) == 0);
    finish();
    REQUIRE(dlclose(library) == 0);
    return unused;
}

static void unloads(void)
{
    pthread_t thread;
    REQUIRE(pthread_create(&thread, NULL, report_and_unload, NULL) == 0);
    pthread_join(thread, NULL);
}

static int count_entries(const char *path)
{
    DIR *folder = opendir(path);
    int count = 0;
    while (folder && readdir(folder))
        count++;
    REQUIRE(folder && closedir(folder) == 0);
    return count;
}

static void keeps_manners(void)
{
    struct sigaction before[SIGSYS], after;
    for (int number = 1; number < SIGSYS; number++)
        sigaction(number, NULL, &before[number]);
    int descriptors = count_entries("/proc/self/fd");

    errno = EDOM;
    REQUIRE(client_start(output) == 0 && errno == EDOM);
    for (uint32_t thread = 0; thread < JOB_THREADS; thread++)
        for (uint64_t number = 0; number < JOB_FEW; number++)
            REQUIRE(numbered_report(thread, number) == 0 && errno == EDOM);

    /* Blocked here only now, this signal would kill the job if a thread of npuprof's took it. */
    sigset_t user;
    sigemptyset(&user);
    sigaddset(&user, SIGUSR1);
    REQUIRE(sigprocmask(SIG_BLOCK, &user, NULL) == 0 && kill(getpid(), SIGUSR1) == 0);
    for (int number = 1; number < SIGSYS; number++)
        REQUIRE(sigaction(number, NULL, &after) == 0 &&
                after.sa_handler == before[number].sa_handler);

    errno = EDOM;
    REQUIRE(client.MsprofFinalize() == 0 && errno == EDOM);
    REQUIRE(count_entries("/proc/self/fd") == descriptors);
}

static void file_size_limit(void)
{
    start();
    limit(RLIMIT_FSIZE, 1 << 20);
    report(JOB_MANY);
    finish();
}

/* Opening a pipe that nobody reads blocks, as on a file server that has gone away. */
static char *block_second_slice(void)
{
    char *pattern = NULL, *slice = NULL;
    glob_t found;
    REQUIRE(asprintf(&pattern, "%s/PROF_*", output) > 0 && glob(pattern, 0, NULL, &found) == 0);
    REQUIRE(asprintf(&slice, "%s/%s.slice_1", found.gl_pathv[0], numbered_streams[0].name) > 0);
    REQUIRE(mkfifo(slice, 0600) == 0);
    globfree(&found);
    free(pattern);
    return slice;
}

static void stalls_for_a_while(void)
{
    start();
    char *slice = block_second_slice();
    report(JOB_MANY);
    int reader = open(slice, O_RDONLY | O_NONBLOCK);
    REQUIRE(reader >= 0 && unlink(slice) == 0);
    finish();
    free(slice);
}

static void stalls_for_good(void)
{
    start();
    char *slice = block_second_slice();
    report(JOB_MANY);
    finish();
    REQUIRE(unlink(slice) == 0);
    free(slice);
}

static void runs_out_of_descriptors(void)
{
    start();
    limit(RLIMIT_NOFILE, 0);
    report(JOB_MANY);
    finish();
    limit(RLIMIT_NOFILE, RLIM_INFINITY);
}

static void starts_without_descriptors(void)
{
    limit(RLIMIT_NOFILE, 0);
    client_start(output);
    report(JOB_FEW);
    finish();
    limit(RLIMIT_NOFILE, RLIM_INFINITY);
}

static void cap_memory(size_t spare)
{
#ifdef __SANITIZE_ADDRESS__
    cannot_set_up(); /* Its allocator cannot live under a cap. */
#endif
    char pages[32] = "";
    FILE *sizes = fopen("/proc/self/statm", "r");
    REQUIRE(sizes && fgets(pages, sizeof pages, sizes) && fclose(sizes) == 0);
    limit(RLIMIT_AS, strtoul(pages, NULL, 10) * getpagesize() + spare);
    /* An emulator ignores the limit. */
    if (mmap(NULL, 2 * spare, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED)
        cannot_set_up();
}

static void starts_under_memory_cap(void)
{
    cap_memory(6 << 20);
    client_start(output);
    report(JOB_FEW);
    finish();
}

static void reports_under_memory_cap(void)
{
    start();
    cap_memory(8 << 20);
    report(JOB_MANY);
    finish();
}

static void write_setting(const char *path, const char *text)
{
    int fd = open(path, O_WRONLY);
    if (fd < 0 || write(fd, text, strlen(text)) < 0)
        cannot_set_up();
    close(fd);
}

/* In a mount namespace of the job's own. */
static void mount_small_tmpfs(const char *folder)
{
    char user[32], group[32];
    snprintf(user, sizeof user, "%u %u 1", geteuid(), geteuid());
    snprintf(group, sizeof group, "%u %u 1", getegid(), getegid());
    if (unshare(CLONE_NEWUSER | CLONE_NEWNS) != 0)
        cannot_set_up();
    write_setting("/proc/self/setgroups", "deny");
    write_setting("/proc/self/uid_map", user);
    write_setting("/proc/self/gid_map", group);
    if (mount("small", folder, "tmpfs", 0, "size=4m") != 0)
        cannot_set_up();
}

static void small_tmpfs(void)
{
    mount_small_tmpfs(getenv("NPUPROF_POOL_DIR"));
    start();
    report(JOB_MANY);
    finish();
}

/* The mount ends with the job, so the capture is copied out of it: to where there is room. */
static void full_disk(void)
{
    const char *outside = output;
    char disk[4096];
    snprintf(disk, sizeof disk, "%s/disk", outside);
    REQUIRE(mkdir(disk, 0700) == 0);
    mount_small_tmpfs(disk);
    output = disk;
    start();
    report(JOB_MANY);
    finish();
    REQUIRE(chdir(disk) == 0);
    execlp("cp", "cp", "-r", ".", outside, NULL);
    REQUIRE(!"exec returned");
}

static const struct {
    const char *name;
    void (*run)(void);
} scenarios[] = {
    {"endless", endless},
    {"waits", waits},
    {"_exit", exits_at_once},
    {"abort", aborts},
    {"segfault", faults},
    {"exec", execs},
    {"fork", forks},
    {"dies-before-child", dies_before_child},
    {"exit-while-reporting", exits_while_reporting},
    {"dlclose", unloads},
    {"manners", keeps_manners},
    {"file-size-limit", file_size_limit},
    {"full-disk", full_disk},
    {"stall-for-a-while", stalls_for_a_while},
    {"stall-for-good", stalls_for_good},
    {"out-of-descriptors", runs_out_of_descriptors},
    {"start-without-descriptors", starts_without_descriptors},
    {"start-under-memory-cap", starts_under_memory_cap},
    {"memory-cap", reports_under_memory_cap},
    {"small-tmpfs", small_tmpfs},
};

static void map_progress(void)
{
    char path[4096];
    snprintf(path, sizeof path, "%s/" JOB_PROGRESS_FILE, output);
    int fd = open(path, O_RDWR);
    returned =
        mmap(NULL, JOB_THREADS * sizeof *returned, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    REQUIRE(returned != MAP_FAILED && close(fd) == 0);
}

int main(int argc, char **argv)
{
    REQUIRE(argc == 4);
    /* Neither may a test that fails leave it waiting, nor the other way round. */
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    alarm(SECONDS_MAX);
    output = argv[3];
    map_progress();
    library = client_load(argv[2]);
    for (size_t i = 0; i < sizeof scenarios / sizeof *scenarios; i++) {
        if (strcmp(argv[1], scenarios[i].name) == 0) {
            scenarios[i].run();
            return EXIT_SUCCESS;
        }
    }
    return EXIT_FAILURE;
}
