#include "export/view/memo.h"

static bool add_columns(NpMemoKey *key, const NpExpression *node, const npuprof_table *table)
{
    if (!node)
        return true;
    if (node->kind != NP_EXPRESSION_COLUMN)
        return add_columns(key, node->left, table) && add_columns(key, node->right, table);
    for (size_t i = 0; i < key->count; i++) {
        if (key->columns[i] == node->column)
            return true;
    }
    if (key->count == NP_MEMO_KEY_CELLS ||
        table->columns[node->column].unit == NPUPROF_UNIT_UNIX_NS)
        return false;
    key->columns[key->count++] = (uint16_t)node->column;
    return true;
}

NpMemoKey np_memo_key(const NpExpression *value, const npuprof_table *table)
{
    NpMemoKey key = {value};
    if (!add_columns(&key, value, table))
        return (NpMemoKey){0};
    for (size_t i = key.count; i < NP_MEMO_KEY_CELLS; i++)
        key.columns[i] = key.columns[0];
    return key;
}

void np_memo_keep(NpMemo *memo, const NpMemoKey *key, const npuprof_cell *row, const char *text,
                  size_t length)
{
    if (!key->value || length > sizeof memo->entries->text)
        return;
    int64_t cells[NP_MEMO_KEY_CELLS];
    NpMemoEntry *entry = np_memo_place(memo, key, row, cells);
    entry->value = key->value;
    memcpy(entry->cells, cells, sizeof cells);
    memcpy(entry->text, text, length);
    entry->length = (uint8_t)length;
}
