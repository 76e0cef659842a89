/* What ranks learn from the collectives that they share: who comes late, and how clocks differ. */
#pragma once

#include "report/model/digest.h"

typedef struct {
    const NpCollectiveSample *sample;
    double wall_shift_ns; /* Its shift if the hosts' clocks are right. */
} NpRankSample;

typedef struct {
    double delay_ns; /* How much longer than itself the other ranks typically waited, in all. */
    size_t shared;   /* Of its sampled collectives, how many were compared with another rank's. */
    double last;     /* In how many of those it waited least; NaN if they were not matched. */
    /* Added to a time since its capture's start, it gives one since the reference's; or NaN. */
    double shift_ns;
    double uncertainty_ns;
} NpStanding;

/*
 * Fills a standing for each rank, with the clocks set by `reference`. Collectives are numbered from
 * each capture's start, so equal numbers mean the same collective only if the captures began at the
 * same point of the job. Returns false if that is not evident for all of them. Their waits are then
 * compared without matching.
 */
bool np_match_collectives(const NpRankSample *ranks, size_t count, size_t reference,
                          NpStanding *standings);
