/* Reads one device's tasks with their counters, without the host's records, and makes batches. */
#pragma once

#include "analysis/device/event-queue.h"
#include "analysis/device/outline.h"
#include "analysis/flips.h"

typedef struct {
    const NpDeviceOutline *outline;
    NpTaskLog *log;            /* The main log, which has the tasks with counters. */
    GPtrArray *logs;           /* NpTaskLog: the main one and any others. */
    NpCounterReader *counters; /* NULL until the first batch, or if they are not read. */
    NpEventQueue *ai_cpu_kernels;
    NpBatchCounter batch_counter;
    GPtrArray *batches; /* NpDeviceBatch: those whose tasks may yet get counters or subtasks. */
    int64_t until_ns;   /* The end of the last batch that was made. */
} NpTaskReader;

NpTaskReader *np_task_reader_new(const NpDeviceOutline *outline, const NpPass *pass,
                                 NpNames *names);
void np_task_reader_free(NpTaskReader *reader);

/* The next NpDeviceBatch, or NULL after the one that lasts until NP_END_OF_TIME. */
void *np_task_reader_next(void *self);

/* Once reading has stopped: tells the capture's account what the device's records lack. */
void np_task_reader_account(NpTaskReader *reader);
