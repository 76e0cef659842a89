/* The readers of the streams that only this chip has. */
#pragma once

#include <npuprof/bytes.h>
#include <npuprof/chip/readers.h>

/* Where the vendor's timeline has the groups of tracks. */
enum {
    LAYER_CORE_CLOCK = 15,
    LAYER_CCU = 30,
    LAYER_PIPES = 32,
    LAYER_UNIFIED_BUS = 33,
    LAYER_BLOCKS = 34,
    LAYER_FUSED_PARTS = 35,
};

#define SPAN_COLUMNS                                                                               \
    NPUPROF_COLUMN("start_ns", INTEGER, UNIX_NS, START),                                           \
        NPUPROF_COLUMN("end_ns", INTEGER, UNIX_NS, END), NPUPROF_DEVICE_COLUMN
#define NUMBER_COLUMN(key) NPUPROF_COLUMN(key, INTEGER, NONE, NONE)
#define TEXT_COLUMN(key) NPUPROF_COLUMN(key, TEXT, NONE, NONE)

/* A view that draws the rows of a table with SPAN_COLUMNS. */
#define DEVICE_SLICES(table, name, fields, group, place)                                           \
    NPUPROF_VIEW(SLICES, table, name, fields), .process = "'" group "'", .layer = (place),         \
                                               .device = "device", .start = "start_ns",            \
                                               .end = "end_ns"

static inline int64_t ns_of_tick(npuprof_reading *reading, uint64_t tick)
{
    return reading->unix_ns(reading, NPUPROF_CLOCK_DEVICE_TICKS, tick);
}

/* ccu-records.c, and ccu.c, which joins their rows */
extern const npuprof_reader ccu_instruction_reader, ccu_channel_reader, ccu_launch_reader,
    ccu_wait_reader, ccu_group_reader, ccu_step_reader;
/* task-parts.c */
extern const npuprof_reader task_part_reader, outer_block_reader;
/* pipes.c */
extern const npuprof_reader pipe_reader;
