/*
 * The vendor's CSV summaries as a source of `tasks`, `collectives` and `steps`. The capture's
 * member `lacks` says what they cannot tell.
 */
#pragma once

#include "capture/read/capture.h"
#include "export/summaries/find.h"

/* Like np_input_open, for any path that np_input_find_with_summaries gave. */
NpCapture *np_input_open_with_summaries(NpRegistry *plugins, const char *path, GError **error);
