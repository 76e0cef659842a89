#include "export/timeline/timeline.h"

#include <math.h>

#include "export/timeline/layers.h"

static void draw_sample(void *user, int device, const npuprof_track *track, int64_t time_ns,
                        double value)
{
    NpCanvas *canvas = user;
    if (isfinite(value))
        canvas->trace->sample(canvas->trace,
                              np_canvas_process(canvas, track->layer, device, track->process),
                              track->name, track->series, time_ns, value);
}

void np_draw_profile(NpTrace *trace, const NpProfile *profile, const NpReadings *readings)
{
    g_autoptr(NpCanvas) canvas = np_canvas_new(trace, profile);
    np_draw_remark(canvas);
    np_draw_calls(canvas);
    for (uint32_t d = 0; d < profile->device_count; d++) {
        const NpDevice *device = &profile->devices[d];
        np_draw_tasks(canvas, device);
        np_draw_iterations(canvas, device);
        np_draw_frequency(canvas, device);
        np_draw_collectives(canvas, device);
        np_draw_overlap(canvas, device);
    }
    np_draw_marks(canvas);
    np_readings_visit(readings, &(NpReadingSink){.sample = draw_sample, .user = canvas});
}

static NpTrace *json_trace(NpOutputFolder *folder, const char *kind)
{
    return np_json_trace_new(np_output_open_stamped(folder, kind, "json"));
}

static void write_steps(const NpProfile *profile, NpOutputFolder *folder)
{
    size_t count = 0;
    for (uint32_t d = 0; d < profile->device_count; d++)
        count += profile->devices[d].iterations->len;
    if (count == 0)
        return;
    g_autoptr(NpCanvas) canvas = np_canvas_new(json_trace(folder, "step_trace"), profile);
    np_draw_remark(canvas);
    for (uint32_t d = 0; d < profile->device_count; d++)
        np_draw_iterations(canvas, &profile->devices[d]);
}

static void write_marks(const NpProfile *profile, NpOutputFolder *folder)
{
    if (profile->marks->len == 0)
        return;
    g_autoptr(NpCanvas) canvas = np_canvas_new(json_trace(folder, "msprof_tx"), profile);
    np_draw_remark(canvas);
    np_draw_marks(canvas);
}

void np_write_json_timelines(const NpProfile *profile, const NpReadings *readings,
                             NpOutputFolder *folder)
{
    np_draw_profile(json_trace(folder, "msprof"), profile, readings);
    write_steps(profile, folder);
    write_marks(profile, folder);
}

void np_write_perfetto_timeline(const NpProfile *profile, const NpReadings *readings,
                                NpOutputFolder *folder)
{
    np_draw_profile(np_perfetto_trace_new(np_output_open_stamped(folder, "msprof", "pftrace")),
                    profile, readings);
}
