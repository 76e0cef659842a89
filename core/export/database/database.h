/* msprof_<stamp>.db, in the vendor's schema. */
#pragma once

#include "analysis/model.h"
#include "export/output.h"

void np_write_database(const NpProfile *profile, NpOutputFolder *folder);
