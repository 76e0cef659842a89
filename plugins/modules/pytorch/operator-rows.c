/*
 * Lists what the join has sorted. Operators, queue calls and frames share the timeline's tracks,
 * so one reader lists them all by start.
 */
#include "operator-tables.h"
#include "steps.h"
#include "texts.h"

/* Where the queue's ids begin in CONNECTION_IDS, apart from CANN's. */
#define FIRST_QUEUE_CONNECTION (INT64_C(5) << 28)

enum {
    SOURCE_COUNT = 5
};

typedef struct {
    bool has_begun;
    const void *next[SOURCE_COUNT];
    const GradientLink *link;
    int64_t queue_calls;
    uint32_t call_chains;
} Listing;

static void add_connection(npuprof_reading *reading, int64_t ns, int64_t id, int64_t connection)
{
    reading->add_row(reading, TABLE_CONNECTIONS, (npuprof_cell[]){{ns}, {id}, {connection}});
}

/* Operators with the same stack share one chain. */
static npuprof_cell call_chain_of(npuprof_reading *reading, Text stack)
{
    if (!stack)
        return npuprof_unknown();
    Listing *listing = reading->state;
    TextForms *forms = forms_of(reading->survey, stack);
    if (!forms->chain) {
        forms->chain = ++listing->call_chains;
        g_auto(GStrv) frames = g_strsplit(reading->text_of(reading, text_cell(stack)), ";", -1);
        for (int64_t depth = 0; frames[depth]; depth++)
            reading->add_row(reading, TABLE_CALL_CHAINS,
                             (npuprof_cell[]){{forms->chain - 1},
                                              npuprof_text(reading, frames[depth]),
                                              {depth}});
    }
    return npuprof_integer(forms->chain - 1);
}

static void add_gradient_links(npuprof_reading *reading, const Range *range, npuprof_cell *cells)
{
    const Profile *profile = reading->survey;
    Listing *listing = reading->state;
    for (; listing->link && listing->link->id <= range->id;
         listing->link = sorter_next(profile->sorted[GRADIENT_LINKS])) {
        int64_t pair = listing->link->pair;
        cells[pair == NONE ? OPERATOR_HAS_GRADIENT_ARROW : OPERATOR_IS_CONNECTED].integer = 1;
        if (pair != NONE)
            add_connection(reading, range->start_ns, range->id,
                           FIRST_QUEUE_CONNECTION + profile->last_correlation + 1 + pair);
    }
}

static void add_stack_times(npuprof_reading *reading, const Operator *op)
{
    const npuprof_cell cells[] = {
        {op->range.start_ns},
        text_cell(as_folded(reading, reading->survey, op->range.stack)),
        {op->self_ns > 0 ? op->self_ns / 1000 : NPUPROF_UNKNOWN},
        {op->own.all > 0 ? op->own.all / 1000 : NPUPROF_UNKNOWN},
    };
    reading->add_row(reading, TABLE_STACK_TIMES, cells);
}

static void list_operator(npuprof_reading *reading, const void *record)
{
    Profile *profile = reading->survey;
    const Operator *op = record;
    const Range *range = &op->range;
    npuprof_cell cells[OPERATOR_WIDTH] = {
        [NPUPROF_OPERATOR_START_NS] = {range->start_ns},
        [NPUPROF_OPERATOR_END_NS] = {range->end_ns},
        [NPUPROF_OPERATOR_ID] = {range->id},
        [NPUPROF_OPERATOR_PARENT] = id_cell(op->parent),
        [NPUPROF_OPERATOR_THREAD] = {range->thread},
        [NPUPROF_OPERATOR_STEP] = step_cell(profile, op->step),
        [NPUPROF_OPERATOR_NAME] = text_cell(range->name),
        [NPUPROF_OPERATOR_FLAGS] = {range->flags},
        [NPUPROF_OPERATOR_INPUT_SHAPES] = text_cell(range->shapes),
        [NPUPROF_OPERATOR_INPUT_TYPES] = text_cell(range->types),
        [NPUPROF_OPERATOR_STACK] = text_cell(range->stack),
        [NPUPROF_OPERATOR_SOURCE] = text_cell(op->origin.source),
        [NPUPROF_OPERATOR_MODULE] = text_cell(op->origin.module),
        [NPUPROF_OPERATOR_SELF_NS] = {op->self_ns},
        [NPUPROF_OPERATOR_DEVICE_NS] = {op->total.all},
        [NPUPROF_OPERATOR_SELF_DEVICE_NS] = {op->own.all},
        [NPUPROF_OPERATOR_TASKS] = {op->tasks},
        [OPERATOR_SEQUENCE] = {range->sequence},
        [OPERATOR_FORWARD_THREAD] = {range->forward_thread},
        [OPERATOR_AI_CORE_NS] = {op->total.ai_core},
        [OPERATOR_SELF_AI_CORE_NS] = {op->own.ai_core},
        [OPERATOR_FLOPS] = text_cell(range->flops),
        [OPERATOR_SHAPE_LINES] = text_cell(as_lines(reading, profile, range->shapes)),
        [OPERATOR_TYPE_LINES] = text_cell(as_lines(reading, profile, range->types)),
        [OPERATOR_STACK_LINES] = text_cell(as_lines(reading, profile, range->stack)),
        [OPERATOR_HIERARCHY_LINES] = text_cell(as_lines(reading, profile, range->hierarchy)),
        [OPERATOR_CALL_CHAIN] = call_chain_of(reading, range->stack),
        [OPERATOR_IS_CONNECTED] = {range->is_connected},
    };
    if (!reading->has_capture)
        cells[NPUPROF_OPERATOR_DEVICE_NS] = cells[NPUPROF_OPERATOR_SELF_DEVICE_NS] =
            cells[OPERATOR_AI_CORE_NS] = cells[OPERATOR_SELF_AI_CORE_NS] = npuprof_unknown();
    add_gradient_links(reading, range, cells);
    reading->add_row(reading, TABLE_OPERATORS, cells);
    if (range->stack)
        add_stack_times(reading, op);
}

static void list_queue_call(npuprof_reading *reading, const void *record)
{
    const Profile *profile = reading->survey;
    Listing *listing = reading->state;
    const QueueCall *call = record;
    int64_t id = sorter_count(profile->sorted[OPERATORS]) + listing->queue_calls++;
    const npuprof_cell cells[] = {{call->start_ns},
                                  {call->end_ns},
                                  {call->thread},
                                  text_cell(call->name),
                                  {call->is_dequeue},
                                  {call->correlation},
                                  {id}};
    reading->add_row(reading, TABLE_QUEUE, cells);
    add_connection(reading, call->start_ns, id, FIRST_QUEUE_CONNECTION + call->correlation);
}

static void list_frame(npuprof_reading *reading, const void *record)
{
    const Frame *frame = record;
    const npuprof_cell cells[] = {
        {frame->start_ns},
        {frame->end_ns},
        {frame->thread},
        text_cell(frame->name),
        {frame->id},
        {frame->parent},
        {frame->module ? frame->instance : NPUPROF_UNKNOWN},
    };
    reading->add_row(reading, TABLE_FRAMES, cells);
}

static void list_collection(npuprof_reading *reading, const void *record)
{
    const Profile *profile = reading->survey;
    const Collection *collection = record;
    reading->add_row(
        reading, TABLE_COLLECTIONS,
        (npuprof_cell[]){{collection->start_ns}, {collection->end_ns}, profile->only_device});
}

static void list_task(npuprof_reading *reading, const void *record)
{
    const OwnedTask *owned = record;
    const Task *task = &owned->task;
    if (task->call != NPUPROF_UNKNOWN)
        add_connection(reading, task->start_ns, owned->operator_id, task->call);
    if (task->kind & TASK_IS_MARK)
        return;
    const npuprof_cell cells[] = {
        [NPUPROF_OWNED_START_NS] = {task->start_ns},
        [NPUPROF_OWNED_END_NS] = {task->end_ns},
        [NPUPROF_OWNED_DEVICE] = {task->device},
        [NPUPROF_OWNED_LOGICAL_STREAM] = {task->stream},
        [NPUPROF_OWNED_TASK_ID] = {task->task_id},
        [NPUPROF_OWNED_IS_COLLECTIVE] = {(task->kind & TASK_IS_COLLECTIVE) != 0},
        [NPUPROF_OWNED_IS_EVENT] = {(task->kind & TASK_IS_EVENT) != 0},
        [NPUPROF_OWNED_STEP] = step_cell(reading->survey, owned->step),
        [NPUPROF_OWNED_OPERATOR_ID] = {owned->operator_id},
        [NPUPROF_OWNED_REQUESTED_NS] = {owned->requested_ns},
        [NPUPROF_OWNED_OPERATOR_NAME] = text_cell(owned->name),
        [NPUPROF_OWNED_INPUT_SHAPES] = text_cell(owned->shapes),
        [NPUPROF_OWNED_SOURCE] = text_cell(owned->origin.source),
        [NPUPROF_OWNED_MODULE] = text_cell(owned->origin.module),
        [NPUPROF_OWNED_WIDTH] = text_cell(task->group),
    };
    reading->add_row(reading, TABLE_OWNED_TASKS, cells);
}

static const struct {
    SorterName sorter;
    void (*list)(npuprof_reading *reading, const void *record);
} sources[SOURCE_COUNT] = {{FRAMES, list_frame},
                           {OPERATORS, list_operator},
                           {QUEUE_CALLS, list_queue_call},
                           {COLLECTIONS, list_collection},
                           {OWNED_TASKS, list_task}};

static void begin(npuprof_reading *reading)
{
    static const struct {
        int id;
        const char *name;
    } types[] = {
        {API_OPERATOR, "op"}, {API_QUEUE, "queue"}, {API_FRAME, "trace"}, {API_MARK, "mstx"}};
    const Profile *profile = reading->survey;
    Listing *listing = reading->state;
    listing->has_begun = true;
    for (size_t i = 0; i < SOURCE_COUNT; i++)
        listing->next[i] = sorter_rewind(profile->sorted[sources[i].sorter]);
    listing->link = sorter_rewind(profile->sorted[GRADIENT_LINKS]);
    for (guint i = 0; i < profile->steps->len; i++) {
        npuprof_cell cells[NPUPROF_STEP_WIDTH];
        describe_step(profile, i, cells);
        reading->add_row(reading, TABLE_STEPS, cells);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(types); i++)
        reading->add_row(reading, TABLE_API_TYPES,
                         (npuprof_cell[]){{types[i].id}, npuprof_text(reading, types[i].name)});
    add_metadata_rows(reading, TABLE_METADATA);
}

static bool produce(npuprof_reading *reading)
{
    const Profile *profile = reading->survey;
    Listing *listing = reading->state;
    if (!listing->has_begun)
        begin(reading);
    for (int count = 0, i; (i = earliest_of(listing->next, SOURCE_COUNT)) != NONE; count++) {
        int64_t ns = ((const SortKey *)listing->next[i])->first;
        if (ns > reading->window_end_ns)
            break;
        if (count == RECORDS_AT_ONCE) {
            reading->advance(reading, ns);
            return true;
        }
        sources[i].list(reading, listing->next[i]);
        listing->next[i] = sorter_next(profile->sorted[sources[i].sorter]);
    }
    for (size_t i = 0; i < SOURCE_COUNT; i++)
        check_sorter(reading, profile->sorted[sources[i].sorter]);
    check_sorter(reading, profile->sorted[GRADIENT_LINKS]);
    return false;
}

static bool open_listing(npuprof_reading *reading)
{
    add_operator_views(reading);
    return true;
}

const npuprof_reader operator_reader = {
    .size = sizeof(npuprof_reader),
    .state_size = sizeof(Listing),
    NPUPROF_TABLES(operator_tables),
    .open = open_listing,
    .produce = produce,
};
