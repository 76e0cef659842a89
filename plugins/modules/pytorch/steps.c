#include "steps.h"

#include <stdlib.h>

int32_t step_at(const Profile *profile, int64_t ns)
{
    guint count = profile->steps->len;
    return count && ns <= g_array_index(profile->steps, Step, count - 1).end_ns ? (int32_t)count - 1
                                                                                : NONE;
}

/* One for each step that has been met. A step without tasks has no launches. */
static GArray *steps_on(Profile *profile, uint32_t device)
{
    if (!profile->device_steps[device])
        profile->device_steps[device] = g_array_new(FALSE, FALSE, sizeof(npuprof_framework_step));
    GArray *on_device = profile->device_steps[device];
    while (on_device->len < profile->steps->len) {
        const Step *step = &g_array_index(profile->steps, Step, on_device->len);
        const npuprof_framework_step empty = {
            .size = sizeof empty,
            .id = step->id,
            .device = device,
            .host_start_ns = step->start_ns,
            .start_ns = INT64_MAX,
            .end_ns = INT64_MIN,
            .first_launch_ns = INT64_MAX,
            .last_launch_ns = INT64_MIN,
        };
        g_array_append_val(on_device, empty);
    }
    return on_device;
}

void add_task_to_step(Profile *profile, const Task *task, int32_t step)
{
    GArray *on_device = steps_on(profile, task->device);
    if (step == NONE)
        return;
    npuprof_framework_step *widened = &g_array_index(on_device, npuprof_framework_step, step);
    widened->start_ns = MIN(widened->start_ns, task->start_ns);
    widened->end_ns = MAX(widened->end_ns, task->end_ns);
    widened->first_launch_ns = MIN(widened->first_launch_ns, task->key.first);
    widened->last_launch_ns = MAX(widened->last_launch_ns, task->key.first);
}

/*
 * A step has a device from its first task until its last has ended and the host has left it.
 * Time that two steps claim is the earlier one's.
 */
static void settle(npuprof_reading *reading, Profile *profile, uint32_t device)
{
    GArray *on_device = steps_on(profile, device);
    int64_t taken_ns = INT64_MIN;
    for (guint i = 0; i < on_device->len; i++) {
        npuprof_framework_step *step = &g_array_index(on_device, npuprof_framework_step, i);
        Step *whole = &g_array_index(profile->steps, Step, i);
        bool has_tasks = step->start_ns != INT64_MAX;
        whole->device_start_ns = MIN(whole->device_start_ns, step->start_ns);
        whole->device_end_ns = MAX(whole->device_end_ns, step->end_ns);
        step->start_ns = MAX(has_tasks ? step->start_ns : whole->start_ns, taken_ns);
        step->end_ns = taken_ns = MAX(MAX(step->end_ns, whole->end_ns), step->start_ns);
        reading->add_step(reading, step);
    }
}

void finish_steps(npuprof_reading *reading, Profile *profile)
{
    bool has_devices = false;
    for (uint32_t device = 0; device < MAX_DEVICES; device++) {
        if (profile->device_steps[device]) {
            settle(reading, profile, device);
            has_devices = true;
        }
    }
    /* The core selects by step on the host too. */
    if (!has_devices)
        settle(reading, profile, 0);
}

static int compare_time_with_step(const void *time, const void *element)
{
    const npuprof_framework_step *step = element;
    int64_t ns = *(const int64_t *)time;
    return ns < step->start_ns ? -1 : ns >= step->end_ns;
}

int32_t step_on_device(const Profile *profile, int64_t device, int64_t ns)
{
    const GArray *steps =
        device >= 0 && device < MAX_DEVICES ? profile->device_steps[device] : NULL;
    if (!steps || steps->len == 0)
        return NONE;
    const npuprof_framework_step *found =
        bsearch(&ns, steps->data, steps->len, sizeof *found, compare_time_with_step);
    return found ? (int32_t)(found - (const npuprof_framework_step *)steps->data) : NONE;
}

void describe_step(const Profile *profile, guint step, npuprof_cell *cells)
{
    const Step *whole = &g_array_index(profile->steps, Step, step);
    bool has_tasks = whole->device_start_ns != INT64_MAX;
    cells[NPUPROF_STEP_START_NS].integer = whole->start_ns;
    cells[NPUPROF_STEP_END_NS].integer = whole->end_ns;
    cells[NPUPROF_STEP_ID].integer = (int64_t)whole->id;
    cells[NPUPROF_STEP_DEVICE_START_NS].integer =
        has_tasks ? whole->device_start_ns : NPUPROF_UNKNOWN;
    cells[NPUPROF_STEP_DEVICE_END_NS].integer = has_tasks ? whole->device_end_ns : NPUPROF_UNKNOWN;
}
