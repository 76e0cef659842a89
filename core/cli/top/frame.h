/* One refresh of `top`. Members are named as in its JSON, and an unknown number is NaN. */
#pragma once

#include "report/model/report.h"

#define NP_TOP_SCHEMA 1
#define NP_TOP_OPERATORS 5

typedef struct {
    char *name;
    double count, total_ns;
    double share; /* A share of the window. */
} NpTopOperator;

/* One device of one process. */
typedef struct {
    double rank, pid, device;
    char *job_id;    /* As in the names of its snapshots, and equal on all its machines. */
    char *state;     /* "working", "idle", "waiting", "hung", "stopped" or "unknown". */
    bool hung;       /* It is stuck itself, or waits in a collective that is. */
    bool checkpoint; /* Its device is idle while its host writes files. */
    char *detail;    /* What it is stuck in, in words; or NULL. */
    double stuck_ns; /* For how long it has finished nothing, unless it is working. */
    bool simulated, complete;
    double window_ns;
    double busy, compute, wait; /* Shares of the window. */
    double step_ns;
    GArray *operators; /* NpTopOperator, the longest first. */
} NpTopRank;

typedef struct {
    double schema;
    int64_t time_unix_ns;
    char *host;
    GArray *ranks; /* NpTopRank */
} NpTopFrame;

extern const NpSchema np_top_rank_schema, np_top_frame_schema;

NpTopFrame *np_top_frame_new(void);

static inline void np_top_frame_free(NpTopFrame *frame)
{
    np_record_free(&np_top_frame_schema, frame);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NpTopFrame, np_top_frame_free)

/* What a process's watcher knows beyond the capture. */
typedef struct {
    double step_ns; /* Its usual step, however that is marked; or NaN. */
    bool writes_files;
} NpTopHost;

/* Adds a row for each device of one capture of a job's report, which was to cover `window_ns`. */
void np_top_frame_add(NpTopFrame *frame, const NpReport *report, const NpDigest *capture,
                      double window_ns, NpTopHost host);

/* In a job's rows, from `first` on: to wait only for ranks that write files is not to hang. */
void np_top_frame_excuse_waiting(NpTopFrame *frame, guint first);

/* Adds a row without figures. */
NpTopRank *np_top_frame_add_blank(NpTopFrame *frame, double rank, double pid, const char *state,
                                  const char *detail);
