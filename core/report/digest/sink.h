/* The sink that makes a capture's digest, in one pass and in memory that does not grow with it. */
#pragma once

#include "analysis/reading.h"
#include "report/model/digest.h"

/* Called once, with the last chunk. It takes over the digest. */
typedef void NpDigestReceiver(NpDigest *digest, const NpReading *reading, void *user);

void np_pipeline_add_digest(NpPipeline *pipeline, const NpReading *reading,
                            NpDigestReceiver *receive, void *user);
