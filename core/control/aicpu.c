#include "control/aicpu.h"

#include "bus/callbacks.h"
#include "bus/lock.h"

#include <unistd.h>

/* The scheduler's state, guarded by the table lock. */
static struct {
    uint32_t device;
    uint32_t features; /* 0 unless started. */
    NpAicpuSink sink;
    bool has_output;
    npuprof_output output;
} scheduler;

void np_aicpu_configure(const struct AicpuStartPara *para)
{
    bool start = para->profConfig & ADPROF_STARTED;
    if ((start && para->hostPid != (uint32_t)getpid()) || para->devId >= MSPROF_MAX_DEV_NUM)
        return;
    np_tables_lock();
    scheduler.has_output = scheduler.has_output && scheduler.device == para->devId;
    scheduler.device = para->devId;
    if (start)
        scheduler.features = para->profConfig;
    np_tables_unlock();

    struct MsprofCommandHandle command = {
        .type = start ? PROF_COMMANDHANDLE_TYPE_START : PROF_COMMANDHANDLE_TYPE_STOP,
        .profSwitch = para->profConfig,
        .profSwitchHi = para->profConfig,
        .devNums = 1,
        .devIdList = {para->devId},
    };
    np_callbacks_deliver(&command, NP_TO_AICPU);

    /* Only now, since a callback reports what it still holds when it is told to stop. */
    NP_TABLES_SCOPE;
    if (!start)
        scheduler.features = 0;
}

bool np_aicpu_has_feature(uint64_t feature)
{
    NP_TABLES_SCOPE;
    return scheduler.features & feature;
}

bool np_aicpu_report(const void *records, size_t size)
{
    np_tables_lock();
    NpAicpuSink sink = scheduler.features ? scheduler.sink : (NpAicpuSink){0};
    if (sink.open && !scheduler.has_output) {
        scheduler.output = sink.open(scheduler.device);
        scheduler.has_output = true;
    }
    npuprof_output output = scheduler.output;
    np_tables_unlock();
    if (sink.open)
        sink.write(output, records, size);
    return sink.open != NULL;
}

void np_aicpu_set_sink(NpAicpuSink sink)
{
    NP_TABLES_SCOPE;
    scheduler.sink = sink;
    scheduler.has_output = false;
}
