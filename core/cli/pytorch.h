/* `record --pytorch`: the Python package starts torch_npu's profiler in the program's processes. */
#pragma once

#include "config/settings.h"

/* NP_ERROR_USAGE for a flag that torch_npu's profiler has no setting for. */
gboolean np_pytorch_check(const NpSettings *settings, GError **error);

/* Tells the program what to record. `settings` have their output prepared. Takes `environment`. */
GStrv np_pytorch_environment(GStrv environment, const NpSettings *settings, gboolean with_stacks);

/* The *_ascend_pt folders of that program, recovered where a process was killed. */
GStrv np_pytorch_find_captures(const NpSettings *settings, int patience_s);
