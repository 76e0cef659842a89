/*
 * A chip's model: what the simulator must know to be that chip. It is a library NAME.sim.so beside
 * the chip's plugin, built with `pkg-config npuprof-sim`. The simulator decides when tasks run and
 * what their counters read; the model's encoders turn that into the bytes of the chip's channels.
 *
 * Encoders must share no code with the plugin's decoder, or their agreement would show nothing.
 * They are called one at a time, on any thread, and may call only the functions of this header.
 * Times are the host's CLOCK_MONOTONIC_RAW in nanoseconds.
 */
#ifndef NPUPROF_SIM_CHIP_H
#define NPUPROF_SIM_CHIP_H

#include <npuprof/bytes.h>
#include <npuprof/hal.h>
#include <npuprof/sim/kernel.h>

#ifdef __cplusplus
extern "C" {
#endif

/* It changes with any struct in this header, and the simulator then asks for a rebuild. */
#define NPUPROF_SIM_ABI_VERSION 1

#define NPUPROF_SIM_US UINT64_C(1000)
#define NPUPROF_SIM_MS UINT64_C(1000000)
#define NPUPROF_SIM_S UINT64_C(1000000000)

typedef enum npuprof_sim_task_kind {
    NPUPROF_SIM_TASK_KERNEL, /* On the AI cores. */
    NPUPROF_SIM_TASK_AICPU,
    NPUPROF_SIM_TASK_COPY,
    NPUPROF_SIM_TASK_EVENT_RECORD,
    NPUPROF_SIM_TASK_EVENT_WAIT,
    NPUPROF_SIM_TASK_NOTIFY_RECORD,
    NPUPROF_SIM_TASK_NOTIFY_WAIT,
    NPUPROF_SIM_TASK_MODEL_EXECUTE,
    NPUPROF_SIM_TASK_KEYPOINT, /* Marks a step or a range. */
    NPUPROF_SIM_TASK_MAINTENANCE,
    NPUPROF_SIM_TASK_FLIP, /* No task: a stream's 16-bit ids have wrapped, or it is destroyed. */
    NPUPROF_SIM_TASK_CCU,
    NPUPROF_SIM_TASK_CONDITION,
    NPUPROF_SIM_TASK_PLACEHOLDER, /* The host reports no launch for it. */
    NPUPROF_SIM_TASK_KIND_COUNT,
} npuprof_sim_task_kind;

typedef struct npuprof_sim_task {
    npuprof_sim_task_kind kind;
    uint16_t stream;
    uint32_t id;
    uint64_t duration; /* For all tasks but kernels, whose cost model decides. */
    uint64_t until;    /* What a waiting task waits for. */
    uint64_t start, end;

    npuprof_sim_kernel kernel;
    uint32_t blocks;
    uintptr_t code_address;
    bool fused; /* The CCU works beside the cores. */

    uint64_t index, model; /* Set only for a keypoint. */
    uint16_t point;        /* For a keypoint, its point; for a flip, the number of flips. */
} npuprof_sim_task;

/* A channel that runs, as its encoder sees it. */
typedef struct npuprof_sim_channel {
    const struct npuprof_sim_chip *chip;
    uint32_t device; /* The driver's logical id. */
    uint32_t id;
    uint32_t argument;                   /* The `argument` of its row. */
    uint8_t request[PROF_USER_DATA_MAX]; /* The plugin's start block, and zeros after it. */
    uint32_t request_size;
    uint64_t started;
    /* How often `sample` is called; 0 for never. At first it is the start call's period. */
    uint64_t period;
    uint64_t samples;  /* How often `sample` has been called, this time included. */
    uint32_t sequence; /* Counts the records. Like a real one, it starts at any value. */
    uint64_t state;    /* The encoder may store anything here. It is 0 at the start. */
} npuprof_sim_channel;

/* What a channel writes, and when. Every function is optional. */
typedef struct npuprof_sim_encoder {
    /* The channel has started. This may set its period. */
    void (*start)(npuprof_sim_channel *channel);
    /* A task of any kind starts, or ends. */
    void (*edge)(npuprof_sim_channel *channel, const npuprof_sim_task *task, bool end);
    /* A kernel has ended, and the channel ran during all of it. */
    void (*kernel)(npuprof_sim_channel *channel, const npuprof_sim_task *task);
    /* A period has passed, or the channel is stopping. */
    void (*sample)(npuprof_sim_channel *channel, uint64_t now);
    /* The clock of the cores has changed. */
    void (*clock)(npuprof_sim_channel *channel, uint64_t now);

    /* How the bytes reach the host. By default they are pushed, and a few wait for a flush. */
    uint32_t pull_size; /* The host pulls them every 7 ms, in records of this size. */
    bool kept_until_stop;
    bool ignores_flush;
} npuprof_sim_encoder;

/* One channel of the chip, or the channels from `first` to `last`. */
typedef struct npuprof_sim_row {
    uint32_t first;                     /* 0 ends the list. */
    const npuprof_sim_encoder *encoder; /* NULL: the channel can be started, and stays empty. */
    uint32_t last;
    uint32_t argument;
    uint32_t since_api; /* Older drivers do not list it. */
    bool on_demand;     /* It is listed only when a process on the device offers it. */
} npuprof_sim_row;

/*
 * Which events count what. Others read a fixed share of the cycles. Each list ends at its first 0.
 */
typedef struct npuprof_sim_events {
    uint16_t busy[NPUPROF_SIM_PIPE_COUNT][4]; /* These count the cycles in which a pipe works. */
    uint16_t rare[6];                         /* Misses and evictions. */
} npuprof_sim_events;

typedef struct npuprof_sim_part {
    /* SoC strings between spaces, with * and ?. The first is a plain name. NULL ends the list. */
    const char *patterns;
    uint32_t cube_cores, vector_cores, mhz;
    uint8_t bin;
} npuprof_sim_part;

typedef struct npuprof_sim_chip {
    uint32_t abi_version;
    uint8_t chip_id, architecture;
    uint32_t counter_khz;
    const npuprof_sim_part *parts; /* The first match wins. */
    const npuprof_sim_row *channels;
    const npuprof_sim_events *events;

    /* Each stream counts its tasks in this many bits. With 16, the runtime reports flips. */
    uint8_t task_id_bits;
    bool device_wide_task_ids; /* If set, the device counts all tasks in 32 bits instead. */
    bool wide_stream_ids;      /* The runtime reports expand_stream_spec. */
    bool knows_soc_string;     /* The driver has halGetSocVersion. */
    bool split_cores;          /* Cube and vector cores run kernels apart. */
    bool contexts;             /* A mixed kernel runs as a subtask, with a context id. */
    bool host_pull;            /* The AI CPU's channels need a period, at which the host asks. */
    bool has_ccu;
    bool switch_placeholders; /* One placeholder task runs when profiling starts, two at its end. */

    /* Optional: halGetDeviceInfoByBuff, in place. Gives 0 or a driver's error. */
    int (*query)(int32_t module, int32_t info, void *buffer, size_t size);
} npuprof_sim_chip;

/* The one symbol that a model defines. */
__attribute__((visibility("default"))) extern const npuprof_sim_chip npuprof_sim_chip_model;

/* The device makes one record. */
void npuprof_sim_emit(npuprof_sim_channel *channel, const void *record, size_t size);

/* The device's counter, and its own monotonic clock in nanoseconds, at a time of the host. */
uint64_t npuprof_sim_ticks(const npuprof_sim_channel *channel, uint64_t time);
uint64_t npuprof_sim_monotonic(const npuprof_sim_channel *channel, uint64_t time);

uint32_t npuprof_sim_core_mhz(const npuprof_sim_channel *channel);

/* The kernel that ended last, and in `cycles` the core time of all that have ended. */
const npuprof_sim_task *npuprof_sim_latest_kernel(const npuprof_sim_channel *channel,
                                                  uint64_t *cycles);

/* The cost model of kernels. */

typedef enum npuprof_sim_side {
    NPUPROF_SIM_SIDE_CUBE, /* Also the only side of a chip without split cores. */
    NPUPROF_SIM_SIDE_VECTOR,
} npuprof_sim_side;

#define NPUPROF_SIM_WHOLE_TASK (-1)

/*
 * What the cores of one side have counted: in one sub-block of `block`, or summed over
 * NPUPROF_SIM_WHOLE_TASK. Fills `values` for `count` events, and returns the cycles.
 */
uint64_t npuprof_sim_count(const npuprof_sim_task *task, npuprof_sim_side side, int block,
                           const uint16_t *events, size_t count, uint64_t *values);

/* What one core would count if it ran the kernel's first block for this many cycles. */
uint64_t npuprof_sim_count_over(const npuprof_sim_task *task, npuprof_sim_side side, uint16_t event,
                                uint64_t cycles);

bool npuprof_sim_is_mixed(const npuprof_sim_task *task);
npuprof_sim_side npuprof_sim_leading_side(const npuprof_sim_task *task);

/* How many cores of that side work on each block: 0, 1 or 2. */
unsigned npuprof_sim_sub_blocks(const npuprof_sim_task *task, npuprof_sim_side side);

uint32_t npuprof_sim_core_count(npuprof_sim_side side);
uint32_t npuprof_sim_core_of(const npuprof_sim_task *task, npuprof_sim_side side, uint32_t block,
                             unsigned sub_block);

uint64_t npuprof_sim_block_cycles(const npuprof_sim_task *task, uint32_t block);
void npuprof_sim_block_times(const npuprof_sim_task *task, uint32_t block, uint64_t *start,
                             uint64_t *end);

/* How busy a pipe is, in percent; 0 for the pipes that cores of this side lack. */
unsigned npuprof_sim_pipe_busy(const npuprof_sim_task *task, npuprof_sim_side side,
                               npuprof_sim_pipe pipe);

#ifdef __cplusplus
}
#endif

#endif
