#pragma once

#include <npuprof/tables.h>

extern const npuprof_table_ops aicpu_tables;
