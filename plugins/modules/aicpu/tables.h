#pragma once

#include <npuprof/reader.h>

#define AICPU_STREAM "aicpu.data"

extern const npuprof_table_ops aicpu_tables;
