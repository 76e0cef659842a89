/*
 * The memory that the compiler has planned for each node of a static graph.
 *
 * Layout: analysis/msparser/add_info/static_op_mem_bean.py in Ascend/msprof.
 */
#include "readers.h"

/* GE's mark for memory that lasts to the graph's end. The vendor's tools show it as UINT32_MAX. */
#define TO_THE_END (UINT32_MAX - 1)

static const char *feed(npuprof_reading *reading, const void *bytes, G_GNUC_UNUSED size_t size)
{
    struct MsprofStaticOpMem plan;
    RecordOrigin origin;
    /* The record's time goes unused, since a plan holds for every run of its graph. */
    read_additional(reading, bytes, &origin, &plan, sizeof plan);
    if (plan.size < 0 || plan.size >= SIZE_LIMIT)
        return BAD_SIZE;
    const npuprof_cell cells[] = {
        reading->text_of_hash(reading, plan.opName),
        reading->text_of_hash(reading, plan.dynOpName),
        npuprof_integer(plan.graphId),
        npuprof_integer((int64_t)plan.lifeStart),
        npuprof_integer(plan.lifeEnd == TO_THE_END ? UINT32_MAX : (int64_t)plan.lifeEnd),
        npuprof_integer(plan.size),
    };
    reading->add_row(reading, 0, cells);
    return NULL;
}

static const npuprof_column columns[] = {
    NPUPROF_COLUMN("name", TEXT, NONE, NAME),   /* Unknown in the row of a graph's total. */
    NPUPROF_COLUMN("parent", TEXT, NONE, NONE), /* The dynamic graph's node that holds this one. */
    NPUPROF_COLUMN("graph", INTEGER, NONE, NONE),
    NPUPROF_COLUMN("first_node", UNSIGNED, NONE, NONE),
    NPUPROF_COLUMN("last_node", UNSIGNED, NONE, NONE),
    NPUPROF_COLUMN("bytes", INTEGER, BYTES, NONE),
};
static const npuprof_table tables[] = {{NPUPROF_TABLE("static_memory", columns)}};

static const npuprof_field csv[] = {
    {"Device_id", "'host'"},
    {"Op Name", "name | 'TOTAL'"},
    {"Model Name", "parent | '0'"},
    {"Graph ID", "graph"},
    {"Node Index Start", "first_node"},
    {"Node Index End", "last_node"},
    {"Size(KB)", "bytes / 1024", .zeros = NPUPROF_ZEROS_NONE},
};
static const npuprof_view views[] = {
    {NPUPROF_VIEW(CSV, "static_memory", "static_op_mem", csv)},
    {NPUPROF_WHOLE_TABLE(DATABASE, "static_memory", "STATIC_OP_MEM")},
};

const npuprof_reader static_memory_reader = {
    .size = sizeof(npuprof_reader),
    .stream = "*.additional.static_op_mem",
    NPUPROF_TABLES(tables),
    NPUPROF_VIEWS(views),
    .measure = measure_additional,
    .feed = feed,
};
