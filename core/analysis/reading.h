/* Opens a capture as the source of a pipeline's first tables: those of analysis/tables.h. */
#pragma once

#include "analysis/device/info.h"
#include "analysis/filter.h"
#include "analysis/tables.h"
#include "capture/read/capture.h"
#include "plugin/columns.h"

typedef struct {
    NpRegistry *plugins;
    const char *fallback; /* The setting soc.fallback, or NULL. */
    NpFilter filter;
    bool one_thread; /* Start no threads, as when the caller analyses several captures at once. */
    /* Optional. Called from any thread with the bytes read since its last call. */
    void (*progress)(uint64_t bytes, void *user);
    void *user;
    bool as_msprof; /* Only for the views; see NpExportOptions. */
} NpAnalysisOptions;

/* What is known of a capture beside its rows. It belongs to the pipeline. */
typedef struct {
    NpCapture *capture;     /* Its account of completeness is final in the last chunk. */
    const NpPlugin *plugin; /* The chip's plugin; NULL without one. */
    NpSpan window;          /* What the filter keeps: to NP_END_OF_TIME if it has no end. */
    /* The end of the capture, or its last record if it never stopped. Final in the last chunk. */
    int64_t end_ns;

    const NpFilter *filter;
    const char *model_name; /* The name of the model that the filter chooses, or NULL. */

    const NpDeviceInfo *devices; /* The devices that the filter keeps, sorted by id. */
    uint32_t device_count;
    /* Column NP_TASK_WIDTH + n of `tasks` is counters[n]: those of all devices together. */
    const NpColumn *counters;
    size_t counter_count;
} NpReading;

/*
 * Takes over `capture`, and declares the core's tables in a pipeline that has none yet. Fails only
 * past a limit, or if the filter names steps that are not there. Damage and a missing plugin go to
 * the capture's account. No task or collective of a chunk starts after one of a later chunk.
 */
const NpReading *np_reading_open(NpPipeline *pipeline, NpCapture *capture,
                                 const NpAnalysisOptions *options, GError **error);

/* A counter as a column of `tasks`. Its key is kept in `names`. */
npuprof_column np_counter_column(NpNames *names, const NpColumn *counter);
