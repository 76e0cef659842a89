/* A chip's samples: records that its author wrote down, each with the events that it must give. */
#pragma once

#include "plugin/registry.h"

/* The file lies beside the manifest. docs/chip-plugins.md gives its format. */
#define NP_SAMPLES_SUFFIX ".samples"

typedef struct {
    char *title;
    int line;
    const npuprof_stream *stream; /* The decoder's first of its name. */
    bool wide_stream_ids;
    GByteArray *bytes;
    GPtrArray *events; /* As np_event_text gives them. */
} NpSample;

typedef struct {
    char *path;
    char *soc;          /* As which the simulator runs the jobs, or NULL. */
    GPtrArray *samples; /* NpSample */
} NpSamples;

/* Of a loaded chip plugin. */
NpSamples *np_samples_read(const NpPlugin *plugin, GError **error);
void np_samples_free(NpSamples *samples);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NpSamples, np_samples_free)
