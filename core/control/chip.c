#include "control/chip.h"

#include "collect/device-task.h"
#include "driver/driver.h"

#include <npuprof/compat/aprof_pub.h>

static const NpPlugin *plugin_of(uint32_t id, const NpSettings *settings)
{
    uint32_t devices[PROF_DEVICE_MAX];
    if (id == NP_ANY_DEVICE && np_driver_devices(devices))
        id = devices[0];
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

bool np_chip_lacks(uint32_t device, const NpSettings *settings, const char *word)
{
    const NpPlugin *plugin = plugin_of(device, settings);
    g_auto(GStrv) words = plugin ? np_plugin_list(plugin, "host", "lacks") : NULL;
    return words && g_strv_contains((const char *const *)words, word);
}

GStrv np_chip_metric_groups(const NpSettings *settings)
{
    const NpPlugin *plugin = plugin_of(NP_ANY_DEVICE, settings);
    return plugin ? np_plugin_list(plugin, "soc", "metric_groups") : NULL;
}
