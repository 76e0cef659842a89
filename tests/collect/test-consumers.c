/* Several readers of one pool. */
#include "base/clock.h"
#include "capture/write/writer-state.h"
#include "collect/consumer.h"
#include "collect/pool.h"
#include "collect/record.h"
#include "support/support.h"

#include <pthread.h>
#include <unistd.h>

enum {
    PRODUCERS = 3,
    WORDS_MAX = 64
};

typedef struct {
    NpConsumer *consumer;
    pthread_t thread;
    atomic_bool done;
    uint64_t seen;
    _Atomic uint64_t dropped;
    uint64_t next[PRODUCERS];
} Reader;

typedef struct {
    pthread_t thread;
    uint32_t id;
    uint32_t seed;
    uint64_t count;
    NpAudience audience;
} Producer;

static void count_dropped(void *reader, const NpEntry *header G_GNUC_UNUSED,
                          const void *payload G_GNUC_UNUSED)
{
    ((Reader *)reader)->dropped++;
}

static void open_reader(Reader *reader)
{
    g_autoptr(GError) error = NULL;
    reader->consumer = np_consumer_new(count_dropped, reader, &error);
    g_assert_no_error(error);
}

/* An entry is its producer's id, then its number in every other word. */
static void read_batch(Reader *reader, const NpPoolBatch *batch)
{
    for (const NpEntrySpan *span = batch->spans; span < batch->spans + batch->count; span++) {
        for (const NpEntry *entry = span->begin; entry < span->end; entry = np_entry_next(entry)) {
            if (!(entry->audience & np_consumer_audience(reader->consumer)))
                continue;
            const uint64_t *words = np_entry_payload(entry);
            g_assert_cmpuint(words[1], >=, reader->next[words[0]]);
            g_assert_cmpuint(words[entry->size / 8 - 1], ==, words[1]);
            reader->next[words[0]] = words[1] + 1;
            reader->seen++;
        }
    }
}

static void flush(Reader *reader)
{
    for (uint64_t mark = np_consumer_mark(), through = 0; through < mark;) {
        NpPoolBatch batch = np_consumer_take(reader->consumer, NP_FROM_ALL);
        read_batch(reader, &batch);
        np_consumer_release(reader->consumer);
        through = batch.through;
    }
}

static void *read_until_done(void *data)
{
    Reader *reader = data;
    while (!reader->done) {
        np_consumer_wait(reader->consumer, NP_FROM_ALL, NP_NS_PER_MS);
        flush(reader);
    }
    return NULL;
}

static void close_reader(Reader *reader)
{
    reader->done = true;
    if (reader->thread)
        pthread_join(reader->thread, NULL);
    flush(reader);
    np_consumer_free(reader->consumer);
}

static void *produce(void *data)
{
    const Producer *producer = data;
    g_autoptr(GRand) random = g_rand_new_with_seed(producer->seed);
    uint64_t words[WORDS_MAX] = {producer->id};
    for (uint64_t number = 0; number < producer->count; number++) {
        int count = g_rand_int_range(random, 2, WORDS_MAX + 1);
        words[1] = words[count - 1] = number;
        np_record(producer->audience, NP_ENTRY_PRIVATE, false, words, count * 8);
    }
    return NULL;
}

static uint64_t run_producers(NpAudience audience, uint64_t count)
{
    Producer producers[PRODUCERS];
    for (uint32_t i = 0; i < PRODUCERS; i++) {
        producers[i] = (Producer){0, i, g_test_rand_int(), count, audience};
        pthread_create(&producers[i].thread, NULL, produce, &producers[i]);
    }
    for (uint32_t i = 0; i < PRODUCERS; i++)
        pthread_join(producers[i].thread, NULL);
    return count * PRODUCERS;
}

static void test_each_gets_its_own(void)
{
    Reader readers[3] = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(readers); i++) {
        open_reader(&readers[i]);
        pthread_create(&readers[i].thread, NULL, read_until_done, &readers[i]);
    }
    uint64_t total = run_producers(np_consumer_audience(readers[0].consumer) |
                                       np_consumer_audience(readers[2].consumer),
                                   50000);
    for (size_t i = 0; i < G_N_ELEMENTS(readers); i++) {
        close_reader(&readers[i]);
        g_assert_cmpuint(readers[i].seen, ==, i == 1 ? 0 : total);
        g_assert_cmpuint(readers[i].dropped, ==, 0);
    }
}

static void test_stalled_one_alone_drops(void)
{
    Reader healthy = {0}, stalled = {0};
    open_reader(&healthy);
    open_reader(&stalled);
    pthread_create(&healthy.thread, NULL, read_until_done, &healthy);

    /* It stalls with a batch in its hands, which must stay as it was. */
    NpAudience own = np_consumer_audience(stalled.consumer);
    uint64_t early = run_producers(own, 1000);
    NpPoolBatch held = np_consumer_take(stalled.consumer, NP_FROM_ALL);
    uint64_t total = run_producers(own | np_consumer_audience(healthy.consumer), 50000);
    read_batch(&stalled, &held);
    np_consumer_release(stalled.consumer);
    g_assert_cmpuint(stalled.seen, ==, early);
    memset(stalled.next, 0, sizeof stalled.next);

    close_reader(&healthy);
    close_reader(&stalled);
    g_assert_cmpuint(healthy.seen, ==, total);
    g_assert_cmpuint(healthy.dropped, ==, 0);
    g_assert_cmpuint(stalled.dropped, >, 0);
    g_assert_cmpuint(stalled.seen + stalled.dropped, ==, early + total);
}

/* The driver's ring would overwrite the healthy consumer's data while the pump waited. */
static void test_pump_waits_for_no_laggard(void)
{
    enum {
        WITHIN_OVERFLOW = 8 * NP_LARGE_CHUNKS,
        BEYOND_OVERFLOW = 24 * NP_LARGE_CHUNKS
    };
    Reader healthy = {0}, lagging = {0};
    open_reader(&healthy);
    open_reader(&lagging);
    NpAudience both =
        np_consumer_audience(healthy.consumer) | np_consumer_audience(lagging.consumer);
    NpLane lane = {0};
    for (uint64_t number = 0; number < WITHIN_OVERFLOW + BEYOND_OVERFLOW; number++) {
        g_assert_cmpint(np_pool_refill(&lane, NP_CHUNK_DEVICE), ==, NP_REFILLED);
        const uint64_t words[] = {0, number};
        np_lane_append(&lane, (NpEntry){sizeof words, NP_ENTRY_PRIVATE, false, both}, words);
        flush(&healthy);
        /* A pump that waited on this one thread would have had to give the laggard up. */
        if (number == WITHIN_OVERFLOW) {
            flush(&lagging);
            g_assert_cmpuint(lagging.seen, ==, number + 1);
        }
    }
    np_pool_seal(&lane);
    close_reader(&healthy);
    close_reader(&lagging);
    g_assert_cmpuint(healthy.seen, ==, WITHIN_OVERFLOW + BEYOND_OVERFLOW);
    g_assert_cmpuint(lagging.dropped, >, 0);
    g_assert_cmpuint(lagging.seen + lagging.dropped, ==, healthy.seen);
}

/* As with Ctrl-Z or a debugger, while a producer waits for the consumer. */
static void test_suspension_is_no_stall(void)
{
    if (!g_test_subprocess()) {
        g_test_trap_subprocess(NULL, 0, G_TEST_SUBPROCESS_INHERIT_STDERR);
        g_test_trap_assert_passed();
        return;
    }
    Reader reader = {0};
    open_reader(&reader);
    Producer producer = {.count = 40000, .audience = np_consumer_audience(reader.consumer)};
    pthread_create(&producer.thread, NULL, produce, &producer);
    np_consumer_wait(reader.consumer, NP_FROM_ALL, NP_NS_PER_S);
    g_autofree char *script = g_strdup_printf(
        "sleep 0.1; kill -STOP %d; sleep 1.1; kill -CONT %d; sleep 0.1", getpid(), getpid());
    g_auto(TestRun) run = test_run(NULL, (const char *[]){"sh", "-c", script, NULL});
    test_assert_status(run, 0);

    pthread_create(&reader.thread, NULL, read_until_done, &reader);
    pthread_join(producer.thread, NULL);
    close_reader(&reader);
    g_assert_cmpuint(reader.dropped, ==, 0);
    g_assert_cmpuint(reader.seen, ==, producer.count);
}

static void test_newcomer_gets_nothing_old(void)
{
    Reader keeper = {0}, first = {0}, second = {0};
    open_reader(&keeper);
    open_reader(&first);
    Producer producer = {.count = 5, .audience = np_consumer_audience(first.consumer)};
    produce(&producer);
    np_consumer_free(first.consumer);

    open_reader(&second);
    g_assert_cmpuint(np_consumer_audience(second.consumer), ==, producer.audience);
    producer.count = 3;
    produce(&producer);
    close_reader(&second);
    close_reader(&keeper);
    g_assert_cmpuint(second.seen, ==, 3);
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    g_test_add_func("/consumers/each-gets-its-own", test_each_gets_its_own);
    g_test_add_func("/consumers/stalled-one-alone-drops", test_stalled_one_alone_drops);
    g_test_add_func("/consumers/pump-waits-for-no-laggard", test_pump_waits_for_no_laggard);
    g_test_add_func("/consumers/suspension-is-no-stall", test_suspension_is_no_stall);
    g_test_add_func("/consumers/newcomer-gets-nothing-old", test_newcomer_gets_nothing_old);
    return g_test_run();
}
