/* What the control layer asks of a chip's plugin. */
#pragma once

#include "config/settings.h"

/* Whether the chip's AI CPU reports its collectives at this level, whatever the AI CPU switch. */
bool np_chip_wants_aicpu_channel(uint32_t device, const NpSettings *settings, uint64_t bits);

/* Stands for the machine's first device. */
#define NP_ANY_DEVICE UINT32_MAX

/*
 * How the key `lacks` in a manifest's [host] section names task_time = l3. Its other words are
 * names of settings.
 */
#define NP_CHIP_LEVEL_3 "l3"

/* Whether the chip's manifest lists `word` under `lacks`. False if the chip is unknown. */
bool np_chip_lacks(uint32_t device, const NpSettings *settings, const char *word);

/* The groups of counters that the machine's first device has. NULL if its chip is unknown. */
GStrv np_chip_metric_groups(const NpSettings *settings);
