/* What the readers of the common streams share. */
#pragma once

#include "internal.h"

#include <math.h>
#include <npuprof/chip/readers.h>

/* The places of the groups of tracks, in the vendor's timeline where it has them. */
enum {
    LAYER_CPU_USAGE = 9,
    LAYER_MEMORY_USAGE = 10,
    LAYER_NPU_MEMORY = 17,
    LAYER_DDR = 18,
    LAYER_ACCELERATORS = 19,
    LAYER_HCCS = 20,
    LAYER_NIC = 21,
    LAYER_ROCE = 22,
    LAYER_PCIE = 23,
    LAYER_HBM = 24,
    LAYER_SOC_LEVELS = 25,
    LAYER_LLC = 27,
    LAYER_SIO = 28,
    LAYER_QOS = 29,
    LAYER_DVPP = 12,
    LAYER_CORE_UTILIZATION = 36,
    LAYER_VOLTAGES = 37,
};

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))
#define MB 1048576.0
#define IN_MB " / 1048576"
#define RATE_COLUMN(key) NPUPROF_COLUMN(key, REAL, BYTES_PER_S, MEASURE)
// clang-format off
#define DEVICE_AND_TIME_FIELDS {"deviceId INTEGER", "device"}, {"timestampNs INTEGER", "time_ns"}
// clang-format on

/* The running mean of the values that are finite. */
typedef struct {
    double sum;
    uint64_t count;
} Mean;

static inline void mean_add(Mean *mean, double value)
{
    if (isfinite(value)) {
        mean->sum += value;
        mean->count++;
    }
}

static inline double mean_of(Mean mean)
{
    return mean.count ? mean.sum / (double)mean.count : NAN;
}

static inline double seconds_between(int64_t earlier_ns, int64_t later_ns)
{
    return (double)((uint64_t)later_ns - (uint64_t)earlier_ns) / 1e9;
}

/*
 * The time that a sample counts over, or NAN. `previous_ns` is 0 if none came before. Samples that
 * were dropped leave no gap, only an interval longer than `usual_ns`, which this keeps up to date.
 */
double npuprof_sample_seconds(const npuprof_reading *reading, uint64_t *usual_ns,
                              int64_t previous_ns, int64_t now_ns);

/* Helpers for the streams of text. The two that read move `text` past what they took. */

/* Whether a line names the columns, as the first of each run does. */
bool npuprof_is_heading(const char *line);
/* Whole numbers with blanks between them. Returns how many there were, up to `capacity`. */
size_t npuprof_read_numbers(const char **text, uint64_t *numbers, size_t capacity);
/* "<s>:<ns>" of the device's monotonic clock, as Unix ns. */
bool npuprof_read_sampler_time(npuprof_reading *reading, const char **text, int64_t *ns);

/* Captures of version 2.0 have other layouts, stamped in Unix ns. */
bool npuprof_has_absolute_stamps(npuprof_reading *reading);

/* Unix ns from microseconds since the device's start. */
int64_t npuprof_sample_time(npuprof_reading *reading, uint64_t elapsed_us);

/* Like npuprof_sample_time, for 32 bits, which wrap in 71 minutes. Start `last_us` at 0. */
int64_t npuprof_sample_time32(npuprof_reading *reading, uint64_t *last_us, uint32_t elapsed_us);
