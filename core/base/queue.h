/* Hands buffers between threads. Not a GAsyncQueue, whose lock the thread sanitizer cannot see. */
#pragma once

#include <glib.h>
#include <pthread.h>
#include <stdbool.h>

/* All zeros is an empty queue, as glibc's initialisers are. Pop what is left before freeing it. */
typedef struct {
    pthread_mutex_t lock; /* Guards `items`. No other lock is taken under it. */
    pthread_cond_t added;
    GQueue items;
} NpQueue;

static inline void np_queue_push(NpQueue *queue, void *item)
{
    /* The link is not from GLib's slice allocator, whose locks the thread sanitizer cannot see. */
    GList *link = g_new0(GList, 1);
    link->data = item;
    pthread_mutex_lock(&queue->lock);
    g_queue_push_tail_link(&queue->items, link);
    pthread_cond_signal(&queue->added);
    pthread_mutex_unlock(&queue->lock);
}

/* The oldest item. If there is none, waits for one or gives NULL. */
static inline void *np_queue_pop(NpQueue *queue, bool wait)
{
    pthread_mutex_lock(&queue->lock);
    while (wait && queue->items.length == 0)
        pthread_cond_wait(&queue->added, &queue->lock);
    g_autofree GList *link = g_queue_pop_head_link(&queue->items);
    pthread_mutex_unlock(&queue->lock);
    return link ? link->data : NULL;
}
