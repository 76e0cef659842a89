#include "soak/job.h"

#include "live/subscription/op-record.h"
#include "mspti/client.h"

#include <acl/acl_prof.h>
#include <npuprof/sim/ge.h>
#include <npuprof/sim/hccl.h>
#include <unistd.h>

enum {
    GRADIENT_ELEMENTS = 256,
    HCCL_FP16 = 3,
    ROUNDS_PER_FLUSH = 32,
    /* Of each round: its kernels, the two ends of its range on host and device, its collectives. */
    LEAST_ACTIVITIES = SOAK_EAGER_OPS + 4 + SOAK_COLLECTIVES,
};

static struct {
    npuprof_sim_kernel kernels[SOAK_OPS];
    npuprof_sim_op ops[SOAK_OPS];
    char names[SOAK_OPS][16];
    npuprof_sim_model model;
    uint32_t model_id;
    aclrtStream stream;
    HcclComm group;
    void *gradients;
} job;

static struct {
    int pipe_ends[2];
    aclprofSubscribeConfig *config;
    GThread *reader;
} subscription;

static void build_operators(void)
{
    static const npuprof_sim_tensor tensors[] = {{.shape = {8}}, {.output = true, .shape = {8}}};
    for (unsigned i = 0; i < SOAK_OPS; i++) {
        g_snprintf(job.names[i], sizeof job.names[i], "op_%u", i);
        job.kernels[i] = (npuprof_sim_kernel){job.names[i], NPUPROF_SIM_VECTOR, soak_cycles(i)};
        job.ops[i] = (npuprof_sim_op){job.names[i],         "Add", &job.kernels[i], 1, tensors,
                                      G_N_ELEMENTS(tensors)};
    }
    job.model = (npuprof_sim_model){"model", job.ops + SOAK_EAGER_OPS, SOAK_MODEL_OPS};
}

/* Returns the number of records. */
static void *read_subscription(void *unused G_GNUC_UNUSED)
{
    NpOpRecord some[64];
    size_t bytes = 0;
    for (ssize_t size; (size = read(subscription.pipe_ends[0], some, sizeof some)) > 0;)
        bytes += size;
    return GSIZE_TO_POINTER(bytes / sizeof *some);
}

static void start_capture(const char *output)
{
    g_autofree char *acl_json = g_build_filename(output, "acl.json", NULL);
    g_autofree char *text = g_strdup_printf(
        "{\"profiler\": {\"switch\": \"on\", \"output\": \"%s\", \"storage_limit\": \"%dMB\", "
        "\"msproftx\": \"on\", \"runtime_api\": \"on\", \"hccl\": \"on\"}}",
        output, SOAK_LIMIT_MIB);
    test_write(acl_json, text, -1);
    OK(aclInit(acl_json));
}

void soak_job_start(const char *output)
{
    /* A quiet channel would take minutes to touch all of the usual ring, which looks like a leak.
     */
    g_setenv("NPUPROF_SIM_RING", "524288", TRUE);
    job_use_machine("Ascend910B3", 1);
    build_operators();
    start_capture(output);
    client_start(MIB,
                 KIND(KERNEL) | KIND(API) | KIND(MARKER) | KIND(COMMUNICATION) | KIND(RUNTIME_API));
    client.only_counts = true;

    job.stream = job_open(0);
    OK(aclrtMalloc(&job.gradients, 2 * GRADIENT_ELEMENTS, 0));
    OK(HcclCommInitRootInfo(8, NULL, 0, &job.group));
    OK(aclmdlLoadFromMem(&job.model, sizeof job.model, &job.model_id));

    OK(pipe(subscription.pipe_ends));
    subscription.config =
        aclprofCreateSubscribeConfig(1, ACL_AICORE_NONE, &subscription.pipe_ends[1]);
    OK(aclprofModelSubscribe(job.model_id, subscription.config));
    subscription.reader = g_thread_new("subscriber", read_subscription, NULL);
}

void soak_job_run_round(uint64_t round)
{
    uint64_t range = mstxRangeStartA("round", job.stream);
    OK(npuprof_sim_ge_mark_step(round + 1, false, job.stream));
    for (unsigned i = 0; i < SOAK_EAGER_OPS; i++)
        OK(npuprof_sim_op_execute(&job.ops[i], job.stream));
    OK(aclmdlExecuteAsync(job.model_id, NULL, NULL, job.stream));
    for (unsigned i = 0; i < SOAK_COLLECTIVES; i++)
        OK(HcclAllReduce(job.gradients, job.gradients, GRADIENT_ELEMENTS, HCCL_FP16, 0, job.group,
                         job.stream));
    OK(npuprof_sim_ge_mark_step(round + 1, true, job.stream));
    mstxRangeEnd(range);
    OK(aclrtSynchronizeStream(job.stream));
    npuprof_sim_wait_for_readers();
    /* Otherwise a busy machine lets a backlog build, which looks like a leak. */
    if (round % ROUNDS_PER_FLUSH == 0)
        OK(msptiActivityFlushAll(0));
}

void soak_job_stop(uint64_t rounds)
{
    OK(aclprofModelUnSubscribe(job.model_id));
    size_t subscribed = GPOINTER_TO_SIZE(g_thread_join(subscription.reader));
    close(subscription.pipe_ends[0]);
    OK(aclprofDestroySubscribeConfig(subscription.config));
    client_stop();
    g_test_message("the subscription got %zu records, and the MSPTI client %zu", subscribed,
                   client.count);
    /* One more for the iteration itself. */
    g_assert_cmpuint(subscribed, ==, rounds * (SOAK_MODEL_OPS + 1));
    g_assert_cmpuint(client.count, >=, rounds * LEAST_ACTIVITIES);
    g_assert_cmpuint(client_lost(), ==, 0);

    OK(aclmdlUnload(job.model_id));
    OK(HcclCommDestroy(job.group));
    OK(aclrtFree(job.gradients));
    job_close(0, job.stream);
    OK(aclFinalize());
}
