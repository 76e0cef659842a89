#include "analysis/host/scope.h"

/* Up to this many operators are searched one by one. */
#define FEW_OPERATORS 16

/* A call that holds more records of a kind forgets the older half, whose launches are done. */
#define MOST_VALUES (1 << 17)

NpScope *np_scope_new(NpScope **spare, const NpFunction *function, NpName item)
{
    NpScope *scope = *spare;
    if (scope) {
        *spare = scope->next_spare;
    } else {
        scope = g_new0(NpScope, 1);
        scope->operators = g_array_new(FALSE, TRUE, sizeof(NpScopeOperator));
    }
    scope->references = 1;
    scope->function = function;
    scope->item = item;
    return scope;
}

static void empty_values(NpTimedValues *values)
{
    if (np_timed_values_count(values) > 0) {
        g_array_set_size(values->links, 0);
        g_array_set_size(values->values, 0);
    }
}

void np_scope_release(NpScope **spare, NpScope *scope)
{
    if (!scope || --scope->references > 0)
        return;
    scope->operator_count = scope->last_with_tensors = scope->unmatched_records = 0;
    scope->collective.described = false;
    g_clear_pointer(&scope->operators_by_name, g_hash_table_unref);
    empty_values(&scope->contexts);
    empty_values(&scope->transfers);
    empty_values(&scope->copies);
    scope->next_spare = *spare;
    *spare = scope;
}

static void free_values(NpTimedValues *values)
{
    g_clear_pointer(&values->links, g_array_unref);
    g_clear_pointer(&values->values, g_array_unref);
}

static NpScopeOperator *operator_at(const NpScope *scope, guint number)
{
    return &g_array_index(scope->operators, NpScopeOperator, number);
}

void np_scopes_free(NpScope *spare)
{
    while (spare) {
        NpScope *scope = spare;
        spare = scope->next_spare;
        for (guint i = 0; i < scope->operators->len; i++)
            g_byte_array_unref(operator_at(scope, i)->tensors);
        g_array_unref(scope->operators);
        free_values(&scope->contexts);
        free_values(&scope->transfers);
        free_values(&scope->copies);
        g_free(scope);
    }
}

NpScopeOperator *np_scope_find_operator(const NpScope *scope, NpName name)
{
    for (guint i = 0; i < MIN(scope->operator_count, FEW_OPERATORS); i++)
        if (operator_at(scope, i)->info.name == name)
            return operator_at(scope, i);
    guint found = scope->operators_by_name ? GPOINTER_TO_UINT(g_hash_table_lookup(
                                                 scope->operators_by_name, GUINT_TO_POINTER(name)))
                                           : 0;
    return found ? operator_at(scope, found - 1) : NULL;
}

NpScopeOperator *np_scope_first_operator(const NpScope *scope)
{
    for (guint i = 0; i < MIN(scope->operator_count, FEW_OPERATORS); i++)
        if (operator_at(scope, i)->info.described)
            return operator_at(scope, i);
    return scope->operator_count ? operator_at(scope, 0) : NULL;
}

static NpScopeOperator *get_operator(NpScope *scope, NpHostInput *input, uint64_t hash)
{
    NpName name = np_host_input_name(input, hash, true) ?: scope->item;
    NpScopeOperator *found = np_scope_find_operator(scope, name);
    if (found)
        return found;
    if (scope->operator_count == scope->operators->len)
        g_array_append_vals(scope->operators, &(NpScopeOperator){.tensors = g_byte_array_new()}, 1);
    found = operator_at(scope, scope->operator_count++);
    found->info = (NpOperatorInfo){.name = name, .task_type = NP_NONE};
    found->tensors->len = 0;
    if (scope->operator_count > FEW_OPERATORS) {
        if (!scope->operators_by_name)
            scope->operators_by_name = g_hash_table_new(NULL, NULL);
        g_hash_table_insert(scope->operators_by_name, GUINT_TO_POINTER(name),
                            GUINT_TO_POINTER(scope->operator_count));
    }
    return found;
}

void np_scope_add_basic_info(NpScope *scope, NpHostInput *input, const NpBasicInfoRecord *record,
                             bool is_static)
{
    NpOperatorInfo *info = &get_operator(scope, input, record->info.opName)->info;
    info->described = true;
    info->is_static = is_static;
    info->task_type = record->info.taskType;
    info->op_type = np_host_input_name(input, record->info.opType, true);
    info->block_dim = record->info.blockDim;
    info->op_flag = record->info.opFlag;
}

void np_scope_add_attributes(NpScope *scope, NpHostInput *input, const NpAttributesRecord *record)
{
    get_operator(scope, input, record->info.opName)->info.attributes =
        np_host_input_name(input, record->info.hashId, false);
}

/* Records with one time continue a list. The next with another time begins it again. */
void np_scope_add_tensors(NpScope *scope, NpHostInput *input, const NpTensorsRecord *record)
{
    NpScopeOperator *op = get_operator(scope, input, record->info.opName);
    guint number = (guint)(op - operator_at(scope, 0)) + 1;
    if (scope->last_with_tensors == number && op->tensor_ticks != record->header.ticks)
        op->tensors->len = 0;
    scope->last_with_tensors = number;
    op->tensor_ticks = record->header.ticks;
    g_byte_array_append(op->tensors, (const guint8 *)record->info.tensorData,
                        MIN(record->info.tensorNum, MSPROF_GE_TENSOR_DATA_NUM) *
                            sizeof *record->info.tensorData);
}

static void forget_older_half(NpTimedValues *values)
{
    guint half = values->values->len / 2, kept = 0;
    g_array_remove_range(values->values, 0, half);
    for (guint i = 0; i < values->links->len; i++) {
        NpLink link = g_array_index(values->links, NpLink, i);
        if (link.value >= half) {
            link.value -= half;
            g_array_index(values->links, NpLink, kept++) = link;
        }
    }
    g_array_set_size(values->links, kept);
}

static void add_value(NpTimedValues *values, uint32_t context, int64_t time_ns, const void *value,
                      size_t size)
{
    if (!values->links)
        *values = (NpTimedValues){np_links_new(), g_array_new(FALSE, FALSE, size)};
    if (values->links->len == MOST_VALUES)
        forget_older_half(values);
    values->is_sorted = values->links->len == 0;
    np_links_add(values->links, (NpLink){0, context, time_ns, values->values->len});
    g_array_append_vals(values->values, value, 1);
}

void *np_timed_values_next(NpTimedValues *values, int64_t time_ns, guint *place, uint32_t *context)
{
    if (*place >= np_timed_values_count(values))
        return NULL;
    if (!values->is_sorted)
        np_links_sort(values->links);
    values->is_sorted = true;
    *context = g_array_index(values->links, NpLink, *place).part;
    *place = np_links_next_part(values->links, *place);
    size_t number = np_links_nearest(values->links, 0, *context, time_ns);
    return values->values->data + number * g_array_get_element_size(values->values);
}

void np_scope_add_contexts(NpScope *scope, NpHostInput *input, const NpContextsRecord *record)
{
    NpName name = np_host_input_name(input, record->info.opName, true);
    int64_t time_ns = np_host_input_ns(input, record->header.ticks);
    for (uint32_t i = 0; i < MIN(record->info.ctxIdNum, MSPROF_CTX_ID_MAX_NUM); i++)
        add_value(&scope->contexts, record->info.ctxIds[i], time_ns, &name, sizeof name);
}

void np_scope_add_copy(NpScope *scope, const NpHostInput *input, const NpCopyRecord *record)
{
    NpScopeCopy copy = {record->bytes, record->bytes_per_task, .direction = record->direction};
    add_value(&scope->copies, 0, np_host_input_ns(input, record->header.ticks), &copy, sizeof copy);
}

void np_scope_add_transfer(NpScope *scope, NpHostInput *input, const NpTransferRecord *record)
{
    NpTransferInfo transfer = {
        .context = record->info.ctxId,
        .name = np_host_input_name(input, record->info.itemId, false),
        .group = np_host_input_name(input, record->info.groupName, false),
        .local_rank = record->info.localRank,
        .remote_rank = record->info.remoteRank,
        .rank_count = record->info.rankSize,
        .plane = record->info.planeID,
        .data_type = record->info.dataType,
        .link = record->info.linkType,
        .transport = record->info.transportType,
        .rdma_kind = record->info.rdmaType,
        .is_master = scope->function->is_master,
        .group_hash = record->info.groupName,
        .notify_id = record->info.notifyID,
        .bytes = record->info.dataSize,
        .estimated_us = record->info.durationEstimated,
    };
    add_value(&scope->transfers, transfer.context, np_host_input_ns(input, record->header.ticks),
              &transfer, sizeof transfer);
}

void np_scope_add_collective(NpScope *scope, NpHostInput *input, const NpCollectiveRecord *record)
{
    if (scope->collective.described)
        return;
    scope->collective = (NpCollectiveDetails){
        .described = true,
        .relay = record->info.relay,
        .retry = record->info.retry,
        .group = np_host_input_name(input, record->info.groupName, false),
        .algorithm = np_host_input_name(input, record->info.algType, false),
        .data_type = record->info.dataType,
        .group_hash = record->info.groupName,
        .count = record->info.count,
    };
}
