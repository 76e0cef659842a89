/* Writes the FRAMEWORK folder of torch_npu.profiler, in any of its six layouts. Any thread. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* The layouts, named by the release that introduced each. */
typedef enum {
    LAYOUT_5_0,
    LAYOUT_6_RC1,
    LAYOUT_6_RC2,
    LAYOUT_6_RC3,
    LAYOUT_6_0,
    LAYOUT_7_1,
    LAYOUT_COUNT,
} FrameworkLayout;

typedef struct FrameworkWriter FrameworkWriter;

/* Times are nanoseconds of CLOCK_MONOTONIC_RAW. A text that is NULL is not written. */
typedef struct {
    const char *name;
    uint64_t start, end;
    uint32_t thread;
    const char *shapes, *types, *stack;
    int64_t sequence; /* 0 for none. */
    bool is_backward, is_user_range;
} FrameworkRange;

typedef enum {
    ENQUEUE_START,
    ENQUEUE_END,
    DEQUEUE_START,
    DEQUEUE_END,
} QueueMark;

typedef enum {
    BLOCK_ALLOCATED,
    BLOCK_FREED,
    BLOCK_RETURNED,
} BlockAction;

typedef struct {
    BlockAction action;
    uint64_t time, address;
    int64_t bytes, allocated, reserved;
    uint32_t thread;
    bool is_workspace;
} FrameworkMemory;

/* Makes the folder. Any failure to write ends the program. */
FrameworkWriter *framework_writer_new(const char *folder, FrameworkLayout layout, uint32_t pid,
                                      uint64_t start);
/* Writes profiler_info.json, unless `end` is 0, as for a job that was killed. `rank` may be -1. */
void framework_writer_close(FrameworkWriter *writer, uint64_t end, int64_t end_unix_ns, int rank);

void write_range(FrameworkWriter *writer, const FrameworkRange *range);
void write_mark(FrameworkWriter *writer, QueueMark mark, uint64_t time, uint32_t thread,
                uint64_t correlation, const char *name);
void write_memory(FrameworkWriter *writer, const FrameworkMemory *memory);
void write_collection(FrameworkWriter *writer, uint64_t start, uint64_t end);

/* A call of a function; of a module, if it has an `address` and `name` is its class. */
void write_call(FrameworkWriter *writer, uint64_t time, uint32_t thread, const char *name,
                uint64_t address);
void write_return(FrameworkWriter *writer, uint64_t time, uint32_t thread);
