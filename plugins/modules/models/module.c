/* The tables of GE's models. Layouts and columns follow msparser/add_info of Ascend/msprof. */
#include <npuprof/plugin.h>

#include "readers.h"

/* The reader of loads looks for the table of the one before it. */
static const npuprof_reader *const readers[] = {
    &operator_memory_reader, &static_memory_reader, &model_name_reader,   &fusion_record_reader,
    &model_load_reader,      &fusion_reader,        &loaded_model_reader, NULL,
};

static const npuprof_table_ops tables = {sizeof tables, readers};

const npuprof_plugin npuprof_plugin_descriptor = {
    .abi_version = NPUPROF_ABI_VERSION,
    .size = sizeof(npuprof_plugin),
    .name = "models",
    .tables = &tables,
};
