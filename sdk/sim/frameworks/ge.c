/* GE: its options, the records of nodes, and loaded models. */
#include "runtime.h"

#include <npuprof/sim/ge.h>
#include <stdlib.h>

enum {
    MODULE_GE = 45,
    MODULE_ACLNN = 61,
    FAILED = -1,
    STEP_INFO_TYPE = 65542,
    FORMAT_ND = 2,
    TYPE_FLOAT16 = 1,
    TYPE_BF16 = 27,
    MIX_RATIO = 2,
    FUSED_EVERY = 4, /* Every fourth node is fused with a cast. */
    WORKSPACE_BYTES = 32 << 10,
    POOL_BYTES = 1 << 30,
};
enum {
    POINT_MODEL_START = 0,
    POINT_MODEL_END = 1,
    POINT_STEP_START = 60000
};

#define NO_MODEL UINT32_MAX
#define TO_THE_END (UINT32_MAX - 1)
#define POOL_ADDRESS UINT64_C(0x12c000000000)

typedef struct {
    const npuprof_sim_model *source;
    SimModel *tasks;
    uint64_t iterations;
} LoadedModel;

static const SimTypeName names[] = {
    {MSPROF_REPORT_MODEL_LEVEL, MSPROF_REPORT_MODEL_GRAPH_ID_MAP_TYPE, "graph_id_map"},
    {MSPROF_REPORT_MODEL_LEVEL, MSPROF_REPORT_MODEL_EXECUTE_TYPE, "ModelExecute"},
    {MSPROF_REPORT_MODEL_LEVEL, MSPROF_REPORT_MODEL_LOAD_TYPE, "ModelLoad"},
    {MSPROF_REPORT_NODE_LEVEL, STEP_INFO_TYPE, "step_info"},
    {0},
};

static SimModule module = {names, .describing = PROF_TASK_TIME_MASK | PROF_TASK_TIME_L1_MASK};
static pthread_mutex_t models_mutex = PTHREAD_MUTEX_INITIALIZER;
static GHashTable *models; /* LoadedModel by id. */

static int32_t obey(uint32_t kind, void *data, uint32_t size)
{
    sim_module_obey(&module, kind, data, size);
    return 0;
}

/*
 * Single operators are aclnn's. It falls silent on any STOP, whatever bits and devices that names,
 * and like Ascend C it goes by the word of the last START alone.
 */
static atomic_bool single_operators_silent;

static int32_t obey_as_aclnn(uint32_t kind, void *data, uint32_t size)
{
    const struct MsprofCommandHandle *command = data;
    if (kind != PROF_CTRL_SWITCH || !command || size != sizeof *command)
        return 0;
    if (command->type == PROF_COMMANDHANDLE_TYPE_START)
        single_operators_silent = !(command->profSwitch & PROF_TASK_TIME_MASK);
    else if (command->type == PROF_COMMANDHANDLE_TYPE_STOP)
        single_operators_silent = true;
    return 0;
}

__attribute__((constructor)) static void register_module(void)
{
    models = g_hash_table_new(NULL, NULL);
    if (!sim_prof.MsprofRegisterCallback)
        return;
    sim_prof.MsprofRegisterCallback(MODULE_GE, obey);
    sim_prof.MsprofRegisterCallback(MODULE_ACLNN, obey_as_aclnn);
}

static bool wants(const SimContext *context, uint64_t mask)
{
    return sim_module_wants(&module, context->device, mask);
}

static const char *chosen_options(const char *mode, const char *options)
{
    if (g_strcmp0(mode, "1") == 0 && options && *options)
        return options;
    if (g_strcmp0(secure_getenv("PROFILING_MODE"), "true") != 0)
        return NULL;
    options = secure_getenv("PROFILING_OPTIONS");
    return options && *options
               ? options
               : "{\"output\":\"./\",\"training_trace\":\"on\",\"task_trace\":\"on\","
                 "\"hccl\":\"on\",\"aicpu\":\"on\","
                 "\"aic_metrics\":\"PipeUtilization\",\"msproftx\":\"off\"}";
}

int npuprof_sim_ge_initialize(const char *mode, const char *options)
{
    if (!sim_prof.MsprofInit)
        return 0;
    options = chosen_options(mode, options);
    if (!options)
        return sim_prof.MsprofInit(MSPROF_CTRL_INIT_DYNA, NULL, 0);
    struct MsprofGeOptions block = {"0"};
    if (g_strlcpy(block.options, options, sizeof block.options) >= sizeof block.options)
        return FAILED;
    return sim_prof.MsprofInit(MSPROF_CTRL_INIT_GE_OPTIONS, &block, sizeof block);
}

int npuprof_sim_ge_finalize(void)
{
    return sim_prof.MsprofFinalize ? sim_prof.MsprofFinalize() : 0;
}

static void report_tensors(const SimCall *node, const npuprof_sim_op *op)
{
    for (size_t first = 0; first < op->tensor_count; first += MSPROF_GE_TENSOR_DATA_NUM) {
        struct MsprofTensorInfo info = {node->item,
                                        MIN(op->tensor_count - first, MSPROF_GE_TENSOR_DATA_NUM)};
        for (uint32_t i = 0; i < info.tensorNum; i++) {
            const npuprof_sim_tensor *tensor = &op->tensors[first + i];
            info.tensorData[i] =
                (struct MsrofTensorData){tensor->output, FORMAT_ND, tensor->data_type};
            memcpy(info.tensorData[i].shape, tensor->shape, sizeof tensor->shape);
        }
        sim_report_additional(node->lasting, node->level, MSPROF_REPORT_NODE_TENSOR_INFO_TYPE,
                              node->begin + 1, &info, sizeof info);
    }
}

static void report_description(const SimCall *node, const npuprof_sim_op *op,
                               npuprof_sim_kernel_kind kind)
{
    static const uint8_t task_types[] = {
        [NPUPROF_SIM_CUBE] = MSPROF_GE_TASK_TYPE_AI_CORE,
        [NPUPROF_SIM_VECTOR] = MSPROF_GE_TASK_TYPE_AIV,
        [NPUPROF_SIM_MIXED] = MSPROF_GE_TASK_TYPE_MIX_AIC,
        [NPUPROF_SIM_AICPU] = MSPROF_GE_TASK_TYPE_AI_CPU,
    };
    uint32_t ratio = kind == NPUPROF_SIM_MIXED ? MIX_RATIO : 0;
    const struct MsprofNodeBasicInfo info = {node->item, task_types[kind], sim_hash(op->type),
                                             op->blocks | ratio << 16};
    sim_report_compact(node->lasting, node->level, MSPROF_REPORT_NODE_BASIC_INFO_TYPE,
                       node->begin + 1, &info, sizeof info);
    report_tensors(node, op);
}

/* Opens the node call, inside which the runtime reports the task. */
static SimCall begin_node(const SimContext *context, const npuprof_sim_op *op, const SimTask *task,
                          bool lasting)
{
    bool wanted = wants(context, PROF_TASK_TIME_MASK) && (lasting || !single_operators_silent);
    SimCall node = sim_call_begin(wanted, MSPROF_REPORT_NODE_LEVEL, MSPROF_REPORT_NODE_LAUNCH_TYPE);
    if (!node.begin)
        return node;
    node.item = sim_hash(op->name);
    node.lasting = lasting;
    npuprof_sim_kernel_kind kind = sim_kernel_kind(context, task);
    if (wants(context, PROF_TASK_TIME_L1_MASK))
        report_description(&node, op, kind);
    if (kind == NPUPROF_SIM_MIXED && context->chip->contexts) {
        const struct MsprofContextIdInfo contexts = {node.item, 1};
        sim_report_additional(lasting, node.level, MSPROF_REPORT_NODE_CONTEXT_ID_INFO_TYPE,
                              node.begin + 1, &contexts, sizeof contexts);
    }
    return node;
}

int npuprof_sim_ge_launch(const npuprof_sim_op *op, void *stream_handle)
{
    SimStream *stream = sim_stream(stream_handle);
    if (!stream)
        return ACL_ERROR_RT_CONTEXT_NULL;
    SimWork work = sim_kernel_work(op->kernel, op->blocks, NULL, 0);
    SIM_UNUSED g_auto(SimCall) node = begin_node(stream->context, op, &work.task, false);
    return sim_launch(&work, stream);
}

static int mark(SimStream *stream, uint64_t index, uint32_t model, uint16_t point)
{
    if (!wants(stream->context, PROF_TASK_TIME_MASK | PROF_TRAINING_TRACE_MASK))
        return 0;
    SIM_CALL_SCOPE(true, MSPROF_REPORT_NODE_LEVEL, STEP_INFO_TYPE);
    call.item = index;
    return rtProfilerTraceEx(index, model, point, stream);
}

int npuprof_sim_ge_mark_step(uint64_t step, bool end, void *stream_handle)
{
    SimStream *stream = sim_stream(stream_handle);
    return stream ? mark(stream, step, NO_MODEL, POINT_STEP_START + end)
                  : ACL_ERROR_RT_CONTEXT_NULL;
}

static uint64_t tensor_bytes(const npuprof_sim_op *op, bool outputs)
{
    uint64_t total = 0;
    for (size_t i = 0; i < op->tensor_count; i++) {
        const npuprof_sim_tensor *tensor = &op->tensors[i];
        bool is_half = tensor->data_type == TYPE_FLOAT16 || tensor->data_type == TYPE_BF16;
        uint64_t bytes = is_half ? 2 : 4;
        for (size_t d = 0; d < G_N_ELEMENTS(tensor->shape) && tensor->shape[d]; d++)
            bytes *= tensor->shape[d];
        total += tensor->output == outputs ? bytes : 0;
    }
    return total;
}

static void report_fusion(const npuprof_sim_model *model)
{
    for (size_t i = 1; i < model->op_count; i += FUSED_EVERY) {
        const npuprof_sim_op *op = &model->ops[i];
        g_autofree char *cast = g_strconcat(op->name, "_cast", NULL);
        uint64_t input = tensor_bytes(op, false), output = tensor_bytes(op, true);
        const struct ProfFusionOpInfo info = {
            .opName = sim_hash(op->name),
            .fusionOpNum = 2,
            .inputMemsize = input,
            .outputMemsize = output,
            .workspaceMemSize = WORKSPACE_BYTES,
            .totalMemSize = input + output + WORKSPACE_BYTES,
            .fusionOpId = {sim_hash(op->name), sim_hash(cast)},
        };
        sim_report_additional(true, MSPROF_REPORT_NODE_LEVEL,
                              MSPROF_REPORT_NODE_FUSION_OP_INFO_TYPE, 0, &info, sizeof info);
    }
}

/* Each node's output lives until the next node has run. The graph's total comes last. */
static void report_static_memory(const npuprof_sim_model *model, uint32_t graph)
{
    uint64_t total = 0;
    for (size_t i = 0; i < model->op_count; i++)
        total += tensor_bytes(&model->ops[i], true);
    for (size_t i = 0; i <= model->op_count; i++) {
        bool is_node = i < model->op_count;
        const struct MsprofStaticOpMem plan = {
            .size = (int64_t)(is_node ? tensor_bytes(&model->ops[i], true) : total),
            .opName = is_node ? sim_hash(model->ops[i].name) : 0,
            .lifeStart = is_node ? i : 0,
            .lifeEnd = i + 1 < model->op_count ? i + 1 : TO_THE_END,
            .totalAllocateMemory = total,
            .graphId = graph,
        };
        sim_report_additional(true, MSPROF_REPORT_NODE_LEVEL, MSPROF_REPORT_NODE_STATIC_OP_MEM_TYPE,
                              0, &plan, sizeof plan);
    }
}

/* Every node takes a workspace from the pool before a run, and gives it back after. */
static void report_workspaces(const LoadedModel *model, bool releases)
{
    const SimContext *context = model->tasks->stream->context;
    size_t count = wants(context, PROF_TASK_MEMORY_MASK) ? model->source->op_count : 0;
    for (size_t i = 0; i < count; i++) {
        const struct MsprofMemoryInfo info = {
            .addr = POOL_ADDRESS + (uint64_t)model->tasks->id * POOL_BYTES + i * WORKSPACE_BYTES,
            .size = releases ? -WORKSPACE_BYTES : WORKSPACE_BYTES,
            .nodeId = sim_hash(model->source->ops[i].name),
            .totalAllocateMemory = (releases ? count - 1 - i : i + 1) * WORKSPACE_BYTES,
            .totalReserveMemory = POOL_BYTES,
            .deviceId = (uint32_t)context->device,
        };
        sim_report_additional(false, MSPROF_REPORT_NODE_LEVEL, MSPROF_REPORT_NODE_TASK_MEMORY_TYPE,
                              0, &info, sizeof info);
    }
}

/* Reports a model's operators, once in each epoch of the profiling switch. */
static void describe(const LoadedModel *model)
{
    SimModel *tasks = model->tasks;
    const SimContext *context = tasks->stream->context;
    unsigned epoch = module.epoch[context->device];
    if (tasks->epoch == epoch || !wants(context, PROF_TASK_TIME_MASK))
        return;
    tasks->epoch = epoch;

    sim_report_event(MSPROF_REPORT_MODEL_LEVEL, MSPROF_REPORT_MODEL_LOAD_TYPE, tasks->id);
    const struct MsprofGraphIdInfo ids = {sim_hash(model->source->name), NO_MODEL, tasks->id};
    sim_report_additional(true, MSPROF_REPORT_MODEL_LEVEL, MSPROF_REPORT_MODEL_GRAPH_ID_MAP_TYPE, 0,
                          &ids, sizeof ids);
    for (size_t i = 0; i < model->source->op_count; i++) {
        const SimTask *task = &g_array_index(tasks->works, SimWork, i).task;
        SIM_UNUSED g_auto(SimCall) node = begin_node(context, &model->source->ops[i], task, true);
        sim_report_track(tasks->stream, task, true);
    }
    if (wants(context, PROF_TASK_TIME_L1_MASK))
        report_fusion(model->source);
    if (wants(context, PROF_TASK_MEMORY_MASK))
        report_static_memory(model->source, tasks->id);
    sim_report_event(MSPROF_REPORT_MODEL_LEVEL, MSPROF_REPORT_MODEL_LOAD_TYPE, tasks->id);
}

static SimModel *compile(const npuprof_sim_model *source)
{
    SimModel *tasks = sim_context() ? sim_model_new(sim_context()) : NULL;
    if (!tasks)
        return NULL;
    tasks->silent = true;
    for (size_t i = 0; i < source->op_count; i++) {
        SimWork work = sim_kernel_work(source->ops[i].kernel, source->ops[i].blocks, NULL, 0);
        if (sim_model_add(tasks, &work) != RT_ERROR_NONE) {
            rtModelDestroy(tasks);
            return NULL;
        }
    }
    return tasks;
}

int npuprof_sim_ge_load(const npuprof_sim_model *model, uint32_t *id)
{
    LoadedModel loaded = {model, compile(model)};
    if (!loaded.tasks)
        return FAILED;
    *id = loaded.tasks->id;
    if (sim_prof.MsprofSetDeviceIdByGeModelIdx)
        sim_prof.MsprofSetDeviceIdByGeModelIdx(*id, sim_context()->device);
    describe(&loaded);
    SIM_HOLD(&models_mutex);
    g_hash_table_insert(models, GUINT_TO_POINTER(*id), g_memdup(&loaded, sizeof loaded));
    return 0;
}

static LoadedModel *find_model(uint32_t id, bool take)
{
    SIM_HOLD(&models_mutex);
    LoadedModel *model = g_hash_table_lookup(models, GUINT_TO_POINTER(id));
    if (take)
        g_hash_table_remove(models, GUINT_TO_POINTER(id));
    return model;
}

int npuprof_sim_ge_execute(uint32_t id, void *stream_handle)
{
    LoadedModel *model = find_model(id, false);
    SimStream *stream = sim_stream(stream_handle);
    if (!model || !stream)
        return FAILED;
    describe(model);
    SIM_CALL_SCOPE(wants(stream->context, PROF_TASK_TIME_MASK), MSPROF_REPORT_MODEL_LEVEL,
                   MSPROF_REPORT_MODEL_EXECUTE_TYPE);
    call.item = id;
    uint64_t iteration = ++model->iterations;
    sim_aicpu_report_model(stream->context, id, iteration, false);
    mark(stream, iteration, id, POINT_MODEL_START);
    report_workspaces(model, false);
    int result = rtModelExecute(model->tasks, stream, 0);
    report_workspaces(model, true);
    mark(stream, iteration, id, POINT_MODEL_END);
    sim_aicpu_report_model(stream->context, id, iteration, true);
    return result;
}

int npuprof_sim_ge_unload(uint32_t id)
{
    g_autofree LoadedModel *model = find_model(id, true);
    if (!model)
        return FAILED;
    if (sim_prof.MsprofUnsetDeviceIdByGeModelIdx)
        sim_prof.MsprofUnsetDeviceIdByGeModelIdx(id, model->tasks->stream->context->device);
    return rtModelDestroy(model->tasks);
}
