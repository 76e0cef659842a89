/* Who holds the others up, where it is not known which of the ranks' collectives belong together.
 */
#pragma once

#include "report/ranks/matching.h"

/* Sets each standing's delay and `shared` from the mean waits in collectives of the same kind. */
void np_compare_waits(const NpRankSample *ranks, size_t count, NpStanding *standings);
