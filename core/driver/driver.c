#include "driver/driver.h"

#include "base/error.h"

#include <npuprof/symbols.h>
#include <pthread.h>

#define LIBRARY "libascend_hal.so"

enum {
    VERSION_WITH_OSCILLATORS = 0x071905,
    SOC_STRING_SIZE = 64
};

static const npuprof_symbol symbols[] = {
    NPUPROF_REQUIRED(NpDriver, prof_drv_get_channels),
    NPUPROF_REQUIRED(NpDriver, prof_drv_start),
    NPUPROF_REQUIRED(NpDriver, prof_stop),
    NPUPROF_REQUIRED(NpDriver, prof_channel_read),
    NPUPROF_REQUIRED(NpDriver, prof_channel_poll),
    NPUPROF_REQUIRED(NpDriver, halGetDeviceInfo),
    NPUPROF_REQUIRED(NpDriver, drvGetDevNum),
    NPUPROF_REQUIRED(NpDriver, drvGetDevIDs),
    NPUPROF_OPTIONAL(NpDriver, halProfDataFlush),
    NPUPROF_OPTIONAL(NpDriver, halGetDeviceInfoByBuff),
    NPUPROF_OPTIONAL(NpDriver, halGetSocVersion),
    NPUPROF_OPTIONAL(NpDriver, halGetAPIVersion),
    NPUPROF_OPTIONAL(NpDriver, halGetDeviceSplitMode),
    NPUPROF_OPTIONAL(NpDriver, drvDeviceGetPhyIdByIndex),
    NPUPROF_OPTIONAL(NpDriver, drvDeviceStatus),
    NPUPROF_OPTIONAL(NpDriver, halQueryDevpid),
    NPUPROF_OPTIONAL(NpDriver, halEschedAttachDevice),
    NPUPROF_OPTIONAL(NpDriver, halEschedDettachDevice),
    NPUPROF_OPTIONAL(NpDriver, halEschedCreateGrpEx),
    NPUPROF_OPTIONAL(NpDriver, halEschedSubscribeEvent),
    NPUPROF_OPTIONAL(NpDriver, halEschedQueryInfo),
    NPUPROF_OPTIONAL(NpDriver, halEschedWaitEvent),
    NPUPROF_OPTIONAL(NpDriver, npuprof_sim_label),
};

static const struct {
    int result;
    const char *text;
} results[] = {
    {PROF_STOPPED_ALREADY, "the channel is off"},
    {PROF_NOT_SUPPORT, "not supported"},
    {DRV_ERROR_NOT_SUPPORT, "not supported"},
    {PROF_NOT_ENOUGH_SUB_CHANNEL_RESOURCE, "busy; another profiler may hold it"},
    {PROF_VF_SUB_RESOURCE_FULL, "busy; another profiler may hold it"},
    {DRV_ERROR_RESOURCE_OCCUPIED, "the device is occupied"},
    {DRV_ERROR_NO_DEVICE, "no such device"},
    {DRV_ERROR_INVALID_DEVICE, "no such device"},
    {DRV_ERROR_INVALID_VALUE, "invalid value"},
    {DRV_ERROR_WAIT_TIMEOUT, "the device did not answer"},
    {DRV_ERROR_STATUS_FAIL, "the channel is in use in this process"},
    {PROF_NOT_BOUND, "the process is not bound to the device"},
    {PROF_INSTR_DATA_LOST, "the device lost trace data"},
};

static NpDriver driver;
static char *failure;

static void open_driver(void)
{
    void *library = dlopen(LIBRARY, RTLD_LAZY | RTLD_NODELETE);
    if (!library) {
        failure = g_strdup_printf("no Ascend driver (%s)", dlerror());
        return;
    }
    const char *missing = npuprof_symbols_resolve(library, symbols, G_N_ELEMENTS(symbols), &driver);
    if (missing)
        failure = g_strdup_printf("the driver's " LIBRARY " lacks %s", missing);
}

const NpDriver *np_driver(GError **error)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, open_driver);
    if (!failure)
        return &driver;
    if (error)
        np_fail(error, NP_ERROR_UNSUPPORTED, "%s", failure);
    return NULL;
}

uint32_t np_driver_version(void)
{
    int version = 0;
    gboolean known =
        np_driver(NULL) && driver.halGetAPIVersion && driver.halGetAPIVersion(&version) == 0;
    return known ? (uint32_t)version : 0;
}

const char *np_driver_simulation(void)
{
    return np_driver(NULL) && driver.npuprof_sim_label ? driver.npuprof_sim_label() : NULL;
}

uint32_t np_driver_devices(uint32_t ids[PROF_DEVICE_MAX])
{
    uint32_t count = 0;
    if (!np_driver(NULL) || driver.drvGetDevNum(&count) != 0 || count == 0)
        return 0;
    count = MIN(count, PROF_DEVICE_MAX);
    return driver.drvGetDevIDs(ids, count) == 0 ? count : 0;
}

int64_t np_driver_query(uint32_t device, int32_t module, int32_t info)
{
    int64_t value = 0;
    gboolean known = np_driver(NULL) && driver.halGetDeviceInfo(device, module, info, &value) == 0;
    return known ? value : 0;
}

int np_driver_query_buffer(uint32_t device, int32_t module, int32_t info, void *buffer,
                           int32_t size)
{
    if (!np_driver(NULL) || !driver.halGetDeviceInfoByBuff)
        return DRV_ERROR_NOT_SUPPORT;
    return driver.halGetDeviceInfoByBuff(device, module, info, buffer, &size);
}

uint32_t np_driver_current_mhz(uint32_t device)
{
    int32_t mhz = 0;
    int result = np_driver_query_buffer(device, MODULE_TYPE_AICORE, INFO_TYPE_CURRENT_FREQ, &mhz,
                                        sizeof mhz);
    return result == 0 && mhz > 0 ? (uint32_t)mhz : 0;
}

static uint32_t query_count(uint32_t device, int32_t module, int32_t info)
{
    int64_t value = np_driver_query(device, module, info);
    return value > 0 && value <= UINT32_MAX ? (uint32_t)value : 0;
}

static uint32_t query_oscillator(uint32_t device, int32_t info)
{
    if (np_driver_version() < VERSION_WITH_OSCILLATORS)
        return 0;
    return query_count(device, MODULE_TYPE_SYSTEM, info);
}

uint32_t np_driver_host_counter_khz(void)
{
    uint32_t ids[PROF_DEVICE_MAX];
    return np_driver_devices(ids) ? query_oscillator(ids[0], INFO_TYPE_HOST_OSC_FREQUE) : 0;
}

static const char *soc_string(uint32_t device)
{
    char soc[SOC_STRING_SIZE] = "";
    if (!driver.halGetSocVersion || driver.halGetSocVersion(device, soc, sizeof soc - 1) != 0)
        return "";
    return g_intern_string(soc);
}

gboolean np_driver_describe(uint32_t device, npuprof_device *facts, GError **error)
{
    if (!np_driver(error))
        return FALSE;
    int64_t version = 0;
    int result = driver.halGetDeviceInfo(device, MODULE_TYPE_SYSTEM, INFO_TYPE_VERSION, &version);
    if (result != 0)
        return np_fail(error, NP_ERROR_FAILED, "the driver cannot name its chip: %s (%d)",
                       np_driver_strerror(result), result);

    uint32_t split = 0;
    if (driver.halGetDeviceSplitMode && driver.halGetDeviceSplitMode(device, &split) != 0)
        split = 0;
    *facts = (npuprof_device){
        .size = sizeof *facts,
        .id = device,
        .chip_id = (version >> 8) & 0xff,
        .bin = version & 0xff,
        .soc = soc_string(device),
        .driver_version = np_driver_version(),
        .split = split != 0,
        .cube_cores = query_count(device, MODULE_TYPE_AICORE, INFO_TYPE_CORE_NUM),
        .vector_cores = query_count(device, MODULE_TYPE_VECTOR_CORE, INFO_TYPE_CORE_NUM),
        .cube_mhz = query_count(device, MODULE_TYPE_AICORE, INFO_TYPE_FREQUE),
        .vector_mhz = query_count(device, MODULE_TYPE_VECTOR_CORE, INFO_TYPE_FREQUE),
        .counter_khz = query_oscillator(device, INFO_TYPE_DEV_OSC_FREQUE),
        .host_counter_khz = np_driver_host_counter_khz(),
    };
    return TRUE;
}

gboolean np_driver_channels(uint32_t device, bool listed[PROF_CHANNEL_MAX], GError **error)
{
    memset(listed, 0, PROF_CHANNEL_MAX * sizeof *listed);
    if (!np_driver(error))
        return FALSE;
    struct channel_list list = {0};
    int result = driver.prof_drv_get_channels(device, &list);
    if (result != 0)
        return np_fail(error, NP_ERROR_FAILED, "the driver cannot list its channels: %s (%d)",
                       np_driver_strerror(result), result);
    for (uint32_t i = 0; i < MIN(list.channel_num, PROF_CHANNEL_MAX); i++)
        if (list.channel[i].channel_id < PROF_CHANNEL_MAX)
            listed[list.channel[i].channel_id] = true;
    return TRUE;
}

const char *np_driver_strerror(int result)
{
    for (size_t i = 0; i < G_N_ELEMENTS(results); i++)
        if (results[i].result == result)
            return results[i].text;
    return "driver error";
}
