/*
 * What the task log says of a task's inside: its blocks, and the parts of a fused task.
 *
 * Layouts: block_log_bean.py and fusion_task_bean.py, under analysis/profiling_bean/stars/ in
 * Ascend/msprof.
 */
#include "readers.h"
#include "recent.h"

#include <npuprof/decoder.h>

enum {
    FUSED_PARTS,
    BLOCKS
};

/* A record's function. Each end follows its start. */
enum {
    FUNCTION_PART_START = 22,
    FUNCTION_BLOCK_START = 36
};

typedef struct {
    Recent starts;
    bool has_blocks;
    uint64_t unpaired;
} Parts;

/* False for a start, which is kept, and for an end whose start is lost. */
static bool pair(npuprof_reading *reading, const void *record, int64_t part, npuprof_cell *span)
{
    Parts *parts = reading->state;
    unsigned function = npuprof_u8(record, 0) & 0x3f;
    RecentKey key = {{npuprof_u32(record, 4), function / 2, part}};
    span[1] = npuprof_integer(ns_of_tick(reading, npuprof_u64(record, 8)));
    if (function % 2 == 0) {
        recent_put(reading, &parts->starts, key, &span[1], false);
        return false;
    }
    const npuprof_cell *start = recent_find(&parts->starts, key);
    span[0] = start ? *start : npuprof_unknown();
    recent_remove(&parts->starts, key);
    parts->unpaired += span[0].integer > span[1].integer;
    return span[0].integer <= span[1].integer;
}

/* One of five bits says where the part ran. The last two are the CCU of die 0 and of die 1. */
static void read_fused_part(npuprof_reading *reading, const void *record)
{
    static const char *const units[] = {"CPU", "AICPU", "AICORE", "CCU", "CCU"};
    const int first_ccu = 3;
    unsigned word = npuprof_u16(record, 16);
    int unit = word & 0x1f ? 31 - __builtin_clz(word & 0x1f) : -1;
    npuprof_cell cells[] = {
        {0},
        {0},
        reading->device,
        npuprof_integer(npuprof_u32(record, 4)),
        npuprof_text(reading, unit < 0 ? "UNKNOWN" : units[unit]),
        npuprof_integer(unit + 1),
        npuprof_integer(npuprof_u16(record, 18)),
        unit < first_ccu ? npuprof_unknown() : npuprof_integer(word >> 5 & 0xf),
        unit < first_ccu ? npuprof_unknown() : npuprof_integer(unit - first_ccu),
    };
    if (pair(reading, record, word & 0x1ff, cells))
        reading->add_row(reading, FUSED_PARTS, cells);
}

static void read_block(npuprof_reading *reading, const void *record)
{
    int64_t side = npuprof_u8(record, 20) & 1;
    npuprof_cell cells[] = {
        {0},
        {0},
        reading->device,
        npuprof_integer(npuprof_u32(record, 4)),
        npuprof_integer(side),
        npuprof_integer(npuprof_u8(record, 21)),
        npuprof_integer(npuprof_u16(record, 26)),
        npuprof_integer(npuprof_u16(record, 24)),
    };
    if (pair(reading, record, side << 32 | npuprof_u32(record, 24), cells))
        reading->add_row(reading, BLOCKS, cells);
}

static size_t measure_log_record(npuprof_reading *reading, const void *bytes, size_t available)
{
    (void)reading;
    return npuprof_measure_stars(bytes, available, 32);
}

static const char *feed_log_record(npuprof_reading *reading, const void *record, size_t size)
{
    (void)size;
    unsigned start_function = npuprof_u8(record, 0) & 0x3e;
    if (start_function == FUNCTION_PART_START)
        read_fused_part(reading, record);
    if (start_function == FUNCTION_BLOCK_START && ((const Parts *)reading->state)->has_blocks)
        read_block(reading, record);
    return NULL;
}

static const npuprof_column block_columns[] = {
    SPAN_COLUMNS,
    NUMBER_COLUMN("task_id"),
    NUMBER_COLUMN("is_vector"),
    NPUPROF_COLUMN("core", INTEGER, NONE, LANE),
    NUMBER_COLUMN("block"),
    NUMBER_COLUMN("sub_block"),
};

/* Blocks have a table only where they were asked for, which spares other captures their join. */
static bool open_parts(npuprof_reading *reading)
{
    static const npuprof_table blocks = {NPUPROF_TABLE("blocks", block_columns)};
    static const npuprof_view views[] = {{NPUPROF_WHOLE_TABLE(CSV, "blocks", "block_detail")},
                                         {NPUPROF_WHOLE_TABLE(DATABASE, "blocks", "BLOCK_DETAIL")}};
    Parts *parts = reading->state;
    const char *setting = reading->metadata(reading, "taskBlock");
    parts->starts.width = 1;
    parts->has_blocks = setting && *setting && strcmp(setting, "off") != 0 &&
                        reading->declare(reading, &blocks) == BLOCKS;
    for (size_t i = 0; parts->has_blocks && i < sizeof views / sizeof *views; i++)
        reading->add_view(reading, &views[i]);
    return true;
}

static void finish_parts(npuprof_reading *reading)
{
    if (((const Parts *)reading->state)->unpaired)
        reading->note(reading, "blocks or fused parts whose start is not in the log are left out");
}

static void close_parts(npuprof_reading *reading)
{
    recent_clear(&((Parts *)reading->state)->starts);
}

static const npuprof_column part_columns[] = {
    SPAN_COLUMNS,
    NUMBER_COLUMN("task_id"),
    NPUPROF_COLUMN("unit", TEXT, NONE, NAME),
    NPUPROF_COLUMN("unit_number", INTEGER, NONE, LANE),
    NUMBER_COLUMN("accelerator"),
    NUMBER_COLUMN("mission"),
    NUMBER_COLUMN("die"),
};
static const npuprof_table part_tables[] = {{NPUPROF_TABLE("fused_parts", part_columns)}};
static const npuprof_field part_arguments[] = {
    {"Task Id", "task_id"},
    {"Acc Id", "accelerator"},
    {"Fusion Task Type", "unit"},
    {"Mission Id", "mission", .when = "die?"},
    {"Ccu Die Id", "die", .when = "die?"},
};
static const npuprof_view part_views[] = {
    {NPUPROF_WHOLE_TABLE(CSV, "fused_parts", "fusion_task")},
    {NPUPROF_WHOLE_TABLE(DATABASE, "fused_parts", "FUSION_TASK")},
    {DEVICE_SLICES("fused_parts", "'Fusion {unit}'", part_arguments, "Fusion Task",
                   LAYER_FUSED_PARTS),
     .track = "unit_number", .track_name = "'{unit} Die {die}' if die? | unit"},
};

const npuprof_reader task_part_reader = {
    .size = sizeof(npuprof_reader),
    .stream = "stars_soc.data",
    .state_size = sizeof(Parts),
    NPUPROF_TABLES(part_tables),
    NPUPROF_VIEWS(part_views),
    .open = open_parts,
    .measure = measure_log_record,
    .feed = feed_log_record,
    .finish = finish_parts,
    .close = close_parts,
};

/* The timeline shows, for each task and kind of core, the block that started first and the last. */

enum {
    END_NS,
    START_NS,
    DEVICE,
    TASK_ID,
    BLOCK_IS_VECTOR,
    BLOCK_CORE,
    BLOCK_WIDTH,
    TASK_STREAM = BLOCK_IS_VECTOR,
    TASK_NAME,
};

/* A task's tracks: for cube and then vector cores, the earliest block and the latest. */
enum {
    TRACK_COUNT = 2 * NPUPROF_SIDE_COUNT
};

typedef struct {
    Held tasks, blocks;
    Recent outer; /* The outer blocks so far, by device, task and track. */
} OuterBlocks;

static bool open_outer_blocks(npuprof_reading *reading)
{
    static const char *const block_keys[] = {"end_ns",    "start_ns", "device", "task_id",
                                             "is_vector", "core",     NULL};
    static const char *const task_keys[] = {"end_ns", "start_ns", "device", "task_id",
                                            "stream", "name",     NULL};
    OuterBlocks *state = reading->state;
    state->outer.width = BLOCK_WIDTH;
    return held_open(reading, &state->blocks, "blocks", block_keys) &&
           held_open(reading, &state->tasks, "tasks", task_keys);
}

static void note_blocks(npuprof_reading *reading, int64_t until_ns)
{
    OuterBlocks *state = reading->state;
    for (const npuprof_cell *block; (block = held_next(&state->blocks, until_ns));) {
        for (int latest = 0; latest <= 1; latest++) {
            RecentKey key = {{block[DEVICE].integer, block[TASK_ID].integer,
                              2 * block[BLOCK_IS_VECTOR].integer + latest}};
            const npuprof_cell *known = recent_find(&state->outer, key);
            if (!known || (block[START_NS].integer >= known[START_NS].integer) == latest)
                recent_put(reading, &state->outer, key, block, false);
        }
    }
}

static void take_outer_blocks(npuprof_reading *reading, int64_t until_ns)
{
    OuterBlocks *state = reading->state;
    held_take(reading, &state->blocks);
    held_take(reading, &state->tasks);
    for (const npuprof_cell *task;
         until_ns != INT64_MIN && (task = held_next(&state->tasks, until_ns - 1));) {
        /* A task's duration is rounded down, so its last block may end a nanosecond after it. */
        note_blocks(reading, task[END_NS].integer + 1);
        for (int64_t track = 0; track < TRACK_COUNT; track++) {
            RecentKey key = {{task[DEVICE].integer, task[TASK_ID].integer, track}};
            const npuprof_cell *block = recent_find(&state->outer, key);
            if (!block)
                continue;
            const npuprof_cell cells[] = {
                block[START_NS], block[END_NS],   task[DEVICE],      task[TASK_STREAM],
                task[TASK_ID],   task[TASK_NAME], block[BLOCK_CORE], npuprof_integer(track + 1)};
            reading->add_row(reading, 0, cells);
            recent_remove(&state->outer, key);
        }
    }
    note_blocks(reading, until_ns);
}

static void close_outer_blocks(npuprof_reading *reading)
{
    OuterBlocks *state = reading->state;
    held_clear(&state->tasks);
    held_clear(&state->blocks);
    recent_clear(&state->outer);
}

static const npuprof_column outer_columns[] = {
    SPAN_COLUMNS,
    NUMBER_COLUMN("stream"),
    NUMBER_COLUMN("task_id"),
    NPUPROF_COLUMN("name", TEXT, NONE, NAME),
    NUMBER_COLUMN("core"),
    NPUPROF_COLUMN("track", INTEGER, NONE, LANE),
};
static const npuprof_table outer_tables[] = {{NPUPROF_TABLE("outer_blocks", outer_columns)}};
static const npuprof_field outer_arguments[] = {
    {"Physic Stream Id", "stream"}, {"Task Id", "task_id"}, {"Core Id", "core"}};
static const npuprof_view outer_views[] = {
    {DEVICE_SLICES("outer_blocks", "'Stream {stream} {name}'", outer_arguments, "Block Detail",
                   LAYER_BLOCKS),
     .track = "track",
     .track_name = "'AIC Earliest' if track=1 | 'AIC Latest' if track=2 | "
                   "'AIV Earliest' if track=3 | 'AIV Latest'"},
};

const npuprof_reader outer_block_reader = {
    .size = sizeof(npuprof_reader),
    .state_size = sizeof(OuterBlocks),
    NPUPROF_TABLES(outer_tables),
    NPUPROF_VIEWS(outer_views),
    .open = open_outer_blocks,
    .take = take_outer_blocks,
    .close = close_outer_blocks,
};
