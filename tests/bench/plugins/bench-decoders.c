/* Each chip's decoder, fed from memory in pieces that cut records, as a file's reader does. */
#include "bench/bench.h"
#include "conformance/transcript.h"
#include "plugin/registry.h"

enum {
    CYCLE_RECORDS = 256, /* A multiple of every sequence counter's range. */
    BUFFER_BYTES = 32 << 20,
    PIECE_BYTES = 65521,
    ROUNDS = 7,
};

static void count_sound_events(void *total, const npuprof_event *events, size_t count)
{
    size_t sound = 0;
    for (size_t i = 0; i < count; i++)
        sound += !np_is_loss(&events[i]);
    *(size_t *)total += sound;
}

/* Returns the seconds taken. */
static double decode(const NpDecoderSetup *setup, const GByteArray *bytes, size_t *events)
{
    const npuprof_decoding decoding = {count_sound_events, events};
    int64_t start = bench_thread_cpu_ns();
    void *state = setup->decoder->open(setup->stream, &decoding);
    for (size_t done = 0; done < bytes->len; done += PIECE_BYTES)
        setup->decoder->feed(state, bytes->data + done, MIN(PIECE_BYTES, bytes->len - done));
    setup->decoder->finish(state);
    setup->decoder->close(state);
    return (bench_thread_cpu_ns() - start) / 1e9;
}

static double median_seconds(const NpDecoderSetup *setup, const GByteArray *bytes,
                             size_t expected_events)
{
    double seconds[ROUNDS];
    for (size_t round = 0; round < ROUNDS; round++) {
        size_t events = 0;
        seconds[round] = decode(setup, bytes, &events);
        g_assert_cmpuint(events, ==, expected_events);
    }
    return bench_median(seconds, ROUNDS);
}

static void measure(const char *chip, const NpDecoderSetup *setup)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autofree uint8_t *cycle = np_make_up_records(setup, CYCLE_RECORDS, random);
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    size_t records = 0;
    for (; bytes->len < BUFFER_BYTES; records += CYCLE_RECORDS)
        g_byte_array_append(bytes, cycle, CYCLE_RECORDS * setup->stream->record_size);
    double sound = median_seconds(setup, bytes, records);
    memset(bytes->data, 0, bytes->len);
    double zeros = median_seconds(setup, bytes, 0);

    g_autofree char *name = g_strdup_printf("%s %s", chip, setup->stream->name);
    bench_result(name, records / sound / 1e6, "M records/s", "%.1f GB/s; %.1f GB/s through damage",
                 bytes->len / sound / 1e9, bytes->len / zeros / 1e9);
}

int main(int argc, char **argv)
{
    bench_init(&argc, &argv);
    bench_heading("Decoders, on one thread");
    g_autoptr(NpRegistry) registry = np_registry_new(NULL);
    for (NpPlugin *const *plugin = np_registry_all(registry); *plugin; plugin++) {
        if (np_plugin_kind(*plugin) != NP_PLUGIN_SOC || !np_plugin_load(*plugin, NULL))
            continue;
        const npuprof_decoder *decoder = np_plugin_decoder(*plugin);
        unsigned roles_done = 1U << NPUPROF_STREAM_FREQUENCY | 1U << NPUPROF_STREAM_AICPU;
        for (size_t i = 0; i < decoder->stream_count; i++) {
            const npuprof_stream *stream = &decoder->streams[i];
            if (!(roles_done & 1U << stream->role))
                measure(np_plugin_name(*plugin), &(NpDecoderSetup){decoder, stream});
            roles_done |= 1U << stream->role;
        }
    }
    return 0;
}
