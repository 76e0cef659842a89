/* Counts the collectives before a pass's span from the host's records alone, without a join. */
#pragma once

#include "analysis/join/collectives.h"

/* A new array of NpGroupCount. Of all the capture's records, it reads the calls and little else. */
GArray *np_count_earlier_collectives(NpHostInput *input, const NpPass *pass);
