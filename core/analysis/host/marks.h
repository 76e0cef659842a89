/* The program's own marks and ranges. A long message comes in several records. */
#pragma once

#include "analysis/host/batch.h"
#include "analysis/host/cursor.h"

/* Adds the cursor's due records to the batch's marks. */
void np_marks_add(NpHostBatch *batch, NpHostInput *input, const NpHostCursor *cursor);
