/* What the plugin's files share. */
#pragma once

#include <npuprof/chip/rows.h>
#include <npuprof/decoder.h>
#include <npuprof/reader.h>
#include <npuprof/replay.h>

extern const npuprof_channel_ops soc_950_collect;
extern const npuprof_decoder soc_950_decoder;
extern const npuprof_table_ops soc_950_tables;
extern const npuprof_channel_ops soc_950_replay;

/* Fills the start block of an instruction channel. False when its group watches no core. */
bool soc_950_prepare_trace(npuprof_task *task, npuprof_start *start, uint32_t period_cycles,
                           uint32_t mode);

/* The die that a record in stars_soc_profile.data comes from. */
static inline unsigned soc_950_die(const void *record)
{
    return npuprof_u16(record, 0) >> 10;
}

enum {
    SOC_950_CORE_DIES = 2 /* The first two dies have the cores, and the others the links. */
};

/* The clock of the die's cores in a power sample, or 0. */
static inline uint32_t soc_950_die_mhz(const void *record)
{
    return soc_950_die(record) < SOC_950_CORE_DIES ? npuprof_u16(record, 46) : 0;
}
