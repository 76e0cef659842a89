/*
 * The channels of the cores' counters, and of the clock that turns their cycles into time.
 *
 * Channel ids and start blocks: inc/ai_drv_prof_api.h and channel/ai_drv_prof_api.cpp, under
 * src/dfx/msprof/collector/dvvp/driver/ in hicann/runtime.
 */
#include "internal.h"

#include <stdio.h>
#include <strings.h>

#define CUSTOM "Custom:"

enum {
    CHANNEL_SAMPLED_COUNTERS = 54,
    BOTH_CORE_KINDS = 3
};
enum {
    COUNT_TASKS = 1,
    COUNT_SAMPLES = 2,
    COUNT_BLOCKS = 4,
    COUNT_SUBTASKS = 8
};

bool npuprof_counters_wanted(npuprof_task *task, bool sampled)
{
    /* These are asked for even when they do not matter, to show that the chip serves them. */
    npuprof_setting(task, "collect.aic_metrics");
    npuprof_setting(task, "collect.aic_freq");
    return npuprof_setting_is(task, "collect.aic_mode", "sample-based") == sampled &&
           npuprof_setting_on(task, "collect.ai_core");
}

uint32_t npuprof_sampling_period_ms(npuprof_task *task)
{
    uint32_t hertz = npuprof_setting_number(task, "collect.aic_freq");
    return hertz ? 1000 / hertz : 10;
}

uint32_t npuprof_core_mask(uint32_t cores)
{
    return cores && cores < 32 ? (UINT32_C(1) << cores) - 1 : UINT32_MAX;
}

/* Copies the list's own spelling of a name that may have been typed in either case. */
static bool find_spelling(const char *list, const char *name, char *spelling, size_t size)
{
    size_t length;
    for (; *list; list += length + strspn(list + length, ", ")) {
        length = strcspn(list, ", ");
        if (length == strlen(name) && strncasecmp(list, name, length) == 0) {
            snprintf(spelling, size, "%.*s", (int)length, list);
            return true;
        }
    }
    return false;
}

static void describe_side(npuprof_task *task, const char *group_key, const char *group,
                          const char *events_key, const npuprof_event_list *list)
{
    task->describe(task, group_key, group);
    npuprof_describe_events(task, events_key, list, 1);
}

static void describe_choice(npuprof_task *task, const char *cube_group,
                            const npuprof_event_list *cube, const char *vector_group,
                            const npuprof_event_list *vector)
{
    describe_side(task, "ai_core_metrics", cube_group, "ai_core_profiling_events", cube);
    describe_side(task, "aiv_metrics", vector_group, "aiv_profiling_events", vector);
}

static bool choose_custom(npuprof_task *task, const char *choice, uint32_t slots,
                          npuprof_event_list *cube, npuprof_event_list *vector)
{
    const char *events = choice + strlen(CUSTOM);
    if (strchr(events, ';') || !npuprof_read_events(events, slots, cube)) {
        task->complain(task,
                       "there will be no counters: '%s' must list 1 to %u events below 0x10000, "
                       "as in " CUSTOM "0x8,0xa",
                       choice, slots);
        return false;
    }
    *vector = *cube;
    char group[256];
    snprintf(group, sizeof group, CUSTOM "%s", events);
    describe_choice(task, group, cube, group, vector);
    return true;
}

static bool read_group(npuprof_task *task, const char *group, uint32_t slots,
                       npuprof_event_list *list)
{
    if (npuprof_read_events(npuprof_manifest(task, "events", group), slots, list))
        return true;
    task->complain(task,
                   "there will be no counters: [events] %s in the plugin's manifest must list "
                   "1 to %u events",
                   group, slots);
    return false;
}

bool npuprof_choose_events(npuprof_task *task, uint32_t slots, npuprof_event_list *cube,
                           npuprof_event_list *vector)
{
    const char *choice = npuprof_setting(task, "collect.aic_metrics");
    if (strncasecmp(choice, CUSTOM, strlen(CUSTOM)) == 0)
        return choose_custom(task, choice, slots, cube, vector);

    const char *groups = npuprof_manifest(task, "soc", "metric_groups");
    groups = groups ? groups : "";
    char group[64];
    snprintf(group, sizeof group, "%.*s", (int)strcspn(groups, ", "), groups);
    if (*choice && !find_spelling(groups, choice, group, sizeof group)) {
        task->complain(task,
                       "there will be no counters: this chip has no metric group '%s'; "
                       "it has %s and " CUSTOM "EVENTS",
                       choice, groups);
        return false;
    }
    const char *substitute = npuprof_manifest(task, "cube_groups", group);
    const char *cube_group = substitute ? substitute : group;
    if (!read_group(task, cube_group, slots, cube) || !read_group(task, group, slots, vector))
        return false;
    describe_choice(task, cube_group, cube, group, vector);
    return true;
}

void npuprof_block_add_core_part(npuprof_start *start, uint32_t type, uint32_t period_ms,
                                 uint32_t cores, const npuprof_event_list *list, uint32_t slots)
{
    npuprof_block_add(start, type);
    npuprof_block_add(start, period_ms);
    npuprof_block_add(start, npuprof_core_mask(cores));
    npuprof_block_add(start, list->count);
    for (uint32_t i = 0; i < list->count; i++)
        npuprof_put_u16(start->block, start->channel.block_size + 2 * i, list->events[i]);
    start->channel.block_size += 2 * slots;
}

bool npuprof_prepare_stars_counters(npuprof_task *task, npuprof_start *start, uint32_t slots,
                                    uint32_t block_size)
{
    bool sampled = start->channel.id == CHANNEL_SAMPLED_COUNTERS;
    npuprof_event_list cube;
    npuprof_event_list vector;
    if (!npuprof_counters_wanted(task, sampled) ||
        !npuprof_choose_events(task, slots, &cube, &vector))
        return false;

    uint32_t type = COUNT_SUBTASKS | (sampled ? COUNT_SAMPLES : COUNT_TASKS);
    if (!sampled && npuprof_setting_on(task, "collect.task_block"))
        type |= COUNT_BLOCKS;
    uint32_t period_ms = sampled ? npuprof_sampling_period_ms(task) : 0;
    npuprof_block_add(start, BOTH_CORE_KINDS);
    npuprof_block_add_core_part(start, type, period_ms, task->device->cube_cores, &cube, slots);
    npuprof_block_add_core_part(start, type, period_ms, task->device->vector_cores, &vector, slots);
    npuprof_block_add(start, npuprof_late_tag(task));
    start->channel.block_size = block_size;
    if (!sampled) {
        start->channel.flags |= NPUPROF_CHANNEL_FLUSH;
        start->channel.record_size = 128;
    }
    return true;
}

static bool prepare_eight_slots(npuprof_task *task, npuprof_start *start)
{
    return npuprof_prepare_stars_counters(task, start, 8, 72);
}

bool npuprof_prepare_frequency(npuprof_task *task, npuprof_start *start)
{
    const uint32_t version = 1;
    npuprof_block_add(start, start->channel.period_ms);
    npuprof_block_add(start, version);
    return npuprof_counters_wanted(task, false);
}

const npuprof_row npuprof_row_stars_counters = {
    {53, PROF_TS_TYPE, .name = "ffts_profile.data"},
    prepare_eight_slots,
    .count = 2,
    .provides = "counters",
};

const npuprof_row npuprof_row_frequency = {
    {132, PROF_PERIPHERAL_TYPE, 100, NPUPROF_CHANNEL_SHARED, "lpmFreqConv.data", 888},
    npuprof_prepare_frequency,
};
