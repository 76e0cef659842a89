#include "analysis/device/lookups.h"

#include "analysis/device/steps.h"
#include "analysis/links.h"
#include "analysis/rules/matching.h"
#include "base/sort.h"

/* A count is found among this many that come before its task's start, and as many after it. */
#define NEAR_COUNTS 1024

/* Passages are read this far ahead of the host, which is further than any queue is long. */
#define PASSAGES_AHEAD (8 * NP_LONG_RANGE_POINTS)

struct NpBlockCounts {
    NpEventQueue *queue;
    GArray *by_time; /* NpLink */
    NpLinks *links;  /* The same links, sorted for searching. */
    int64_t until_ns;
};

NpBlockCounts *np_block_counts_new(const NpDeviceInput *input, const NpPass *pass)
{
    NpPass quiet = np_quiet_pass(*pass);
    NpBlockCounts *counts = g_new(NpBlockCounts, 1);
    *counts = (NpBlockCounts){
        np_event_queue_new(input, &quiet, NPUPROF_STREAM_TRACK, NPUPROF_EVENT_BLOCK_COUNT),
        np_links_new(), np_links_new(), INT64_MIN};
    return counts;
}

void np_block_counts_free(NpBlockCounts *counts)
{
    np_event_queue_free(counts->queue);
    g_array_unref(counts->by_time);
    g_array_unref(counts->links);
    g_free(counts);
}

static void read_counts(NpBlockCounts *counts)
{
    GArray *by_time = counts->by_time;
    if (by_time->len > 2 * NEAR_COUNTS)
        g_array_remove_range(by_time, 0, by_time->len - 2 * NEAR_COUNTS);
    const NpTimedEvent *timed = NULL;
    while (by_time->len < 6 * NEAR_COUNTS &&
           (timed = np_event_queue_take(counts->queue, NP_END_OF_TIME))) {
        const npuprof_event *event = &timed->event;
        np_links_add(by_time,
                     (NpLink){event->stream, event->task, timed->time_ns,
                              (uint32_t)event->blocks.mix_ratio << 16 | event->blocks.count});
    }
    counts->until_ns =
        timed ? g_array_index(by_time, NpLink, by_time->len - NEAR_COUNTS).time_ns : NP_END_OF_TIME;
}

uint32_t np_block_counts_find(NpBlockCounts *counts, uint32_t stream, uint32_t task,
                              int64_t time_ns)
{
    if (time_ns >= counts->until_ns) {
        while (time_ns >= counts->until_ns)
            read_counts(counts);
        g_array_set_size(counts->links, 0);
        g_array_append_vals(counts->links, counts->by_time->data, counts->by_time->len);
        np_links_sort(counts->links);
    }
    return np_links_nearest(counts->links, stream, task, time_ns);
}

struct NpMarkPoints {
    const NpDeviceOutline *outline;
    NpEventQueue *queue;
    GHashTable *by_id; /* NpMarkPassage */
    GQueue by_time;
};

NpMarkPoints *np_mark_points_new(const NpDeviceOutline *outline)
{
    NpMarkPoints *points = g_new(NpMarkPoints, 1);
    *points = (NpMarkPoints){
        outline,
        np_event_queue_new(&outline->input, &(NpPass){NP_ALL_TIME, .quiet = true},
                           NPUPROF_STREAM_TRACK, NPUPROF_EVENT_KEYPOINT),
        g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL),
    };
    return points;
}

void np_mark_points_free(NpMarkPoints *points)
{
    np_event_queue_free(points->queue);
    g_queue_clear(&points->by_time);
    g_hash_table_unref(points->by_id);
    g_free(points);
}

static void add_point(NpMarkPoints *points, const NpTimedEvent *timed)
{
    const npuprof_event *event = &timed->event;
    NpMarkPassage *passage = g_hash_table_lookup(points->by_id, &event->keypoint.index);
    if (passage) {
        passage->span.end_ns = timed->time_ns;
        return;
    }
    const NpLongRange *range =
        np_row_set_lookup(&points->outline->long_ranges, &event->keypoint.index);
    passage = g_new(NpMarkPassage, 1);
    *passage = (NpMarkPassage){event->keypoint.index,
                               {timed->time_ns, range ? range->end_ns : timed->time_ns},
                               event->stream,
                               event->task};
    g_hash_table_add(points->by_id, passage);
    g_queue_push_tail(&points->by_time, passage);
}

const NpMarkPassage *np_mark_points_find(NpMarkPoints *points, uint64_t id, int64_t time_ns)
{
    int64_t passed_ns =
        time_ns - np_clock_error_ns(time_ns - points->outline->info.folder->start_ns);
    for (;;) {
        if (points->by_time.length >= PASSAGES_AHEAD) {
            const NpMarkPassage *oldest = g_queue_peek_head(&points->by_time);
            if (oldest->span.start_ns >= passed_ns)
                break;
            g_hash_table_remove(points->by_id, g_queue_pop_head(&points->by_time));
        }
        const NpTimedEvent *timed = np_event_queue_take(points->queue, NP_END_OF_TIME);
        if (!timed)
            break;
        if (np_is_mark_point(timed->event.keypoint.point))
            add_point(points, timed);
    }
    return g_hash_table_lookup(points->by_id, &id);
}
