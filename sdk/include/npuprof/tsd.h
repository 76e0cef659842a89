/*
 * What npuprof uses of CANN's libtsdclient.so, which starts processes on a device. 0 is success.
 *
 * Declarations: pkg_inc/tsd/tsd_client.h in hicann/runtime.
 */
#ifndef NPUPROF_TSD_H
#define NPUPROF_TSD_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum {
    TSD_CAPABILITY_ADPROF = 5,
    TSD_SUB_PROC_ADPROF = 8,
};

struct ProcExtParam {
    const char *paramInfo;
    uint64_t paramLen;
};

struct ProcOpenArgs {
    uint32_t procType;
    void *envParaList;
    uint64_t envCnt;
    const char *filePath;
    uint64_t pathLen;
    struct ProcExtParam *extParamList;
    uint64_t extParamCnt;
    int32_t *subPid;
};

struct ProcStatusParam {
    int32_t pid;
    uint32_t procType;
    uint32_t curStat;
};

/* `answer` is the address of a bool. */
uint32_t TsdCapabilityGet(uint32_t device, int32_t capability, uint64_t answer);
uint32_t TsdProcessOpen(uint32_t device, struct ProcOpenArgs *request);
uint32_t ProcessCloseSubProcList(uint32_t device, const struct ProcStatusParam *processes,
                                 uint32_t count);

#ifdef __cplusplus
}
#endif

#endif
