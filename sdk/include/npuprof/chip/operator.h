/* Helpers for a chip's replay passes, and shorthand for its tables of operator metrics. */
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

extern const npuprof_row npuprof_row_replay_l2; /* 47 */

/* The channel of a row for the counters, and for the task log. */
// clang-format off
#define NPUPROF_REPLAY_COUNTERS(id) {id, PROF_TS_TYPE, 0, NPUPROF_REPLAY_FLAGS, NULL, 128}
#define NPUPROF_REPLAY_TASK_LOG(id, record_size) \
    {id, PROF_TS_TYPE, 0, NPUPROF_REPLAY_FLAGS | NPUPROF_CHANNEL_SHARED, NPUPROF_DUMP_TASK_LOG, \
     record_size}
// clang-format on

/* Columns. `cycles` and `bytes` are formulas, and `pipe` and `path` terms, as string literals. */
// clang-format off
#define NPUPROF_CORE_TIME_COLUMNS \
    {NPUPROF_ON_BOTH, "time(us)", "time(cycles)"}, {NPUPROF_ON_BOTH, "total_cycles", "cycles"}
#define NPUPROF_CYCLE_TIME_COLUMN(flags, name, cycles) {flags, name "_time(us)", "time(" cycles ")"}
#define NPUPROF_RATIO_COLUMN(flags, name, cycles) {flags, name "_ratio", "ratio(" cycles ")"}
#define NPUPROF_PIPE_COLUMNS(flags, pipe) \
    NPUPROF_CYCLE_TIME_COLUMN(flags, pipe, pipe), NPUPROF_RATIO_COLUMN(flags, pipe, pipe)
#define NPUPROF_BANDWIDTH_COLUMN(flags, name, bytes) \
    {flags, name "(GB/s)", "bandwidth(" bytes ", span)"}
#define NPUPROF_ACTIVE_BANDWIDTH_COLUMN(flags, pipe, bytes) \
    {flags, pipe "_active_bw(GB/s)", "bandwidth(" bytes ", time(" pipe "))"}
#define NPUPROF_KILOBYTES_COLUMN(flags, name, bytes) \
    {(flags) | NPUPROF_UNPREFIXED, name, "rate(" bytes ", 1024)"}
#define NPUPROF_PATH_COLUMNS(flags, path, suffix) \
    NPUPROF_KILOBYTES_COLUMN(flags, path "_datas(KB)" suffix, path), \
    {(flags) | NPUPROF_UNPREFIXED, path "_bw_usage_rate(%)" suffix, \
     "usage(" path ", peak_" path ")"}

/* These need the terms `bytes_read` and `bytes_written`, and the last also `l2_hit_rate`. */
#define NPUPROF_MAIN_MEMORY_BANDWIDTH_COLUMNS \
    NPUPROF_BANDWIDTH_COLUMN(NPUPROF_ON_BOTH, "main_mem_read_bw", "bytes_read"), \
    NPUPROF_BANDWIDTH_COLUMN(NPUPROF_ON_BOTH, "main_mem_write_bw", "bytes_written")
#define NPUPROF_MAIN_MEMORY_KILOBYTES_COLUMNS \
    NPUPROF_KILOBYTES_COLUMN(NPUPROF_ON_BOTH, "read_main_memory_datas(KB)", "bytes_read"), \
    NPUPROF_KILOBYTES_COLUMN(NPUPROF_ON_BOTH, "write_main_memory_datas(KB)", "bytes_written")
extern const npuprof_operator_column npuprof_occupancy_columns[];

/* The seven tables of the default set, from arrays of columns with these names. */
#define NPUPROF_DEFAULT_TABLES \
    {"PipeUtilization", pipes}, {"ArithmeticUtilization", arithmetic}, {"Memory", memory}, \
    {"MemoryL0", memory_l0}, {"MemoryUB", memory_ub}, {"L2Cache", l2_cache}, \
    {"ResourceConflictRatio", conflicts}
// clang-format on

#ifdef __cplusplus
}
#endif

#endif
