#include "chips.h"

#include <glib.h>

static const SimEvents eight_slot_events = {
    .busy = {[NPUPROF_SIM_PIPE_SCALAR] = {0x9},
             [NPUPROF_SIM_PIPE_VECTOR] = {0x8, 0x12c},
             [NPUPROF_SIM_PIPE_CUBE] = {0xa, 0x49, 0x416},
             [NPUPROF_SIM_PIPE_MTE1] = {0xb, 0x302},
             [NPUPROF_SIM_PIPE_MTE2] = {0xc},
             [NPUPROF_SIM_PIPE_MTE3] = {0xd},
             [NPUPROF_SIM_PIPE_FIXPIPE] = {0x303}},
    .rare = {0x4a, 0x55, 0x71, 0x9c, 0x417},
};

static const SimEvents ten_slot_events = {
    .busy = {[NPUPROF_SIM_PIPE_SCALAR] = {0x1},
             [NPUPROF_SIM_PIPE_VECTOR] = {0x501},
             [NPUPROF_SIM_PIPE_CUBE] = {0x301, 0x32a},
             [NPUPROF_SIM_PIPE_MTE1] = {0x701, 0x702},
             [NPUPROF_SIM_PIPE_MTE2] = {0x202},
             [NPUPROF_SIM_PIPE_MTE3] = {0x203},
             [NPUPROF_SIM_PIPE_FIXPIPE] = {0x714}},
    .rare = {0x35, 0x74, 0x75, 0x57f, 0x580},
};

// clang-format off
static const SimChannelRange channels_910a[] = {
    {1, 1}, {3, 4}, {6, 10}, {43, 47}, {129, 131}, {142, 142}, {0}};
static const SimChannelRange channels_310p[] = {
    {3, 3}, {7, 10}, {43, 47}, {130, 132}, {135, 142}, {0}};
static const SimChannelRange channels_310b[] = {
    {4, 4}, {6, 8}, {10, 10}, {44, 44}, {47, 47}, {50, 50}, {52, 54}, {130, 131}, {135, 142}, {0}};
static const SimChannelRange channels_910b[] = {
    {1, 1}, {3, 4}, {6, 6}, {8, 42}, {44, 44}, {47, 47}, {50, 50}, {52, 84}, {86, 98}, {129, 133},
    {134, 134, 0x072419}, {135, 142}, {0}};
static const SimChannelRange channels_950[] = {
    {1, 1}, {3, 4}, {6, 6}, {8, 28}, {44, 44}, {50, 50}, {52, 54}, {129, 142}, {146, 149},
    {151, 151}, {0}};

static const SimFamily family_910a = {
    .chip_id = 1, .counter_khz = 100000, .log = SIM_LOG_HWTS, .ai_cpu_on_track = true,
    .events = &eight_slot_events, .channels = channels_910a};
/* No shipped plugin serves it. */
static const SimFamily family_610 = {
    .chip_id = 2, .counter_khz = 38400, .log = SIM_LOG_HWTS,
    .events = &eight_slot_events, .channels = channels_310p};
static const SimFamily family_310p = {
    .chip_id = 4, .architecture = 1, .counter_khz = 38400, .log = SIM_LOG_HWTS, .low_power_kinds = 1,
    .events = &eight_slot_events, .channels = channels_310p};
static const SimFamily family_310b = {
    .chip_id = 7, .architecture = 2, .counter_khz = 47999, .log = SIM_LOG_STARS, .cache_slices = 1,
    .low_power_kinds = 1,
    .events = &eight_slot_events, .channels = channels_310b};
static const SimFamily family_910b = {
    .chip_id = 5, .counter_khz = 49999, .log = SIM_LOG_STARS, .has_qos = true, .low_power_kinds = 3,
    .split_cores = true, .wide_ids = true, .knows_soc_string = true, .first_vector_core = 25,
    .cache_slices = 2,
    .events = &eight_slot_events, .channels = channels_910b};
static const SimFamily family_950 = {
    .chip_id = 15, .counter_khz = 1000000, .log = SIM_LOG_STARS_V6, .has_qos = true,
    .has_ccu = true,
    .split_cores = true, .host_pull = true, .knows_soc_string = true, .first_vector_core = 36,
    .events = &ten_slot_events, .channels = channels_950};

/* The first match wins. The first pattern of a family's first part is a plain name. */
static const SimPart parts[] = {
    {"Ascend910A Ascend910B Ascend910Pro? Ascend910PremiumA", &family_910a, 0, 32, 0, 1000},
    {"Ascend610",                       &family_610,  0,  10, 8,  1000},
    {"Ascend310P3 Ascend310P",          &family_310p, 0,  8,  7,  1060},
    {"Ascend310P1",                     &family_310p, 0,  10, 8,  1060},
    {"Ascend310P5",                     &family_310p, 0,  8,  7,  800},
    {"Ascend310P7",                     &family_310p, 0,  8,  7,  550},
    {"Ascend310B4 Ascend310B Ascend310B?", &family_310b, 0, 1, 1, 1224},
    {"Ascend910B3 Ascend910_9372",      &family_910b, 3,  20, 40, 1800},
    {"Ascend910B1 Ascend910_939? Ascend910_93", &family_910b, 1, 24, 48, 1850},
    {"Ascend910B2 Ascend910_938?",      &family_910b, 2,  24, 48, 1800},
    {"Ascend910B2C",                    &family_910b, 8,  24, 48, 1800},
    {"Ascend910B4",                     &family_910b, 0,  20, 40, 1500},
    {"Ascend910B4-1 Ascend910_936?",    &family_910b, 10, 20, 40, 1500},
    {"Ascend950PR_9589 Ascend950??_958* Ascend950", &family_950, 1, 32, 64, 1650},
    {"Ascend950PR_950z",                &family_950,  6,  4,  8,  1650},
    {"Ascend950DT_950?",                &family_950,  34, 8,  16, 1650},
    {"Ascend950??_957*",                &family_950,  7,  28, 56, 1650},
    {"Ascend950??_959? Ascend950DT_95A? Ascend910_95??", &family_950, 0, 36, 72, 1800},
};
// clang-format on

const SimPart *sim_part_named(const char *soc)
{
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        g_auto(GStrv) patterns = g_strsplit(parts[i].patterns, " ", 0);
        for (char **pattern = patterns; *pattern; pattern++)
            if (g_pattern_match_simple(*pattern, soc))
                return &parts[i];
    }
    return NULL;
}

const SimPart *sim_part_of_chip(unsigned chip_id, char **soc)
{
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        if (parts[i].family->chip_id != chip_id)
            continue;
        *soc = g_strndup(parts[i].patterns, strcspn(parts[i].patterns, " "));
        return &parts[i];
    }
    return NULL;
}
