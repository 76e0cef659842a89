/*
 * The channels that sample memory, links and engines at a fixed rate.
 *
 * Channel ids and start blocks: inc/ai_drv_prof_api.h and channel/ai_drv_prof_api.cpp, under
 * src/dfx/msprof/collector/dvvp/driver/ in hicann/runtime.
 */
#include "internal.h"

#include <stdio.h>

enum {
    US_PER_MS = 1000,
    SHORTEST_PERIOD_MS = 10,
    FIRST_DVPP_ENGINE = 135
};

static const struct {
    const char *on;
    const char *hertz;
} sampler_settings[] = {
    [NPUPROF_SAMPLER_MEMORY] = {"collect.sys_hardware_mem", "collect.sys_hardware_mem_freq"},
    [NPUPROF_SAMPLER_IO] = {"collect.sys_io_profiling", "collect.sys_io_sampling_freq"},
    [NPUPROF_SAMPLER_INTERCONNECT] = {"collect.sys_interconnection_profiling",
                                      "collect.sys_interconnection_freq"},
    [NPUPROF_SAMPLER_DVPP] = {"collect.dvpp_profiling", "collect.dvpp_freq"},
    [NPUPROF_SAMPLER_CPU] = {"collect.sys_cpu_profiling", "collect.sys_cpu_freq"},
    [NPUPROF_SAMPLER_SYSTEM] = {"collect.sys_profiling", "collect.sys_sampling_freq"},
    [NPUPROF_SAMPLER_PROCESSES] = {"collect.sys_pid_profiling", "collect.sys_pid_sampling_freq"},
    [NPUPROF_SAMPLER_POWER] = {"collect.sys_lp", "collect.sys_lp_freq"},
};

uint32_t npuprof_sampler_period_us(npuprof_task *task, npuprof_sampler sampler)
{
    uint32_t hertz = npuprof_setting_number(task, sampler_settings[sampler].hertz);
    return npuprof_setting_on(task, sampler_settings[sampler].on) && hertz ? 1000000 / hertz : 0;
}

bool npuprof_prepare_sampler(npuprof_task *task, npuprof_start *start, npuprof_sampler sampler)
{
    uint32_t period_us = npuprof_sampler_period_us(task, sampler);
    uint32_t period_ms = period_us / US_PER_MS;
    start->channel.period_ms = period_ms < SHORTEST_PERIOD_MS ? SHORTEST_PERIOD_MS : period_ms;
    return period_us;
}

static void add_sampler(npuprof_start *start, uint32_t period_us, uint32_t unit_us)
{
    npuprof_block_add(start, period_us != 0);
    npuprof_block_add(start, period_us && period_us < unit_us ? 1 : period_us / unit_us);
}

bool npuprof_fill_soc_samplers(npuprof_task *task, npuprof_start *start, uint32_t unit_us)
{
    const uint32_t accelerator_period_us = 20000;
    uint32_t memory = npuprof_sampler_period_us(task, NPUPROF_SAMPLER_MEMORY);
    uint32_t links = npuprof_sampler_period_us(task, NPUPROF_SAMPLER_INTERCONNECT);
    add_sampler(start, memory ? accelerator_period_us : 0, US_PER_MS);
    add_sampler(start, memory, unit_us); /* Traffic inside the chip. */
    add_sampler(start, links, unit_us);  /* Traffic between dies. */
    add_sampler(start, links, unit_us);  /* Traffic between chips. */
    start->channel.block_size = 56;
    return memory || links;
}

/* The blocks of the memory samplers all begin with the period. */
static bool prepare_memory_sampler(npuprof_task *task, npuprof_start *start)
{
    bool on = npuprof_prepare_sampler(task, start, NPUPROF_SAMPLER_MEMORY);
    npuprof_block_add(start, start->channel.period_ms);
    return on;
}

static bool prepare_bandwidth(npuprof_task *task, npuprof_start *start, const char *events_key)
{
    enum {
        EVENT_READ,
        EVENT_WRITE,
        EVENT_COUNT
    };
    const uint32_t every_master = UINT32_MAX;
    bool on = prepare_memory_sampler(task, start);
    npuprof_block_add(start, every_master);
    npuprof_block_add(start, EVENT_COUNT);
    npuprof_block_add(start, EVENT_READ);
    npuprof_block_add(start, EVENT_WRITE);
    if (on)
        task->describe(task, events_key, "read,write");
    return on;
}

static bool prepare_ddr(npuprof_task *task, npuprof_start *start)
{
    return prepare_bandwidth(task, start, "ddr_profiling_events");
}

static bool prepare_hbm(npuprof_task *task, npuprof_start *start)
{
    return prepare_bandwidth(task, start, "hbm_profiling_events");
}

static bool prepare_llc(npuprof_task *task, npuprof_start *start)
{
    enum {
        LLC_READ = 1,
        LLC_WRITE
    };
    const char *mode = npuprof_setting(task, "collect.llc_profiling");
    if (!prepare_memory_sampler(task, start))
        return false;
    bool write = strcmp(mode, "write") == 0;
    if (!write && strcmp(mode, "read") != 0) {
        task->complain(task,
                       "there will be no LLC samples: this chip has the modes read and "
                       "write, and not '%s'",
                       mode);
        return false;
    }
    if (npuprof_sampler_period_us(task, NPUPROF_SAMPLER_MEMORY) < SHORTEST_PERIOD_MS * US_PER_MS)
        task->complain(
            task, "sys_hardware_mem_freq is above %d Hz, where the LLC and memory samplers stop",
            1000 / SHORTEST_PERIOD_MS);
    npuprof_block_add(start, write ? LLC_WRITE : LLC_READ);
    return true;
}

static bool prepare_usage(npuprof_task *task, npuprof_start *start, bool host_ticks, bool device)
{
    bool on = prepare_memory_sampler(task, start);
    npuprof_block_add(start, host_ticks);
    npuprof_block_add(start, device);
    npuprof_block_add(start, 0);
    return on;
}

static bool prepare_app_memory(npuprof_task *task, npuprof_start *start)
{
    return prepare_usage(task, start, false, false);
}

static bool prepare_device_memory(npuprof_task *task, npuprof_start *start)
{
    return prepare_usage(task, start, false, true);
}

static bool prepare_module_memory(npuprof_task *task, npuprof_start *start)
{
    return prepare_usage(task, start, task->device->host_counter_khz != 0, false);
}

static bool prepare_io(npuprof_task *task, npuprof_start *start)
{
    return npuprof_prepare_sampler(task, start, NPUPROF_SAMPLER_IO);
}

static bool prepare_interconnect(npuprof_task *task, npuprof_start *start)
{
    return npuprof_prepare_sampler(task, start, NPUPROF_SAMPLER_INTERCONNECT);
}

static bool prepare_dvpp(npuprof_task *task, npuprof_start *start)
{
    return npuprof_prepare_sampler(task, start, NPUPROF_SAMPLER_DVPP);
}

static const char *const dvpp_engines[] = {"venc", "jpege", "vdec", "jpegd", "vpc", "png", "scd"};

static bool prepare_dvpp_engine(npuprof_task *task, npuprof_start *start)
{
    snprintf(start->name, sizeof start->name, "dvpp.%s",
             dvpp_engines[start->channel.id - FIRST_DVPP_ENGINE]);
    return prepare_dvpp(task, start);
}

static bool prepare_scheduler_cpu(npuprof_task *task, npuprof_start *start)
{
    enum {
        EVENT_COUNT = 2,
        EVENT_INSTRUCTIONS = 0x8,
        EVENT_CYCLES = 0x11
    };
    bool on = npuprof_prepare_sampler(task, start, NPUPROF_SAMPLER_CPU);
    npuprof_block_add(start, start->channel.period_ms);
    npuprof_block_add(start, EVENT_COUNT);
    npuprof_block_add(start, EVENT_INSTRUCTIONS);
    npuprof_block_add(start, EVENT_CYCLES);
    if (on)
        task->describe(task, "ts_cpu_profiling_events", "0x8,0x11");
    return on;
}

static bool prepare_device_system(npuprof_task *task, npuprof_start *start)
{
    (void)start;
    return npuprof_has_device_processes(task) &&
           (npuprof_sampler_period_us(task, NPUPROF_SAMPLER_SYSTEM) |
            npuprof_sampler_period_us(task, NPUPROF_SAMPLER_PROCESSES));
}

// clang-format off
#define SAMPLER(id, name) {id, PROF_PERIPHERAL_TYPE, 0, 0, name}
#define FLUSHED(id, name) {id, PROF_PERIPHERAL_TYPE, 0, NPUPROF_CHANNEL_FLUSH, name}
// clang-format on

const npuprof_row npuprof_row_ddr = {SAMPLER(7, "ddr.data"), prepare_ddr};
const npuprof_row npuprof_row_hbm = {SAMPLER(1, "hbm.data"), prepare_hbm};
const npuprof_row npuprof_row_llc = {SAMPLER(8, "llc.data"), prepare_llc};
const npuprof_row npuprof_row_dvpp = {SAMPLER(6, "dvpp.data"), prepare_dvpp};
const npuprof_row npuprof_row_nic = {SAMPLER(4, "nic.data"), prepare_io};
const npuprof_row npuprof_row_roce = {SAMPLER(129, "roce.data"), prepare_io};
const npuprof_row npuprof_row_pcie = {SAMPLER(3, "pcie.data"), prepare_interconnect};
const npuprof_row npuprof_row_hccs = {SAMPLER(9, "hccs.data"), prepare_interconnect};
const npuprof_row npuprof_row_app_memory = {FLUSHED(130, "npu_mem.app"), prepare_app_memory};
const npuprof_row npuprof_row_device_memory = {FLUSHED(131, "npu_mem.data"), prepare_device_memory};

const npuprof_row npuprof_row_module_memory = {
    FLUSHED(142, "npu_module_mem.data"),
    prepare_module_memory,
};

const npuprof_row npuprof_row_dvpp_engines = {
    SAMPLER(FIRST_DVPP_ENGINE, NULL),
    prepare_dvpp_engine,
    .count = sizeof dvpp_engines / sizeof *dvpp_engines,
};

const npuprof_row npuprof_row_scheduler_cpu = {
    {10, PROF_TS_TYPE, .name = "tscpu.data"},
    prepare_scheduler_cpu,
};

const npuprof_row npuprof_row_device_system = {
    {145, PROF_PERIPHERAL_TYPE, 40,
     NPUPROF_CHANNEL_FLUSH | NPUPROF_CHANNEL_LATE | NPUPROF_CHANNEL_SYSTEM_SAMPLER, "adprof.data"},
    prepare_device_system,
};
