/*
 * The tables of one launch in an operator dump: `launches`, and one for each metric, such as
 * `pipe_utilization`, with a row for each block.
 */
#pragma once

#include "dump/profile.h"
#include "table/pipeline.h"

/* Takes over the profile. If `is_operator`, the launch is also a row of `operators`. */
void np_pipeline_add_launch(NpPipeline *pipeline, NpOperatorProfile *profile, bool is_operator);
