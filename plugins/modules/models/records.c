#include <string.h>

#include "readers.h"

#define YEAR_NS (INT64_C(366) * 86400 * 1000000000)

size_t measure_host_record(const void *bytes, size_t available, size_t size)
{
    uint16_t magic, level;
    if (available < sizeof magic + sizeof level)
        return 0;
    memcpy(&magic, bytes, sizeof magic);
    memcpy(&level, (const char *)bytes + sizeof magic, sizeof level);
    /* Both bytes of the magic number are the same, so a stray one before it would match too. */
    bool sound = magic == MSPROF_REPORT_DATA_MAGIC_NUM && level % 500 == 0;
    return sound ? size : NPUPROF_NO_RECORD;
}

size_t measure_additional(G_GNUC_UNUSED npuprof_reading *reading, const void *bytes,
                          size_t available)
{
    return measure_host_record(bytes, available, sizeof(struct MsprofAdditionalInfo));
}

bool read_additional(npuprof_reading *reading, const void *bytes, RecordOrigin *origin,
                     void *payload, size_t size)
{
    struct MsprofAdditionalInfo record;
    memcpy(&record, bytes, sizeof record);
    memcpy(payload, record.data, size);
    *origin = (RecordOrigin){reading->unix_ns(reading, NPUPROF_CLOCK_HOST_TICKS, record.timeStamp),
                             record.threadId};
    return origin->time_ns > reading->begin_ns - YEAR_NS &&
           origin->time_ns < reading->begin_ns + YEAR_NS;
}
