/* A sink that prints every table as stable text. */
#pragma once

#include "table/pipeline.h"

/*
 * Appends a line for each row, `table key=value...`, table after table. Unknown values are left
 * out, texts are quoted, and instants count from `origin_ns`. Declare the tables first.
 */
void np_pipeline_add_dump(NpPipeline *pipeline, int64_t origin_ns, GString *text);
