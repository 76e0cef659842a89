#include "analysis/device/event-queue.h"

#include "analysis/sort.h"

/* An event finds its place unless so many later ones came before it in the file. */
#define LOOKAHEAD 1024
#define FEED_BYTES 16384

struct NpEventQueue {
    NpEventCursor *cursor;
    npuprof_event_kind kind;
    GArray *events; /* NpTimedEvent, by time. */
    guint next;
};

static const char *add_event(const npuprof_event *event, void *user)
{
    NpEventQueue *queue = user;
    const NpDeviceInput *input = queue->cursor->input;
    NpTimedEvent timed = {.event = *event};
    int64_t end_ns;
    if (event->kind != queue->kind)
        return NULL;
    if (!np_device_input_time(input, event->tick, &timed.time_ns) ||
        (event->kind == NPUPROF_EVENT_AICPU_KERNEL &&
         (!np_device_input_time(input, event->aicpu.end_tick, &end_ns) || end_ns < timed.time_ns)))
        return NP_BAD_TIME;
    g_array_append_val(queue->events, timed);
    return NULL;
}

NpEventQueue *np_event_queue_new(const NpDeviceInput *input, const NpPass *pass,
                                 npuprof_stream_role role, npuprof_event_kind kind)
{
    NpEventQueue *queue = g_new(NpEventQueue, 1);
    *queue = (NpEventQueue){np_event_cursor_new(input, pass, role, add_event, queue), kind,
                            g_array_new(FALSE, FALSE, sizeof(NpTimedEvent))};
    return queue;
}

void np_event_queue_free(NpEventQueue *queue)
{
    np_event_cursor_free(queue->cursor);
    g_array_unref(queue->events);
    g_free(queue);
}

static void refill(NpEventQueue *queue)
{
    if (queue->events->len - queue->next > LOOKAHEAD || queue->cursor->ended)
        return;
    if (queue->next > 0)
        g_array_remove_range(queue->events, 0, queue->next);
    queue->next = 0;
    while (queue->events->len < 2 * LOOKAHEAD && np_event_cursor_feed(queue->cursor, FEED_BYTES))
        ;
    np_sort_array(queue->events, np_is_earlier);
}

const NpTimedEvent *np_event_queue_take(NpEventQueue *queue, int64_t before_ns)
{
    refill(queue);
    if (queue->next == queue->events->len)
        return NULL;
    const NpTimedEvent *next = &g_array_index(queue->events, NpTimedEvent, queue->next);
    if (next->time_ns >= before_ns)
        return NULL;
    queue->next++;
    return next;
}

int64_t np_event_queue_horizon(NpEventQueue *queue)
{
    refill(queue);
    guint last = queue->next + LOOKAHEAD;
    return last < queue->events->len ? g_array_index(queue->events, NpTimedEvent, last).time_ns + 1
                                     : NP_END_OF_TIME;
}
