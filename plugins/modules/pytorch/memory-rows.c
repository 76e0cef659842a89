/* operator_memory.csv, memory_record.csv and npu_module_mem.csv, and their part of the database. */
#include "outputs.h"

enum {
    TABLE_BLOCKS,
    TABLE_TOTALS,
    TABLE_MODULES,
};

/* An allocator's latest totals on one device. */
typedef struct {
    MemoryTotals totals;
    int64_t stream;
} Latest;

typedef enum {
    PTA,
    GE,
    PTA_AND_GE,
    WORKSPACE,
    APP,
    COMPONENT_COUNT,
} Component;

typedef struct {
    size_t begun_parts;
    const void *next[2];
    npuprof_cell components[COMPONENT_COUNT];
    Latest latest[MAX_DEVICES][2]; /* The latest totals of the PTA and GE allocators. */
} Listing;

static void list_block(npuprof_reading *reading, const void *record)
{
    const Block *block = record;
    const npuprof_cell cells[] = {
        [NPUPROF_BLOCK_START_NS] = {block->start_ns},
        [NPUPROF_BLOCK_END_NS] = {block->free_ns},
        [NPUPROF_BLOCK_DEVICE] = {block->device},
        [NPUPROF_BLOCK_BYTES] = {block->bytes},
        [NPUPROF_BLOCK_IS_TENSORS] = {block->is_tensors},
        [NPUPROF_BLOCK_STEP] = step_cell(reading->survey, block->step),
        [NPUPROF_BLOCK_OPERATOR_ID] = id_cell(block->operator_id),
        [NPUPROF_BLOCK_OPERATOR_NAME] = text_cell(block->name),
        [NPUPROF_BLOCK_SOURCE] = text_cell(block->origin.source),
        [NPUPROF_BLOCK_MODULE] = text_cell(block->origin.module),
        {block->return_ns},
        {block->at_start.allocated},
        {block->at_start.reserved},
        {block->at_start.active},
        {block->at_end.allocated},
        {block->at_end.reserved},
        {block->at_end.active},
        {block->stream},
        {block->is_ge},
    };
    reading->add_row(reading, TABLE_BLOCKS, cells);
}

static void add_totals(npuprof_reading *reading, int64_t ns, uint32_t device, Component component,
                       Latest latest)
{
    const Listing *listing = reading->state;
    const npuprof_cell cells[] = {
        {ns},
        {device},
        listing->components[component],
        {component == PTA},
        {latest.totals.allocated},
        {latest.totals.reserved},
        {latest.totals.active},
        {latest.stream},
    };
    reading->add_row(reading, TABLE_TOTALS, cells);
}

static int64_t sum_of_known(int64_t a, int64_t b)
{
    return a == NPUPROF_UNKNOWN   ? b
           : b == NPUPROF_UNKNOWN ? a
                                  : (int64_t)((uint64_t)a + (uint64_t)b);
}

/* Each change of PyTorch's allocator or of GE's is followed by a row of both together. */
static void add_change(npuprof_reading *reading, int64_t ns, uint32_t device, Component component,
                       Latest now)
{
    Latest *latest = ((Listing *)reading->state)->latest[device % MAX_DEVICES];
    latest[component] = now;
    add_totals(reading, ns, device, component, now);
    const MemoryTotals *pta = &latest[PTA].totals, *ge = &latest[GE].totals;
    add_totals(
        reading, ns, device, PTA_AND_GE,
        (Latest){{sum_of_known(pta->allocated, ge->allocated),
                  sum_of_known(pta->reserved, ge->reserved), sum_of_known(pta->active, ge->active)},
                 latest[PTA].stream});
}

static void list_record(npuprof_reading *reading, const void *data)
{
    const MemoryRecord *record = data;
    (record->is_workspace ? add_totals : add_change)(reading, record->time_ns, record->device,
                                                     record->is_workspace ? WORKSPACE : PTA,
                                                     (Latest){record->totals, record->stream});
}

static void list_ge_sample(npuprof_reading *reading, const void *record)
{
    const MemorySample *sample = record;
    add_change(reading, sample->time_ns, sample->device, GE,
               (Latest){sample->totals, NPUPROF_UNKNOWN});
}

static void list_app_sample(npuprof_reading *reading, const void *record)
{
    const MemorySample *sample = record;
    add_totals(reading, sample->time_ns, sample->device, APP,
               (Latest){sample->totals, NPUPROF_UNKNOWN});
}

static void list_module_sample(npuprof_reading *reading, const void *record)
{
    const MemorySample *sample = record;
    const npuprof_cell cells[] = {{sample->time_ns},
                                  {sample->device},
                                  text_cell(sample->component),
                                  {sample->totals.reserved}};
    reading->add_row(reading, TABLE_MODULES, cells);
}

/* The files list one part after another. A part merges up to two sorters by time. */
static const struct {
    SorterName sorter;
    void (*list)(npuprof_reading *reading, const void *record);
} parts[][2] = {
    {{APP_SAMPLES, list_app_sample}},
    {{MEMORY_RECORDS, list_record}, {GE_SAMPLES, list_ge_sample}},
    {{BLOCKS, list_block}},
    {{GE_BLOCKS, list_block}},
    {{MODULE_SAMPLES, list_module_sample}},
};

static bool begin_part(npuprof_reading *reading)
{
    const Profile *profile = reading->survey;
    Listing *listing = reading->state;
    for (size_t i = 0; listing->begun_parts > 0 && i < 2 && parts[listing->begun_parts - 1][i].list;
         i++)
        check_sorter(reading, profile->sorted[parts[listing->begun_parts - 1][i].sorter]);
    if (listing->begun_parts == G_N_ELEMENTS(parts))
        return false;
    for (size_t i = 0; i < 2 && parts[listing->begun_parts][i].list; i++)
        listing->next[i] = sorter_rewind(profile->sorted[parts[listing->begun_parts][i].sorter]);
    listing->begun_parts++;
    return true;
}

static bool produce(npuprof_reading *reading)
{
    const Profile *profile = reading->survey;
    Listing *listing = reading->state;
    /* Each part starts at the beginning of time again. */
    reading->advance(reading, INT64_MIN);
    for (int count = 0; count < RECORDS_AT_ONCE; count++) {
        int i = earliest_of(listing->next, 2);
        if (i == NONE)
            return begin_part(reading);
        parts[listing->begun_parts - 1][i].list(reading, listing->next[i]);
        listing->next[i] = sorter_next(profile->sorted[parts[listing->begun_parts - 1][i].sorter]);
    }
    return true;
}

static bool open_listing(npuprof_reading *reading)
{
    static const char *const names[] = {"PTA", "GE", "PTA+GE", "WORKSPACE", "APP"};
    static const Latest unknown = {{NPUPROF_UNKNOWN, NPUPROF_UNKNOWN, NPUPROF_UNKNOWN},
                                   NPUPROF_UNKNOWN};
    Listing *listing = reading->state;
    for (size_t i = 0; i < COMPONENT_COUNT; i++)
        listing->components[i] = npuprof_text(reading, names[i]);
    for (size_t device = 0; device < MAX_DEVICES; device++)
        listing->latest[device][PTA] = listing->latest[device][GE] = unknown;
    return true;
}

#define BYTES(key) NPUPROF_COLUMN(key, INTEGER, BYTES, NONE)
#define STREAM NPUPROF_COLUMN("stream", INTEGER, NONE, NONE)

// clang-format off
static const npuprof_column block_columns[] = {
    NPUPROF_BLOCK_COLUMNS(NPUPROF_COLUMN_DECLARATION)
    /* When it was back in the pool, and the allocator's totals at its two ends. */
    NPUPROF_COLUMN("returned_ns", INTEGER, UNIX_NS, NONE),
    BYTES("start_allocated"), BYTES("start_reserved"), BYTES("start_active"),
    BYTES("end_allocated"), BYTES("end_reserved"), BYTES("end_active"),
    STREAM,
    NPUPROF_COLUMN("is_ge", INTEGER, NONE, NONE),
};
static const npuprof_column total_columns[] = {
    NPUPROF_MEMORY_COLUMNS(NPUPROF_COLUMN_DECLARATION)
    BYTES("active"),
    STREAM,
};
// clang-format on
static const npuprof_column module_columns[] = {NPUPROF_TIME_COLUMN, NPUPROF_DEVICE_COLUMN,
                                                NPUPROF_COLUMN("module", TEXT, NONE, LANE),
                                                BYTES("reserved")};

static const npuprof_table tables[] = {
    [TABLE_BLOCKS] = {NPUPROF_TABLE("framework_blocks", block_columns)},
    [TABLE_TOTALS] = {NPUPROF_TABLE("framework_memory", total_columns)},
    [TABLE_MODULES] = {NPUPROF_TABLE("_module_memory", module_columns)},
};

#define TIME NPUPROF_STYLE_TIME
#define MB(column) column " / 1048576", NPUPROF_STYLE_SHORTEST
#define DEVICE_NAME "'NPU:{device}'"

static const npuprof_field block_csv[] = {
    {"Name", "'cann::{operator_name}' if is_ge=1 | operator_name"},
    {"Size(KB)", "bytes / 1024", NPUPROF_STYLE_SHORTEST},
    {"Allocation Time(us)", "start_ns", TIME},
    {"Release Time(us)", "end_ns", TIME},
    {"Active Release Time(us)", "returned_ns", TIME},
    {"Duration(us)", "end_ns - start_ns", TIME},
    {"Active Duration(us)", "returned_ns - start_ns", TIME},
    {"Allocation Total Allocated(MB)", MB("start_allocated")},
    {"Allocation Total Reserved(MB)", MB("start_reserved")},
    {"Allocation Total Active(MB)", MB("start_active")},
    {"Release Total Allocated(MB)", MB("end_allocated")},
    {"Release Total Reserved(MB)", MB("end_reserved")},
    {"Release Total Active(MB)", MB("end_active")},
    {"Stream Ptr", "stream"},
    {"Device Type", DEVICE_NAME},
};

static const npuprof_field block_database[] = {
    {"name INTEGER", "operator_name | 4294967295", NPUPROF_STYLE_STRING_ID},
    {"size INTEGER", "bytes"},
    {"allocationTime INTEGER", "start_ns"},
    {"releaseTime INTEGER", "end_ns"},
    {"activeReleaseTime INTEGER", "returned_ns"},
    {"duration INTEGER", "end_ns - start_ns"},
    {"activeDuration INTEGER", "returned_ns - start_ns"},
    {"allocationTotalAllocated INTEGER", "start_allocated"},
    {"allocationTotalReserved INTEGER", "start_reserved"},
    {"allocationTotalActive INTEGER", "start_active"},
    {"releaseTotalAllocated INTEGER", "end_allocated"},
    {"releaseTotalReserved INTEGER", "end_reserved"},
    {"releaseTotalActive INTEGER", "end_active"},
    {"streamPtr INTEGER", "stream"},
    {"deviceId INTEGER", "device"},
};

static const npuprof_field total_csv[] = {
    {"Component", "allocator"},
    {"Timestamp(us)", "time_ns", TIME},
    {"Total Allocated(MB)", MB("allocated")},
    {"Total Reserved(MB)", MB("reserved")},
    {"Total Active(MB)", MB("active")},
    {"Stream Ptr", "stream"},
    {"Device Type", DEVICE_NAME},
};

static const npuprof_field total_database[] = {
    {"component INTEGER", "allocator", NPUPROF_STYLE_STRING_ID},
    {"timestamp INTEGER", "time_ns"},
    {"totalAllocated INTEGER", "allocated"},
    {"totalReserved INTEGER", "reserved"},
    {"totalActive INTEGER", "0 if allocator='GE' | active"},
    {"streamPtr INTEGER", "stream"},
    {"deviceId INTEGER", "device"},
};

static const npuprof_field module_csv[] = {
    NPUPROF_DEVICE_FIELD,
    {"Component", "module"},
    {"Timestamp(us)", "time_ns", TIME},
    {"Total Reserved(MB)", MB("reserved")},
    {"Device", DEVICE_NAME},
};

static const npuprof_view views[] = {
    {NPUPROF_VIEW(CSV, "framework_blocks", "operator_memory", block_csv), .file = &csv_file},
    {NPUPROF_VIEW(CSV, "framework_memory", "memory_record", total_csv), .file = &csv_file},
    {NPUPROF_VIEW(CSV, "_module_memory", "npu_module_mem", module_csv), .file = &csv_file},
    {NPUPROF_VIEW(DATABASE, "framework_blocks", "OP_MEMORY", block_database),
     .file = &main_database},
    {NPUPROF_VIEW(DATABASE, "framework_memory", "MEMORY_RECORD", total_database),
     .where = "!allocator='APP'", .file = &main_database},
};

const npuprof_reader memory_reader = {
    .size = sizeof(npuprof_reader),
    .state_size = sizeof(Listing),
    NPUPROF_TABLES(tables),
    NPUPROF_VIEWS(views),
    .open = open_listing,
    .produce = produce,
};
