/* The driver, opened by its bare name at first use and never closed. Any thread. */
#pragma once

#include <glib.h>
#include <npuprof/channels.h>
#include <npuprof/hal.h>

#define NP_DRIVER_FUNCTION(name) __typeof__(name) *(name)

typedef struct {
    NP_DRIVER_FUNCTION(prof_drv_get_channels);
    NP_DRIVER_FUNCTION(prof_drv_start);
    NP_DRIVER_FUNCTION(prof_stop);
    NP_DRIVER_FUNCTION(prof_channel_read);
    NP_DRIVER_FUNCTION(prof_channel_poll);
    NP_DRIVER_FUNCTION(halGetDeviceInfo);
    NP_DRIVER_FUNCTION(drvGetDevNum);
    NP_DRIVER_FUNCTION(drvGetDevIDs);
    /* These may be NULL. */
    NP_DRIVER_FUNCTION(halProfDataFlush);
    NP_DRIVER_FUNCTION(halGetDeviceInfoByBuff);
    NP_DRIVER_FUNCTION(halGetSocVersion);
    NP_DRIVER_FUNCTION(halGetAPIVersion);
    NP_DRIVER_FUNCTION(halGetDeviceSplitMode);
    NP_DRIVER_FUNCTION(drvDeviceStatus);
    NP_DRIVER_FUNCTION(npuprof_sim_label);
} NpDriver;

/* NULL, with the reason, when the library or a required function is missing. */
const NpDriver *np_driver(GError **error);

/* Without a driver, the following give 0, FALSE or NULL. */

uint32_t np_driver_version(void);

/* NULL for a real driver. */
const char *np_driver_simulation(void);

/* Fills in the logical ids and returns how many there are. */
uint32_t np_driver_devices(uint32_t ids[PROF_DEVICE_MAX]);

/* One halGetDeviceInfo value; 0 where the driver does not give it. */
int64_t np_driver_query(uint32_t device, int32_t module, int32_t info);

/* The cores' clock at this moment; 0 where the driver does not give it. */
uint32_t np_driver_current_mhz(uint32_t device);

/* 0 unless the driver knows the frequency of the host's cycle counter. */
uint32_t np_driver_host_counter_khz(void);

/* Asks the driver about a device. `facts->soc` stays valid for good. */
gboolean np_driver_describe(uint32_t device, npuprof_device *facts, GError **error);

gboolean np_driver_channels(uint32_t device, bool listed[PROF_CHANNEL_MAX], GError **error);

/* Words for one of the driver's results. */
const char *np_driver_strerror(int result);
