/* The readers of the streams that chips have in common. */
#ifndef NPUPROF_CHIP_READERS_H
#define NPUPROF_CHIP_READERS_H

#include <npuprof/reader.h>

#ifdef __cplusplus
extern "C" {
#endif

/* They use the decoder's traits, and the manifest's [l2] and [memory]. */
extern const npuprof_reader npuprof_hbm_reader, npuprof_ddr_reader, npuprof_llc_reader,
    npuprof_memory_reader, npuprof_module_memory_reader, npuprof_l2_cache_reader,
    npuprof_soc_counter_reader;

/* To begin a list that has a chip's own readers too. */
#define NPUPROF_CHIP_READERS                                                                       \
    &npuprof_hbm_reader, &npuprof_ddr_reader, &npuprof_llc_reader, &npuprof_memory_reader,         \
        &npuprof_module_memory_reader, &npuprof_l2_cache_reader, &npuprof_soc_counter_reader

/* For the descriptor's `tables` of a chip that has only those. */
extern const npuprof_table_ops npuprof_chip_tables;

#ifdef __cplusplus
}
#endif

#endif
