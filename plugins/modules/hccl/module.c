/* The collectives' module. HCCL itself reports the records; this names and sums them. */
#include <npuprof/module.h>

#include "readers.h"

/*
 * A record's file is named after its type, and readers know these files by name alone: see
 * analysis/common_func/file_name_manager.py in Ascend/msprof.
 */
static const struct {
    uint16_t level;
    uint32_t type;
    const char *name;
} record_kinds[] = {
    {MSPROF_REPORT_HCCL_NODE_LEVEL, 0, "hccl_info"},
    {MSPROF_REPORT_HCCL_NODE_LEVEL, 4, "context_id_info"},
    {MSPROF_REPORT_NODE_LEVEL, 10, "hccl_op_info"},
    {MSPROF_REPORT_NODE_LEVEL, 12, "mc2_comm_info"},
};

static const npuprof_host *core;

static const char *start(const npuprof_host *host)
{
    core = host;
    return NULL;
}

static int32_t on_switch(uint32_t kind, void *data, uint32_t size)
{
    const struct MsprofCommandHandle *command = data;
    if (kind != PROF_CTRL_SWITCH || size < sizeof *command ||
        command->type != PROF_COMMANDHANDLE_TYPE_START)
        return 0;
    for (size_t i = 0; i < sizeof record_kinds / sizeof *record_kinds; i++)
        core->name_type(record_kinds[i].level, record_kinds[i].type, record_kinds[i].name);
    return 0;
}

static const npuprof_module module = {
    .size = sizeof module,
    .id = NPUPROF_MODULE_HCCL,
    .start = start,
    .command = on_switch,
};

static const npuprof_reader *const readers[] = {&hccl_type_reader, &hccl_link_reader,
                                                &hccl_analysis_reader, NULL};
static const npuprof_table_ops tables = {sizeof tables, readers};

const npuprof_plugin npuprof_plugin_descriptor = {
    .abi_version = NPUPROF_ABI_VERSION,
    .size = sizeof(npuprof_plugin),
    .name = "hccl",
    .module = &module,
    .tables = &tables,
};
