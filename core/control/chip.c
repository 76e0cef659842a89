#include "control/chip.h"

#include "collect/device-task.h"
#include "driver/driver.h"

#include <npuprof/compat/aprof_pub.h>

static const NpPlugin *plugin_of(uint32_t id, const NpSettings *settings)
{
    NpServedDevice device;
    return np_device_identify(id, settings, &device, NULL) ? device.plugin : NULL;
}

bool np_chip_wants_aicpu_channel(uint32_t device, const NpSettings *settings, uint64_t bits)
{
    const NpPlugin *plugin = plugin_of(device, settings);
    const char *level = plugin ? np_plugin_value(plugin, "host", "aicpu_channel_from") : NULL;
    if (!level)
        return false;
    return bits & PROF_TASK_TIME_L1_MASK || (bits & PROF_TASK_TIME_MASK && !strcmp(level, "l0"));
}

GStrv np_chip_metric_groups(const NpSettings *settings)
{
    uint32_t devices[PROF_DEVICE_MAX];
    const NpPlugin *plugin = np_driver_devices(devices) ? plugin_of(devices[0], settings) : NULL;
    const char *list = plugin ? np_plugin_value(plugin, "soc", "metric_groups") : NULL;
    GStrv groups = list ? g_strsplit(list, ",", -1) : NULL;
    for (char **group = groups; group && *group; group++)
        g_strstrip(*group);
    return groups;
}
