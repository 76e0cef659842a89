/* A device's steps: the framework's, or else those marked on it, or its models' iterations.
 * Where ranges are selected, those take their place. Skipping calls leaves no whole steps. */
#include "derive/input.h"
#include "report/digest/parts.h"
#include "report/model/totals.h"
#include "table/row-set.h"

#define STEPS_LISTED 200
#define STEPS_HELD 8192

typedef struct {
    uint64_t id;
    NpSpan span;
} Step;

typedef struct {
    bool present; /* There are steps, even if none has both a start and an end. */
    NpGroup durations;
    NpSpan range;
    GArray *slowest; /* Step: of each run of `run` neighbours. */
    uint64_t run;
} Series;

/* The work of one selected range on one device. The device and the id are the key. */
typedef struct {
    int64_t device;
    Step step;
} DeviceRange;

enum {
    GIVEN,
    MARKED,
    ITERATIONS,
    KINDS
};

typedef struct {
    bool has_aged;
    NpTableId origins; /* NP_NO_TABLE unless ranges are the steps. */
    NpRowSet ranges;   /* Holds DeviceRange. */
    uint32_t count;
    int64_t *first_operators_ns; /* When each device's first operator began, or NP_END_OF_TIME. */
    Series series[];             /* KINDS for each device, and then for the host. */
} Steps;

static bool has_aged(const NpCompleteness *completeness)
{
    for (guint i = 0; i < completeness->streams->len; i++) {
        if (((const NpStreamCounts *)completeness->streams->pdata[i])->aged_out != 0)
            return true;
    }
    return false;
}

static void *start(const NpDigesting *digesting)
{
    np_pipeline_want(digesting->pipeline, NP_TABLE_STEPS);
    np_pipeline_want(digesting->pipeline, NP_TABLE_TASKS);
    uint32_t count = KINDS * (digesting->reading->device_count + 1);
    Steps *steps = g_malloc(sizeof *steps + count * sizeof(Series));
    steps->has_aged = has_aged(digesting->reading->capture->completeness);
    const NpSelection *selection = &digesting->request.selection;
    steps->origins = selection->range && selection->skip == 0
                         ? np_want_table(digesting, NP_TASK_ORIGINS_TABLE)
                         : NP_NO_TABLE;
    steps->ranges = np_row_set(sizeof(DeviceRange), offsetof(DeviceRange, step.span));
    steps->count = count;
    steps->first_operators_ns = g_new(int64_t, count / KINDS);
    for (uint32_t d = 0; d < count / KINDS; d++)
        steps->first_operators_ns[d] = NP_END_OF_TIME;
    for (uint32_t i = 0; i < count; i++)
        steps->series[i] = (Series){.slowest = g_array_new(FALSE, FALSE, sizeof(Step)), .run = 1};
    return steps;
}

static void keep_slower(Step *kept, const Step *step)
{
    if (np_span_ns(step->span) > np_span_ns(kept->span))
        *kept = *step;
}

/* Keeps the slowest of each `run` neighbours: the outliers are what a reader looks for. */
static void thin(GArray *list, guint run)
{
    Step *steps = (Step *)list->data;
    for (guint i = 0; i < list->len; i++) {
        if (i % run == 0)
            steps[i / run] = steps[i];
        else
            keep_slower(&steps[i / run], &steps[i]);
    }
    g_array_set_size(list, (list->len + run - 1) / run);
}

static void add_step(Series *series, const Step *step)
{
    GArray *slowest = series->slowest;
    if (series->durations.count == series->run * STEPS_HELD) {
        thin(slowest, 2);
        series->run *= 2;
    }
    if (series->durations.count % series->run == 0)
        g_array_append_vals(slowest, step, 1);
    else
        keep_slower(&g_array_index(slowest, Step, slowest->len - 1), step);
    if (series->durations.count == 0)
        series->range = step->span;
    series->range = (NpSpan){MIN(series->range.start_ns, step->span.start_ns),
                             MAX(series->range.end_ns, step->span.end_ns)};
    np_group_add(&series->durations, np_elapsed(step->span.start_ns, step->span.end_ns), true);
}

static void find_first_operators(Steps *steps, const NpDigesting *digesting, const NpChunk *chunk)
{
    NP_EACH_ROW (task, chunk, NP_TABLE_TASKS) {
        uint32_t d = np_device_index(digesting, task[NP_TASK_DEVICE]);
        if (d < digesting->reading->device_count && task[NP_TASK_FLAGS].integer & NP_TASK_OPERATOR)
            steps->first_operators_ns[d] =
                MIN(steps->first_operators_ns[d], task[NP_TASK_START_NS].integer);
    }
}

static void take_ranges(Steps *steps, const NpChunk *chunk)
{
    npuprof_rows tasks = np_chunk_rows(chunk, NP_TABLE_TASKS);
    for (size_t i = 0; i < tasks.count; i++) {
        const npuprof_cell *task = npuprof_row_at(tasks, i);
        const npuprof_cell *origin = npuprof_row_at(np_chunk_rows(chunk, steps->origins), i);
        if (!(task[NP_TASK_FLAGS].integer &
              (NP_TASK_COMPUTE | NP_TASK_COPY | NP_TASK_COMMUNICATION)))
            continue;
        DeviceRange *range = np_row_set_get(
            &steps->ranges, (npuprof_cell[]){task[NP_TASK_DEVICE], origin[NP_ORIGIN_RANGE_NUMBER]});
        NpSpan *span = &range->step.span;
        span->start_ns = span->end_ns ? span->start_ns : task[NP_TASK_START_NS].integer;
        span->end_ns = MAX(span->end_ns, task[NP_TASK_END_NS].integer);
    }
}

/* If --from or --to cuts a step, only a part of its work is seen. Such a step is only noted. */
static bool note_if_cut(const NpDigesting *digesting, uint32_t device, NpSpan span)
{
    const NpFilter *filter = digesting->reading->filter;
    NpSpan window = digesting->reading->window;
    bool by_from = filter && filter->from_ns && span.start_ns < window.start_ns;
    bool by_to = filter && filter->to_ns && span.end_ns > window.end_ns;
    if (device < digesting->reading->device_count) {
        np_device_digest(digesting, device)->from_cuts_step |= by_from;
        np_device_digest(digesting, device)->to_cuts_step |= by_to;
    }
    return by_from || by_to;
}

/* A window of steps also touches their neighbours. */
static bool is_selected(const NpDigesting *digesting, const npuprof_cell *row)
{
    const NpFilter *filter = &digesting->request.selection.filter;
    uint64_t id = (uint64_t)row[NP_STEP_ID].integer;
    const NpCapture *capture = digesting->reading->capture;
    bool is_cut = capture->snapshot.trigger && row[NP_STEP_START_NS].integer < capture->start_ns;
    return !is_cut && !np_has_holes(digesting) &&
           (!filter->by_step || (id >= filter->first_step && id <= filter->last_step));
}

/* The small records of steps outlast those of their tasks. A step without its tasks is left out. */
static void take(void *state, const NpDigesting *digesting, const NpChunk *chunk)
{
    Steps *steps = state;
    if (steps->origins != NP_NO_TABLE)
        take_ranges(steps, chunk);
    if (steps->has_aged)
        find_first_operators(steps, digesting, chunk);
    NP_EACH_ROW (row, chunk, NP_TABLE_STEPS) {
        uint32_t device = np_device_index(digesting, row[NP_STEP_DEVICE]);
        if (device == digesting->reading->device_count || !is_selected(digesting, row) ||
            (steps->has_aged && row[NP_STEP_START_NS].integer < steps->first_operators_ns[device]))
            continue;
        size_t kind = npuprof_is_known(row[NP_STEP_MODEL]) ? ITERATIONS : MARKED;
        Series *series = &steps->series[KINDS * (size_t)device + kind];
        series->present = true;
        NpSpan span = {row[NP_STEP_START_NS].integer, row[NP_STEP_END_NS].integer};
        if (npuprof_is_known(row[NP_STEP_START_NS]) && npuprof_is_known(row[NP_STEP_END_NS]) &&
            !note_if_cut(digesting, device, span))
            add_step(series, &(Step){(uint64_t)row[NP_STEP_ID].integer, span});
    }
}

static void begin_detail(NpStepDetail *detail, const NpDigesting *digesting, const Step *step)
{
    detail->id = step->id;
    detail->start_ns = np_since_start(digesting, step->span.start_ns);
    detail->duration_ns = np_span_ns(step->span);
}

static int slowest_first(const void *a, const void *b)
{
    return np_compare_descending(np_span_ns(((const Step *)a)->span),
                                 np_span_ns(((const Step *)b)->span));
}

/* The part that shares out the device's time fills in the rest of a step's details. */
static void choose_usual(NpSteps *steps, const NpDigesting *digesting, const GArray *held)
{
    const Step *usual = np_list_at(held, 0);
    NP_EACH (const Step, step, held) {
        double off_ns = fabs(np_span_ns(step->span) - steps->median_ns);
        double best_ns = fabs(np_span_ns(usual->span) - steps->median_ns);
        if (off_ns < best_ns || (off_ns == best_ns && slowest_first(step, usual) >= 0))
            usual = step;
    }
    steps->usual = np_record_new(&np_step_detail_schema);
    begin_detail(steps->usual, digesting, usual);
}

static void list_details(NpSteps *steps, const NpDigesting *digesting, GArray *listed)
{
    g_autoptr(GArray) sorted = g_array_copy(listed);
    g_array_sort(sorted, slowest_first);
    NP_EACH (const Step, step, sorted)
        begin_detail(np_list_add(steps->details, &np_step_detail_schema), digesting, step);
}

static NpSteps *describe(const NpDigesting *digesting, const Series *series, const char *kind)
{
    const NpGroup *durations = &series->durations;
    if (durations->count == 0)
        return NULL;
    NpSteps *steps = np_record_new(&np_steps_schema);
    steps->kind = g_strdup(kind);
    steps->count = (double)durations->count;
    steps->total_ns = durations->total;
    steps->median_ns = np_group_median(durations);
    steps->min_ns = (double)durations->min;
    steps->max_ns = (double)durations->max;
    steps->spread_ns = np_group_spread(durations);
    steps->start_ns = np_since_start(digesting, series->range.start_ns);
    steps->end_ns = np_since_start(digesting, series->range.end_ns);
    choose_usual(steps, digesting, series->slowest);
    thin(series->slowest, (series->slowest->len + STEPS_LISTED - 1) / STEPS_LISTED);
    list_details(steps, digesting, series->slowest);
    Step slowest = g_array_index(series->slowest, Step, 0);
    NP_EACH (const Step, step, series->slowest) {
        keep_slower(&slowest, step);
        g_array_append_vals(steps->ids, &step->id, 1);
        np_doubles_add(steps->starts_ns, np_since_start(digesting, step->span.start_ns));
        np_doubles_add(steps->durations_ns, np_span_ns(step->span));
    }
    steps->slowest = slowest.id;
    return steps;
}

static void add_given(Steps *steps, const NpDigesting *digesting, int64_t device, Step step)
{
    size_t index = np_device_index(digesting, npuprof_integer(device));
    steps->series[KINDS * index + GIVEN].present = true;
    if (!note_if_cut(digesting, (uint32_t)index, step.span))
        add_step(&steps->series[KINDS * index + GIVEN], &step);
}

static void finish(void *state, const NpDigesting *digesting)
{
    Steps *steps = state;
    const NpReading *reading = digesting->reading;
    if (np_input_steps(reading) && !np_has_holes(digesting)) {
        NP_EACH (const NpGivenStep, step, np_input_steps(reading))
            add_given(steps, digesting, step->device, (Step){step->id, step->span});
    }
    NP_EACH (const DeviceRange, range, steps->ranges.rows)
        add_given(steps, digesting, range->device, range->step);
    const char *name = steps->origins == NP_NO_TABLE ? "step" : "range";
    for (uint32_t d = 0; d < reading->device_count; d++) {
        const Series *series = &steps->series[KINDS * (size_t)d];
        size_t kind = 0;
        while (kind < ITERATIONS && !series[kind].present)
            kind++;
        np_device_digest(digesting, d)->steps =
            describe(digesting, &series[kind], kind == ITERATIONS ? "iteration" : name);
    }
    if (reading->capture->devices->len == 0)
        digesting->digest->host_steps = describe(digesting, &steps->series[GIVEN], "step");
}

static void free_steps(void *state)
{
    Steps *steps = state;
    for (uint32_t i = 0; i < steps->count; i++) {
        np_group_clear(&steps->series[i].durations);
        g_array_unref(steps->series[i].slowest);
    }
    np_row_set_clear(&steps->ranges);
    g_free(steps->first_operators_ns);
    g_free(steps);
}

const NpDigestPart np_part_steps = {start, take, finish, free_steps};
