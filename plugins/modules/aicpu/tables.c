/* The data queue and GetNext records of aicpu.data. Its kernels and its damage are the core's. */
#include "tables.h"

#include <npuprof/compat/prof_common.h>
#include <string.h>

enum {
    GET_NEXT_WAIT = 1
};

enum {
    QUEUE_TABLE,
    WAIT_TABLE
};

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
    if (record.level && record.type == MSPROF_REPORT_AICPU_DP_TYPE)
        add_queue_row(reading, record.data, time);
    else if (record.level && record.type == MSPROF_REPORT_AICPU_MI_TYPE)
        add_wait_row(reading, record.data, time);
    return NULL;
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
static const npuprof_table tables[] = {{NPUPROF_TABLE("data_queue", queue_columns)},
                                       {NPUPROF_TABLE("data_waits", wait_columns)}};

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
static const npuprof_view views[] = {{NPUPROF_VIEW(CSV, "data_queue", "dp", queue_csv)},
                                     {NPUPROF_VIEW(CSV, "data_waits", "aicpu_mi", wait_csv)}};

static const npuprof_reader reader = {
    .size = sizeof reader,
    .stream = "aicpu.data",
    NPUPROF_TABLES(tables),
    NPUPROF_VIEWS(views),
    .measure = measure,
    .feed = feed,
};

static const npuprof_reader *const readers[] = {&reader, NULL};

const npuprof_table_ops aicpu_tables = {sizeof aicpu_tables, readers};
