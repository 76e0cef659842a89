#include "collect/pool.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/fork.h"
#include "base/wait.h"
#include "capture/write/recover.h"
#include "collect/consumer.h"
#include "collect/pool-memory.h"

#include <pthread.h>
#include <sys/mman.h>

enum {
    CONSUMERS_MAX = 8,
    /* The most small chunks that may be open at once. The rest must keep moving. */
    OPEN_CHUNKS_MAX = 224,
    KEPT_CHUNKS_MAX = 16,  /* Small ones that are set aside, each as a lane's next. */
    BATCH_SEALED_MAX = 64, /* Bounds what a consumer that stalls in a batch can pin. */
    /*
     * Large chunks in private memory, for device data that finds the file's all taken. The driver's
     * ring overwrites in silence, so the pump cannot wait for a consumer that is behind.
     */
    OVERFLOW_CHUNKS = 256,
    ALL_CHUNKS = NP_CHUNKS + OVERFLOW_CHUNKS,
};
#define STALL_NS NP_NS_PER_S
#define WAIT_STEP_NS (STALL_NS / 20)

typedef struct {
    GQueue free;      /* The most recently used first, as it is still in the cache. */
    guint wake_after; /* Sealed chunks that are worth waking a consumer for. */
} ChunkClass;

typedef struct {
    /* In `active` or its class's `free`; in neither as a lane's next, or in an old pool's lane. */
    GList link;
    bool sealed;
    NpSources source;
    NpAudience owed;   /* Consumers that may still find something new in it. */
    NpAudience pinned; /* Consumers whose batch points into it. */
    uint32_t taken[CONSUMERS_MAX];
} Chunk;

/* How long producers have waited for a consumer since its last progress. */
typedef struct {
    int64_t ns;
    int64_t counted_at; /* 0 until a producer waits. */
} Delay;

struct NpConsumer {
    NpDropped dropped;
    void *data;
    int slot;
    pthread_cond_t wakeup;
    NpSources sleeping_on;
    NpSources backlog; /* Sources that have much to take. */
    bool woken;
    Delay delays[NP_FROM_ALL]; /* The wait that it has caused, indexed by source. */
    NpSources batch_sources;
    size_t batch_count;
    NpEntrySpan spans[ALL_CHUNKS];
};

NpGate np_gate;

/* Guards all that follows. Under it come only writer-state.c's lock and `dropped` callbacks. */
static pthread_mutex_t lock =
    PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP; /* Held too briefly to sleep. */
NP_STATIC_CONDITION(chunk_freed);
static NpPoolFile *pool; /* NULL while closed. */
static NpConsumer *consumers[CONSUMERS_MAX];
static NpAudience present;
static Chunk chunks[ALL_CHUNKS];
static GQueue active; /* In the order of taking, which is each producer's order. */
static ChunkClass small = {.wake_after = 96}, large = {.wake_after = 2};
static ChunkClass overflow = {.wake_after = 1};
static char (*overflow_bytes)[NP_LARGE_CHUNK_SIZE]; /* Mapped when first needed, and for good. */
static NpChunkHeader overflow_headers[OVERFLOW_CHUNKS];
static guint sealed_since_wake[NP_FROM_ALL];
static uint64_t next_sequence = 1;
static unsigned kept_chunks;
static atomic_uint open_small_chunks; /* Read without the lock only as a hint. */

/* Loops over an audience, with each member in `consumer`. */
#define FOR_EACH_CONSUMER(audience)                                                                \
    for (NpConsumer **place = consumers, *consumer; place < consumers + CONSUMERS_MAX; place++)    \
        if ((consumer = *place) && ((audience) >> consumer->slot & 1))

static size_t index_of(const Chunk *chunk)
{
    return (size_t)(chunk - chunks);
}

static ChunkClass *class_of(const Chunk *chunk)
{
    if (index_of(chunk) >= NP_CHUNKS)
        return &overflow;
    return index_of(chunk) < NP_SMALL_CHUNKS ? &small : &large;
}

static NpChunkHeader *header_of(const Chunk *chunk)
{
    size_t index = index_of(chunk);
    return index < NP_CHUNKS ? &pool->chunks[index] : &overflow_headers[index - NP_CHUNKS];
}

static char *bytes_of(const Chunk *chunk)
{
    size_t index = index_of(chunk);
    return index < NP_CHUNKS ? np_chunk_bytes(pool, index) : overflow_bytes[index - NP_CHUNKS];
}

static Chunk *chunk_holding(const void *byte)
{
    size_t index = np_chunk_holding(np_pool_memory(), byte);
    if (index >= NP_CHUNKS)
        index = NP_CHUNKS + (size_t)((const char *)byte - *overflow_bytes) / NP_LARGE_CHUNK_SIZE;
    return &chunks[index];
}

static uint32_t used_of(const Chunk *chunk)
{
    /* Pairs with the release in np_lane_commit. */
    return atomic_load_explicit(&header_of(chunk)->used, memory_order_acquire);
}

static const NpEntry *entry_at(const Chunk *chunk, uint32_t offset)
{
    return (const NpEntry *)(bytes_of(chunk) + offset);
}

static void free_if_finished(Chunk *chunk)
{
    if (!chunk->sealed || chunk->owed || chunk->pinned)
        return;
    header_of(chunk)->sequence = 0;
    g_queue_unlink(&active, &chunk->link);
    g_queue_push_head_link(&class_of(chunk)->free, &chunk->link);
}

static void announce_backlog(NpSources source)
{
    sealed_since_wake[source] = 0;
    FOR_EACH_CONSUMER (present) {
        consumer->backlog |= source;
        if (consumer->sleeping_on & source)
            pthread_cond_signal(&consumer->wakeup);
    }
}

static void seal_chunk(NpLane *lane)
{
    Chunk *chunk = chunk_holding(lane->base);
    bool is_current = pool && lane->epoch == np_gate.epoch;
    *lane = (NpLane){0};
    open_small_chunks -= class_of(chunk) == &small;
    if (!is_current) {
        g_queue_push_head_link(&class_of(chunk)->free, &chunk->link);
        return;
    }
    chunk->sealed = true;
    uint32_t used = used_of(chunk);
    FOR_EACH_CONSUMER (chunk->owed)
        if (chunk->taken[consumer->slot] == used)
            chunk->owed &= ~np_consumer_audience(consumer);
    if (chunk->owed && ++sealed_since_wake[chunk->source] >= class_of(chunk)->wake_after)
        announce_backlog(chunk->source);
    free_if_finished(chunk);
}

/* The chunk that was kept for the lane goes to the head of the list, where a refill finds it. */
static void seal(NpLane *lane)
{
    Chunk *next = lane->to_next ? chunk_holding(lane->base + lane->to_next) : NULL;
    if (lane->base)
        seal_chunk(lane);
    if (next) {
        g_queue_push_head_link(&small.free, &next->link);
        kept_chunks--;
    }
}

static void drop(NpAudience audience, const NpEntry *header, const void *payload)
{
    FOR_EACH_CONSUMER (audience & header->audience)
        if (consumer->dropped)
            consumer->dropped(consumer->data, header, payload);
}

static void drop_unread(Chunk *chunk)
{
    const NpEntry *end = entry_at(chunk, used_of(chunk));
    FOR_EACH_CONSUMER (chunk->owed)
        for (const NpEntry *entry = entry_at(chunk, chunk->taken[consumer->slot]); entry < end;
             entry = np_entry_next(entry))
            drop(np_consumer_audience(consumer), entry, np_entry_payload(entry));
    chunk->owed = 0;
    free_if_finished(chunk);
}

/* Runs the clock of those that hold up this chunk. Returns whether all of them have stalled. */
static bool holders_have_stalled(const Chunk *chunk, int64_t now)
{
    bool stalled = true;
    FOR_EACH_CONSUMER (chunk->owed | chunk->pinned) {
        Delay *delay = &consumer->delays[chunk->source];
        /* After a longer step the whole job was suspended, which is no fault of the consumer's. */
        delay->ns += delay->counted_at ? MIN(now - delay->counted_at, 2 * WAIT_STEP_NS) : 0;
        delay->counted_at = now;
        stalled = stalled && delay->ns >= STALL_NS;
    }
    return stalled;
}

/* Frees a chunk that only stalled consumers want, or waits a while. False if neither can help. */
static bool make_room(const ChunkClass *class)
{
    int64_t now = np_clock_ns(CLOCK_MONOTONIC);
    NpSources awaited = 0;
    for (GList *link = active.head; link; link = link->next) {
        Chunk *chunk = link->data;
        if (class_of(chunk) != class || !chunk->sealed)
            continue;
        if (!holders_have_stalled(chunk, now)) {
            awaited |= chunk->source;
        } else if (!chunk->pinned) {
            drop_unread(chunk);
            return true;
        }
    }
    for (NpSources source = NP_FROM_HOST; source <= NP_FROM_DEVICES; source++)
        if (awaited & source)
            announce_backlog(source);
    if (awaited)
        np_wait_until(&chunk_freed, &lock, now + WAIT_STEP_NS);
    return awaited != 0;
}

static void list_as_free(size_t first, size_t end)
{
    for (Chunk *chunk = chunks + first; chunk < chunks + end; chunk++) {
        chunk->link = (GList){.data = chunk};
        g_queue_push_tail_link(&class_of(chunk)->free, &chunk->link);
    }
}

static void map_overflow(void)
{
    void *start = mmap(NULL, OVERFLOW_CHUNKS * sizeof *overflow_bytes, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (start == MAP_FAILED)
        return;
    overflow_bytes = start;
    list_as_free(NP_CHUNKS, ALL_CHUNKS);
}

/*
 * The class to take a chunk for device data from. It has none free only when every consumer is
 * behind by all of the overflow: a wait then harms none that keeps up.
 */
static ChunkClass *find_room_for_device(void)
{
    if (large.free.length > 0)
        return &large;
    announce_backlog(NP_FROM_DEVICES);
    if (!overflow_bytes)
        map_overflow();
    int64_t now = np_clock_ns(CLOCK_MONOTONIC);
    for (GList *link = active.head; link; link = link->next) {
        Chunk *chunk = link->data;
        if (class_of(chunk) == &small || !chunk->sealed || chunk->pinned)
            continue;
        /* A chunk of the file is taken back from stalled consumers, as it outlives a kill. */
        bool is_stalled = class_of(chunk) == &large && holders_have_stalled(chunk, now);
        bool holds_up_others =
            overflow.free.length == 0 && chunk->source == NP_FROM_DEVICES && chunk->owed != present;
        if (is_stalled || holds_up_others) {
            drop_unread(chunk);
            return class_of(chunk);
        }
    }
    return overflow.free.length > 0 ? &overflow : &large;
}

static void hand_out(Chunk *chunk, NpLane *lane, NpSources source)
{
    size_t index = index_of(chunk);
    NpChunkHeader *header = header_of(chunk);
    if (index < NP_CHUNKS)
        np_pool_memory_reserve(index);
    else /* One call for all of its pages costs the pump less than a fault for each. */
        np_pool_file_populate(bytes_of(chunk), NP_LARGE_CHUNK_SIZE);
    *chunk = (Chunk){.link = {.data = chunk}, .source = source, .owed = present};
    g_queue_push_tail_link(&active, &chunk->link);
    open_small_chunks += class_of(chunk) == &small;
    /* Only recovery reads across this release: a death in between shows it no old entries. */
    atomic_store_explicit(&header->used, 0, memory_order_relaxed);
    atomic_store_explicit(&header->sequence, next_sequence++, memory_order_release);
    char *bytes = bytes_of(chunk);
    *lane = (NpLane){.cursor = bytes,
                     .limit = bytes + np_chunk_size(index),
                     .base = bytes,
                     .used = &header->used,
                     .epoch = np_gate.epoch};
}

/* No other thread may get the chunk that a lane prefetches, or they would fight over its lines. */
static void keep_next_chunk(NpLane *lane)
{
    if (small.free.length == 0 || kept_chunks == KEPT_CHUNKS_MAX)
        return;
    Chunk *next = g_queue_pop_head_link(&small.free)->data;
    kept_chunks++;
    lane->to_next = (int32_t)(bytes_of(next) - lane->base);
    __builtin_prefetch(header_of(next), 1);
}

static NpRefill refill(NpLane *lane, NpChunkUse use)
{
    bool had_chunk = lane->base != NULL;
    seal(lane);
    ChunkClass *class = use >= NP_CHUNK_OVERSIZED ? &large : &small;
    if (pool && use == NP_CHUNK_DEVICE)
        class = find_room_for_device();
    while (pool && class->free.length == 0)
        if (!make_room(class))
            return NP_REFILL_NONE;
    if (!pool)
        return NP_REFILL_NONE;
    /* A thread that had a chunk keeps one: in the shared lane it could overtake itself. */
    if (use == NP_CHUNK_THREAD && !had_chunk && np_pool_is_crowded())
        return NP_REFILL_CROWDED;
    hand_out(g_queue_pop_head_link(&class->free)->data, lane,
             use == NP_CHUNK_DEVICE ? NP_FROM_DEVICES : NP_FROM_HOST);
    if (class == &small)
        keep_next_chunk(lane);
    return NP_REFILLED;
}

NpRefill np_pool_refill(NpLane *lane, NpChunkUse use)
{
    pthread_mutex_lock(&lock);
    NpRefill result = refill(lane, use);
    pthread_mutex_unlock(&lock);
    return result;
}

void np_pool_seal(NpLane *lane)
{
    pthread_mutex_lock(&lock);
    seal(lane);
    pthread_mutex_unlock(&lock);
}

void np_pool_drop(const NpEntry *header, const void *payload)
{
    pthread_mutex_lock(&lock);
    drop(present, header, payload);
    pthread_mutex_unlock(&lock);
}

bool np_pool_is_crowded(void)
{
    return atomic_load_explicit(&open_small_chunks, memory_order_relaxed) >= OPEN_CHUNKS_MAX;
}

static void free_all_chunks(void)
{
    active = small.free = large.free = overflow.free = (GQueue)G_QUEUE_INIT;
    open_small_chunks = kept_chunks = 0;
    list_as_free(0, overflow_bytes ? ALL_CHUNKS : NP_CHUNKS);
}

/* The pool and its consumers stay the parent's. GLib's link functions allocate and lock nothing. */
static void forget_pool(void)
{
    lock = (pthread_mutex_t)PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;
    np_condition_init(&chunk_freed);
    np_gate.listeners &= NP_GATE_TAPPED;
    np_gate.epoch++;
    if (pool)
        np_pool_memory_disown();
    if (np_pool_memory())
        free_all_chunks();
    pool = NULL;
    present = 0;
    memset(consumers, 0, sizeof consumers);
}
NP_IN_FORKED_CHILD(forget_pool)

static gboolean open_pool(GError **error)
{
    if (!np_pool_memory())
        free_all_chunks();
    pool = np_pool_memory_open(error);
    np_gate.epoch++;
    return pool != NULL;
}

/* Every chunk that is still active is open, and stays its lane's until that is next used. */
static void close_pool(void)
{
    np_gate.epoch++;
    while (active.head)
        g_queue_pop_head_link(&active);
    if (overflow_bytes)
        madvise(overflow_bytes, OVERFLOW_CHUNKS * sizeof *overflow_bytes, MADV_DONTNEED);
    np_pool_memory_close();
    pool = NULL;
}

static gboolean add_consumer(NpConsumer *consumer, GError **error)
{
    while (consumer->slot < CONSUMERS_MAX && consumers[consumer->slot])
        consumer->slot++;
    if (consumer->slot == CONSUMERS_MAX)
        return np_fail(error, NP_ERROR_FAILED, "%d consumers are recording already", CONSUMERS_MAX);
    if (!pool && !open_pool(error))
        return FALSE;
    consumers[consumer->slot] = consumer;
    present |= np_consumer_audience(consumer);
    for (GList *link = active.head; link; link = link->next) {
        Chunk *chunk = link->data;
        chunk->taken[consumer->slot] = used_of(chunk);
        chunk->owed |= chunk->sealed ? 0 : np_consumer_audience(consumer);
    }
    return TRUE;
}

NpConsumer *np_consumer_new(NpDropped dropped, void *data, GError **error)
{
    bool inherited = np_in_forked_child();
    NpConsumer *consumer = inherited ? NULL : g_try_new0(NpConsumer, 1);
    if (!consumer) {
        np_fail(error, NP_ERROR_FAILED, "cannot record: %s",
                inherited ? "this process was forked while recording" : "out of memory");
        return NULL;
    }
    consumer->dropped = dropped;
    consumer->data = data;
    np_sweep_pools(FALSE); /* Not under the lock, for which reporting threads may be waiting. */
    np_condition_init(&consumer->wakeup);
    pthread_mutex_lock(&lock);
    gboolean added = add_consumer(consumer, error);
    pthread_mutex_unlock(&lock);
    if (!added)
        g_clear_pointer(&consumer, g_free);
    return consumer;
}

void np_consumer_free(NpConsumer *consumer)
{
    np_consumer_hear_reports(consumer, false);
    pthread_mutex_lock(&lock);
    consumers[consumer->slot] = NULL;
    present &= ~np_consumer_audience(consumer);
    for (GList *link = active.head, *next; link; link = next) {
        next = link->next;
        Chunk *chunk = link->data;
        chunk->owed &= present;
        chunk->pinned &= present;
        free_if_finished(chunk);
    }
    if (!present)
        close_pool();
    pthread_cond_broadcast(&chunk_freed);
    pthread_mutex_unlock(&lock);
    pthread_cond_destroy(&consumer->wakeup);
    g_free(consumer);
}

NpAudience np_consumer_audience(const NpConsumer *consumer)
{
    return (NpAudience)(1u << consumer->slot);
}

void np_consumer_hear_reports(NpConsumer *consumer, bool hear)
{
    /* Pairs with the acquire in np_report, which then sees this pool's epoch. */
    if (hear)
        np_gate.listeners |= np_consumer_audience(consumer);
    else
        np_gate.listeners &= ~(uint32_t)np_consumer_audience(consumer);
}

void np_consumer_wait(NpConsumer *consumer, NpSources sources, int64_t timeout_ns)
{
    int64_t deadline = np_clock_ns(CLOCK_MONOTONIC) + MIN(timeout_ns, INT64_MAX / 2);
    pthread_mutex_lock(&lock);
    consumer->sleeping_on = sources;
    while (!consumer->woken && !(consumer->backlog & sources) &&
           np_wait_until(&consumer->wakeup, &lock, deadline) == 0)
        continue;
    consumer->sleeping_on = 0;
    consumer->woken = false;
    pthread_mutex_unlock(&lock);
}

void np_consumer_wake(NpConsumer *consumer)
{
    pthread_mutex_lock(&lock);
    consumer->woken = true;
    pthread_cond_signal(&consumer->wakeup);
    pthread_mutex_unlock(&lock);
}

static void note_progress(NpConsumer *consumer)
{
    for (NpSources source = NP_FROM_HOST; source <= NP_FROM_DEVICES; source++)
        if (consumer->batch_sources & source)
            consumer->delays[source] = (Delay){0};
}

NpPoolBatch np_consumer_take(NpConsumer *consumer, NpSources sources)
{
    NpAudience self = np_consumer_audience(consumer);
    size_t count = 0, bytes = 0, sealed = 0;
    pthread_mutex_lock(&lock);
    GList *link = active.head;
    for (; link; link = link->next) {
        Chunk *chunk = link->data;
        if (!(chunk->owed & self) || !(chunk->source & sources))
            continue;
        uint32_t from = chunk->taken[consumer->slot], to = used_of(chunk);
        bytes += to - from;
        sealed += chunk->sealed;
        if (bytes > NP_BATCH_MAX || sealed > BATCH_SEALED_MAX)
            break;
        if (from == to)
            continue;
        consumer->spans[count++] = (NpEntrySpan){entry_at(chunk, from), entry_at(chunk, to)};
        chunk->taken[consumer->slot] = to;
        chunk->pinned |= self;
        chunk->owed &= chunk->sealed ? ~self : present;
    }
    NpPoolBatch batch = {consumer->spans, count,
                         link ? header_of(link->data)->sequence : next_sequence};
    consumer->backlog = link ? consumer->backlog | sources : consumer->backlog & ~sources;
    consumer->batch_count = count;
    consumer->batch_sources = sources;
    note_progress(consumer);
    pthread_mutex_unlock(&lock);
    return batch;
}

void np_consumer_release(NpConsumer *consumer)
{
    pthread_mutex_lock(&lock);
    for (size_t i = consumer->batch_count; i-- > 0;) {
        Chunk *chunk = chunk_holding(consumer->spans[i].begin);
        chunk->pinned &= ~np_consumer_audience(consumer);
        free_if_finished(chunk);
    }
    if (consumer->batch_count > 0)
        pthread_cond_broadcast(&chunk_freed);
    consumer->batch_count = 0;
    note_progress(consumer);
    pthread_mutex_unlock(&lock);
}

uint64_t np_consumer_mark(void)
{
    pthread_mutex_lock(&lock);
    uint64_t mark = next_sequence;
    pthread_mutex_unlock(&lock);
    return mark;
}
