#include "parts.h"

#include <npuprof/chip/rows.h>

enum {
    COUNTER_SLOTS = 8,
    ALMOST_FULL = 26214
};

static bool prepare_task_log(npuprof_task *task, npuprof_start *start)
{
    npuprof_block_add(start, npuprof_late_tag(task));
    return npuprof_setting_on(task, "collect.task_time");
}

void soc_310p_add_counter_block(npuprof_start *start, bool sampled, uint32_t cores,
                                const npuprof_event_list *list, uint32_t tag)
{
    npuprof_block_add(start, sampled);
    npuprof_block_add(start, sampled ? ALMOST_FULL : 0);
    npuprof_block_add(start, start->channel.period_ms);
    npuprof_block_add(start, sampled ? npuprof_core_mask(cores) : 0);
    npuprof_block_add(start, list->count);
    for (uint32_t slot = 0; slot < COUNTER_SLOTS; slot++)
        npuprof_block_add(start, slot < list->count ? list->events[slot] : 0);
    npuprof_block_add(start, tag);
}

static bool prepare_counters(npuprof_task *task, npuprof_start *start)
{
    bool sampled = npuprof_counters_wanted(task, true);
    npuprof_event_list list;
    npuprof_event_list same;
    if (!(sampled || npuprof_counters_wanted(task, false)) ||
        !npuprof_choose_events(task, COUNTER_SLOTS, &list, &same))
        return false;
    if (sampled) {
        start->channel.period_ms = npuprof_sampling_period_ms(task);
        start->channel.record_size = 0;
    }
    soc_310p_add_counter_block(start, sampled, task->device->cube_cores, &list,
                               npuprof_late_tag(task));
    return true;
}

static bool prepare_vector_counters(npuprof_task *task, npuprof_start *start)
{
    return task->listed(task, start->channel.id) && npuprof_counters_wanted(task, false) &&
           prepare_counters(task, start);
}

static const npuprof_row counters = {
    {43, PROF_TS_TYPE, 0, NPUPROF_CHANNEL_FLUSH, "aicore.data", 128},
    prepare_counters,
    .provides = "counters",
};

static const npuprof_row vector_counters = {
    {85, PROF_TS_TYPE, 0, 0, "aiVectorCore.data", 128},
    prepare_vector_counters,
};

static const npuprof_row task_log = {
    {45, PROF_TS_TYPE, 0, NPUPROF_CHANNEL_FLUSH | NPUPROF_CHANNEL_SHARED, "hwts.data", 64},
    prepare_task_log,
    .provides = "task times",
};

static const npuprof_row vector_task_log = {
    {48, PROF_TS_TYPE, 0, NPUPROF_CHANNEL_SHARED, "hwts.aiv_data", 64},
    prepare_task_log,
};

static const npuprof_row *const rows[] = {
    &npuprof_row_ddr,
    &npuprof_row_hbm,
    &npuprof_row_llc,
    &npuprof_row_dvpp_engines,
    &npuprof_row_pcie,
    &npuprof_row_hccs,
    &npuprof_row_app_memory,
    &npuprof_row_device_memory,
    &npuprof_row_module_memory,
    &npuprof_row_frequency,
    &npuprof_row_aicpu,
    &npuprof_row_scheduler_cpu,
    &npuprof_row_track,
    &npuprof_row_second_track,
    &counters,
    &vector_counters,
    &task_log,
    &vector_task_log,
    &npuprof_row_training_trace,
    &npuprof_row_l2,
    &npuprof_row_device_system,
    NULL,
};

NPUPROF_DEFINE_CHANNEL_OPS(soc_310p_collect, rows);
