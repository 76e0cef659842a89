/*
 * A training job on the simulator. A step has one AI CPU kernel and a copy, and for each layer 15
 * cube, vector and mixed kernels and an all-reduce on a second stream.
 */
#include "check.h"
#include "network.h"

#include <fcntl.h>
#include <npuprof/hal.h>
#include <npuprof/sim/acl.h>
#include <npuprof/sim/control.h>
#include <npuprof/sim/ge.h>
#include <npuprof/sim/hccl.h>
#include <npuprof/sim/mstx.h>
#include <pthread.h>
#include <time.h>
#include <unistd.h>

enum {
    BATCH_BYTES = 16384,
    GRADIENT_ELEMENTS = 1 << 20,
    HCCL_FP16 = 3,
    OTHER_TASKS_PER_LAYER = 5, /* Two events and the three tasks of a collective. */
    OTHER_TASKS_PER_STEP = 6,
    OTHER_TASKS_PER_REPLAY = 9,
    LAUNCHES_PER_BURST = 256,
    STALL_US = 200000,
    CHECKPOINT_PART_BYTES = 16 << 20,
    CHECKPOINT_PART_US = 100000,
    SLOW_LINK_FACTOR = 4,
    MOST_STALLS = 5, /* After this many, the reader counts as broken and is not waited for. */
};

static struct {
    int steps, layers, tasks, streams, devices, names, launch_rate, straggler, slow_link, stall,
        rank, ranks;
    int scale, stall_rank, stuck_host, stuck_kernel, hang_step, watchdog_s;
    gboolean graph, drop_clock, mc2, checkpoint;
    char *acl_json, *barrier;
    NetworkTraits traits;
} options = {.steps = 5,
             .layers = 4,
             .streams = 1,
             .devices = 1,
             .straggler = -1,
             .slow_link = -1,
             .scale = 1,
             .stall_rank = -1,
             .stuck_host = -1,
             .stuck_kernel = -1,
             .hang_step = 3,
             .watchdog_s = 60};

/* What runs on one device. */
typedef struct {
    int32_t user_id, logical_id;
    pthread_t thread;
    int64_t mhz;
    aclrtStream *streams, communication;
    aclrtEvent event;
    HcclComm group;
    void *batch;
    Node input, *nodes;
    npuprof_sim_op *ops;
    npuprof_sim_model model;
    uint32_t model_id;
    uint64_t launches, next_pause, paused_ns;
    int stalls;
    uint64_t peer_delay_ns; /* How late another rank comes to the next collective. */
} Job;

static int rank_of(const Job *job)
{
    return options.rank + job->user_id;
}

static uint64_t now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * UINT64_C(1000000000) + now.tv_nsec;
}

/* The host's own work before each launch: a fixed amount, so that profiling adds to it. */
static void prepare_launch(void)
{
    if (!options.launch_rate)
        return;
    for (uint64_t end = now_ns() + 1000000000 / options.launch_rate; now_ns() < end;)
        continue;
}

static void count_launches(Job *job, uint64_t count)
{
    job->launches += count;
    if (!options.tasks || job->launches < job->next_pause || job->stalls == MOST_STALLS)
        return;
    job->next_pause = job->launches + LAUNCHES_PER_BURST;
    uint64_t start = now_ns();
    job->stalls += !npuprof_sim_wait_for_readers();
    job->paused_ns += now_ns() - start;
}

static void launch(Job *job, const Node *node, aclrtStream stream)
{
    npuprof_sim_kernel kernel = node->kernel;
    npuprof_sim_op op = node->op;
    char name[sizeof node->name];
    /* Up to 3% of jitter, the same on every rank and in every run. */
    kernel.cycles += (uint64_t)kernel.cycles * (job->launches * 2654435761U >> 16 & 31) / 1024;
    op.kernel = &kernel;
    if (options.names) {
        g_snprintf(name, sizeof name, "node_%" G_GUINT64_FORMAT, job->launches % options.names);
        op.name = name;
    }
    prepare_launch();
    CHECK(npuprof_sim_op_execute(&op, stream));
    count_launches(job, 1);
}

static void make_wait(Job *job, aclrtStream waiting, aclrtStream awaited)
{
    if (waiting == awaited)
        return;
    CHECK(aclrtRecordEvent(job->event, awaited));
    CHECK(aclrtStreamWaitEvent(waiting, job->event));
}

static Node *layer_nodes(const Job *job, int layer)
{
    return &job->nodes[layer * LAYER_OP_COUNT];
}

/* The straggler's last layer takes twice the cycles. This is the time that it loses. */
static uint64_t straggler_delay_ns(const Job *job)
{
    uint64_t cycles = 0;
    for (int i = 0; i < LAYER_OP_COUNT; i++)
        cycles += layer_nodes(job, options.layers - 1)[i].kernel.cycles;
    return cycles * 1000 / job->mhz;
}

static void all_reduce(Job *job, aclrtStream after, bool last)
{
    bool waits = last && options.straggler >= 0 && options.straggler != rank_of(job);
    uint64_t count = options.traits.short_kernels ? GRADIENT_ELEMENTS / 128 : GRADIENT_ELEMENTS;
    make_wait(job, job->communication, after);
    npuprof_sim_hccl_set_wait(job->group,
                              job->peer_delay_ns + (waits ? straggler_delay_ns(job) : 0));
    job->peer_delay_ns = 0;
    CHECK(
        HcclAllReduce(job->batch, job->batch, count, HCCL_FP16, 0, job->group, job->communication));
}

static void run_layers(Job *job, int step)
{
    for (int layer = 0; layer < options.layers; layer++) {
        aclrtStream stream =
            job->streams[((int64_t)step * options.layers + layer) % options.streams];
        make_wait(job, stream, job->streams[0]);
        for (int i = 0; i < LAYER_OP_COUNT; i++)
            launch(job, &layer_nodes(job, layer)[i], stream);
        all_reduce(job, stream, layer == options.layers - 1);
    }
}

static void run_graph(Job *job)
{
    prepare_launch();
    CHECK(aclmdlExecuteAsync(job->model_id, NULL, NULL, job->streams[0]));
    count_launches(job, job->model.op_count);
    all_reduce(job, job->streams[0], true);
}

/* Ranks never meet, so each of the others is told how long to wait. */
static void stall(Job *job)
{
    if (options.stall_rank >= 0 && options.stall_rank != rank_of(job)) {
        job->peer_delay_ns = STALL_US * UINT64_C(1000);
        return;
    }
    CHECK(aclrtSynchronizeDevice());
    g_usleep(STALL_US);
}

static void write_part_of_checkpoint(void)
{
    g_autofree char *weights = g_malloc0(CHECKPOINT_PART_BYTES);
    int fd = open("/dev/null", O_WRONLY | O_CLOEXEC);
    CHECK(fd < 0 || write(fd, weights, CHECKPOINT_PART_BYTES) < 0);
    close(fd);
    g_usleep(CHECKPOINT_PART_US);
}

/* The job then stands still, until the watchdog's signal kills it. */
static void hang(Job *job)
{
    static const npuprof_sim_kernel endless = {"SpinForever", NPUPROF_SIM_VECTOR,
                                               NPUPROF_SIM_ENDLESS};
    static const npuprof_sim_op spin = {"custom/spin", "SpinForever", &endless, 1};
    alarm(options.watchdog_s);
    while (rank_of(job) == options.stuck_host) {
        if (options.checkpoint)
            write_part_of_checkpoint();
        else
            pause();
    }
    if (rank_of(job) == options.stuck_kernel)
        CHECK(npuprof_sim_op_execute(&spin, job->streams[0]));
    else
        job->peer_delay_ns = NPUPROF_SIM_FOREVER_NS;
}

static void run_step(Job *job, int step)
{
    static const char tokens[BATCH_BYTES];
    aclrtStream main_stream = job->streams[0];
    uint64_t range = mstxRangeStartA("train_step", main_stream);
    CHECK(npuprof_sim_ge_mark_step(step + 1, false, main_stream));
    launch(job, &job->input, main_stream);
    CHECK(aclrtMemcpyAsync(job->batch, BATCH_BYTES, tokens, BATCH_BYTES, ACL_MEMCPY_HOST_TO_DEVICE,
                           main_stream));
    if (step + 1 == options.stall)
        stall(job);
    bool hangs =
        step + 1 == options.hang_step && MAX(options.stuck_host, options.stuck_kernel) >= 0;
    if (hangs)
        hang(job);
    if (options.graph)
        run_graph(job);
    else
        run_layers(job, step);
    make_wait(job, main_stream, job->communication);
    CHECK(npuprof_sim_ge_mark_step(step + 1, true, main_stream));
    mstxRangeEnd(range);
    if (hangs)
        CHECK(aclrtSynchronizeDevice());

    if (options.drop_clock && step == 0) {
        CHECK(aclrtSynchronizeDevice());
        job->mhz /= 2;
        npuprof_sim_set_core_mhz(job->logical_id, job->mhz);
    }
}

static void build_network(Job *job)
{
    size_t count = (size_t)options.layers * LAYER_OP_COUNT;
    job->nodes = g_new(Node, count);
    job->ops = g_new(npuprof_sim_op, count);
    job->model = (npuprof_sim_model){"sample_network", job->ops, count};
    node_init_input(&job->input, &options.traits);
    for (size_t i = 0; i < count; i++) {
        node_init(&job->nodes[i], &options.traits, i / LAYER_OP_COUNT, i % LAYER_OP_COUNT);
        job->nodes[i].kernel.cycles *= options.scale;
        if (options.straggler == rank_of(job) && i >= count - LAYER_OP_COUNT)
            job->nodes[i].kernel.cycles *= 2;
        job->ops[i] = job->nodes[i].op;
    }
}

static void set_up(Job *job)
{
    CHECK(aclrtSetDevice(job->user_id));
    CHECK(aclrtGetLogicDevIdByUserDevId(job->user_id, &job->logical_id));
    if (halGetDeviceInfo(job->logical_id, MODULE_TYPE_AICORE, INFO_TYPE_FREQUE, &job->mhz) != 0)
        job->mhz = 1800;
    job->streams = g_new(aclrtStream, options.streams);
    for (int i = 0; i < options.streams; i++)
        CHECK(aclrtCreateStream(&job->streams[i]));
    CHECK(aclrtCreateStream(&job->communication));
    CHECK(aclrtCreateEvent(&job->event));
    CHECK(aclrtMalloc(&job->batch, 2 * GRADIENT_ELEMENTS, 0));
    CHECK(HcclCommInitRootInfo(options.ranks, NULL, rank_of(job), &job->group));
    if (options.slow_link == rank_of(job))
        npuprof_sim_hccl_slow_link(job->group, SLOW_LINK_FACTOR);
    if (options.mc2)
        npuprof_sim_hccl_fuse(job->group);
    build_network(job);
    if (options.graph)
        CHECK(aclmdlLoadFromMem(&job->model, sizeof job->model, &job->model_id));
}

static void tear_down(Job *job)
{
    if (options.graph)
        CHECK(aclmdlUnload(job->model_id));
    CHECK(HcclCommDestroy(job->group));
    CHECK(aclrtFree(job->batch));
    CHECK(aclrtDestroyEvent(job->event));
    CHECK(aclrtDestroyStream(job->communication));
    for (int i = 0; i < options.streams; i++)
        CHECK(aclrtDestroyStream(job->streams[i]));
    CHECK(aclrtResetDevice(job->user_id));
    g_free(job->streams);
    g_free(job->nodes);
    g_free(job->ops);
}

/* Each rank leaves a mark in the folder, and waits for those of the others. */
static void start_together(const Job *job)
{
    g_autofree char *own = g_strdup_printf("%s/rank%d", options.barrier, rank_of(job));
    CHECK(g_mkdir_with_parents(own, 0700));
    for (int rank = 0; rank < options.ranks; rank++) {
        g_autofree char *other = g_strdup_printf("%s/rank%d", options.barrier, rank);
        while (access(other, F_OK) != 0)
            g_usleep(2000);
    }
}

static void *train(void *data)
{
    Job *job = data;
    set_up(job);
    if (options.barrier)
        start_together(job);
    uint64_t start = now_ns();
    for (int step = 0; step < options.steps; step++)
        run_step(job, step);
    CHECK(aclrtSynchronizeStream(job->streams[0]));
    printf("device %d: %d steps, %" G_GUINT64_FORMAT " operators in %.6f s, of which %.6f s "
           "waiting for the simulator\n",
           job->user_id, options.steps, job->launches, (now_ns() - start) / 1e9,
           (npuprof_sim_time_held_up() + job->paused_ns) / 1e9);
    tear_down(job);
    return NULL;
}

static int number_from(const char *variable, int fallback)
{
    const char *text = g_getenv(variable);
    gint64 number;
    return text && g_ascii_string_to_signed(text, 10, 0, INT32_MAX / 2, &number, NULL) ? number
                                                                                       : fallback;
}

static bool parse_options(int argc, char **argv, GError **error)
{
    NetworkTraits *traits = &options.traits;
    // clang-format off
#define NUMBER(name, field, help) {name, 0, 0, G_OPTION_ARG_INT, &options.field, help, "N"}
#define FLAG(name, place, help) {name, 0, 0, G_OPTION_ARG_NONE, place, help, NULL}
    // clang-format on
    const GOptionEntry entries[] = {
        NUMBER("steps", steps, "Train for N steps (5)"),
        NUMBER("layers", layers, "Use N layers (4)"),
        NUMBER("tasks", tasks, "Run short kernels until about N tasks are done"),
        NUMBER("streams", streams, "Spread the layers over N streams"),
        NUMBER("devices", devices, "Run on the first N devices"),
        NUMBER("names", names, "Use N distinct operator names"),
        NUMBER("launch-rate", launch_rate, "Launch at most N short kernels a second"),
        NUMBER("straggler", straggler, "Make rank N hold up the others"),
        NUMBER("slow-link", slow_link, "Make rank N send at a quarter of the speed"),
        NUMBER("stall", stall, "Make the host sleep for 200 ms in step N"),
        NUMBER("stall-rank", stall_rank, "Stall only rank N, and make the others wait for it"),
        NUMBER("hang", stuck_host, "Make the host of rank N hang"),
        NUMBER("hang-kernel", stuck_kernel, "Make rank N run a kernel that never ends"),
        NUMBER("hang-step", hang_step, "Hang in step N (3)"),
        NUMBER("watchdog", watchdog_s, "Die after N seconds of a hang (60)"),
        NUMBER("scale", scale, "Make the layers' kernels N times as long"),
        FLAG("checkpoint", &options.checkpoint, "With --hang: that host writes all the while"),
        FLAG("graph", &options.graph, "Load the kernels as a model and replay it"),
        FLAG("mc2", &options.mc2, "Fuse each all-reduce with a matrix product"),
        FLAG("memory-bound", &traits->memory_bound, "Make the memory pipes the busiest"),
        FLAG("aicpu-fallback", &traits->aicpu_fallback, "Run Transpose on the AI CPU"),
        FLAG("few-blocks", &traits->few_blocks, "Leave most cores unused"),
        FLAG("drop-clock", &options.drop_clock, "Halve the core clock after the first step"),
        {"slow", 0, 0, G_OPTION_ARG_STRING, &traits->slow_type, "Slow down operators", "TYPE"},
        {"acl-json", 0, 0, G_OPTION_ARG_FILENAME, &options.acl_json, "Pass to aclInit", "FILE"},
        {"barrier", 0, 0, G_OPTION_ARG_FILENAME, &options.barrier,
         "Start when all ranks have come to this new folder", "DIR"},
        {NULL},
    };
    g_autoptr(GOptionContext) context = g_option_context_new("- a simulated training job");
    g_option_context_add_main_entries(context, entries, NULL);
    if (!g_option_context_parse(context, &argc, &argv, error))
        return false;
    if (argc > 1 || MIN(options.layers, MIN(options.streams, options.devices)) < 1 ||
        options.scale < 1 || options.scale > 1000 ||
        MAX(options.layers, MAX(options.streams, options.devices)) > 4000 ||
        (options.steps | options.tasks | options.names | options.launch_rate) < 0) {
        g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE,
                    "layers, streams and devices go from 1 to 4000, the scale from 1 to 1000, "
                    "other counts from 0, and there are no arguments");
        return false;
    }
    return true;
}

static void derive_options(void)
{
    options.rank = number_from("RANK_ID", 0);
    options.ranks = MAX(number_from("RANK_SIZE", 8), options.rank + options.devices);
    options.traits.short_kernels = options.tasks || options.launch_rate;
    int per_layer = LAYER_OP_COUNT + (options.graph ? 0 : OTHER_TASKS_PER_LAYER);
    int per_step = options.layers * per_layer + OTHER_TASKS_PER_STEP +
                   (options.graph ? OTHER_TASKS_PER_REPLAY : 0);
    if (options.tasks)
        options.steps = (options.tasks - 1) / per_step + 1;
}

int main(int argc, char **argv)
{
    g_autoptr(GError) error = NULL;
    if (!parse_options(argc, argv, &error)) {
        fprintf(stderr, "sample-train: %s. See --help.\n", error->message);
        return 2;
    }
    derive_options();
    CHECK(aclInit(options.acl_json));
    CHECK(npuprof_sim_ge_initialize(NULL, NULL));

    g_autofree Job *jobs = g_new0(Job, options.devices);
    for (int i = 1; i < options.devices; i++) {
        jobs[i].user_id = i;
        CHECK(pthread_create(&jobs[i].thread, NULL, train, &jobs[i]));
    }
    train(&jobs[0]);
    for (int i = 1; i < options.devices; i++)
        pthread_join(jobs[i].thread, NULL);

    CHECK(npuprof_sim_ge_finalize());
    CHECK(aclFinalize());
    return 0;
}
