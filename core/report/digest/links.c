/* How fast each device sends to each of its peers. */
#include "analysis/enums.h"
#include "report/digest/parts.h"
#include "table/aggregate.h"

#define LINKS_LISTED 64  /* The most links listed for each device. */
#define LEAST_BYTES 4096 /* A smaller transfer shows a link's latency, not its bandwidth. */
#define LONGEST_TRANSFER_NS 1e15

/* Bandwidth grows with a transfer's size, so each power of two is a group of its own. */
enum {
    KEY_DEVICE,
    KEY_PEER,
    KEY_KIND,
    KEY_SIZE_BITS,
    KEY_CELLS
};

enum {
    SUM_BYTES,
    SUMS
};

static void *start(const NpDigesting *digesting)
{
    np_pipeline_want(digesting->pipeline, NP_TABLE_TRANSFERS);
    return np_aggregate_new((NpAggregateLayout){KEY_CELLS, SUMS, .percentiles = true});
}

/* An RDMA send returns before its data has arrived, so its time comes from its bandwidth. */
static void take(void *links, const NpDigesting *digesting G_GNUC_UNUSED, const NpChunk *chunk)
{
    NP_EACH_ROW (row, chunk, NP_TABLE_TRANSFERS) {
        npuprof_cell bytes = row[NP_TRANSFER_BYTES], peer = row[NP_TRANSFER_REMOTE_RANK];
        if (bytes.integer < LEAST_BYTES || !npuprof_is_known(bytes) || !npuprof_is_known(peer) ||
            peer.integer == row[NP_TRANSFER_LOCAL_RANK].integer)
            continue;
        double ns = 1e9 * (double)bytes.integer / row[NP_TRANSFER_BANDWIDTH].real;
        if (!(ns > 0 && ns < LONGEST_TRANSFER_NS))
            continue;
        const npuprof_cell key[] = {row[NP_TRANSFER_DEVICE], peer, row[NP_TRANSFER_LINK],
                                    npuprof_integer(g_bit_storage((gulong)bytes.integer))};
        np_group_sums(np_aggregate_add(links, key, llround(ns)))[SUM_BYTES] +=
            (double)bytes.integer;
    }
}

static int by_cells(const npuprof_cell *a, const npuprof_cell *b, void *user G_GNUC_UNUSED)
{
    for (size_t i = 0; i < KEY_CELLS; i++) {
        if (a[i].integer != b[i].integer)
            return a[i].integer < b[i].integer ? -1 : 1;
    }
    return 0;
}

static void finish(void *links, const NpDigesting *digesting)
{
    g_autoptr(GPtrArray) groups = np_aggregate_by_total(links, SIZE_MAX, by_cells, NULL);
    for (guint i = 0; i < groups->len; i++) {
        const NpGroup *group = groups->pdata[i];
        const npuprof_cell *key = np_aggregate_key(links, group);
        uint32_t d = np_device_index(digesting, key[KEY_DEVICE]);
        if (d == digesting->reading->device_count ||
            np_device_digest(digesting, d)->links->len == LINKS_LISTED)
            continue;
        NpPeerLink *link = np_list_add(np_device_digest(digesting, d)->links, &np_peer_link_schema);
        link->peer = (double)key[KEY_PEER].integer;
        link->kind = g_strdup(np_enum_name(NP_ENUM_HCCL_LINK, (uint32_t)key[KEY_KIND].integer));
        link->count = (double)group->count;
        link->mean_bytes = np_group_sums(group)[SUM_BYTES] / link->count;
        link->median_ns = np_group_median(group);
    }
}

const NpDigestPart np_part_links = {start, take, finish, (GDestroyNotify)np_aggregate_free};
