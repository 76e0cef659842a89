/*
 * The process's one file capture, from the request to the finished folder: it starts the modules,
 * the devices' channels and the switches in the vendor's order. All under the control lock, unless
 * stated.
 */
#pragma once

#include "config/settings.h"
#include "control/bus/bus.h"

typedef enum {
    NP_ASKED_BY_NOBODY,
    NP_ASKED_BY_INI, /* The only one that gives way to another. */
    NP_ASKED_BY_ENVIRONMENT,
    NP_ASKED_BY_INIT, /* The data of MsprofInit. */
    NP_ASKED_BY_PURE_CPU,
    NP_ASKED_BY_ACLPROF,
    NP_ASKED_BY_ATTACH,
} NpAsker;

typedef struct {
    NpAsker asker;
    const NpSettings *settings; /* Copied. */
    uint64_t bits;              /* Without those that every START adds. */
    NpDeviceSet devices;        /* These start when they are opened. */
    bool warm_up;
} NpSessionRequest;

#define NP_EVERY_DEVICE UINT64_MAX

NpAsker np_session_asker(void);

/* Whether one of the session's own callbacks is calling. It must not be started or stopped then. */
bool np_session_is_changing(void);

/* Whether the process runs under `npuprof op`, whose passes need the counters for themselves. */
bool np_session_is_beside_replay(void);

/*
 * Takes a request, when there is none. Nothing is made or sent until the first device opens.
 * Beside a replay, the capture goes without counters.
 */
void np_session_arm(const NpSessionRequest *request);

/*
 * Makes the capture now, and starts those of these devices that are open and wanted. When the
 * capture cannot be made, that is logged, the session ends, and the result is false.
 */
bool np_session_start(NpDeviceSet devices);

/* False when the capture had to be made and could not. */
bool np_session_notify_device(uint32_t device, bool open);

void np_session_end_warm_up(void);
void np_session_want_every_device(void);

/* The devices whose channels run. */
NpDeviceSet np_session_devices(void);

/* Stops everything and finishes the folder. Without a session it does nothing. */
void np_session_stop(void);

/* These two may be called on any thread, without the control lock. */
void np_session_copy_path(char *path, size_t size);
bool np_session_lists(const char *key, const char *item);
