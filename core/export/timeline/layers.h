/* The layers of a timeline. */
#pragma once

#include "export/timeline/canvas.h"

void np_draw_calls(NpCanvas *canvas);
void np_draw_marks(NpCanvas *canvas);

/* Says that the capture is simulated or incomplete, if it is. */
void np_draw_remark(NpCanvas *canvas);

void np_draw_tasks(NpCanvas *canvas, const NpDevice *device);
void np_draw_frequency(NpCanvas *canvas, const NpDevice *device);
void np_draw_overlap(NpCanvas *canvas, const NpDevice *device);
void np_draw_collectives(NpCanvas *canvas, const NpDevice *device);
void np_draw_iterations(NpCanvas *canvas, const NpDevice *device);

static inline const NpTraceProcess *np_hardware_process(NpCanvas *canvas, uint32_t device)
{
    return np_canvas_process(canvas, NP_LAYER_TASKS, (int)device, "Ascend Hardware");
}

static inline const NpTraceTrack *np_stream_track(NpCanvas *canvas, const NpTraceProcess *hardware,
                                                  uint32_t physical_stream)
{
    uint32_t stream = np_profile_logical_stream(canvas->profile, physical_stream);
    return np_canvas_track(canvas, hardware, stream, "Stream %u", stream);
}
