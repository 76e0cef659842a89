/* From a capture folder to its profile. */
#pragma once

#include "analysis/model.h"

/* What to keep. All zeros keeps everything. Whatever overlaps the window is kept whole. */
typedef struct {
    int64_t from_ns; /* Since the start of the capture. */
    int64_t to_ns;   /* 0: to its end. */
    bool by_step;
    uint64_t first_step; /* Ids of steps or iterations, inclusive. */
    uint64_t last_step;
    const uint32_t *devices; /* None: all. */
    size_t device_count;
} NpFilter;

typedef struct NpRegistry NpRegistry;

typedef struct {
    NpRegistry *plugins;
    const char *fallback; /* The setting soc.fallback, or NULL. */
    NpFilter filter;
    bool one_thread; /* For a caller that analyses several captures at once. */
    /* Optional. Called from any thread with the bytes read since its last call. */
    void (*progress)(uint64_t bytes, void *user);
    void *user;
} NpAnalysisOptions;

/*
 * Takes over `capture`. Fails only past a limit, or if the filter names steps that are not there.
 * Damage and a missing plugin go to capture->completeness. Any threads may read the result.
 */
NpProfile *np_analyse(NpCapture *capture, const NpAnalysisOptions *options, GError **error);
void np_profile_free(NpProfile *profile);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NpProfile, np_profile_free)
