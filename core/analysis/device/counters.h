/* Gives each record of counters to its execution, as both streams go by. */
#pragma once

#include "analysis/device/task-log.h"

typedef enum {
    NP_COUNTERS_NONE,
    NP_COUNTERS_TIMED,
    NP_COUNTERS_IN_TURN, /* The records have no time, so they must be read from the first. */
} NpCounterOrder;

/* How the device's counter records are matched, judged by the first of them. */
NpCounterOrder np_counter_order(const NpDeviceInput *input);

typedef struct NpCounterReader NpCounterReader;

/* `batches` holds the NpDeviceBatch that are not complete yet. It and `log` outlive the reader. */
NpCounterReader *np_counter_reader_new(NpTaskLog *log, GPtrArray *batches, NpCounterOrder order);
void np_counter_reader_free(NpCounterReader *reader);

/* Call it when a batch has been added. It reads the records of the tasks that have ended by then.
 */
void np_counter_reader_catch_up(NpCounterReader *reader);

/* Notes in the batch what is known of the whole counter stream. */
void np_counter_reader_complete(NpCounterReader *reader, NpDeviceBatch *batch);

/* Once reading has stopped: tells the capture's account of the records that found no task. */
void np_counter_reader_account(NpCounterReader *reader);
