/* The digest that an export leaves beside its other files. */
#pragma once

#include "analysis/reading.h"
#include "output/output.h"
#include "report/model/digest.h"

#define NP_DIGEST_FILE "npuprof_digest.json"

void np_pipeline_add_digest_file(NpPipeline *pipeline, const NpReading *reading,
                                 NpOutputFolder *folder);

/* Whether a digest still tells all about a capture, of which only the metadata has been read. */
bool np_digest_is_current(const NpDigest *digest, const NpCapture *capture);
