/*
 * A report: the digests of some captures, merged, and the launches of operator dumps. The notes at
 * the top of model/digest.h hold here too.
 */
#pragma once

#include "report/model/digest.h"
#include "report/model/hang.h"

/* One device of one capture. */
typedef struct {
    double rank;
    double capture, device; /* An index in NpReport.captures, and the device's id. */
    char *host;
    bool complete;
    double span_ns, compute_ns, exposed_ns, idle_ns, step_ns, wait_ns;
    double delay_ns; /* How long it held the others up. */
    double compared, came_last;
    double clock_offset_ns, clock_uncertainty_ns;
    double shift_ns; /* Added to a time of its capture, it gives one since the common origin. */
} NpRank;

typedef struct {
    double reference; /* The rank whose clock the others are set by. */
    int64_t origin_unix_ns;
    double uncertainty_ns, unaligned;
    char *text;
} NpCommonClock;

typedef struct {
    NpCommonClock clock;
    GArray *missing, *incomplete, *repeated; /* Ranks, as doubles. */
    double expected, straggler;
    bool unmatched; /* The ranks' waits were compared without matching their collectives. */
    GArray *rows;   /* NpRank, by rank. */
    /* NpContrast: the straggler's figures, and the operators that took it longer in all calls. */
    GArray *against_usual, *grown;
} NpRanks;

/* One of several separate runs. Its times are sums over its devices. */
typedef struct {
    char *label, *program, *top_operator;
    bool complete;
    double captures, operators, operator_ns;
    double span_ns, compute_ns, exposed_ns, idle_ns, step_ns;
    /* How many iterations, and the compute time of one on one device. */
    double iterations, iteration_ns;
    char *iterations_from;
    NpTotals operator_rows, groups; /* One is filled if a grouping was asked for. */
} NpRun;

/* A pipe or a memory path of a kernel. */
typedef struct {
    char *name;
    double share, gb_per_s; /* `gb_per_s` is in GiB/s, as in the vendor's files. */
    char *work;             /* What a pipe does, or NULL. */
} NpKernelLoad;

/* One computing unit's work in a kernel, against the peaks of the whole chip. */
typedef struct {
    char *unit;
    double flops, bytes, flops_per_byte, flops_per_s, peak_flops_per_s, peak_bytes_per_s;
    double share; /* The share of the lower roof that it reaches. */
} NpKernelRoofline;

typedef struct {
    char *name;
    GArray *columns; /* char * */
    bool truncated;
    GArray *rows;  /* Each is a GArray of NpMixed. */
    GArray *means; /* NpMixed: each column's mean over all rows, listed or not. */
} NpKernelTable;

/* One launch of an operator dump. */
typedef struct {
    char *path, *name, *core, *soc;
    bool simulated, complete;
    double blocks, duration_ns, imbalance;
    char *verdict;
    GArray *pipes, *paths; /* NpKernelLoad, the busiest first. */
    GArray *roofline;      /* NpKernelRoofline */
    GArray *problems;      /* char * */
    GArray **tables;       /* NpKernelTable. Only the first launches have them. */
} NpKernel;

typedef struct {
    char *path, *problem;
} NpUnreadable;

typedef struct {
    double schema;
    bool simulated, complete;
    GArray *findings;   /* NpFinding, the most urgent first. */
    GArray *hints;      /* char * */
    GArray *unreadable; /* NpUnreadable */
    GArray *captures;   /* NpDigest */
    GArray *kernels;    /* NpKernel */
    NpRanks *ranks;     /* NULL for fewer than two devices, and for separate runs. */
    NpHang *hang;       /* NULL unless a collective is stuck. */
    GArray *runs;       /* NpRun. Empty unless there are several. */
    char *selection;    /* What was selected, in words, or NULL. */
    char *grouped_by;   /* The grouping that was asked for, or NULL. */
    NpTotals lists[NP_LISTS];
    GArray *pipes;               /* NpPipe */
    GArray *framework_operators; /* NpFrameworkOperator */
} NpReport;

extern const NpSchema np_rank_schema, np_ranks_schema, np_run_schema, np_kernel_load_schema,
    np_kernel_roofline_schema, np_kernel_row_schema, np_kernel_table_schema,
    np_kernel_tables_schema, np_kernel_schema, np_unreadable_schema, np_report_schema;

static inline void np_report_free(NpReport *report)
{
    np_record_free(&np_report_schema, report);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NpReport, np_report_free)

/* The digest of a rank's device. NULL only if a digest or a saved report has been damaged. */
NpDeviceDigest *np_rank_device(const NpReport *report, const NpRank *rank);
