#include "collect/client.h"

#include <inttypes.h>
#include <npuprof/bytes.h>
#include <npuprof/symbols.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    INIT_ACL_JSON = 1,
    LEVEL = 4500,
    TYPE = 77,
    THREAD_STACK_SIZE = 1 << 20
};

/* A multiple of 2^32 just after the start, so that a time is plausible and ends in its number. */
static _Atomic uint64_t first_time;

Client client;

static const npuprof_symbol symbols[] = {
    NPUPROF_REQUIRED(Client, MsprofInit),
    NPUPROF_REQUIRED(Client, MsprofFinalize),
    NPUPROF_REQUIRED(Client, MsprofNotifySetDevice),
    NPUPROF_REQUIRED(Client, MsprofReportApi),
    NPUPROF_REQUIRED(Client, MsprofReportEvent),
    NPUPROF_REQUIRED(Client, MsprofReportCompactInfo),
    NPUPROF_REQUIRED(Client, MsprofReportAdditionalInfo),
    NPUPROF_REQUIRED(Client, MsprofRegTypeInfo),
    NPUPROF_REQUIRED(Client, MsprofGetHashId),
    NPUPROF_REQUIRED(Client, MsprofSysCycleTime),
};

const NumberedStream numbered_streams[NUMBERED_STREAMS] = {
    {"host/data/aging.api_event.data", 40},
    {"host/data/aging.compact.numbered", 64},
    {"host/data/aging.additional.numbered", 256},
};

void *client_load(const char *library)
{
    void *handle = dlopen(library, RTLD_NOW);
    const char *missing =
        handle ? npuprof_symbols_resolve(handle, symbols, sizeof symbols / sizeof *symbols, &client)
               : dlerror();
    if (!missing)
        return handle;
    fprintf(stderr, "cannot use %s: %s\n", library, missing);
    exit(EXIT_FAILURE);
}

int client_start(const char *output)
{
    char text[4096];
    int size = snprintf(text, sizeof text, "{\"switch\":\"on\",\"output\":\"%s\"}", output);
    int result = client.MsprofInit(INIT_ACL_JSON, text, size);
    first_time = (client.MsprofSysCycleTime() | UINT32_MAX) + 1;
    if (result == 0)
        result = client.MsprofNotifySetDevice(0, 0, true);
    return result == 0 ? client.MsprofRegTypeInfo(LEVEL, TYPE, "numbered") : result;
}

int numbered_stream_of(uint64_t number)
{
    return number % 32 == 31 ? 2 : number % 4 == 1;
}

static void fill(uint32_t thread, uint64_t time, uint8_t record[NUMBERED_RECORD_MAX])
{
    uint64_t number = (uint32_t)time;
    uint32_t size = numbered_streams[numbered_stream_of(number)].record_size;
    npuprof_put_u16(record, 0, 0x5a5a);
    npuprof_put_u16(record, 2, LEVEL);
    npuprof_put_u32(record, 4, TYPE);
    npuprof_put_u32(record, 8, thread);
    npuprof_put_u32(record, 12, size - 24);
    npuprof_put_u64(record, 16, time);
    npuprof_put_u64(record, 24, time + 1);
    for (uint32_t offset = 32; offset < size; offset += 8)
        npuprof_put_u64(record, offset, (number + thread + offset) * UINT64_C(0x9e3779b97f4a7c15));
}

uint64_t numbered_number_of(const uint8_t *record)
{
    return npuprof_u32(record, 16);
}

bool numbered_is_whole(const uint8_t *record, uint32_t size)
{
    uint8_t expected[NUMBERED_RECORD_MAX];
    fill(npuprof_u32(record, 8), npuprof_u64(record, 16), expected);
    return size == numbered_streams[numbered_stream_of(numbered_number_of(record))].record_size &&
           memcmp(record, expected, size) == 0;
}

size_t numbered_name(uint32_t thread, uint64_t number, char name[NUMBERED_NAME_MAX])
{
    if (number % 512 != 0)
        return 0;
    return snprintf(name, NUMBERED_NAME_MAX, "name_%" PRIu32 "_%" PRIu64, thread, number);
}

int numbered_report(uint32_t thread, uint64_t number)
{
    char name[NUMBERED_NAME_MAX];
    size_t length = numbered_name(thread, number, name);
    if (length > 0)
        client.MsprofGetHashId(name, length);

    _Alignas(8) uint8_t record[NUMBERED_RECORD_MAX];
    fill(thread, first_time + number, record);
    switch (numbered_stream_of(number)) {
    case 0:
        return client.MsprofReportApi(1, record);
    case 1:
        return client.MsprofReportCompactInfo(1, record, 64);
    default:
        return client.MsprofReportAdditionalInfo(1, record, 256);
    }
}

typedef struct {
    pthread_t handle;
    uint32_t thread;
    uint64_t count;
    _Atomic uint64_t *returned;
    pthread_barrier_t *all_began;
} Reporter;

static void *run_reporter(void *data)
{
    const Reporter *reporter = data;
    for (uint64_t number = 0; number < reporter->count; number++) {
        if (numbered_report(reporter->thread, number) == 0 && reporter->returned)
            atomic_store_explicit(&reporter->returned[reporter->thread], number + 1,
                                  memory_order_release);
        if (number == 0)
            pthread_barrier_wait(reporter->all_began);
    }
    return NULL;
}

void numbered_report_from_threads(uint32_t first_thread, uint32_t threads, uint64_t count,
                                  _Atomic uint64_t *returned)
{
    Reporter *reporters = calloc(threads, sizeof *reporters);
    pthread_barrier_t all_began;
    pthread_barrier_init(&all_began, NULL, threads);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, THREAD_STACK_SIZE);
    for (uint32_t i = 0; i < threads; i++) {
        reporters[i] = (Reporter){0, first_thread + i, count, returned, &all_began};
        if (pthread_create(&reporters[i].handle, &attributes, run_reporter, &reporters[i]) != 0)
            abort();
    }
    for (uint32_t i = 0; i < threads; i++)
        pthread_join(reporters[i].handle, NULL);
    pthread_attr_destroy(&attributes);
    pthread_barrier_destroy(&all_began);
    free(reporters);
}
