/*
 * A flight recorder's ring: a private folder with a capture whose oldest slices are always being
 * deleted, and a mapped file of state. The job writes both. Its watcher, a process that takes the
 * snapshots, and the commands read them from outside.
 */
#pragma once

#include "capture/write/slices.h"

#include <sys/types.h>

#define NP_RING_MAGIC UINT64_C(0x3130474e4952504e) /* "NPRING01" */

/* The job's settings, for those outside it. Times of 0 are off. */
typedef struct {
    uint64_t size;
    int64_t keep_ns;
    uint64_t slow_step;
    int64_t stall_ns, hang_ns, cooldown_ns;
    uint64_t folder_limit; /* 0 if none is set. */
    bool death;
    char step_range[128];
    char fallback_plugin[72];
    char plugins_path[PATH_MAX];
    char output[PATH_MAX];
} NpRingSettings;

/* A count that other processes can wait on. Its changes order what was stored before them. */
typedef _Atomic uint32_t NpSharedCount;

/* The watcher reads them ten times a second. */
#define NP_RING_STEPS 256

/* The time between two steps of one of the program's optimizers. */
typedef struct {
    _Atomic uint64_t optimizer;
    _Atomic int64_t duration_ns;
} NpRingStep;

typedef struct {
    _Atomic uint64_t magic; /* Stored after the owner's lock is held, and all that is constant. */
    int32_t pid;
    int32_t rank;           /* -1 if not known. */
    uint64_t pid_namespace; /* Containers can share a folder, and then their pids clash. */
    uint32_t job;           /* Equal for the ranks of one job. */
    int64_t started_ns;     /* On CLOCK_MONOTONIC_RAW. */
    NpRingSettings settings;

    /* The latest of all `step_count` steps. The job stores a step before it counts it. */
    NpRingStep steps[NP_RING_STEPS];
    _Atomic uint64_t step_count;
    /* The watcher keeps these two for `top`. Each is 0 until it is known. */
    _Atomic int64_t usual_step_ns;
    _Atomic int64_t wrote_files_ns; /* When the job last wrote much, on CLOCK_MONOTONIC. */

    NpSharedCount flushes_asked, flushes_done;
    /* The watcher sleeps on this. The job raises it after changing the members below. */
    NpSharedCount news;
    _Atomic uint32_t program_requests;
    char program_reason[256];
    /* The job ended by exit or _exit, with `exit_status`, and not by a signal. */
    atomic_bool exited;
    int32_t exit_status;

    _Atomic uint32_t watcher_rounds; /* While it grows, the job need not look for its watcher. */
    /* Only the watcher uses it. It is kept here for one that takes its place. */
    uint32_t next_incident;
    NpRetention retention;
    NpWriterState writer_state;
} NpRingState;

typedef struct {
    char *folder;
    char *capture; /* Inside `folder`. */
    NpRingState *state;
    int fd; /* The state's file; -1 in the job, which keeps no descriptor. */
} NpRing;

/*
 * Makes a ring beside the pools, by their rule for room: where none has `settings->size`, it gets
 * less. It counts as alive for as long as it stays mapped in this process.
 */
NpRing *np_ring_create(const NpRingSettings *settings, GError **error);

/* Opens a ring from outside its job. It fails for one that is still being made. */
NpRing *np_ring_open(const char *folder, GError **error);

/* Frees the handle, and leaves the folder as it is. */
void np_ring_free(NpRing *ring);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NpRing, np_ring_free)

/* The ring's folder, if `path` is its file of state; else NULL. */
char *np_ring_folder_of(const char *path);

/* These are for a ring that was opened from outside. The second waits until the job has ended. */
bool np_ring_job_is_alive(const NpRing *ring);
void np_ring_wait_for_job(const NpRing *ring);
bool np_ring_shares_our_pids(const NpRing *ring);

/*
 * Makes the caller the ring's one watcher, for as long as it holds the returned descriptor. -1 with
 * errno on failure, EAGAIN if there is a watcher already.
 */
int np_ring_claim(const NpRing *ring);

/* Copies the latest checkpoint, safely even while the job commits another. */
void np_ring_read_checkpoint(const NpRing *ring, NpCheckpoint *checkpoint);

/* Both change the count and wake all who wait. The first returns the new count. */
uint32_t np_shared_count_raise(NpSharedCount *count);
void np_shared_count_set(NpSharedCount *count, uint32_t value);

/* Sleeps while the count is `seen`, for at most that long. It may return early. */
void np_shared_count_wait(NpSharedCount *count, uint32_t seen, int64_t timeout_ns);
