/* Usage: test-soak [SECONDS]. Without them, it runs a short stretch as fast as it can. */
#include "soak/aged-export.h"
#include "soak/job.h"
#include "support/support.h"

#include <ftw.h>

enum {
    SAMPLES = 60,
    /* Enough to fill the capture, the driver's rings and the live consumers' histories. */
    WARM_UP_ROUNDS = 2400,
    SHORT_ROUNDS = 600,
    ROUNDS_PER_SECOND = 40,
    GROWTH_ALLOWED_KIB = 1024,
};

typedef struct {
    long resident_kib, descriptors, threads, folder_kib;
} Sample;

static guint64 seconds;
static char *output;

static int64_t status_number(const char *status, const char *name)
{
    const char *line = strstr(status, name);
    g_assert_nonnull(line);
    return g_ascii_strtoll(line + strlen(name), NULL, 10);
}

static int64_t folder_bytes; /* nftw passes no context. */

static int add_size(const char *path G_GNUC_UNUSED, const struct stat *status, int type,
                    struct FTW *place G_GNUC_UNUSED)
{
    if (type != FTW_NS) /* It has aged out meanwhile. */
        folder_bytes += MAX(status->st_size, status->st_blocks * 512);
    return 0;
}

static Sample take_sample(const char *label)
{
    g_autofree char *status = test_read("/proc/self/status", NULL);
    g_auto(GStrv) descriptors = test_glob("/proc/self/fd/*");
    folder_bytes = 0;
    g_assert_no_errno(nftw(output, add_size, 8, FTW_PHYS));
    Sample sample = {status_number(status, "VmRSS:"), g_strv_length(descriptors),
                     status_number(status, "Threads:"), folder_bytes >> 10};
    g_test_message("%s: %ld KiB resident, %ld descriptors, %ld threads, %ld KiB in the folder",
                   label, sample.resident_kib, sample.descriptors, sample.threads,
                   sample.folder_kib);
    g_assert_cmpint(sample.folder_kib, <=, SOAK_LIMIT_MIB << 10);
    return sample;
}

/* A leak raises the least of a stretch of samples. A passing buffer or an open slice does not. */
static Sample least_of(const Sample *samples, size_t count)
{
    Sample least = samples[0];
    for (size_t i = 1; i < count; i++) {
        least.resident_kib = MIN(least.resident_kib, samples[i].resident_kib);
        least.descriptors = MIN(least.descriptors, samples[i].descriptors);
        least.threads = MIN(least.threads, samples[i].threads);
    }
    return least;
}

static void check_flat(const Sample *samples)
{
    const size_t stretch = SAMPLES / 6;
    Sample early = least_of(samples, stretch);
    Sample late = least_of(samples + SAMPLES - stretch, stretch);
    g_assert_cmpint(late.descriptors, <=, early.descriptors);
    g_assert_cmpint(late.threads, <=, early.threads);
    g_test_message("memory grew by %ld KiB", late.resident_kib - early.resident_kib);
#ifndef __SANITIZE_ADDRESS__ /* It holds on to freed memory, and finds leaks by itself. */
    g_assert_cmpint(late.resident_kib - early.resident_kib, <=, GROWTH_ALLOWED_KIB);
#endif
}

static void run_evenly(uint64_t rounds, Sample *samples)
{
    int64_t start_us = g_get_monotonic_time();
    uint64_t round = 0;
    for (size_t i = 0; i < SAMPLES; i++) {
        for (; round < rounds * (i + 1) / SAMPLES; round++) {
            int64_t due_us = start_us + (int64_t)(round * G_USEC_PER_SEC / ROUNDS_PER_SECOND);
            int64_t wait_us = due_us - g_get_monotonic_time();
            if (seconds && wait_us > 0)
                g_usleep(wait_us);
            soak_job_run_round(WARM_UP_ROUNDS + round);
        }
        g_autofree char *label = g_strdup_printf(
            "%5.1f s", (double)(g_get_monotonic_time() - start_us) / G_USEC_PER_SEC);
        samples[i] = take_sample(label);
    }
}

static void test_soak(void)
{
    uint64_t rounds = seconds ? seconds * ROUNDS_PER_SECOND : SHORT_ROUNDS;
    Sample samples[SAMPLES];
    output = test_folder();
    soak_job_start(output);
    take_sample("before the warm-up");
    for (uint64_t round = 0; round < WARM_UP_ROUNDS; round++)
        soak_job_run_round(round);
    run_evenly(rounds, samples);
    soak_job_stop(WARM_UP_ROUNDS + rounds);
    take_sample("after the job");
    check_aged_export(output);
    check_flat(samples);
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    if (argc > 1 && !g_ascii_string_to_unsigned(argv[1], 10, 1, G_MAXUINT32, &seconds, NULL)) {
        g_printerr("Usage: test-soak [SECONDS]\n");
        return 2;
    }
    g_test_add_func("/soak/all-consumers", test_soak);
    return g_test_run();
}
