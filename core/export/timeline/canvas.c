#include "export/timeline/canvas.h"

#include "table/row-set.h"

/* The vendor packs a pid from the program's, the layer and the device; 31 is the host. */
#define PIDS_PER_PROGRAM 1024
#define PIDS_PER_LAYER 32
#define HOST_SLOT 31

/* Above any thread id of Linux, stream or model. Further lanes count from here. */
#define FIRST_LANE_TID 1000000000U

/* A slice looks for room in the first lane and this many of the latest before it opens another. */
#define LANES_SEARCHED 64

/* Where a slice ends: in truth, and as the trace's viewer will have it. */
typedef struct {
    int64_t exact_ns, shown_ns;
} End;

typedef struct {
    int64_t start_ns, shown_start_ns;
    End end;
} Span;

typedef struct {
    NpTraceTrack track;
    int64_t last_start_ns;
    End *open_ends; /* The ends of the slices around that start, the outermost first. */
    size_t depth, room;
} Lane;

struct NpCanvasTrack {
    GPtrArray *lanes;
};

/* A process or a track by its numbers, or the place of a group. */
typedef struct {
    uint64_t pid;
    int64_t number;
    union {
        NpTraceProcess *process;
        NpCanvasTrack *track;
        uint32_t place;
    };
} Entry;

struct NpCanvas {
    NpTrace *trace;
    bool starts_are_rounded;
    NpRowSet processes, tracks, groups; /* Entry */
    NpRowSet group_counts;              /* Entry, by pid. */
    GStringChunk *names;
    unsigned lane_count;
};

static NpRowSet entry_set(void)
{
    return np_row_set(sizeof(Entry), offsetof(Entry, process));
}

NpCanvas *np_canvas_new(NpTrace *trace, bool starts_are_rounded)
{
    NpCanvas *canvas = g_new(NpCanvas, 1);
    *canvas =
        (NpCanvas){trace,       starts_are_rounded,      entry_set(), entry_set(), entry_set(),
                   entry_set(), g_string_chunk_new(1024)};
    return canvas;
}

void np_canvas_free(NpCanvas *canvas)
{
    canvas->trace->close(canvas->trace);
    for (guint i = 0; i < canvas->processes.rows->len; i++)
        g_free(((Entry *)np_row_set_row(&canvas->processes, i))->process);
    for (guint i = 0; i < canvas->tracks.rows->len; i++) {
        NpCanvasTrack *track = ((Entry *)np_row_set_row(&canvas->tracks, i))->track;
        g_ptr_array_unref(track->lanes);
        g_free(track);
    }
    np_row_set_clear(&canvas->processes);
    np_row_set_clear(&canvas->tracks);
    np_row_set_clear(&canvas->groups);
    np_row_set_clear(&canvas->group_counts);
    g_string_chunk_free(canvas->names);
    g_free(canvas);
}

uint64_t np_layer_pid(uint32_t program, unsigned layer, int64_t device)
{
    /* A device past the vendor's 31 continues as if under the next pid, and meets no other. */
    uint64_t page = device == NP_HOST_DEVICE ? 0 : (uint32_t)device / HOST_SLOT;
    uint64_t slot = device == NP_HOST_DEVICE ? HOST_SLOT : (uint32_t)device % HOST_SLOT;
    return (program + page) * PIDS_PER_PROGRAM + (uint64_t)layer * PIDS_PER_LAYER + slot;
}

const NpTraceProcess *np_canvas_find_process(const NpCanvas *canvas, uint64_t pid)
{
    const Entry *entry = np_row_set_lookup(&canvas->processes, &(Entry){pid});
    return entry ? entry->process : NULL;
}

const NpTraceProcess *np_canvas_add_process(NpCanvas *canvas, uint64_t pid, unsigned layer,
                                            int64_t device, const char *name)
{
    g_autofree char *label = device == NP_HOST_DEVICE
                                 ? g_strdup("CPU")
                                 : g_strdup_printf("NPU %" G_GINT64_FORMAT, device);
    NpTraceProcess *process = g_new(NpTraceProcess, 1);
    *process = (NpTraceProcess){pid, layer, g_string_chunk_insert(canvas->names, name),
                                g_string_chunk_insert(canvas->names, label)};
    ((Entry *)np_row_set_get(&canvas->processes, &(Entry){pid}))->process = process;
    canvas->trace->add_process(canvas->trace, process);
    return process;
}

NpCanvasTrack *np_canvas_find_track(const NpCanvas *canvas, uint64_t pid, uint32_t tid)
{
    const Entry *entry = np_row_set_lookup(&canvas->tracks, &(Entry){pid, tid});
    return entry ? entry->track : NULL;
}

static void free_lane(void *data)
{
    Lane *lane = data;
    g_free(lane->open_ends);
    g_free(lane);
}

static Lane *add_lane(NpCanvas *canvas, NpCanvasTrack *track, NpTraceTrack shown)
{
    Lane *lane = g_new(Lane, 1);
    *lane = (Lane){shown, INT64_MIN};
    lane->track.number = canvas->lane_count++;
    g_ptr_array_add(track->lanes, lane);
    canvas->trace->add_track(canvas->trace, &lane->track);
    return lane;
}

NpCanvasTrack *np_canvas_add_track(NpCanvas *canvas, const NpTraceProcess *process, uint32_t tid,
                                   const char *name)
{
    NpCanvasTrack *track = g_new(NpCanvasTrack, 1);
    track->lanes = g_ptr_array_new_with_free_func(free_lane);
    ((Entry *)np_row_set_get(&canvas->tracks, &(Entry){process->pid, tid}))->track = track;
    add_lane(
        canvas, track,
        (NpTraceTrack){process, tid, g_string_chunk_insert(canvas->names, name), .order = tid});
    return track;
}

uint32_t np_canvas_group(NpCanvas *canvas, uint64_t pid, int64_t group)
{
    guint known = canvas->groups.rows->len;
    Entry *entry = np_row_set_get(&canvas->groups, &(Entry){pid, group});
    if (canvas->groups.rows->len > known)
        entry->place = ((Entry *)np_row_set_get(&canvas->group_counts, &(Entry){pid}))->place++;
    return entry->place;
}

/*
 * Perfetto 52 reads a JSON time as a double in microseconds, which has steps of 250 ns, and unless
 * that is whole multiplies it as a double, in steps of 256 ns. It keeps the duration, and drops a
 * slice that no longer nests.
 */
static int64_t rounded_start(int64_t ns)
{
    if (ns < INT64_C(1) << 53 || ns > INT64_C(1) << 62)
        return ns;
    int64_t whole_us = ns / 1000;
    double us = (double)whole_us + (double)(ns % 1000) / 1000;
    whole_us = (int64_t)us;
    return (double)whole_us == us ? whole_us * 1000 : (int64_t)(us * 1000);
}

static Span span_of(const NpCanvas *canvas, int64_t start_ns, int64_t end_ns)
{
    Span span = {
        start_ns, canvas->starts_are_rounded ? rounded_start(start_ns) : start_ns, {end_ns}};
    if (__builtin_add_overflow(end_ns, span.shown_start_ns - start_ns, &span.end.shown_ns))
        span.end.shown_ns = end_ns;
    return span;
}

static bool enter_lane(Lane *lane, const Span *span)
{
    size_t depth = lane->depth;
    for (; depth > 0 && lane->open_ends[depth - 1].exact_ns <= span->start_ns; depth--)
        if (lane->open_ends[depth - 1].shown_ns > span->shown_start_ns)
            return false;
    const End *outer = depth > 0 ? &lane->open_ends[depth - 1] : &span->end;
    if (span->start_ns < lane->last_start_ns || outer->exact_ns < span->end.exact_ns ||
        outer->shown_ns < span->end.shown_ns)
        return false;
    if (depth == lane->room) {
        lane->room = 2 * lane->room + 8;
        lane->open_ends = g_renew(End, lane->open_ends, lane->room);
    }
    lane->open_ends[depth] = span->end;
    lane->depth = depth + 1;
    lane->last_start_ns = span->start_ns;
    return true;
}

const NpTraceTrack *np_canvas_place(NpCanvas *canvas, NpCanvasTrack *track, int64_t start_ns,
                                    int64_t end_ns)
{
    const Span span = span_of(canvas, start_ns, end_ns);
    Lane **lanes = (Lane **)track->lanes->pdata;
    guint count = track->lanes->len, oldest_searched = count - MIN(count, LANES_SEARCHED);
    for (guint i = 0; i < count; i = MAX(i + 1, oldest_searched)) {
        if (enter_lane(lanes[i], &span))
            return &lanes[i]->track;
    }
    NpTraceTrack shown = lanes[0]->track;
    shown.tid = FIRST_LANE_TID + canvas->lane_count;
    Lane *lane = add_lane(canvas, track, shown);
    enter_lane(lane, &span);
    return &lane->track;
}

const NpTraceTrack *np_canvas_first_lane(const NpCanvasTrack *track)
{
    return &((const Lane *)track->lanes->pdata[0])->track;
}
