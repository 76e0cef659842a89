#include "derive/selection.h"

#include <npuprof/framework.h>

#include "base/error.h"
#include "derive/efficiency.h"
#include "derive/input.h"
#include "derive/ranges.h"
#include "derive/readers.h"
#include "table/row-set.h"

#define WORK_FLAGS                                                                                 \
    (NP_TASK_COMPUTE | NP_TASK_COPY | NP_TASK_AI_CORE | NP_TASK_AI_CPU | NP_TASK_UNEXPLAINED)

static const npuprof_column origin_columns[] = {NP_ORIGIN_COLUMNS(NP_COLUMN_DECLARATION)};
static const npuprof_column range_columns[] = {{"range", NPUPROF_TYPE_TEXT}};
static const npuprof_column hole_columns[] = {NP_HOLE_COLUMNS(NP_COLUMN_DECLARATION)};
static const npuprof_table origins_table = {NPUPROF_TABLE(NP_TASK_ORIGINS_TABLE, origin_columns)};
static const npuprof_table ranges_table = {NPUPROF_TABLE(NP_TASK_RANGES_TABLE, range_columns)};
static const npuprof_table holes_table = {NPUPROF_TABLE(NP_HOLES_TABLE, hole_columns)};

/* What has been found out about a row. */
typedef struct {
    bool is_kept;
    const npuprof_cell *owner; /* Its row of `framework_tasks`, or NULL. */
    const NpRange *selected_range, *innermost_range;
} Decision;

typedef struct {
    int64_t id;
    int64_t kept_until_ns, left_out_until_ns;
    const NpRange *kept_range;   /* The range of the latest work that was kept. */
    const NpRange *latest_range; /* The range of the latest task. */
} Device;

/* The tables whose rows must meet in one chunk. Each begins with its start. */
enum {
    TASKS,
    COLLECTIVES,
    OWNED,
    JOINED
};

typedef struct {
    const NpReading *reading;
    NpAnalysisOptions options;
    uint64_t skip;
    bool has_holes;
    NpRanges *selected_ranges, *all_ranges; /* Either may be NULL. */
    NpTableId origins, ranges, holes, operators, joined[JOINED];
    GArray *held[JOINED], *held_transfers; /* Rows that wait for the watermark. */
    GArray *decisions[JOINED];
    NpRowSet calls; /* Calls */
    Device devices[];
} Selector;

typedef struct {
    npuprof_cell key[3];
    uint64_t count;
} Calls;

typedef struct {
    npuprof_cell key[4];
    size_t row;
} Owned;

typedef struct {
    int64_t collective;
    bool is_kept;
} Fate;

static void copy_row(NpChunk *chunk, NpTableId table, const npuprof_cell *row)
{
    memcpy(np_chunk_add_row(chunk, table), row, chunk->batches[table].width * sizeof *row);
}

/* Empties the table's batch. Returns its rows after the held ones, and leaves none held. */
static GArray *take_with_held(NpChunk *chunk, NpTableId table, GArray **held)
{
    NpBatch *batch = &chunk->batches[table];
    guint size = (guint)(batch->width * sizeof(npuprof_cell));
    GArray *rows = *held ? *held : g_array_new(FALSE, FALSE, size);
    *held = g_array_new(FALSE, FALSE, size);
    g_array_append_vals(rows, batch->cells, (guint)batch->count);
    batch->count = 0;
    return rows;
}

/* A framework's rows come from another source, which may be behind or ahead up to the watermark. */
static void hold_early_rows(NpChunk *chunk, NpTableId table, GArray **held)
{
    g_autoptr(GArray) rows = take_with_held(chunk, table, held);
    for (guint i = 0; i < rows->len; i++) {
        const npuprof_cell *row = (npuprof_cell *)rows->data + i * chunk->batches[table].width;
        if (row->integer < chunk->until_ns || chunk->until_ns == NP_END_OF_TIME)
            copy_row(chunk, table, row);
        else
            g_array_append_vals(*held, row, 1);
    }
}

static bool is_skipped(Selector *selector, npuprof_cell device, npuprof_cell name,
                       npuprof_cell kind)
{
    if (selector->skip == 0)
        return false;
    Calls *calls = np_row_set_get(&selector->calls, (npuprof_cell[]){device, name, kind});
    return calls->count++ < selector->skip;
}

/* One device's walk through a chunk. */
typedef struct {
    Selector *selector;
    NpChunk *chunk;
    const NpRowSet *owners;
    Device *device;
} Walk;

static Decision *decision_of(const Selector *selector, size_t table, size_t row)
{
    return &g_array_index(selector->decisions[table], Decision, row);
}

/* Finds its owner and its ranges. Returns the owner's decision, or NULL. */
static Decision *place(const Walk *walk, Decision *decision, const npuprof_cell *key,
                       NpLaunchTime launch)
{
    const Selector *selector = walk->selector;
    const Owned *owned = np_row_set_lookup(walk->owners, key);
    if (owned)
        decision->owner =
            npuprof_row_at(np_chunk_rows(walk->chunk, selector->joined[OWNED]), owned->row);
    launch.requested_ns = owned ? decision->owner[NPUPROF_OWNED_REQUESTED_NS] : npuprof_unknown();
    if (selector->selected_ranges)
        decision->selected_range = np_ranges_find(selector->selected_ranges, launch);
    if (selector->all_ranges)
        decision->innermost_range = np_ranges_find(selector->all_ranges, launch);
    return owned ? decision_of(selector, OWNED, owned->row) : NULL;
}

static void note_work(const Walk *walk, const Decision *decision, NpSpan span)
{
    Device *device = walk->device;
    if (!decision->is_kept) {
        device->left_out_until_ns = MAX(device->left_out_until_ns, span.end_ns);
        return;
    }
    if (span.start_ns > device->kept_until_ns &&
        (device->left_out_until_ns > device->kept_until_ns ||
         decision->selected_range != device->kept_range))
        copy_row(walk->chunk, walk->selector->holes,
                 (npuprof_cell[]){{span.start_ns}, {device->id}});
    device->kept_until_ns = MAX(device->kept_until_ns, span.end_ns);
    device->kept_range = decision->selected_range;
}

static void decide_task(const Walk *walk, const npuprof_cell *task, Decision *decision)
{
    Selector *selector = walk->selector;
    int64_t flags = task[NP_TASK_FLAGS].integer;
    bool is_replayed = npuprof_is_known(task[NP_TASK_REPLAY_NS]) || flags & NP_TASK_REPLAY;
    NpLaunchTime launch = {task[NP_TASK_LAUNCH_THREAD], task[NP_TASK_LAUNCH_NS]};
    if (is_replayed)
        launch = (NpLaunchTime){task[NP_TASK_REPLAY_THREAD], task[NP_TASK_REPLAY_NS]};
    else if (npuprof_is_known(task[NP_TASK_CALL_START_NS]))
        launch = (NpLaunchTime){task[NP_TASK_CALL_THREAD], task[NP_TASK_CALL_START_NS]};
    const npuprof_cell key[] = {task[NP_TASK_DEVICE], task[NP_TASK_START_NS],
                                task[NP_TASK_LOGICAL_STREAM], task[NP_TASK_TASK_ID]};
    Decision *of_owner = place(walk, decision, key, launch);
    walk->device->latest_range = decision->selected_range;
    decision->is_kept =
        (!selector->selected_ranges || decision->selected_range) &&
        !(flags & NP_TASK_OPERATOR &&
          is_skipped(selector, key[0], task[NP_TASK_NAME], task[NP_TASK_SHOWN_TYPE]));
    if (of_owner)
        of_owner->is_kept |= decision->is_kept && !(flags & NP_TASK_PARENT);
    if (flags & WORK_FLAGS && !(flags & (NP_TASK_PARENT | NP_TASK_COMMUNICATION)))
        note_work(walk, decision,
                  (NpSpan){task[NP_TASK_START_NS].integer, task[NP_TASK_END_NS].integer});
}

static void decide_collective(const Walk *walk, const npuprof_cell *row, Decision *decision)
{
    Selector *selector = walk->selector;
    const npuprof_cell key[] = {row[NP_COLLECTIVE_DEVICE], row[NP_COLLECTIVE_START_NS],
                                npuprof_unknown(), npuprof_unknown()};
    Decision *of_owner =
        place(walk, decision, key,
              (NpLaunchTime){row[NP_COLLECTIVE_CALL_THREAD], row[NP_COLLECTIVE_CALL_START_NS]});
    /* Its call only put it into a graph, so it goes with its first task, which has just begun. */
    if (npuprof_is_known(row[NP_COLLECTIVE_MODEL]) && !of_owner)
        decision->selected_range = walk->device->latest_range;
    decision->is_kept =
        (!selector->selected_ranges || decision->selected_range) &&
        !is_skipped(selector, key[0], row[NP_COLLECTIVE_TYPE], row[NP_COLLECTIVE_GROUP_NAME]);
    if (of_owner)
        of_owner->is_kept |= decision->is_kept;
    note_work(walk, decision,
              (NpSpan){row[NP_COLLECTIVE_START_NS].integer, row[NP_COLLECTIVE_END_NS].integer});
}

/* Goes on from that row, up to `ns`. Returns the next. */
static size_t decide_collectives(const Walk *walk, size_t next, int64_t ns)
{
    npuprof_rows rows = np_chunk_rows(walk->chunk, NP_TABLE_COLLECTIVES);
    for (; next < rows.count; next++) {
        const npuprof_cell *row = npuprof_row_at(rows, next);
        if (row[NP_COLLECTIVE_DEVICE].integer != walk->device->id)
            continue;
        if (row[NP_COLLECTIVE_START_NS].integer >= ns)
            break;
        decide_collective(walk, row, decision_of(walk->selector, COLLECTIVES, next));
    }
    return next;
}

static void decide_device(const Walk *walk)
{
    npuprof_rows tasks = np_chunk_rows(walk->chunk, NP_TABLE_TASKS);
    size_t next_collective = 0;
    for (size_t i = 0; i < tasks.count; i++) {
        const npuprof_cell *task = npuprof_row_at(tasks, i);
        if (task[NP_TASK_DEVICE].integer != walk->device->id)
            continue;
        next_collective = decide_collectives(walk, next_collective, task[NP_TASK_START_NS].integer);
        decide_task(walk, task, decision_of(walk->selector, TASKS, i));
    }
    decide_collectives(walk, next_collective, NP_END_OF_TIME);
}

static NpRowSet index_owners(const Selector *selector, const NpChunk *chunk)
{
    NpRowSet owners = np_row_set(sizeof(Owned), offsetof(Owned, row));
    for (size_t i = 0; i < selector->decisions[OWNED]->len; i++) {
        const npuprof_cell *row = npuprof_row_at(np_chunk_rows(chunk, selector->joined[OWNED]), i);
        const npuprof_cell key[] = {row[NPUPROF_OWNED_DEVICE], row[NPUPROF_OWNED_START_NS],
                                    row[NPUPROF_OWNED_LOGICAL_STREAM], row[NPUPROF_OWNED_TASK_ID]};
        ((Owned *)np_row_set_get(&owners, key))->row = i;
    }
    return owners;
}

static void describe_tasks(const Selector *selector, NpChunk *chunk)
{
    for (guint i = 0; i < selector->decisions[TASKS]->len; i++) {
        const Decision *task = decision_of(selector, TASKS, i);
        if (!task->is_kept && selector->has_holes)
            continue;
        const npuprof_cell unknown = npuprof_unknown();
        const npuprof_cell origin[] = {
            [NP_ORIGIN_MODULE] = task->owner ? task->owner[NPUPROF_OWNED_MODULE] : unknown,
            [NP_ORIGIN_SOURCE] = task->owner ? task->owner[NPUPROF_OWNED_SOURCE] : unknown,
            [NP_ORIGIN_RANGE_NUMBER] =
                task->selected_range ? npuprof_integer(task->selected_range->number) : unknown,
        };
        copy_row(chunk, selector->origins, origin);
        copy_row(chunk, selector->ranges,
                 task->innermost_range ? &task->innermost_range->name : &unknown);
    }
}

/* Transfers stay in the chunk of their collective, and share its fate. */
static void select_transfers(Selector *selector, NpChunk *chunk)
{
    g_auto(NpRowSet) fates = np_row_set(sizeof(Fate), sizeof(int64_t));
    npuprof_rows collectives = np_chunk_rows(chunk, NP_TABLE_COLLECTIVES);
    for (size_t i = 0; i < collectives.count; i++)
        ((Fate *)np_row_set_get(&fates, &npuprof_row_at(collectives, i)[NP_COLLECTIVE_ID]))
            ->is_kept = decision_of(selector, COLLECTIVES, i)->is_kept;
    bool may_wait = selector->held[COLLECTIVES] && selector->held[COLLECTIVES]->len > 0;
    g_autoptr(GArray) rows = take_with_held(chunk, NP_TABLE_TRANSFERS, &selector->held_transfers);
    for (size_t i = 0; i < rows->len; i++) {
        const npuprof_cell *row = (npuprof_cell *)rows->data + i * NP_TRANSFER_WIDTH;
        const Fate *fate = np_row_set_lookup(&fates, &row[NP_TRANSFER_COLLECTIVE]);
        if (!fate && may_wait)
            g_array_append_vals(selector->held_transfers, row, 1);
        else if (!fate || fate->is_kept)
            copy_row(chunk, NP_TABLE_TRANSFERS, row);
    }
}

typedef bool Keeps(Selector *selector, const npuprof_cell *row, size_t index, size_t joined);

static void keep_rows(Selector *selector, NpBatch *batch, Keeps *keeps, size_t joined)
{
    size_t kept = 0;
    for (size_t i = 0; i < batch->count; i++) {
        const npuprof_cell *row = batch->cells + i * batch->width;
        if (keeps(selector, row, i, joined))
            memmove(batch->cells + kept++ * batch->width, row, batch->width * sizeof *row);
    }
    batch->count = kept;
}

static bool keeps_decided(Selector *selector, const npuprof_cell *row G_GNUC_UNUSED, size_t index,
                          size_t joined)
{
    return decision_of(selector, joined, index)->is_kept;
}

static bool keeps_call(Selector *selector, const npuprof_cell *row, size_t index G_GNUC_UNUSED,
                       size_t joined G_GNUC_UNUSED)
{
    return np_ranges_find(selector->selected_ranges,
                          (NpLaunchTime){row[NP_CALL_THREAD], row[NP_CALL_START_NS],
                                         npuprof_unknown()}) != NULL;
}

static bool keeps_operator(Selector *selector, const npuprof_cell *row, size_t index G_GNUC_UNUSED,
                           size_t joined G_GNUC_UNUSED)
{
    npuprof_cell start = row[NPUPROF_OPERATOR_START_NS], unknown = npuprof_unknown();
    if (selector->selected_ranges &&
        !np_ranges_find(selector->selected_ranges, (NpLaunchTime){unknown, unknown, start}))
        return false;
    return row[NPUPROF_OPERATOR_FLAGS].integer & NPUPROF_OPERATOR_IS_STEP ||
           !is_skipped(selector, unknown, row[NPUPROF_OPERATOR_NAME], unknown);
}

static void drop_unselected(Selector *selector, NpChunk *chunk)
{
    for (size_t i = 0; i < JOINED; i++) {
        if (selector->joined[i] != NP_NO_TABLE)
            keep_rows(selector, &chunk->batches[selector->joined[i]], keeps_decided, i);
    }
    if (selector->selected_ranges)
        keep_rows(selector, &chunk->batches[NP_TABLE_CALLS], keeps_call, 0);
    if (selector->operators != NP_NO_TABLE)
        keep_rows(selector, &chunk->batches[selector->operators], keeps_operator, 0);
}

static void derive(void *self, NpChunk *chunk)
{
    Selector *selector = self;
    for (size_t i = 0; i < JOINED && selector->joined[i] != NP_NO_TABLE; i++) {
        if (selector->joined[OWNED] != NP_NO_TABLE)
            hold_early_rows(chunk, selector->joined[i], &selector->held[i]);
        g_array_set_size(selector->decisions[i], 0);
        g_array_set_size(selector->decisions[i], (guint)chunk->batches[selector->joined[i]].count);
    }
    g_auto(NpRowSet) owners = index_owners(selector, chunk);
    for (uint32_t d = 0; d < selector->reading->device_count; d++)
        decide_device(&(Walk){selector, chunk, &owners, &selector->devices[d]});
    describe_tasks(selector, chunk);
    select_transfers(selector, chunk);
    if (selector->has_holes)
        drop_unselected(selector, chunk);
}

static bool start(void *self, NpPipeline *pipeline)
{
    Selector *selector = self;
    bool wants_ranges = np_pipeline_wants(pipeline, selector->ranges);
    if (!selector->has_holes && !wants_ranges && !np_pipeline_wants(pipeline, selector->origins))
        return false;
    if (wants_ranges)
        selector->all_ranges = np_ranges_read(selector->reading->capture, &selector->options, NULL,
                                              np_pipeline_names(pipeline), NULL);
    for (size_t i = 0; i < JOINED && selector->joined[i] != NP_NO_TABLE; i++)
        np_pipeline_want(pipeline, selector->joined[i]);
    return true;
}

static void free_selector(void *self)
{
    Selector *selector = self;
    g_clear_pointer(&selector->selected_ranges, np_ranges_free);
    g_clear_pointer(&selector->all_ranges, np_ranges_free);
    for (size_t i = 0; i < JOINED; i++) {
        g_clear_pointer(&selector->held[i], g_array_unref);
        g_array_unref(selector->decisions[i]);
    }
    g_clear_pointer(&selector->held_transfers, g_array_unref);
    np_row_set_clear(&selector->calls);
    g_free(selector);
}

static Selector *add_selector(NpPipeline *pipeline, const NpReading *reading)
{
    static const NpNodeOps ops = {.start = start, .derive = derive, .free = free_selector};
    Selector *selector = g_malloc0(sizeof *selector + reading->device_count * sizeof(Device));
    selector->reading = reading;
    selector->origins = np_pipeline_declare(pipeline, &origins_table);
    selector->ranges = np_pipeline_declare(pipeline, &ranges_table);
    selector->holes = np_pipeline_declare(pipeline, &holes_table);
    selector->operators = np_pipeline_find(pipeline, "framework_operators");
    selector->joined[TASKS] = NP_TABLE_TASKS;
    selector->joined[COLLECTIVES] = NP_TABLE_COLLECTIVES;
    selector->joined[OWNED] = np_pipeline_find(pipeline, "framework_tasks");
    for (size_t i = 0; i < JOINED; i++)
        selector->decisions[i] = g_array_new(FALSE, TRUE, sizeof(Decision));
    selector->calls = np_row_set(sizeof(Calls), offsetof(Calls, count));
    for (uint32_t d = 0; d < reading->device_count; d++)
        selector->devices[d] = (Device){reading->devices[d].id, INT64_MIN, INT64_MIN};
    np_pipeline_add(pipeline, &ops, selector);
    return selector;
}

const NpReading *np_selection_read(NpPipeline *pipeline, NpCapture *capture,
                                   const NpAnalysisOptions *options, const NpSelection *selection,
                                   GError **error)
{
    if (selection->range && capture->other_source) {
        np_fail(error, NP_ERROR_INVALID, "%s has no launches, so --range needs the raw capture",
                capture->path);
        np_capture_free(capture);
        return NULL;
    }
    NpAnalysisOptions filtered = *options;
    filtered.filter = selection->filter;
    const NpReading *reading = np_input_read(pipeline, capture, &filtered, error);
    if (!reading)
        return NULL;
    np_readers_add(pipeline, reading, &filtered, NULL);
    Selector *selector = add_selector(pipeline, reading);
    np_pipeline_add_efficiency(pipeline, reading, options->plugins);
    selector->options = filtered;
    selector->skip = selection->skip;
    selector->has_holes = np_selection_has_holes(selection);
    if (!selection->range)
        return reading;
    selector->selected_ranges = np_ranges_read(reading->capture, options, selection->range,
                                               np_pipeline_names(pipeline), error);
    return selector->selected_ranges ? reading : NULL;
}
