/*
 * One run of a plugin's reader, and what all the runs over a capture share. Private to this folder.
 */
#pragma once

#include <npuprof/reader.h>
#include <stdatomic.h>

#include "analysis/reading.h"
#include "capture/read/dictionary.h"
#include "derive/readers/framer.h"

typedef struct {
    NpPipeline *pipeline;
    /* The pipeline's names; for a survey, those of the pipeline that comes after it. */
    NpNames *names;
    struct NpSurvey *survey; /* Set only for a survey's own runs. */
    const NpReading *reading;
    NpAnalysisOptions options;
    bool windowed;
    uint32_t *devices;     /* The ids of the reading's devices. */
    NpTableId first_table; /* The tables before this one are the core's. */
    /* The caller's list of views, or NULL. It is used only while readers are added. */
    GPtrArray *views;
    GPtrArray *runs; /* NpReaderRun */
    const struct NpReaderRun *last_second_pass;
    GPtrArray *tables; /* Full-sized copies of the readers' declarations. */

    pthread_mutex_t
        lock; /* Guards the dictionary, which is read when a reader first asks for a hash. */
    NpDictionary dictionary;
} NpReaders;

/* A table that a run adds to. */
typedef struct {
    NpTableId id;
    size_t width;
    size_t start, end; /* Its columns of those roles, or NP_NO_COLUMN. */
    size_t step;       /* Its column "step", if rows are picked by step; else NP_NO_COLUMN. */
    size_t device;     /* Its device column, if rows are picked by device; else NP_NO_COLUMN. */
} NpReaderOutput;

/* A table that a run takes from. */
typedef struct {
    NpTableId id;
    GArray *columns; /* size_t: those that it asked for. */
    GArray *cells;   /* Its rows from another pipeline, with their texts' numbers changed. */
} NpReaderInput;

typedef struct NpReaderRun {
    npuprof_reading api; /* First, so that the services find the rest. */
    npuprof_reader reader;
    NpReaders *readers;
    const NpPlugin *plugin;
    const NpFolder *folder;
    NpStream *stream; /* NULL for a reader that only takes rows. */
    NpFramer *framer;
    bool failed; /* One of its declarations is wrong, so it does not run. */

    GArray *outputs; /* NpReaderOutput */
    GArray *inputs;  /* NpReaderInput */
    NpChunk *chunk;  /* The chunk that gets its rows, during a call. */
    const NpChunk *input_chunk;
    /* The names of `input_chunk`, if that is another pipeline's; else NULL. */
    const NpNames *input_names;
    NpCompleteness *input_account;
    /* From the first end to the last start of its device's kept tasks. Only they overlap this. */
    NpSpan kept_tasks;
    int64_t earliest_ns; /* The earliest time of its rows since this was last reset. */
    int64_t until_ns;    /* Its watermark: no later row starts before this. */
    bool advances;       /* The reader sets the watermark itself. */
    bool finished;
    uint64_t rows_offered; /* How many it has added, kept or not. */

    /* The rest is about the spare chunks, which come after all sources have ended. */
    uint64_t spare_chunks; /* How many it has seen. */
    /* The number, from 1, of the one in which it had no more to add; 0 before that. */
    _Atomic uint64_t drained_at;
    /* For a reader that needs the rows outside the window too: their pipeline, while it is read. */
    NpPipeline *whole_capture;
    const struct NpReaderRun *pass_before; /* The run whose second pass comes first, or NULL. */
} NpReaderRun;

/* Makes a run, taking the members before `folder` from `prototype`. */
NpReaderRun *np_reader_run_new(NpReaderRun prototype, const NpFolder *folder, NpStream *stream);
/* False if the reader is not to run. */
bool np_reader_run_open(NpReaderRun *run);
void np_reader_run_free(NpReaderRun *run);

/* Makes the run a sink of a pipeline other than that of its texts. */
void np_reader_run_take_from(NpReaderRun *run, NpPipeline *pipeline);

/* Fills `api`. The members of the run that come before `framer` must be set. */
void np_reader_run_offer_services(NpReaderRun *run);
