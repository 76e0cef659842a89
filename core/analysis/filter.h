/* Cuts a joined profile down to a window of time. Private to the analysis. */
#pragma once

#include "analysis/analysis.h"

/* Also drops what ended before the capture began. Fails if the steps are not there. */
gboolean np_profile_filter(NpProfile *profile, const NpFilter *filter, GError **error);
