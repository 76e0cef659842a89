#include "report/digest/first-calls.h"

typedef struct {
    npuprof_cell name;
    uint64_t count;
    NpFirstCallWait wait;
} Kernel;

NpFirstCalls np_first_calls(void)
{
    return (NpFirstCalls){np_row_set(sizeof(Kernel), sizeof(npuprof_cell))};
}

void np_first_calls_clear(NpFirstCalls *calls)
{
    np_row_set_clear(&calls->kernels);
}

/* What was compiled may begin with a kernel that sets it up, and runs only once. */
void np_first_calls_add(NpFirstCalls *calls, npuprof_cell kernel, const NpFirstCallWait *wait)
{
    Kernel *row = np_row_set_get(&calls->kernels, &kernel);
    if (row->count++ > 0) {
        calls->pending = (NpFirstCallWait){0};
        return;
    }
    if (wait)
        calls->pending = *wait;
    row->wait = calls->pending;
}

GArray *np_first_calls_waits(const NpFirstCalls *calls, int64_t from_ns)
{
    GArray *waits = g_array_new(FALSE, FALSE, sizeof(NpFirstCallWait));
    for (guint i = 0; i < calls->kernels.rows->len; i++) {
        const Kernel *row = np_row_set_row(&calls->kernels, i);
        NpSpan span = row->wait.span;
        if (row->count > 1 && span.start_ns >= from_ns && span.end_ns > span.start_ns) {
            g_array_append_val(waits, row->wait);
            from_ns = span.end_ns;
        }
    }
    return waits;
}
