/* The table `overlap`: a device's time, split into computing, communication and neither. */
#pragma once

#include "analysis/reading.h"

/* These numbers are also the timeline's thread ids and the database's types. */
typedef enum {
    NP_SHARE_COMPUTING,
    NP_SHARE_COMMUNICATION,
    NP_SHARE_EXPOSED, /* Communication that no computing hides. */
    NP_SHARE_FREE,
    NP_SHARES,
} NpShare;

// clang-format off
/* The spans of one device and share are disjoint and in order. Each comes once its end is known. */
#define NP_OVERLAP_COLUMNS(X) \
    X(NP_OVERLAP_START_NS, start_ns, INTEGER, UNIX_NS, START) \
    X(NP_OVERLAP_END_NS, end_ns, INTEGER, UNIX_NS, END) \
    X(NP_OVERLAP_DEVICE, device, INTEGER, NONE, DEVICE) \
    X(NP_OVERLAP_SHARE, share, INTEGER, NONE, LANE) \
    X(NP_OVERLAP_NAME, name, TEXT, NONE, NAME)
enum { NP_OVERLAP_COLUMNS(NP_COLUMN_INDEX) NP_OVERLAP_WIDTH };
// clang-format on

NpTableId np_pipeline_add_overlap(NpPipeline *pipeline, const NpReading *reading);
