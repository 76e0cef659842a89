/* Finds the collective that is stuck, and the ranks that have not joined it. */
#pragma once

#include "report/model/report.h"

/* NULL unless a device is stuck in a collective. It needs the report's ranks or runs. */
NpHang *np_find_hang(const NpReport *report);
