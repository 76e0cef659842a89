/* The readers of the streams that chips have in common. */
#ifndef NPUPROF_CHIP_READERS_H
#define NPUPROF_CHIP_READERS_H

#include <npuprof/reader.h>

#ifdef __cplusplus
extern "C" {
#endif

/*
 * They use the decoder's traits, and these keys of the manifest:
 *
 * [l2] requests, hits, victims      The events behind the table l2_cache.
 * [memory] ddr_bits                 The width of a DDR access, 128 if absent.
 * [links] pcie_summary              "last" if the last PCIe sample stands for the run. Otherwise
 *                                   the mean is taken.
 * [core_samples] first_vector_core  The number of the first vector core in sampled counters.
 * [core_samples] clock              "ticks" if the times of those samples are device ticks.
 */
extern const npuprof_reader npuprof_hbm_reader, npuprof_ddr_reader, npuprof_llc_reader,
    npuprof_memory_reader, npuprof_module_memory_reader, npuprof_l2_cache_reader,
    npuprof_soc_counter_reader, npuprof_hccs_reader, npuprof_pcie_reader, npuprof_nic_reader,
    npuprof_roce_reader, npuprof_adapter_reader, npuprof_qos_reader, npuprof_voltage_reader,
    npuprof_core_sample_reader, npuprof_cube_sample_reader, npuprof_vector_sample_reader,
    npuprof_device_cpus_reader, npuprof_device_memory_reader, npuprof_device_process_reader,
    npuprof_device_process_memory_reader, npuprof_dvpp_reader, npuprof_scheduler_cpu_reader;

/* Those readers, to begin a list that has a chip's own too. */
#define NPUPROF_CHIP_READERS                                                                       \
    &npuprof_hbm_reader, &npuprof_ddr_reader, &npuprof_llc_reader, &npuprof_memory_reader,         \
        &npuprof_module_memory_reader, &npuprof_l2_cache_reader, &npuprof_soc_counter_reader,      \
        &npuprof_hccs_reader, &npuprof_pcie_reader, &npuprof_nic_reader, &npuprof_roce_reader,     \
        &npuprof_adapter_reader, &npuprof_qos_reader, &npuprof_voltage_reader,                     \
        &npuprof_core_sample_reader, &npuprof_cube_sample_reader, &npuprof_vector_sample_reader,   \
        &npuprof_device_cpus_reader, &npuprof_device_memory_reader,                                \
        &npuprof_device_process_reader, &npuprof_device_process_memory_reader,                     \
        &npuprof_dvpp_reader, &npuprof_scheduler_cpu_reader

/* This one is not in that list, since a chip may have its own in its place: see soc-samples.h. */
extern const npuprof_reader npuprof_soc_sample_reader;

/* For the descriptor's `tables` of a chip that has only all of those. */
extern const npuprof_table_ops npuprof_chip_tables;

/* A view that plots a device's samples, by their column time_ns, in a group of tracks. */
#define NPUPROF_DEVICE_COUNTER(table, name, fields, group, place)                                  \
    NPUPROF_VIEW(COUNTER, table, name, fields), .process = "'" group "'", .layer = (place),        \
                                                .device = "device", .start = "time_ns"

/* For `measure`, in a stream whose records have `size` bytes and the STARS scheduler's mark. */
size_t npuprof_measure_stars(const void *bytes, size_t available, size_t size);

#ifdef __cplusplus
}
#endif

#endif
