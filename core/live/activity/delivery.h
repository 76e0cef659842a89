/*
 * Finished records wait here for the client's buffers. The client is called by one thread at a
 * time, under no lock: by the delivery's own, or by one that flushes. Any thread.
 */
#pragma once

#include "live/activity/activity.h"

/* A callback that brings all that has been recorded into the delivery. */
typedef void (*NpGather)(void);

/* Starts the delivery's thread, or gives false with errno. Stopping waits for no callback. */
bool np_delivery_start(NpGather gather);
void np_delivery_stop(void);

void np_delivery_set_client(msptiBuffersCallbackRequestFunc request,
                            msptiBuffersCallbackCompleteFunc complete);

/* A detached client is called only by the flushes that it asks for. This call does not wait. */
void np_delivery_detach(bool detached);

/* Queues whole records. It never waits: those beyond the queue's limit are counted as lost. */
void np_delivery_add(const char *records, size_t size);
void np_delivery_lose(uint64_t count);

/*
 * Gathers, and delivers as far as the client gives buffers. False after `patience_ns` in which a
 * callback on another thread showed no progress. Inside a callback it only asks for a flush.
 * Unless the client `invited` it, it calls none that is detached, or whose Python has ended.
 */
bool np_delivery_flush(NpGather gather, int64_t patience_ns, bool invited);

/* How many records a registered client has yet to get. */
uint64_t np_delivery_count_waiting(void);

void np_delivery_wait_for_room(void);

static inline void np_delivery_throttle(void)
{
    if (__builtin_expect(atomic_load_explicit(&np_activity_gate.congested, memory_order_relaxed),
                         0))
        np_delivery_wait_for_room();
}

/* In a child that was forked while no thread of ours ran: forgets the parent's records. */
void np_delivery_reset_after_fork(void);
