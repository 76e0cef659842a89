/* A launch that has been selected, and its dump. */
#pragma once

#include "collect/device-task.h"
#include "operator/dump.h"
#include "replay/kernels.h"

/* All that is settled about replays on one device. It does not change. */
typedef struct {
    const NpOpRequest *request;
    const NpSettings *settings;
    NpServedDevice device;
    NpOperatorChip *chip;
    NpPlan plan;
} NpReplaySetup;

typedef struct {
    char *dump;
    NpLaunchFacts facts;
    unsigned replays; /* How often a kernel that talks to other devices was run again. */
} NpSelectedLaunch;

typedef struct {
    const NpKernelId *kernel;
    const char *name;
    uint32_t blocks;
    bool mc2;
} NpLaunchToSelect;

/* Claims the launch's folder, as np_op_folder_claim does with `next`, and describes it there. */
NpSelectedLaunch *np_selected_launch_new(const NpReplaySetup *setup,
                                         const NpLaunchToSelect *options, uint32_t *next,
                                         GError **error);
void np_selected_launch_free(NpSelectedLaunch *selected);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NpSelectedLaunch, np_selected_launch_free)

/* Records the clock of the cores; 0 if it is unknown. */
void np_selected_launch_set_clock(NpSelectedLaunch *selected, uint32_t mhz);
