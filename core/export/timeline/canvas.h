/* One profile's place in a trace: its processes and tracks, each added when first used. */
#pragma once

#include "analysis/model.h"
#include "export/timeline/trace.h"

/* The order of the processes, as the vendor numbers it. Plugins bring their own. */
typedef enum {
    NP_LAYER_REMARK = 0,
    NP_LAYER_MARKS = 6,
    NP_LAYER_CALLS = 7,
    NP_LAYER_TASKS = 14,
    NP_LAYER_FREQUENCY = 15,
    NP_LAYER_COMMUNICATION = 16,
    NP_LAYER_OVERLAP = 31,
} NpLayer;

typedef struct {
    NpTrace *trace;
    const NpProfile *profile;
    GHashTable *processes;
    GHashTable *tracks;
    GStringChunk *names;
    GString *text; /* For composing a slice's name. */
} NpCanvas;

/* Takes over the trace, and closes it when it is freed. */
NpCanvas *np_canvas_new(NpTrace *trace, const NpProfile *profile);
void np_canvas_free(NpCanvas *canvas);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NpCanvas, np_canvas_free)

/* `device` is NP_HOST_FOLDER for the host. Names are used only the first time. */
const NpTraceProcess *np_canvas_process(NpCanvas *canvas, unsigned layer, int device,
                                        const char *name);
const NpTraceTrack *np_canvas_track(NpCanvas *canvas, const NpTraceProcess *process, uint32_t tid,
                                    const char *name_format, ...) G_GNUC_PRINTF(4, 5);

/* Valid until the next call. */
const char *np_canvas_printf(NpCanvas *canvas, const char *format, ...) G_GNUC_PRINTF(2, 3);

static inline void np_canvas_slice(NpCanvas *canvas, const NpTraceTrack *track, NpTraceSlice slice)
{
    canvas->trace->slice(canvas->trace, track, &slice);
}

/* The two members of a slice, from an array. */
#define NP_ARGS(array) .args = (array), .arg_count = G_N_ELEMENTS(array)

/*
 * The arrow between a call and what it launched, with the vendor's id. Past 16 digits Perfetto
 * cannot read a JSON id, and tells arrows apart only because their names have the id too.
 */
static inline NpTraceFlow np_launch_flow(uint32_t call, gboolean ends_here)
{
    uint64_t id = (uint64_t)call << 32;
    return (NpTraceFlow){call == NP_NONE ? NULL : "HostToDevice", "HostToDevice", id, id,
                         ends_here};
}
