#include "analysis/host/cursor.h"

#include <errno.h>

#include "base/sort.h"
#include "capture/read/records.h"

/* A load takes more zones where many overlap in time, so that few are read again and again. */
#define MIN_ZONES_IN_LOAD 8
#define MAX_ZONES_IN_LOAD 64
/* A call is compared with at most this many that have its times and level. */
#define TIES_COMPARED 16

const char *np_host_kind_stream(NpHostKind kind)
{
    static const char *const names[NP_HOST_KINDS] = {
        [NP_HOST_BASIC_INFO] = NP_BASIC_INFO_STREAM,
        [NP_HOST_ATTRIBUTES] = "compact.node_attr_info",
        [NP_HOST_TENSORS] = "additional.tensor_info",
        [NP_HOST_CONTEXTS] = "additional.context_id_info",
        [NP_HOST_COPY] = "compact.memcpy_info",
        [NP_HOST_TRANSFER] = "additional.hccl_info",
        [NP_HOST_COLLECTIVE] = "compact.hccl_op_info",
        [NP_HOST_TRACK] = NP_TRACKS_STREAM,
        [NP_HOST_MARK] = "additional.msproftx",
        [NP_HOST_CALL] = NP_CALLS_STREAM,
    };
    return names[kind];
}

NpHostCursor *np_host_cursor_new(const NpHostInput *input, const NpPass *pass, NpHostKind kind,
                                 bool is_static)
{
    NpStream *stream = np_host_input_stream(input, np_host_kind_stream(kind), is_static);
    if (!stream)
        return NULL;
    if (pass->quiet)
        stream = np_stream_quiet_copy(stream);
    NpHostCursor *cursor = g_new(NpHostCursor, 1);
    *cursor = (NpHostCursor){
        .input = input,
        .kind = kind,
        .is_static = is_static,
        .stream = stream,
        .flips = g_array_new(FALSE, FALSE, sizeof(NpHostFlip)),
        .quiet = pass->quiet,
        .record_size = np_record_size(stream->name),
        .from_ticks = is_static ? 0 : np_host_input_ticks(input, pass->span.start_ns),
        .to_ticks = is_static ? UINT64_MAX : np_host_input_ticks(input, pass->span.end_ns),
        .zones = g_array_new(FALSE, FALSE, sizeof(NpZone)),
        .open_zones = g_array_new(FALSE, FALSE, sizeof(NpZone)),
        .usual_ticks = g_array_new(FALSE, FALSE, sizeof(uint64_t)),
        .event_ends = g_array_new(FALSE, FALSE, sizeof(NpEventEnd)),
        .file = {stream, -1},
    };
    return cursor;
}

void np_host_cursor_free(NpHostCursor *cursor)
{
    np_stream_file_close(&cursor->file);
    if (cursor->quiet)
        np_stream_free_copy(cursor->stream);
    g_array_unref(cursor->flips);
    g_array_unref(cursor->zones);
    g_array_unref(cursor->open_zones);
    g_array_unref(cursor->usual_ticks);
    g_array_unref(cursor->event_ends);
    g_free(cursor->due);
    g_free(cursor->bytes);
    g_free(cursor);
}

uint64_t np_host_cursor_horizon(NpHostCursor *cursor)
{
    const uint64_t *usual = (const void *)cursor->usual_ticks->data;
    guint count = cursor->usual_ticks->len;
    while (cursor->next_usual < count && usual[cursor->next_usual] <= cursor->loaded_ticks)
        cursor->next_usual++;
    guint last =
        cursor->next_usual + CLAMP(cursor->zones_read / 2, MIN_ZONES_IN_LOAD, MAX_ZONES_IN_LOAD);
    return last < count ? usual[last] : UINT64_MAX;
}

static int compare_offsets(const void *offset, const void *event)
{
    uint64_t a = *(const uint64_t *)offset, b = ((const NpEventEnd *)event)->offset;
    return (a > b) - (a < b);
}

/* An event stands for its call if it is the earlier of two, and otherwise for nothing. */
static NpRecordTimes times_of_event(const NpHostCursor *cursor, uint64_t offset, uint64_t ticks)
{
    const GArray *ends = cursor->event_ends;
    const NpEventEnd *end =
        ends->len ? bsearch(&offset, ends->data, ends->len, sizeof *end, compare_offsets) : NULL;
    return end ? (NpRecordTimes){ticks, end->end_ticks} : (NpRecordTimes){0};
}

/* Moves the records that are due to the front of the zone's bytes, and returns where they end. */
static inline __attribute__((always_inline)) size_t
keep_due(NpHostCursor *cursor, NpHostKind kind, NpZone *zone, size_t place, uint64_t until_ticks)
{
    const size_t size = cursor->record_size;
    const uint8_t *bytes = cursor->bytes + place;
    NpDueRecord *due = cursor->due + cursor->due_count;
    uint64_t next_ticks = UINT64_MAX, previous = 0;
    for (size_t at = 0; at < zone->size; at += size) {
        NpRecordTimes times = np_record_times(cursor->input, kind, bytes + at, previous);
        previous = times.ticks;
        if (kind == NP_HOST_CALL && times.end_ticks == MSPROF_EVENT_FLAG)
            times = times_of_event(cursor, zone->offset + at, times.ticks);
        if (times.ticks < cursor->loaded_ticks || !np_is_in_pass(cursor, times))
            continue;
        if (times.ticks >= until_ticks) {
            next_ticks = MIN(next_ticks, times.ticks);
            continue;
        }
        bool is_call = kind == NP_HOST_CALL;
        *due++ = (NpDueRecord){times.ticks, is_call ? times.end_ticks : 0, (uint32_t)place,
                               is_call ? ((const NpCallRecord *)(bytes + at))->call.level : 0};
        if (cursor->bytes + place != bytes + at)
            memcpy(cursor->bytes + place, bytes + at, size);
        place += size;
    }
    cursor->due_count = (size_t)(due - cursor->due);
    zone->first_ticks = next_ticks;
    return place;
}

static void load_zone(NpHostCursor *cursor, NpZone *zone, uint64_t until_ticks)
{
    size_t place = cursor->due_count * cursor->record_size;
    if (place + zone->size > cursor->byte_capacity) {
        cursor->byte_capacity = 2 * (place + zone->size);
        cursor->bytes = g_realloc(cursor->bytes, cursor->byte_capacity);
        cursor->due =
            g_renew(NpDueRecord, cursor->due, cursor->byte_capacity / cursor->record_size);
    }
    cursor->zones_read++;
    if (!zone->was_read)
        np_stream_advance_progress(cursor->stream, zone->size / 2);
    zone->was_read = true;
    if (!np_stream_file_read(&cursor->file, zone->offset, cursor->bytes + place, zone->size)) {
        /* A job that still runs may have deleted the slice since the skim. */
        g_autofree char *cause = g_strconcat(
            "cannot be read: ", errno ? g_strerror(errno) : "it has become shorter", NULL);
        np_stream_problem(cursor->stream, zone->offset, cause);
        zone->first_ticks = UINT64_MAX;
    } else if (cursor->kind == NP_HOST_CALL) {
        keep_due(cursor, NP_HOST_CALL, zone, place, until_ticks);
    } else {
        keep_due(cursor, cursor->kind, zone, place, until_ticks);
    }
}

static inline bool due_precedes(const void *first, const void *second,
                                const void *user G_GNUC_UNUSED)
{
    const NpDueRecord *a = first, *b = second;
    if (a->ticks != b->ticks)
        return a->ticks < b->ticks;
    return a->end_ticks != b->end_ticks ? a->end_ticks > b->end_ticks : a->level > b->level;
}

/*
 * Whether an earlier due record is the same call, byte for byte. No thread makes two calls at once,
 * but HCCL reports each plane of a collective with the times of the whole.
 */
static bool is_repeated_call(const NpHostCursor *cursor, const NpDueRecord *end,
                             const NpDueRecord *call)
{
    if (call->end_ticks == call->ticks || call->level == MSPROF_REPORT_HCCL_NODE_LEVEL)
        return false;
    for (const NpDueRecord *other = end;
         other-- > cursor->due && end - other <= TIES_COMPARED && !due_precedes(other, call, NULL);)
        if (memcmp(np_host_cursor_record(cursor, other), np_host_cursor_record(cursor, call),
                   cursor->record_size) == 0)
            return true;
    return false;
}

/*
 * A resumed or concatenated copy repeats records, which would count twice in every sum. For a
 * loaded graph it is no damage, since HCCL reports its stored calls again whenever it is switched
 * on.
 */
static void drop_repeated_calls(NpHostCursor *cursor)
{
    NpDueRecord *kept = cursor->due + 1;
    const NpDueRecord *end = cursor->due + cursor->due_count;
    for (const NpDueRecord *call = kept; call < end; call++)
        if (G_LIKELY(call->ticks != kept[-1].ticks) || !is_repeated_call(cursor, kept, call))
            *kept++ = *call;
    cursor->due_count = (size_t)(kept - cursor->due);
    if (kept == end || cursor->is_static)
        return;
    NpStream *stream = cursor->stream;
    if (!cursor->has_repeats && !cursor->quiet)
        np_completeness_problem(stream->folder->completeness,
                                "%s: calls are repeated, and are counted once; copy it again",
                                stream->counts->stream);
    cursor->has_repeats = true;
    stream->counts->kept -= end - kept;
    stream->counts->damaged += end - kept;
}

static bool zone_precedes_in_file(const void *a, const void *b, const void *user G_GNUC_UNUSED)
{
    return ((const NpZone *)a)->offset < ((const NpZone *)b)->offset;
}

void np_host_cursor_load(NpHostCursor *cursor, uint64_t until_ticks)
{
    GArray *open = cursor->open_zones;
    const NpZone *zones = (const void *)cursor->zones->data;
    while (cursor->next_zone < cursor->zones->len &&
           zones[cursor->next_zone].first_ticks < until_ticks)
        g_array_append_vals(open, &zones[cursor->next_zone++], 1);
    /* Records with the same time keep the order of the file. */
    np_sort_array(open, zone_precedes_in_file);

    guint kept = 0;
    cursor->due_count = cursor->zones_read = 0;
    for (guint i = 0; i < open->len; i++) {
        NpZone zone = g_array_index(open, NpZone, i);
        if (zone.first_ticks < until_ticks)
            load_zone(cursor, &zone, until_ticks);
        if (zone.first_ticks != UINT64_MAX)
            g_array_index(open, NpZone, kept++) = zone;
    }
    g_array_set_size(open, kept);
    NP_SORT_NEARLY_SORTED(NpDueRecord, cursor->due, cursor->due_count, due_precedes);
    if (cursor->kind == NP_HOST_CALL && cursor->due_count > 1)
        drop_repeated_calls(cursor);
    cursor->loaded_ticks = until_ticks;
}
