/* A reader that is only fed is a source. One that takes rows is a stage. */
#include "derive/readers.h"

#include <fnmatch.h>
#include <npuprof/plugin.h>

#include "derive/readers/survey.h"

static void finish(NpReaderRun *run)
{
    while (run->framer && np_framer_read(run->framer))
        continue;
    if (run->reader.finish)
        run->reader.finish(&run->api);
    run->finished = true;
}

static int64_t read_source(void *self, NpChunk *chunk)
{
    NpReaderRun *run = self;
    run->chunk = chunk;
    run->earliest_ns = NP_END_OF_TIME;
    if (!(run->framer ? np_framer_read(run->framer) : run->reader.produce(&run->api)))
        finish(run);
    run->chunk = NULL;
    /* The earliest of the last rows is a promise that slight disorder does not break. */
    if (!run->advances && run->earliest_ns != NP_END_OF_TIME)
        run->until_ns = MAX(run->until_ns, run->earliest_ns);
    return run->finished ? NP_END_OF_TIME : run->until_ns;
}

static bool is_wanted(const NpReaderRun *run)
{
    for (guint i = 0; i < run->outputs->len; i++) {
        NpTableId table = g_array_index(run->outputs, NpReaderOutput, i).id;
        if (np_pipeline_wants(run->readers->pipeline, table))
            return true;
    }
    return false;
}

static void want_inputs(const NpReaderRun *run, NpPipeline *pipeline)
{
    for (guint i = 0; i < run->inputs->len; i++) {
        const NpReaderInput *input = &g_array_index(run->inputs, NpReaderInput, i);
        if (input->id >= np_pipeline_table_count(pipeline))
            continue;
        np_pipeline_want(pipeline, input->id);
        for (guint c = 0; c < input->columns->len; c++)
            np_pipeline_want_column(pipeline, input->id, g_array_index(input->columns, size_t, c));
    }
}

static bool needs_second_pass(const NpReaderRun *run)
{
    return run->readers->windowed && (run->reader.flags & NPUPROF_READER_WHOLE_CAPTURE);
}

static bool start_source(void *self, G_GNUC_UNUSED NpPipeline *pipeline)
{
    const NpReaderRun *run = self;
    return run->framer || is_wanted(run);
}

/* A stream is read for its damage even if nobody wants the rows. */
static bool start_stage(void *self, NpPipeline *pipeline)
{
    NpReaderRun *run = self;
    if (is_wanted(run) && !needs_second_pass(run))
        want_inputs(run, pipeline);
    else if (is_wanted(run))
        np_pipeline_want(pipeline, NP_TABLE_TASKS);
    return run->framer || is_wanted(run);
}

/* The core finds damage as it reads, on other threads. */
static void learn_of_losses(NpReaderRun *run, NpCompleteness *completeness)
{
    NP_LOCK_SCOPE(&completeness->lock);
    run->api.may_lack_records |= completeness->problems->len > 0;
}

static void take(void *self, const NpChunk *chunk, void *prepared G_GNUC_UNUSED)
{
    NpReaderRun *run = self;
    run->input_chunk = chunk;
    learn_of_losses(run, run->input_account);
    run->reader.take(&run->api, chunk->until_ns);
    run->input_chunk = NULL;
}

void np_reader_run_take_from(NpReaderRun *run, NpPipeline *pipeline)
{
    static const NpNodeOps ops = {.take = take};
    want_inputs(run, pipeline);
    if (run->reader.take)
        np_pipeline_add(pipeline, &ops, run);
    run->input_names = np_pipeline_names(pipeline);
}

/* Opens the core's rows in a pipeline of their own, which has no window. */
static bool begin_second_pass(NpReaderRun *run)
{
    const int *device = &run->folder->device;
    NpAnalysisOptions options = run->readers->options;
    options.filter = (NpFilter){.devices = (const uint32_t *)device, .device_count = *device >= 0};
    options.progress = NULL;
    g_autoptr(NpPipeline) pipeline = np_pipeline_new();
    g_autoptr(GError) error = NULL;
    NpCapture *capture = np_capture_open(run->readers->reading->capture->path, &error);
    if (!capture || !np_reading_open(pipeline, capture, &options, &error)) {
        run->api.problem(&run->api, error->message);
        return false;
    }
    want_inputs(run, pipeline);
    if (run->folder->device != NP_HOST_FOLDER) {
        run->api.window_start_ns = run->kept_tasks.start_ns;
        run->api.window_end_ns = run->kept_tasks.end_ns;
    }
    run->input_names = np_pipeline_names(pipeline);
    run->input_account = capture->completeness;
    run->whole_capture = g_steal_pointer(&pipeline);
    return true;
}

/* Gives the reader one more chunk of the whole capture. False once it has no more to add. */
static bool advance_second_pass(NpReaderRun *run)
{
    if (!run->whole_capture && !begin_second_pass(run))
        return false;
    uint64_t rows_before = run->rows_offered;
    NpChunk chunk = *np_pipeline_pull(run->whole_capture);
    chunk.until_ns = MIN(chunk.until_ns, NPUPROF_AFTER_ALL_SOURCES);
    take(run, &chunk, NULL);
    if (chunk.until_ns < NPUPROF_AFTER_ALL_SOURCES ||
        (run->framer && run->rows_offered > rows_before))
        return true;
    take(run, np_pipeline_pull(run->whole_capture), NULL);
    run->input_names = NULL;
    run->input_account = NULL;
    g_clear_pointer(&run->whole_capture, np_pipeline_free);
    return false;
}

/* Each device has its own times for a step, and the reading's window spans them all. */
static void note_kept_tasks(NpReaderRun *run, const NpChunk *chunk)
{
    npuprof_rows tasks = np_chunk_rows(chunk, NP_TABLE_TASKS);
    for (size_t i = 0; i < tasks.count; i++) {
        const npuprof_cell *task = npuprof_row_at(tasks, i);
        if (task[NP_TASK_DEVICE].integer != run->folder->device)
            continue;
        run->kept_tasks.start_ns = MIN(run->kept_tasks.start_ns, task[NP_TASK_END_NS].integer);
        run->kept_tasks.end_ns = MAX(run->kept_tasks.end_ns, task[NP_TASK_START_NS].integer);
    }
}

/*
 * Second passes take turns, since each holds a join's memory. The run before is an earlier stage,
 * which may be some chunks ahead, so the answer goes by this run's own count of them.
 */
static bool has_turn(const NpReaderRun *run)
{
    const NpReaderRun *before = run->pass_before;
    while (before && !(before->framer && is_wanted(before)))
        before = before->pass_before;
    uint64_t drained_at = before ? atomic_load(&before->drained_at) : 1;
    return drained_at > 0 && drained_at <= run->spare_chunks;
}

/* Returns whether the run may have more to add in a spare chunk. */
static bool derive_rows(NpReaderRun *run, const NpChunk *chunk)
{
    if (!needs_second_pass(run)) {
        uint64_t rows_before = run->rows_offered;
        take(run, chunk, NULL);
        return run->rows_offered > rows_before;
    }
    note_kept_tasks(run, chunk);
    if (atomic_load(&run->drained_at))
        return false;
    if (chunk->until_ns == NP_END_OF_TIME) {
        while (advance_second_pass(run))
            continue;
        return false;
    }
    return run->spare_chunks == 0 || !has_turn(run) || advance_second_pass(run);
}

static void derive(void *self, NpChunk *chunk)
{
    NpReaderRun *run = self;
    run->chunk = chunk;
    run->spare_chunks += chunk->until_ns == NPUPROF_AFTER_ALL_SOURCES;
    bool has_more = is_wanted(run) && derive_rows(run, chunk);
    if (!has_more && !atomic_load(&run->drained_at))
        atomic_store(&run->drained_at, run->spare_chunks);
    if (chunk->until_ns == NP_END_OF_TIME)
        finish(run);
    run->chunk = NULL;
}

static bool has_rows_to_drain(void *self, G_GNUC_UNUSED NpPipeline *pipeline)
{
    const NpReaders *readers = self;
    for (guint i = 0; i < readers->runs->len; i++) {
        NpReaderRun *run = readers->runs->pdata[i];
        if (run->framer && run->reader.take && is_wanted(run) && !atomic_load(&run->drained_at))
            return true;
    }
    return false;
}

/* A source of empty chunks, so that a stage need not put all the rest of its stream into the last.
 */
static int64_t read_spare_chunk(void *self, G_GNUC_UNUSED NpChunk *chunk)
{
    return has_rows_to_drain(self, NULL) ? NPUPROF_AFTER_ALL_SOURCES : NP_END_OF_TIME;
}

void np_reader_run_free(NpReaderRun *run)
{
    if (run->reader.close)
        run->reader.close(&run->api);
    g_clear_pointer(&run->framer, np_framer_free);
    for (guint i = 0; i < run->inputs->len; i++) {
        g_array_unref(g_array_index(run->inputs, NpReaderInput, i).columns);
        g_array_unref(g_array_index(run->inputs, NpReaderInput, i).cells);
    }
    g_array_unref(run->inputs);
    g_array_unref(run->outputs);
    g_free(run->api.state);
    g_free(run);
}

/* The element of an array whose elements begin with their size. */
static const void *element_at(const void *array, size_t index)
{
    return (const char *)array + index * *(const size_t *)array;
}

bool np_reader_run_open(NpReaderRun *run)
{
    const npuprof_reader *reader = &run->reader;
    for (size_t i = 0; i < reader->table_count && !run->failed; i++)
        run->api.declare(&run->api, element_at(reader->tables, i));
    if (run->failed)
        return false;
    for (size_t i = 0; i < reader->view_count; i++)
        run->api.add_view(&run->api, element_at(reader->views, i));
    if ((reader->open && !reader->open(&run->api)) || run->failed)
        return false;
    if (!run->stream)
        return true;
    if (!reader->record_size && !reader->measure && !(reader->flags & NPUPROF_READER_LINES)) {
        run->api.problem(&run->api, "its plugin does not say how long a record is");
        return false;
    }
    run->framer = np_framer_new(run->stream, reader, &run->api, reader->record_size);
    if (run->readers->windowed)
        np_framer_seek_window(run->framer);
    return true;
}

NpReaderRun *np_reader_run_new(NpReaderRun prototype, const NpFolder *folder, NpStream *stream)
{
    NpReaderRun *run = g_new(NpReaderRun, 1);
    *run = prototype;
    run->folder = folder;
    run->stream = stream;
    run->outputs = g_array_new(FALSE, FALSE, sizeof(NpReaderOutput));
    run->inputs = g_array_new(FALSE, FALSE, sizeof(NpReaderInput));
    run->until_ns = INT64_MIN;
    run->input_account = folder->completeness;
    run->kept_tasks = (NpSpan){INT64_MAX, INT64_MIN};
    np_reader_run_offer_services(run);
    return run;
}

static void add_run(NpReaderRun prototype, const NpFolder *folder, NpStream *stream)
{
    static const NpNodeOps source = {.start = start_source, .read = read_source};
    static const NpNodeOps stage = {.start = start_stage, .derive = derive};
    NpReaderRun *run = np_reader_run_new(prototype, folder, stream);
    g_ptr_array_add(run->readers->runs, run);
    if (!np_reader_run_open(run) || !(run->framer || run->reader.take || run->reader.produce))
        return;
    np_pipeline_add(run->readers->pipeline, run->reader.take ? &stage : &source, run);
    if (run->reader.take && needs_second_pass(run)) {
        run->pass_before = run->readers->last_second_pass;
        run->readers->last_second_pass = run;
    }
}

static void add_runs_in(NpReaderRun prototype, const NpFolder *folder)
{
    for (guint i = 0; i < folder->streams->len; i++) {
        NpStream *stream = folder->streams->pdata[i];
        if (fnmatch(prototype.reader.stream, stream->name, FNM_CASEFOLD) == 0)
            add_run(prototype, folder, stream);
    }
}

static void add_reader(NpReaderRun prototype)
{
    const NpReading *reading = prototype.readers->reading;
    NpFolder *host = reading->capture->host;
    const char *name = prototype.reader.stream;
    if (name && !strchr(name, '/')) {
        add_runs_in(prototype, host);
        for (uint32_t d = 0; d < reading->device_count; d++)
            add_runs_in(prototype, reading->devices[d].folder);
        return;
    }
    NpStream *file =
        name ? np_capture_file_stream(reading->capture, reading->capture->path, name) : NULL;
    if (file || !name)
        add_run(prototype, host, file);
}

static void add_plugin(NpReaders *readers, const NpPlugin *plugin, bool stages)
{
    const npuprof_table_ops *tables = np_plugin_descriptor(plugin)->tables;
    for (const npuprof_reader *const *given = tables ? tables->readers : NULL; given && *given;
         given++) {
        NpReaderRun prototype = {.readers = readers, .plugin = plugin};
        memcpy(&prototype.reader, *given, MIN((*given)->size, sizeof prototype.reader));
        if ((prototype.reader.take != NULL) == stages)
            add_reader(prototype);
    }
}

static GPtrArray *load_plugins(const NpReading *reading, NpRegistry *registry)
{
    GPtrArray *plugins = g_ptr_array_new();
    if (reading->plugin)
        g_ptr_array_add(plugins, (void *)reading->plugin);
    for (NpPlugin *const *module = np_registry_modules(registry); *module; module++) {
        g_autoptr(GError) error = NULL;
        if (np_plugin_value(*module, "input", "holds") ||
            np_plugin_value(*module, "input", "names"))
            continue;
        if (np_plugin_load(*module, &error))
            g_ptr_array_add(plugins, *module);
        else
            np_completeness_note(reading->capture->completeness, "no tables from the module %s: %s",
                                 np_plugin_name(*module), error->message);
    }
    return plugins;
}

/* In the last chunk no source runs any more, so the streams' counts are this thread's. */
static void finish_account(void *self, NpChunk *chunk)
{
    const NpReaders *readers = self;
    if (chunk->until_ns != NP_END_OF_TIME)
        return;
    for (guint i = 0; i < readers->runs->len; i++) {
        const NpReaderRun *run = readers->runs->pdata[i];
        if (run->framer && run->finished)
            np_framer_account(run->framer, run->stream);
    }
    np_completeness_sort(readers->reading->capture->completeness);
}

static void free_readers(void *self)
{
    NpReaders *readers = self;
    g_ptr_array_unref(readers->runs);
    g_ptr_array_unref(readers->tables);
    g_free(readers->devices);
    if (readers->dictionary.names)
        np_dictionary_clear(&readers->dictionary);
    pthread_mutex_destroy(&readers->lock);
    g_free(readers);
}

void np_readers_add(NpPipeline *pipeline, const NpReading *reading,
                    const NpAnalysisOptions *options, GPtrArray *views)
{
    static const NpNodeOps owner = {.derive = finish_account, .free = free_readers};
    static const NpNodeOps spare_chunks = {.start = has_rows_to_drain, .read = read_spare_chunk};
    const NpFilter *filter = &options->filter;
    NpReaders *readers = g_new(NpReaders, 1);
    *readers = (NpReaders){
        .pipeline = pipeline,
        .names = np_pipeline_names(pipeline),
        .reading = reading,
        .options = *options,
        .windowed = filter->by_step || filter->from_ns || filter->to_ns,
        .devices = g_new(uint32_t, reading->device_count),
        .first_table = np_pipeline_table_count(pipeline),
        .views = views,
        .runs = g_ptr_array_new_with_free_func((GDestroyNotify)np_reader_run_free),
        .tables = g_ptr_array_new_with_free_func(g_free),
    };
    pthread_mutex_init(&readers->lock, NULL);
    for (uint32_t d = 0; d < reading->device_count; d++)
        readers->devices[d] = reading->devices[d].id;
    g_autoptr(GPtrArray) plugins = load_plugins(reading, options->plugins);
    for (int stages = 0; stages <= 1; stages++) {
        for (guint i = 0; i < plugins->len; i++)
            add_plugin(readers, plugins->pdata[i], stages);
    }
    /* The plugin that claims the input comes last, so that it finds the tables of all others. */
    const NpCapture *capture = reading->capture;
    bool is_surveyed =
        capture->survey &&
        (capture->survey->run || !np_plugin_descriptor(capture->claimant)->tables->survey);
    for (int stages = 0; is_surveyed && stages <= 1; stages++)
        add_plugin(readers, capture->claimant, stages);
    readers->views = NULL;
    np_pipeline_add(pipeline, &spare_chunks, readers);
    np_pipeline_add(pipeline, &owner, readers);
}
