/* Plays a capture back inside this process. In libnpuprof-playback.so. */
#ifndef NPUPROF_SIM_PLAYBACK_H
#define NPUPROF_SIM_PLAYBACK_H

#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

/*
 * Makes the simulator the machine that recorded the PROF_* folder `capture`, opens its devices,
 * sends its host records through the Msprof* calls and its device streams through the channels
 * that are on, and closes the devices. With `output` not NULL, a file capture with the original's
 * options is recorded there. No device may be open. False, with a message on stderr, on failure.
 *
 * An MSPTI client that subscribes first should set NPUPROF_SIM_SOC to the capture's chip.
 */
bool npuprof_sim_play(const char *capture, const char *output);

#ifdef __cplusplus
}
#endif

#endif
