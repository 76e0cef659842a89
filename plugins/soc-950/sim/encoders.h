/* The encoders that only the 950 has. */
#pragma once

#include <npuprof/sim/encoders.h>
#include <sys/param.h>

enum {
    SOC_950_FIRST_TRACE_CHANNEL = 11
};

extern const npuprof_sim_encoder soc_950_task_log, soc_950_track, soc_950_counters,
    soc_950_core_samples, soc_950_soc_samples, soc_950_unified_bus, soc_950_instructions,
    soc_950_ccu_instructions, soc_950_ccu_channels;
