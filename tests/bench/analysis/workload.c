#include "bench/analysis/workload.h"

#include <npuprof/bytes.h>

#include "analysis/builder.h"

enum {
    PERIOD_NS = 20000,
    LAG_NS = 300000,
    WRAP = 65535,
    STEP_TASKS = 5000,
    MIXED_BLOCKS = 12
};

typedef enum {
    KERNEL,
    MIXED,
    COPY,
    TRANSFER
} Kind;

typedef struct {
    Builder builder;
    const Workload *workload;
    GRand *random;
} Job;

/* Of 100 tasks, 10 are mixed kernels, 5 are copies, and the last 4 are a collective. */
static Kind kind_of(unsigned number)
{
    unsigned place = number % 100;
    return place >= 96 ? TRANSFER : place % 10 == 3 ? MIXED : place % 20 == 7 ? COPY : KERNEL;
}

static TaskId id_of(const Job *job, unsigned number)
{
    return (TaskId){1 + number % job->workload->streams, number / job->workload->streams % WRAP};
}

static void launch_kernel(Job *job, unsigned number, int64_t time)
{
    Builder *builder = &job->builder;
    bool mixed = kind_of(number) == MIXED;
    char name[64];
    g_snprintf(name, sizeof name, "aclnnOperator_OperatorAiCore_Operator%u",
               number % job->workload->names);
    uint64_t kernel = builder_hash(builder, mixed ? "Mixed_3f2a9c1d_high_performance_210000000"
                                                  : "Plain_3f2a9c1d_high_performance_210000000");
    builder_call(builder, NP_LEVEL_ACL, TYPE_ACL_NN, (NpSpan){time - 5000, time - 2000}, 0);
    builder_node(builder, time, name, mixed ? MIXED_BLOCKS : 8U << number % 3, mixed ? 2 : 0);
    uint8_t *track = builder_track(builder, time + 50, id_of(job, number),
                                   mixed ? TRACK_FFTS_PLUS : TRACK_AICORE);
    npuprof_put_u64(track, 40, kernel);
    builder_call(builder, NP_LEVEL_ACL, TYPE_ACL_NN,
                 (NpSpan){time - 1000, time + 200 + number % 997}, 0);
}

static void launch_transfer(Job *job, unsigned number, int64_t time)
{
    Builder *builder = &job->builder;
    uint64_t collective = builder_hash(builder, "hcom_allReduce_");
    uint64_t name = builder_hash(builder, number % 2 ? "Memcpy" : "Notify_Wait");
    uint64_t group = builder_hash(builder, "world");
    builder_call(builder, NP_LEVEL_COMMUNICATION, TYPE_MASTER, (NpSpan){time, time + 100},
                 collective);
    builder_track(builder, time + 50, id_of(job, number),
                  number % 2 ? TRACK_COPY : TRACK_NOTIFY_WAIT);
    uint8_t *info =
        builder_record(builder, "additional.hccl_info", NP_LEVEL_COMMUNICATION, time + 50);
    npuprof_put_u64(info, 24, name);
    npuprof_put_u64(info, 40, group);
    npuprof_put_u32(info, 56, 8);
    npuprof_put_u32(info, 68, NP_NONE);
    npuprof_put_u64(info, 112, number % 2 ? 8192 : 0);
    if (number % 100 == 99)
        builder_call(builder, NP_LEVEL_NODE, TYPE_LAUNCH,
                     (NpSpan){time - INT64_C(3) * PERIOD_NS - 10, time + 200}, collective);
}

static void launch(Job *job, unsigned number, int64_t time)
{
    Builder *builder = &job->builder;
    builder->thread = 1000 + number / 4 % job->workload->threads;
    if (kind_of(number) == TRANSFER) {
        launch_transfer(job, number, time);
    } else if (kind_of(number) == COPY) {
        builder_call(builder, NP_LEVEL_ACL, TYPE_ACL_COPY, (NpSpan){time, time + 100}, 0);
        builder_track(builder, time + 50, id_of(job, number), TRACK_COPY);
    } else {
        launch_kernel(job, number, time);
    }
}

static uint64_t random_cycles(const Job *job)
{
    return g_rand_int_range(job->random, 10000, 300000);
}

static void run(Job *job, unsigned number, int64_t time)
{
    Builder *builder = &job->builder;
    TaskId id = id_of(job, number);
    NpSpan span = {time, time + g_rand_int_range(job->random, 2000, PERIOD_NS - 500)};
    builder_edge(builder, span.start_ns, id, NP_NONE, false);
    if (kind_of(number) == MIXED) {
        builder_edge(builder, span.start_ns + 20, id, 0, false);
        builder_edge(builder, span.end_ns, id, 0, true);
        for (int block = 0; block < 2 * MIXED_BLOCKS; block++)
            builder_counters(builder, span, id, 0, random_cycles(job) / MIXED_BLOCKS, true);
    }
    if (kind_of(number) == MIXED || kind_of(number) == KERNEL)
        builder_counters(builder, span, id, kind_of(number) == MIXED ? 0 : NP_NONE,
                         random_cycles(job), false);
    builder_edge(builder, span.end_ns + 20, id, NP_NONE, true);
}

char *workload_write(const Workload *workload, const char *folder)
{
    Job job = {builder_open(folder), workload, g_rand_new_with_seed(1)};
    for (unsigned i = 0; i < workload->tasks; i++) {
        int64_t time = (int64_t)(i + 1) * PERIOD_NS;
        unsigned number = workload->graph ? i % workload->graph : i;
        TaskId id = id_of(&job, number);
        if (id.task == 0 && number >= workload->streams) {
            builder_host_flip(&job.builder, time - 10000, id, 1);
            builder_device_flip(&job.builder, time + LAG_NS - 100, id, 1);
        }
        if (i % STEP_TASKS == 0)
            builder_keypoint(&job.builder, time + LAG_NS - 50, 60000, i / STEP_TASKS + 1, NP_NONE);
        if (number == i)
            launch(&job, number, time);
        run(&job, number, time + LAG_NS);
        if (i % STEP_TASKS == STEP_TASKS - 1)
            builder_keypoint(&job.builder, time + LAG_NS + PERIOD_NS - 200, 60001,
                             i / STEP_TASKS + 1, NP_NONE);
    }
    g_rand_free(job.random);
    return builder_close(&job.builder);
}
