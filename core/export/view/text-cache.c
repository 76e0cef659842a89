#include "export/view/text-cache.h"

static bool add_columns(NpTextKey *key, const NpExpression *node, const npuprof_table *table)
{
    if (!node)
        return true;
    if (node->kind != NP_EXPRESSION_COLUMN)
        return add_columns(key, node->left, table) && add_columns(key, node->right, table);
    for (size_t i = 0; i < key->count; i++) {
        if (key->columns[i] == node->column)
            return true;
    }
    if (key->count == NP_TEXT_KEY_CELLS ||
        table->columns[node->column].unit == NPUPROF_UNIT_UNIX_NS)
        return false;
    key->columns[key->count++] = (uint16_t)node->column;
    return true;
}

NpTextKey np_text_key(const NpExpression *value, const npuprof_table *table)
{
    NpTextKey key = {value};
    if (!add_columns(&key, value, table))
        return (NpTextKey){0};
    for (size_t i = key.count; i < NP_TEXT_KEY_CELLS; i++)
        key.columns[i] = key.columns[0];
    return key;
}

void np_text_cache_keep(NpTextCache *cache, const NpTextKey *key, const npuprof_cell *row,
                        const char *text, size_t length)
{
    if (!key->value || length > sizeof cache->entries->text)
        return;
    int64_t cells[NP_TEXT_KEY_CELLS];
    NpCachedText *entry = np_text_cache_place(cache, key, row, cells);
    entry->value = key->value;
    memcpy(entry->cells, cells, sizeof cells);
    memcpy(entry->text, text, length);
    entry->length = (uint8_t)length;
}
