/* Plays a device's streams through the simulated driver's channels. */
#include "player.h"

#include "capture/read/stream.h"

#include <npuprof/sim/control.h>

/* The vendor's streams. One may come from either of two channels. */
static const struct {
    const char *stream;
    uint8_t channels[2];
} sources[] = {
    {"hbm.data", {1}},
    {"pcie.data", {3}},
    {"nic.data", {4}},
    {"ddr.data", {7}},
    {"llc.data", {8}},
    {"hccs.data", {9}},
    {"aicore.data", {43}},
    {"ts_track.data", {44}},
    {"hwts.data", {45}},
    {"training_trace.data", {46}},
    {"l2_cache.data", {47}},
    {"hwts.aiv_data", {48}},
    {"ts_track.aiv_data", {49}},
    {"stars_soc.data", {50}},
    {"stars_soc_profile.data", {52}},
    {"ffts_profile.data", {53, 54}},
    {"aiVectorCore.data", {85}},
    {"roce.data", {129}},
    {"npu_mem.app", {130}},
    {"npu_mem.data", {131}},
    {"lpmFreqConv.data", {132}},
    {"lpmInfoConv.data", {132}},
    {"socpmu.data", {134}},
    {"npu_module_mem.data", {142}},
    {"aicpu.data", {143}},
};

typedef struct {
    NpStream *stream;
    uint32_t channel;
    bool stalled;
} Feed;

static void feed_piece(const NpPiece *piece, void *user)
{
    Feed *feed = user;
    if (feed->stalled)
        return;
    /* Slow readers get several times the patience of a job, since nothing else is waiting. */
    for (int tries = 0; tries < 10; tries++)
        if (npuprof_sim_wait_for_readers() &&
            npuprof_sim_channel_produce(feed->stream->folder->device, feed->channel, piece->bytes,
                                        piece->size))
            return;
    feed->stalled = true;
    np_stream_problem(feed->stream, piece->offset, "nothing reads its channel any more");
}

void sim_offer_streams(const NpFolder *device)
{
    for (size_t i = 0; i < G_N_ELEMENTS(sources); i++)
        if (np_folder_stream(device, sources[i].stream))
            sim_device_offer_channel(device->device, sources[i].channels[0]);
}

/* Does nothing for a stream that has been played, as one with two roles is listed twice. */
static void play_stream(const NpFolder *device, const char *name, uint32_t channel,
                        GHashTable *played)
{
    Feed feed = {np_folder_stream(device, name), channel};
    if (feed.stream && npuprof_sim_channel_is_on(device->device, channel) &&
        g_hash_table_add(played, feed.stream))
        np_stream_read(feed.stream, feed_piece, &feed);
}

void sim_play_device(const NpFolder *device, const npuprof_decoder *decoder)
{
    g_autoptr(GHashTable) played = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(sources); i++) {
        const uint8_t *channels = sources[i].channels;
        play_stream(device, sources[i].stream,
                    channels[!npuprof_sim_channel_is_on(device->device, channels[0])], played);
    }
    for (size_t i = 0; decoder && i < decoder->stream_count; i++)
        play_stream(device, decoder->streams[i].name, decoder->streams[i].channel, played);
}
