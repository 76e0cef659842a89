/*
 * What GE allocates and releases for operators as they run: each event, and each block's life.
 *
 * Layout: analysis/msparser/npu_mem/npu_op_mem_bean.py in Ascend/msprof.
 */
#include "readers.h"

/*
 * A file has each thread's records in order, but one thread may release what another allocated.
 * So events wait in a queue, which is sorted and halved when it has this many.
 */
#define QUEUE_LIMIT 32768

enum {
    EVENT_TABLE,
    BLOCK_TABLE
};

typedef struct {
    RecordOrigin origin;
    struct MsprofMemoryInfo info;
} Event;

typedef struct {
    GArray *queue;         /* Event */
    GHashTable *allocated; /* The Event of each block that is not yet released. */
} Memory;

static guint hash_block(const void *event)
{
    const struct MsprofMemoryInfo *info = &((const Event *)event)->info;
    return (guint)((info->addr ^ info->nodeId) * UINT64_C(0x9E3779B97F4A7C15) >> 32);
}

static gboolean is_same_block(const void *one, const void *other)
{
    const struct MsprofMemoryInfo *a = &((const Event *)one)->info;
    const struct MsprofMemoryInfo *b = &((const Event *)other)->info;
    return a->addr == b->addr && a->nodeId == b->nodeId && a->deviceId == b->deviceId;
}

static int compare_events(const void *one, const void *other)
{
    int64_t a = ((const Event *)one)->origin.time_ns, b = ((const Event *)other)->origin.time_ns;
    return (a > b) - (a < b);
}

/* `release` is NULL if the capture has none. */
static void add_block(npuprof_reading *reading, const Event *allocation, const Event *release)
{
    const struct MsprofMemoryInfo *info = &allocation->info;
    const npuprof_cell cells[] = {
        {allocation->origin.time_ns},
        {release ? release->origin.time_ns : NPUPROF_UNKNOWN},
        {info->deviceId},
        reading->text_of_hash(reading, info->nodeId),
        {(int64_t)info->addr},
        {info->size},
        {(int64_t)info->totalAllocateMemory},
        {(int64_t)info->totalReserveMemory},
        {release ? (int64_t)release->info.totalAllocateMemory : NPUPROF_UNKNOWN},
        {release ? (int64_t)release->info.totalReserveMemory : NPUPROF_UNKNOWN},
    };
    reading->add_row(reading, BLOCK_TABLE, cells);
}

static void pair(npuprof_reading *reading, const Event *event)
{
    GHashTable *allocated = ((Memory *)reading->state)->allocated;
    const Event *allocation = g_hash_table_lookup(allocated, event);
    bool releases = event->info.size < 0;
    /* A block that is allocated twice has lost the release in between. */
    if (allocation)
        add_block(reading, allocation, releases ? event : NULL);
    if (releases)
        g_hash_table_remove(allocated, event);
    else
        g_hash_table_add(allocated, g_memdup(event, sizeof *event));
}

static void add_event(npuprof_reading *reading, const Event *event)
{
    const struct MsprofMemoryInfo *info = &event->info;
    const npuprof_cell cells[] = {
        {event->origin.time_ns},
        {info->deviceId},
        {event->origin.thread},
        reading->text_of_hash(reading, info->nodeId),
        {(int64_t)info->addr},
        {info->size},
        {(int64_t)info->totalAllocateMemory},
        {(int64_t)info->totalReserveMemory},
    };
    reading->add_row(reading, EVENT_TABLE, cells);
    if (info->size != 0)
        pair(reading, event);
}

static void add_earliest(npuprof_reading *reading, guint count)
{
    GArray *queue = ((Memory *)reading->state)->queue;
    g_array_sort(queue, compare_events);
    for (guint i = 0; i < count; i++)
        add_event(reading, &g_array_index(queue, Event, i));
    g_array_remove_range(queue, 0, count);
}

static bool open_memory(npuprof_reading *reading)
{
    *(Memory *)reading->state = (Memory){
        g_array_sized_new(FALSE, FALSE, sizeof(Event), 1),
        g_hash_table_new_full(hash_block, is_same_block, g_free, NULL),
    };
    return true;
}

static const char *feed(npuprof_reading *reading, const void *bytes, G_GNUC_UNUSED size_t size)
{
    GArray *queue = ((Memory *)reading->state)->queue;
    Event event;
    if (!read_additional(reading, bytes, &event.origin, &event.info, sizeof event.info))
        return BAD_TIME;
    if (event.info.size <= -SIZE_LIMIT || event.info.size >= SIZE_LIMIT ||
        (event.info.totalAllocateMemory | event.info.totalReserveMemory) >= SIZE_LIMIT)
        return BAD_SIZE;
    if (event.info.deviceId >= MSPROF_MAX_DEV_NUM)
        return "it names a device that cannot exist";
    g_array_append_val(queue, event);
    if (queue->len == QUEUE_LIMIT)
        add_earliest(reading, QUEUE_LIMIT / 2);
    return NULL;
}

static void finish(npuprof_reading *reading)
{
    const Memory *memory = reading->state;
    add_earliest(reading, memory->queue->len);
    g_autoptr(GList) kept = g_list_sort(g_hash_table_get_keys(memory->allocated), compare_events);
    for (const GList *link = kept; link; link = link->next)
        add_block(reading, link->data, NULL);
}

static void close_memory(npuprof_reading *reading)
{
    Memory *memory = reading->state;
    g_clear_pointer(&memory->queue, g_array_unref);
    g_clear_pointer(&memory->allocated, g_hash_table_unref);
}

static const npuprof_column event_columns[] = {
    NPUPROF_TIME_COLUMN,
    NPUPROF_DEVICE_COLUMN,
    NPUPROF_COLUMN("thread", INTEGER, NONE, NONE),
    NPUPROF_COLUMN("name", TEXT, NONE, NAME),
    NPUPROF_COLUMN("address", UNSIGNED, NONE, NONE),
    NPUPROF_COLUMN("bytes", INTEGER, BYTES, NONE), /* Negative for a release. */
    NPUPROF_COLUMN("allocated", INTEGER, BYTES, MEASURE),
    NPUPROF_COLUMN("reserved", INTEGER, BYTES, MEASURE),
};
/* The totals are GE's, just after the allocation and just after the release. */
static const npuprof_column block_columns[] = {
    NPUPROF_COLUMN("start_ns", INTEGER, UNIX_NS, START),
    NPUPROF_COLUMN("end_ns", INTEGER, UNIX_NS, END),
    NPUPROF_DEVICE_COLUMN,
    NPUPROF_COLUMN("name", TEXT, NONE, NAME),
    NPUPROF_COLUMN("address", UNSIGNED, NONE, NONE),
    NPUPROF_COLUMN("bytes", INTEGER, BYTES, NONE),
    NPUPROF_COLUMN("start_allocated", INTEGER, BYTES, NONE),
    NPUPROF_COLUMN("start_reserved", INTEGER, BYTES, NONE),
    NPUPROF_COLUMN("end_allocated", INTEGER, BYTES, NONE),
    NPUPROF_COLUMN("end_reserved", INTEGER, BYTES, NONE),
};
static const npuprof_table tables[] = {
    [EVENT_TABLE] = {NPUPROF_TABLE("operator_memory_events", event_columns)},
    [BLOCK_TABLE] = {NPUPROF_TABLE("operator_memory_blocks", block_columns)},
};

static const npuprof_field event_csv[] = {
    NPUPROF_DEVICE_FIELD,
    {"Component", "'GE'"},
    {"Timestamp(us)", "time_ns", NPUPROF_STYLE_TIME},
    {"Total Allocated(KB)", "allocated / 1024"},
    {"Total Reserved(KB)", "reserved / 1024"},
    {"Device", "'NPU:{device}'"},
};
/* torch_npu's reader of this file fails on N/A, so a block that is not released has zeros. */
static const npuprof_field block_csv[] = {
    NPUPROF_DEVICE_FIELD,
    {"Name", "name"},
    {"Size(KB)", "bytes / 1024"},
    {"Allocation Time(us)", "start_ns", NPUPROF_STYLE_TIME},
    {"Duration(us)", "end_ns - start_ns | 0", NPUPROF_STYLE_DURATION},
    {"Allocation Total Allocated(KB)", "start_allocated / 1024"},
    {"Allocation Total Reserved(KB)", "start_reserved / 1024"},
    {"Release Total Allocated(KB)", "end_allocated / 1024 | 0.0"},
    {"Release Total Reserved(KB)", "end_reserved / 1024 | 0.0"},
    {"Device", "'NPU:{device}'"},
};
static const npuprof_field event_database[] = {
    {"operatorName INTEGER", "name", NPUPROF_STYLE_STRING_ID},
    {"addr INTEGER", "address"},
    {"type INTEGER", "'release' if bytes<0 | 'allocate'", NPUPROF_STYLE_STRING_ID},
    {"size INTEGER", "0 - bytes if bytes<0 | bytes"},
    {"timestampNs INTEGER", "time_ns"},
    {"globalTid INTEGER", "$pid * 4294967296 + thread"},
    {"totalAllocate NUMERIC", "allocated"},
    {"totalReserve NUMERIC", "reserved"},
    {"component INTEGER", "'GE'", NPUPROF_STYLE_STRING_ID},
    {"deviceId INTEGER", "device"},
};
static const npuprof_view views[] = {
    {NPUPROF_VIEW(CSV, "operator_memory_events", "memory_record", event_csv)},
    {NPUPROF_VIEW(CSV, "operator_memory_blocks", "operator_memory", block_csv)},
    {NPUPROF_VIEW(DATABASE, "operator_memory_events", "NPU_OP_MEM", event_database)},
};

const npuprof_reader operator_memory_reader = {
    .size = sizeof(npuprof_reader),
    .stream = "*.additional.task_memory_info",
    .state_size = sizeof(Memory),
    NPUPROF_TABLES(tables),
    NPUPROF_VIEWS(views),
    .open = open_memory,
    .measure = measure_additional,
    .feed = feed,
    .finish = finish,
    .close = close_memory,
};
