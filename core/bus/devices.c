#include "bus/devices.h"

#include "bus/lock.h"

#include <glib.h>

static NpDeviceSet open_devices;  /* Guarded by the control lock. */
static GHashTable *model_devices; /* Guarded by the table lock. */

void np_devices_set_open(uint32_t device, bool open)
{
    NP_CONTROL_SCOPE;
    if (open)
        open_devices |= NP_DEVICE_SET(device);
    else
        open_devices &= ~NP_DEVICE_SET(device);
}

NpDeviceSet np_devices_open(void)
{
    NP_CONTROL_SCOPE;
    return open_devices;
}

NpDeviceSet np_device_set_of(const uint32_t *ids, uint32_t count)
{
    NpDeviceSet devices = 0;
    for (uint32_t i = 0; i < MIN(count, MSPROF_MAX_DEV_NUM); i++)
        if (ids[i] < MSPROF_MAX_DEV_NUM)
            devices |= NP_DEVICE_SET(ids[i]);
    return devices;
}

void np_model_map(uint32_t model, uint32_t device)
{
    NP_TABLES_SCOPE;
    if (!model_devices)
        model_devices = g_hash_table_new(NULL, NULL);
    if (!g_hash_table_contains(model_devices, GUINT_TO_POINTER(model)))
        g_hash_table_insert(model_devices, GUINT_TO_POINTER(model), GUINT_TO_POINTER(device));
}

void np_model_unmap(uint32_t model)
{
    NP_TABLES_SCOPE;
    if (model_devices)
        g_hash_table_remove(model_devices, GUINT_TO_POINTER(model));
}

bool np_model_device(uint32_t model, uint32_t *device)
{
    NP_TABLES_SCOPE;
    void *value;
    if (!model_devices ||
        !g_hash_table_lookup_extended(model_devices, GUINT_TO_POINTER(model), NULL, &value))
        return false;
    *device = GPOINTER_TO_UINT(value);
    return true;
}
