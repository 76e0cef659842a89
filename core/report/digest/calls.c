/* The list of host APIs. */
#include "report/digest/parts.h"
#include "report/model/totals.h"

static void *start(const NpDigesting *digesting)
{
    np_pipeline_want(digesting->pipeline, NP_TABLE_CALLS);
    return np_aggregate_new((NpAggregateLayout){NP_KEY_CELLS});
}

static void take(void *calls, const NpDigesting *digesting G_GNUC_UNUSED, const NpChunk *chunk)
{
    NP_EACH_ROW (call, chunk, NP_TABLE_CALLS)
        np_aggregate_add(calls, (npuprof_cell[]){call[NP_CALL_NAME], call[NP_CALL_LEVEL_NAME]},
                         np_elapsed(call[NP_CALL_START_NS].integer, call[NP_CALL_END_NS].integer));
}

static void finish(void *calls, const NpDigesting *digesting)
{
    NpTotals *list = &digesting->digest->lists[NP_LIST_HOST_APIS];
    g_ptr_array_unref(np_totals_fill(list, calls, digesting->names));
    digesting->digest->host_calls = list->count;
}

const NpDigestPart np_part_calls = {start, take, finish, (GDestroyNotify)np_aggregate_free};
