/* The readers of the streams, and what they share. NAN stands for what is unknown. */
#pragma once

#include <npuprof/reader.h>

extern const npuprof_reader cpu_reader, memory_reader, disk_reader, network_reader,
    system_cpu_reader, system_memory_reader, all_cpu_reader, all_memory_reader;

/* The members that every reader here has. */
#define LINE_READER(name, State, all_tables, all_views)                                            \
    .size = sizeof(npuprof_reader), .stream = (name), .flags = NPUPROF_READER_LINES,               \
    .state_size = sizeof(State), NPUPROF_TABLES(all_tables), NPUPROF_VIEWS(all_views)

#define REAL_COLUMN(key, unit) NPUPROF_COLUMN(key, REAL, unit, NONE)
#define WHOLE NPUPROF_STYLE_ROUNDED /* A number with no decimals. */

/* What `feed` returns for a line. */
const char *damage_unless(bool is_sound);

/* A positive number of the capture's metadata, or NAN. */
double metadata_number(npuprof_reading *reading, const char *key);

/* Whether the export's filters keep a sample of that time. */
bool is_kept(npuprof_reading *reading, uint64_t monotonic_ns);

npuprof_cell time_cell(npuprof_reading *reading, uint64_t monotonic_ns);

/* Samples of one quantity. */
typedef struct {
    size_t count;
    double *positive;
    size_t positive_count, capacity;
} Series;

bool series_add(Series *series, double value);

/*
 * Gives the peak and, by the vendor's rule, what to provide for: the 98th percentile of the
 * samples above zero, with a fifth left spare.
 */
void series_finish(Series *series, npuprof_cell cells[2]);
void series_clear(Series *series);

/* The running sums of one thread, CPU, network card or process. */
typedef struct {
    uint64_t key;
    uint64_t samples;
    uint64_t round; /* The last sample that had it. */
    double values[3];
    char name[64];
} Sums;

typedef struct {
    void *tree;
    Sums **all;
    size_t count, capacity;
} SumsTable;

/* Finds or adds the sums for `key`, zeroed when new. NULL without memory. */
Sums *sums_of(SumsTable *table, uint64_t key);
void sums_table_clear(SumsTable *table);
