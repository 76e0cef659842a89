#include "analysis/device/edges.h"

#include <inttypes.h>

#define MAX_IN_FLIGHT ((size_t)1 << 18)

/* A kind of task as the device names it. */
typedef struct {
    const char *text;
    uint64_t task_class;
    NpName name;
} Type;

static uint32_t find_type(NpEdgeReader *reader, const npuprof_edge *edge)
{
    const Type *last =
        reader->types.rows->len ? np_row_set_row(&reader->types, reader->last_type) : NULL;
    if (last && last->text == edge->type_name && last->task_class == edge->task_class)
        return reader->last_type;
    reader->last_type = np_row_set_add(&reader->types, &(Type){edge->type_name, edge->task_class});
    Type *type = np_row_set_row(&reader->types, reader->last_type);
    if (type->name == NP_NO_NAME)
        type->name = np_names_add(reader->names, type->text);
    return reader->last_type;
}

static void note_time(NpEdgeReader *reader, int64_t time_ns)
{
    if (reader->cursor->after_loss)
        reader->lost = (NpSpan){MIN(reader->lost.start_ns, reader->previous_ns), time_ns};
    reader->cursor->after_loss = false;
}

static const char *read_edge(const npuprof_event *event, void *user)
{
    NpEdgeReader *reader = user;
    int64_t time_ns;
    if (event->kind != NPUPROF_EVENT_TASK_START && event->kind != NPUPROF_EVENT_TASK_END)
        return NULL;
    if (!np_device_input_time(reader->cursor->input, event->tick, &time_ns))
        return NP_BAD_TIME;
    bool is_end = event->kind == NPUPROF_EVENT_TASK_END;
    uint32_t type = is_end || reader->ops->ignores_types ? 0 : find_type(reader, &event->edge);
    if (type >> NP_EDGE_TYPE_BITS)
        return "the device has too many kinds of task";
    NpEdge edge = {{event->stream, event->task, event->context},
                   event->tick,
                   event->offset << NP_EDGE_TYPE_BITS | type,
                   is_end};
    note_time(reader, time_ns);
    reader->previous_ns = time_ns;
    reader->times =
        (NpSpan){MIN(reader->times.start_ns, time_ns), MAX(reader->times.end_ns, time_ns)};

    NpEdge other;
    NpPairingResult result = np_pairing_add(reader->pairing, &edge, &other);
    if (result == NP_PAIRING_PAIRED)
        reader->ops->paired(reader->user, is_end ? &other : &edge, is_end ? &edge : &other,
                            np_edge_offset(&other) < reader->cursor->long_loss_offset);
    else if (result != NP_PAIRING_WAITS)
        reader->ops->unpaired(reader->user, result == NP_PAIRING_FULL ? &edge : &other);
    return NULL;
}

NpEdgeReader *np_edge_reader_new(const NpDeviceInput *input, const NpPass *pass, NpNames *names,
                                 const NpEdgeOps *ops, void *user)
{
    NpEdgeReader *reader = g_new(NpEdgeReader, 1);
    *reader = (NpEdgeReader){
        .cursor = np_event_cursor_new(input, pass, NPUPROF_STREAM_TASK_LOG, read_edge, reader),
        .pairing = np_pairing_new(MAX_IN_FLIGHT),
        .lost = {INT64_MAX, INT64_MIN},
        .times = {INT64_MAX, INT64_MIN},
        .ops = ops,
        .user = user,
        .names = names,
        .types = np_row_set(sizeof(Type), offsetof(Type, name)),
    };
    if (!reader->pairing)
        g_error("failed to allocate memory for the task log");
    return reader;
}

void np_edge_reader_free(NpEdgeReader *reader)
{
    np_event_cursor_free(reader->cursor);
    np_pairing_free(reader->pairing);
    np_row_set_clear(&reader->types);
    g_free(reader);
}

bool np_edge_reader_feed(NpEdgeReader *reader, uint64_t bytes)
{
    if (np_event_cursor_feed(reader->cursor, bytes))
        return true;
    note_time(reader, INT64_MAX);
    return false;
}

NpExecution np_edge_reader_execution(const NpEdgeReader *reader, const NpEdge *start,
                                     uint64_t end_ticks)
{
    const NpTimebase *clock = &reader->cursor->input->clock;
    const Type *type = np_row_set_row(&reader->types, start->tag & ((1U << NP_EDGE_TYPE_BITS) - 1));
    return (NpExecution){
        .start_ns = np_timebase_ns(clock, start->ticks),
        .end_ns = np_timebase_end_ns(clock, start->ticks, end_ticks),
        .key = start->key,
        .type_name = type->name,
        .task_class = (uint8_t)type->task_class,
    };
}

char *np_task_id_label(uint32_t stream, uint32_t task)
{
    if (stream == NPUPROF_NO_STREAM)
        return g_strdup_printf("task %" PRIu32, task);
    return g_strdup_printf("task %" PRIu32 " of stream %" PRIu32, task, stream);
}
