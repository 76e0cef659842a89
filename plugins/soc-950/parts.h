/* What the plugin's files share. */
#pragma once

#include <npuprof/chip/rows.h>
#include <npuprof/decoder.h>
#include <npuprof/metrics.h>
#include <npuprof/replay.h>

extern const npuprof_channel_ops soc_950_collect;
extern const npuprof_decoder soc_950_decoder;
extern const npuprof_metrics soc_950_metrics;
extern const npuprof_channel_ops soc_950_replay;
extern const npuprof_operator_metrics soc_950_operator_metrics;

/* The block of an instruction channel. False when its group watches no core. */
bool soc_950_prepare_trace(npuprof_task *task, npuprof_start *start, uint32_t period_cycles,
                           uint32_t mode);
