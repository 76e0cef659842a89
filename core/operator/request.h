/* What `npuprof op` was asked for. It is made of the settings in [op]. */
#pragma once

#include "config/settings.h"
#include "operator/metric.h"

#include <stdbool.h>
#include <stdint.h>

typedef enum {
    NP_REPLAY_KERNEL,
    NP_REPLAY_APPLICATION,
    NP_REPLAY_RANGE,
} NpReplayMode;

typedef struct {
    GStrv metrics; /* As they were typed. */
    NpReplayMode mode;
    GStrv kernel_names; /* Patterns. NULL matches any kernel. */
    GStrv range_names;  /* NULL matches any range. */
    uint64_t launch_count, launch_skip, warm_up;
    bool kill, mstx, clear_l2;
    uint64_t wait_ms;
    uint64_t split_mib;
    char *pass_table; /* An absolute path, or NULL. */

    char *folder; /* The OPPROF_* folder. */
    uint64_t run; /* In application mode, which run of the program this is, from 0. */
} NpOpRequest;

/* Hands those settings to the program's processes. Takes `environment`. */
GStrv np_op_settings_export(const NpSettings *settings, GStrv environment);

/* The OPPROF_* folder; NULL in a process that `npuprof op` did not start. */
const char *np_op_inherited_folder(void);

/* In such a process: the INI files' settings, overridden by what the command has handed over. */
NpSettings *np_op_settings_import(GError **error);

/*
 * An error names the flag, and is then NP_ERROR_USAGE, or else the file and line. Clear the request
 * in either case.
 */
gboolean np_op_request_read(const NpSettings *settings, NpOpRequest *request, GError **error);
void np_op_request_clear(NpOpRequest *request);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(NpOpRequest, np_op_request_clear)

const char *np_replay_mode_name(NpReplayMode mode);
