#include "analysis/join/earlier-collectives.h"

#include "analysis/host/cursor.h"
#include "base/sort.h"
#include "capture/read/records.h"

/* A node call with communication calls in it. */
typedef struct {
    uint64_t begin_ticks, end_ticks;
    uint64_t item;
    uint64_t group_hash;
    uint32_t thread;
} Node;

typedef struct {
    uint32_t id;
    uint64_t communication_ticks; /* The beginning of its latest communication call. */
} Thread;

typedef struct {
    uint64_t from_ticks, to_ticks;
    NpRowSet threads;
    uint32_t last_thread; /* The row that was used last. */
    GArray *nodes;
} Counter;

/* A thread writes a call when it ends, so a node follows the calls in it. */
static void find_nodes(NpRecordRun run, void *user)
{
    Counter *counter = user;
    for (size_t at = 0; at < run.count * run.size; at += run.size) {
        const NpCallRecord *record = (const void *)(run.bytes + at);
        bool is_node = record->call.level == MSPROF_REPORT_NODE_LEVEL;
        if (!is_node && record->call.level != MSPROF_REPORT_HCCL_NODE_LEVEL)
            continue;
        uint32_t id = record->call.threadId;
        if (((Thread *)np_row_set_row(&counter->threads, counter->last_thread))->id != id)
            counter->last_thread = np_row_set_add(&counter->threads, &id);
        Thread *thread = np_row_set_row(&counter->threads, counter->last_thread);
        uint64_t inner = thread->communication_ticks;
        if (!is_node) {
            thread->communication_ticks = record->call.beginTime;
        } else if (record->call.beginTime <= inner && inner <= record->call.endTime) {
            Node node = {record->call.beginTime, record->call.endTime, record->call.itemId, 0, id};
            thread->communication_ticks = 0;
            if (node.end_ticks >= counter->from_ticks && node.begin_ticks < counter->to_ticks)
                g_array_append_val(counter->nodes, node);
        }
    }
}

static bool node_precedes(const void *first, const void *second, const void *user G_GNUC_UNUSED)
{
    const Node *a = first, *b = second;
    return a->thread != b->thread ? a->thread < b->thread : a->begin_ticks < b->begin_ticks;
}

static int compare_with_node(const void *key, const void *item)
{
    const NpRecordHeader *header = key;
    const Node *node = item;
    if (header->thread != node->thread)
        return header->thread < node->thread ? -1 : 1;
    return header->ticks <= node->begin_ticks ? -1 : header->ticks > node->end_ticks;
}

static void note_group(const Counter *counter, const void *record, uint64_t hash)
{
    Node *node =
        bsearch(record, counter->nodes->data, counter->nodes->len, sizeof *node, compare_with_node);
    if (node && !node->group_hash)
        node->group_hash = hash;
}

static void find_groups_of_collectives(NpRecordRun run, void *user)
{
    for (size_t at = 0; at < run.count * run.size; at += run.size)
        note_group(user, run.bytes + at,
                   ((const NpCollectiveRecord *)(run.bytes + at))->info.groupName);
}

static void find_groups_of_transfers(NpRecordRun run, void *user)
{
    for (size_t at = 0; at < run.count * run.size; at += run.size)
        note_group(user, run.bytes + at,
                   ((const NpTransferRecord *)(run.bytes + at))->info.groupName);
}

static void read_before(NpHostInput *input, const NpPass *pass, NpHostKind kind,
                        NpRecordRunVisitor *visit, Counter *counter)
{
    NpStream *stream = np_host_input_stream(input, np_host_kind_stream(kind), false);
    if (!stream)
        return;
    NpPass before = *pass;
    before.span = (NpSpan){INT64_MIN, pass->span.end_ns};
    size_t size = np_record_size(stream->name);
    NpStream *copy = np_stream_quiet_copy(stream);
    NpWindow window = np_window_open(copy);
    window.end =
        np_pass_find_bytes(&before, stream, size, np_host_probe, &(NpHostProbe){input, stream}).to;
    np_records_read_runs(&window, size, visit, counter);
    np_window_close(&window);
    np_stream_free_copy(copy);
}

static bool lacks_groups(const GArray *nodes)
{
    for (guint i = 0; i < nodes->len; i++)
        if (!g_array_index(nodes, Node, i).group_hash)
            return true;
    return false;
}

GArray *np_count_earlier_collectives(NpHostInput *input, const NpPass *pass)
{
    g_autoptr(GArray) nodes = g_array_new(FALSE, FALSE, sizeof(Node));
    Counter counter = {input->start_ticks, np_host_input_ticks(input, pass->span.start_ns),
                       np_row_set(sizeof(Thread), sizeof(uint32_t)), .nodes = nodes};
    np_row_set_add(&counter.threads, &(uint32_t){0});
    read_before(input, pass, NP_HOST_CALL, find_nodes, &counter);
    np_row_set_clear(&counter.threads);
    np_sort_array(nodes, node_precedes);
    if (lacks_groups(nodes))
        read_before(input, pass, NP_HOST_COLLECTIVE, find_groups_of_collectives, &counter);
    if (lacks_groups(nodes))
        read_before(input, pass, NP_HOST_TRANSFER, find_groups_of_transfers, &counter);

    NpRowSet counts = np_row_set(sizeof(NpGroupCount), sizeof(NpGroupKey));
    for (guint i = 0; i < nodes->len; i++) {
        const Node *node = &g_array_index(nodes, Node, i);
        NpName item = np_dictionary_label(&input->dictionary, node->item);
        NpGroupKey key = np_group_key(node->group_hash, np_names_text(input->names, item));
        ((NpGroupCount *)np_row_set_get(&counts, &key))->count++;
    }
    GArray *counted = g_array_ref(counts.rows);
    np_row_set_clear(&counts);
    return counted;
}
