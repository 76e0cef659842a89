#include "analysis/device/batch.h"

NpDeviceBatch *np_device_batch_new(GArray *executions, int64_t until_ns)
{
    NpDeviceBatch *batch = g_new(NpDeviceBatch, 1);
    *batch = (NpDeviceBatch){.until_ns = until_ns,
                             .count = executions->len,
                             .ai_cpu_runs = g_array_new(FALSE, FALSE, sizeof(NpAiCpuRun))};
    batch->executions = (void *)g_array_free(executions, FALSE);
    batch->index = np_key_index(batch->count ? &batch->executions->key : NULL, sizeof(NpExecution),
                                batch->count);
    return batch;
}

void np_device_batch_free(void *data)
{
    NpDeviceBatch *batch = data;
    np_key_index_clear(&batch->index);
    g_array_unref(batch->ai_cpu_runs);
    g_free(batch->executions);
    g_free(batch->words);
    g_free(batch);
}

NpFoundExecution np_find_execution(const GPtrArray *batches, NpTaskKey key, int64_t time_ns)
{
    for (guint i = batches->len; i-- > 0;) {
        NpDeviceBatch *batch = batches->pdata[i];
        if (batch->count == 0 || batch->executions->start_ns > time_ns)
            continue;
        NpKeyGroup group = np_key_index_find(&batch->index, key);
        uint32_t count =
            np_key_group_count_up_to(group, batch->executions, sizeof(NpExecution), time_ns);
        if (count > 0)
            return (NpFoundExecution){batch, &batch->executions[group.items[count - 1]]};
    }
    return (NpFoundExecution){0};
}
