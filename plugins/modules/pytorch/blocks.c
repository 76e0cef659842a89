#include "blocks.h"

Blocks blocks_new(Sorter *finished)
{
    return (Blocks){g_hash_table_new_full(NULL, NULL, NULL, g_free), finished};
}

static void finish_held(G_GNUC_UNUSED void *key, void *block, void *finished)
{
    sorter_add(finished, block);
}

void blocks_clear(Blocks *blocks)
{
    g_hash_table_foreach(blocks->held, finish_held, blocks->finished);
    g_hash_table_unref(blocks->held);
}

/* Blocks are aligned to 512 bytes, so an address is turned round until its low bits tell. */
static void *key_of(const MemoryRecord *record)
{
    return GSIZE_TO_POINTER((record->address >> 9 | record->address << 55) ^
                            (uint64_t)record->device << 47);
}

static Block *allocate(const Blocks *blocks, const MemoryRecord *record, Block *block)
{
    if (block) {
        sorter_add(blocks->finished, block);
    } else {
        block = g_new(Block, 1);
        g_hash_table_insert(blocks->held, key_of(record), block);
    }
    *block = (Block){
        .start_ns = record->time_ns,
        .order = record->order,
        .free_ns = NPUPROF_UNKNOWN,
        .return_ns = NPUPROF_UNKNOWN,
        .bytes = record->bytes,
        .at_start = record->totals,
        .at_end = {NPUPROF_UNKNOWN, NPUPROF_UNKNOWN, NPUPROF_UNKNOWN},
        .stream = record->stream,
        .operator_id = NONE,
        .step = NONE,
        .device = record->device,
        .is_tensors = !record->is_workspace,
    };
    return block;
}

/* A release without a block is of memory that was allocated before the profile. */
Block *blocks_take(const Blocks *blocks, const MemoryRecord *record)
{
    if (record->is_external)
        return NULL;
    Block *block = g_hash_table_lookup(blocks->held, key_of(record));
    if (record->action == MEMORY_ALLOCATE)
        return allocate(blocks, record, block);
    if (!block)
        return NULL;
    if (record->action == MEMORY_FREE && block->free_ns == NPUPROF_UNKNOWN) {
        block->free_ns = record->time_ns;
        block->at_end = record->totals;
    } else if (record->action == MEMORY_RETURN && block->return_ns == NPUPROF_UNKNOWN) {
        block->return_ns = record->time_ns;
        if (block->free_ns == NPUPROF_UNKNOWN)
            block->at_end = record->totals;
    }
    if (block->free_ns != NPUPROF_UNKNOWN &&
        (block->return_ns != NPUPROF_UNKNOWN || record->is_workspace)) {
        sorter_add(blocks->finished, block);
        g_hash_table_remove(blocks->held, key_of(record));
    }
    return NULL;
}
