/* What the communication library reported of collectives and their tasks. */
#include "analysis/host.h"

#define MAX_SCHEDULE_STREAMS 8

bool np_host_is_master(const NpHost *host, uint32_t thread, uint32_t call)
{
    const uint32_t master = 65537;
    const NpApi *api = &host->profile->apis[np_host_call(host, thread, call)->api];
    return api->type == master || g_str_equal(np_name(host->profile, api->type_name), "master");
}

static const char *read_transfer(const uint8_t *record, size_t size G_GNUC_UNUSED, void *user)
{
    NpHost *host = user;
    NpPlace place;
    if (!np_host_place(host, record, &place))
        return NP_BAD_TIME;
    if (!np_host_matched(host, place.nest.communication))
        return NULL;
    uint64_t group_hash = npuprof_u64(record, 40);
    NpTransfer transfer = {
        .name = np_dictionary_label(&host->dictionary, npuprof_u64(record, 24)),
        .group = np_dictionary_label(&host->dictionary, group_hash),
        .local_rank = npuprof_u32(record, 48),
        .remote_rank = npuprof_u32(record, 52),
        .rank_count = npuprof_u32(record, 56),
        .plane = npuprof_u32(record, 64),
        .notify_id = npuprof_u64(record, 72),
        .bytes = npuprof_u64(record, 112),
        .data_type = npuprof_u32(record, 124),
        .link = npuprof_u32(record, 128),
        .transport = npuprof_u32(record, 132),
        .rdma_kind = npuprof_u32(record, 136),
        .master = np_host_is_master(host, place.thread, place.nest.communication),
    };
    memcpy(&transfer.estimated_us, record + 88, sizeof transfer.estimated_us);
    GArray *transfers = host->profile->transfers;
    np_links_add(host->transfers, (NpLink){place.nest.communication, npuprof_u32(record, 68),
                                           place.time_ns, transfers->len});
    g_array_append_val(transfers, transfer);
    g_array_append_val(host->transfer_groups, group_hash);
    return NULL;
}

static const char *read_collective(const uint8_t *record, size_t size G_GNUC_UNUSED, void *user)
{
    NpHost *host = user;
    NpPlace place;
    if (!np_host_place(host, record, &place))
        return NP_BAD_TIME;
    if (!np_host_matched(host, place.nest.node))
        return NULL;
    NpCollectiveInfo info = {
        .relay = record[24] & 1,
        .retry = record[24] & 2,
        .data_type = record[25],
        .algorithm = np_dictionary_label(&host->dictionary, npuprof_u64(record, 26)),
        .count = npuprof_u64(record, 34),
        .group_hash = npuprof_u64(record, 42),
        .group = np_dictionary_label(&host->dictionary, npuprof_u64(record, 42)),
    };
    np_links_add(host->collectives,
                 (NpLink){place.nest.node, 0, place.time_ns, host->collective_infos->len});
    g_array_append_val(host->collective_infos, info);
    return NULL;
}

static const char *read_schedule_streams(const uint8_t *record, size_t size G_GNUC_UNUSED,
                                         void *user)
{
    NpHost *host = user;
    uint32_t count = npuprof_u32(record, 48);
    if (count > MAX_SCHEDULE_STREAMS)
        return "it lists more streams than it can hold";
    np_links_add(host->schedule_streams, (NpLink){npuprof_u32(record, 44)});
    return NULL;
}

void np_host_read_communication(NpHost *host)
{
    np_host_read_records(host, "additional.hccl_info", read_transfer, host);
    np_host_read_records(host, "compact.hccl_op_info", read_collective, host);
    np_host_read_records(host, "additional.mc2_comm_info", read_schedule_streams, host);
    np_links_sort(host->transfers);
    np_links_sort(host->collectives);
    np_links_sort(host->schedule_streams);
}
