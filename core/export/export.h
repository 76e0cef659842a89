/* Turns captures into summaries, timelines and databases. */
#pragma once

#include <glib.h>
#include <stdint.h>

typedef enum {
    NP_FORMAT_SUMMARY = 1 << 0,
    NP_FORMAT_TIMELINE = 1 << 1,
    NP_FORMAT_DATABASE = 1 << 2,
    NP_FORMAT_PERFETTO = 1 << 3,
    NP_FORMATS_DEFAULT = NP_FORMAT_SUMMARY | NP_FORMAT_TIMELINE | NP_FORMAT_DATABASE,
} NpFormats;

/* Which part of a capture to export. All zeros is the whole. */
typedef struct {
    int64_t from_ns, to_ns; /* Since the start of the collection; a to_ns of 0 is its end. */
    gboolean by_step;
    uint64_t first_step, last_step; /* Iteration ids, inclusive. */
    uint64_t devices;               /* A bit for each device id; 0 is all of them. */
} NpSelection;

typedef struct {
    NpFormats formats;
    /*
     * NULL: mindstudio_profiler_output in each capture. Otherwise one capture's files go straight
     * into this folder, and those of several into a subfolder each.
     */
    const char *output;
    NpSelection selection;
    unsigned top_operators; /* How many of each capture to print on stdout. */
    unsigned shard, shards; /* Take every `shards`th capture, from number `shard`. 0: take all. */
} NpExportOptions;

/*
 * Exports every capture at or below `paths` (ends with NULL), in parallel. Prints for each where
 * its files are, its account of completeness and its top operators. `complete` becomes FALSE if
 * any is incomplete or damaged. Fails if there is none or one cannot be exported; the others
 * are exported all the same.
 */
gboolean np_export(const char *const *paths, const NpExportOptions *options, gboolean *complete,
                   GError **error);
