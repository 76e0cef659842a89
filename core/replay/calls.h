/*
 * What becomes of the program's calls into the runtime. Each function makes the call, returns its
 * result and keeps errno. A call that the runtime makes from inside another goes straight through.
 */
#pragma once

#include "replay/kernels.h"
#include "replay/operands.h"
#include "replay/runtime.h"

#include <npuprof/module.h>

typedef struct {
    NpCall call; /* As the program made it. Another tool's interposer may be next. */
    void *real;  /* The runtime's own function, for replays. */
} NpIntercepted;

typedef struct {
    NpKernelId kernel;
    uint32_t blocks;
    void *stream;
    NpArguments arguments;
} NpLaunch;

int np_op_launch(const NpIntercepted *call, const NpLaunch *launch);
int np_op_launch_on_aicpu(const NpIntercepted *call);

/* A launch of work that cannot be profiled. `kind` names such work to the user, in the plural. */
int np_op_launch_opaque(const NpIntercepted *call, const char *kind);

/*
 * Once the call has succeeded, `allocation` is known at `*address`. It is on the thread's device,
 * unless the program names another in `user_device`.
 */
int np_op_allocate(const NpIntercepted *call, void *const *address, NpAllocation allocation,
                   const uint32_t *user_device);
int np_op_export(const NpIntercepted *call, const void *address);
int np_op_release(const NpIntercepted *call, const void *address);

/* A call that reads or writes device memory, and so must not overlap a replay. */
int np_op_transfer(const NpIntercepted *call);

/* A call that needs the thread's earlier launches to have been queued. */
int np_op_synchronize(const NpIntercepted *call);

int np_op_open_communicator(const NpIntercepted *call, void *const *communicator);
int np_op_close_communicator(const NpIntercepted *call, const void *communicator);

/* A sink for the mstx router. */
bool np_op_mark(const npuprof_mark *mark);
