/*
 * The bandwidth of the memory's QoS streams. Only the driver knows their names and ids.
 *
 * The query and the start block: common/platform/platform.h and driver/inc/ai_drv_prof_api.h, under
 * src/dfx/msprof/collector/dvvp/ in hicann/runtime.
 */
#include "internal.h"

#include <stdio.h>

enum {
    MODULE_TYPE_QOS = 9,
    INFO_TYPE_CONFIG = 33
};
enum {
    ASK_ALL_IDS,
    ASK_NAME_OF_ID,
    ASK_ID_OF_NAME
};
enum {
    ID_SLOTS = 20,
    MONITOR_COUNT = 8,
    NAME_SIZE = 256
};

/* The driver's layout. */
typedef struct {
    uint32_t device;
    uint16_t count;
    uint16_t question;
    uint8_t ids[ID_SLOTS];
    char name[NAME_SIZE];
} Query;

typedef struct {
    uint32_t count;
    uint8_t ids[ID_SLOTS];
    char names[MONITOR_COUNT * NAME_SIZE + 1]; /* Joined by commas. */
} Streams;

static bool ask(npuprof_task *task, Query *query)
{
    query->device = task->device->id;
    return NPUPROF_HAS(task, query) && task->query &&
           task->query(task, MODULE_TYPE_QOS, INFO_TYPE_CONFIG, query, sizeof *query) == NULL;
}

static void add_stream(Streams *streams, uint8_t id, const char *name)
{
    size_t used = strlen(streams->names);
    snprintf(streams->names + used, sizeof streams->names - used, "%s%.*s", used ? "," : "",
             NAME_SIZE - 1, name);
    streams->ids[streams->count++] = id;
}

static void find_first_streams(npuprof_task *task, Streams *streams)
{
    Query all = {.question = ASK_ALL_IDS};
    if (!ask(task, &all))
        return;
    for (uint32_t i = 0; i < all.count && i < MONITOR_COUNT; i++) {
        Query one = {.question = ASK_NAME_OF_ID, .ids = {all.ids[i]}};
        if (ask(task, &one))
            add_stream(streams, all.ids[i], one.name);
    }
}

/* False when one of them cannot be watched. */
static bool find_named_streams(npuprof_task *task, const char *names, Streams *streams)
{
    while (*names) {
        int length = strcspn(names, ",");
        Query one = {.question = ASK_ID_OF_NAME};
        snprintf(one.name, sizeof one.name, "%.*s", length, names);
        if (streams->count == MONITOR_COUNT || !ask(task, &one) || !one.count)
            return false;
        add_stream(streams, one.ids[0], one.name);
        names += length + strspn(names + length, ", ");
    }
    return true;
}

static bool find_streams(npuprof_task *task, Streams *streams)
{
    const char *names = npuprof_setting(task, "collect.sys_mem_serviceflow");
    if (*names)
        return find_named_streams(task, names, streams);
    find_first_streams(task, streams);
    return true;
}

static void add_streams(npuprof_task *task, npuprof_start *start, uint32_t period,
                        const Streams *streams)
{
    npuprof_block_add(start, period);
    npuprof_block_add(start, streams->count);
    for (size_t i = 0; i < ID_SLOTS; i += sizeof(uint32_t))
        npuprof_block_add(start, npuprof_u32(streams->ids, i));
    if (streams->count)
        task->describe(task, "qosEvents", streams->names);
}

void npuprof_add_qos_streams(npuprof_task *task, npuprof_start *start, uint32_t period)
{
    Streams streams = {0};
    find_streams(task, &streams);
    add_streams(task, start, period, &streams);
}

static bool prepare_qos(npuprof_task *task, npuprof_start *start)
{
    uint32_t period_us = npuprof_sampler_period_us(task, NPUPROF_SAMPLER_MEMORY);
    Streams streams = {0};
    if (!period_us)
        return false;
    if (!find_streams(task, &streams))
        task->complain(task,
                       "some QoS streams will be missing: '%s' must name up to %d streams "
                       "that the driver knows",
                       npuprof_setting(task, "collect.sys_mem_serviceflow"), MONITOR_COUNT);
    add_streams(task, start, period_us / 1000, &streams);
    return streams.count;
}

const npuprof_row npuprof_row_qos = {{133, PROF_PERIPHERAL_TYPE, 100, 0, "qos.data"}, prepare_qos};
