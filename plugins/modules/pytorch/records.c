/*
 * The files of FRAMEWORK/, in each layout that torch_npu has had. Version numbers do not tell the
 * layouts apart, so each record's own bytes do.
 *
 * A record is a u16 type, a u32 length, a fixed part, and fields. A field is a u16 tag, a u32
 * length and a text. Two files hold bare entries of one size instead.
 *
 * Layouts: inc/data_reporter.h and src/data_reporter.cpp, under torch_npu/csrc/toolkit/profiler/ in
 * Ascend/pytorch.
 */
#include <npuprof/bytes.h>
#include <stdatomic.h>

#include "profile.h"

enum {
    HEADER = 6, /* The size of a record's header, and of a field's. */
    LAST_TAG = 63,
    SHARED_TYPE = 1, /* The type of every record before release 6.0.0. */
    DEVICE_NPU = 20,
    SCOPE_BACKWARD = 1,
    SCOPE_USER = 7,
    MOST_OPEN_MARKS = 64,
};

#define BAD_TIME "its time is far from the capture's"

static Profile *profile_of(const npuprof_reading *reading)
{
    return reading->state;
}

static bool time_at(npuprof_reading *reading, const void *body, size_t offset, int64_t *ns)
{
    return to_unix_ns(reading, &profile_of(reading)->settings, npuprof_u64(body, offset), ns);
}

/* Process and thread ids have 64 bits here, but only 22 in Linux. */
static bool is_id(const void *body, size_t offset)
{
    return npuprof_u64(body, offset) <= INT32_MAX;
}

static void note_pid(npuprof_reading *reading, const void *body, size_t offset)
{
    /* Relaxed: it is read only after the threads have been joined. */
    _Atomic uint32_t *pid = &profile_of(reading)->pid;
    if (!atomic_load_explicit(pid, memory_order_relaxed))
        atomic_store_explicit(pid, npuprof_u32(body, offset), memory_order_relaxed);
}

/*
 * Measures a record, as a reader's `measure` does. There is no magic number, so a record is known
 * by its fields, which fill it exactly. Only what is available is checked, so that damage is found
 * without reading on.
 */
static size_t measure_record(const void *bytes, size_t available, uint16_t type, size_t fixed,
                             uint16_t first_tag)
{
    if (available < HEADER)
        return 0;
    size_t size = HEADER + (size_t)npuprof_u32(bytes, 2), at = HEADER + fixed;
    if ((npuprof_u16(bytes, 0) != type && npuprof_u16(bytes, 0) != SHARED_TYPE) ||
        size < at + HEADER)
        return NPUPROF_NO_RECORD;
    while (at + HEADER <= MIN(size, available)) {
        uint16_t tag = npuprof_u16(bytes, at);
        if (tag < first_tag || tag > LAST_TAG)
            return NPUPROF_NO_RECORD;
        at += HEADER + (size_t)npuprof_u32(bytes, at + 2);
    }
    return at == size || (at < size && size > available) ? size : NPUPROF_NO_RECORD;
}

/* The offset of the next field, in a record that has been measured. */
static size_t next_field(const void *record, size_t at)
{
    return at + HEADER + npuprof_u32(record, at + 2);
}

static Text field_text(npuprof_reading *reading, const void *record, size_t at)
{
    return text_in(
        reading->text(reading, (const char *)record + at + HEADER, npuprof_u32(record, at + 2)));
}

/* torch.op_range */

typedef struct {
    size_t fixed;
    uint16_t name, types, shapes, stack, hierarchy, flops; /* The tags of these fields. */
} RangeLayout;

/* Byte 58 is the high byte of the name's tag before the scope was added, and the low one after. */
static const RangeLayout *range_layout(const void *record)
{
    static const RangeLayout until_rc2 = {57, 3, 4, 5, 6, 7, 8};
    static const RangeLayout of_rc3 = {58, 3, 4, 5, 8, 9, 10};
    static const RangeLayout latest = {58, 2, 3, 4, 8, 9, 10};
    uint8_t telling = npuprof_u8(record, HEADER + 58);
    return telling == 0 ? &until_rc2 : telling == 3 ? &of_rc3 : &latest;
}

static size_t measure_range(G_GNUC_UNUSED npuprof_reading *reading, const void *bytes,
                            size_t available)
{
    if (available < HEADER + 60)
        return 0;
    const RangeLayout *layout = range_layout(bytes);
    if (npuprof_u16(bytes, HEADER + layout->fixed) != layout->name)
        return NPUPROF_NO_RECORD;
    return measure_record(bytes, available, 1, layout->fixed, layout->name);
}

static const char *feed_range(npuprof_reading *reading, const void *record, size_t size)
{
    Sorter *ranges = profile_of(reading)->sorted[RANGES];
    const RangeLayout *layout = range_layout(record);
    const uint8_t *body = (const uint8_t *)record + HEADER;
    Range range = {
        .id = -sorter_count(ranges),
        .sequence = (int64_t)npuprof_u64(body, 16),
        .thread = npuprof_u32(body, 32),
        .forward_thread = npuprof_u32(body, 48),
        .is_async = body[layout->fixed - 1] || npuprof_u64(body, 32) != npuprof_u64(body, 40),
    };
    if (!time_at(reading, body, 0, &range.start_ns) || !time_at(reading, body, 8, &range.end_ns))
        return BAD_TIME;
    if (range.end_ns < range.start_ns)
        return "an operator ends before it starts";
    if (!is_id(body, 24) || !is_id(body, 32))
        return "an operator has an impossible process or thread";
    uint8_t scope = layout->fixed > 57 ? body[56] : 0;
    range.flags =
        (scope == SCOPE_USER ? NPUPROF_OPERATOR_IS_RANGE : 0) |
        (scope == SCOPE_BACKWARD || range.forward_thread ? NPUPROF_OPERATOR_IS_BACKWARD : 0);
    for (size_t at = HEADER + layout->fixed; at < size; at = next_field(record, at)) {
        uint16_t tag = npuprof_u16(record, at);
        Text *text = tag == layout->name        ? &range.name
                     : tag == layout->types     ? &range.types
                     : tag == layout->shapes    ? &range.shapes
                     : tag == layout->stack     ? &range.stack
                     : tag == layout->hierarchy ? &range.hierarchy
                     : tag == layout->flops     ? &range.flops
                                                : NULL;
        if (text)
            *text = field_text(reading, record, at);
    }
    note_pid(reading, body, 24);
    sorter_add(ranges, &range);
    return NULL;
}

/* torch.op_mark */

typedef struct {
    int64_t ns;
    Text name;
} OpenMark;

static size_t measure_mark(G_GNUC_UNUSED npuprof_reading *reading, const void *bytes,
                           size_t available)
{
    return measure_record(bytes, available, 2, 40, 1);
}

static GArray *open_marks_of(const Profile *profile, const QueueCall *call)
{
    void *key = GSIZE_TO_POINTER((size_t)call->thread << 1 | call->is_dequeue);
    GArray *open = g_hash_table_lookup(profile->open_marks, key);
    if (!open) {
        open = g_array_new(FALSE, FALSE, sizeof(OpenMark));
        g_hash_table_insert(profile->open_marks, key, open);
    }
    return open;
}

/* An end takes the latest start of its name. Entries under way at the start have only an end. */
static const char *feed_mark(npuprof_reading *reading, const void *record,
                             G_GNUC_UNUSED size_t size)
{
    Profile *profile = profile_of(reading);
    const uint8_t *body = (const uint8_t *)record + HEADER;
    uint64_t category = npuprof_u64(body, 8);
    QueueCall call = {
        .correlation = (int64_t)npuprof_u64(body, 16),
        .thread = npuprof_u32(body, 24),
        .is_dequeue = category >= 2,
    };
    if (!time_at(reading, body, 0, &call.end_ns))
        return BAD_TIME;
    if (category > 3 || !is_id(body, 24) || npuprof_u64(body, 16) >> 48)
        return "a mark has an impossible category, id or thread";
    call.name = field_text(reading, record, HEADER + 40);
    note_pid(reading, body, 32);
    GArray *open = open_marks_of(profile, &call);
    if (category % 2 == 0) {
        if (open->len == MOST_OPEN_MARKS)
            g_array_remove_index(open, 0);
        g_array_append_vals(open, &(OpenMark){call.end_ns, call.name}, 1);
        return NULL;
    }
    for (guint i = open->len; i-- > 0;) {
        const OpenMark *start = &g_array_index(open, OpenMark, i);
        if (start->name != call.name || start->ns > call.end_ns)
            continue;
        call.start_ns = start->ns;
        call.order = (int64_t)call.is_dequeue << 62 | sorter_count(profile->sorted[QUEUE_CALLS]);
        sorter_add(profile->sorted[QUEUE_CALLS], &call);
        g_array_remove_index(open, i);
        break;
    }
    return NULL;
}

/* torch.memory_usage */

/* Offsets, or 0 for what a layout lacks. */
typedef struct {
    uint32_t length;
    uint8_t active, stream, device_type, component, action, allocator, thread;
} MemoryLayout;

static const MemoryLayout *memory_layout(const void *record)
{
    static const MemoryLayout layouts[] = {
        {77, 40, 48, 56, 58, 59, 60, 61},
        {76, 40, 48, 56, 0, 58, 59, 60},
        {75, 40, 48, 56, 0, 58, 0, 59},
        {58, 0, 0, 40, 0, 0, 0, 42},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(layouts); i++) {
        if (layouts[i].length == npuprof_u32(record, 2))
            return &layouts[i];
    }
    return NULL;
}

static size_t measure_memory(G_GNUC_UNUSED npuprof_reading *reading, const void *bytes,
                             size_t available)
{
    if (available < HEADER)
        return 0;
    const MemoryLayout *layout = memory_layout(bytes);
    if (!layout || (npuprof_u16(bytes, 0) != 3 && npuprof_u16(bytes, 0) != SHARED_TYPE))
        return NPUPROF_NO_RECORD;
    size_t size = HEADER + layout->length;
    return size > available || (is_id(bytes, size - 16) && is_id(bytes, size - 8))
               ? size
               : NPUPROF_NO_RECORD;
}

static bool is_amount(int64_t bytes)
{
    return bytes > -(INT64_C(1) << 56) && bytes < INT64_C(1) << 56;
}

static const char *feed_memory(npuprof_reading *reading, const void *record,
                               G_GNUC_UNUSED size_t size)
{
    Profile *profile = profile_of(reading);
    const MemoryLayout *layout = memory_layout(record);
    const uint8_t *body = (const uint8_t *)record + HEADER;
    int64_t change = (int64_t)npuprof_u64(body, 16);
    MemoryRecord memory = {
        .order = sorter_count(profile->sorted[MEMORY_RECORDS]),
        .address = npuprof_u64(body, 0),
        .totals = {(int64_t)npuprof_u64(body, 24), (int64_t)npuprof_u64(body, 32),
                   layout->active ? (int64_t)npuprof_u64(body, layout->active) : NPUPROF_UNKNOWN},
        .stream = layout->stream ? (int64_t)npuprof_u64(body, layout->stream) : NPUPROF_UNKNOWN,
        .thread = npuprof_u32(body, layout->thread),
        /* The process knows its device by another number if some are hidden from it. */
        .device = npuprof_is_known(profile->only_device) ? (uint8_t)profile->only_device.integer
                                                         : body[layout->device_type + 1],
        .action = layout->action ? body[layout->action]
                  : change < 0   ? MEMORY_FREE
                                 : MEMORY_ALLOCATE,
        .is_workspace = layout->component && body[layout->component] == 1,
        .is_external = layout->allocator && body[layout->allocator] == 1,
    };
    if (!time_at(reading, body, 8, &memory.time_ns))
        return BAD_TIME;
    if (body[layout->device_type] != DEVICE_NPU)
        return NULL;
    if (!is_amount(change) || !is_amount(memory.totals.allocated) ||
        !is_amount(memory.totals.reserved) || (layout->active && !is_amount(memory.totals.active)))
        return "a memory record has an impossible size";
    memory.bytes = ABS(change);
    note_pid(reading, body, layout->thread + 8);
    sorter_add(profile->sorted[MEMORY_RECORDS], &memory);
    return NULL;
}

/* torch.python_tracer_func and torch.python_tracer_hash */

enum {
    PYTHON_ENTRY = 33,
    COLLECTION_ENTRY = 24,
    OLD_CALL_FIXED = 25,
};

static bool is_python_event(npuprof_reading *reading, const void *body, size_t kind_offset)
{
    int64_t ns;
    return npuprof_u8(body, kind_offset) <= 3 && is_id(body, 8) && is_id(body, 16) &&
           npuprof_u64(body, 8) && time_at(reading, body, 0, &ns);
}

static void add_python_event(npuprof_reading *reading, SorterName name, const void *body,
                             size_t kind_offset, uint64_t key)
{
    Sorter *events = profile_of(reading)->sorted[name];
    PythonEvent event = {
        .order = sorter_count(events),
        .key = key,
        .thread = npuprof_u32(body, 8),
        .is_return = npuprof_u8(body, kind_offset) % 2,
        .is_named = name == OLD_PYTHON_EVENTS,
    };
    time_at(reading, body, 0, &event.time_ns);
    note_pid(reading, body, 16);
    sorter_add(events, &event);
}

static size_t measure_python(npuprof_reading *reading, const void *bytes, size_t available)
{
    return available < PYTHON_ENTRY || is_python_event(reading, bytes, 32) ? PYTHON_ENTRY
                                                                           : NPUPROF_NO_RECORD;
}

static const char *feed_python(npuprof_reading *reading, const void *record,
                               G_GNUC_UNUSED size_t size)
{
    add_python_event(reading, PYTHON_EVENTS, record, 32, npuprof_u64(record, 24));
    return NULL;
}

static size_t measure_frame_name(G_GNUC_UNUSED npuprof_reading *reading, const void *bytes,
                                 size_t available)
{
    return measure_record(bytes, available, 4, 8, 1);
}

static const char *feed_frame_name(npuprof_reading *reading, const void *record,
                                   G_GNUC_UNUSED size_t size)
{
    g_hash_table_insert(profile_of(reading)->frame_names,
                        GSIZE_TO_POINTER(npuprof_u64(record, HEADER)),
                        GUINT_TO_POINTER(field_text(reading, record, HEADER + 8)));
    return NULL;
}

/* torch.python_func_call and torch.python_module_call, which those two files replaced */

static size_t measure_old_call(G_GNUC_UNUSED npuprof_reading *reading, const void *bytes,
                               size_t available)
{
    return measure_record(bytes, available, SHARED_TYPE, OLD_CALL_FIXED, 2);
}

static const char *feed_old_call(npuprof_reading *reading, const void *record,
                                 G_GNUC_UNUSED size_t size)
{
    const uint8_t *body = (const uint8_t *)record + HEADER;
    if (!is_python_event(reading, body, 24))
        return "a Python call has an impossible time, thread or kind";
    add_python_event(reading, OLD_PYTHON_EVENTS, body, 24,
                     field_text(reading, record, HEADER + OLD_CALL_FIXED));
    return NULL;
}

static size_t measure_old_module(G_GNUC_UNUSED npuprof_reading *reading, const void *bytes,
                                 size_t available)
{
    return measure_record(bytes, available, SHARED_TYPE, 24, 2);
}

/* Names the module as the newer layout does. */
static const char *feed_old_module(npuprof_reading *reading, const void *record, size_t size)
{
    size_t address = HEADER + 24, class = next_field(record, address);
    if (class == size)
        return "a module has no class";
    g_autofree char *name = g_strdup_printf("%.*s######%.*s", (int)npuprof_u32(record, class + 2),
                                            (const char *)record + class + HEADER,
                                            (int)npuprof_u32(record, address + 2),
                                            (const char *)record + address + HEADER);
    g_hash_table_insert(profile_of(reading)->module_calls,
                        GSIZE_TO_POINTER(npuprof_u64(record, HEADER)),
                        GUINT_TO_POINTER(text_in(npuprof_text(reading, name))));
    return NULL;
}

/* torch.gc_record */

static bool read_collection(npuprof_reading *reading, const void *entry, Collection *collection)
{
    return is_id(entry, 0) && time_at(reading, entry, 8, &collection->start_ns) &&
           time_at(reading, entry, 16, &collection->end_ns) &&
           collection->start_ns <= collection->end_ns;
}

static size_t measure_collection(npuprof_reading *reading, const void *bytes, size_t available)
{
    return available < COLLECTION_ENTRY || read_collection(reading, bytes, &(Collection){0})
               ? COLLECTION_ENTRY
               : NPUPROF_NO_RECORD;
}

static const char *feed_collection(npuprof_reading *reading, const void *record,
                                   G_GNUC_UNUSED size_t size)
{
    Sorter *collections = profile_of(reading)->sorted[COLLECTIONS];
    Collection collection = {.order = sorter_count(collections)};
    read_collection(reading, record, &collection);
    sorter_add(collections, &collection);
    return NULL;
}

/* torch.param_tensor_info: only torch_npu's memory timeline has a use for it. */

static size_t measure_parameters(G_GNUC_UNUSED npuprof_reading *reading, const void *bytes,
                                 size_t available)
{
    return measure_record(bytes, available, 5, 8, 1);
}

static const char *feed_parameters(G_GNUC_UNUSED npuprof_reading *reading,
                                   G_GNUC_UNUSED const void *record, G_GNUC_UNUSED size_t size)
{
    return NULL;
}

#define FILE_READER(file, kind)                                                                    \
    &(const npuprof_reader)                                                                        \
    {                                                                                              \
        sizeof(npuprof_reader), "FRAMEWORK/torch." file, .measure = measure_##kind,                \
                                                         .feed = feed_##kind                       \
    }

/* The largest first, so that the threads finish together. */
const npuprof_reader *const framework_files[] = {
    FILE_READER("op_range", range),
    FILE_READER("memory_usage", memory),
    FILE_READER("op_mark", mark),
    FILE_READER("python_tracer_func", python),
    FILE_READER("python_tracer_hash", frame_name),
    FILE_READER("python_func_call", old_call),
    FILE_READER("python_module_call", old_module),
    FILE_READER("gc_record", collection),
    FILE_READER("param_tensor_info", parameters),
    NULL,
};
