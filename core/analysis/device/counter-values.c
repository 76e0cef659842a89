#include "analysis/device/counter-values.h"

#include <math.h>

static bool is_setting(const NpFolder *folder, const char *key, const char *value)
{
    return g_strcmp0(np_folder_sample(folder, key), value) == 0;
}

bool np_counters_are_asked(const NpFolder *folder)
{
    return is_setting(folder, "ai_core_profiling", "on");
}

NpColumns *np_counter_columns_new(const NpPlugin *plugin, const NpDeviceInfo *device)
{
    const NpFolder *folder = device->folder;
    if (is_setting(folder, "ai_core_profiling_mode", "sample-based"))
        return NULL;
    NpColumnSetup setup = {
        .cores = {device->cube_cores, device->vector_cores},
        .rated_mhz = device->rated_mhz,
        .counter_mhz = (double)folder->device_hz / 1e6,
    };
    for (int side = 0; side < NPUPROF_SIDE_COUNT; side++) {
        setup.group[side] = np_folder_sample(folder, np_column_keys[side].group);
        setup.events[side] = np_folder_sample(folder, np_column_keys[side].events);
    }
    return np_columns_new(plugin, &setup);
}

/* Returns how many records the side's counters come from. */
static uint64_t load_side(const npuprof_traits *traits, const NpDeviceBatch *batch,
                          const NpExecution *execution, npuprof_side side, bool may_follow,
                          NpSideCounters *into)
{
    unsigned set = side == NPUPROF_SIDE_CUBE ? 0 : NP_COUNTERS_OF_VECTOR;
    if (!execution->counters[set] && may_follow)
        set |= NP_COUNTERS_OF_BLOCKS;
    if (!execution->counters[set])
        return 0;
    const uint64_t *words = batch->words + execution->counters[set] - 1;
    into->cycles = words[NP_COUNTER_CYCLES];
    for (uint32_t i = 0; i < MIN(traits->counter_slots, NPUPROF_MAX_COUNTERS); i++)
        into->values[i] = words[NP_COUNTER_VALUES + i];
    if (set & NP_COUNTERS_OF_BLOCKS)
        return words[NP_COUNTER_EXTENT];
    into->ticks = words[NP_COUNTER_EXTENT];
    return 1;
}

static void forget_side(const NpColumns *columns, npuprof_side side, double *values)
{
    size_t count;
    const NpColumn *list = np_columns_list(columns, &count);
    for (size_t i = 0; i < count; i++)
        if (list[i].side == side)
            values[i] = NAN;
}

/* Whether damage may have taken some of the following side's records. */
static bool may_lack_records(const npuprof_traits *traits, const NpDeviceBatch *batch,
                             const NpExecution *execution, uint32_t mix_blocks, uint64_t records)
{
    if (!batch->counters_have_losses)
        return false;
    if (mix_blocks == NP_NONE)
        return execution->beside_loss && execution->key.context != NP_NONE &&
               records < batch->most_blocks;
    return records < np_follower_records(traits, mix_blocks);
}

void np_counter_values(const NpColumns *columns, const npuprof_traits *traits,
                       const NpDeviceBatch *batch, const NpExecution *execution,
                       const NpCountedTask *task, double values[NP_MAX_COLUMNS])
{
    npuprof_side second = execution->second_side ? execution->second_side : NPUPROF_SIDE_VECTOR;
    npuprof_side leader = execution->counters[0] ? NPUPROF_SIDE_CUBE : second;
    npuprof_side follower = leader == NPUPROF_SIDE_CUBE ? second : NPUPROF_SIDE_CUBE;
    NpSideCounters sides[NPUPROF_MAX_SIDES] = {0};
    load_side(traits, batch, execution, leader, false, &sides[leader]);
    uint64_t records =
        load_side(traits, batch, execution, follower, task->mix_blocks != 0, &sides[follower]);
    sides[leader].blocks = task->blocks == NP_NONE ? 0 : task->blocks;
    if (records > 0)
        sides[follower].blocks = task->mix_blocks == NP_NONE ? 0 : task->mix_blocks;
    sides[leader].mhz = sides[follower].mhz = task->mhz;
    np_columns_evaluate(columns, sides, execution->end_ns - execution->start_ns, values);
    if (may_lack_records(traits, batch, execution, task->mix_blocks, records))
        forget_side(columns, follower, values);
}
