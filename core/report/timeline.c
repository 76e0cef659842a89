/* One timeline of all ranks. Captures are analysed one at a time, so memory is that of the largest.
 */
#include "report/files.h"

#include <math.h>

#include "base/log.h"
#include "base/parallel.h"
#include "base/path-alias.h"
#include "capture/read/input.h"
#include "export/capture.h"
#include "report/words.h"
#include "table/row-set.h"

#define LAYERS_PER_CAPTURE 64

/* A trace that passes one capture's events on, with their times shifted and their ids made unique.
 */
typedef struct {
    NpTrace trace;
    NpTrace *target;
    GPtrArray *owned;   /* What the target points to until it is closed. */
    GHashTable *copies; /* A process or a track of the present capture to its copy. */
    /*
     * The present capture's flow ids, which other captures use too. They get new ones, which
     * viewers want short.
     */
    NpRowSet flows;
    uint64_t earlier_flows;
    unsigned process_count, track_count;
    unsigned place; /* The present capture's position, from the top. */
    const char *title;
    int64_t shift_ns;
} Merger;

static void *keep(Merger *merger, void *memory)
{
    g_ptr_array_add(merger->owned, memory);
    return memory;
}

static int64_t shifted(const Merger *merger, int64_t time_ns)
{
    return (int64_t)((uint64_t)time_ns + (uint64_t)merger->shift_ns);
}

static void add_process(NpTrace *trace, const NpTraceProcess *process)
{
    Merger *merger = (Merger *)trace;
    NpTraceProcess *copy = keep(merger, g_new(NpTraceProcess, 1));
    *copy = (NpTraceProcess){++merger->process_count,
                             merger->place * LAYERS_PER_CAPTURE + process->layer,
                             keep(merger, g_strdup_printf("%s: %s", merger->title, process->name)),
                             keep(merger, g_strdup(process->label))};
    g_hash_table_insert(merger->copies, (void *)process, copy);
    merger->target->add_process(merger->target, copy);
}

static void add_track(NpTrace *trace, const NpTraceTrack *track)
{
    Merger *merger = (Merger *)trace;
    NpTraceTrack *copy = keep(merger, g_new(NpTraceTrack, 1));
    *copy =
        (NpTraceTrack){g_hash_table_lookup(merger->copies, track->process), track->tid,
                       keep(merger, g_strdup(track->name)), merger->track_count++, track->order};
    g_hash_table_insert(merger->copies, (void *)track, copy);
    merger->target->add_track(merger->target, copy);
}

static NpTraceFlow renumbered(Merger *merger, NpTraceFlow flow)
{
    flow.id = merger->earlier_flows + np_row_set_add(&merger->flows, &flow.id);
    return flow;
}

static void add_slice(NpTrace *trace, const NpTraceTrack *track, const NpTraceSlice *slice)
{
    Merger *merger = (Merger *)trace;
    g_autofree NpTraceFlow *flows = g_new(NpTraceFlow, slice->flow_count);
    for (size_t i = 0; i < slice->flow_count; i++)
        flows[i] = renumbered(merger, slice->flows[i]);
    NpTraceSlice moved = *slice;
    moved.start_ns = shifted(merger, slice->start_ns);
    moved.end_ns = shifted(merger, slice->end_ns);
    moved.flows = flows;
    merger->target->slice(merger->target, g_hash_table_lookup(merger->copies, track), &moved);
}

static NpTracePoint moved_point(const Merger *merger, NpTracePoint point)
{
    return (NpTracePoint){g_hash_table_lookup(merger->copies, point.track),
                          shifted(merger, point.ns)};
}

static void add_arrow(NpTrace *trace, const NpTraceFlow *flow, NpTracePoint from, NpTracePoint to)
{
    Merger *merger = (Merger *)trace;
    NpTraceFlow moved = renumbered(merger, *flow);
    merger->target->arrow(merger->target, &moved, moved_point(merger, from),
                          moved_point(merger, to));
}

static void add_sample(NpTrace *trace, const NpTraceProcess *process, const char *name,
                       const char *series, int64_t time_ns, double value)
{
    Merger *merger = (Merger *)trace;
    merger->target->sample(merger->target, g_hash_table_lookup(merger->copies, process), name,
                           series, shifted(merger, time_ns), value);
}

static void end_capture(NpTrace *trace)
{
    Merger *merger = (Merger *)trace;
    g_hash_table_remove_all(merger->copies);
    merger->earlier_flows += merger->flows.rows->len;
    np_row_set_clear(&merger->flows);
    merger->flows = np_row_set(sizeof(uint64_t), sizeof(uint64_t));
}

/* Moves on to the next place, and adds a process with one track there. Both stay the caller's. */
static void begin_place(Merger *merger, const char *title, int64_t shift_ns,
                        const NpTraceTrack *track)
{
    merger->place++;
    merger->title = keep(merger, g_strdup(title));
    merger->shift_ns = shift_ns;
    add_process(&merger->trace, track->process);
    add_track(&merger->trace, track);
}

static bool draw_from_records(Merger *merger, const NpDigest *digest,
                              const NpReportOptions *options)
{
    g_autofree char *path = digest->summaries ? NULL : np_paths_as_stored(digest->path);
    g_autoptr(NpCapture) capture = path ? np_input_open(options->plugins, path, NULL) : NULL;
    if (!capture || capture->start_ns != digest->start_unix_ns)
        return false;
    const NpAnalysisOptions analysis = {options->plugins, options->fallback,
                                        options->selection.filter};
    return np_export_draw(&merger->trace, g_steal_pointer(&capture), &analysis, np_useful_threads(),
                          NULL);
}

/* A time that a damaged digest lacks counts as 0. */
static int64_t later_by(int64_t time_ns, double ns)
{
    return (int64_t)((uint64_t)time_ns + (uint64_t)(isnan(ns) ? 0 : (int64_t)ns));
}

static void add_span(Merger *merger, const NpTraceTrack *track, const char *name, int64_t start_ns,
                     double duration_ns)
{
    add_slice(&merger->trace, track,
              &(NpTraceSlice){
                  .name = name, .start_ns = start_ns, .end_ns = later_by(start_ns, duration_ns)});
}

static void draw_steps(Merger *merger, const NpDigest *digest, const NpDeviceDigest *device)
{
    const NpSteps *steps = device->steps;
    g_autofree char *label = g_strdup_printf("NPU %s", np_whole(device->id).text);
    const NpTraceProcess process = {.layer = 1, .name = "Steps", .label = label};
    const NpTraceTrack track = {&process, .name = "Steps"};
    add_process(&merger->trace, &process);
    add_track(&merger->trace, &track);
    guint count =
        steps ? MIN(steps->ids->len, MIN(steps->starts_ns->len, steps->durations_ns->len)) : 0;
    for (guint i = 0; i < count; i++) {
        g_autofree char *name =
            g_strdup_printf("Step %" G_GUINT64_FORMAT, g_array_index(steps->ids, uint64_t, i));
        add_span(merger, &track, name,
                 later_by(digest->start_unix_ns, g_array_index(steps->starts_ns, double, i)),
                 g_array_index(steps->durations_ns, double, i));
    }
}

static char *describe_clock(const NpReport *report, const NpRank *row)
{
    const char *labels = report->simulated ? " (simulated)" : "";
    if (!row || isnan(row->clock_uncertainty_ns))
        return g_strdup_printf("Its host's own clock, uncertainty unknown%s", labels);
    if (row->clock_uncertainty_ns == 0 && row->clock_offset_ns == 0)
        return g_strdup_printf("The reference clock%s", labels);
    return g_strdup_printf("Shifted by %s, uncertainty %s%s",
                           np_duration_change(-row->clock_offset_ns).text,
                           np_duration(row->clock_uncertainty_ns).text, labels);
}

/* `row` is the capture's first in the table of ranks, or NULL: its devices share a clock. */
static bool draw_capture(Merger *merger, const NpReport *report, size_t number, const NpRank *row,
                         const NpReportOptions *options)
{
    const NpDigest *digest = &g_array_index(report->captures, NpDigest, number);
    g_autofree char *title = row && !isnan(row->rank)
                                 ? g_strdup_printf("Rank %s", np_whole(row->rank).text)
                                 : g_strdup_printf("Capture %zu", number);
    g_autofree char *clock = describe_clock(report, row);
    const NpTraceProcess process = {.name = "Clock",
                                    .label = digest->complete ? "complete" : "incomplete"};
    const NpTraceTrack track = {&process, .name = "Clock"};
    begin_place(merger, title, row ? later_by(0, -row->clock_offset_ns) : 0, &track);
    add_span(merger, &track, clock, digest->start_unix_ns, digest->duration_ns);
    if (draw_from_records(merger, digest, options))
        return true;
    NP_EACH (const NpDeviceDigest, device, digest->devices)
        draw_steps(merger, digest, device);
    return false;
}

/* In the order of their ranks. Returns how many could not be drawn whole. */
static size_t draw_captures(Merger *merger, const NpReport *report, const NpReportOptions *options)
{
    size_t count = report->captures->len, partial = 0;
    g_autofree bool *drawn = g_new0(bool, count);
    for (guint i = 0; report->ranks && i < report->ranks->rows->len; i++) {
        const NpRank *row = &g_array_index(report->ranks->rows, NpRank, i);
        if (np_list_at(report->captures, row->capture) && !drawn[(size_t)row->capture]) {
            drawn[(size_t)row->capture] = true;
            partial += !draw_capture(merger, report, (size_t)row->capture, row, options);
        }
    }
    for (size_t number = 0; number < count; number++)
        partial += !drawn[number] && !draw_capture(merger, report, number, NULL, options);
    return partial;
}

void np_write_merged_timeline(NpOutput *output, const NpReport *report,
                              const NpReportOptions *options)
{
    g_autoptr(GPtrArray) owned = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) copies = g_hash_table_new(NULL, NULL);
    NpTrace *target = g_str_has_suffix(output->name, ".pftrace") ? np_perfetto_trace_new(output)
                                                                 : np_json_trace_new(output);
    Merger merger = {{add_process, add_track, add_slice, add_sample, end_capture, add_arrow},
                     target,
                     owned,
                     copies,
                     np_row_set(sizeof(uint64_t), sizeof(uint64_t))};
    size_t partial = draw_captures(&merger, report, options);
    target->close(target);
    np_row_set_clear(&merger.flows);
    if (partial)
        np_log("the timeline has only the steps of %zu capture%s whose records cannot be read",
               partial, np_plural((double)partial));
}
