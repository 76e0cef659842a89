#include "report/model/framework.h"

#include <math.h>

#include "report/statistics.h"

// clang-format off

const NpSchema np_framework_operator_schema = NP_RECORD(NpFrameworkOperator,
    NP_TEXT(NpFrameworkOperator, name),
    NP_WHOLE(NpFrameworkOperator, count),
    NP_WHOLE(NpFrameworkOperator, host_ns),
    NP_WHOLE(NpFrameworkOperator, self_host_ns),
    NP_WHOLE(NpFrameworkOperator, device_ns),
    NP_WHOLE(NpFrameworkOperator, self_device_ns),
    NP_TEXT(NpFrameworkOperator, source),
    NP_WHOLE(NpFrameworkOperator, source_ns));

const NpSchema np_memory_holder_schema = NP_RECORD(NpMemoryHolder,
    NP_TEXT(NpMemoryHolder, name),
    NP_TEXT(NpMemoryHolder, source),
    NP_WHOLE(NpMemoryHolder, blocks),
    NP_WHOLE(NpMemoryHolder, bytes));

const NpSchema np_memory_peak_schema = NP_RECORD(NpMemoryPeak,
    NP_WHOLE(NpMemoryPeak, device),
    NP_WHOLE(NpMemoryPeak, time_ns),
    NP_WHOLE(NpMemoryPeak, allocated_bytes),
    NP_WHOLE(NpMemoryPeak, reserved_bytes),
    NP_WHOLE(NpMemoryPeak, earlier_bytes),
    NP_LIST(NpMemoryPeak, holders, np_memory_holder_schema));

// clang-format on

static void add_operator(NpFrameworkOperator *sum, NpFrameworkOperator *row)
{
    sum->count += row->count;
    sum->host_ns += row->host_ns;
    sum->self_host_ns += row->self_host_ns;
    np_add_known(&sum->device_ns, row->device_ns);
    np_add_known(&sum->self_device_ns, row->self_device_ns);
    if (g_strcmp0(sum->source, row->source) == 0) {
        sum->source_ns += row->source_ns;
    } else if (row->source && !(sum->source_ns >= row->source_ns)) {
        g_free(sum->source);
        sum->source = g_steal_pointer(&row->source);
        sum->source_ns = row->source_ns;
    }
}

void np_framework_operators_merge(GArray *operators, GArray *more)
{
    g_autoptr(GHashTable) places = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; more->len > 0 && i < operators->len; i++)
        g_hash_table_insert(places, g_array_index(operators, NpFrameworkOperator, i).name,
                            GUINT_TO_POINTER(i + 1));
    NP_EACH (NpFrameworkOperator, row, more) {
        guint place = row->name ? GPOINTER_TO_UINT(g_hash_table_lookup(places, row->name)) : 0;
        if (place)
            add_operator(np_list_at(operators, place - 1), row);
        else if (row->name)
            np_record_move(&np_framework_operator_schema,
                           np_list_add(operators, &np_framework_operator_schema), row);
    }
    np_list_cut(more, &np_framework_operator_schema, 0);
}

static int slowest_first(const void *left, const void *right)
{
    const NpFrameworkOperator *a = left, *b = right;
    int order = np_compare_descending(a->self_device_ns, b->self_device_ns);
    order = order ? order : np_compare_descending(a->self_host_ns, b->self_host_ns);
    return order ? order : g_strcmp0(a->name, b->name);
}

void np_framework_operators_finish(GArray *operators)
{
    g_array_sort(operators, slowest_first);
    np_list_cut(operators, &np_framework_operator_schema, NP_MAX_LISTED);
}

double np_source_share(const NpFrameworkOperator *row)
{
    return row->source_ns / (row->self_device_ns > 0 ? row->self_device_ns : row->self_host_ns);
}
