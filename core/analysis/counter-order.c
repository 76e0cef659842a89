#include "analysis/counter-order.h"

#include "analysis/sort.h"

/* Sequence numbers show the place of any loss that is smaller. */
#define SEQUENCE_PERIOD 16

/* The records and executions of one key. */
typedef struct {
    const NpOrderedCounters *records;
    guint count;
    GPtrArray *tasks; /* NpTask */
} Group;

static bool is_kernel(const NpDeviceReader *reader, uint32_t task)
{
    const NpDeviceType *type = np_row_set_row(&reader->types, reader->device->tasks[task].info);
    return type->task_class == NPUPROF_TASK_AI_CORE;
}

uint32_t np_next_counted_task(const NpDeviceReader *reader, NpKeyGroup group, uint32_t *place)
{
    while (*place < group.count) {
        uint32_t found = group.items[(*place)++];
        if (group.count == 1 || is_kernel(reader, found))
            return found;
    }
    return NP_NONE;
}

static bool group_precedes(const void *a, const void *b, const void *user G_GNUC_UNUSED)
{
    const NpOrderedCounters *left = a, *right = b;
    return left->group != right->group ? left->group < right->group
                                       : left->counters < right->counters;
}

/* Moves on to the next key. False after the last. */
static bool next_group(const NpDeviceReader *reader, const GArray *records, Group *group)
{
    const NpOrderedCounters *all = (const void *)records->data, *end = all + records->len;
    group->records = group->records ? group->records + group->count : all;
    if (group->records == end)
        return false;
    group->count = 1;
    while (group->records + group->count < end &&
           group->records[group->count].group == group->records->group)
        group->count++;

    NpTask *tasks = reader->device->tasks, *first = &tasks[group->records->group];
    NpKeyGroup executions =
        np_key_index_find(&reader->index, (NpTaskKey){first->stream, first->id, first->context});
    g_ptr_array_set_size(group->tasks, 0);
    for (uint32_t place = 0, found;
         (found = np_next_counted_task(reader, executions, &place)) != NP_NONE;)
        g_ptr_array_add(group->tasks, &tasks[found]);
    return true;
}

static int64_t lost_from(const NpStream *stream)
{
    return stream ? stream->tally->damaged + stream->tally->dropped : 0;
}

/* If they do not, records are also missing in unknown places, as where the capture stopped. */
static bool losses_explain_all(const NpDeviceReader *reader, const GArray *records)
{
    int64_t lost = lost_from(reader->task_log) + lost_from(reader->counter_log);
    int64_t without_partner = 0, without_records = 0;
    for (uint32_t task = 0; task < reader->device->task_count; task++)
        without_records += is_kernel(reader, task);
    g_autoptr(GPtrArray) tasks = g_ptr_array_new();
    for (Group group = {.tasks = tasks}; next_group(reader, records, &group);) {
        without_partner += llabs((int64_t)group.count - tasks->len);
        without_records -= tasks->len;
    }
    return lost < SEQUENCE_PERIOD && without_partner + llabs(without_records) <= lost;
}

static void match_from_both_ends(const NpDeviceReader *reader, const Group *group, uint32_t losses)
{
    NpTask **tasks = (NpTask **)group->tasks->pdata;
    guint pairs = MIN(group->count, group->tasks->len), front = 0;
    for (; front < pairs && group->records[front].losses == 0 &&
           tasks[front]->end_ns <= reader->lost_edges.start_ns;
         front++)
        tasks[front]->counters = group->records[front].counters;
    for (guint back = 1; back <= pairs - front; back++) {
        const NpOrderedCounters *record = &group->records[group->count - back];
        NpTask *task = tasks[group->tasks->len - back];
        if (record->losses < losses || task->start_ns < reader->lost_edges.end_ns)
            return;
        task->counters = record->counters;
    }
}

void np_counters_realign(const NpDeviceReader *reader, GArray *records, uint32_t losses)
{
    np_sort_array(records, group_precedes);
    bool explained = losses_explain_all(reader, records);
    g_autoptr(GPtrArray) tasks = g_ptr_array_new();
    for (Group group = {.tasks = tasks}; next_group(reader, records, &group);) {
        if (group.count == tasks->len)
            continue;
        for (guint i = 0; i < tasks->len; i++)
            ((NpTask *)tasks->pdata[i])->counters = NP_NONE;
        if (explained)
            match_from_both_ends(reader, &group, losses);
    }
}
