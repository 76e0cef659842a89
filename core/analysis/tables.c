#include "analysis/tables.h"

static const npuprof_column calls[] = {NP_CALL_COLUMNS(NP_COLUMN_DECLARATION)};
static const npuprof_column tasks[] = {NP_TASK_COLUMNS(NP_COLUMN_DECLARATION)};
static const npuprof_column collectives[] = {NP_COLLECTIVE_COLUMNS(NP_COLUMN_DECLARATION)};
static const npuprof_column transfers[] = {NP_TRANSFER_COLUMNS(NP_COLUMN_DECLARATION)};
static const npuprof_column steps[] = {NP_STEP_COLUMNS(NP_COLUMN_DECLARATION)};
static const npuprof_column step_spans[] = {NP_STEP_SPAN_COLUMNS(NP_COLUMN_DECLARATION)};
static const npuprof_column marks[] = {NP_MARK_COLUMNS(NP_COLUMN_DECLARATION)};
static const npuprof_column frequencies[] = {NP_FREQUENCY_COLUMNS(NP_COLUMN_DECLARATION)};
static const npuprof_column ai_cpu_kernels[] = {NP_AI_CPU_COLUMNS(NP_COLUMN_DECLARATION)};
static const npuprof_column unfinished[] = {NP_UNFINISHED_COLUMNS(NP_COLUMN_DECLARATION)};

const npuprof_table np_core_tables[NP_CORE_TABLES] = {
    [NP_TABLE_CALLS] = {NPUPROF_TABLE("calls", calls)},
    [NP_TABLE_TASKS] = {NPUPROF_TABLE("tasks", tasks)},
    [NP_TABLE_COLLECTIVES] = {NPUPROF_TABLE("collectives", collectives)},
    [NP_TABLE_TRANSFERS] = {NPUPROF_TABLE("transfers", transfers)},
    [NP_TABLE_STEPS] = {NPUPROF_TABLE("steps", steps)},
    [NP_TABLE_STEP_SPANS] = {NPUPROF_TABLE("step_spans", step_spans)},
    [NP_TABLE_MARKS] = {NPUPROF_TABLE("marks", marks)},
    [NP_TABLE_FREQUENCIES] = {NPUPROF_TABLE("frequencies", frequencies)},
    [NP_TABLE_AI_CPU_KERNELS] = {NPUPROF_TABLE("ai_cpu_kernels", ai_cpu_kernels)},
    [NP_TABLE_UNFINISHED] = {NPUPROF_TABLE("unfinished", unfinished)},
};
