/* What is compared of a rank, and how it stands against the others. */
#pragma once

#include "report/model/digest.h"

typedef struct {
    const NpCollectiveSample *sample;
    double wall_shift_ns; /* The rank's clock shift, assuming that the hosts' clocks are right. */
} NpRankSample;

typedef struct {
    double delay_ns; /* How much longer than itself the other ranks typically waited, in all. */
    size_t shared;   /* How many of its sampled collectives were compared with another rank's. */
    double last;     /* In how many of those it waited least; NaN if they were not matched. */
    /* Added to a time since its capture's start, it gives one since the reference's; or NaN. */
    double shift_ns;
    double uncertainty_ns;
} NpStanding;
