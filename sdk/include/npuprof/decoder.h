/*
 * A chip's decoder: the bytes of a device stream, cut anywhere, become batches of typed events.
 * The same decoder reads a capture's files and a running channel.
 */
#ifndef NPUPROF_DECODER_H
#define NPUPROF_DECODER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define NPUPROF_NO_STREAM UINT32_C(65535)
#define NPUPROF_NO_CONTEXT UINT32_MAX
#define NPUPROF_STREAM_DESTROYED 65535 /* The count of a flip that ends its stream. */
#define NPUPROF_MAX_COUNTERS 16

/* Each comment names the member of the event's union. Skip kinds that you do not know. */
typedef enum npuprof_event_kind {
    NPUPROF_EVENT_TASK_START,     /* edge. A subtask is a task with a context. */
    NPUPROF_EVENT_TASK_END,       /* edge */
    NPUPROF_EVENT_TASK_COUNTERS,  /* counters, of one side of a task */
    NPUPROF_EVENT_BLOCK_COUNTERS, /* counters, of one block */
    NPUPROF_EVENT_KEYPOINT,       /* keypoint: a task that only logs the time */
    NPUPROF_EVENT_FLIP,           /* flip: the stream's task ids wrapped, or it was destroyed */
    NPUPROF_EVENT_BLOCK_COUNT,    /* blocks: overrides the count that the host reported */
    NPUPROF_EVENT_FREQUENCY,      /* frequency; no ids. The tick may long predate the capture. */
    NPUPROF_EVENT_AICPU_KERNEL, /* aicpu; the tick is the start. The task log has its edges too. */
    NPUPROF_EVENT_DAMAGE,       /* damage: bytes from `offset` were skipped */
    NPUPROF_EVENT_GAP,          /* gap: records are missing before `offset` */
    /* These three describe a collective that a kernel on the AI CPU expands into tasks. */
    NPUPROF_EVENT_COLLECTIVE,      /* payload: MsprofAicpuHcclOpInfo. The ids are the kernel's. */
    NPUPROF_EVENT_COLLECTIVE_EDGE, /* collective_edge. The ids are the kernel's. */
    NPUPROF_EVENT_COLLECTIVE_TASK, /* payload: MsprofAicpuHcclTaskInfo, at the time of queueing. */
} npuprof_event_kind;

typedef enum npuprof_side {
    NPUPROF_SIDE_CUBE, /* Also the only side of a chip with one kind of core. */
    NPUPROF_SIDE_VECTOR,
    NPUPROF_SIDE_COUNT,
} npuprof_side;

/* A manifest's [cores] may add kinds of core, which take the next numbers. */
#define NPUPROF_MAX_SIDES 4

/* What runs a task, as far as its device record tells. */
typedef enum npuprof_task_class {
    NPUPROF_TASK_OTHER,
    NPUPROF_TASK_AI_CORE, /* Cube, vector or mixed. */
    NPUPROF_TASK_AI_CPU,
    NPUPROF_TASK_PLACEHOLDER, /* A healthy capture may have no host track for it. */
    NPUPROF_TASK_COPY,        /* A DMA engine. */
    NPUPROF_TASK_NOTIFY_WAIT,
    NPUPROF_TASK_CONDITION, /* Waits for a value in memory, as MC2 does for its compute kernel. */
} npuprof_task_class;

typedef struct npuprof_edge {
    const char *type_name; /* The vendor's name, or the number as text. Static, never NULL. */
    uint8_t task_class;    /* npuprof_task_class */
} npuprof_edge;

typedef struct npuprof_counters {
    const void *values; /* counter_slots u64, unaligned; valid only during the delivery. */
    uint64_t cycles;
    uint64_t start_tick; /* The event's tick is the end. Both are 0 where records have no time. */
    uint16_t block, sub_block;
    uint8_t side; /* npuprof_side: the kind of core that counted. */
    uint8_t core;
    bool leading; /* False for the second kind of core in a mixed kernel, and for blocks. */
    bool overflow;
} npuprof_counters;

typedef struct npuprof_keypoint {
    uint64_t index;
    uint64_t model;
    uint16_t point;
} npuprof_keypoint;

typedef struct npuprof_flip {
    uint32_t count;
} npuprof_flip;

typedef struct npuprof_blocks {
    uint16_t count;
    uint16_t mix_ratio;
} npuprof_blocks;

typedef struct npuprof_frequency {
    uint32_t mhz;
} npuprof_frequency;

typedef struct npuprof_aicpu_kernel {
    uint64_t end_tick;
    uint64_t total_ticks; /* From submission until after the run. */
    uint32_t compute_us, copy_us, dispatch_us;
} npuprof_aicpu_kernel;

/* The first or the last task on the collective's main stream. */
typedef struct npuprof_collective_edge {
    uint32_t stream, task;
    bool is_last;
} npuprof_collective_edge;

typedef struct npuprof_damage {
    uint64_t size;
    const char *reason; /* Static text, such as "no valid record". */
} npuprof_damage;

typedef struct npuprof_gap {
    uint32_t records; /* At least this many. Those lost to damage just before are not reported. */
} npuprof_gap;

/* 64 bytes. Ids are decoded: they equal the host's. Unused fields are zero. */
typedef struct npuprof_event {
    uint32_t kind;   /* npuprof_event_kind */
    uint32_t stream; /* NPUPROF_NO_STREAM where the record has none. */
    uint32_t task;
    uint32_t context; /* NPUPROF_NO_CONTEXT for a whole task. */
    uint64_t tick;    /* A value of the device's counter. */
    uint64_t offset;  /* The record's offset, counted over all bytes fed. */
    union {
        npuprof_counters counters;
        npuprof_edge edge;
        npuprof_keypoint keypoint;
        npuprof_flip flip;
        npuprof_blocks blocks;
        npuprof_frequency frequency;
        npuprof_aicpu_kernel aicpu;
        npuprof_damage damage;
        npuprof_gap gap;
        npuprof_collective_edge collective_edge;
        const void *payload; /* Unaligned; valid only during the delivery. */
    };
} npuprof_event;

typedef enum npuprof_stream_role {
    NPUPROF_STREAM_TASK_LOG, /* Task edges. */
    NPUPROF_STREAM_COUNTERS, /* Task-based counters. Sampled ones share the name, not the layout. */
    NPUPROF_STREAM_TRACK,    /* Keypoints, flips and block counts. */
    NPUPROF_STREAM_FREQUENCY,
    NPUPROF_STREAM_AICPU,
} npuprof_stream_role;

/*
 * One stream that the decoder reads. Several may share a role, a name or a channel: a stream with
 * two roles is listed twice, and each role takes only its own kinds of event.
 */
typedef struct npuprof_stream {
    const char *name; /* Its files are NAME.<device>.slice_<k>. */
    uint32_t channel;
    uint32_t role;        /* npuprof_stream_role */
    uint32_t record_size; /* In bytes. */
    const void *format;   /* The plugin may point to anything here. */
} npuprof_stream;

/* The caller's side of one decoding. It outlives the decoder's state. */
typedef struct npuprof_decoding {
    /* Called from inside feed and finish, with events in stream order. */
    void (*deliver)(void *user, const npuprof_event *events, size_t count);
    void *user;
    /* The host reported expand_stream_spec with value 1. It may change between feeds. */
    bool wide_stream_ids;
    /*
     * Deliver each record as soon as it is whole. Otherwise the last one waits for the next, or
     * for finish, which lets a record that was cut short be told from its neighbour.
     */
    bool live;
} npuprof_decoding;

/* What the analysis must know of a chip, so that it never asks which chip it is. */
typedef struct npuprof_traits {
    size_t size;         /* sizeof this struct, as the plugin was built. */
    const char *product; /* The family's name in the database. */
    /* How many counters each counter record has; at most NPUPROF_MAX_COUNTERS. */
    uint32_t counter_slots;
    /* Each kind of core counts apart. Otherwise every record is on the cube side. */
    bool two_core_kinds;
    /*
     * Task ids have 32 bits and are unique on the device, in the host's task_track too. Edges and
     * counters have no stream, and there are no batches.
     */
    bool device_wide_task_ids;
    /* Mixed kernels run as subtasks with context ids. */
    bool contexts;
    /* Summaries have the columns for mixed block count and context id. */
    bool mixed_kernel_columns;
    /* A task's counter records are matched by their order. Otherwise: the end lies in the task. */
    bool counters_in_order;
    /*
     * In a mixed kernel, the second kind of core has no record of its own: its counters are the sum
     * of its block records.
     */
    bool follower_from_blocks;
    /* The vendor's API summary for this chip names the first device, not the host. */
    bool api_summary_names_device;
    /*
     * Where each stream counts its own tasks: how many low bits of the host's task id are the
     * device's id too, up to 32. 0 stands for 16.
     */
    uint8_t task_id_bits;
} npuprof_traits;

/* One state serves one stream on one thread at a time. Events do not depend on the cuts. */
typedef struct npuprof_decoder_ops {
    size_t size; /* sizeof this struct, as the plugin was built. */
    const npuprof_traits *traits;
    const npuprof_stream *streams;
    size_t stream_count;
    /* `stream` equals one of `streams`. NULL without memory. Nothing is allocated afterwards. */
    void *(*open)(const npuprof_stream *stream, const npuprof_decoding *decoding);
    void (*feed)(void *state, const void *bytes, size_t size);
    /*
     * Ends a run of bytes: delivers what waited, and a partial record as damage. Feeding may go
     * on, as after a missing slice, and then expects no particular sequence number.
     */
    void (*finish)(void *state);
    void (*close)(void *state);
    /*
     * Optional, for the conformance kit: gives a record of arbitrary bytes the header that the
     * stream's `index`th record would have, with its mark and sequence number.
     */
    void (*stamp)(const npuprof_stream *stream, uint32_t index, void *record);
    /* sizeof(npuprof_stream), so that a stream can grow at its end. 0: its size in this ABI's first
     * SDK. */
    size_t stream_size;
} npuprof_decoder;

#endif
