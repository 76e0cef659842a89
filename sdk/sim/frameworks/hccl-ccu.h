/* A collective that the CCU runs. It is one task, and the host describes its instructions. */
#pragma once

#include "runtime.h"

/* These types are made up, since readers find the records by their names. */
enum {
    SIM_CCU_TASK_INFO = 14,
    SIM_CCU_WAIT_SIGNAL_INFO,
    SIM_CCU_GROUP_INFO
};

typedef struct {
    const char *group;
    uint32_t rank, ranks;
    uint64_t bytes, duration;
    int32_t data_type;
    bool reduces;
} SimCcuCollective;

/* Whether the chip has a CCU, and HCCL_OP_EXPANSION_MODE chooses it. */
bool sim_ccu_is_chosen(const SimStream *stream);

/* `described`: level 1 is on. */
bool sim_ccu_run(SimStream *stream, const SimCcuCollective *collective, bool described);
