#include "plugin/columns.h"

#include "base/error.h"
#include "base/log.h"
#include "base/paths.h"
#include "plugin/peaks.h"

#include <math.h>
#include <stdatomic.h>
#include <string.h>

const NpColumnKeys np_column_keys[NPUPROF_SIDE_COUNT] = {
    {"ai_core_metrics", "ai_core_profiling_events"},
    {"aiv_metrics", "aiv_profiling_events"},
};

enum {
    INPUT_CYCLES,
    INPUT_TICKS,
    INPUT_BLOCKS,
    INPUT_MHZ,
    INPUT_DURATION_NS,
    INPUT_COUNTERS,
    INPUT_COUNT = INPUT_COUNTERS + NPUPROF_MAX_COUNTERS,
};

/* Neighbouring columns that one program computes from the counters of one side. */
typedef struct {
    NpProgram *program;
    npuprof_side side;
    size_t first, count;
    /* False for columns of the whole task, which have values even when the side is idle. */
    bool is_of_side;
} Run;

struct NpColumns {
    NpColumn list[NP_MAX_COLUMNS];
    size_t count;
    GStringChunk *names;
    Run runs[2 * NPUPROF_MAX_SIDES];
    size_t run_count;
    size_t slots;
    double rated_mhz;
    /* The values of a side that did no work, computed once since most kernels leave one idle. */
    double idle_values[NP_MAX_COLUMNS];
};

/* The state while one side's columns are being compiled. */
typedef struct {
    NpColumns *columns;
    const NpDefinitions *definitions;
    const NpColumnSetup *setup;
    unsigned kind_count;
    npuprof_side side;
    double cores;
    uint32_t events[NPUPROF_MAX_COUNTERS];
    int event_count;
    bool has_every_event; /* Its programs are only looked at, and never run. */
} Making;

static double if_positive(double value)
{
    return value > 0 ? value : NAN;
}

static bool resolve(const char *name, NpMeaning *meaning, void *data)
{
    const Making *making = data;
    const struct {
        const char *name;
        NpMeaning meaning;
    } names[] = {
        {"cycles", {true, INPUT_CYCLES, .whole = true}},
        {"ticks", {true, INPUT_TICKS, .whole = true}},
        {"blocks", {true, INPUT_BLOCKS, .whole = true}},
        {"mhz", {true, INPUT_MHZ}},
        {"duration_ns", {true, INPUT_DURATION_NS, .whole = true}},
        {"cores", {.constant = if_positive(making->cores), .whole = true}},
        {"core_kinds", {.constant = making->kind_count, .whole = true}},
        {"rated_mhz", {.constant = if_positive(making->setup->rated_mhz)}},
        {"counter_mhz", {.constant = if_positive(making->setup->counter_mhz)}},
    };
    uint32_t event;
    if (np_formula_names_event(name, 'e', &event)) {
        int slot = 0;
        while (slot < making->event_count && making->events[slot] != event)
            slot++;
        *meaning = (NpMeaning){slot < making->event_count || making->has_every_event,
                               INPUT_COUNTERS + (making->has_every_event ? event : (size_t)slot),
                               NAN, true};
        return true;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (g_str_equal(name, names[i].name)) {
            *meaning = names[i].meaning;
            return true;
        }
    return false;
}

G_GNUC_PRINTF(2, 3) static const char *keep(const Making *making, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return g_string_chunk_insert(making->columns->names, text);
}

static const char *with_prefix(const Making *making, const char *name)
{
    return making->kind_count > 1
               ? keep(making, "%s_%s", making->definitions->kinds[making->side].prefix, name)
               : keep(making, "%s", name);
}

static npuprof_pipe describe_pipe(const Making *making, const char *name)
{
    const npuprof_pipe *known = np_definitions_pipe(making->definitions, name);
    npuprof_pipe pipe = known ? *known : (npuprof_pipe){NULL};
    pipe.name = with_prefix(making, name);
    if (known && making->kind_count > 1)
        pipe.work = keep(making, "%s on a %s core", known->work,
                         making->definitions->kinds[making->side].name);
    return pipe;
}

static gboolean add_column(Making *making, const NpDefinition *definition, GError **error)
{
    NpColumns *columns = making->columns;
    Run *run = &columns->runs[columns->run_count - 1];
    if (columns->count == NP_MAX_COLUMNS)
        return np_fail(error, NP_ERROR_INVALID,
                       "%s:%d: over all kinds of core, a task has at most %d columns",
                       definition->formula.path, definition->formula.line, NP_MAX_COLUMNS);
    const char *unit = strchrnul(definition->name, '(');
    bool is_time = g_str_equal(unit, "(us)");
    const NpFormulaScope scope = {making->definitions->terms, resolve, making};
    if (!np_definition_compile(definition, is_time ? 1000 : 1, &scope, run->program, error))
        return FALSE;
    const char *heading =
        run->is_of_side ? with_prefix(making, definition->name) : definition->name;
    bool shown = making->kind_count == 1 || definition->sides & 1U << making->side;
    NpColumn *column = &columns->list[columns->count++];
    *column = (NpColumn){shown ? heading : NULL, .unit = NP_COLUMN_NUMBER, .side = making->side};
    if (!(definition->words & NP_WORD_NO_DATABASE))
        column->name = keep(making, "%.*s", (int)strcspn(heading, "("), heading);
    if (is_time || g_str_equal(unit, "(%)"))
        column->unit = is_time ? NP_COLUMN_TIME : NP_COLUMN_PERCENT;
    else if (!*unit && np_program_is_whole(run->program, run->count))
        column->unit = NP_COLUMN_COUNT;
    if (np_definition_is_pipe_ratio(definition))
        column->pipe = describe_pipe(making, definition->pipe);
    run->count++;
    return TRUE;
}

static gboolean add_own_column(Making *making, const char *name, const char *formula,
                               GError **error)
{
    return add_column(making, &(NpDefinition){name, {formula, "npuprof"}, UINT32_MAX}, error);
}

static gboolean add_totals(Making *making, GError **error)
{
    if (!add_own_column(making, "total_time(us)", "core_time", error))
        return FALSE;
    making->columns->list[making->columns->count - 1].heading =
        making->side == NPUPROF_SIDE_CUBE ? "aicore_time(us)" : with_prefix(making, "time(us)");
    return add_own_column(making, "total_cycles", "cycles", error);
}

/* The database has a side's column even where the summary does not show it. */
static bool belongs_to_run(const Making *making, const NpDefinition *definition, bool is_of_side)
{
    if ((definition->words & NP_WORD_IF_ONE_KIND && making->kind_count > 1) ||
        (making->setup->only && !g_strv_contains(making->setup->only, definition->name)))
        return false;
    bool one_kind = making->kind_count == 1;
    if (definition->words & NP_WORD_UNPREFIXED)
        return !is_of_side && (one_kind || __builtin_ctz(definition->sides) == (int)making->side);
    return is_of_side && (one_kind || definition->sides & 1U << making->side ||
                          !(definition->words & NP_WORD_NO_DATABASE));
}

static gboolean add_run(Making *making, const char *group, bool is_of_side, GError **error)
{
    NpColumns *columns = making->columns;
    columns->runs[columns->run_count++] = (Run){np_program_new(NP_ARITHMETIC_DOUBLE), making->side,
                                                columns->count, .is_of_side = is_of_side};
    if (is_of_side && !making->setup->one_core && !add_totals(making, error))
        return FALSE;
    const NpMetric *metric = np_definitions_metric(making->definitions, group);
    for (guint i = 0; metric && i < metric->columns->len; i++) {
        const NpDefinition *definition = &g_array_index(metric->columns, NpDefinition, i);
        if (belongs_to_run(making, definition, is_of_side) &&
            !add_column(making, definition, error))
            return FALSE;
    }
    for (int slot = 0; !metric && is_of_side && slot < making->event_count; slot++)
        if (!add_own_column(making, keep(making, "r%x", making->events[slot]),
                            keep(making, "e%u", making->events[slot]), error))
            return FALSE;
    if (columns->runs[columns->run_count - 1].count == 0)
        np_program_free(columns->runs[--columns->run_count].program);
    return TRUE;
}

static NpColumns *make_columns(const NpPlugin *plugin, const NpDefinitions *definitions,
                               const NpColumnSetup *setup, bool has_every_event, GError **error)
{
    const npuprof_traits *traits = np_plugin_decoder(plugin)->traits;
    g_autoptr(NpColumns) columns = g_new0(NpColumns, 1);
    columns->names = g_string_chunk_new(1024);
    columns->slots = traits->counter_slots;
    columns->rated_mhz = setup->rated_mhz;
    unsigned kinds = traits->two_core_kinds && !setup->one_core ? definitions->kind_count : 1;
    for (unsigned i = 0; i < 2 * kinds; i++) {
        npuprof_side side = i < kinds ? i : i - kinds,
                     source = side < NPUPROF_SIDE_COUNT ? side : 0;
        g_autofree char *key = g_strconcat(definitions->kinds[side].prefix, "_cores", NULL);
        Making making = {columns,
                         definitions,
                         setup,
                         kinds,
                         side,
                         side == source ? setup->cores[side]
                                        : np_plugin_part_number(plugin, NULL, "soc", key),
                         .has_every_event = has_every_event};
        making.event_count = npuprof_parse_events(setup->events[source] ?: "", making.events,
                                                  (int)traits->counter_slots);
        if ((making.event_count > 0 || has_every_event) &&
            !add_run(&making, setup->group[source], i < kinds, error))
            return NULL;
    }
    return g_steal_pointer(&columns);
}

NpDefinitions *np_plugin_read_metrics(const NpPlugin *plugin, NpMetricUse use, GError **error)
{
    g_autofree char *installed = np_installed_path("lib/npuprof/plugins");
    g_autoptr(NpDefinitions) definitions = np_definitions_read(
        np_plugin_manifest_path(plugin),
        np_plugin_value(plugin, "metrics", use == NP_METRICS_OF_TASKS ? "task" : "op"), installed,
        use, error);
    if (definitions && definitions->kind_count > NPUPROF_SIDE_COUNT &&
        !np_plugin_decoder(plugin)->traits->two_core_kinds) {
        np_fail(error, NP_ERROR_INVALID,
                "%s: [cores] adds a kind of core, so the decoder's traits must set two_core_kinds",
                np_plugin_manifest_path(plugin));
        return NULL;
    }
    return g_steal_pointer(&definitions);
}

static NpDefinitions *read_and_check(const NpPlugin *plugin, GError **error)
{
    g_autoptr(NpDefinitions) definitions =
        np_plugin_read_metrics(plugin, NP_METRICS_OF_TASKS, error);
    g_auto(GStrv) groups = np_plugin_list(plugin, "soc", "metric_groups");
    for (char **group = groups; definitions && group && *group; group++) {
        g_autoptr(NpColumns) columns =
            make_columns(plugin, definitions, &(NpColumnSetup){{*group, *group}}, true, error);
        if (!columns)
            return NULL;
    }
    return g_steal_pointer(&definitions);
}

typedef struct Loaded {
    struct Loaded *next;
    const NpPlugin *plugin;
    NpDefinitions *definitions;
} Loaded;

/* Threads that come here together may each read them, which is cheaper than a lock over a fork. */
const NpDefinitions *np_plugin_task_metrics(const NpPlugin *plugin, GError **error)
{
    static Loaded *_Atomic newest;
    for (const Loaded *each = newest; each; each = each->next)
        if (each->plugin == plugin)
            return each->definitions;
    NpDefinitions *definitions = read_and_check(plugin, error);
    if (!definitions)
        return NULL;
    Loaded *added = g_new(Loaded, 1);
    *added = (Loaded){newest, plugin, definitions};
    while (!atomic_compare_exchange_weak(&newest, &added->next, added))
        continue;
    return definitions;
}

static void evaluate_run(const NpColumns *columns, const Run *run, const NpSideCounters *ran,
                         int64_t task_duration_ns, double *values)
{
    double inputs[INPUT_COUNT];
    inputs[INPUT_CYCLES] = (double)ran->cycles;
    inputs[INPUT_TICKS] = (double)ran->ticks;
    inputs[INPUT_BLOCKS] = ran->blocks ? (double)ran->blocks : NAN;
    inputs[INPUT_MHZ] = ran->mhz ? ran->mhz : if_positive(columns->rated_mhz);
    inputs[INPUT_DURATION_NS] = (double)task_duration_ns;
    for (size_t slot = 0; slot < columns->slots; slot++)
        inputs[INPUT_COUNTERS + slot] = (double)ran->values[slot];
    np_program_run(run->program, inputs, values + run->first);
}

NpColumns *np_columns_new(const NpPlugin *plugin, const NpColumnSetup *setup)
{
    if (!setup->events[NPUPROF_SIDE_CUBE] && !setup->events[NPUPROF_SIDE_VECTOR])
        return NULL;
    g_autoptr(GError) error = NULL;
    const NpDefinitions *definitions = np_plugin_task_metrics(plugin, &error);
    g_autoptr(NpColumns) columns =
        definitions ? make_columns(plugin, definitions, setup, false, &error) : NULL;
    if (!columns) {
        np_log("there will be no counters: %s", error->message);
        return NULL;
    }
    for (size_t i = 0; i < columns->run_count; i++)
        evaluate_run(columns, &columns->runs[i], &(NpSideCounters){0}, 0, columns->idle_values);
    return columns->count ? g_steal_pointer(&columns) : NULL;
}

void np_columns_free(NpColumns *columns)
{
    if (!columns)
        return;
    for (size_t i = 0; i < columns->run_count; i++)
        np_program_free(columns->runs[i].program);
    g_string_chunk_free(columns->names);
    g_free(columns);
}

const NpColumn *np_columns_list(const NpColumns *columns, size_t *count)
{
    *count = columns->count;
    return columns->list;
}

const char *np_columns_lacking_event(const NpPlugin *plugin, const NpColumnSetup *setup)
{
    const NpDefinitions *definitions = np_plugin_task_metrics(plugin, NULL);
    if (!definitions)
        return NULL;
    g_autoptr(NpColumns) actual = make_columns(plugin, definitions, setup, false, NULL);
    g_autoptr(NpColumns) ideal = make_columns(plugin, definitions, setup, true, NULL);
    for (size_t i = 0; actual && ideal && i < actual->run_count; i++) {
        const Run *run = &actual->runs[i], *other = ideal->runs;
        while (other->side != run->side || other->is_of_side != run->is_of_side)
            other++;
        for (size_t k = 0; k < run->count; k++) {
            const NpColumn *column = &actual->list[run->first + k];
            if (column->heading && np_program_is_unknown(run->program, k) &&
                !np_program_is_unknown(other->program, k))
                return g_intern_string(column->name ?: column->heading);
        }
    }
    return NULL;
}

void np_columns_narrow(NpColumns *columns, const bool *wanted)
{
    for (const Run *run = columns->runs; run < columns->runs + columns->run_count; run++)
        np_program_narrow(run->program, wanted + run->first);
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

void np_columns_evaluate(const NpColumns *columns, const NpSideCounters sides[NPUPROF_MAX_SIDES],
                         int64_t task_duration_ns, double *values)
{
    for (const Run *run = columns->runs; run < columns->runs + columns->run_count; run++) {
        if (run->is_of_side && is_idle(&sides[run->side]))
            memcpy(values + run->first, columns->idle_values + run->first,
                   run->count * sizeof *values);
        else
            evaluate_run(columns, run, &sides[run->side], task_duration_ns, values);
    }
}
