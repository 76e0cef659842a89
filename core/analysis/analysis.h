/* From a capture folder to its profile. */
#pragma once

#include "analysis/model.h"
#include "analysis/reading.h"

/*
 * Takes over `capture`. Fails only past a limit, or if the filter names steps that are not there.
 * Damage and a missing plugin go to capture->completeness. Any threads may read the result.
 */
NpProfile *np_analyse(NpCapture *capture, const NpAnalysisOptions *options, GError **error);
void np_profile_free(NpProfile *profile);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NpProfile, np_profile_free)

/* The tables of a profile that the caller keeps. */
const NpReading *np_reading_of_profile(NpPipeline *pipeline, const NpProfile *profile);
