/* A device that waits: for the host's launches, or for communication. */
#include "report/findings/rules.h"

#define STARVED_SHARE 0.25
#define FEWEST_STARVED_GAPS 10
#define STARVED_GAPS_PER_OPERATOR 0.25 /* With fewer, the host paused rather than lagged. */
#define EXPOSED_SHARE 0.15

/* Of all devices together. */
static NpDeviceTime sum_of_times(const NpDigest *digest)
{
    NpDeviceTime sum = {0};
    NP_EACH (const NpDeviceDigest, device, digest->devices) {
        const NpDeviceTime *time = device->time;
        if (!time)
            continue;
        sum.compute_ns += time->compute_ns;
        sum.exposed_ns += time->exposed_ns;
        sum.communication_ns += time->communication_ns;
        sum.starved_ns += time->starved_ns;
        sum.longest_starved_ns += time->longest_starved_ns;
        sum.starved_gaps += time->starved_gaps;
    }
    return sum;
}

/* Each device's longest wait is left out, since one pause does not show a slow host. */
static void check_launches(const NpInquiry *inquiry)
{
    NpDeviceTime time = sum_of_times(inquiry->digest);
    double starved_ns = time.starved_ns - time.longest_starved_ns;
    double gaps = time.starved_gaps - inquiry->digest->devices->len;
    double share = starved_ns / (starved_ns + time.compute_ns + time.exposed_ns);
    double operators = inquiry->digest->lists[NP_LIST_OPERATORS].count;
    if (share >= STARVED_SHARE &&
        gaps >= MAX(FEWEST_STARVED_GAPS, operators * STARVED_GAPS_PER_OPERATOR))
        np_inquiry_find(inquiry, starved_ns, share,
                        "The device waits for the host's next launch %s of the time: %.0f waits of "
                        "%s on average, between operators of %s. That leaves out the longest "
                        "wait, %s.",
                        np_percent(share).text, gaps, np_duration(starved_ns / gaps).text,
                        np_duration(inquiry->operator_ns / operators).text,
                        np_duration(time.longest_starved_ns).text);
}

const NpRule np_rule_launch_bound = {
    .id = "launch-bound",
    .title = "Launch-bound",
    .advice = "Replay a graph, fuse small operators or use larger batches.",
    .check_capture = check_launches,
};

/* A device that has nothing to compute cannot hide its communication either. */
static void check_communication(const NpInquiry *inquiry)
{
    NpDeviceTime time = sum_of_times(inquiry->digest);
    double share = time.exposed_ns / (time.exposed_ns + time.compute_ns);
    if (share >= EXPOSED_SHARE && !np_inquiry_has(inquiry, &np_rule_launch_bound))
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
