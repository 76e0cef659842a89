/* A device that was lost, or that stopped finishing its tasks. */
#include "report/findings/rules.h"
#include "report/ranks/device-state.h"

/* Without the collector's word, a log that was cut short would look the same. */
static bool is_dead(const NpDigest *digest, const NpDeviceDigest *device)
{
    const NpUnfinishedTask *task = np_list_at(device->unfinished, 0);
    return device->lost || (task && !digest->filtered && !np_may_lack_tasks(digest) &&
                            digest->duration_ns - task->last_seen_ns >= np_stuck_limit_ns(digest));
}

/* A lost device can take its last records with it, so this speaks only of the log. */
static char *describe_end(const NpDeviceDigest *device)
{
    const NpUnfinishedTask *task = np_list_at(device->unfinished, 0);
    if (task && (task->is_kernel || task->collective || task->communicates))
        return g_strdup_printf(
            "Its log ends while %s%s%s was running on stream %s, since %s into the capture.",
            np_or_unknown(task->name), task->collective ? " of " : "",
            task->collective ? task->collective : "", np_whole(task->stream).text,
            np_duration(task->start_ns).text);
    if (device->last_work)
        return g_strdup_printf("The last work in its log is %s.", device->last_work);
    return g_strdup("Its log shows no work.");
}

static void check(const NpInquiry *inquiry)
{
    const NpDigest *digest = inquiry->digest;
    NP_EACH (const NpDeviceDigest, device, digest->devices) {
        if (!is_dead(digest, device))
            continue;
        const NpUnfinishedTask *task = np_list_at(device->unfinished, 0);
        double silent_ns = task ? digest->duration_ns - task->last_seen_ns : NAN;
        g_autofree char *running = describe_end(device);
        g_autofree char *fate =
            device->lost ? g_strdup("failed or was lost")
                         : g_strdup_printf("finished nothing in the last %s of the capture",
                                           np_duration(silent_ns).text);
        /*
         * Among several ranks the report keeps the largest share, so a lost device, which is the
         * cause, gets 1.
         */
        np_inquiry_find(inquiry, silent_ns, device->lost ? 1 : silent_ns / digest->duration_ns,
                        "%s %s. %s", np_device_label(device).text, fate, running);
        return;
    }
}

const NpRule np_rule_dead_device = {
    .id = "dead-device",
    .title = "Dead device",
    .advice = "See the device's log and npu-smi. If it was in a collective, another rank may not "
              "have joined that.",
    .check_capture = check,
};
