/* PC samples and the pipe timeline of a launch. Damage becomes a problem of the profile. */
#pragma once

#include "dump/profile.h"

typedef struct {
    uint64_t address;                    /* The bits that a sample holds. */
    int64_t offset;                      /* Its place in the kernel's code, or NP_UNKNOWN. */
    uint64_t counts[NPUPROF_MAX_STALLS]; /* In the order of the format's `stalls`. */
} NpStallCounts;

/* NpStallCounts, summed over the lanes, by ascending address. */
GArray *np_operator_stalls(NpOperatorProfile *profile);

typedef enum {
    NP_SLICE_BUSY,
    NP_SLICE_MARK, /* It has no length. */
    NP_SLICE_REGION,
} NpSliceKind;

typedef struct {
    NpSliceKind kind;
    uint32_t lane, pipe; /* Places in the format's lists. */
    uint32_t id;         /* The id of a mark or a region. */
    uint64_t start, end; /* In cycles of the rated clock, since the lane's trace began. */
} NpPipeSlice;

typedef void (*NpPipeSliceHandler)(const NpPipeSlice *slice, void *data);

/* Streams the slices, each when it ends. */
void np_operator_timeline(NpOperatorProfile *profile, NpPipeSliceHandler handler, void *data);
