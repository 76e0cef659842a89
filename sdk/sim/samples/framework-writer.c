#include "framework-writer.h"

#include <glib.h>
#include <inttypes.h>
#include <pthread.h>
#include <string.h>

#include "check.h"

typedef enum {
    OP_RANGE = 1, /* The first four are also the types of their records. */
    OP_MARK,
    MEMORY_USAGE,
    TRACER_HASH,
    TRACER_FUNC,
    FUNC_CALL,
    MODULE_CALL,
    GC_RECORD,
    FILE_COUNT,
} FileName;

struct FrameworkWriter {
    char *folder;
    FrameworkLayout layout;
    uint32_t pid;
    uint64_t start;

    pthread_mutex_t lock; /* Guards the rest. */
    FILE *files[FILE_COUNT];
    GByteArray *record;
    GHashTable *keys; /* A frame's name -> its key. */
    uint64_t calls;
};

FrameworkWriter *framework_writer_new(const char *folder, FrameworkLayout layout, uint32_t pid,
                                      uint64_t start)
{
    FrameworkWriter *writer = g_new(FrameworkWriter, 1);
    *writer =
        (FrameworkWriter){g_strdup(folder),
                          layout,
                          pid,
                          start,
                          .record = g_byte_array_new(),
                          .keys = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    pthread_mutex_init(&writer->lock, NULL);
    g_autofree char *framework = g_build_filename(folder, "FRAMEWORK", NULL);
    CHECK(g_mkdir_with_parents(framework, 0750));
    return writer;
}

static void put(const FrameworkWriter *writer, uint64_t value, guint bytes)
{
    g_byte_array_append(writer->record, (const guint8 *)&value, bytes);
}

static void put_words(const FrameworkWriter *writer, const uint64_t *words, size_t count)
{
    g_byte_array_append(writer->record, (const guint8 *)words, count * sizeof *words);
}
#define PUT_WORDS(writer, ...)                                                                     \
    put_words((writer), (uint64_t[]){__VA_ARGS__}, sizeof(uint64_t[]){__VA_ARGS__} / 8)

static void put_field(const FrameworkWriter *writer, unsigned tag, const char *text)
{
    if (!text)
        return;
    put(writer, tag, 2);
    put(writer, strlen(text), 4);
    g_byte_array_append(writer->record, (const guint8 *)text, strlen(text));
}

/* Release 6.0.0 numbered the tags anew, from one lower. */
static unsigned tag(const FrameworkWriter *writer, unsigned latest)
{
    return latest + (writer->layout < LAYOUT_6_0);
}

static void end_record(FrameworkWriter *writer, FileName name)
{
    static const char *const names[FILE_COUNT] = {NULL,
                                                  "op_range",
                                                  "op_mark",
                                                  "memory_usage",
                                                  "python_tracer_hash",
                                                  "python_tracer_func",
                                                  "python_func_call",
                                                  "python_module_call",
                                                  "gc_record"};
    if (!writer->files[name]) {
        g_autofree char *path =
            g_strdup_printf("%s/FRAMEWORK/torch.%s", writer->folder, names[name]);
        writer->files[name] = fopen(path, "we");
        CHECK(!writer->files[name]);
    }
    uint32_t length = writer->record->len;
    if (name != TRACER_FUNC && name != GC_RECORD) {
        uint16_t type = writer->layout < LAYOUT_6_0 ? 1 : name;
        g_byte_array_prepend(writer->record, (const guint8 *)&length, sizeof length);
        g_byte_array_prepend(writer->record, (const guint8 *)&type, sizeof type);
    }
    CHECK(fwrite(writer->record->data, writer->record->len, 1, writer->files[name]) != 1);
    g_byte_array_set_size(writer->record, 0);
}

static void unlock(FrameworkWriter *const *writer)
{
    pthread_mutex_unlock(&(*writer)->lock);
}

/* Locks to the end of the block. The thread sanitizer cannot see a GMutex. */
#define LOCK(writer)                                                                               \
    __attribute__((cleanup(unlock), unused)) FrameworkWriter *const locked =                       \
        (pthread_mutex_lock(&(writer)->lock), (writer))

void write_range(FrameworkWriter *writer, const FrameworkRange *range)
{
    LOCK(writer);
    bool has_scope = writer->layout >= LAYOUT_6_RC3;
    PUT_WORDS(writer, range->start, range->end, range->sequence ?: -1, writer->pid, range->thread,
              range->thread, range->is_backward);
    if (has_scope)
        put(writer, range->is_user_range ? 7 : range->is_backward, 1);
    put(writer, false, 1);
    put_field(writer, tag(writer, 2), range->name);
    put_field(writer, tag(writer, 3), range->types);
    put_field(writer, tag(writer, 4), range->shapes);
    put_field(writer, has_scope ? 8 : 6, range->stack);
    end_record(writer, OP_RANGE);
}

void write_mark(FrameworkWriter *writer, QueueMark mark, uint64_t time, uint32_t thread,
                uint64_t correlation, const char *name)
{
    LOCK(writer);
    PUT_WORDS(writer, time, mark, mark == ENQUEUE_START ? 0 : correlation, thread, writer->pid);
    put_field(writer, tag(writer, 1), name);
    end_record(writer, OP_MARK);
}

void write_memory(FrameworkWriter *writer, const FrameworkMemory *memory)
{
    enum {
        NPU = 20,
        STREAM = 2
    };
    LOCK(writer);
    FrameworkLayout layout = writer->layout;
    if (layout == LAYOUT_5_0 && memory->action == BLOCK_RETURNED)
        return;
    PUT_WORDS(writer, memory->address, memory->time,
              memory->action == BLOCK_ALLOCATED ? memory->bytes : -memory->bytes, memory->allocated,
              memory->reserved);
    if (layout >= LAYOUT_6_RC1)
        PUT_WORDS(writer, memory->allocated, STREAM);
    put(writer, NPU, 2);
    put(writer, memory->is_workspace, layout >= LAYOUT_7_1);
    put(writer, memory->action, layout >= LAYOUT_6_RC1);
    put(writer, 0, layout >= LAYOUT_6_RC2);
    PUT_WORDS(writer, memory->thread, writer->pid);
    end_record(writer, MEMORY_USAGE);
}

void write_collection(FrameworkWriter *writer, uint64_t start, uint64_t end)
{
    LOCK(writer);
    if (writer->layout < LAYOUT_6_RC3)
        return;
    PUT_WORDS(writer, writer->pid, start, end);
    end_record(writer, GC_RECORD);
}

static uint64_t key_of(FrameworkWriter *writer, const char *name)
{
    uint64_t key = GPOINTER_TO_SIZE(g_hash_table_lookup(writer->keys, name));
    if (key)
        return key;
    key = (g_hash_table_size(writer->keys) + 1) * UINT64_C(0x9E3779B97F4A7C15);
    g_hash_table_insert(writer->keys, g_strdup(name), GSIZE_TO_POINTER(key));
    PUT_WORDS(writer, key);
    put_field(writer, tag(writer, 1), name);
    end_record(writer, TRACER_HASH);
    return key;
}

static void write_event(FrameworkWriter *writer, uint64_t time, uint32_t thread, const char *name,
                        bool is_return)
{
    if (writer->layout >= LAYOUT_6_RC3) {
        uint64_t key = key_of(writer, name);
        PUT_WORDS(writer, time, thread, writer->pid, key);
        put(writer, is_return, 1);
        end_record(writer, TRACER_FUNC);
    } else if (writer->layout >= LAYOUT_6_RC1) {
        PUT_WORDS(writer, time, thread, writer->pid);
        put(writer, is_return, 1);
        put_field(writer, 2, name);
        end_record(writer, FUNC_CALL);
    }
    writer->calls++;
}

void write_call(FrameworkWriter *writer, uint64_t time, uint32_t thread, const char *name,
                uint64_t address)
{
    LOCK(writer);
    g_autofree char *module = address ? g_strdup_printf("%s######%" PRIu64, name, address) : NULL;
    if (module && (writer->layout == LAYOUT_6_RC1 || writer->layout == LAYOUT_6_RC2)) {
        PUT_WORDS(writer, writer->calls, thread, writer->pid);
        put_field(writer, 2, strrchr(module, '#') + 1);
        put_field(writer, 3, name);
        end_record(writer, MODULE_CALL);
        write_event(writer, time, thread, "torch/nn/modules/module.py(1520): _call_impl", false);
    } else {
        write_event(writer, time, thread, module ? module : name, false);
    }
}

void write_return(FrameworkWriter *writer, uint64_t time, uint32_t thread)
{
    LOCK(writer);
    write_event(writer, time, thread, "return", true);
}

static void write_info(const FrameworkWriter *writer, uint64_t end, int64_t end_unix_ns, int rank)
{
    g_autofree char *suffix = rank < 0 ? g_strdup("") : g_strdup_printf("_%d", rank);
    g_autofree char *member =
        rank < 0 ? g_strdup("") : g_strdup_printf(", \"rank_id\": \"%d\"", rank);
    g_autofree char *path = g_strdup_printf("%s/profiler_info%s.json", writer->folder, suffix);
    g_autofree char *text = g_strdup_printf(
        "{\"config\": {\"common_config\": {\"activities\": [\"ProfilerActivity.CPU\", "
        "\"ProfilerActivity.NPU\"], \"schedule\": {}, \"record_shapes\": true, "
        "\"profile_memory\": true, \"with_stack\": true},\n"
        " \"experimental_config\": {\"_profiler_level\": \"Level1\", \"_export_type\": [\"text\"], "
        "\"_data_simplification\": false}},\n"
        " \"start_info\": {\"syscnt_enable\": false, \"freq\": 100, \"start_cnt\": %" PRIu64
        ", \"start_monotonic\": %" PRIu64 "},\n"
        " \"end_info\": {\"collectionTimeEnd\": %" PRId64 ", \"MonotonicTimeEnd\": %" PRIu64
        "}%s}\n",
        writer->start, writer->start, end_unix_ns, end, member);
    CHECK(!g_file_set_contents(path, text, -1, NULL));
}

void framework_writer_close(FrameworkWriter *writer, uint64_t end, int64_t end_unix_ns, int rank)
{
    for (size_t i = 0; i < FILE_COUNT; i++)
        CHECK(writer->files[i] && fclose(writer->files[i]));
    if (end)
        write_info(writer, end, end_unix_ns, rank);
    g_hash_table_unref(writer->keys);
    g_byte_array_unref(writer->record);
    pthread_mutex_destroy(&writer->lock);
    g_free(writer->folder);
    g_free(writer);
}
