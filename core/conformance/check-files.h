/* Holds the files that a simulated job has left against its plugin. */
#pragma once

#include "conformance/job.h"

/* The model's chip id is one of the manifest's, and each counter is in the slot of its event. */
gboolean np_check_capture(const NpJob *job, const char *path, GError **error);

/* Each counter of each pass is in the slot of its event. */
gboolean np_check_dump(const NpJob *job, const char *path, GError **error);

/* No stream is left undecoded while one of the plugin's readers finds none to read. */
gboolean np_check_readers(NpJob *job, GError **error);
