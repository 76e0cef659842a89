/* The inside of the runtime stand-in, which the frameworks' stand-ins use too. */
#pragma once

#include "reporting.h"

#include <npuprof/sim/rt.h>
#include <pthread.h>

#define SIM_UNUSED G_GNUC_UNUSED

typedef pthread_mutex_t SimHeldMutex;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SimHeldMutex, pthread_mutex_unlock)

/* Locks until the end of the scope. */
#define SIM_HOLD(mutex)                                                                            \
    SIM_UNUSED g_autoptr(SimHeldMutex) held = (pthread_mutex_lock(mutex), (mutex))

typedef struct SimStream SimStream;
typedef struct SimModel SimModel;

/* A task, and what it does to memory. */
typedef struct SimWork {
    SimTask task;
    void (*effect)(const struct SimWork *work);
    void *to;
    const void *from; /* For a kernel, its arguments. */
    size_t size;
    uint8_t value;
} SimWork;

/* context.c */

enum {
    SIM_STREAM_LIMIT = 2048
};

/* An open device. Locks are taken in this order: contexts, a stream, a model's stream, driver. */
typedef struct {
    uint32_t device; /* The driver's logical id. */
    int32_t user_id;
    const npuprof_sim_chip *chip;
    SimStream *default_stream;
    SimStream *streams[SIM_STREAM_LIMIT];
    unsigned users;
    /* For chips whose task ids are unique on the device. It guards no other data. */
    atomic_uint next_task_id;
    _Atomic uint64_t tail; /* When the last work ends. It guards no other data. */
} SimContext;

extern pthread_mutex_t sim_contexts_mutex;

/* The calling thread's context, or NULL. */
SimContext *sim_context(void);

/* Runs the tasks by which some chips switch profiling on or off, if the device is open. */
void sim_run_placeholders(uint32_t device, bool starts);

/* stream.c */

struct SimStream {
    SimContext *context;
    uint16_t id;
    pthread_mutex_t mutex; /* Guards the members below. */
    uint32_t next_task_id;
    bool has_tasks;
    uint16_t flips;
    uint64_t tail;
    SimModel *capture;
};

/* The stream, or the current default stream for NULL; NULL without a device. */
SimStream *sim_stream(rtStream_t handle);

bool sim_stream_is_captured(SimStream *stream);

/* These two need sim_contexts_mutex. A stream is NULL when the ids have run out. */
SimStream *sim_stream_new(SimContext *context);
void sim_stream_free(SimStream *stream);

/* Gives the work its ids, reports it, and runs or captures it. Fills in its times. */
rtError_t sim_stream_submit(rtStream_t handle, SimWork *work);

/* These need the stream's mutex. */
rtError_t sim_stream_submit_locked(SimStream *stream, SimWork *work);
void sim_stream_number(SimStream *stream, SimTask *task);
rtError_t sim_stream_run(SimStream *stream, SimWork *work);

rtError_t sim_wait_until(const SimContext *context, uint64_t time, int32_t timeout_ms);

/* graph.c */

struct SimModel {
    uint32_t id;
    SimStream *stream;
    uint16_t captured_stream_id;
    GArray *works;  /* Holds SimWork. */
    bool silent;    /* The framework that owns it reports its tasks, so the runtime does not. */
    unsigned epoch; /* The epoch in which it was last described. */
};

SimModel *sim_model_new(SimContext *context);
rtError_t sim_model_add(SimModel *model, const SimWork *work);

/* launch.c */

SimWork sim_kernel_work(const npuprof_sim_kernel *kernel, uint32_t blocks, const void *args,
                        size_t size);
rtError_t sim_launch(SimWork *work, rtStream_t stream);

/* binary.c */

/* A kernel of a registered binary. It serves as its own stub. */
typedef struct {
    npuprof_sim_kernel kernel;
    struct SimBinary *binary;
} SimFunction;

SimFunction *sim_function_named(void *binary, const char *name);
SimFunction *sim_function_with_key(void *binary, uint64_t tiling_key);
SimFunction *sim_function_of_stub(const void *stub);

/* Zeroed memory that goes with the function's binary. */
void *sim_function_allocate(SimFunction *function, size_t size);

/* tracks.c */

typedef enum {
    SIM_API_KERNEL_LAUNCH = 1003,
    SIM_API_STREAM_CREATE = 1006,
    SIM_API_STREAM_DESTROY = 1007,
    SIM_API_STREAM_WAIT_EVENT = 1008,
    SIM_API_STREAM_SYNCHRONIZE = 1009,
    SIM_API_EVENT_RECORD = 1012,
    SIM_API_MALLOC = 1014,
    SIM_API_FREE = 1015,
    SIM_API_COPY = 1020,
    SIM_API_COPY_ASYNC = 1021,
    SIM_API_DEVICE_SYNCHRONIZE = 1024,
    SIM_API_MODEL_EXECUTE = 1039,
} SimApi;

extern SimModule sim_runtime_module;

#define SIM_RUNTIME_CALL(type)                                                                     \
    SIM_CALL_SCOPE(sim_module_wants(&sim_runtime_module, SIM_ANY, PROF_RUNTIME_API_MASK),          \
                   MSPROF_REPORT_RUNTIME_LEVEL, type)

/* Which cores the host thinks that a kernel runs on. */
npuprof_sim_kernel_kind sim_kernel_kind(const SimContext *context, const SimTask *task);

/* These report only if the device's switch asks for it. */
void sim_report_track(const SimStream *stream, const SimTask *task, bool lasting);
void sim_report_capture(const SimModel *model, bool destroyed);

/* aicpu.c */

void sim_aicpu_boot(void);
void sim_aicpu_report_kernel(const SimContext *context, const SimTask *task);
/* `feature` is the level of task time, as an ADPROF_* bit, from which HCCL makes the record. */
void sim_aicpu_report_collective(const SimContext *context, uint64_t feature, uint32_t type,
                                 uint64_t ticks, const void *payload, size_t size);
void sim_aicpu_report_model(const SimContext *context, uint32_t model, uint64_t iteration,
                            bool end);
