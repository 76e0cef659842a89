/*
 * Helpers for a channel task. A chip lists its channels as rows, in starting order; those that
 * chips have in common are declared here, with the settings that turn them on.
 */
#ifndef NPUPROF_CHIP_ROWS_H
#define NPUPROF_CHIP_ROWS_H

#include <npuprof/bytes.h>
#include <npuprof/channels.h>
#include <npuprof/decoder.h>
#include <npuprof/hal.h>
#include <npuprof/metrics.h>
#include <npuprof/plugin.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A channel that is about to start. `channel` points to the other members. */
typedef struct npuprof_start {
    npuprof_channel channel;
    uint8_t block[PROF_USER_DATA_MAX]; /* The start block. It is all zeros at first. */
    char name[64];
} npuprof_start;

typedef struct npuprof_row {
    npuprof_channel channel; /* The values that a start of this channel begins with. */
    /* Completes the start from the settings. False when the channel is not wanted. */
    bool (*prepare)(npuprof_task *task, npuprof_start *start);
    uint32_t count; /* How many ids the row stands for, from channel.id up, if several. */
    /* What the user is told to be missing when the driver lacks the channel; or NULL. */
    const char *provides;
} npuprof_row;

/* The descriptor's init. It keeps the services, through which the rows read the manifest. */
const char *npuprof_chip_init(const npuprof_services *given);

/* `rows` ends with NULL. A channel that fails does not cost the others, so this returns NULL. */
const char *npuprof_rows_start(npuprof_task *task, const npuprof_row *const *rows);
/*
 * Like npuprof_rows_start, but it fails at the first wanted channel that does not start. The caller
 * stops the rest.
 */
const char *npuprof_rows_start_all(npuprof_task *task, const npuprof_row *const *rows);
void npuprof_rows_stop(npuprof_task *task, const npuprof_row *const *rows);

/* Defines `const npuprof_channel_ops name` for an array of rows. */
#define NPUPROF_DEFINE_CHANNEL_OPS(name, rows)                                                     \
    static const char *name##_start(npuprof_task *task)                                            \
    {                                                                                              \
        return npuprof_rows_start(task, rows);                                                     \
    }                                                                                              \
    static void name##_stop(npuprof_task *task)                                                    \
    {                                                                                              \
        npuprof_rows_stop(task, rows);                                                             \
    }                                                                                              \
    const npuprof_channel_ops name = {sizeof(npuprof_channel_ops), name##_start, name##_stop, NULL}

/* Read a setting, from a `prepare` function. One that does not exist reads as "", off and 0. */
const char *npuprof_setting(npuprof_task *task, const char *key);
bool npuprof_setting_is(npuprof_task *task, const char *key, const char *value);
bool npuprof_setting_on(npuprof_task *task, const char *key); /* False for "off", "0" and "". */
uint32_t npuprof_setting_number(npuprof_task *task, const char *key);

/* A value of the manifest for the task's part, or NULL. */
const char *npuprof_manifest(const npuprof_task *task, const char *section, const char *key);

/* 1 when collection starts later than the program, as a block's `tag` wants it; else 0. */
uint32_t npuprof_late_tag(npuprof_task *task);

/* Appends a u32 to the block. */
void npuprof_block_add(npuprof_start *start, uint32_t value);

/* The first driver versions with a feature. */
enum {
    NPUPROF_DRIVER_DEVICE_PROCESSES = 0x072316, /* Channels 143 to 145. */
    NPUPROF_DRIVER_FAST_AICPU = 0x072419,
    NPUPROF_DRIVER_LOSS_REPORTS = 0x07241a, /* Also the SMMU's DFX register. */
};

/*
 * The scheduler: collect.task_time, task_block, task_tsfw, scheduler_reports, training_trace and
 * aicpu. The number beside a row, here and below, is its channel's id.
 */

extern const npuprof_row npuprof_row_stars_task_log; /* 50 */
extern const npuprof_row npuprof_row_track;          /* 44 */
extern const npuprof_row npuprof_row_second_track;   /* 49 */
extern const npuprof_row npuprof_row_training_trace; /* 46 */
/* Channels 143 and 144. They also start from the task_time level in [host] aicpu_channel_from. */
extern const npuprof_row npuprof_row_aicpu;

/* The `prepare` functions of those rows, for a row with another record size or period. */
bool npuprof_prepare_stars_task_log(npuprof_task *task, npuprof_start *start);
bool npuprof_prepare_track(npuprof_task *task, npuprof_start *start);
bool npuprof_prepare_second_track(npuprof_task *task, npuprof_start *start);
bool npuprof_prepare_aicpu(npuprof_task *task, npuprof_start *start);

/* Core counters: collect.ai_core, aic_metrics, aic_mode and aic_freq. */

typedef struct npuprof_event_list {
    uint32_t events[NPUPROF_MAX_COUNTERS];
    uint32_t count;
} npuprof_event_list;

/* Whether counters are on, and taken in this way. */
bool npuprof_counters_wanted(npuprof_task *task, bool sampled);
uint32_t npuprof_sampling_period_ms(npuprof_task *task);

/*
 * Looks the chosen group up in the manifest's [events], or reads "Custom:" events, and describes
 * the result for the capture. False, having told the user why, when the chip cannot count it.
 */
bool npuprof_choose_events(npuprof_task *task, uint32_t slots, npuprof_event_list *cube,
                           npuprof_event_list *vector);

/* One bit for each core, up to 32; all of them when the driver gives no number. */
uint32_t npuprof_core_mask(uint32_t cores);

/* Appends the part of a STARS counter block for one kind of core. */
void npuprof_block_add_core_part(npuprof_start *start, uint32_t type, uint32_t period_ms,
                                 uint32_t cores, const npuprof_event_list *list, uint32_t slots);

/* Prepares channel 53 or 54 of a STARS chip with `slots` events for each kind of core. */
bool npuprof_prepare_stars_counters(npuprof_task *task, npuprof_start *start, uint32_t slots,
                                    uint32_t block_size);

extern const npuprof_row npuprof_row_stars_counters; /* 53 and 54, with 8 slots */
extern const npuprof_row npuprof_row_frequency;      /* 132 */
bool npuprof_prepare_frequency(npuprof_task *task, npuprof_start *start);

/* The L2 cache: collect.l2 and npu_events, with the manifest's [l2] events. */

extern const npuprof_row npuprof_row_l2; /* 47 */
/* Channel 134 if the driver lists it, else 47. It needs [l2] smmu_events; noc is optional. */
extern const npuprof_row npuprof_row_soc_counters, npuprof_row_l2_unless_soc_counters;

/* System samplers. Each has a switch and a rate in the settings. */

typedef enum npuprof_sampler {
    NPUPROF_SAMPLER_MEMORY,       /* collect.sys_hardware_mem */
    NPUPROF_SAMPLER_IO,           /* collect.sys_io_profiling */
    NPUPROF_SAMPLER_INTERCONNECT, /* collect.sys_interconnection_profiling */
    NPUPROF_SAMPLER_DVPP,         /* collect.dvpp_profiling */
    NPUPROF_SAMPLER_CPU,          /* collect.sys_cpu_profiling */
    NPUPROF_SAMPLER_SYSTEM,       /* collect.sys_profiling */
    NPUPROF_SAMPLER_PROCESSES,    /* collect.sys_pid_profiling */
    NPUPROF_SAMPLER_POWER,        /* collect.sys_lp */
} npuprof_sampler;

/* A sampler's period; 0 when it is off. */
uint32_t npuprof_sampler_period_us(npuprof_task *task, npuprof_sampler sampler);

/* Gives the channel the sampler's period. False when that is off. */
bool npuprof_prepare_sampler(npuprof_task *task, npuprof_start *start, npuprof_sampler sampler);

/* Fills channel 52's block of 56 bytes, with periods in `unit_us`. False when all is off. */
bool npuprof_fill_soc_samplers(npuprof_task *task, npuprof_start *start, uint32_t unit_us);

/*
 * Appends the 28 bytes that choose the memory's QoS streams: those of collect.sys_mem_serviceflow,
 * else the driver's first ones.
 */
void npuprof_add_qos_streams(npuprof_task *task, npuprof_start *start, uint32_t period);

extern const npuprof_row npuprof_row_qos;           /* 133 */
extern const npuprof_row npuprof_row_ddr;           /* 7 */
extern const npuprof_row npuprof_row_hbm;           /* 1 */
extern const npuprof_row npuprof_row_llc;           /* 8 */
extern const npuprof_row npuprof_row_dvpp;          /* 6 */
extern const npuprof_row npuprof_row_dvpp_engines;  /* 135 to 141 */
extern const npuprof_row npuprof_row_nic;           /* 4 */
extern const npuprof_row npuprof_row_pcie;          /* 3 */
extern const npuprof_row npuprof_row_hccs;          /* 9 */
extern const npuprof_row npuprof_row_roce;          /* 129 */
extern const npuprof_row npuprof_row_app_memory;    /* 130 */
extern const npuprof_row npuprof_row_device_memory; /* 131 */
extern const npuprof_row npuprof_row_module_memory; /* 142 */
extern const npuprof_row npuprof_row_scheduler_cpu; /* 10 */
extern const npuprof_row npuprof_row_device_system; /* 145 */

#ifdef __cplusplus
}
#endif

#endif
