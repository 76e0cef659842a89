/* The parts of playing a capture back. */
#pragma once

#include "capture/read/capture.h"
#include "hardware.h"

#include <npuprof/decoder.h>

/* The exit statuses of the command. */
typedef enum {
    SIM_PLAYED = 0,
    SIM_PLAY_FAILED = 1,
    SIM_PLAYED_IN_PART = 3
} SimPlayResult;

/* Does the work of npuprof_sim_play. `recorded` gets the new capture's path, or NULL. */
SimPlayResult sim_play(const char *path, const char *output, char **recorded);

/* Reports the names and records anew, each `shift_ns` from its Unix time. */
void sim_play_host(NpCapture *capture, int64_t shift_ns);

/* Has the driver list the channels of a device's streams. */
void sim_offer_streams(const NpFolder *device);

/*
 * Sends each stream whose channel is on. Those, and no others, are then marked as decoded.
 * The decoder, which may be NULL, names the channels of the chip's own streams.
 */
void sim_play_device(const NpFolder *device, const npuprof_decoder *decoder);
