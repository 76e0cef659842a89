/*
 * The counters of the L2 cache, and of the other units that the SoC's counter channel reaches.
 *
 * Channel ids and start blocks: inc/ai_drv_prof_api.h and channel/ai_drv_prof_api.cpp, under
 * src/dfx/msprof/collector/dvvp/driver/ in hicann/runtime.
 * The SMMU's register: src/dfx/msprof/collector/dvvp/profimpl/platform/cloud_v2_platform.cpp in
 * hicann/runtime.
 */
#include "internal.h"

#include <stdio.h>
#include <strings.h>

enum {
    CHANNEL_SOC_COUNTERS = 134,
    L2_SLOTS = 8,
    ITEM_HEADER_SIZE = 4
};
enum {
    ITEM_CACHE = 1,
    ITEM_SMMU,
    ITEM_NOC,
    ITEM_SMMU_DFX
};
enum {
    SMMU_DFX_OFFSET = 0x0e78,
    SMMU_DFX_MASK = 0x3fffffff
};

typedef struct {
    const char *prefix;
    uint16_t item;
    uint32_t slots;
    uint32_t largest_event;
} Unit;

/* A list without a prefix is for the cache. */
static const Unit units[] = {
    {"HA:", ITEM_CACHE, L2_SLOTS, 0xff}, {"MATA:", ITEM_CACHE, L2_SLOTS, 0xff},
    {"SMMU:", ITEM_SMMU, 8, 0x808},      {"NOC:", ITEM_NOC, 4, 0x3f},
    {"", ITEM_CACHE, L2_SLOTS, 0xff},
};

/* Reads the first of the ';'-separated lists. NULL when it is wrong. */
static const Unit *read_unit(const char *text, npuprof_event_list *list)
{
    const Unit *unit = units;
    while (strncasecmp(text, unit->prefix, strlen(unit->prefix)) != 0)
        unit++;
    if (!npuprof_read_events(text + strlen(unit->prefix), unit->slots, list))
        return NULL;
    for (uint32_t i = 0; i < list->count; i++)
        if (list->events[i] > unit->largest_event)
            return NULL;
    return unit;
}

static bool wanted(npuprof_task *task)
{
    bool own_events = *npuprof_setting(task, "collect.npu_events");
    return npuprof_setting_on(task, "collect.l2") || own_events;
}

static const char *manifest_events(const npuprof_task *task, const char *key)
{
    const char *events = npuprof_manifest(task, "l2", key);
    return events ? events : "";
}

static bool refuse(npuprof_task *task, const char *events, const char *rule)
{
    task->complain(task, "there will be no L2 counters: cannot count '%s'; %s", events, rule);
    return false;
}

static bool prepare_l2(npuprof_task *task, npuprof_start *start)
{
    if (!wanted(task))
        return false;
    const char *own = npuprof_setting(task, "collect.npu_events");
    const char *events = *own ? own : manifest_events(task, "events");
    npuprof_event_list list;
    const Unit *unit = read_unit(events, &list);
    if (!unit || unit->item != ITEM_CACHE || strchr(events, ';'))
        return refuse(task, events, "this device takes one list of up to 8 events below 0x100");
    npuprof_block_add(start, list.count);
    for (uint32_t i = 0; i < list.count; i++)
        npuprof_block_add(start, list.events[i]);
    npuprof_describe_events(task, "l2CacheTaskProfilingEvents", &list, 2);
    return true;
}

static bool prepare_l2_unless_soc_counters(npuprof_task *task, npuprof_start *start)
{
    return !task->listed(task, CHANNEL_SOC_COUNTERS) && prepare_l2(task, start);
}

static void add_item_header(npuprof_start *start, uint16_t item, uint16_t length)
{
    npuprof_block_add(start, item | (uint32_t)length << 16);
}

static void add_item(npuprof_start *start, const Unit *unit, const npuprof_event_list *list)
{
    add_item_header(start, unit->item, sizeof list->count + 2 * unit->slots);
    npuprof_block_add(start, list->count);
    for (uint32_t i = 0; i < unit->slots; i += 2)
        npuprof_block_add(start, list->events[i] | list->events[i + 1] << 16);
}

static bool add_items(npuprof_task *task, npuprof_start *start, const char *events)
{
    const char *noc = npuprof_manifest(task, "l2", "noc");
    unsigned taken = noc && strcmp(noc, "yes") == 0 ? 0 : 1u << ITEM_NOC;
    for (const char *next = events; *next; next += strspn(next, "; ")) {
        npuprof_event_list list = {0};
        const Unit *unit = read_unit(next, &list);
        if (!unit || (taken & 1u << unit->item))
            return false;
        taken |= 1u << unit->item;
        add_item(start, unit, &list);
        if (unit->item == ITEM_CACHE)
            npuprof_describe_events(task, "l2CacheTaskProfilingEvents", &list, 2);
        next += strcspn(next, ";");
    }
    return true;
}

static bool prepare_soc_counters(npuprof_task *task, npuprof_start *start)
{
    if (!task->listed(task, CHANNEL_SOC_COUNTERS) || !wanted(task))
        return false;
    char usual[256];
    snprintf(usual, sizeof usual, "HA:%s;SMMU:%s", manifest_events(task, "events"),
             manifest_events(task, "smmu_events"));
    const char *own = npuprof_setting(task, "collect.npu_events");
    const char *events = *own ? own : usual;

    start->channel.block_size = ITEM_HEADER_SIZE;
    if (!add_items(task, start, events))
        return refuse(task, events,
                      "give each unit once: HA with up to 8 events below 0x100, SMMU with 8 up to "
                      "0x808 and, where the chip has one, NOC with 4 below 0x40");
    if (!*own && task->device->driver_version >= NPUPROF_DRIVER_LOSS_REPORTS) {
        add_item_header(start, ITEM_SMMU_DFX, 3 * sizeof(uint32_t));
        npuprof_block_add(start, 1);
        npuprof_block_add(start, SMMU_DFX_OFFSET);
        npuprof_block_add(start, SMMU_DFX_MASK);
    }
    /* The first item has no body, and gives the length of the whole. */
    npuprof_put_u16(start->block, 2, start->channel.block_size);
    task->describe(task, "npuEvents", events);
    return true;
}

#define L2_CHANNEL 47, PROF_TS_TYPE, 0, NPUPROF_CHANNEL_FLUSH, "l2_cache.data", 72

const npuprof_row npuprof_row_l2 = {{L2_CHANNEL}, prepare_l2, .provides = "L2 counters"};

const npuprof_row npuprof_row_l2_unless_soc_counters = {
    {L2_CHANNEL},
    prepare_l2_unless_soc_counters,
    .provides = "L2 counters",
};

const npuprof_row npuprof_row_soc_counters = {
    {CHANNEL_SOC_COUNTERS, PROF_TS_TYPE, .name = "socpmu.data"},
    prepare_soc_counters,
};
