#include "internal.h"

#include <stdio.h>

static const npuprof_services *services;

const char *npuprof_chip_init(const npuprof_services *given)
{
    if (!NPUPROF_HAS(given, part_manifest))
        return "it was built for a newer npuprof";
    services = given;
    return NULL;
}

const char *npuprof_part_manifest(const char *soc, const char *section, const char *key)
{
    return services ? services->part_manifest(services, soc, section, key) : NULL;
}

const char *npuprof_manifest(const npuprof_task *task, const char *section, const char *key)
{
    return npuprof_part_manifest(task->device->soc, section, key);
}

static uint32_t id_count(const npuprof_row *row)
{
    return row->count ? row->count : 1;
}

/* False when the channel is wanted and does not run. */
static bool start_channel(npuprof_task *task, const npuprof_row *row, uint32_t id)
{
    npuprof_start start = {.channel = row->channel};
    snprintf(start.name, sizeof start.name, "%s", row->channel.name ? row->channel.name : "");
    start.channel.id = id;
    start.channel.name = start.name;
    if (!row->prepare(task, &start))
        return true;
    start.channel.block = start.channel.block_size ? start.block : NULL;
    npuprof_open_result result = task->open(task, &start.channel);
    if (result == NPUPROF_SKIPPED && row->provides && !task->listed(task, id))
        task->complain(task, "the driver does not offer channel %u, so there will be no %s", id,
                       row->provides);
    return result == NPUPROF_OPENED;
}

const char *npuprof_rows_start_all(npuprof_task *task, const npuprof_row *const *rows)
{
    for (; *rows; rows++)
        for (uint32_t i = 0; i < id_count(*rows); i++)
            if (!start_channel(task, *rows, (*rows)->channel.id + i))
                return "a channel that it needs does not start";
    return NULL;
}

const char *npuprof_rows_start(npuprof_task *task, const npuprof_row *const *rows)
{
    for (; *rows; rows++)
        for (uint32_t i = 0; i < id_count(*rows); i++)
            start_channel(task, *rows, (*rows)->channel.id + i);
    return NULL;
}

void npuprof_rows_stop(npuprof_task *task, const npuprof_row *const *rows)
{
    for (; *rows; rows++)
        for (uint32_t i = 0; i < id_count(*rows); i++)
            task->close(task, (*rows)->channel.id + i);
}

const char *npuprof_setting(npuprof_task *task, const char *key)
{
    const char *value = task->setting(task, key);
    return value ? value : "";
}

bool npuprof_setting_is(npuprof_task *task, const char *key, const char *value)
{
    return strcmp(npuprof_setting(task, key), value) == 0;
}

bool npuprof_setting_on(npuprof_task *task, const char *key)
{
    const char *value = npuprof_setting(task, key);
    return *value && strcmp(value, "off") != 0 && strcmp(value, "0") != 0;
}

uint32_t npuprof_setting_number(npuprof_task *task, const char *key)
{
    return strtoul(npuprof_setting(task, key), NULL, 10);
}

uint32_t npuprof_late_tag(npuprof_task *task)
{
    return npuprof_setting_on(task, "collect.dynamic") ||
           npuprof_setting_on(task, "collect.delay") ||
           npuprof_setting_on(task, "collect.duration");
}

void npuprof_block_add(npuprof_start *start, uint32_t value)
{
    if (start->channel.block_size + sizeof value > sizeof start->block)
        return;
    npuprof_put_u32(start->block, start->channel.block_size, value);
    start->channel.block_size += sizeof value;
}

bool npuprof_read_events(const char *text, uint32_t slots, npuprof_event_list *list)
{
    int count = text ? npuprof_parse_events(text, list->events, slots) : -1;
    list->count = count > 0 ? count : 0;
    return count > 0;
}

void npuprof_describe_events(npuprof_task *task, const char *key, const npuprof_event_list *list,
                             int digits)
{
    char text[NPUPROF_MAX_COUNTERS * sizeof "0xffff,"] = "";
    size_t length = 0;
    for (uint32_t i = 0; i < list->count; i++)
        length += snprintf(text + length, sizeof text - length, "%s0x%0*x", i ? "," : "", digits,
                           list->events[i]);
    task->describe(task, key, text);
}

bool npuprof_has_device_processes(const npuprof_task *task)
{
    return task->device->driver_version >= NPUPROF_DRIVER_DEVICE_PROCESSES && !task->device->split;
}
