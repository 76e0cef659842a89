/* The tables that the descriptor points to. */
#pragma once

#include <npuprof/channels.h>
#include <npuprof/decoder.h>
#include <npuprof/metrics.h>

extern const npuprof_channel_ops soc_950_collect;
extern const npuprof_decoder soc_950_decoder;
extern const npuprof_metrics soc_950_metrics;
