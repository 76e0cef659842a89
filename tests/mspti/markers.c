/* Marks, ranges, domains and the host's calls. */
#include "base/clock.h"
#include "client.h"
#include "made-up.h"

#include <prof_api.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#define RANGES 2000

static void test_fields(void)
{
    client_start(MIB, KIND(MARKER));
    int64_t before = np_clock_ns(CLOCK_REALTIME);
    mstxMarkA("instant", NULL);
    uint64_t id = mstxRangeStartA("range", NULL);
    mstxRangeEnd(id);
    mstxRangeEnd(id);
    int64_t after = np_clock_ns(CLOCK_REALTIME);
    client_stop();

    static const char *const names[] = {"instant", "range", ""};
    g_autoptr(GArray) records = client_records(KIND(MARKER));
    g_assert_cmpuint(records->len, ==, 3);
    for (guint i = 0; i < 3; i++) {
        const msptiActivityMarker *marker = &AT(records, i).marker;
        g_assert_cmpint(marker->flag, ==, 1 << i);
        g_assert_cmpint(marker->sourceKind, ==, MSPTI_ACTIVITY_SOURCE_KIND_HOST);
        g_assert_cmpstr(marker->name, ==, names[i]);
        g_assert_cmpstr(marker->domain, ==, i < 2 ? "default" : "");
        g_assert_cmpuint(marker->objectId.pt.processId, ==, getpid());
        g_assert_cmpuint(marker->objectId.pt.threadId, ==, syscall(SYS_gettid));
        g_assert_cmpint(marker->id == id, ==, i > 0);
        /* It is on the Unix clock. */
        g_assert_cmpint(marker->timestamp, >, before - NP_NS_PER_S);
        g_assert_cmpint(marker->timestamp, <, after + NP_NS_PER_S);
    }
}

static void test_texts(void)
{
    /* Two Thue-Morse strings have the same polynomial hash. */
    char colliding[2][257] = {0};
    for (unsigned i = 0; i < 256; i++) {
        colliding[0][i] = (char)('a' + __builtin_parity(i));
        colliding[1][i] = (char)('b' - __builtin_parity(i));
    }
    g_assert_cmpuint(MsprofStr2Id(colliding[0], 256), ==, MsprofStr2Id(colliding[1], 256));
    g_autoptr(GString) longest = g_string_new(NULL);
    while (longest->len < 3000)
        g_string_append(longest, "算");

    client_start(MIB, KIND(MARKER));
    const char *const texts[] = {colliding[0], colliding[1], "", colliding[0], longest->str};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        mstxMarkA(texts[i], NULL);
    client_stop();
    g_autoptr(GArray) records = client_records(KIND(MARKER));
    g_assert_cmpuint(records->len, ==, G_N_ELEMENTS(texts));
    g_string_truncate(longest, 1023);
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        g_assert_cmpstr(AT(records, i).marker.name, ==, texts[i]);
    g_assert_true(AT(records, 0).marker.name == AT(records, 3).marker.name);
}

static void test_domains(void)
{
    client_start(MIB, KIND(MARKER));
    OK(msptiActivityDisableMarkerDomain("hidden"));
    void *comm = mstxDomainCreateA("comm");
    void *communication = mstxDomainCreateA("communication");
    void *hidden = mstxDomainCreateA("hidden");
    mstxDomainMarkA(comm, "a", NULL);
    mstxDomainMarkA(communication, "b", NULL);
    g_assert_cmpuint(mstxDomainRangeStartA(hidden, "unseen", NULL), ==, 0);
    OK(msptiActivityDisableMarkerDomain("default"));
    mstxMarkA("unseen", NULL);
    OK(msptiActivityEnableMarkerDomain("default"));
    OK(msptiActivityEnableMarkerDomain("hidden"));
    uint64_t range = mstxDomainRangeStartA(hidden, "c", NULL);
    OK(msptiActivityDisableMarkerDomain("hidden"));
    mstxDomainRangeEnd(hidden, range);
    client_stop();

    static const char *const domains[] = {"comm", "communication", "hidden"};
    g_autoptr(GArray) records = client_records(KIND(MARKER));
    g_assert_cmpuint(records->len, ==, 3);
    for (guint i = 0; i < 3; i++)
        g_assert_cmpstr(AT(records, i).marker.domain, ==, domains[i]);
}

static _Atomic uint64_t batons[2];

/* Each ends the range that the other has just started. */
static void *relay(void *index)
{
    unsigned self = GPOINTER_TO_UINT(index);
    for (int i = 0; i < RANGES / 2; i++) {
        batons[!self] = mstxRangeStartA("relay", NULL);
        uint64_t range;
        while (!(range = atomic_exchange(&batons[self], 0)))
            sched_yield();
        mstxRangeEnd(range);
        while (batons[!self])
            g_usleep(1);
    }
    return NULL;
}

static void test_ranges_across_threads(void)
{
    client_start(MIB, KIND(MARKER));
    run_threads(2, relay);
    g_autoptr(GArray) records = client_records(KIND(MARKER));
    g_assert_cmpuint(records->len, ==, 2 * RANGES);
    g_autoptr(GHashTable) open = g_hash_table_new(NULL, NULL);
    uint32_t first_thread = AT(records, 0).marker.objectId.pt.threadId;
    unsigned seen[2] = {0};
    for (guint i = 0; i < records->len; i++) {
        const msptiActivityMarker *marker = &AT(records, i).marker;
        bool is_end = seen[marker->objectId.pt.threadId == first_thread]++ % 2;
        g_assert_cmpint(marker->flag == MSPTI_ACTIVITY_FLAG_MARKER_END, ==, is_end);
        gpointer id = GSIZE_TO_POINTER(marker->id);
        g_assert_true(is_end ? g_hash_table_remove(open, id) : g_hash_table_add(open, id));
    }
    client_stop();
}

static void *end_and_mark(void *unused)
{
    mstxRangeEnd(atomic_exchange(&batons[0], 0));
    mstxMarkA("after", NULL);
    return unused;
}

static void test_end_without_start(void)
{
    client_start(MIB, KIND(MARKER));
    batons[0] = mstxRangeStartA("of the last subscriber", NULL);
    client_stop();
    client_start(MIB, KIND(MARKER));
    run_threads(1, end_and_mark);
    g_autoptr(GArray) records = client_records(KIND(MARKER));
    g_assert_cmpuint(records->len, ==, 1);
    g_assert_cmpstr(AT(records, 0).marker.name, ==, "after");
    client_stop();
}

static void *mark_once(void *unused)
{
    OK(msptiActivityPushExternalCorrelationId(MSPTI_EXTERNAL_CORRELATION_KIND_CUSTOM0, 1));
    mstxMarkA("brief", NULL);
    return unused;
}

static void test_brief_threads(void)
{
    client_start(MIB, KIND(MARKER));
    for (int i = 0; i < 50; i++)
        run_threads(20, mark_once);
    client_stop();
    g_assert_cmpuint(client.count, ==, 1000);
}

static void test_on_device(gconstpointer soc)
{
    job_use_machine(soc, 1);
    client_start(MIB, KIND(MARKER));
    aclrtStream stream = job_open(0);
    int32_t stream_id;
    OK(aclrtStreamGetId(stream, &stream_id));
    mstxMarkA("instant", stream);
    uint64_t range = mstxRangeStartA("range", stream);
    job_run(stream, 4);
    mstxRangeEnd(range);
    OK(aclrtSynchronizeStream(stream));

    g_autoptr(GArray) records = client_records(KIND(MARKER));
    g_assert_cmpuint(records->len, ==, 6);
    const msptiActivityMarker *sides[2][3];
    unsigned counts[2] = {0};
    for (guint i = 0; i < records->len; i++) {
        msptiActivitySourceKind side = AT(records, i).marker.sourceKind;
        g_assert_cmpuint(counts[side], <, 3);
        sides[side][counts[side]++] = &AT(records, i).marker;
    }
    for (unsigned i = 0; i < 3; i++) {
        g_assert_cmpint(sides[0][i]->flag, ==, 8 << i);
        g_assert_cmpint(sides[1][i]->flag, ==, 8 << i);
        g_assert_cmpuint(sides[1][i]->id, ==, sides[0][i]->id);
        g_assert_cmpuint(sides[1][i]->objectId.ds.streamId, ==, stream_id);
        g_assert_cmpstr(sides[1][i]->name, ==, "");
    }
    g_assert_cmpuint(sides[1][2]->timestamp, >, sides[1][1]->timestamp);
    job_close(0, stream);
    client_stop();
}

static void test_calls(void)
{
    MsprofRegTypeInfo(MSPROF_REPORT_ACL_LEVEL, 777, "aclCall");
    MsprofRegTypeInfo(MSPROF_REPORT_RUNTIME_LEVEL, 7777, "rtCall");
    client_start(MIB, KIND(API) | KIND(NODE_API) | KIND(ACL_API) | KIND(RUNTIME_API));
    made_up_call(MSPROF_REPORT_ACL_LEVEL, 777, 0);
    made_up_call(MSPROF_REPORT_ACL_LEVEL, 778, 0); /* It has no name. */
    made_up_call(MSPROF_REPORT_RUNTIME_LEVEL, 7777, 0);
    made_up_call(MSPROF_REPORT_NODE_LEVEL, MSPROF_REPORT_NODE_LAUNCH_TYPE, MsprofStr2Id("op", 2));
    MsprofReportEvent(1, &(struct MsprofEvent){.level = MSPROF_REPORT_ACL_LEVEL,
                                               .type = 777,
                                               .eventFlag = MSPROF_EVENT_FLAG});
    client_stop();

    static const struct {
        msptiActivityKind kind;
        const char *name;
    } expected[] = {{MSPTI_ACTIVITY_KIND_ACL_API, "aclCall"},
                    {MSPTI_ACTIVITY_KIND_RUNTIME_API, "rtCall"},
                    {MSPTI_ACTIVITY_KIND_API, "op"},
                    {MSPTI_ACTIVITY_KIND_NODE_API, "op"}};
    g_autoptr(GArray) records = client_records(UINT32_MAX);
    g_assert_cmpuint(records->len, ==, G_N_ELEMENTS(expected));
    for (guint i = 0; i < records->len; i++) {
        const msptiActivityApi *call = &AT(records, i).api;
        g_assert_cmpint(call->kind, ==, expected[i].kind);
        g_assert_cmpstr(call->name, ==, expected[i].name);
        g_assert_cmpuint(call->pt.threadId, ==, syscall(SYS_gettid));
        g_assert_cmpuint(call->end - call->start, <=, 1);
    }
}

void add_marker_tests(void)
{
    g_test_add_func("/markers/fields", test_fields);
    g_test_add_func("/markers/texts", test_texts);
    g_test_add_func("/markers/domains", test_domains);
    g_test_add_func("/markers/across-threads", test_ranges_across_threads);
    g_test_add_func("/markers/end-without-start", test_end_without_start);
    g_test_add_func("/markers/brief-threads", test_brief_threads);
    g_test_add_data_func("/markers/on-910b", "Ascend910B3", test_on_device);
    g_test_add_data_func("/markers/on-950", "Ascend950PR_9599", test_on_device);
    g_test_add_func("/calls/kinds", test_calls);
}
