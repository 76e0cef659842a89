/*
 * The tables `operator_totals`, by device, type and core type with the largest first, and
 * `call_totals`, by name and level. Their rows come in the last chunk.
 */
#pragma once

#include "analysis/reading.h"

void np_pipeline_add_totals(NpPipeline *pipeline, const NpReading *reading);
