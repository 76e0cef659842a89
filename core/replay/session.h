/* The state of a process that runs under `npuprof op`: its request, and which launches count. */
#pragma once

#include "replay/selected-launch.h"

/*
 * The process's request. NULL outside `npuprof op`, and in a child that was forked with a device
 * open. Any thread.
 */
const NpOpRequest *np_op_request(void);

/* True in a child that was forked with a device open, where our locks may be held for good. */
bool np_op_is_forked(void);

/* Call it for a launch in such a child. It tells the command, once, that kernels are left out. */
void np_op_name_forked_child(void);

/*
 * The program's calls share a device's gate, and a replay closes it to other threads. It is the
 * outermost lock: nobody takes it under the control lock.
 */
void np_op_gate_share(uint32_t device);
gboolean np_op_gate_close(uint32_t device, GError **error);
void np_op_gate_leave(uint32_t device);

typedef enum {
    NP_LAUNCH_SKIPPED,
    NP_LAUNCH_CANDIDATE,
    NP_LAUNCH_SURPLUS, /* The device's launch count is reached. */
} NpLaunchTurn;

NpLaunchTurn np_op_count_launch(uint32_t id);

/*
 * The dump for a candidate, and how to replay it. NULL if its name is not
 * wanted, or after telling why it cannot be profiled.
 */
NpSelectedLaunch *np_op_select(uint32_t id, const NpLaunchToSelect *launch,
                               const NpReplaySetup **setup);

/* Keeps a kernel's name, to be listed if nothing is profiled. */
void np_op_note_name(const char *name);

/* After a replay: ends the program, if that was asked for and no device wants more launches. */
void np_op_replay_done(unsigned launches);

void np_op_set_communicator(uint32_t device, void *communicator);
void np_op_forget_communicator(const void *communicator);
void *np_op_communicator(uint32_t device);
