/* A collective that is stuck, and what every device of the job was doing meanwhile. */
#pragma once

#include "report/model/schema.h"

/* One device, at the end of its capture. */
typedef struct {
    double rank, capture, device; /* As in NpRank. */
    char *host;
    char *state; /* One of np_device_state_names. */
    char *task;  /* The collective or kernel that it is in, or else its last work. */
    double for_ns;
    bool not_joined;
} NpHangDevice;

typedef struct {
    char *collective; /* Its name in the capture of the rank that entered it first. */
    char *group;
    double waited_ns;
    /* Ranks, as doubles. A rank is undecided if its capture does not show whether it joined. */
    GArray *waiting, *not_joined, *undecided, *missing;
    GArray *devices; /* NpHangDevice, by rank. */
} NpHang;

extern const NpSchema np_hang_device_schema, np_hang_schema;
