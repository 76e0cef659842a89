/* The tables of collectives and their tasks. */
#include "export/database/tables.h"

#include "export/values.h"

static const NpSchema collective_table = {
    "COMMUNICATION_OP",
    "opName INTEGER, startNs INTEGER, endNs INTEGER, connectionId INTEGER, groupName INTEGER, "
    "opId INTEGER PRIMARY KEY, relay INTEGER, retry INTEGER, dataType INTEGER, algType INTEGER, "
    "count NUMERIC, opType INTEGER, deviceId INTEGER, rankSize INTEGER"};

static const NpSchema member_table = {
    "COMMUNICATION_TASK_INFO",
    "name INTEGER, globalTaskId INTEGER, taskType INTEGER, planeId INTEGER, groupName INTEGER, "
    "notifyId INTEGER, rdmaType INTEGER, srcRank INTEGER, dstRank INTEGER, transportType INTEGER, "
    "size INTEGER, dataType INTEGER, linkType INTEGER, opId INTEGER, isMaster INTEGER, "
    "bandwidth NUMERIC",
    "CREATE INDEX CommunicationTaskIndex ON COMMUNICATION_TASK_INFO (globalTaskId)"};

static NpValue if_described(const NpCollective *collective, int64_t value)
{
    return collective->described ? np_db_integer(value) : np_db_null();
}

static void store_collective(NpTables *tables, NpInserter *rows, const NpDevice *device,
                             guint index, int64_t first_id)
{
    const NpCollective *collective = &g_array_index(device->collectives, NpCollective, index);
    NP_INSERT(rows, np_string_of_name(tables->strings, collective->name),
              np_db_integer(collective->start_ns), np_db_integer(collective->end_ns),
              np_db_integer(np_connection_id(collective->call)),
              np_string_of_name(tables->strings, collective->group),
              np_db_integer(first_id + index), if_described(collective, collective->relay),
              if_described(collective, collective->retry), np_db_enum(collective->data_type),
              np_string_of_name(tables->strings, collective->algorithm),
              if_described(collective, (int64_t)collective->count),
              np_string_of_name(tables->strings, collective->op_type), np_db_integer(device->id),
              np_db_if_known(collective->rank_count));
}

static void store_member(NpTables *tables, NpInserter *rows, const NpDevice *device, guint index,
                         int64_t first_id)
{
    const NpCollectiveTask *member =
        &g_array_index(device->collective_tasks, NpCollectiveTask, index);
    const NpCollective *collective =
        &g_array_index(device->collectives, NpCollective, member->collective);
    const NpTask *task = &device->tasks[member->task];
    const NpTransfer *transfer =
        &g_array_index(tables->profile->transfers, NpTransfer, task->detail);
    NP_INSERT(rows, np_string_of_name(tables->strings, collective->name),
              np_db_integer(task->global_id), np_string_of_name(tables->strings, transfer->name),
              np_db_integer(transfer->plane), np_string_of_name(tables->strings, transfer->group),
              np_db_integer((int64_t)transfer->notify_id), np_db_enum(transfer->rdma_kind),
              np_db_integer(transfer->local_rank), np_db_integer(transfer->remote_rank),
              np_db_enum(transfer->transport), np_db_integer((int64_t)transfer->bytes),
              np_db_enum(transfer->data_type), np_db_enum(transfer->link),
              np_db_integer(first_id + member->collective), np_db_integer(transfer->master),
              np_db_real(member->gb_per_s * 1e9));
}

void np_store_collectives(NpTables *tables)
{
    g_autoptr(NpInserter) collectives = np_inserter_new(&tables->database, &collective_table);
    g_autoptr(NpInserter) members = np_inserter_new(&tables->database, &member_table);
    int64_t first_id = 0;
    for (uint32_t d = 0; d < tables->profile->device_count; d++) {
        const NpDevice *device = &tables->profile->devices[d];
        for (guint i = 0; i < device->collectives->len; i++)
            store_collective(tables, collectives, device, i, first_id);
        for (guint i = 0; i < device->collective_tasks->len; i++)
            store_member(tables, members, device, i, first_id);
        first_id += device->collectives->len;
    }
}
