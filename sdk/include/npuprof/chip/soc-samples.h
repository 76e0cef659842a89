/*
 * The STARS scheduler's samples of the SoC, for a chip that lays some of them out in its own way.
 * Its reader is NPUPROF_SOC_SAMPLE_READER with an `open` and a `feed` that end by calling these.
 */
#ifndef NPUPROF_CHIP_SOC_SAMPLES_H
#define NPUPROF_CHIP_SOC_SAMPLES_H

#include <npuprof/reader.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A record's function, in the low six bits of its first byte. */
enum {
    NPUPROF_SOC_QOS = 24,
    NPUPROF_SOC_SIO,
    NPUPROF_SOC_ACCELERATOR,
    NPUPROF_SOC_LINK,
    NPUPROF_SOC_LEVELS,
    NPUPROF_SOC_POWER,
};

enum {
    NPUPROF_LAYER_CHIP_LINKS = 26, /* The layer of the group "Stars Chip Trans". */
    NPUPROF_SOC_SAMPLE_SIZE = 64,
    NPUPROF_SOC_STATE_SIZE = 1024,
    NPUPROF_SOC_TABLE_COUNT = 6, /* A chip's own tables are declared in `open`, and follow. */
    NPUPROF_SOC_VIEW_COUNT = 29,
};

extern const npuprof_table npuprof_soc_sample_tables[NPUPROF_SOC_TABLE_COUNT];
extern const npuprof_view npuprof_soc_sample_views[NPUPROF_SOC_VIEW_COUNT];

bool npuprof_open_soc_samples(npuprof_reading *reading);
size_t npuprof_measure_soc_sample(npuprof_reading *reading, const void *bytes, size_t available);
const char *npuprof_feed_soc_sample(npuprof_reading *reading, const void *record, size_t size);
/* Serves as `gap` and as `finish`. */
void npuprof_end_soc_samples(npuprof_reading *reading);

#define NPUPROF_SOC_SAMPLE_READER                                                                  \
    .size = sizeof(npuprof_reader), .stream = "stars_soc_profile.data",                            \
    .state_size = NPUPROF_SOC_STATE_SIZE, NPUPROF_TABLES(npuprof_soc_sample_tables),               \
    NPUPROF_VIEWS(npuprof_soc_sample_views), .measure = npuprof_measure_soc_sample,                \
    .gap = npuprof_end_soc_samples, .finish = npuprof_end_soc_samples

/* A sample's time, in Unix ns. */
int64_t npuprof_soc_sample_time(npuprof_reading *reading, const void *record);

/* `received` and `sent` point to four u32 counts of bytes each. Returns as `feed` does. */
const char *npuprof_add_sio_sample(npuprof_reading *reading, int64_t ns, unsigned die,
                                   const char *die_name, const void *received, const void *sent);

/* `rates` points to `count` u32 in MB/s, for the streams that the capture names. */
void npuprof_add_qos_sample(npuprof_reading *reading, int64_t ns, npuprof_cell die,
                            const void *rates, size_t count);

#ifdef __cplusplus
}
#endif

#endif
