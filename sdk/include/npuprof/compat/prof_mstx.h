/*
 * How an mstx client gets its functions from libprofapi.so.
 *
 * The calls: profapi/inc/prof_mstx_plugin.h and msprof/msproftx/mstx/inc/mstx_def.h, under
 * src/dfx/msprof/collector/dvvp/ in hicann/runtime.
 */
#ifndef NPUPROF_PROF_MSTX_H
#define NPUPROF_PROF_MSTX_H

#include "aprof_pub.h"

#ifdef __cplusplus
extern "C" {
#endif

enum {
    MSTX_API_MODULE_CORE = 1,
    MSTX_API_MODULE_CORE_DOMAIN = 2
};

enum {
    MSTX_FUNC_MARKA = 1,    /* void (message, stream) */
    MSTX_FUNC_RANGE_STARTA, /* uint64_t (message, stream) */
    MSTX_FUNC_RANGE_END,    /* void (id) */
    MSTX_FUNC_END,
};

enum {
    MSTX_FUNC_DOMAIN_CREATEA = 1,  /* void *(name) */
    MSTX_FUNC_DOMAIN_DESTROY,      /* void (domain) */
    MSTX_FUNC_DOMAIN_MARKA,        /* void (domain, message, stream) */
    MSTX_FUNC_DOMAIN_RANGE_STARTA, /* uint64_t (domain, message, stream) */
    MSTX_FUNC_DOMAIN_RANGE_END,    /* void (domain, id) */
    MSTX_FUNC_DOMAIN_END,
};

typedef void (*MstxFuncPointer)(void);

/* The addresses of the client's function pointers, indexed as above. */
typedef MstxFuncPointer **MstxFuncTable;

/* These return 0, or 1 for a failure. */
typedef int (*MstxGetModuleFuncTableFunc)(int module, MstxFuncTable *table, unsigned *size);
typedef int (*MstxInitInjectionFunc)(MstxGetModuleFuncTableFunc getTable);

MSVP_PROF_API int32_t InitInjectionMstx(MstxGetModuleFuncTableFunc getTable);

/* Another tool's back end gets every call, beside npuprof, while PROF_MODULE_MSPTI is enabled. */
typedef enum {
    PROF_MODULE_MSPROF = 1,
    PROF_MODULE_MSPTI = 2
} ProfModule;

MSVP_PROF_API void ProfRegisterMstxFunc(MstxInitInjectionFunc init, ProfModule module);
MSVP_PROF_API void ProfEnableMstxFunc(ProfModule module);

#ifdef __cplusplus
}
#endif

#endif
