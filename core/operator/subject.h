/* A launch that has been selected, and its dump. */
#pragma once

#include "collect/device-task.h"
#include "operator/dump.h"
#include "operator/kernels.h"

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
} NpSubject;

typedef struct {
    const NpKernelId *kernel;
    const char *name;
    uint32_t blocks;
    bool mc2;
} NpSubjectOptions;

/* Claims the launch's folder, as np_op_folder_claim with `next`, and describes it there. */
NpSubject *np_subject_new(const NpReplaySetup *setup, const NpSubjectOptions *options,
                          uint32_t *next, GError **error);
void np_subject_free(NpSubject *subject);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NpSubject, np_subject_free)

/* Records the clock of the cores; 0 if it is unknown. */
void np_subject_set_clock(NpSubject *subject, uint32_t mhz);
