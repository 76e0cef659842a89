/* What the readers of the common streams share. */
#pragma once

#include "../internal.h"

#include <npuprof/tables.h>

/* Where the vendor's timeline has the groups of tracks. */
enum {
    LAYER_NPU_MEMORY = 17,
    LAYER_DDR = 18,
    LAYER_HBM = 24,
    LAYER_LLC = 27
};

/* False at the end of the stream. A partial last record is counted as damage. */
bool npuprof_read_record(npuprof_v1_reading *reading, void *record, size_t size);

/* Turns a sampler's stamps into Unix ns. */
typedef struct {
    npuprof_v1_reading *reading;
    bool absolute;    /* Captures of version 2.0 have other layouts, stamped in Unix ns. */
    uint64_t last_us; /* Of a 32-bit stamp, with its wraps. */
} SampleClock;

SampleClock npuprof_sample_clock(npuprof_v1_reading *reading);

/* For microseconds since the device's start. The 32-bit form wraps after 71 minutes. */
int64_t v1_npuprof_sample_time(const SampleClock *clock, uint64_t elapsed_us);
int64_t v1_npuprof_sample_time32(SampleClock *clock, uint32_t elapsed_us);

void npuprof_read_hbm(npuprof_v1_reading *reading);
void npuprof_read_ddr(npuprof_v1_reading *reading);
void npuprof_read_llc(npuprof_v1_reading *reading);
void npuprof_read_memory(npuprof_v1_reading *reading);
void npuprof_read_module_memory(npuprof_v1_reading *reading);
void npuprof_read_l2_cache(npuprof_v1_reading *reading);
void npuprof_read_soc_counters(npuprof_v1_reading *reading);
