/* One device's streams, read without the host's. Private to the analysis; one thread each. */
#pragma once

#include "analysis/batches.h"
#include "analysis/key-index.h"
#include "analysis/links.h"
#include "analysis/record-clock.h"
#include "base/clock.h"
#include "plugin/registry.h"

/* What the clocks of the host and a device may differ by, when they have just been read. */
#define NP_ANCHOR_ERROR_NS (10 * NP_NS_PER_MS)

typedef struct {
    int64_t time_ns;
    npuprof_keypoint point;
    uint32_t stream;
    uint32_t task;
} NpKeypoint;

/* A kind of task as the device names it. Until the join, NpTask.info is the number of one. */
typedef struct {
    const char *name;
    uint64_t task_class; /* npuprof_task_class */
    NpName name_in_profile;
} NpDeviceType;

typedef struct {
    NpDevice *device;
    const NpPlugin *plugin;
    const npuprof_traits *traits;
    bool wide_stream_ids;
    NpRecordClock clock;
    NpStream *stream;          /* The one being read. */
    bool after_loss;           /* Set at damage and gaps, for a visitor to reset. */
    uint64_t long_loss_offset; /* Where several records were last lost at once. */
    NpStream *task_log;        /* These two may be NULL. */
    NpStream *counter_log;
    NpSpan logged;     /* A task that lies within it must be in the task log. */
    NpSpan lost_edges; /* From the last edge before the log's losses to the first one after them. */
    bool counters_asked;
    bool lost_flips; /* Their stream is not whole. */

    NpRowSet types;   /* NpDeviceType */
    NpKeyIndex index; /* Of the tasks, while the device is being read. */
    NpBatches batches;
    GArray *keypoints;     /* NpKeypoint, by time. */
    NpLinks *block_counts; /* (stream, task) to the count, with the mix ratio in the high half. */
} NpDeviceReader;

/* Returns NULL, or why the event's record is damaged. */
typedef const char *NpEventVisitor(const npuprof_event *event, void *user);

/* device.c */
NpDeviceReader np_device_reader(NpDevice *device, const NpPlugin *plugin, bool wide_stream_ids);
void np_device_reader_clear(NpDeviceReader *reader);
void np_device_read(NpDeviceReader *reader);

/* The last execution with that key to start by that time, or NP_NONE. */
uint32_t np_device_find_task(const NpDeviceReader *reader, NpTaskKey key, int64_t time_ns);

/* events.c. Decodes every stream of a role, and accounts for damage and gaps. Returns the last. */
NpStream *np_device_decode(NpDeviceReader *reader, npuprof_stream_role role, NpEventVisitor *visit,
                           void *user);

/* task-log.c */
void np_device_read_tasks(NpDeviceReader *reader);

/* "task 5 of stream 2", for messages. The caller frees it. */
char *np_task_label(uint32_t stream, uint32_t task);

/* counters.c */
void np_device_read_counters(NpDeviceReader *reader);
void np_counters_free(NpCounters *counters);

/* iterations.c */
void np_device_find_iterations(NpDevice *device, const GArray *keypoints);
void np_marks_add_device_times(GArray *marks, uint32_t device, const GArray *keypoints);
