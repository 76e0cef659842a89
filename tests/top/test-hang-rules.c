/* Who is blamed for a hang, in jobs that the simulator cannot run: several groups, odd snapshots.
 */
#include <math.h>

#include "plugin/registry.h"
#include "report/findings/rules.h"
#include "report/jobs.h"

#define S 1e9
#define WORLD "world"

/* A rank's snapshot. Times are in seconds of the job, which hangs at 100. */
typedef struct {
    int rank;
    double end;             /* Its window is the 30 s before. */
    const char *waits_in;   /* A group, or NULL. */
    const char *groups[3];  /* Those that it used until it came to a standstill. */
    const char *kernel;     /* That does not end. */
    const char *collective; /* NULL for an all-reduce. */
    double quiet_since;     /* 0 for 100. */
    const char *trigger, *peer_trigger;
    bool lacks_launch, lost_records;
} Snapshot;

typedef struct {
    const char *name;
    Snapshot snapshots[7]; /* Until one with no end. */
    /* As JSON. All are NULL where there is no hang. */
    const char *not_joined, *undecided, *missing, *evidence;
} Case;

#define WAITS(rank)                                                                                \
    {                                                                                              \
        rank, 110, WORLD,                                                                          \
        {                                                                                          \
            WORLD                                                                                  \
        }                                                                                          \
    }
#define IDLE(rank)                                                                                 \
    {                                                                                              \
        rank, 110, NULL,                                                                           \
        {                                                                                          \
            WORLD                                                                                  \
        }                                                                                          \
    }

// clang-format off
static const Case cases[] = {
    {"idle-rank", {WAITS(0), IDLE(1), WAITS(2), WAITS(3)}, "[1]", "[]", "[]",
     "Ranks 0, 2-3 have waited for 10.0 s in allReduce of the group world. Rank 1 (device 1 of node) "
     "has not joined it: its device has been idle for 10.0 s, since Add ended."},
    {"through-another-group",
     {{0, 110, "a", {"a", "c"}}, {1, 110, "d", {"a", "d"}}, {2, 110, "b", {"b", "c"}},
      {3, 110, NULL, {"b", "d"}, "Spin"}}, "[3]", "[]", "[]", "its kernel Spin has been running"},
    {"idle-outside-the-group",
     {{0, 110, "a", {"a"}}, {1, 110, NULL, {"a"}}, {2, 110, NULL, {"b"}}, {3, 110, NULL, {"b"}}},
     "[1]", "[]", "[]", "Rank 0 has waited"},
    {"culprit-is-missing", {WAITS(0), WAITS(2), WAITS(3)}, "[]", "[]", "[1]",
     "no capture of rank 1, so the cause may lie there"},
    {"last-rank-is-missing", {WAITS(0), IDLE(1), WAITS(2)}, "[1]", "[]", "[3]",
     "There is no capture of rank 3."},
    {"all-wait", {WAITS(0), WAITS(1), WAITS(2), WAITS(3)}, "[]", "[]", "[]", "Every rank is in"},
    {"snapshot-from-before",
     {WAITS(0), IDLE(1), WAITS(2), {3, 60, NULL, {WORLD}, .quiet_since = 50}}, "[1]", "[3]", "[]",
     "do not show whether it waits for rank 3"},
    {"snapshot-from-after",
     {WAITS(0), WAITS(1), WAITS(2), {3, 120, NULL, {WORLD}, .quiet_since = 119.9}}, "[]", "[3]",
     "[]", ""},
    {"window-begins-in-the-wait", {WAITS(0), IDLE(1), WAITS(2), {3, 135}}, "[1]", "[3]", "[]", ""},
    {"window-without-work", {WAITS(0), WAITS(1), WAITS(2), {3, 110}}, "[3]", "[]", "[]",
     "idle for at least 30.0 s"},
    {"several-snapshots-of-a-rank",
     {WAITS(0), {1, 60, NULL, {WORLD}, .quiet_since = 60}, IDLE(1), WAITS(2), WAITS(3),
      {2, 300, NULL, {WORLD}, .quiet_since = 290}}, "[1]", "[]", "[]", "Ranks 0, 2-3"},
    {"kernel-without-launch",
     {WAITS(0), WAITS(1), WAITS(2), {3, 110, NULL, {WORLD}, "AI_CORE", .lacks_launch = true}},
     "[]", "[3]", "[]", ""},
    {"lost-records",
     {WAITS(0), WAITS(1), WAITS(2), {3, 110, NULL, {WORLD}, .lost_records = true}}, "[]", "[3]",
     "[]", ""},
    {"dead-process",
     {WAITS(0), WAITS(1), WAITS(2), {3, 95, NULL, {WORLD}, .quiet_since = 95, .trigger = "death"}}, "[3]", "[]",
     "[]", "its process has died"},
    {"killed-by-a-watchdog",
     {{0, 110, WORLD, {WORLD}, .trigger = "death"}, {1, 110, NULL, {WORLD}, .trigger = "death"}},
     "[1]", "[]", "[2,3]", "idle for 10.0 s"},
    {"receive-from-one-of-several",
     {{0, 110, WORLD, {WORLD}, .collective = "hcom_receive"}, IDLE(1), IDLE(2), IDLE(3)}, "[]",
     "[1,2,3]", "[]", ""},
    {"in-the-middle-of-a-collective",
     {{0, 100.5, WORLD, {WORLD}}, {1, 100.5, NULL, {WORLD}}, {2, 100.5, WORLD, {WORLD}}}},
    {"short-limit-of-the-recorder",
     {{0, 100.5, WORLD, {WORLD}, .trigger = "peer", .peer_trigger = "hang"},
      {1, 100.5, NULL, {WORLD}, "Spin", .trigger = "hang"}}, "[1]", "[]",
     "[2,3]", ""},
    {"all-idle", {IDLE(0), IDLE(1)}},
};
// clang-format on

static void add_task(NpDeviceDigest *device, const Snapshot *snapshot)
{
    NpUnfinishedTask *task = np_list_add(device->unfinished, &np_unfinished_task_schema);
    task->start_ns = task->last_seen_ns = device->quiet_since_ns;
    task->name = g_strdup(snapshot->kernel);
    task->is_kernel = snapshot->kernel;
    task->has_launch = !snapshot->lacks_launch;
    if (!snapshot->waits_in)
        return;
    task->collective = g_strdup(snapshot->collective ? snapshot->collective : "allReduce");
    task->group = g_strdup(snapshot->waits_in);
    task->group_size = g_str_equal(task->group, WORLD) ? 4 : 2;
}

static void add_capture(NpReport *report, const Snapshot *snapshot)
{
    double start = snapshot->end - 30;
    NpDigest *digest = np_list_add(report->captures, &np_digest_schema);
    digest->host = g_strdup("node");
    digest->trigger = g_strdup(snapshot->trigger);
    digest->peer_trigger = g_strdup(snapshot->peer_trigger);
    digest->start_unix_ns = (int64_t)(start * S);
    digest->seen_until_ns = 30 * S;
    if (snapshot->lost_records || g_strcmp0(snapshot->trigger, "death") == 0) {
        np_list_add_once(digest->problems, "records are missing");
        digest->records = (NpLostRecords){.dropped = snapshot->lost_records, .unmatched = 2};
    }
    NpDeviceDigest *device = np_list_add(digest->devices, &np_device_digest_schema);
    device->id = device->rank = snapshot->rank;
    device->quiet_since_ns = 0;
    if (!snapshot->groups[0])
        return;
    device->time = np_record_new(&np_device_time_schema);
    device->last_work = g_strdup("Add");
    device->quiet_since_ns = ((snapshot->quiet_since ? snapshot->quiet_since : 100) - start) * S;
    for (const char *const *group = snapshot->groups; *group; group++)
        *(NpGroupUse *)np_list_add(device->groups, &np_group_use_schema) =
            (NpGroupUse){g_strdup(*group), device->quiet_since_ns};
    if (snapshot->waits_in || snapshot->kernel)
        add_task(device, snapshot);
}

static void test_case(const void *data)
{
    const Case *wanted = data;
    g_autoptr(NpReport) report = np_record_new(&np_report_schema);
    for (const Snapshot *snapshot = wanted->snapshots; snapshot->end; snapshot++)
        add_capture(report, snapshot);
    np_rule_hang.check_job(&np_rule_hang, report);
    g_autoptr(json_object) json = np_record_to_json(&np_report_schema, report, false);
    assert_findings(json, wanted->not_joined ? "hang" : "");
    if (!wanted->not_joined)
        return;
    assert_json(json, "/hang/not_joined", wanted->not_joined);
    assert_json(json, "/hang/undecided", wanted->undecided);
    assert_json(json, "/hang/missing", wanted->missing);
    test_assert_contains(evidence_of(json, "hang"), wanted->evidence);
}

/* Collectives that take seconds are usual in this job. */
static void test_long_collectives(void)
{
    g_autoptr(NpReport) report = np_record_new(&np_report_schema);
    add_capture(report, &(Snapshot)WAITS(0));
    g_array_index(report->captures, NpDigest, 0).long_collective_ns = 8 * S;
    np_rule_hang.check_job(&np_rule_hang, report);
    g_assert_null(report->hang);
}

/* The job waits 25 ms for its data in every step, and once 200 ms. */
static guint count_stalls(const char *peer_trigger)
{
    g_autoptr(NpReport) report = np_record_new(&np_report_schema);
    add_capture(report, &(Snapshot){0, 110, NULL, {WORLD}, .trigger = "peer", peer_trigger});
    NpDigest *digest = np_list_at(report->captures, 0);
    NpDeviceDigest *device = np_list_at(digest->devices, 0);
    for (int i = 0; i < NP_GAPS_LISTED; i++)
        ((NpGap *)np_list_add(device->gaps, &np_gap_schema))->duration_ns = i ? 25e6 : 200e6;
    np_rule_stall.check_capture(
        &(NpInquiry){&np_rule_stall, &(NpDigesting){.digest = digest}, digest});
    return digest->findings->len;
}

static void test_stall_among_usual_gaps(void)
{
    g_assert_cmpuint(count_stalls("slow-step"), ==, 1);
    g_assert_cmpuint(count_stalls("hang"), ==, 0);
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    G_GNUC_UNUSED g_autoptr(NpRegistry) teaches_vendor_names = np_registry_new("");
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *name = g_strconcat("/hang/rules/", cases[i].name, NULL);
        g_test_add_data_func(name, &cases[i], test_case);
    }
    g_test_add_func("/hang/rules/long-collectives", test_long_collectives);
    g_test_add_func("/hang/rules/stall-among-usual-gaps", test_stall_among_usual_gaps);
    return g_test_run();
}
