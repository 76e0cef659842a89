/*
 * Finished records wait here for the client's buffers. The client is called by one thread at a
 * time, under no lock: by the delivery's own, or by one that flushes. Any thread.
 */
#pragma once

#include "live/activity/activity.h"

/* Brings in all that has been recorded. */
typedef void (*NpGather)(void);

/* False, with errno, if there is no thread. Stopping does not wait for a callback. */
bool np_delivery_start(NpGather gather);
void np_delivery_stop(void);

void np_delivery_set_client(msptiBuffersCallbackRequestFunc request,
                            msptiBuffersCallbackCompleteFunc complete);

/* While it is detached, only a flush that the client asks for calls it. It does not wait. */
void np_delivery_detach(bool detached);

/* Whole records. It never waits: what passes the bound is counted as lost. */
void np_delivery_add(const char *records, size_t size);
void np_delivery_lose(uint64_t count);

/*
 * Gathers, and delivers as far as the client gives buffers. False after `patience_ns` in which a
 * callback on another thread showed no progress. Inside a callback it only asks for a flush.
 * Unless the client `invited` it, it calls none that is detached, or whose Python has ended.
 */
bool np_delivery_flush(NpGather gather, int64_t patience_ns, bool invited);

/* The records that a registered client has yet to get. */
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
