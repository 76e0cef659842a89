/* The events of one kind in the order of their times, for streams that are nearly in that order. */
#pragma once

#include "analysis/device/events.h"

typedef struct {
    int64_t time_ns;
    npuprof_event event;
} NpTimedEvent;

typedef struct NpEventQueue NpEventQueue;

NpEventQueue *np_event_queue_new(const NpDeviceInput *input, const NpPass *pass,
                                 npuprof_stream_role role, npuprof_event_kind kind);

/*
 * Fills in a queue item from an event, except the int64_t time that the item begins with. False
 * leaves the event out.
 */
typedef bool NpEventConverter(const NpDeviceInput *input, const npuprof_event *event, void *item);

/* A queue of the items that `convert` makes, in place of NpTimedEvent. */
NpEventQueue *np_event_queue_new_of(const NpDeviceInput *input, const NpPass *pass,
                                    npuprof_stream_role role, size_t item_size,
                                    NpEventConverter *convert);
void np_event_queue_free(NpEventQueue *queue);

/* Takes the next event if it is before that time; else NULL. Valid until the queue's next use. */
const void *np_event_queue_take(NpEventQueue *queue, int64_t before_ns);

/* A time before which there are some events, but not many; or NP_END_OF_TIME. */
int64_t np_event_queue_horizon(NpEventQueue *queue);
