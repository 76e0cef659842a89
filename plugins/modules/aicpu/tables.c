/*
 * The data queue, GetNext and MC2's turns in aicpu.data. Its kernels, its collectives and its
 * damage are the core's.
 *
 * Layouts: analysis/msparser/add_info/aicpu_add_info_bean.py in Ascend/msprof.
 */
#include "tables.h"

#include <inttypes.h>
#include <npuprof/compat/prof_common.h>
#include <stdio.h>
#include <string.h>

enum {
    GET_NEXT_WAIT = 1
};

enum {
    QUEUE_TABLE,
    WAIT_TABLE,
    TURN_TABLE
};

typedef struct {
    uint64_t undecoded;
    uint32_t first_undecoded_type;
} Progress;

static void add_queue_row(npuprof_reading *reading, const void *payload, int64_t time)
{
    struct MsprofAicpuDpAdditionalData queue;
    memcpy(&queue, payload, sizeof queue);
    const npuprof_cell cells[] = {
        npuprof_integer(time),
        reading->device,
        reading->text(reading, queue.action, sizeof queue.action),
        reading->text(reading, queue.source, sizeof queue.source),
        npuprof_integer((int64_t)queue.size),
    };
    reading->add_row(reading, QUEUE_TABLE, cells);
}

/* Its two times are the operator's own, so they are shown as reported. */
static void add_wait_row(npuprof_reading *reading, const void *payload, int64_t time)
{
    struct MsprofAicpuMiAdditionalData wait;
    memcpy(&wait, payload, sizeof wait);
    const npuprof_cell cells[] = {
        npuprof_integer(time),
        reading->device,
        npuprof_text(reading, wait.nodeTag == GET_NEXT_WAIT ? "GetNext_dequeue_wait" : NULL),
        npuprof_integer((int64_t)wait.runStartTime),
        npuprof_integer((int64_t)wait.runEndTime),
        npuprof_integer((int64_t)wait.queueSize),
    };
    reading->add_row(reading, WAIT_TABLE, cells);
}

/* The phases of a turn. Each lasts from one tick of its record to the next. */
static const char *const communication_phases[MSPROF_MC2_COMMUNICATION_TICKS - 1] = {
    "StartServer", "TaskWaitRequest", "TaskOrchestration", "TaskLaunch", "TaskExecute", "Finalize"};
static const char *const compute_phases[MSPROF_MC2_COMPUTE_TICKS - 1] = {"WaitCompute", "Compute"};

static const char *add_turn_rows(npuprof_reading *reading, const uint8_t *payload,
                                 const char *const *phases, size_t tick_count)
{
    const int64_t longest_turn_ns = INT64_C(86400000000000);
    const uint16_t stream_bits = 0x7fff;
    uint64_t ticks[MSPROF_MC2_COMMUNICATION_TICKS];
    struct MsprofAicpuMc2Turn turn;
    memcpy(ticks, payload, tick_count * sizeof *ticks);
    memcpy(&turn, payload + tick_count * sizeof *ticks, sizeof turn);
    for (size_t i = 0; i + 1 < tick_count; i++) {
        /* A phase that the turn did not pass through has no tick. */
        if (ticks[i] == 0 || ticks[i + 1] < ticks[i])
            continue;
        int64_t start_ns = reading->unix_ns(reading, NPUPROF_CLOCK_DEVICE_TICKS, ticks[i]);
        int64_t end_ns = reading->unix_ns(reading, NPUPROF_CLOCK_DEVICE_TICKS, ticks[i + 1]);
        if ((uint64_t)end_ns - (uint64_t)start_ns > (uint64_t)longest_turn_ns)
            return "a turn of MC2 lasts more than a day";
        const npuprof_cell cells[] = {
            npuprof_integer(start_ns),
            npuprof_integer(end_ns),
            reading->device,
            npuprof_text(reading, phases[i]),
            npuprof_integer(turn.streamId & stream_bits),
            npuprof_integer(turn.taskId),
            npuprof_integer(turn.currentTurn),
            npuprof_integer((int64_t)turn.dataLen),
        };
        reading->add_row(reading, TURN_TABLE, cells);
    }
    return NULL;
}

/* Level 0 holds the AI CPU's names. */
static size_t measure(npuprof_reading *reading, const void *bytes, size_t available)
{
    (void)reading;
    struct MsprofAdditionalInfo record;
    const size_t header_size = offsetof(struct MsprofAdditionalInfo, type);
    if (available < header_size)
        return 0;
    memcpy(&record, bytes, header_size);
    bool sound = record.magicNumber == MSPROF_REPORT_DATA_MAGIC_NUM &&
                 (!record.level || record.level == MSPROF_REPORT_AICPU_LEVEL);
    return sound ? sizeof record : NPUPROF_NO_RECORD;
}

static const char *feed(npuprof_reading *reading, const void *bytes, size_t size)
{
    struct MsprofAdditionalInfo record;
    memcpy(&record, bytes, size);
    int64_t time = reading->unix_ns(reading, NPUPROF_CLOCK_DEVICE_TICKS, record.timeStamp);
    Progress *progress = reading->state;
    switch (record.level ? record.type : MSPROF_REPORT_AICPU_NODE_TYPE) {
    case MSPROF_REPORT_AICPU_DP_TYPE:
        add_queue_row(reading, record.data, time);
        return NULL;
    case MSPROF_REPORT_AICPU_MI_TYPE:
        add_wait_row(reading, record.data, time);
        return NULL;
    case MSPROF_REPORT_AICPU_MC2_EXECUTE_COMM_TIME:
        return add_turn_rows(reading, record.data, communication_phases,
                             MSPROF_MC2_COMMUNICATION_TICKS);
    case MSPROF_REPORT_AICPU_MC2_EXECUTE_COMP_TIME:
        return add_turn_rows(reading, record.data, compute_phases, MSPROF_MC2_COMPUTE_TICKS);
    case MSPROF_REPORT_AICPU_NODE_TYPE:
    case MSPROF_REPORT_AICPU_HCCL_OP_INFO:
    case MSPROF_REPORT_AICPU_HCCL_FLAG_TASK:
    case MSPROF_REPORT_AICPU_MC2_BATCH_HCCL_INFO:
    /* The task log has these two as well: a wrap of task ids, and a model's start or end. */
    case MSPROF_REPORT_AICPU_FILP_TASK:
    case MSPROF_REPORT_AICPU_MODEL_TYPE:
        return NULL;
    default:
        reading->leave_undecoded(reading);
        if (progress->undecoded++ == 0)
            progress->first_undecoded_type = record.type;
        return NULL;
    }
}

static void finish(npuprof_reading *reading)
{
    const Progress *progress = reading->state;
    char sentence[128];
    snprintf(sentence, sizeof sentence,
             "records that are not decoded: %" PRIu64 ", the first of type %" PRIu32,
             progress->undecoded, progress->first_undecoded_type);
    if (progress->undecoded > 0)
        reading->note(reading, sentence);
}

static const npuprof_column queue_columns[] = {
    NPUPROF_TIME_COLUMN,
    NPUPROF_DEVICE_COLUMN,
    NPUPROF_COLUMN("action", TEXT, NONE, NAME),
    NPUPROF_COLUMN("source", TEXT, NONE, NONE),
    NPUPROF_COLUMN("cached", INTEGER, COUNT, NONE),
};
static const npuprof_column wait_columns[] = {
    NPUPROF_TIME_COLUMN,
    NPUPROF_DEVICE_COLUMN,
    NPUPROF_COLUMN("name", TEXT, NONE, NAME),
    NPUPROF_COLUMN("reported_start", INTEGER, NONE, NONE),
    NPUPROF_COLUMN("reported_end", INTEGER, NONE, NONE),
    NPUPROF_COLUMN("queue_size", INTEGER, COUNT, NONE),
};
static const npuprof_column turn_columns[] = {
    NPUPROF_COLUMN("start_ns", INTEGER, UNIX_NS, START),
    NPUPROF_COLUMN("end_ns", INTEGER, UNIX_NS, END),
    NPUPROF_DEVICE_COLUMN,
    NPUPROF_COLUMN("phase", TEXT, NONE, NAME),
    NPUPROF_COLUMN("stream", INTEGER, NONE, LANE),
    NPUPROF_COLUMN("task_id", INTEGER, NONE, NONE),
    NPUPROF_COLUMN("turn", INTEGER, NONE, NONE),
    NPUPROF_COLUMN("bytes", INTEGER, BYTES, NONE),
};
static const npuprof_table tables[] = {{NPUPROF_TABLE("data_queue", queue_columns)},
                                       {NPUPROF_TABLE("data_waits", wait_columns)},
                                       {NPUPROF_TABLE("mc2_turns", turn_columns)}};

static const npuprof_field queue_csv[] = {
    NPUPROF_DEVICE_FIELD,
    {"Timestamp(us)", "time_ns", NPUPROF_STYLE_TIME},
    {"Action", "action"},
    {"Source", "source"},
    {"Cached Buffer Size", "cached"},
};
static const npuprof_field wait_csv[] = {
    NPUPROF_DEVICE_FIELD,
    {"Node Name", "name"},
    {"Start Time(us)", "reported_start"},
    {"End Time(us)", "reported_end"},
    {"Queue Size", "queue_size"},
};
static const npuprof_field turn_slice[] = {{"Physic Stream Id", "stream"}, {"Task Id", "task_id"}};
static const npuprof_view views[] = {
    {NPUPROF_VIEW(CSV, "data_queue", "dp", queue_csv)},
    {NPUPROF_VIEW(CSV, "data_waits", "aicpu_mi", wait_csv)},
    {NPUPROF_VIEW(SLICES, "mc2_turns", "'{phase} {turn}'", turn_slice),
     .process = "'Ascend Hardware'", .layer = 14, .device = "device", .start = "start_ns",
     .end = "end_ns", .track = "stream", .track_name = "'Stream {stream}'"},
};

static const npuprof_reader reader = {
    .size = sizeof reader,
    .stream = AICPU_STREAM,
    .state_size = sizeof(Progress),
    NPUPROF_TABLES(tables),
    NPUPROF_VIEWS(views),
    .measure = measure,
    .feed = feed,
    .finish = finish,
};

static const npuprof_reader *const readers[] = {&reader, NULL};

const npuprof_table_ops aicpu_tables = {sizeof aicpu_tables, readers};
