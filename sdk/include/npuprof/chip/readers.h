/* The tables and counter tracks of the streams that chips have in common. */
#ifndef NPUPROF_CHIP_READERS_H
#define NPUPROF_CHIP_READERS_H

#include <npuprof/tables.h>

#ifdef __cplusplus
extern "C" {
#endif

/*
 * For the descriptor's `tables`: hbm, ddr, llc_read_write, npu_mem, npu_module_mem, l2_cache
 * and soc_pmu. They use the decoder's traits, and the manifest's [l2] and [memory].
 */
extern const npuprof_table_ops npuprof_chip_tables;

#ifdef __cplusplus
}
#endif

#endif
