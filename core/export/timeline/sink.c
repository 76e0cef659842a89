/* Draws the slices of all views in the order of their starts, and then the counters. */
#include "export/timeline/sink.h"

#include <math.h>

#include "base/queue.h"
#include "export/account.h"
#include "export/timeline/arrows.h"
#include "export/timeline/json-slices.h"

#define TRACKS_IN_GROUP 1024

/* A view, with what drawing one row of it needs. */
typedef struct {
    const NpView *view;
    bool starts_later; /* Not at its row's start, so it may lie far ahead of its chunk. */
    size_t width;
    NpTraceArg *args;
    size_t *plain_key_lengths; /* For each field. */
    NpTraceFlow *flows;
    GString **rooms; /* For the name, then each field's heading and value, then each arrow. */
    size_t room_count;
    /* The pid of the row before, whose track is most often the next one's too. */
    uint64_t last_pid;
    uint32_t last_tid;
    NpCanvasTrack *last_track;
} Layer;

typedef struct {
    int64_t start_ns, end_ns;
    Layer *layer;
    const npuprof_cell *row;
    uint64_t pid;
    uint32_t tid; /* Within its group of tracks, if the view has those. */
    bool has_flows;
    NpJsonSlice json; /* Its JSON text, which lies in its chunk's formatter. */
} Slice;

/* What is done of a chunk ahead of its turn. Its buffers are used again. */
typedef struct {
    Slice *slices; /* In order, ending with one that has no layer. */
    size_t capacity;
    NpSliceFormatter *formatter; /* Only for a JSON file. */
} Prepared;

typedef struct {
    const NpTarget *target;
    GPtrArray *views;
    Layer *layers;
    NpQueue spare;    /* Prepared */
    GSequence *ahead; /* Slice, each with a copy of its row behind it. */

    NpOutputFolder *folder; /* NULL if the trace is the caller's. */
    npuprof_file file;
    NpTimelineFormat format;
    NpTrace *trace; /* It and the two below are NULL until something is drawn. */
    NpCanvas *canvas;
    NpArrows *arrows;
} TimelineSink;

static bool is_json_file(const TimelineSink *sink)
{
    return sink->folder && sink->format == NP_TIMELINE_JSON;
}

static void open_canvas(TimelineSink *sink)
{
    if (!sink->trace) {
        bool json = sink->format == NP_TIMELINE_JSON;
        g_autofree char *name = np_output_file_name(sink->folder, sink->file.name,
                                                    !(sink->file.flags & NPUPROF_FILE_UNSTAMPED),
                                                    json ? "json" : "pftrace");
        NpOutput *output = np_output_open(sink->folder, name);
        sink->trace = json ? np_json_trace_new(output) : np_perfetto_trace_new(output);
    }
    /* msprof-analyze tells planes and threads apart by their tids, so its files get no lanes for
     * Perfetto's sake. */
    bool is_vendors = is_json_file(sink) && sink->file.flags & NPUPROF_FILE_KEEPS_SKEW;
    sink->canvas = np_canvas_new(sink->trace, is_json_file(sink) && !is_vendors);
    sink->arrows = np_arrows_new(sink->canvas, sink->trace, is_vendors);
}

static int64_t device_of(const NpView *view, const npuprof_cell *row)
{
    int64_t device = np_evaluate_integer(view->device, row);
    return device == NPUPROF_UNKNOWN || device < 0 ? NP_HOST_DEVICE : device;
}

static uint64_t pid_of(const TimelineSink *sink, const NpView *view, const npuprof_cell *row)
{
    int64_t pid = np_evaluate_integer(view->pid, row);
    return pid != NPUPROF_UNKNOWN ? (uint64_t)pid
                                  : np_layer_pid(sink->target->reading->capture->pid,
                                                 view->declared.layer, device_of(view, row));
}

static const NpTraceProcess *process_of(TimelineSink *sink, const Layer *layer, uint64_t pid,
                                        const npuprof_cell *row)
{
    const NpView *view = layer->view;
    const NpTraceProcess *process = np_canvas_find_process(sink->canvas, pid);
    return process ? process
                   : np_canvas_add_process(sink->canvas, pid, view->declared.layer,
                                           device_of(view, row),
                                           np_evaluate_text(view->process, row, layer->rooms[0]));
}

static inline Slice place_row(const TimelineSink *sink, Layer *layer, const npuprof_cell *row)
{
    int64_t number = np_evaluate_integer(layer->view->track, row);
    return (Slice){.layer = layer,
                   .row = row,
                   .pid = pid_of(sink, layer->view, row),
                   .tid = number == NPUPROF_UNKNOWN ? 0 : (uint32_t)number};
}

static NpCanvasTrack *track_of(TimelineSink *sink, const Slice *slice)
{
    Layer *layer = slice->layer;
    const NpView *view = layer->view;
    const npuprof_cell *row = slice->row;
    if (G_UNLIKELY(!sink->canvas))
        open_canvas(sink);
    uint64_t pid = slice->pid;
    uint32_t tid = slice->tid;
    if (view->track_group) {
        int64_t group = np_evaluate(view->track_group, row, NULL).cell.integer;
        tid = np_canvas_group(sink->canvas, pid, group) * TRACKS_IN_GROUP +
              MIN(tid, TRACKS_IN_GROUP - 1);
    }
    if (layer->last_track && layer->last_pid == pid && layer->last_tid == tid)
        return layer->last_track;
    layer->last_pid = pid;
    layer->last_tid = tid;
    layer->last_track = np_canvas_find_track(sink->canvas, pid, tid);
    if (!layer->last_track) {
        const NpTraceProcess *process = process_of(sink, layer, pid, row);
        layer->last_track = np_canvas_add_track(
            sink->canvas, process, tid, np_evaluate_text(view->track_name, row, layer->rooms[0]));
    }
    return layer->last_track;
}

/* Fills the layer's `args`, and returns their number. */
static size_t evaluate_args(const Layer *layer, const npuprof_cell *row)
{
    size_t count = 0;
    GString *const *room = layer->rooms + 1;
    const NpField *field = layer->view->fields;
    for (size_t i = 0; i < layer->view->field_count; i++, field++, room += 2) {
        if (!np_holds(field->when, row))
            continue;
        NpTraceArg *arg = &layer->args[count++];
        NpDatum value = np_field_value(field, row, room[1]);
        arg->key = np_evaluate(field->heading, row, room[0]).text;
        arg->value.cell = value.cell;
        arg->value.type = value.type;
        arg->value.text = value.text;
        arg->format = &field->declared;
        arg->plain_key_length = layer->plain_key_lengths[i];
    }
    return count;
}

static size_t evaluate_flows(const Layer *layer, const npuprof_cell *row)
{
    size_t count = 0;
    const NpView *view = layer->view;
    for (size_t i = 0; i < view->arrow_count; i++) {
        const NpViewArrow *arrow = &view->arrows[i];
        int64_t id = np_evaluate_integer(arrow->id, row);
        if (id != NPUPROF_UNKNOWN)
            layer->flows[count++] = (NpTraceFlow){
                arrow->declared.category,
                np_evaluate_text(arrow->name, row, layer->rooms[1 + 2 * view->field_count + i]),
                (uint64_t)id,
                arrow->declared.ends_here,
                arrow->declared.has_number,
                arrow->declared.is_lasting};
    }
    return count;
}

/* `json_text` is NULL unless the slice is formatted in it. */
static void draw_slice(TimelineSink *sink, const Slice *slice, const char *json_text)
{
    Layer *layer = slice->layer;
    NpCanvasTrack *track = track_of(sink, slice);
    if (!layer->view->end) {
        for (size_t i = 0, count = evaluate_flows(layer, slice->row); i < count; i++) {
            if (layer->flows[i].ends_here)
                np_arrows_end(sink->arrows, track, &layer->flows[i], slice->start_ns);
        }
        return;
    }
    const NpTraceSlice drawn = {
        .name = json_text ? NULL : np_evaluate_text(layer->view->name, slice->row, layer->rooms[0]),
        .category = layer->view->declared.category,
        .start_ns = slice->start_ns,
        .end_ns = slice->end_ns,
        .args = layer->args,
        .arg_count = json_text ? 0 : evaluate_args(layer, slice->row),
        .flows = layer->flows,
        .flow_count = slice->has_flows ? evaluate_flows(layer, slice->row) : 0,
        .json_text = json_text,
        .json = slice->json,
    };
    if (layer->view->declared.may_overlap && drawn.flow_count == 0 && is_json_file(sink))
        sink->trace->slice(sink->trace, np_canvas_first_lane(track), &drawn);
    else
        np_arrows_draw(sink->arrows, track, &drawn);
}

static void draw_samples(TimelineSink *sink, const Layer *layer, const npuprof_cell *row)
{
    int64_t time_ns = np_evaluate_integer(layer->view->start, row);
    size_t count = time_ns == NPUPROF_UNKNOWN ? 0 : evaluate_args(layer, row);
    for (const NpTraceArg *arg = layer->args; count > 0; arg++, count--) {
        if (arg->value.text || !npuprof_is_known(arg->value.cell))
            continue;
        if (!sink->canvas)
            open_canvas(sink);
        double value = np_datum_number(arg->value), scale = pow(10, arg->format->decimals);
        if (arg->format->style == NPUPROF_STYLE_DURATION)
            value /= 1000;
        else if ((arg->format->decimals || arg->format->style == NPUPROF_STYLE_ROUNDED) &&
                 isfinite(value * scale))
            value = round(value * scale) / scale;
        const NpTraceProcess *process =
            process_of(sink, layer, pid_of(sink, layer->view, row), row);
        sink->trace->sample(sink->trace, process,
                            np_evaluate_text(layer->view->name, row, layer->rooms[0]), arg->key,
                            time_ns, value);
    }
}

static bool has_slices(const NpView *view)
{
    return view->declared.kind == NPUPROF_VIEW_SLICES && view->start;
}

/* Orders slices by start, and the outer one first. */
static inline bool comes_before(const Slice *a, const Slice *b)
{
    return a->start_ns != b->start_ns ? a->start_ns < b->start_ns : a->end_ns > b->end_ns;
}

static int compare_slices(const void *a, const void *b, G_GNUC_UNUSED void *user)
{
    return comes_before(b, a) - comes_before(a, b);
}

/* Merges the sorted slices from `middle` on into those before. Equal ones keep their order. */
static void merge_slices(Slice *slices, size_t middle, size_t count)
{
    size_t added = count - middle;
    if (middle == 0 || added == 0)
        return;
    g_autofree Slice *later = g_memdup(slices + middle, (guint)(added * sizeof *slices));
    while (added > 0) {
        bool earlier_is_last = middle > 0 && comes_before(&later[added - 1], &slices[middle - 1]);
        slices[--count] = earlier_is_last ? slices[--middle] : later[--added];
    }
}

/* Returns how many it added, in order. */
static size_t list_slices(const TimelineSink *sink, NpSliceFormatter *formatter, Layer *layer,
                          npuprof_rows rows, Slice *slices)
{
    const NpView *view = layer->view;
    size_t count = 0;
    bool in_order = true;
    for (size_t i = 0; i < rows.count; i++) {
        const npuprof_cell *row = npuprof_row_at(rows, i);
        if (!np_holds(view->where, row))
            continue;
        int64_t start_ns = np_evaluate_integer(view->start, row);
        int64_t end_ns = view->end ? np_evaluate_integer(view->end, row) : start_ns;
        if (start_ns == NPUPROF_UNKNOWN || end_ns == NPUPROF_UNKNOWN)
            continue;
        Slice *slice = &slices[count];
        *slice = place_row(sink, layer, row);
        slice->start_ns = start_ns;
        slice->end_ns = MAX(start_ns, end_ns);
        for (size_t k = 0; k < view->arrow_count && !slice->has_flows; k++)
            slice->has_flows = np_evaluate_integer(view->arrows[k].id, row) != NPUPROF_UNKNOWN;
        if (formatter && view->end)
            slice->json = np_format_slice(formatter, view, row, start_ns, slice->end_ns);
        in_order &= count == 0 || !comes_before(&slices[count], &slices[count - 1]);
        count++;
    }
    if (!in_order)
        g_qsort_with_data(slices, (int)count, sizeof *slices, compare_slices, NULL);
    return count;
}

static Prepared *new_prepared(TimelineSink *sink, size_t capacity)
{
    Prepared *prepared = np_queue_pop(&sink->spare, false) ?: g_new0(Prepared, 1);
    if (capacity > prepared->capacity) {
        prepared->capacity = capacity + capacity / 4;
        prepared->slices = g_renew(Slice, prepared->slices, prepared->capacity);
    }
    if (!prepared->formatter && capacity > 1 && is_json_file(sink))
        prepared->formatter = np_slice_formatter_new();
    if (prepared->formatter)
        prepared->formatter->text->at = prepared->formatter->text->buffer;
    return prepared;
}

static void *prepare(void *self, const NpChunk *chunk)
{
    TimelineSink *sink = self;
    Layer *end = sink->layers + sink->views->len;
    size_t most = 0, count = 0;
    for (const Layer *layer = sink->layers; layer < end; layer++)
        most += has_slices(layer->view) ? np_chunk_rows(chunk, layer->view->table).count : 0;
    Prepared *prepared = new_prepared(sink, most + 1);
    Slice *slices = prepared->slices;
    for (Layer *layer = sink->layers; layer < end; layer++) {
        if (!has_slices(layer->view))
            continue;
        size_t before = count;
        count += list_slices(sink, prepared->formatter, layer,
                             np_chunk_rows(chunk, layer->view->table), slices + count);
        merge_slices(slices, before, count);
    }
    slices[count].layer = NULL;
    return prepared;
}

static void hold(TimelineSink *sink, const Slice *slice)
{
    size_t size = slice->layer->width * sizeof *slice->row;
    Slice *copy = g_malloc(sizeof *copy + size);
    *copy = *slice;
    copy->row = memcpy(copy + 1, slice->row, size);
    g_sequence_insert_sorted(sink->ahead, copy, compare_slices, NULL);
}

static void draw_held(TimelineSink *sink, const Slice *next)
{
    while (!g_sequence_is_empty(sink->ahead)) {
        GSequenceIter *first = g_sequence_get_begin_iter(sink->ahead);
        if (!comes_before(g_sequence_get(first), next))
            return;
        draw_slice(sink, g_sequence_get(first), NULL);
        g_sequence_remove(first);
    }
}

static void draw_remark(const TimelineSink *sink)
{
    const NpReading *reading = sink->target->reading;
    const NpCapture *capture = reading->capture;
    const char *remark = np_capture_remark(capture);
    if (!remark)
        return;
    g_autofree char *title = g_strdup_printf("This capture is %s", remark);
    g_autoptr(GString) findings = g_string_new(NULL);
    np_describe_findings(findings, capture->completeness);
    const NpTraceProcess *process = np_canvas_add_process(
        sink->canvas, np_layer_pid(capture->pid, 0, NP_HOST_DEVICE), 0, NP_HOST_DEVICE, title);
    np_arrows_draw(sink->arrows, np_canvas_add_track(sink->canvas, process, 0, "Capture"),
                   &(NpTraceSlice){title, NULL, capture->start_ns,
                                   MAX(capture->start_ns, reading->end_ns),
                                   &(NpTraceArg){"findings", np_datum_text(findings->str)}, 1});
}

static void finish(TimelineSink *sink)
{
    if (!sink->canvas && sink->file.flags & NPUPROF_FILE_ALSO_IN_MAIN)
        return;
    if (!sink->canvas)
        open_canvas(sink);
    draw_remark(sink);
    g_clear_pointer(&sink->arrows, np_arrows_free);
    g_clear_pointer(&sink->canvas, np_canvas_free);
}

static void take(void *self, const NpChunk *chunk, void *data)
{
    TimelineSink *sink = self;
    Prepared *prepared = data;
    const char *json_text = prepared->formatter ? prepared->formatter->text->buffer : NULL;
    bool holding = !g_sequence_is_empty(sink->ahead);
    for (const Slice *slice = prepared->slices; slice->layer; slice++) {
        if (slice->layer->starts_later && slice->start_ns >= chunk->until_ns) {
            hold(sink, slice);
            holding = true;
            continue;
        }
        if (holding)
            draw_held(sink, slice);
        draw_slice(sink, slice, json_text);
    }
    np_queue_push(&sink->spare, prepared);
    draw_held(sink, &(Slice){chunk->until_ns, INT64_MAX});

    for (Layer *layer = sink->layers; layer < sink->layers + sink->views->len; layer++) {
        npuprof_rows rows = np_chunk_rows(chunk, layer->view->table);
        for (size_t i = 0; !has_slices(layer->view) && i < rows.count; i++) {
            const npuprof_cell *row = npuprof_row_at(rows, i);
            if (!np_holds(layer->view->where, row))
                continue;
            if (layer->view->declared.kind == NPUPROF_VIEW_COUNTER) {
                draw_samples(sink, layer, row);
            } else {
                const Slice place = place_row(sink, layer, row);
                track_of(sink, &place);
            }
        }
    }
    if (chunk->until_ns == NP_END_OF_TIME)
        finish(sink);
}

static bool start(void *self, NpPipeline *pipeline)
{
    np_views_want(((TimelineSink *)self)->views, pipeline);
    return true;
}

static void free_sink(void *self)
{
    TimelineSink *sink = self;
    for (Layer *layer = sink->layers; layer < sink->layers + sink->views->len; layer++) {
        for (size_t i = 0; i < layer->room_count; i++)
            g_string_free(layer->rooms[i], TRUE);
        g_free(layer->rooms);
        g_free(layer->args);
        g_free(layer->plain_key_lengths);
        g_free(layer->flows);
    }
    for (Prepared *spare; (spare = np_queue_pop(&sink->spare, false)); g_free(spare)) {
        g_clear_pointer(&spare->formatter, np_slice_formatter_free);
        g_free(spare->slices);
    }
    g_free(sink->layers);
    g_sequence_free(sink->ahead);
    g_ptr_array_unref(sink->views);
    g_free(sink);
}

/* 0 for a heading that has a VALUE in it, or anything that a format might have to escape. */
static size_t plain_length(const char *heading)
{
    size_t length = 0;
    while (g_ascii_isalnum(heading[length]) ||
           (heading[length] && strchr(" _()/%", heading[length])))
        length++;
    return heading[length] ? 0 : length;
}

static Layer new_layer(const NpView *view, const npuprof_table *table)
{
    Layer layer = {
        .view = view,
        .starts_later = view->start && view->start->kind == NP_EXPRESSION_COLUMN &&
                        table->columns[view->start->column].role != NPUPROF_ROLE_START,
        .width = table->column_count,
        .args = g_new(NpTraceArg, view->field_count),
        .flows = g_new(NpTraceFlow, view->arrow_count),
        .room_count = 1 + 2 * view->field_count + view->arrow_count,
    };
    layer.plain_key_lengths = g_new(size_t, view->field_count);
    for (size_t i = 0; i < view->field_count; i++)
        layer.plain_key_lengths[i] = plain_length(view->fields[i].declared.heading);
    layer.rooms = g_new(GString *, layer.room_count);
    for (size_t i = 0; i < layer.room_count; i++)
        layer.rooms[i] = g_string_new(NULL);
    return layer;
}

static void add_sink(TimelineSink wanted, const NpViewFile *file)
{
    static const NpNodeOps ops = {
        .start = start, .prepare = prepare, .take = take, .free = free_sink};
    NpPipeline *pipeline = wanted.target->pipeline;
    TimelineSink *sink = g_memdup(&wanted, sizeof wanted);
    sink->file = file->file;
    sink->views = g_ptr_array_ref(file->views);
    sink->ahead = g_sequence_new(g_free);
    sink->layers = g_new(Layer, sink->views->len + 1);
    for (guint i = 0; i < sink->views->len; i++) {
        const NpView *view = sink->views->pdata[i];
        sink->layers[i] = new_layer(view, np_pipeline_table(pipeline, view->table));
    }
    np_pipeline_add(pipeline, &ops, sink);
}

void np_add_timeline_sink(const NpTarget *target, NpOutputFolder *folder, const NpViewFile *file,
                          NpTimelineFormat format)
{
    add_sink((TimelineSink){target, .folder = folder, .format = format}, file);
}

void np_add_trace_sink(const NpTarget *target, NpTrace *trace, const NpViewFile *file)
{
    add_sink((TimelineSink){target, .trace = trace}, file);
}
