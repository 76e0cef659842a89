/* What a capture's metadata says of a device. */
#pragma once

#include "capture/read/capture.h"

typedef struct {
    uint32_t id;
    const NpFolder *folder;
    uint32_t rated_mhz; /* These three are 0 if not known. */
    uint32_t cube_cores;
    uint32_t vector_cores;
} NpDeviceInfo;
