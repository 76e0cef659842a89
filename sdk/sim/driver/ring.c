/*
 * A channel's ring, which is overwritten in silence when it is full.
 *
 * It follows src/ascend_hal/dmc/prof/adapt/prof_buff.c in hicann/driver.
 */
#include "channel.h"

void sim_ring_open(SimChannel *channel)
{
    size_t usual = (channel->id == SIM_CHANNEL_AICPU ? 8 << 20 : 4 << 20) - 4096;
    channel->capacity = sim_machine.ring_size ? sim_machine.ring_size : usual;
    channel->ring = g_try_malloc(channel->capacity);
    channel->read_at = channel->unread = 0;
}

void sim_ring_close(SimChannel *channel)
{
    channel->account.discarded += channel->unread;
    channel->unread = 0;
    g_clear_pointer(&channel->ring, g_free);
}

void sim_ring_write(SimChannel *channel, const uint8_t *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        size_t at = (channel->read_at + channel->unread + done) % channel->capacity;
        size_t piece = MIN(size - done, channel->capacity - at);
        memcpy(channel->ring + at, bytes + done, piece);
        done += piece;
    }
    size_t total = channel->unread + size;
    channel->unread = total % channel->capacity;
    channel->account.overwritten += total - channel->unread;
    if (size)
        sim_poll_announce(channel);
}

size_t sim_ring_read(SimChannel *channel, uint8_t *bytes, size_t room)
{
    size_t size = MIN(room, channel->unread);
    size_t before_wrap = MIN(size, channel->capacity - channel->read_at);
    memcpy(bytes, channel->ring + channel->read_at, before_wrap);
    memcpy(bytes + before_wrap, channel->ring, size - before_wrap);
    channel->read_at = (channel->read_at + size) % channel->capacity;
    channel->unread -= size;
    channel->account.read += size;
    return size;
}
