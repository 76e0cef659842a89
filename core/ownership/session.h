/*
 * A file capture, from the request to the finished folder: a session starts the modules, the
 * devices' channels and the switches in the vendor's order. Sessions are independent of each other.
 * All under the control lock, unless stated.
 */
#pragma once

#include "bus/bus.h"
#include "collect/file-capture.h"
#include "control/lifecycle.h"
#include "ownership/owners.h"

typedef struct {
    NpAsker asker;
    const NpSettings *settings; /* Copied. */
    uint64_t bits;              /* Without those that every START adds. */
    NpDeviceSet devices;        /* These start when they are opened. */
    bool warm_up;
    NpRing *ring; /* A background asker records into this. */
} NpSessionRequest;

#define NP_EVERY_DEVICE UINT64_MAX

/* Zeroed, in static storage. Only session.c changes it. */
typedef struct {
    NpLifecycle lifecycle;
    NpSessionRequest request; /* Asked by nobody while the session is free. */
    NpDeviceSet running;      /* The devices whose channels run. */
    bool changing; /* One of its own callbacks is calling: it must not be started or stopped. */
    NpSettings *settings; /* This and `path` are written under the table lock too. */
    char *path;
    char *parameters;
    NpFileCapture *capture;
    NpBusClient client;
} NpSession;

/* The session that the vendor's interfaces speak of. Every asker but a background one shares it. */
extern NpSession np_main_session;

static inline NpAsker np_session_asker(const NpSession *session)
{
    return session->request.asker;
}

/* Whether the process runs under `npuprof op`, whose passes need the counters for themselves. */
bool np_session_is_beside_replay(void);

/* Says in the running capture, if any, that it holds runs that the program did not make. Any
 * thread. */
void np_session_note_replay(void);

/*
 * Takes a request, when there is none. Nothing is made or sent until the next device opens.
 * Beside a replay, the capture goes without counters.
 */
void np_session_arm(NpSession *session, const NpSessionRequest *request);

/*
 * Makes the capture now, and starts those of these devices that are open and wanted. When the
 * capture cannot be made, that is logged, the session ends, and the result is false.
 */
bool np_session_start(NpSession *session, NpDeviceSet devices);

/* Stops a device's channels, as when the device is closed. */
void np_session_close_device(NpSession *session, uint32_t device);

void np_session_end_warm_up(NpSession *session);
void np_session_want_every_device(NpSession *session);

/* Stops everything and finishes the folder, if there is a request. Its asker does this at exit. */
void np_session_stop(NpSession *session);

/* These two may be called on any thread, without the control lock. */
void np_session_copy_path(const NpSession *session, char *path, size_t size);
bool np_session_lists(const NpSession *session, const char *key, const char *item);
