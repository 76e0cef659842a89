/*
 * A consumer's channels on one device, as its chip's plugin chooses them. Their data reaches the
 * consumer as NP_ENTRY_STREAM entries. Tasks share a channel, and it stops with the last of them.
 * Any thread, but one at a time for one task.
 */
#pragma once

#include "collect/consumer.h"
#include "config/settings.h"
#include "plugin/registry.h"

#include <npuprof/channels.h>
#include <npuprof/plugin.h>

typedef struct {
    npuprof_device facts;   /* counter_khz and the cores' MHz fall back on the manifest's. */
    const NpPlugin *plugin; /* Loaded, and valid for good. */
} NpServedDevice;

/* Asks the driver about a logical id, and finds the plugin that serves it. */
gboolean np_device_identify(uint32_t id, const NpSettings *settings, NpServedDevice *device,
                            GError **error);

typedef struct NpDeviceTask NpDeviceTask;

typedef struct {
    NpConsumer *consumer;
    const NpServedDevice *device;    /* Copied. */
    const NpSettings *settings;      /* Must outlive the task. */
    const struct npuprof_pass *pass; /* Selects the plugin's replay table; must outlive the task. */

    /* Optional callbacks. They may come on any thread, and must not call into the task. */
    void *data;
    /* Called before a channel's first data. The argument is valid during the call. */
    void (*opening)(void *data, uint32_t device, const npuprof_channel *channel);
    void (*described)(void *data, const char *key, const char *value);
    /* Tells of missing data, such as a refused channel or a lost device. It is logged already. */
    void (*problem)(void *data, const char *sentence);
} NpDeviceTaskOptions;

/* NULL when the plugin's start fails; nothing is running then. */
NpDeviceTask *np_device_task_start(const NpDeviceTaskOptions *options, GError **error);

/* Returns when what the device has produced so far is in the pool. Late channels that have appeared
 * are started. */
void np_device_task_flush(NpDeviceTask *task);

/* Flushes and stops the channels. Their last data is in the pool when this returns. */
void np_device_task_stop(NpDeviceTask *task);

/* The plugin's view, for write_instr. Valid until the task is freed. */
npuprof_task *np_device_task_view(NpDeviceTask *task);

/* Stops the task if it still runs, and frees it. */
void np_device_task_free(NpDeviceTask *task);
