#include "export/timeline/arrows.h"

#include "table/row-set.h"
#include "table/time.h"

/*
 * Ages count the starts and ends drawn since. An arrow with one of each is soon forgotten. Any
 * other may yet get an end, such as the next replay of a graph.
 */
#define PAIR_AGE 131072
#define OLDEST_AGE 524288
#define ADDED_BETWEEN_SWEEPS 65536
/* New arrows go into a set that stays in the cache. The last few such sets span PAIR_AGE. */
#define YOUNG_SETS 8
#define ARROWS_IN_YOUNG_SET 10000

/* The first id for arrows that replace one that is already drawn. Even, and no multiple of 2^32. */
#define FIRST_SPARE_ID (UINT64_C(3) << 50 | 2)

typedef struct {
    uint64_t id;
    uint64_t category; /* The hash of its name. */
} Key;

typedef struct {
    Key key;
    NpTracePoint start; /* Without a track until it is known. */
    GSList *waiting;    /* NpTracePoint: the ends that came before the start. */
    uint32_t last_used; /* The value of NpArrows.clock then. */
    uint32_t ends;
    bool is_lasting;
} Arrow;

struct NpArrows {
    NpCanvas *canvas;
    NpTrace *trace;
    bool keeps_skew;
    NpRowSet young[YOUNG_SETS]; /* Arrow, the newest set first. */
    NpRowSet old;               /* Arrow: those that have outlived their young set. */
    size_t waiting_count;       /* How many arrows have ends waiting. */
    const char *last_category;
    uint64_t last_category_hash;
    guint next_sweep;
    uint32_t clock;
    uint64_t spare_id;
    GArray *carried, *apart; /* NpTraceFlow: the present slice's, by how they are drawn. */
};

NpArrows *np_arrows_new(NpCanvas *canvas, NpTrace *trace, bool keeps_skew)
{
    NpArrows *arrows = g_new(NpArrows, 1);
    *arrows = (NpArrows){
        .canvas = canvas,
        .trace = trace,
        .keeps_skew = keeps_skew,
        .old = np_row_set(sizeof(Arrow), sizeof(Key)),
        .next_sweep = 2 * ADDED_BETWEEN_SWEEPS,
        .spare_id = FIRST_SPARE_ID,
        .carried = g_array_new(FALSE, FALSE, sizeof(NpTraceFlow)),
        .apart = g_array_new(FALSE, FALSE, sizeof(NpTraceFlow)),
    };
    for (size_t i = 0; i < YOUNG_SETS; i++)
        arrows->young[i] = np_row_set(sizeof(Arrow), sizeof(Key));
    return arrows;
}

static void drop_waiting(NpArrows *arrows, Arrow *arrow)
{
    arrows->waiting_count -= arrow->waiting != NULL;
    g_slist_free_full(g_steal_pointer(&arrow->waiting), g_free);
}

/* Clears a set. Its arrows that may yet be needed go into `kept`, unless that is NULL. */
static void sweep(NpArrows *arrows, NpRowSet *set, NpRowSet *kept)
{
    for (guint i = 0; i < set->rows->len; i++) {
        Arrow *arrow = np_row_set_row(set, i);
        bool is_pair = arrow->start.track && arrow->ends == 1;
        bool is_recent = arrows->clock - arrow->last_used < (is_pair ? PAIR_AGE : OLDEST_AGE);
        if (kept && (is_recent || arrow->is_lasting))
            *(Arrow *)np_row_set_get(kept, arrow) = *arrow;
        else if (arrow->waiting)
            drop_waiting(arrows, arrow);
    }
    np_row_set_clear(set);
}

static void age(NpArrows *arrows)
{
    sweep(arrows, &arrows->young[YOUNG_SETS - 1], &arrows->old);
    memmove(arrows->young + 1, arrows->young, (YOUNG_SETS - 1) * sizeof *arrows->young);
    arrows->young[0] = np_row_set(sizeof(Arrow), sizeof(Key));
    if (arrows->old.rows->len < arrows->next_sweep)
        return;
    NpRowSet kept = np_row_set(sizeof(Arrow), sizeof(Key));
    sweep(arrows, &arrows->old, &kept);
    arrows->old = kept;
    arrows->next_sweep = kept.rows->len + MAX(ADDED_BETWEEN_SWEEPS, kept.rows->len / 4);
}

void np_arrows_free(NpArrows *arrows)
{
    for (size_t i = 0; i < YOUNG_SETS; i++)
        sweep(arrows, &arrows->young[i], NULL);
    sweep(arrows, &arrows->old, NULL);
    g_array_unref(arrows->carried);
    g_array_unref(arrows->apart);
    g_free(arrows);
}

static Arrow *find_arrow(const NpArrows *arrows, const Key *key)
{
    Arrow *arrow = NULL;
    for (size_t i = 0; i < YOUNG_SETS && !arrow; i++)
        arrow = np_row_set_lookup(&arrows->young[i], key);
    return arrow ?: np_row_set_lookup(&arrows->old, key);
}

/* A start needs what is known of its arrow only if an end may be waiting for it. */
static Arrow *arrow_of(NpArrows *arrows, const NpTraceFlow *flow)
{
    if (flow->category != arrows->last_category) {
        arrows->last_category = flow->category;
        arrows->last_category_hash = g_str_hash(flow->category);
    }
    const Key key = {flow->id, arrows->last_category_hash};
    Arrow *arrow = flow->ends_here || arrows->waiting_count > 0 ? find_arrow(arrows, &key) : NULL;
    if (!arrow)
        arrow = np_row_set_get(arrows->young, &key);
    arrow->last_used = ++arrows->clock;
    return arrow;
}

/* Starts the arrow at an instant just before `end_ns`, in place of the slice at `start`. */
static NpTracePoint start_early(const NpArrows *arrows, NpTraceFlow flow, NpTracePoint start,
                                int64_t end_ns)
{
    static const npuprof_field microseconds = {.style = NPUPROF_STYLE_DURATION};
    NpTracePoint instant = {start.track, end_ns - (end_ns > 0)};
    const NpTraceArg gap = {"Its own slice starts later by(us)",
                            np_datum_integer(np_elapsed(end_ns, start.ns)), &microseconds};
    flow.ends_here = false;
    arrows->trace->slice(arrows->trace, start.track,
                         &(NpTraceSlice){"Arrow across clock skew", NULL, instant.ns, instant.ns,
                                         &gap, 1, &flow, 1, true});
    return instant;
}

static int64_t earliest_end(const Arrow *arrow)
{
    int64_t ns = INT64_MAX;
    for (const GSList *end = arrow->waiting; end; end = end->next)
        ns = MIN(ns, ((const NpTracePoint *)end->data)->ns);
    return ns;
}

/* Returns whether the slice carries the flow. If not, or if ends wait, `draw_apart` has work. */
static bool note_flow(const NpArrows *arrows, Arrow *arrow, const NpTraceFlow *flow,
                      NpTracePoint here)
{
    if (flow->ends_here)
        return arrow->ends++ == 0 && arrow->start.track && arrow->start.ns <= here.ns;
    arrow->start = here;
    arrow->is_lasting = flow->is_lasting;
    return arrows->keeps_skew || earliest_end(arrow) > here.ns;
}

static void draw_apart(NpArrows *arrows, NpTraceFlow flow, NpTracePoint here)
{
    Arrow *arrow = arrow_of(arrows, &flow);
    NpTracePoint start = arrow->start;
    if (flow.ends_here && !start.track) {
        arrows->waiting_count += !arrow->waiting;
        arrow->waiting = g_slist_prepend(arrow->waiting, g_memdup(&here, sizeof here));
    } else if (flow.ends_here) {
        if (here.ns < start.ns && !arrows->keeps_skew) {
            flow.id = arrows->spare_id += 4;
            start = start_early(arrows, flow, start, here.ns);
        }
        arrows->trace->arrow(arrows->trace, &flow, start, here);
    } else {
        if (earliest_end(arrow) <= start.ns && !arrows->keeps_skew)
            arrow->start = start_early(arrows, flow, start, earliest_end(arrow));
        flow.ends_here = true;
        for (const GSList *end = arrow->waiting; end; end = end->next)
            arrows->trace->arrow(arrows->trace, &flow, arrow->start, *(NpTracePoint *)end->data);
        drop_waiting(arrows, arrow);
    }
}

void np_arrows_draw(NpArrows *arrows, NpCanvasTrack *track, const NpTraceSlice *slice)
{
    NpTracePoint here = {np_canvas_place(arrows->canvas, track, slice->start_ns, slice->end_ns),
                         slice->start_ns};
    if (slice->flow_count == 0) {
        arrows->trace->slice(arrows->trace, here.track, slice);
        return;
    }
    if (arrows->young->rows->len >= ARROWS_IN_YOUNG_SET)
        age(arrows);
    g_array_set_size(arrows->carried, 0);
    g_array_set_size(arrows->apart, 0);
    for (const NpTraceFlow *flow = slice->flows; flow < slice->flows + slice->flow_count; flow++) {
        Arrow *arrow = arrow_of(arrows, flow);
        bool carried = note_flow(arrows, arrow, flow, here);
        if (carried)
            g_array_append_vals(arrows->carried, flow, 1);
        if (!carried || arrow->waiting)
            g_array_append_vals(arrows->apart, flow, 1);
    }
    NpTraceSlice drawn = *slice;
    drawn.flows = (const NpTraceFlow *)arrows->carried->data;
    drawn.flow_count = arrows->carried->len;
    arrows->trace->slice(arrows->trace, here.track, &drawn);
    for (guint i = 0; i < arrows->apart->len; i++)
        draw_apart(arrows, g_array_index(arrows->apart, NpTraceFlow, i), here);
}

void np_arrows_end(NpArrows *arrows, const NpCanvasTrack *track, const NpTraceFlow *flow,
                   int64_t ns)
{
    arrow_of(arrows, flow)->ends++;
    draw_apart(arrows, *flow, (NpTracePoint){np_canvas_first_lane(track), ns});
}
