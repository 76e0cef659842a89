/* Sums of each device's collectives by type, and of the bytes that they moved by link. */
#pragma once

#include <npuprof/reader.h>

extern const npuprof_table_ops hccl_tables;
