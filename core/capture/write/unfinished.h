/* What a capture that was never finished holds besides its files. Reading it changes nothing. */
#pragma once

#include "capture/write/account.h"
#include "capture/write/pool-file.h"
#include "capture/write/unfinished-mark.h"

typedef enum {
    NP_UNFINISHED_RUNNING, /* Its job is alive. There are no streams: read the files as they are. */
    NP_UNFINISHED_DEAD,    /* Its job died, and left the pool. */
    NP_UNFINISHED_POOL_LOST, /* Its job died, and the pool is not on this machine. No streams. */
} NpUnfinishedState;

/*
 * The true content of a stream is its slices below `slice`, the first `size` bytes of that slice,
 * and then `tail`. Whatever else the files hold is repeated in `tail`. There may be no file yet.
 */
typedef struct {
    char *name; /* Such as "host/data/aging.api_event.data" or "device_0/data/stars_soc.data.0". */
    uint32_t slice;
    uint64_t size;
    GByteArray *tail;
} NpUnfinishedStream;

typedef struct {
    NpUnfinishedState state;
    GArray *streams; /* NpUnfinishedStream */
    /* When the writer last ran; 0 unless the state is NP_UNFINISHED_DEAD. */
    int64_t unix_ns, monotonic_raw_ns;
    NpAccount *account; /* Brought up to date from the pool. Use it in place of the file. */
} NpUnfinishedCapture;

/* NULL with no error for a capture that was finished or recovered, or is the vendor's. */
NpUnfinishedCapture *np_unfinished_open(const char *capture, GError **error);

/* For recovery: also hands over a dead pool, locked against all others until it is cleared. */
NpUnfinishedCapture *np_unfinished_claim(const char *capture, const NpUnfinishedMark *mark,
                                         NpDeadPool *dead, GError **error);

/* Opens a dead job's ring, whose writer state is not in the pool. NULL if the pool is gone. */
NpUnfinishedCapture *np_unfinished_of_ring(const char *capture, const NpWriterState *ring_state);

void np_unfinished_free(NpUnfinishedCapture *unfinished);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NpUnfinishedCapture, np_unfinished_free)
