/* What the skim of a stream leaves for its loading. Private to the cursor. */
#pragma once

#include "analysis/host/cursor.h"

/* Sound records, end to end. */
typedef struct {
    uint64_t first_ticks; /* Of those that are yet to be loaded. */
    uint64_t offset;
    uint32_t size;
    bool was_read;
} NpZone;

/* The earlier of the two events that make up a call. */
typedef struct {
    uint64_t offset;
    uint64_t end_ticks;
} NpEventEnd;

/* A record that continues the message of a mark. */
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
static inline NpRecordTimes np_record_times(const NpHostCursor *cursor, NpHostKind kind,
                                            const uint8_t *bytes, uint64_t previous)
{
    if (kind == NP_HOST_CALL) {
        const NpCallRecord *record = (const void *)bytes;
        return (NpRecordTimes){record->call.beginTime, record->call.endTime};
    }
    if (kind == NP_HOST_MARK) {
        const NpMarkRecord *record = (const void *)bytes;
        uint64_t start = record->info.value.stampInfo.startTime;
        if (np_is_mark_segment(record) && !np_is_true_time(cursor->input, start))
            return (NpRecordTimes){previous, cursor->input->last_ticks};
        return (NpRecordTimes){start, MAX(record->info.value.stampInfo.endTime, start)};
    }
    uint64_t ticks = ((const NpRecordHeader *)bytes)->ticks;
    return (NpRecordTimes){ticks, ticks};
}

static inline bool np_is_in_pass(const NpHostCursor *cursor, NpRecordTimes times)
{
    return times.ticks != 0 && times.end_ticks >= cursor->from_ticks &&
           times.ticks < cursor->to_ticks;
}
