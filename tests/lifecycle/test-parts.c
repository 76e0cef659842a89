/* What the lifecycle is made of: sessions, taps, kept descriptions and open ranges. */
#include "bus/lock.h"
#include "capture/write/files.h"
#include "collect/descriptions.h"
#include "collect/record.h"
#include "host-api/rig.h"
#include "marks/open-ranges.h"
#include "ownership/session.h"

#include <npuprof/compat/prof_records.h>
#include <pthread.h>

enum {
    THREADS = 3
};

static void run_threads(void *(*run)(void *), void (*meanwhile)(void))
{
    pthread_t threads[THREADS];
    for (size_t i = 0; i < THREADS; i++)
        g_assert_cmpint(pthread_create(&threads[i], NULL, run, GSIZE_TO_POINTER(i)), ==, 0);
    if (meanwhile)
        meanwhile();
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
}

static void test_second_session(void)
{
    static NpSession recorder;
    g_autoptr(NpSettings) settings = np_settings_new();
    g_autoptr(NpRing) ring =
        np_ring_create(&(NpRingSettings){.size = 8 << 20, .keep_ns = INT64_MAX}, NULL);
    rig_listen(7);
    np_control_lock();
    np_session_arm(&recorder,
                   &(NpSessionRequest){NP_ASKED_BY_RECORDER, settings, PROF_TASK_TIME_MASK,
                                       NP_EVERY_DEVICE, .ring = ring});
    np_control_unlock();
    rig_open(0);
    rig_report(1);

    g_assert_cmpint(rig_init_acl_json("{\"switch\":\"on\"}"), ==, 0);
    rig_open(0);
    rig_report(2);
    MsprofGetHashId("during", 6);
    g_assert_cmpint(MsprofFinalize(), ==, 0);
    g_assert_cmpuint(rig_last_command().type, ==, PROF_COMMANDHANDLE_TYPE_START);
    g_assert_true(rig_last_command().profSwitch & PROF_TASK_TIME_MASK);
    rig_report(3);
    MsprofGetHashId("after", 5);
    np_control_lock();
    np_session_stop(&recorder);
    np_control_unlock();

    g_autofree char *main_capture = test_glob_one("%s/PROF_*", rig_output);
    const char *recorded = ring->capture;
    rig_assert_items(main_capture, "2");
    rig_assert_items(recorded, "1 2 3");
    g_autoptr(GByteArray) names = rig_stream(recorded, "host/data/*hash_dic*");
    g_byte_array_append(names, (const guint8 *)"", 1);
    test_assert_contains((char *)names->data, ":during\n");
    test_assert_contains((char *)names->data, ":after\n");
    g_assert_cmpuint(rig_count("%s/*/end_info*.done", recorded), ==, 2);
    np_remove_tree(ring->folder);
}

static unsigned reports_seen;

static void count_report(NpEntryKind kind G_GNUC_UNUSED, bool aging G_GNUC_UNUSED,
                         const void *record G_GNUC_UNUSED, uint32_t size G_GNUC_UNUSED)
{
    reports_seen++;
}

static void test_many_taps(void)
{
    static NpTap taps[40];
    for (size_t i = 0; i < 2 * G_N_ELEMENTS(taps); i++) {
        taps[i / 2].see = count_report;
        np_tap_add(&taps[i / 2]);
    }
    np_tap_remove(&taps[7]);
    rig_report(1);
    g_assert_cmpuint(reports_seen, ==, G_N_ELEMENTS(taps) - 1);
    for (size_t i = 0; i < G_N_ELEMENTS(taps); i++)
        np_tap_remove(&taps[i]);
    g_assert_cmpint(rig_report(1), ==, NP_NOBODY_LISTENS);
}

static void describe_task(uint16_t device, uint16_t stream, uint32_t task)
{
    struct MsprofCompactInfo report = {.level = MSPROF_REPORT_RUNTIME_LEVEL,
                                       .type = 802,
                                       .data.runtimeTrack = {device, stream, task}};
    np_descriptions_add(NP_ENTRY_COMPACT, &report, sizeof report, 1);
}

static void list_task(void *list, NpEntryKind kind G_GNUC_UNUSED, const void *record,
                      uint32_t size G_GNUC_UNUSED)
{
    const struct MsprofCompactInfo *report = record;
    if (report->type == 802)
        g_string_append_printf(list, "%u ", report->data.runtimeTrack.taskId);
}

static void assert_described(const char *expected)
{
    g_autoptr(GString) list = g_string_new(NULL);
    g_assert_true(np_descriptions_replay(list_task, list));
    g_assert_cmpstr(list->str, ==, expected);
}

static void test_stale_descriptions(void)
{
    describe_task(0, 5, 1);
    np_descriptions_keep(true);
    describe_task(0, 5, 2);
    describe_task(0, 6, 3);
    describe_task(1, 5, 4);
    assert_described("2 3 4 ");

    struct MsprofCompactInfo destroyed = {.level = MSPROF_REPORT_RUNTIME_LEVEL, .type = 803};
    memcpy(destroyed.data.info, &(struct MsprofCaptureStreamInfo){1, 5},
           sizeof(struct MsprofCaptureStreamInfo));
    np_descriptions_add(NP_ENTRY_COMPACT, &destroyed, sizeof destroyed, 1);
    describe_task(0, 5, 5);
    assert_described("3 4 5 ");
    np_descriptions_close_device(0);
    describe_task(0, 6, 6);
    assert_described("4 6 ");
    np_descriptions_keep(false);
    assert_described("");
}

static void list_node(void *list, NpEntryKind kind G_GNUC_UNUSED, const void *record,
                      uint32_t size G_GNUC_UNUSED)
{
    const struct MsprofCompactInfo *report = record;
    if (report->level == MSPROF_REPORT_NODE_LEVEL)
        g_string_append_printf(list, "%u ", report->threadId);
}

/* An eager job reports a node every second, for a month. In second 100 it loads a graph. */
static void test_launches_are_not_kept(void)
{
    np_descriptions_keep(true);
    for (uint32_t second = 1; second < 30 * 24 * 3600; second++) {
        int64_t now_ns = second * INT64_C(1000000000);
        struct MsprofCompactInfo task = {.level = MSPROF_REPORT_RUNTIME_LEVEL, .type = 802};
        struct MsprofCompactInfo node = {.level = MSPROF_REPORT_NODE_LEVEL, .threadId = second};
        if (second == 100)
            np_descriptions_add(NP_ENTRY_COMPACT, &task, sizeof task, now_ns);
        np_descriptions_add(NP_ENTRY_COMPACT, &node, sizeof node, now_ns);
    }
    g_autoptr(GString) list = g_string_new(NULL);
    g_assert_true(np_descriptions_replay(list_node, list));
    g_assert_cmpstr(list->str, ==, "1 2 3 4 5 100 101 102 103 104 ");
    np_descriptions_keep(false);
}

static atomic_bool finished;

static void *describe_until_finished(void *index)
{
    for (uint32_t task = 0; !finished; task++) {
        describe_task(0, GPOINTER_TO_SIZE(index), task);
        if (task % 64 == 0)
            g_usleep(10);
    }
    return NULL;
}

static void check_consecutive(void *data, NpEntryKind kind G_GNUC_UNUSED, const void *record,
                              uint32_t size G_GNUC_UNUSED)
{
    const struct MsprofRuntimeTrack *track =
        &((const struct MsprofCompactInfo *)record)->data.runtimeTrack;
    uint32_t *next = (uint32_t *)data + track->streamId;
    g_assert_true(!*next || *next == track->taskId);
    *next = track->taskId + 1;
}

static void keep_replay_and_forget(void)
{
    for (int round = 0; round < 100; round++) {
        np_descriptions_keep(true);
        g_usleep(g_test_rand_int_range(0, 300));
        g_assert_true(np_descriptions_replay(check_consecutive, (uint32_t[THREADS]){0}));
        np_descriptions_keep(false);
    }
    finished = true;
}

static void test_descriptions_among_threads(void)
{
    run_threads(describe_until_finished, keep_replay_and_forget);
}

static bool open_range(uint64_t id)
{
    g_autofree char *message = g_strnfill(id % 300, 'a' + id % 26);
    NpOpenRange *range =
        np_open_range_new(&(npuprof_mark){.id = id, .message = message, .length = id % 300});
    if (range)
        np_open_range_publish(range);
    return range != NULL;
}

static void close_range_of(uint64_t id)
{
    g_autofree char *message = g_strnfill(id % 300, 'a' + id % 26);
    NpOpenRange *range = np_open_range_take(id);
    g_assert_nonnull(range);
    g_assert_cmpstr(range->mark.message, ==, message);
    np_open_range_release(range);
    g_assert_null(np_open_range_take(id));
}

static uint32_t seed;

/* The threads' ids interleave in one block, so that they compete for places. */
static void *open_and_close_ranges(void *index)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed + GPOINTER_TO_SIZE(index));
    uint64_t open[200] = {0};
    for (uint64_t id = GPOINTER_TO_SIZE(index) + 1; id < 30000; id += THREADS) {
        uint64_t *place = &open[g_rand_int_range(random, 0, G_N_ELEMENTS(open))];
        if (*place)
            close_range_of(*place);
        g_assert_true(open_range(*place = id));
    }
    return NULL;
}

static void test_ranges_among_threads(void)
{
    seed = g_test_rand_int();
    run_threads(open_and_close_ranges, NULL);
}

static void test_many_open_ranges(void)
{
    enum {
        COUNT = 16384
    };
    /* The first id of each of one group's blocks: a regular stride, as of one leak in each step. */
    const uint64_t stride = UINT64_C(64) * NP_MARK_ID_BLOCK;
    for (uint64_t i = 1; i <= COUNT; i++)
        g_assert_true(open_range(i * stride));
    for (uint64_t i = 1; i <= COUNT; i++)
        close_range_of(i * stride);
    g_assert_null(np_open_range_take(0));
    g_assert_null(np_open_range_take(UINT64_MAX));
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    rig_use_simulator("1");
    rig_add("/sessions/second", test_second_session, NULL);
    rig_add("/taps/many", test_many_taps, NULL);
    rig_add("/descriptions/stale", test_stale_descriptions, NULL);
    rig_add("/descriptions/not-of-launches", test_launches_are_not_kept, NULL);
    rig_add("/descriptions/among-threads", test_descriptions_among_threads, NULL);
    rig_add("/open-ranges/among-threads", test_ranges_among_threads, NULL);
    rig_add("/open-ranges/many", test_many_open_ranges, NULL);
    return g_test_run();
}
