/* What the control layer asks of a chip's plugin. */
#pragma once

#include "config/settings.h"

/* Whether the chip's AI CPU reports its collectives at this level, whatever the AI CPU switch. */
bool np_chip_wants_aicpu_channel(uint32_t device, const NpSettings *settings, uint64_t bits);

/* Whether the chip of the machine's first device has this group of counters. */
bool np_chip_has_metrics(const NpSettings *settings, const char *group);
