/* The stand-in for libtsdclient.so. The only process that it starts is the system sampler. */
#include "hardware.h"

#include <npuprof/tsd.h>

enum {
    TSD_FAILED = 1,
    SAMPLER_PID = 4000
};

uint32_t TsdCapabilityGet(uint32_t device G_GNUC_UNUSED, int32_t capability, uint64_t answer)
{
    bool *capable;
    memcpy(&capable, &answer, sizeof capable);
    *capable = capability == TSD_CAPABILITY_ADPROF;
    return 0;
}

static bool has_argument(const struct ProcOpenArgs *request, const char *wanted)
{
    for (uint64_t i = 0; i < request->extParamCnt; i++) {
        const struct ProcExtParam *argument = &request->extParamList[i];
        if (argument->paramLen == strlen(wanted) && g_str_has_prefix(argument->paramInfo, wanted))
            return true;
    }
    return false;
}

uint32_t TsdProcessOpen(uint32_t device, struct ProcOpenArgs *request)
{
    if (request->procType != TSD_SUB_PROC_ADPROF || !has_argument(request, "adprof") ||
        sim_fault("sampler", (int)device, SIM_ANY, NULL))
        return TSD_FAILED;
    sim_device_run_sampler(device, has_argument(request, "sys_profiling:on"),
                           has_argument(request, "pid_profiling:on"));
    *request->subPid = SAMPLER_PID;
    return 0;
}

uint32_t ProcessCloseSubProcList(uint32_t device, const struct ProcStatusParam *processes,
                                 uint32_t count)
{
    if (count != 1 || processes->pid != SAMPLER_PID)
        return TSD_FAILED;
    sim_device_run_sampler(device, false, false);
    return 0;
}
