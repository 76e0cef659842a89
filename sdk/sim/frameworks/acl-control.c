/* ACL's Impl functions for start-up, devices, streams, events and graphs. */
#include "acl-impl.h"

#include <json.h>
#include <npuprof/bytes.h>

enum {
    ACL_ERROR_INVALID_FILE = 100003,
    TRACE_SIZE = 18
};

aclError aclInitImpl(const char *path)
{
    json_object *root = path && *path ? json_object_from_file(path) : json_object_new_object();
    if (!root)
        return ACL_ERROR_INVALID_FILE;
    json_object *profiler = json_object_object_get(root, "profiler");
    g_autofree char *text = NULL;
    if (profiler)
        text = g_strdup(json_object_to_json_string_ext(profiler, JSON_C_TO_STRING_NOSLASHESCAPE));
    json_object_put(root);

    if (!sim_prof.MsprofInit)
        return 0;
    if (text)
        return sim_prof.MsprofInit(MSPROF_CTRL_INIT_ACL_JSON, text, strlen(text))
                   ? ACL_ERROR_INVALID_PARAM
                   : 0;
    sim_prof.MsprofInit(MSPROF_CTRL_INIT_DYNA, NULL, 0);
    return 0;
}

aclError aclFinalizeImpl(void)
{
    return sim_prof.MsprofFinalize ? sim_prof.MsprofFinalize() : 0;
}

aclError aclrtGetDeviceCountImpl(uint32_t *count)
{
    return rtGetDeviceCount((int32_t *)count);
}

aclError aclrtSetDeviceImpl(int32_t device)
{
    return rtSetDevice(device);
}

aclError aclrtGetDeviceImpl(int32_t *device)
{
    return rtGetDevice(device);
}

aclError aclrtResetDeviceImpl(int32_t device)
{
    return rtDeviceReset(device);
}

aclError aclrtSynchronizeDeviceImpl(void)
{
    return rtDeviceSynchronize();
}

aclError aclrtGetLogicDevIdByUserDevIdImpl(int32_t user, int32_t *logical)
{
    return rtGetLogicDevIdByUserDevId(user, logical);
}

/* A context is one more use of its device. */
aclError aclrtCreateContextImpl(aclrtContext *context, int32_t device)
{
    aclError result = rtSetDevice(device);
    *context = result ? NULL : sim_context();
    return result;
}

aclError aclrtDestroyContextImpl(aclrtContext context)
{
    return context ? rtDeviceReset(((SimContext *)context)->user_id) : ACL_ERROR_INVALID_PARAM;
}

aclError aclrtCreateStreamImpl(aclrtStream *stream)
{
    return rtStreamCreate(stream, 0);
}

aclError aclrtDestroyStreamImpl(aclrtStream stream)
{
    return rtStreamDestroy(stream);
}

aclError aclrtSynchronizeStreamImpl(aclrtStream stream)
{
    return rtStreamSynchronize(stream);
}

aclError aclrtSynchronizeStreamWithTimeoutImpl(aclrtStream stream, int32_t ms)
{
    return rtStreamSynchronizeWithTimeout(stream, ms);
}

aclError aclrtStreamGetIdImpl(aclrtStream stream, int32_t *id)
{
    return rtGetStreamId(stream, id);
}

aclError aclrtCreateEventImpl(aclrtEvent *event)
{
    return rtEventCreate(event);
}

aclError aclrtDestroyEventImpl(aclrtEvent event)
{
    return rtEventDestroy(event);
}

aclError aclrtRecordEventImpl(aclrtEvent event, aclrtStream stream)
{
    return rtEventRecord(event, stream);
}

aclError aclrtStreamWaitEventImpl(aclrtStream stream, aclrtEvent event)
{
    return rtStreamWaitEvent(stream, event);
}

aclError aclrtProfTraceImpl(void *data, int32_t size, aclrtStream stream)
{
    if (!data || size != TRACE_SIZE)
        return ACL_ERROR_INVALID_PARAM;
    return rtProfilerTraceEx(npuprof_u64(data, 0), npuprof_u64(data, 8), npuprof_u16(data, 16),
                             stream);
}

aclError aclmdlRICaptureBeginImpl(aclrtStream stream, int32_t mode)
{
    return rtStreamBeginCapture(stream, mode);
}

aclError aclmdlRICaptureEndImpl(aclrtStream stream, aclmdlRI *model)
{
    return rtStreamEndCapture(stream, model);
}

aclError aclmdlRIExecuteAsyncImpl(aclmdlRI model, aclrtStream stream)
{
    return rtModelExecute(model, stream, 0);
}

aclError aclmdlRIDestroyImpl(aclmdlRI model)
{
    return rtModelDestroy(model);
}
