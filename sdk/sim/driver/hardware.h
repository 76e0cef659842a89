/*
 * What the simulated driver offers to the other stand-ins. Device ids are logical ids, and times
 * are the host's CLOCK_MONOTONIC_RAW in nanoseconds. Any thread.
 */
#pragma once

#include <glib.h>
#include <npuprof/sim/encoders.h>

enum {
    SIM_ANY = -1
};

typedef npuprof_sim_task SimTask;

uint64_t sim_now(void);
void sim_sleep(uint64_t nanoseconds);
void sim_complain(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* Appends a line to NPUPROF_SIM_LOG. */
void sim_log(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* Counts an occasion for the fault, and says whether it strikes. `value` may be NULL. */
bool sim_fault(const char *name, int device, int channel, int *value);

/* The simulated chip; NULL when the settings are wrong. */
const npuprof_sim_chip *sim_chip(void);
const char *sim_soc(void);
uint32_t sim_first_task_id(void);

/* Queues the task to run from `not_before`, and fills in its times. False if the device is lost. */
bool sim_device_submit(uint32_t device, SimTask *task, uint64_t not_before);

/* Returns when the device has done its work up to that time. False if the device is lost. */
bool sim_device_wait(uint32_t device, uint64_t time);

uint64_t sim_device_ticks(uint32_t device, uint64_t time);

/* Lists a channel that a process on the device serves. */
void sim_device_offer_channel(uint32_t device, uint32_t id);

/* Starts the system sampler for one or both of its parts; with neither, ends it. */
void sim_device_run_sampler(uint32_t device, bool system, bool processes);

/* Whether the AI CPU found the host's event group when it registered its channel. */
bool sim_device_found_host(uint32_t device);

/* A machine that once recorded a capture. */
typedef struct {
    unsigned chip_id;
    uint32_t api_version, counter_khz, cube_cores, vector_cores, mhz;
    uint32_t device_count;
    uint32_t ids[PROF_DEVICE_MAX];
    uint64_t ticks_at_epoch[PROF_DEVICE_MAX], monotonic_at_epoch[PROF_DEVICE_MAX];
} SimOriginal;

/*
 * Becomes that machine, with devices that produce nothing by themselves. Its epoch is the time of
 * the next counter query, or of the first sim_epoch(). False if the chip cannot be simulated.
 */
bool sim_imitate(const SimOriginal *original);
uint64_t sim_epoch(void);
