/* The metric tables of a launch. A row is computed when it is asked for. */
#pragma once

#include "dump/profile.h"
#include "table/datum.h"

/* Adds a table for each metric that was collected. None if the profile has no rows. */
void np_operator_tables_compute(NpOperatorProfile *profile);

/* Fills one value for each column, NaN where it is unknown. */
void np_operator_table_row(const NpOperatorProfile *profile, const NpOperatorTable *table,
                           const NpOperatorRow *row, double *values);

/* One of those values, with its column's type. */
NpDatum np_operator_datum(const NpOperatorColumn *column, double value);
