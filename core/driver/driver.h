/*
 * The driver, opened by its bare name at first use and never closed. Any thread.
 *
 * The calls: pkg_inc/ascend_hal_base.h in hicann/driver.
 */
#pragma once

#include <glib.h>
#include <npuprof/channels.h>
#include <npuprof/hal.h>

typedef struct {
    __typeof__(prof_drv_get_channels) *prof_drv_get_channels;
    __typeof__(prof_drv_start) *prof_drv_start;
    __typeof__(prof_stop) *prof_stop;
    __typeof__(prof_channel_read) *prof_channel_read;
    __typeof__(prof_channel_poll) *prof_channel_poll;
    __typeof__(halGetDeviceInfo) *halGetDeviceInfo;
    __typeof__(drvGetDevNum) *drvGetDevNum;
    __typeof__(drvGetDevIDs) *drvGetDevIDs;
    /* These may be NULL. */
    __typeof__(halProfDataFlush) *halProfDataFlush;
    __typeof__(halGetDeviceInfoByBuff) *halGetDeviceInfoByBuff;
    __typeof__(halGetSocVersion) *halGetSocVersion;
    __typeof__(halGetAPIVersion) *halGetAPIVersion;
    __typeof__(halGetDeviceSplitMode) *halGetDeviceSplitMode;
    __typeof__(drvDeviceGetPhyIdByIndex) *drvDeviceGetPhyIdByIndex;
    __typeof__(drvDeviceStatus) *drvDeviceStatus;
    __typeof__(halQueryDevpid) *halQueryDevpid;
    __typeof__(halEschedAttachDevice) *halEschedAttachDevice;
    __typeof__(halEschedDettachDevice) *halEschedDettachDevice;
    __typeof__(halEschedCreateGrpEx) *halEschedCreateGrpEx;
    __typeof__(halEschedSubscribeEvent) *halEschedSubscribeEvent;
    __typeof__(halEschedQueryInfo) *halEschedQueryInfo;
    __typeof__(halEschedWaitEvent) *halEschedWaitEvent;
    __typeof__(npuprof_sim_label) *npuprof_sim_label;
} NpDriver;

/* NULL, with the reason, when the library or a required function is missing. */
const NpDriver *np_driver(GError **error);

/* Without a driver, the following give 0, FALSE or NULL. */

uint32_t np_driver_version(void);

/* The simulator's label, or NULL for a real driver. */
const char *np_driver_simulation(void);

/* Fills in the logical ids and returns how many there are. */
uint32_t np_driver_devices(uint32_t ids[PROF_DEVICE_MAX]);

/* One halGetDeviceInfo value; 0 where the driver does not give it. */
int64_t np_driver_query(uint32_t device, int32_t module, int32_t info);

/* halGetDeviceInfoByBuff. Returns 0, or the driver's error. */
int np_driver_query_buffer(uint32_t device, int32_t module, int32_t info, void *buffer,
                           int32_t size);

/* The cores' current clock; 0 where the driver does not give it. */
uint32_t np_driver_current_mhz(uint32_t device);

/* The frequency of the host's cycle counter; 0 unless the driver knows it. */
uint32_t np_driver_host_counter_khz(void);

/* Asks the driver about a device. `facts->soc` stays valid for good. */
gboolean np_driver_describe(uint32_t device, npuprof_device *facts, GError **error);

gboolean np_driver_channels(uint32_t device, bool listed[PROF_CHANNEL_MAX], GError **error);

/* Words for one of the driver's results. */
const char *np_driver_strerror(int result);
