/*
 * The host's reports as live consumers see them. One tap parses each report once, on the thread
 * that makes it, and each listener records what it wants at that time.
 */
#pragma once

#include "live/history.h"
#include "live/launches.h"

#include <npuprof/compat/prof_common.h>
#include <npuprof/compat/prof_records.h>
#include <stdatomic.h>

/* A listener must be in static storage, since a callback may still be running after its removal. */
typedef struct NpReportListener {
    /*
     * Optional. Receives every call, before `past` does. `recalled` marks a call that was made
     * before the listener came.
     */
    _Alignas(64) void (*call)(const struct MsprofApi *call, bool recalled);
    /* Receives a task's launch on an NPU, or a flip: word that a stream's task ids begin anew. */
    void (*launch)(const NpLiveLaunch *launch);
    /* Receives a call or a description that a history can hold. */
    void (*past)(const NpPastReport *report);
    /* Optional. Receives the graph id that GE gives a model. */
    void (*graph)(const struct MsprofGraphIdInfo *info);

    /* The rest is private. */
    atomic_bool active;
    struct NpReportListener *_Atomic next;
} NpReportListener;

/* Both need the control lock, and may be repeated. */
void np_reports_add_listener(NpReportListener *listener);
void np_reports_remove_listener(NpReportListener *listener);

/* Shows the listener the graphs that were described before it came. See collect/descriptions.h. */
bool np_reports_recall_graphs(NpReportListener *listener);

/* Whether the runtime has said that devices write wide stream ids. Any thread. */
bool np_reports_have_wide_stream_ids(void);
