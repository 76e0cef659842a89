/* The metric tables of a launch. A row is computed when it is asked for. */
#pragma once

#include "export/operator/profile.h"
#include "table/datum.h"

typedef struct {
    char *heading;
    bool whole; /* Its values are counts. */
} NpOperatorColumn;

/* Its rows are the profile's. On a chip with several kinds of core, a row's names come first. */
typedef struct {
    char *name;
    GArray *columns;                        /* NpOperatorColumn */
    NpProgram *programs[NPUPROF_MAX_SIDES]; /* Each has a result for every column. */
    GHashTable *given; /* In place of programs: the values that a file gave for each row. */
} NpOperatorTable;

/* Adds an empty table to the profile's. */
NpOperatorTable *np_operator_table_add(NpOperatorProfile *profile, const char *name);
void np_operator_table_free(void *table);

/* Adds a table for each metric that was collected. None if the profile has no rows. */
void np_operator_tables_compute(NpOperatorProfile *profile);

/* Fills one value for each column, NaN where it is unknown. */
void np_operator_table_row(const NpOperatorProfile *profile, const NpOperatorTable *table,
                           const NpOperatorRow *row, double *values);

/* One of those values, with its column's type. */
NpDatum np_operator_datum(const NpOperatorColumn *column, double value);
