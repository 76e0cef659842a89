#include "replay/calls.h"

#include "base/guest.h"
#include "bus/lock.h"
#include "control/runtime.h"
#include "replay/range.h"
#include "replay/ranks.h"
#include "replay/replay.h"
#include "replay/session.h"

/* How many intercepted calls the thread is inside. */
static _Thread_local unsigned depth;

typedef struct {
    const NpOpRequest *request; /* NULL: the call goes straight through. */
    uint32_t device;
    int saved_errno;
} Scope;

/* Under the control lock, the runtime is answering a command and not the program. */
static Scope enter(bool on_device)
{
    Scope scope = {.saved_errno = errno};
    if (depth++ == 0 && !np_control_is_held())
        scope.request = np_op_request();
    if (scope.request && on_device && !np_rt_current_device(&scope.device))
        scope.request = NULL;
    return scope;
}

static void leave(const Scope *scope)
{
    depth--;
    errno = scope->saved_errno;
}

#define ENTER(scope) __attribute__((cleanup(leave), unused)) const Scope scope = enter(true)

/* For a call that needs no device. Asking a thread that has none would set its last error. */
#define ENTER_ANY_THREAD(scope)                                                                    \
    __attribute__((cleanup(leave), unused)) const Scope scope = enter(false)

static int call_through_gate(uint32_t device, const NpCall *call)
{
    np_op_gate_share(device);
    int result = np_call_make(call);
    np_op_gate_leave(device);
    return result;
}

/* A launch into the program's own graph does not run now. */
static bool runs_now(const Scope *scope, const NpLaunch *launch)
{
    return np_range_captures(scope->device, launch->stream) || !np_rt_is_capturing(launch->stream);
}

static NpSelectedLaunch *select_launch(const Scope *scope, const NpLaunch *launch,
                                       NpReplayWork *work)
{
    bool in_scope = !scope->request->mstx || np_range_is_open();
    NpLaunchTurn turn = np_op_count_launch(scope->device);
    if (turn == NP_LAUNCH_SURPLUS)
        return NULL;
    g_autofree char *name = np_kernel_name(&launch->kernel);
    const NpLaunchToSelect options = {&launch->kernel, name, launch->blocks, work->aicpu_half};
    NpSelectedLaunch *selected = turn == NP_LAUNCH_CANDIDATE && in_scope && runs_now(scope, launch)
                                     ? np_op_select(scope->device, &options, &work->setup)
                                     : NULL;
    if (!selected)
        np_op_note_name(name);
    return selected;
}

static int profile_alone(const Scope *scope, const NpCall *own, const NpReplayWork *work,
                         bool collective)
{
    if (scope->request->mode == NP_REPLAY_APPLICATION)
        return np_replay_this_run(work, own);
    return collective ? np_replay_collective(work, own) : np_replay(work, own);
}

static int profile(const Scope *scope, const NpCall *own, const NpReplayWork *work, bool collective)
{
    g_autoptr(GError) error = NULL;
    int result;
    if (np_op_gate_close(scope->device, &error)) {
        result = profile_alone(scope, own, work, collective);
        np_op_gate_leave(scope->device);
    } else {
        np_replay_abandon(work, error->message);
        result = call_through_gate(scope->device, own);
    }
    np_op_replay_done(1);
    return result;
}

static int launch_into_range(const Scope *scope, const NpCall *own, const NpLaunch *launch)
{
    int result = call_through_gate(scope->device, own);
    if (result == 0)
        np_range_add_arguments(&launch->arguments, launch->kernel.function);
    else
        np_range_drop_last();
    return result;
}

/* The AI CPU launch that is the other half of this kernel, or NULL. */
static NpAicpuHalf *take_aicpu_half(const NpLaunch *launch)
{
    g_autoptr(NpAicpuHalf) aicpu_half = np_aicpu_half_take();
    g_autofree char *name = aicpu_half ? np_kernel_name(&launch->kernel) : NULL;
    return aicpu_half && np_aicpu_half_belongs_to(aicpu_half, name) ? g_steal_pointer(&aicpu_half)
                                                                    : NULL;
}

/* Makes the program's launch by itself, and profiles it if it was selected. */
static int launch_alone(const Scope *scope, const NpCall *own, const NpLaunch *launch,
                        const NpReplayWork *work, bool collective)
{
    if (!work->launches[0])
        return call_through_gate(scope->device, own);
    g_autoptr(NpArgumentSet) arguments = np_argument_set_new();
    const NpArguments on_aicpu = np_aicpu_half_arguments(work->aicpu_half);
    np_argument_set_add(arguments, &launch->arguments, launch->kernel.function);
    np_argument_set_add(arguments, &on_aicpu, NULL);
    NpReplayWork complete = *work;
    complete.arguments = arguments;
    return profile(scope, own, &complete, collective);
}

static int launch_collective(const Scope *scope, const NpCall *own, const NpLaunch *launch,
                             NpReplayWork *work)
{
    np_range_finish();
    work->communicator = np_op_communicator(scope->device);
    g_autofree char *name = np_kernel_name(&launch->kernel);
    work->shared = (NpSharedLaunch){name, np_ranks_count_launch(scope->device, name)};
    int result = launch_alone(scope, own, launch, work, true);
    if (scope->request->mode != NP_REPLAY_APPLICATION)
        np_ranks_note_launch(scope->request->folder, &work->shared, work->launches[0]);
    work->shared.kernel = NULL;
    return result;
}

int np_op_launch(const NpIntercepted *call, const NpLaunch *launch)
{
    ENTER(scope);
    if (np_op_is_forked())
        np_op_name_forked_child();
    if (!scope.request)
        return np_call_make(&call->call);
    /* Captured kernels have not run yet, and what is launched elsewhere may need their results. */
    if (!np_range_captures(scope.device, launch->stream) || !np_range_is_open())
        np_range_finish();

    g_autoptr(NpAicpuHalf) aicpu_half = take_aicpu_half(launch);
    g_autoptr(NpSelectedLaunch) selected = NULL;
    NpReplayWork work = {.call = call->call,
                         .stream = launch->stream,
                         .launches = &selected,
                         .launch_count = 1,
                         .aicpu_half = aicpu_half};
    work.call.function = call->real;
    selected = select_launch(&scope, launch, &work);

    if (aicpu_half || np_kernel_is_lccl(&launch->kernel))
        return launch_collective(&scope, &call->call, launch, &work);
    if (np_range_captures(scope.device, launch->stream)) {
        np_range_add(g_steal_pointer(&selected));
        return launch_into_range(&scope, &call->call, launch);
    }
    if (selected && scope.request->mode == NP_REPLAY_RANGE &&
        np_range_capture(work.setup, launch->stream, selected)) {
        selected = NULL;
        return launch_into_range(&scope, &call->call, launch);
    }
    return launch_alone(&scope, &call->call, launch, &work, false);
}

static int transfer(const Scope *scope, const NpCall *call)
{
    if (!scope->request)
        return np_call_make(call);
    np_range_finish();
    return call_through_gate(scope->device, call);
}

int np_op_transfer(const NpIntercepted *call)
{
    ENTER(scope);
    return transfer(&scope, &call->call);
}

int np_op_launch_on_aicpu(const NpIntercepted *call)
{
    ENTER(scope);
    int result = transfer(&scope, &call->call);
    if (scope.request && result == 0) {
        NpCall again = call->call;
        again.function = call->real;
        np_aicpu_half_remember(&again);
    }
    return result;
}

int np_op_launch_opaque(const NpIntercepted *call, const char *kind)
{
    ENTER(scope);
    if (scope.request) {
        g_autofree char *name = g_strdup_printf("(%s, which cannot be profiled)", kind);
        np_op_note_name(name);
    }
    return transfer(&scope, &call->call);
}

int np_op_allocate(const NpIntercepted *call, void *const *address, NpAllocation allocation,
                   const uint32_t *user_device)
{
    ENTER(scope);
    int result = np_call_make(&call->call);
    allocation.device = scope.device;
    if (scope.request && result == 0 &&
        (!user_device || np_runtime_logical_device(*user_device, &allocation.device))) {
        allocation.address = *address;
        np_memory_add(&allocation);
    }
    return result;
}

int np_op_export(const NpIntercepted *call, const void *address)
{
    ENTER_ANY_THREAD(scope);
    int result = np_call_make(&call->call);
    if (result == 0 && !np_op_is_forked())
        np_memory_mark_exported(address);
    return result;
}

int np_op_release(const NpIntercepted *call, const void *address)
{
    ENTER_ANY_THREAD(scope);
    /* Wherever the call comes from: a replay must never write to memory that is gone. */
    uint32_t device;
    if (np_op_is_forked() || !np_memory_device_of(address, &device))
        return np_call_make(&call->call);
    bool outermost = depth == 1 && !np_control_is_held();
    if (outermost) {
        np_range_finish();
        np_op_gate_share(device);
    }
    np_memory_remove(address);
    int result = np_call_make(&call->call);
    if (outermost)
        np_op_gate_leave(device);
    return result;
}

int np_op_synchronize(const NpIntercepted *call)
{
    ENTER_ANY_THREAD(scope);
    if (scope.request)
        np_range_finish();
    return np_call_make(&call->call);
}

int np_op_open_communicator(const NpIntercepted *call, void *const *communicator)
{
    ENTER(scope);
    int result = np_call_make(&call->call);
    if (scope.request && result == 0)
        np_op_set_communicator(scope.device, *communicator);
    return result;
}

int np_op_close_communicator(const NpIntercepted *call, const void *communicator)
{
    ENTER(scope);
    if (!np_op_is_forked())
        np_op_forget_communicator(communicator);
    return np_call_make(&call->call);
}

bool np_op_mark(const npuprof_mark *mark)
{
    ENTER(scope);
    const NpOpRequest *request = np_op_request();
    if (!request || !request->mstx || mark->kind == NPUPROF_MARK_INSTANT)
        return false;
    np_range_note(request, mark);
    if (scope.request && !np_range_is_open())
        np_range_finish();
    return true; /* Without this result, the range's end would not come here. */
}
