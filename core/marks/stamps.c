#include "marks/stamps.h"

#include "bus/lock.h"
#include "collect/host-clock.h"
#include "control/runtime.h"
#include "control/thread-id.h"
#include "marks/mstx.h"

#include <glib.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

enum {
    POOL_SIZE = 100,
    STACK_SIZE = 1024
};

typedef struct {
    const NpStamp *stamp;
    uint64_t time;
    uint32_t thread;
} Push;

/* Guarded by the table lock. A stamp's contents belong to the program. */
static struct {
    bool enabled;
    NpStamp pool[POOL_SIZE];
    bool in_use[POOL_SIZE];
    uint64_t range_starts[POOL_SIZE]; /* 0 where no range is open. */
    Push stack[STACK_SIZE];
    size_t depth;
} stamps;

static _Atomic(NpStampSink) sink;

void np_stamps_set_sink(NpStampSink given)
{
    sink = given;
}

void np_stamps_enable(bool enable)
{
    NP_TABLES_SCOPE;
    stamps.enabled = enable;
    if (!enable)
        return;
    memset(stamps.in_use, 0, sizeof stamps.in_use);
    memset(stamps.range_starts, 0, sizeof stamps.range_starts);
    stamps.depth = 0;
}

bool np_stamps_are_enabled(void)
{
    NP_TABLES_SCOPE;
    return stamps.enabled;
}

/* POOL_SIZE for what is not a stamp. */
static size_t slot_of(const NpStamp *stamp)
{
    uintptr_t offset = (uintptr_t)stamp - (uintptr_t)stamps.pool;
    return offset % sizeof *stamp ? POOL_SIZE : MIN(offset / sizeof *stamp, POOL_SIZE);
}

NpStamp *np_stamp_new(void)
{
    NP_TABLES_SCOPE;
    for (size_t slot = 0; stamps.enabled && slot < POOL_SIZE; slot++) {
        if (stamps.in_use[slot])
            continue;
        stamps.in_use[slot] = true;
        stamps.range_starts[slot] = 0;
        stamps.pool[slot] = (NpStamp){
            .magicNumber = MSPROF_DATA_HEAD_MAGIC_NUM,
            .dataTag = MSPROF_MSPROFTX_DATA_TAG,
            .processId = (uint32_t)getpid(),
        };
        return &stamps.pool[slot];
    }
    return NULL;
}

void np_stamp_free(NpStamp *stamp)
{
    NP_TABLES_SCOPE;
    if (slot_of(stamp) < POOL_SIZE)
        stamps.in_use[slot_of(stamp)] = false;
}

static void report(const NpStamp *stamp, uint32_t event, uint64_t start, uint64_t end)
{
    NpStampSink take = sink;
    NpStamp finished = *stamp;
    finished.threadId = np_current_thread_id();
    finished.eventType = event;
    finished.startTime = start;
    finished.endTime = end;
    if (take)
        take(&finished);
}

bool np_stamp_mark(const NpStamp *stamp)
{
    if (!np_stamps_are_enabled() || slot_of(stamp) == POOL_SIZE)
        return false;
    uint64_t now = np_host_ticks();
    report(stamp, NPUPROF_STAMP_MARK, now, now);
    return true;
}

bool np_stamp_push(const NpStamp *stamp)
{
    Push push = {stamp, np_host_ticks(), np_current_thread_id()};
    NP_TABLES_SCOPE;
    if (!stamps.enabled || slot_of(stamp) == POOL_SIZE || stamps.depth == STACK_SIZE)
        return false;
    stamps.stack[stamps.depth++] = push;
    return true;
}

static bool take_push(NpStamp *stamp, uint64_t *start)
{
    uint32_t thread = np_current_thread_id();
    NP_TABLES_SCOPE;
    if (!stamps.enabled || !stamps.depth)
        return false;
    size_t above = stamps.depth;
    while (above && stamps.stack[above - 1].thread != thread)
        above--;
    if (!above)
        above = stamps.depth;
    Push *push = &stamps.stack[above - 1];
    *stamp = *push->stamp;
    *start = push->time;
    memmove(push, push + 1, (stamps.depth-- - above) * sizeof *push);
    return true;
}

bool np_stamp_pop(void)
{
    NpStamp stamp;
    uint64_t start;
    if (!take_push(&stamp, &start))
        return false;
    report(&stamp, NPUPROF_STAMP_PUSH_POP, start, np_host_ticks());
    return true;
}

bool np_stamp_start_range(const NpStamp *stamp, uint32_t *id)
{
    uint64_t now = np_host_ticks();
    size_t slot = slot_of(stamp);
    NP_TABLES_SCOPE;
    if (!stamps.enabled || slot == POOL_SIZE)
        return false;
    stamps.range_starts[slot] = now;
    *id = (uint32_t)slot;
    return true;
}

static bool take_range(uint32_t id, NpStamp *stamp, uint64_t *start)
{
    NP_TABLES_SCOPE;
    if (!stamps.enabled || id >= POOL_SIZE || !stamps.range_starts[id])
        return false;
    *stamp = stamps.pool[id];
    *start = stamps.range_starts[id];
    stamps.range_starts[id] = 0;
    return true;
}

bool np_stamp_stop_range(uint32_t id)
{
    NpStamp stamp;
    uint64_t start;
    if (!take_range(id, &stamp, &start))
        return false;
    report(&stamp, NPUPROF_STAMP_RANGE, start, np_host_ticks());
    return true;
}

bool np_stamp_mark_stream(const char *message, void *stream)
{
    if (!np_stamps_are_enabled())
        return false;
    uint64_t now = np_host_ticks();
    NpStamp stamp = {.processId = (uint32_t)getpid(), .markId = np_mstx_next_id()};
    if (sink && !np_runtime_keypoint(stamp.markId, NP_TAG_MARK, stream))
        return false;
    g_strlcpy(stamp.message, message, sizeof stamp.message);
    report(&stamp, NPUPROF_STAMP_STREAM_MARK, now, now);
    return true;
}
