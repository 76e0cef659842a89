#include "analysis/device/expansion-records.h"

#include "analysis/device/event-queue.h"

/* Records wait for their tasks to run. This is many times what a device's queues hold. */
#define MOST_WAITING 65536

typedef struct Waiting {
    NpTaskKey key;
    /* The next and the last with the same key. Only the first knows the last. */
    struct Waiting *next, *last;
    GList link;
    NpExpansionRecord record;
} Waiting;

struct NpExpansionRecords {
    NpEventQueue *queue;
    GHashTable *by_key; /* Waiting: the oldest of each key. */
    GQueue by_time;     /* Waiting */
    Waiting *taken;
};

static bool convert(const NpDeviceInput *input, const npuprof_event *event, void *item)
{
    const npuprof_traits *traits = input->decoder->traits;
    NpExpansionRecord *record = item;
    record->key = np_task_key(traits, event->stream, event->task);
    record->kind = event->kind;
    record->stream = event->stream;
    switch (event->kind) {
    case NPUPROF_EVENT_COLLECTIVE:
        memcpy(&record->collective, event->payload, sizeof record->collective);
        return true;
    case NPUPROF_EVENT_COLLECTIVE_TASK:
        memcpy(&record->task, event->payload, sizeof record->task);
        return true;
    case NPUPROF_EVENT_COLLECTIVE_EDGE:
        record->edge.task =
            np_task_key(traits, event->collective_edge.stream, event->collective_edge.task);
        record->edge.is_last = event->collective_edge.is_last;
        return true;
    default:
        return false;
    }
}

static guint hash_key(const void *key)
{
    return ((const NpTaskKey *)key)->stream * 65599 + ((const NpTaskKey *)key)->task;
}

static gboolean keys_equal(const void *a, const void *b)
{
    return np_task_keys_equal(*(const NpTaskKey *)a, *(const NpTaskKey *)b);
}

NpExpansionRecords *np_expansion_records_new(const NpDeviceInput *input, const NpPass *pass)
{
    if (!np_device_input_stream(input, NPUPROF_STREAM_AICPU))
        return NULL;
    NpPass quiet = np_quiet_pass(*pass);
    NpExpansionRecords *records = g_new(NpExpansionRecords, 1);
    *records = (NpExpansionRecords){
        np_event_queue_new_of(input, &quiet, NPUPROF_STREAM_AICPU, sizeof(NpExpansionRecord),
                              convert),
        g_hash_table_new(hash_key, keys_equal),
    };
    return records;
}

void np_expansion_records_free(NpExpansionRecords *records)
{
    for (GList *link; (link = g_queue_pop_head_link(&records->by_time));)
        g_free(link->data);
    g_hash_table_unref(records->by_key);
    np_event_queue_free(records->queue);
    g_free(records->taken);
    g_free(records);
}

/* `oldest` is the oldest of its key. */
static void take(NpExpansionRecords *records, Waiting *oldest)
{
    g_queue_unlink(&records->by_time, &oldest->link);
    if (oldest->next) {
        oldest->next->last = oldest->last;
        g_hash_table_add(records->by_key, oldest->next);
    } else {
        g_hash_table_remove(records->by_key, oldest);
    }
    g_free(records->taken);
    records->taken = oldest;
}

static void add(NpExpansionRecords *records, const NpExpansionRecord *record)
{
    Waiting *added = g_new(Waiting, 1);
    *added = (Waiting){record->key, .last = added, .link.data = added, .record = *record};
    g_queue_push_tail_link(&records->by_time, &added->link);
    Waiting *oldest = g_hash_table_lookup(records->by_key, added);
    if (oldest)
        oldest->last = oldest->last->next = added;
    else
        g_hash_table_add(records->by_key, added);
}

static bool make_room(NpExpansionRecords *records, int64_t now_ns)
{
    if (records->by_time.length < MOST_WAITING)
        return true;
    Waiting *oldest = records->by_time.head->data;
    if (oldest->record.time_ns >= now_ns)
        return false;
    take(records, oldest);
    return true;
}

const NpExpansionRecord *np_expansion_records_take(NpExpansionRecords *records,
                                                   const NpExecution *execution)
{
    for (const NpExpansionRecord *record;
         make_room(records, execution->start_ns) &&
         (record = np_event_queue_take(records->queue, execution->end_ns + 1));)
        add(records, record);
    Waiting *oldest = g_hash_table_lookup(records->by_key, &execution->key);
    if (!oldest || oldest->record.time_ns > execution->end_ns)
        return NULL;
    take(records, oldest);
    return &oldest->record;
}
