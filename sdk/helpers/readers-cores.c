/*
 * The cores' counters when they are read at a fixed rate. A sample counts since the one before.
 *
 * Layout: analysis/profiling_bean/struct_info/aicore_sample.py in Ascend/msprof.
 */
#include "readers.h"

enum {
    SAMPLES,
    AVERAGES,
    SUMMARY_VALUES
};

enum {
    MAX_CORES = 256,
    MAX_METRICS = 48,
    METRICS_AT = 2, /* Where the metrics begin in a summary's row, after the device and the core. */
};

typedef struct {
    bool seen;       /* It has a sample in the window. */
    int64_t last_ns; /* 0 where no sample came just before. */
    uint64_t round;  /* One more than the last round in which this core had a sample. */
    uint64_t cycles;
    uint64_t counters[NPUPROF_MAX_COUNTERS];
} Core;

typedef struct {
    size_t slots;
    npuprof_clock clock;
    unsigned first_vector_core;
    npuprof_cell core_types[NPUPROF_SIDE_COUNT];
    double rated_mhz[NPUPROF_SIDE_COUNT];
    int summaries[NPUPROF_SIDE_COUNT]; /* Tables, or NPUPROF_NO_TABLE. */
    uint64_t interval_ns;

    /* A round has one sample of each cube core, which need not all have the same time. */
    uint64_t round;
    int64_t round_ns;
    Mean round_utilization;

    Core cores[MAX_CORES];
} Cores;

static const npuprof_field summary_csv[] = {
    NPUPROF_DEVICE_FIELD,
    {"Core ID", "'Core{core}' if core? | 'Average'"},
    {"", "*"},
};
static const npuprof_view summary_views[NPUPROF_SIDE_COUNT] = {
    {NPUPROF_VIEW(CSV, "cube_core_summary", "ai_core_utilization", summary_csv)},
    {NPUPROF_VIEW(CSV, "vector_core_summary", "ai_vector_core_utilization", summary_csv)},
};

/* Declares a summary table, whose columns are the metrics of the group that was collected. */
static int declare_summary(npuprof_reading *reading, npuprof_side side)
{
    const uint64_t counters[NPUPROF_MAX_COUNTERS] = {0};
    npuprof_core_metric metrics[MAX_METRICS];
    size_t count = reading->core_metrics(reading, side, 0, counters, metrics, MAX_METRICS);
    if (!count)
        return NPUPROF_NO_TABLE;
    npuprof_column columns[METRICS_AT + MAX_METRICS] = {
        NPUPROF_DEVICE_COLUMN, NPUPROF_COLUMN("core", INTEGER, NONE, LANE)};
    for (size_t i = 0; i < count; i++)
        columns[METRICS_AT + i] = metrics[i].column;
    npuprof_table table = {NPUPROF_TABLE(summary_views[side].table, columns)};
    table.column_count = METRICS_AT + count;
    int declared = reading->declare(reading, &table);
    if (declared != NPUPROF_NO_TABLE)
        reading->add_view(reading, &summary_views[side]);
    return declared;
}

static double number_or_nan(const char *text)
{
    uint64_t value;
    return text && npuprof_read_numbers(&text, &value, 1) ? (double)value : NAN;
}

/* The cores that are numbered below `first_vector_core` are cube cores. */
static bool open_cores(npuprof_reading *reading, const char *mode_key, unsigned first_vector_core)
{
    const char *mode = reading->metadata(reading, mode_key);
    if (!mode || strcmp(mode, "sample-based") != 0)
        return false;
    const char *clock = reading->manifest(reading, "core_samples", "clock");
    Cores *cores = reading->state;
    cores->slots = npuprof_plugin_descriptor.decoder->traits->counter_slots;
    cores->clock = clock && strcmp(clock, "ticks") == 0 ? NPUPROF_CLOCK_DEVICE_TICKS
                                                        : NPUPROF_CLOCK_DEVICE_MONOTONIC;
    cores->first_vector_core = first_vector_core;
    for (npuprof_side side = 0; side < NPUPROF_SIDE_COUNT; side++) {
        bool is_cube = side == NPUPROF_SIDE_CUBE;
        bool exists = is_cube ? first_vector_core > 0 : first_vector_core < MAX_CORES;
        cores->core_types[side] = npuprof_text(reading, is_cube ? "AIC" : "AIV");
        cores->rated_mhz[side] =
            number_or_nan(reading->metadata(reading, is_cube ? "aic_frequency" : "aiv_frequency"));
        cores->summaries[side] = exists ? declare_summary(reading, side) : NPUPROF_NO_TABLE;
    }
    /* A mode, the counters, the cycles, the time, and a word with the core. */
    reading->set_record_size(reading, 8 * (cores->slots + 4));
    return true;
}

static bool open_mixed_cores(npuprof_reading *reading)
{
    double first = number_or_nan(reading->manifest(reading, "core_samples", "first_vector_core"));
    return open_cores(reading, "ai_core_profiling_mode",
                      first < MAX_CORES ? (unsigned)first : MAX_CORES);
}

static bool open_cube_cores(npuprof_reading *reading)
{
    return open_cores(reading, "ai_core_profiling_mode", MAX_CORES);
}

static bool open_vector_cores(npuprof_reading *reading)
{
    return open_cores(reading, "aiv_profiling_mode", 0);
}

static npuprof_side side_of(const Cores *cores, unsigned core)
{
    return core < cores->first_vector_core ? NPUPROF_SIDE_CUBE : NPUPROF_SIDE_VECTOR;
}

static int64_t core_sample_time(npuprof_reading *reading, const void *record)
{
    const Cores *cores = reading->state;
    return reading->unix_ns(reading, cores->clock, npuprof_u64(record, 8 * (cores->slots + 2)));
}

static void end_round(npuprof_reading *reading)
{
    Cores *cores = reading->state;
    const npuprof_cell cells[] = {npuprof_integer(cores->round_ns), reading->device,
                                  npuprof_real(mean_of(cores->round_utilization))};
    if (cores->round_utilization.count)
        reading->add_row(reading, AVERAGES, cells);
    cores->round_utilization = (Mean){0};
    cores->round++;
}

static void add_to_round(npuprof_reading *reading, Core *core, int64_t ns, double utilization)
{
    Cores *cores = reading->state;
    if (core->round == cores->round + 1)
        end_round(reading);
    core->round = cores->round + 1;
    cores->round_ns = ns;
    mean_add(&cores->round_utilization, utilization);
}

static const char *feed_core_sample(npuprof_reading *reading, const void *record, size_t size)
{
    Cores *cores = reading->state;
    if (npuprof_u8(record, 0) == 0) /* A record without a mode is padding. */
        return NULL;
    if (npuprof_u8(record, size - 8) > cores->slots)
        return "a core's sample has an impossible number of counters";
    unsigned id = npuprof_u8(record, size - 7);
    Core *core = &cores->cores[id];
    npuprof_side side = side_of(cores, id);
    int64_t ns = core_sample_time(reading, record);
    uint64_t cycles = npuprof_u64(record, 8 * (cores->slots + 1));
    double seconds = npuprof_sample_seconds(reading, &cores->interval_ns, core->last_ns, ns);
    double utilization = 100 * (double)cycles / (cores->rated_mhz[side] * 1e6 * seconds);
    core->last_ns = ns;
    if (side == NPUPROF_SIDE_CUBE)
        add_to_round(reading, core, ns, utilization);
    const npuprof_cell cells[] = {
        npuprof_integer(ns),
        reading->device,
        npuprof_integer(id),
        cores->core_types[side],
        npuprof_integer((int64_t)cycles),
        npuprof_real(cores->rated_mhz[side]),
        npuprof_real(utilization),
    };
    reading->add_row(reading, SAMPLES, cells);
    if (!npuprof_keeps_time(reading, ns))
        return NULL;
    core->seen = true;
    core->cycles += cycles;
    for (size_t slot = 0; slot < cores->slots; slot++)
        core->counters[slot] += npuprof_u64(record, 8 * (slot + 1));
    return NULL;
}

static void forget_core_samples(npuprof_reading *reading)
{
    end_round(reading);
    for (size_t id = 0; id < MAX_CORES; id++)
        ((Cores *)reading->state)->cores[id].last_ns = 0;
}

/* The average is of the rows as they are printed, so that a reader can check it. */
static double as_printed(double value)
{
    double half = value < 0 ? -.5 : .5;
    return value > -1e12 && value < 1e12 ? (double)(int64_t)(value * 1e3 + half) / 1e3 : value;
}

/* Adds a core to a made-up one, whose ratios are then the means of the cores' printed ratios. */
static void add_to_mean_core(Core *mean, const Core *core)
{
    const uint64_t thousandths = 1000;
    mean->cycles += thousandths;
    for (size_t slot = 0; core->cycles && slot < NPUPROF_MAX_COUNTERS; slot++) {
        double ratio = (double)core->counters[slot] / (double)core->cycles;
        mean->counters[slot] += ratio < 1e12 ? (uint64_t)(ratio * 1e3 + .5) : 0;
    }
}

static void add_summary_value(npuprof_reading *reading, unsigned core, const char *metric,
                              double value)
{
    const Cores *cores = reading->state;
    const npuprof_cell cells[] = {reading->device, npuprof_integer(core),
                                  cores->core_types[side_of(cores, core)],
                                  npuprof_text(reading, metric), npuprof_real(value)};
    reading->add_row(reading, SUMMARY_VALUES, cells);
}

static void add_summary(npuprof_reading *reading, npuprof_side side)
{
    const Cores *cores = reading->state;
    npuprof_cell row[METRICS_AT + MAX_METRICS] = {reading->device};
    npuprof_core_metric metrics[MAX_METRICS];
    Mean averages[MAX_METRICS] = {{0}};
    Core mean = {0};
    for (unsigned id = 0; id < MAX_CORES; id++) {
        const Core *core = &cores->cores[id];
        if (!core->seen || side_of(cores, id) != side)
            continue;
        size_t count = reading->core_metrics(reading, side, core->cycles, core->counters, metrics,
                                             MAX_METRICS);
        double busy_ns = 1e3 * (double)core->cycles / cores->rated_mhz[side];
        add_summary_value(reading, id, "total_time", busy_ns);
        row[1] = npuprof_integer(id);
        for (size_t i = 0; i < count; i++) {
            row[METRICS_AT + i] = npuprof_real(metrics[i].value);
            mean_add(&averages[i], as_printed(metrics[i].value));
            add_summary_value(reading, id, metrics[i].column.key, metrics[i].value);
        }
        reading->add_row(reading, cores->summaries[side], row);
        add_to_mean_core(&mean, core);
    }
    size_t count =
        reading->core_metrics(reading, side, mean.cycles, mean.counters, metrics, MAX_METRICS);
    row[1] = npuprof_unknown();
    for (size_t i = 0; i < count; i++)
        row[METRICS_AT + i] =
            npuprof_real(metrics[i].of_ratios ? metrics[i].value : mean_of(averages[i]));
    if (mean.cycles)
        reading->add_row(reading, cores->summaries[side], row);
}

static void finish_cores(npuprof_reading *reading)
{
    end_round(reading);
    for (npuprof_side side = 0; side < NPUPROF_SIDE_COUNT; side++)
        if (((const Cores *)reading->state)->summaries[side] != NPUPROF_NO_TABLE)
            add_summary(reading, side);
}

#define CORE_COLUMNS                                                                               \
    NPUPROF_DEVICE_COLUMN, NPUPROF_COLUMN("core", INTEGER, NONE, LANE),                            \
        NPUPROF_COLUMN("core_type", TEXT, NONE, NONE)
#define UTILIZATION_COLUMN NPUPROF_COLUMN("utilization", REAL, PERCENT, MEASURE)
#define UTILIZATION_COUNTER(table, name)                                                           \
    NPUPROF_DEVICE_COUNTER(table, name, utilization_series, "AI Core Utilization",                 \
                           LAYER_CORE_UTILIZATION)

static const npuprof_column sample_columns[] = {
    NPUPROF_TIME_COLUMN, CORE_COLUMNS, NPUPROF_COLUMN("cycles", UNSIGNED, COUNT, NONE),
    NPUPROF_COLUMN("rated_mhz", REAL, MHZ, NONE), UTILIZATION_COLUMN};
static const npuprof_column average_columns[] = {NPUPROF_TIME_COLUMN, NPUPROF_DEVICE_COLUMN,
                                                 UTILIZATION_COLUMN};
static const npuprof_column value_columns[] = {CORE_COLUMNS,
                                               NPUPROF_COLUMN("metric", TEXT, NONE, NAME),
                                               NPUPROF_COLUMN("value", REAL, NONE, NONE)};
static const npuprof_table tables[] = {
    [SAMPLES] = {NPUPROF_TABLE("core_samples", sample_columns)},
    [AVERAGES] = {NPUPROF_TABLE("cube_core_averages", average_columns)},
    [SUMMARY_VALUES] = {NPUPROF_TABLE("core_metrics", value_columns)},
};

static const npuprof_field timeline_database[] = {
    DEVICE_AND_TIME_FIELDS,           {"totalCycle INTEGER", "cycles"},
    {"usage NUMERIC", "utilization"}, {"freq NUMERIC", "rated_mhz"},
    {"coreId INTEGER", "core"},       {"coreType INTEGER", "core_type", NPUPROF_STYLE_STRING_ID},
};
static const npuprof_field summary_database[] = {
    {"deviceId INTEGER", "device"},
    {"metric INTEGER", "metric", NPUPROF_STYLE_STRING_ID},
    {"value NUMERIC", "value"},
    {"coreId INTEGER", "core"},
    {"coreType INTEGER", "core_type", NPUPROF_STYLE_STRING_ID},
};
static const npuprof_field utilization_series[] = {{"Utilization(%)", "utilization"}};
static const npuprof_view views[] = {
    {NPUPROF_VIEW(DATABASE, "core_samples", "SAMPLE_PMU_TIMELINE", timeline_database)},
    {NPUPROF_VIEW(DATABASE, "core_metrics", "SAMPLE_PMU_SUMMARY", summary_database)},
    {UTILIZATION_COUNTER("core_samples", "'Core {core}'"), .where = "core_type='AIC'"},
    {UTILIZATION_COUNTER("cube_core_averages", "'Average'")},
};

#define CORE_READER                                                                                \
    .size = sizeof(npuprof_reader), .state_size = sizeof(Cores), NPUPROF_TABLES(tables),           \
    NPUPROF_VIEWS(views), .feed = feed_core_sample, .gap = forget_core_samples,                    \
    .finish = finish_cores, .time_of = core_sample_time

const npuprof_reader npuprof_core_sample_reader = {CORE_READER, .stream = "ffts_profile.data",
                                                   .open = open_mixed_cores};
const npuprof_reader npuprof_cube_sample_reader = {CORE_READER, .stream = "aicore.data",
                                                   .open = open_cube_cores};
const npuprof_reader npuprof_vector_sample_reader = {CORE_READER, .stream = "aiVectorCore.data",
                                                     .open = open_vector_cores};
