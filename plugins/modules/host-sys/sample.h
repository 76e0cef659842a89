/*
 * One sample of each stream, as text. Those that the vendor has keep its names and layouts.
 *
 * The vendor's sampler:
 * src/dfx/msprof/collector/dvvp/profimpl/collect/job_wrapper/src/prof_timer.cpp in hicann/runtime.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#define STREAM_CPU "host_cpu.data"
#define STREAM_MEMORY "host_mem.data"
#define STREAM_DISK "host_disk.data"
#define STREAM_NETWORK "host_network.data"
#define STREAM_SYSTEM_CPU "host_sys_cpu.data"
#define STREAM_SYSTEM_MEMORY "host_sys_mem.data"
#define STREAM_ALL_CPU "host_process_cpu.data"
#define STREAM_ALL_MEMORY "host_process_mem.data"

/* The vendor's reader takes this for the size of a page, so STREAM_MEMORY counts in it. */
#define MEMORY_UNIT_KB 4

#define NS_PER_S INT64_C(1000000000)

/* What lasts from one sample to the next. */
typedef struct {
    char process[32]; /* Its folder in /proc. */
    int pid;
    int64_t now_ns; /* CLOCK_MONOTONIC_RAW; the caller sets it. */

    int64_t disk_ns; /* 0 before the first sample. */
    uint64_t disk_read, disk_written;
    bool speeds_known;
    char speeds[4096];
} Sampler;

/* Each gives false, with errno, if /proc withholds what it needs. */
bool sample_cpu(Sampler *sampler, FILE *out);
bool sample_memory(Sampler *sampler, FILE *out);
bool sample_disk(Sampler *sampler, FILE *out);
bool sample_network(Sampler *sampler, FILE *out);
bool sample_system_cpu(Sampler *sampler, FILE *out);
bool sample_system_memory(Sampler *sampler, FILE *out);
bool sample_all_cpu(Sampler *sampler, FILE *out);
bool sample_all_memory(Sampler *sampler, FILE *out);
