#include "reading.h"
#include "sample.h"

#include <npuprof/module.h>

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define MODULE_ID 1001
#define LONGEST_PIECE 2048
#define ONE_PROCESS "collect.host_sys"
#define WHOLE_HOST "collect.host_sys_usage"

/* With many threads or processes a round is slow; resting this much longer holds it to 10% CPU. */
#define REST_PER_WORK 9

typedef struct {
    const char *setting;
    const char *item;
    const char *stream;
    bool (*sample)(Sampler *sampler, FILE *out);
    int64_t least_period_ns;
} Source;

static const Source sources[] = {
    {ONE_PROCESS, "cpu", STREAM_CPU, sample_cpu},
    {ONE_PROCESS, "mem", STREAM_MEMORY, sample_memory},
    {ONE_PROCESS, "disk", STREAM_DISK, sample_disk},
    {ONE_PROCESS, "network", STREAM_NETWORK, sample_network},
    {WHOLE_HOST, "cpu", STREAM_SYSTEM_CPU, sample_system_cpu},
    {WHOLE_HOST, "mem", STREAM_SYSTEM_MEMORY, sample_system_memory},
    {WHOLE_HOST, "cpu", STREAM_ALL_CPU, sample_all_cpu, NS_PER_S},
    {WHOLE_HOST, "mem", STREAM_ALL_MEMORY, sample_all_memory, NS_PER_S},
};
#define SOURCE_COUNT (sizeof sources / sizeof *sources)

static const npuprof_services *services;

/* The sampling state. Between start and stop, only the thread uses it. */
static struct {
    const npuprof_host *host;
    bool has_thread; /* The thread does not touch this one. */
    int64_t period_ns;
    Sampler sampler;
    struct {
        bool on, failed;
        npuprof_output output;
        int64_t due_ns;
    } streams[SOURCE_COUNT];
} run;

static pthread_t thread;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* Guards `stopping`; nests with none. */
static pthread_cond_t stop_asked;
static bool stopping;

static int64_t clock_ns(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * NS_PER_S + now.tv_nsec;
}

/* In pieces that end with a line, so that no slice of the stream begins inside one. */
static void write_lines(npuprof_output output, const char *text, size_t size)
{
    for (size_t piece; size; text += piece, size -= piece) {
        const char *newline = size > LONGEST_PIECE ? memrchr(text, '\n', LONGEST_PIECE) : NULL;
        piece = newline ? (size_t)(newline + 1 - text) : size;
        run.host->write(output, text, piece);
    }
}

/* A sample is written whole or not at all. A source that fails is named once, and tried again. */
static void take_sample(size_t index)
{
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    bool whole = out && sources[index].sample(&run.sampler, out) && !ferror(out);
    int cause = errno;
    if (out && fclose(out) != 0)
        whole = false;
    if (whole)
        write_lines(run.streams[index].output, text, size);
    if (!whole && !run.streams[index].failed)
        services->log("host-sys: samples of %s are missing: cannot read %s: %s",
                      sources[index].item,
                      strcmp(sources[index].setting, ONE_PROCESS) ? "/proc" : run.sampler.process,
                      strerror(cause));
    run.streams[index].failed |= !whole;
    free(text);
}

static void sample_those_due(bool last)
{
    for (size_t i = 0; i < SOURCE_COUNT; i++) {
        run.sampler.now_ns = clock_ns(CLOCK_MONOTONIC_RAW);
        if (!run.streams[i].on || (!last && run.sampler.now_ns < run.streams[i].due_ns))
            continue;
        run.streams[i].due_ns = run.sampler.now_ns + sources[i].least_period_ns;
        take_sample(i);
    }
}

__attribute__((constructor)) static void wait_on_monotonic_clock(void)
{
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&stop_asked, &attributes);
}

/* False once the capture ends. */
static bool rest_until(int64_t monotonic_ns)
{
    struct timespec until = {monotonic_ns / NS_PER_S, monotonic_ns % NS_PER_S};
    pthread_mutex_lock(&lock);
    while (!stopping && pthread_cond_timedwait(&stop_asked, &lock, &until) == 0)
        continue;
    bool goes_on = !stopping;
    pthread_mutex_unlock(&lock);
    return goes_on;
}

static void *sample_until_stopped(void *unused)
{
    (void)unused;
    run.host->own_descriptors();
    int64_t next_ns = 0;
    do {
        int64_t begin_ns = clock_ns(CLOCK_MONOTONIC);
        int64_t cpu_before_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
        sample_those_due(false);
        int64_t fair_ns = (clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_before_ns) * (1 + REST_PER_WORK);
        next_ns = begin_ns + (fair_ns > run.period_ns ? fair_ns : run.period_ns);
    } while (rest_until(next_ns));
    sample_those_due(true);
    return NULL;
}

/* The lists hold only known words, and none of those is part of another. */
static bool is_asked(const char *setting, const char *item)
{
    return strstr(run.host->setting(setting), item) != NULL;
}

static bool open_streams(void)
{
    bool any = false;
    for (size_t i = 0; i < SOURCE_COUNT; i++) {
        run.streams[i].on = is_asked(sources[i].setting, sources[i].item);
        if (run.streams[i].on)
            run.streams[i].output = run.host->open_output(NPUPROF_HOST, sources[i].stream, 0);
        any |= run.streams[i].on;
    }
    return any;
}

static void choose_process(Sampler *sampler, int pid)
{
    sampler->pid = pid ? pid : getpid();
    /* "self" is right even where /proc belongs to another pid namespace. */
    snprintf(sampler->process, sizeof sampler->process, pid ? "/proc/%d" : "/proc/self", pid);
}

static const char *start(const npuprof_host *host)
{
    memset(&run, 0, sizeof run);
    run.host = host;
    run.period_ns = NS_PER_S / strtol(host->setting("collect.host_sys_usage_freq"), NULL, 10);
    choose_process(&run.sampler, (int)strtol(host->setting("collect.host_sys_pid"), NULL, 10));
    if (is_asked(ONE_PROCESS, "osrt"))
        services->log("host-sys: osrt is not served; use perf trace or ltrace beside npuprof");
    if (is_asked(ONE_PROCESS, "numa"))
        services->log("host-sys: numa is not served");
    stopping = false;
    run.has_thread = open_streams();
    return run.has_thread ? host->start_thread(&thread, "npuprof-host", sample_until_stopped, NULL)
                          : NULL;
}

static void stop(void)
{
    if (!run.has_thread)
        return;
    pthread_mutex_lock(&lock);
    stopping = true;
    pthread_cond_signal(&stop_asked);
    pthread_mutex_unlock(&lock);
    pthread_join(thread, NULL);
}

static const char *init(const npuprof_services *given)
{
    services = given;
    return NULL;
}

static const npuprof_module module = {
    .size = sizeof module,
    .id = MODULE_ID,
    .start = start,
    .stop = stop,
};

static const npuprof_reader *const readers[] = {
    &cpu_reader,     &memory_reader,     &disk_reader,
    &network_reader, &system_cpu_reader, &system_memory_reader,
    &all_cpu_reader, &all_memory_reader, NULL,
};

static const npuprof_table_ops tables = {sizeof tables, readers};

const npuprof_plugin npuprof_plugin_descriptor = {
    .abi_version = NPUPROF_ABI_VERSION,
    .size = sizeof(npuprof_plugin),
    .name = "host-sys",
    .init = init,
    .module = &module,
    .tables = &tables,
};
