/* Anchors and their interpolation, in simulated time. */
#include "base/clock.h"
#include "capture/read/capture.h"
#include "support/support.h"

#include <math.h>

#define HOUR_NS (3600 * NP_NS_PER_S)
#define BOOT_NS (1000 * NP_NS_PER_S) /* CLOCK_MONOTONIC_RAW at the start. */
#define UNIX_NS INT64_C(1800000000000000000)
#define FIRST_TICKS UINT64_C(700000000000)

enum {
    DEVICE_HZ = 50000000,
    ROUND_TRIP_NS = 8000,
    TOLERANCE_NS = 5000,
};

/* An oscillator that is `ppm` off, and swings by `swing_ppm` as it warms and cools. */
typedef struct {
    double ppm;
    double swing_ppm;
} Oscillator;

static uint64_t ticks_at(Oscillator oscillator, int64_t elapsed_ns)
{
    const double radian_ns = 1200e9 / (2 * G_PI);
    double swung_ns = oscillator.swing_ppm * radian_ns * (1 - cos((double)elapsed_ns / radian_ns));
    int64_t gained_ns = llround((oscillator.ppm * (double)elapsed_ns + swung_ns) / 1e6);
    return FIRST_TICKS + (uint64_t)(elapsed_ns + gained_ns) / (NP_NS_PER_S / DEVICE_HZ);
}

/* Each reading is delayed a little, on either leg. */
static NpAnchor anchor_at(Oscillator oscillator, int64_t elapsed_ns)
{
    int64_t delay_ns = g_test_rand_int_range(0, 1000);
    int64_t skew_ns = (g_test_rand_bit() ? delay_ns : -delay_ns) / 2;
    int64_t read_ns = MAX(elapsed_ns + skew_ns, 0);
    return (NpAnchor){BOOT_NS + elapsed_ns, BOOT_NS + elapsed_ns, ticks_at(oscillator, read_ns),
                      .round_trip_ns = ROUND_TRIP_NS + delay_ns};
}

static GArray *anchors_of_job(Oscillator oscillator, int64_t duration_ns)
{
    GArray *anchors = np_anchors_new();
    for (int64_t now = 0; now < duration_ns; now += np_anchors_interval_ns(now)) {
        NpAnchor anchor = anchor_at(oscillator, now);
        np_anchors_add(anchors, &anchor);
    }
    return anchors;
}

static NpTimebase follow(const GArray *anchors)
{
    NpTimebase host = np_timebase(UNIX_NS, BOOT_NS, NP_NS_PER_S);
    NpTimebase device = np_timebase(UNIX_NS, FIRST_TICKS, DEVICE_HZ);
    g_assert_cmpuint(np_timebase_follow(&device, NP_CLOCK_DEVICE_TICKS, anchors, &host), ==, 0);
    return device;
}

static void assert_true_times(const NpTimebase *clock, Oscillator oscillator, int64_t from_ns,
                              int64_t to_ns, int samples)
{
    for (int i = 0; i <= samples; i++) {
        int64_t elapsed_ns = from_ns + (to_ns - from_ns) / samples * i;
        int64_t time_ns = np_timebase_ns(clock, ticks_at(oscillator, elapsed_ns));
        g_assert_cmpint(ABS(time_ns - UNIX_NS - elapsed_ns), <=, TOLERANCE_NS);
    }
}

static NpCapture *open_capture_with(const char *anchors)
{
    static const char *const folders[][2] = {{"host", ""}, {"device_0", ".0"}};
    static const char *const files[][2] = {
        {"info.json", "{\"DeviceInfo\":[{\"hwts_frequency\":\"50\"}]}"},
        {"start_info", "{\"collectionTimeBegin\":\"1800000000000000\","
                       "\"clockMonotonicRaw\":\"1000000000000\"}"},
        {"end_info", "{\"collectionTimeEnd\":\"1800003600000000\"}"},
        {"host_start.log", "clock_monotonic_raw: 1000000000000\ncntvct: 1000000000000\n"},
        {"dev_start.log", "clock_monotonic_raw: 1\ncntvct: 700000000000\n"},
    };
    g_autofree char *path = test_folder();
    for (size_t i = 0; i < G_N_ELEMENTS(folders); i++) {
        g_autofree char *folder = g_build_filename(path, folders[i][0], NULL);
        test_write_in(folder, "sample.json", "{}");
        for (size_t j = 0; j < G_N_ELEMENTS(files); j++) {
            g_autofree char *name = g_strconcat(files[j][0], folders[i][1], NULL);
            test_write_in(folder, name, files[j][1]);
        }
    }
    test_write_in(path, "device_0/" NP_ANCHORS_FILE ".0", anchors);
    NpCapture *capture = np_capture_open(path, NULL);
    g_assert_nonnull(capture);
    return capture;
}

static const NpTimebase *device_clock(const NpCapture *capture)
{
    return &((const NpFolder *)capture->devices->pdata[0])->device_clock;
}

static const Oscillator oscillators[] = {{100}, {-100}, {100, 2}, {-100, 2}};

/* No anchor is taken at the stop, as in a job that is killed. */
static void test_an_hour_in_a_file(void)
{
    for (size_t i = 0; i < G_N_ELEMENTS(oscillators); i++) {
        g_autoptr(GArray) anchors = anchors_of_job(oscillators[i], HOUR_NS);
        g_autofree char *text = np_anchors_format(anchors);
        g_autoptr(NpCapture) capture = open_capture_with(text);
        g_assert_true(np_is_complete(capture->completeness));
        assert_true_times(device_clock(capture), oscillators[i], 0, HOUR_NS, 10000);
    }
}

/* A live consumer has only the anchors before a record. */
static void test_an_hour_live(void)
{
    for (size_t i = 0; i < G_N_ELEMENTS(oscillators); i++) {
        g_autoptr(GArray) anchors = np_anchors_new();
        for (int64_t now = 0; now < HOUR_NS; now += np_anchors_interval_ns(now)) {
            NpAnchor anchor = anchor_at(oscillators[i], now);
            np_anchors_add(anchors, &anchor);
            NpTimebase clock = follow(anchors);
            assert_true_times(&clock, oscillators[i], now, now + np_anchors_interval_ns(now), 2);
            np_timebase_clear(&clock);
        }
    }
}

/* A storage limit leaves the end of the job. */
static void test_long_job(void)
{
    const int64_t duration_ns = (g_test_thorough() ? 21 : 2) * 24 * HOUR_NS;
    const Oscillator oscillator = {-100, 0.5};
    g_autoptr(GArray) anchors = anchors_of_job(oscillator, duration_ns);
    g_assert_cmpuint(anchors->len, ==, NP_ANCHORS_MAX);
    NpTimebase clock = follow(anchors);
    assert_true_times(&clock, oscillator, duration_ns - HOUR_NS / 2, duration_ns, 10000);
    np_timebase_clear(&clock);
}

/* The vendor's tools then give the same times as ours. */
static void test_noise_is_no_drift(void)
{
    g_autoptr(GArray) anchors = anchors_of_job((Oscillator){0}, HOUR_NS);
    NpAnchor *preempted = &g_array_index(anchors, NpAnchor, anchors->len - 1);
    preempted->device_ticks += DEVICE_HZ / 1000;
    preempted->round_trip_ns += 2 * NP_NS_PER_MS;
    g_assert_null(follow(anchors).segments);
}

static void test_back_to_ticks(void)
{
    g_autoptr(GArray) anchors = anchors_of_job((Oscillator){100, 50}, HOUR_NS);
    NpTimebase clocks[] = {follow(anchors), np_timebase(UNIX_NS, UINT64_C(1) << 50, 2499998000),
                           np_timebase(UNIX_NS, FIRST_TICKS, 49999000)};
    g_assert_cmpuint(clocks[0].segment_count, >, 10);
    for (int i = 0; i < 30000; i++) {
        const NpTimebase *clock = &clocks[i % 3];
        int64_t time_ns =
            UNIX_NS + (int64_t)g_test_rand_double_range(-0.1 * HOUR_NS, 1.1 * HOUR_NS);
        if (i / 3 < (int)clock->segment_count)
            time_ns = clock->segments[i / 3].unix_ns;
        uint64_t ticks = np_timebase_ticks(clock, time_ns);
        g_assert_cmpint(np_timebase_ns(clock, ticks), >=, time_ns);
        g_assert_cmpint(np_timebase_ns(clock, ticks - 1), <, time_ns);
    }
    g_assert_cmpuint(np_timebase_ticks(&clocks[0], INT64_MIN), ==, 0);
    g_assert_cmpuint(np_timebase_ticks(&clocks[1], INT64_MAX), ==, UINT64_MAX);
    np_timebase_clear(&clocks[0]);
}

/* Whatever byte changes, time still runs forwards, and at about the stated rate. */
static void test_damage(void)
{
    const int64_t duration_ns = 60 * NP_NS_PER_S;
    g_autoptr(GArray) anchors = anchors_of_job(oscillators[0], duration_ns);
    g_autofree char *text = np_anchors_format(anchors);
    size_t size = strlen(text);
    for (int round = 0; round < 2000; round++) {
        g_autofree char *changed = g_strdup(text);
        changed[g_test_rand_int_range(0, (int)size)] = "0123456789 \n-x"[round % 15];
        int64_t damage;
        g_autoptr(GArray) parsed = np_anchors_parse(changed, size, &damage);
        g_assert_cmpuint(parsed->len, >=, anchors->len - (damage < 0 ? 0 : 2));
        NpTimebase host = np_timebase(UNIX_NS, BOOT_NS, NP_NS_PER_S);
        NpTimebase clock = np_timebase(UNIX_NS, FIRST_TICKS, DEVICE_HZ);
        np_timebase_follow(&clock, NP_CLOCK_DEVICE_TICKS, parsed, &host);
        for (int64_t ns = 0; ns < duration_ns; ns += NP_NS_PER_S) {
            uint64_t ticks = ticks_at(oscillators[0], ns);
            g_assert_cmpint(np_timebase_ns(&clock, ticks), <, np_timebase_ns(&clock, ticks + 1));
            g_assert_cmpint(ABS(np_timebase_ns(&clock, ticks) - UNIX_NS - ns), <, duration_ns / 10);
        }
        np_timebase_clear(&clock);
    }
}

static void test_damage_is_named(void)
{
    g_autoptr(GArray) anchors = anchors_of_job(oscillators[0], HOUR_NS);
    g_array_index(anchors, NpAnchor, 100).device_ticks = 17;
    g_autofree char *text = np_anchors_format(anchors);
    text[strlen(text) - 2] = '\0';
    g_autoptr(NpCapture) capture = open_capture_with(text);
    const GPtrArray *problems = capture->completeness->problems;
    g_assert_cmpuint(problems->len, ==, 2);
    test_assert_contains(problems->pdata[0], "device_0/npuprof_anchors.0, offset ");
    test_assert_contains(problems->pdata[1], "cannot be true");
    assert_true_times(device_clock(capture), oscillators[0], 0, HOUR_NS, 1000);
}

static void test_saved_by_an_editor(void)
{
    g_autoptr(GArray) anchors = anchors_of_job(oscillators[0], HOUR_NS);
    g_autofree char *text = np_anchors_format(anchors);
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    g_autofree char *joined = g_strjoinv("\r\n", lines);
    g_autofree char *saved = g_strconcat("\xef\xbb\xbf", joined, "\r\n", NULL);
    g_autoptr(NpCapture) capture = open_capture_with(saved);
    g_assert_true(np_is_complete(capture->completeness));
    assert_true_times(device_clock(capture), oscillators[0], 0, HOUR_NS, 1000);
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    g_test_add_func("/anchors/an-hour-in-a-file", test_an_hour_in_a_file);
    g_test_add_func("/anchors/an-hour-live", test_an_hour_live);
    g_test_add_func("/anchors/long-job", test_long_job);
    g_test_add_func("/anchors/noise-is-no-drift", test_noise_is_no_drift);
    g_test_add_func("/anchors/back-to-ticks", test_back_to_ticks);
    g_test_add_func("/anchors/damage", test_damage);
    g_test_add_func("/anchors/damage-is-named", test_damage_is_named);
    g_test_add_func("/anchors/saved-by-an-editor", test_saved_by_an_editor);
    return g_test_run();
}
