/*
 * Trains as PyTorch would under torch_npu.profiler, with a main, a backward and a queue thread, and
 * writes FRAMEWORK/ into the folder in which it is being recorded.
 */
#include "check.h"
#include "framework-writer.h"
#include "network.h"

#include <npuprof/sim/acl.h>
#include <npuprof/sim/control.h>
#include <npuprof/sim/hccl.h>
#include <npuprof/sim/mstx.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum {
    /* The forward operators of a layer. They run again backwards, and then comes its update. */
    FORWARD_OPS = 12,
    UPDATE_OP = LAYER_OP_COUNT - 1,
    KERNELS_PER_LAYER = 2 * FORWARD_OPS + 1,
    GRADIENT_ELEMENTS = 1 << 20,
    HCCL_FP16 = 3,
    WORKSPACE_BYTES = 16 << 20,
    LAUNCHES_PER_BURST = 256,
};

#define TENSOR_BYTES (INT64_C(32) << 20)
#define WEIGHT_BYTES (INT64_C(1) << 30)
#define MARK_ENTRY "mstx_mark_op"
#define MAIN_FRAMES "train.py(60): iterate;train.py(1): <module>"
#define IN_MODULE ";torch/nn/modules/module.py(1747): _wrapped_call_impl;"

/* How PyTorch reaches each operator of network.c. */
typedef struct {
    const char *module, *outer, *inner, *launcher, *backward, *stack;
} Call;

// clang-format off
#define LINEAR(line) {"Linear", "aten::linear", "aten::mm", "aclnnMm", "MmBackward0", \
    "torch/nn/modules/linear.py(124): forward" IN_MODULE "model.py(" #line "): forward" IN_MODULE MAIN_FRAMES}
#define PLAIN(module, name, type, line) {module, "aten::" name, "aten::_" name, "aclnn" type, type "Backward0", \
    "model.py(" #line "): forward" IN_MODULE MAIN_FRAMES}
static const Call calls[FORWARD_OPS] = {
    PLAIN("RMSNorm", "rms_norm", "RmsNorm", 21),
    LINEAR(22),
    PLAIN(NULL, "mul", "Mul", 23),
    PLAIN(NULL, "contiguous", "Transpose", 24),
    PLAIN(NULL, "scaled_dot_product_attention", "FlashAttentionScore", 25),
    LINEAR(26),
    PLAIN(NULL, "add", "Add", 27),
    PLAIN("RMSNorm", "rms_norm", "RmsNorm", 28),
    LINEAR(29),
    PLAIN(NULL, "silu", "Swish", 30),
    LINEAR(31),
    PLAIN(NULL, "add", "Add", 32),
};
static const Call update = {NULL, "Optimizer.step#AdamW.step", "npu::npu_apply_adam_w", "aclnnApplyAdamW",
    NULL, "torch/optim/adamw.py(187): step;train.py(66): iterate;train.py(1): <module>"};
// clang-format on

static struct {
    int steps, layers, kernels, rank;
    gboolean graph, no_queue, marks;
} options = {.steps = 3, .layers = 2, .rank = -1};

/* An entry of the task queue. Without a node it is a mark, or reduces a layer's gradients. */
typedef struct {
    const char *name; /* NULL ends the queue's thread. */
    const Node *node;
    uint64_t correlation;
} Entry;

/* The main thread and the backward thread take turns, so they share this without a lock. */
static struct {
    FrameworkWriter *writer;
    Node *nodes;
    aclrtStream stream, communication;
    aclrtEvent event;
    HcclComm group;
    void *gradients;
    aclmdlRI graph;
    int queue[2], drained[2], backward_asked[2], backward_done[2];
    uint64_t correlation, launches;
    int64_t sequence, tensors;
} job;

static uint64_t now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC_RAW, &time);
    return time.tv_sec * UINT64_C(1000000000) + time.tv_nsec;
}

static uint32_t thread_id(void)
{
    static _Thread_local uint32_t id;
    return id ? id : (id = (uint32_t)syscall(SYS_gettid));
}

static FrameworkRange begin(const char *name, const char *stack)
{
    return (FrameworkRange){name, now(), .thread = thread_id(), .stack = stack};
}

static void end(FrameworkRange range)
{
    range.end = now();
    write_range(job.writer, &range);
}

static void mark(QueueMark kind, const Entry *entry)
{
    if (!options.no_queue)
        write_mark(job.writer, kind, now(), thread_id(), entry->correlation, entry->name);
}

static void note_workspace(BlockAction action)
{
    write_memory(job.writer, &(FrameworkMemory){action, now(), UINT64_C(0x12c000000000),
                                                WORKSPACE_BYTES, action ? 0 : WORKSPACE_BYTES,
                                                WORKSPACE_BYTES, thread_id(), true});
}

/* Tensors are freed in the reverse order of their making. */
static void note_tensor(BlockAction action)
{
    job.tensors += (action == BLOCK_ALLOCATED) - (action == BLOCK_RETURNED);
    int64_t index = job.tensors - (action == BLOCK_ALLOCATED);
    write_memory(job.writer,
                 &(FrameworkMemory){action, now(), UINT64_C(0x124000000000) + index * TENSOR_BYTES,
                                    TENSOR_BYTES, WEIGHT_BYTES + job.tensors * TENSOR_BYTES,
                                    2 * WEIGHT_BYTES + TENSOR_BYTES * FORWARD_OPS * options.layers,
                                    thread_id()});
}

static void free_tensor(void)
{
    note_tensor(BLOCK_RETURNED);
    note_tensor(BLOCK_FREED);
}

static void reduce_gradients(aclrtStream stream)
{
    CHECK(HcclAllReduce(job.gradients, job.gradients,
                        GRADIENT_ELEMENTS / (options.kernels ? 128 : 1), HCCL_FP16, 0, job.group,
                        stream));
}

static void run_entry(const Entry *entry)
{
    mark(DEQUEUE_START, entry);
    if (entry->node) {
        bool has_workspace = entry->node->kernel.kind == NPUPROF_SIM_CUBE;
        if (has_workspace)
            note_workspace(BLOCK_ALLOCATED);
        CHECK(npuprof_sim_op_execute(&entry->node->op, job.stream));
        if (has_workspace)
            note_workspace(BLOCK_FREED);
    } else if (g_str_equal(entry->name, MARK_ENTRY)) {
        mstxMarkA("iteration", job.stream);
    } else {
        CHECK(aclrtRecordEvent(job.event, job.stream));
        CHECK(aclrtStreamWaitEvent(job.communication, job.event));
        reduce_gradients(job.communication);
    }
    mark(DEQUEUE_END, entry);
    if (++job.launches % LAUNCHES_PER_BURST == 0)
        npuprof_sim_wait_for_readers();
}

/* Threads pass pointers through pipes, whose ordering the thread sanitizer can see. */
static void hand_over(const int ends[2], void *item)
{
    CHECK(write(ends[1], &item, sizeof item) != sizeof item);
}

static void *receive(const int ends[2])
{
    void *item;
    CHECK(read(ends[0], &item, sizeof item) != sizeof item);
    return item;
}

static void *serve_queue(G_GNUC_UNUSED void *unused)
{
    CHECK(aclrtSetDevice(0));
    for (;;) {
        g_autofree Entry *entry = receive(job.queue);
        if (entry->name)
            run_entry(entry);
        else if (entry->correlation)
            hand_over(job.drained, &job);
        else
            return NULL;
    }
}

static void drain_queue(void)
{
    hand_over(job.queue, g_memdup(&(Entry){.correlation = 1}, sizeof(Entry)));
    receive(job.drained);
}

static void launch(const char *name, const char *stack, const Node *node)
{
    FrameworkRange launcher = begin(name, stack);
    Entry entry = {name, node, ++job.correlation};
    mark(ENQUEUE_START, &entry);
    if (options.no_queue)
        run_entry(&entry);
    else
        hand_over(job.queue, g_memdup(&entry, sizeof entry));
    mark(ENQUEUE_END, &entry);
    end(launcher);
}

static FrameworkRange begin_with_inputs(const char *name, const char *stack, int64_t sequence)
{
    FrameworkRange range = begin(name, stack);
    range.shapes = "4096,4096;4096,4096;";
    range.types = "c10::Half;c10::Half;Scalar";
    range.sequence = sequence;
    return range;
}

/* An operator that makes a tensor and launches one kernel. */
static void compute(const Call *call, const char *stack, int64_t sequence, const Node *node)
{
    FrameworkRange inner = begin_with_inputs(call->inner, stack, sequence);
    FrameworkRange empty = begin("empty_tensor", stack);
    note_tensor(BLOCK_ALLOCATED);
    end(empty);
    launch(call->launcher, stack, node);
    end(inner);
}

static void run_forward(int layer)
{
    write_call(job.writer, now(), thread_id(), "Block", 0x1000 * (layer + 1));
    write_call(job.writer, now(), thread_id(), "model.py(20): forward", 0);
    for (int i = 0; i < FORWARD_OPS; i++) {
        const Call *call = &calls[i];
        if (call->module)
            write_call(job.writer, now(), thread_id(), call->module, 0x1000 * (layer + 1) + i + 1);
        write_call(job.writer, now(), thread_id(), "<built-in method of type object>", 0);
        FrameworkRange outer = begin_with_inputs(call->outer, call->stack, ++job.sequence);
        end(begin_with_inputs("aten::view", call->stack, 0));
        compute(call, call->stack, job.sequence, &job.nodes[layer * LAYER_OP_COUNT + i]);
        end(outer);
        for (int frames = call->module ? 2 : 1; frames > 0; frames--)
            write_return(job.writer, now(), thread_id());
    }
    write_return(job.writer, now(), thread_id());
    write_return(job.writer, now(), thread_id());
}

static void run_backward(int layer, int64_t last_sequence)
{
    for (int i = FORWARD_OPS; i-- > 0;) {
        g_autofree char *title =
            g_strconcat("autograd::engine::evaluate_function: ", calls[i].backward, NULL);
        FrameworkRange engine = begin(title, NULL), node = begin(calls[i].backward, NULL);
        engine.is_backward = node.is_backward = true;
        engine.sequence = node.sequence = last_sequence - (FORWARD_OPS - 1 - i);
        compute(&calls[i], NULL, 0, &job.nodes[layer * LAYER_OP_COUNT + i]);
        end(node);
        free_tensor();
        free_tensor();
        end(engine);
    }
    FrameworkRange reduction = begin("c10d::allreduce_", NULL);
    launch("HcclAllreduce", NULL, NULL);
    end(reduction);
}

static void *serve_backward(G_GNUC_UNUSED void *unused)
{
    CHECK(aclrtSetDevice(0));
    for (int step = 0; step < options.steps && !options.graph; step++) {
        receive(job.backward_asked);
        for (int layer = options.layers; layer-- > 0;)
            run_backward(layer, job.sequence - (options.layers - 1 - layer) * FORWARD_OPS);
        hand_over(job.backward_done, &job);
    }
    return NULL;
}

static void train_eagerly(void)
{
    for (int layer = 0; layer < options.layers; layer++)
        run_forward(layer);
    write_call(job.writer, now(), thread_id(), "torch/_tensor.py(566): backward", 0);
    hand_over(job.backward_asked, &job);
    receive(job.backward_done);
    write_return(job.writer, now(), thread_id());

    FrameworkRange optimizer = begin(update.outer, update.stack);
    optimizer.is_user_range = true;
    for (int layer = 0; layer < options.layers; layer++) {
        compute(&update, update.stack, 0, &job.nodes[layer * LAYER_OP_COUNT + UPDATE_OP]);
        free_tensor();
    }
    end(optimizer);
}

static void run_step(int step)
{
    g_autofree char *name = g_strdup_printf("ProfilerStep#%d", step);
    FrameworkRange range = begin(name, "train.py(1): <module>");
    range.is_user_range = true;
    write_call(job.writer, now(), thread_id(), "train.py(58): iterate", 0);
    if (options.marks)
        launch(MARK_ENTRY, MAIN_FRAMES, NULL);
    if (options.graph) {
        FrameworkRange replay = begin("npu::graph_replay", MAIN_FRAMES);
        CHECK(aclmdlRIExecuteAsync(job.graph, job.stream));
        end(replay);
    } else {
        train_eagerly();
    }
    /* The step ends by reading a tensor, as when a script prints its loss. */
    FrameworkRange item = begin("aten::item", "train.py(70): iterate;train.py(1): <module>");
    drain_queue();
    CHECK(aclrtSynchronizeStream(job.stream));
    end(item);
    write_return(job.writer, now(), thread_id());
    end(range);
}

static void set_up(void)
{
    CHECK(aclInit(NULL));
    CHECK(aclrtSetDevice(0));
    CHECK(aclrtCreateStream(&job.stream));
    CHECK(aclrtCreateStream(&job.communication));
    CHECK(aclrtCreateEvent(&job.event));
    CHECK(aclrtMalloc(&job.gradients, 2 * GRADIENT_ELEMENTS, 0));
    CHECK(HcclCommInitRootInfo(MAX(options.rank + 1, 8), NULL, MAX(options.rank, 0), &job.group));
    const NetworkTraits traits = {.short_kernels = options.kernels > 0};
    job.nodes = g_new(Node, options.layers * LAYER_OP_COUNT);
    for (int i = 0; i < options.layers * LAYER_OP_COUNT; i++)
        node_init(&job.nodes[i], &traits, i / LAYER_OP_COUNT, i % LAYER_OP_COUNT);
    if (!options.graph)
        return;
    CHECK(aclmdlRICaptureBegin(job.stream, 0));
    for (int i = 0; i < options.layers * LAYER_OP_COUNT; i++)
        CHECK(npuprof_sim_op_execute(&job.nodes[i].op, job.stream));
    reduce_gradients(job.stream);
    CHECK(aclmdlRICaptureEnd(job.stream, &job.graph));
}

static void tear_down(void)
{
    CHECK(aclrtSynchronizeDevice());
    if (options.graph)
        CHECK(aclmdlRIDestroy(job.graph));
    CHECK(HcclCommDestroy(job.group));
    CHECK(aclrtFree(job.gradients));
    CHECK(aclrtDestroyEvent(job.event));
    CHECK(aclrtDestroyStream(job.communication));
    CHECK(aclrtDestroyStream(job.stream));
    CHECK(aclrtResetDevice(0));
    CHECK(aclFinalize());
    g_free(job.nodes);
}

static void train(const char *folder)
{
    job.writer = framework_writer_new(folder, LAYOUT_7_1, (uint32_t)getpid(), now());
    CHECK(pipe(job.queue) || pipe(job.drained) || pipe(job.backward_asked) ||
          pipe(job.backward_done));
    GThread *queue = g_thread_new("acl_thread", serve_queue, NULL);
    GThread *backward = g_thread_new("pt_autograd_0", serve_backward, NULL);
    write_call(job.writer, now(), thread_id(), "train.py(1): <module>", 0);
    for (int step = 1; step <= options.steps; step++)
        run_step(step);
    hand_over(job.queue, g_new0(Entry, 1));
    g_thread_join(queue);
    g_thread_join(backward);
    framework_writer_close(job.writer, now(), g_get_real_time() * 1000, options.rank);
}

int main(int argc, char **argv)
{
    const GOptionEntry entries[] = {
        {"steps", 0, 0, G_OPTION_ARG_INT, &options.steps, "Train for N steps (3)", "N"},
        {"layers", 0, 0, G_OPTION_ARG_INT, &options.layers, "Use N layers (2)", "N"},
        {"kernels", 0, 0, G_OPTION_ARG_INT, &options.kernels, "Run about N short kernels", "N"},
        {"rank", 0, 0, G_OPTION_ARG_INT, &options.rank, "Be this rank of a job", "N"},
        {"graph", 0, 0, G_OPTION_ARG_NONE, &options.graph, "Replay a graph in each step", NULL},
        {"no-queue", 0, 0, G_OPTION_ARG_NONE, &options.no_queue, "As TASK_QUEUE_ENABLE=0", NULL},
        {"marks", 0, 0, G_OPTION_ARG_NONE, &options.marks, "Mark each step through mstx", NULL},
        {NULL},
    };
    g_autoptr(GOptionContext) context = g_option_context_new("FOLDER - a simulated PyTorch job");
    g_option_context_add_main_entries(context, entries, NULL);
    g_autoptr(GError) error = NULL;
    if (!g_option_context_parse(context, &argc, &argv, &error) || argc != 2 || options.layers < 1 ||
        options.layers > 4000 || options.steps < 0 || options.kernels < 0 ||
        options.rank > 1 << 20) {
        fprintf(stderr, "sample-pytorch: %s. See --help.\n",
                error ? error->message : "name the folder of the recording, and 1 to 4000 layers");
        return 2;
    }
    if (options.kernels)
        options.steps = (options.kernels - 1) / (options.layers * KERNELS_PER_LAYER) + 1;
    set_up();
    train(argv[1]);
    tear_down();
    return 0;
}
