#include "capture/write/metadata.h"

#include "base/clock.h"
#include "base/json.h"
#include "capture/write/account.h"
#include "capture/write/entry.h"
#include "driver/driver.h"

#include <errno.h>
#include <inttypes.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/utsname.h>
#include <unistd.h>

#define NETWORK_FOLDER "/sys/class/net"

static const struct {
    const char *key;
    int32_t module, info;
} device_queries[] = {
    {"env_type", MODULE_TYPE_SYSTEM, INFO_TYPE_ENV},
    {"ctrl_cpu_core_num", MODULE_TYPE_CCPU, INFO_TYPE_CORE_NUM},
    {"ts_cpu_core_num", MODULE_TYPE_TSCPU, INFO_TYPE_CORE_NUM},
    {"ai_cpu_core_num", MODULE_TYPE_AICPU, INFO_TYPE_CORE_NUM},
    {"ai_cpu_core_id", MODULE_TYPE_AICPU, INFO_TYPE_ID},
    {"aicpu_occupy_bitmap", MODULE_TYPE_AICPU, INFO_TYPE_OCCUPY},
    {"ai_core_id", MODULE_TYPE_AICORE, INFO_TYPE_ID},
};

static char *local_time(int64_t unix_ns, const char *format)
{
    time_t seconds = unix_ns / NP_NS_PER_S;
    struct tm local;
    char text[32] = "";
    if (localtime_r(&seconds, &local))
        strftime(text, sizeof text, format, &local);
    return g_strdup(text);
}

char *np_metadata_capture_name(pid_t pid)
{
    static atomic_uint captures; /* Only a counter: it guards no other data. */
    int64_t now = np_clock_ns(CLOCK_REALTIME);
    g_autofree char *stamp = local_time(now, "%Y%m%d%H%M%S");
    char letters[9] = "";
    g_autoptr(GRand) random = g_rand_new(); /* GLib's shared generator is the program's. */
    for (size_t i = 0; i < sizeof letters - 1; i++)
        letters[i] = (char)g_rand_int_range(random, 'A', 'R' + 1);
    return g_strdup_printf("PROF_%06u_%s%03d_%08d%s", ++captures, stamp,
                           (int)(now / NP_NS_PER_MS % 1000), (int)pid, letters);
}

char *np_metadata_path(uint32_t device, const char *name)
{
    if (device == NP_HOST_DEVICE)
        return g_strconcat("host/", name, NULL);
    return g_strdup_printf("device_%u/%s.%u", device, name, device);
}

char *np_metadata_sample_path(uint32_t device)
{
    return device == NP_HOST_DEVICE ? g_strdup("host/sample.json")
                                    : g_strdup_printf("device_%u/sample.json", device);
}

G_GNUC_PRINTF(3, 4)
static void add_text(json_object *object, const char *key, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    json_object_object_add(object, key, json_object_new_string(valid));
}

static void add_number(json_object *object, const char *key, int64_t value)
{
    json_object_object_add(object, key, json_object_new_int64(value));
}

/* Formats from integers, since the program's locale may have a decimal comma. */
static void add_mhz(json_object *object, const char *key, uint32_t khz)
{
    if (khz)
        add_text(object, key, "%u.%03u000", khz / 1000, khz % 1000);
    else
        add_text(object, key, "%s", "");
}

/* In single precision, as in the vendor's captures: the same ticks then give the same times. */
static void add_device_mhz(json_object *object, const char *key, uint32_t khz)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    add_text(object, key, "%s",
             khz ? g_ascii_formatd(text, sizeof text, "%f", (float)khz / 1000) : "");
}

static void add_list(json_object *object, const char *key, json_object *only_item)
{
    json_object *list = json_object_new_array();
    if (only_item)
        json_object_array_add(list, only_item);
    json_object_object_add(object, key, list);
}

/* Prints the object on one line, since the vendor's analyzer reads only the first. */
static char *finish(json_object *object)
{
    char *text = g_strdup(json_object_to_json_string_ext(object, JSON_C_TO_STRING_NOSLASHESCAPE));
    json_object_put(object);
    return text;
}

/* Adds a list such as "2,3,4". The device's system sampler is read by these lists. */
static void add_cpu_list(json_object *object, const char *key, int64_t first, int64_t count)
{
    const int64_t most_cpus = 1024;
    g_autoptr(GString) list = g_string_new(NULL);
    for (int64_t i = 0; first >= 0 && i < MIN(count, most_cpus); i++)
        g_string_append_printf(list, "%s%" PRId64, i ? "," : "", first + i);
    add_text(object, key, "%s", list->str);
}

static json_object *describe_device(const npuprof_device *device)
{
    json_object *object = json_object_new_object();
    add_number(object, "id", device->id);
    add_device_mhz(object, "hwts_frequency", device->counter_khz);
    add_text(object, "aic_frequency", "%u", device->cube_mhz);
    add_text(object, "aiv_frequency", "%u", device->vector_mhz);
    add_number(object, "ai_core_num", device->cube_cores);
    add_number(object, "aiv_num", device->vector_cores);
    for (size_t i = 0; i < G_N_ELEMENTS(device_queries); i++)
        add_number(object, device_queries[i].key,
                   np_driver_query(device->id, device_queries[i].module, device_queries[i].info));
    add_cpu_list(object, "ctrl_cpu", 0,
                 np_driver_query(device->id, MODULE_TYPE_CCPU, INFO_TYPE_CORE_NUM));
    add_cpu_list(object, "ai_cpu", np_driver_query(device->id, MODULE_TYPE_AICPU, INFO_TYPE_ID),
                 np_driver_query(device->id, MODULE_TYPE_AICPU, INFO_TYPE_CORE_NUM));
    return object;
}

static void describe_network(json_object *info, bool wanted)
{
    json_object *cards = json_object_new_array();
    g_autoptr(GDir) folder = wanted ? g_dir_open(NETWORK_FOLDER, 0, NULL) : NULL;
    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        g_autofree char *path = g_build_filename(NETWORK_FOLDER, name, "speed", NULL);
        g_autofree char *speed = NULL;
        int64_t megabits =
            g_file_get_contents(path, &speed, NULL, NULL) ? g_ascii_strtoll(speed, NULL, 10) : 0;
        if (megabits <= 0)
            continue;
        json_object *card = json_object_new_object();
        add_text(card, "netCardName", "%s", name);
        add_number(card, "speed", megabits);
        json_object_array_add(cards, card);
    }
    add_number(info, "netCardNums", (int64_t)json_object_array_length(cards));
    json_object_object_add(info, "netCard", cards);
}

static void describe_machine(json_object *info, uint32_t host_counter_khz)
{
    struct utsname system = {0};
    uname(&system);
    add_text(info, "hostname", "%s", system.nodename);
    add_text(info, "OS", "%s-%s-%s", system.sysname, system.release, system.version);
    add_text(info, "hwtype", "%s", system.machine);
    add_number(info, "memoryTotal", sysconf(_SC_PHYS_PAGES) * (sysconf(_SC_PAGESIZE) / 1024));
    add_number(info, "cpuNums", sysconf(_SC_NPROCESSORS_ONLN));
    add_number(info, "sysClockFreq", sysconf(_SC_CLK_TCK));

    json_object *cpu = json_object_new_object();
    add_number(cpu, "Id", 0);
    add_mhz(cpu, "Frequency", host_counter_khz);
    add_text(cpu, "Logical_CPU_Count", "%ld", sysconf(_SC_NPROCESSORS_ONLN));
    add_list(info, "CPU", cpu);
}

/* The vendor's variables, then those of torchrun, Open MPI, MPICH and Slurm. */
static const struct {
    const char *rank, *size;
} launchers[] = {
    {"RANK_ID", "RANK_SIZE"},
    {"RANK", "WORLD_SIZE"},
    {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
    {"PMI_RANK", "PMI_SIZE"},
    {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS"},
};

static int64_t launcher_number(bool size)
{
    for (size_t i = 0; i < G_N_ELEMENTS(launchers); i++) {
        const char *text = secure_getenv(size ? launchers[i].size : launchers[i].rank);
        guint64 number;
        if (text && g_ascii_string_to_unsigned(text, 10, 0, INT32_MAX, &number, NULL))
            return (int64_t)number;
    }
    return -1;
}

int64_t np_launcher_rank(void)
{
    return launcher_number(false);
}

int64_t np_launcher_rank_count(void)
{
    return launcher_number(true);
}

char *np_metadata_info(const npuprof_device *device, bool for_host, uint32_t host_counter_khz,
                       bool with_network)
{
    json_object *info = json_object_new_object();
    add_text(info, "version", "1.0");
    add_text(info, "pid", "%d", (int)getpid());
    add_text(info, "pid_name", "%s", program_invocation_short_name);
    add_text(info, "jobInfo", "NA");
    add_number(info, "rank_id", np_launcher_rank());
    add_number(info, "drvVersion", np_driver_version());
    describe_machine(info, host_counter_khz);
    describe_network(info, with_network);

    g_autofree char *chip = device ? g_strdup_printf("%u", device->chip_id) : g_strdup("");
    g_autofree char *id = device && !for_host ? g_strdup_printf("%u", device->id) : g_strdup("");
    add_text(info, "platform_version", "%s", chip);
    add_text(info, "devices", "%s", id);
    add_list(info, "DeviceInfo", *id ? describe_device(device) : NULL);
    if (device && *device->soc)
        add_text(info, NP_INFO_SOC, "%s", device->soc);
    if (np_driver_simulation())
        add_text(info, NP_INFO_SIMULATED, "%s", np_driver_simulation());
    return finish(info);
}

char *np_metadata_instant(bool is_end, int64_t unix_ns, int64_t monotonic_raw_ns)
{
    static const char *const time_keys[] = {"collectionTimeBegin", "collectionTimeEnd"};
    static const char *const date_keys[] = {"collectionDateBegin", "collectionDateEnd"};
    g_autofree char *date = local_time(unix_ns, "%Y-%m-%d %H:%M:%S");
    json_object *object = json_object_new_object();
    /* The wall clock is stored in whole microseconds, so the other clock moves back with it. */
    add_text(object, "clockMonotonicRaw", "%" PRId64, monotonic_raw_ns - unix_ns % NP_NS_PER_US);
    add_text(object, time_keys[is_end], "%" PRId64, unix_ns / NP_NS_PER_US);
    add_text(object, date_keys[is_end], "%s.%06d", date,
             (int)(unix_ns % NP_NS_PER_S / NP_NS_PER_US));
    add_text(object, time_keys[!is_end], "%s", "");
    add_text(object, date_keys[!is_end], "%s", "");
    return finish(object);
}

char *np_metadata_device_clock(int64_t monotonic_ns, uint64_t ticks)
{
    return g_strdup_printf("clock_monotonic_raw: %" PRId64 "\ncntvct: %" PRIu64 "\n", monotonic_ns,
                           ticks);
}

char *np_metadata_host_clock(uint32_t device, int64_t monotonic_raw_ns, uint64_t ticks)
{
    g_autofree char *clocks = np_metadata_device_clock(monotonic_raw_ns, ticks);
    if (device == NP_HOST_DEVICE)
        return g_strdup_printf("[Host]\n%scntvct_diff: 0\n", clocks);
    return g_strdup_printf("[Device%u]\n%scntvct_diff: 0\n", device, clocks);
}
