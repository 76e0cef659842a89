#include "readers.h"

#include <npuprof/chip/readers.h>

bool npuprof_read_record(npuprof_v1_reading *reading, void *record, size_t size)
{
    size_t got = reading->read(reading, record, size);
    if (got && got < size)
        reading->damaged(reading, got, "a record is cut short");
    return got == size;
}

SampleClock npuprof_sample_clock(npuprof_v1_reading *reading)
{
    const char *version = reading->metadata(reading, "version");
    return (SampleClock){reading, .absolute = version && strcmp(version, "2.0") == 0};
}

int64_t v1_npuprof_sample_time(const SampleClock *clock, uint64_t elapsed_us)
{
    return clock->reading->unix_ns(clock->reading, NPUPROF_CLOCK_DEVICE_ELAPSED, elapsed_us * 1000);
}

int64_t v1_npuprof_sample_time32(SampleClock *clock, uint32_t elapsed_us)
{
    int32_t step = (int32_t)(elapsed_us - (uint32_t)clock->last_us);
    clock->last_us = clock->last_us ? clock->last_us + step : elapsed_us;
    return v1_npuprof_sample_time(clock, clock->last_us);
}

const npuprof_stream_reader v1_readers[] = {
    {"hbm.data", npuprof_read_hbm},           {"ddr.data", npuprof_read_ddr},
    {"llc.data", npuprof_read_llc},           {"npu_mem.app", npuprof_read_memory},
    {"npu_mem.data", npuprof_read_memory},    {"npu_module_mem.data", npuprof_read_module_memory},
    {"l2_cache.data", npuprof_read_l2_cache}, {"socpmu.data", npuprof_read_soc_counters},
};
