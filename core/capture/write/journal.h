/* What a capture that was never finished holds besides its files. Reading it changes nothing. */
#pragma once

#include "capture/write/account.h"
#include "capture/write/marker.h"
#include "capture/write/pool-file.h"

typedef enum {
    NP_JOURNAL_RUNNING,   /* Its job is alive. There are no streams: read the files as they are. */
    NP_JOURNAL_DEAD,      /* Its job died, and left the pool. */
    NP_JOURNAL_POOL_LOST, /* Its job died, and the pool is not on this machine. No streams. */
} NpJournalState;

/*
 * The true content of a stream is its slices below `slice`, the first `size` bytes of that slice,
 * and then `tail`. Whatever else the files hold is repeated in `tail`. There may be no file yet.
 */
typedef struct {
    char *name; /* Such as "host/data/aging.api_event.data" or "device_0/data/stars_soc.data.0". */
    uint32_t slice;
    uint64_t size;
    GByteArray *tail;
} NpJournalStream;

typedef struct {
    NpJournalState state;
    GArray *streams; /* NpJournalStream */
    /* When the writer last ran; 0 unless the state is NP_JOURNAL_DEAD. */
    int64_t unix_ns, monotonic_raw_ns;
    NpAccount *account; /* Brought up to date from the pool. Use it in place of the file. */
} NpJournal;

/* NULL with no error for a capture that was finished or recovered, or is the vendor's. */
NpJournal *np_journal_open(const char *capture, GError **error);

/* For recovery: also hands over a dead pool, locked against all others until it is cleared. */
NpJournal *np_journal_claim(const char *capture, const NpMarker *marker, NpDeadPool *dead,
                            GError **error);

/* Opens a dead job's ring, whose ledger is not in the pool. NULL if the pool is gone. */
NpJournal *np_journal_of_ring(const char *capture, const NpLedger *ring_ledger);

void np_journal_free(NpJournal *journal);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NpJournal, np_journal_free)
