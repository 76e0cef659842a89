/*
 * The device memory in use: by the program, by the whole device, and by each software module.
 *
 * Layouts: npu_mem_bean.py and npu_module_mem_bean.py, under analysis/msparser/npu_mem/ in
 * Ascend/msprof.
 * Module names: analysis/profiling_bean/prof_enum/data_tag.py in Ascend/msprof.
 */
#include "readers.h"

enum {
    OWNER_COUNT = 2
};

typedef struct {
    bool absolute;
    uint64_t last_us;
    npuprof_cell owners[OWNER_COUNT];
} Memory;

static bool open_memory(npuprof_reading *reading)
{
    *(Memory *)reading->state = (Memory){
        .absolute = npuprof_has_absolute_stamps(reading),
        .owners = {npuprof_text(reading, "app"), npuprof_text(reading, "device")},
    };
    return true;
}

static const char *feed_memory(npuprof_reading *reading, const void *record, size_t size)
{
    (void)size;
    Memory *memory = reading->state;
    uint32_t owner = npuprof_u32(record, 4);
    if (owner >= OWNER_COUNT)
        return "a memory sample has an impossible event";
    const npuprof_cell cells[] = {
        npuprof_integer(memory->absolute ? (int64_t)npuprof_u64(record, 8)
                                         : npuprof_sample_time32(reading, &memory->last_us,
                                                                 npuprof_u32(record, 0))),
        reading->device,
        memory->owners[owner],
        npuprof_integer(npuprof_u64(record, 16)),
        npuprof_integer(npuprof_u64(record, 24)),
    };
    reading->add_row(reading, 0, cells);
    return NULL;
}

#define DDR_KB "ddr / 1024"
#define HBM_KB "hbm / 1024"
#define MEMORY_COUNTER(kind, fields)                                                               \
    NPUPROF_DEVICE_COUNTER("memory_samples", "'APP/" kind "' if owner='app' | 'Device/" kind "'",  \
                           fields, "NPU MEM", LAYER_NPU_MEMORY)

static const npuprof_column memory_columns[] = {
    NPUPROF_TIME_COLUMN,
    NPUPROF_DEVICE_COLUMN,
    NPUPROF_COLUMN("owner", TEXT, NONE, LANE),
    NPUPROF_COLUMN("ddr", UNSIGNED, BYTES, MEASURE),
    NPUPROF_COLUMN("hbm", UNSIGNED, BYTES, MEASURE),
};
static const npuprof_table memory_tables[] = {{NPUPROF_TABLE("memory_samples", memory_columns)}};
static const npuprof_field memory_csv[] = {
    NPUPROF_DEVICE_FIELD,
    {"event", "'APP' if owner='app' | 'Device'"},
    {"ddr(KB)", DDR_KB},
    {"hbm(KB)", HBM_KB},
    {"memory(KB)", DDR_KB " + " HBM_KB},
    {"timestamp(us)", "time_ns", NPUPROF_STYLE_TIME},
};
static const npuprof_field memory_database[] = {
    {"type INTEGER", "owner", NPUPROF_STYLE_STRING_ID},
    {"ddr NUMERIC", "ddr"},
    {"hbm NUMERIC", "hbm"},
    {"timestampNs INTEGER", "time_ns"},
    {"deviceId INTEGER", "device"},
};
static const npuprof_field ddr_series[] = {{"KB", DDR_KB}};
static const npuprof_field hbm_series[] = {{"KB", HBM_KB}};
static const npuprof_field total_series[] = {{"KB", DDR_KB " + " HBM_KB}};
static const npuprof_view memory_views[] = {
    {NPUPROF_VIEW(CSV, "memory_samples", "npu_mem", memory_csv)},
    {NPUPROF_VIEW(DATABASE, "memory_samples", "NPU_MEM", memory_database)},
    {MEMORY_COUNTER("DDR", ddr_series)},
    {MEMORY_COUNTER("HBM", hbm_series)},
    {MEMORY_COUNTER("Memory", total_series)},
};

const npuprof_reader npuprof_memory_reader = {
    .size = sizeof(npuprof_reader),
    .stream = "npu_mem.*", /* npu_mem.app and npu_mem.data */
    .record_size = 32,
    .flags = NPUPROF_READER_NEVER_ZEROS,
    .state_size = sizeof(Memory),
    NPUPROF_TABLES(memory_tables),
    NPUPROF_VIEWS(memory_views),
    .open = open_memory,
    .feed = feed_memory,
};

/* The names of CANN's modules, by id. */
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

static int64_t module_sample_time(npuprof_reading *reading, const void *record)
{
    return reading->unix_ns(reading, NPUPROF_CLOCK_HOST_TICKS, npuprof_u64(record, 8));
}

static const char *feed_module_memory(npuprof_reading *reading, const void *record, size_t size)
{
    (void)size;
    uint32_t id = npuprof_u32(record, 0);
    int64_t bytes = npuprof_u64(record, 16);
    const npuprof_cell cells[] = {
        npuprof_integer(module_sample_time(reading, record)),
        reading->device,
        npuprof_integer(id),
        npuprof_text(reading,
                     id < sizeof modules / sizeof *modules && modules[id] ? modules[id] : "other"),
        /* A count that has gone below zero is unknown. */
        bytes < 0 ? npuprof_unknown() : npuprof_integer(bytes),
    };
    reading->add_row(reading, 0, cells);
    return NULL;
}

static const npuprof_column module_columns[] = {
    NPUPROF_TIME_COLUMN,
    NPUPROF_DEVICE_COLUMN,
    NPUPROF_COLUMN("module_id", INTEGER, NONE, NONE),
    NPUPROF_COLUMN("module", TEXT, NONE, LANE),
    NPUPROF_COLUMN("reserved", INTEGER, BYTES, MEASURE),
};
static const npuprof_table module_tables[] = {
    {NPUPROF_TABLE("module_memory_samples", module_columns)}};
static const npuprof_field module_csv[] = {
    NPUPROF_DEVICE_FIELD,
    {"Component", "module"},
    {"Timestamp(us)", "time_ns", NPUPROF_STYLE_TIME},
    {"Total Reserved(KB)", "reserved / 1024"},
    {"Device", "'NPU:{device}'"},
};
static const npuprof_field module_database[] = {{"moduleId INTEGER", "module_id"},
                                                {"timestampNs NUMERIC", "time_ns"},
                                                {"totalReserved NUMERIC", "reserved"},
                                                {"deviceId INTEGER", "device"}};
static const npuprof_view module_views[] = {
    {NPUPROF_VIEW(CSV, "module_memory_samples", "npu_module_mem", module_csv)},
    {NPUPROF_VIEW(DATABASE, "module_memory_samples", "NPU_MODULE_MEM", module_database)},
};

const npuprof_reader npuprof_module_memory_reader = {
    .size = sizeof(npuprof_reader),
    .stream = "npu_module_mem.data",
    .record_size = 24,
    NPUPROF_TABLES(module_tables),
    NPUPROF_VIEWS(module_views),
    .feed = feed_module_memory,
    .time_of = module_sample_time,
};
