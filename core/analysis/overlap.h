/* A device's time, split into computing, communication and neither. */
#pragma once

#include "analysis/model.h"

/* Also the timeline's thread ids and the database's types. */
typedef enum {
    NP_OVERLAP_COMPUTING,
    NP_OVERLAP_COMMUNICATION,
    NP_OVERLAP_EXPOSED, /* Communication that no computing hides. */
    NP_OVERLAP_FREE,
    NP_OVERLAP_KINDS,
} NpOverlapKind;

typedef void NpOverlapVisitor(NpOverlapKind kind, NpSpan span, void *user);

/* Visits disjoint spans, those of one kind in time order. Needs no memory. */
void np_overlap_visit(const NpProfile *profile, const NpDevice *device, NpOverlapVisitor *visit,
                      void *user);
