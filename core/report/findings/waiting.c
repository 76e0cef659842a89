/* A device that waits: for the host's launches, or for communication. */
#include "report/findings/rules.h"

#define STARVED_SHARE 0.25
#define FEWEST_STARVED_GAPS 10
#define STARVED_GAPS_PER_OPERATOR 0.25 /* With fewer, the host paused rather than lagged. */
#define EXPOSED_SHARE 0.15

/* Adds up the times of all devices. */
static NpDeviceTime sum_of_times(const NpDigest *digest)
{
    NpDeviceTime sum = {0};
    NP_EACH (const NpDeviceDigest, device, digest->devices) {
        const NpDeviceTime *time = device->time;
        if (!time)
            continue;
        sum.compute_ns += time->compute_ns;
        sum.exposed_ns += time->exposed_ns;
        sum.copy_ns += time->copy_ns;
        sum.communication_ns += time->communication_ns;
        sum.starved_ns += time->starved_ns;
        sum.longest_starved_ns += time->longest_starved_ns;
        sum.starved_gaps += time->starved_gaps;
    }
    return sum;
}

/* The waits for the host, without each device's longest: one pause does not show a slow host. */
typedef struct {
    double ns, count, longest_ns, share;
    bool is_constant; /* There is one for every few operators. */
} Starvation;

static Starvation measure_starvation(const NpDigest *digest)
{
    NpDeviceTime time = sum_of_times(digest);
    Starvation waits = {time.starved_ns - time.longest_starved_ns,
                        time.starved_gaps - digest->devices->len, time.longest_starved_ns};
    double busy_ns = time.compute_ns + time.exposed_ns + time.copy_ns;
    waits.share = waits.count >= FEWEST_STARVED_GAPS ? waits.ns / (waits.ns + busy_ns) : 0;
    waits.is_constant =
        waits.count >= digest->lists[NP_LIST_OPERATORS].count * STARVED_GAPS_PER_OPERATOR;
    return waits;
}

static void check_launches(const NpInquiry *inquiry)
{
    Starvation waits = measure_starvation(inquiry->digest);
    double operators = inquiry->digest->lists[NP_LIST_OPERATORS].count;
    if (waits.share >= STARVED_SHARE && waits.is_constant)
        np_inquiry_find(
            inquiry, waits.ns, waits.share,
            "The device waits for the host's next launch %s of the time: %.0f waits of "
            "%s on average, between operators of %s. That leaves out the longest "
            "wait, %s.",
            np_percent(waits.share).text, waits.count, np_duration(waits.ns / waits.count).text,
            np_duration(inquiry->operator_ns / operators).text, np_duration(waits.longest_ns).text);
}

const NpRule np_rule_launch_bound = {
    .id = "launch-bound",
    .title = "Launch-bound",
    .advice = "Replay a graph, fuse small operators, use larger batches or synchronise less often.",
    .check_capture = check_launches,
};

static void check_pauses(const NpInquiry *inquiry)
{
    Starvation waits = measure_starvation(inquiry->digest);
    if (waits.share >= STARVED_SHARE && !waits.is_constant)
        np_inquiry_find(inquiry, waits.ns, waits.share,
                        "Between bursts of work, the device waits for the host %s of the time: "
                        "%.0f waits of %s on average. That leaves out the longest wait, %s.",
                        np_percent(waits.share).text, waits.count,
                        np_duration(waits.ns / waits.count).text,
                        np_duration(waits.longest_ns).text);
}

const NpRule np_rule_host_pauses = {
    .id = "host-pauses",
    .title = "Host pauses",
    .advice = "Prepare the next batch while the device works, and synchronise less often.",
    .check_capture = check_pauses,
};

/* A device that has nothing to compute cannot hide its communication either. */
static void check_communication(const NpInquiry *inquiry)
{
    NpDeviceTime time = sum_of_times(inquiry->digest);
    double share = time.exposed_ns / (time.exposed_ns + time.compute_ns + time.copy_ns);
    if (share >= EXPOSED_SHARE && !np_inquiry_has(inquiry, &np_rule_launch_bound) &&
        !np_inquiry_has(inquiry, &np_rule_host_pauses))
        np_inquiry_find(
            inquiry, time.exposed_ns, share,
            "For %s of the collectives' %s nothing was computed: %s of the device's busy time.",
            np_duration(time.exposed_ns).text, np_duration(time.communication_ns).text,
            np_percent(share).text);
}

const NpRule np_rule_exposed_communication = {
    .id = "exposed-communication",
    .title = "Exposed communication",
    .advice = "Overlap it with computing. If the collectives mostly wait, another rank is late.",
    .check_capture = check_communication,
};
