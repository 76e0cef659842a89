/* What a test may ask of the simulated libascend_hal.so, beside the driver ABI. Any thread. */
#ifndef NPUPROF_SIM_CONTROL_H
#define NPUPROF_SIM_CONTROL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Reads the NPUPROF_SIM_* variables anew. Every channel must be off and every device reset. */
void npuprof_sim_reset(void);

/*
 * Replaces the faults, and ends the slow answers that are under way. The text is that of
 * NPUPROF_SIM_FAULTS. False, with a message, if it is wrong.
 */
bool npuprof_sim_set_faults(const char *faults);

/* Bytes of one channel since its last start. */
typedef struct npuprof_sim_account {
    uint64_t produced;    /* Made by the device. */
    uint64_t read;        /* Taken by prof_channel_read. */
    uint64_t overwritten; /* Lost when the ring lapped. */
    uint64_t discarded;   /* Lost at stop. */
} npuprof_sim_account;

npuprof_sim_account npuprof_sim_channel_account(uint32_t device, uint32_t channel);
bool npuprof_sim_channel_is_on(uint32_t device, uint32_t channel);
bool npuprof_sim_channel_is_flushing(uint32_t device, uint32_t channel);

/* Has the device produce these bytes, which arrive like any others. False if the channel is off. */
bool npuprof_sim_channel_produce(uint32_t device, uint32_t channel, const void *bytes, size_t size);

/*
 * Waits until no ring is over a quarter full. A job that calls this between bursts cannot outrun
 * a healthy reader. Gives up, with false, after a second in which nothing was read.
 */
bool npuprof_sim_wait_for_readers(void);

/* The nanoseconds for which the simulator's own work has held up this thread's launches. */
uint64_t npuprof_sim_time_held_up(void);

/* The cores of the simulated part. `vector` is 0 where one kind of core does all the work. */
void npuprof_sim_core_counts(uint32_t *cube, uint32_t *vector);

/* Changes the clock of the cores, as power management would. */
void npuprof_sim_set_core_mhz(uint32_t device, uint32_t mhz);

#ifdef __cplusplus
}
#endif

#endif
