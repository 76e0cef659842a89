#include "plugin/columns.h"

#include "config/manifest.h"

#include <math.h>
#include <string.h>

#define BITS_PER_GIGABYTE 0x1p33

const NpColumnKeys np_column_keys[NPUPROF_SIDE_COUNT] = {
    {"ai_core_metrics", "ai_core_profiling_events"},
    {"aiv_metrics", "aiv_profiling_events"},
};

typedef enum {
    SOURCE_CORE_TIME,
    SOURCE_CYCLES,
    SOURCE_SUM,
    SOURCE_RATIO,
    SOURCE_PIPE_TIME,
    SOURCE_BANDWIDTH,
    SOURCE_QUOTIENT,
    SOURCE_MEMORY_BOUND, /* Its slots are the columns of three pipes' ratios. */
    SOURCE_CUBE_UTILIZATION,
    SOURCE_SHARED_CORE_UTILIZATION, /* The same; 0 when the cube pipe of the three was idle. */
    SOURCE_UNKNOWN,
} Source;

enum {
    PIPE_TRANSFER,
    PIPE_CUBE,
    PIPE_VECTOR,
    PIPE_COUNT
};

/* A metric with its events replaced by the slots that hold them. */
typedef struct {
    Source source;
    unsigned term_count;
    unsigned slots[NPUPROF_MAX_TERMS];
    double factors[NPUPROF_MAX_TERMS];
    unsigned divisor_slot;
} Recipe;

typedef struct {
    uint32_t events[NPUPROF_MAX_COUNTERS];
    int count;
} EventList;

struct NpColumns {
    NpColumn list[NP_MAX_COLUMNS];
    Recipe recipes[NP_MAX_COLUMNS];
    size_t count;
    GStringChunk *names;
    const npuprof_metrics *metrics;
    bool two_core_kinds;
    uint32_t cores[NPUPROF_SIDE_COUNT];
    double rated_mhz;
    double counter_mhz;

    /* Each side's columns end here, and the rest use both. Most kernels leave one side idle. */
    size_t side_ends[NPUPROF_SIDE_COUNT];
    double idle_values[NP_MAX_COLUMNS];
};

/* The column that each formula gives. A pipe's time comes before it. */
static const struct {
    Source source;
    NpColumnUnit unit;
    const char *suffix;
    const char *unit_text;
} formulas[] = {
    [NPUPROF_FORMULA_COUNT] = {SOURCE_SUM, NP_COLUMN_COUNT, "", ""},
    [NPUPROF_FORMULA_KILOBYTES] = {SOURCE_SUM, NP_COLUMN_NUMBER, "", "(KB)"},
    [NPUPROF_FORMULA_RATIO] = {SOURCE_RATIO, NP_COLUMN_NUMBER, "", ""},
    [NPUPROF_FORMULA_PIPE] = {SOURCE_RATIO, NP_COLUMN_NUMBER, "_ratio", ""},
    [NPUPROF_FORMULA_BANDWIDTH] = {SOURCE_BANDWIDTH, NP_COLUMN_NUMBER, "", "(GB/s)"},
    [NPUPROF_FORMULA_QUOTIENT] = {SOURCE_QUOTIENT, NP_COLUMN_NUMBER, "", ""},
};

static const char *side_name(NpColumns *columns, npuprof_side side, const char *name,
                             const char *suffix, const char *unit_text)
{
    const char *prefix = side == NPUPROF_SIDE_CUBE ? "aic_" : "aiv_";
    g_autofree char *text =
        g_strconcat(columns->two_core_kinds ? prefix : "", name, suffix, unit_text, NULL);
    return g_string_chunk_insert(columns->names, text);
}

static void add(NpColumns *columns, NpColumn column, Recipe recipe)
{
    if (columns->count == NP_MAX_COLUMNS)
        return;
    columns->list[columns->count] = column;
    columns->recipes[columns->count++] = recipe;
}

static bool find_slot(const EventList *list, uint32_t event, unsigned *slot)
{
    for (*slot = 0; (int)*slot < list->count; ++*slot)
        if (list->events[*slot] == event)
            return true;
    return false;
}

/* A metric without terms, or whose events were not all collected, is unknown. */
static Recipe bind_slots(const npuprof_metric *metric, const EventList *list)
{
    const Recipe unknown = {.source = SOURCE_UNKNOWN};
    Recipe recipe = {.source = formulas[metric->formula].source};
    for (unsigned i = 0; i < NPUPROF_MAX_TERMS && metric->terms[i].factor != 0; i++) {
        if (!find_slot(list, metric->terms[i].event, &recipe.slots[i]))
            return unknown;
        recipe.factors[recipe.term_count++] = metric->terms[i].factor;
    }
    if (recipe.source == SOURCE_QUOTIENT && !find_slot(list, metric->divisor, &recipe.divisor_slot))
        return unknown;
    return recipe.term_count ? recipe : unknown;
}

static npuprof_pipe describe_pipe(NpColumns *columns, npuprof_side side,
                                  const npuprof_metric *metric)
{
    static const char *const places[] = {" on a cube core", " on a vector core"};
    npuprof_pipe pipe = {NULL};
    if (metric->formula != NPUPROF_FORMULA_PIPE)
        return pipe;
    pipe.name = side_name(columns, side, metric->name, "", "");
    for (const npuprof_pipe *known = columns->metrics->pipes; known && known->name; known++) {
        if (!g_str_equal(known->name, metric->name))
            continue;
        g_autofree char *work =
            g_strconcat(known->work, columns->two_core_kinds ? places[side] : "", NULL);
        pipe.role = known->role;
        pipe.work = work ? g_string_chunk_insert(columns->names, work) : NULL;
    }
    return pipe;
}

static void add_metric(NpColumns *columns, npuprof_side side, const npuprof_metric *metric,
                       Recipe recipe)
{
    const char *name = metric->name;
    bool shown =
        !columns->two_core_kinds ||
        metric->shown != (side == NPUPROF_SIDE_CUBE ? NPUPROF_SHOWN_VECTOR : NPUPROF_SHOWN_CUBE);
    bool unmeasured = np_patterns_match(columns->metrics->unmeasured, name);
    if (unmeasured)
        recipe.source = SOURCE_UNKNOWN;
    if (metric->formula == NPUPROF_FORMULA_PIPE) {
        Recipe time = recipe;
        if (time.source != SOURCE_UNKNOWN)
            time.source = SOURCE_PIPE_TIME;
        add(columns,
            (NpColumn){shown ? side_name(columns, side, name, "_time", "(us)") : NULL,
                       side_name(columns, side, name, "_time", ""), NP_COLUMN_TIME, side,
                       unmeasured},
            time);
    }
    const char *suffix = formulas[metric->formula].suffix;
    const char *unit_text = formulas[metric->formula].unit_text;
    add(columns,
        (NpColumn){shown ? side_name(columns, side, name, suffix, unit_text) : NULL,
                   side_name(columns, side, name, suffix, ""), formulas[metric->formula].unit, side,
                   unmeasured, describe_pipe(columns, side, metric)},
        recipe);
}

static void add_group(NpColumns *columns, npuprof_side side, const npuprof_metric_group *group,
                      const EventList *list)
{
    for (const npuprof_metric *metric = group->metrics; metric->name; metric++) {
        if (metric->formula >= G_N_ELEMENTS(formulas))
            continue;
        Recipe recipe = bind_slots(metric, list);
        for (; g_strcmp0(metric[1].name, metric->name) == 0; metric++)
            if (recipe.source == SOURCE_UNKNOWN && metric[1].formula == metric->formula)
                recipe = bind_slots(&metric[1], list);
        add_metric(columns, side, metric, recipe);
    }
}

static void add_plain_counts(NpColumns *columns, npuprof_side side, const EventList *list)
{
    for (int slot = 0; slot < list->count; slot++) {
        g_autofree char *name = g_strdup_printf("r%x", list->events[slot]);
        add_metric(columns, side, &(npuprof_metric){.name = name},
                   (Recipe){SOURCE_SUM, 1, {slot}, {1}});
    }
}

static void add_totals(NpColumns *columns, npuprof_side side)
{
    const char *cycles = side_name(columns, side, "total_cycles", "", "");
    add(columns,
        (NpColumn){side == NPUPROF_SIDE_CUBE ? "aicore_time(us)" : "aiv_time(us)",
                   side_name(columns, side, "total_time", "", ""), NP_COLUMN_TIME, side},
        (Recipe){.source = SOURCE_CORE_TIME});
    add(columns, (NpColumn){cycles, cycles, NP_COLUMN_COUNT, side},
        (Recipe){.source = SOURCE_CYCLES});
}

static bool find_pipe_ratio(NpColumns *columns, const char *pipe, unsigned *index)
{
    g_autofree char *name = g_strconcat(pipe ? pipe : "", "_ratio", NULL);
    for (*index = 0; *index < columns->count; ++*index)
        if (g_strcmp0(columns->list[*index].name, name) == 0)
            return true;
    return false;
}

static void add_verdicts(NpColumns *columns, const npuprof_metric_group *group)
{
    Recipe pipes = {.source = SOURCE_MEMORY_BOUND};
    NpColumn bound = {"memory_bound", NULL, NP_COLUMN_NUMBER, NPUPROF_SIDE_CUBE};
    bool has_pipes = !columns->two_core_kinds;
    for (size_t i = 0; has_pipes && i < PIPE_COUNT; i++) {
        has_pipes = find_pipe_ratio(columns, group->memory_bound[i], &pipes.slots[i]);
        bound.unmeasured |= has_pipes && columns->list[pipes.slots[i]].unmeasured;
    }
    if (has_pipes)
        add(columns, bound, pipes);
    pipes.source = has_pipes ? SOURCE_SHARED_CORE_UTILIZATION : SOURCE_CUBE_UTILIZATION;
    if (group->cube_utilization)
        add(columns, (NpColumn){"cube_utilization(%)", NULL, NP_COLUMN_PERCENT, NPUPROF_SIDE_CUBE},
            pipes);
}

static const npuprof_metric_group *find_group(const npuprof_metrics *metrics, const char *name)
{
    for (const npuprof_metric_group *group = metrics->groups; name && group->name; group++)
        if (g_ascii_strcasecmp(group->name, name) == 0)
            return group;
    return NULL;
}

static void evaluate(const NpColumns *columns, size_t first, size_t end, const NpSideCounters *ran,
                     int64_t task_duration_ns, double *values);

NpColumns *np_columns_new(const NpPlugin *plugin, const NpColumnSetup *setup)
{
    const npuprof_metrics *metrics = np_plugin_metrics(plugin);
    if (!metrics)
        return NULL;
    const npuprof_traits *traits = np_plugin_decoder(plugin)->traits;
    g_autoptr(NpColumns) columns = g_new0(NpColumns, 1);
    columns->names = g_string_chunk_new(1024);
    columns->two_core_kinds = traits->two_core_kinds && !setup->one_core;
    columns->metrics = metrics;
    columns->rated_mhz = setup->rated_mhz;
    columns->counter_mhz = setup->counter_mhz;
    memcpy(columns->cores, setup->cores, sizeof columns->cores);

    const npuprof_metric_group *groups[NPUPROF_SIDE_COUNT] = {NULL};
    for (int side = 0; side < (columns->two_core_kinds ? NPUPROF_SIDE_COUNT : 1); side++) {
        EventList list;
        list.count = npuprof_parse_events(setup->events[side] ? setup->events[side] : "",
                                          list.events, traits->counter_slots);
        if (list.count < 0)
            continue;
        if (!setup->one_core)
            add_totals(columns, side);
        groups[side] = find_group(metrics, setup->group[side]);
        if (groups[side])
            add_group(columns, side, groups[side], &list);
        else
            add_plain_counts(columns, side, &list);
        for (int later = side; later < NPUPROF_SIDE_COUNT; later++)
            columns->side_ends[later] = columns->count;
    }
    evaluate(columns, 0, columns->count, &(NpSideCounters){0}, 0, columns->idle_values);
    if (groups[NPUPROF_SIDE_CUBE])
        add_verdicts(columns, groups[NPUPROF_SIDE_CUBE]);
    return columns->count ? g_steal_pointer(&columns) : NULL;
}

void np_columns_free(NpColumns *columns)
{
    if (!columns)
        return;
    g_string_chunk_free(columns->names);
    g_free(columns);
}

const NpColumn *np_columns_list(const NpColumns *columns, size_t *count)
{
    *count = columns->count;
    return columns->list;
}

static double known_quotient(double dividend, double divisor)
{
    return divisor > 0 ? dividend / divisor : NAN;
}

/* Cycles are summed over the blocks, which run in waves of as many as there are cores. */
static double core_time_ns(const NpColumns *columns, npuprof_side side, const NpSideCounters *ran)
{
    if (columns->metrics->core_time_from_ticks)
        return ran->ticks ? known_quotient(ran->ticks * 1e3, columns->counter_mhz) : 0;
    if (!ran->cycles)
        return 0;
    uint64_t cores = columns->cores[side];
    if (!cores)
        return NAN;
    uint64_t waves = (ran->blocks + cores - 1) / cores;
    double mhz = ran->mhz ? ran->mhz : columns->rated_mhz;
    return known_quotient(ran->cycles * 1e3 * waves, mhz * ran->blocks);
}

static double rounded_ratio(double ratio)
{
    return round(ratio * 1e3) / 1e3;
}

/* From the ratios as they are printed, so that a reader can check it. */
static double memory_bound(const Recipe *recipe, const double *values)
{
    double transfer = rounded_ratio(values[recipe->slots[PIPE_TRANSFER]]);
    double cube = rounded_ratio(values[recipe->slots[PIPE_CUBE]]);
    double vector = rounded_ratio(values[recipe->slots[PIPE_VECTOR]]);
    if (isnan(transfer + cube + vector))
        return NAN;
    return cube > 0 || vector > 0 ? transfer / MAX(cube, vector) : 0;
}

/* In percent of the cycles that all cube cores had during the task. */
static double utilization(const NpColumns *columns, const NpSideCounters *ran, int64_t duration_ns)
{
    double available = columns->rated_mhz / 1e3 * columns->cores[NPUPROF_SIDE_CUBE] * duration_ns;
    return known_quotient(100.0 * ran->cycles, available);
}

/* Fills the values of some columns of one side. */
static void evaluate(const NpColumns *columns, size_t first, size_t end, const NpSideCounters *ran,
                     int64_t task_duration_ns, double *values)
{
    const double cycles = ran->cycles;
    double time_ns = 0; /* A side's first column. */
    for (size_t i = first; i < end; i++) {
        const Recipe *recipe = &columns->recipes[i];
        npuprof_side side = columns->list[i].side;
        double sum = 0;
        for (unsigned term = 0; term < recipe->term_count; term++)
            sum += recipe->factors[term] * ran->values[recipe->slots[term]];
        double ratio = cycles > 0 ? sum / cycles : 0;

        switch (recipe->source) {
        case SOURCE_CORE_TIME:
            values[i] = time_ns = core_time_ns(columns, side, ran);
            break;
        case SOURCE_CYCLES:
            values[i] = cycles;
            break;
        case SOURCE_SUM:
            values[i] = sum;
            break;
        case SOURCE_RATIO:
            values[i] = ratio;
            break;
        case SOURCE_PIPE_TIME:
            values[i] = ratio * time_ns;
            break;
        case SOURCE_BANDWIDTH:
            values[i] =
                columns->rated_mhz > 0 ? ratio * columns->rated_mhz * 1e6 / BITS_PER_GIGABYTE : NAN;
            break;
        case SOURCE_QUOTIENT:
            values[i] =
                ran->values[recipe->divisor_slot] ? sum / ran->values[recipe->divisor_slot] : 0;
            break;
        case SOURCE_MEMORY_BOUND:
            values[i] = memory_bound(recipe, values);
            break;
        case SOURCE_CUBE_UTILIZATION:
            values[i] = utilization(columns, ran, task_duration_ns);
            break;
        case SOURCE_SHARED_CORE_UTILIZATION:
            values[i] = rounded_ratio(values[recipe->slots[PIPE_CUBE]]) == 0
                            ? 0
                            : utilization(columns, ran, task_duration_ns);
            break;
        case SOURCE_UNKNOWN:
            values[i] = NAN;
            break;
        }
    }
}

static bool is_idle(const NpSideCounters *side)
{
    uint64_t any = side->cycles | side->ticks;
    if (any)
        return false;
    for (size_t i = 0; i < NPUPROF_MAX_COUNTERS; i++)
        any |= side->values[i];
    return !any;
}

void np_columns_evaluate(const NpColumns *columns, const NpSideCounters sides[NPUPROF_SIDE_COUNT],
                         int64_t task_duration_ns, double *values)
{
    size_t first = 0;
    for (int side = 0; side < NPUPROF_SIDE_COUNT; first = columns->side_ends[side++]) {
        size_t end = columns->side_ends[side];
        if (is_idle(&sides[side]))
            memcpy(values + first, columns->idle_values + first, (end - first) * sizeof *values);
        else
            evaluate(columns, first, end, &sides[side], task_duration_ns, values);
    }
    evaluate(columns, first, columns->count, &sides[NPUPROF_SIDE_CUBE], task_duration_ns, values);
}
