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

/* A call that has begun may still run after it is removed, so a listener is in static storage. */
typedef struct NpReportListener {
    /* Optional. Every call, before it goes to `past`. It is `recalled` if it was made earlier. */
    _Alignas(64) void (*call)(const struct MsprofApi *call, bool recalled);
    /* A task for an NPU, or a flip. */
    void (*launch)(const NpLiveLaunch *launch);
    /* A call or a description that a history can hold. */
    void (*past)(const NpPastReport *report);
    /* Optional. */
    void (*graph)(const struct MsprofGraphIdInfo *info);

    /* The rest is private. */
    atomic_bool active;
    struct NpReportListener *_Atomic next;
} NpReportListener;

/* Both need the control lock, and may be repeated. */
void np_reports_add_listener(NpReportListener *listener);
void np_reports_remove_listener(NpReportListener *listener);

/* Shows it the graphs that were described earlier. See collect/descriptions.h. */
bool np_reports_recall_graphs(NpReportListener *listener);

/* Whether the runtime has said that devices write wide stream ids. Any thread. */
bool np_reports_have_wide_stream_ids(void);
