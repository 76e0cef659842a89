#include "analysis/reading.h"

#include <inttypes.h>
#include <math.h>

#include "analysis/join/seek.h"
#include "base/error.h"
#include "capture/write/account.h"

#define NO_TIME ((NpSpan){INT64_MAX, INT64_MIN})

typedef struct {
    NpReading reading;
    NpJoinSetup setup;
    bool threaded;
    NpMerge *merge; /* NULL before the first read and after the last. */
    NpRowWriter writer;

    npuprof_table tasks;
    GArray *task_columns;    /* npuprof_column */
    GArray *counters;        /* NpColumn, of all devices. */
    GArray *devices;         /* NpDeviceInfo */
    GPtrArray *own_counters; /* For each outline, where its columns are among those; or NULL. */
    bool wants_counters;
} Source;

/* A report needs fewer than half of the counters. */
static void narrow_counters(Source *source, const NpPipeline *pipeline, guint device)
{
    NpDeviceOutline *outline = source->setup.outlines->pdata[device];
    const size_t *places = source->own_counters->pdata[device];
    if (!places)
        return;
    size_t count;
    bool wanted[NP_MAX_COLUMNS];
    np_columns_list(outline->columns, &count);
    for (size_t i = 0; i < count; i++) {
        wanted[i] = np_pipeline_wants_column(pipeline, NP_TABLE_TASKS, NP_TASK_WIDTH + places[i]);
        source->wants_counters |= wanted[i];
    }
    np_columns_narrow(outline->columns, wanted);
}

static bool start(void *self, NpPipeline *pipeline)
{
    Source *source = self;
    for (NpTableId table = 0; table < NP_CORE_TABLES; table++)
        source->writer.wants[table] = np_pipeline_wants(pipeline, table);
    for (guint i = 0; i < source->own_counters->len; i++)
        narrow_counters(source, pipeline, i);
    return true;
}

static void begin_merge(Source *source)
{
    NpPass pass = np_plan_pass(&source->setup, source->threaded);
    if (pass.partial)
        np_completeness_note(source->reading.capture->completeness,
                             "only the records around the window were read, so the counts and "
                             "findings here are of those");
    source->merge = np_merge_new(&source->setup, &pass);
    for (guint i = 0; source->wants_counters && i < source->own_counters->len; i++)
        np_merge_want_counters(source->merge, i, source->own_counters->pdata[i]);
}

static int64_t read_chunk(void *self, NpChunk *chunk)
{
    Source *source = self;
    if (!source->merge)
        begin_merge(source);
    source->writer.chunk = chunk;
    int64_t until_ns = np_merge_read(source->merge, &source->writer);
    if (until_ns == NP_END_OF_TIME) {
        source->reading.end_ns = np_merge_end_ns(source->merge);
        np_completeness_sort(source->reading.capture->completeness);
        /* The sinks need the most memory as they finish, which is next. */
        g_clear_pointer(&source->merge, np_merge_free);
    }
    return until_ns;
}

static void free_source(void *self)
{
    Source *source = self;
    g_clear_pointer(&source->merge, np_merge_free);
    g_clear_pointer(&source->setup.earlier_collectives, g_array_unref);
    g_ptr_array_unref(source->setup.outlines);
    np_host_input_free(source->setup.input);
    g_ptr_array_unref(source->own_counters);
    g_array_unref(source->devices);
    g_array_unref(source->counters);
    g_array_unref(source->task_columns);
    np_capture_free(source->reading.capture);
    g_free(source);
}

static const NpPlugin *find_plugin(const NpCapture *capture, const NpAnalysisOptions *options)
{
    bool host_only = capture->devices->len == 0;
    if (host_only && capture->chip_id < 0)
        return NULL;
    g_autoptr(GError) error = NULL;
    const char *soc =
        np_folder_info(host_only ? capture->host : capture->devices->pdata[0], NP_INFO_SOC);
    const NpPlugin *plugin =
        np_registry_find_soc(options->plugins, soc, capture->chip_id, options->fallback, &error);
    if (!plugin && host_only)
        np_completeness_note(capture->completeness, "only the host was recorded: %s",
                             error->message);
    else if (!plugin)
        np_completeness_problem(capture->completeness, "only the host's side can be read: %s",
                                error->message);
    return plugin;
}

static bool has_tasks(const NpFolder *folder, const npuprof_decoder *decoder)
{
    for (size_t i = 0; i < decoder->stream_count; i++) {
        const npuprof_stream *stream = &decoder->streams[i];
        if ((stream->role == NPUPROF_STREAM_TASK_LOG || stream->role == NPUPROF_STREAM_TRACK) &&
            np_folder_stream(folder, stream->name))
            return true;
    }
    return false;
}

/* In system mode, which has a period, the vendor writes host/ only for the host's samplers. */
static bool needs_host(const NpFolder *device, const NpPlugin *plugin)
{
    const char *process = np_folder_sample(device, "host_sys");
    const char *usage = np_folder_sample(device, "hostSysUsage");
    const char *period = np_folder_sample(device, "profiling_period");
    if ((process && *process) || (usage && *usage))
        return true;
    if (period)
        return g_ascii_strtoll(period, NULL, 10) <= 0;
    /* npuprof writes it always, with the account of what was lost. */
    return !plugin || np_folder_sample(device, NP_SAMPLE_CHANNELS_ON) ||
           has_tasks(device, np_plugin_decoder(plugin));
}

static void check_host_folder(const NpCapture *capture, const NpPlugin *plugin)
{
    if (capture->is_empty || g_file_test(capture->host->path, G_FILE_TEST_IS_DIR))
        return;
    bool needed = false;
    for (guint i = 0; i < capture->devices->len; i++)
        needed |= needs_host(capture->devices->pdata[i], plugin);
    if (needed)
        np_completeness_problem(capture->completeness, "host: the folder is missing");
}

static bool can_read_device(const NpFolder *folder)
{
    if (folder->device_hz == 0)
        np_completeness_problem(
            folder->completeness,
            "%s/info.json.%d: no hwts_frequency, so the device's times have no unit", folder->name,
            folder->device);
    else if (!folder->device_anchored)
        np_completeness_problem(folder->completeness,
                                "%s: its clock has no anchor: durations are true, but its first "
                                "record is placed at the start of the capture",
                                folder->name);
    return folder->device_hz != 0;
}

/*
 * A device's counter and its monotonic clock both start about when it boots, so their readings give
 * the frequency roughly. Some boards may differ from their manifest, so both must speak against it.
 */
static void check_frequency(const NpFolder *folder, const NpPlugin *plugin)
{
    double stated_mhz = (double)folder->device_hz / 1e6;
    double usual_mhz = np_plugin_counter_khz(plugin, np_folder_info(folder, NP_INFO_SOC)) / 1e3;
    double uptime_us = (double)folder->sampler_clock.ticks / 1e3;
    double seen_mhz = uptime_us > 0 ? (double)folder->device_clock.ticks / uptime_us : NAN;
    if (fabs(stated_mhz - usual_mhz) > 0.02 * usual_mhz &&
        fabs(seen_mhz - usual_mhz) < MIN(0.2 * usual_mhz, fabs(seen_mhz - stated_mhz)))
        np_completeness_problem(
            folder->completeness,
            "%s/info.json.%d: hwts_frequency is %g, but the chip and its clock "
            "readings say %g; the device's times are wrong until it is corrected",
            folder->name, folder->device, stated_mhz, usual_mhz);
}

static void open_devices(Source *source, const NpFilter *filter)
{
    NpCapture *capture = source->reading.capture;
    const NpPlugin *plugin = source->reading.plugin;
    for (guint i = 0; i < capture->devices->len; i++) {
        const NpFolder *folder = capture->devices->pdata[i];
        NpDeviceInfo info = {
            .id = (uint32_t)folder->device,
            .folder = folder,
            .rated_mhz = (uint32_t)np_folder_info_number(folder, "aic_frequency"),
            .cube_cores = (uint32_t)np_folder_info_number(folder, "ai_core_num"),
            .vector_cores = (uint32_t)np_folder_info_number(folder, "aiv_num"),
        };
        if (!np_filter_keeps_device(filter, info.id))
            continue;
        g_array_append_val(source->devices, info);
        if (!plugin || !can_read_device(folder))
            continue;
        check_frequency(folder, plugin);
        g_ptr_array_add(source->setup.outlines,
                        np_device_outline_new(capture, plugin, &info,
                                              source->setup.input->wide_stream_ids, filter));
    }
    if (filter->device_count > 0 && source->devices->len == 0)
        np_completeness_note(capture->completeness,
                             "it has none of the devices that were asked for");
}

static int64_t since_start(const NpCapture *capture, int64_t ns)
{
    return capture->start_ns + MIN(MAX(ns, 0), INT64_MAX - capture->start_ns);
}

static NpSpan intersect(NpSpan a, NpSpan b)
{
    NpSpan both = {MAX(a.start_ns, b.start_ns), MIN(a.end_ns, b.end_ns)};
    return both.start_ns <= both.end_ns ? both : NO_TIME;
}

/* Each device has its own window of steps, and the host's spans them all. */
static gboolean find_windows(NpJoinSetup *setup, GError **error)
{
    const NpCapture *capture = setup->input->capture;
    const NpFilter *filter = &setup->filter;
    NpSpan asked = {since_start(capture, filter->from_ns),
                    filter->to_ns ? since_start(capture, filter->to_ns) : INT64_MAX};
    NpSpan steps = NO_TIME;
    for (guint i = 0; i < setup->outlines->len; i++) {
        NpDeviceOutline *outline = setup->outlines->pdata[i];
        NpSpan own = filter->by_step ? outline->chosen_steps : asked;
        outline->window = intersect(asked, own);
        steps = (NpSpan){MIN(steps.start_ns, own.start_ns), MAX(steps.end_ns, own.end_ns)};
    }
    if (filter->by_model && steps.start_ns > steps.end_ns)
        return np_fail(error, NP_ERROR_INVALID,
                       "%s has no such iteration of model %" PRIu32
                       "; step_trace lists those that it has",
                       capture->path, filter->model);
    if (filter->by_step && steps.start_ns > steps.end_ns)
        return np_fail(error, NP_ERROR_INVALID,
                       "%s has no step from %" PRIu64 " to %" PRIu64
                       "; step_trace lists those that it has",
                       capture->path, filter->first_step, filter->last_step);
    setup->window = intersect(asked, filter->by_step ? steps : asked);
    return TRUE;
}

npuprof_column np_counter_column(NpNames *names, const NpColumn *counter)
{
    static const npuprof_unit units[] = {
        [NP_COLUMN_COUNT] = NPUPROF_UNIT_COUNT,
        [NP_COLUMN_TIME] = NPUPROF_UNIT_NS,
        [NP_COLUMN_NUMBER] = NPUPROF_UNIT_NONE,
        [NP_COLUMN_PERCENT] = NPUPROF_UNIT_PERCENT,
    };
    const char *name = counter->name ? counter->name : counter->heading;
    return (npuprof_column){
        np_names_text(names, np_names_add_bytes(names, name, strcspn(name, "("))),
        NPUPROF_TYPE_REAL, units[counter->unit], NPUPROF_ROLE_COUNTER, counter->heading};
}

/* Returns its place among the counters of all devices. */
static size_t add_counter(Source *source, NpNames *names, const NpColumn *counter)
{
    for (guint i = 0; i < source->counters->len; i++) {
        const NpColumn *known = &g_array_index(source->counters, NpColumn, i);
        if (g_strcmp0(known->heading, counter->heading) == 0 &&
            g_strcmp0(known->name, counter->name) == 0)
            return i;
    }
    npuprof_column column = np_counter_column(names, counter);
    g_array_append_val(source->task_columns, column);
    g_array_append_vals(source->counters, counter, 1);
    return source->counters->len - 1;
}

static void declare_tables(Source *source, NpPipeline *pipeline)
{
    source->tasks = np_core_tables[NP_TABLE_TASKS];
    g_array_append_vals(source->task_columns, source->tasks.columns, NP_TASK_WIDTH);
    for (guint i = 0; i < source->setup.outlines->len; i++) {
        const NpDeviceOutline *outline = source->setup.outlines->pdata[i];
        size_t count = 0;
        const NpColumn *columns = outline->counter_order != NP_COUNTERS_NONE
                                      ? np_columns_list(outline->columns, &count)
                                      : NULL;
        size_t *places = g_new(size_t, count);
        for (size_t k = 0; k < count; k++)
            places[k] = add_counter(source, np_pipeline_names(pipeline), &columns[k]);
        g_ptr_array_add(source->own_counters, places);
    }
    source->tasks.columns = (const npuprof_column *)source->task_columns->data;
    source->tasks.column_count = source->task_columns->len;
    for (NpTableId id = 0; id < NP_CORE_TABLES; id++)
        np_pipeline_declare(pipeline, id == NP_TABLE_TASKS ? &source->tasks : &np_core_tables[id]);
}

const NpReading *np_reading_open(NpPipeline *pipeline, NpCapture *capture,
                                 const NpAnalysisOptions *options, GError **error)
{
    static const NpNodeOps ops = {.start = start, .read = read_chunk, .free = free_source};
    capture->progress = (NpReadProgress){options->progress, options->user};
    const NpPlugin *plugin = find_plugin(capture, options);
    if (plugin && !np_plugin_task_metrics(plugin, error))
        return NULL;
    check_host_folder(capture, plugin);
    const npuprof_traits *traits = plugin ? np_plugin_decoder(plugin)->traits : NULL;
    Source *source = g_new(Source, 1);
    *source = (Source){
        .reading = {capture, plugin, .end_ns = MAX(capture->end_ns, capture->start_ns)},
        .setup = {.input = np_host_input_new(capture, traits, np_pipeline_names(pipeline)),
                  .outlines = g_ptr_array_new_with_free_func(np_device_outline_free),
                  .filter = options->filter},
        .threaded = !options->one_thread,
        .task_columns = g_array_new(FALSE, FALSE, sizeof(npuprof_column)),
        .counters = g_array_new(FALSE, FALSE, sizeof(NpColumn)),
        .devices = g_array_new(FALSE, FALSE, sizeof(NpDeviceInfo)),
        .own_counters = g_ptr_array_new_with_free_func(g_free),
    };
    open_devices(source, &options->filter);
    if (!find_windows(&source->setup, error)) {
        free_source(source);
        return NULL;
    }
    declare_tables(source, pipeline);
    source->writer =
        (NpRowWriter){.filter = &source->setup.filter, .counter_count = source->counters->len};
    source->reading.filter = &source->setup.filter;
    if (options->filter.by_model)
        source->reading.model_name =
            np_host_input_model_name(source->setup.input, options->filter.model);
    source->reading.window = source->setup.window;
    source->reading.devices = (const NpDeviceInfo *)source->devices->data;
    source->reading.device_count = source->devices->len;
    source->reading.counters = (const NpColumn *)source->counters->data;
    source->reading.counter_count = source->counters->len;
    np_pipeline_add(pipeline, &ops, source);
    return &source->reading;
}
