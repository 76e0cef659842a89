/* The Msprof calls that configure, start and stop. */
#include "api/host/entry.h"
#include "base/log.h"
#include "bus/devices.h"
#include "config/vendor.h"
#include "control/aicpu.h"
#include "live/subscription/subscription.h"
#include "ownership/acl-control.h"
#include "ownership/recorder.h"
#include "ownership/sources.h"
#include "ownership/unrecorded.h"

#include <limits.h>
#include <npuprof/compat/prof_api.h>
#include <stdlib.h>

enum {
    ACL_JSON_MAX = 1024 * 1024
};

/* The types of MsprofStart and MsprofStop. */
enum {
    START_LAST_LISTED = 2,
    START_PURE_CPU = 5,
    START_ACLPROF = 6,
    START_SUBSCRIPTION = 7
};

/* A copy of a field that may lack its NUL. */
#define FIELD_TEXT(field) g_strndup(field, sizeof(field))

static int32_t init_acl_json(const char *text, uint32_t size)
{
    if (!text || size > ACL_JSON_MAX)
        return MSPROF_ERROR_CONFIG_INVALID;
    return np_sources_init(
        &(NpProgramSettings){np_settings_apply_acl_json, text, strnlen(text, size)});
}

static int32_t init_ge_options(const struct MsprofGeOptions *ge, uint32_t size)
{
    if (!ge || size != sizeof *ge)
        return MSPROF_ERROR_CONFIG_INVALID;
    g_autofree char *job_id = FIELD_TEXT(ge->jobId);
    return np_sources_init(&(NpProgramSettings){np_settings_apply_ge_options, ge->options,
                                                strnlen(ge->options, sizeof ge->options),
                                                .job_id = job_id});
}

/* GE gives a device id as the path, and means the folder above the capture in its parameters. */
static char *output_beside(const char *parameters)
{
    json_object *object = json_tokener_parse(parameters);
    char *output = g_strdup(json_object_get_string(json_object_object_get(object, "result_dir")));
    json_object_put(object);
    char *capture = output ? g_strrstr(output, "PROF_") : NULL;
    if (capture)
        *capture = '\0';
    return output;
}

static int32_t init_parameters(const char *path, const char *parameters, bool pure_cpu)
{
    bool names_a_device = *path && !path[strspn(path, "0123456789")];
    if (names_a_device && secure_getenv("ASCEND_HOSTPID"))
        np_log("ASCEND_HOSTPID is not served: the capture is written where this program runs");
    g_autofree char *output = names_a_device ? output_beside(parameters) : g_strdup(path);
    return np_sources_init(&(NpProgramSettings){np_settings_apply_parameters, parameters,
                                                strlen(parameters), output, .pure_cpu = pure_cpu});
}

static int32_t init_params_block(const struct MsprofCommandHandleParams *params, uint32_t size,
                                 bool pure_cpu)
{
    if (!params || size != sizeof *params)
        return MSPROF_ERROR_CONFIG_INVALID;
    g_autofree char *path = FIELD_TEXT(params->path);
    g_autofree char *parameters = FIELD_TEXT(params->profData);
    return init_parameters(path, parameters, pure_cpu);
}

static int32_t init_aicpu(const struct AicpuStartPara *para, uint32_t size)
{
    if (!para || size != sizeof *para)
        return MSPROF_ERROR;
    np_aicpu_configure(para);
    return MSPROF_ERROR_NONE;
}

int32_t MsprofInit(uint32_t dataType, void *data, uint32_t dataLen)
{
    ENTER(MSPROF_ERROR_NONE);
    if (dataType == MSPROF_CTRL_INIT_AICPU)
        return init_aicpu(data, dataLen);
    NP_CONTROL_SCOPE;
    if (!np_sources_would_yield())
        return MSPROF_ERROR_NONE;
    if (np_environment_has_parameters() || np_sources_attach_only() ||
        dataType == MSPROF_CTRL_INIT_DYNA)
        return np_sources_init(
            &(NpProgramSettings){.pure_cpu = dataType == MSPROF_CTRL_INIT_PURE_CPU});

    switch (dataType) {
    case MSPROF_CTRL_INIT_ACL_JSON:
        return init_acl_json(data, dataLen);
    case MSPROF_CTRL_INIT_GE_OPTIONS:
        return init_ge_options(data, dataLen);
    case MSPROF_CTRL_INIT_HELPER:
    case MSPROF_CTRL_INIT_PURE_CPU:
        return init_params_block(data, dataLen, dataType == MSPROF_CTRL_INIT_PURE_CPU);
    default:
        return MSPROF_ERROR;
    }
}

int32_t MsprofFinalize(void)
{
    ENTER_CONTROL(MSPROF_ERROR_NONE);
    if (np_session_asker(&np_main_session) == NP_ASKED_BY_ACLPROF)
        np_acl_finalize();
    np_sources_finalize();
    return MSPROF_ERROR_NONE;
}

int32_t MsprofRegisterCallback(uint32_t moduleId, ProfCommandHandle handle)
{
    if (!handle)
        return BAD_ARGUMENT;
    ENTER(MSPROF_ERROR_NONE);
    return np_bus_register(moduleId, handle) ? MSPROF_ERROR_NONE : MSPROF_ERROR_MEM_NOT_ENOUGH;
}

int32_t MsprofNotifySetDevice(uint32_t chipId, uint32_t deviceId, bool isOpen)
{
    (void)chipId;
    if (deviceId >= MSPROF_MAX_DEV_NUM)
        return MSPROF_ERROR_NONE;
    if (isOpen && np_in_forked_child())
        np_unrecorded_name();
    ENTER_CONTROL(MSPROF_ERROR_NONE);
    return np_sources_notify_device(deviceId, isOpen);
}

static int32_t start_pure_cpu(const struct MsprofConfig *config)
{
    g_autofree char *path = FIELD_TEXT(config->dumpPath);
    g_autofree char *parameters = FIELD_TEXT(config->sampleConfig);
    return init_parameters(path, parameters, true) ? MSPROF_ERROR : MSPROF_ERROR_NONE;
}

static NpAclConfig acl_config_of(const struct MsprofConfig *config)
{
    return (NpAclConfig){config->profSwitch, np_device_set_of(config->devIdList, config->devNums),
                         config->metrics};
}

static NpSubscriptionTarget subject_of(const struct MsprofConfig *config)
{
    bool by_thread = config->type == NP_SUBSCRIBE_THREAD;
    return (NpSubscriptionTarget){config->type, by_thread ? config->devIdList[0] : config->modelId};
}

static int32_t start_subscription(const struct MsprofConfig *config)
{
    /* The vendor passes the time switch in cacheFlag. */
    NpSubscriptionConfig subscription = {config->cacheFlag, config->metrics, (int *)config->fd};
    return np_subscribe(subject_of(config), &subscription);
}

int32_t MsprofStart(uint32_t dataType, const void *data, uint32_t length)
{
    if (!data || length != sizeof(struct MsprofConfig))
        return MSPROF_ERROR;
    ENTER_CONTROL(MSPROF_ERROR_NONE);
    NpAclConfig config = acl_config_of(data);
    if (dataType <= START_LAST_LISTED) {
        bool due = np_session_asker(&np_main_session) && config.devices & np_devices_open();
        return !due || np_session_start(&np_main_session, config.devices) ? MSPROF_ERROR_NONE
                                                                          : MSPROF_ERROR;
    }
    switch (dataType) {
    case START_PURE_CPU:
        return start_pure_cpu(data);
    case START_ACLPROF:
        return np_acl_start(&config, false);
    case START_SUBSCRIPTION:
        return start_subscription(data);
    default:
        return MSPROF_ERROR;
    }
}

int32_t MsprofStop(uint32_t dataType, const void *data, uint32_t length)
{
    if (!data || length != sizeof(struct MsprofConfig))
        return MSPROF_ERROR;
    ENTER_CONTROL(MSPROF_ERROR_NONE);
    NpAclConfig config = acl_config_of(data);
    if (dataType <= START_LAST_LISTED) {
        while (config.devices)
            np_session_close_device(&np_main_session, np_device_set_take(&config.devices));
        return MSPROF_ERROR_NONE;
    }
    switch (dataType) {
    case START_PURE_CPU:
        if (np_session_asker(&np_main_session) == NP_ASKED_BY_PURE_CPU && !np_main_session.changing)
            np_sources_yield();
        return MSPROF_ERROR_NONE;
    case START_ACLPROF:
        return np_acl_stop(&config);
    case START_SUBSCRIPTION:
        return np_unsubscribe(subject_of(data));
    default:
        return MSPROF_ERROR;
    }
}

/* Behind npuprof_snapshot(), in npuprof/snapshot.h. 1 if a recorder took the request. */
int npuprof_request_snapshot(const char *reason);
int npuprof_request_snapshot(const char *reason)
{
    ENTER(0);
    return np_recorder_request_snapshot(reason);
}

/* These two are for python/npuprof/_steps.py. The first is 1 if a recorder is configured. */
int npuprof_wants_steps(void);
int npuprof_wants_steps(void)
{
    NP_KEEP_ERRNO;
    return np_recorder_is_wanted();
}

void npuprof_note_step(uint64_t optimizer, int64_t duration_ns);
void npuprof_note_step(uint64_t optimizer, int64_t duration_ns)
{
    ENTER();
    np_recorder_note_step(optimizer, duration_ns);
}

int32_t profSetProfCommand(void *command, uint32_t len)
{
    if (!command || len != sizeof(struct MsprofCommandHandle))
        return BAD_ARGUMENT;
    ENTER(MSPROF_ERROR_NONE);
    np_bus_send(command);
    return MSPROF_ERROR_NONE;
}

int32_t MsprofSetConfig(uint32_t configType, const char *config, size_t configLength)
{
    (void)configType, (void)config, (void)configLength;
    return MSPROF_ERROR_NONE;
}

int32_t MsprofSetDeviceIdByGeModelIdx(uint32_t geModelIdx, uint32_t deviceId)
{
    ENTER(MSPROF_ERROR_NONE);
    np_model_map(geModelIdx, deviceId);
    return MSPROF_ERROR_NONE;
}

int32_t MsprofUnsetDeviceIdByGeModelIdx(uint32_t geModelIdx, uint32_t deviceId)
{
    (void)deviceId;
    ENTER(MSPROF_ERROR_NONE);
    np_model_unmap(geModelIdx);
    return MSPROF_ERROR_NONE;
}

char *MsprofGetPath(void)
{
    static _Thread_local char path[PATH_MAX];
    np_session_copy_path(&np_main_session, path, sizeof path);
    return path;
}

bool MsprofCheckOpSwitch(uint32_t type, const char *op, size_t len)
{
    char name[257]; /* The whole list is no longer. */
    if (type != MSPROF_OPTYPE || !op || !len || len >= sizeof name)
        return false;
    ENTER(false);
    memcpy(name, op, len);
    name[len] = '\0';
    return np_session_lists(&np_main_session, "collect.optype", name);
}
