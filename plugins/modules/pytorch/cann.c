/* What the first pass takes from the tables of the PROF_* folder. */
#include <string.h>

#include "communication.h"

#define MOST_KEYS 20

/* As in MSTX_EVENTS, where marks are numbered above all calls. */
#define FIRST_MARK_CONNECTION INT64_C(4000000001)

typedef enum {
    FROM_TASKS,
    FROM_COLLECTIVES,
    FROM_MARKS,
    FROM_MEMORY,
    FROM_MODULES,
    FROM_GE_EVENTS,
    FROM_GE_BLOCKS,
    FROM_USAGE,
    FROM_LINKS,
    INPUT_COUNT,
} InputName;

/* Where and when a task was asked for. */
typedef struct {
    npuprof_cell thread, ns, call;
} Launch;

struct CannInputs {
    int numbers[INPUT_COUNT];
    size_t columns[INPUT_COUNT][MOST_KEYS];
    npuprof_cell ai_core, app;
    GHashTable
        *replays; /* During a chunk: the start of a replayed task of a collective -> Launch. */
};

static void add_task(const Profile *profile, Task task, Launch launch)
{
    if (!npuprof_is_known(launch.thread) || !npuprof_is_known(launch.ns) ||
        task.device >= MAX_DEVICES)
        return;
    task.key = (SortKey){launch.ns.integer, sorter_count(profile->sorted[TASKS])};
    task.thread = (uint32_t)launch.thread.integer;
    task.call = launch.call.integer;
    sorter_add(profile->sorted[TASKS], &task);
}

/* Each of these gets the cells of its keys, in their order. */

static const char *const task_keys[] = {
    "start_ns", "end_ns",        "device",    "flags",       "task_type",   "logical_stream",
    "task_id",  "replay_thread", "replay_ns", "replay_call", "call_thread", "call_start_ns",
    "call",     "launch_thread", "launch_ns", NULL};

/* A graph's task is asked for by the replay, not by the call that put it into the graph. */
static void take_task(const Profile *profile, const npuprof_cell *cells)
{
    int64_t flags = cells[3].integer;
    const Launch replay = {cells[7], cells[8], cells[9]}, call = {cells[10], cells[11], cells[12]};
    const Launch bare = {cells[13], cells[14], npuprof_unknown()};
    bool replayed = npuprof_is_known(replay.ns);
    if (replayed && flags & NPUPROF_TASK_IS_COMMUNICATION)
        g_hash_table_insert(profile->cann->replays, GSIZE_TO_POINTER(cells[0].integer),
                            g_memdup(&replay, sizeof replay));
    if (flags & (NPUPROF_TASK_IS_COMMUNICATION | NPUPROF_TASK_IS_PARENT) ||
        !(flags & (NPUPROF_TASK_IS_OPERATOR | NPUPROF_TASK_IS_COPY | NPUPROF_TASK_HAS_ARROW)) ||
        (!replayed && flags & NPUPROF_TASK_IS_REPLAY))
        return;
    const Task task = {
        .start_ns = cells[0].integer,
        .end_ns = cells[1].integer,
        .device = (uint32_t)cells[2].integer,
        .stream = cells[5].integer,
        .task_id = cells[6].integer,
        .kind = (cells[4].integer == profile->cann->ai_core.integer ? TASK_IS_AI_CORE : 0) |
                (flags & NPUPROF_TASK_IS_OPERATOR ? TASK_IS_OPERATOR : 0) |
                (flags & (NPUPROF_TASK_IS_OPERATOR | NPUPROF_TASK_IS_COPY) ? 0 : TASK_IS_EVENT),
    };
    add_task(profile, task, replayed ? replay : npuprof_is_known(call.ns) ? call : bare);
}

static const char *const collective_keys[] = {"start_ns",   "end_ns",      "device",
                                              "group_name", "call_thread", "call_start_ns",
                                              "call",       "execution",   NULL};

/* A collective starts with its first task. */
static void take_collective(const Profile *profile, const npuprof_cell *cells)
{
    const Launch *replay =
        g_hash_table_lookup(profile->cann->replays, GSIZE_TO_POINTER(cells[0].integer));
    const Task task = {
        .start_ns = cells[0].integer,
        .end_ns = cells[1].integer,
        .device = (uint32_t)cells[2].integer,
        .stream = NPUPROF_UNKNOWN,
        .task_id = NPUPROF_UNKNOWN,
        .kind = TASK_IS_COLLECTIVE | TASK_IS_OPERATOR,
        .group = text_in(cells[3]),
    };
    if (replay || cells[7].integer <= 1)
        add_task(profile, task, replay ? *replay : (Launch){cells[4], cells[5], cells[6]});
}

static const char *const mark_keys[] = {"start_ns", "thread", "id", NULL};

static void take_mark(const Profile *profile, const npuprof_cell *cells)
{
    if ((uint64_t)cells[2].integer <= UINT32_MAX)
        add_task(profile, (Task){.start_ns = cells[0].integer, .kind = TASK_IS_MARK},
                 (Launch){cells[1], cells[0], {FIRST_MARK_CONNECTION + cells[2].integer}});
}

static void add_sample(Sorter *samples, int64_t group, MemorySample sample)
{
    sample.key = (SortKey){group, sorter_count(samples)};
    sorter_add(samples, &sample);
}

static const char *const memory_keys[] = {"time_ns", "device", "owner", "ddr", "hbm", NULL};

static void take_memory(const Profile *profile, const npuprof_cell *cells)
{
    if (cells[2].integer != profile->cann->app.integer)
        return;
    int64_t reserved = npuprof_is_known(cells[3]) && npuprof_is_known(cells[4])
                           ? (int64_t)((uint64_t)cells[3].integer + (uint64_t)cells[4].integer)
                           : NPUPROF_UNKNOWN;
    add_sample(profile->sorted[APP_SAMPLES], cells[1].integer,
               (MemorySample){.time_ns = cells[0].integer,
                              .totals = {NPUPROF_UNKNOWN, reserved, NPUPROF_UNKNOWN},
                              .device = (uint32_t)cells[1].integer});
}

static const char *const module_keys[] = {"time_ns", "device",   "module_id",
                                          "module",  "reserved", NULL};

/* The file lists one component after another. */
static void take_module(const Profile *profile, const npuprof_cell *cells)
{
    add_sample(profile->sorted[MODULE_SAMPLES], cells[2].integer,
               (MemorySample){.time_ns = cells[0].integer,
                              .totals = {.reserved = cells[4].integer},
                              .device = (uint32_t)cells[1].integer,
                              .component = text_in(cells[3])});
}

static const char *const ge_event_keys[] = {"time_ns", "device", "allocated", "reserved", NULL};

static void take_ge_event(const Profile *profile, const npuprof_cell *cells)
{
    if (npuprof_is_known(cells[0]) && npuprof_is_known(cells[1]))
        add_sample(profile->sorted[GE_SAMPLES], cells[0].integer,
                   (MemorySample){.time_ns = cells[0].integer,
                                  .totals = {cells[2].integer, cells[3].integer, NPUPROF_UNKNOWN},
                                  .device = (uint32_t)cells[1].integer});
}

static const char *const ge_block_keys[] = {
    "start_ns",        "end_ns",         "device",        "name",         "bytes",
    "start_allocated", "start_reserved", "end_allocated", "end_reserved", NULL};

static void take_ge_block(const Profile *profile, const npuprof_cell *cells)
{
    const Block block = {
        .start_ns = cells[0].integer,
        .order = sorter_count(profile->sorted[GE_BLOCKS]),
        .free_ns = cells[1].integer,
        .return_ns = NPUPROF_UNKNOWN,
        .bytes = cells[4].integer,
        .at_start = {cells[5].integer, cells[6].integer, NPUPROF_UNKNOWN},
        .at_end = {cells[7].integer, cells[8].integer, NPUPROF_UNKNOWN},
        .stream = NPUPROF_UNKNOWN,
        .operator_id = NONE,
        .name = text_in(cells[3]),
        .step = NONE,
        .device = (uint32_t)cells[2].integer,
        .is_ge = true,
    };
    sorter_add(profile->sorted[GE_BLOCKS], &block);
}

/* A row without a name is of that plugin's own totals. */
static void add_collective_row(Sorter *rows, const npuprof_cell *cells, size_t width)
{
    if (!npuprof_is_known(cells[COLLECTIVE_NAME]) || !npuprof_is_known(cells[COLLECTIVE_START_NS]))
        return;
    CollectiveRow row = {{cells[COLLECTIVE_START_NS].integer, sorter_count(rows)}};
    memcpy(row.cells, cells, width * sizeof *cells);
    sorter_add(rows, &row);
}

static void take_usage(const Profile *profile, const npuprof_cell *cells)
{
    add_collective_row(profile->sorted[COLLECTIVE_USAGE], cells, COMMUNICATION_WIDTH);
}

static void take_link(const Profile *profile, const npuprof_cell *cells)
{
    add_collective_row(profile->sorted[COLLECTIVE_LINKS], cells, MATRIX_WIDTH);
}

static const struct {
    const char *table;
    const char *const *keys;
    void (*take)(const Profile *profile, const npuprof_cell *cells);
    bool is_for_operators;
} inputs[INPUT_COUNT] = {
    [FROM_TASKS] = {"tasks", task_keys, take_task, true},
    [FROM_COLLECTIVES] = {"collectives", collective_keys, take_collective, true},
    [FROM_MARKS] = {"marks", mark_keys, take_mark, true},
    [FROM_MEMORY] = {"memory_samples", memory_keys, take_memory},
    [FROM_MODULES] = {"module_memory_samples", module_keys, take_module},
    [FROM_USAGE] = {"_communication", usage_keys, take_usage},
    [FROM_LINKS] = {"_communication_matrix", link_keys, take_link},
    [FROM_GE_EVENTS] = {"operator_memory_events", ge_event_keys, take_ge_event},
    [FROM_GE_BLOCKS] = {"operator_memory_blocks", ge_block_keys, take_ge_block},
};

CannInputs *open_cann_inputs(npuprof_reading *reading)
{
    g_autofree char *ranges =
        g_build_filename(reading->input_folder, "FRAMEWORK", "torch.op_range", NULL);
    bool has_operators = g_file_test(ranges, G_FILE_TEST_EXISTS);
    CannInputs *cann = g_new0(CannInputs, 1);
    cann->ai_core = npuprof_text(reading, "AI_CORE");
    cann->app = npuprof_text(reading, "app");
    for (size_t i = 0; i < INPUT_COUNT; i++)
        cann->numbers[i] =
            inputs[i].is_for_operators && !has_operators
                ? NPUPROF_NO_TABLE
                : reading->input(reading, inputs[i].table, inputs[i].keys, cann->columns[i]);
    return cann;
}

void take_cann_rows(npuprof_reading *reading, G_GNUC_UNUSED int64_t until_ns)
{
    const Profile *profile = reading->state;
    CannInputs *cann = profile->cann;
    cann->replays = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    for (size_t i = 0; i < INPUT_COUNT; i++) {
        npuprof_rows rows = reading->rows(reading, cann->numbers[i]);
        for (size_t r = 0; r < rows.count; r++) {
            npuprof_cell cells[MOST_KEYS];
            for (size_t k = 0; inputs[i].keys[k]; k++)
                cells[k] = npuprof_row_at(rows, r)[cann->columns[i][k]];
            inputs[i].take(profile, cells);
        }
    }
    g_clear_pointer(&cann->replays, g_hash_table_unref);
}
