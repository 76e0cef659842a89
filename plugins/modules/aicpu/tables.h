#pragma once

#include <npuprof/reader.h>

extern const npuprof_table_ops aicpu_tables;
