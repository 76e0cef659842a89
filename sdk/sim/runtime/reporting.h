/* How the stand-ins reach libprofapi.so, and keep track of what it has switched on. */
#pragma once

#include "hardware.h"

#include <prof_api.h>
#include <stdatomic.h>

// NOLINTNEXTLINE(bugprone-macro-parentheses): it declares a member.
#define SIM_POINTER_TO(function) __typeof__(function) *function

/* The functions of libprofapi.so. Without it all are NULL, and no module is ever switched on. */
typedef struct {
    SIM_POINTER_TO(MsprofInit);
    SIM_POINTER_TO(MsprofFinalize);
    SIM_POINTER_TO(MsprofRegisterCallback);
    SIM_POINTER_TO(MsprofNotifySetDevice);
    SIM_POINTER_TO(MsprofRegTypeInfo);
    SIM_POINTER_TO(MsprofGetHashId);
    SIM_POINTER_TO(MsprofSysCycleTime);
    SIM_POINTER_TO(MsprofReportApi);
    SIM_POINTER_TO(MsprofReportEvent);
    SIM_POINTER_TO(MsprofReportCompactInfo);
    SIM_POINTER_TO(MsprofReportAdditionalInfo);
    SIM_POINTER_TO(MsprofSetDeviceIdByGeModelIdx);
    SIM_POINTER_TO(MsprofUnsetDeviceIdByGeModelIdx);
} SimProfApi;

extern SimProfApi sim_prof;

/* Opens a library by its bare name, else in that folder beside the simulator's. */
void *sim_open_library(const char *folder, const char *name);

typedef struct {
    uint16_t level;
    uint32_t type;
    const char *name;
} SimTypeName;

enum {
    SIM_HOST = MSPROF_MAX_DEV_NUM
};

/* What a stand-in module has been told to report. The atomics guard no other data. */
typedef struct {
    const SimTypeName *names; /* Registered at every start; they end with a NULL name. */
    uint64_t describing;      /* Turning one of these bits on begins a new epoch. */
    _Atomic uint64_t bits[SIM_HOST + 1];
    _Atomic uint64_t any_bits;
    /* Rises when what was described earlier must be described again. */
    atomic_uint epoch[SIM_HOST + 1];
    atomic_uint starts;
} SimModule;

/* Applies the arguments of a module's callback. Returns the command if it is a valid START. */
const struct MsprofCommandHandle *sim_module_obey(SimModule *module, uint32_t kind,
                                                  const void *data, uint32_t size);

/* Whether any bit of the mask is on for the device, which may be SIM_ANY. */
static inline bool sim_module_wants(SimModule *module, int device, uint64_t mask)
{
    return (device == SIM_ANY ? module->any_bits : module->bits[device]) & mask;
}

uint64_t sim_hash(const char *text);

/* A reported call. One whose `begin` is 0 is not reported. */
typedef struct {
    uint16_t level;
    uint32_t type;
    uint64_t item, begin;
    bool lasting; /* It belongs to a loaded model, so a storage limit must not delete it. */
} SimCall;

SimCall sim_call_begin(bool wanted, uint16_t level, uint32_t type);
void sim_call_end(SimCall *call);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SimCall, sim_call_end)

#define SIM_CALL_SCOPE(wanted, level, type)                                                        \
    G_GNUC_UNUSED g_auto(SimCall) call = sim_call_begin(wanted, level, type)

void sim_report_event(uint16_t level, uint32_t type, uint64_t item);

/* Report a compact or an additional record. A `time` of 0 means now. */
void sim_report_compact(bool lasting, uint16_t level, uint32_t type, uint64_t time,
                        const void *payload, size_t size);
void sim_report_additional(bool lasting, uint16_t level, uint32_t type, uint64_t time,
                           const void *payload, size_t size);

/* Fills in all of an additional record. */
void sim_fill_additional(struct MsprofAdditionalInfo *record, uint16_t level, uint32_t type,
                         uint64_t time, const void *payload, size_t size);
