/* The data queue and GetNext records of aicpu.data. Its kernels and its damage are the core's. */
#include <npuprof/tables.h>

#include <npuprof/compat/prof_common.h>
#include <string.h>

enum {
    GET_NEXT_WAIT = 1
};

static const npuprof_v1_table queue_table = {
    "dp",
    (const char *const[]){"Timestamp(us)", "Action", "Source", "Cached Buffer Size", NULL},
};

static const npuprof_v1_table wait_table = {
    "aicpu_mi",
    (const char *const[]){"Node Name", "Start Time(us)", "End Time(us)", "Queue Size", NULL},
};

static void add_queue_row(npuprof_v1_reading *reading, const void *payload, int64_t time)
{
    struct MsprofAicpuDpAdditionalData queue;
    memcpy(&queue, payload, sizeof queue);
    char action[sizeof queue.action + 1] = "", source[sizeof queue.source + 1] = "";
    memcpy(action, queue.action, sizeof queue.action);
    memcpy(source, queue.source, sizeof queue.source);
    npuprof_v1_cell cells[] = {npuprof_cell_time(time), npuprof_cell_text(action),
                               npuprof_cell_text(source),
                               npuprof_cell_integer((int64_t)queue.size)};
    reading->row(reading, &queue_table, time, cells);
}

/* Its two times are the operator's own, so they are shown as reported. */
static void add_wait_row(npuprof_v1_reading *reading, const void *payload, int64_t time)
{
    struct MsprofAicpuMiAdditionalData wait;
    memcpy(&wait, payload, sizeof wait);
    npuprof_v1_cell cells[] = {
        npuprof_cell_text(wait.nodeTag == GET_NEXT_WAIT ? "GetNext_dequeue_wait" : NULL),
        npuprof_cell_integer((int64_t)wait.runStartTime),
        npuprof_cell_integer((int64_t)wait.runEndTime),
        npuprof_cell_integer((int64_t)wait.queueSize),
    };
    reading->row(reading, &wait_table, time, cells);
}

/* After damage, it moves on a byte at a time. Level 0 holds the AI CPU's names. */
static bool next_record(npuprof_v1_reading *reading, struct MsprofAdditionalInfo *record)
{
    if (reading->read(reading, record, sizeof *record) < sizeof *record)
        return false;
    char *bytes = (char *)record;
    while (record->magicNumber != MSPROF_REPORT_DATA_MAGIC_NUM ||
           (record->level && record->level != MSPROF_REPORT_AICPU_LEVEL)) {
        memmove(bytes, bytes + 1, sizeof *record - 1);
        if (!reading->read(reading, bytes + sizeof *record - 1, 1))
            return false;
    }
    return true;
}

static void read_records(npuprof_v1_reading *reading)
{
    struct MsprofAdditionalInfo record;
    while (next_record(reading, &record)) {
        if (!record.level)
            continue;
        int64_t time = reading->unix_ns(reading, NPUPROF_CLOCK_DEVICE_TICKS, record.timeStamp);
        if (record.type == MSPROF_REPORT_AICPU_DP_TYPE)
            add_queue_row(reading, record.data, time);
        else if (record.type == MSPROF_REPORT_AICPU_MI_TYPE)
            add_wait_row(reading, record.data, time);
    }
}

const npuprof_stream_reader v1_readers[] = {{"aicpu.data", read_records}};
