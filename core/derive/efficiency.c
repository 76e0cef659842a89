#include "derive/efficiency.h"

#include <math.h>

#include "derive/work.h"
#include "table/time.h"

typedef struct {
    const NpReading *reading;
    NpRegistry *plugins;
    NpTableId of_operators, of_collectives; /* NP_NO_TABLE once it is known not to be wanted. */
    npuprof_cell rank, shapes, counters;
    NpWorkFormulas *formulas;
} Efficiency;

static npuprof_cell real_cell(double value)
{
    return isfinite(value) ? npuprof_real(value) : npuprof_unknown();
}

/* What all cube cores of the task's device together run through in that time. NaN if unknown. */
static double cube_cycles_in(const Efficiency *efficiency, const npuprof_cell *task, double seconds)
{
    for (uint32_t d = 0; d < efficiency->reading->device_count; d++) {
        const NpDeviceInfo *device = &efficiency->reading->devices[d];
        double mhz = fmax(device->rated_mhz, (double)task[NP_TASK_MHZ].integer);
        if (device->id == task[NP_TASK_DEVICE].integer && device->cube_cores > 0 && mhz > 0)
            return device->cube_cores * mhz * 1e6 * seconds;
    }
    return NAN;
}

/*
 * Shapes give the work that was asked for, and counters also that on padding, so FLOPs come from
 * shapes where they can. Bytes come from counters, since a tensor may be read many times. An amount
 * that the device cannot have done in the time is not that of this execution: the shapes of a graph
 * may be upper bounds.
 */
static void add_operator(const Efficiency *efficiency, NpChunk *chunk, const npuprof_cell *task)
{
    int64_t ns = np_elapsed(task[NP_TASK_START_NS].integer, task[NP_TASK_END_NS].integer);
    double seconds = (double)ns / 1e9, available = cube_cycles_in(efficiency, task, seconds);
    NpWorkAmount shaped = np_work_by_shapes(efficiency->formulas, task);
    NpWorkAmount counted = np_work_by_counters(efficiency->formulas, task);
    if (shaped.cube_cycles > available)
        shaped.flops = shaped.cube_cycles = shaped.bytes = NAN;
    if (counted.cube_cycles > available)
        counted.flops = counted.cube_cycles = NAN;
    const NpWorkAmount *arithmetic = isnan(shaped.flops) ? &counted : &shaped;
    double bytes = isnan(counted.bytes) ? shaped.bytes : counted.bytes;
    /* Where the chip's rate for a type is not known, the counters may still know the cycles. */
    double cycles = isnan(shaped.cube_cycles) ? counted.cube_cycles : shaped.cube_cycles;

    npuprof_cell *row = np_chunk_add_row(chunk, efficiency->of_operators);
    row[NP_EFFICIENCY_RANK] = efficiency->rank;
    row[NP_EFFICIENCY_DEVICE] = task[NP_TASK_DEVICE];
    row[NP_EFFICIENCY_STEP] = task[NP_TASK_STEP];
    row[NP_EFFICIENCY_START_NS] = task[NP_TASK_START_NS];
    row[NP_EFFICIENCY_DURATION_NS] = npuprof_integer(ns);
    row[NP_EFFICIENCY_NAME] = task[NP_TASK_NAME];
    row[NP_EFFICIENCY_TYPE] = task[NP_TASK_TYPE];
    row[NP_EFFICIENCY_INPUT_SHAPES] = task[NP_TASK_INPUT_SHAPES];
    row[NP_EFFICIENCY_FLOPS] = real_cell(arithmetic->flops);
    row[NP_EFFICIENCY_FLOPS_PER_S] = real_cell(arithmetic->flops / seconds);
    row[NP_EFFICIENCY_PEAK_SHARE] = real_cell(cycles / available);
    row[NP_EFFICIENCY_BYTES] = real_cell(bytes);
    row[NP_EFFICIENCY_BYTES_PER_S] = real_cell(bytes / seconds);
    row[NP_EFFICIENCY_FLOPS_FROM] = row[NP_EFFICIENCY_BYTES_FROM] = npuprof_unknown();
    if (!isnan(arithmetic->flops))
        row[NP_EFFICIENCY_FLOPS_FROM] =
            arithmetic == &shaped ? efficiency->shapes : efficiency->counters;
    if (!isnan(bytes))
        row[NP_EFFICIENCY_BYTES_FROM] =
            isnan(counted.bytes) ? efficiency->shapes : efficiency->counters;
}

/* A collective that is fused with a kernel lasts as long as that computes, so it has no rate. */
static void add_collective(const Efficiency *efficiency, NpChunk *chunk,
                           const npuprof_cell *collective)
{
    int64_t ns = np_elapsed(collective[NP_COLLECTIVE_START_NS].integer,
                            collective[NP_COLLECTIVE_END_NS].integer);
    double seconds = collective[NP_COLLECTIVE_IS_FUSED].integer ? NAN : (double)ns / 1e9;
    NpWorkAmount amount = np_work_of_collective(efficiency->formulas, collective);
    npuprof_cell *row = np_chunk_add_row(chunk, efficiency->of_collectives);
    row[NP_BANDWIDTH_RANK] = efficiency->rank;
    row[NP_BANDWIDTH_DEVICE] = collective[NP_COLLECTIVE_DEVICE];
    row[NP_BANDWIDTH_STEP] = collective[NP_COLLECTIVE_STEP];
    row[NP_BANDWIDTH_START_NS] = collective[NP_COLLECTIVE_START_NS];
    row[NP_BANDWIDTH_DURATION_NS] = npuprof_integer(ns);
    row[NP_BANDWIDTH_NAME] = collective[NP_COLLECTIVE_NAME];
    row[NP_BANDWIDTH_TYPE] = collective[NP_COLLECTIVE_TYPE];
    row[NP_BANDWIDTH_GROUP_SIZE] = collective[NP_COLLECTIVE_GROUP_SIZE];
    row[NP_BANDWIDTH_WAIT_NS] = collective[NP_COLLECTIVE_WAIT_NS];
    row[NP_BANDWIDTH_BYTES] = real_cell(amount.bytes);
    row[NP_BANDWIDTH_BYTES_PER_S] = real_cell(amount.bytes / seconds);
    row[NP_BANDWIDTH_BUS_BYTES_PER_S] = real_cell(amount.bus_bytes / seconds);
}

static void derive(void *self, NpChunk *chunk)
{
    const Efficiency *efficiency = self;
    npuprof_rows tasks = np_chunk_rows(chunk, NP_TABLE_TASKS);
    for (size_t i = 0; efficiency->of_operators != NP_NO_TABLE && i < tasks.count; i++) {
        if (npuprof_row_at(tasks, i)[NP_TASK_FLAGS].integer & NP_TASK_OPERATOR)
            add_operator(efficiency, chunk, npuprof_row_at(tasks, i));
    }
    npuprof_rows collectives = np_chunk_rows(chunk, NP_TABLE_COLLECTIVES);
    for (size_t i = 0; efficiency->of_collectives != NP_NO_TABLE && i < collectives.count; i++)
        add_collective(efficiency, chunk, npuprof_row_at(collectives, i));
}

static bool want_source(NpPipeline *pipeline, NpTableId *table, NpTableId source)
{
    if (np_pipeline_wants(pipeline, *table))
        np_pipeline_want(pipeline, source);
    else
        *table = NP_NO_TABLE;
    return *table != NP_NO_TABLE;
}

static bool start(void *self, NpPipeline *pipeline)
{
    Efficiency *efficiency = self;
    bool of_operators = want_source(pipeline, &efficiency->of_operators, NP_TABLE_TASKS);
    if (!want_source(pipeline, &efficiency->of_collectives, NP_TABLE_COLLECTIVES) && !of_operators)
        return false;
    efficiency->formulas = np_work_formulas_new(pipeline, efficiency->reading, efficiency->plugins);
    if (of_operators)
        np_work_formulas_want_counters(efficiency->formulas, pipeline);
    return true;
}

static void free_efficiency(void *self)
{
    g_clear_pointer(&((Efficiency *)self)->formulas, np_work_formulas_free);
    g_free(self);
}

void np_pipeline_add_efficiency(NpPipeline *pipeline, const NpReading *reading, NpRegistry *plugins)
{
    static const npuprof_column of_operators[] = {NP_EFFICIENCY_COLUMNS(NP_COLUMN_DECLARATION)};
    static const npuprof_column of_collectives[] = {NP_BANDWIDTH_COLUMNS(NP_COLUMN_DECLARATION)};
    static const npuprof_table operators = {NPUPROF_TABLE(NP_EFFICIENCY_TABLE, of_operators)};
    static const npuprof_table collectives = {NPUPROF_TABLE(NP_BANDWIDTH_TABLE, of_collectives)};
    static const NpNodeOps ops = {.start = start, .derive = derive, .free = free_efficiency};
    NpNames *names = np_pipeline_names(pipeline);
    Efficiency *efficiency = g_new0(Efficiency, 1);
    efficiency->reading = reading;
    efficiency->plugins = plugins;
    efficiency->of_operators = np_pipeline_declare(pipeline, &operators);
    efficiency->of_collectives = np_pipeline_declare(pipeline, &collectives);
    efficiency->rank =
        reading->capture->rank < 0 ? npuprof_unknown() : npuprof_integer(reading->capture->rank);
    efficiency->shapes = np_name_cell(np_names_add(names, "shapes"));
    efficiency->counters = np_name_cell(np_names_add(names, "counters"));
    np_pipeline_add(pipeline, &ops, efficiency);
}
