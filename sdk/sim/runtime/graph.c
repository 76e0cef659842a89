/* Models: work that is captured once, on a stream of its own, and replayed with the same ids. */
#include "runtime.h"

enum {
    MOST_TASKS = 65535,
    MODEL_TASK_NS = 500
};

static void clear_work(void *data)
{
    SimWork *work = data;
    g_free((void *)work->task.kernel.name);
    if (work->task.kind != NPUPROF_SIM_TASK_COPY)
        g_free((void *)work->from);
}

SimModel *sim_model_new(SimContext *context)
{
    static uint32_t last_id;
    SIM_HOLD(&sim_contexts_mutex);
    SimStream *stream = sim_stream_new(context);
    if (!stream)
        return NULL;
    stream->next_task_id = 0;
    SimModel *model = g_new(SimModel, 1);
    *model = (SimModel){++last_id, stream, .works = g_array_new(false, false, sizeof(SimWork))};
    g_array_set_clear_func(model->works, clear_work);
    return model;
}

rtError_t sim_model_add(SimModel *model, const SimWork *work)
{
    if (model->works->len == MOST_TASKS)
        return ACL_ERROR_RT_NO_STREAM_RESOURCE;
    SimWork copy = *work;
    copy.task.kernel.name = g_strdup(work->task.kernel.name);
    if (work->task.kind != NPUPROF_SIM_TASK_COPY)
        copy.from = g_memdup(work->from, work->size);
    sim_stream_number(model->stream, &copy.task);
    g_array_append_val(model->works, copy);
    if (!model->silent)
        sim_report_track(model->stream, &copy.task, true);
    return RT_ERROR_NONE;
}

/* Reports a graph's tasks, once in each epoch of the profiling switch. */
static void describe(SimModel *model)
{
    unsigned epoch = sim_runtime_module.epoch[model->stream->context->device];
    if (model->silent || model->epoch == epoch)
        return;
    model->epoch = epoch;
    sim_report_capture(model, false);
    for (guint i = 0; i < model->works->len; i++)
        sim_report_track(model->stream, &g_array_index(model->works, SimWork, i).task, true);
}

rtError_t rtStreamBeginCapture(rtStream_t stream_handle, int32_t mode SIM_UNUSED)
{
    SimStream *stream = sim_stream(stream_handle);
    if (!stream)
        return ACL_ERROR_RT_CONTEXT_NULL;
    if (sim_stream_is_captured(stream))
        return ACL_ERROR_RT_STREAM_CAPTURED;
    SimModel *model = sim_model_new(stream->context);
    if (!model)
        return ACL_ERROR_RT_NO_STREAM_RESOURCE;
    model->captured_stream_id = stream->id;
    describe(model);
    SIM_HOLD(&stream->mutex);
    stream->capture = model;
    return RT_ERROR_NONE;
}

rtError_t rtStreamEndCapture(rtStream_t stream_handle, rtModel_t *model)
{
    SimStream *stream = sim_stream(stream_handle);
    if (!stream)
        return ACL_ERROR_RT_CONTEXT_NULL;
    SIM_HOLD(&stream->mutex);
    *model = g_steal_pointer(&stream->capture);
    return *model ? RT_ERROR_NONE : ACL_ERROR_RT_PARAM_INVALID;
}

/* `time` is when the model may start, and then when it ends. */
static rtError_t replay(SimModel *model, uint64_t *time)
{
    SimStream *stream = model->stream;
    SIM_HOLD(&stream->mutex);
    describe(model);
    stream->tail = MAX(stream->tail, *time);
    rtError_t result = RT_ERROR_NONE;
    for (guint i = 0; i < model->works->len && result == RT_ERROR_NONE; i++)
        result = sim_stream_run(stream, &g_array_index(model->works, SimWork, i));
    *time = stream->tail;
    return result;
}

rtError_t rtModelExecute(rtModel_t model, rtStream_t stream_handle, uint32_t flags SIM_UNUSED)
{
    SIM_RUNTIME_CALL(SIM_API_MODEL_EXECUTE);
    SimStream *stream = sim_stream(stream_handle);
    if (!model || !stream)
        return ACL_ERROR_RT_PARAM_INVALID;
    SIM_HOLD(&stream->mutex);
    if (stream->capture)
        return ACL_ERROR_RT_STREAM_CAPTURED;

    SimWork start = {{NPUPROF_SIM_TASK_MODEL_EXECUTE, .duration = MODEL_TASK_NS}};
    rtError_t result = sim_stream_submit_locked(stream, &start);
    SimWork wait = {
        {NPUPROF_SIM_TASK_NOTIFY_WAIT, .duration = MODEL_TASK_NS, .until = start.task.end}};
    if (result == RT_ERROR_NONE)
        result = replay(model, &wait.task.until);
    return result == RT_ERROR_NONE ? sim_stream_submit_locked(stream, &wait) : result;
}

rtError_t rtModelDestroy(rtModel_t model_handle)
{
    SimModel *model = model_handle;
    if (!model)
        return ACL_ERROR_RT_PARAM_INVALID;
    sim_report_capture(model, true);
    SIM_HOLD(&sim_contexts_mutex);
    sim_stream_free(model->stream);
    g_array_unref(model->works);
    g_free(model);
    return RT_ERROR_NONE;
}
