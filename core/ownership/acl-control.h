/* The state behind aclprofInit, Start, Stop and Finalize. Under the control lock. See acl-codes.h.
 */
#pragma once

#include "bus/bus.h"
#include "control/acl-codes.h"

typedef struct {
    uint64_t bits;
    NpDeviceSet devices;
    uint32_t metrics; /* aclprofAicoreMetrics. */
} NpAclConfig;

/* The bits that a program's choice implies. Step marks are left to the caller. */
uint64_t np_acl_implied_bits(uint64_t bits);

/* The name of a group of metrics. NULL for none, or for a number that names no group. */
const char *np_acl_metrics_name(uint32_t metrics);

int np_acl_init(const char *path);
int np_acl_set_config(uint32_t type, const char *value);

/* A NULL config means the open devices and the usual bits; to stop, the running one. */
int np_acl_start(const NpAclConfig *config, bool warm_up);
int np_acl_stop(const NpAclConfig *config);

int np_acl_finalize(void);

/* Until np_acl_finalize, captures also take devices that they do not list, as these are opened. */
void np_acl_follow_devices(void);
