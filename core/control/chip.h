/* What the control layer asks of a chip's plugin. */
#pragma once

#include "config/settings.h"

/* Whether the chip's AI CPU reports its collectives at this level, whatever the AI CPU switch. */
bool np_chip_wants_aicpu_channel(uint32_t device, const NpSettings *settings, uint64_t bits);

/* The groups of counters that the machine's first device has. NULL if its chip is unknown. */
GStrv np_chip_metric_groups(const NpSettings *settings);
