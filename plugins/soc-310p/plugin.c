#include "parts.h"

#include <npuprof/chip/readers.h>
#include <npuprof/chip/rows.h>

const npuprof_plugin npuprof_plugin_descriptor = {
    .abi_version = NPUPROF_ABI_VERSION,
    .size = sizeof(npuprof_plugin),
    .name = "soc-310p",
    .init = npuprof_chip_init,
    .collect = &soc_310p_collect,
    .decoder = &soc_310p_decoder,
    .tables = &npuprof_chip_tables,
    .replay = &soc_310p_replay,
};
