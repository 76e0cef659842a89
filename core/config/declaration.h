/* One [setting.NAME] section of a manifest, as a row of the table. */
#pragma once

#include "config/manifest.h"
#include "config/table.h"

#define NP_DECLARATION_PREFIX "setting."

/*
 * Reads the section to which `first` belongs. The row's texts live as long as the process. The
 * error names the file and the line.
 */
gboolean np_declaration_read(const NpManifest *manifest, const NpManifestEntry *first,
                             NpSetting *setting, GError **error);
