/*
 * What describes a capture as a whole: the tables `session`, `devices`, `metadata` and
 * `enumerations`. Their rows come in the last chunk.
 */
#pragma once

#include "analysis/reading.h"

/* Call it before the plugins declare their tables, which then cannot take these names. */
void np_pipeline_declare_session(NpPipeline *pipeline);

/* Call it after adding every stage that can find damage, since `metadata` lists it. */
void np_pipeline_add_session(NpPipeline *pipeline, const NpReading *reading);

/* The family's name, as the chip's plugin gives it; NULL without one. */
const char *np_reading_product(const NpReading *reading);
