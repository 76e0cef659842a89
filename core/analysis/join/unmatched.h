/*
 * Kernels that one side has and the other lacks. A stream runs in order, so at its two ends that
 * only shows where the capture began and stopped. Between two matched tasks it is a loss, and so
 * it is before the first, for a kernel that was launched while its device was being recorded.
 */
#pragma once

#include "analysis/device/outline.h"
#include "analysis/host/batch.h"

typedef struct {
    NpRowSet streams;
    uint32_t last_stream; /* The row that was used last. */
    uint64_t unmatched;
    uint64_t lost;
    uint32_t example_stream;
    uint32_t example_task;
} NpHoles;

/* What one device's tasks and launches lack. */
typedef struct {
    const NpDeviceOutline *outline;
    bool partial;
    int64_t logged_from_ns; /* A task that starts after this must be in the task log. */

    NpHoles without_task, without_launch, without_counters;
    uint64_t without_description;
    /* The range of task ids launched so far, without those of loaded graphs. */
    uint32_t lowest_id, highest_id;
    bool launched, launched_on_ai_core, ran_on_ai_core, has_counters;
} NpUnmatched;

NpUnmatched np_unmatched(const NpDeviceOutline *outline, const NpPass *pass);
void np_unmatched_clear(NpUnmatched *unmatched);

/* Call it when a launch has just been read. */
static inline void np_unmatched_note_launch(NpUnmatched *unmatched, const NpHostLaunch *launch)
{
    if (launch->traits & NP_TYPE_MAINTENANCE)
        return;
    unmatched->launched = true;
    unmatched->launched_on_ai_core |= launch->flags & NP_TASK_AI_CORE;
    if (!launch->is_static) {
        unmatched->lowest_id = MIN(unmatched->lowest_id, launch->indexed.key.task);
        unmatched->highest_id = MAX(unmatched->highest_id, launch->indexed.key.task);
    }
}

/* Call it when it is known whether a launch has run. A stream's launches must come in order. */
void np_unmatched_add_launch(NpUnmatched *unmatched, const NpHostLaunch *launch);

/* `flags` are NpTaskRole bits, with NP_TASK_REPLAY for any but a launch's first execution. */
void np_unmatched_add_task(NpUnmatched *unmatched, uint32_t stream, uint32_t task, uint32_t flags);

/* Adds the findings to the capture's account. Call it after all else has added its own. */
void np_unmatched_account(NpUnmatched *unmatched, const NpHostInput *host);

/* Adds to the capture's account that tasks were launched on a device that was not read. */
void np_account_for_absent_device(const NpHostInput *host, uint32_t device);
