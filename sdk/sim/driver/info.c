/* The driver's answers about devices. */
#include "machine.h"

enum {
    QUERY_LATENCY_NS = 4000,
    SOC_NAME_SIZE = 32,
    MODULE_TYPE_LAST = MODULE_TYPE_VECTOR_CORE,
};

#define QUERY(module, info) ((module) << 16 | (info))

const char *npuprof_sim_label(void)
{
    return "npuprof simulator";
}

int drvGetDevNum(uint32_t *count)
{
    if (!count)
        return DRV_ERROR_INVALID_VALUE;
    SIM_LOCK_SCOPE();
    *count = sim_machine.device_count;
    return PROF_OK;
}

int drvGetDevIDs(uint32_t *ids, uint32_t capacity)
{
    if (!ids)
        return DRV_ERROR_INVALID_VALUE;
    SIM_LOCK_SCOPE();
    for (uint32_t i = 0; i < MIN(capacity, sim_machine.device_count); i++)
        ids[i] = sim_machine.devices[i].id;
    return PROF_OK;
}

int drvDeviceGetPhyIdByIndex(uint32_t logical, uint32_t *physical)
{
    SIM_LOCK_SCOPE();
    const SimDevice *device = sim_device(logical);
    if (!device || !physical)
        return DRV_ERROR_INVALID_VALUE;
    *physical = device->physical_id;
    return PROF_OK;
}

int drvDeviceGetIndexByPhyId(uint32_t physical, uint32_t *logical)
{
    SIM_LOCK_SCOPE();
    for (uint32_t i = 0; logical && i < sim_machine.device_count; i++) {
        if (sim_machine.devices[i].physical_id == physical) {
            *logical = sim_machine.devices[i].id;
            return PROF_OK;
        }
    }
    return DRV_ERROR_INVALID_VALUE;
}

int drvDeviceStatus(uint32_t device_id, uint32_t *status)
{
    SIM_LOCK_SCOPE();
    const SimDevice *device = sim_device(device_id);
    if (!device || !status)
        return DRV_ERROR_INVALID_VALUE;
    *status = device->lost ? DRV_STATUS_LINK_LOST : DRV_STATUS_WORK;
    return PROF_OK;
}

int drvGetPlatformInfo(uint32_t *side)
{
    if (!side)
        return DRV_ERROR_INVALID_VALUE;
    *side = 1;
    return PROF_OK;
}

int halGetAPIVersion(int *version)
{
    if (!version)
        return DRV_ERROR_INVALID_VALUE;
    SIM_LOCK_SCOPE();
    *version = sim_machine.api_version;
    return PROF_OK;
}

/* A round trip, with the clock read at its far end. */
static uint64_t ask_device_for_time(void)
{
    sim_fix_epoch();
    uint64_t asked = sim_now();
    while (sim_now() < asked + QUERY_LATENCY_NS)
        continue;
    return asked + QUERY_LATENCY_NS / 2;
}

/* Each answer is -1 where it is not known. */
static int64_t required_answer(const SimDevice *device, int query)
{
    const npuprof_sim_part *part = &sim_machine.part;
    if (query == QUERY(MODULE_TYPE_SYSTEM, INFO_TYPE_VERSION))
        return sim_machine.chip->architecture << 16 | sim_machine.chip->chip_id << 8 | part->bin;
    if (query == QUERY(MODULE_TYPE_SYSTEM, INFO_TYPE_SYS_COUNT))
        return sim_ticks(device, ask_device_for_time());
    return -1;
}

static int64_t optional_answer(const SimDevice *device, int query)
{
    const npuprof_sim_part *part = &sim_machine.part;
    const struct {
        int query;
        int64_t value;
    } answers[] = {
        {QUERY(MODULE_TYPE_SYSTEM, INFO_TYPE_ENV), 3},
        {QUERY(MODULE_TYPE_SYSTEM, INFO_TYPE_DEV_OSC_FREQUE), sim_machine.counter_khz},
        {QUERY(MODULE_TYPE_AICPU, INFO_TYPE_CORE_NUM), 6},
        {QUERY(MODULE_TYPE_AICPU, INFO_TYPE_OCCUPY), 252},
        {QUERY(MODULE_TYPE_AICPU, INFO_TYPE_ID), 2},
        {QUERY(MODULE_TYPE_CCPU, INFO_TYPE_CORE_NUM), 1},
        {QUERY(MODULE_TYPE_CCPU, INFO_TYPE_ID), 0x41d05},
        {QUERY(MODULE_TYPE_CCPU, INFO_TYPE_ENDIAN), 1},
        {QUERY(MODULE_TYPE_AICORE, INFO_TYPE_CORE_NUM), part->cube_cores},
        {QUERY(MODULE_TYPE_AICORE, INFO_TYPE_ID), 0},
        {QUERY(MODULE_TYPE_AICORE, INFO_TYPE_FREQUE), part->mhz},
        {QUERY(MODULE_TYPE_TSCPU, INFO_TYPE_CORE_NUM), 0},
        {QUERY(MODULE_TYPE_VECTOR_CORE, INFO_TYPE_CORE_NUM), part->vector_cores},
        {QUERY(MODULE_TYPE_VECTOR_CORE, INFO_TYPE_FREQUE), part->mhz},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(answers); i++)
        if (answers[i].query == query)
            return answers[i].value;
    if (query == QUERY(MODULE_TYPE_SYSTEM, INFO_TYPE_MONOTONIC_RAW))
        return sim_device_monotonic(device, ask_device_for_time());
    if (query == QUERY(MODULE_TYPE_SYSTEM, INFO_TYPE_HOST_OSC_FREQUE) && sim_machine.host_counter)
        return sim_host_counter_khz();
    return -1;
}

static int check_optional_query(const SimDevice *device, const void *answer)
{
    int result = PROF_OK;
    if (!device || !answer)
        return DRV_ERROR_INVALID_VALUE;
    sim_fault_locked("query", device->id, SIM_ANY, &result);
    return result;
}

int halGetDeviceInfo(uint32_t device_id, int32_t module, int32_t info, int64_t *value)
{
    SIM_LOCK_SCOPE();
    const SimDevice *device = sim_device(device_id);
    if (!device || !value || module < 0 || module > MODULE_TYPE_LAST)
        return DRV_ERROR_INVALID_VALUE;
    if (device->lost)
        return DRV_ERROR_WAIT_TIMEOUT;
    int64_t answer = required_answer(device, QUERY(module, info));
    if (answer < 0) {
        int result = check_optional_query(device, value);
        if (result != PROF_OK)
            return result;
        answer = optional_answer(device, QUERY(module, info));
    }
    if (answer < 0)
        return DRV_ERROR_NOT_SUPPORT;
    *value = answer;
    return PROF_OK;
}

int halGetDeviceInfoByBuff(uint32_t device_id, int32_t module, int32_t info, void *buffer,
                           int32_t *size)
{
    SIM_LOCK_SCOPE();
    const SimDevice *device = sim_device(device_id);
    int result = check_optional_query(device, buffer);
    if (result != PROF_OK)
        return result;
    if (module != MODULE_TYPE_AICORE || info != INFO_TYPE_CURRENT_FREQ)
        return sim_machine.chip->query
                   ? sim_machine.chip->query(module, info, buffer, size ? MAX(*size, 0) : 0)
                   : DRV_ERROR_NOT_SUPPORT;
    if (!size || *size < (int32_t)sizeof device->mhz)
        return DRV_ERROR_INVALID_VALUE;
    *size = sizeof device->mhz;
    memcpy(buffer, &device->mhz, *size);
    return PROF_OK;
}

int halGetChipInfo(uint32_t device_id, halChipInfo *info)
{
    SIM_LOCK_SCOPE();
    int result = check_optional_query(sim_device(device_id), info);
    if (result != PROF_OK)
        return result == DRV_ERROR_INVALID_VALUE ? DRV_ERROR_PARA_ERROR : result;
    /* The type and the name together are the SoC string. The type is its first word. */
    size_t type_size = 1 + strspn(sim_machine.soc + 1, G_CSET_a_2_z);
    *info = (halChipInfo){.version = "V1"};
    g_strlcpy(info->type, sim_machine.soc, MIN(type_size + 1, sizeof info->type));
    g_strlcpy(info->name, sim_machine.soc + type_size, sizeof info->name);
    return PROF_OK;
}

int halGetSocVersion(uint32_t device_id, char *soc, uint32_t size)
{
    SIM_LOCK_SCOPE();
    int result = check_optional_query(sim_device(device_id), size >= SOC_NAME_SIZE ? soc : NULL);
    if (result != PROF_OK)
        return result;
    if (!sim_machine.chip->knows_soc_string)
        return DRV_ERROR_NOT_SUPPORT;
    g_strlcpy(soc, sim_machine.soc, size);
    return PROF_OK;
}

int halGetDeviceSplitMode(uint32_t device_id, uint32_t *mode)
{
    SIM_LOCK_SCOPE();
    int result = check_optional_query(sim_device(device_id), mode);
    if (result == PROF_OK)
        *mode = 0;
    return result;
}
