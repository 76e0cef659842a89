#include "report/digest/launch-clock.h"

#define MOST_DRIFT 150e-6 /* Two crystals of the usual 50 ppm, and some margin. */
#define SLOWEST_LAUNCH_NS                                                                          \
    100e3 /* From the start of a call to that of its task, on an idle device. */
#define LONGEST_DISPATCH_NS 10e3 /* The longest pause from one queued task to the next. */

NpLaunchClock np_launch_clock(int64_t start_ns)
{
    return (NpLaunchClock){.time_ns = start_ns, .least_delay_ns = SLOWEST_LAUNCH_NS};
}

static npuprof_cell first_known(npuprof_cell first, npuprof_cell second)
{
    return npuprof_is_known(first) ? first : second;
}

static void learn(NpLaunchClock *clock, int64_t time_ns, double delay_ns, double idle_ns)
{
    clock->least_delay_ns += MOST_DRIFT * MAX(np_span_ns((NpSpan){clock->time_ns, time_ns}), 0);
    clock->time_ns = time_ns;
    if (delay_ns > clock->least_delay_ns)
        return;
    clock->least_delay_ns = delay_ns;
    /* A long delay can also be a full queue, but not if the device was waiting. */
    if (delay_ns < 0)
        clock->offset_ns = (int64_t)delay_ns;
    else if (idle_ns > LONGEST_DISPATCH_NS)
        clock->offset_ns = (int64_t)MAX(delay_ns - SLOWEST_LAUNCH_NS, 0);
}

NpLaunchTiming np_launch_clock_judge(NpLaunchClock *clock, const npuprof_cell *task,
                                     int64_t idle_since_ns)
{
    npuprof_cell began = first_known(
        task[NP_TASK_REPLAY_NS], first_known(task[NP_TASK_CALL_START_NS], task[NP_TASK_LAUNCH_NS]));
    if (!npuprof_is_known(began))
        return NP_LAUNCH_UNKNOWN;
    int64_t start_ns = task[NP_TASK_START_NS].integer;
    int64_t handed_over_ns = first_known(task[NP_TASK_LAUNCHED_NS], began).integer;
    learn(clock, start_ns, np_span_ns((NpSpan){began.integer, start_ns}),
          np_span_ns((NpSpan){idle_since_ns, start_ns}));
    bool late = np_span_ns((NpSpan){began.integer, idle_since_ns}) < clock->least_delay_ns ||
                np_elapsed(handed_over_ns, idle_since_ns) < clock->offset_ns;
    return late ? NP_LAUNCH_LATE : NP_LAUNCH_QUEUED;
}
