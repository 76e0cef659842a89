#include "analysis/rules/task-types.h"

#include <npuprof/compat/prof_records.h>
#include <string.h>

#define KERNEL_PREFIX "KERNEL"
#define CORE_KERNEL (NP_TYPE_COMPUTES | NP_TYPE_AI_CORE)

static const struct {
    const char *name;
    uint32_t usual_number;
    NpTaskType type;
} types[] = {
    {"KERNEL_AICORE", 0, {CORE_KERNEL, MSPROF_GE_TASK_TYPE_AI_CORE}},
    {"KERNEL_AIVEC", 66, {CORE_KERNEL, MSPROF_GE_TASK_TYPE_AIV}},
    {"KERNEL_SIMT", NP_NONE, {CORE_KERNEL | NP_TYPE_SIMT, MSPROF_GE_TASK_TYPE_AIV}},
    {"KERNEL_MIX_AIC", 108, {CORE_KERNEL, MSPROF_GE_TASK_TYPE_MIX_AIC}},
    {"KERNEL_MIX_AIV", 109, {CORE_KERNEL, MSPROF_GE_TASK_TYPE_MIX_AIV}},
    {"KERNEL_AICPU", 1, {NP_TYPE_COMPUTES | NP_TYPE_AI_CPU, MSPROF_GE_TASK_TYPE_AI_CPU}},
    {"STARS_COMMON", 50, {NP_TYPE_COMPUTES, NP_NONE}},
    {"FFTS_PLUS", 52, {NP_TYPE_COMPUTES | NP_TYPE_SUBTASKS, NP_NONE}},
    {"MEMCPY_ASYNC", 5, {NP_TYPE_COPY, NP_NONE}},
    {"EVENT_RECORD", 2, {0, NP_NONE}},
    {"EVENT_WAIT", 3, {NP_TYPE_EVENT_WAIT, NP_NONE}},
    {"NOTIFY_RECORD", 15, {0, NP_NONE}},
    {"NOTIFY_WAIT", 14, {NP_TYPE_NOTIFY_WAIT, NP_NONE}},
    {"MODEL_EXECUTE", 13, {NP_TYPE_REPLAYS, NP_NONE}},
    {"PROFILER_TRACE_EX", 26, {0, NP_NONE}},
    {"PROFILING_ENABLE", 64, {NP_TYPE_PROFILER, NP_NONE}},
    {"PROFILING_DISABLE", 65, {NP_TYPE_PROFILER, NP_NONE}},
    {"FLIP_TASK", 98, {NP_TYPE_FLIP, NP_NONE}},
    {"MAINTENANCE", 6, {NP_TYPE_MAINTENANCE, NP_NONE}},
};

#define TYPE_COUNT (sizeof types / sizeof *types)

NpTaskType np_task_type(const char *name)
{
    NpTaskType type = {0, NP_NONE};
    for (size_t i = 0; i < TYPE_COUNT; i++)
        if (strcmp(name, types[i].name) == 0)
            type = types[i].type;
    if (strncmp(name, KERNEL_PREFIX, strlen(KERNEL_PREFIX)) == 0)
        type.traits |= NP_TYPE_KERNEL | NP_TYPE_COMPUTES;
    return type;
}

const char *np_task_type_default_name(uint32_t number)
{
    for (size_t i = 0; i < TYPE_COUNT && number != NP_NONE; i++)
        if (types[i].usual_number == number)
            return types[i].name;
    return NULL;
}
