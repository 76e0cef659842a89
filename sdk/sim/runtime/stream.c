/* Streams and events: task ids, flips, and the order of work. */
#include "runtime.h"

enum {
    FIRST_STREAM_ID = 2,
    DESTROYED = 65535,
    CONTROL_TASK_NS = 60
};

typedef struct {
    _Atomic uint64_t time; /* When its last record takes effect. It guards no other data. */
} SimEvent;

static bool has_flips(const SimStream *stream)
{
    const npuprof_sim_chip *chip = stream->context->chip;
    return !chip->device_wide_task_ids && chip->task_id_bits == 16;
}

/* How many task ids a stream has. The id with all bits set is never used. */
static uint32_t task_id_count(const SimContext *context)
{
    unsigned bits = context->chip->device_wide_task_ids ? 32 : context->chip->task_id_bits;
    return UINT32_MAX >> (32 - bits);
}

SimStream *sim_stream(rtStream_t handle)
{
    if (handle)
        return handle;
    return sim_context() ? sim_context()->default_stream : NULL;
}

bool sim_stream_is_captured(SimStream *stream)
{
    SIM_HOLD(&stream->mutex);
    return stream->capture;
}

static uint64_t tail_of(SimStream *stream)
{
    SIM_HOLD(&stream->mutex);
    return stream->tail;
}

SimStream *sim_stream_new(SimContext *context)
{
    for (int id = FIRST_STREAM_ID; id < SIM_STREAM_LIMIT; id++) {
        if (context->streams[id])
            continue;
        SimStream *stream = context->streams[id] = g_new(SimStream, 1);
        *stream = (SimStream){context, id, PTHREAD_MUTEX_INITIALIZER,
                              sim_first_task_id() % task_id_count(context)};
        return stream;
    }
    return NULL;
}

void sim_stream_number(SimStream *stream, SimTask *task)
{
    task->stream = stream->id;
    stream->has_tasks = true;
    if (stream->context->chip->device_wide_task_ids) {
        task->id = stream->context->next_task_id++;
        return;
    }
    task->id = stream->next_task_id;
    stream->next_task_id = (task->id + 1) % task_id_count(stream->context);
}

rtError_t sim_stream_run(SimStream *stream, SimWork *work)
{
    SimContext *context = stream->context;
    if (!sim_device_submit(context->device, &work->task, stream->tail))
        return ACL_ERROR_RT_LOST_HEARTBEAT;
    stream->tail = work->task.end;
    uint64_t tail = context->tail;
    while (tail < stream->tail &&
           !atomic_compare_exchange_weak(&context->tail, &tail, stream->tail))
        continue;
    if (work->effect)
        work->effect(work);
    if (work->task.kind == NPUPROF_SIM_TASK_AICPU)
        sim_aicpu_report_kernel(context, &work->task);
    return RT_ERROR_NONE;
}

static void flip(SimStream *stream, bool destroyed)
{
    stream->flips = destroyed ? DESTROYED : stream->flips;
    SimWork work = {{NPUPROF_SIM_TASK_FLIP, stream->id, DESTROYED, .point = stream->flips}};
    if (!destroyed)
        sim_stream_number(stream, &work.task);
    sim_report_track(stream, &work.task, false);
    sim_stream_run(stream, &work);
}

void sim_stream_free(SimStream *stream)
{
    if (has_flips(stream))
        flip(stream, true);
    sim_device_wait(stream->context->device, stream->tail);
    stream->context->streams[stream->id] = NULL;
    g_free(stream);
}

rtError_t sim_stream_submit_locked(SimStream *stream, SimWork *work)
{
    if (stream->capture)
        return sim_model_add(stream->capture, work);
    /* As with the vendor, the flip comes after the first task of the new round of ids. */
    bool wrapped = has_flips(stream) && stream->next_task_id == 0 && stream->has_tasks;
    stream->flips += wrapped;
    sim_stream_number(stream, &work->task);
    sim_report_track(stream, &work->task, false);
    rtError_t result = sim_stream_run(stream, work);
    if (wrapped)
        flip(stream, false);
    return result;
}

rtError_t sim_stream_submit(rtStream_t handle, SimWork *work)
{
    SimStream *stream = sim_stream(handle);
    if (!stream)
        return ACL_ERROR_RT_CONTEXT_NULL;
    SIM_HOLD(&stream->mutex);
    return sim_stream_submit_locked(stream, work);
}

rtError_t rtStreamCreate(rtStream_t *stream, int32_t priority SIM_UNUSED)
{
    SIM_RUNTIME_CALL(SIM_API_STREAM_CREATE);
    SIM_HOLD(&sim_contexts_mutex);
    if (!sim_context())
        return ACL_ERROR_RT_CONTEXT_NULL;
    *stream = sim_stream_new(sim_context());
    return *stream ? RT_ERROR_NONE : ACL_ERROR_RT_NO_STREAM_RESOURCE;
}

rtError_t rtStreamDestroy(rtStream_t stream)
{
    SIM_RUNTIME_CALL(SIM_API_STREAM_DESTROY);
    SIM_HOLD(&sim_contexts_mutex);
    if (!stream)
        return ACL_ERROR_RT_PARAM_INVALID;
    sim_stream_free(stream);
    return RT_ERROR_NONE;
}

rtError_t sim_wait_until(const SimContext *context, uint64_t time, int32_t timeout_ms)
{
    uint64_t deadline = timeout_ms < 0 ? time : sim_now() + timeout_ms * UINT64_C(1000000);
    if (!sim_device_wait(context->device, MIN(time, deadline)))
        return ACL_ERROR_RT_LOST_HEARTBEAT;
    return deadline < time ? ACL_ERROR_RT_STREAM_SYNC_TIMEOUT : RT_ERROR_NONE;
}

rtError_t rtStreamSynchronizeWithTimeout(rtStream_t stream_handle, int32_t timeout_ms)
{
    SIM_RUNTIME_CALL(SIM_API_STREAM_SYNCHRONIZE);
    SimStream *stream = sim_stream(stream_handle);
    if (!stream)
        return ACL_ERROR_RT_CONTEXT_NULL;
    if (sim_fault("sync", stream->context->device, SIM_ANY, NULL))
        return ACL_ERROR_RT_STREAM_SYNC_TIMEOUT;
    if (sim_stream_is_captured(stream))
        return ACL_ERROR_RT_STREAM_CAPTURED;
    /* The vendor's runtime now and then queues a task of its own, to recycle finished ones. */
    if (sim_fault("maintenance", stream->context->device, SIM_ANY, NULL))
        sim_stream_submit(stream,
                          &(SimWork){{NPUPROF_SIM_TASK_MAINTENANCE, .duration = CONTROL_TASK_NS}});
    return sim_wait_until(stream->context, tail_of(stream), timeout_ms);
}

rtError_t rtStreamSynchronize(rtStream_t stream)
{
    return rtStreamSynchronizeWithTimeout(stream, -1);
}

rtError_t rtGetStreamId(rtStream_t stream_handle, int32_t *id)
{
    const SimStream *stream = sim_stream(stream_handle);
    if (!stream)
        return ACL_ERROR_RT_CONTEXT_NULL;
    *id = stream->id;
    return RT_ERROR_NONE;
}

rtError_t rtEventCreate(rtEvent_t *event)
{
    *event = g_new0(SimEvent, 1);
    return RT_ERROR_NONE;
}

rtError_t rtEventDestroy(rtEvent_t event)
{
    g_free(event);
    return RT_ERROR_NONE;
}

rtError_t rtEventRecord(rtEvent_t event_handle, rtStream_t stream)
{
    SIM_RUNTIME_CALL(SIM_API_EVENT_RECORD);
    SimEvent *event = event_handle;
    SimWork work = {{NPUPROF_SIM_TASK_EVENT_RECORD, .duration = CONTROL_TASK_NS}};
    rtError_t result = sim_stream_submit(stream, &work);
    event->time = work.task.end;
    return result;
}

rtError_t rtStreamWaitEvent(rtStream_t stream, rtEvent_t event_handle)
{
    SIM_RUNTIME_CALL(SIM_API_STREAM_WAIT_EVENT);
    SimEvent *event = event_handle;
    SimWork work = {
        {NPUPROF_SIM_TASK_EVENT_WAIT, .duration = CONTROL_TASK_NS, .until = event->time}};
    return sim_stream_submit(stream, &work);
}

rtError_t rtProfilerTraceEx(uint64_t index, uint64_t model, uint16_t point, rtStream_t stream)
{
    SimWork work = {{NPUPROF_SIM_TASK_KEYPOINT, .duration = CONTROL_TASK_NS, .index = index,
                     .model = model, .point = point}};
    return sim_stream_submit(stream, &work);
}
