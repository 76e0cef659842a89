/* The client's buffers, flushing, and walking a buffer. */
#include "client.h"
#include "made-up.h"

#include <prof_api.h>

#define MARKER_SIZE sizeof(msptiActivityMarker)
#define BOUND_IN_MARKERS (64 * MIB / MARKER_SIZE)

static void mark(size_t times)
{
    for (size_t i = 0; i < times; i++)
        mstxMarkA("mark", NULL);
}

static void test_three_kinds(void)
{
    job_use_machine("Ascend910B3", 1);
    client_start(2 * MIB, KIND(MARKER));
    aclrtStream stream = job_open(0);
    mark(10);
    OK(msptiActivityDisable(MSPTI_ACTIVITY_KIND_MARKER));
    mark(1);
    OK(msptiActivityEnable(MSPTI_ACTIVITY_KIND_API));
    made_up_call(MSPROF_REPORT_NODE_LEVEL, MSPROF_REPORT_NODE_LAUNCH_TYPE, MsprofStr2Id("node", 4));
    OK(msptiActivityDisable(MSPTI_ACTIVITY_KIND_API));
    OK(msptiActivityEnable(MSPTI_ACTIVITY_KIND_KERNEL));
    job_run(stream, 1);
    OK(msptiActivityDisable(MSPTI_ACTIVITY_KIND_KERNEL));
    job_run(stream, 1);
    OK(msptiActivityFlushAll(1));
    g_assert_cmpuint(client.count, ==, 12);

    g_autoptr(GArray) records = client_records(KIND(API) | KIND(KERNEL));
    g_assert_cmpstr(AT(records, 0).api.name, ==, "node");
    g_assert_cmpstr(AT(records, 1).kernel.name, ==, "cube_kernel");
    job_close(0, stream);
    client_stop();
    g_assert_cmpuint(client.count, ==, 12);
}

static void test_bad_arguments(void)
{
    msptiActivity *record = NULL;
    uint8_t buffer[MARKER_SIZE] = {0};
    const msptiResult results[] = {
        msptiActivityRegisterCallbacks(NULL, NULL),
        msptiActivityRegisterCallbacks(client_request, NULL),
        msptiActivityEnable(MSPTI_ACTIVITY_KIND_FORCE_INT),
        msptiActivityDisable(MSPTI_ACTIVITY_KIND_FORCE_INT),
        msptiActivityEnable(MSPTI_ACTIVITY_KIND_INVALID),
        msptiActivityEnable(MSPTI_ACTIVITY_KIND_COUNT),
        msptiActivityGetNextRecord(NULL, 0, &record),
        msptiActivityGetNextRecord(NULL, MARKER_SIZE, &record),
        msptiActivityGetNextRecord(buffer, MARKER_SIZE, NULL),
        msptiActivityEnableMarkerDomain(NULL),
        msptiActivityGetNumDroppedRecords(NULL),
        msptiSubscribe(NULL, NULL, NULL),
    };
    for (size_t i = 0; i < G_N_ELEMENTS(results); i++)
        g_assert_cmpint(results[i], ==, MSPTI_ERROR_INVALID_PARAMETER);
    g_assert_false(msptiActivityIsEnabled(MSPTI_ACTIVITY_KIND_FORCE_INT));
}

static void test_switches(void)
{
    for (int kind = 1; kind < MSPTI_ACTIVITY_KIND_COUNT; kind++) {
        OK(msptiActivityEnable(kind));
        OK(msptiActivityEnable(kind));
        g_assert_true(msptiActivityIsEnabled(kind));
        OK(msptiActivityDisable(kind));
        g_assert_false(msptiActivityIsEnabled(kind));
        OK(msptiActivityDisable(kind));
        g_assert_false(msptiActivityIsEnabled(kind));
    }
}

static void test_period(void)
{
    client_start(1024, KIND(MARKER));
    OK(msptiActivityFlushPeriod(1));
    for (size_t i = 1; i <= 10; i++) {
        mark(1);
        WAIT_FOR(client.count == i);
    }
    OK(msptiActivityFlushPeriod(0));
    mark(10);
    client_stop();
    g_assert_cmpuint(client.count, ==, 20);
}

static void *mark_and_flush(void *index)
{
    for (int i = 0; i < 10000; i++) {
        mark(1);
        if (i % 20 == 0)
            OK(msptiActivityFlushAll(1));
    }
    return index;
}

static void test_eight_threads(void)
{
    client_start(1024, KIND(MARKER));
    run_threads(8, mark_and_flush);
    g_autoptr(GArray) records = client_records(KIND(MARKER));
    g_assert_cmpuint(records->len, ==, 80000);
    g_autoptr(GHashTable) last_ids = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < records->len; i++) {
        const msptiActivityMarker *marker = &AT(records, i).marker;
        gpointer thread = GUINT_TO_POINTER(marker->objectId.pt.threadId);
        g_assert_cmpuint(marker->id, >, GPOINTER_TO_SIZE(g_hash_table_lookup(last_ids, thread)));
        g_hash_table_insert(last_ids, thread, GSIZE_TO_POINTER(marker->id));
    }
    g_assert_cmpuint(g_hash_table_size(last_ids), ==, 8);
    client_stop();
    g_assert_cmpuint(client.count, ==, 80000);
}

static void *flush_own_marks(void *index)
{
    static atomic_size_t marked;
    for (int i = 0; i < 300; i++) {
        mark(1);
        size_t due = ++marked;
        OK(msptiActivityFlushAll(1));
        g_assert_cmpuint(client.count, >=, due);
    }
    return index;
}

static void test_concurrent_flushes(void)
{
    client_start(1024, KIND(MARKER));
    run_threads(4, flush_own_marks);
    client_stop();
}

static void test_sizes(void)
{
    static const size_t cases[][3] = {/* Size, maxNumRecords, and how many then fit. */
                                      {MARKER_SIZE, 0, 1},
                                      {100, 0, 1},
                                      {359, 0, 6},
                                      {MIB, 1, 1},
                                      {MIB, 7, 7}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        client_start(cases[i][0], KIND(MARKER));
        client.max_records = cases[i][1];
        mark(100);
        client_stop();
        g_assert_cmpuint(client.count, ==, 100);
        g_assert_cmpuint(client.most_in_a_buffer, ==, cases[i][2]);
        g_assert_cmpuint(client.completions, ==, (100 + cases[i][2] - 1) / cases[i][2]);
        g_assert_cmpuint(client.requests, ==, client.completions);
    }
}

static void test_too_small(void)
{
    client_start(MARKER_SIZE - 1, KIND(MARKER));
    mark(5);
    client_stop();
    g_assert_cmpuint(client.count, ==, 0);
    g_assert_cmpuint(client_lost(), ==, 5);
    g_assert_cmpuint(client.requests, ==, client.completions);
}

static void decline_with_a_size(uint8_t **buffer, size_t *size, size_t *max_records)
{
    *buffer = NULL;
    *size = 1024;
    *max_records = 0;
}

static void test_declined(void)
{
    client_start(1024, KIND(MARKER));
    client.declines = true;
    mark(50);
    OK(msptiActivityFlushAll(1));
    OK(msptiActivityRegisterCallbacks(decline_with_a_size, client_complete));
    mark(50);
    OK(msptiActivityFlushAll(1));
    g_assert_cmpuint(client.completions, ==, 0);

    OK(msptiActivityRegisterCallbacks(client_request, client_complete));
    size_t refusals = client.requests;
    WAIT_FOR(client.requests > refusals);
    client.declines = false;
    WAIT_FOR(client.count >= 90); /* The full buffers come unasked. */
    client_stop();
    g_assert_cmpuint(client.count, ==, 100);
    g_assert_cmpuint(client_lost(), ==, 0);
}

static atomic_bool released;

static void stick(void)
{
    WAIT_FOR(released);
}

/* The job outlasts a client that is stuck, as on a lock that the job holds. */
static void test_stuck_client(void)
{
    client_start(MARKER_SIZE, KIND(MARKER));
    client.only_counts = true;
    client.on_complete = stick;
    mark(BOUND_IN_MARKERS + 1000);
    WAIT_FOR(client_lost() >= 999);
    client.buffer_size = MIB;
    released = true;
    client_stop();
    g_assert_cmpuint(client_lost(), ==, 999);
    g_assert_cmpuint(client.count, ==, BOUND_IN_MARKERS + 1);
}

static void dawdle(void)
{
    g_usleep(1000);
}

static void test_slow_client(void)
{
    client_start(MIB / 4, KIND(MARKER));
    client.only_counts = true;
    client.on_complete = dawdle;
    mark(BOUND_IN_MARKERS * 3 / 2);
    client_stop();
    g_assert_cmpuint(client_lost(), ==, 0);
    g_assert_cmpuint(client.count, ==, BOUND_IN_MARKERS * 3 / 2);
}

static void test_never_flushing(void)
{
    client_start(MARKER_SIZE, KIND(MARKER));
    client.only_counts = true;
    mark(40000);
    WAIT_FOR(client.count == 40000);
    g_assert_cmpuint(client.completions, ==, 40000);
    client_stop();
}

static void test_full_buffers_at_every_start(void)
{
    for (int i = 0; i < 10; i++) {
        client_start(MARKER_SIZE, KIND(MARKER));
        mark(1);
        WAIT_FOR(client.count == 1);
        client_stop();
    }
}

static void mark_and_flush_once(void)
{
    client.on_complete = NULL;
    mstxMarkA("inside", NULL);
    OK(msptiActivityFlushAll(1));
}

static void test_reentry(gconstpointer by_flush)
{
    client_start(2 * MARKER_SIZE, KIND(MARKER));
    client.on_complete = mark_and_flush_once;
    size_t marks = by_flush ? 1 : 2;
    mark(marks);
    if (by_flush)
        OK(msptiActivityFlushAll(1));
    WAIT_FOR(client.count == marks + 1);
    g_autoptr(GArray) records = client_records(KIND(MARKER));
    g_assert_cmpstr(AT(records, marks).marker.name, ==, "inside");
    client_stop();
}

static void *mark_once(void *unused)
{
    mark(1);
    return unused;
}

static void wait_for_a_producer(void)
{
    client.on_complete = NULL;
    run_threads(1, mark_once);
}

static void test_flush_stalls_nobody(void)
{
    client_start(MIB, KIND(MARKER));
    client.on_complete = wait_for_a_producer;
    mark(1);
    OK(msptiActivityFlushAll(1));
    client_stop();
    g_assert_cmpuint(client.count, ==, 2);
}

static void stop_inside(void)
{
    client.on_complete = NULL;
    client_stop();
}

static void test_unsubscribe_inside(void)
{
    client_start(MARKER_SIZE, KIND(MARKER));
    client.on_complete = stop_inside;
    mark(1);
    WAIT_FOR(client.count == 1);
    mark(1);
    OK(msptiActivityFlushAll(1));
    g_assert_cmpuint(client.count, ==, 1);
}

static void fill(msptiActivityMarker *markers, size_t count, uint64_t first_id)
{
    for (size_t i = 0; i < count; i++)
        markers[i] = (msptiActivityMarker){MSPTI_ACTIVITY_KIND_MARKER, .id = first_id + i};
}

/* The id of the next of ten markers, or 0 at their end. */
static uint64_t step(msptiActivityMarker *markers, msptiActivity **record, bool passes_null)
{
    if (passes_null)
        *record = NULL;
    msptiResult result = msptiActivityGetNextRecord((uint8_t *)markers, 10 * MARKER_SIZE, record);
    g_assert_true(result == MSPTI_SUCCESS || result == MSPTI_ERROR_MAX_LIMIT_REACHED);
    return result == MSPTI_SUCCESS ? ((msptiActivityMarker *)*record)->id : 0;
}

static void test_walk(gconstpointer passes_null)
{
    static msptiActivityMarker one[10], other[10];
    fill(one, 10, 100);
    fill(other, 10, 200);
    for (int again = 0; again < 2; again++) {
        msptiActivity *in_one = NULL, *in_other = NULL;
        for (uint64_t i = 0; i <= 10; i++) {
            g_assert_cmpuint(step(one, &in_one, passes_null), ==, i < 10 ? 100 + i : 0);
            g_assert_cmpuint(step(other, &in_other, passes_null), ==, i < 10 ? 200 + i : 0);
        }
    }
    /* After an abandoned walk: another buffer, and the same one with new contents. */
    msptiActivity *record = NULL;
    for (uint64_t i = 0; i < 3; i++)
        g_assert_cmpuint(step(one, &record, passes_null), ==, 100 + i);
    g_assert_cmpuint(step(other, &record, passes_null), ==, 200);
    fill(one, 10, 300);
    for (uint64_t i = 0; i <= 10; i++)
        g_assert_cmpuint(step(one, &record, passes_null), ==, i < 10 ? 300 + i : 0);
    fill(other, 10, 400);
    for (uint64_t i = 0; i <= 10; i++)
        g_assert_cmpuint(step(other, &record, passes_null), ==, i < 10 ? 400 + i : 0);
}

static void test_walk_limits(void)
{
    msptiActivityMarker markers[2] = {{MSPTI_ACTIVITY_KIND_MARKER}, {MSPTI_ACTIVITY_KIND_COUNT}};
    uint8_t *buffer = (uint8_t *)markers;
    msptiActivity *record = NULL;
    OK(msptiActivityGetNextRecord(buffer, MARKER_SIZE, &record));
    g_assert_true((uint8_t *)record == buffer);
    g_assert_cmpint(msptiActivityGetNextRecord(buffer, 1, &record), ==,
                    MSPTI_ERROR_MAX_LIMIT_REACHED);
    g_assert_cmpint(msptiActivityGetNextRecord(buffer, sizeof markers, &record), ==,
                    MSPTI_ERROR_INNER);
    record = NULL;
    g_assert_cmpint(msptiActivityGetNextRecord(buffer, MARKER_SIZE - 1, &record), ==,
                    MSPTI_ERROR_MAX_LIMIT_REACHED);
    g_assert_null(record);
}

#define LAID_OUT(type, size, field, offset)                                                        \
    _Static_assert(sizeof(type) == (size) && offsetof(type, field) == (offset), #type)
LAID_OUT(msptiActivity, 8, kind, 0);
LAID_OUT(msptiActivityMarker, 56, domain, 44);
LAID_OUT(msptiActivityKernel, 56, name, 44);
LAID_OUT(msptiActivityApi, 48, name, 36);
LAID_OUT(msptiActivityHccl, 56, commName, 44);
LAID_OUT(msptiActivityMemory, 64, streamId, 60);
LAID_OUT(msptiActivityMemset, 56, isAsync, 48);
LAID_OUT(msptiActivityMemcpy, 56, isAsync, 48);
LAID_OUT(msptiActivityExternalCorrelation, 24, correlationId, 16);
LAID_OUT(msptiActivityCommunication, 72, correlationId, 64);
LAID_OUT(msptiCallbackData, 72, correlationData, 64);

void add_buffer_tests(void)
{
    g_test_add_func("/buffers/three-kinds", test_three_kinds);
    g_test_add_func("/buffers/bad-arguments", test_bad_arguments);
    g_test_add_func("/buffers/switches", test_switches);
    g_test_add_func("/buffers/period", test_period);
    g_test_add_func("/buffers/eight-threads", test_eight_threads);
    g_test_add_func("/buffers/concurrent-flushes", test_concurrent_flushes);
    g_test_add_func("/buffers/sizes", test_sizes);
    g_test_add_func("/buffers/too-small", test_too_small);
    g_test_add_func("/buffers/declined", test_declined);
    g_test_add_func("/buffers/stuck-client", test_stuck_client);
    g_test_add_func("/buffers/slow-client", test_slow_client);
    g_test_add_func("/buffers/never-flushing", test_never_flushing);
    g_test_add_func("/buffers/full-at-every-start", test_full_buffers_at_every_start);
    g_test_add_data_func("/buffers/reentry-from-flush", "", test_reentry);
    g_test_add_data_func("/buffers/reentry-from-full", NULL, test_reentry);
    g_test_add_func("/buffers/flush-stalls-nobody", test_flush_stalls_nobody);
    g_test_add_func("/buffers/unsubscribe-inside", test_unsubscribe_inside);
    g_test_add_data_func("/walk/passing-the-last", NULL, test_walk);
    g_test_add_data_func("/walk/passing-null", "", test_walk);
    g_test_add_func("/walk/limits", test_walk_limits);
}
