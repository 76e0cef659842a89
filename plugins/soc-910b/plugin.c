#include "parts.h"

#include <npuprof/chip/rows.h>

const npuprof_plugin npuprof_plugin_descriptor = {
    .abi_version = NPUPROF_ABI_VERSION,
    .size = sizeof(npuprof_plugin),
    .name = "soc-910b",
    .init = npuprof_chip_init,
    .collect = &soc_910b_collect,
    .decoder = &soc_910b_decoder,
    .tables = &soc_910b_tables,
    .replay = &soc_910b_replay,
};
