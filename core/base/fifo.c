#include "base/fifo.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#define FIRST_CAPACITY 1024
#define KEPT_CAPACITY ((size_t)4 << 20) /* A larger queue is freed when it runs empty. */

static bool grow(NpFifo *fifo, size_t needed)
{
    size_t capacity = MAX(fifo->capacity, FIRST_CAPACITY);
    while (capacity < needed)
        capacity *= 2;
    char *bytes = realloc(fifo->bytes, capacity);
    if (!bytes)
        return false;
    size_t end = fifo->head + fifo->size;
    if (end > fifo->capacity)
        memcpy(bytes + fifo->capacity, bytes, end - fifo->capacity);
    fifo->bytes = bytes;
    fifo->capacity = capacity;
    return true;
}

static void store(NpFifo *fifo, size_t place, const void *bytes, size_t size)
{
    size_t first = MIN(size, fifo->capacity - place);
    memcpy(fifo->bytes + place, bytes, first);
    if (first < size)
        memcpy(fifo->bytes, (const char *)bytes + first, size - first);
}

bool np_fifo_push(NpFifo *fifo, const void *bytes, size_t size, size_t limit)
{
    size_t needed = fifo->size + size;
    if (needed > limit || ((needed > fifo->capacity || !fifo->bytes) && !grow(fifo, needed)))
        return false;
    store(fifo, (fifo->head + fifo->size) & (fifo->capacity - 1), bytes, size);
    fifo->size = needed;
    return true;
}

void np_fifo_peek(const NpFifo *fifo, void *bytes, size_t size)
{
    size_t first = MIN(size, fifo->capacity - fifo->head);
    if (first)
        memcpy(bytes, fifo->bytes + fifo->head, first);
    if (first < size)
        memcpy((char *)bytes + first, fifo->bytes, size - first);
}

void np_fifo_drop(NpFifo *fifo, size_t size)
{
    fifo->size -= size;
    fifo->head = fifo->size ? (fifo->head + size) & (fifo->capacity - 1) : 0;
    if (!fifo->size && fifo->capacity > KEPT_CAPACITY)
        np_fifo_clear(fifo);
}

bool np_fifo_pop(NpFifo *fifo, void *bytes, size_t size)
{
    if (fifo->size < size)
        return false;
    np_fifo_peek(fifo, bytes, size);
    np_fifo_drop(fifo, size);
    return true;
}

void np_fifo_rewrite(NpFifo *fifo, const void *bytes, size_t size)
{
    store(fifo, fifo->head, bytes, size);
}

void np_fifo_clear(NpFifo *fifo)
{
    free(fifo->bytes);
    *fifo = (NpFifo){0};
}
