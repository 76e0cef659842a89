/* Turns the edges (starts and ends) in a device's task log into executions, sorted by start. */
#pragma once

#include "analysis/device/log-survey.h"

typedef struct {
    NpEdgeReader *edges;
    NpLogSurvey *survey; /* NULL until one is needed. */
    int64_t until_ns;    /* No execution that is yet to be read starts before this. */
    /* The starts of the first and last executions taken; NP_NO_TIME until there is one. */
    int64_t first_start_ns, last_start_ns;
    int64_t last_seen_ns; /* The time of its latest edge. */
    GArray *unfinished;   /* NpExecution: the tasks that were still running when the log ended. */
    /* The time of the latest end whose start may lie before the pass's span. */
    int64_t last_lone_end_ns;

    /* The rest is private. */
    NpDeviceInput input;
    NpPass pass;
    GArray *executions; /* NpExecution, in order. */
    GArray *unpaired;   /* NpEdge */
    NpRowSet streams;
    int64_t unmatched;
} NpTaskLog;

NpTaskLog *np_task_log_new(const NpDeviceInput *input, const NpPass *pass, NpNames *names);
void np_task_log_free(NpTaskLog *log);

/* Reads a piece, which moves `until_ns` on, in the end to NP_END_OF_TIME. */
void np_task_log_read(NpTaskLog *log);

/* A new array of the executions that start before that time, which is `until_ns` at the latest. */
GArray *np_task_log_take(NpTaskLog *log, int64_t before_ns);

/* A task that starts after this time must be in the log. INT64_MAX if none is known. */
int64_t np_task_log_complete_from(const NpTaskLog *log);

/* Once reading has stopped: tells the capture's account of the edges that found no partner. */
void np_task_log_account(NpTaskLog *log);
