#include "analysis/device/events.h"

#include <inttypes.h>

/* Formats may share a name, and then the first reads the stream. */
static NpStream *stream_of(const NpDeviceInput *input, size_t format, npuprof_stream_role role)
{
    const npuprof_stream *formats = input->decoder->streams;
    if (role == NPUPROF_STREAM_TASK_LOG && format != input->task_log)
        return NULL;
    for (size_t i = 0; i < format; i++)
        if (formats[i].role == role && g_str_equal(formats[i].name, formats[format].name))
            return NULL;
    return formats[format].role == role ? np_folder_stream(input->folder, formats[format].name)
                                        : NULL;
}

bool np_device_input_next_log(NpDeviceInput *input)
{
    while (++input->task_log < input->decoder->stream_count)
        if (stream_of(input, input->task_log, NPUPROF_STREAM_TASK_LOG))
            return true;
    return false;
}

/* A task log may lie in a stream that has another role too, whose reader then accounts for it. */
static bool is_shared_log(const NpDeviceInput *input)
{
    const npuprof_stream *formats = input->decoder->streams;
    for (size_t i = 0;
         input->task_log < input->decoder->stream_count && i < input->decoder->stream_count; i++)
        if (formats[i].role != NPUPROF_STREAM_TASK_LOG &&
            g_str_equal(formats[i].name, formats[input->task_log].name))
            return true;
    return false;
}

NpStream *np_device_input_stream(const NpDeviceInput *input, npuprof_stream_role role)
{
    NpStream *last = NULL;
    for (size_t i = 0; i < input->decoder->stream_count; i++)
        last = stream_of(input, i, role) ?: last;
    return last;
}

typedef struct {
    const NpDeviceInput *input;
    const npuprof_stream *format;
    const NpStream *stream;
    uint64_t first_ticks;
    int64_t times[NP_PROBE_RECORDS];
    size_t count;
} Probe;

static void note_times(void *user, const npuprof_event *events, size_t count)
{
    Probe *probe = user;
    for (size_t i = 0; i < count && probe->count < NP_PROBE_RECORDS; i++) {
        probe->first_ticks = probe->first_ticks ?: events[i].tick;
        probe->count +=
            np_device_input_time(probe->input, events[i].tick, &probe->times[probe->count]);
    }
}

static int64_t probe_time(uint64_t offset, void *user)
{
    Probe *probe = user;
    size_t size = MIN((uint64_t)NP_PROBE_RECORDS * probe->format->record_size,
                      np_stream_size(probe->stream) - offset);
    g_autofree void *bytes = g_malloc(size);
    NpStreamFile file = {probe->stream, -1};
    npuprof_decoding options = {note_times, probe, probe->input->wide_stream_ids};
    probe->count = 0;
    if (np_stream_file_read(&file, offset, bytes, size))
        np_decode_bytes(probe->input->decoder, probe->format, options, bytes, size);
    np_stream_file_close(&file);
    return np_median_time(probe->times, probe->count);
}

static bool find_format(const NpDeviceInput *input, npuprof_stream_role role, Probe *probe)
{
    for (size_t i = 0; i < input->decoder->stream_count; i++) {
        *probe = (Probe){input, &input->decoder->streams[i], stream_of(input, i, role)};
        if (probe->stream)
            return true;
    }
    return false;
}

NpDeviceInput np_device_input(const NpCapture *capture, const NpFolder *folder,
                              const npuprof_decoder *decoder, bool wide_stream_ids)
{
    NpDeviceInput input = {folder,
                           decoder,
                           wide_stream_ids,
                           folder->device_clock,
                           NP_ALL_TIME,
                           .seen = {NP_NO_TIME, NP_NO_TIME},
                           .task_log = SIZE_MAX};
    np_device_input_next_log(&input);
    Probe probe = {0};
    if (!folder->device_anchored) {
        /* The device's first record then counts as the start of the capture. */
        for (npuprof_stream_role role = 0; role <= NPUPROF_STREAM_AICPU && !probe.first_ticks;
             role++)
            if (find_format(&input, role, &probe))
                probe_time(0, &probe);
        input.clock.unix_ns = folder->start_ns;
        input.clock.ticks = probe.first_ticks;
    }
    if (find_format(&input, NPUPROF_STREAM_TASK_LOG, &probe))
        input.seen =
            np_probe_ends(probe.stream, MAX(probe.format->record_size, 1), probe_time, &probe);
    input.window_start_ns = capture->snapshot.trigger ? capture->start_ns : INT64_MIN;
    input.possible = np_possible_times(capture, folder->device_anchored, input.seen);
    return input;
}

static void note_loss(NpEventCursor *cursor, uint64_t offset, bool is_long)
{
    cursor->after_loss = true;
    if (is_long)
        cursor->long_loss_offset = offset;
}

static void count_damage(NpEventCursor *cursor, const npuprof_event *event)
{
    uint64_t size = event->damage.size;
    cursor->skipped += size;
    /* A seek may land inside a record, and so may a storage limit, which deletes whole slices. */
    bool is_part = event->offset == 0 && size < cursor->record_size;
    if (is_part && cursor->first_offset > 0)
        return;
    note_loss(cursor, event->offset, size > cursor->record_size);
    if (is_part && cursor->stream->counts->aged_out)
        return;
    char cause[160];
    g_snprintf(cause, sizeof cause, "%" PRIu64 " bytes skipped: %s", size, event->damage.reason);
    np_stream_damage(cursor->stream, cursor->first_offset + event->offset,
                     (size + cursor->record_size - 1) / cursor->record_size, cause);
}

/* Whether the channel was started again here, as after a reset of its device. */
static bool begins_run(const NpStream *stream, uint64_t offset)
{
    uint64_t end = 0;
    for (guint i = 0; i < stream->slices->len && end < offset; i++) {
        const NpSlice *slice = &g_array_index(stream->slices, NpSlice, i);
        end += slice->size;
        if (end == offset)
            return slice->ends_run;
    }
    return false;
}

static void count_gap(NpEventCursor *cursor, const npuprof_event *event)
{
    if (begins_run(cursor->stream, cursor->first_offset + event->offset))
        return;
    char cause[160];
    g_snprintf(cause, sizeof cause,
               "sequence numbers show that at least %" PRIu32 " %s lost before this one",
               event->gap.records, event->gap.records == 1 ? "record was" : "records were");
    cursor->lost += event->gap.records;
    note_loss(cursor, event->offset, event->gap.records > 1);
    np_stream_problem(cursor->stream, cursor->first_offset + event->offset, cause);
}

static void deliver(void *user, const npuprof_event *events, size_t count)
{
    NpEventCursor *cursor = user;
    for (const npuprof_event *event = events; event < events + count; event++) {
        if (event->kind == NPUPROF_EVENT_DAMAGE) {
            count_damage(cursor, event);
        } else if (event->kind == NPUPROF_EVENT_GAP) {
            count_gap(cursor, event);
        } else {
            const char *fault = cursor->handle(event, cursor->user);
            if (fault) {
                cursor->skipped += cursor->record_size;
                note_loss(cursor, event->offset, false);
                np_stream_damage(cursor->stream, cursor->first_offset + event->offset, 1, fault);
            }
        }
    }
}

static void begin_stream(NpEventCursor *cursor, const npuprof_stream *format, NpStream *stream)
{
    if (cursor->stream && cursor->pass.quiet)
        np_stream_free_copy(cursor->stream);
    cursor->stream = cursor->pass.quiet ? np_stream_quiet_copy(stream) : stream;
    cursor->record_size = MAX(format->record_size, 1);
    cursor->after_loss = false;
    cursor->fed = cursor->skipped = cursor->window_fed = 0;
    cursor->lost = 0;
    npuprof_decoding options = {deliver, cursor, cursor->input->wide_stream_ids};
    if (!np_decoding_open(&cursor->decoding, cursor->input->decoder, format, options)) {
        np_stream_problem(cursor->stream, 0, "there is no memory to decode it");
        return;
    }
    NpPass start = cursor->pass;
    start.span.end_ns = INT64_MAX;
    cursor->window = np_window_open(cursor->stream);
    cursor->first_offset = cursor->window.offset =
        np_pass_find_bytes(&start, stream, cursor->record_size, probe_time,
                           &(Probe){cursor->input, format, stream})
            .from;
    if (cursor->first_offset == 0 && stream->slices->len > 0 &&
        g_array_index(stream->slices, NpSlice, 0).after_gap)
        note_loss(cursor, 0, true);
}

static void begin_next_stream(NpEventCursor *cursor)
{
    const npuprof_decoder *decoder = cursor->input->decoder;
    for (; !cursor->decoding.state && cursor->next_format < decoder->stream_count;
         cursor->next_format++) {
        NpStream *stream = stream_of(cursor->input, cursor->next_format, cursor->role);
        if (stream)
            begin_stream(cursor, &decoder->streams[cursor->next_format], stream);
    }
    cursor->ended = !cursor->decoding.state;
}

static void end_stream(NpEventCursor *cursor)
{
    NpStreamCounts *counts = cursor->stream->counts;
    np_decoding_close(&cursor->decoding);
    np_window_close(&cursor->window);
    counts->kept =
        (int64_t)((cursor->fed - MIN(cursor->skipped, cursor->fed)) / cursor->record_size);
    /* What the collector dropped leaves gaps too. The rest never reached it. */
    int64_t on_device = MAX(cursor->lost - counts->dropped, 0);
    counts->dropped += on_device;
    if (counts->reported != NP_UNKNOWN_COUNT)
        counts->reported += on_device;
}

NpEventCursor *np_event_cursor_new(const NpDeviceInput *input, const NpPass *pass,
                                   npuprof_stream_role role, NpEventHandler *handle, void *user)
{
    NpEventCursor *cursor = g_new(NpEventCursor, 1);
    *cursor = (NpEventCursor){
        .input = input, .pass = *pass, .role = role, .handle = handle, .user = user};
    cursor->pass.quiet |= role == NPUPROF_STREAM_TASK_LOG && is_shared_log(input);
    begin_next_stream(cursor);
    return cursor;
}

/* False at the end of the stream. */
static bool read_on(NpEventCursor *cursor)
{
    NpWindow *window = &cursor->window;
    bool run_ended = window->run_ends && window->size > 0;
    if (run_ended)
        np_decoding_finish(&cursor->decoding);
    cursor->window_fed = 0;
    if (!np_window_advance(window, window->size)) {
        np_decoding_finish(&cursor->decoding);
        return false;
    }
    if (run_ended)
        note_loss(cursor, cursor->fed, true);
    return true;
}

bool np_event_cursor_feed(NpEventCursor *cursor, uint64_t bytes)
{
    const NpWindow *window = &cursor->window;
    while (bytes > 0 && !cursor->ended) {
        if (cursor->window_fed == window->size && !read_on(cursor)) {
            end_stream(cursor);
            begin_next_stream(cursor);
            continue;
        }
        size_t size = MIN(bytes, window->size - cursor->window_fed);
        np_decoding_feed(&cursor->decoding, window->bytes + cursor->window_fed, size);
        cursor->window_fed += size;
        cursor->fed += size;
        bytes -= size;
    }
    return !cursor->ended;
}

void np_event_cursor_free(NpEventCursor *cursor)
{
    if (cursor->decoding.state)
        end_stream(cursor);
    if (cursor->stream && cursor->pass.quiet)
        np_stream_free_copy(cursor->stream);
    g_free(cursor);
}
