/* Calls by thread, and which of them lie around an instant. No record carries a correlation id. */
#include "analysis/enums.h"
#include "analysis/host.h"
#include "analysis/sort.h"

enum {
    REQUEST = 12,
    BEGIN = 16,
    END = 24,
    ITEM = 32
};

#define MAX_NEST_STEPS 256 /* Bounds the search among calls that overlap without nesting. */
#define NEAR_CALLS 8

typedef struct {
    NpApi api; /* Its level and type are the key. */
    bool flow;
} ApiRow;

typedef struct {
    uint32_t id;
    GArray *calls;
} ThreadRow;

/* Two events with the same key are a call. */
typedef struct {
    struct EventKey {
        uint32_t api;
        uint32_t thread;
        uint32_t request;
        NpName item;
    } key;
    int64_t time_ns;
    bool waits;
} EventRow;

typedef struct {
    NpHost *host;
    NpRowSet apis;
    NpRowSet threads;
    NpRowSet events;
    ThreadRow last_thread;
    NpName zero;
} Reader;

static void name_api(NpHost *host, ApiRow *row)
{
    NpNames *names = host->profile->names;
    NpApi *api = &row->api;
    api->level_name = np_enum_add_name(names, NP_ENUM_LEVEL, api->level);
    api->type_name = np_dictionary_type(&host->dictionary, api->level, api->type);
    if (api->type_name == NP_NO_NAME)
        api->type_name = np_names_add_number(names, api->type);
    api->mode = api->level == NP_LEVEL_ACL
                    ? np_enum_add_name(names, NP_ENUM_ACL_FAMILY, api->type >> 16)
                    : api->type_name;
    const char *name = np_names_text(names, api->type_name);
    row->flow = api->level == NP_LEVEL_NODE || g_str_equal(name, "aclrtRecordEvent") ||
                g_str_equal(name, "aclrtStreamWaitEvent");
}

static NpName name_item(Reader *reader, const NpApi *api, uint64_t item)
{
    if (item == 0)
        return reader->zero;
    /* Other node calls have a number there, such as a step's. */
    if (api->level == NP_LEVEL_COMMUNICATION ||
        (api->level == NP_LEVEL_NODE && api->type == MSPROF_REPORT_NODE_LAUNCH_TYPE))
        return np_dictionary_name(&reader->host->dictionary, item);
    return np_dictionary_label(&reader->host->dictionary, item);
}

static void add_call(Reader *reader, uint32_t thread, NpCall call)
{
    if (!reader->last_thread.calls || reader->last_thread.id != thread) {
        ThreadRow *row = np_row_set_get(&reader->threads, &thread);
        if (!row->calls)
            row->calls = g_array_new(FALSE, FALSE, sizeof(NpCall));
        reader->last_thread = *row;
    }
    g_array_append_val(reader->last_thread.calls, call);
}

static void add_event(Reader *reader, const uint8_t *record, NpCall call)
{
    struct EventKey key = {call.api, npuprof_u32(record, NP_RECORD_THREAD),
                           npuprof_u32(record, REQUEST), call.item};
    EventRow *row = np_row_set_get(&reader->events, &key);
    row->waits = !row->waits;
    reader->host->stream->tally->unmatched +=
        row->waits ? 1 : -(reader->host->stream->tally->unmatched > 0);
    if (row->waits) {
        row->time_ns = call.start_ns;
        return;
    }
    call.end_ns = MAX(call.start_ns, row->time_ns);
    call.start_ns = MIN(call.start_ns, row->time_ns);
    add_call(reader, key.thread, call);
}

static const char *read_call(const uint8_t *record, size_t size G_GNUC_UNUSED, void *user)
{
    Reader *reader = user;
    NpRecordClock *clock = &reader->host->clock;
    uint64_t begin = npuprof_u64(record, BEGIN);
    uint64_t end = npuprof_u64(record, END);
    bool is_event = end == UINT64_MAX;
    NpCall call = {0};
    /* The call that turns profiling on has no beginning. */
    if (begin == 0 && end != 0)
        return NULL;
    if (end < begin || !np_record_time(clock, begin, &call.start_ns) ||
        (!is_event && !np_record_time(clock, end, &call.end_ns)))
        return NP_BAD_TIME;

    uint32_t key[] = {npuprof_u16(record, NP_RECORD_LEVEL), npuprof_u32(record, NP_RECORD_TYPE)};
    call.api = np_row_set_add(&reader->apis, key);
    ApiRow *row = np_row_set_row(&reader->apis, call.api);
    if (row->api.level_name == NP_NO_NAME)
        name_api(reader->host, row);
    call.flow = row->flow;
    call.item = name_item(reader, &row->api, npuprof_u64(record, ITEM));
    if (is_event)
        add_event(reader, record, call);
    else
        add_call(reader, npuprof_u32(record, NP_RECORD_THREAD), call);
    return NULL;
}

static bool call_precedes(const void *first, const void *second, const void *user)
{
    const NpCall *a = first;
    const NpCall *b = second;
    const NpApi *apis = user;
    if (a->start_ns != b->start_ns)
        return a->start_ns < b->start_ns;
    if (a->end_ns != b->end_ns)
        return a->end_ns > b->end_ns;
    return apis[a->api].level > apis[b->api].level;
}

static bool thread_precedes(const void *a, const void *b, const void *user G_GNUC_UNUSED)
{
    return ((const ThreadRow *)a)->id < ((const ThreadRow *)b)->id;
}

static uint32_t step_out(const uint16_t *outer, uint32_t call)
{
    return outer[call] ? call - outer[call] : NP_NONE;
}

/*
 * From any call, the steps lead through all that were open when it began. A step that does not
 * fit lands on a call inside the one that it aims at, and so still leads there.
 */
static uint16_t *link_outward(const NpThread *thread)
{
    uint16_t *outer = g_new0(uint16_t, thread->call_count);
    g_autoptr(GArray) open = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    guint depth = 0;
    for (uint32_t i = 0; i < thread->call_count; i++) {
        while (depth > 0 && thread->calls[g_array_index(open, uint32_t, depth - 1)].end_ns <=
                                thread->calls[i].start_ns)
            depth--;
        if (depth > 0)
            outer[i] = (uint16_t)MIN(i - g_array_index(open, uint32_t, depth - 1), UINT16_MAX);
        if (depth == open->len)
            g_array_set_size(open, depth + 1);
        g_array_index(open, uint32_t, depth++) = i;
    }
    return outer;
}

static void arrange_threads(NpHost *host, NpRowSet *table)
{
    NpProfile *profile = host->profile;
    g_autofree ThreadRow *rows = np_row_set_steal(table, &profile->thread_count);
    np_sort(rows, profile->thread_count, sizeof *rows, thread_precedes, NULL);
    profile->threads = g_new(NpThread, profile->thread_count);
    host->thread_states = g_new(NpThreadState, profile->thread_count);
    for (uint32_t i = 0; i < profile->thread_count; i++) {
        NpThread *thread = &profile->threads[i];
        *thread = (NpThread){rows[i].id, profile->call_count, rows[i].calls->len};
        thread->calls = (void *)g_array_free(rows[i].calls, FALSE);
        np_sort(thread->calls, thread->call_count, sizeof(NpCall), call_precedes, profile->apis);
        profile->call_count += thread->call_count;
        host->thread_states[i] = (NpThreadState){link_outward(thread), .tensor_call = NP_NONE};
        np_row_set_add(&host->thread_ids, &thread->id);
    }
}

void np_host_read_calls(NpHost *host)
{
    NpProfile *profile = host->profile;
    Reader reader = {
        .host = host,
        .apis = np_row_set(sizeof(ApiRow), 2 * sizeof(uint32_t)),
        .threads = np_row_set(sizeof(ThreadRow), sizeof(uint32_t)),
        .events = np_row_set(sizeof(EventRow), sizeof(struct EventKey)),
        .zero = np_names_add(profile->names, "0"),
    };
    np_host_read_records(host, "api_event.data", read_call, &reader);
    np_row_set_clear(&reader.events);

    g_autofree ApiRow *rows = np_row_set_steal(&reader.apis, &profile->api_count);
    profile->apis = g_new(NpApi, profile->api_count);
    for (uint32_t i = 0; i < profile->api_count; i++)
        profile->apis[i] = rows[i].api;
    arrange_threads(host, &reader.threads);
}

/* Records come nearly in order, so the search starts where the last one ended. */
static uint32_t count_begun(const NpThread *thread, uint32_t hint, int64_t time_ns)
{
    const NpCall *calls = thread->calls;
    uint32_t low = hint;
    uint32_t high = hint;
    for (uint32_t step = NEAR_CALLS; low > 0 && calls[low - 1].start_ns >= time_ns; step *= 2)
        low -= MIN(step, low);
    for (uint32_t step = NEAR_CALLS; high < thread->call_count && calls[high].start_ns < time_ns;
         step *= 2)
        high += MIN(step, thread->call_count - high);
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (calls[middle].start_ns < time_ns)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void enter(NpNest *nest, uint32_t level, uint32_t call)
{
    if (level == NP_LEVEL_NODE && nest->node == NP_NONE)
        nest->node = call;
    else if (level == NP_LEVEL_MODEL && nest->model == NP_NONE)
        nest->model = call;
    else if (level == NP_LEVEL_COMMUNICATION && nest->communication == NP_NONE)
        nest->communication = call;
    else if (level != NP_LEVEL_ACL)
        return;
    if (nest->innermost == NP_NONE)
        nest->innermost = call;
}

NpNest np_host_nest(NpHost *host, uint32_t thread, int64_t time_ns)
{
    NpNest nest = {NP_NONE, NP_NONE, NP_NONE, NP_NONE};
    if (thread == NP_NONE)
        return nest;
    const NpThread *owner = &host->profile->threads[thread];
    NpThreadState *state = &host->thread_states[thread];
    state->hint = count_begun(owner, state->hint, time_ns);
    uint32_t at = state->hint - 1;
    for (int steps = 0; at != NP_NONE && steps < MAX_NEST_STEPS; steps++) {
        const NpCall *call = &owner->calls[at];
        if (time_ns <= call->end_ns)
            enter(&nest, host->profile->apis[call->api].level, owner->first_call + at);
        at = step_out(state->outer, at);
    }
    return nest;
}
