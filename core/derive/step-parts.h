/*
 * The table `step_parts`: each row of `steps`, and after it a copy for each of its reductions. The
 * copy has the reduction's start and end, and its number from 0 in the column `reduce`.
 */
#pragma once

#include "analysis/tables.h"

void np_pipeline_add_step_parts(NpPipeline *pipeline);
