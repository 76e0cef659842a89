#include "control/aicpu.h"

#include "bus/callbacks.h"
#include "bus/lock.h"

#include <unistd.h>

/* Under the table lock. */
static struct {
    uint32_t device;
    uint32_t features; /* 0 unless started. */
    NpFileCapture *capture;
    bool has_stream;
    NpCaptureStream stream;
} scheduler;

void np_aicpu_configure(const struct AicpuStartPara *para)
{
    bool start = para->profConfig & ADPROF_STARTED;
    if ((start && para->hostPid != (uint32_t)getpid()) || para->devId >= MSPROF_MAX_DEV_NUM)
        return;
    np_tables_lock();
    scheduler.has_stream = scheduler.has_stream && scheduler.device == para->devId;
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

static bool find_stream(NpCaptureStream *stream)
{
    NP_TABLES_SCOPE;
    if (!scheduler.features || !scheduler.capture)
        return false;
    if (!scheduler.has_stream)
        scheduler.stream = np_file_capture_add_stream(
            scheduler.capture, scheduler.device, "aicpu.data", sizeof(struct MsprofAdditionalInfo));
    scheduler.has_stream = true;
    *stream = scheduler.stream;
    return true;
}

bool np_aicpu_report(const void *records, size_t size)
{
    NpCaptureStream stream;
    if (!find_stream(&stream))
        return false;
    np_capture_stream_write(stream, records, size);
    return true;
}

void np_aicpu_set_capture(NpFileCapture *capture)
{
    NP_TABLES_SCOPE;
    scheduler.capture = capture;
    scheduler.has_stream = false;
}
