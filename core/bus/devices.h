/* What the runtime and GE have said about devices and models. Any thread. */
#pragma once

#include <npuprof/compat/aprof_pub.h>

/* One bit for each logical device. */
typedef uint64_t NpDeviceSet;
#define NP_DEVICE_SET(device) (UINT64_C(1) << (device))

/* Only control/lifecycle.c calls this. `device` must be below MSPROF_MAX_DEV_NUM. */
void np_devices_set_open(uint32_t device, bool open);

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

/* Which device each model runs on. A model's first mapping stands until it is unmapped. */
void np_model_map(uint32_t model, uint32_t device);
void np_model_unmap(uint32_t model);
bool np_model_device(uint32_t model, uint32_t *device);
