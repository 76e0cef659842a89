/* The sink that makes a capture's digest, in one pass and in memory that does not grow with it. */
#pragma once

#include "report/digest/parts.h"

/* Called once, with the last chunk. It takes over the digest. */
typedef void NpDigestReceiver(NpDigest *digest, const NpReading *reading, void *user);

void np_pipeline_add_digest(NpPipeline *pipeline, const NpReading *reading, NpDigestRequest request,
                            NpDigestReceiver *receive, void *user);
