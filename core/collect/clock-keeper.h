/*
 * Takes a file capture's anchors, on a thread of its own: a device may be slow to answer, which
 * must hold up neither the pump nor the writer. Calls come from any thread, but one at a time.
 */
#pragma once

#include "capture/write/anchors.h"

typedef struct NpClockKeeper NpClockKeeper;

/* Takes `text`, the whole of a folder's NP_ANCHORS_FILE. Any thread; it must not wait. */
typedef void NpStoreAnchors(void *data, uint32_t device, char *text);

NpClockKeeper *np_clock_keeper_new(NpStoreAnchors *store, void *data);

/*
 * Anchors a device, or NP_HOST_DEVICE, from now on. `anchor` has just been taken. The host needs
 * this only where its records do not use CLOCK_MONOTONIC_RAW.
 */
void np_clock_keeper_watch(NpClockKeeper *keeper, uint32_t device, const NpAnchor *anchor);

/* Takes a last anchor of a watched device, and stops watching it. It may be watched again. */
void np_clock_keeper_unwatch(NpClockKeeper *keeper, uint32_t device);

/* Anchors all that is watched now, ahead of the schedule. It may run beside the calls above. */
void np_clock_keeper_anchor(NpClockKeeper *keeper);

/* Takes a last anchor of all that is still watched. */
void np_clock_keeper_free(NpClockKeeper *keeper);
