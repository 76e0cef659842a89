#include "control/chip.h"

#include "driver/driver.h"

#include <npuprof/compat/aprof_pub.h>

NpRegistry *np_control_registry(const NpSettings *settings)
{
    static GHashTable *registries;
    if (!registries)
        registries = g_hash_table_new(g_str_hash, g_str_equal);
    const char *path = np_settings_text(settings, "plugins.path");
    if (!g_hash_table_contains(registries, path))
        g_hash_table_insert(registries, g_strdup(path), np_registry_new(path));
    return g_hash_table_lookup(registries, path);
}

static const NpPlugin *plugin_of(uint32_t device, const NpSettings *settings)
{
    npuprof_device facts;
    if (!np_driver_describe(device, &facts, NULL))
        return NULL;
    return np_registry_find_soc(np_control_registry(settings), facts.soc, (int)facts.chip_id,
                                np_settings_text(settings, "soc.fallback"), NULL);
}

bool np_chip_wants_aicpu_channel(uint32_t device, const NpSettings *settings, uint64_t bits)
{
    const NpPlugin *plugin = plugin_of(device, settings);
    const char *level = plugin ? np_plugin_value(plugin, "host", "aicpu_channel_from") : NULL;
    if (!level)
        return false;
    return bits & PROF_TASK_TIME_L1_MASK || (bits & PROF_TASK_TIME_MASK && !strcmp(level, "l0"));
}

bool np_chip_has_metrics(const NpSettings *settings, const char *group)
{
    uint32_t devices[PROF_DEVICE_MAX];
    const NpPlugin *plugin = np_driver_devices(devices) ? plugin_of(devices[0], settings) : NULL;
    const npuprof_metrics *metrics = plugin ? np_plugin_metrics(plugin) : NULL;
    for (const npuprof_metric_group *known = metrics ? metrics->groups : NULL; known && known->name;
         known++)
        if (!strcmp(known->name, group))
            return true;
    return false;
}
