#include "analysis/device/event-queue.h"

#include "base/sort.h"

/* An event finds its place unless this many later ones came before it in the file. */
#define LOOKAHEAD 1024
#define FEED_BYTES 16384

struct NpEventQueue {
    NpEventCursor *cursor;
    NpEventConverter *convert; /* NULL for NpTimedEvent of one kind. */
    npuprof_event_kind kind;
    size_t item_size;
    GArray *events; /* The events in order of time. */
    guint next;
};

static int64_t *item_at(const NpEventQueue *queue, guint place)
{
    return (int64_t *)(queue->events->data + place * queue->item_size);
}

/* The queue of a stream that is not quiet also finds the damage in the events that others take. */
static const char *add_event(const npuprof_event *event, void *user)
{
    NpEventQueue *queue = user;
    const NpDeviceInput *input = queue->cursor->input;
    int64_t time_ns, end_ns;
    if (!queue->convert && event->kind != queue->kind && event->kind < NPUPROF_EVENT_COLLECTIVE)
        return NULL;
    if (!np_device_input_time(input, event->tick, &time_ns) ||
        (event->kind == NPUPROF_EVENT_AICPU_KERNEL &&
         (!np_device_input_time(input, event->aicpu.end_tick, &end_ns) || end_ns < time_ns)))
        return NP_BAD_TIME;
    if (queue->convert) {
        guint count = queue->events->len;
        g_array_set_size(queue->events, count + 1);
        *item_at(queue, count) = time_ns;
        if (!queue->convert(input, event, item_at(queue, count)))
            g_array_set_size(queue->events, count);
    } else if (event->kind == queue->kind) {
        g_array_append_vals(queue->events, &(NpTimedEvent){time_ns, *event}, 1);
    }
    return NULL;
}

NpEventQueue *np_event_queue_new_of(const NpDeviceInput *input, const NpPass *pass,
                                    npuprof_stream_role role, size_t item_size,
                                    NpEventConverter *convert)
{
    NpEventQueue *queue = g_new(NpEventQueue, 1);
    *queue = (NpEventQueue){.cursor = np_event_cursor_new(input, pass, role, add_event, queue),
                            .convert = convert,
                            .item_size = item_size,
                            .events = g_array_new(FALSE, FALSE, (guint)item_size)};
    return queue;
}

NpEventQueue *np_event_queue_new(const NpDeviceInput *input, const NpPass *pass,
                                 npuprof_stream_role role, npuprof_event_kind kind)
{
    NpEventQueue *queue = np_event_queue_new_of(input, pass, role, sizeof(NpTimedEvent), NULL);
    queue->kind = kind;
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

const void *np_event_queue_take(NpEventQueue *queue, int64_t before_ns)
{
    refill(queue);
    if (queue->next == queue->events->len)
        return NULL;
    return *item_at(queue, queue->next) < before_ns ? item_at(queue, queue->next++) : NULL;
}

int64_t np_event_queue_horizon(NpEventQueue *queue)
{
    refill(queue);
    guint last = queue->next + LOOKAHEAD;
    return last < queue->events->len ? *item_at(queue, last) + 1 : NP_END_OF_TIME;
}
