/* The metric tables of a launch. A cell is computed when it is asked for. */
#pragma once

#include "export/operator/profile.h"

typedef struct {
    char *heading;
    NpFormula *formulas[NPUPROF_SIDE_COUNT]; /* NULL on a side where it does not apply. */
} NpOperatorColumn;

/* Its rows are the profile's. On a chip with two kinds of core, a row's names come first. */
typedef struct {
    const char *name;
    GArray *columns; /* NpOperatorColumn */
} NpOperatorTable;

/* NpOperatorTable, for each metric that was collected. None if the profile has no rows. */
GPtrArray *np_operator_tables(const NpOperatorProfile *profile, GError **error);

NpDatum np_operator_cell(const NpOperatorProfile *profile, const NpOperatorColumn *column,
                         const NpOperatorRow *row);
