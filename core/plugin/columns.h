/* A capture's counter columns: a plugin's metrics, compiled for the events that were collected. */
#pragma once

#include "metric/definitions.h"
#include "plugin/registry.h"

typedef struct NpColumns NpColumns;

typedef enum {
    NP_COLUMN_COUNT,   /* A whole number. */
    NP_COLUMN_TIME,    /* Nanoseconds; a summary prints microseconds. */
    NP_COLUMN_NUMBER,  /* A ratio, a bandwidth or an amount. */
    NP_COLUMN_PERCENT, /* Printed with exactly 3 decimals. */
} NpColumnUnit;

typedef struct {
    /* Its heading in the summary, with its unit; NULL if the summary leaves it out. */
    const char *heading;
    const char *name; /* Its name in the database; NULL if that leaves it out. */
    NpColumnUnit unit;
    npuprof_side side;
    /* For a pipe's ratio, the pipe, named and described with its side. Else its name is NULL. */
    npuprof_pipe pipe;
} NpColumn;

/*
 * What the capture's metadata says. Arrays are indexed by npuprof_side. A further kind of core
 * counts the events of the first.
 */
typedef struct {
    const char *group[NPUPROF_SIDE_COUNT];
    const char *events[NPUPROF_SIDE_COUNT]; /* "0x8,0xa,...", in slot order */
    uint32_t cores[NPUPROF_SIDE_COUNT];
    double rated_mhz;
    double counter_mhz;
    bool one_core; /* The first side's entries are of one core: all its metrics, and no totals. */
    /* If not NULL, the names of the only columns to make, besides totals. */
    const char *const *only;
} NpColumnSetup;

/* The keys under which a plugin describes each side's group and events. */
typedef struct {
    const char *group;
    const char *events;
} NpColumnKeys;

extern const NpColumnKeys np_column_keys[NPUPROF_SIDE_COUNT];

/* One side's counters for one task. All zero for a side that did not run. */
typedef struct {
    uint64_t cycles;
    uint64_t values[NPUPROF_MAX_COUNTERS];
    uint64_t ticks;  /* The record's end less its start. */
    uint32_t blocks; /* This side's blocks; 0 if unknown, which makes its times unknown. */
    uint32_t mhz;    /* The clock at the record's end; 0 for the rated one. */
} NpSideCounters;

/* Reads a plugin's definitions for one use. The caller frees them. */
NpDefinitions *np_plugin_read_metrics(const NpPlugin *plugin, NpMetricUse use, GError **error);

/*
 * The definitions for a loaded plugin's tasks, which are read once and live as long as it does.
 * NULL if a formula of one of its [soc] metric_groups is wrong.
 */
const NpDefinitions *np_plugin_task_metrics(const NpPlugin *plugin, GError **error);

/*
 * NULL when the capture has no events, or, after a message, when the plugin's formulas are wrong.
 * Custom events, and groups that the plugin does not define, give one plain count for each event.
 */
NpColumns *np_columns_new(const NpPlugin *plugin, const NpColumnSetup *setup);
void np_columns_free(NpColumns *columns);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NpColumns, np_columns_free)

#define NP_MAX_COLUMNS 128

/* The columns in the summary's order: at most NP_MAX_COLUMNS. */
const NpColumn *np_columns_list(const NpColumns *columns, size_t *count);

/* The first column that is unknown only because an event was not collected; or NULL. */
const char *np_columns_lacking_event(const NpPlugin *plugin, const NpColumnSetup *setup);

/* Spares the work for the columns that are not `wanted`, whose values mean nothing from now on. */
void np_columns_narrow(NpColumns *columns, const bool *wanted);

/* Fills one value for each column, NaN where it cannot be known. Any thread; no allocation. */
void np_columns_evaluate(const NpColumns *columns, const NpSideCounters sides[NPUPROF_MAX_SIDES],
                         int64_t task_duration_ns, double *values);
