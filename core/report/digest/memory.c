/* When a framework's tensors took the most memory on each device, and who held them then. */
#include <npuprof/framework.h>

#include "report/digest/parts.h"
#include "table/aggregate.h"
#include "table/row-set.h"

#define HOLDERS_LISTED 20
#define FEWEST_PRUNED 4096

typedef struct {
    npuprof_cell name, source;
    NpSpan span;
    int64_t bytes;
} Block;

typedef struct {
    int64_t id;
    bool has_peak;
    int64_t peak_ns, allocated, latest_ns;
    npuprof_cell reserved;
    GArray *blocks; /* Block: those held at the peak so far, or after the latest total. */
    guint prune_at;
} Device;

typedef struct {
    NpTableId totals, blocks;
    NpRowSet devices;
} Memory;

static void *start(const NpDigesting *digesting)
{
    Memory *memory = g_new(Memory, 1);
    *memory = (Memory){np_want_table(digesting, "framework_memory"),
                       np_want_table(digesting, "framework_blocks"),
                       np_row_set(sizeof(Device), sizeof(int64_t))};
    return memory;
}

static Device *device_of(Memory *memory, npuprof_cell id)
{
    Device *device = np_row_set_get(&memory->devices, &id.integer);
    if (!device->blocks)
        device->blocks = g_array_new(FALSE, FALSE, sizeof(Block));
    return device;
}

static bool is_held_at_peak(const Device *device, const Block *block)
{
    return block->span.start_ns <= device->peak_ns && device->peak_ns < block->span.end_ns;
}

static void add_block(Device *device, const Block *block)
{
    g_array_append_vals(device->blocks, block, 1);
    if (device->blocks->len < device->prune_at)
        return;
    guint kept = 0;
    NP_EACH (const Block, held, device->blocks) {
        if (is_held_at_peak(device, held) || held->span.end_ns > device->latest_ns)
            g_array_index(device->blocks, Block, kept++) = *held;
    }
    g_array_set_size(device->blocks, kept);
    device->prune_at = MAX(2 * kept, FEWEST_PRUNED);
}

static void add_total(Device *device, const npuprof_cell *row)
{
    device->latest_ns = row[NPUPROF_MEMORY_TIME_NS].integer;
    if (device->has_peak && row[NPUPROF_MEMORY_ALLOCATED].integer <= device->allocated)
        return;
    device->has_peak = true;
    device->peak_ns = device->latest_ns;
    device->allocated = row[NPUPROF_MEMORY_ALLOCATED].integer;
    device->reserved = row[NPUPROF_MEMORY_RESERVED];
}

static void take(void *state, const NpDigesting *digesting G_GNUC_UNUSED, const NpChunk *chunk)
{
    Memory *memory = state;
    if (memory->totals == NP_NO_TABLE || memory->blocks == NP_NO_TABLE)
        return;
    NP_EACH_ROW (row, chunk, memory->totals) {
        if (row[NPUPROF_MEMORY_IS_TENSORS].integer == 1 &&
            npuprof_is_known(row[NPUPROF_MEMORY_ALLOCATED]))
            add_total(device_of(memory, row[NPUPROF_MEMORY_DEVICE]), row);
    }
    NP_EACH_ROW (row, chunk, memory->blocks) {
        npuprof_cell start = row[NPUPROF_BLOCK_START_NS], end = row[NPUPROF_BLOCK_END_NS];
        if (row[NPUPROF_BLOCK_IS_TENSORS].integer == 1 && npuprof_is_known(start))
            add_block(device_of(memory, row[NPUPROF_BLOCK_DEVICE]),
                      &(Block){row[NPUPROF_BLOCK_OPERATOR_NAME],
                               row[NPUPROF_BLOCK_SOURCE],
                               {start.integer, npuprof_is_known(end) ? end.integer : INT64_MAX},
                               row[NPUPROF_BLOCK_BYTES].integer});
    }
}

static int largest_first(const void *left, const void *right)
{
    const NpMemoryHolder *a = left, *b = right;
    int order = np_compare_descending(a->bytes, b->bytes);
    order = order ? order : g_strcmp0(a->name, b->name);
    return order ? order : g_strcmp0(a->source, b->source);
}

static void describe(NpMemoryPeak *peak, const NpDigesting *digesting, const Device *device)
{
    peak->device = (double)device->id;
    peak->time_ns = np_since_start(digesting, device->peak_ns);
    peak->allocated_bytes = (double)device->allocated;
    peak->reserved_bytes =
        npuprof_is_known(device->reserved) ? (double)device->reserved.integer : NAN;
    g_autoptr(NpAggregate) holders = np_aggregate_new((NpAggregateLayout){2});
    NP_EACH (const Block, block, device->blocks) {
        if (is_held_at_peak(device, block))
            np_aggregate_add(holders, (npuprof_cell[]){block->name, block->source}, block->bytes);
    }
    peak->earlier_bytes = fmax(peak->allocated_bytes - np_aggregate_total(holders), 0);
    for (uint32_t i = 0; i < np_aggregate_count(holders); i++) {
        const NpGroup *group = np_aggregate_at(holders, i);
        const npuprof_cell *key = np_aggregate_key(holders, group);
        *(NpMemoryHolder *)np_list_add(peak->holders, &np_memory_holder_schema) = (NpMemoryHolder){
            g_strdup(np_cell_text(digesting, key[0])), g_strdup(np_cell_text(digesting, key[1])),
            (double)group->count, group->total};
    }
    g_array_sort(peak->holders, largest_first);
    np_list_cut(peak->holders, &np_memory_holder_schema, HOLDERS_LISTED);
}

static void finish(void *state, const NpDigesting *digesting)
{
    NP_EACH (const Device, device, ((Memory *)state)->devices.rows) {
        if (device->has_peak)
            describe(np_list_add(digesting->digest->memory_peaks, &np_memory_peak_schema),
                     digesting, device);
    }
}

static void free_memory(void *state)
{
    Memory *memory = state;
    NP_EACH (const Device, device, memory->devices.rows)
        g_array_unref(device->blocks);
    np_row_set_clear(&memory->devices);
    g_free(memory);
}

const NpDigestPart np_part_memory = {start, take, finish, free_memory};
