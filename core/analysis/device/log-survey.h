/*
 * What only the whole of a task log can tell. Tasks come out in the order of their starts, so a
 * long or hung one would hold up all that run meanwhile; the survey looks up its end instead. It
 * is made only for a log that has such a task, or a loss.
 */
#pragma once

#include "analysis/device/edges.h"

/* A task is long if its edges are further apart in the log than this. */
#define NP_LONG_TASK_BYTES ((uint64_t)1 << 20)

typedef struct {
    uint64_t start_offset;
    NpExecution execution;
    bool spans_loss;
    bool is_taken; /* The survey's user may set this. */
} NpLongTask;

typedef struct {
    NpRowSet
        long_tasks; /* NpLongTask, by its start's offset. A start that has no end is not here. */
    NpRowSet spanning;
} NpLogSurvey;

NpLogSurvey *np_log_survey_new(const NpDeviceInput *input, const NpPass *pass, NpNames *names);
void np_log_survey_free(NpLogSurvey *survey);

/*
 * Whether a task that spans a loss is doubtful: where its key repeats, its edges may belong to two
 * executions.
 */
bool np_log_survey_is_doubtful(const NpLogSurvey *survey, NpTaskKey key);

/* The keys of all tasks in a device's logs, at about a bit for each. They are read when first asked
 * for. */
typedef struct NpLoggedKeys NpLoggedKeys;

NpLoggedKeys *np_logged_keys_new(const NpDeviceInput *input);
void np_logged_keys_free(NpLoggedKeys *keys);
bool np_logged_keys_have(NpLoggedKeys *keys, NpTaskKey key);

/*
 * The earliest start of a task that is still running when the window begins, if that may lie far
 * before the window; else INT64_MAX. Such a task need have no edge near the window, so this reads
 * the log before the window or after it, whichever is shorter.
 */
int64_t np_log_find_spanning_start(const NpDeviceInput *input, NpSpan window, NpNames *names);
