/* A program that loads libprofapi.so as a framework does, and then misbehaves as it is told. */
#include <dirent.h>
#include <errno.h>
#include <npuprof/symbols.h>
#include <prof_api.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#define FUNCTIONS(X)                                                                               \
    X(MsprofInit)                                                                                  \
    X(MsprofFinalize)                                                                              \
    X(MsprofRegisterCallback)                                                                      \
    X(MsprofNotifySetDevice) X(MsprofReportApi) X(MsprofGetHashId) X(MsprofRegTypeInfo)
#define MEMBER(name) __typeof__(name) *(name);
#define ROW(name) NPUPROF_REQUIRED(Collector, name),

typedef struct {
    FUNCTIONS(MEMBER)
} Collector;

static Collector prof;
static const char *collector_path, *client_path;

#define CHECK(condition) ((condition) ? (void)0 : fail(#condition))

static _Noreturn void fail(const char *condition)
{
    fprintf(stderr, "failed: %s\n", condition);
    _exit(1);
}

static void *load(void)
{
    static const npuprof_symbol symbols[] = {FUNCTIONS(ROW)};
    void *library = dlopen(collector_path, RTLD_NOW);
    CHECK(library &&
          !npuprof_symbols_resolve(library, symbols, sizeof symbols / sizeof *symbols, &prof));
    return library;
}

static void start(void)
{
    char settings[] = "{\"switch\":\"on\"}";
    CHECK(prof.MsprofInit(MSPROF_CTRL_INIT_ACL_JSON, settings, sizeof settings - 1) == 0);
    CHECK(prof.MsprofNotifySetDevice(0, 0, true) == 0);
}

static int32_t report(uint64_t item)
{
    return prof.MsprofReportApi(1, &(struct MsprofApi){0x5A5A, 30000, .itemId = item});
}

static int32_t print_runtime(uint32_t kind, void *data, uint32_t size)
{
    (void)kind, (void)size;
    printf("runtime:%u ", ((struct MsprofCommandHandle *)data)->type);
    return 0;
}

static int32_t print_ge(uint32_t kind, void *data, uint32_t size)
{
    (void)kind, (void)size;
    printf("ge:%u ", ((struct MsprofCommandHandle *)data)->type);
    return 0;
}

static void exit_without_finalize(void)
{
    CHECK(prof.MsprofRegisterCallback(7, print_runtime) == 0);
    CHECK(prof.MsprofRegisterCallback(45, print_ge) == 0);
    start();
    CHECK(report(1) == 0);
}

static atomic_int busy_threads;

static void *report_for_ever(void *unused)
{
    for (uint64_t item = 0;; item++) {
        prof.MsprofGetHashId((const char *)&item, 1);
        report(item);
        if (item == 1000)
            busy_threads++;
        if (item % 100 == 0)
            usleep(100);
    }
    return unused;
}

static void exit_while_others_report(void)
{
    start();
    for (int i = 0; i < 4; i++) {
        pthread_t thread;
        CHECK(pthread_create(&thread, NULL, report_for_ever, NULL) == 0);
        pthread_detach(thread);
    }
    while (busy_threads < 4)
        usleep(1000);
}

static void in_child(void (*run)(void))
{
    pid_t child = fork();
    if (child == 0) {
        run();
        exit(0);
    }
    int status;
    CHECK(child > 0 && waitpid(child, &status, 0) == child && status == 0);
}

static void call_everything(void)
{
    start();
    CHECK(report(99) == MSPROF_ERROR_UNINITIALIZE);
    CHECK(prof.MsprofGetHashId("a", 1) == 0x6100000061);
    CHECK(prof.MsprofRegTypeInfo(1, 1, "child") == 0);
    CHECK(prof.MsprofRegisterCallback(7, print_runtime) == 0);
    CHECK(prof.MsprofFinalize() == 0);
}

static void fork_while_recording(void)
{
    start();
    CHECK(report(1) == 0);
    in_child(call_everything);
    CHECK(report(2) == 0);
}

static void record_one(void)
{
    start();
    CHECK(report(7) == 0);
}

static void fork_while_idle(void)
{
    CHECK(prof.MsprofInit(MSPROF_CTRL_INIT_DYNA, NULL, 0) == 0);
    in_child(record_one);
}

static void unload(void)
{
    void *client = dlopen(client_path, RTLD_NOW);
    CHECK(client && prof.MsprofRegisterCallback(45, dlsym(client, "client_callback")) == 0);
    start();
    CHECK(prof.MsprofFinalize() == 0);
    CHECK(dlclose(client) == 0 && !dlopen(client_path, RTLD_NOW | RTLD_NOLOAD));
    void *library = load();
    CHECK(dlclose(library) == 0);
    record_one();
    CHECK(prof.MsprofFinalize() == 0);
}

static int count_entries(const char *folder)
{
    DIR *listing = opendir(folder);
    CHECK(listing);
    int count = 0;
    while (readdir(listing))
        count++;
    closedir(listing);
    return count;
}

static void keep_manners(void)
{
    int threads = count_entries("/proc/self/task"), files = count_entries("/proc/self/fd");
    struct sigaction before[SIGSYS] = {0}, after = {0};
    for (int number = 1; number < SIGSYS; number++)
        sigaction(number, NULL, &before[number]);
    CHECK(prof.MsprofInit(MSPROF_CTRL_INIT_DYNA, NULL, 0) == 0);
    CHECK(prof.MsprofNotifySetDevice(0, 0, true) == 0);
    CHECK(count_entries("/proc/self/task") == threads && count_entries("/proc/self/fd") == files);

    errno = EDOM;
    record_one();
    prof.MsprofGetHashId("new", 3);
    CHECK(errno == EDOM);
    for (int number = 1; number < SIGSYS; number++)
        CHECK(sigaction(number, NULL, &after) == 0 &&
              after.sa_handler == before[number].sa_handler);

    /* With this thread blocking it, the signal would kill the program through one of ours. */
    sigset_t interrupt;
    sigemptyset(&interrupt);
    sigaddset(&interrupt, SIGINT);
    pthread_sigmask(SIG_BLOCK, &interrupt, NULL);
    kill(getpid(), SIGINT);
    CHECK(prof.MsprofFinalize() == 0 && errno == EDOM);
    CHECK(sigwaitinfo(&interrupt, NULL) == SIGINT);
    CHECK(count_entries("/proc/self/fd") == files);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } acts[] = {
        {"exit", exit_without_finalize},
        {"busy-exit", exit_while_others_report},
        {"fork", fork_while_recording},
        {"idle-fork", fork_while_idle},
        {"unload", unload},
        {"manners", keep_manners},
    };
    CHECK(argc == 4);
    collector_path = argv[2];
    client_path = argv[3];
    void *library = load();
    for (size_t i = 0; i < sizeof acts / sizeof *acts; i++)
        if (strcmp(argv[1], acts[i].name) == 0)
            acts[i].run();
    return dlclose(library);
}
