#include <npuprof/plugin.h>

#include "outputs.h"

static const npuprof_reader *const readers[] = {&operator_reader,
                                                &memory_reader,
                                                &step_time_reader,
                                                &communication_reader,
                                                &matrix_reader,
                                                &passed_reader,
                                                NULL};

static const npuprof_table_ops tables = {
    .size = sizeof tables,
    .readers = readers,
    .survey = &survey_reader,
    .survey_files = framework_files,
};

const npuprof_plugin npuprof_plugin_descriptor = {
    .abi_version = NPUPROF_ABI_VERSION,
    .size = sizeof(npuprof_plugin),
    .name = "pytorch",
    .tables = &tables,
};
