/* The device memory in use: by the program, by the whole device, and by each software module. */
#include "readers.h"

#include <stdio.h>

#define KILOBYTE 1024.0

static void add_usage(npuprof_v1_reading *reading, const char *owner, int64_t ns, double ddr,
                      double hbm)
{
    static const char *const columns[] = {"event",      "ddr(KB)",       "hbm(KB)",
                                          "memory(KB)", "timestamp(us)", NULL};
    static const npuprof_v1_table table = {"npu_mem", columns};
    static const char *const kinds[] = {"DDR", "HBM", "Memory"};
    const double amounts[] = {ddr, hbm, ddr + hbm};
    npuprof_v1_cell cells[] = {npuprof_cell_text(owner), [4] = npuprof_cell_time(ns)};
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++) {
        char name[16];
        snprintf(name, sizeof name, "%s/%s", owner, kinds[i]);
        reading->sample(reading, &(npuprof_track){"NPU MEM", LAYER_NPU_MEMORY, name, "KB"}, ns,
                        amounts[i]);
        cells[1 + i] = npuprof_cell_real(amounts[i], 3);
    }
    reading->row(reading, &table, ns, cells);
}

void npuprof_read_memory(npuprof_v1_reading *reading)
{
    static const char *const owners[] = {"APP", "Device"};
    SampleClock clock = npuprof_sample_clock(reading);
    uint8_t record[32];
    while (npuprof_read_record(reading, record, sizeof record)) {
        uint32_t owner = npuprof_u32(record, 4);
        if (owner >= sizeof owners / sizeof *owners) {
            reading->damaged(reading, sizeof record, "a memory sample has an impossible event");
            continue;
        }
        int64_t ns = clock.absolute ? (int64_t)npuprof_u64(record, 8)
                                    : v1_npuprof_sample_time32(&clock, npuprof_u32(record, 0));
        add_usage(reading, owners[owner], ns, npuprof_u64(record, 16) / KILOBYTE,
                  npuprof_u64(record, 24) / KILOBYTE);
    }
}

/* By the ids of CANN's modules. */
// clang-format off
static const char *const modules[] = {
    "SLOG", "IDEDD", "SCC", "HCCL", "FMK", "CCU", "DVPP", "RUNTIME", "CCE", "HDC", "DRV", "NET",
    [22] = "DEVMM", "KERNEL", "LIBMEDIA", "CCECPU",
    [27] = "ROS", "HCCP", "ROCE", "TEFUSION", "PROFILING", "DP", "APP", "TS", "TSDUMP", "AICPU",
    "LP", "TDT", "FE", "MD", "MB", "ME", "IMU", "IMP", "GE",
    [47] = "CAMERA", "ASCENDCL", "TEEOS", "ISP", "SIS", "HSM", "DSS", "PROCMGR", "BBOX", "AIVECTOR",
    "TBE", "FV",
    [60] = "TUNE", "HSS", "FFTS", "OP", "UDF", "HICAID", "TSYNC", "AUDIO", "TPRT", "ASCENDCKERNEL",
    "ASYS", "ATRACE", "RTC", "SYSMONITOR", "AML", "ADETECT", "MBUFF", "CUSTOM",
};
// clang-format on

void npuprof_read_module_memory(npuprof_v1_reading *reading)
{
    static const char *const columns[] = {"Component", "Timestamp(us)", "Total Reserved(KB)",
                                          "Device", NULL};
    static const npuprof_v1_table table = {"npu_module_mem", columns};
    char device[16];
    snprintf(device, sizeof device, "NPU:%d", reading->device);
    uint8_t record[24];
    while (npuprof_read_record(reading, record, sizeof record)) {
        uint32_t id = npuprof_u32(record, 0);
        int64_t ns = reading->unix_ns(reading, NPUPROF_CLOCK_HOST_TICKS, npuprof_u64(record, 8));
        /* A count that has gone below zero is unknown. */
        int64_t bytes = npuprof_u64(record, 16);
        const npuprof_v1_cell cells[] = {
            npuprof_cell_text(id < sizeof modules / sizeof *modules && modules[id] ? modules[id]
                                                                                   : "other"),
            npuprof_cell_time(ns),
            bytes < 0 ? npuprof_cell_missing() : npuprof_cell_real(bytes / KILOBYTE, 3),
            npuprof_cell_text(device),
        };
        reading->row(reading, &table, ns, cells);
    }
}
