#include "recorder/last-launch.h"

#include "analysis/rules/task-types.h"

/* Beyond this, the ids of later tasks might wrap around to before the kernel's. */
#define LATER_TASKS_MAX 1024

/* Only kernels of the AI cores count, since every chip logs those. */
void np_last_launch_follow(NpLastLaunch *launch, const npuprof_traits *traits,
                           const NpTrackRecord *record)
{
    uint64_t ticks = record->header.ticks;
    if (ticks < launch->ticks)
        return;
    const char *name = np_task_type_default_name((uint32_t)record->track.taskType);
    uint32_t type = name ? np_task_type(name).traits : 0;
    if (type & NP_TYPE_AI_CORE)
        *launch = (NpLastLaunch){
            true, .key = np_task_key(traits, record->track.streamId, record->track.taskId),
            .ticks = ticks};
    /* A graph's tasks have old ids, and may run until the kernel's records have aged out. */
    else if (type & NP_TYPE_REPLAYS || ++launch->later_tasks > LATER_TASKS_MAX)
        *launch = (NpLastLaunch){.ticks = ticks};
}

void np_last_launch_see_edge(NpLastLaunch *launch, const npuprof_traits *traits,
                             const npuprof_event *edge)
{
    NpTaskKey ahead = np_task_key(traits, edge->stream, edge->task - launch->key.task);
    bool is_past = ahead.task <= LATER_TASKS_MAX;
    /* A stream runs its tasks in order, so its latest one tells, also after its ids wrapped. */
    if (ahead.stream == launch->key.stream)
        launch->has_started = is_past || (launch->has_started && !np_task_key_has_stream(ahead));
}

/* Where ids are unique on the device, no later edge could take the doubt back. */
void np_last_launch_see_gap(NpLastLaunch *launch)
{
    launch->has_started |= np_task_key_has_stream(launch->key);
}
