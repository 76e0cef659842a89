/* What the task logs and the counters have in common. */
#pragma once

#include <npuprof/sim/encoders.h>

enum {
    SIM_HWTS_MARK = 0x6bd3
};

/* The first 8 bytes of a record of the STARS scheduler with 16-bit task ids. */
void sim_put_stars_header(uint8_t *record, const npuprof_sim_channel *channel, unsigned function,
                          const npuprof_sim_task *task);
