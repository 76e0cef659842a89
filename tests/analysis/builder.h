/*
 * Writes a made-up 910B capture with one device, record by record. Times are nanoseconds since
 * the start of the capture, on the host and on the device.
 */
#pragma once

#include <npuprof/compat/prof_records.h>

#include "analysis/reading.h"
#include "analysis/rules/task-key.h"

#define BUILDER_START_NS INT64_C(1767225600000000000)

enum {
    NP_LEVEL_RUNTIME = MSPROF_REPORT_RUNTIME_LEVEL,
    NP_LEVEL_COMMUNICATION = MSPROF_REPORT_HCCL_NODE_LEVEL,
    NP_LEVEL_NODE = MSPROF_REPORT_NODE_LEVEL,
    NP_LEVEL_MODEL = MSPROF_REPORT_MODEL_LEVEL,
    NP_LEVEL_ACL = MSPROF_REPORT_ACL_LEVEL,
};
enum {
    TRACK_AICORE = 0,
    TRACK_AICPU = 1,
    TRACK_COPY = 5,
    TRACK_MAINTENANCE = 6,
    TRACK_MODEL_EXECUTE = 13,
    TRACK_NOTIFY_WAIT = 14,
    TRACK_FFTS_PLUS = 52
};
enum {
    TYPE_LAUNCH = 5,
    TYPE_MASTER = 65537,
    TYPE_SLAVE = 65538,
    TYPE_ACL_COPY = 196610,
    TYPE_ACL_NN = 327680
};
enum {
    SLICE_SIZE = 2 << 20
};

typedef struct {
    char *path;
    uint32_t thread;   /* Of the host records that follow. */
    bool is_static;    /* They go to the unaging streams. */
    size_t slice_size; /* A slice ends at the first record beyond it. */
    GHashTable *streams;
    GHashTable *hashes;
    bool types_are_names; /* Otherwise all operators have one type. */
} Builder;

typedef struct {
    uint16_t stream;
    uint16_t task;
} TaskId;

/* `folder` exists. The capture is made inside it. */
Builder builder_open(const char *folder);
/* Closes the files, and returns the capture's path. */
char *builder_close(Builder *builder);

uint64_t builder_hash(Builder *builder, const char *text);

/* A record of the stream "compact.NAME" or "additional.NAME": fill it, from offset 24, at once. */
uint8_t *builder_record(Builder *builder, const char *name, unsigned level, int64_t time);
/* A record of the device's stream, likewise. */
uint8_t *builder_device_record(Builder *builder, const char *name, size_t size);
uint64_t builder_ticks(int64_t time);

void builder_call(Builder *builder, unsigned level, uint32_t type, NpSpan span, uint64_t item);
uint8_t *builder_track(Builder *builder, int64_t time, TaskId id, unsigned type);
/* A node call of 100 ns and what describes it, with `mix_ratio` as a mixed kernel. No track. */
void builder_node(Builder *builder, int64_t time, const char *name, unsigned blocks,
                  unsigned mix_ratio);
/* A node with its track. */
void builder_launch(Builder *builder, int64_t time, TaskId id, const char *name);
void builder_host_flip(Builder *builder, int64_t time, TaskId id, uint16_t count);

void builder_edge(Builder *builder, int64_t time, TaskId id, uint32_t context, bool is_end);
void builder_run(Builder *builder, NpSpan span, TaskId id);
/* Counter slot i holds cycles / (i + 2). A block's record is of the vector side. */
void builder_counters(Builder *builder, NpSpan span, TaskId id, uint32_t context, uint64_t cycles,
                      bool of_block);
void builder_device_flip(Builder *builder, int64_t time, TaskId id, uint16_t count);
void builder_keypoint(Builder *builder, int64_t time, uint16_t point, uint64_t index,
                      uint32_t model);
