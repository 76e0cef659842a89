/*
 * A job on the simulator, with the habits of real ones. Each argument is a step from the table at
 * the end. It exits with 1, and says why, if anything of its own has been touched.
 */
#include <npuprof/compat/acl/acl_prof.h>
#include <npuprof/sim/acl.h>

#include <dlfcn.h>
#include <fcntl.h>
#include <glib.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define REQUIRE(condition) ((condition) ? (void)0 : fail(#condition))
#define PROFILER(name) ((__typeof__(&(name)))dlsym(dlopen("libmsprofiler.so", RTLD_NOW), #name))
#define RESULT "result"

enum {
    KERNELS = 50,
    FILES = 80, /* Enough to reach the numbers that npuprof moves its own to. */
    DESCRIPTORS_MAX = 1024,
    SHARED_BYTES = 6 << 20,
};

static aclrtStream stream;
static aclprofConfig *config;
static int files[FILES];

static void fail(const char *condition)
{
    g_file_set_contents("failure", condition, -1, NULL);
    (void)fprintf(stderr, "steps-job: not true: %s\n", condition);
    _exit(1);
}

static void initialise(void)
{
    REQUIRE(aclInit(NULL) == 0);
}

static void open_device(void)
{
    REQUIRE(aclrtSetDevice(0) == 0 && aclrtCreateStream(&stream) == 0);
}

static void launch(int count, uint32_t cycles)
{
    static npuprof_sim_kernel kernel = {"Op", NPUPROF_SIM_VECTOR, .busy = {0, 50}};
    kernel.cycles = cycles;
    for (int i = 0; i < count; i++)
        REQUIRE(npuprof_sim_op_execute(&(npuprof_sim_op){"Op", "Add", &kernel, 8}, stream) == 0);
}

static void synchronise(void)
{
    REQUIRE(aclrtSynchronizeStream(stream) == 0);
}

static void run_kernels(void)
{
    launch(KERNELS, 2000);
    synchronise();
}

static void queue_long_kernel(void)
{
    launch(1, 1000 * 1000 * 1000);
}

static void queue_kernels(void)
{
    launch(400, 2 * 1000 * 1000);
}

static void reset_device(void)
{
    REQUIRE(aclrtDestroyStream(stream) == 0 && aclrtResetDevice(0) == 0);
}

static void finalise(void)
{
    reset_device();
    REQUIRE(aclFinalize() == 0);
}

static void start_profiling(void)
{
    REQUIRE(PROFILER(aclprofInit)("p", 1) == 0);
    config = PROFILER(aclprofCreateConfig)(&(uint32_t){0}, 1, ACL_AICORE_PIPE_UTILIZATION, NULL,
                                           ACL_PROF_TASK_TIME | ACL_PROF_AICORE_METRICS);
    REQUIRE(PROFILER(aclprofStart)(config) == 0);
}

/* As torch_npu.profiler starts, with a schedule and profile_memory. */
static void start_after_warm_up(void)
{
    REQUIRE(PROFILER(aclprofInit)("p", 1) == 0);
    REQUIRE(PROFILER(aclprofSetConfig)(ACL_PROF_SYS_HARDWARE_MEM_FREQ, "50", 2) == 0);
    config =
        PROFILER(aclprofCreateConfig)(&(uint32_t){0}, 1, ACL_AICORE_NONE, NULL, ACL_PROF_TASK_TIME);
    REQUIRE(PROFILER(aclprofWarmup)(config) == 0);
    g_usleep(250 * G_TIME_SPAN_MILLISECOND);
    REQUIRE(PROFILER(aclprofStart)(config) == 0);
    g_usleep(50 * G_TIME_SPAN_MILLISECOND);
}

static void stop_profiling(void)
{
    REQUIRE(PROFILER(aclprofStop)(config) == 0 && PROFILER(aclprofDestroyConfig)(config) == 0 &&
            PROFILER(aclprofFinalize)() == 0);
}

static void close_from(int first)
{
    for (int fd = first; fd < DESCRIPTORS_MAX; fd++)
        close(fd);
}

static void close_others(void)
{
    close_from(STDERR_FILENO + 1);
}

static void close_all(void)
{
    close_from(0);
}

static void open_files(void)
{
    for (int i = 0; i < FILES; i++) {
        g_autofree char *name = g_strdup_printf("out%d", i);
        files[i] = open(name, O_RDWR | O_CREAT | O_TRUNC, 0600);
        REQUIRE(write(files[i], RESULT, strlen(RESULT)) == strlen(RESULT));
    }
}

static void check_files(void)
{
    for (int i = 0; i < FILES; i++) {
        char text[16] = "";
        REQUIRE(pread(files[i], text, sizeof text - 1, 0) > 0 && g_str_equal(text, RESULT));
        REQUIRE(lseek(files[i], 0, SEEK_CUR) == strlen(RESULT) && close(files[i]) == 0);
    }
}

/* Closes and reuses descriptors without a pause, while npuprof's threads are at work. */
static void churn(void)
{
    for (gint64 end = g_get_monotonic_time() + G_TIME_SPAN_SECOND; g_get_monotonic_time() < end;) {
        launch(KERNELS, 2000);
        close_others();
        open_files();
        REQUIRE(files[0] == STDERR_FILENO + 1 && files[FILES - 1] == STDERR_FILENO + FILES);
        check_files();
    }
    synchronise();
}

static void require_standard_closed(void)
{
    for (int fd = 0; fd <= STDERR_FILENO; fd++)
        REQUIRE(fcntl(fd, F_GETFD) < 0);
}

static void use_shared_memory(void)
{
    g_autofree char *name = g_strdup_printf("/dev/shm/loader-%d", getpid());
    int fd = open(name, O_RDWR | O_CREAT, 0600);
    REQUIRE(ftruncate(fd, SHARED_BYTES) == 0);
    void *memory = mmap(NULL, SHARED_BYTES, PROT_WRITE, MAP_SHARED, fd, 0);
    REQUIRE(memory != MAP_FAILED);
    memset(memory, 1, SHARED_BYTES);
}

/* Leaves the folder ready.PID, and goes on when the file `go` exists. */
static void wait_for_test(void)
{
    g_autofree char *name = g_strdup_printf("ready.%d", getpid());
    REQUIRE(mkdir(name, 0700) == 0);
    while (access("go", F_OK) != 0)
        g_usleep(5000);
}

static void daemonise(void)
{
    REQUIRE(daemon(1, 0) == 0);
    alarm(120);
}

static void die(void)
{
    (void)raise(SIGKILL);
}

static const struct {
    const char *name;
    void (*run)(void);
} steps[] = {
    {"init", initialise},
    {"open", open_device},
    {"kernels", run_kernels},
    {"queue-long-kernel", queue_long_kernel},
    {"queue-kernels", queue_kernels},
    {"sync", synchronise},
    {"reset", reset_device},
    {"end", finalise},
    {"start", start_profiling},
    {"warm-up-and-start", start_after_warm_up},
    {"stop", stop_profiling},
    {"close-others", close_others},
    {"close-all", close_all},
    {"open-files", open_files},
    {"check-files", check_files},
    {"churn", churn},
    {"no-stdio", require_standard_closed},
    {"shared-memory", use_shared_memory},
    {"wait", wait_for_test},
    {"daemon", daemonise},
    {"die", die},
};

int main(int argc, char **argv)
{
    alarm(120); /* A hang fails the test. */
    for (int i = 1; i < argc; i++) {
        size_t step = 0;
        while (step < G_N_ELEMENTS(steps) && !g_str_equal(steps[step].name, argv[i]))
            step++;
        REQUIRE(step < G_N_ELEMENTS(steps));
        steps[step].run();
    }
    return 0;
}
