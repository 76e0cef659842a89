/* The Ascend 910B and 910_93, for the simulator. */
#include <npuprof/sim/encoders.h>

// clang-format off
static const npuprof_sim_part parts[] = {
    {"Ascend910B3 Ascend910_9372",              20, 40, 1800, .bin = 3},
    {"Ascend910B1 Ascend910_939? Ascend910_93", 24, 48, 1850, .bin = 1},
    {"Ascend910B2 Ascend910_938?",              24, 48, 1800, .bin = 2},
    {"Ascend910B2C",                            24, 48, 1800, .bin = 8},
    {"Ascend910B4",                             20, 40, 1500},
    {"Ascend910B4-1 Ascend910_936?",            20, 40, 1500, .bin = 10},
    {NULL},
};

static const npuprof_sim_row channels[] = {
    {1,   &npuprof_sim_hbm},
    {3,   &npuprof_sim_pcie},
    {4,   &npuprof_sim_network, .argument = 100},
    {6,   &npuprof_sim_dvpp},
    {8,   &npuprof_sim_llc, .argument = 2},
    {9,   &npuprof_sim_hccs},
    {10,  &npuprof_sim_scheduler_cpu},
    {11,  .last = 42},
    {44,  &npuprof_sim_track},
    {47,  &npuprof_sim_l2},
    {50,  &npuprof_sim_stars_task_log},
    {52,  &npuprof_sim_stars_soc_samples},
    {53,  &npuprof_sim_stars_counters},
    {54,  &npuprof_sim_stars_core_samples, .argument = 25},
    {55,  .last = 84},
    {86,  .last = 98},
    {129, &npuprof_sim_network, .argument = 5000},
    {130, &npuprof_sim_memory, .last = 131},
    {132, &npuprof_sim_frequency, .argument = 3},
    {133, &npuprof_sim_qos},
    {134, &npuprof_sim_soc_counters, .argument = 14, .since_api = 0x072419},
    {135, .last = 141},
    {142, &npuprof_sim_module_memory},
    NPUPROF_SIM_DEVICE_PROCESSES,
    {0},
};
// clang-format on

const npuprof_sim_chip npuprof_sim_chip_model = {
    .abi_version = NPUPROF_SIM_ABI_VERSION,
    .chip_id = 5,
    .counter_khz = 49999,
    .parts = parts,
    .channels = channels,
    .events = &npuprof_sim_eight_slot_events,
    .task_id_bits = 16,
    .wide_stream_ids = true,
    .knows_soc_string = true,
    .split_cores = true,
    .contexts = true,
    .query = npuprof_sim_answer_qos,
};
