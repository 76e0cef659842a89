/* Opening and closing devices, and their three kinds of id. */
#include "runtime.h"

#include <stdlib.h>

pthread_mutex_t sim_contexts_mutex = PTHREAD_MUTEX_INITIALIZER;

/* By logical id. They are never freed, so another thread's reset leaves no dangling pointer. */
static SimContext contexts[PROF_DEVICE_MAX];
static _Thread_local SimContext *current;

/* The logical ids, by user id. As with the vendor, the list ends at its first wrong entry. */
static uint32_t visible_devices(uint32_t ids[PROF_DEVICE_MAX])
{
    uint32_t count = 0;
    drvGetDevNum(&count);
    drvGetDevIDs(ids, PROF_DEVICE_MAX);
    const char *chosen = secure_getenv("ASCEND_RT_VISIBLE_DEVICES");
    if (!chosen || !*chosen)
        return count;

    bool exists[PROF_DEVICE_MAX] = {false};
    while (count)
        exists[ids[--count]] = true;
    g_auto(GStrv) words = g_strsplit(chosen, ",", PROF_DEVICE_MAX);
    for (guint64 id; words[count]; ids[count++] = id)
        if (!g_ascii_string_to_unsigned(words[count], 10, 0, PROF_DEVICE_MAX - 1, &id, NULL) ||
            !exists[id])
            break;
    return count;
}

rtError_t rtGetDeviceCount(int32_t *count)
{
    uint32_t ids[PROF_DEVICE_MAX];
    *count = visible_devices(ids);
    return RT_ERROR_NONE;
}

rtError_t rtGetLogicDevIdByUserDevId(int32_t user, int32_t *logical)
{
    uint32_t ids[PROF_DEVICE_MAX];
    if ((uint32_t)user >= visible_devices(ids))
        return ACL_ERROR_RT_INVALID_DEVICEID;
    *logical = ids[user];
    return RT_ERROR_NONE;
}

rtError_t rtGetVisibleDeviceIdByLogicDeviceId(int32_t user, int32_t *logical)
{
    return rtGetLogicDevIdByUserDevId(user, logical);
}

static void open_context(SimContext *context, int32_t user, uint32_t device)
{
    SIM_HOLD(&sim_contexts_mutex);
    if (context->users++)
        return;
    context->device = device;
    context->user_id = user;
    context->chip = sim_chip();
    /* After a reset the ids go on, since a capture may span it. */
    context->next_task_id = MAX(context->next_task_id, sim_first_task_id());
    context->default_stream = sim_stream_new(context);
}

rtError_t rtSetDevice(int32_t device)
{
    int32_t logical;
    rtError_t result = rtGetLogicDevIdByUserDevId(device, &logical);
    if (result != RT_ERROR_NONE)
        return result;
    sim_aicpu_boot();
    current = &contexts[logical];
    open_context(current, device, logical);
    if (sim_prof.MsprofNotifySetDevice)
        sim_prof.MsprofNotifySetDevice(0, logical, true);
    return RT_ERROR_NONE;
}

/* As on a real 950, each placeholder takes 7 ns and an id, on a queue beside the job's. */
static void run_placeholders(SimContext *context, bool starts)
{
    static const uint16_t queues[] = {0, 3, 4};
    if (!context->default_stream || !context->chip->switch_placeholders)
        return;
    SimTask task = {NPUPROF_SIM_TASK_PLACEHOLDER, .duration = 7};
    for (size_t i = starts ? 0 : 1; i < (starts ? 1 : G_N_ELEMENTS(queues)); i++) {
        task.stream = queues[i];
        task.id = context->next_task_id++;
        sim_device_submit(context->device, &task, task.end);
    }
    sim_device_wait(context->device, task.end);
}

void sim_run_placeholders(uint32_t device, bool starts)
{
    SIM_HOLD(&sim_contexts_mutex);
    if (device < PROF_DEVICE_MAX)
        run_placeholders(&contexts[device], starts);
}

/* Whether this was the last user. */
static bool close_context(SimContext *context)
{
    SIM_HOLD(&sim_contexts_mutex);
    if (!context->users || --context->users)
        return false;
    for (size_t id = 0; id < SIM_STREAM_LIMIT; id++)
        if (context->streams[id])
            sim_stream_free(context->streams[id]);
    if (sim_module_wants(&sim_runtime_module, context->device, PROF_TASK_TIME_MASK))
        run_placeholders(context, false);
    context->default_stream = NULL;
    return true;
}

rtError_t rtDeviceReset(int32_t device)
{
    int32_t logical;
    rtError_t result = rtGetLogicDevIdByUserDevId(device, &logical);
    if (result != RT_ERROR_NONE || !close_context(&contexts[logical]))
        return result;
    if (sim_prof.MsprofNotifySetDevice)
        sim_prof.MsprofNotifySetDevice(0, logical, false);
    return RT_ERROR_NONE;
}

SimContext *sim_context(void)
{
    return current && current->default_stream ? current : NULL;
}

rtError_t rtGetDevice(int32_t *device)
{
    if (!sim_context())
        return ACL_ERROR_RT_CONTEXT_NULL;
    *device = current->user_id;
    return RT_ERROR_NONE;
}

rtError_t rtDeviceSynchronizeWithTimeout(int32_t timeout_ms)
{
    SIM_RUNTIME_CALL(SIM_API_DEVICE_SYNCHRONIZE);
    if (!sim_context())
        return ACL_ERROR_RT_CONTEXT_NULL;
    return sim_wait_until(current, current->tail, timeout_ms);
}

rtError_t rtDeviceSynchronize(void)
{
    return rtDeviceSynchronizeWithTimeout(-1);
}

rtError_t rtGetSocVersion(char *name, uint32_t size)
{
    return g_strlcpy(name, sim_soc(), size) < size ? RT_ERROR_NONE : ACL_ERROR_RT_PARAM_INVALID;
}
