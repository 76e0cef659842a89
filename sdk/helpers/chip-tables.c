/* The readers of a chip that has none of its own. */
#include "readers.h"

static const npuprof_reader *const readers[] = {NPUPROF_CHIP_READERS, &npuprof_soc_sample_reader,
                                                NULL};

const npuprof_table_ops npuprof_chip_tables = {sizeof npuprof_chip_tables, readers};
