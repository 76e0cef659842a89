/* A chip's samples: records that its author wrote down, each with the events that it must give. */
#pragma once

#include "plugin/registry.h"

/* The file lies beside the manifest. docs/chip-plugins.md gives its format. */
#define NP_SAMPLES_SUFFIX ".samples"

typedef struct {
    char *title;
    int line;
    const npuprof_stream *stream; /* The decoder's first stream with the sample's name. */
    bool wide_stream_ids;
    GByteArray *bytes;
    GPtrArray *events; /* As np_event_text gives them. */
} NpSample;

typedef struct {
    char *path;
    char *soc;          /* The SoC that the simulator runs the jobs as, or NULL. */
    GPtrArray *samples; /* NpSample */
} NpSamples;

/* Reads the samples of a loaded chip plugin. */
NpSamples *np_samples_read(const NpPlugin *plugin, GError **error);
void np_samples_free(NpSamples *samples);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NpSamples, np_samples_free)
