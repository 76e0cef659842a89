#include "ownership/schedule.h"

#include "base/clock.h"
#include "bus/devices.h"
#include "bus/lock.h"
#include "ownership/waiter.h"

/* Under the control lock. The thread also reads it without, while nobody else may change it. */
static struct {
    NpWaiter waiter;
    NpSessionRequest delayed; /* Asked by nobody once the delay is over. */
    NpSettings *settings;
    NpAsker owner;
    int64_t start_ns, stop_ns; /* On CLOCK_MONOTONIC; NP_NEVER when there is none, or it is past. */
} schedule;

static void begin_capture(void)
{
    schedule.start_ns = NP_NEVER;
    np_session_arm(&np_main_session, &schedule.delayed);
    schedule.delayed.asker = NP_ASKED_BY_NOBODY;
    if (np_devices_open())
        np_session_start(&np_main_session, NP_EVERY_DEVICE);
}

static void end_capture(void)
{
    schedule.stop_ns = NP_NEVER;
    np_session_stop(&np_main_session);
}

/* False if the wait was cancelled. */
static bool act_at(int64_t time_ns, void (*act)(void))
{
    if (time_ns == NP_NEVER)
        return true;
    if (!np_waiter_sleep(&schedule.waiter, time_ns) || !np_waiter_lock(&schedule.waiter))
        return false;
    act();
    np_control_unlock();
    return true;
}

static void *run(void *unused)
{
    if (act_at(schedule.start_ns, begin_capture))
        act_at(schedule.stop_ns, end_capture);
    return unused;
}

gboolean np_schedule_start(const NpSessionRequest *request, GError **error)
{
    np_schedule_cancel();
    int64_t delay = np_settings_number(request->settings, "collect.delay");
    int64_t duration = np_settings_number(request->settings, "collect.duration");
    schedule.start_ns = np_deadline_after(delay);
    schedule.stop_ns = np_deadline_after(duration ? delay + duration : 0);
    if (delay || duration) {
        if (!np_waiter_start(&schedule.waiter, "npuprof-timer", run, error))
            return FALSE;
        schedule.owner = request->asker;
    }
    if (delay) {
        schedule.settings = np_settings_copy(request->settings);
        schedule.delayed = *request;
        schedule.delayed.settings = schedule.settings;
    } else {
        np_session_arm(&np_main_session, request);
    }
    return TRUE;
}

void np_schedule_forget_thread(void)
{
    np_waiter_forget(&schedule.waiter);
}

gboolean np_schedule_resume(GError **error)
{
    if (!schedule.owner || schedule.waiter.started)
        return TRUE;
    /* What is overdue is done here, so that the device's first task already finds it so. */
    int64_t now = np_clock_ns(CLOCK_MONOTONIC);
    if (schedule.stop_ns <= now) {
        schedule.start_ns = NP_NEVER;
        schedule.delayed.asker = NP_ASKED_BY_NOBODY;
        end_capture();
    } else if (schedule.start_ns <= now) {
        begin_capture();
    }
    return np_waiter_start(&schedule.waiter, "npuprof-timer", run, error);
}

NpAsker np_schedule_asker(void)
{
    return schedule.delayed.asker;
}

NpAsker np_schedule_owner(void)
{
    return schedule.owner;
}

void np_schedule_cancel(void)
{
    np_waiter_cancel(&schedule.waiter);
    schedule.owner = schedule.delayed.asker = NP_ASKED_BY_NOBODY;
    g_clear_pointer(&schedule.settings, np_settings_free);
}
