/* The state of the simulated driver and its devices. One lock guards all of it. */
#pragma once

#include "hardware.h"

#include <npuprof/sim/control.h>
#include <pthread.h>

/* The channels that the driver itself serves or knows, on every chip. */
enum {
    SIM_CHANNEL_APP_MEMORY = 130,
    SIM_CHANNEL_MODULE_MEMORY = 142,
    SIM_CHANNEL_AICPU = 143,
    SIM_CHANNEL_CUSTOM_AICPU = 144,
    SIM_CHANNEL_ADPROF = 145,
};

enum {
    SIM_QUEUE_DEPTH = 2048
}; /* Tasks that a device accepts before launches block. */

typedef enum {
    SIM_OFF,
    SIM_STARTING,
    SIM_ON,
    SIM_FLUSHING,
    SIM_STOPPING
} SimChannelState;

typedef struct SimDevice SimDevice;

typedef struct {
    npuprof_sim_channel run;            /* First, so that an encoder's call finds the rest. */
    const npuprof_sim_row *row;         /* NULL where the chip lacks the channel. */
    const npuprof_sim_encoder *encoder; /* Never NULL. */
    SimDevice *device;
    uint32_t id;
    SimChannelState state;
    bool offered;    /* Listed although the chip's table lacks it. */
    bool registered; /* `sampler` is set. */
    struct prof_sample_register_para sampler;
    bool host_was_ready; /* The host had its event group when the sampler was registered. */
    bool sampling;       /* The link thread is inside the sampler's callback. */
    bool announced;      /* It has an entry in the poll queue. */
    int claim;           /* The descriptor whose lock keeps other processes out, or -1. */

    /* The rest, like `run`, lasts from one start to the next. */
    uint64_t next_sample, next_pull;
    npuprof_sim_account account;
    bool hold;
    GByteArray *held; /* What is still on the device; NULL unless the device is producing. */
    size_t kept;      /* How much of it the last delivery left there on purpose. */
    uint8_t *ring;
    size_t capacity, read_at, unread;
} SimChannel;

typedef struct {
    uint64_t time, order;
    SimTask *task;
    bool running; /* `time` is the task's end. */
} SimEdge;

enum {
    SIM_EVENT_GROUPS = 32
};

typedef struct {
    char name[EVENT_MAX_GRP_NAME_LEN];
    uint64_t subscribed, posted; /* Event ids, as bits. */
} SimEventGroup;

struct SimDevice {
    uint32_t id, physical_id;
    uint64_t ticks_at_epoch;
    uint64_t monotonic_at_epoch; /* Only where a capture is imitated. */
    uint32_t mhz;
    bool lost;
    bool halted;                            /* It starts no more tasks. */
    bool samples_system, samples_processes; /* What its system sampler was started for. */
    SimChannel channels[PROF_CHANNEL_MAX];

    unsigned attachments; /* Attachments to the event scheduler. The groups go with the last. */
    uint32_t group_count;
    SimEventGroup groups[SIM_EVENT_GROUPS];

    SimEdge edges[SIM_QUEUE_DEPTH]; /* A heap, soonest first. */
    size_t edge_count;
    uint64_t submitted;

    /* For sampled counters: the latest kernel, and the core time of all that have ended. */
    SimTask latest_kernel;
    uint64_t kernel_cycles;
};

typedef struct {
    char *soc;
    const npuprof_sim_chip *chip; /* NULL when the settings are wrong. */
    npuprof_sim_part part;
    /* The channels whose encoders follow the tasks. */
    uint32_t task_channels[PROF_CHANNEL_MAX], task_channel_count;
    uint32_t api_version, counter_khz, first_task_id, ring_size, host_counter;
    int32_t drift_ppm;
    GArray *planted;       /* Holds npuprof_sim_counter. */
    bool counts_event_ids; /* Each counter reads the number of its event. */
    char *claims_folder;
    /* Counts the lists of faults given so far. A new one cuts a slow answer short. */
    unsigned fault_lists;
    bool imitating;
    npuprof_sim_chip imitated_chip;
    bool epoch_pending;
    uint64_t epoch;
    uint32_t device_count;
    SimDevice *devices;
} SimMachine;

extern SimMachine sim_machine;
extern pthread_mutex_t sim_mutex;

/* The first call reads the settings. */
void sim_lock(void);
void sim_unlock(void);

static inline void sim_unlock_at_exit(const int *unused G_GNUC_UNUSED)
{
    sim_unlock();
}
#define SIM_LOCK_SCOPE()                                                                           \
    __attribute__((cleanup(sim_unlock_at_exit), unused)) const int locked = (sim_lock(), 0)

/* All below need the lock. */

void sim_sleep_unlocked(uint64_t nanoseconds);

/* NULL for what does not exist. */
SimDevice *sim_device(uint32_t id);
SimChannel *sim_channel(uint32_t device, uint32_t id);

uint64_t sim_ticks(const SimDevice *device, uint64_t time);
uint64_t sim_device_monotonic(const SimDevice *device, uint64_t time);
void sim_fix_epoch(void);
uint64_t sim_host_counter(void);
uint64_t sim_host_counter_khz(void);

/* Lets the device work until `now`. */
void sim_device_advance(SimDevice *device, uint64_t now);

/* events.c: a process on the device has registered the channel, and looks for its host. */
void sim_channel_appears(SimChannel *channel);

/* cost.c */
uint64_t sim_kernel_duration(const SimTask *task, uint32_t mhz);

/*
 * models.c: the first model with a part named `soc`, or without that with the chip id; else NULL.
 * `others` may be NULL, and gets a part's name for each model that does not match.
 */
const npuprof_sim_chip *sim_find_model(const char *soc, unsigned chip_id,
                                       const npuprof_sim_part **part, GString *others);
char *sim_part_name(const npuprof_sim_part *part);

/* faults.c */
bool sim_faults_parse(const char *text);
bool sim_fault_locked(const char *name, int device, int channel, int *value);

/* log.c; these need no lock. */
void sim_log_open(const char *path);
bool sim_log_is_on(void);
