/* An MSPTI client that keeps every record, and a small job on the simulator. */
#pragma once

#include "support/support.h"

#include <mspti.h>
#include <npuprof/sim/acl.h>
#include <npuprof/sim/control.h>
#include <npuprof/sim/mstx.h>
#include <stdatomic.h>

#define KIND(name) (1u << MSPTI_ACTIVITY_KIND_##name)
#define MIB ((size_t)1 << 20)
#define OK(call) g_assert_cmpint(call, ==, 0)

typedef union {
    msptiActivity any;
    msptiActivityMarker marker;
    msptiActivityKernel kernel;
    msptiActivityApi api;
    msptiActivityHccl hccl;
    msptiActivityMemory memory;
    msptiActivityMemset set;
    msptiActivityMemcpy copy;
    msptiActivityExternalCorrelation external;
    msptiActivityCommunication communication;
} Record;

/* A test may change the first five at any time. */
extern struct Client {
    atomic_size_t buffer_size;
    atomic_size_t max_records;
    atomic_bool declines;
    atomic_bool only_counts;
    void (*_Atomic on_complete)(void); /* Runs first in each completion. */
    atomic_size_t requests;
    atomic_size_t completions;
    atomic_size_t most_in_a_buffer;
    atomic_size_t count;
} client;

void client_request(uint8_t **buffer, size_t *size, size_t *max_records);
void client_complete(uint8_t *buffer, size_t size, size_t valid);

/* Resets the client, registers it, subscribes and enables `kinds`. */
msptiSubscriberHandle client_start(size_t buffer_size, uint32_t kinds);
void client_reset(size_t buffer_size);
/* Unsubscribes, disables every kind and flushes. */
void client_stop(void);

/* Flushes, and copies out the records of `kinds` that have come since the reset. */
GArray *client_records(uint32_t kinds);
#define AT(records, i) g_array_index(records, Record, i)

/* Since the reset. */
size_t client_lost(void);

/* One of each kind: cube, vector, mixed and AI CPU. */
enum {
    JOB_OPS = 4
};
extern const npuprof_sim_op job_ops[JOB_OPS];
extern const npuprof_sim_model job_model;

/* Makes the simulator a machine of this chip. No device may be open. */
void job_use_machine(const char *soc, unsigned devices);
aclrtStream job_open(int device);
void job_close(int device, aclrtStream stream);
/* Launches the operators in turn, and waits for them. */
void job_run(aclrtStream stream, unsigned launches);

void run_threads(unsigned count, void *(*run)(void *index));

void add_buffer_tests(void);
void add_marker_tests(void);
void add_kernel_tests(void);
void add_interposer_tests(void);
void add_process_tests(void);
void add_subscription_tests(void);
void add_counter_tests(void);
void add_loss_tests(void);
void add_agreement_tests(void);
