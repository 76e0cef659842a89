/*
 * A digest: what a report needs of one capture, in a size that does not grow with it. Members are
 * named as in JSON, and docs/report-json.md explains them. An unknown number is NaN, and times
 * count from the start of the capture. To add a member, add it here and in model/digest.c.
 */
#pragma once

#include <npuprof/metrics.h>

#include "report/model/framework.h"

#define NP_REPORT_SCHEMA 1
#define NP_GAPS_LISTED 10

/* How fast the executions of a row of totals did their work. */
typedef enum {
    NP_RATE_FLOPS,
    NP_RATE_PEAK_SHARE,
    NP_RATE_BYTES, /* Bytes through memory; for a collective, its algorithm bandwidth. */
    NP_RATE_BUS_BYTES,
    NP_RATES,
} NpRate;

/* The executions of an operator, a collective or a host function. */
typedef struct {
    char *name;
    char *kind; /* An operator's core or input shapes, or a host function's level. */
    double count, total_ns, mean_ns, min_ns, max_ns;
    double rates[NP_RATES];
    /* Only operators have the remaining members. */
    double median_ns, p99_ns;
    double spread_ns; /* The standard deviation among executions with the same input shapes. */
    char *pipe;       /* The name of its busiest pipe. */
    double pipe_busy;
    /* That pipe may be busy only with waiting for others. This is not stored. */
    bool pipe_may_wait;
    bool ai_cpu;
    char *histogram; /* The distribution of the durations, as np_histogram_print() gives it. */
} NpTotalsRow;

typedef struct {
    double count, total_ns; /* These cover all rows, listed or not. */
    bool truncated;
    GArray *rows; /* NpTotalsRow, the longest first. */
} NpTotals;

typedef enum {
    NP_LIST_OPERATORS, /* By type, or by name where there are no types. */
    NP_LIST_OPERATOR_NAMES,
    NP_LIST_OPERATOR_SHAPES, /* Only counts and times, by which runs are compared like with like. */
    NP_LIST_COLLECTIVES,
    NP_LIST_HOST_APIS,
    NP_LIST_GROUPS, /* Operators by whatever else was asked for. A stored digest lacks it. */
    NP_LISTS,
} NpListId;

/* A pipe that a list names. */
typedef struct {
    char *name;
    char *work;             /* Completes a sentence that begins with the name. */
    npuprof_pipe_role role; /* It is not stored. */
} NpPipe;

typedef struct {
    /* The start-up, which comes before the span. The other members cover only the span. */
    double start_up_ns, start_up_compute_ns;
    double start_ns, span_ns;
    /* The waits for kernels' first calls after the start-up, which the span leaves out. */
    double first_calls_ns;
    double compute_ns, exposed_ns, copy_ns, idle_ns; /* These add up to the span. */
    double communication_ns; /* All communication, whether compute hides it or not. */
    /* The sum, the longest and the count of the gaps before a late launch. */
    double starved_ns, longest_starved_ns, starved_gaps;
    double lead_ns, tail_ns; /* Idle between the span and --from or --to. Unknown without those. */
} NpDeviceTime;

/* From the start of the span to its end. */
static inline double np_time_extent_ns(const NpDeviceTime *time)
{
    return time->span_ns + (time->first_calls_ns > 0 ? time->first_calls_ns : 0);
}

/*
 * How a device was used over time. Each list holds a percentage, as a double, for each equal part
 * of the span.
 */
typedef struct {
    GArray *compute, *exposed, *copy;
} NpActivity;

typedef struct {
    double start_ns, duration_ns;
    char *next;      /* The task that ended it. */
    char *host;      /* What the host was doing, in words. */
    char *host_call; /* The innermost call that fills half of it. */
    double in_calls_ns;
    /*
     * The framework's innermost operator that fills half of it, and the one that launched `next`.
     */
    char *host_operator, *host_source, *next_operator, *next_source;
} NpGap;

/* A figure of one step or rank, beside that of the usual one. */
typedef struct {
    char *name;
    double time_ns, usual_ns;
} NpContrast;

/* Where one step's time went. */
typedef struct {
    uint64_t id;
    double start_ns, duration_ns;
    double compute_ns, exposed_ns, copy_ns, idle_ns;
    double longest_gap_ns, operators, operator_ns;
    GArray
        *grown; /* NpContrast: the operator types that took much longer than in the usual step. */
} NpStepDetail;

typedef struct {
    char *kind; /* "step", "iteration", or "range" for the ranges that were selected. */
    double count, total_ns, median_ns, min_ns, max_ns, spread_ns;
    uint64_t slowest;
    /* The first step's start and the last one's end; then sums over all steps. */
    double start_ns, end_ns, compute_ns, exposed_ns, idle_ns, operator_ns;
    /* The listed steps. If there are many, only the slowest of each run of neighbours is listed. */
    GArray *ids;                      /* uint64_t */
    GArray *starts_ns, *durations_ns; /* double */
    NpStepDetail *usual; /* The step nearest to the median. NULL in results of 0.1.0. */
    GArray *details;     /* NpStepDetail for listed steps, the slowest first. */
} NpSteps;

/* Some of a device's collectives, by which ranks are compared. The lists run side by side. */
typedef struct {
    GArray *keys; /* uint64_t: made from the group and the collective's number in it. */
    GArray *ends_ns, *durations_ns, *waits_ns; /* double */
    /* The digests of 0.1.0 lack these two. */
    GArray *kinds;    /* uint64_t: made from the collective's group, type and size. */
    GArray *task_ids; /* double: the id of each collective's first task. */
    double one_in;    /* The sample holds one in this many of the device's collectives. */
} NpCollectiveSample;

/* A device's transfers of about one size to one peer. */
typedef struct {
    double peer; /* A rank in its group. */
    char *kind;  /* Such as "HCCS". */
    double count, mean_bytes, median_ns;
} NpPeerLink;

/* A task that was still running when its device's log ended. */
typedef struct {
    char *name, *collective, *group;
    bool is_kernel, has_launch;
    bool communicates; /* It is part of a collective, or drives one. */
    double stream, start_ns, last_seen_ns, group_size;
} NpUnfinishedTask;

/* A group in which a device has finished a collective. */
typedef struct {
    char *name;
    double last_end_ns, size;
} NpGroupUse;

typedef struct {
    double id, tasks, rank, group_size, collectives, wait_ns;
    NpCollectiveSample sample;
    NpDeviceTime *time; /* These five may be NULL. */
    NpActivity *activity;
    NpSteps *steps;
    NpGap *start_up_gap;   /* The longest gap before the span. */
    NpGap *first_call_gap; /* The longest wait for a first call after that. */
    GArray *gaps;          /* NpGap, the longest first. */
    GArray *links;         /* NpPeerLink, the busiest first. */
    GArray *unfinished;    /* NpUnfinishedTask, the likeliest cause of a hang first. */
    char *last_work;       /* The name of the last task of work that it finished. */
    bool lost;
    bool from_cuts_step, to_cuts_step; /* These are not stored. */
    GArray *groups;                    /* NpGroupUse */
    double quiet_since_ns; /* The end of its last work, or else the start of the selection. */
} NpDeviceDigest;

typedef struct {
    char *id, *title, *evidence, *advice;
    double time_ns, share;
    /*
     * In a report: the index of the worst capture, and how many captures show the finding. Both are
     * unknown for a finding about all ranks.
     */
    double capture, captures;
} NpFinding;

typedef struct {
    double dropped, aged_out, damaged, unmatched;
} NpLostRecords;

typedef struct {
    double digest_schema;
    int64_t changed_unix_ns; /* When a file of the capture last changed. */
    char *npuprof, *path, *host, *program, *chip;
    double pid;
    double run; /* In a report of separate runs: its index in NpReport.runs. */
    /* For the vendor's CSV files, what they held: one of NP_SUMMARIES_OF_*. Otherwise NULL. */
    char *summaries;
    bool simulated, has_types, filtered, complete;
    int64_t start_unix_ns;
    double duration_ns, bytes, host_calls;
    NpLostRecords records;
    GArray *problems, *notes, *undecoded; /* char * */
    double problems_omitted;
    char *trigger, *trigger_reason, *peer_trigger; /* As in NpSnapshotCause. */
    /* These three tell a hang from a long task. The first is unknown in a selection with holes. */
    double seen_until_ns, longest_operator_ns;
    /* The second longest collective, since a group's first one also sets the group up. */
    double long_collective_ns;
    GArray *devices; /* NpDeviceDigest */

    char *framework;             /* Such as "PyTorch"; NULL for a plain capture. */
    NpSteps *host_steps;         /* The framework's steps, if no device has them; else NULL. */
    GArray *memory_peaks;        /* NpMemoryPeak */
    GArray *framework_operators; /* NpFrameworkOperator. A report takes them over. */

    /* Only in a report, and not written: see ranks/runs.h. */
    double iterations, iteration_ns;
    const char *iterations_from;

    /* A report merges these, and keeps only the first rows of each list here. */
    NpTotals lists[NP_LISTS];
    GArray *pipes;    /* NpPipe */
    GArray *findings; /* NpFinding */
    GArray *hints;    /* char * */
} NpDigest;

extern const NpSchema np_totals_row_schema, np_totals_schema, np_pipe_schema, np_device_time_schema,
    np_activity_schema, np_gap_schema, np_steps_schema, np_collective_sample_schema,
    np_peer_link_schema, np_unfinished_task_schema, np_device_digest_schema, np_finding_schema,
    np_digest_schema;

extern const NpSchema np_group_use_schema, np_contrast_schema, np_step_detail_schema;

/* These lists write only some members of their rows. */
extern const NpSchema np_shapes_schema, np_collectives_schema, np_host_apis_schema,
    np_group_row_schema, np_groups_schema;

// clang-format off
#define NP_LIST_FIELDS(T, use) \
    {"operators", offsetof(T, lists[NP_LIST_OPERATORS]), &np_totals_schema, use}, \
    {"operator_names", offsetof(T, lists[NP_LIST_OPERATOR_NAMES]), &np_totals_schema, use}, \
    {"operator_shapes", offsetof(T, lists[NP_LIST_OPERATOR_SHAPES]), &np_shapes_schema, use}, \
    {"collectives", offsetof(T, lists[NP_LIST_COLLECTIVES]), &np_collectives_schema, use}, \
    {"host_apis", offsetof(T, lists[NP_LIST_HOST_APIS]), &np_host_apis_schema, use}, \
    {"groups", offsetof(T, lists[NP_LIST_GROUPS]), &np_groups_schema, use}
// clang-format on

static inline void np_digest_free(NpDigest *digest)
{
    np_record_free(&np_digest_schema, digest);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NpDigest, np_digest_free)

static inline void np_totals_clear(NpTotals *totals)
{
    np_record_clear(&np_totals_schema, totals);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(NpTotals, np_totals_clear)

/* Whether tasks may be missing from the midst of the capture, where they would look like idling. */
bool np_may_lack_tasks(const NpDigest *digest);

#define NP_SUMMARIES_OF_TASKS "tasks"
#define NP_SUMMARIES_OF_OPERATORS "operators" /* Operators, but no copies. */
#define NP_SUMMARIES_OF_DURATIONS "durations" /* Operators without their start times. */

static inline bool np_is_summaries_of(const NpDigest *digest, const char *what)
{
    return g_strcmp0(digest->summaries, what) == 0;
}

/* Add to a list of NpContrast, and cut it to the `count` that grew most, in that order. */
void np_contrast_add(GArray *contrasts, const char *name, double time_ns, double usual_ns);
void np_contrasts_keep_grown(GArray *contrasts, guint count);

/* The trigger behind a snapshot, in its own rank or in another. NULL for other captures. */
static inline const char *np_fired_trigger(const NpDigest *digest)
{
    return digest->peer_trigger ? digest->peer_trigger : digest->trigger;
}

/* NULL if the device has finished no collective in that group. */
NpGroupUse *np_find_group_use(const NpDeviceDigest *device, const char *group);

/* The pipe of that name in a list of NpPipe, or NULL. */
const NpPipe *np_find_pipe(const GArray *pipes, const char *name);
