/* What ranks learn from the collectives that they share: who comes late, and how clocks differ. */
#pragma once

#include "report/ranks/standing.h"

/*
 * Fills a standing for each rank, with the clocks set by `reference`. Collectives are numbered from
 * each capture's start, so equal numbers mean the same collective only if the captures began at the
 * same point of the job. Returns false if that is not evident for all of them. Their waits are then
 * compared without matching.
 */
bool np_match_collectives(const NpRankSample *ranks, size_t count, size_t reference,
                          NpStanding *standings);
