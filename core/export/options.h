/* What an export is to write, and where. */
#pragma once

#include "analysis/reading.h"
#include "output/output.h"

#define NP_VENDOR_OUTPUT_FOLDER "mindstudio_profiler_output"

typedef enum {
    NP_FORMAT_SUMMARY = 1 << 0,
    NP_FORMAT_TIMELINE = 1 << 1,
    NP_FORMAT_DATABASE = 1 << 2,
    NP_FORMAT_PERFETTO = 1 << 3,
    NP_FORMAT_ANALYSIS = 1 << 8, /* The files with NPUPROF_FILE_ANALYSIS. */
    NP_FORMATS_DEFAULT =
        NP_FORMAT_SUMMARY | NP_FORMAT_TIMELINE | NP_FORMAT_DATABASE | NP_FORMAT_ANALYSIS,
} NpFormats;

typedef struct {
    NpFormats formats;
    /*
     * NULL: mindstudio_profiler_output in each capture. Otherwise one capture's files go straight
     * into this folder, and those of several into a subfolder each.
     */
    const char *output;
    NpFilter filter;
    NpRegistry *plugins;
    const char *fallback;   /* The setting soc.fallback, or NULL. */
    const char *pass_table; /* For operator dumps that do not record their events, or NULL. */
    /* Optional: adds a sink that writes further files of each capture. Any thread. */
    void (*add_sink)(NpPipeline *pipeline, const NpReading *reading, NpOutputFolder *folder);
    gboolean brief; /* A report follows: of a complete capture, say only where its files are. */
    /*
     * For the msprof command, whose files torch_npu parses: unknown block counts and the times
     * that need them are 0, and an arrow starts at its launch even where clock skew puts the task
     * earlier.
     */
    gboolean as_msprof;
    unsigned shard, shards; /* Take every `shards`th capture, from number `shard`. 0: take all. */
} NpExportOptions;
