/*
 * CANN's system sampler, adprof: a process on the device that reads its /proc. It is started
 * through the TSD client, and sends its files in packets on one channel. See prof_adprof_job.cpp
 * and file_transport.cpp, under src/dfx/msprof/collector/dvvp/ in hicann/runtime.
 */
#pragma once

#include "capture/write/entry.h"
#include "config/settings.h"

enum {
    NP_SAMPLER_PACKET_SIZE = 1216
};

/* Starts the sampler, and returns its pid on the device, or 0. Its channel appears later. */
int32_t np_system_sampler_start(uint32_t device, const NpSettings *settings, GError **error);
void np_system_sampler_stop(uint32_t device, int32_t pid);

/*
 * Fills the piece's name and bytes, for which it has the room of a packet. Returns the number of
 * bytes, or -1 if the packet is damaged.
 */
int np_system_sampler_unpack(const uint8_t *packet, NpFilePiece *piece);
