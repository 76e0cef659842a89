/* Operator metrics that are the same on several chips. */
#include <npuprof/chip/operator.h>

const npuprof_operator_column npuprof_occupancy_columns[] = {
    NPUPROF_CORE_TIME_COLUMNS,
    NPUPROF_KILOBYTES_COLUMN(NPUPROF_ON_BOTH, "main_memory_datas(KB)",
                             "bytes_read + bytes_written"),
    {NPUPROF_ON_BOTH | NPUPROF_UNPREFIXED, "l2_hit_rate(%)", "l2_hit_rate"},
    {0},
};
