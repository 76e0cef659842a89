#include "analysis/builder.h"

#include <inttypes.h>
#include <npuprof/bytes.h>
#include <stdio.h>

#include "capture/read/records.h"
#include "support/support.h"

#define BOOT_NS INT64_C(5000000000000)
#define DEVICE_MAGIC 0x6BD3

typedef struct {
    char *stem;
    GByteArray *slice;
    unsigned number;
    unsigned sequence;
} Stream;

static const char info[] =
    "{\"platform_version\":\"5\",\"drvVersion\":467992,\"pid\":\"42\",\"hostname\":\"test\","
    "\"CPU\":[{\"Frequency\":\"\"}],\"DeviceInfo\":[{\"hwts_frequency\":\"1000\","
    "\"aic_frequency\":\"1000\",\"aiv_frequency\":\"1000\",\"ai_core_num\":20,\"aiv_num\":40}]}";
static const char sample[] =
    "{\"profLevel\":\"l1\",\"ai_core_profiling_mode\":\"task-based\","
    "\"ai_core_metrics\":\"PipeUtilizationExct\",\"aiv_metrics\":\"PipeUtilization\","
    "\"ai_core_profiling_events\":\"0x416,0x417,0x9,0x302,0xc,0x303,0x54,0x55\","
    "\"aiv_profiling_events\":\"0x8,0xa,0x9,0xb,0xc,0xd,0x54,0x55\"}";
static const char start[] =
    "{\"collectionTimeBegin\":\"1767225600000000\",\"clockMonotonicRaw\":\"5000000000000\"}";
static const char end[] = "{\"collectionTimeEnd\":\"1767225700000000\"}";
static const char anchor[] = "clock_monotonic_raw: 5000000000000\ncntvct: 5000000000000\n";
static const char types[] =
    "5000_0:KERNEL_AICORE\n5000_1:KERNEL_AICPU\n5000_5:MEMCPY_ASYNC\n5000_14:NOTIFY_WAIT\n"
    "5000_52:FFTS_PLUS\n5000_98:FLIP_TASK\n10000_5:launch\n5500_65537:master\n5500_65538:slave\n"
    "15000_2:ModelLoad\n20000_196610:aclrtMemcpyAsync\n20000_327680:aclnnOperator\n";

static void write_text(const Builder *builder, const char *file, const char *text)
{
    g_autofree char *path = g_build_filename(builder->path, file, NULL);
    test_write(path, text, strlen(text));
}

static void write_slice(Stream *stream)
{
    g_autofree char *path = g_strdup_printf("%s.slice_%u", stream->stem, stream->number++);
    test_write(path, stream->slice->data, stream->slice->len);
    g_byte_array_set_size(stream->slice, 0);
}

static void close_stream(void *data)
{
    Stream *stream = data;
    write_slice(stream);
    g_byte_array_unref(stream->slice);
    g_free(stream->stem);
    g_free(stream);
}

Builder builder_open(const char *folder)
{
    Builder builder = {
        .path = g_build_filename(folder, "PROF_000001", NULL),
        .thread = 1,
        .slice_size = SLICE_SIZE,
        .streams = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, close_stream),
        .hashes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
    };
    const char *const files[][3] = {
        {"host/info.json", "device_0/info.json.0", info},
        {"host/sample.json", "device_0/sample.json", sample},
        {"host/start_info", "device_0/start_info.0", start},
        {"host/end_info", "device_0/end_info.0", end},
        {"host/host_start.log", "device_0/host_start.log.0", anchor},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        write_text(&builder, files[i][0], files[i][2]);
        write_text(&builder, files[i][1], files[i][2]);
    }
    write_text(&builder, "device_0/dev_start.log.0", anchor);
    write_text(&builder, "host/data/unaging.additional.type_info_dic.slice_0", types);
    return builder;
}

char *builder_close(Builder *builder)
{
    g_hash_table_unref(builder->streams);
    g_hash_table_unref(builder->hashes);
    return builder->path;
}

static Stream *find_stream(Builder *builder, const char *prefix, const char *name,
                           const char *suffix)
{
    char stem[128];
    g_stpcpy(g_stpcpy(g_stpcpy(stem, prefix), name), suffix);
    Stream *stream = g_hash_table_lookup(builder->streams, stem);
    if (!stream) {
        stream = g_new(Stream, 1);
        *stream = (Stream){g_build_filename(builder->path, stem, NULL), g_byte_array_new()};
        g_hash_table_insert(builder->streams, g_strdup(stem), stream);
    }
    return stream;
}

static uint8_t *append(const Builder *builder, Stream *stream, size_t size)
{
    if (stream->slice->len >= builder->slice_size)
        write_slice(stream);
    g_byte_array_set_size(stream->slice, stream->slice->len + size);
    return memset(stream->slice->data + stream->slice->len - size, 0, size);
}

uint64_t builder_hash(Builder *builder, const char *text)
{
    uint64_t hash = GPOINTER_TO_SIZE(g_hash_table_lookup(builder->hashes, text));
    if (hash)
        return hash;
    hash = (g_hash_table_size(builder->hashes) + 1) * UINT64_C(0x9E3779B97F4A7C15);
    g_hash_table_insert(builder->hashes, g_strdup(text), GSIZE_TO_POINTER(hash));
    g_autofree char *line = g_strdup_printf("%" PRIu64 ":%s\n", hash, text);
    size_t size = strlen(line);
    Stream *stream = find_stream(builder, "host/data/unaging.", "additional.hash_dic", "");
    memcpy(append(builder, stream, size), line, size);
    return hash;
}

uint64_t builder_ticks(int64_t time)
{
    return (uint64_t)(BOOT_NS + time);
}

uint8_t *builder_record(Builder *builder, const char *name, unsigned level, int64_t time)
{
    Stream *stream = find_stream(
        builder, builder->is_static ? "host/data/unaging." : "host/data/aging.", name, "");
    uint8_t *record = append(builder, stream, np_record_size(stream->stem));
    npuprof_put_u16(record, 0, NP_RECORD_MAGIC);
    npuprof_put_u16(record, NP_RECORD_LEVEL, level);
    npuprof_put_u32(record, NP_RECORD_THREAD, builder->thread);
    npuprof_put_u64(record, NP_RECORD_TIME, builder_ticks(time));
    return record;
}

uint8_t *builder_device_record(Builder *builder, const char *name, size_t size)
{
    return append(builder, find_stream(builder, "device_0/data/", name, ".0"), size);
}

void builder_call(Builder *builder, unsigned level, uint32_t type, NpSpan span, uint64_t item)
{
    uint8_t *record = builder_record(builder, "api_event.data", level, span.start_ns);
    npuprof_put_u32(record, NP_RECORD_TYPE, type);
    npuprof_put_u64(record, 24, builder_ticks(span.end_ns));
    npuprof_put_u64(record, 32, item);
}

uint8_t *builder_track(Builder *builder, int64_t time, TaskId id, unsigned type)
{
    uint8_t *record = builder_record(builder, "compact.task_track", NP_LEVEL_RUNTIME, time);
    npuprof_put_u32(record, NP_RECORD_LENGTH, 24);
    npuprof_put_u16(record, 26, id.stream);
    npuprof_put_u16(record, 28, id.task);
    npuprof_put_u64(record, 32, type);
    return record;
}

void builder_node(Builder *builder, int64_t time, const char *name, unsigned blocks,
                  unsigned mix_ratio)
{
    uint64_t hash = builder_hash(builder, name);
    uint64_t type = builder_hash(builder, builder->types_are_names ? name : "Type");
    builder_call(builder, NP_LEVEL_NODE, TYPE_LAUNCH, (NpSpan){time, time + 100}, hash);

    uint8_t *basic = builder_record(builder, "compact.node_basic_info", NP_LEVEL_NODE, time + 1);
    npuprof_put_u64(basic, 24, hash);
    npuprof_put_u32(basic, 32, mix_ratio ? 4 : 0);
    npuprof_put_u64(basic, 36, type);
    npuprof_put_u16(basic, 44, blocks);
    npuprof_put_u16(basic, 46, mix_ratio);

    const uint32_t tensors[3][11] = {{0, 2, 1, 8, 64}, {0, 2, 1, 64}, {1, 29, 27, 8, blocks}};
    uint8_t *list = builder_record(builder, "additional.tensor_info", NP_LEVEL_NODE, time + 1);
    npuprof_put_u64(list, 24, hash);
    npuprof_put_u32(list, 32, G_N_ELEMENTS(tensors));
    memcpy(list + 36, tensors, sizeof tensors);
    if (mix_ratio) {
        uint8_t *contexts =
            builder_record(builder, "additional.context_id_info", NP_LEVEL_NODE, time + 1);
        npuprof_put_u64(contexts, 24, hash);
        npuprof_put_u32(contexts, 32, 1);
    }
}

void builder_launch(Builder *builder, int64_t time, TaskId id, const char *name)
{
    builder_node(builder, time, name, 20, 0);
    builder_track(builder, time + 50, id, TRACK_AICORE);
}

void builder_host_flip(Builder *builder, int64_t time, TaskId id, uint16_t count)
{
    npuprof_put_u16(builder_track(builder, time, id, 98), 30, count);
}

static uint8_t *hardware_record(Builder *builder, const char *name, size_t size, unsigned function,
                                TaskId id)
{
    Stream *stream = find_stream(builder, "device_0/data/", name, ".0");
    uint8_t *record = append(builder, stream, size);
    npuprof_put_u16(record, 0, function | (stream->sequence++ & 15) << 6);
    npuprof_put_u16(record, 2, DEVICE_MAGIC);
    npuprof_put_u16(record, 4, id.stream);
    npuprof_put_u16(record, 6, id.task);
    return record;
}

void builder_edge(Builder *builder, int64_t time, TaskId id, uint32_t context, bool is_end)
{
    uint8_t *record =
        hardware_record(builder, "stars_soc.data", 64, (context == NP_NONE ? 0 : 34) + is_end, id);
    npuprof_put_u64(record, 8, builder_ticks(time));
    if (context != NP_NONE) {
        record[16] = 6;
        npuprof_put_u16(record, 18, context);
        npuprof_put_u16(record, 20, 4 << 13);
    }
}

void builder_run(Builder *builder, NpSpan span, TaskId id)
{
    builder_edge(builder, span.start_ns, id, NP_NONE, false);
    builder_edge(builder, span.end_ns, id, NP_NONE, true);
}

void builder_counters(Builder *builder, NpSpan span, TaskId id, uint32_t context, uint64_t cycles,
                      bool of_block)
{
    uint8_t *record = hardware_record(builder, "ffts_profile.data", 128, 40 + of_block, id);
    if (context != NP_NONE) {
        record[16] = 6;
        npuprof_put_u16(record, 18, context);
        record[21] = 4 << 5;
    }
    record[20] = of_block;
    npuprof_put_u64(record, 32, cycles);
    for (size_t i = 0; i < 8; i++)
        npuprof_put_u64(record, 48 + 8 * i, cycles / (i + 2));
    npuprof_put_u64(record, 112, builder_ticks(span.start_ns));
    npuprof_put_u64(record, 120, builder_ticks(span.end_ns));
}

static uint8_t *track_record(Builder *builder, uint8_t tag, int64_t time)
{
    uint8_t *record = builder_device_record(builder, "ts_track.data", 40);
    record[0] = 1;
    record[1] = tag;
    npuprof_put_u16(record, 2, 40);
    npuprof_put_u64(record, 8, builder_ticks(time));
    return record;
}

void builder_device_flip(Builder *builder, int64_t time, TaskId id, uint16_t count)
{
    const uint16_t body[] = {id.stream, count, 98, id.task};
    memcpy(track_record(builder, 14, time) + 16, body, sizeof body);
}

void builder_keypoint(Builder *builder, int64_t time, uint16_t point, uint64_t index,
                      uint32_t model)
{
    uint8_t *record = track_record(builder, 10, time);
    npuprof_put_u64(record, 16, index);
    npuprof_put_u64(record, 24, model);
    npuprof_put_u16(record, 36, point);
}
