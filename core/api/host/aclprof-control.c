/* aclprofInit to aclprofFinalize, and GE's aclgrphProf equivalents. */
#include "api/host/entry.h"
#include "base/log.h"
#include "control/chip.h"
#include "control/runtime.h"
#include "driver/driver.h"
#include "ownership/acl-control.h"
#include "ownership/sources.h"

#include <npuprof/compat/acl/acl_prof.h>

enum {
    PATH_LIMIT = 4096,
    OPTION_MAX = 256
};

struct aclprofConfig {
    NpAclConfig config;
};

static const NpAclConfig *contents(const aclprofConfig *config)
{
    return config ? &config->config : NULL;
}

static bool has_length(const char *text, size_t length)
{
    return text && strnlen(text, length + 1) == length;
}

aclError aclprofInit(const char *path, size_t length)
{
    if (!length || length >= PATH_LIMIT || !has_length(path, length))
        return NP_ACL_INVALID_PARAMETER;
    ENTER_CONTROL(NP_ACL_OK);
    return np_acl_init(path);
}

aclError aclprofFinalize(void)
{
    ENTER_CONTROL(NP_ACL_OK);
    return np_acl_finalize();
}

/* Without a driver any id passes, and collection is host-only. */
static bool add_device(NpDeviceSet *devices, uint32_t id)
{
    uint32_t known[PROF_DEVICE_MAX], logical;
    uint32_t count = np_driver(NULL) ? np_driver_devices(known) : MSPROF_MAX_DEV_NUM;
    if (id >= count || !np_runtime_logical_device(id, &logical) || logical >= MSPROF_MAX_DEV_NUM) {
        np_log("aclprofCreateConfig: there is no device %u", id);
        return false;
    }
    if (*devices & NP_DEVICE_SET(logical)) {
        np_log("aclprofCreateConfig: device %u is listed twice", id);
        return false;
    }
    *devices |= NP_DEVICE_SET(logical);
    return true;
}

static aclprofConfig *new_config(const uint32_t *ids, uint32_t count, uint32_t metrics,
                                 const void *events, uint64_t bits)
{
    NP_KEEP_ERRNO;
    if (events || (count ? !ids : !(bits & ACL_PROF_MSPROFTX)))
        return NULL;
    NpDeviceSet devices = 0;
    for (uint32_t i = 0; i < count && !np_in_forked_child(); i++)
        if (!add_device(&devices, ids[i]))
            return NULL;
    aclprofConfig *config = malloc(sizeof *config);
    if (config)
        config->config = (NpAclConfig){np_acl_implied_bits(bits), devices, metrics};
    return config;
}

aclprofConfig *aclprofCreateConfig(uint32_t *deviceIdList, uint32_t deviceNums,
                                   aclprofAicoreMetrics aicoreMetrics,
                                   const aclprofAicoreEvents *aicoreEvents, uint64_t dataTypeConfig)
{
    aclprofConfig *config =
        new_config(deviceIdList, deviceNums, aicoreMetrics, aicoreEvents, dataTypeConfig);
    if (config && config->config.bits & PROF_TASK_TIME_MASK)
        config->config.bits |= PROF_TRAINING_TRACE_MASK;
    return config;
}

aclError aclprofDestroyConfig(const aclprofConfig *config)
{
    if (!config)
        return NP_ACL_INVALID_PARAMETER;
    free((void *)config);
    return NP_ACL_OK;
}

aclError aclprofSetConfig(aclprofConfigType type, const char *value, size_t length)
{
    if (length > OPTION_MAX || !has_length(value, length))
        return NP_ACL_INVALID_PARAMETER;
    ENTER_CONTROL(NP_ACL_OK);
    return np_acl_set_config(type, value);
}

aclError aclprofWarmup(const aclprofConfig *config)
{
    if (!config)
        return NP_ACL_INVALID_PARAMETER;
    ENTER_CONTROL(NP_ACL_OK);
    return np_acl_start(contents(config), true);
}

aclError aclprofStart(const aclprofConfig *config)
{
    ENTER_CONTROL(NP_ACL_OK);
    return np_acl_start(contents(config), false);
}

aclError aclprofStop(const aclprofConfig *config)
{
    ENTER_CONTROL(NP_ACL_OK);
    return np_acl_stop(contents(config));
}

aclError aclprofRegisterDeviceCallback(void)
{
    ENTER_CONTROL(NP_ACL_OK);
    np_acl_follow_devices();
    return NP_ACL_OK;
}

/* Callers read this as a C++ object, so it leaves room for two pointers to virtual tables. */
typedef struct {
    const void *unused_table;
    char name[64];
    const void *unused_inner_table;
    char compatibility[16];
    char version[16];
    char component[16];
    char component_version[16];
    char message[128];
} Feature;

static const Feature known_features[] = {
    {NULL, "ATTR", NULL, "1", "2", "all", "all", "Operator attributes can be collected."},
    {NULL, "AICORE_SHAPE", NULL, "1", "1", "all", "all", "Shapes can be collected at level 0."},
    {NULL, "MemoryAccess", NULL, "1", "2", "all", "all", "Memory accesses can be counted."},
};

enum {
    COMMON_FEATURES = 2
};

aclError aclprofGetSupportedFeatures(size_t *count, void **features)
{
    if (!count || !features || *features)
        return NP_ACL_INVALID_PARAMETER;
    *count = COMMON_FEATURES;
    *features = (void *)known_features;
    return NP_ACL_OK;
}

aclError aclprofGetSupportedFeaturesV2(size_t *count, void **features)
{
    aclError code = aclprofGetSupportedFeatures(count, features);
    ENTER_CONTROL(code);
    g_autoptr(NpSettings) settings = code ? NULL : np_settings_load(NULL, NULL);
    g_auto(GStrv) groups = settings ? np_chip_metric_groups(settings) : NULL;
    if (groups &&
        g_strv_contains((const char *const *)groups, known_features[COMMON_FEATURES].name))
        ++*count;
    return code;
}

/* GE declares these in C++, in namespace ge. */
uint32_t ge_init(const char *path, uint32_t length) __asm__("_ZN2ge15aclgrphProfInitEPKcj");
uint32_t ge_finalize(void) __asm__("_ZN2ge19aclgrphProfFinalizeEv");
uint32_t
ge_start(aclprofConfig *config) __asm__("_ZN2ge16aclgrphProfStartEPNS_17aclgrphProfConfigE");
uint32_t ge_stop(aclprofConfig *config) __asm__("_ZN2ge15aclgrphProfStopEPNS_17aclgrphProfConfigE");
uint32_t ge_destroy_config(aclprofConfig *config) __asm__(
    "_ZN2ge24aclgrphProfDestroyConfigEPNS_17aclgrphProfConfigE");
aclprofConfig *
ge_create_config(uint32_t *ids, uint32_t count, uint32_t metrics, void *events,
                 uint64_t bits) __asm__("_ZN2ge23aclgrphProfCreateConfigEPjjNS_"
                                        "22ProfilingAicoreMetricsEPNS_16ProfAicoreEventsEm");

static uint32_t ge_status(aclError code)
{
    return code ? NP_GE_FAILED : 0;
}

uint32_t ge_init(const char *path, uint32_t length)
{
    return ge_status(aclprofInit(path, length));
}

uint32_t ge_finalize(void)
{
    return ge_status(aclprofFinalize());
}

uint32_t ge_start(aclprofConfig *config)
{
    return ge_status(aclprofStart(config));
}

uint32_t ge_stop(aclprofConfig *config)
{
    return ge_status(aclprofStop(config));
}

uint32_t ge_destroy_config(aclprofConfig *config)
{
    return ge_status(aclprofDestroyConfig(config));
}

aclprofConfig *ge_create_config(uint32_t *ids, uint32_t count, uint32_t metrics, void *events,
                                uint64_t bits)
{
    return new_config(ids, count, metrics, events, bits);
}
