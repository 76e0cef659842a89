#include "client.h"

#include "live/activity/activity.h"

#include <pthread.h>
#include <stdlib.h>

struct Client client;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static GArray *kept;
static msptiSubscriberHandle subscriber;
static size_t lost_before;
static atomic_int inside_callbacks;

void client_request(uint8_t **buffer, size_t *size, size_t *max_records)
{
    client.requests++;
    if (client.declines)
        return;
    *size = client.buffer_size;
    *buffer = malloc(*size);
    *max_records = client.max_records;
}

void client_complete(uint8_t *buffer, size_t size, size_t valid)
{
    g_assert_cmpint(inside_callbacks++, ==, 0);
    g_assert_nonnull(buffer);
    g_assert_cmpuint(valid, <=, size);
    void (*on_complete)(void) = client.on_complete;
    if (on_complete)
        on_complete();

    size_t count = 0;
    msptiActivity *record = NULL;
    msptiResult result;
    pthread_mutex_lock(&lock);
    for (; (result = msptiActivityGetNextRecord(buffer, valid, &record)) == MSPTI_SUCCESS;
         count++) {
        if (client.only_counts)
            continue;
        Record copy;
        memcpy(&copy, record, np_activity_record_size(record));
        g_array_append_val(kept, copy);
    }
    pthread_mutex_unlock(&lock);
    g_assert_cmpint(result, ==, MSPTI_ERROR_MAX_LIMIT_REACHED);
    free(buffer);
    if (count > client.most_in_a_buffer)
        client.most_in_a_buffer = count;
    client.completions++;
    client.count += count;
    inside_callbacks--;
}

void client_reset(size_t buffer_size)
{
    pthread_mutex_lock(&lock);
    if (!kept)
        kept = g_array_new(FALSE, FALSE, sizeof(Record));
    g_array_set_size(kept, 0);
    pthread_mutex_unlock(&lock);
    client = (struct Client){.buffer_size = buffer_size};
    OK(msptiActivityGetNumDroppedRecords(&lost_before));
}

msptiSubscriberHandle client_start(size_t buffer_size, uint32_t kinds)
{
    client_reset(buffer_size);
    OK(msptiActivityRegisterCallbacks(client_request, client_complete));
    OK(msptiSubscribe(&subscriber, NULL, NULL));
    for (; kinds; kinds &= kinds - 1)
        OK(msptiActivityEnable(__builtin_ctz(kinds)));
    return subscriber;
}

void client_stop(void)
{
    OK(msptiUnsubscribe(subscriber));
    for (int kind = 1; kind < MSPTI_ACTIVITY_KIND_COUNT; kind++)
        OK(msptiActivityDisable(kind));
    OK(msptiActivityFlushAll(1));
}

GArray *client_records(uint32_t kinds)
{
    OK(msptiActivityFlushAll(1));
    GArray *records = g_array_new(FALSE, FALSE, sizeof(Record));
    pthread_mutex_lock(&lock);
    for (guint i = 0; i < kept->len; i++)
        if (kinds >> AT(kept, i).any.kind & 1)
            g_array_append_val(records, AT(kept, i));
    pthread_mutex_unlock(&lock);
    return records;
}

size_t client_lost(void)
{
    size_t lost;
    OK(msptiActivityGetNumDroppedRecords(&lost));
    return lost - lost_before;
}

static const npuprof_sim_kernel kernels[JOB_OPS] = {
    {"cube_kernel", NPUPROF_SIM_CUBE, 2000},
    {"vector_kernel", NPUPROF_SIM_VECTOR, 4000},
    {"mixed_kernel", NPUPROF_SIM_MIXED, 8000},
    {"cpu_kernel", NPUPROF_SIM_AICPU, 16000},
};

const npuprof_sim_op job_ops[JOB_OPS] = {
    {"layer/matmul", "MatMul", &kernels[0], 2},
    {"layer/add", "Add", &kernels[1], 2},
    {"layer/attention", "Attention", &kernels[2], 2},
    {"layer/unique", "Unique", &kernels[3], 1},
};

const npuprof_sim_model job_model = {"model", job_ops, JOB_OPS};

void job_use_machine(const char *soc, unsigned devices)
{
    g_autofree char *count = g_strdup_printf("%u", devices);
    g_setenv("NPUPROF_SIM_SOC", soc, TRUE);
    g_setenv("NPUPROF_SIM_DEVICES", count, TRUE);
    npuprof_sim_reset();
}

aclrtStream job_open(int device)
{
    aclrtStream stream;
    OK(aclrtSetDevice(device));
    OK(aclrtCreateStream(&stream));
    return stream;
}

void job_close(int device, aclrtStream stream)
{
    OK(aclrtDestroyStream(stream));
    OK(aclrtResetDevice(device));
}

void job_run(aclrtStream stream, unsigned launches)
{
    for (unsigned i = 0; i < launches; i++)
        OK(npuprof_sim_op_execute(&job_ops[i % JOB_OPS], stream));
    OK(aclrtSynchronizeStream(stream));
}

void run_threads(unsigned count, void *(*run)(void *index))
{
    g_autofree pthread_t *threads = g_new(pthread_t, count);
    for (unsigned i = 0; i < count; i++)
        OK(pthread_create(&threads[i], NULL, run, GUINT_TO_POINTER(i)));
    for (unsigned i = 0; i < count; i++)
        OK(pthread_join(threads[i], NULL));
}
