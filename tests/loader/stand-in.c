/* A collector that lacks the function numbered OMIT, in the order of their lookup; 0 is none. */
#include "stand-in.h"

#include <stdio.h>
#include <string.h>

static StandInLog *log_of_calls(void)
{
    static StandInLog unread;
    return &stand_in_log ? &stand_in_log : &unread;
}

/* Arguments that the executor's contract does not allow show as a '!' after the name. */
static int32_t called(const char *function, bool right_arguments)
{
    StandInLog *log = log_of_calls();
    size_t used = strlen(log->calls);
    snprintf(log->calls + used, sizeof log->calls - used, "%s%s ", function,
             right_arguments ? "" : "!");
    return log->failing && strcmp(log->failing, function) == 0;
}

#if OMIT != 1
int32_t MsprofInit(uint32_t dataType, void *data, uint32_t dataLen)
{
    StandInLog *log = log_of_calls();
    snprintf(log->options, sizeof log->options, "%s", (char *)data);
    return called("Init", dataType == 1 && dataLen == strlen(data));
}
#endif

#if OMIT != 2
int32_t MsprofRegisterCallback(uint32_t moduleId, ProfCommandHandle handle)
{
    struct MsprofCommandHandle start = {.profSwitch = 0x800};
    if (called("Register", moduleId == 45))
        return 1;
    return handle(1, &start, sizeof start);
}
#endif

#if OMIT != 3
uint64_t MsprofGetHashId(const char *text, size_t length)
{
    called("Hash", length == strlen(text));
    return STAND_IN_HASH + length;
}
#endif

#if OMIT != 4
uint64_t MsprofSysCycleTime(void)
{
    called("Time", true);
    return STAND_IN_TIME;
}
#endif

#if OMIT != 5
int32_t MsprofReportAdditionalInfo(uint32_t aging, void *data, uint32_t length)
{
    memcpy(&log_of_calls()->record, data, sizeof(struct MsprofAdditionalInfo));
    return called("Report", aging == 0 && length == 256);
}
#endif

#if OMIT != 6
int32_t MsprofFinalize(void)
{
    return called("Finalize", true);
}
#endif

#if OMIT != 7
int32_t MsprofNotifySetDevice(uint32_t chipId, uint32_t deviceId, bool isOpen)
{
    return called("Notify", chipId == 0 && deviceId == 3 && isOpen);
}
#endif
