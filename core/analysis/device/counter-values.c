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
    static const NpSideCounters idle;
    *into = idle; /* Quicker than the string instruction that clears all sides at once. */
    bool is_whole = np_execution_is_counted_on(execution, side);
    if (!execution->counters[side] || !(is_whole || may_follow))
        return 0;
    const uint64_t *words = batch->words + execution->counters[side] - 1;
    into->cycles = words[NP_COUNTER_CYCLES];
    into->ticks = words[NP_COUNTER_TICKS];
    for (uint32_t i = 0; i < MIN(traits->counter_slots, NPUPROF_MAX_COUNTERS); i++)
        into->values[i] = words[NP_COUNTER_VALUES + i];
    return is_whole ? 1 : words[NP_COUNTER_BLOCKS];
}

static void forget_side(const NpColumns *columns, npuprof_side side, double *values)
{
    size_t count;
    const NpColumn *list = np_columns_list(columns, &count);
    for (size_t i = 0; i < count; i++)
        if (list[i].side == side)
            values[i] = NAN;
}

/* Whether damage may have taken some records of a mixed kernel's second kind of core. */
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

/* The kind of core whose blocks are the task's mixed block count. */
static npuprof_side find_follower(const NpExecution *execution, npuprof_side leader,
                                  uint32_t mix_blocks)
{
    npuprof_side usual = leader == NPUPROF_SIDE_CUBE ? NPUPROF_SIDE_VECTOR : NPUPROF_SIDE_CUBE;
    if (execution->counters[usual] || execution->beside_loss || mix_blocks == 0 ||
        mix_blocks == NP_NONE)
        return usual;
    for (npuprof_side side = leader + 1; side < NPUPROF_MAX_SIDES; side++)
        if (execution->counters[side])
            return side;
    return usual;
}

void np_counter_values(const NpColumns *columns, const npuprof_traits *traits,
                       const NpDeviceBatch *batch, const NpExecution *execution,
                       const NpCountedTask *task, double values[NP_MAX_COLUMNS])
{
    npuprof_side leader = __builtin_ctz(execution->counted_sides);
    npuprof_side follower = find_follower(execution, leader, task->mix_blocks);
    NpSideCounters sides[NPUPROF_MAX_SIDES];
    uint64_t records[NPUPROF_MAX_SIDES];
    for (npuprof_side side = 0; side < NPUPROF_MAX_SIDES; side++) {
        /* The host counts the blocks of two kinds of core. Any other kind has the leader's. */
        uint32_t blocks = side == follower ? task->mix_blocks : task->blocks;
        records[side] = load_side(traits, batch, execution, side, blocks != 0, &sides[side]);
        sides[side].blocks = blocks == NP_NONE || !records[side] ? 0 : blocks;
        sides[side].mhz = task->mhz;
    }
    np_columns_evaluate(columns, sides, execution->end_ns - execution->start_ns, values);
    if (may_lack_records(traits, batch, execution, task->mix_blocks, records[follower]))
        forget_side(columns, follower, values);
    /* Nothing says whether a further kind took part, so beside a loss its silence proves nothing.
     */
    for (npuprof_side side = NPUPROF_SIDE_COUNT; side < NPUPROF_MAX_SIDES; side++)
        if (execution->beside_loss && !np_execution_is_counted_on(execution, side))
            forget_side(columns, side, values);
}
