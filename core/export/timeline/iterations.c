/* Steps and iterations: a track for each model, among the device's streams. */
#include "export/timeline/layers.h"

#include "export/values.h"

/* The vendor's number for a model's track is this plus the model, in 32 bits. */
#define FIRST_MODEL_TID 70000U

typedef struct {
    NpCanvas *canvas;
    const NpDevice *device;
    const NpIteration *iteration;
    const NpTraceTrack *track;
} Drawing;

typedef struct {
    char text[NP_NUMBER_ROOM];
} TimeText;

static NpTraceArg arg_time(const char *key, int64_t time_ns, TimeText *room)
{
    if (time_ns == NP_NO_TIME)
        return np_arg_text(key, "N/A");
    *np_format_microseconds(room->text, time_ns, NP_ZEROS_ALL) = '\0';
    return np_arg_text(key, room->text);
}

static const char *numbered(const Drawing *drawing, const char *name)
{
    return np_canvas_printf(drawing->canvas, "%s %" G_GUINT64_FORMAT, name, drawing->iteration->id);
}

/* The arrow over the wait for data, from the end of iteration `from` to the next forward pass. */
static NpTraceFlow data_flow(const Drawing *drawing, uint64_t from, gboolean ends_here)
{
    /*
     * Odd, unlike the ids of calls, and above those of marks. Perfetto reads a JSON id as hex, so
     * it tells apart only those of up to 16 digits.
     */
    uint64_t id = UINT64_C(1) << 52 | (uint64_t)(drawing->device->id & 0x7F) << 45 |
                  (uint64_t)(drawing->iteration->model & 0xFFFFF) << 25 | (from & 0xFFFFFF) << 1 |
                  1;
    gboolean absent = ends_here && drawing->iteration->previous_end_ns == NP_NO_TIME;
    return (NpTraceFlow){absent ? NULL : "Data_aug Bound", "Data_aug Bound ", from, id, ends_here};
}

static void draw_whole(const Drawing *drawing)
{
    const NpIteration *iteration = drawing->iteration;
    TimeText forward, backward, end;
    const NpTraceArg args[] = {
        np_arg_integer("Iteration ID", (int64_t)iteration->id),
        arg_time("FP Start", iteration->forward_ns, &forward),
        arg_time("BP End", iteration->backward_ns, &backward),
        arg_time("Iteration End", iteration->end_ns, &end),
        np_arg_duration("Iteration Time(us)", np_elapsed(iteration->start_ns, iteration->end_ns)),
    };
    np_canvas_slice(drawing->canvas, drawing->track,
                    (NpTraceSlice){numbered(drawing, "Iteration"), "Iteration Time",
                                   iteration->start_ns, iteration->end_ns, NP_ARGS(args)});
}

static void draw_phases(const Drawing *drawing)
{
    const NpIteration *iteration = drawing->iteration;
    TimeText forward, backward, end;
    const NpTraceArg passes[] = {
        np_arg_integer("Iteration ID", (int64_t)iteration->id),
        arg_time("FP Start", iteration->forward_ns, &forward),
        arg_time("BP End", iteration->backward_ns, &backward),
        np_arg_duration("FP_BP Time(us)",
                        np_elapsed(iteration->forward_ns, iteration->backward_ns)),
    };
    np_canvas_slice(drawing->canvas, drawing->track,
                    (NpTraceSlice){numbered(drawing, "FP_BP Time"), "FP_BP Time",
                                   iteration->forward_ns, iteration->backward_ns, NP_ARGS(passes),
                                   .flow = data_flow(drawing, iteration->id - 1, TRUE)});
    const NpTraceArg refresh[] = {
        passes[0],
        passes[2],
        arg_time("Iteration End", iteration->end_ns, &end),
        np_arg_duration("Iteration Refresh(us)",
                        np_elapsed(iteration->backward_ns, iteration->end_ns)),
    };
    np_canvas_slice(drawing->canvas, drawing->track,
                    (NpTraceSlice){numbered(drawing, "Iteration Refresh"), "Iteration Refresh",
                                   iteration->backward_ns, iteration->end_ns, NP_ARGS(refresh),
                                   .flow = data_flow(drawing, iteration->id, FALSE)});
}

static NpSpan span_at(const Drawing *drawing, uint32_t index)
{
    return g_array_index(drawing->device->iteration_spans, NpSpan, index);
}

static gboolean is_whole(NpSpan span)
{
    return span.start_ns != NP_NO_TIME && span.end_ns != NP_NO_TIME;
}

static void draw_reduce(const Drawing *drawing, uint32_t number)
{
    NpSpan span = span_at(drawing, drawing->iteration->first_reduce + number);
    if (!is_whole(span))
        return;
    g_autofree char *start_key = g_strdup_printf("Reduce Start %u", number);
    g_autofree char *end_key = g_strdup_printf("Reduce End %u", number);
    TimeText start, end;
    const NpTraceArg args[] = {
        np_arg_integer("Iteration ID", (int64_t)drawing->iteration->id),
        arg_time(start_key, span.start_ns, &start),
        arg_time(end_key, span.end_ns, &end),
    };
    const char *name = np_canvas_printf(drawing->canvas, "Reduce_%" G_GUINT64_FORMAT "_%u",
                                        drawing->iteration->id, number);
    np_canvas_slice(drawing->canvas, drawing->track,
                    (NpTraceSlice){name, "Reduce", span.start_ns, span.end_ns, NP_ARGS(args)});
}

static void draw_get_next(const Drawing *drawing, uint32_t number)
{
    NpSpan span = span_at(drawing, drawing->iteration->first_get_next + number);
    if (!is_whole(span))
        return;
    TimeText start, end;
    const NpTraceArg args[] = {
        arg_time("GetNext Start", span.start_ns, &start),
        arg_time("GetNext End", span.end_ns, &end),
        np_arg_duration("GetNext Time(us)", np_elapsed(span.start_ns, span.end_ns)),
    };
    np_canvas_slice(
        drawing->canvas, drawing->track,
        (NpTraceSlice){"GetNext", "GetNext Time", span.start_ns, span.end_ns, NP_ARGS(args)});
}

void np_draw_iterations(NpCanvas *canvas, const NpDevice *device)
{
    for (guint i = 0; i < device->iterations->len; i++) {
        const NpIteration *iteration = &g_array_index(device->iterations, NpIteration, i);
        const Drawing drawing = {canvas, device, iteration,
                                 np_canvas_track(canvas, np_hardware_process(canvas, device->id),
                                                 FIRST_MODEL_TID + iteration->model,
                                                 "Step Trace(Model ID:%u)", iteration->model)};
        draw_whole(&drawing);
        for (uint32_t n = 0; n < iteration->get_next_count; n++)
            draw_get_next(&drawing, n);
        if (is_whole((NpSpan){iteration->forward_ns, iteration->backward_ns}))
            draw_phases(&drawing);
        for (uint32_t n = 0; n < iteration->reduce_count; n++)
            draw_reduce(&drawing, n);
    }
}
