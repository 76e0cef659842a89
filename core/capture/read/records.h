/* The records of a host stream, found again after any damage. */
#pragma once

#include "capture/layouts.h"
#include "capture/read/stream.h"

#define NP_RECORD_MAGIC MSPROF_REPORT_DATA_MAGIC_NUM

/* The offsets of the fields that every host record has. */
enum {
    NP_RECORD_LEVEL = offsetof(NpRecordHeader, level),
    NP_RECORD_TYPE = offsetof(NpRecordHeader, type),
    NP_RECORD_THREAD = offsetof(NpRecordHeader, thread)
};
/* The offsets of the fields that all records have except calls and events. */
enum {
    NP_RECORD_LENGTH = offsetof(NpRecordHeader, length),
    NP_RECORD_TIME = offsetof(NpRecordHeader, ticks),
    NP_RECORD_PAYLOAD = sizeof(NpRecordHeader)
};

/* Receives one record. Returns NULL, or the reason why the record is damaged. */
typedef const char *NpRecordVisitor(const uint8_t *record, size_t size, void *user);

/*
 * Visits each record, and counts the kept and the damaged. If `size` is 0, each record tells the
 * length of its payload.
 */
void np_records_read(NpStream *stream, size_t size, NpRecordVisitor *visit, void *user);

/* Sound records of one size, end to end. */
typedef struct {
    const uint8_t *bytes;
    size_t count;
    size_t size;
    uint64_t offset; /* Its offset in the stream. */
} NpRecordRun;

typedef void NpRecordRunVisitor(NpRecordRun run, void *user);

/* Like np_records_read, through a new window and many records at a time. All count as kept. */
void np_records_read_runs(NpWindow *window, size_t size, NpRecordRunVisitor *visit, void *user);

/* Counts a record that was kept as damaged instead. */
void np_records_reject(NpStream *stream, uint64_t offset, const char *cause);

/*
 * The size of the records in a stream such as "aging.compact.task_track". 0 if it varies or the
 * name is unknown.
 */
size_t np_record_size(const char *stream_name);
