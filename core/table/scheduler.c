/*
 * The merge always takes its next chunk from the source that is furthest behind in time, so the
 * order of the chunks does not depend on the threads. Merged chunks wait in a ring, through which
 * each stage and sink moves at its own pace. One lock guards all of this, and no node runs under
 * it.
 */
#include "table/scheduler.h"

#include "base/parallel.h"

/* Chunks in the ring for each thread: enough that a slow chunk leaves no thread idle. */
#define CHUNKS_PER_THREAD 3

typedef struct {
    bool ready;
    void *result;
} Prepared;

typedef struct {
    NpChunk chunk;
    Prepared prepared[]; /* Indexed by node. */
} Slot;

typedef struct {
    NpNode node;
    bool busy;

    /* The next two are for a source. */
    int64_t merged_until_ns;
    Slot *unmerged; /* The chunk that it read last, with its own watermark. */

    /* For a stage or sink: the numbers of the chunks that it will run on and prepare next. */
    uint64_t next;
    uint64_t next_prepared;
} Runner;

typedef struct {
    const NpSchedule *schedule;
    unsigned threads;
    pthread_mutex_t lock;
    pthread_cond_t changed;

    Runner *runners; /* Sources, then stages, then sinks. */
    size_t source_count;
    size_t reading_ahead; /* Sources that are being read, or whose chunk is unmerged. */

    Slot **ring; /* Chunk n, from `oldest` up to `merged`, is at n modulo the size. */
    size_t ring_size;
    uint64_t oldest, merged;
    bool merged_all;
    GPtrArray *spare; /* Slots whose buffers can be used again. */
} Scheduler;

static Slot *new_slot(Scheduler *scheduler)
{
    if (scheduler->spare->len > 0)
        return g_ptr_array_remove_index_fast(scheduler->spare, scheduler->spare->len - 1);
    const NpSchedule *schedule = scheduler->schedule;
    Slot *slot = g_malloc0(sizeof *slot + schedule->node_count * sizeof(Prepared));
    slot->chunk = np_chunk(schedule->tables, schedule->table_count);
    return slot;
}

static void recycle_slot(Scheduler *scheduler, Slot *slot)
{
    np_chunk_empty(&slot->chunk);
    memset(slot->prepared, 0, scheduler->schedule->node_count * sizeof(Prepared));
    g_ptr_array_add(scheduler->spare, slot);
}

static Slot *slot_at(const Scheduler *scheduler, uint64_t number)
{
    return scheduler->ring[number % scheduler->ring_size];
}

/* The source that is furthest behind, of all or of those that can be read now; or NULL. */
static Runner *find_laggard(const Scheduler *scheduler, bool readable)
{
    Runner *laggard = NULL;
    for (size_t i = 0; i < scheduler->source_count; i++) {
        Runner *source = &scheduler->runners[i];
        if (source->merged_until_ns < (laggard ? laggard->merged_until_ns : NP_END_OF_TIME) &&
            !(readable && (source->busy || source->unmerged)))
            laggard = source;
    }
    return laggard;
}

static void retire_chunks(Scheduler *scheduler)
{
    uint64_t passed = scheduler->merged;
    for (size_t i = scheduler->source_count; i < scheduler->schedule->node_count; i++)
        passed = MIN(passed, scheduler->runners[i].next);
    while (scheduler->oldest < passed)
        recycle_slot(scheduler, slot_at(scheduler, scheduler->oldest++));
}

static void merge_chunks(Scheduler *scheduler)
{
    for (retire_chunks(scheduler);
         !scheduler->merged_all && scheduler->merged - scheduler->oldest < scheduler->ring_size;
         retire_chunks(scheduler)) {
        Runner *source = find_laggard(scheduler, false);
        if (source && !source->unmerged)
            return;
        /* Without any source, the sinks still get their last chunk. */
        Slot *slot = source ? g_steal_pointer(&source->unmerged) : new_slot(scheduler);
        if (source) {
            source->merged_until_ns = MAX(source->merged_until_ns, slot->chunk.until_ns);
            scheduler->reading_ahead--;
        }
        const Runner *next = find_laggard(scheduler, false);
        slot->chunk.until_ns = next ? next->merged_until_ns : NP_END_OF_TIME;
        scheduler->merged_all = !next;
        scheduler->ring[scheduler->merged++ % scheduler->ring_size] = slot;
    }
}

/* Each of these three does one job if there is one, and drops the lock while the node runs. */

static bool read_source(Scheduler *scheduler)
{
    Runner *source = find_laggard(scheduler, true);
    if (!source || (scheduler->reading_ahead >= scheduler->threads &&
                    source != find_laggard(scheduler, false)))
        return false;
    Slot *slot = new_slot(scheduler);
    source->busy = true;
    scheduler->reading_ahead++;
    pthread_mutex_unlock(&scheduler->lock);
    slot->chunk.until_ns = atomic_load_explicit(scheduler->schedule->stopped, memory_order_relaxed)
                               ? NP_END_OF_TIME
                               : source->node.ops->read(source->node.self, &slot->chunk);
    pthread_mutex_lock(&scheduler->lock);
    source->busy = false;
    source->unmerged = slot;
    return true;
}

static bool run_in_order(Scheduler *scheduler)
{
    Runner *chosen = NULL;
    uint64_t available = scheduler->merged;
    for (size_t i = scheduler->source_count; i < scheduler->schedule->node_count; i++) {
        Runner *runner = &scheduler->runners[i];
        if (!runner->busy && runner->next < available && (!chosen || runner->next < chosen->next) &&
            (!runner->node.ops->prepare || slot_at(scheduler, runner->next)->prepared[i].ready))
            chosen = runner;
        if (runner->node.ops->derive)
            available = runner->next;
    }
    if (!chosen)
        return false;
    Slot *slot = slot_at(scheduler, chosen->next);
    const NpNode *node = &chosen->node;
    chosen->busy = true;
    pthread_mutex_unlock(&scheduler->lock);
    if (node->ops->derive)
        node->ops->derive(node->self, &slot->chunk);
    else
        node->ops->take(node->self, &slot->chunk,
                        slot->prepared[chosen - scheduler->runners].result);
    pthread_mutex_lock(&scheduler->lock);
    chosen->busy = false;
    chosen->next++;
    return true;
}

static bool prepare_for_sink(Scheduler *scheduler)
{
    Runner *chosen = NULL;
    uint64_t available = scheduler->merged;
    for (size_t i = scheduler->source_count; i < scheduler->schedule->node_count; i++) {
        Runner *runner = &scheduler->runners[i];
        if (runner->node.ops->derive)
            available = runner->next;
        else if (runner->node.ops->prepare &&
                 runner->next_prepared < (chosen ? chosen->next_prepared : available))
            chosen = runner;
    }
    if (!chosen)
        return false;
    Slot *slot = slot_at(scheduler, chosen->next_prepared++);
    pthread_mutex_unlock(&scheduler->lock);
    void *result = chosen->node.ops->prepare(chosen->node.self, &slot->chunk);
    pthread_mutex_lock(&scheduler->lock);
    slot->prepared[chosen - scheduler->runners] = (Prepared){true, result};
    return true;
}

static void *work(void *user)
{
    Scheduler *scheduler = user;
    pthread_mutex_lock(&scheduler->lock);
    for (merge_chunks(scheduler);
         !scheduler->merged_all || scheduler->oldest < scheduler->merged;) {
        /*
         * Work that cannot be shared goes first, since it bounds the time of the whole. But two
         * threads are both busy anyway, and do better to finish the chunk that is in their cache.
         */
        if ((scheduler->threads > 2 && read_source(scheduler)) || run_in_order(scheduler) ||
            prepare_for_sink(scheduler) || read_source(scheduler)) {
            merge_chunks(scheduler);
            pthread_cond_broadcast(&scheduler->changed);
        } else {
            pthread_cond_wait(&scheduler->changed, &scheduler->lock);
        }
    }
    pthread_mutex_unlock(&scheduler->lock);
    return NULL;
}

static void free_slots(Scheduler *scheduler)
{
    for (guint i = 0; i < scheduler->spare->len; i++) {
        Slot *slot = scheduler->spare->pdata[i];
        np_chunk_clear(&slot->chunk);
        g_free(slot);
    }
}

void np_schedule_run(const NpSchedule *schedule, unsigned threads)
{
    g_autofree Runner *runners = g_new0(Runner, schedule->node_count);
    g_autofree Slot **ring = g_new0(Slot *, CHUNKS_PER_THREAD * threads);
    g_autoptr(GPtrArray) spare = g_ptr_array_new();
    Scheduler scheduler = {
        .schedule = schedule,
        .threads = threads,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .changed = PTHREAD_COND_INITIALIZER,
        .runners = runners,
        .ring = ring,
        .ring_size = CHUNKS_PER_THREAD * threads,
        .spare = spare,
    };
    for (size_t i = 0; i < schedule->node_count; i++) {
        runners[i] = (Runner){.node = schedule->nodes[i], .merged_until_ns = INT64_MIN};
        scheduler.source_count += schedule->nodes[i].ops->read != NULL;
    }

    /* A thread that cannot be made only costs speed. */
    g_autofree pthread_t *workers = g_new(pthread_t, threads);
    unsigned made = 0;
    while (made < threads - 1 &&
           np_worker_start(&workers[made], "npuprof-tables", work, &scheduler))
        made++;
    work(&scheduler);
    while (made > 0)
        pthread_join(workers[--made], NULL);
    free_slots(&scheduler);
}
