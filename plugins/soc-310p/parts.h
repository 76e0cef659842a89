/* The tables that the descriptor points to. */
#pragma once

#include <npuprof/channels.h>
#include <npuprof/decoder.h>
#include <npuprof/metrics.h>

extern const npuprof_channel_ops soc_310p_collect;
extern const npuprof_decoder soc_310p_decoder;
extern const npuprof_metrics soc_310p_metrics;
