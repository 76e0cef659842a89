/* Puts the bytes of a pass into the dumps. */
#pragma once

#include "operator/chip.h"
#include "replay/recording.h"

/* Fails if the device did not send what the pass was for. */
gboolean np_store_pass(const NpRecording *recording, const npuprof_pass *pass, const char *dump,
                       GError **error);

/*
 * For a range: gives each kernel its own records. `dumps` has one for each launch, in order, or
 * NULL for a launch that is not profiled. Fails unless there are records of just that many.
 */
gboolean np_store_range_pass(const NpRecording *recording, const npuprof_pass *pass,
                             const NpOperatorChip *chip, const char *const *dumps, size_t count,
                             GError **error);
