/* The output files of one launch, in the vendor's names and conventions. */
#pragma once

#include "dump/profile.h"

/* Each name gets `suffix` before its extension. All appear, or none. */
gboolean np_operator_write_files(NpOperatorProfile *profile, const char *path, const char *suffix,
                                 GError **error);
