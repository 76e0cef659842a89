#include "readers.h"

bool npuprof_has_absolute_stamps(npuprof_reading *reading)
{
    const char *version = reading->metadata(reading, "version");
    return version && strcmp(version, "2.0") == 0;
}

int64_t npuprof_sample_time(npuprof_reading *reading, uint64_t elapsed_us)
{
    return reading->unix_ns(reading, NPUPROF_CLOCK_DEVICE_ELAPSED, elapsed_us * 1000);
}

int64_t npuprof_sample_time32(npuprof_reading *reading, uint64_t *last_us, uint32_t elapsed_us)
{
    int32_t step = (int32_t)(elapsed_us - (uint32_t)*last_us);
    *last_us = *last_us ? *last_us + step : elapsed_us;
    return npuprof_sample_time(reading, *last_us);
}

static const npuprof_reader *const readers[] = {NPUPROF_CHIP_READERS, NULL};

const npuprof_table_ops npuprof_chip_tables = {sizeof npuprof_chip_tables, readers};
