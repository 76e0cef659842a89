/* The runtime's record of each task that it launched. */
#include "analysis/enums.h"
#include "analysis/host.h"
#include "analysis/sort.h"

enum {
    DEVICE = 24,
    STREAM = 26,
    TASK = 28,
    FLIP_COUNT = 30,
    TYPE = 32,
    KERNEL = 40,
    EXTRA = 48
};
enum {
    LENGTH_WITH_KERNEL = 24,
    LENGTH_WITH_EXTRA = 40
};

#define KERNEL_ON_CORE(type) .roles = NP_TASK_AI_CORE, .op_type = (type), .computes = true
#define NO_KERNEL .op_type = NP_NONE

/* Numbers differ between releases, so types go by name. */
static const struct {
    const char *name;
    NpTrackType type;
} known_types[] = {
    {"KERNEL_AICORE", {KERNEL_ON_CORE(NP_OP_AI_CORE)}},
    {"KERNEL_AIVEC", {KERNEL_ON_CORE(NP_OP_VECTOR_CORE)}},
    {"KERNEL_SIMT", {KERNEL_ON_CORE(NP_OP_VECTOR_CORE)}},
    {"KERNEL_MIX_AIC", {KERNEL_ON_CORE(NP_OP_MIX_AIC)}},
    {"KERNEL_MIX_AIV", {KERNEL_ON_CORE(NP_OP_MIX_AIV)}},
    {"KERNEL_AICPU", {.roles = NP_TASK_AI_CPU, .op_type = NP_OP_AI_CPU, .computes = true}},
    {"STARS_COMMON", {NO_KERNEL, .computes = true}},
    {"FFTS_PLUS", {NO_KERNEL, .computes = true, .is_graph = true}},
    {"MEMCPY_ASYNC", {NO_KERNEL, .roles = NP_TASK_COPY}},
    {"NOTIFY_WAIT", {NO_KERNEL, .waits = true}},
    {"PROFILING_ENABLE", {NO_KERNEL, .roles = NP_TASK_PROFILER}},
    {"PROFILING_DISABLE", {NO_KERNEL, .roles = NP_TASK_PROFILER}},
    {"FLIP_TASK", {NO_KERNEL, .is_flip = true}},
    {"MAINTENANCE", {NO_KERNEL, .is_ignored = true}},
};

static NpTrackType classify(NpHost *host, uint32_t number)
{
    NpNames *names = host->profile->names;
    NpName name = np_dictionary_type(&host->dictionary, NP_LEVEL_RUNTIME, number);
    if (name == NP_NO_NAME)
        name = np_enum_add_name(names, NP_ENUM_RUNTIME_TASK_TYPE, number);
    const char *text = np_names_text(names, name);
    NpTrackType type = {NO_KERNEL, .computes = g_str_has_prefix(text, "KERNEL")};
    for (size_t i = 0; i < G_N_ELEMENTS(known_types); i++)
        if (g_str_equal(text, known_types[i].name))
            type = known_types[i].type;
    type.number = number;
    type.name = name;
    return type;
}

static NpName name_dimensions(NpNames *names, const uint8_t *record, size_t at)
{
    char text[24];
    g_snprintf(text, sizeof text, "%u,%u,%u", npuprof_u16(record, at), npuprof_u16(record, at + 2),
               npuprof_u16(record, at + 4));
    return np_names_add(names, text);
}

static void read_extra(NpHost *host, const uint8_t *record, const NpTrackType *type, NpTrack *track)
{
    NpNames *names = host->profile->names;
    if (g_str_equal(np_names_text(names, type->name), "KERNEL_SIMT")) {
        track->grid_dim = name_dimensions(names, record, EXTRA);
        track->block_dim = name_dimensions(names, record, EXTRA + 6);
    } else if (npuprof_u16(record, EXTRA) > 0) {
        track->blocks = npuprof_u16(record, EXTRA);
        track->mix_ratio = record[EXTRA + 4] & 7;
    }
}

static NpLaunches *launches_of(NpHost *host, uint32_t device)
{
    NpLaunches *launches = np_row_set_get(&host->launches, &device);
    if (!launches->launches)
        *launches = (NpLaunches){device, g_array_new(FALSE, FALSE, sizeof(NpLaunch)), np_batches()};
    return launches;
}

static void add_launch(NpHost *host, const uint8_t *record, uint32_t type_row, int64_t time_ns)
{
    const NpTrackType *type = np_row_set_row(&host->track_types, type_row);
    uint32_t length = npuprof_u32(record, NP_RECORD_LENGTH);
    NpTaskKey key = {npuprof_u16(record, STREAM), npuprof_u16(record, TASK), NP_NONE};
    NpTrack track = {.type = type_row, .blocks = NP_NONE, .is_static = host->reads_static};
    if (host->traits && host->traits->device_wide_task_ids) {
        track.stream = key.stream;
        key = (NpTaskKey){NPUPROF_NO_STREAM, npuprof_u32(record, TASK), NP_NONE};
    }
    if (length >= LENGTH_WITH_KERNEL)
        track.kernel = (type->computes ? np_dictionary_name : np_dictionary_label)(
            &host->dictionary, npuprof_u64(record, KERNEL));
    if (length == LENGTH_WITH_EXTRA && type->computes)
        read_extra(host, record, type, &track);
    NpLaunch launch = {
        .time_ns = time_ns,
        .key = key,
        .track = np_row_set_add(&host->tracks, &track),
        .thread = np_row_set_find(&host->thread_ids, record + NP_RECORD_THREAD) + 1,
    };
    g_array_append_val(launches_of(host, npuprof_u16(record, DEVICE))->launches, launch);
}

static const char *read_track(const uint8_t *record, size_t size G_GNUC_UNUSED, void *user)
{
    NpHost *host = user;
    int64_t time_ns;
    if (!np_record_time(&host->clock, npuprof_u64(record, NP_RECORD_TIME), &time_ns))
        return NP_BAD_TIME;
    uint32_t type_row = np_row_set_add(&host->track_types, record + TYPE);
    NpTrackType *type = np_row_set_row(&host->track_types, type_row);
    if (type->name == NP_NO_NAME)
        *type = classify(host, type->number);
    if (type->is_flip)
        np_batches_add_flip(&launches_of(host, npuprof_u16(record, DEVICE))->batches,
                            (NpFlip){time_ns, npuprof_u16(record, STREAM),
                                     npuprof_u16(record, TASK),
                                     npuprof_u16(record, FLIP_COUNT) == NPUPROF_STREAM_DESTROYED});
    else if (!type->is_ignored)
        add_launch(host, record, type_row, time_ns);
    return NULL;
}

static const char *read_copy(const uint8_t *record, size_t size G_GNUC_UNUSED, void *user)
{
    NpHost *host = user;
    NpPlace place;
    if (!np_host_place(host, record, &place))
        return NP_BAD_TIME;
    if (!np_host_matched(host, place.nest.innermost))
        return NULL;
    GArray *copies = host->profile->copies;
    NpCopy copy = {npuprof_u64(record, 24), npuprof_u16(record, 40)};
    uint64_t limit = npuprof_u64(record, 32);
    np_links_add(host->copies, (NpLink){place.nest.innermost, 0, place.time_ns, copies->len});
    g_array_append_val(copies, copy);
    g_array_append_val(host->copy_limits, limit);
    return NULL;
}

static void assign_batches(NpLaunches *device)
{
    np_sort_array(device->launches, np_is_earlier);
    np_batches_close(&device->batches);
    for (guint i = device->launches->len; i-- > 0;) {
        NpLaunch *launch = &g_array_index(device->launches, NpLaunch, i);
        launch->batch = np_batches_step_back(&device->batches, launch->key.stream, launch->key.task,
                                             launch->time_ns);
    }
}

void np_host_read_launches(NpHost *host)
{
    np_host_read_records(host, "compact.task_track", read_track, host);
    np_host_read_records(host, "compact.memcpy_info", read_copy, host);
    np_links_sort(host->copies);
    for (uint32_t i = 0; i < host->profile->device_count; i++)
        launches_of(host, host->profile->devices[i].id);
    for (guint i = 0; i < host->launches.rows->len; i++)
        assign_batches(np_row_set_row(&host->launches, i));
}
