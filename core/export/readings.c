#include "export/readings.h"

#include <npuprof/plugin.h>
#include <string.h>

#include "analysis/key-index.h"
#include "capture/read/stream.h"
#include "export/values.h"

/* A plugin's stream stays in memory for the whole export. */
#define MAX_STREAM_BYTES (UINT64_C(1) << 30)

/* One reader on one folder. */
typedef struct {
    const npuprof_stream_reader *reader;
    const NpFolder *folder;
    const NpDevice *device; /* NULL on the host. */
    NpStream *stream;       /* NULL for a reader of collectives. */
    GByteArray *bytes;
} Source;

struct NpReadings {
    const NpProfile *profile;
    gboolean windowed;
    GArray *sources;
};

typedef struct {
    NpTaskKey key;
    NpName name;
    bool kept; /* By the filter. */
} Operator;

typedef struct {
    npuprof_v1_reading api; /* First, so that the services find the rest. */
    const NpReadings *readings;
    const Source *source;
    const NpReadingSink *sink; /* NULL in the first run, which counts. */
    size_t position;
    int64_t records;
    GString *line;
    GArray *operators; /* Operator, by start. It and its index are made when first needed. */
    NpKeyIndex index;
    npuprof_collective collective;
    npuprof_transfer transfer;
} Run;

static size_t read_bytes(npuprof_v1_reading *self, void *buffer, size_t size)
{
    Run *run = (Run *)self;
    size_t taken = MIN(size, run->source->bytes->len - run->position);
    if (taken == 0)
        return 0;
    memcpy(buffer, run->source->bytes->data + run->position, taken);
    run->position += taken;
    run->records++;
    return taken;
}

static const char *read_line(npuprof_v1_reading *self)
{
    Run *run = (Run *)self;
    size_t left = run->source->bytes->len - run->position;
    if (left == 0)
        return NULL;
    const char *start = (const char *)run->source->bytes->data + run->position;
    const char *newline = memchr(start, '\n', left);
    size_t length = newline ? (size_t)(newline - start) : left;
    run->position += length + (newline != NULL);
    run->records++;
    return g_string_append_len(g_string_truncate(run->line, 0), start, (gssize)length)->str;
}

static void count_damage(npuprof_v1_reading *self, size_t size, const char *why)
{
    Run *run = (Run *)self;
    if (run->sink || !run->source->stream)
        return;
    np_stream_damage(run->source->stream, run->position - MIN(size, run->position), 1, why);
    run->records--;
}

static const char *metadata(npuprof_v1_reading *self, const char *key)
{
    const NpFolder *folder = ((Run *)self)->source->folder;
    const char *value = np_folder_sample(folder, key);
    return value ? value : np_folder_info(folder, key);
}

static int64_t unix_ns(npuprof_v1_reading *self, npuprof_clock clock, uint64_t value)
{
    const NpFolder *folder = ((Run *)self)->source->folder;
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

static NpTaskKey task_key(const NpProfile *profile, uint32_t stream, uint32_t id)
{
    gboolean by_id_alone = np_plugin_decoder(profile->plugin)->traits->device_wide_task_ids;
    return (NpTaskKey){.stream = by_id_alone ? 0 : stream, .task = id};
}

static void add_operator(Run *run, uint32_t stream, uint32_t id, uint32_t info_number, bool kept)
{
    const NpProfile *profile = run->readings->profile;
    const NpTaskInfo *info = &profile->infos[info_number];
    Operator entry = {task_key(profile, stream, id), info->name, kept};
    if ((info->roles & NP_TASK_OPERATOR) && (info->roles & NP_TASK_AI_CORE))
        g_array_append_val(run->operators, entry);
}

static void index_operators(Run *run)
{
    const NpDevice *device = run->source->device;
    run->operators = g_array_new(FALSE, FALSE, sizeof(Operator));
    for (guint i = 0; i < device->earlier_tasks->len; i++) {
        const NpEarlierTask *task = &g_array_index(device->earlier_tasks, NpEarlierTask, i);
        add_operator(run, task->stream, task->id, task->info, false);
    }
    for (const NpTask *task = device->tasks; task < device->tasks + device->task_count; task++)
        add_operator(run, task->stream, task->id, task->info, true);
    run->index = np_key_index(run->operators->data, sizeof(Operator), run->operators->len);
}

static const Operator *find_operator(Run *run, uint32_t stream, uint32_t id, uint32_t nth)
{
    const NpProfile *profile = run->readings->profile;
    if (!run->sink || !run->source->device || !profile->plugin)
        return NULL;
    if (!run->operators)
        index_operators(run);
    NpKeyGroup executions = np_key_index_find(&run->index, task_key(profile, stream, id));
    return nth < executions.count ? &g_array_index(run->operators, Operator, executions.items[nth])
                                  : NULL;
}

static const char *operator_name(npuprof_v1_reading *self, uint32_t stream, uint32_t id,
                                 uint32_t nth)
{
    Run *run = (Run *)self;
    const Operator *found = find_operator(run, stream, id, nth);
    return found ? np_name(run->readings->profile, found->name) : NULL;
}

static int keeps_task(npuprof_v1_reading *self, uint32_t stream, uint32_t id, uint32_t nth)
{
    Run *run = (Run *)self;
    if (!run->readings->windowed)
        return true;
    const Operator *found = find_operator(run, stream, id, nth);
    return found && found->kept;
}

/* The run that counts keeps all, so that it finds the damage outside the window too. */
static int keeps_time(npuprof_v1_reading *self, int64_t time_ns)
{
    const Run *run = (Run *)self;
    const NpSpan *window = &run->readings->profile->window;
    return !run->sink || !run->readings->windowed || time_ns == NPUPROF_NO_TIME ||
           (time_ns >= window->start_ns && time_ns <= window->end_ns);
}

static void add_row(npuprof_v1_reading *self, const npuprof_v1_table *table, int64_t time_ns,
                    const npuprof_v1_cell *cells)
{
    const Run *run = (Run *)self;
    if (run->sink && run->sink->row && keeps_time(self, time_ns))
        run->sink->row(run->sink->user, self->device, table, cells);
}

static void add_sample(npuprof_v1_reading *self, const npuprof_track *track, int64_t time_ns,
                       double value)
{
    const Run *run = (Run *)self;
    if (run->sink && run->sink->sample && keeps_time(self, time_ns))
        run->sink->sample(run->sink->user, self->device, track, time_ns, value);
}

static const char *name_if_known(const Run *run, NpName name)
{
    return name == NP_NO_NAME ? NULL : np_name(run->readings->profile, name);
}

static const npuprof_collective *collective_at(npuprof_v1_reading *self, size_t index)
{
    Run *run = (Run *)self;
    const NpDevice *device = run->source->device;
    if (!device || index >= device->collectives->len)
        return NULL;
    const NpCollective *collective = &g_array_index(device->collectives, NpCollective, index);
    run->collective = (npuprof_collective){
        .type = name_if_known(run, collective->op_type),
        .start_ns = collective->start_ns,
        .end_ns = collective->end_ns,
    };
    return &run->collective;
}

static const npuprof_transfer *transfer_at(npuprof_v1_reading *self, size_t index)
{
    Run *run = (Run *)self;
    const NpDevice *device = run->source->device;
    if (!device || index >= device->collective_tasks->len)
        return NULL;
    const NpTask *task =
        &device->tasks[g_array_index(device->collective_tasks, NpCollectiveTask, index).task];
    const NpTransfer *transfer =
        &g_array_index(run->readings->profile->transfers, NpTransfer, task->detail);
    run->transfer = (npuprof_transfer){
        .group = name_if_known(run, transfer->group),
        .transport = np_enum_name(NP_ENUM_HCCL_TRANSPORT, transfer->transport),
        .link = np_enum_name(NP_ENUM_HCCL_LINK, transfer->link),
        .source_rank = transfer->local_rank == NP_NONE ? -1 : (int64_t)transfer->local_rank,
        .destination_rank = transfer->remote_rank == NP_NONE ? -1 : (int64_t)transfer->remote_rank,
        .bytes = transfer->bytes,
        .start_ns = task->start_ns,
        .end_ns = task->end_ns,
    };
    return &run->transfer;
}

/* Returns the number of sound records. */
static int64_t run_reader(const NpReadings *readings, const Source *source,
                          const NpReadingSink *sink)
{
    Run run = {.readings = readings, .source = source, .sink = sink, .line = g_string_new(NULL)};
    run.api = (npuprof_v1_reading){
        .size = sizeof run.api,
        .device = source->folder->device,
        .chip_id = readings->profile->capture->chip_id,
        .begin_ns = source->folder->start_ns,
        .read = read_bytes,
        .read_line = read_line,
        .damaged = count_damage,
        .metadata = metadata,
        .unix_ns = unix_ns,
        .operator_name = operator_name,
        .row = add_row,
        .sample = add_sample,
        .collective = collective_at,
        .transfer = transfer_at,
        .keeps_time = keeps_time,
        .keeps_task = keeps_task,
    };
    source->reader->read(&run.api);
    g_string_free(run.line, TRUE);
    if (run.operators) {
        np_key_index_clear(&run.index);
        g_array_unref(run.operators);
    }
    return MAX(run.records, 0);
}

static void keep_piece(const NpPiece *piece, void *bytes)
{
    g_byte_array_append(bytes, piece->bytes, (guint)piece->size);
}

static void add_source(NpReadings *readings, Source source)
{
    const char *name = source.reader->stream;
    source.stream = name ? np_folder_stream(source.folder, name) : NULL;
    if (name ? !source.stream : !source.device || source.device->collectives->len == 0)
        return;
    if (source.stream && source.stream->tally->bytes > MAX_STREAM_BYTES) {
        np_completeness_problem(source.folder->completeness,
                                "%s is not exported: a plugin's stream may have 1 GiB at most",
                                source.stream->tally->stream);
        return;
    }
    source.bytes = g_byte_array_new();
    if (source.stream) {
        NpTally *tally = source.stream->tally;
        gboolean counted = tally->decoded; /* The analysis may have read it too. */
        np_stream_read(source.stream, keep_piece, source.bytes);
        int64_t records = run_reader(readings, &source, NULL);
        tally->kept = counted ? tally->kept : records;
    }
    g_array_append_val(readings->sources, source);
}

static void add_plugin(NpReadings *readings, const NpPlugin *plugin)
{
    const NpProfile *profile = readings->profile;
    const npuprof_table_ops *tables = np_plugin_descriptor(plugin)->tables;
    size_t count = tables ? tables->v1_reader_count : 0;
    for (size_t i = 0; i < count; i++)
        add_source(readings, (Source){&tables->v1_readers[i], profile->capture->host});
    /* Readers may share a table, whose rows go by device. */
    for (uint32_t d = 0; d < profile->device_count; d++) {
        const NpDevice *device = &profile->devices[d];
        for (size_t i = 0; i < count; i++)
            add_source(readings, (Source){&tables->v1_readers[i], device->folder, device});
    }
}

NpReadings *np_readings_new(const NpProfile *profile, NpRegistry *plugins, const NpFilter *filter)
{
    NpReadings *readings = g_new0(NpReadings, 1);
    readings->profile = profile;
    readings->windowed = filter->by_step || filter->from_ns || filter->to_ns;
    readings->sources = g_array_new(FALSE, FALSE, sizeof(Source));
    if (profile->plugin)
        add_plugin(readings, profile->plugin);
    for (NpPlugin *const *module = np_registry_modules(plugins); *module; module++) {
        g_autoptr(GError) error = NULL;
        if (np_plugin_load(*module, &error))
            add_plugin(readings, *module);
        else
            np_completeness_note(profile->capture->completeness, "no tables from the module %s: %s",
                                 np_plugin_name(*module), error->message);
    }
    np_completeness_sort(profile->capture->completeness);
    return readings;
}

void np_readings_visit(const NpReadings *readings, const NpReadingSink *sink)
{
    for (guint i = 0; i < readings->sources->len; i++)
        run_reader(readings, &g_array_index(readings->sources, Source, i), sink);
}

void np_readings_free(NpReadings *readings)
{
    for (guint i = 0; i < readings->sources->len; i++)
        g_byte_array_unref(g_array_index(readings->sources, Source, i).bytes);
    g_array_unref(readings->sources);
    g_free(readings);
}
