/* Sweeps through all of the host's streams in the order of time, and makes batches of them. */
#pragma once

#include "analysis/host/batch.h"

typedef struct NpHostReader NpHostReader;

/* Skims the streams. `input` is the reader's alone until it is freed, but for its constant parts.
 */
NpHostReader *np_host_reader_new(NpHostInput *input, const NpPass *pass);
void np_host_reader_free(NpHostReader *reader);

/* Appends that device's flips to `flips`, an array of NpFlip. */
void np_host_reader_flips(const NpHostReader *reader, uint32_t device, GArray *flips);

/* Whether tracks are known to be missing. */
bool np_host_reader_lost_tracks(const NpHostReader *reader);

/* The next NpHostBatch, or NULL after the one that lasts until NP_END_OF_TIME. */
void *np_host_reader_next(void *self);

/* Once reading has stopped: tells the capture's account what the host's records lack. */
void np_host_reader_account(NpHostReader *reader);
