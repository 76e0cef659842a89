/* What a device was doing at the end of its capture, judged by that capture alone. */
#pragma once

#include "report/model/digest.h"

typedef enum {
    NP_DEVICE_WORKING,
    NP_DEVICE_IDLE,
    NP_DEVICE_IN_COLLECTIVE,
    NP_DEVICE_IN_KERNEL,
    NP_DEVICE_UNKNOWN, /* Records are lost, or it is in a task that the capture does not explain. */
    NP_DEVICE_STATES,
} NpDeviceStateKind;

/* The states' names in JSON. */
extern const char *const np_device_state_names[NP_DEVICE_STATES];

typedef struct {
    NpDeviceStateKind kind;
    const NpUnfinishedTask *task; /* The task that the device is in, or NULL. */
    const char *name; /* The name of that task or its collective; else of the device's last work. */
    double for_ns;    /* How long it has been in this state; NaN while it is working. */
} NpDeviceState;

/* How long a task of this capture must have run to count as stuck. */
double np_stuck_limit_ns(const NpDigest *digest);

/* The device's state. It counts as working unless it has been in another state for `least_ns`. */
NpDeviceState np_device_state(const NpDigest *digest, const NpDeviceDigest *device,
                              double least_ns);
