/* What the runtime and GE have said about devices and models. Any thread. */
#pragma once

#include "control/bus/bus.h"

/*
 * Called under the control lock at every notification, so `open` may repeat. The runtime starts
 * its work on the device when the calls have returned.
 */
typedef void (*NpDeviceWatcher)(uint32_t device, bool open);

/* Calls it at once for each device that is open. Adding one twice does nothing. */
void np_devices_watch(NpDeviceWatcher watcher);
void np_devices_unwatch(NpDeviceWatcher watcher);

/* Takes a notification and tells the watchers. `device` is below MSPROF_MAX_DEV_NUM. */
void np_devices_notify(uint32_t device, bool open);

NpDeviceSet np_devices_open(void);

/* The devices of a list from a caller. Ids that name none, such as the host's, are left out. */
NpDeviceSet np_device_set_of(const uint32_t *ids, uint32_t count);

/* Removes the lowest device from a set that is not empty, and returns it. */
static inline uint32_t np_device_set_take(NpDeviceSet *devices)
{
    uint32_t device = (uint32_t)__builtin_ctzll(*devices);
    *devices &= *devices - 1;
    return device;
}

/* The first mapping of a model stands until it is unmapped. */
void np_model_map(uint32_t model, uint32_t device);
void np_model_unmap(uint32_t model);
bool np_model_device(uint32_t model, uint32_t *device);
