/* The instruction channels' files. A lane is a channel, counted from the first. */
#pragma once

#include <npuprof/channels.h>
#include <npuprof/replay.h>

enum {
    SOC_950_FIRST_LANE_CHANNEL = 11,
    SOC_950_LANES = 18,
};

const char *soc_950_write_frames(npuprof_task *task, uint32_t channel, const void *bytes,
                                 size_t size, npuprof_dump *dump);

extern const npuprof_instr_format soc_950_instructions;
