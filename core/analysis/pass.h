/* What one pass of the join reads of a capture. */
#pragma once

#include "analysis/tables.h"
#include "capture/read/stream.h"

#define NP_NO_TIME INT64_MIN
#define NP_ALL_TIME ((NpSpan){INT64_MIN, INT64_MAX})

typedef struct {
    /* Records outside this are skipped, but for those of loaded graphs. */
    NpSpan span;
    /* The pass covers only a window, so what its ends cut off is no loss. */
    bool partial;
    /* The pass only tries out its span, and leaves no trace in the account. */
    bool quiet;
    bool threaded;
    /* Files are only roughly in order, so it reads 1 / slack_divisor more, beyond its span. */
    unsigned slack_divisor;
    /* If not 0: the host's calls from this offset on all begin after its span, and none is an
     * event. */
    uint64_t calls_end;
} NpPass;

static inline bool np_spans_overlap(NpSpan a, NpSpan b)
{
    return a.end_ns >= b.start_ns && a.start_ns <= b.end_ns;
}

/* The usual time of the records just after an offset, or NP_NO_TIME if none can be read there. */
typedef int64_t NpProbe(uint64_t offset, void *user);

/* How many records a probe looks at. */
#define NP_PROBE_RECORDS 32

/* The bytes of a stream that a pass must read. Both ends are multiples of the record size. */
typedef struct {
    uint64_t from;
    uint64_t to; /* UINT64_MAX for the stream's end. */
} NpByteRange;

NpByteRange np_pass_find_bytes(const NpPass *pass, const NpStream *stream, size_t record_size,
                               NpProbe *probe, void *user);

/* For probes: the median of the times, which it sorts; or NP_NO_TIME if there are none. */
int64_t np_median_time(int64_t *times, size_t count);

/* The usual times of a stream's first and last few records. Either may be NP_NO_TIME. */
NpSpan np_probe_ends(const NpStream *stream, size_t record_size, NpProbe *probe, void *user);

#define NP_YEAR_NS (INT64_C(366) * 24 * 3600 * 1000000000)

/*
 * When a folder's records can have been made: within a margin of the collection. `seen` is what
 * np_probe_ends gave for its main stream, which overrules metadata that it contradicts.
 */
NpSpan np_possible_times(const NpCapture *capture, bool anchored, NpSpan seen);
