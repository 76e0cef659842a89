/* The communication layer: a track for each group, and under it one for each of its planes. */
#include "export/timeline/layers.h"

#include "export/values.h"

/* Planes are numbered from 0 and are few. Any past this share the last track. */
#define MAX_PLANE 1023

typedef struct {
    uint32_t tid;
    uint32_t planes;
} Group;

typedef struct {
    NpCanvas *canvas;
    const NpDevice *device;
    const NpTraceProcess *process;
    GHashTable *groups; /* A group's NpName to its Group. */
} Layer;

static const NpCollective *collective_at(const Layer *layer, guint index)
{
    return &g_array_index(layer->device->collectives, NpCollective, index);
}

static const NpTransfer *transfer_of(const Layer *layer, const NpCollectiveTask *member)
{
    return &g_array_index(layer->canvas->profile->transfers, NpTransfer,
                          layer->device->tasks[member->task].detail);
}

static Group *group_of(const Layer *layer, const NpCollective *collective)
{
    return g_hash_table_lookup(layer->groups, GUINT_TO_POINTER(collective->group));
}

static void lay_out_groups(const Layer *layer)
{
    g_autoptr(GPtrArray) in_order = g_ptr_array_new();
    for (guint i = 0; i < layer->device->collectives->len; i++) {
        if (group_of(layer, collective_at(layer, i)))
            continue;
        Group *group = g_new0(Group, 1);
        g_hash_table_insert(layer->groups, GUINT_TO_POINTER(collective_at(layer, i)->group), group);
        g_ptr_array_add(in_order, group);
    }
    for (guint i = 0; i < layer->device->collective_tasks->len; i++) {
        const NpCollectiveTask *member =
            &g_array_index(layer->device->collective_tasks, NpCollectiveTask, i);
        Group *group = group_of(layer, collective_at(layer, member->collective));
        group->planes = MAX(group->planes, MIN(transfer_of(layer, member)->plane, MAX_PLANE) + 1);
    }
    for (guint i = 1; i < in_order->len; i++) {
        const Group *previous = in_order->pdata[i - 1];
        ((Group *)in_order->pdata[i])->tid = previous->tid + previous->planes + 1;
    }
}

static NpTraceArg arg_if_known(const char *key, gboolean known, int64_t value)
{
    return known ? np_arg_integer(key, value) : np_arg_text(key, "N/A");
}

static const char *yes_or_no(const NpCollective *collective, bool value)
{
    if (!collective->described)
        return "N/A";
    return value ? "yes" : "no";
}

static void draw_collective(const Layer *layer, const NpCollective *collective)
{
    const NpProfile *profile = layer->canvas->profile;
    NpEnumText data_type;
    const NpTraceArg args[] = {
        arg_if_known("rank_size", collective->rank_count != NP_NONE, collective->rank_count),
        np_arg_integer("connection_id", np_connection_id(collective->call)),
        np_arg_integer("model id", collective->model),
        np_arg_text("data_type",
                    collective->described
                        ? np_enum_text(NP_ENUM_HCCL_DATA_TYPE, collective->data_type, &data_type)
                        : "N/A"),
        np_arg_text("alg_type", np_name(profile, collective->algorithm)),
        arg_if_known("count", collective->described, (int64_t)collective->count),
        np_arg_text("relay", yes_or_no(collective, collective->relay)),
        np_arg_text("retry", yes_or_no(collective, collective->retry)),
    };
    const NpTraceTrack *track =
        np_canvas_track(layer->canvas, layer->process, group_of(layer, collective)->tid,
                        "Group %s Communication", np_name(profile, collective->group));
    np_canvas_slice(layer->canvas, track,
                    (NpTraceSlice){np_name(profile, collective->name), NULL, collective->start_ns,
                                   collective->end_ns, NP_ARGS(args),
                                   .flow = np_launch_flow(collective->call, TRUE)});
}

static void draw_member(const Layer *layer, const NpCollectiveTask *member)
{
    const NpCollective *collective = collective_at(layer, member->collective);
    const NpTask *task = &layer->device->tasks[member->task];
    const NpTransfer *transfer = transfer_of(layer, member);
    const char *name = np_name(layer->canvas->profile, transfer->name);
    char notify_id[NP_NUMBER_ROOM];
    *np_format_unsigned(notify_id, transfer->notify_id) = '\0';
    NpEnumText transport, data_type, link;
    const NpTraceArg args[] = {
        np_arg_text("notify_id", notify_id),
        np_arg_real("duration estimated(us)", transfer->estimated_us),
        np_arg_integer("stream id", task->stream),
        np_arg_integer("task id", task->id),
        np_arg_integer("context id", task->context),
        np_arg_text("task type", name),
        np_arg_integer("src rank", transfer->local_rank),
        np_arg_integer("dst rank", transfer->remote_rank),
        np_arg_text("transport type",
                    np_enum_text(NP_ENUM_HCCL_TRANSPORT, transfer->transport, &transport)),
        np_arg_integer("size(Byte)", (int64_t)transfer->bytes),
        np_arg_text("data type",
                    np_enum_text(NP_ENUM_HCCL_DATA_TYPE, transfer->data_type, &data_type)),
        np_arg_text("link type", np_enum_text(NP_ENUM_HCCL_LINK, transfer->link, &link)),
        np_arg_real("bandwidth(GB/s)", member->gb_per_s),
        np_arg_integer("model id", collective->model),
    };
    uint32_t tid = group_of(layer, collective)->tid + MIN(transfer->plane, MAX_PLANE) + 1;
    np_canvas_slice(
        layer->canvas,
        np_canvas_track(layer->canvas, layer->process, tid, "Plane %u", transfer->plane),
        (NpTraceSlice){name, NULL, task->start_ns, task->end_ns, NP_ARGS(args)});
}

void np_draw_collectives(NpCanvas *canvas, const NpDevice *device)
{
    if (device->collectives->len == 0)
        return;
    g_autoptr(GHashTable) groups = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    const Layer layer = {
        canvas, device,
        np_canvas_process(canvas, NP_LAYER_COMMUNICATION, (int)device->id, "Communication"),
        groups};
    lay_out_groups(&layer);
    for (guint i = 0; i < device->collectives->len; i++)
        draw_collective(&layer, collective_at(&layer, i));
    for (guint i = 0; i < device->collective_tasks->len; i++)
        draw_member(&layer, &g_array_index(device->collective_tasks, NpCollectiveTask, i));
}
