#include "config/table.h"

#include <string.h>

#define FLAG NP_SETTING_FLAG
#define JSON (NP_SETTING_ACL_JSON | NP_SETTING_GE)
#define COMMON (NP_SETTING_FLAG | NP_SETTING_COMMON)
#define OP NP_SETTING_OP_FLAG
#define DEVICE NP_SETTING_DEVICE
#define BIT(n) (UINT64_C(1) << (n))
#define HZ(highest) .min = 1, .max = (highest), .unit = "Hz"
#define REPEATS(...)                                                                               \
    .repeats = (const NpParameter[])                                                               \
    {                                                                                              \
        __VA_ARGS__,                                                                               \
        {                                                                                          \
            NULL                                                                                   \
        }                                                                                          \
    }

// clang-format off
const NpSetting np_core_settings[] = {
    {"collect.enabled", NP_SETTING_SWITCH, NP_SETTING_ACL_JSON, "off",
     "Profile every program that loads the libraries, from its first device on",
     .vendor_name = "switch"},
    {"collect.dynamic", NP_SETTING_SWITCH, FLAG, "off",
     "Collect nothing until npuprof attach asks", .parameter = "dynamic",
     .heading = "What to record"},
    {"collect.delay", NP_SETTING_NUMBER, COMMON, "0",
     "Start this long after the program initialises",
     .min = 1, .max = UINT32_MAX, .unit = "s", .parameter = "delayTime"},
    {"collect.duration", NP_SETTING_NUMBER, COMMON, "0",
     "Stop after this long, and let the program run on",
     .min = 1, .max = UINT32_MAX, .unit = "s", .parameter = "durationTime"},

    {"collect.ascendcl", NP_SETTING_SWITCH, FLAG | NP_SETTING_ACL_JSON, "on",
     "Calls to ACL", .parameter = "acl", .bits = BIT(0)},
    {"collect.runtime_api", NP_SETTING_SWITCH, COMMON | JSON, "off",
     "Calls to the runtime (on by default under acl.json)",
     .parameter = "runtimeApi", .bits = BIT(8)},
    {"collect.ge_api", NP_SETTING_CHOICE, FLAG | JSON, "off",
     "Phases of GE's scheduling; l1 is finer",
     .choices = "off l0 l1", .parameter = "geApi"},
    {"collect.task_time", NP_SETTING_CHOICE, COMMON | JSON, "l1",
     "Device tasks: l0 their times, l1 also types and shapes, l2 also operators' attributes, "
     "l3 also the AI CPU's finest records, which are not decoded",
     .choices = "off l0 l1 l2 l3", .on_means = "l1", REPEATS({"runtimeTrace"})},
    {"collect.aicore_shape", NP_SETTING_SWITCH, FLAG, "off",
     "Shapes of AI core operators at level l0", .parameter = "aicoreShape"},
    {"collect.training_trace", NP_SETTING_SWITCH, NP_SETTING_GE, "on",
     "Step marks (off by default under GE's options)",
     .parameter = "ts_keypoint", .bits = BIT(6)},
    {"collect.fp_point", NP_SETTING_TEXT, NP_SETTING_GE | NP_SETTING_INTERNAL, "",
     "The node where the forward pass starts; GE reads it from its own options",
     .max = 2047},
    {"collect.bp_point", NP_SETTING_TEXT, NP_SETTING_GE | NP_SETTING_INTERNAL, "",
     "The node where the backward pass ends; GE reads it from its own options",
     .max = 2047},
    {"collect.task_memory", NP_SETTING_SWITCH, FLAG | JSON, "off",
     "Memory that operators allocate", .parameter = "taskMemory", .bits = BIT(12)},
    {"collect.task_tsfw", NP_SETTING_SWITCH, FLAG | JSON, "off",
     "Tasks of the scheduler's firmware", .parameter = "taskTsfw", .bits = BIT(10)},
    {"collect.scheduler_reports", NP_SETTING_LIST, FLAG | DEVICE, "",
     "More reports from the scheduler's firmware, which are saved but not decoded",
     .choices = "tasks cpu cores timeline vectors",
     REPEATS({"ts_task_track", .item = "tasks"}, {"ts_cpu_usage", .item = "cpu"},
             {"ai_core_status", .item = "cores"}, {"ts_timeline", .item = "timeline"},
             {"ai_vector_status", .item = "vectors"})},
    {"collect.task_block", NP_SETTING_CHOICE, FLAG | NP_SETTING_GE | DEVICE, "off",
     "Data for each block of a task", .choices = "off on all", .parameter = "taskBlock"},
    {"collect.aicpu", NP_SETTING_SWITCH, FLAG | JSON | DEVICE, "off",
     "AI CPU operators and data preparation", .parameter = "aicpuTrace", .bits = BIT(3)},
    {"collect.hccl", NP_SETTING_SWITCH, FLAG | JSON, "off",
     "HCCL's own switch; task_time already covers collectives",
     .parameter = "hcclTrace", .bits = BIT(5)},
    {"collect.msproftx", NP_SETTING_SWITCH, COMMON | JSON, "off",
     "The program's own marks and ranges", .parameter = "msproftx"},

    {"collect.ai_core", NP_SETTING_SWITCH, FLAG | DEVICE, "on",
     "AI core counters (under GE's options, only with aic_metrics)",
     .parameter = "ai_core_profiling", .bits = BIT(2) | BIT(29), .heading = "Counters"},
    {"collect.aic_metrics", NP_SETTING_TEXT, COMMON | JSON | DEVICE, "",
     "The group of counters, or Custom: and a list of events; empty for the chip's default",
     .max = 70, .placeholder = "GROUP",
     .enables = "collect.ai_core", .parameter = "ai_core_metrics"},
    {"collect.aic_mode", NP_SETTING_CHOICE, FLAG | DEVICE, "task-based",
     "Read the counters for each task, or at a fixed rate",
     .choices = "task-based sample-based", .parameter = "ai_core_profiling_mode"},
    {"collect.aic_freq", NP_SETTING_NUMBER, FLAG | DEVICE, "100",
     "Rate of sample-based counters", HZ(100),
     .parameter = "aicore_sampling_interval", .form = NP_PARAMETER_PERIOD_MS},
    {"collect.ai_vector_core", NP_SETTING_SWITCH, FLAG | DEVICE, "off",
     "Counters of vector cores that are configured apart from the AI cores",
     .parameter = "aiv_profiling", .bits = BIT(29)},
    {"collect.aiv_metrics", NP_SETTING_TEXT, FLAG | DEVICE, "",
     "As aic_metrics, for those vector cores",
     .max = 70, .placeholder = "GROUP",
     .enables = "collect.ai_vector_core", .parameter = "aiv_metrics"},
    {"collect.aiv_mode", NP_SETTING_CHOICE, FLAG | DEVICE, "task-based",
     "As aic_mode, for those vector cores",
     .choices = "task-based sample-based", .parameter = "aiv_profiling_mode"},
    {"collect.aiv_freq", NP_SETTING_NUMBER, FLAG | DEVICE, "100",
     "As aic_freq, for those vector cores", HZ(100),
     .parameter = "aiv_sampling_interval", .form = NP_PARAMETER_PERIOD_MS},
    {"collect.l2", NP_SETTING_SWITCH, FLAG | JSON | DEVICE, "off",
     "L2 cache counters for each task", .parameter = "l2CacheTaskProfiling", .bits = BIT(4)},
    {"collect.npu_events", NP_SETTING_TEXT, FLAG | DEVICE | NP_SETTING_ALWAYS_ENABLES, "",
     "Events outside the cores, as in HA:0x1,0x2;SMMU:0x8a; turns l2 on",
     .max = 256, .enables = "collect.l2", .parameter = "npuEvents"},
    {"collect.instr_profiling", NP_SETTING_SWITCH, FLAG | JSON | DEVICE, "off",
     "Bandwidth and latency of instructions", .parameter = "instrProfiling", .bits = BIT(23)},
    {"collect.instr_profiling_freq", NP_SETTING_NUMBER, FLAG | JSON | DEVICE, "1000",
     "Period of instr_profiling", .min = 300, .max = 30000, .unit = "cycles",
     .parameter = "instrProfilingFreq", .form = NP_PARAMETER_INTEGER},
    {"collect.pc_sampling", NP_SETTING_SWITCH, FLAG | DEVICE, "off",
     "Samples of the vector cores' program counters, in place of instr_profiling",
     .parameter = "pcSampling", .bits = BIT(23)},
    {"collect.optype", NP_SETTING_LIST, FLAG | JSON | DEVICE, "",
     "Operator types that report in detail",
     .max = 256, .parameter = "opType", .acl_config = 14, .bits = BIT(33)},
    {"collect.nts_metrics", NP_SETTING_TEXT, DEVICE, "",
     "The group of NTS counters", .max = 256, .parameter = "ntsMetrics", .acl_config = 15},

    {"output.dir", NP_SETTING_PATH, COMMON | JSON, "",
     "The folder for captures; empty for $ASCEND_WORK_PATH/profiling_data or the current one",
     .vendor_name = "output", .parameter = "result_dir", .acl_config = 16},
    {"output.storage_limit", NP_SETTING_SIZE, COMMON | JSON, "",
     "Delete a capture's oldest data to keep it below this size",
     .min = 200, .max = UINT32_MAX, .parameter = "storageLimit", .acl_config = 1},
    {"output.folder_limit", NP_SETTING_SIZE, 0, "",
     "Delete the oldest captures made under this limit, to keep all of them below it; "
     "empty for 10GB of snapshots alone", .min = 16, .max = UINT32_MAX},
    {"output.job_id", NP_SETTING_TEXT, NP_SETTING_INTERNAL, "",
     "GE's name for the job", .max = 2047, .parameter = "job_id"},
    {"output.launcher_pid", NP_SETTING_NUMBER, NP_SETTING_INTERNAL, "0",
     "Names the file in which a launcher looks for new captures", .min = 1, .max = INT32_MAX,
     .parameter = "msprofBinPid", .form = NP_PARAMETER_INTEGER},

    {"recorder.keep", NP_SETTING_TIME, 0, "off",
     "Record every program all the time, and keep this much for snapshots", .min = 100},
    {"recorder.size", NP_SETTING_SIZE, 0, "256MB",
     "Keep no more than this for a process, even if that is a shorter time",
     .min = 8, .max = 16384},
    {"recorder.task_time", NP_SETTING_CHOICE, 0, "l0",
     "Device tasks: l0 their times, l1 also types and shapes", .choices = "l0 l1"},
    {"recorder.slow_step", NP_SETTING_NUMBER, 0, "3",
     "Take a snapshot when a step takes this many times the median", .min = 2, .max = 1000000},
    {"recorder.stall", NP_SETTING_TIME, 0, "100ms",
     "A slow step must also lose this much time; off for no snapshots of slow steps", .min = 1},
    {"recorder.step_range", NP_SETTING_TEXT, 0, "*step*",
     "The mstx range that is a step, in a program without step marks; it may have * and ?",
     .max = 127},
    {"recorder.hang", NP_SETTING_TIME, 0, "20s",
     "Take a snapshot when a device has work and finishes nothing for this long", .min = 100},
    {"recorder.death", NP_SETTING_SWITCH, 0, "on",
     "Take a snapshot when the program is killed, crashes or exits with a failure"},
    {"recorder.cooldown", NP_SETTING_TIME, 0, "300s",
     "The least time between two snapshots of slow steps, and between two of hangs", .min = 100},

    {"op.aic_metrics", NP_SETTING_TEXT, OP, "Default",
     "Metrics to collect, separated by commas", .placeholder = "METRIC,..."},
    {"op.kernel_name", NP_SETTING_TEXT, OP, "",
     "Kernels whose names start so, or match with *; a vertical bar separates several",
     .max = 1022, .placeholder = "A|B"},
    {"op.launch_count", NP_SETTING_NUMBER, OP, "1",
     "Launches to profile on each device", .min = 1, .max = 5000},
    {"op.launch_skip_before_match", NP_SETTING_NUMBER, OP, "0",
     "Launches to pass over first, whatever their names", .max = 1000},
    {"op.replay_mode", NP_SETTING_CHOICE, OP, "kernel",
     "What to repeat for each pass", .choices = "kernel application range"},
    {"op.warm_up", NP_SETTING_NUMBER, OP, "5", "Runs before the first pass", .max = 500},
    {"op.kill", NP_SETTING_SWITCH, OP, "off", "End the program after the last profiled launch"},
    {"op.mstx", NP_SETTING_SWITCH, OP, "off", "Profile only launches inside mstx ranges"},
    {"op.mstx_include", NP_SETTING_TEXT, OP, "",
     "The messages of those ranges; empty for any", .max = 1022, .placeholder = "A|B"},
    {"op.clear_l2", NP_SETTING_SWITCH, OP, "on", "Clear the L2 cache before each pass"},
    {"op.wait_limit", NP_SETTING_NUMBER, OP, "10000",
     "How long to wait for one pass", .min = 1, .max = INT32_MAX, .unit = "ms"},
    {"op.split_size", NP_SETTING_NUMBER, OP, "1024",
     "The largest instruction file", .min = 3, .max = 1024, .unit = "MiB"},
    {"op.pass_table", NP_SETTING_FILE, OP, "",
     "A pass table in place of the chip's", .placeholder = "INI"},
    {"op.folder", NP_SETTING_FILE, NP_SETTING_INTERNAL, "", "The OPPROF_* folder"},
    {"op.run", NP_SETTING_NUMBER, NP_SETTING_INTERNAL, "0",
     "In application mode, which run of the program this is", .max = UINT8_MAX},

    {"records.api_event", NP_SETTING_SWITCH, 0, "on", "Keep API and event records"},
    {"records.compact", NP_SETTING_SWITCH, 0, "on", "Keep compact records, such as task tracks"},
    {"records.additional", NP_SETTING_SWITCH, 0, "on", "Keep additional records, such as shapes"},

    {"plugins.path", NP_SETTING_FOLDERS, 0, "",
     "More folders with plugins; in a file, a relative one starts at that file's folder"},
    {"soc.fallback", NP_SETTING_TEXT, 0, "",
     "The plugin to try on a chip that none serves; empty for host-only collection", .max = 64},

    {"module.*.enabled", NP_SETTING_SWITCH, 0, "on",
     "Call this module: a plugin's name, or acl, ge, runtime, hccl, aicpu or others"},
    {"channel.*.enabled", NP_SETTING_SWITCH, 0, "on", "Start this driver channel when needed"},
    {"channel.*.read", NP_SETTING_SWITCH, 0, "on", "Read the channel while it runs"},
    {"channel.*.period", NP_SETTING_NUMBER, 0, "0",
     "Replaces its sampling period, in the channel's own unit", .min = 1, .max = 1000},
    {"channel.*.buffer_size", NP_SETTING_NUMBER, 0, "0",
     "Size of the buffer that reads it", .min = 1 << 20, .max = 4 << 20, .unit = "bytes"},
    {"channel.*.driver_buffer_size", NP_SETTING_NUMBER, 0, "0",
     "Size of the driver's buffer for it", .min = 1, .max = UINT32_MAX, .unit = "bytes"},
    {NULL},
};
// clang-format on

#define LAST_CHANNEL 159

/* What may stand for the '*' of a row. A channel has one spelling, so that keys stay unique. */
static bool names_instance(const NpSetting *setting, const char *name)
{
    if (g_str_has_prefix(setting->key, "channel."))
        return *name != '0' && g_ascii_string_to_unsigned(name, 10, 1, LAST_CHANNEL, NULL, NULL);
    return *name && !name[strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789_-")];
}

static bool declares(const NpSetting *setting, const char *key)
{
    const char *star = strchr(setting->key, '*');
    if (!star)
        return g_str_equal(setting->key, key);
    size_t before = star - setting->key;
    size_t fixed = strlen(setting->key) - 1;
    if (strlen(key) < fixed || strncmp(key, setting->key, before) != 0 ||
        !g_str_has_suffix(key, star + 1))
        return false;
    g_autofree char *name = g_strndup(key + before, strlen(key) - fixed);
    return names_instance(setting, name);
}

const NpSetting *np_setting_among(const NpSetting *rows, const char *key)
{
    for (const NpSetting *setting = rows; setting->key; setting++)
        if (*setting->key == *key && declares(setting, key))
            return setting;
    return NULL;
}

char *np_setting_flag(const NpSetting *setting)
{
    return g_strdelimit(g_strdup(np_setting_vendor_name(setting)), "_", '-');
}

const char *np_setting_vendor_name(const NpSetting *setting)
{
    return setting->vendor_name ? setting->vendor_name : strrchr(setting->key, '.') + 1;
}
