#include "collect/pump.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/guest.h"
#include "collect/device-names.h"
#include "collect/pool.h"
#include "collect/system-sampler.h"
#include "driver/driver.h"

enum {
    RECORD_SIZE_MAX = 4096, /* Larger records are handed over piece by piece, as they come. */
    READ_SIZE_MIN = 2 * RECORD_SIZE_MAX,
    RING_SIZE_MAX = 8 << 20, /* The largest ring that the driver has. */
    FAIR_SHARE = 512 << 10,
    POLL_SECONDS = 1, /* The shortest that the driver honours. */
};

typedef struct {
    uint32_t device, channel;
    NpAudience audience;
    uint32_t record_size;
    bool carries_names;
    bool carries_files; /* Its records are the system sampler's packets. */
    NpPumpCounts counts;
    char carried[];
} Source;

/* Guards the sources and the lane. Taken after channel.c's lock, and before the names' and the
 * pool's. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Source *sources[PROF_DEVICE_MAX][PROF_CHANNEL_MAX];
static GPtrArray *running; /* Owns the sources. */
static NpLane lane;

static pthread_t thread;
static atomic_bool stopping; /* A flag only: the join orders the rest. */

static bool find_room(size_t size)
{
    return np_lane_has_room(&lane, size) || np_pool_refill(&lane, NP_CHUNK_DEVICE) == NP_REFILLED;
}

/* A damaged packet goes whole, and without a name. */
static void record_file_pieces(const Source *source, const uint8_t *packets, size_t size)
{
    _Alignas(NpFilePiece) char room[sizeof(NpFilePiece) + NP_SAMPLER_PACKET_SIZE];
    NpFilePiece *piece = (NpFilePiece *)room;
    for (const uint8_t *packet = packets; packet < packets + size;
         packet += NP_SAMPLER_PACKET_SIZE) {
        *piece = (NpFilePiece){source->device, source->channel};
        int length = np_system_sampler_unpack(packet, piece);
        if (length < 0)
            memcpy(piece->bytes, packet, length = NP_SAMPLER_PACKET_SIZE);
        NpEntry header = {sizeof *piece + length, NP_ENTRY_FILE_PIECE, false, source->audience};
        if (find_room(header.size))
            np_lane_append(&lane, header, piece);
        else
            np_pool_drop(&header, piece);
    }
}

/* Reads straight into the pool, so that data is safe from a crash once it has left the driver. */
static size_t read_once(Source *source)
{
    static _Alignas(NpStreamData) char spill[NP_PAYLOAD_MAX];
    bool has_room = !source->carries_files && find_room(READ_SIZE_MIN);
    NpStreamData *data = (NpStreamData *)(has_room ? lane.cursor + sizeof(NpEntry) : spill);
    size_t capacity = (has_room ? lane.limit : spill + sizeof spill) - (char *)data->bytes;

    uint32_t carried = source->counts.torn;
    int result = np_driver(NULL)->prof_channel_read(
        source->device, source->channel, (char *)data->bytes + carried, capacity - carried);
    if (result < 0 && result != PROF_STOPPED_ALREADY && !source->counts.read_error)
        source->counts.read_error = result;
    if (result <= 0)
        return 0;

    memcpy(data->bytes, source->carried, carried);
    uint32_t size = carried + result;
    source->counts.bytes += result;
    source->counts.torn = size % source->record_size;
    size -= source->counts.torn;
    memcpy(source->carried, data->bytes + size, source->counts.torn);
    if (source->carries_names)
        size = np_take_device_names(data->bytes, size);
    if (source->carries_files) {
        record_file_pieces(source, data->bytes, size);
        return result;
    }

    data->device = source->device;
    data->channel = source->channel;
    NpEntry header = {sizeof *data + size, NP_ENTRY_STREAM, false, source->audience};
    if (size > 0 && has_room)
        np_lane_commit(&lane, header);
    else if (size > 0)
        np_pool_drop(&header, data);
    return result;
}

static size_t read_channel(uint32_t device, uint32_t channel)
{
    if (device >= PROF_DEVICE_MAX || channel >= PROF_CHANNEL_MAX)
        return 0;
    pthread_mutex_lock(&lock);
    Source *source = sources[device][channel];
    size_t size = source ? read_once(source) : 0;
    pthread_mutex_unlock(&lock);
    return size;
}

static size_t read_every_channel(void)
{
    size_t total = 0;
    pthread_mutex_lock(&lock);
    for (guint i = 0; running && i < running->len; i++)
        total += read_once(running->pdata[i]);
    pthread_mutex_unlock(&lock);
    return total;
}

/*
 * The poll is edge-triggered, so what it announces must be read until it is empty. A channel that
 * takes long to empty is read in turns with all the others, so that none overflows meanwhile.
 */
static void read_announced(const struct prof_poll_info *ready, int count)
{
    size_t total = 0;
    for (int i = 0; i < count; i++)
        for (size_t size = 1; size > 0 && total < FAIR_SHARE; total += size)
            size = read_channel(ready[i].device_id, ready[i].channel_id);
    if (total >= FAIR_SHARE)
        while (read_every_channel() > 0)
            continue;
}

static void *run(void *unused G_GNUC_UNUSED)
{
    const NpDriver *driver = np_driver(NULL);
    while (!stopping) {
        struct prof_poll_info ready[PROF_CHANNEL_MAX];
        int count = driver->prof_channel_poll(ready, G_N_ELEMENTS(ready), POLL_SECONDS);
        read_announced(ready, count);
        /* A failed poll returns at once, as it does before the first start and after the last stop.
         */
        if (count < 0 && read_every_channel() == 0 && !stopping)
            g_usleep(1000);
    }
    return NULL;
}

gboolean np_pump_start(GError **error)
{
    stopping = false;
    return np_thread_start(&thread, "npuprof-pump", run, NULL) ||
           np_fail_errno(error, "cannot start a thread to read the device");
}

void np_pump_stop(void)
{
    stopping = true;
    pthread_join(thread, NULL);
    np_pool_seal(&lane);
}

gboolean np_pump_add(uint32_t device, const npuprof_channel *channel)
{
    uint32_t record_size =
        channel->record_size <= RECORD_SIZE_MAX ? MAX(channel->record_size, 1) : 1;
    bool carries_files = channel->flags & NPUPROF_CHANNEL_SYSTEM_SAMPLER;
    if (carries_files)
        record_size = NP_SAMPLER_PACKET_SIZE;
    Source *source = g_try_malloc0(sizeof *source + record_size);
    if (!source)
        return FALSE;
    *source = (Source){.device = device,
                       .channel = channel->id,
                       .record_size = record_size,
                       .carries_names = np_channel_carries_names(channel),
                       .carries_files = carries_files};
    pthread_mutex_lock(&lock);
    sources[device][channel->id] = source;
    running = running ?: g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(running, source);
    pthread_mutex_unlock(&lock);
    return TRUE;
}

void np_pump_set_audience(uint32_t device, uint32_t channel, NpAudience audience)
{
    pthread_mutex_lock(&lock);
    sources[device][channel]->audience = audience;
    pthread_mutex_unlock(&lock);
}

NpPumpCounts np_pump_drain(uint32_t device, uint32_t channel)
{
    for (size_t total = 0, size = 1; size > 0 && total < RING_SIZE_MAX; total += size)
        size = read_channel(device, channel);
    pthread_mutex_lock(&lock);
    NpPumpCounts counts = sources[device][channel]->counts;
    pthread_mutex_unlock(&lock);
    return counts;
}

void np_pump_remove(uint32_t device, uint32_t channel)
{
    pthread_mutex_lock(&lock);
    g_ptr_array_remove_fast(running, g_steal_pointer(&sources[device][channel]));
    pthread_mutex_unlock(&lock);
}
