/* A queue of bytes that grows as needed, up to a limit. Start it zeroed. It has no lock. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    char *bytes;
    size_t capacity; /* A power of two. */
    size_t head;
    size_t size;
} NpFifo;

/* Appends all of the bytes; or none, if the queue would pass `limit` or there is no memory. */
bool np_fifo_push(NpFifo *fifo, const void *bytes, size_t size, size_t limit);

/* Copy and remove bytes at the front. `size` must not exceed fifo->size. */
void np_fifo_peek(const NpFifo *fifo, void *bytes, size_t size);
void np_fifo_drop(NpFifo *fifo, size_t size);

/* Peeks and drops, unless there are fewer than `size` bytes. */
bool np_fifo_pop(NpFifo *fifo, void *bytes, size_t size);

/* Replaces the first `size` bytes. */
void np_fifo_rewrite(NpFifo *fifo, const void *bytes, size_t size);

void np_fifo_clear(NpFifo *fifo);
