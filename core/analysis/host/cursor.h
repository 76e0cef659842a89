/*
 * The records of one of the host's streams, in the order of their times. Its files are only roughly
 * so: a call is written when it ends, and each thread's records come in batches. So a first skim
 * finds the damage and notes the times in each zone of the file. A zone is then read when its first
 * record is due, and only what is due stays in memory.
 */
#pragma once

#include "analysis/host/zones.h"

/* The name of the stream that holds a kind of record, such as "compact.task_track". */
const char *np_host_kind_stream(NpHostKind kind);

typedef struct {
    uint64_t ticks;
    uint64_t end_ticks; /* 0 unless the record is a call. */
    uint32_t place;     /* The offset of the record in the cursor's `bytes`. */
    uint32_t level;     /* 0 unless the record is a call. */
} NpDueRecord;

/* A flip as the host saw it. */
typedef struct {
    NpFlip flip;
    uint32_t device;
} NpHostFlip;

typedef struct {
    const NpHostInput *input;
    NpHostKind kind;
    bool is_static;
    NpStream *stream; /* In a quiet pass, the cursor's own copy. */
    GArray *flips;    /* NpHostFlip: those in a stream of tracks. */

    /* What np_host_cursor_load gave. Of two calls that begin together, the outer comes first. */
    NpDueRecord *due;
    size_t due_count;
    uint8_t *bytes;

    /* The rest is private. */
    bool quiet;
    bool has_repeats;
    size_t record_size;
    uint64_t from_ticks, to_ticks;
    GArray *zones; /* NpZone, sorted by their first time. */
    guint next_zone;
    GArray *open_zones;
    GArray *usual_ticks; /* uint64_t: the usual time of each zone, in order. */
    guint next_usual;
    GArray *event_ends;
    uint64_t loaded_ticks;
    guint zones_read; /* How many zones the last load read. */
    size_t byte_capacity;
    NpStreamFile file;
} NpHostCursor;

/* NULL if the capture has no such stream. */
NpHostCursor *np_host_cursor_new(const NpHostInput *input, const NpPass *pass, NpHostKind kind,
                                 bool is_static);
void np_host_cursor_free(NpHostCursor *cursor);

/* Call it once, before the rest. Several cursors may skim at once. */
void np_host_cursor_skim(NpHostCursor *cursor, const NpPass *pass);

/* Finds a pass's `calls_end`, which spares its skim the later calls. */
uint64_t np_host_find_calls_end(NpHostInput *input, const NpPass *pass);

/* A time up to which loading takes little memory, and makes progress; or UINT64_MAX. */
uint64_t np_host_cursor_horizon(NpHostCursor *cursor);

/* Makes `due` the records before that time that no earlier load gave. */
void np_host_cursor_load(NpHostCursor *cursor, uint64_t until_ticks);

static inline const void *np_host_cursor_record(const NpHostCursor *cursor, const NpDueRecord *due)
{
    return cursor->bytes + due->place;
}

static inline bool np_is_in_pass(const NpHostCursor *cursor, NpRecordTimes times)
{
    return times.ticks != 0 && times.end_ticks >= cursor->from_ticks &&
           times.ticks < cursor->to_ticks;
}
