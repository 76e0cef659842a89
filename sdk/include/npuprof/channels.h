/*
 * The channel task of a SoC plugin: which driver channels to run, with which start blocks.
 * The core calls the driver, reads the data, and shares a channel between tasks that both want it.
 */
#ifndef NPUPROF_CHANNELS_H
#define NPUPROF_CHANNELS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* What the driver says of a device. A number that it does not give is 0. */
typedef struct npuprof_device {
    size_t size;
    uint32_t id; /* The driver's logical id. */
    uint32_t chip_id;
    uint32_t bin;
    const char *soc; /* "" when the driver has no SoC string. */
    uint32_t driver_version;
    bool split; /* A virtual slice of a device. */
    uint32_t cube_cores, vector_cores;
    uint32_t cube_mhz, vector_mhz; /* The rated clocks. */
    uint32_t counter_khz;
    uint32_t host_counter_khz; /* 0: host times are CLOCK_MONOTONIC_RAW. */
} npuprof_device;

enum {
    /* The driver may list it only later: it is started when it appears. */
    NPUPROF_CHANNEL_LATE = 1 << 0,
    /* halProfDataFlush applies. It is flushed on request and before it stops. */
    NPUPROF_CHANNEL_FLUSH = 1 << 1,
    /* Its records serve this task even when another task started it with another block. */
    NPUPROF_CHANNEL_SHARED = 1 << 2,
    /* Start it without consulting the driver's list. */
    NPUPROF_CHANNEL_UNLISTED = 1 << 3,
    /* Its data goes through write_instr. */
    NPUPROF_CHANNEL_INSTR = 1 << 4,
    /* CANN's system sampler serves it. The core starts that, and saves each file that it sends. */
    NPUPROF_CHANNEL_SYSTEM_SAMPLER = 1 << 5,
    /*
     * Its records are MsprofAdditionalInfo, and those of level 0 list the names that the device has
     * hashed. The core moves these to the capture's dictionary.
     */
    NPUPROF_CHANNEL_NAMES = 1 << 6,
};

/* One driver channel and how to start it. It is copied during `open`. */
typedef struct npuprof_channel {
    uint32_t id;
    uint32_t type; /* PROF_TS_TYPE or PROF_PERIPHERAL_TYPE */
    uint32_t period_ms;
    uint32_t flags;
    const char *name;     /* The name of its stream, such as "stars_soc.data". */
    uint32_t record_size; /* Data is handed on in whole records; 0 where they vary. */
    uint32_t block_size;
    const void *block;
} npuprof_channel;

typedef enum npuprof_open_result {
    NPUPROF_OPENED,  /* Running, or late and awaited. It must be closed. */
    NPUPROF_SKIPPED, /* The driver does not list it, or the settings turn it off. */
    NPUPROF_FAILED,  /* The driver refused. The core has told the user, and counts the loss. */
} npuprof_open_result;

/* One run of the channels on one device, from `start` to `stop`. */
typedef struct npuprof_task {
    size_t size;
    const npuprof_device *device;
    const struct npuprof_pass *pass; /* replay.h; NULL outside kernel replay. */
    void *state;                     /* The plugin may store anything here. */

    /*
     * A setting's canonical text by its key, as "collect.task_time"; NULL if there is none.
     * Asking for a setting during `start` says that this chip serves it: the core names to the
     * user each device option that they chose and that the plugin never asked for.
     */
    const char *(*setting)(struct npuprof_task *task, const char *key);
    bool (*listed)(struct npuprof_task *task, uint32_t channel);
    npuprof_open_result (*open)(struct npuprof_task *task, const npuprof_channel *channel);
    /* Does nothing for a channel that this task has not opened. */
    void (*close)(struct npuprof_task *task, uint32_t channel);
    /* Stores what a decoder needs to know, such as the event list, under a key of sample.json. */
    void (*describe)(struct npuprof_task *task, const char *key, const char *value);
    /* Tells the user that something they asked for will be missing, and why. */
    void (*complain)(struct npuprof_task *task, const char *format, ...)
        __attribute__((format(printf, 2, 3)));
    /* halGetDeviceInfoByBuff for the task's device. Returns NULL, or why it failed. */
    const char *(*query)(struct npuprof_task *task, int32_t module, int32_t info, void *buffer,
                         int32_t size);
} npuprof_task;

struct npuprof_dump; /* replay.h */

typedef struct npuprof_channel_ops {
    size_t size;
    /* Returns NULL; or why it failed, after closing what it opened. `stop` follows only NULL. */
    const char *(*start)(npuprof_task *task);
    void (*stop)(npuprof_task *task);
    /*
     * Optional, for kernel replay: puts an instruction channel's bytes into the dump, in the
     * chip's framing. Returns NULL, or why it failed. It is also called after `stop`, for data that
     * was in flight, so it goes by task->pass and not by task->state.
     */
    const char *(*write_instr)(npuprof_task *task, uint32_t channel, const void *bytes, size_t size,
                               struct npuprof_dump *dump);
} npuprof_channel_ops;

#ifdef __cplusplus
}
#endif

#endif
