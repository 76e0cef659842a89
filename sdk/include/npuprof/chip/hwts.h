/* What the chips with the HWTS scheduler share: one kind of core, with eight counter slots. */
#ifndef NPUPROF_CHIP_HWTS_H
#define NPUPROF_CHIP_HWTS_H

#include <npuprof/chip/records.h>
#include <npuprof/chip/rows.h>

#ifdef __cplusplus
extern "C" {
#endif

extern const npuprof_format npuprof_hwts_task_log; /* 64 bytes */
extern const npuprof_format npuprof_hwts_counters; /* 128 bytes */
extern const npuprof_format npuprof_hwts_track;    /* 40 bytes */
extern const npuprof_format npuprof_hwts_aicpu;    /* 256 bytes */
/* The track again, as a task log, for a chip whose own log lacks the AI CPU's tasks. */
extern const npuprof_format npuprof_hwts_ai_cpu_log;

extern const npuprof_row npuprof_row_hwts_counters;        /* Channel 43 */
extern const npuprof_row npuprof_row_hwts_task_log;        /* Channel 45 */
extern const npuprof_row npuprof_row_hwts_vector_task_log; /* Channel 48 */
extern const npuprof_row npuprof_row_hwts_vector_counters; /* Channel 85 */

/* Appends the start block of a counter channel. */
void npuprof_block_add_hwts_counters(npuprof_start *start, bool sampled, uint32_t cores,
                                     const npuprof_event_list *list, uint32_t tag);

#ifdef __cplusplus
}
#endif

#endif
