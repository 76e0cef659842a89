#include "streams/made-up.h"

#include "support/support.h"

#include <inttypes.h>
#include <npuprof/bytes.h>
#include <npuprof/compat/prof_common.h>
#include <stdio.h>

/* Every clock counts nanoseconds, and reads this at the start of the capture. */
#define START_NS UINT64_C(1000000000000)

static uint64_t time_of(uint64_t number)
{
    return START_NS + number * MADE_UP_PERIOD_NS;
}

static char *add_record(GString *bytes, size_t size)
{
    g_string_set_size(bytes, bytes->len + size);
    return memset(bytes->str + bytes->len - size, 0, size);
}

/* A line with the time, and then each of `steps` times the sample's number. */
static void add_totals(GString *bytes, uint64_t number, const char *before, const uint64_t *steps,
                       size_t count, const char *after)
{
    const uint64_t second = 1000000000;
    g_string_append_printf(bytes, "%" PRIu64 ":%09" PRIu64 "%s", time_of(number) / second,
                           time_of(number) % second, before);
    for (size_t i = 0; i < count; i++)
        g_string_append_printf(bytes, " %" PRIu64, steps[i] * number);
    g_string_append_printf(bytes, "%s\n", after);
}

static void hccs(GString *bytes, uint64_t number)
{
    add_totals(bytes, number, "", (const uint64_t[]){1 << 20, 2 << 20}, 2, "");
}

static void port(GString *bytes, uint64_t number)
{
    add_totals(bytes, number, " 200000 100000 104857600", (const uint64_t[]){1000, 1 << 20, 10, 20},
               4, " 0 0 0 0 0 0 3");
}

static void dvpp(GString *bytes, uint64_t number)
{
    add_totals(bytes, number, " 1 4 2", (const uint64_t[]){1250, 3}, 2, " 12.5% 0 0 0% 0 0");
}

static void adapter(GString *bytes, uint64_t number)
{
    g_string_append_printf(bytes, "%" PRIu64, time_of(number));
    for (uint64_t i = 1; i <= 15; i++)
        g_string_append_printf(bytes, " %" PRIu64, 100 * i * number);
    g_string_append_c(bytes, '\n');
}

static void pcie(GString *bytes, uint64_t number)
{
    char *record = add_record(bytes, 96);
    npuprof_put_u64(record, 0, time_of(number));
    for (uint32_t i = 0; i < 21; i++)
        npuprof_put_u32(record, 12 + sizeof i * i, 100 + i);
}

static void qos(GString *bytes, uint64_t number)
{
    char *record = add_record(bytes, 64);
    npuprof_put_u64(record, 16, time_of(number));
    npuprof_put_u32(record, 24, 7);
    npuprof_put_u32(record, 28, 9);
}

/* One record of each function, with a 1 in the high bits but for the link, which is PA there. */
static void add_soc_samples(GString *bytes, uint64_t number, unsigned first, unsigned last,
                            unsigned link)
{
    for (unsigned function = first; function <= last; function++) {
        char *record = add_record(bytes, 64);
        uint64_t index = number * (last - first + 1) + function;
        npuprof_put_u32(
            record, 0, 0x6bd30000 | (function == 27 ? link : 1) << 10 | index % 16 << 6 | function);
        npuprof_put_u64(record, 8, time_of(number));
        npuprof_put_u32(record, 32, 43);
        npuprof_put_u16(record, 46, function == 29 ? 1500 : 0);
    }
}

static void soc(GString *bytes, uint64_t number)
{
    add_soc_samples(bytes, number, 25, 28, 63);
}

static void dies(GString *bytes, uint64_t number)
{
    add_soc_samples(bytes, number, 24, 29, 1);
}

static void voltage(GString *bytes, uint64_t number)
{
    char *record = add_record(bytes, 888);
    npuprof_put_u64(record, 0, UINT64_C(1) << 32 | 1);
    npuprof_put_u64(record, 8, time_of(number));
    npuprof_put_u32(record, 16, 775);
}

/* Four cores, each busy for half of the time, with one counter at a quarter of its cycles. */
static void add_cores(GString *bytes, uint64_t number, size_t slots)
{
    for (unsigned core = 0; core < 4; core++) {
        char *record = add_record(bytes, 32 + 8 * slots);
        char *tail = record + 8 + 8 * slots;
        record[0] = 1;
        npuprof_put_u64(record, 8, MADE_UP_PERIOD_NS / 8);
        npuprof_put_u64(tail, 0, MADE_UP_PERIOD_NS / 2);
        npuprof_put_u64(tail, 8, time_of(number) + core);
        npuprof_put_u16(tail, 16, 1 | core << 8);
    }
}

static void cores(GString *bytes, uint64_t number)
{
    add_cores(bytes, number, 8);
}

static void wide_cores(GString *bytes, uint64_t number)
{
    add_cores(bytes, number, 10);
}

static void unified_bus(GString *bytes, uint64_t number)
{
    char *record = add_record(bytes, 128);
    npuprof_put_u16(record, 4, 12);
    npuprof_put_u64(record, 8, number * MADE_UP_PERIOD_NS / 1000);
    npuprof_put_u64(record, 16, 400);
}

static void ccu_channels(GString *bytes, uint64_t number)
{
    char *last_channel = add_record(bytes, 2816) + 2772;
    npuprof_put_u64(last_channel, 0, time_of(number));
    for (uint32_t i = 0; i < 3; i++)
        npuprof_put_u32(last_channel, 8 + sizeof i * i, 4096);
}

static void ccu_wait(GString *bytes, uint64_t number)
{
    char *record = add_record(bytes, 64);
    npuprof_put_u16(record, 0, 250);
    npuprof_put_u64(record, 32, time_of(number));
    npuprof_put_u32(record, 60, (uint32_t)number);
}

/* A stamp for block 3, and 2,000 cycles in which the cube pipe works. */
static void pipes(GString *bytes, uint64_t number)
{
    char *words = add_record(bytes, 24);
    for (size_t i = 0; i < 4; i++)
        npuprof_put_u32(words, 4 * i,
                        0xe0000000 | (i ? 0 : 3 << 16) | (uint16_t)(time_of(number) >> 16 * i));
    npuprof_put_u32(words, 16, 0xf0040000);
    npuprof_put_u32(words, 20, 0xf0000000 | 2000);
}

/* The scalar pipe is busy for 900 of each period's cycles, and a cube core's group reads 77. */
static void cube_monitors(GString *bytes, uint64_t number)
{
    char *record = add_record(bytes, 96);
    npuprof_put_u32(record, 40, (uint32_t)(900 * number % 4096) << 12);
    npuprof_put_u16(record, 50, 77);
    npuprof_put_u16(record, 70, (uint16_t)time_of(number));
    npuprof_put_u64(record, 80, time_of(number) >> 16);
}

static void vector_monitor(GString *bytes, uint64_t number)
{
    char *monitor = add_record(bytes, 64) + 32;
    uint64_t time = time_of(number);
    npuprof_put_u32(monitor, 0, (uint32_t)(900 * number % 4096) << 12);
    npuprof_put_u32(monitor, 10, (uint32_t)(time & 0xffffff) << 4);
    npuprof_put_u32(monitor, 21, (uint32_t)(time >> 24 & 0xffffff));
}

/* In the layout of a processor with 32 bits. */
static void scheduler_cpu(GString *bytes, uint64_t number)
{
    char *record = add_record(bytes, 184);
    npuprof_put_u32(record, 0, 0xabababab);
    npuprof_put_u32(record, 92, 0x1000 + 4 * (uint32_t)(number % 2));
    npuprof_put_u64(record, 104, 0x11);
    npuprof_put_u64(record, 112, 1 + 2 * (number % 2));
}

static void begin_block(GString *bytes, uint64_t number, const char *process)
{
    g_string_append_printf(bytes, "\nTimeStamp:%" PRIu64 "\nIndex:0\nDataLen:0\n%s",
                           time_of(number), process);
}

/* All that it did before the capture was to idle. */
static void add_cpu(GString *bytes, uint64_t number, const char *label)
{
    g_string_append_printf(bytes, "%s %" PRIu64 " 0 0 %" PRIu64 " 0 0 0 0 0 0\n", label, 3 * number,
                           1000000 + number);
}

static void cpus(GString *bytes, uint64_t number)
{
    begin_block(bytes, number, "");
    add_cpu(bytes, number, "cpu0");
    add_cpu(bytes, number, "cpu1");
}

static void memory(GString *bytes, uint64_t number)
{
    begin_block(bytes, number, "");
    g_string_append(bytes, "MemTotal: 900 kB\nMemFree: 400 kB\nSwapCached: 1 kB\n");
}

static void process(GString *bytes, uint64_t number)
{
    begin_block(bytes, number, "ProcessName:=a) b\n");
    g_string_append_printf(bytes, "7 (=a) b) S 1 1 1 0 -1 0 0 0 0 0 %" PRIu64 " 0 0 0 20\n",
                           number);
    add_cpu(bytes, number, "cpu ");
}

static void process_memory(GString *bytes, uint64_t number)
{
    begin_block(bytes, number, "ProcessName:a\n");
    g_string_append(bytes, "30 20 10 0 0 0 0\n");
}

static void add_node_record(GString *bytes, uint64_t number, uint32_t type, const void *payload,
                            size_t size)
{
    struct MsprofAdditionalInfo record = {MSPROF_REPORT_DATA_MAGIC_NUM,
                                          MSPROF_REPORT_NODE_LEVEL,
                                          type,
                                          1,
                                          (uint32_t)size,
                                          time_of(number)};
    memcpy(record.data, payload, size);
    g_string_append_len(bytes, (const char *)&record, sizeof record);
}

/* Each block has an address of its own, and is released by the next record. */
static void operator_memory(GString *bytes, uint64_t number)
{
    bool allocates = number % 2;
    const struct MsprofMemoryInfo info = {(number + 1) / 2, allocates ? 2048 : -2048, 7,
                                          allocates ? 3072 : 1024, 4096};
    add_node_record(bytes, number, MSPROF_REPORT_NODE_TASK_MEMORY_TYPE, &info, sizeof info);
}

static void static_memory(GString *bytes, uint64_t number)
{
    const struct MsprofStaticOpMem plan = {1536, 7, number, number + 1, .graphId = 3};
    add_node_record(bytes, number, MSPROF_REPORT_NODE_STATIC_OP_MEM_TYPE, &plan, sizeof plan);
}

static void fusion(GString *bytes, uint64_t number)
{
    const struct ProfFusionOpInfo info = {7, 2, 1024, 2048, 0, 512, 3584, {8, 9}};
    add_node_record(bytes, number, MSPROF_REPORT_NODE_FUSION_OP_INFO_TYPE, &info, sizeof info);
}

const MadeUpStream made_up_streams[] = {
    {"hccs.data", 5, hccs},
    {"pcie.data", 4, pcie},
    {"nic.data", 5, port},
    {"roce.data", 5, port},
    {"netdev_stats.data", 5, adapter},
    {"qos.data", 5, qos},
    {"stars_soc_profile.data", 5, soc},
    {"stars_soc_profile.data", 15, dies},
    {"lpmInfoConv.data", 5, voltage},
    {"ffts_profile.data", 5, cores, 8},
    {"ffts_profile.data", 15, wide_cores, 10},
    {"aicore.data", 1, cores, 8},
    {"aiVectorCore.data", 4, cores, 8},
    {"ub.data", 15, unified_bus},
    {"ccu1.stat", 15, ccu_channels},
    {"ccu1.instr", 15, ccu_wait},
    {"instr.biu_perf_group2_aiv1", 15, pipes},
    {"instr.group_2_aiv1", 5, vector_monitor},
    {"instr.group_2_aic", 5, cube_monitors},
    {"dvpp.data", 5, dvpp},
    {"tscpu.data", 5, scheduler_cpu},
    {"SystemCpuUsage.data", 5, cpus},
    {"Memory.data", 5, memory},
    {"7-CpuUsage.data", 5, process},
    {"7-Memory.data", 5, process_memory},
    {"aging.additional.task_memory_info", 5, operator_memory},
    {"unaging.additional.static_op_mem", 5, static_memory},
    {"unaging.additional.fusion_op_info", 5, fusion},
    {NULL},
};

GString *made_up_bytes(const MadeUpStream *stream, uint64_t samples)
{
    GString *bytes = g_string_new(NULL);
    for (uint64_t number = 1; number <= samples; number++)
        stream->append(bytes, number);
    return bytes;
}

/* `suffix` ends the names of a device's files. */
static void write_metadata(const char *folder, const char *suffix, int chip_id, uint64_t samples)
{
    const uint64_t begin_us = 1700000000000000;
    const struct {
        const char *name;
        char *text;
    } files[] = {
        {"info.json",
         g_strdup_printf(
             "{\"version\":\"1.0\",\"platform_version\":\"%d\",\"pid\":\"1\",\"DeviceInfo\":[{"
             "\"hwts_frequency\":\"1000\",\"aic_frequency\":\"1000\",\"aiv_frequency\":\"1000\","
             "\"ctrl_cpu\":\"0\",\"ai_cpu\":\"1\"}]}",
             chip_id)},
        {"start_info", g_strdup_printf("{\"collectionTimeBegin\":\"%" PRIu64
                                       "\",\"clockMonotonicRaw\":\"%" PRIu64 "\"}",
                                       begin_us, START_NS)},
        {"end_info", g_strdup_printf("{\"collectionTimeEnd\":\"%" PRIu64
                                     "\",\"clockMonotonicRaw\":\"%" PRIu64 "\"}",
                                     begin_us + (samples + 1) * MADE_UP_PERIOD_NS / 1000,
                                     time_of(samples + 1))},
        {"host_start.log",
         g_strdup_printf("[Host]\nclock_monotonic_raw: %" PRIu64 "\ncntvct: 0\n", START_NS)},
        {"dev_start.log", g_strdup_printf("clock_monotonic_raw: %" PRIu64 "\ncntvct: %" PRIu64 "\n",
                                          START_NS, START_NS)},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        g_autofree char *name = g_strconcat(files[i].name, suffix, NULL);
        test_write_in(folder, name, files[i].text);
        g_free(files[i].text);
    }
    test_write_in(folder, "sample.json",
                  "{\"qosEvents\":\"A,B\",\"ai_core_profiling_mode\":\"sample-based\","
                  "\"aiv_profiling_mode\":\"sample-based\",\"ai_core_metrics\":\"PipeUtilization\","
                  "\"aiv_metrics\":\"PipeUtilization\",\"ai_core_profiling_events\":\"0xa\","
                  "\"aiv_profiling_events\":\"0xa\",\"instrProfilingFreq\":1000}");
}

static bool is_of_host(const MadeUpStream *stream)
{
    return strstr(stream->name, "aging.") != NULL;
}

const char *made_up_file_suffix(const MadeUpStream *stream)
{
    return is_of_host(stream) ? ".slice_0" : ".0.slice_0";
}

char *made_up_capture(const MadeUpStream *stream, uint64_t samples)
{
    g_autofree char *parent = test_folder();
    char *capture = g_build_filename(parent, "PROF_000001_20231114221320000_MADEUP", NULL);
    g_autofree char *host = g_build_filename(capture, "host", NULL);
    g_autofree char *device = g_build_filename(capture, "device_0", NULL);
    write_metadata(host, "", stream->chip_id, samples);
    write_metadata(device, ".0", stream->chip_id, samples);

    /* In pieces, so that a benchmark's own memory stays small. */
    g_autofree char *path = g_strdup_printf("%s/data/%s%s", is_of_host(stream) ? host : device,
                                            stream->name, made_up_file_suffix(stream));
    g_autoptr(GString) bytes = g_string_new(NULL);
    test_write(path, "", 0);
    FILE *file = fopen(path, "we");
    g_assert_nonnull(file);
    for (uint64_t number = 1; number <= samples; number++) {
        stream->append(g_string_truncate(bytes, 0), number);
        g_assert_cmpuint(fwrite(bytes->str, bytes->len, 1, file), ==, 1);
    }
    g_assert_cmpint(fclose(file), ==, 0);
    return capture;
}
