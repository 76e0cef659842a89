/* The kinds and times of the host's records, and what the skim of a stream leaves for its loading.
 */
#pragma once

#include "analysis/host/input.h"
#include "capture/layouts.h"

/* Of two records with the same time, the one that is listed first here is dealt with first. */
typedef enum {
    NP_HOST_BASIC_INFO,
    NP_HOST_ATTRIBUTES,
    NP_HOST_TENSORS,
    NP_HOST_CONTEXTS,
    NP_HOST_COPY,
    NP_HOST_TRANSFER,
    NP_HOST_COLLECTIVE,
    NP_HOST_TRACK,
    NP_HOST_MARK,
    NP_HOST_CALL, /* A call does not enclose the instant at which it begins. */
    NP_HOST_KINDS,
} NpHostKind;

/* A zone: a stretch of a stream that holds sound records, end to end. */
typedef struct {
    uint64_t first_ticks; /* The earliest time of its records that are yet to be loaded. */
    uint64_t offset;
    uint32_t size;
    bool was_read;
} NpZone;

/* The earlier of the two events that make up a call. */
typedef struct {
    uint64_t offset;
    uint64_t end_ticks;
} NpEventEnd;

/* Whether a record continues the message of a mark. */
static inline bool np_is_mark_segment(const NpMarkRecord *record)
{
    return record->info.infoType == 1 && record->info.res0 > 0;
}

static inline bool np_is_true_time(const NpHostInput *input, uint64_t ticks)
{
    return ticks >= input->first_ticks && ticks <= input->last_ticks;
}

typedef struct {
    uint64_t ticks; /* 0 for a record that has no place in time. */
    uint64_t end_ticks;
} NpRecordTimes;

/* `previous` is the time of the record before it in its zone, which a segment may need. */
static inline NpRecordTimes np_record_times(const NpHostInput *input, NpHostKind kind,
                                            const uint8_t *bytes, uint64_t previous)
{
    if (kind == NP_HOST_CALL) {
        const NpCallRecord *record = (const void *)bytes;
        return (NpRecordTimes){record->call.beginTime, record->call.endTime};
    }
    if (kind == NP_HOST_MARK) {
        const NpMarkRecord *record = (const void *)bytes;
        uint64_t start = record->info.value.stampInfo.startTime;
        if (np_is_mark_segment(record) && !np_is_true_time(input, start))
            return (NpRecordTimes){previous, input->last_ticks};
        return (NpRecordTimes){start, MAX(record->info.value.stampInfo.endTime, start)};
    }
    uint64_t ticks = ((const NpRecordHeader *)bytes)->ticks;
    return (NpRecordTimes){ticks, ticks};
}
