/* Marks and ranges: from the mstx client, through the router, to a capture and to other tools. */
#include "bus/lock.h"
#include "capture/write/files.h"
#include "host-api/rig.h"
#include "marks/mstx.h"
#include "ownership/session.h"

#include <npuprof/sim/acl.h>
#include <npuprof/sim/mstx.h>

static void start_capture(const char *ini)
{
    rig_write_ini(ini);
    g_assert_cmpint(rig_init_acl_json("{\"switch\":\"on\",\"msproftx\":\"on\"}"), ==, 0);
    g_assert_cmpint(aclrtSetDevice(0), ==, 0);
}

static char *finish_capture(void)
{
    g_assert_cmpint(aclrtResetDevice(0), ==, 0);
    g_assert_cmpint(MsprofFinalize(), ==, 0);
    return test_glob_one("%s/PROF_*", rig_output);
}

static const struct MsprofStampInfo *stamp_at(GArray *marks, guint index)
{
    return &g_array_index(marks, struct MsprofTxInfo, index).value.stampInfo;
}

/* Each record as "ID:EVENT:DOMAIN:MESSAGE ". */
static void assert_marks(const char *capture, const char *expected)
{
    g_autoptr(GArray) marks = rig_marks(capture);
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint i = 0; i < marks->len; i++) {
        const struct MsprofStampInfo *stamp = stamp_at(marks, i);
        g_string_append_printf(text, "%u:%u:%s:%s ", (unsigned)stamp->markId, stamp->eventType,
                               MsprofId2Str(stamp->domain), stamp->message);
        g_assert_cmpuint(stamp->startTime, <=, stamp->endTime);
    }
    g_assert_cmpstr(text->str, ==, expected);
}

static void test_marks_and_ranges(void)
{
    mstxMarkA("too early", NULL);
    g_assert_cmpuint(mstxRangeStartA("too early", NULL), ==, 0);
    void *comm = mstxDomainCreateA("comm"), *longer = mstxDomainCreateA("communication");
    g_assert_true(comm && longer && comm != longer && comm == mstxDomainCreateA("comm"));
    g_assert_null(mstxDomainCreateA("default"));
    g_autofree char *too_long = g_strnfill(1024, 'x');
    g_assert_null(mstxDomainCreateA(too_long));

    start_capture("");
    mstxMarkA("mark", NULL);
    uint64_t outer = mstxRangeStartA("outer", NULL);
    uint64_t inner = mstxDomainRangeStartA(longer, "inner", NULL);
    mstxRangeEnd(inner);
    mstxRangeEnd(outer);
    mstxRangeEnd(outer);
    mstxDomainRangeEnd(longer, inner);
    mstxDomainDestroy(comm);
    mstxDomainMarkA(comm, "destroyed", NULL);
    mstxDomainMarkA(&outer, "no domain", NULL);
    mstxDomainMarkA(mstxDomainCreateA("comm"), "again", NULL);
    mstxMarkA(NULL, NULL);
    mstxMarkA("", NULL);
    g_assert_cmpuint(mstxRangeStartA("=formula", NULL), ==, 0);
    g_autofree char *capture = finish_capture();
    assert_marks(capture,
                 "1:0:default:mark 2:2:default:outer 3:2:communication:inner 4:0:comm:again ");
}

static void test_long_message(void)
{
    g_autoptr(GString) message = g_string_new(NULL);
    for (int i = g_test_rand_int_range(300, 700); i > 0; i--)
        g_string_append_c(message, (char)g_test_rand_int_range('a', 'z'));
    start_capture("");
    mstxMarkA(message->str, NULL);
    g_autofree char *capture = finish_capture();
    g_autoptr(GArray) marks = rig_marks(capture);
    g_autoptr(GString) joined = g_string_new(NULL);
    for (guint i = 0; i < marks->len; i++) {
        g_assert_cmpuint(g_array_index(marks, struct MsprofTxInfo, i).res0, ==, i);
        g_string_append(joined, stamp_at(marks, i)->message);
    }
    g_assert_cmpuint(marks->len, ==, (message->len + 154) / 155);
    g_assert_cmpstr(joined->str, ==, message->str);
}

static void mark_in_domains(const char *ini, const char *expected)
{
    start_capture(ini);
    mstxMarkA("d", NULL);
    mstxDomainMarkA(mstxDomainCreateA("a"), "a", NULL);
    mstxDomainMarkA(mstxDomainCreateA("ab"), "ab", NULL);
    g_autofree char *capture = finish_capture();
    assert_marks(capture, expected);
    test_remove(capture);
}

static void test_filters(void)
{
    mark_in_domains("[collect]\nmstx_domain_include = x, ab, default", "1:0:default:d 3:0:ab:ab ");
    mark_in_domains("[collect]\nmstx_domain_exclude = ab", "4:0:default:d 5:0:a:a ");
    mark_in_domains("[module.mstx]\nenabled = off", "");
}

static void stamp_once(const char *ini, guint expected)
{
    start_capture(ini);
    aclrtStream stream;
    g_assert_cmpint(aclrtCreateStream(&stream), ==, 0);
    void *stamp = aclprofCreateStamp();
    g_assert_cmpint(aclprofMark(stamp), ==, 0);
    g_assert_cmpint(aclprofMarkEx("ex", 2, stream), ==, 0);
    aclprofDestroyStamp(stamp);
    g_autofree char *capture = finish_capture();
    g_autoptr(GArray) marks = rig_marks(capture);
    g_assert_cmpuint(marks->len, ==, expected);
    test_remove(capture);
}

static void test_stamps_need_the_module(void)
{
    stamp_once("", 2);
    stamp_once("[module.mstx]\nenabled = off", 0);
    stamp_once("[module.others]\nenabled = off", 2);
}

static void capture_beside(const char *options, const char *message, uint64_t open_range,
                           const char *expected)
{
    g_assert_cmpint(rig_init_acl_json(options), ==, 0);
    rig_open(0);
    mstxMarkA(message, NULL);
    mstxRangeEnd(open_range);
    g_assert_cmpint(MsprofFinalize(), ==, 0);
    g_autofree char *capture = test_glob_one("%s/PROF_*", rig_output);
    assert_marks(capture, expected);
    test_remove(capture);
}

/* It gets every mark, while a main capture gets only its own, and only if it asks for marks. */
static void test_background_capture(void)
{
    static NpSession background;
    g_autoptr(NpSettings) settings = np_settings_new();
    np_settings_set(settings, "collect.msproftx", "on", "test", NULL);
    g_autoptr(NpRing) ring =
        np_ring_create(&(NpRingSettings){.size = 8 << 20, .keep_ns = INT64_MAX}, NULL);
    np_control_lock();
    np_session_arm(&background,
                   &(NpSessionRequest){NP_ASKED_BY_RECORDER, settings, PROF_TASK_TIME_MASK,
                                       NP_EVERY_DEVICE, .ring = ring});
    np_control_unlock();
    rig_open(0);
    uint64_t whole = mstxRangeStartA("whole", NULL), early = mstxRangeStartA("early", NULL);
    capture_beside("{\"switch\":\"on\"}", "unasked", 0, "");
    capture_beside("{\"switch\":\"on\",\"msproftx\":\"on\"}", "asked", early, "4:0:default:asked ");
    mstxRangeEnd(whole);
    np_control_lock();
    np_session_stop(&background);
    np_control_unlock();
    g_assert_cmpuint(mstxRangeStartA("late", NULL), ==, 0);
    assert_marks(ring->capture,
                 "3:0:default:unasked 4:0:default:asked 2:2:default:early 1:2:default:whole ");
    np_remove_tree(ring->folder);
}

/* Each keypoint as "INDEX:TAG ". */
static void assert_keypoints(const char *capture, const char *expected)
{
    enum {
        SIZE = 40,
        TYPE = 1,
        KEYPOINT = 10,
        INDEX = 16,
        TAG = 36
    };
    g_autoptr(GByteArray) bytes = rig_stream(capture, "device_0/data/ts_track.data.*");
    g_autoptr(GString) text = g_string_new(NULL);
    for (const guint8 *record = bytes->data; record < bytes->data + bytes->len; record += SIZE)
        if (record[TYPE] == KEYPOINT)
            g_string_append_printf(text, "%u:%u ", record[INDEX], record[TAG]);
    g_assert_cmpstr(text->str, ==, expected);
}

static unsigned sunk;

static bool count_marks(const npuprof_mark *mark G_GNUC_UNUSED)
{
    sunk++;
    return true;
}

/* Two back ends share each keypoint. */
static void test_on_streams(void)
{
    start_capture("");
    g_assert_true(np_mstx_add_sink(count_marks));
    aclrtStream stream;
    g_assert_cmpint(aclrtCreateStream(&stream), ==, 0);
    mstxMarkA("mark", stream);
    mstxRangeEnd(mstxRangeStartA("range", stream));
    g_assert_cmpint(aclprofMarkEx("ex", 2, stream), ==, 0);
    g_assert_cmpint(aclprofMarkEx("ex", 1, stream), ==, -1);
    g_assert_cmpint(aclprofMarkEx("ex", 2, NULL), ==, -1);

    aclprofStepInfo *step = aclprofCreateStepInfo();
    g_assert_cmpint(aclprofGetStepTimestamp(step, ACL_STEP_START, stream), ==, 0);
    g_assert_cmpint(aclprofGetStepTimestamp(step, ACL_STEP_START, stream), ==, 100000);
    g_assert_cmpint(aclprofGetStepTimestamp(step, ACL_STEP_END, stream), ==, 0);
    aclprofDestroyStepInfo(step);
    g_assert_cmpint(aclrtSynchronizeStream(stream), ==, 0);

    g_autofree char *capture = finish_capture();
    g_assert_cmpuint(sunk, ==, 3);
    assert_marks(capture, "1:0:default:mark 2:2:default:range 3:3::ex ");
    assert_keypoints(capture, "1:11 2:12 2:12 3:11 1:0 1:1 ");
}

static char foreign_calls[128];

static void *foreign_create(const char *name)
{
    g_strlcat(foreign_calls, name, sizeof foreign_calls);
    return foreign_calls;
}

static void foreign_mark(const char *message, void *stream G_GNUC_UNUSED)
{
    g_strlcat(foreign_calls, message, sizeof foreign_calls);
}

static uint64_t foreign_start(void *domain, const char *message, void *stream)
{
    g_assert_true(domain == foreign_calls);
    foreign_mark(message, stream);
    return 77;
}

static void foreign_end(void *domain, uint64_t id)
{
    foreign_mark(domain == foreign_calls && id == 77 ? "end" : "wrong", NULL);
}

static int inject_foreign(MstxGetModuleFuncTableFunc get_table)
{
    MstxFuncTable table;
    unsigned size;
    g_assert_cmpint(get_table(MSTX_API_MODULE_CORE, &table, &size), ==, 0);
    *table[MSTX_FUNC_MARKA] = (MstxFuncPointer)foreign_mark;
    g_assert_cmpint(get_table(MSTX_API_MODULE_CORE_DOMAIN, &table, &size), ==, 0);
    *table[MSTX_FUNC_DOMAIN_CREATEA] = (MstxFuncPointer)foreign_create;
    *table[MSTX_FUNC_DOMAIN_RANGE_STARTA] = (MstxFuncPointer)foreign_start;
    *table[MSTX_FUNC_DOMAIN_RANGE_END] = (MstxFuncPointer)foreign_end;
    return 0;
}

static void test_foreign_back_end(void)
{
    g_assert_cmpint(InitInjectionMstx(NULL), ==, 1);
    ProfRegisterMstxFunc(inject_foreign, PROF_MODULE_MSPTI);
    void *domain = mstxDomainCreateA("D");
    start_capture("");
    ProfEnableMstxFunc(PROF_MODULE_MSPTI);
    mstxMarkA("M", NULL);
    mstxDomainRangeEnd(domain, mstxDomainRangeStartA(domain, "R", NULL));
    ProfEnableMstxFunc(PROF_MODULE_MSPROF);
    mstxMarkA("ours", NULL);
    g_assert_cmpstr(foreign_calls, ==, "DMRend");
    g_autofree char *capture = finish_capture();
    assert_marks(capture, "1:0:default:M 2:2:D:R 3:0:default:ours ");
}

enum {
    THREADS = 4,
    RANGES = 2500
};
static uint64_t ranges[THREADS][RANGES];
static pthread_barrier_t all_started;

/* Each thread ends its neighbour's ranges. */
static void *start_and_end_ranges(void *argument)
{
    size_t self = GPOINTER_TO_SIZE(argument);
    void *domain = mstxDomainCreateA("shared");
    for (size_t i = 0; i < RANGES; i++)
        ranges[self][i] = mstxDomainRangeStartA(domain, "range", NULL);
    pthread_barrier_wait(&all_started);
    for (size_t i = 0; i < RANGES; i++)
        mstxDomainRangeEnd(domain, ranges[(self + 1) % THREADS][i]);
    return NULL;
}

static void test_threads(void)
{
    start_capture("");
    pthread_barrier_init(&all_started, NULL, THREADS);
    pthread_t threads[THREADS];
    for (size_t i = 0; i < THREADS; i++)
        g_assert_cmpint(
            pthread_create(&threads[i], NULL, start_and_end_ranges, GSIZE_TO_POINTER(i)), ==, 0);
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    g_autofree char *capture = finish_capture();
    g_autoptr(GArray) marks = rig_marks(capture);
    g_autoptr(GHashTable) ids = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < marks->len; i++)
        g_assert_true(g_hash_table_add(ids, GSIZE_TO_POINTER(stamp_at(marks, i)->markId)));
    g_assert_cmpuint(marks->len, ==, (size_t)THREADS * RANGES);
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    rig_add("/mstx/marks-and-ranges", test_marks_and_ranges, NULL);
    rig_add("/mstx/long-message", test_long_message, NULL);
    rig_add("/mstx/filters", test_filters, NULL);
    rig_add("/mstx/stamps-need-the-module", test_stamps_need_the_module, NULL);
    rig_add("/mstx/background-capture", test_background_capture, NULL);
    rig_add("/mstx/on-streams", test_on_streams, NULL);
    rig_add("/mstx/foreign-back-end", test_foreign_back_end, NULL);
    rig_add("/mstx/threads", test_threads, NULL);
    return g_test_run();
}
