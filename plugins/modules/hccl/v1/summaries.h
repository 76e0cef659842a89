/* The module's tables: readers for npuprof/tables.h. */
#pragma once

#include <npuprof/tables.h>

/* communication_statistic: a device's collectives by type. */
void hccl_sum_by_type(npuprof_v1_reading *reading);

/* communication_links: the bytes that its tasks moved, by group, ranks and link. */
void hccl_sum_by_link(npuprof_v1_reading *reading);
