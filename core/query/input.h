/* One capture, or one launch of an operator dump, as a pipeline with all its tables. */
#pragma once

#include "derive/selection.h"
#include "dump/reader.h"
#include "export/target.h"
#include "query/result.h"
#include "query/store.h"

typedef struct {
    NpOperatorReaderOptions reader; /* Its plugins and fallback serve captures too. */
    NpSelection selection;
    NpResultForm form;
} NpQueryOptions;

/* What the table `captures` says of it. The texts may be NULL. */
typedef struct {
    const char *path, *host, *chip, *program;
    npuprof_cell start, end;
    bool is_simulated, is_complete;
} NpInputFacts;

typedef struct {
    NpPipeline *pipeline;
    NpRowOrigin origin;
    NpInputFacts facts; /* Final once the pipeline has run. */
    /* Why the input is incomplete, in lines. These too are final once it has run. */
    GString *messages;

    const NpReading *reading; /* NULL for a launch. */
    NpTarget *target;         /* If not NULL, it owns the pipeline. */
    NpTableId captures;
} NpQueryInput;

NpQueryInput *np_query_open_capture(const char *path, const NpQueryOptions *options,
                                    GError **error);

/* Its launch is also a row of `operators` if `is_operator`. */
NpQueryInput *np_query_open_launch(const char *path, NpOperatorReader *reader, bool is_operator);

void np_query_input_free(NpQueryInput *input);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NpQueryInput, np_query_input_free)
