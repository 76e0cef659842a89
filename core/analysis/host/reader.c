#include "analysis/host/reader.h"

#include <inttypes.h>

#include "analysis/host/annotations.h"
#include "analysis/host/marks.h"
#include "base/parallel.h"

#define MAX_CURSORS (2 * NP_HOST_KINDS)

/*
 * A launch waits for the end of its node call and for its annotation, but no longer than it takes
 * to read this many batches.
 */
#define PATIENCE_BATCHES 8

/* A record is fetched into the cache this many records before its turn. */
#define PREFETCHED 4

/* Smaller streams are not worth a thread. */
#define BYTES_PER_SKIMMER ((uint64_t)4 << 20)

/* A batch whose launches are yet to be described. */
typedef struct {
    NpHostBatch *batch;
    NpPendingLaunch *launches;
    uint64_t number;
    size_t described; /* How many of its launches are described. */
} Pending;

struct NpHostReader {
    NpHostInput *input;
    NpPass pass;
    NpHostCursor *cursors[MAX_CURSORS]; /* By kind, and the static one first. */
    size_t cursor_count;

    NpOpenCalls *calls;
    NpDescriber describer;
    GQueue pending;
    bool may_have_annotations;
    uint64_t batch_count;
    uint64_t swept_ticks;
    bool has_launches;
};

void np_host_batch_free(void *data)
{
    NpHostBatch *batch = data;
    for (size_t i = 0; i < batch->launch_count; i++)
        np_host_launch_clear(&batch->launches[i]);
    g_free(batch->calls);
    g_free(batch->launches);
    g_free(batch->marks);
    g_free(batch);
}

/* The calls come last among the cursors and take longest, so they are skimmed first. */
static void skim_cursor(size_t job, void *user)
{
    NpHostReader *reader = user;
    np_host_cursor_skim(reader->cursors[reader->cursor_count - 1 - job], &reader->pass);
}

static void skim(NpHostReader *reader)
{
    guint large = 0;
    for (size_t i = 0; i < reader->cursor_count; i++)
        large += reader->cursors[i]->stream->counts->bytes > BYTES_PER_SKIMMER;
    guint threads = reader->pass.threaded ? MIN(large, np_useful_threads()) : 1;
    np_run_jobs(reader->cursor_count, threads, skim_cursor, reader);
}

/* The aging one if there are both, or NULL. */
static const NpHostCursor *find_cursor(const NpHostReader *reader, NpHostKind kind)
{
    for (size_t i = reader->cursor_count; i-- > 0;)
        if (reader->cursors[i]->kind == kind)
            return reader->cursors[i];
    return NULL;
}

NpHostReader *np_host_reader_new(NpHostInput *input, const NpPass *pass)
{
    NpHostReader *reader = g_new0(NpHostReader, 1);
    reader->input = input;
    reader->pass = *pass;
    reader->calls = np_open_calls_new(input);
    reader->describer = np_describer(input, reader->calls);
    for (NpHostKind kind = 0; kind < NP_HOST_KINDS; kind++) {
        for (int is_static = true; is_static >= 0; is_static--) {
            NpHostCursor *cursor = np_host_cursor_new(input, pass, kind, is_static);
            if (cursor)
                reader->cursors[reader->cursor_count++] = cursor;
        }
    }
    skim(reader);
    reader->describer.has_descriptions = find_cursor(reader, NP_HOST_BASIC_INFO) != NULL;
    reader->may_have_annotations =
        np_host_input_stream(input, np_host_kind_stream(NP_HOST_TENSORS), true) != NULL;
    return reader;
}

static NpHostBatch *finish_batch(NpHostReader *reader)
{
    g_autofree Pending *pending = g_queue_pop_head(&reader->pending);
    for (size_t i = pending->described; i < pending->batch->launch_count; i++)
        np_describer_finish(&reader->describer, &pending->launches[i]);
    g_free(pending->launches);
    return pending->batch;
}

void np_host_reader_free(NpHostReader *reader)
{
    while (reader->pending.length > 0)
        np_host_batch_free(finish_batch(reader));
    for (size_t i = 0; i < reader->cursor_count; i++)
        np_host_cursor_free(reader->cursors[i]);
    np_describer_clear(&reader->describer);
    np_open_calls_free(reader->calls);
    g_free(reader);
}

void np_host_reader_flips(const NpHostReader *reader, uint32_t device, GArray *flips)
{
    for (size_t i = 0; i < reader->cursor_count; i++) {
        const GArray *found = reader->cursors[i]->flips;
        for (guint k = 0; k < found->len; k++)
            if (g_array_index(found, NpHostFlip, k).device == device)
                g_array_append_val(flips, g_array_index(found, NpHostFlip, k).flip);
    }
}

bool np_host_reader_lost_tracks(const NpHostReader *reader)
{
    const NpHostCursor *tracks = find_cursor(reader, NP_HOST_TRACK);
    return tracks && np_stream_has_losses(tracks->stream);
}

/* The call as it will be written, or NULL if its batch has gone. */
static NpHostCall *find_call(const NpHostReader *reader, int64_t id)
{
    for (const GList *link = reader->pending.tail; link; link = link->prev) {
        NpHostBatch *batch = ((Pending *)link->data)->batch;
        if (batch->call_count > 0 && batch->calls->id <= id)
            return &batch->calls[id - batch->calls->id];
    }
    return NULL;
}

static void give_arrow(const NpHostReader *reader, NpHostCall *call)
{
    NpHostCall *written = call->has_arrow ? NULL : find_call(reader, call->id);
    if (written)
        call->has_arrow = written->has_arrow = true;
}

static void note_graph(const NpHostReader *reader, NpHostCall *call)
{
    NpHostCall *written = find_call(reader, call->id);
    call->builds_graph = true;
    if (written)
        written->builds_graph = true;
}

static NpHostThread *forget_finished_kernel(const NpHostReader *reader, NpHostThread *thread)
{
    if (thread->last_kernel_batch < ((Pending *)reader->pending.head->data)->number)
        thread->last_kernel = NULL;
    return thread;
}

/* Describes launches in their order as soon as their calls have ended, while those are in the
 * cache. */
static void describe_until(NpHostReader *reader, uint64_t ticks)
{
    for (const GList *link = reader->pending.head; link; link = link->next) {
        Pending *pending = link->data;
        for (; pending->described < pending->batch->launch_count; pending->described++) {
            NpPendingLaunch *launch = &pending->launches[pending->described];
            if (launch->open_until_ticks >= ticks ||
                (launch->thread->last_kernel == launch &&
                 launch->thread->last_kernel_batch == pending->number))
                return;
            np_describer_finish(&reader->describer, launch);
        }
    }
}

static void add_launch(NpHostReader *reader, Pending *pending, const NpTrackRecord *record,
                       bool is_static, NpHostThread *thread, NpCallNest nest)
{
    NpHostBatch *batch = pending->batch;
    NpHostLaunch *launch = &batch->launches[batch->launch_count];
    NpPendingLaunch *waiting = &pending->launches[batch->launch_count];
    if (!np_describer_begin(&reader->describer, record, is_static, nest, waiting, launch))
        return;
    waiting->thread = thread;
    waiting->open_until_ticks = record->header.ticks;
    batch->launch_count++;
    reader->has_launches = true;

    NpOpenCall *open = nest.node ?: nest.innermost;
    if (open) {
        if (launch->traits & NP_TYPE_COPY || waiting->op_type != NP_NONE)
            give_arrow(reader, &open->call);
        if (launch->in_graph)
            note_graph(reader, &open->call);
        launch->call = open->call;
        if (nest.node || waiting->copy)
            waiting->open_until_ticks = open->end_ticks;
    }
    if (reader->may_have_annotations && launch->traits & NP_TYPE_COMPUTES && !is_static) {
        if (thread->annotation)
            np_annotations_offer(&reader->describer, forget_finished_kernel(reader, thread),
                                 waiting);
        thread->last_kernel = waiting;
        thread->last_kernel_batch = pending->number;
    }
    describe_until(reader, record->header.ticks);
}

static void add_to_scope(NpHostInput *input, NpScope *scope, const NpHostCursor *cursor,
                         const void *record)
{
    switch (cursor->kind) {
    case NP_HOST_BASIC_INFO:
        np_scope_add_basic_info(scope, input, record, cursor->is_static);
        break;
    case NP_HOST_ATTRIBUTES:
        np_scope_add_attributes(scope, input, record);
        break;
    case NP_HOST_TENSORS:
        np_scope_add_tensors(scope, input, record);
        break;
    case NP_HOST_CONTEXTS:
        np_scope_add_contexts(scope, input, record);
        break;
    case NP_HOST_COPY:
        np_scope_add_copy(scope, input, record);
        break;
    case NP_HOST_TRANSFER:
        np_scope_add_transfer(scope, input, record);
        break;
    case NP_HOST_COLLECTIVE:
        np_scope_add_collective(scope, input, record);
        break;
    default:
        g_assert_not_reached();
    }
}

static void add_record(NpHostReader *reader, Pending *pending, const NpHostCursor *cursor,
                       const NpDueRecord *due)
{
    const NpRecordHeader *header = np_host_cursor_record(cursor, due);
    NpHostKind kind = cursor->kind;
    /* Every subtask of a communication launch is its own, so their range adds nothing. */
    if (kind == NP_HOST_CONTEXTS && header->level == MSPROF_REPORT_HCCL_NODE_LEVEL)
        return;
    NpHostThread *thread = np_open_calls_thread(reader->calls, header->thread);
    NpCallNest nest = np_open_calls_nest(reader->calls, thread, due->ticks);
    if (kind == NP_HOST_TRACK) {
        add_launch(reader, pending, (const void *)header, cursor->is_static, thread, nest);
        return;
    }
    NpOpenCall *open = kind == NP_HOST_COPY       ? nest.innermost
                       : kind == NP_HOST_TRANSFER ? nest.communication
                                                  : nest.node;
    /* A partial pass has all static records, but only some of the calls that they may lie in. */
    bool is_counted = !open && !(reader->pass.partial && cursor->is_static);
    cursor->stream->counts->unmatched += is_counted;
    if (open)
        add_to_scope(reader->input, np_open_call_scope(reader->calls, open), cursor, header);
    if (kind == NP_HOST_TENSORS && cursor->is_static && !(open && open->is_static))
        np_annotations_add(&reader->describer, forget_finished_kernel(reader, thread),
                           (const void *)header, is_counted);
}

/* A cursor's place in the merge. */
typedef struct {
    uint64_t ticks;
    const NpHostCursor *cursor;
    const NpDueRecord *next, *end;
} Lane;

static void merge(NpHostReader *reader, Pending *pending, Lane *lanes, size_t count)
{
    NpHostBatch *batch = pending->batch;
    while (count > 0) {
        Lane *first = lanes;
        uint64_t least = first->ticks; /* Not read through `first`, which would chain the loads. */
        for (Lane *lane = lanes + 1; lane < lanes + count; lane++) {
            first = lane->ticks < least ? lane : first;
            least = MIN(least, lane->ticks);
        }
        if (first->cursor->kind == NP_HOST_CALL)
            np_open_calls_begin(reader->calls, first->cursor, first->next,
                                &batch->calls[batch->call_count++]);
        else
            add_record(reader, pending, first->cursor, first->next);
        if (first->end - first->next > PREFETCHED)
            __builtin_prefetch(np_host_cursor_record(first->cursor, first->next + PREFETCHED));
        if (++first->next < first->end)
            first->ticks = first->next->ticks;
        else
            memmove(first, first + 1, (size_t)(lanes + --count - first) * sizeof *first);
    }
}

static void sweep(NpHostReader *reader)
{
    uint64_t until_ticks = UINT64_MAX;
    for (size_t i = 0; i < reader->cursor_count; i++) {
        uint64_t horizon = np_host_cursor_horizon(reader->cursors[i]);
        until_ticks = MIN(until_ticks, horizon);
    }
    NpHostBatch *batch = g_new0(NpHostBatch, 1);
    batch->until_ns =
        until_ticks == UINT64_MAX ? NP_END_OF_TIME : np_host_input_ns(reader->input, until_ticks);

    Lane lanes[MAX_CURSORS];
    size_t lane_count = 0, counts[NP_HOST_KINDS] = {0};
    for (size_t i = 0; i < reader->cursor_count; i++) {
        NpHostCursor *cursor = reader->cursors[i];
        np_host_cursor_load(cursor, until_ticks);
        counts[cursor->kind] += cursor->due_count;
        if (cursor->due_count > 0 && cursor->kind == NP_HOST_MARK)
            np_marks_add(batch, reader->input, cursor);
        else if (cursor->due_count > 0)
            lanes[lane_count++] =
                (Lane){cursor->due->ticks, cursor, cursor->due, cursor->due + cursor->due_count};
    }
    batch->calls = g_new(NpHostCall, counts[NP_HOST_CALL]);
    batch->launches = g_new(NpHostLaunch, counts[NP_HOST_TRACK]);
    Pending *pending = g_new(Pending, 1);
    *pending =
        (Pending){batch, g_new(NpPendingLaunch, counts[NP_HOST_TRACK]), reader->batch_count++};
    g_queue_push_tail(&reader->pending, pending);
    merge(reader, pending, lanes, lane_count);
    describe_until(reader, until_ticks);
    reader->swept_ticks = until_ticks;
}

/*
 * A batch always waits for the next, which may hold a launch that gives one of its calls an arrow.
 */
static bool is_ready(const NpHostReader *reader)
{
    guint count = reader->pending.length;
    const Pending *first = count > 1 ? reader->pending.head->data : NULL;
    return first && (count > PATIENCE_BATCHES || first->described == first->batch->launch_count);
}

void *np_host_reader_next(void *self)
{
    NpHostReader *reader = self;
    while (reader->swept_ticks != UINT64_MAX && !is_ready(reader))
        sweep(reader);
    return reader->pending.length > 0 ? finish_batch(reader) : NULL;
}

static void check_dictionaries(const NpHostReader *reader)
{
    const NpHostInput *input = reader->input;
    NpCompleteness *completeness = input->folder->completeness;
    if (input->dictionary.missing_names > 0)
        np_completeness_problem(completeness,
                                "host/" NP_HASH_STREAM
                                ": names that are missing, and show as numbers: %" PRIu64,
                                input->dictionary.missing_names);
    if (!np_folder_stream(input->folder, NP_TYPE_STREAM) &&
        (reader->calls->count > 0 || reader->has_launches))
        np_completeness_problem(completeness, "host/" NP_TYPE_STREAM
                                              ": missing, so calls and types show as numbers");
}

/* A few are normal: a call that was open at either end of the capture has no record. */
static void check_descriptions(const NpHostReader *reader)
{
    NpCompleteness *completeness = reader->input->folder->completeness;
    const NpHostCursor *cursor = find_cursor(reader, NP_HOST_BASIC_INFO);
    const NpStreamCounts *counts = cursor ? cursor->stream->counts : NULL;
    if (!cursor && np_host_input_stream(reader->input, np_host_kind_stream(NP_HOST_TENSORS), false))
        np_completeness_problem(completeness, "host/aging." NP_BASIC_INFO_STREAM
                                              ": missing, so no operator has its type");
    if (!counts || counts->unmatched == 0)
        return;
    if (find_cursor(reader, NP_HOST_CALL))
        np_completeness_note(completeness, "%s: operators in no recorded call: %" PRId64,
                             counts->stream, counts->unmatched);
    else
        np_completeness_problem(completeness, "host/aging." NP_CALLS_STREAM
                                              ": missing, so no operator can be tied to its task");
}

void np_host_reader_account(NpHostReader *reader)
{
    NpStream *annotations =
        np_host_input_stream(reader->input, np_host_kind_stream(NP_HOST_TENSORS), true);
    if (annotations)
        annotations->counts->unmatched -= (int64_t)reader->describer.annotations_used;
    check_dictionaries(reader);
    check_descriptions(reader);
}
