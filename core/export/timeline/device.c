/* A device's layers: tasks, core frequency and overlap. */
#include "export/timeline/layers.h"

#include "analysis/overlap.h"
#include "export/values.h"

enum {
    MOST_TASK_ARGS = 10
};

/* What only copies and SIMT kernels have. Returns the end of the list. */
static NpTraceArg *add_special_args(NpTraceArg *next, const NpProfile *profile, const NpTask *task)
{
    const NpTaskInfo *info = np_task_info(profile, task);
    if (task->copy) {
        const NpCopy *copy = &g_array_index(profile->copies, NpCopy, task->detail);
        const char *direction = np_enum_name(NP_ENUM_COPY_DIRECTION, copy->direction);
        *next++ = np_arg_integer("size(B)", (int64_t)copy->bytes);
        *next++ =
            np_arg_real("bandwidth(GB/s)",
                        (double)copy->bytes / (double)np_elapsed(task->start_ns, task->end_ns));
        *next++ = np_arg_text("operation", direction ? direction : "other");
    } else if (info->grid_dim != NP_NO_NAME) {
        *next++ = np_arg_text("Grid Dim", np_name(profile, info->grid_dim));
        *next++ = np_arg_text("Block Dim", np_name(profile, info->block_dim));
    }
    return next;
}

static void draw_task(NpCanvas *canvas, const NpTraceProcess *hardware, const NpTask *task)
{
    const NpProfile *profile = canvas->profile;
    const NpTaskInfo *info = np_task_info(profile, task);
    NpTraceArg args[MOST_TASK_ARGS], *next = args;
    *next++ = np_arg_integer("Model Id", info->model);
    *next++ =
        np_arg_text("Task Type", np_name(profile, info->roles & NP_TASK_COPY ? info->device_type
                                                                             : info->shown_type));
    *next++ = np_arg_integer("Physic Stream Id", task->stream);
    *next++ = np_arg_integer("Task Id", task->id);
    *next++ = np_arg_integer("Batch Id", task->batch);
    *next++ = np_arg_integer("Subtask Id", task->context);
    *next++ = np_arg_integer("connection_id", np_connection_id(task->call));
    next = add_special_args(next, profile, task);

    NpName name = info->name != NP_NO_NAME ? info->name : info->shown_type;
    np_canvas_slice(
        canvas, np_stream_track(canvas, hardware, task->stream),
        (NpTraceSlice){np_name(profile, name), NULL, task->start_ns, task->end_ns, args,
                       (size_t)(next - args),
                       np_launch_flow(info->roles & NP_TASK_FLOW ? task->call : NP_NONE, TRUE)});
}

void np_draw_tasks(NpCanvas *canvas, const NpDevice *device)
{
    if (device->task_count == 0)
        return;
    const NpTraceProcess *hardware = np_hardware_process(canvas, device->id);
    for (uint32_t i = 0; i < device->task_count; i++) {
        if (!device->tasks[i].parent)
            draw_task(canvas, hardware, &device->tasks[i]);
    }
}

void np_draw_frequency(NpCanvas *canvas, const NpDevice *device)
{
    static const char name[] = "AI Core Freq";
    for (guint i = 0; i < device->frequencies->len; i++) {
        const NpFrequency *frequency = &g_array_index(device->frequencies, NpFrequency, i);
        canvas->trace->sample(canvas->trace,
                              np_canvas_process(canvas, NP_LAYER_FREQUENCY, (int)device->id, name),
                              name, "MHz", frequency->time_ns, frequency->mhz);
    }
}

typedef struct {
    NpCanvas *canvas;
    const NpTraceTrack *tracks[NP_OVERLAP_KINDS];
} Overlap;

static void draw_span(NpOverlapKind kind, NpSpan span, void *user)
{
    const Overlap *overlap = user;
    const NpTraceTrack *track = overlap->tracks[kind];
    np_canvas_slice(overlap->canvas, track,
                    (NpTraceSlice){track->name, NULL, span.start_ns, span.end_ns});
}

void np_draw_overlap(NpCanvas *canvas, const NpDevice *device)
{
    static const char *const names[NP_OVERLAP_KINDS] = {
        [NP_OVERLAP_COMPUTING] = "Computing",
        [NP_OVERLAP_COMMUNICATION] = "Communication",
        [NP_OVERLAP_EXPOSED] = "Communication(Not Overlapped)",
        [NP_OVERLAP_FREE] = "Free",
    };
    if (device->task_count == 0)
        return;
    const NpTraceProcess *process =
        np_canvas_process(canvas, NP_LAYER_OVERLAP, (int)device->id, "Overlap Analysis");
    Overlap overlap = {canvas};
    for (uint32_t kind = 0; kind < NP_OVERLAP_KINDS; kind++)
        overlap.tracks[kind] = np_canvas_track(canvas, process, kind, "%s", names[kind]);
    np_overlap_visit(canvas->profile, device, draw_span, &overlap);
}
