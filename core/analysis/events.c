/* Feeds a device's streams to its plugin's decoder. */
#include <inttypes.h>

#include "analysis/device.h"
#include "capture/read/stream.h"

typedef struct {
    NpDeviceReader *reader;
    NpStream *stream;
    uint32_t record_size;
    const npuprof_decoder *decoder;
    void *state;
    uint64_t skipped; /* Bytes that held no record. */
    int64_t lost;     /* Records, by their sequence numbers. */
    NpEventVisitor *visit;
    void *user;
} Decoding;

static void note_loss(const Decoding *decoding, uint64_t offset, bool is_long)
{
    decoding->reader->after_loss = true;
    if (is_long)
        decoding->reader->long_loss_offset = offset;
}

static void count_damage(Decoding *decoding, const npuprof_event *event)
{
    uint64_t size = event->damage.size;
    decoding->skipped += size;
    note_loss(decoding, event->offset, size > decoding->record_size);
    /* A storage limit deletes whole slices, and a slice may end inside a record. */
    if (event->offset == 0 && size < decoding->record_size && decoding->stream->tally->aged_out)
        return;
    char cause[160];
    g_snprintf(cause, sizeof cause, "%" PRIu64 " bytes skipped: %s", size, event->damage.reason);
    np_stream_damage(decoding->stream, event->offset,
                     (size + decoding->record_size - 1) / decoding->record_size, cause);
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

static void count_gap(Decoding *decoding, const npuprof_event *event)
{
    if (begins_run(decoding->stream, event->offset))
        return;
    char cause[160];
    g_snprintf(cause, sizeof cause,
               "sequence numbers show that at least %" PRIu32 " %s lost before this one",
               event->gap.records, event->gap.records == 1 ? "record was" : "records were");
    decoding->lost += event->gap.records;
    note_loss(decoding, event->offset, event->gap.records > 1);
    np_stream_problem(decoding->stream, event->offset, cause);
}

static void deliver(void *user, const npuprof_event *events, size_t count)
{
    Decoding *decoding = user;
    for (const npuprof_event *event = events; event < events + count; event++) {
        if (event->kind == NPUPROF_EVENT_DAMAGE) {
            count_damage(decoding, event);
        } else if (event->kind == NPUPROF_EVENT_GAP) {
            count_gap(decoding, event);
        } else {
            const char *fault = decoding->visit(event, decoding->user);
            if (fault) {
                decoding->skipped += decoding->record_size;
                note_loss(decoding, event->offset, false);
                np_stream_damage(decoding->stream, event->offset, 1, fault);
            }
        }
    }
}

static void feed(const NpPiece *piece, void *user)
{
    Decoding *decoding = user;
    if (piece->after_gap) {
        decoding->decoder->finish(decoding->state);
        note_loss(decoding, piece->offset, true);
    }
    decoding->decoder->feed(decoding->state, piece->bytes, piece->size);
}

static void decode(const npuprof_stream *format, Decoding decoding)
{
    NpTally *tally = decoding.stream->tally;
    npuprof_decoding ours = {deliver, &decoding, decoding.reader->wide_stream_ids};
    decoding.state = decoding.decoder->open(format, &ours);
    if (!decoding.state) {
        np_stream_problem(decoding.stream, 0, "there is no memory to decode it");
        return;
    }
    np_stream_read(decoding.stream, feed, &decoding);
    decoding.decoder->finish(decoding.state);
    decoding.decoder->close(decoding.state);
    tally->kept =
        (int64_t)((tally->bytes - MIN(decoding.skipped, tally->bytes)) / decoding.record_size);
    /* What the collector dropped leaves gaps too. The rest never reached it. */
    int64_t on_device = MAX(decoding.lost - tally->dropped, 0);
    tally->dropped += on_device;
    if (tally->reported != NP_UNKNOWN_COUNT)
        tally->reported += on_device;
}

NpStream *np_device_decode(NpDeviceReader *reader, npuprof_stream_role role, NpEventVisitor *visit,
                           void *user)
{
    const npuprof_decoder *decoder = np_plugin_decoder(reader->plugin);
    NpStream *last = NULL;
    for (size_t i = 0; i < decoder->stream_count; i++) {
        const npuprof_stream *format = &decoder->streams[i];
        NpStream *stream = np_folder_stream(reader->device->folder, format->name);
        if (format->role != role || !stream || stream->tally->decoded)
            continue;
        last = reader->stream = stream;
        reader->after_loss = false;
        decode(format, (Decoding){reader, stream, MAX(format->record_size, 1), decoder,
                                  .visit = visit, .user = user});
    }
    return last;
}
