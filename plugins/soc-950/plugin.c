#include "op/instructions.h"
#include "parts.h"

#include <npuprof/chip/rows.h>

const npuprof_plugin npuprof_plugin_descriptor = {
    .abi_version = NPUPROF_ABI_VERSION,
    .size = sizeof(npuprof_plugin),
    .name = "soc-950",
    .init = npuprof_chip_init,
    .collect = &soc_950_collect,
    .decoder = &soc_950_decoder,
    .tables = &soc_950_tables,
    .replay = &soc_950_replay,
    .instructions = &soc_950_instructions,
};
