#include "made-up.h"

#include "control/thread-id.h"

#include <npuprof/bytes.h>
#include <prof_api.h>

#define TASK_TRACK 802
#define LOG_MAGIC 0x6BD3

static unsigned sequence;

void made_up_reset(void)
{
    sequence = 0;
    MsprofRegTypeInfo(MSPROF_REPORT_RUNTIME_LEVEL, 0, "KERNEL_AICORE");
}

void made_up_launch(uint32_t device, uint16_t stream, uint32_t task, uint64_t name)
{
    struct MsprofCompactInfo report = {
        .level = MSPROF_REPORT_RUNTIME_LEVEL,
        .type = TASK_TRACK,
        .threadId = np_current_thread_id(),
        .dataLen = sizeof(struct MsprofRuntimeTrack),
        .timeStamp = MsprofSysCycleTime(),
        .data.runtimeTrack = {(uint16_t)device, stream, task, .kernelName = name},
    };
    MsprofReportCompactInfo(1, &report, sizeof report);
}

void made_up_call(uint16_t level, uint32_t type, uint64_t item)
{
    uint64_t now = MsprofSysCycleTime();
    MsprofReportApi(1, &(struct MsprofApi){.level = level,
                                           .type = type,
                                           .threadId = np_current_thread_id(),
                                           .beginTime = now,
                                           .endTime = now + 1,
                                           .itemId = item});
}

LogRecord made_up_edge(uint16_t stream, uint32_t task, bool is_end, uint64_t tick)
{
    LogRecord record = {0};
    npuprof_put_u16(&record, 0, (uint16_t)(is_end | sequence++ % 16 << 6));
    npuprof_put_u16(&record, 2, LOG_MAGIC);
    npuprof_put_u16(&record, 4, stream);
    npuprof_put_u16(&record, 6, (uint16_t)task);
    npuprof_put_u64(&record, 8, tick);
    return record;
}
