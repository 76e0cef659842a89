/* What a reader can ask of the core: the functions of npuprof_reading. */
#include "base/clock.h"
#include "capture/write/account.h"
#include "derive/readers/survey.h"
#include "plugin/columns.h"

/* A row further than this from the start of the capture is damage, as for the core's records. */
#define FARTHEST_NS (INT64_C(366) * 86400 * NP_NS_PER_S)
#define MAX_COLUMNS 1024

G_STATIC_ASSERT((int)NPUPROF_TASK_IS_OPERATOR == (int)NP_TASK_OPERATOR);
G_STATIC_ASSERT((int)NPUPROF_TASK_IS_COMMUNICATION == (int)NP_TASK_COMMUNICATION);
G_STATIC_ASSERT((int)NPUPROF_TASK_IS_AI_CPU == (int)NP_TASK_AI_CPU);
G_STATIC_ASSERT((int)NPUPROF_TASK_HAS_ARROW == (int)NP_TASK_FLOW);
G_STATIC_ASSERT((int)NPUPROF_TASK_IS_COPY == (int)NP_TASK_COPY);
G_STATIC_ASSERT((int)NPUPROF_TASK_IS_PARENT == (int)NP_TASK_PARENT);
G_STATIC_ASSERT((int)NPUPROF_TASK_IS_REPLAY == (int)NP_TASK_REPLAY);
G_STATIC_ASSERT((int)NPUPROF_TASK_IS_AI_CORE == (int)NP_TASK_AI_CORE);

static NpReaderRun *run_of(npuprof_reading *self)
{
    return (NpReaderRun *)self;
}

static NpNames *names_of(npuprof_reading *self)
{
    return run_of(self)->readers->names;
}

static const char *metadata(npuprof_reading *self, const char *key)
{
    const char *value = np_folder_sample(run_of(self)->folder, key);
    return value ? value : np_folder_info(run_of(self)->folder, key);
}

static const char *manifest(npuprof_reading *self, const char *section, const char *key)
{
    return np_plugin_part_value(run_of(self)->plugin, metadata(self, NP_INFO_SOC), section, key);
}

static int64_t unix_ns(npuprof_reading *self, npuprof_clock clock, uint64_t value)
{
    const NpFolder *folder = run_of(self)->folder;
    switch (clock) {
    case NPUPROF_CLOCK_DEVICE_TICKS:
        return np_timebase_ns(&folder->device_clock, value);
    case NPUPROF_CLOCK_DEVICE_MONOTONIC:
        return np_timebase_ns(&folder->sampler_clock, value);
    case NPUPROF_CLOCK_DEVICE_ELAPSED:
        return np_timebase_ns(&folder->sampler_clock, folder->sampler_clock.ticks + value);
    case NPUPROF_CLOCK_HOST_TICKS:
        return np_timebase_ns(&folder->host_clock, value);
    case NPUPROF_CLOCK_HOST_MONOTONIC:
        break;
    }
    return np_timebase_ns(&folder->monotonic_clock, value);
}

static npuprof_cell text(npuprof_reading *self, const char *bytes, size_t size)
{
    if (!bytes)
        return npuprof_unknown();
    return np_name_cell(size == SIZE_MAX ? np_names_add(names_of(self), bytes)
                                         : np_names_add_bytes(names_of(self), bytes, size));
}

static const char *text_of(npuprof_reading *self, npuprof_cell cell)
{
    return npuprof_is_known(cell) ? np_names_text(names_of(self), np_cell_name(cell)) : NULL;
}

static npuprof_cell text_of_hash(npuprof_reading *self, uint64_t hash)
{
    NpReaders *readers = run_of(self)->readers;
    NP_LOCK_SCOPE(&readers->lock);
    if (!readers->dictionary.names) {
        /* From a second opening, so that the dictionary's damage is not counted twice. */
        g_autoptr(NpCapture) again = np_capture_open(readers->reading->capture->path, NULL);
        if (!again)
            return npuprof_unknown();
        readers->dictionary = np_dictionary_read(again->host, names_of(self));
    }
    return np_name_cell(np_dictionary_label(&readers->dictionary, hash));
}

static void tell(npuprof_reading *self, bool is_problem, const char *sentence)
{
    const NpReaderRun *run = run_of(self);
    (is_problem ? np_completeness_problem : np_completeness_note)(
        run->folder->completeness, "%s: %s",
        run->stream ? run->stream->counts->stream : np_plugin_name(run->plugin), sentence);
}

static void note(npuprof_reading *self, const char *sentence)
{
    tell(self, false, sentence);
}

static void problem(npuprof_reading *self, const char *sentence)
{
    tell(self, true, sentence);
}

static bool keeps_row(NpReaderRun *run, const NpReaderOutput *output, const npuprof_cell *cells)
{
    const NpFilter *filter = &run->readers->options.filter;
    if (output->step != NP_NO_COLUMN &&
        ((uint64_t)cells[output->step].integer < filter->first_step ||
         (uint64_t)cells[output->step].integer > filter->last_step))
        return false;
    if (output->device != NP_NO_COLUMN && npuprof_is_known(cells[output->device]) &&
        !np_filter_keeps_device(filter, (uint32_t)cells[output->device].integer))
        return false;
    if (output->start == NP_NO_COLUMN || !npuprof_is_known(cells[output->start]))
        return true;
    int64_t start_ns = cells[output->start].integer;
    if (start_ns < run->api.begin_ns - FARTHEST_NS || start_ns > run->api.begin_ns + FARTHEST_NS) {
        if (run->framer)
            np_framer_reject(run->framer, "its time is more than a year from the capture's");
        return false;
    }
    run->earliest_ns = MIN(run->earliest_ns, start_ns);
    bool ends = output->end != NP_NO_COLUMN && npuprof_is_known(cells[output->end]);
    int64_t end_ns = ends ? cells[output->end].integer : start_ns;
    /* A device's samplers already run during a warm-up, which is no part of the collection. */
    if (run->stream && npuprof_is_known(run->api.device) && end_ns < run->api.begin_ns)
        return false;
    return start_ns <= run->api.window_end_ns && end_ns >= run->api.window_start_ns;
}

static void add_row(npuprof_reading *self, int table, const npuprof_cell *cells)
{
    NpReaderRun *run = run_of(self);
    if (!run->chunk || table < 0 || (guint)table >= run->outputs->len) {
        if (!run->failed)
            problem(self, "its plugin added a row in open or close, or to no table of its own");
        run->failed = true;
        return;
    }
    const NpReaderOutput *output = &g_array_index(run->outputs, NpReaderOutput, table);
    run->rows_offered++;
    if (keeps_row(run, output, cells) && np_pipeline_wants(run->readers->pipeline, output->id))
        memcpy(np_chunk_add_row(run->chunk, output->id), cells, output->width * sizeof *cells);
}

static void set_record_size(npuprof_reading *self, size_t size)
{
    run_of(self)->reader.record_size = size;
}

static bool is_key(const char *key)
{
    return key && *key && key[strspn(key, "abcdefghijklmnopqrstuvwxyz0123456789_")] == '\0';
}

static const char *keep_text(NpNames *names, const char *given)
{
    return given ? np_names_text(names, np_names_add(names, given)) : NULL;
}

/* A full-sized copy in one block, whose texts are the pipeline's. NULL if it is malformed. */
static npuprof_table *copy_table(NpNames *names, const npuprof_table *given)
{
    npuprof_table table = {0};
    memcpy(&table, given, MIN(given->size, sizeof table));
    if (!is_key(table.name) || !table.columns || table.column_count - 1 >= MAX_COLUMNS ||
        table.column_size < offsetof(npuprof_column, heading))
        return NULL;
    g_autofree npuprof_table *copy =
        g_malloc0(sizeof table + table.column_count * sizeof(npuprof_column));
    npuprof_column *columns = (npuprof_column *)(copy + 1);
    *copy = table;
    copy->size = sizeof table;
    copy->name = keep_text(names, table.name);
    copy->columns = columns;
    copy->column_size = sizeof *columns;
    for (size_t i = 0; i < table.column_count; i++) {
        memcpy(&columns[i], (const char *)table.columns + i * table.column_size,
               MIN(table.column_size, sizeof *columns));
        if (!is_key(columns[i].key) || np_column_by_key(copy, columns[i].key) < i ||
            columns[i].type > NPUPROF_TYPE_TEXT)
            return NULL;
        columns[i].key = keep_text(names, columns[i].key);
        columns[i].heading = keep_text(names, columns[i].heading);
    }
    return g_steal_pointer(&copy);
}

static bool have_same_columns(const npuprof_table *one, const npuprof_table *other)
{
    for (size_t i = 0; one->column_count == other->column_count && i < one->column_count; i++) {
        if (!g_str_equal(one->columns[i].key, other->columns[i].key) ||
            one->columns[i].type != other->columns[i].type)
            return false;
    }
    return one->column_count == other->column_count;
}

static int refuse_table(NpReaderRun *run, const char *cause)
{
    np_completeness_problem(run->folder->completeness, "a reader of the plugin %s is left out: %s",
                            np_plugin_name(run->plugin), cause);
    run->failed = true;
    return NPUPROF_NO_TABLE;
}

/* The host can be steps ahead of the device, so a framework's rows have a window of their own. */
static int64_t selected_steps_start(const NpReaderRun *run)
{
    const NpCapture *capture = run->readers->reading->capture;
    return capture->survey && run->plugin == capture->claimant
               ? np_given_steps_host_start(capture->survey->steps)
               : NP_END_OF_TIME;
}

static int declare(npuprof_reading *self, const npuprof_table *given)
{
    NpReaderRun *run = run_of(self);
    NpReaders *readers = run->readers;
    g_autofree npuprof_table *table = copy_table(names_of(self), given);
    if (!table)
        return refuse_table(run, "a table needs its sizes and 1 to 1024 distinct columns, and its "
                                 "name and their keys may have only a-z, 0-9 and '_'");
    NpReaderOutput output = {
        np_pipeline_find(readers->pipeline, table->name), table->column_count,
        np_column_by_role(table, NPUPROF_ROLE_START), np_column_by_role(table, NPUPROF_ROLE_END),
        selected_steps_start(run) != NP_END_OF_TIME ? np_column_by_key(table, "step")
                                                    : NP_NO_COLUMN,
        /* The host's streams hold the records of all devices. */
        run->stream && run->folder->device == NP_HOST_FOLDER
            ? np_column_by_role(table, NPUPROF_ROLE_DEVICE)
            : NP_NO_COLUMN};
    if (output.id == NP_NO_TABLE) {
        output.id = np_pipeline_declare(readers->pipeline, table);
        g_ptr_array_add(readers->tables, g_steal_pointer(&table));
    } else if (output.id < readers->first_table ||
               !have_same_columns(table, np_pipeline_table(readers->pipeline, output.id))) {
        g_autofree char *cause = g_strdup_printf("another table is named %s", table->name);
        return refuse_table(run, cause);
    }
    g_array_append_val(run->outputs, output);
    return (int)run->outputs->len - 1;
}

static void add_view(npuprof_reading *self, const npuprof_view *view)
{
    GPtrArray *views = run_of(self)->readers->views;
    if (views && !g_ptr_array_find(views, view, NULL))
        g_ptr_array_add(views, (void *)view);
}

static const npuprof_table *find_table(npuprof_reading *self, const char *name)
{
    const NpPipeline *pipeline = run_of(self)->readers->pipeline;
    NpTableId id = np_pipeline_find(pipeline, name);
    return id == NP_NO_TABLE ? NULL : np_pipeline_table(pipeline, id);
}

static int input(npuprof_reading *self, const char *name, const char *const *keys, size_t *columns)
{
    NpReaderRun *run = run_of(self);
    const npuprof_table *table = find_table(self, name);
    guint count = 0;
    for (; table && keys[count]; count++) {
        columns[count] = np_column_by_key(table, keys[count]);
        if (columns[count] == NP_NO_COLUMN)
            return NPUPROF_NO_TABLE;
    }
    if (!table)
        return NPUPROF_NO_TABLE;
    NpReaderInput added = {
        np_pipeline_find(run->readers->pipeline, name),
        g_array_append_vals(g_array_new(FALSE, FALSE, sizeof(size_t)), columns, count),
        g_array_new(FALSE, FALSE, sizeof(npuprof_cell)),
    };
    g_array_append_val(run->inputs, added);
    return (int)run->inputs->len - 1;
}

/* Rows of another pipeline, with this one's numbers in the text columns that were asked for. */
static npuprof_rows renumber_texts(NpReaderRun *run, const NpReaderInput *from, npuprof_rows rows)
{
    const npuprof_table *table = np_pipeline_table(run->readers->pipeline, from->id);
    g_array_append_vals(g_array_set_size(from->cells, 0), rows.cells, rows.count * rows.width);
    npuprof_cell *cells = (npuprof_cell *)from->cells->data;
    for (guint i = 0; i < from->columns->len; i++) {
        size_t column = g_array_index(from->columns, size_t, i);
        if (table->columns[column].type != NPUPROF_TYPE_TEXT)
            continue;
        for (size_t at = column; at < from->cells->len; at += rows.width)
            cells[at] =
                npuprof_text(&run->api, np_names_text(run->input_names, np_cell_name(cells[at])));
    }
    return (npuprof_rows){cells, rows.count, rows.width};
}

static npuprof_rows rows(npuprof_reading *self, int number)
{
    NpReaderRun *run = run_of(self);
    if (!run->input_chunk || number < 0 || (guint)number >= run->inputs->len)
        return (npuprof_rows){0};
    const NpReaderInput *from = &g_array_index(run->inputs, NpReaderInput, number);
    if (!run->input_names)
        return np_chunk_rows(run->input_chunk, from->id);
    if (from->id >= NP_CORE_TABLES && !run->readers->survey)
        return (npuprof_rows){0};
    return renumber_texts(run, from, np_chunk_rows(run->input_chunk, from->id));
}

static bool read_on(npuprof_reading *self)
{
    NpReaderRun *run = run_of(self);
    return run->framer && run->input_chunk && np_framer_read(run->framer);
}

static void leave_undecoded(npuprof_reading *self)
{
    if (run_of(self)->framer)
        np_framer_leave_undecoded(run_of(self)->framer);
}

static void advance(npuprof_reading *self, int64_t ns)
{
    NpReaderRun *run = run_of(self);
    run->until_ns = MIN(ns, NP_END_OF_TIME - 1);
    run->advances = true;
}

static size_t core_metrics(npuprof_reading *self, int side, uint64_t cycles,
                           const uint64_t *counters, npuprof_core_metric *metrics, size_t capacity)
{
    const NpPlugin *chip = run_of(self)->readers->reading->plugin;
    const NpColumnKeys *keys = &np_column_keys[side == NPUPROF_SIDE_VECTOR];
    const char *mhz =
        metadata(self, side == NPUPROF_SIDE_VECTOR ? "aiv_frequency" : "aic_frequency");
    const NpColumnSetup setup = {{metadata(self, keys->group)},
                                 {metadata(self, keys->events)},
                                 .rated_mhz = mhz ? g_ascii_strtod(mhz, NULL) : 0,
                                 .one_core = true};
    g_autoptr(NpColumns) columns = chip ? np_columns_new(chip, &setup) : NULL;
    if (!columns)
        return 0;
    NpSideCounters sides[NPUPROF_MAX_SIDES] = {{cycles}};
    memcpy(sides[0].values, counters,
           MIN(np_plugin_decoder(chip)->traits->counter_slots, NPUPROF_MAX_COUNTERS) *
               sizeof *counters);
    double values[NP_MAX_COLUMNS];
    np_columns_evaluate(columns, sides, 0, values);
    size_t total, count = 0;
    const NpColumn *list = np_columns_list(columns, &total);
    for (size_t i = 0; i < total && count < capacity; i++) {
        if (list[i].unit != NP_COLUMN_COUNT && list[i].unit != NP_COLUMN_NUMBER)
            continue; /* These need a task's duration. */
        g_autofree char *key = g_ascii_strdown(list[i].name ?: list[i].heading, -1);
        metrics[count++] = (npuprof_core_metric){{keep_text(names_of(self), key), NPUPROF_TYPE_REAL,
                                                  NPUPROF_UNIT_NONE, NPUPROF_ROLE_COUNTER,
                                                  keep_text(names_of(self), list[i].heading)},
                                                 values[i],
                                                 !list[i].name};
    }
    return count;
}

void np_reader_run_offer_services(NpReaderRun *run)
{
    const NpReading *reading = run->readers->reading;
    bool on_device = run->folder->device != NP_HOST_FOLDER;
    /* The host runs ahead of a model's iterations, so their times do not select its records. */
    const NpFilter *filter = &run->readers->options.filter;
    bool stays_whole =
        run->stream && !on_device && filter->by_model && !filter->from_ns && !filter->to_ns;
    bool windowed = run->readers->windowed && !stays_whole;
    run->api = (npuprof_reading){
        .size = sizeof run->api,
        .state = g_malloc0(run->reader.state_size),
        .stream = run->stream ? run->stream->name : NULL,
        .device = on_device ? npuprof_integer(run->folder->device) : npuprof_unknown(),
        .chip_id = reading->capture->chip_id,
        .begin_ns = run->folder->start_ns,
        .window_start_ns = windowed ? reading->window.start_ns : INT64_MIN,
        .window_end_ns = windowed ? reading->window.end_ns : INT64_MAX,
        .may_lack_records = !np_is_complete(reading->capture->completeness),
        .metadata = metadata,
        .manifest = manifest,
        .unix_ns = unix_ns,
        .text = text,
        .text_of = text_of,
        .text_of_hash = text_of_hash,
        .add_row = add_row,
        .set_record_size = set_record_size,
        .declare = declare,
        .add_view = add_view,
        .find_table = find_table,
        .input = input,
        .rows = rows,
        .read_on = read_on,
        .advance = advance,
        .note = note,
        .problem = problem,
        .core_metrics = core_metrics,
        .leave_undecoded = leave_undecoded,
        .devices = run->readers->devices,
        .device_count = reading->device_count,
    };
    const NpCapture *capture = reading->capture;
    if (run->plugin != capture->claimant)
        return;
    run->api.input_folder = capture->input_folder;
    run->api.has_capture = !capture->is_empty;
    run->api.survey =
        capture->survey && capture->survey->run ? capture->survey->run->api.state : NULL;
    if (!run->readers->options.filter.from_ns)
        run->api.window_start_ns = MIN(run->api.window_start_ns, selected_steps_start(run));
}
