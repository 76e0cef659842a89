/* The chips that can be simulated, as data. */
#pragma once

#include <npuprof/sim/kernel.h>

typedef enum {
    SIM_LOG_HWTS,
    SIM_LOG_STARS,
    SIM_LOG_STARS_V6, /* 32-bit task ids that are unique on the device, ten counters. */
} SimLogFormat;

typedef enum {
    SIM_TASK_KERNEL,
    SIM_TASK_AICPU,
    SIM_TASK_COPY,
    SIM_TASK_EVENT_RECORD,
    SIM_TASK_EVENT_WAIT,
    SIM_TASK_NOTIFY_RECORD,
    SIM_TASK_NOTIFY_WAIT,
    SIM_TASK_MODEL_EXECUTE,
    SIM_TASK_KEYPOINT,
    SIM_TASK_MAINTENANCE,
    SIM_TASK_FLIP,
    SIM_TASK_CCU,
    SIM_TASK_CONDITION,
    SIM_TASK_KIND_COUNT,
} SimTaskKind;

typedef struct {
    uint8_t first, last;
    uint32_t since_api; /* Older drivers do not list them. */
} SimChannelRange;

/* Lists of events end at the first 0. */
typedef struct {
    uint16_t busy[NPUPROF_SIM_PIPE_COUNT][4];
    uint16_t rare[6]; /* Misses and evictions. */
} SimEvents;

typedef struct {
    uint8_t chip_id, architecture;
    uint32_t counter_khz;
    SimLogFormat log;
    bool split_cores; /* Cube and vector cores run kernels apart. */
    bool wide_ids;    /* Mixed kernels exchange their stream and task words. */
    bool host_pull;
    bool knows_soc_string;
    bool has_qos, has_ccu;
    uint8_t low_power_kinds; /* On their channel: none, the core clock, or two voltages too. */
    bool ai_cpu_on_track; /* The scheduler's track has the AI CPU's tasks, and the log does not. */
    uint8_t first_vector_core; /* Its number in sampled counters. */
    uint8_t cache_slices; /* Of the LLC, as the vendor's analyzer counts them. 0: the usual four. */
    const SimEvents *events;
    const SimChannelRange *channels; /* Ascending, to a range that starts at 0. */
} SimFamily;

typedef struct {
    const char *patterns; /* Separated by spaces. */
    const SimFamily *family;
    uint8_t bin;
    uint32_t cube_cores, vector_cores, mhz;
} SimPart;

/* NULL for what cannot be simulated. */
const SimPart *sim_part_named(const char *soc);

/* The first part of a chip, and a SoC string for it that the caller frees. */
const SimPart *sim_part_of_chip(unsigned chip_id, char **soc);
