/* The collector's own account of a capture, kept in host/npuprof_account.json. */
#pragma once

#include <glib.h>
#include <stdint.h>

/* Keys that we add to info.json: the SoC string, and the label of a simulated driver. */
#define NP_INFO_SOC "npuprof_soc"
#define NP_INFO_SIMULATED "npuprof_simulated"
/* Our key in a device's sample.json: when its channels all ran, on CLOCK_MONOTONIC_RAW. */
#define NP_SAMPLE_CHANNELS_ON "npuprof_channels_on"

/* The program of a recording that was given none. */
#define NP_SYSTEM_PROGRAM "sample-system"

/* The pids, one on a line, of forked children that could not be recorded. Each is a problem. */
#define NP_UNRECORDED_FILE "host/npuprof_unrecorded"
#define NP_UNRECORDED_SENTENCE                                                                     \
    "process %d is not recorded: it was forked while its parent was profiling; start it with "     \
    "exec, as Python's spawn method does, or fork before opening a device"

typedef enum {
    NP_ENDING_NONE,      /* Still being written, or its job died. */
    NP_ENDING_CLEAN,     /* Stopped in good order. */
    NP_ENDING_RECOVERED, /* Its job died. All is here but what was still on the device. */
    NP_ENDING_POOL_LOST, /* Its job died, and the records that were not yet written are gone. */
} NpEnding;

/* One stream's counts, in bytes. What was reported is kept + dropped + aged_out. */
typedef struct {
    char *name;           /* The slices' path in the capture, without ".slice_N". */
    uint32_t record_size; /* 0 where records vary. */
    uint64_t kept;
    uint64_t dropped;  /* The disk was full or stalled. */
    uint64_t aged_out; /* Deleted to hold the storage limit. */
} NpAccountStream;

/* What took a snapshot of a flight recorder. */
#define NP_TRIGGER_COMMAND "command"
#define NP_TRIGGER_PROGRAM "program"
#define NP_TRIGGER_SLOW_STEP "slow-step"
#define NP_TRIGGER_HANG "hang"
#define NP_TRIGGER_DEATH "death"
#define NP_TRIGGER_PEER "peer" /* One of the three above fired in another rank of the job. */

typedef struct {
    char *trigger;      /* NULL for a capture that is no snapshot. */
    char *reason;       /* What the trigger saw, as a sentence without a capital or a full stop. */
    char *peer_trigger; /* With NP_TRIGGER_PEER, the one that fired there; else NULL. */
} NpSnapshotCause;

typedef struct {
    NpEnding ending;
    NpSnapshotCause snapshot;
    GArray *streams;     /* NpAccountStream */
    GPtrArray *problems; /* Sentences: each says what is missing and why, as a refused channel. */
} NpAccount;

NpAccount *np_account_new(void);
void np_account_free(NpAccount *account);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NpAccount, np_account_free)

/* Adds a sentence, unless the account already has it. */
void np_account_add_problem(NpAccount *account, const char *sentence);

/* Reads a capture's account. NULL with no error if it has none, as the vendor's captures do not. */
NpAccount *np_account_read(const char *capture, GError **error);

gboolean np_account_write(const NpAccount *account, const char *capture, GError **error);
