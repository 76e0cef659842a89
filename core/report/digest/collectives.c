/* The list of collectives, each device's rank, and the sample that ranks are compared by. */
#include "derive/efficiency.h"
#include "plugin/vendor-names.h"
#include "report/digest/parts.h"
#include "report/model/totals.h"
#include "report/words.h"

#define SAMPLE_SIZE 2048
#define KEY_BITS 52 /* Exact in a JSON number. */

typedef struct {
    uint64_t key, kind;
    double task_id;
    NpSpan span;
    double wait_ns;
} Sampled;

typedef struct {
    uint64_t count;
    double wait_ns;
    /* The device's rank in its largest group, and that group's size, or 0 if none is known. */
    int64_t group_rank, group_size;
    GArray *sample;
} Device;

typedef struct {
    NpAggregate *by_type;
    NpTableId bandwidths;
    uint32_t device_count;
    Device devices[];
} Collectives;

static void *start(const NpDigesting *digesting)
{
    np_pipeline_want(digesting->pipeline, NP_TABLE_COLLECTIVES);
    np_pipeline_want(digesting->pipeline, NP_TABLE_TRANSFERS);
    uint32_t count = digesting->reading->device_count;
    Collectives *collectives = g_malloc(sizeof *collectives + count * sizeof(Device));
    collectives->by_type = np_aggregate_new((NpAggregateLayout){NP_KEY_CELLS, NP_RATE_SUMS});
    collectives->bandwidths = np_want_table(digesting, NP_BANDWIDTH_TABLE);
    collectives->device_count = count;
    for (uint32_t d = 0; d < count; d++)
        collectives->devices[d] = (Device){.sample = g_array_new(FALSE, FALSE, sizeof(Sampled))};
    return collectives;
}

/* FNV-1a and a final mix. Digests of different machines and releases must agree on it. */
static uint64_t key_of(uint64_t group_hash, const char *name)
{
    uint64_t hash = group_hash ^ UINT64_C(0xcbf29ce484222325);
    for (const char *at = name; *at; at++)
        hash = (hash ^ (uint8_t)*at) * UINT64_C(0x100000001b3);
    return ((hash ^ hash >> 32) * UINT64_C(0x9e3779b97f4a7c15)) >> (64 - KEY_BITS);
}

/* The sample is those with the smallest keys, so that every rank keeps the same ones. */
static uint64_t key_limit(const Device *device)
{
    uint64_t keys = UINT64_C(1) << KEY_BITS;
    return device->count > SAMPLE_SIZE ? keys / device->count * SAMPLE_SIZE : keys;
}

static void thin_sample(const Device *device)
{
    guint kept = 0;
    NP_EACH (const Sampled, sampled, device->sample) {
        if (sampled->key < key_limit(device))
            g_array_index(device->sample, Sampled, kept++) = *sampled;
    }
    g_array_set_size(device->sample, kept);
}

/* The id of a collective's first task. Drops the transfers before it, which are earlier rows'. */
static double find_task_id(npuprof_rows *transfers, npuprof_cell collective)
{
    for (size_t i = 0; i < transfers->count; i++) {
        const npuprof_cell *transfer = npuprof_row_at(*transfers, i);
        if (transfer[NP_TRANSFER_COLLECTIVE].integer == collective.integer) {
            *transfers = (npuprof_rows){transfer, transfers->count - i, transfers->width};
            return (double)transfer[NP_TRANSFER_TASK_ID].integer;
        }
    }
    return NAN;
}

/* NAN if the AI CPU expanded it into tasks that were not recorded. */
static double wait_of(const npuprof_cell *row)
{
    npuprof_cell wait = row[NP_COLLECTIVE_WAIT_NS];
    return npuprof_is_known(wait) ? (double)wait.integer : NAN;
}

/* A collective waits first, and then moves its data. */
static double wait_within(NpSpan window, const npuprof_cell *row)
{
    int64_t start_ns = row[NP_COLLECTIVE_START_NS].integer;
    double before_ns =
        window.start_ns > start_ns ? np_span_ns((NpSpan){start_ns, window.start_ns}) : 0;
    double until_ns = MIN(np_span_ns((NpSpan){start_ns, window.end_ns}), wait_of(row));
    return until_ns < before_ns ? 0 : until_ns - before_ns;
}

/* A send and its receive have different names, so they cannot be compared. */
static void add_to_sample(Device *device, const NpDigesting *digesting, const npuprof_cell *row,
                          npuprof_rows *transfers)
{
    const char *name = np_or_unknown(np_cell_text(digesting, row[NP_COLLECTIVE_NAME]));
    uint64_t group = (uint64_t)row[NP_COLLECTIVE_GROUP_HASH].integer, key = key_of(group, name);
    if (key >= key_limit(device) || row[NP_COLLECTIVE_SEQUENCE].integer < 0 ||
        np_name_means(name, NP_MEANS_POINT_TO_POINT))
        return;
    /* Sizes can change a little from step to step, so only their power of two counts. */
    Sampled sampled = {
        .key = key,
        .kind = key_of(group + g_bit_storage((gulong)row[NP_COLLECTIVE_COUNT].integer),
                       np_or_unknown(np_cell_text(digesting, row[NP_COLLECTIVE_TYPE]))),
        .task_id = find_task_id(transfers, row[NP_COLLECTIVE_ID]),
        .span = {row[NP_COLLECTIVE_START_NS].integer, row[NP_COLLECTIVE_END_NS].integer},
        .wait_ns = wait_of(row),
    };
    g_array_append_val(device->sample, sampled);
}

static void add_to_device(Device *device, const NpDigesting *digesting, const npuprof_cell *row,
                          npuprof_rows *transfers)
{
    npuprof_cell rank = row[NP_COLLECTIVE_GROUP_RANK], size = row[NP_COLLECTIVE_GROUP_SIZE];
    device->count++;
    device->wait_ns += wait_within(digesting->reading->window, row);
    if (npuprof_is_known(size) && rank.integer < size.integer &&
        size.integer > device->group_size) {
        device->group_rank = rank.integer;
        device->group_size = size.integer;
    }
    add_to_sample(device, digesting, row, transfers);
    if (device->count > SAMPLE_SIZE && (device->count & (device->count - 1)) == 0)
        thin_sample(device);
}

static void take(void *state, const NpDigesting *digesting, const NpChunk *chunk)
{
    Collectives *collectives = state;
    npuprof_rows transfers = np_chunk_rows(chunk, NP_TABLE_TRANSFERS);
    NP_EACH_ROW (row, chunk, collectives->bandwidths) {
        int64_t ns = row[NP_BANDWIDTH_DURATION_NS].integer;
        double *sums = np_group_sums(np_aggregate_add(
            collectives->by_type, (npuprof_cell[]){row[NP_BANDWIDTH_TYPE], npuprof_unknown()}, ns));
        np_rate_sums_add(sums, NP_RATE_BYTES, np_cell_real(row[NP_BANDWIDTH_BYTES_PER_S]),
                         (double)ns);
        np_rate_sums_add(sums, NP_RATE_BUS_BYTES, np_cell_real(row[NP_BANDWIDTH_BUS_BYTES_PER_S]),
                         (double)ns);
    }
    NP_EACH_ROW (row, chunk, NP_TABLE_COLLECTIVES) {
        uint32_t device = np_device_index(digesting, row[NP_COLLECTIVE_DEVICE]);
        if (device < collectives->device_count)
            add_to_device(&collectives->devices[device], digesting, row, &transfers);
    }
}

static void describe_sample(NpCollectiveSample *sample, const NpDigesting *digesting,
                            const Device *device)
{
    thin_sample(device);
    NP_EACH (const Sampled, sampled, device->sample) {
        g_array_append_vals(sample->keys, &sampled->key, 1);
        g_array_append_vals(sample->kinds, &sampled->kind, 1);
        np_doubles_add(sample->task_ids, sampled->task_id);
        np_doubles_add(sample->ends_ns, np_since_start(digesting, sampled->span.end_ns));
        np_doubles_add(sample->durations_ns, np_span_ns(sampled->span));
        np_doubles_add(sample->waits_ns, sampled->wait_ns);
    }
    sample->one_in = MAX((double)device->count / SAMPLE_SIZE, 1);
}

static void finish(void *state, const NpDigesting *digesting)
{
    const Collectives *collectives = state;
    const NpCapture *capture = digesting->reading->capture;
    NpTotals *list = &digesting->digest->lists[NP_LIST_COLLECTIVES];
    g_autoptr(GPtrArray) groups = np_totals_fill(list, collectives->by_type, digesting->names);
    for (guint i = 0; i < groups->len; i++)
        np_totals_row_set_rates(np_list_at(list->rows, i), np_group_sums(groups->pdata[i]));
    for (uint32_t d = 0; d < collectives->device_count; d++) {
        const Device *device = &collectives->devices[d];
        NpDeviceDigest *digest = np_device_digest(digesting, d);
        if (device->group_size > 0) {
            digest->rank = (double)device->group_rank;
            digest->group_size = (double)device->group_size;
        }
        /* The launcher's rank is the process's, and the largest group need not be the whole job. */
        if (capture->rank >= 0 && (capture->devices->len == 1 || device->group_size == 0))
            digest->rank = capture->rank;
        digest->collectives = (double)device->count;
        digest->wait_ns = device->count ? device->wait_ns : NAN;
        describe_sample(&digest->sample, digesting, device);
    }
}

static void free_collectives(void *state)
{
    Collectives *collectives = state;
    for (uint32_t d = 0; d < collectives->device_count; d++)
        g_array_unref(collectives->devices[d].sample);
    np_aggregate_free(collectives->by_type);
    g_free(collectives);
}

const NpDigestPart np_part_collectives = {start, take, finish, free_collectives};
