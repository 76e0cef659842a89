/* What `npuprof op` was asked for. It reaches the program's processes in the environment. */
#pragma once

#include "operator/metric.h"

#include <stdbool.h>

typedef enum {
    NP_REPLAY_KERNEL,
    NP_REPLAY_APPLICATION,
    NP_REPLAY_RANGE,
} NpReplayMode;

typedef struct {
    NpMetrics metrics;
    NpReplayMode mode;
    GStrv kernel_names; /* Patterns. NULL: any. */
    GStrv range_names;  /* NULL: any. */
    uint64_t launch_count, launch_skip, warm_up;
    bool kill, mstx, clear_l2;
    uint64_t wait_ms;
    uint64_t split_mib;
    char *pass_table; /* An absolute path, or NULL. */

    char *folder; /* The OPPROF_* folder. */
    uint64_t run; /* In application mode, which run of the program this is, from 0. */
} NpOpRequest;

typedef enum {
    NP_OP_METRICS,
    NP_OP_KERNEL_NAME,
    NP_OP_LAUNCH_COUNT,
    NP_OP_LAUNCH_SKIP,
    NP_OP_REPLAY_MODE,
    NP_OP_WARM_UP,
    NP_OP_KILL,
    NP_OP_MSTX,
    NP_OP_MSTX_INCLUDE,
    NP_OP_CLEAR_L2,
    NP_OP_WAIT_LIMIT,
    NP_OP_SPLIT_SIZE,
    NP_OP_PASS_TABLE,
    NP_OP_FOLDER, /* The command sets these two. */
    NP_OP_RUN,
    NP_OP_OPTION_COUNT,
} NpOpOption;

/* The options as they were typed; NULL stands for the default. */
typedef struct {
    char *values[NP_OP_OPTION_COUNT];
} NpOpOptions;

void np_op_options_clear(NpOpOptions *options);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(NpOpOptions, np_op_options_clear)

/* Adds the user's flags, which fill `options`. */
void np_op_options_add_flags(NpOpOptions *options, GOptionContext *context);

/* Takes `environment`. */
GStrv np_op_options_export(const NpOpOptions *options, GStrv environment);

/* False in a process that `npuprof op` did not start. */
bool np_op_options_import(NpOpOptions *options);

/* NP_ERROR_USAGE, naming the flag, if a value is wrong. Clear the request in either case. */
gboolean np_op_request_parse(const NpOpOptions *options, NpOpRequest *request, GError **error);
void np_op_request_clear(NpOpRequest *request);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(NpOpRequest, np_op_request_clear)

const char *np_replay_mode_name(NpReplayMode mode);
