/* Kernels that get less of the AI cores than they could: too few of them, or a slow clock. */
#include "report/findings/rules.h"

/* The shares of operator time from which each is worth saying. */
#define FEW_BLOCKS_SHARE 0.2
#define SLOW_CLOCK_SHARE 0.05

#define SLOW_CLOCK 0.95 /* A share of the rated clock. */

/* How many cores the device has of the kind that the kernel's blocks ran on. */
static uint32_t cores_for(const NpDeviceInfo *device, const npuprof_cell *task)
{
    return task[NP_TASK_FLAGS].integer & NP_TASK_VECTOR_LED && device->vector_cores
               ? device->vector_cores
               : device->cube_cores;
}

static void see_blocks(void *suspects, const NpDigesting *digesting G_GNUC_UNUSED,
                       const NpDeviceInfo *device, const npuprof_cell *task)
{
    int64_t blocks = task[NP_TASK_BLOCKS].integer;
    if (!(task[NP_TASK_FLAGS].integer & NP_TASK_AI_CPU) && blocks > 0 &&
        blocks <= cores_for(device, task) / 2)
        np_suspects_add(suspects, device, task);
}

static void check_cores(const NpInquiry *inquiry)
{
    NpSuspects suspects = np_inquiry_suspects(inquiry);
    double share = suspects.total_ns / inquiry->operator_ns;
    if (suspects.device && share >= FEW_BLOCKS_SHARE)
        np_inquiry_find(inquiry, suspects.total_ns, share,
                        "Kernels that use half the cores or fewer take %s: %s of operator time. "
                        "The longest is %s, on %d of %u cores.",
                        np_duration(suspects.total_ns).text, np_percent(share).text,
                        np_longest_suspect(inquiry, &suspects),
                        (int)suspects.longest[NP_TASK_BLOCKS].integer,
                        cores_for(suspects.device, suspects.longest));
}

const NpRule np_rule_unused_cores = {
    .id = "unused-cores",
    .title = "Unused cores",
    .advice = "Split the work into more blocks, or give it larger inputs.",
    .state_size = sizeof(NpSuspects),
    .see = see_blocks,
    .check_capture = check_cores,
};

/* A clock that drops while the device is idle costs nothing, so only kernels count. */
static void see_clock(void *suspects, const NpDigesting *digesting G_GNUC_UNUSED,
                      const NpDeviceInfo *device, const npuprof_cell *task)
{
    if (!(task[NP_TASK_FLAGS].integer & NP_TASK_AI_CPU) && task[NP_TASK_MHZ].integer > 0 &&
        (double)task[NP_TASK_MHZ].integer < SLOW_CLOCK * device->rated_mhz)
        np_suspects_add(suspects, device, task);
}

static void check_clock(const NpInquiry *inquiry)
{
    NpSuspects suspects = np_inquiry_suspects(inquiry);
    double share = suspects.total_ns / inquiry->operator_ns;
    if (suspects.device && share >= SLOW_CLOCK_SHARE)
        np_inquiry_find(inquiry, suspects.total_ns, share,
                        "Kernels ran below the rated %u MHz for %s: %s of operator time. The "
                        "longest, %s, ran at %d MHz.",
                        suspects.device->rated_mhz, np_duration(suspects.total_ns).text,
                        np_percent(share).text, np_longest_suspect(inquiry, &suspects),
                        (int)suspects.longest[NP_TASK_MHZ].integer);
}

const NpRule np_rule_dropped_clock = {
    .id = "dropped-clock",
    .title = "Dropped clock",
    .advice = "Check the device's temperature and power limit with npu-smi.",
    .state_size = sizeof(NpSuspects),
    .see = see_clock,
    .check_capture = check_clock,
};
