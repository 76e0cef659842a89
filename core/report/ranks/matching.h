/* What ranks learn from the collectives that they share: who comes late, and how clocks differ. */
#pragma once

#include "report/model/digest.h"

typedef struct {
    double delay_ns; /* How much longer than itself the other ranks typically waited, in all. */
    size_t shared;   /* Of its sampled collectives, how many another rank has too. */
    size_t last;     /* In how many of those it waited least. */
    /* Added to a time since its capture's start, it gives one since the reference's; or NaN. */
    double shift_ns;
    double uncertainty_ns;
} NpStanding;

/* One for each sample, for the caller to free. Clocks are set by the sample `reference`. */
NpStanding *np_match_collectives(const NpCollectiveSample *const *samples, size_t count,
                                 size_t reference);
