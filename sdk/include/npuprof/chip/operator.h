/* Helpers for a chip's replay passes. */
#ifndef NPUPROF_CHIP_OPERATOR_H
#define NPUPROF_CHIP_OPERATOR_H

#include <npuprof/chip/rows.h>
#include <npuprof/replay.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A replay starts its channels whatever the driver lists, and flushes them before they stop. */
#define NPUPROF_REPLAY_FLAGS (NPUPROF_CHANNEL_UNLISTED | NPUPROF_CHANNEL_FLUSH)

/* Starts the rows that the pass wants, or none. Then `stop_order` is used to close them. */
const char *npuprof_replay_start(npuprof_task *task, const npuprof_row *const *rows,
                                 const npuprof_row *const *stop_order);

/* Names the start after the pass's file of counters. False unless it is a counter pass. */
bool npuprof_replay_counts(const npuprof_task *task, npuprof_start *start);

/* The events of one side, in all `slots` slots. */
npuprof_event_list npuprof_replay_events(const npuprof_task *task, npuprof_side side,
                                         uint32_t slots);

/* For a STARS chip: channel 53's block as far as its tag, and channel 50's block. */
bool npuprof_replay_stars_counters(npuprof_task *task, npuprof_start *start, uint32_t slots);
bool npuprof_replay_stars_task_log(npuprof_task *task, npuprof_start *start, uint32_t block_size);

extern const npuprof_row npuprof_row_replay_l2; /* Channel 47 */

/* The channel of a row for the counters, and for the task log. */
// clang-format off
#define NPUPROF_REPLAY_COUNTERS(id) {id, PROF_TS_TYPE, 0, NPUPROF_REPLAY_FLAGS, NULL, 128}
#define NPUPROF_REPLAY_TASK_LOG(id, record_size) \
    {id, PROF_TS_TYPE, 0, NPUPROF_REPLAY_FLAGS | NPUPROF_CHANNEL_SHARED, NPUPROF_DUMP_TASK_LOG, \
     record_size}
// clang-format on

#ifdef __cplusplus
}
#endif

#endif
