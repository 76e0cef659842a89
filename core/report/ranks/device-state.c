#include "report/ranks/device-state.h"

#include <math.h>

#include "capture/write/account.h"

/* Stopping a capture, or a record's way to the host, takes far less than this. */
#define STUCK_NS 2e9
/* The recorder has waited for as long as its user thinks a hang takes. */
#define STUCK_AT_TRIGGER_NS 200e6
/* Times the longest that did finish. A collective's time has its waits in it already. */
#define OPERATOR_FACTOR 10
#define COLLECTIVE_FACTOR 2

const char *const np_device_state_names[NP_DEVICE_STATES] = {
    [NP_DEVICE_WORKING] = "working",
    [NP_DEVICE_IDLE] = "idle",
    [NP_DEVICE_IN_COLLECTIVE] = "in a collective",
    [NP_DEVICE_IN_KERNEL] = "in a kernel",
    [NP_DEVICE_UNKNOWN] = "unknown",
};

double np_stuck_limit_ns(const NpDigest *digest)
{
    bool taken_for_hang = g_strcmp0(np_fired_trigger(digest), NP_TRIGGER_HANG) == 0;
    double least_ns = taken_for_hang
                          ? STUCK_AT_TRIGGER_NS
                          : fmax(STUCK_NS, COLLECTIVE_FACTOR * digest->long_collective_ns);
    return fmax(least_ns, OPERATOR_FACTOR * digest->longest_operator_ns);
}

/* A device in a collective has joined that, whatever kernel runs beside it. */
static NpDeviceStateKind kind_of(const NpUnfinishedTask *task)
{
    if (task->collective || task->communicates)
        return NP_DEVICE_IN_COLLECTIVE;
    return task->is_kernel && task->has_launch ? NP_DEVICE_IN_KERNEL : NP_DEVICE_UNKNOWN;
}

static bool tells_more(const NpUnfinishedTask *task, const NpUnfinishedTask *other)
{
    return kind_of(task) != kind_of(other) ? kind_of(task) < kind_of(other)
                                           : task->collective && !other->collective;
}

/* A death costs a recorder only the last second, so it cannot fake a longer standstill. */
static bool can_be_judged(const NpDigest *digest)
{
    bool has_only_died = g_strcmp0(digest->trigger, NP_TRIGGER_DEATH) == 0 &&
                         digest->records.dropped + digest->records.damaged == 0;
    return !isnan(digest->seen_until_ns) && (has_only_died || !np_may_lack_tasks(digest));
}

NpDeviceState np_device_state(const NpDigest *digest, const NpDeviceDigest *device, double least_ns)
{
    if (!can_be_judged(digest))
        return (NpDeviceState){NP_DEVICE_UNKNOWN, NULL, device->last_work, NAN};
    const NpUnfinishedTask *stuck = NULL;
    bool has_started_anew = false;
    NP_EACH (const NpUnfinishedTask, task, device->unfinished) {
        if (digest->seen_until_ns - task->start_ns < least_ns)
            has_started_anew = true;
        else if (!stuck || tells_more(task, stuck))
            stuck = task;
    }
    double quiet_ns = digest->seen_until_ns - device->quiet_since_ns;
    bool is_quiet = !has_started_anew && (quiet_ns >= least_ns || !device->time);
    /* A stream that waits for an event, or a kernel that serves others, can last for any time. */
    if (stuck && (is_quiet || stuck->collective))
        return (NpDeviceState){kind_of(stuck), stuck,
                               stuck->collective ? stuck->collective : stuck->name,
                               digest->seen_until_ns - stuck->start_ns};
    return (NpDeviceState){is_quiet ? NP_DEVICE_IDLE : NP_DEVICE_WORKING, NULL, device->last_work,
                           is_quiet ? quiet_ns : NAN};
}
