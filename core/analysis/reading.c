/* Gives the rows of a whole profile in the order of time. */
#include "analysis/reading.h"

#include "analysis/analysis.h"
#include "analysis/counters.h"

#define ROWS_IN_CHUNK 1024

typedef struct Source Source;
typedef struct List List;

/* An array of the profile whose items begin with the time that orders them. */
struct List {
    NpTableId table;
    const char *items;
    size_t size, count, next;
    size_t time_offset;
    void (*add)(Source *source, List *list, const void *item, NpChunk *chunk);
    const NpDevice *device;
    const NpThread *thread;
    size_t next_member;
    int64_t first_id;
    GArray *open_calls;
    size_t counter_columns[NP_MAX_COLUMNS];
};

struct Source {
    NpReading reading;
    NpPipeline *pipeline;
    NpProfile *profile;
    NpName *names; /* The pipeline's number for each of the profile's. */
    npuprof_table tasks;
    GArray *task_columns, *counters, *lists, *seen;
    bool wants_counters, borrowed;
};

static npuprof_cell text(const Source *source, NpName name)
{
    return np_name_cell(source->names[name]);
}

static npuprof_cell number(uint32_t value)
{
    return value == NP_NONE ? npuprof_unknown() : npuprof_integer(value);
}

static npuprof_cell instant(int64_t ns)
{
    return ns == NP_NO_TIME ? npuprof_unknown() : npuprof_integer(ns);
}

static npuprof_cell only_if(bool known, int64_t value)
{
    return known ? npuprof_integer(value) : npuprof_unknown();
}

static void add_call(Source *source, List *list, const void *item, NpChunk *chunk)
{
    const NpCall *call = item;
    const NpApi *api = &source->profile->apis[call->api];
    GArray *open = list->open_calls;
    while (open->len &&
           list->thread->calls[g_array_index(open, uint32_t, open->len - 1)].end_ns < call->end_ns)
        g_array_set_size(open, open->len - 1);
    npuprof_cell *row = np_chunk_add_row(chunk, NP_TABLE_CALLS);
    uint32_t index = (uint32_t)list->next, first = list->thread->first_call;
    row[NP_CALL_START_NS].integer = call->start_ns;
    row[NP_CALL_END_NS].integer = call->end_ns;
    row[NP_CALL_ID].integer = first + index;
    row[NP_CALL_PARENT] =
        number(open->len ? first + g_array_index(open, uint32_t, open->len - 1) : NP_NONE);
    row[NP_CALL_THREAD].integer = list->thread->id;
    row[NP_CALL_NAME] = text(source, np_call_name(source->profile, call));
    row[NP_CALL_LEVEL].integer = api->level;
    row[NP_CALL_LEVEL_NAME] = text(source, api->level_name);
    row[NP_CALL_MODE] = text(source, api->mode);
    row[NP_CALL_ITEM] = text(source, call->item);
    row[NP_CALL_HAS_ARROW].integer = call->flow;
    g_array_append_val(open, index);
}

/* The call's id, thread and start, and its end if `count` is 4. */
static void set_call(const Source *source, uint32_t id, npuprof_cell *cells, size_t count)
{
    const NpThread *thread = NULL;
    const NpCall *call = id == NP_NONE ? NULL : np_profile_call(source->profile, id, &thread);
    const int64_t values[] = {id, call ? thread->id : 0, call ? call->start_ns : 0,
                              call ? call->end_ns : 0};
    for (size_t i = 0; i < count; i++)
        cells[i] = only_if(call, values[i]);
}

static uint32_t set_counters(const Source *source, const List *list, const NpTask *task,
                             npuprof_cell *cells)
{
    for (size_t i = 0; i < source->reading.counter_count; i++)
        cells[i] = npuprof_unknown();
    double values[NP_MAX_COLUMNS];
    if (!source->wants_counters || !np_task_counters(source->profile, list->device, task, values))
        return 0;
    size_t count = 0;
    np_counter_columns(list->device, &count);
    for (size_t i = 0; i < count; i++)
        cells[list->counter_columns[i]] = npuprof_real(values[i]);
    return NP_TASK_COUNTED;
}

static void add_task(Source *source, List *list, const void *item, NpChunk *chunk)
{
    const NpTask *task = item;
    const NpProfile *profile = source->profile;
    const NpTaskInfo *info = np_task_info(profile, task);
    if (task->global_id >= source->seen->len)
        g_array_set_size(source->seen, task->global_id + 4096);
    bool replay = source->seen->data[task->global_id];
    source->seen->data[task->global_id] = true;

    npuprof_cell *row = np_chunk_add_row(chunk, NP_TABLE_TASKS);
    row[NP_TASK_START_NS].integer = task->start_ns;
    row[NP_TASK_END_NS].integer = task->end_ns;
    row[NP_TASK_DEVICE].integer = list->device->id;
    row[NP_TASK_STREAM].integer = task->stream;
    row[NP_TASK_LOGICAL_STREAM].integer = np_profile_logical_stream(profile, task->stream);
    row[NP_TASK_TASK_ID].integer = task->id;
    row[NP_TASK_CONTEXT] = number(task->context);
    row[NP_TASK_BATCH].integer = task->batch;
    row[NP_TASK_GLOBAL_ID].integer = task->global_id;
    row[NP_TASK_FLAGS].integer = info->roles | (task->parent ? NP_TASK_PARENT : 0) |
                                 (replay ? NP_TASK_REPLAY : 0) |
                                 set_counters(source, list, task, row + NP_TASK_WIDTH);
    const char *type = np_name(profile, info->shown_type);
    if (strstr(type, "VECTOR") || strstr(type, "AIV"))
        row[NP_TASK_FLAGS].integer |= NP_TASK_VECTOR_LED;
    set_call(source, task->call, &row[NP_TASK_CALL], 4);
    row[NP_TASK_MODEL] = number(info->model);
    const NpName names[] = {info->name,      info->op_type,    info->op_state,    info->task_type,
                            info->host_type, info->shown_type, info->device_type, info->kernel,
                            info->hf32,      info->attributes, info->grid_dim,    info->block_dim};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        row[NP_TASK_NAME + i] = text(source, names[i]);
    row[NP_TASK_BLOCKS] = number(info->blocks);
    row[NP_TASK_MIX_BLOCKS] = number(info->mix_blocks);
    const NpName tensors[] = {info->inputs.shapes,      info->inputs.data_types,
                              info->inputs.formats,     info->outputs.shapes,
                              info->outputs.data_types, info->outputs.formats};
    for (size_t i = 0; i < G_N_ELEMENTS(tensors); i++)
        row[NP_TASK_INPUT_SHAPES + i] = text(source, tensors[i]);
    NpCopy copy = task->copy ? g_array_index(profile->copies, NpCopy, task->detail) : (NpCopy){0};
    row[NP_TASK_COPY_BYTES] = only_if(task->copy, (int64_t)copy.bytes);
    row[NP_TASK_COPY_DIRECTION] = only_if(task->copy, copy.direction);
    for (size_t column = NP_TASK_LAUNCH_THREAD; column < NP_TASK_WIDTH; column++)
        row[column] = npuprof_unknown();
    row[NP_TASK_LAUNCHED_NS] = row[NP_TASK_CALL_END_NS];
    uint32_t mhz = np_device_mhz(list->device, task->end_ns);
    row[NP_TASK_MHZ] = only_if(mhz > 0, mhz);
}

static void add_transfer(const Source *source, const List *list, const NpCollective *collective,
                         const NpCollectiveTask *member, NpChunk *chunk)
{
    const NpTask *task = &list->device->tasks[member->task];
    const NpTransfer *transfer =
        &g_array_index(source->profile->transfers, NpTransfer, task->detail);
    npuprof_cell *row = np_chunk_add_row(chunk, NP_TABLE_TRANSFERS);
    row[NP_TRANSFER_START_NS].integer = task->start_ns;
    row[NP_TRANSFER_END_NS].integer = task->end_ns;
    row[NP_TRANSFER_DEVICE].integer = list->device->id;
    row[NP_TRANSFER_COLLECTIVE].integer = list->first_id + member->collective;
    row[NP_TRANSFER_COLLECTIVE_NAME] = text(source, collective->name);
    row[NP_TRANSFER_NAME] = text(source, transfer->name);
    row[NP_TRANSFER_GROUP_NAME] = text(source, transfer->group);
    row[NP_TRANSFER_PLANE].integer = transfer->plane;
    row[NP_TRANSFER_GLOBAL_ID].integer = task->global_id;
    row[NP_TRANSFER_STREAM].integer = task->stream;
    row[NP_TRANSFER_TASK_ID].integer = task->id;
    row[NP_TRANSFER_CONTEXT] = number(task->context);
    row[NP_TRANSFER_MODEL] = number(collective->model);
    row[NP_TRANSFER_LOCAL_RANK] = number(transfer->local_rank);
    row[NP_TRANSFER_REMOTE_RANK] = number(transfer->remote_rank);
    row[NP_TRANSFER_DATA_TYPE] = number(transfer->data_type);
    row[NP_TRANSFER_LINK] = number(transfer->link);
    row[NP_TRANSFER_TRANSPORT] = number(transfer->transport);
    row[NP_TRANSFER_RDMA_KIND] = number(transfer->rdma_kind);
    row[NP_TRANSFER_IS_MASTER].integer = transfer->master;
    row[NP_TRANSFER_NOTIFY_ID].integer = (int64_t)transfer->notify_id;
    row[NP_TRANSFER_BYTES].integer = (int64_t)transfer->bytes;
    row[NP_TRANSFER_ESTIMATED_US] = npuprof_real(transfer->estimated_us);
    row[NP_TRANSFER_BANDWIDTH] = npuprof_real(member->gb_per_s * 1e9);
}

static void add_collective(Source *source, List *list, const void *item, NpChunk *chunk)
{
    const NpCollective *collective = item;
    npuprof_cell *row = np_chunk_add_row(chunk, NP_TABLE_COLLECTIVES);
    row[NP_COLLECTIVE_START_NS].integer = collective->start_ns;
    row[NP_COLLECTIVE_END_NS].integer = collective->end_ns;
    row[NP_COLLECTIVE_DEVICE].integer = list->device->id;
    row[NP_COLLECTIVE_ID].integer = list->first_id + (int64_t)list->next;
    row[NP_COLLECTIVE_NAME] = text(source, collective->name);
    row[NP_COLLECTIVE_TYPE] = text(source, collective->op_type);
    row[NP_COLLECTIVE_GROUP_NAME] = text(source, collective->group);
    row[NP_COLLECTIVE_GROUP_HASH].integer = (int64_t)collective->group_hash;
    row[NP_COLLECTIVE_SEQUENCE].integer = collective->index;
    row[NP_COLLECTIVE_EXECUTION].integer = collective->execution;
    row[NP_COLLECTIVE_WAIT_NS].integer = collective->wait_ns;
    set_call(source, collective->call, &row[NP_COLLECTIVE_CALL], 3);
    row[NP_COLLECTIVE_MODEL] = number(collective->model);
    row[NP_COLLECTIVE_GROUP_RANK] = number(collective->rank);
    row[NP_COLLECTIVE_GROUP_SIZE] = number(collective->rank_count);
    row[NP_COLLECTIVE_ALGORITHM] = text(source, collective->algorithm);
    row[NP_COLLECTIVE_DATA_TYPE] = number(collective->data_type);
    row[NP_COLLECTIVE_COUNT] = only_if(collective->described, (int64_t)collective->count);
    row[NP_COLLECTIVE_RELAY] = only_if(collective->described, collective->relay);
    row[NP_COLLECTIVE_RETRY] = only_if(collective->described, collective->retry);

    const GArray *members = list->device->collective_tasks;
    for (; list->next_member < members->len; list->next_member++) {
        const NpCollectiveTask *member =
            &g_array_index(members, NpCollectiveTask, list->next_member);
        if (member->collective != list->next)
            break;
        add_transfer(source, list, collective, member, chunk);
    }
}

static void add_step(Source *source G_GNUC_UNUSED, List *list, const void *item, NpChunk *chunk)
{
    const NpIteration *step = item;
    npuprof_cell *row = np_chunk_add_row(chunk, NP_TABLE_STEPS);
    row[NP_STEP_START_NS] = instant(step->start_ns);
    row[NP_STEP_END_NS] = instant(step->end_ns);
    row[NP_STEP_DEVICE].integer = list->device->id;
    row[NP_STEP_ID].integer = (int64_t)step->id;
    row[NP_STEP_MODEL] = number(step->model);
    row[NP_STEP_FORWARD_NS] = instant(step->forward_ns);
    row[NP_STEP_BACKWARD_NS] = instant(step->backward_ns);
    row[NP_STEP_PREVIOUS_END_NS] = instant(step->previous_end_ns);
    row[NP_STEP_REDUCES].integer = step->reduce_count;
    row[NP_STEP_GET_NEXTS].integer = step->get_next_count;
    for (uint32_t i = 0; i < step->reduce_count + step->get_next_count; i++) {
        bool reduce = i < step->reduce_count;
        NpSpan span = g_array_index(list->device->iteration_spans, NpSpan,
                                    reduce ? step->first_reduce + i
                                           : step->first_get_next + i - step->reduce_count);
        row = np_chunk_add_row(chunk, NP_TABLE_STEP_SPANS);
        row[NP_STEP_SPAN_START_NS] = instant(span.start_ns);
        row[NP_STEP_SPAN_END_NS] = instant(span.end_ns);
        row[NP_STEP_SPAN_DEVICE].integer = list->device->id;
        row[NP_STEP_SPAN_STEP].integer = (int64_t)step->id;
        row[NP_STEP_SPAN_MODEL] = number(step->model);
        row[NP_STEP_SPAN_IS_REDUCE].integer = reduce;
    }
}

static void add_mark(Source *source, List *list G_GNUC_UNUSED, const void *item, NpChunk *chunk)
{
    const NpMark *mark = item;
    bool ran = mark->device_start_ns != NP_NO_TIME;
    npuprof_cell *row = np_chunk_add_row(chunk, NP_TABLE_MARKS);
    row[NP_MARK_START_NS].integer = mark->start_ns;
    row[NP_MARK_END_NS].integer = mark->end_ns;
    row[NP_MARK_PID].integer = mark->pid;
    row[NP_MARK_THREAD].integer = mark->thread;
    row[NP_MARK_MESSAGE] = text(source, mark->message);
    row[NP_MARK_EVENT].integer = mark->event;
    row[NP_MARK_ID] = only_if(mark->extended, (int64_t)mark->id);
    row[NP_MARK_DOMAIN] = text(source, mark->extended ? mark->domain : NP_NO_NAME);
    row[NP_MARK_CATEGORY] = only_if(!mark->extended, mark->category);
    row[NP_MARK_PAYLOAD_TYPE] = only_if(!mark->extended, mark->payload_type);
    row[NP_MARK_PAYLOAD] = only_if(!mark->extended, (int64_t)mark->payload);
    row[NP_MARK_MESSAGE_TYPE] = only_if(!mark->extended, mark->message_type);
    row[NP_MARK_DEVICE] = only_if(ran, mark->device);
    row[NP_MARK_DEVICE_START_NS] = instant(mark->device_start_ns);
    row[NP_MARK_DEVICE_END_NS] = instant(mark->device_end_ns);
    row[NP_MARK_STREAM] = only_if(ran, mark->stream);
    row[NP_MARK_LOGICAL_STREAM] =
        only_if(ran, np_profile_logical_stream(source->profile, mark->stream));
    row[NP_MARK_TASK_ID] = only_if(ran, mark->task);
}

static void add_frequency(Source *source G_GNUC_UNUSED, List *list, const void *item,
                          NpChunk *chunk)
{
    const NpFrequency *frequency = item;
    npuprof_cell *row = np_chunk_add_row(chunk, NP_TABLE_FREQUENCIES);
    row[NP_FREQUENCY_TIME_NS].integer = frequency->time_ns;
    row[NP_FREQUENCY_DEVICE].integer = list->device->id;
    row[NP_FREQUENCY_MHZ].integer = frequency->mhz;
}

static void add_ai_cpu_kernel(Source *source, List *list, const void *item, NpChunk *chunk)
{
    const NpAiCpuKernel *kernel = item;
    npuprof_cell *row = np_chunk_add_row(chunk, NP_TABLE_AI_CPU_KERNELS);
    row[NP_AI_CPU_START_NS].integer = kernel->start_ns;
    row[NP_AI_CPU_END_NS].integer = kernel->end_ns;
    row[NP_AI_CPU_DEVICE].integer = list->device->id;
    row[NP_AI_CPU_NAME] =
        text(source, kernel->task == NP_NONE
                         ? NP_NO_NAME
                         : np_task_info(source->profile, &list->device->tasks[kernel->task])->name);
    row[NP_AI_CPU_STREAM].integer = kernel->stream;
    row[NP_AI_CPU_TASK_ID].integer = kernel->id;
    row[NP_AI_CPU_COMPUTE_NS].integer = kernel->compute_ns;
    row[NP_AI_CPU_COPY_NS].integer = kernel->copy_ns;
    row[NP_AI_CPU_DISPATCH_NS].integer = kernel->dispatch_ns;
    row[NP_AI_CPU_TOTAL_NS].integer = kernel->total_ns;
}

static int64_t time_at(const List *list, size_t index)
{
    if (index >= list->count)
        return NP_END_OF_TIME;
    int64_t ns = *(const int64_t *)(list->items + index * list->size + list->time_offset);
    return MIN(ns, NP_END_OF_TIME - 2);
}

static int64_t read_chunk(void *self, NpChunk *chunk)
{
    Source *source = self;
    List *lists = (List *)source->lists->data;
    int64_t until_ns = NP_END_OF_TIME;
    for (guint i = 0; i < source->lists->len; i++) {
        int64_t ns = time_at(&lists[i], lists[i].next + ROWS_IN_CHUNK);
        until_ns = ns < until_ns ? ns + 1 : until_ns;
    }
    for (List *list = lists; list < lists + source->lists->len; list++)
        for (; time_at(list, list->next) < until_ns; list->next++)
            list->add(source, list, list->items + list->next * list->size, chunk);
    return until_ns;
}

static bool start(void *self, NpPipeline *pipeline)
{
    Source *source = self;
    for (size_t i = NP_TASK_WIDTH; i < source->tasks.column_count; i++)
        source->wants_counters |= np_pipeline_wants_column(pipeline, NP_TABLE_TASKS, i);
    return true;
}

static void free_source(void *self)
{
    Source *source = self;
    for (guint i = 0; i < source->lists->len; i++)
        g_clear_pointer(&g_array_index(source->lists, List, i).open_calls, g_array_unref);
    g_array_unref(source->lists);
    g_array_unref(source->seen);
    g_array_unref(source->counters);
    g_array_unref(source->task_columns);
    g_free((void *)source->reading.devices);
    g_free(source->names);
    if (!source->borrowed)
        np_profile_free(source->profile);
    g_free(source);
}

static List *add_list(Source *source, const void *items, size_t count, size_t size,
                      void (*add)(Source *, List *, const void *, NpChunk *))
{
    List list = {.items = items, .count = count, .size = size, .add = add};
    g_array_append_val(source->lists, list);
    return &g_array_index(source->lists, List, source->lists->len - 1);
}

static List *add_array(Source *source, const NpDevice *device, GArray *array,
                       void (*add)(Source *, List *, const void *, NpChunk *))
{
    List *list = add_list(source, array->data, array->len, g_array_get_element_size(array), add);
    list->device = device;
    return list;
}

static size_t add_counter(Source *source, const NpColumn *counter)
{
    static const npuprof_unit units[] = {NPUPROF_UNIT_COUNT, NPUPROF_UNIT_NS, NPUPROF_UNIT_NONE,
                                         NPUPROF_UNIT_PERCENT};
    for (guint i = 0; i < source->counters->len; i++) {
        const NpColumn *known = &g_array_index(source->counters, NpColumn, i);
        if (g_strcmp0(known->heading, counter->heading) == 0 &&
            g_strcmp0(known->name, counter->name) == 0)
            return i;
    }
    const char *name = counter->name ? counter->name : counter->heading;
    NpNames *names = np_pipeline_names(source->pipeline);
    npuprof_column column = {
        np_names_text(names, np_names_add_bytes(names, name, strcspn(name, "("))),
        NPUPROF_TYPE_REAL, units[counter->unit], NPUPROF_ROLE_COUNTER, counter->heading};
    g_array_append_val(source->task_columns, column);
    g_array_append_vals(source->counters, counter, 1);
    return source->counters->len - 1;
}

static void add_device(Source *source, const NpDevice *device, int64_t first_collective)
{
    List *tasks = add_list(source, device->tasks, device->task_count, sizeof(NpTask), add_task);
    tasks->device = device;
    size_t count = 0;
    const NpColumn *columns = np_counter_columns(device, &count);
    for (size_t i = 0; i < count; i++)
        tasks->counter_columns[i] = add_counter(source, &columns[i]);
    add_array(source, device, device->collectives, add_collective)->first_id = first_collective;
    add_array(source, device, device->iterations, add_step)->time_offset =
        offsetof(NpIteration, end_ns);
    add_array(source, device, device->frequencies, add_frequency);
    add_array(source, device, device->ai_cpu_kernels, add_ai_cpu_kernel);
}

static const NpReading *add_source(NpPipeline *pipeline, NpProfile *profile, bool borrowed)
{
    static const NpNodeOps ops = {.start = start, .read = read_chunk, .free = free_source};
    Source *source = g_new(Source, 1);
    *source = (Source){
        .pipeline = pipeline,
        .profile = profile,
        .borrowed = borrowed,
        .names = g_new(NpName, np_names_count(profile->names)),
        .tasks = np_core_tables[NP_TABLE_TASKS],
        .task_columns = g_array_new(FALSE, FALSE, sizeof(npuprof_column)),
        .counters = g_array_new(FALSE, FALSE, sizeof(NpColumn)),
        .lists = g_array_new(FALSE, FALSE, sizeof(List)),
        .seen = g_array_new(FALSE, TRUE, 1),
    };
    for (NpName name = 0; name < np_names_count(profile->names); name++)
        source->names[name] = np_names_add(np_pipeline_names(pipeline), np_name(profile, name));
    g_array_append_vals(source->task_columns, source->tasks.columns, NP_TASK_WIDTH);

    for (const NpThread *thread = profile->threads;
         thread && thread < profile->threads + profile->thread_count; thread++) {
        List *list = add_list(source, thread->calls, thread->call_count, sizeof(NpCall), add_call);
        list->thread = thread;
        list->open_calls = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    }
    add_array(source, NULL, profile->marks, add_mark);
    NpDeviceInfo *devices = g_new(NpDeviceInfo, profile->device_count);
    int64_t collectives = 0;
    for (uint32_t d = 0; d < profile->device_count; d++) {
        const NpDevice *device = &profile->devices[d];
        devices[d] = (NpDeviceInfo){device->id, device->folder, device->rated_mhz,
                                    device->cube_cores, device->vector_cores};
        add_device(source, device, collectives);
        collectives += device->collectives->len;
    }
    source->tasks.columns = (const npuprof_column *)source->task_columns->data;
    source->tasks.column_count = source->task_columns->len;
    source->reading = (NpReading){
        .capture = profile->capture,
        .plugin = profile->plugin,
        .window = profile->window,
        .end_ns = profile->end_ns,
        .devices = devices,
        .device_count = profile->device_count,
        .counters = (const NpColumn *)source->counters->data,
        .counter_count = source->counters->len,
    };
    for (NpTableId id = 0; id < NP_CORE_TABLES; id++)
        np_pipeline_declare(pipeline, id == NP_TABLE_TASKS ? &source->tasks : &np_core_tables[id]);
    np_pipeline_add(pipeline, &ops, source);
    return &source->reading;
}

const NpReading *np_reading_open(NpPipeline *pipeline, NpCapture *capture,
                                 const NpAnalysisOptions *options, GError **error)
{
    NpProfile *profile = np_analyse(capture, options, error);
    return profile ? add_source(pipeline, profile, false) : NULL;
}

const NpReading *np_reading_of_profile(NpPipeline *pipeline, const NpProfile *profile)
{
    return add_source(pipeline, (NpProfile *)profile, true);
}
