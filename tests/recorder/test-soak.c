/*
 * Usage: test-recorder-soak [SECONDS]. One job runs throughout. Beside it others start, end and are
 * killed, while snapshots are taken and `top` looks on. Without SECONDS it runs a few rounds.
 */
#include "recorder/deployment.h"

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <unistd.h>

#define RING_MB 8
#define FOLDER_MB 16

enum {
    SHORT_ROUNDS = 3,
    GROWTH_ALLOWED_KIB = 1024,
};

/* The first six are of the long job and of its watcher. */
enum {
    JOB_KIB,
    JOB_DESCRIPTORS,
    JOB_THREADS,
    WATCHER_KIB,
    WATCHER_DESCRIPTORS,
    WATCHER_THREADS,
    RINGS_AND_POOLS,
    RING_KIB,
    FOLDER_KIB,
    FIGURES
};

typedef struct {
    int64_t figures[FIGURES];
} Sample;

static guint64 seconds;

static const char round_script[] =
    "case $((ROUND % 3)) in\n"
    "0) (sim $TRAIN --steps 20) >/dev/null ;;\n"
    "1) (sim $TRAIN --steps 8 --stall 6) >/dev/null ;;\n"
    "2) (sim $JOB calls kill) || true ;;\n"
    "esac\n"
    "only_the_long_job() { set -- pools/*; [ $# = 2 ]; }; await only_the_long_job\n"
    "npuprof top $LONG --once --json | grep -q '\"pid\": *'$LONG\n"
    "ln -sfn \"$(npuprof snapshot $LONG)\" latest\n"
    "for p in $LONG $(watcher_of $LONG); do\n"
    "  awk '/^RssAnon/ { print $2 }' /proc/$p/status; ls /proc/$p/fd | wc -l\n"
    "  ls /proc/$p/task | wc -l\n"
    "done\n"
    "ls pools | wc -l; { du -sk pools/*ring* 2>/dev/null || true; } | cut -f1; du -sk out | cut "
    "-f1";

static Sample run_round(const char *folder, int job, unsigned round)
{
    g_autofree char *script = g_strdup_printf("LONG=%d ROUND=%u\n%s", job, round, round_script);
    g_autofree char *printed = deployment_run(folder, script);
    g_auto(GStrv) lines = g_strsplit(g_strchomp(printed), "\n", -1);
    g_assert_cmpuint(g_strv_length(lines), ==, FIGURES);
    Sample sample;
    for (size_t i = 0; i < FIGURES; i++)
        sample.figures[i] = g_ascii_strtoll(lines[i], NULL, 10);
    g_test_message("round %u: %s", round, g_strdelimit(printed, "\n", ' '));
    g_assert_cmpint(sample.figures[RING_KIB], <=, (int64_t)RING_MB << 10);
    g_assert_cmpint(sample.figures[FOLDER_KIB], <=, (int64_t)FOLDER_MB << 10);
    assert_window_is_whole(folder, "latest/");
    return sample;
}

/* A leak raises the least of a stretch of samples. A passing buffer does not. */
static int64_t least(const GArray *samples, guint first, guint count, size_t figure)
{
    int64_t value = INT64_MAX;
    for (guint i = first; i < first + count; i++)
        value = MIN(value, g_array_index(samples, Sample, i).figures[figure]);
    return value;
}

/* The first third is the warm-up. A short run is all warm-up for memory. */
static void check_flat(const GArray *samples)
{
    guint third = samples->len / 3;
    for (size_t figure = 0; figure <= RINGS_AND_POOLS; figure++) {
        int64_t growth = least(samples, samples->len - third, third, figure) -
                         least(samples, third, third, figure);
        bool is_memory = figure == JOB_KIB || figure == WATCHER_KIB;
        g_test_message("figure %zu grew by %" G_GINT64_FORMAT, figure + 1, growth);
        /* A sample may catch the one descriptor with which a watcher reads. */
        if (seconds || !is_memory)
            g_assert_cmpint(growth, <=, is_memory ? GROWTH_ALLOWED_KIB : !seconds);
    }
}

static void test_soak(void)
{
    g_autofree char *folder = deployment_new("keep = 1s\ncooldown = 5s\nsize = " G_STRINGIFY(
        RING_MB) "MB\n"
                 "[output]\nfolder_limit = " G_STRINGIFY(FOLDER_MB) "MB");
    /* A quiet channel would take minutes to touch all of the usual ring, which looks like a leak.
     */
    if (seconds)
        g_setenv("NPUPROF_SIM_RING", "1048576", TRUE);
    /* The job ends by itself if this program fails. */
    g_autofree char *start = g_strdup_printf(
        "(sim $TRAIN --steps 2000000000 --scale 2) >/dev/null 2>&1 & job=$!; await has_records\n"
        "(while kill -0 $job; do kill -0 %d || kill -9 $job; sleep 0.2; done) >/dev/null 2>&1 &\n"
        "has_steps() { [ -n \"$(echo pools/*/records/device_0/data/ts_track*slice_[1-9])\" ]; }\n"
        "await has_steps; trap - EXIT; echo $job",
        (int)getpid());
    g_autofree char *printed = deployment_run(folder, start);
    int job = (int)g_ascii_strtoll(printed, NULL, 10);

    g_test_message("KiB, descriptors and threads of the job, the same of its watcher, rings and "
                   "pools, KiB in the ring, KiB in the folder");
    g_autoptr(GArray) samples = g_array_new(FALSE, FALSE, sizeof(Sample));
    int64_t end_us = g_get_monotonic_time() + (int64_t)seconds * G_USEC_PER_SEC;
    while (samples->len < SHORT_ROUNDS || g_get_monotonic_time() < end_us) {
        Sample sample = run_round(folder, job, samples->len);
        g_array_append_val(samples, sample);
    }
    kill(job, SIGKILL);
    g_free(deployment_run(folder, "await is_tidy"));
    check_flat(samples);
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    if (argc > 1 && !g_ascii_string_to_unsigned(argv[1], 10, 1, G_MAXUINT32, &seconds, NULL)) {
        g_printerr("Usage: test-recorder-soak [SECONDS]\n");
        return 2;
    }
    g_test_add_func("/soak/recorder", test_soak);
    return g_test_run();
}
