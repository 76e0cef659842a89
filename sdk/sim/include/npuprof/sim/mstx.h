/*
 * The stand-in for the mstx client, libms_tools_ext.so. Its first call looks for InitInjectionMstx
 * in the library that MSTX_INJECTION_PATH names, else among the global symbols.
 */
#ifndef NPUPROF_SIM_MSTX_H
#define NPUPROF_SIM_MSTX_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* `stream` may be NULL: the mark is then on the host only. With no tool, results are 0 or NULL. */
void mstxMarkA(const char *message, void *stream);
uint64_t mstxRangeStartA(const char *message, void *stream);
void mstxRangeEnd(uint64_t range);

void *mstxDomainCreateA(const char *name);
void mstxDomainDestroy(void *domain);
void mstxDomainMarkA(void *domain, const char *message, void *stream);
uint64_t mstxDomainRangeStartA(void *domain, const char *message, void *stream);
void mstxDomainRangeEnd(void *domain, uint64_t range);

#ifdef __cplusplus
}
#endif

#endif
