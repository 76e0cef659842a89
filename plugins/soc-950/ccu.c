/* Joins each loop and wait of the CCU to its task, to the host's request and to its channels. */
#include "ccu.h"
#include "readers.h"
#include "recent.h"

enum {
    STEPS,
    MISSIONS
};

/* The columns taken from `tasks` and from `ccu_channels`. */
enum {
    TASK_DEVICE,
    TASK_ID,
    TASK_STREAM,
    TASK_GLOBAL_ID,
    TASK_THREAD
};
enum {
    SAMPLE_NS,
    SAMPLE_DEVICE,
    SAMPLE_DIE,
    SAMPLE_CHANNEL,
    SAMPLE_DELAY
};

enum {
    STEP_START_NS,
    STEP_END_NS,
    STEP_DEVICE,
    STEP_DIE,
    STEP_STREAM,
    STEP_TASK_ID,
    STEP_GLOBAL_ID,
    STEP_INSTRUCTION,
    STEP_NAME,
    STEP_LAST_RANK,
    STEP_MASK,
    STEP_SLOWEST_CHANNEL,
    STEP_SLOWEST_DELAY,
    STEP_BYTES,
    STEP_BANDWIDTH,
    STEP_REDUCTION,
    STEP_INPUT_TYPE,
    STEP_OUTPUT_TYPE,
    STEP_WIDTH
};

/* An input whose rows are looked up by three of their first cells. */
typedef struct {
    int input;
    size_t columns[CCU_REQUEST_WIDTH];
    Recent rows;
} Lookup;

typedef struct {
    Held instructions, samples;
    Lookup tasks, groups, waits;
    Recent slowest;        /* By device, die and channel: the greatest mean delay so far. */
    npuprof_cell names[2]; /* The names of a loop and of a wait. */
} Ccu;

#define KEY(key) key

static void open_lookup(npuprof_reading *reading, Lookup *lookup, const char *table,
                        const char *const *keys)
{
    lookup->input = reading->input(reading, table, keys, lookup->columns);
    while (keys[lookup->rows.width])
        lookup->rows.width++;
}

static bool open_steps(npuprof_reading *reading)
{
    static const char *const instruction_keys[] = {
        "end_ns",  "start_ns",    "device",  "die",
        "task_id", "instruction", "is_wait", CCU_SIXTEEN(KEY, "rank_"),
        NULL};
    static const char *const sample_keys[] = {"time_ns", "device",           "die",
                                              "channel", "mean_delay_ticks", NULL};
    static const char *const task_keys[] = {"device",    "task_id",       "stream",
                                            "global_id", "launch_thread", NULL};
    static const char *const request_keys[] = {CCU_REQUEST_KEYS(KEY), NULL};
    Ccu *ccu = reading->state;
    if (!held_open(reading, &ccu->instructions, "_ccu_instructions", instruction_keys))
        return false;
    held_open(reading, &ccu->samples, "ccu_channels", sample_keys);
    open_lookup(reading, &ccu->tasks, "tasks", task_keys);
    open_lookup(reading, &ccu->groups, "_ccu_groups", request_keys);
    open_lookup(reading, &ccu->waits, "_ccu_waits", request_keys);
    ccu->slowest.width = 1;
    ccu->names[0] = npuprof_text(reading, "LoopGroup");
    ccu->names[1] = npuprof_text(reading, "Wait");
    return true;
}

/* A task's key is its device and id. A request's is its task, instruction and thread. */
static void take_lookup(npuprof_reading *reading, Lookup *lookup, bool of_requests)
{
    npuprof_rows rows = reading->rows(reading, lookup->input);
    for (size_t i = 0; i < rows.count; i++) {
        npuprof_cell row[CCU_REQUEST_WIDTH] = {{0}};
        for (size_t column = 0; column < lookup->rows.width; column++)
            row[column] = npuprof_row_at(rows, i)[lookup->columns[column]];
        RecentKey key = {
            {row[0].integer, row[1].integer, of_requests ? row[CCU_REQUEST_THREAD].integer : 0}};
        recent_put(reading, &lookup->rows, key, row, of_requests && row[CCU_REQUEST_LASTS].integer);
    }
}

/* Two devices may use one task id. The thread that launched the task then tells them apart. */
static const npuprof_cell *find_request(const Lookup *requests, const npuprof_cell *step,
                                        npuprof_cell thread)
{
    RecentKey key = {{step[STEP_TASK_ID].integer, step[STEP_INSTRUCTION].integer, thread.integer}};
    const npuprof_cell *request = recent_find(&requests->rows, key);
    key.parts[2] = RECENT_ANY;
    return request ? request : recent_find(&requests->rows, key);
}

static void note_samples(npuprof_reading *reading, int64_t before_ns)
{
    Ccu *ccu = reading->state;
    for (const npuprof_cell *sample; (sample = held_next(&ccu->samples, before_ns - 1));) {
        RecentKey key = {{sample[SAMPLE_DEVICE].integer, sample[SAMPLE_DIE].integer,
                          sample[SAMPLE_CHANNEL].integer}};
        const npuprof_cell *slowest = recent_find(&ccu->slowest, key);
        if (!slowest || sample[SAMPLE_DELAY].integer > slowest->integer)
            recent_put(reading, &ccu->slowest, key, &sample[SAMPLE_DELAY], true);
    }
}

static void describe_wait(const Ccu *ccu, const npuprof_cell *request, npuprof_cell *step)
{
    step[STEP_MASK] = request[CCU_REQUEST_VALUE];
    for (int64_t channel = 0; channel < CCU_CHANNELS; channel++) {
        if (!((uint64_t)request[CCU_REQUEST_DETAILS + channel / 64].integer >> channel % 64 & 1))
            continue;
        const npuprof_cell *delay =
            recent_find(&ccu->slowest,
                        (RecentKey){{step[STEP_DEVICE].integer, step[STEP_DIE].integer, channel}});
        if (delay && (!npuprof_is_known(step[STEP_SLOWEST_DELAY]) ||
                      delay->integer > step[STEP_SLOWEST_DELAY].integer)) {
            step[STEP_SLOWEST_CHANNEL] = npuprof_integer(channel);
            step[STEP_SLOWEST_DELAY] = *delay;
        }
    }
}

static npuprof_cell data_type(npuprof_reading *reading, npuprof_cell number)
{
    static const char *const types[] = {
        "INT8",   "INT16", "INT32", "FP16",   "FP32",     "INT64", "UINT64",  "UINT8",   "UINT16",
        "UINT32", "FP64",  "BFP16", "INT128", "RESERVED", "HIF8",  "FP8E4M3", "FP8E5M2", "FP8E8M0"};
    bool known = (uint64_t)number.integer < sizeof types / sizeof *types;
    return npuprof_text(reading, known ? types[number.integer] : "RESERVED");
}

static void describe_loop(npuprof_reading *reading, const npuprof_cell *request, npuprof_cell *step)
{
    static const char *const reductions[] = {"SUM", "PROD", "MAX", "MIN"};
    const npuprof_cell *details = request + CCU_REQUEST_DETAILS;
    double ns =
        (double)((uint64_t)step[STEP_END_NS].integer - (uint64_t)step[STEP_START_NS].integer);
    step[STEP_BYTES] = request[CCU_REQUEST_VALUE];
    step[STEP_BANDWIDTH] = npuprof_real((double)(uint64_t)step[STEP_BYTES].integer * 1e9 / ns);
    if ((uint64_t)details[0].integer >= sizeof reductions / sizeof *reductions)
        return;
    step[STEP_REDUCTION] = npuprof_text(reading, reductions[details[0].integer]);
    step[STEP_INPUT_TYPE] = data_type(reading, details[1]);
    step[STEP_OUTPUT_TYPE] = data_type(reading, details[2]);
}

/* A mission's row repeats its step's first cells. A wait has a row for each rank. */
static void add_missions(npuprof_reading *reading, const npuprof_cell *instruction,
                         npuprof_cell *step)
{
    npuprof_cell mission[STEP_LAST_RANK + 1];
    memcpy(mission, step, sizeof mission);
    if (!instruction[CCU_IS_WAIT].integer)
        reading->add_row(reading, MISSIONS, mission);
    for (int rank = CCU_RANKS - 1; instruction[CCU_IS_WAIT].integer && rank >= 0; rank--) {
        mission[STEP_END_NS] = instruction[CCU_RANK_END_NS + rank];
        mission[STEP_LAST_RANK] = npuprof_integer(rank);
        reading->add_row(reading, MISSIONS, mission);
        if (mission[STEP_END_NS].integer == step[STEP_END_NS].integer &&
            !npuprof_is_known(step[STEP_LAST_RANK]))
            step[STEP_LAST_RANK] = mission[STEP_LAST_RANK];
    }
}

static void add_step(npuprof_reading *reading, const npuprof_cell *instruction)
{
    const Ccu *ccu = reading->state;
    bool is_wait = instruction[CCU_IS_WAIT].integer;
    const npuprof_cell *task = recent_find(
        &ccu->tasks.rows,
        (RecentKey){{instruction[CCU_DEVICE].integer, instruction[CCU_TASK_ID].integer}});
    npuprof_cell step[STEP_WIDTH] = {
        instruction[CCU_START_NS],
        instruction[CCU_END_NS],
        instruction[CCU_DEVICE],
        instruction[CCU_DIE],
        task ? task[TASK_STREAM] : npuprof_unknown(),
        instruction[CCU_TASK_ID],
        task ? task[TASK_GLOBAL_ID] : npuprof_unknown(),
        instruction[CCU_INSTRUCTION],
        ccu->names[is_wait],
    };
    for (size_t i = STEP_LAST_RANK; i < STEP_WIDTH; i++)
        step[i] = npuprof_unknown();
    add_missions(reading, instruction, step);
    const npuprof_cell *request = find_request(is_wait ? &ccu->waits : &ccu->groups, step,
                                               task ? task[TASK_THREAD] : npuprof_unknown());
    if (request && is_wait)
        describe_wait(ccu, request, step);
    else if (request)
        describe_loop(reading, request, step);
    reading->add_row(reading, STEPS, step);
}

static void take_steps(npuprof_reading *reading, int64_t until_ns)
{
    Ccu *ccu = reading->state;
    take_lookup(reading, &ccu->tasks, false);
    take_lookup(reading, &ccu->groups, true);
    take_lookup(reading, &ccu->waits, true);
    held_take(reading, &ccu->samples);
    held_take(reading, &ccu->instructions);
    if (until_ns == INT64_MIN)
        return;
    for (const npuprof_cell *next; (next = held_next(&ccu->instructions, until_ns - 1));) {
        note_samples(reading, next[CCU_END_NS].integer);
        add_step(reading, next);
    }
    note_samples(reading, until_ns);
}

static void close_steps(npuprof_reading *reading)
{
    Ccu *ccu = reading->state;
    held_clear(&ccu->instructions);
    held_clear(&ccu->samples);
    recent_clear(&ccu->tasks.rows);
    recent_clear(&ccu->groups.rows);
    recent_clear(&ccu->waits.rows);
    recent_clear(&ccu->slowest);
}

#define MISSION_COLUMNS                                                                            \
    SPAN_COLUMNS, NPUPROF_COLUMN("die", INTEGER, NONE, LANE), NUMBER_COLUMN("stream"),             \
        NUMBER_COLUMN("task_id"), NUMBER_COLUMN("global_id"), NUMBER_COLUMN("instruction"),        \
        NPUPROF_COLUMN("name", TEXT, NONE, NAME)

static const npuprof_column step_columns[STEP_WIDTH] = {
    MISSION_COLUMNS,
    NUMBER_COLUMN("last_rank"),
    NUMBER_COLUMN("mask"),
    NUMBER_COLUMN("slowest_channel"),
    NUMBER_COLUMN("slowest_delay_ticks"),
    NPUPROF_COLUMN("bytes", UNSIGNED, BYTES, NONE),
    NPUPROF_COLUMN("bandwidth", REAL, BYTES_PER_S, NONE),
    TEXT_COLUMN("reduction"),
    TEXT_COLUMN("input_type"),
    TEXT_COLUMN("output_type"),
};
static const npuprof_column mission_columns[] = {MISSION_COLUMNS, NUMBER_COLUMN("rank")};
static const npuprof_table tables[] = {{NPUPROF_TABLE("ccu_steps", step_columns)},
                                       {NPUPROF_TABLE("ccu_missions", mission_columns)}};

static const npuprof_field mission_csv[] = {
    NPUPROF_DEVICE_FIELD,
    {"Stream ID", "stream"},
    {"Task Id", "task_id"},
    {"Instruction ID", "instruction if !rank?"},
    {"Instruction Start Time(us)", "start_ns if !rank?", NPUPROF_STYLE_TIME},
    {"Instruction Duration(us)", "end_ns - start_ns if !rank?", NPUPROF_STYLE_DURATION},
    {"Notify Instruction ID", "instruction if rank?"},
    {"Notify Rank ID", "rank"},
    {"Notify Duration(us)", "end_ns - start_ns if rank?", NPUPROF_STYLE_DURATION},
};
static const npuprof_field step_arguments[] = {
    {"Physic Stream Id", "stream"},
    {"Task Id", "task_id"},
    {"Instruction ID", "instruction", .when = "!last_rank?"},
    {"Notify Instruction ID", "instruction", .when = "last_rank?"},
    {"Notify Rank ID", "last_rank", .when = "last_rank?"},
    {"Die Id", "die"},
    {"Mask", "mask", .when = "mask?"},
    {"Maximum Delay Channel", "slowest_channel", .when = "slowest_channel?"},
    {"Maximum Channel Delay", "slowest_delay_ticks", .when = "slowest_channel?"},
    {"Data Size", "bytes", .when = "bytes?"},
    {"Bandwidth (MB/s)", "bandwidth / 1048576", .when = "bandwidth?"},
    {"Reduce Op Type", "reduction", .when = "reduction?"},
    {"Input Data Type", "input_type", .when = "reduction?"},
    {"Output Data Type", "output_type", .when = "reduction?"},
};

/*
 * The database has the arguments as a JSON array of alternating names and values, the only form
 * that MindStudio Insight unpacks (CcuRepo::MergeArgs). The forms below differ in how many
 * arguments they have, for rows in which some are unknown.
 */
// clang-format off
#define TASK_JSON "'[\"Physic Stream Id\",{stream | 65535},\"Task Id\",{task_id},"
#define WAIT_JSON TASK_JSON "\"Notify Instruction ID\",{instruction},\"Notify Rank ID\",{last_rank},\"Die Id\",{die}"
#define MASK_JSON WAIT_JSON ",\"Mask\",{mask}"
#define LOOP_JSON TASK_JSON "\"Instruction ID\",{instruction},\"Die Id\",{die}"
#define SIZE_JSON LOOP_JSON ",\"Data Size\",{bytes},\"Bandwidth (B/s)\",{bandwidth}"
#define STEP_FIELDS(arguments) { \
    {"deviceId NUMERIC", "device"}, {"globalTaskId NUMERIC", "global_id"}, \
    {"name NUMERIC", "name", NPUPROF_STYLE_STRING_ID}, \
    {"startNs NUMERIC", "start_ns"}, {"endNs NUMERIC", "end_ns"}, \
    {"args NUMERIC", arguments, NPUPROF_STYLE_UNSHARED_ID}}
static const npuprof_field wait_database[] = STEP_FIELDS(
    MASK_JSON ",\"Maximum Delay Channel\",{slowest_channel},"
              "\"Maximum Channel Delay\",{slowest_delay_ticks}]' if slowest_channel? | "
    MASK_JSON "]' if mask? | "
    WAIT_JSON "]'");
static const npuprof_field loop_database[] = STEP_FIELDS(
    SIZE_JSON ",\"Reduce Op Type\",\"{reduction}\",\"Input Data Type\",\"{input_type}\","
              "\"Output Data Type\",\"{output_type}\"]' if reduction? bandwidth? | "
    SIZE_JSON "]' if bandwidth? | "
    LOOP_JSON "]'");
// clang-format on

static const npuprof_view views[] = {
    {NPUPROF_VIEW(CSV, "ccu_missions", "ccu_mission", mission_csv)},
    {NPUPROF_VIEW(DATABASE, "ccu_steps", "CCU", wait_database), .where = "last_rank?"},
    {NPUPROF_VIEW(DATABASE, "ccu_steps", "CCU", loop_database), .where = "!last_rank?"},
    {DEVICE_SLICES("ccu_steps", "name", step_arguments, "CCU", LAYER_CCU), .track = "die",
     .track_name = "'Communication' if die=0 | 'Communication Die {die}'"},
};

const npuprof_reader ccu_step_reader = {
    .size = sizeof(npuprof_reader),
    .state_size = sizeof(Ccu),
    NPUPROF_TABLES(tables),
    NPUPROF_VIEWS(views),
    .open = open_steps,
    .take = take_steps,
    .close = close_steps,
};
