#include "analysis/read-ahead.h"

#include "base/parallel.h"

/* The producer sleeps when it is this far ahead, until half of that is taken. */
#define MOST_ITEMS 4

struct NpReadAhead {
    void *(*produce)(void *self);
    void *self;
    GDestroyNotify free_item;
    bool threaded;
    pthread_t thread;

    pthread_mutex_t lock; /* Guards the rest. No other is taken under it. */
    pthread_cond_t changed;
    GQueue items;
    bool ended;
};

static void *run(void *user)
{
    NpReadAhead *ahead = user;
    for (bool ended = false; !ended;) {
        void *item = ahead->produce(ahead->self);
        pthread_mutex_lock(&ahead->lock);
        if (item)
            g_queue_push_tail(&ahead->items, item);
        ahead->ended |= !item;
        pthread_cond_signal(&ahead->changed);
        while (ahead->items.length >= MOST_ITEMS && !ahead->ended)
            pthread_cond_wait(&ahead->changed, &ahead->lock);
        ended = ahead->ended;
        pthread_mutex_unlock(&ahead->lock);
    }
    return NULL;
}

NpReadAhead *np_read_ahead_new(void *(*produce)(void *self), void *self, GDestroyNotify free_item,
                               bool threaded)
{
    NpReadAhead *ahead = g_new(NpReadAhead, 1);
    *ahead = (NpReadAhead){.produce = produce,
                           .self = self,
                           .free_item = free_item,
                           .lock = PTHREAD_MUTEX_INITIALIZER,
                           .changed = PTHREAD_COND_INITIALIZER};
    ahead->threaded = threaded && np_worker_start(&ahead->thread, "npuprof-ahead", run, ahead);
    return ahead;
}

void *np_read_ahead_next(NpReadAhead *ahead)
{
    if (!ahead->threaded) {
        void *item = ahead->ended ? NULL : ahead->produce(ahead->self);
        ahead->ended = !item;
        return item;
    }
    pthread_mutex_lock(&ahead->lock);
    while (ahead->items.length == 0 && !ahead->ended)
        pthread_cond_wait(&ahead->changed, &ahead->lock);
    void *item = g_queue_pop_head(&ahead->items);
    if (ahead->items.length == MOST_ITEMS / 2)
        pthread_cond_signal(&ahead->changed);
    pthread_mutex_unlock(&ahead->lock);
    return item;
}

void np_read_ahead_free(NpReadAhead *ahead)
{
    if (ahead->threaded) {
        pthread_mutex_lock(&ahead->lock);
        ahead->ended = true;
        pthread_cond_signal(&ahead->changed);
        pthread_mutex_unlock(&ahead->lock);
        pthread_join(ahead->thread, NULL);
    }
    g_queue_clear_full(&ahead->items, ahead->free_item);
    g_free(ahead);
}
