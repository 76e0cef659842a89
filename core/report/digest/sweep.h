/* Shares out one device's time, from its tasks and collectives in the order of their starts. */
#pragma once

#include "report/digest/curve.h"
#include "report/digest/first-calls.h"
#include "report/digest/host.h"
#include "report/digest/launch-clock.h"
#include "report/digest/step-log.h"
#include "table/row-set.h"

/* How many gaps a sweep keeps: more than a digest lists, as some may belong to the start-up. */
#define NP_SWEEP_GAPS 32

/* The task that ends a gap. */
typedef struct {
    int64_t start_ns;
    npuprof_cell name;
    NpLaunchTiming launch;
} NpNextTask;

/* One of a framework's operators. */
typedef struct {
    bool is_known;
    NpSpan span;
    npuprof_cell name, source;
} NpGapOperator;

typedef struct {
    NpSpan span;
    int64_t clock_offset_ns; /* The device clock's offset from the host's when the gap began. */
    NpNextTask next;
    NpHostActivity *host;
    NpGapOperator during, next_owner; /* See gap-sources.h. */
} NpSweptGap;

/* Sums from the device's first task up to `now`. */
typedef struct {
    NpCurvePoint now;
    double communication_ns, starved_ns, starved_gaps;
    double left_out_ns; /* The time in the holes of a selection. */
    uint64_t kernels;
} NpSweptSums;

typedef struct {
    NpSpan window; /* Time outside it is left out. */
    uint64_t tasks;
    NpCurve curve; /* Empty until the first task. */
    NpSweptSums sums;
    int64_t until_ns[NP_WORK_KINDS]; /* The end of each kind of work that has begun. */
    NpLaunchClock clock;
    NpNextTask latest; /* The first of the tasks that began last. */
    int64_t offset_before_latest_ns;

    /* NpSweptSums where the steady state may begin: at the first work, and after first calls. */
    GArray *beginnings;
    bool may_start_up;
    NpRowSet kernels_seen;    /* These kernels are told apart by their shapes too. */
    NpFirstCalls first_calls; /* These are not, since a new batch can have new shapes. */
    NpStepLog *steps;
    GQueue holes; /* The ends of the holes still ahead, each an owned int64_t. */

    NpSweptGap open;                /* The gap that may have begun after the last chunk's work. */
    NpSweptGap gaps[NP_SWEEP_GAPS]; /* The longest first. */
    size_t gap_count;
} NpSweep;

NpSweep np_sweep(const NpReading *reading);
void np_sweep_clear(NpSweep *sweep);

/*
 * Marks the gap that ends at `end_ns` as outside the selection. Add holes in order, before the
 * tasks that follow them.
 */
void np_sweep_add_hole(NpSweep *sweep, int64_t end_ns);

/* If a task and a collective start together, add the task first. */
void np_sweep_add_task(NpSweep *sweep, const npuprof_cell *task);
void np_sweep_add_collective(NpSweep *sweep, const npuprof_cell *collective);

/* Ends a chunk. Returns the time from which the sweep may still need the host's calls. */
int64_t np_sweep_end_chunk(NpSweep *sweep, const NpRecentCalls *calls, int64_t until_ns);

/* After the last chunk: the sums at the start of the steady state, or NULL if no work ran. */
const NpSweptSums *np_sweep_steady_start(const NpSweep *sweep);
