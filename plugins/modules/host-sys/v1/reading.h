/* The readers of the streams, and what they share. NAN stands for what is unknown. */
#pragma once

#include <npuprof/tables.h>
#include <stdbool.h>

void read_cpu(npuprof_v1_reading *reading);
void read_memory(npuprof_v1_reading *reading);
void read_disk(npuprof_v1_reading *reading);
void read_network(npuprof_v1_reading *reading);
void read_system_cpu(npuprof_v1_reading *reading);
void read_system_memory(npuprof_v1_reading *reading);
void read_all_cpu(npuprof_v1_reading *reading);
void read_all_memory(npuprof_v1_reading *reading);

/* Gives each line that is not empty to `take`. One that it refuses counts as damage. */
void read_lines(npuprof_v1_reading *reading, bool (*take)(void *state, const char *line),
                void *state);

/* A positive number of the capture's metadata, or NAN. */
double v1_metadata_number(npuprof_v1_reading *reading, const char *key);

/* Whether the export's filters keep a sample of that time. */
bool v1_is_kept(npuprof_v1_reading *reading, uint64_t monotonic_ns);

/* Adds a point to a track, unless it is unknown. */
void plot(npuprof_v1_reading *reading, const npuprof_track *track, uint64_t monotonic_ns,
          double value);

/* Samples of one quantity. */
typedef struct {
    size_t count;
    double *positive;
    size_t positive_count, capacity;
} Series;

bool v1_series_add(Series *series, double value);

/*
 * Gives the peak and, by the vendor's rule, what to provide for: the 98th percentile of the
 * samples above zero, with a fifth left spare. Frees the samples.
 */
void v1_series_finish(Series *series, npuprof_v1_cell cells[2]);

/* What is kept of each thread, CPU, network card or process. */
typedef struct {
    uint64_t key;
    uint64_t samples;
    uint64_t round; /* The last sample that had it. */
    double values[3];
    char name[64];
} Tally;

typedef struct {
    void *tree;
    Tally **all;
    size_t count, capacity;
} Tallies;

/* The one for `key`, zeroed when new. NULL without memory. */
Tally *v1_tally_of(Tallies *tallies, uint64_t key);
void v1_tallies_clear(Tallies *tallies);
