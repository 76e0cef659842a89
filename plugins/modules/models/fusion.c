/*
 * The operators that the compiler has fused. A record of one does not name its model: it lies
 * within the call that loads the model, as does the record of the model's name. Three readers list
 * those records, and a fourth joins them. Their times have no role, so that no window drops them.
 * The records of fused operators are many, so they are read last and joined as they come.
 *
 * Layouts: fusion_add_info_bean.py and graph_add_info_bean.py, under analysis/msparser/add_info/ in
 * Ascend/msprof.
 */
#include <stdlib.h>
#include <string.h>

#include "readers.h"

#define TIME(key) NPUPROF_COLUMN(key, INTEGER, UNIX_NS, NONE)
#define NUMBER(key) NPUPROF_COLUMN(key, INTEGER, NONE, NONE)
#define BYTES(key) NPUPROF_COLUMN(key, INTEGER, BYTES, NONE)
#define FUSION_COLUMNS                                                                             \
    NPUPROF_COLUMN("name", TEXT, NONE, NAME), NPUPROF_COLUMN("originals", TEXT, NONE, NONE),       \
        BYTES("input_bytes"), BYTES("output_bytes"), BYTES("weight_bytes"),                        \
        BYTES("workspace_bytes"), BYTES("total_bytes")

/* Each of these is a row of the table that is declared after it. */

typedef struct {
    npuprof_cell thread, time_ns, name, model, graph;
} ModelName;
static const npuprof_column name_columns[] = {NUMBER("thread"), TIME("time_ns"),
                                              NPUPROF_COLUMN("name", TEXT, NONE, NAME),
                                              NUMBER("model"), NUMBER("graph")};
static const npuprof_table name_tables[] = {{NPUPROF_TABLE("_model_names", name_columns)}};

typedef struct {
    npuprof_cell name, originals, bytes[5];
} Fusion;
typedef struct {
    npuprof_cell thread, time_ns;
    Fusion fusion;
} FusionRecord;
static const npuprof_column record_columns[] = {NUMBER("thread"), TIME("time_ns"), FUSION_COLUMNS};
static const npuprof_table record_tables[] = {{NPUPROF_TABLE("_fusion_records", record_columns)}};

typedef struct {
    npuprof_cell thread, start_ns, end_ns, model, name;
} Load;
static const npuprof_column load_columns[] = {NUMBER("thread"), TIME("start_ns"), TIME("end_ns"),
                                              NUMBER("model"),
                                              NPUPROF_COLUMN("name", TEXT, NONE, NAME)};
static const npuprof_table load_tables[] = {{NPUPROF_TABLE("_model_loads", load_columns)}};

typedef struct {
    npuprof_cell device, model, model_name;
    Fusion fusion;
} FusedOperator;
static const npuprof_column fused_columns[] = {NPUPROF_DEVICE_COLUMN, NUMBER("model"),
                                               NPUPROF_COLUMN("model_name", TEXT, NONE, NONE),
                                               FUSION_COLUMNS};
static const npuprof_table fused_tables[] = {{NPUPROF_TABLE("fused_operators", fused_columns)}};

static const char *feed_name(npuprof_reading *reading, const void *bytes, G_GNUC_UNUSED size_t size)
{
    struct MsprofGraphIdInfo info;
    RecordOrigin origin;
    if (!read_additional(reading, bytes, &origin, &info, sizeof info))
        return BAD_TIME;
    const ModelName row = {{origin.thread},
                           {origin.time_ns},
                           reading->text_of_hash(reading, info.modelName),
                           {info.modelId},
                           {info.graphId}};
    reading->add_row(reading, 0, (const npuprof_cell *)&row);
    return NULL;
}

const npuprof_reader model_name_reader = {
    .size = sizeof(npuprof_reader),
    .stream = "*.additional.graph_id_map",
    NPUPROF_TABLES(name_tables),
    .measure = measure_additional,
    .feed = feed_name,
};

static npuprof_cell join_originals(npuprof_reading *reading, const struct ProfFusionOpInfo *info)
{
    g_autoptr(GString) list = g_string_new(NULL);
    for (uint32_t i = 0; i < info->fusionOpNum; i++) {
        npuprof_cell name = reading->text_of_hash(reading, info->fusionOpId[i]);
        g_string_append(list, i ? ";" : "");
        g_string_append(list, reading->text_of(reading, name) ?: "N/A");
    }
    return npuprof_text(reading, list->len ? list->str : NULL);
}

static const char *feed_fusion(npuprof_reading *reading, const void *bytes,
                               G_GNUC_UNUSED size_t size)
{
    struct ProfFusionOpInfo info;
    RecordOrigin origin;
    if (!read_additional(reading, bytes, &origin, &info, sizeof info))
        return BAD_TIME;
    if (info.fusionOpNum > MSPROF_GE_FUSION_OP_NUM)
        return "it lists more operators than it can hold";
    if ((info.inputMemsize | info.outputMemsize | info.weightMemSize | info.workspaceMemSize |
         info.totalMemSize) >= SIZE_LIMIT)
        return BAD_SIZE;
    const FusionRecord row = {
        {origin.thread},
        {origin.time_ns},
        {reading->text_of_hash(reading, info.opName),
         join_originals(reading, &info),
         {{(int64_t)info.inputMemsize},
          {(int64_t)info.outputMemsize},
          {(int64_t)info.weightMemSize},
          {(int64_t)info.workspaceMemSize},
          {(int64_t)info.totalMemSize}}},
    };
    reading->add_row(reading, 0, (const npuprof_cell *)&row);
    return NULL;
}

static bool open_records(npuprof_reading *reading)
{
    reading->advance(reading, NPUPROF_AFTER_ALL_SOURCES);
    return true;
}

const npuprof_reader fusion_record_reader = {
    .size = sizeof(npuprof_reader),
    .stream = "*.additional.fusion_op_info",
    NPUPROF_TABLES(record_tables),
    .open = open_records,
    .measure = measure_additional,
    .feed = feed_fusion,
};

/* The core's table of calls will not do, since a window leaves the loads out of it. */
typedef struct {
    GHashTable *begun; /* Load, by thread and model: those of which one event has come. */
} Loads;

static guint hash_load(const void *load)
{
    return (guint)(((const Load *)load)->model.integer ^ ((const Load *)load)->thread.integer);
}

static gboolean is_same_load(const void *one, const void *other)
{
    const Load *a = one, *b = other;
    return a->model.integer == b->model.integer && a->thread.integer == b->thread.integer;
}

static bool open_loads(npuprof_reading *reading)
{
    if (!reading->find_table(reading, record_tables->name))
        return false;
    reading->declare(reading, load_tables);
    ((Loads *)reading->state)->begun = g_hash_table_new_full(hash_load, is_same_load, g_free, NULL);
    return true;
}

static size_t measure_call(G_GNUC_UNUSED npuprof_reading *reading, const void *bytes,
                           size_t available)
{
    return measure_host_record(bytes, available, sizeof(struct MsprofApi));
}

/* A load is one call, or two events. The core counts this stream's damage. */
static const char *feed_call(npuprof_reading *reading, const void *bytes, size_t size)
{
    GHashTable *begun = ((Loads *)reading->state)->begun;
    struct MsprofApi call;
    memcpy(&call, bytes, size);
    if (call.level != MSPROF_REPORT_MODEL_LEVEL || call.type != MSPROF_REPORT_MODEL_LOAD_TYPE)
        return NULL;
    Load load = {.thread = {call.threadId},
                 .start_ns = {reading->unix_ns(reading, NPUPROF_CLOCK_HOST_TICKS, call.beginTime)},
                 .model = {(uint32_t)call.itemId},
                 .name = npuprof_unknown()};
    const Load *first = g_hash_table_lookup(begun, &load);
    if (call.endTime != MSPROF_EVENT_FLAG) {
        load.end_ns.integer = reading->unix_ns(reading, NPUPROF_CLOCK_HOST_TICKS, call.endTime);
    } else if (first) {
        load.end_ns.integer = MAX(load.start_ns.integer, first->start_ns.integer);
        load.start_ns.integer = MIN(load.start_ns.integer, first->start_ns.integer);
        g_hash_table_remove(begun, &load);
    } else {
        g_hash_table_add(begun, g_memdup(&load, sizeof load));
        return NULL;
    }
    reading->add_row(reading, 0, (const npuprof_cell *)&load);
    return NULL;
}

static void close_loads(npuprof_reading *reading)
{
    g_clear_pointer(&((Loads *)reading->state)->begun, g_hash_table_unref);
}

const npuprof_reader model_load_reader = {
    .size = sizeof(npuprof_reader),
    .stream = "*.api_event.data",
    .state_size = sizeof(Loads),
    .open = open_loads,
    .measure = measure_call,
    .feed = feed_call,
    .close = close_loads,
};

static const npuprof_field csv[] = {
    NPUPROF_DEVICE_FIELD,
    {"Model Name", "model_name"},
    {"Model ID", "model"},
    {"Fusion Op", "name"},
    {"Original Ops", "originals"},
    {"Memory Input(KB)", "input_bytes / 1024"},
    {"Memory Output(KB)", "output_bytes / 1024"},
    {"Memory Weight(KB)", "weight_bytes / 1024"},
    {"Memory Workspace(KB)", "workspace_bytes / 1024"},
    {"Memory Total(KB)", "total_bytes / 1024"},
};
static const npuprof_view views[] = {
    {NPUPROF_VIEW(CSV, "fused_operators", "fusion_op", csv)},
    {NPUPROF_WHOLE_TABLE(DATABASE, "fused_operators", "FUSION_OP")},
};

enum {
    RECORDS,
    NAMES,
    LOADS,
    LIST_COUNT
};

typedef struct {
    int inputs[LIST_COUNT];
    GArray *lists[LIST_COUNT]; /* Each input's rows that are not joined yet. */
    int tasks;
    size_t task_columns[2];
    GHashTable *devices; /* By model: where its tasks run. */
    bool has_all_loads;
} Join;

static bool open_join(npuprof_reading *reading)
{
    const npuprof_table *sources[] = {
        [RECORDS] = record_tables, [NAMES] = name_tables, [LOADS] = load_tables};
    if (!reading->find_table(reading, record_tables->name))
        return false;
    /* The table is declared only here, so that a capture without fusion lacks it. */
    reading->declare(reading, fused_tables);
    for (size_t i = 0; i < G_N_ELEMENTS(views); i++)
        reading->add_view(reading, &views[i]);
    Join *join = reading->state;
    for (size_t i = 0; i < LIST_COUNT; i++) {
        join->inputs[i] = reading->input(reading, sources[i]->name, (const char *[]){NULL}, NULL);
        join->lists[i] = g_array_new(FALSE, FALSE, sources[i]->column_count * sizeof(npuprof_cell));
    }
    join->tasks = reading->input(reading, "tasks", (const char *[]){"model", "device", NULL},
                                 join->task_columns);
    join->devices = g_hash_table_new(NULL, NULL);
    return true;
}

static void gather(npuprof_reading *reading)
{
    const Join *join = reading->state;
    for (size_t i = 0; i < LIST_COUNT; i++) {
        npuprof_rows rows = reading->rows(reading, join->inputs[i]);
        g_array_append_vals(join->lists[i], rows.cells, (guint)rows.count);
    }
    npuprof_rows tasks = reading->rows(reading, join->tasks);
    npuprof_cell last = npuprof_unknown();
    for (size_t i = 0; i < tasks.count; i++) {
        const npuprof_cell *task = npuprof_row_at(tasks, i);
        npuprof_cell model = task[join->task_columns[0]];
        if (!npuprof_is_known(model) || model.integer == last.integer)
            continue;
        g_hash_table_insert(join->devices, GSIZE_TO_POINTER(model.integer),
                            GSIZE_TO_POINTER(task[join->task_columns[1]].integer));
        last = model;
    }
}

static int compare_cells(npuprof_cell a, npuprof_cell b)
{
    return (a.integer > b.integer) - (a.integer < b.integer);
}

static int compare_starts(const void *one, const void *other)
{
    const Load *a = one, *b = other;
    return compare_cells(a->thread, b->thread) ?: compare_cells(a->start_ns, b->start_ns);
}

static int compare_with_span(const void *instant, const void *load)
{
    const Load *a = instant, *b = load;
    bool within = a->thread.integer == b->thread.integer &&
                  a->start_ns.integer >= b->start_ns.integer &&
                  a->start_ns.integer <= b->end_ns.integer;
    return within ? 0 : compare_starts(a, b);
}

static Load *load_around(const GArray *loads, npuprof_cell thread, npuprof_cell time_ns)
{
    const Load instant = {thread, time_ns};
    return loads->len
               ? bsearch(&instant, loads->data, loads->len, sizeof instant, compare_with_span)
               : NULL;
}

static void name_loads(const Join *join)
{
    GArray *loads = join->lists[LOADS];
    g_array_sort(loads, compare_starts);
    for (guint i = 0; i < join->lists[NAMES]->len; i++) {
        const ModelName *name = &g_array_index(join->lists[NAMES], ModelName, i);
        Load *load = load_around(loads, name->thread, name->time_ns);
        if (load)
            load->name = name->name;
    }
}

static void take(npuprof_reading *reading, int64_t until_ns)
{
    Join *join = reading->state;
    gather(reading);
    if (until_ns < NPUPROF_AFTER_ALL_SOURCES)
        return;
    if (!join->has_all_loads)
        name_loads(join);
    join->has_all_loads = true;
    for (guint i = 0; i < join->lists[RECORDS]->len; i++) {
        const FusionRecord *record = &g_array_index(join->lists[RECORDS], FusionRecord, i);
        const Load *load = load_around(join->lists[LOADS], record->thread, record->time_ns);
        FusedOperator row = {npuprof_unknown(), load ? load->model : npuprof_unknown(),
                             load ? load->name : npuprof_unknown(), record->fusion};
        void *device;
        if (g_hash_table_lookup_extended(join->devices, GSIZE_TO_POINTER(row.model.integer), NULL,
                                         &device))
            row.device.integer = (int64_t)GPOINTER_TO_SIZE(device);
        reading->add_row(reading, 0, (const npuprof_cell *)&row);
    }
    g_array_set_size(join->lists[RECORDS], 0);
}

static void close_join(npuprof_reading *reading)
{
    Join *join = reading->state;
    for (size_t i = 0; i < LIST_COUNT; i++)
        g_clear_pointer(&join->lists[i], g_array_unref);
    g_clear_pointer(&join->devices, g_hash_table_unref);
}

const npuprof_reader fusion_reader = {
    .size = sizeof(npuprof_reader),
    .state_size = sizeof(Join),
    .open = open_join,
    .take = take,
    .close = close_join,
};
