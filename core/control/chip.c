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
