/* Every decoder on damaged streams: what it loses, what it reports, and that cuts do not matter. */
#include "chips.h"
#include "conformance/transcript.h"

enum {
    RECORD_COUNT = 6,
    DAMAGED = 2
};

typedef struct {
    NpDecoderSetup setup;
    size_t record_size;
    GByteArray *bytes;
    GArray *sound; /* The events before any harm. */
} Sample;

static void sample_clear(Sample *sample)
{
    g_byte_array_unref(sample->bytes);
    g_array_unref(sample->sound);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Sample, sample_clear)

static GArray *decode(const Sample *sample)
{
    return np_transcribe(&sample->setup, sample->bytes->data, sample->bytes->len, SIZE_MAX, 1);
}

static Sample make_sample(NpDecoderSetup setup, uint32_t seed)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    Sample sample = {setup, setup.stream->record_size};
    sample.bytes = g_byte_array_new_take(np_make_up_records(&setup, RECORD_COUNT, random),
                                         RECORD_COUNT * sample.record_size);
    sample.sound = decode(&sample);
    return sample;
}

static void insert_zeros(GByteArray *bytes, size_t at, size_t count)
{
    size_t tail = bytes->len - at;
    g_byte_array_set_size(bytes, bytes->len + count);
    memmove(bytes->data + at + count, bytes->data + at, tail);
    memset(bytes->data + at, 0, count);
}

/* The events are the sound ones without those of `lost_record`, and one loss, which is returned. */
static npuprof_event assert_one_loss(const Sample *sample, int lost_record)
{
    g_autoptr(GArray) events = decode(sample);
    npuprof_event loss = {0};
    guint losses = 0;
    guint next = 0;
    for (guint i = 0; i < events->len; i++) {
        NpKeptEvent event = g_array_index(events, NpKeptEvent, i);
        if (np_is_loss(&event.event)) {
            loss = event.event;
            losses++;
            continue;
        }
        next += (int)next == lost_record;
        g_assert_cmpuint(next, <, RECORD_COUNT);
        event.event.offset = next * sample->record_size;
        g_assert_true(
            np_kept_events_equal(&event, &g_array_index(sample->sound, NpKeptEvent, next++)));
    }
    g_assert_cmpuint(next, ==, RECORD_COUNT);
    g_assert_cmpuint(losses, ==, 1);
    return loss;
}

static void assert_damage(const Sample *sample, int lost_record, size_t offset, size_t size)
{
    npuprof_event loss = assert_one_loss(sample, lost_record);
    g_assert_cmpuint(loss.kind, ==, NPUPROF_EVENT_DAMAGE);
    g_assert_cmpuint(loss.offset, ==, offset);
    g_assert_cmpuint(loss.damage.size, ==, size);
}

static void check_misalignment(NpDecoderSetup setup)
{
    /* Frequency records have no mark by which to find them again. */
    if (setup.stream->role == NPUPROF_STREAM_FREQUENCY)
        return;
    size_t size = setup.stream->record_size;
    g_auto(Sample) sample = make_sample(setup, 1);
    g_autofree uint8_t *whole = g_memdup(sample.bytes->data, sample.bytes->len);
    for (size_t count = 1; count < size; count++) {
        for (int harm = 0; harm < 3; harm++) {
            g_byte_array_append(g_byte_array_set_size(sample.bytes, 0), whole, RECORD_COUNT * size);
            if (harm == 0) {
                g_byte_array_remove_range(sample.bytes, 0, count);
                assert_damage(&sample, 0, 0, size - count);
            } else if (harm == 1) {
                g_byte_array_remove_range(sample.bytes, (DAMAGED + 1) * size - count, count);
                assert_damage(&sample, DAMAGED, DAMAGED * size, size - count);
            } else {
                insert_zeros(sample.bytes, DAMAGED * size, 3 * count);
                assert_damage(&sample, -1, DAMAGED * size, 3 * count);
            }
        }
    }
}

static void check_gap(NpDecoderSetup setup)
{
    if (setup.stream->role != NPUPROF_STREAM_TASK_LOG &&
        setup.stream->role != NPUPROF_STREAM_COUNTERS)
        return;
    if (g_str_equal(setup.stream->name, "ts_track.data")) /* Its records are not numbered. */
        return;
    size_t size = setup.stream->record_size;
    for (uint32_t missing = 1; missing < 16; missing++) {
        g_auto(Sample) sample = make_sample(setup, missing);
        for (uint32_t i = 0; i < RECORD_COUNT; i++)
            setup.decoder->stamp(setup.stream, 13 + i + (i >= DAMAGED ? missing : 0),
                                 sample.bytes->data + i * size);
        npuprof_event loss = assert_one_loss(&sample, -1);
        g_assert_cmpuint(loss.kind, ==, NPUPROF_EVENT_GAP);
        g_assert_cmpuint(loss.offset, ==, DAMAGED * size);
        g_assert_cmpuint(loss.gap.records, ==, missing);
    }
}

static void harm_at_random(GByteArray *bytes, size_t record_size)
{
    size_t at = g_test_rand_int_range(0, bytes->len);
    size_t count = g_test_rand_int_range(1, MIN(record_size, bytes->len - at) + 1);
    switch (g_test_rand_int_range(0, 4)) {
    case 0:
        g_byte_array_remove_range(bytes, at, count);
        break;
    case 1:
        insert_zeros(bytes, at, count);
        break;
    case 2: /* Plants the start of a record where none is. */
        memmove(bytes->data + at, bytes->data, count);
        break;
    default:
        while (count--)
            bytes->data[at + count] = g_test_rand_int();
    }
}

static void check_random_harm(NpDecoderSetup setup)
{
    const int rounds = setup.stream->role == NPUPROF_STREAM_FREQUENCY ? 1 : 8;
    for (int round = 0; round < rounds; round++) {
        setup.live = g_test_rand_bit();
        setup.wide_stream_ids = g_test_rand_bit();
        g_auto(Sample) sample = make_sample(setup, g_test_rand_int());
        for (int harms = g_test_rand_int_range(0, 4); harms > 0; harms--)
            harm_at_random(sample.bytes, sample.record_size);
        g_autoptr(GArray) whole = decode(&sample);
        for (size_t split = 0; split <= sample.bytes->len; split++) {
            size_t piece = g_test_rand_int_range(1, sample.bytes->len + 1);
            g_autoptr(GArray) cut =
                np_transcribe(&setup, sample.bytes->data, sample.bytes->len, split, piece);
            g_assert_true(np_transcripts_equal(whole, cut));
        }
    }
}

static void count_events(void *total, G_GNUC_UNUSED const npuprof_event *events, size_t count)
{
    *(size_t *)total += count;
}

/* A running channel's last record does not wait for one more, and finish forgets the sequence. */
static void check_live(NpDecoderSetup setup)
{
    g_auto(Sample) sample = make_sample(setup, 1);
    size_t delivered = 0;
    const npuprof_decoding decoding = {count_events, &delivered, .live = true};
    void *state = setup.decoder->open(setup.stream, &decoding);
    for (size_t run = 1; run <= 2; run++) {
        setup.decoder->feed(state, sample.bytes->data, sample.bytes->len);
        g_assert_cmpuint(delivered, ==, run * sample.sound->len);
        setup.decoder->finish(state);
    }
    setup.decoder->close(state);
}

typedef struct {
    const char *path;
    void (*check)(NpDecoderSetup setup);
} Property;

static void test_every_stream(const void *property)
{
    for (const char *const *chip = chip_names; *chip; chip++) {
        const npuprof_decoder *decoder = np_plugin_decoder(chip_plugin(*chip));
        for (size_t i = 0; i < decoder->stream_count; i++) {
            g_test_message("%s %s", *chip, decoder->streams[i].name);
            ((const Property *)property)->check((NpDecoderSetup){decoder, &decoder->streams[i]});
        }
    }
}

int main(int argc, char **argv)
{
    static const Property properties[] = {
        {"/resync/misalignment-costs-one-record", check_misalignment},
        {"/resync/sequence-gaps", check_gap},
        {"/resync/cuts-do-not-matter", check_random_harm},
        {"/resync/live", check_live},
    };
    test_init(&argc, &argv);
    for (size_t i = 0; i < G_N_ELEMENTS(properties); i++)
        g_test_add_data_func(properties[i].path, &properties[i], test_every_stream);
    return g_test_run();
}
