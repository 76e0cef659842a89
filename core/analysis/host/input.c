#include "analysis/host/input.h"

#include "capture/layouts.h"
#include "capture/read/records.h"

/* Profiling is on for a while before the collection is said to begin, but no call is older. */
#define MAX_EARLY_BEGIN_NS (10 * NP_NS_PER_S)

typedef struct {
    NpHostInput *input;
    bool is_static;
    NpLinks *copied_streams; /* Further `schedule_streams`, which graphs have made of those. */
} Reader;

NpStream *np_host_input_stream(const NpHostInput *input, const char *name, bool is_static)
{
    g_autofree char *whole = g_strconcat(is_static ? "unaging." : "aging.", name, NULL);
    return np_folder_stream(input->folder, whole);
}

NpStream *np_host_input_any_stream(const NpHostInput *input, const char *name)
{
    return np_host_input_stream(input, name, false) ?: np_host_input_stream(input, name, true);
}

const char *np_host_input_type_name(const NpHostInput *input, uint32_t number)
{
    NpName name = np_dictionary_type(&input->dictionary, MSPROF_REPORT_RUNTIME_LEVEL, number);
    return name != NP_NO_NAME ? np_names_text(input->names, name)
                              : np_task_type_default_name(number);
}

uint32_t np_host_input_logical_stream(const NpHostInput *input, uint32_t stream)
{
    void *logical;
    if (!g_hash_table_lookup_extended(input->logical_streams, GUINT_TO_POINTER(stream), NULL,
                                      &logical))
        return stream;
    return GPOINTER_TO_UINT(logical);
}

const NpStreamGroup *np_host_input_group(const NpHostInput *input, const NpLinks *streams,
                                         uint32_t stream, int64_t time_ns)
{
    uint32_t number = np_links_latest(streams, stream, 0, time_ns);
    if (number == NP_NONE)
        number = np_links_nearest(streams, stream, 0, time_ns);
    return number == NP_NONE ? NULL : &g_array_index(input->stream_groups, NpStreamGroup, number);
}

uint64_t np_host_input_ticks(const NpHostInput *input, int64_t time_ns)
{
    if (time_ns == INT64_MIN || time_ns == INT64_MAX)
        return time_ns == INT64_MIN ? 0 : UINT64_MAX;
    return np_record_ticks(&input->clock, time_ns);
}

typedef struct {
    NpRecordClock *clock;
    bool of_calls;
    int64_t times[NP_PROBE_RECORDS];
    size_t count;
} Times;

/* Calls are written when they end, so that is the time that follows the order of their file. */
static void note_times(NpRecordRun run, void *user)
{
    Times *times = user;
    for (size_t i = 0; i < run.count && times->count < NP_PROBE_RECORDS; i++) {
        const NpRecordHeader *header = (const void *)(run.bytes + i * run.size);
        uint64_t end = times->of_calls ? ((const NpCallRecord *)header)->call.endTime : 0;
        times->count += np_record_time(times->clock, header->ticks, &times->times[times->count]) &&
                        (end == 0 || end == MSPROF_EVENT_FLAG ||
                         np_record_time(times->clock, end, &times->times[times->count]));
    }
}

static Times probe_times(NpHostInput *input, const NpStream *stream, uint64_t offset)
{
    size_t size = np_record_size(stream->name);
    Times times = {&input->clock, size == sizeof(NpCallRecord)};
    NpStream *copy = np_stream_quiet_copy(stream);
    NpWindow window = np_window_open(copy);
    window.offset = offset;
    window.end = offset + NP_PROBE_RECORDS * size;
    np_records_read_runs(&window, size, note_times, &times);
    np_window_close(&window);
    np_stream_free_copy(copy);
    return times;
}

int64_t np_host_probe(uint64_t offset, void *probe)
{
    const NpHostProbe *host = probe;
    Times times = probe_times(host->input, host->stream, offset);
    return np_median_time(times.times, times.count);
}

/* Without an anchor, the first record counts as the start of the capture. */
static void fix_clock(NpHostInput *input)
{
    const GPtrArray *streams = input->folder->streams;
    NpStream *calls = np_host_input_stream(input, NP_CALLS_STREAM, true)
                          ?: np_host_input_stream(input, NP_CALLS_STREAM, false);
    if (!input->clock.anchored && calls)
        probe_times(input, calls, 0);
    for (guint i = 0; i < streams->len && !input->clock.anchored && !input->clock.first_ticks; i++)
        if (np_record_size(((NpStream *)streams->pdata[i])->name))
            probe_times(input, streams->pdata[i], 0);
    input->clock.base = np_record_timebase(&input->clock);
    input->clock.anchored = true;
}

static void find_true_times(NpHostInput *input)
{
    const NpFolder *folder = input->folder;
    NpSpan seen = {NP_NO_TIME, NP_NO_TIME};
    NpStream *stream = np_host_input_stream(input, NP_CALLS_STREAM, false)
                           ?: np_host_input_stream(input, NP_TRACKS_STREAM, false);
    if (stream)
        seen = np_probe_ends(stream, np_record_size(stream->name), np_host_probe,
                             &(NpHostProbe){input, stream});
    input->seen = seen;
    NpSpan possible = np_possible_times(input->capture, folder->host_anchored, seen);
    input->first_ticks = MAX(np_host_input_ticks(input, folder->start_ns - NP_YEAR_NS), 1);
    input->last_ticks = MIN(np_host_input_ticks(input, possible.end_ns), MSPROF_EVENT_FLAG - 1);
    input->first_begin_ticks = np_host_input_ticks(input, possible.start_ns - MAX_EARLY_BEGIN_NS);
    input->start_ticks = np_host_input_ticks(input, input->capture->start_ns);
}

static void read_records(NpHostInput *input, const char *name, NpRecordVisitor *visit)
{
    g_autoptr(GArray) copied_streams = np_links_new();
    for (int is_static = true; is_static >= 0; is_static--) {
        NpStream *stream = np_host_input_stream(input, name, is_static);
        if (stream)
            np_records_read(stream, np_record_size(stream->name), visit,
                            &(Reader){input, is_static, copied_streams});
    }
    g_array_append_vals(input->schedule_streams, copied_streams->data, copied_streams->len);
    np_links_sort(input->schedule_streams);
}

static const char *read_stream_spec(const uint8_t *bytes, size_t size G_GNUC_UNUSED, void *user)
{
    const NpStreamSpecRecord *record = (const void *)bytes;
    ((Reader *)user)->input->wide_stream_ids = record->info.expandStatus == 1;
    return NULL;
}

static const char *read_logical_stream(const uint8_t *bytes, size_t size G_GNUC_UNUSED, void *user)
{
    const NpLogicalStreamRecord *record = (const void *)bytes;
    if (record->info.physicStreamNum > MSPROF_PHYSIC_STREAM_ID_MAX_NUM)
        return "it lists more streams than it can hold";
    for (uint32_t i = 0; i < record->info.physicStreamNum; i++)
        g_hash_table_insert(((Reader *)user)->input->logical_streams,
                            GUINT_TO_POINTER(record->info.physicStreamId[i]),
                            GUINT_TO_POINTER(record->info.logicStreamId));
    return NULL;
}

static const char *read_schedule_stream(const uint8_t *bytes, size_t size G_GNUC_UNUSED, void *user)
{
    const NpScheduleRecord *record = (const void *)bytes;
    if (record->stream_count > G_N_ELEMENTS(record->streams))
        return "it lists more streams than it can hold";
    NpHostInput *input = ((Reader *)user)->input;
    NpLink link = {record->ai_cpu_stream, .value = input->stream_groups->len};
    if (!np_record_time(&input->clock, record->header.ticks, &link.time_ns))
        link.time_ns = input->capture->start_ns;
    NpStreamGroup group = {record->group, record->rank, record->rank_count};
    g_array_append_val(input->stream_groups, group);
    np_links_add(input->schedule_streams, link);
    for (uint32_t i = 0; i < record->stream_count; i++) {
        link.owner = record->streams[i];
        np_links_add(input->expansion_streams, link);
    }
    return NULL;
}

static const char *read_captured_operator(const uint8_t *bytes, size_t size, void *user)
{
    const NpCapturedOperatorRecord *record = (const void *)bytes;
    const Reader *reader = user;
    NpHostInput *input = reader->input;
    if (size < sizeof *record ||
        record->tensor_count > (size - sizeof *record) / sizeof *record->tensors)
        return "it lists more tensors than it holds";
    int64_t time_ns;
    if (!np_record_time(&input->clock, record->header.ticks, &time_ns))
        return NP_BAD_TIME;
    NpCapturedOperator captured = {
        .info.name = np_dictionary_name(&input->dictionary, record->name),
        .info.op_type = np_dictionary_name(&input->dictionary, record->op_type),
        .info.attributes = np_dictionary_label(&input->dictionary, record->attributes),
        .info.tensors =
            np_tensor_texts_find(input->tensor_texts, record->tensors, record->tensor_count),
        .info.task_type = record->task_type,
        .info.block_dim = record->block_dim,
        .info.op_flag = record->op_flag,
        .info.described = true,
        .info.is_static = reader->is_static,
        .model = record->model,
    };
    np_links_add(input->captured_tasks,
                 (NpLink){np_stream_key(record->device, record->stream), record->task, time_ns,
                          input->captured_operators->len});
    g_array_append_val(input->captured_operators, captured);
    return NULL;
}

static const char *read_captured_stream(const uint8_t *bytes, size_t size G_GNUC_UNUSED, void *user)
{
    const NpCapturedStreamRecord *record = (const void *)bytes;
    NpHostInput *input = ((Reader *)user)->input;
    int64_t time_ns;
    if (!np_record_time(&input->clock, record->header.ticks, &time_ns))
        return NP_BAD_TIME;
    bool destroyed = record->info.captureStatus == 1;
    np_links_add(input->captured_streams,
                 (NpLink){np_stream_key(record->info.deviceId, record->info.modelStreamId), 0,
                          time_ns, destroyed ? NP_NONE : record->info.modelId});
    uint32_t group =
        np_links_nearest(input->schedule_streams, record->info.originalStreamId, 0, time_ns);
    if (!destroyed && group != NP_NONE)
        np_links_add(((Reader *)user)->copied_streams,
                     (NpLink){record->info.modelStreamId, 0, time_ns, group});
    return NULL;
}

NpHostInput *np_host_input_new(const NpCapture *capture, const npuprof_traits *traits,
                               NpNames *names)
{
    const NpFolder *folder = capture->host;
    NpHostInput *input = g_new(NpHostInput, 1);
    *input = (NpHostInput){
        .capture = capture,
        .folder = folder,
        .traits = traits,
        .names = names,
        .dictionary = np_dictionary_read(folder, names),
        .tensor_texts = np_tensor_texts_new(names),
        .clock = {folder->host_clock, folder->host_anchored, folder->start_ns},
        .captured_operators = g_array_new(FALSE, FALSE, sizeof(NpCapturedOperator)),
        .captured_tasks = np_links_new(),
        .captured_streams = np_links_new(),
        .stream_groups = g_array_new(FALSE, FALSE, sizeof(NpStreamGroup)),
        .schedule_streams = np_links_new(),
        .expansion_streams = np_links_new(),
        .logical_streams = g_hash_table_new(NULL, NULL),
    };
    fix_clock(input);
    find_true_times(input);
    read_records(input, "compact.expand_stream_spec", read_stream_spec);
    read_records(input, "additional.logic_stream_info", read_logical_stream);
    read_records(input, "additional.mc2_comm_info", read_schedule_stream);
    read_records(input, "additional.capture_op_info", read_captured_operator);
    read_records(input, "variable.capture_op_info", read_captured_operator);
    read_records(input, "compact.capture_stream_info", read_captured_stream);
    np_links_sort(input->captured_tasks);
    np_links_sort(input->captured_streams);
    np_links_sort(input->expansion_streams);
    return input;
}

typedef struct {
    uint32_t model;
    uint64_t name; /* A hash. */
} ModelName;

static const char *read_model_name(const uint8_t *bytes, size_t size G_GNUC_UNUSED, void *user)
{
    const struct MsprofGraphIdInfo *info = (const void *)(bytes + sizeof(NpRecordHeader));
    ModelName *wanted = user;
    if (info->modelId == wanted->model)
        wanted->name = info->modelName;
    return NULL;
}

const char *np_host_input_model_name(NpHostInput *input, uint32_t model)
{
    ModelName wanted = {model};
    for (int is_static = true; is_static >= 0; is_static--) {
        NpStream *stream = np_host_input_stream(input, "additional.graph_id_map", is_static);
        if (stream)
            np_records_read(stream, np_record_size(stream->name), read_model_name, &wanted);
    }
    return wanted.name ? np_names_text(input->names, np_host_input_name(input, wanted.name, false))
                       : NULL;
}

void np_host_input_free(NpHostInput *input)
{
    np_dictionary_clear(&input->dictionary);
    np_tensor_texts_free(input->tensor_texts);
    g_array_unref(input->captured_operators);
    g_array_unref(input->captured_tasks);
    g_array_unref(input->captured_streams);
    g_array_unref(input->stream_groups);
    g_array_unref(input->schedule_streams);
    g_array_unref(input->expansion_streams);
    g_hash_table_unref(input->logical_streams);
    g_free(input);
}
