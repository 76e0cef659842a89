#include "export/summaries/source.h"

#include <inttypes.h>

#include "analysis/rules/task-types.h"
#include "base/error.h"
#include "capture/read/folder.h"
#include "derive/input.h"
#include "export/summaries/index.h"
#include "plugin/vendor-names.h"

#define LINES_IN_CHUNK 2048
#define SAME_TASK_NS 300 /* A double holds a date in microseconds only to 250 ns. */
#define SAME_TASK_LINES 16

typedef struct {
    bool is_kept;
    NpSpan window;
    int64_t collective_until_ns;
    bool has_steps;  /* Otherwise its tasks go by its models' iterations. */
    guint next_step; /* The first of the index that may hold its next task. */
} DeviceState;

typedef struct {
    NpReading reading;
    NpFilter filter;
    NpNames *names;
    NpSummaryIndex index;
    npuprof_table tasks;
    GArray *task_columns; /* npuprof_column */
    GArray *counters;     /* NpColumn */
    GArray *devices;      /* NpDeviceInfo */
    guint next_line, next_step;
    bool *is_taken; /* Whether each line has been merged into the row of another. */
    int64_t collectives;
    /* For each column of a collective, the task's column or NP_NO_COLUMN. */
    size_t task_column_of[NP_COLLECTIVE_WIDTH];
    DeviceState states[NP_SUMMARY_DEVICES_MAX];
} SummarySource;

static const NpSummaryLine *line_at(const SummarySource *source, guint index)
{
    return &g_array_index(source->index.lines, NpSummaryLine, index);
}

static const npuprof_cell *step_at(const SummarySource *source, guint index)
{
    return g_array_index(source->index.steps, NpSummaryStep, index).cells;
}

static uint32_t device_id(const SummarySource *source, guint place)
{
    return g_array_index(source->index.devices, uint32_t, place);
}

static bool is_step_of(const SummarySource *source, const npuprof_cell *step, guint device)
{
    return step[NP_STEP_DEVICE].integer == device_id(source, device) &&
           npuprof_is_known(step[NP_STEP_MODEL]) != source->states[device].has_steps;
}

static npuprof_cell step_of(SummarySource *source, const NpSummaryLine *line)
{
    guint *next = &source->states[line->device].next_step;
    for (; *next < source->index.steps->len && !npuprof_is_known(line->step); ++*next) {
        const npuprof_cell *step = step_at(source, *next);
        if (is_step_of(source, step, line->device) &&
            step[NP_STEP_END_NS].integer > line->span.start_ns)
            return step[NP_STEP_START_NS].integer <= line->span.start_ns ? step[NP_STEP_ID]
                                                                         : npuprof_unknown();
    }
    return line->step;
}

static bool is_asked_step(const NpFilter *filter, npuprof_cell id)
{
    return !filter->by_step ||
           (npuprof_is_known(id) && (uint64_t)id.integer >= filter->first_step &&
            (uint64_t)id.integer <= filter->last_step);
}

static bool overlaps(NpSpan window, int64_t start_ns, int64_t end_ns)
{
    return start_ns <= window.end_ns && end_ns >= window.start_ns;
}

static void read_line(const SummarySource *source, const NpSummaryLine *line, npuprof_cell *row)
{
    const NpSummaryFile *file = source->index.files->pdata[line->file];
    npuprof_cell duration;
    np_csv_seek(file->csv, line->offset);
    np_csv_next(file->csv);
    int wrong = np_summary_file_read(file, source->names, row, &duration);
    if (wrong >= 0)
        np_summary_complain(source->reading.capture, file, line->line, wrong);
}

/* An operator has a line in task_time too. Returns that of the other kind, or NULL. */
static const NpSummaryLine *take_other_line(SummarySource *source, guint index)
{
    const NpSummaryLine *line = line_at(source, index);
    for (guint i = index + 1; i < MIN(source->index.lines->len, index + SAME_TASK_LINES); i++) {
        const NpSummaryLine *other = line_at(source, i);
        if (other->span.start_ns - line->span.start_ns > SAME_TASK_NS)
            break;
        if (!source->is_taken[i] && other->is_operator != line->is_operator &&
            other->device == line->device &&
            ABS(other->span.end_ns - line->span.end_ns) <= SAME_TASK_NS) {
            source->is_taken[i] = true;
            return other;
        }
    }
    return NULL;
}

static const char *text_of(const SummarySource *source, npuprof_cell cell)
{
    return np_names_text(source->names, np_cell_name(cell));
}

/* The traits of a task's type as a summary shows it: the operator's, the runtime's or the chip's.
 */
static uint32_t traits_of(const char *type)
{
    static const struct {
        const char *start;
        uint32_t traits;
    } shown[] = {
        {"AI_CORE", NP_TYPE_AI_CORE}, {"AI_VECTOR_CORE", NP_TYPE_AI_CORE},
        {"MIX_AI", NP_TYPE_AI_CORE},  {"AIV_SQE", NP_TYPE_AI_CORE},
        {"AI_CPU", NP_TYPE_AI_CPU},   {"SDMA", NP_TYPE_COPY},
        {"PCIE_DMA", NP_TYPE_COPY},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(shown); i++) {
        if (g_str_has_prefix(type, shown[i].start))
            return shown[i].traits;
    }
    return np_task_type(type).traits;
}

static bool is_communication(const char *type)
{
    return g_str_equal(type, "COMMUNICATION") || g_str_equal(type, "HCCL");
}

static bool serves_collective(const char *name)
{
    return np_name_means(name, NP_MEANS_VECTOR_COLLECTIVE) ||
           np_name_means(name, NP_MEANS_AI_CPU_COLLECTIVE);
}

static int64_t flags_of(const SummarySource *source, const NpSummaryLine *line,
                        const npuprof_cell *row)
{
    uint32_t traits = traits_of(text_of(source, row[NP_TASK_SHOWN_TYPE]));
    if (!line->is_operator) {
        bool is_kernel = traits & (NP_TYPE_AI_CORE | NP_TYPE_AI_CPU | NP_TYPE_KERNEL);
        if (is_kernel && (serves_collective(text_of(source, row[NP_TASK_KERNEL])) ||
                          line->span.end_ns <= source->states[line->device].collective_until_ns))
            return NP_TASK_COMMUNICATION;
        return (is_kernel ? NP_TASK_UNEXPLAINED : 0) | (traits & NP_TYPE_COPY ? NP_TASK_COPY : 0) |
               (traits & NP_TYPE_PROFILER ? NP_TASK_PROFILER : 0);
    }
    int64_t flags =
        NP_TASK_COMPUTE | NP_TASK_OPERATOR |
        (serves_collective(text_of(source, row[NP_TASK_NAME])) ? 0 : NP_TASK_COMPUTING) |
        (traits & NP_TYPE_AI_CPU ? NP_TASK_AI_CPU : 0) |
        (traits & NP_TYPE_AI_CORE ? NP_TASK_AI_CORE : 0);
    for (size_t i = NP_TASK_WIDTH; i < source->tasks.column_count; i++)
        flags |= npuprof_is_known(row[i]) && row[i].real != 0 ? NP_TASK_COUNTED : 0;
    return flags;
}

static void add_collective(SummarySource *source, NpChunk *chunk, const npuprof_cell *task)
{
    npuprof_cell *row = np_chunk_add_row(chunk, NP_TABLE_COLLECTIVES);
    for (size_t i = 0; i < NP_COLLECTIVE_WIDTH; i++) {
        size_t same = source->task_column_of[i];
        row[i] = same == NP_NO_COLUMN ? npuprof_unknown() : task[same];
    }
    row[NP_COLLECTIVE_ID].integer = source->collectives++;
    row[NP_COLLECTIVE_IS_FUSED].integer = 0;
}

static void add_task(SummarySource *source, NpChunk *chunk, guint index)
{
    const NpSummaryLine *first = line_at(source, index), *second = take_other_line(source, index);
    const NpSummaryLine *line = second && second->is_operator ? second : first;
    DeviceState *state = &source->states[line->device];
    npuprof_cell step = step_of(source, line);
    if (!state->is_kept || !is_asked_step(&source->filter, step) ||
        !overlaps(state->window, line->span.start_ns, line->span.end_ns))
        return;
    npuprof_cell *row = np_chunk_add_row(chunk, NP_TABLE_TASKS);
    for (size_t i = 0; i < source->tasks.column_count; i++)
        row[i] = npuprof_unknown();
    if (second)
        read_line(source, line == first ? second : first, row);
    read_line(source, line, row);
    row[NP_TASK_START_NS].integer = first->span.start_ns;
    row[NP_TASK_END_NS].integer = first->span.start_ns + (line->span.end_ns - line->span.start_ns);
    row[NP_TASK_DEVICE].integer = device_id(source, line->device);
    row[NP_TASK_LOGICAL_STREAM] = row[NP_TASK_STREAM];
    row[NP_TASK_STEP] = step;
    if (npuprof_is_known(row[NP_TASK_TYPE]))
        source->reading.capture->level = 1;
    if (npuprof_is_known(row[NP_TASK_TASK_TYPE]))
        row[NP_TASK_SHOWN_TYPE] = row[NP_TASK_TASK_TYPE];
    row[NP_TASK_FLAGS].integer = flags_of(source, line, row);
    if (is_communication(text_of(source, row[NP_TASK_TASK_TYPE])) &&
        row[NP_TASK_FLAGS].integer & NP_TASK_COMPUTING) {
        add_collective(source, chunk, row);
        state->collective_until_ns = MAX(state->collective_until_ns, line->span.end_ns);
        chunk->batches[NP_TABLE_TASKS].count--;
    }
}

static void add_steps(SummarySource *source, NpChunk *chunk, int64_t until_ns)
{
    for (; source->next_step < source->index.steps->len; source->next_step++) {
        const npuprof_cell *step = step_at(source, source->next_step);
        if (step[NP_STEP_END_NS].integer >= until_ns)
            return;
        if (np_filter_keeps_device(&source->filter, (uint32_t)step[NP_STEP_DEVICE].integer) &&
            is_asked_step(&source->filter, step[NP_STEP_ID]) &&
            overlaps(source->reading.window, step[NP_STEP_START_NS].integer,
                     step[NP_STEP_END_NS].integer))
            memcpy(np_chunk_add_row(chunk, NP_TABLE_STEPS), step, sizeof(NpSummaryStep));
    }
}

static int64_t read_chunk(void *self, NpChunk *chunk)
{
    SummarySource *source = self;
    guint count = source->index.lines->len, end = MIN(count, source->next_line + LINES_IN_CHUNK);
    for (; source->next_line < end; source->next_line++) {
        if (!source->is_taken[source->next_line])
            add_task(source, chunk, source->next_line);
    }
    int64_t until_ns = end < count ? line_at(source, end)->span.start_ns : NP_END_OF_TIME;
    add_steps(source, chunk, until_ns);
    return until_ns;
}

static void free_source(void *self)
{
    SummarySource *source = self;
    np_summary_index_clear(&source->index);
    g_array_unref(source->task_columns);
    g_clear_pointer(&source->counters, g_array_unref);
    g_array_unref(source->devices);
    g_free(source->is_taken);
    np_capture_free(source->reading.capture);
    g_free(source);
}

static int by_id(const void *a, const void *b)
{
    uint32_t left = ((const NpDeviceInfo *)a)->id, right = ((const NpDeviceInfo *)b)->id;
    return (left > right) - (left < right);
}

static void open_devices(SummarySource *source)
{
    NpCapture *capture = source->reading.capture;
    const NpFilter *filter = &source->filter;
    source->reading.window =
        (NpSpan){capture->start_ns + filter->from_ns,
                 filter->to_ns ? capture->start_ns + filter->to_ns : NP_END_OF_TIME};
    for (guint d = 0; d < source->index.devices->len; d++) {
        NpDeviceInfo info = {device_id(source, d)};
        info.folder = np_capture_add_empty_device(capture, (int)(info.id & INT_MAX));
        DeviceState *state = &source->states[d];
        *state = (DeviceState){np_filter_keeps_device(filter, info.id), source->reading.window};
        for (guint i = 0; i < source->index.steps->len; i++)
            state->has_steps |= step_at(source, i)[NP_STEP_DEVICE].integer == info.id &&
                                !npuprof_is_known(step_at(source, i)[NP_STEP_MODEL]);
        if (state->is_kept)
            g_array_append_val(source->devices, info);
    }
    g_array_sort(source->devices, by_id);
    source->reading.devices = (const NpDeviceInfo *)source->devices->data;
    source->reading.device_count = source->devices->len;
}

static gboolean check_filter(const SummarySource *source, GError **error)
{
    const NpCapture *capture = source->reading.capture;
    const NpFilter *filter = &source->filter;
    if ((filter->from_ns || filter->to_ns) && capture->lacks & NP_LACKS_START_TIMES)
        return np_fail(error, NP_ERROR_INVALID, "%s has no exact start times for --from or --to",
                       capture->path);
    if (filter->device_count > 0 && capture->lacks & NP_LACKS_DEVICE_IDS)
        return np_fail(error, NP_ERROR_INVALID, "%s has no Device_id for --device", capture->path);
    bool has_step = !filter->by_step;
    for (guint i = 0; i < source->index.steps->len; i++)
        has_step |= is_asked_step(filter, step_at(source, i)[NP_STEP_ID]);
    for (guint i = 0; i < source->index.lines->len && !has_step; i++)
        has_step = is_asked_step(filter, line_at(source, i)->step);
    return has_step ||
           np_fail(error, NP_ERROR_INVALID, "%s has no step from %" PRIu64 " to %" PRIu64,
                   capture->path, filter->first_step, filter->last_step);
}

static void declare_tables(SummarySource *source, NpPipeline *pipeline, NpRegistry *plugins)
{
    const GPtrArray *files = source->index.files;
    source->counters = np_summary_file_find_counters(files->pdata[0], plugins, source->names);
    source->reading.counters = (const NpColumn *)source->counters->data;
    source->reading.counter_count = source->counters->len;
    for (guint i = 0; i < files->len; i++)
        np_summary_file_bind_counters(files->pdata[i], source->counters, NP_TASK_WIDTH);
    source->tasks = np_core_tables[NP_TABLE_TASKS];
    g_array_append_vals(source->task_columns, source->tasks.columns, NP_TASK_WIDTH);
    for (guint i = 0; i < source->counters->len; i++) {
        npuprof_column column = np_counter_column(source->names, &source->reading.counters[i]);
        g_array_append_val(source->task_columns, column);
    }
    source->tasks.columns = (const npuprof_column *)source->task_columns->data;
    source->tasks.column_count = source->task_columns->len;
    for (size_t i = 0; i < NP_COLLECTIVE_WIDTH; i++)
        source->task_column_of[i] =
            np_column_by_key(&source->tasks, np_core_tables[NP_TABLE_COLLECTIVES].columns[i].key);
    for (NpTableId id = 0; id < NP_CORE_TABLES; id++)
        np_pipeline_declare(pipeline, id == NP_TABLE_TASKS ? &source->tasks : &np_core_tables[id]);
}

static const NpReading *open_reading(NpPipeline *pipeline, NpCapture *capture,
                                     const NpAnalysisOptions *options, GError **error)
{
    static const NpNodeOps ops = {.read = read_chunk, .free = free_source};
    SummarySource *source = g_new0(SummarySource, 1);
    source->filter = options->filter;
    source->reading = (NpReading){capture, .filter = &source->filter};
    source->names = np_pipeline_names(pipeline);
    source->task_columns = g_array_new(FALSE, FALSE, sizeof(npuprof_column));
    source->devices = g_array_new(FALSE, FALSE, sizeof(NpDeviceInfo));
    if (!np_summary_index_read(&source->index, capture, error) || !check_filter(source, error)) {
        free_source(source);
        return NULL;
    }
    source->reading.end_ns = capture->end_ns;
    source->is_taken = g_new0(bool, source->index.lines->len);
    open_devices(source);
    declare_tables(source, pipeline, options->plugins);
    np_pipeline_add(pipeline, &ops, source);
    return &source->reading;
}

NpCapture *np_input_open_with_summaries(NpRegistry *plugins, const char *path, GError **error)
{
    static const NpOtherSource summaries = {open_reading};
    if (np_is_capture(path) || !np_is_summaries(path))
        return np_input_open(plugins, path, error);
    NpCapture *capture = np_capture_new_empty(path);
    capture->other_source = &summaries;
    capture->rank = np_summaries_rank(path);
    return capture;
}
