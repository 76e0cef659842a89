#include "analysis/device/outline.h"

#include "analysis/device/counter-values.h"
#include "analysis/device/steps.h"
#include "base/sort.h"

typedef struct {
    NpDeviceOutline *outline;
    uint64_t mark_points;
    GHashTable *open_ranges; /* OpenRange */
} Outliner;

typedef struct {
    uint64_t id;
    uint64_t place; /* The place of its first point among the points of marks. */
} OpenRange;

static void note_mark_point(Outliner *outliner, const npuprof_keypoint *point, int64_t time_ns)
{
    OpenRange range = {point->index, outliner->mark_points++};
    outliner->outline->has_mark_points = true;
    if (point->point != NP_POINT_RANGE_EDGE)
        return;
    const OpenRange *open = g_hash_table_lookup(outliner->open_ranges, &range);
    if (!open) {
        g_hash_table_add(outliner->open_ranges, g_memdup(&range, sizeof range));
        return;
    }
    if (range.place - open->place > NP_LONG_RANGE_POINTS)
        ((NpLongRange *)np_row_set_get(&outliner->outline->long_ranges, &range.id))->end_ns =
            time_ns;
    g_hash_table_remove(outliner->open_ranges, &range);
}

static const char *read_track(const npuprof_event *event, void *user)
{
    Outliner *outliner = user;
    NpDeviceOutline *outline = outliner->outline;
    int64_t time_ns;
    if (!np_device_input_time(&outline->input, event->tick, &time_ns))
        return NP_BAD_TIME;
    if (event->kind == NPUPROF_EVENT_FLIP) {
        NpFlip flip = {time_ns, event->stream, event->task,
                       event->flip.count == NPUPROF_STREAM_DESTROYED};
        g_array_append_val(outline->flips, flip);
    } else if (event->kind == NPUPROF_EVENT_KEYPOINT && np_is_mark_point(event->keypoint.point)) {
        note_mark_point(outliner, &event->keypoint, time_ns);
    } else if (event->kind == NPUPROF_EVENT_KEYPOINT) {
        outline->has_step_points = true;
        outline->has_steps |= event->keypoint.point == NP_POINT_STEP_END;
    }
    outline->has_block_counts |= event->kind == NPUPROF_EVENT_BLOCK_COUNT;
    return NULL;
}

static void read_tracks(NpDeviceOutline *outline)
{
    g_autoptr(GHashTable) open = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    Outliner outliner = {outline, .open_ranges = open};
    g_autoptr(NpEventCursor) cursor = np_event_cursor_new(
        &outline->input, &(NpPass){NP_ALL_TIME}, NPUPROF_STREAM_TRACK, read_track, &outliner);
    np_event_cursor_feed(cursor, UINT64_MAX);
    outline->lost_flips = np_stream_has_losses(cursor->stream);
}

static const char *read_speed(const npuprof_event *event, void *user)
{
    NpDeviceOutline *outline = user;
    const NpDeviceInput *input = &outline->input;
    if (event->kind != NPUPROF_EVENT_FREQUENCY || event->frequency.mhz == 0)
        return NULL;
    NpClockSpeed change = {.mhz = event->frequency.mhz};
    /* An entry may be as old as the device's boot. */
    if (event->tick == 0 ||
        !np_record_time_on(&input->clock, input->folder->start_ns, event->tick, &change.time_ns))
        change.time_ns = input->folder->start_ns;
    g_array_append_val(outline->speeds, change);
    return NULL;
}

/* The last entry from before the device's clock was read gives the starting speed. */
static void read_speeds(NpDeviceOutline *outline)
{
    GArray *changes = outline->speeds;
    NpClockSpeed first = {outline->info.folder->start_ns, outline->info.rated_mhz};
    g_autoptr(NpEventCursor) cursor = np_event_cursor_new(
        &outline->input, &(NpPass){NP_ALL_TIME}, NPUPROF_STREAM_FREQUENCY, read_speed, outline);
    np_event_cursor_feed(cursor, UINT64_MAX);
    np_sort_array(changes, np_is_earlier);
    int64_t anchor_ns = MAX(outline->input.clock.unix_ns, first.time_ns);
    guint old = 0;
    while (old < changes->len && g_array_index(changes, NpClockSpeed, old).time_ns <= anchor_ns)
        first.mhz = g_array_index(changes, NpClockSpeed, old++).mhz;
    if (old > 0) {
        g_array_remove_range(changes, 0, old - 1);
        g_array_index(changes, NpClockSpeed, 0).time_ns = anchor_ns;
    }
    if (first.mhz > 0)
        g_array_prepend_val(changes, first);
}

/* Steps come first: iterations of models count only on a device that has no steps. */
static NpSpan find_chosen_steps(const NpDeviceOutline *outline, const NpFilter *filter)
{
    NpSpan spans[2] = {{INT64_MAX, INT64_MIN}, {INT64_MAX, INT64_MIN}};
    bool has_steps = false;
    NpStepFinder *finder = np_step_finder_new(&outline->input, outline->has_steps);
    for (const NpStep *step; (step = np_step_finder_next(finder, NP_END_OF_TIME));) {
        if (filter->by_model && step->model != filter->model)
            continue;
        NpSpan *span = &spans[step->model == NP_NONE];
        has_steps |= step->model == NP_NONE;
        if (step->id >= filter->first_step && step->id <= filter->last_step)
            *span = (NpSpan){MIN(span->start_ns, step->span.start_ns),
                             MAX(span->end_ns, step->span.end_ns)};
    }
    np_step_finder_free(finder);
    return spans[has_steps];
}

NpDeviceOutline *np_device_outline_new(const NpCapture *capture, const NpPlugin *plugin,
                                       const NpDeviceInfo *info, bool wide_stream_ids,
                                       const NpFilter *filter)
{
    NpDeviceOutline *outline = g_new(NpDeviceOutline, 1);
    *outline = (NpDeviceOutline){
        .info = *info,
        .input = np_device_input(capture, info->folder, np_plugin_decoder(plugin), wide_stream_ids),
        .columns = np_counter_columns_new(plugin, info),
        .chosen_model = filter->by_model ? filter->model : NP_NONE,
        .flips = g_array_new(FALSE, FALSE, sizeof(NpFlip)),
        .speeds = g_array_new(FALSE, FALSE, sizeof(NpClockSpeed)),
        .long_ranges = np_row_set(sizeof(NpLongRange), sizeof(uint64_t)),
    };
    if (outline->columns)
        outline->counter_order = np_counter_order(&outline->input);
    read_tracks(outline);
    read_speeds(outline);
    if (filter->by_step)
        outline->chosen_steps = find_chosen_steps(outline, filter);
    return outline;
}

void np_device_outline_free(void *data)
{
    NpDeviceOutline *outline = data;
    np_columns_free(outline->columns);
    g_array_unref(outline->flips);
    g_array_unref(outline->speeds);
    np_row_set_clear(&outline->long_ranges);
    g_free(outline);
}

/* Tasks end nearly in order, so the search walks from where the last one ended. */
uint32_t np_device_outline_mhz(const NpDeviceOutline *outline, int64_t time_ns, guint *hint)
{
    const NpClockSpeed *speeds = (const void *)outline->speeds->data;
    while (*hint < outline->speeds->len && speeds[*hint].time_ns <= time_ns)
        ++*hint;
    while (*hint > 0 && speeds[*hint - 1].time_ns > time_ns)
        --*hint;
    return *hint > 0 ? speeds[*hint - 1].mhz : outline->info.rated_mhz;
}
