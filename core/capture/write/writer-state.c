#include "capture/write/writer-state.h"

#include "capture/layouts.h"

#include <pthread.h>
#include <stdio.h>
#include <string.h>

enum {
    ROUTES = 1 << NP_ROUTE_BITS,
    TYPE_NAME_MAX = 64,
    FIXED_STREAMS = 16,
    SPARED_BY_FILES = NP_STREAMS_MAX / 4, /* A device's processes may come and go without end. */
};

/* Guards additions to streams and routes. It is taken under the pool's lock, and takes none. */
static pthread_mutex_t streams_lock = PTHREAD_MUTEX_INITIALIZER;

static const struct {
    const char *class;
    const char *name; /* NULL: the name of the record's type. */
    uint32_t record_size;
} report_streams[] = {
    [NP_ENTRY_API] = {"api_event", "data", 40},
    [NP_ENTRY_COMPACT] = {"compact", NULL, 64},
    [NP_ENTRY_ADDITIONAL] = {"additional", NULL, 256},
    [NP_ENTRY_VARIABLE] = {"variable", "capture_op_info", 0},
};

/* A record's level and type, or a device and channel. */
static uint64_t route_key(uint8_t kind, bool aging, uint16_t major, uint32_t minor)
{
    return (uint64_t)(kind + 1) << 56 | (uint64_t)aging << 48 | (uint64_t)major << 32 | minor;
}

/*
 * The route with this key, or the free one where it would go. It is no GHashTable, because it lies
 * in the pool's file and outlives a killed job.
 */
static NpRoute *find_route(NpWriterState *state, uint64_t key)
{
    size_t slot = (key * UINT64_C(0x9e3779b97f4a7c15)) >> (64 - NP_ROUTE_BITS);
    for (size_t probes = 0; probes < ROUTES; probes++, slot = (slot + 1) % ROUTES) {
        uint64_t found = atomic_load_explicit(&state->routes[slot].key, memory_order_acquire);
        if (found == key || found == 0)
            break;
    }
    return &state->routes[slot];
}

static bool set_route(NpWriterState *state, uint64_t key, uint32_t stream)
{
    NpRoute *route = find_route(state, key);
    bool is_new = route->key != key;
    if (is_new && state->route_count >= ROUTES / 2)
        return false;
    state->route_count += is_new;
    route->stream = stream;
    atomic_store_explicit(&route->key, key, memory_order_release);
    return true;
}

/* The last `spare` places are left for others. */
static uint32_t ensure_stream(NpWriterState *state, const char *name, uint32_t record_size,
                              uint32_t spare)
{
    uint32_t count = state->stream_count;
    for (uint32_t i = 0; i < count; i++)
        if (g_str_equal(state->streams[i].name, name))
            return state->streams[i].record_size == record_size ? i : NP_STREAM_NONE;
    if (count + spare >= NP_STREAMS_MAX)
        return NP_STREAM_NONE;
    NpWriterStream *stream = &state->streams[count];
    *stream = (NpWriterStream){.record_size = record_size};
    g_strlcpy(stream->name, name, sizeof stream->name);
    atomic_store_explicit(&state->stream_count, count + 1, memory_order_release);
    return count;
}

void np_writer_state_reset(NpWriterState *state)
{
    state->token = 0;
    if (state->route_count > 0)
        memset(state->routes, 0, sizeof state->routes);
    state->route_count = 0;
    state->stream_count = 0;
    state->names_missing = false;
    state->stopped = false;
    ensure_stream(state, "host/data/unaging.additional.hash_dic", 0, 0);
    ensure_stream(state, "host/data/unaging.additional.type_info_dic", 0, 0);
}

static bool is_file_name(const char *name, const char *punctuation)
{
    if (!name || !*name || *name == '.' || strlen(name) > TYPE_NAME_MAX)
        return false;
    for (; *name; name++)
        if (!g_ascii_isalnum(*name) && !strchr(punctuation, *name))
            return false;
    return true;
}

static uint32_t ensure_named_stream(NpWriterState *state, uint32_t device, const char *name,
                                    uint32_t record_size, uint32_t spare)
{
    if (!is_file_name(name, "_.-"))
        return NP_STREAM_NONE;
    char path[sizeof state->streams->name];
    if (device == NP_HOST_DEVICE)
        snprintf(path, sizeof path, "host/data/%s", name);
    else
        snprintf(path, sizeof path, "device_%u/data/%s.%u", device, name, device);
    return ensure_stream(state, path, record_size, spare);
}

bool np_writer_state_add_channel(NpWriterState *state, uint32_t device, uint32_t channel,
                                 const char *name, uint32_t record_size)
{
    pthread_mutex_lock(&streams_lock);
    uint32_t stream = ensure_named_stream(state, device, name, record_size, FIXED_STREAMS);
    bool added = stream != NP_STREAM_NONE &&
                 set_route(state, route_key(NP_ENTRY_STREAM, false, device, channel), stream);
    pthread_mutex_unlock(&streams_lock);
    return added;
}

static uint32_t ensure_report_stream(NpWriterState *state, uint8_t kind, bool aging,
                                     const char *name, uint32_t spare)
{
    char path[sizeof state->streams->name];
    snprintf(path, sizeof path, "host/data/%s.%s.%s", aging ? "aging" : "unaging",
             report_streams[kind].class, name);
    return ensure_stream(state, path, report_streams[kind].record_size, spare);
}

static uint32_t add_report_route(const NpRouter *router, uint8_t kind, bool aging, uint16_t level,
                                 uint32_t type)
{
    const char *fixed = report_streams[kind].name;
    const char *name = fixed ? NULL : router->type_name(router->data, level, type);
    uint32_t stream = NP_STREAM_NONE;
    pthread_mutex_lock(&streams_lock);
    if (is_file_name(name, "_"))
        stream = ensure_report_stream(router->state, kind, aging, name, FIXED_STREAMS);
    if (stream == NP_STREAM_NONE)
        stream = ensure_report_stream(router->state, kind, aging, fixed ? fixed : "invalid", 0);
    set_route(router->state, route_key(kind, aging, level, type), stream);
    pthread_mutex_unlock(&streams_lock);
    return stream;
}

static uint32_t look_up(NpWriterState *state, uint64_t key)
{
    const NpRoute *route = find_route(state, key);
    /* Pairs with the release in set_route. */
    if (atomic_load_explicit(&route->key, memory_order_acquire) != key)
        return NP_STREAM_NONE;
    return atomic_load_explicit(&route->stream, memory_order_acquire);
}

static uint32_t route_report(const NpRouter *router, const NpEntry *entry, const void *record)
{
    bool typed = !report_streams[entry->kind].name;
    bool aging = entry->aging && entry->kind != NP_ENTRY_VARIABLE;
    uint16_t level = typed ? ((const NpRecordHeader *)record)->level : 0;
    uint32_t type = typed ? ((const NpRecordHeader *)record)->type : 0;
    uint32_t stream = look_up(router->state, route_key(entry->kind, aging, level, type));
    if (G_LIKELY(stream != NP_STREAM_NONE))
        return stream;
    return add_report_route(router, entry->kind, aging, level, type);
}

/* A type may get its name after its first records. The line starts "<level>_<type>:". */
static void reroute_type(const NpRouter *router, const char *line, uint32_t size)
{
    char start[24] = "", *rest;
    memcpy(start, line, MIN(size, sizeof start - 1));
    uint16_t level = g_ascii_strtoull(start, &rest, 10);
    uint32_t type = *rest ? g_ascii_strtoull(rest + 1, NULL, 10) : 0;
    for (int kind = NP_ENTRY_COMPACT; kind <= NP_ENTRY_ADDITIONAL; kind++)
        for (int aging = 0; aging <= 1; aging++)
            if (look_up(router->state, route_key(kind, aging, level, type)) != NP_STREAM_NONE)
                add_report_route(router, kind, aging, level, type);
}

/* A file that cannot have a stream of its own goes to its channel's, which is never decoded. */
static uint32_t route_file(NpWriterState *state, const NpFilePiece *piece)
{
    uint32_t packed =
        look_up(state, route_key(NP_ENTRY_STREAM, false, piece->device, piece->channel));
    if (packed == NP_STREAM_NONE || !memchr(piece->name, '\0', sizeof piece->name))
        return packed;
    pthread_mutex_lock(&streams_lock);
    uint32_t stream = ensure_named_stream(state, piece->device, piece->name, 0, SPARED_BY_FILES);
    pthread_mutex_unlock(&streams_lock);
    return stream == NP_STREAM_NONE ? packed : stream;
}

/* A stream without a record size keeps its warm-up, since a cut could fall inside a record. */
static uint32_t route_stream(NpWriterState *state, const NpStreamData *data, bool warming_up)
{
    uint32_t stream =
        look_up(state, route_key(NP_ENTRY_STREAM, false, data->device, data->channel));
    bool is_kept = !warming_up || (stream < NP_STREAMS_MAX && !state->streams[stream].record_size);
    return is_kept ? stream : NP_STREAM_NONE;
}

uint32_t np_router_stream(const NpRouter *router, const NpEntry *entry, const void *payload)
{
    NpWriterState *state = router->state;
    if (!(entry->audience & state->audience) || entry->kind > NP_ENTRY_FILE_PIECE ||
        (state->muted_kinds >> entry->kind & 1))
        return NP_STREAM_NONE;
    bool warming_up = atomic_load_explicit(&state->warming_up, memory_order_relaxed);
    if (entry->kind == NP_ENTRY_STREAM)
        return route_stream(state, payload, warming_up);
    if (warming_up && (entry->aging || entry->kind > NP_ENTRY_STREAM))
        return NP_STREAM_NONE;

    switch (entry->kind) {
    case NP_ENTRY_NAME:
        return NP_STREAM_NAMES;
    case NP_ENTRY_TYPE_NAME:
        reroute_type(router, payload, entry->size);
        return NP_STREAM_TYPE_NAMES;
    case NP_ENTRY_FILE_PIECE:
        return route_file(state, payload);
    default:
        return route_report(router, entry, payload);
    }
}

void np_writer_state_commit(NpWriterState *state, const NpCheckpoint *checkpoint)
{
    uint32_t next = !state->current;
    memcpy(&state->checkpoints[next], checkpoint,
           offsetof(NpCheckpoint, streams) + checkpoint->stream_count * sizeof(NpStreamPosition));
    /* The only reader of this store comes after this process has died. */
    atomic_store_explicit(&state->current, next, memory_order_release);
}

void np_writer_state_settle(const NpWriterState *state, NpAccount *account)
{
    const NpCheckpoint *checkpoint = &state->checkpoints[state->current];
    g_array_set_size(account->streams, 0);
    for (uint32_t i = 0; i < state->stream_count; i++) {
        const NpWriterStream *stream = &state->streams[i];
        NpStreamPosition position = {0};
        if (i < checkpoint->stream_count)
            position = checkpoint->streams[i];
        NpAccountStream counts = {
            .name = g_strdup(stream->name),
            .record_size = stream->record_size,
            .kept = position.written - stream->aged_out,
            /* Names that were dropped are written again, or else named as a problem. */
            .dropped = i > NP_STREAM_TYPE_NAMES ? position.unwritten + stream->skipped : 0,
            .aged_out = stream->aged_out,
        };
        g_array_append_val(account->streams, counts);
    }
    if (state->names_missing)
        np_account_add_problem(account, "names are missing: the disk was full or stalled");
}
