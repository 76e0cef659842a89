#include "control/ownership/schedule.h"

#include "control/bus/devices.h"
#include "control/lock.h"
#include "control/ownership/waiter.h"

/* Under the control lock, or constant while the thread runs. */
static struct {
    NpWaiter waiter;
    NpSessionRequest delayed; /* Asked by nobody once the delay is over. */
    NpSettings *settings;
    NpAsker owner;
    int64_t delay, duration; /* Seconds. */
} schedule;

/* True with the control lock held. */
static bool wait_and_lock(int64_t seconds)
{
    return np_waiter_sleep(&schedule.waiter, np_deadline_after(seconds)) &&
           np_waiter_lock(&schedule.waiter);
}

static void *run(void *unused)
{
    if (schedule.delay) {
        if (!wait_and_lock(schedule.delay))
            return unused;
        np_session_arm(&schedule.delayed);
        schedule.delayed.asker = NP_ASKED_BY_NOBODY;
        if (np_devices_open())
            np_session_start(NP_EVERY_DEVICE);
        np_control_unlock();
    }
    if (schedule.duration && wait_and_lock(schedule.duration)) {
        np_session_stop();
        np_control_unlock();
    }
    return unused;
}

gboolean np_schedule_start(const NpSessionRequest *request, GError **error)
{
    np_schedule_cancel();
    schedule.owner = request->asker;
    schedule.delay = np_settings_number(request->settings, "collect.delay");
    schedule.duration = np_settings_number(request->settings, "collect.duration");
    if ((schedule.delay || schedule.duration) &&
        !np_waiter_start(&schedule.waiter, "npuprof-timer", run, error))
        return FALSE;
    if (schedule.delay) {
        schedule.settings = np_settings_copy(request->settings);
        schedule.delayed = *request;
        schedule.delayed.settings = schedule.settings;
    } else {
        np_session_arm(request);
    }
    return TRUE;
}

NpAsker np_schedule_asker(void)
{
    return schedule.delayed.asker;
}

NpAsker np_schedule_owner(void)
{
    return schedule.waiter.started ? schedule.owner : NP_ASKED_BY_NOBODY;
}

void np_schedule_cancel(void)
{
    np_waiter_cancel(&schedule.waiter);
    schedule.delayed.asker = NP_ASKED_BY_NOBODY;
    g_clear_pointer(&schedule.settings, np_settings_free);
}
