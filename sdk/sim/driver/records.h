/* What a device writes to its channels. These share nothing with the decoders that they test. */
#pragma once

#include "channel.h"
#include "cost.h"

#include <npuprof/bytes.h>

enum {
    SIM_RECORD_MAGIC = 0x6bd3
};

/* records-tasks.c */

void sim_record_task_edge(SimDevice *device, const SimTask *task, bool end);

/* The first 8 bytes of a record of the STARS scheduler. */
void sim_put_stars_header(uint8_t *record, const SimChannel *channel, unsigned function,
                          const SimTask *task);

/* records-counters.c */

void sim_record_counters(SimDevice *device, const SimTask *task);

/* The period that the start request of a counter channel asks for; 0 unless it is sampled. */
uint64_t sim_core_sample_period(SimChannel *channel);
void sim_record_core_samples(SimChannel *channel, uint64_t now);

/* records-ccu.c */

void sim_record_ccu(SimDevice *device, const SimTask *task);

/* records-instructions.c */

void sim_record_instructions(SimDevice *device, const SimTask *task);

/* What a timer drives. A period function reads it from the start request; 0 is off. */

/* records-adprof.c */
void sim_record_device_system(SimChannel *channel, uint64_t now);

/* records-links.c */
void sim_record_hccs(SimChannel *channel, uint64_t now);
void sim_record_network(SimChannel *channel, uint64_t now);
void sim_record_pcie(SimChannel *channel, uint64_t now);
void sim_record_unified_bus(SimChannel *channel, uint64_t now);
void sim_record_dvpp(SimChannel *channel, uint64_t now);
void sim_record_scheduler_cpu(SimChannel *channel, uint64_t now);

/* records-soc.c */
uint64_t sim_soc_sample_period(SimChannel *channel);
void sim_record_soc_samples(SimChannel *channel, uint64_t now);
uint64_t sim_qos_period(SimChannel *channel);
void sim_record_qos(SimChannel *channel, uint64_t now);

/* records-system.c */

void sim_record_channel_start(SimChannel *channel);
void sim_record_sample(SimChannel *channel, uint64_t now);
void sim_record_frequency(SimDevice *device, uint64_t time);
