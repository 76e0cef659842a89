/*
 * Each part of the digest's sink watches the chunks and fills some members of the digest. A new
 * one is a file in this folder and a row in the table in ../digest-sink.c.
 */
#pragma once

#include <math.h>

#include "derive/selection.h"
#include "report/model/grouping.h"
#include "report/statistics.h"
#include "table/time.h"

/*
 * What a digest is to cover. All zeros is the whole capture; anything else needs a reading from
 * np_selection_read.
 */
typedef struct {
    NpSelection selection;
    const NpGrouping *by;
} NpDigestRequest;

typedef struct {
    NpPipeline *pipeline;
    const NpReading *reading;
    NpNames *names;
    NpDigest *digest; /* Its devices are those of `reading`, in the same order. */
    NpDigestRequest request;
} NpDigesting;

typedef struct {
    /* Asks the pipeline for what the part reads, and returns its state. */
    void *(*start)(const NpDigesting *digesting);
    void (*take)(void *state, const NpDigesting *digesting, const NpChunk *chunk);
    /* Called after the last chunk. It can read what the parts before it have filled in. */
    void (*finish)(void *state, const NpDigesting *digesting);
    void (*free)(void *state);
} NpDigestPart;

extern const NpDigestPart np_part_origin, np_part_steps, np_part_time, np_part_collectives,
    np_part_operators, np_part_calls, np_part_links, np_part_unfinished, np_part_hints;

extern const NpDigestPart np_part_framework, np_part_memory;

/* Asks for a table that only some inputs have. Returns NP_NO_TABLE if this one lacks it. */
NpTableId np_want_table(const NpDigesting *digesting, const char *name);

/* A value from the manifest of the framework's plugin; NULL if there is no framework. */
const char *np_framework_value(const NpDigesting *digesting, const char *section, const char *key);

static inline bool np_has_holes(const NpDigesting *digesting)
{
    return np_selection_has_holes(&digesting->request.selection);
}

/* The total size of the capture's streams. */
double np_stream_bytes(const NpCapture *capture);

static inline double np_span_ns(NpSpan span)
{
    return (double)np_elapsed(span.start_ns, span.end_ns);
}

static inline int64_t np_task_ns(const npuprof_cell *task)
{
    return np_elapsed(task[NP_TASK_START_NS].integer, task[NP_TASK_END_NS].integer);
}

static inline double np_since_start(const NpDigesting *digesting, int64_t time_ns)
{
    return (double)np_elapsed(digesting->reading->capture->start_ns, time_ns);
}

/* A cell's real number, or NaN if it is unknown. */
static inline double np_cell_real(npuprof_cell cell)
{
    return npuprof_is_known(cell) ? cell.real : NAN;
}

/* A cell's text, or NULL if it is unknown. */
static inline const char *np_cell_text(const NpDigesting *digesting, npuprof_cell cell)
{
    return npuprof_is_known(cell) ? np_names_text(digesting->names, np_cell_name(cell)) : NULL;
}

/* An operator's type, or its name where the capture has no types. */
static inline npuprof_cell np_type_or_name(const npuprof_cell *task)
{
    return task[npuprof_is_known(task[NP_TASK_TYPE]) ? NP_TASK_TYPE : NP_TASK_NAME];
}

/* The index of a device among the reading's devices, or their count if it is not among them. */
static inline uint32_t np_device_index(const NpDigesting *digesting, npuprof_cell device)
{
    const NpReading *reading = digesting->reading;
    uint32_t index = 0;
    while (index < reading->device_count && reading->devices[index].id != device.integer)
        index++;
    return index;
}

static inline NpDeviceDigest *np_device_digest(const NpDigesting *digesting, uint32_t index)
{
    return &g_array_index(digesting->digest->devices, NpDeviceDigest, index);
}

/* A loop over a table's rows in a chunk. */
/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define NP_EACH_ROW(row, chunk, table)                                                             \
    for (const npuprof_cell *                                                                      \
             row = (chunk)->batches[table].cells,                                                  \
            *row##_end = row ? row + (chunk)->batches[table].count * (chunk)->batches[table].width \
                             : NULL;                                                               \
         row != row##_end; row += (chunk)->batches[table].width)
/* NOLINTEND(bugprone-macro-parentheses) */
