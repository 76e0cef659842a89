/*
 * The pool gives threads no common order, so a range's end can come before its start. The ending
 * thread's entries then wait here, so that they also stay in that thread's order.
 */
#include "live/activity/assembly.h"

#include "base/fifo.h"
#include "base/map.h"
#include "live/activity/delivery.h"

#define MOST_HELD_BYTES ((size_t)32 << 20)
#define MOST_THREADS 65536

/* An entry that is held back. A mark is the largest payload, so any entry fits. */
typedef struct {
    NpEntry header;
    NpMarkEntry mark;
} Held;

static NpMap held_threads = NP_MAP(NpFifo, MOST_THREADS);

static bool is_early(const NpEntry *entry)
{
    const NpMarkEntry *mark = np_entry_payload(entry);
    return entry->kind == NP_ENTRY_MARK && mark->started_apart && !np_markers_is_open(mark->id);
}

void np_order_admit(const NpEntry *entry)
{
    uint32_t thread = *(const uint32_t *)np_entry_payload(entry);
    if (!is_early(entry) && !(held_threads.count && np_map_find(&held_threads, thread))) {
        np_assembly_read(entry);
        return;
    }
    NpFifo *queue = np_map_put(&held_threads, thread);
    if (!queue || !np_fifo_push(queue, entry, np_entry_extent(entry->size), MOST_HELD_BYTES))
        np_delivery_lose(1);
}

/*
 * Reads a thread's entries up to the next early end, and returns that one's time, or UINT64_MAX.
 * An early end of time `orphan` is discarded. Sets `moved` if anything went.
 */
static uint64_t resume_thread(NpFifo *queue, uint64_t orphan, bool *moved)
{
    for (Held held; queue->size; np_fifo_drop(queue, np_entry_extent(held.header.size))) {
        np_fifo_peek(queue, &held.header, sizeof held.header);
        np_fifo_peek(queue, &held, np_entry_extent(held.header.size));
        if (!is_early(&held.header))
            np_assembly_read(&held.header);
        else if (held.mark.time != orphan)
            return held.mark.time;
        *moved = true;
    }
    return UINT64_MAX;
}

static bool keep_unless_empty(void *value)
{
    NpFifo *queue = value;
    if (!queue->size)
        np_fifo_clear(queue);
    return queue->size > 0;
}

void np_order_resume(uint64_t read_until)
{
    for (uint64_t orphan = UINT64_MAX; held_threads.count;) {
        bool moved = false;
        uint64_t earliest = UINT64_MAX;
        size_t cursor = 0;
        for (NpFifo *queue; (queue = np_map_next(&held_threads, &cursor));) {
            uint64_t time = resume_thread(queue, orphan, &moved);
            earliest = MIN(earliest, time);
        }
        np_map_filter(&held_threads, keep_unless_empty);
        if (!moved && earliest > read_until)
            return;
        /* The earliest end's start is neither held nor to come: it was never recorded. */
        orphan = moved ? UINT64_MAX : earliest;
    }
}

void np_order_reset(void)
{
    size_t cursor = 0;
    for (NpFifo *queue; (queue = np_map_next(&held_threads, &cursor));)
        np_fifo_clear(queue);
    np_map_clear(&held_threads);
}
