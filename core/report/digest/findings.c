/* What stands out in a capture, in plain words with the evidence. docs/reports.md has the rules. */
#include "report/digest/parts.h"

#include "analysis/counters.h"
#include "report/finding.h"
#include "report/words.h"

/* The shares of time from which each is worth saying. */
#define STARVED_SHARE 0.25
#define EXPOSED_SHARE 0.15
#define MEMORY_BOUND_SHARE 0.3
#define AI_CPU_SHARE 0.05
#define FEW_BLOCKS_SHARE 0.2
#define SLOW_CLOCK_SHARE 0.05

#define FEWEST_STARVED_GAPS 10
#define STARVED_GAPS_PER_OPERATOR 0.25 /* With fewer, the host paused rather than lagged. */
#define LIMITING_PIPE_BUSY 0.6
#define SLOW_CLOCK 0.95 /* Of the rated one. */

typedef struct {
    const NpProfile *profile;
    json_object *findings;
    json_object *operators;
    double operator_ns;
    json_object *devices;
} Inquiry;

/* The operators that meet a condition, and the longest execution among them. */
typedef struct {
    double total_ns;
    const NpDevice *device;
    const NpTask *longest;
} Suspects;

typedef bool Condition(const NpProfile *profile, const NpDevice *device, const NpTask *task);

static Suspects find_suspects(const NpProfile *profile, Condition *holds)
{
    Suspects suspects = {0};
    for (const NpDevice *device = profile->devices;
         device < profile->devices + profile->device_count; device++) {
        for (const NpTask *task = device->tasks; task < device->tasks + device->task_count;
             task++) {
            if (!np_task_is_operator(profile, task) || !holds(profile, device, task))
                continue;
            suspects.total_ns += np_task_ns(task);
            if (!suspects.longest || np_task_ns(task) > np_task_ns(suspects.longest)) {
                suspects.device = device;
                suspects.longest = task;
            }
        }
    }
    return suspects;
}

static bool matter(const Inquiry *inquiry, const Suspects *suspects, double least_share)
{
    return suspects->longest && suspects->total_ns / inquiry->operator_ns >= least_share;
}

static const char *longest_name(const Inquiry *inquiry, const Suspects *suspects)
{
    return np_name(inquiry->profile,
                   np_operator_kind(np_task_info(inquiry->profile, suspects->longest)));
}

static double sum_of_times(const Inquiry *inquiry, const char *key)
{
    double sum = 0;
    NP_JSON_EACH (device, inquiry->devices)
        sum += (double)np_json_integer(np_json_get(device, "time"), key);
    return sum;
}

/* Each device's longest wait is left out: it is usually the first compilation. */
static bool check_launches(const Inquiry *inquiry)
{
    double pause_ns = sum_of_times(inquiry, "longest_starved_ns");
    double starved_ns = sum_of_times(inquiry, "starved_ns") - pause_ns;
    double gaps = sum_of_times(inquiry, "starved_gaps") - (double)np_json_length(inquiry->devices);
    double share = starved_ns / (starved_ns + sum_of_times(inquiry, "compute_ns") +
                                 sum_of_times(inquiry, "exposed_ns"));
    double operators = np_json_number(inquiry->operators, "count");
    bool found = share >= STARVED_SHARE &&
                 gaps >= MAX(FEWEST_STARVED_GAPS, operators * STARVED_GAPS_PER_OPERATOR);
    if (found)
        np_finding_add(inquiry->findings, NP_FINDING_LAUNCH_BOUND, starved_ns, share,
                       "The device waits for the host's next launch %s of the time: %.0f waits of "
                       "%s on average, "
                       "between operators of %s. That leaves out the longest wait, %s.",
                       np_percent(share).text, gaps, np_duration(starved_ns / gaps).text,
                       np_duration(inquiry->operator_ns / operators).text,
                       np_duration(pause_ns).text);
    return found;
}

static void check_communication(const Inquiry *inquiry)
{
    double exposed_ns = sum_of_times(inquiry, "exposed_ns");
    double share = exposed_ns / (exposed_ns + sum_of_times(inquiry, "compute_ns"));
    if (share >= EXPOSED_SHARE)
        np_finding_add(
            inquiry->findings, NP_FINDING_EXPOSED_COMMUNICATION, exposed_ns, share,
            "For %s of the collectives' %s nothing was computed: %s of the device's busy time.",
            np_duration(exposed_ns).text,
            np_duration(sum_of_times(inquiry, "communication_ns")).text, np_percent(share).text);
}

/* MTE2 loads from global memory, and MTE3 stores to it. */
static bool is_memory_bound(json_object *row)
{
    const char *pipe = np_or_unknown(np_json_text(row, "pipe"));
    return (strstr(pipe, "mte2") || strstr(pipe, "mte3")) &&
           np_json_number(row, "pipe_busy") >= LIMITING_PIPE_BUSY;
}

static void check_memory(const Inquiry *inquiry)
{
    json_object *largest = NULL;
    double bound_ns = 0;
    NP_JSON_EACH (row, np_json_get(inquiry->operators, "rows")) {
        if (is_memory_bound(row)) {
            bound_ns += np_json_number(row, "total_ns");
            largest = largest ? largest : row;
        }
    }
    double share = bound_ns / inquiry->operator_ns;
    if (share >= MEMORY_BOUND_SHARE)
        np_finding_add(inquiry->findings, NP_FINDING_MEMORY_BOUND, bound_ns, share,
                       "Operators that mostly move data take %s: %s of operator time. The largest "
                       "is %s, with %s busy %s of the time.",
                       np_duration(bound_ns).text, np_percent(share).text,
                       np_or_unknown(np_json_text(largest, "name")), np_json_text(largest, "pipe"),
                       np_percent(np_json_number(largest, "pipe_busy")).text);
}

/* GetNext reads the input queue, which only the AI CPU can. */
static bool falls_back(const NpProfile *profile, const NpDevice *device G_GNUC_UNUSED,
                       const NpTask *task)
{
    const NpTaskInfo *info = np_task_info(profile, task);
    return info->roles & NP_TASK_AI_CPU &&
           !strstr(np_name(profile, np_operator_kind(info)), "GetNext");
}

static void check_ai_cpu(const Inquiry *inquiry)
{
    Suspects suspects = find_suspects(inquiry->profile, falls_back);
    double share = suspects.total_ns / inquiry->operator_ns;
    if (matter(inquiry, &suspects, AI_CPU_SHARE))
        np_finding_add(
            inquiry->findings, NP_FINDING_AI_CPU_FALLBACK, suspects.total_ns, share,
            "Operators on the AI CPU take %s: %s of operator time. The longest is %s, at %s.",
            np_duration(suspects.total_ns).text, np_percent(share).text,
            longest_name(inquiry, &suspects), np_duration(np_task_ns(suspects.longest)).text);
}

/* Of the kind that the kernel's blocks run on. */
static uint32_t cores_for(const NpProfile *profile, const NpDevice *device, const NpTaskInfo *info)
{
    const char *type = np_name(profile, info->shown_type);
    bool on_vector_cores = strstr(type, "VECTOR") || strstr(type, "AIV");
    return on_vector_cores && device->vector_cores ? device->vector_cores : device->cube_cores;
}

static bool has_few_blocks(const NpProfile *profile, const NpDevice *device, const NpTask *task)
{
    const NpTaskInfo *info = np_task_info(profile, task);
    return !(info->roles & NP_TASK_AI_CPU) && info->blocks > 0 &&
           info->blocks <= MAX(device->cube_cores, device->vector_cores) / 2 &&
           info->blocks <= cores_for(profile, device, info) / 2;
}

static void check_cores(const Inquiry *inquiry)
{
    Suspects suspects = find_suspects(inquiry->profile, has_few_blocks);
    if (!matter(inquiry, &suspects, FEW_BLOCKS_SHARE))
        return;
    const NpTaskInfo *info = np_task_info(inquiry->profile, suspects.longest);
    double share = suspects.total_ns / inquiry->operator_ns;
    np_finding_add(inquiry->findings, NP_FINDING_UNUSED_CORES, suspects.total_ns, share,
                   "Kernels that use half the cores or fewer take %s: %s of operator time. The "
                   "longest is %s, on %u of %u cores.",
                   np_duration(suspects.total_ns).text, np_percent(share).text,
                   longest_name(inquiry, &suspects), info->blocks,
                   cores_for(inquiry->profile, suspects.device, info));
}

/* A clock that drops while the device is idle costs nothing, so only kernels count. */
static bool ran_on_slow_clock(const NpProfile *profile, const NpDevice *device, const NpTask *task)
{
    uint32_t mhz = np_device_mhz(device, task->end_ns);
    return !(np_task_info(profile, task)->roles & NP_TASK_AI_CPU) && mhz > 0 &&
           mhz < SLOW_CLOCK * device->rated_mhz;
}

static void check_clock(const Inquiry *inquiry)
{
    Suspects suspects = find_suspects(inquiry->profile, ran_on_slow_clock);
    double share = suspects.total_ns / inquiry->operator_ns;
    if (matter(inquiry, &suspects, SLOW_CLOCK_SHARE))
        np_finding_add(inquiry->findings, NP_FINDING_DROPPED_CLOCK, suspects.total_ns, share,
                       "Kernels ran below the rated %u MHz for %s: %s of operator time. The "
                       "longest, %s, ran at %u MHz.",
                       suspects.device->rated_mhz, np_duration(suspects.total_ns).text,
                       np_percent(share).text, longest_name(inquiry, &suspects),
                       np_device_mhz(suspects.device, suspects.longest->end_ns));
}

void np_digest_findings(json_object *digest, const NpProfile *profile)
{
    json_object *operators = np_json_get(digest, "operators");
    const Inquiry inquiry = {profile, np_json_set_list(digest, "findings"), operators,
                             np_json_number(operators, "total_ns"), np_json_get(digest, "devices")};
    /* A device that has nothing to compute cannot hide its communication either. */
    if (!check_launches(&inquiry))
        check_communication(&inquiry);
    check_memory(&inquiry);
    check_ai_cpu(&inquiry);
    check_cores(&inquiry);
    check_clock(&inquiry);
}
