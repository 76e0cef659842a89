/* The first reading of a host stream: it accounts for every record, and keeps only the zones. */
#include "analysis/host/cursor.h"
#include "base/sort.h"
#include "capture/read/records.h"

/* Zones grow with their stream, so that there are about this many at most. */
#define MOST_ZONES 32768
#define MIN_ZONE_SIZE ((uint64_t)64 * 1024)
#define MAX_ZONE_SIZE ((uint64_t)512 * 1024)

/* Calls are in the order of their ends only within each thread's batches. */
#define CALL_SLACK_DIVISOR 32

/* A framework's own timeouts end a call that blocks for longer. */
#define LONGEST_EARLY_CALL_NS (3600 * (int64_t)NP_NS_PER_S)

#define USUAL_TYPES 256
#define THREAD_SLOTS 256

/* Two events with the same key are a call. */
typedef struct {
    struct EventKey {
        uint64_t item;
        uint32_t level, type, thread, request;
    } key;
    uint64_t offset;
    uint64_t ticks;
} Event;

typedef struct {
    NpHostCursor *cursor;
    uint64_t zone_size;
    NpZone zone;
    uint64_t previous_ticks;
    uint64_t samples[3]; /* The times at the zone's beginning, middle and end. */
    GHashTable *events;  /* Event: the starts of spans whose ends have not come yet. */
    bool has_events;
    int8_t is_flip[USUAL_TYPES]; /* Whether each type is a flip; -1 until it is known. */
    struct ThreadLevel {
        uint32_t thread, level;
    } outermost[THREAD_SLOTS]; /* The highest level of each thread's calls so far. */
} Skim;

static void close_zone(Skim *skim, uint64_t next_offset)
{
    NpHostCursor *cursor = skim->cursor;
    const uint64_t *at = skim->samples;
    uint64_t usual = MAX(MIN(at[0], at[1]), MIN(MAX(at[0], at[1]), at[2]));
    if (skim->zone.first_ticks != UINT64_MAX) {
        g_array_append_val(cursor->zones, skim->zone);
        g_array_append_val(cursor->usual_ticks, usual);
    }
    skim->zone = (NpZone){UINT64_MAX, next_offset};
    skim->previous_ticks = 0;
}

static guint hash_event(const void *key)
{
    return np_hash_bytes(key, sizeof(struct EventKey));
}

static gboolean events_equal(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(struct EventKey)) == 0;
}

static void pair_event(Skim *skim, const NpCallRecord *record, uint64_t offset)
{
    Event event = {{record->call.itemId, record->call.level, record->call.type,
                    record->call.threadId, record->call.reserve},
                   offset,
                   record->call.beginTime};
    const Event *other = g_hash_table_lookup(skim->events, &event);
    skim->has_events = true;
    if (!other) {
        g_hash_table_add(skim->events, g_memdup(&event, sizeof event));
        return;
    }
    NpEventEnd end = other->ticks <= event.ticks ? (NpEventEnd){other->offset, event.ticks}
                                                 : (NpEventEnd){offset, other->ticks};
    g_array_append_val(skim->cursor->event_ends, end);
    g_hash_table_remove(skim->events, &event);
}

static bool is_flip_type(const NpHostInput *input, uint32_t number)
{
    return np_task_type(np_host_input_type_name(input, number) ?: "").traits & NP_TYPE_FLIP;
}

static void note_flip(Skim *skim, const NpTrackRecord *record)
{
    const NpHostInput *input = skim->cursor->input;
    uint32_t type = (uint32_t)record->track.taskType;
    if (type < USUAL_TYPES && skim->is_flip[type] < 0)
        skim->is_flip[type] = (int8_t)is_flip_type(input, type);
    if (type < USUAL_TYPES ? !skim->is_flip[type] : !is_flip_type(input, type))
        return;
    NpHostFlip flip = {{np_host_input_ns(input, record->header.ticks), record->track.streamId,
                        record->track.taskId & UINT16_MAX,
                        np_track_flip_count(record) == NPUPROF_STREAM_DESTROYED},
                       record->track.deviceId};
    g_array_append_val(skim->cursor->flips, flip);
}

/* Whether all of its thread's earlier calls can lie within it, as they are of lower levels. */
static inline bool is_outermost_so_far(Skim *skim, const NpCallRecord *record)
{
    struct ThreadLevel *known = &skim->outermost[record->call.threadId % THREAD_SLOTS];
    if (known->thread == record->call.threadId && known->level >= record->call.level)
        return false;
    *known = (struct ThreadLevel){record->call.threadId, record->call.level};
    return true;
}

static inline bool is_true_call(Skim *skim, const NpCallRecord *record, NpRecordTimes times)
{
    const NpHostCursor *cursor = skim->cursor;
    const NpHostInput *input = cursor->input;
    /* The call that turns profiling on has no beginning. */
    if (times.ticks == 0 || times.end_ticks == MSPROF_EVENT_FLAG)
        return times.ticks ? np_is_true_time(input, times.ticks) : times.end_ticks != 0;
    if (times.ticks < input->first_ticks || times.ticks > times.end_ticks ||
        times.end_ticks > input->last_ticks)
        return false;
    if (times.end_ticks < input->start_ticks || cursor->is_static)
        return true;
    /* After a warm-up, a thread may have been blocked in one call since long before the start. */
    bool may_be_early = is_outermost_so_far(skim, record);
    return times.ticks >= input->first_begin_ticks ||
           (may_be_early && np_host_input_ns(input, times.ticks) >
                                input->capture->start_ns - LONGEST_EARLY_CALL_NS);
}

/* Returns NULL, or why the record is damaged. */
static inline const char *check(Skim *skim, NpHostKind kind, const void *record,
                                NpRecordTimes times)
{
    const NpHostCursor *cursor = skim->cursor;
    if (kind == NP_HOST_CALL)
        return is_true_call(skim, record, times) ? NULL : NP_BAD_TIME;
    if (kind == NP_HOST_TENSORS &&
        ((const NpTensorsRecord *)record)->info.tensorNum > MSPROF_GE_TENSOR_DATA_NUM)
        return "it lists more tensors than it can hold";
    if (kind == NP_HOST_CONTEXTS &&
        ((const NpContextsRecord *)record)->info.ctxIdNum > MSPROF_CTX_ID_MAX_NUM)
        return "it lists more contexts than it can hold";
    if (kind == NP_HOST_MARK && np_is_mark_segment(record))
        return NULL;
    return times.ticks >= cursor->input->first_ticks && times.end_ticks <= cursor->input->last_ticks
               ? NULL
               : NP_BAD_TIME;
}

static inline __attribute__((always_inline)) void skim_records(Skim *skim, NpRecordRun run,
                                                               NpHostKind kind)
{
    const NpHostCursor *cursor = skim->cursor;
    NpZone *zone = &skim->zone;
    if (run.offset != zone->offset + zone->size)
        close_zone(skim, run.offset);
    for (size_t at = 0; at < run.count * run.size; at += run.size) {
        const void *record = run.bytes + at;
        if (zone->size >= skim->zone_size &&
            (kind != NP_HOST_MARK || !np_is_mark_segment(record) || zone->size > MAX_ZONE_SIZE))
            close_zone(skim, run.offset + at);
        NpRecordTimes times = np_record_times(cursor->input, kind, record, skim->previous_ticks);
        const char *fault = check(skim, kind, record, times);
        if (fault) {
            np_records_reject(cursor->stream, run.offset + at, fault);
            close_zone(skim, run.offset + at + run.size);
            continue;
        }
        zone->size += run.size;
        skim->previous_ticks = times.ticks;
        if (kind == NP_HOST_CALL && times.end_ticks == MSPROF_EVENT_FLAG && times.ticks)
            pair_event(skim, record, run.offset + at);
        if (!np_is_in_pass(cursor, times))
            continue;
        if (kind == NP_HOST_TRACK)
            note_flip(skim, record);
        if (zone->first_ticks == UINT64_MAX)
            skim->samples[0] = skim->samples[1] = times.ticks;
        skim->samples[zone->size <= skim->zone_size / 2 ? 1 : 2] = skim->samples[2] = times.ticks;
        zone->first_ticks = MIN(zone->first_ticks, times.ticks);
    }
}

/* The two densest streams get loops of their own. */
static void skim_run(NpRecordRun run, void *user)
{
    Skim *skim = user;
    /* The loading of these records is the other half of the work on them. */
    np_stream_advance_progress(skim->cursor->stream, run.count * run.size / 2);
    if (skim->cursor->kind == NP_HOST_CALL)
        skim_records(skim, run, NP_HOST_CALL);
    else if (skim->cursor->kind == NP_HOST_TRACK)
        skim_records(skim, run, NP_HOST_TRACK);
    else
        skim_records(skim, run, skim->cursor->kind);
}

static void skim_bytes(Skim *skim, NpStream *stream, NpByteRange range)
{
    g_auto(NpWindow) window = np_window_open(stream);
    window.offset = range.from;
    window.end = range.to;
    window.counts_progress = FALSE;
    np_records_read_runs(&window, skim->cursor->record_size, skim_run, skim);
    close_zone(skim, 0);
}

static void forget_skim(Skim *skim)
{
    NpHostCursor *cursor = skim->cursor;
    g_array_set_size(cursor->zones, 0);
    g_array_set_size(cursor->usual_ticks, 0);
    g_array_set_size(cursor->event_ends, 0);
    g_hash_table_remove_all(skim->events);
    memset(skim->outermost, 0, sizeof skim->outermost);
}

static void skim_if_begun(NpRecordRun run, void *user)
{
    Skim *skim = user;
    for (size_t at = 0; at < run.count * run.size; at += run.size) {
        const NpCallRecord *record = (const void *)(run.bytes + at);
        skim->has_events |= record->call.endTime == MSPROF_EVENT_FLAG;
        if (record->call.beginTime >= skim->cursor->to_ticks)
            continue;
        skim->cursor->stream->counts->kept++;
        skim_run((NpRecordRun){run.bytes + at, 1, run.size, run.offset + at}, skim);
    }
}

/* A call is written at its end, so one that spans the pass may lie anywhere after it. */
static void skim_long_calls(Skim *skim, NpByteRange range)
{
    NpStream *copy = np_stream_quiet_copy(skim->cursor->stream);
    NpWindow window = np_window_open(copy);
    window.offset = range.from;
    window.end = range.to;
    np_records_read_runs(&window, skim->cursor->record_size, skim_if_begun, skim);
    close_zone(skim, 0);
    np_window_close(&window);
    np_stream_free_copy(copy);
}

/* Whether an event begins or ends a call shows only by counting from the first. */
static void skim_calls(Skim *skim, NpByteRange range, uint64_t calls_end)
{
    NpStream *stream = skim->cursor->stream;
    NpStreamCounts counts = *stream->counts;
    skim_bytes(skim, stream, range);
    if (range.to != UINT64_MAX && !skim->cursor->quiet)
        skim_long_calls(skim, (NpByteRange){range.to, calls_end ?: UINT64_MAX});
    if (!skim->has_events || (range.from == 0 && range.to == UINT64_MAX))
        return;
    forget_skim(skim);
    *stream->counts = counts;
    skim_bytes(skim, stream, (NpByteRange){0, UINT64_MAX});
}

typedef struct {
    uint64_t to_ticks, end;
} CallSearch;

static void note_last_begun(NpRecordRun run, void *user)
{
    CallSearch *search = user;
    for (size_t at = 0; at < run.count * run.size; at += run.size) {
        const NpCallRecord *record = (const void *)(run.bytes + at);
        if (record->call.beginTime < search->to_ticks || record->call.endTime == MSPROF_EVENT_FLAG)
            search->end = run.offset + at + run.size;
    }
}

uint64_t np_host_find_calls_end(NpHostInput *input, const NpPass *pass)
{
    const NpStream *stream = np_host_input_stream(input, NP_CALLS_STREAM, false);
    if (!stream || pass->span.end_ns == INT64_MAX)
        return 0;
    NpPass own = *pass;
    own.slack_divisor = MIN(own.slack_divisor, CALL_SLACK_DIVISOR);
    CallSearch search = {np_host_input_ticks(input, pass->span.end_ns),
                         np_pass_find_bytes(&own, stream, sizeof(NpCallRecord), np_host_probe,
                                            &(NpHostProbe){input, stream})
                             .to};
    if (search.end == UINT64_MAX)
        return 0;
    NpStream *copy = np_stream_quiet_copy(stream);
    NpWindow window = np_window_open(copy);
    window.offset = search.end;
    np_records_read_runs(&window, sizeof(NpCallRecord), note_last_begun, &search);
    np_window_close(&window);
    np_stream_free_copy(copy);
    return search.end;
}

static bool first_word_precedes(const void *a, const void *b, const void *user G_GNUC_UNUSED)
{
    return *(const uint64_t *)a < *(const uint64_t *)b;
}

void np_host_cursor_skim(NpHostCursor *cursor, const NpPass *pass)
{
    NpStream *stream = cursor->stream;
    g_autoptr(GHashTable) events = g_hash_table_new_full(hash_event, events_equal, g_free, NULL);
    Skim skim = {
        .cursor = cursor,
        .zone_size = CLAMP(np_stream_size(stream) / MOST_ZONES, MIN_ZONE_SIZE, MAX_ZONE_SIZE),
        .zone.first_ticks = UINT64_MAX,
        .events = events,
    };
    memset(skim.is_flip, -1, sizeof skim.is_flip);

    /* A range is written at its end too, and a mark's header has no time to seek by. */
    NpPass own = *pass;
    if (cursor->is_static || cursor->kind == NP_HOST_MARK)
        own.span = NP_ALL_TIME;
    if (cursor->kind == NP_HOST_CALL)
        own.slack_divisor = MIN(own.slack_divisor, CALL_SLACK_DIVISOR);
    NpHostProbe probe = {(NpHostInput *)cursor->input, stream};
    NpByteRange range =
        np_pass_find_bytes(&own, stream, cursor->record_size, np_host_probe, &probe);
    if (cursor->kind == NP_HOST_CALL)
        skim_calls(&skim, range, pass->calls_end);
    else
        skim_bytes(&skim, stream, range);

    stream->counts->unmatched += g_hash_table_size(events);
    np_sort_array(cursor->zones, first_word_precedes);
    np_sort_array(cursor->usual_ticks, first_word_precedes);
    np_sort_array(cursor->event_ends, first_word_precedes);
}
