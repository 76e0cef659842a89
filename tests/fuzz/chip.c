/* The plugin named PLUGIN: its decoder of each stream, and its reader of each table. */
#include "conformance/transcript.h"
#include "fuzz/table-reader.h"
#include "fuzz/target.h"
#include "plugin/registry.h"
#include "streams/made-up.h"

#include <fnmatch.h>
#include <npuprof/plugin.h>

/* The stream's bytes follow. */
typedef struct {
    uint8_t stream; /* The decoder's streams come first, then the readers'. */
    uint8_t options;
    uint8_t first_piece;
    uint8_t later_pieces; /* Less one. */
} Header;

enum {
    WIDE_STREAM_IDS = 1 << 0,
    LIVE = 1 << 1,
    SEED_RECORDS = 6
};

static const npuprof_decoder *decoder;
static GPtrArray *readers; /* Of streams: the chip's and the modules'. */

static void add_readers(const NpPlugin *plugin)
{
    const npuprof_table_ops *tables = np_plugin_descriptor(plugin)->tables;
    for (size_t i = 0; tables && tables->readers[i]; i++)
        if (tables->readers[i]->stream)
            g_ptr_array_add(readers, (void *)tables->readers[i]);
}

void fuzz_set_up(void)
{
    g_autoptr(NpRegistry) registry = np_registry_new(NULL);
    g_autoptr(GError) error = NULL;
    const NpPlugin *plugin = np_registry_find_soc(registry, NULL, NP_NO_CHIP_ID, PLUGIN, &error);
    g_assert_no_error(error);
    decoder = np_plugin_decoder(plugin);
    readers = g_ptr_array_new();
    add_readers(plugin);
    for (NpPlugin *const *module = np_registry_modules(registry); *module; module++) {
        g_assert_true(np_plugin_load(*module, NULL));
        add_readers(*module);
    }
}

static size_t stream_count(void)
{
    return decoder->stream_count + readers->len;
}

static NpDecoderSetup setup_of(Header header)
{
    return (NpDecoderSetup){decoder, &decoder->streams[header.stream],
                            header.options & WIDE_STREAM_IDS, header.options & LIVE};
}

/* Empty where no samples are made up for the reader. */
static GString *seed_of(const npuprof_reader *reader)
{
    for (const MadeUpStream *stream = made_up_streams; stream->name; stream++)
        if (fnmatch(reader->stream, stream->name, 0) == 0 &&
            (!stream->counter_slots || stream->counter_slots == decoder->traits->counter_slots))
            return made_up_bytes(stream, 3);
    return g_string_new(NULL);
}

void fuzz_make_seeds(GPtrArray *seeds)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    Header header = {.first_piece = 7, .later_pieces = 100};
    for (; header.stream < decoder->stream_count; header.stream++) {
        for (header.options = 0; header.options <= (WIDE_STREAM_IDS | LIVE); header.options++) {
            const NpDecoderSetup setup = setup_of(header);
            g_autofree uint8_t *records = np_make_up_records(&setup, SEED_RECORDS, random);
            g_assert_nonnull(records);
            fuzz_add_seed(seeds, &header, sizeof header, records,
                          SEED_RECORDS * setup.stream->record_size);
        }
    }
    for (header.first_piece = 0; header.stream < stream_count(); header.stream++) {
        const npuprof_reader *reader = readers->pdata[header.stream - decoder->stream_count];
        g_autoptr(GString) bytes = seed_of(reader);
        fuzz_add_seed(seeds, &header, sizeof header, bytes->str, bytes->len);
    }
}

static void check_event(const npuprof_event *event, size_t size)
{
    g_assert_cmpuint(event->offset, <, size);
    switch (event->kind) {
    case NPUPROF_EVENT_TASK_START:
    case NPUPROF_EVENT_TASK_END:
        g_assert_cmpuint(strlen(event->edge.type_name), >, 0);
        break;
    case NPUPROF_EVENT_TASK_COUNTERS:
    case NPUPROF_EVENT_BLOCK_COUNTERS:
        g_assert_cmpuint(event->counters.side, <, NPUPROF_SIDE_COUNT);
        break;
    case NPUPROF_EVENT_DAMAGE:
        g_assert_cmpuint(event->damage.size, >, 0);
        g_assert_cmpuint(event->damage.size, <=, size - event->offset);
        g_assert_cmpuint(strlen(event->damage.reason), >, 0);
        break;
    default:
        break;
    }
}

static gboolean decode(Header header, const uint8_t *bytes, size_t size)
{
    const NpDecoderSetup setup = setup_of(header);
    g_autoptr(GArray) whole = np_transcribe(&setup, bytes, size, size, size);
    g_autoptr(GArray) cut =
        np_transcribe(&setup, bytes, size, header.first_piece, header.later_pieces + 1);
    g_assert_true(np_transcripts_equal(whole, cut));

    gboolean sound = whole->len > 0;
    uint64_t offset = 0;
    for (guint i = 0; i < whole->len; i++) {
        const npuprof_event *event = &g_array_index(whole, NpKeptEvent, i).event;
        g_assert_cmpuint(event->offset, >=, offset);
        offset = event->offset;
        check_event(event, size);
        sound = sound && !np_is_loss(event);
    }
    return sound;
}

gboolean fuzz_one(const uint8_t *input, size_t size)
{
    Header header;
    if (size < sizeof header)
        return FALSE;
    memcpy(&header, input, sizeof header);
    header.stream %= stream_count();
    if (header.stream < decoder->stream_count)
        return decode(header, input + sizeof header, size - sizeof header);
    return run_table_reader(readers->pdata[header.stream - decoder->stream_count], header.options,
                            header.first_piece, input + sizeof header, size - sizeof header);
}
