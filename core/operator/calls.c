#include "operator/calls.h"

#include "base/guest.h"
#include "control/lock.h"
#include "operator/memory.h"
#include "operator/range.h"
#include "operator/replay.h"
#include "operator/session.h"

/* How many intercepted calls the thread is inside. */
static _Thread_local unsigned depth;

typedef struct {
    const NpOpRequest *request; /* NULL: the call goes straight through. */
    uint32_t device;
    int saved_errno;
} Scope;

/* Under the control lock, the runtime is answering a command and not the program. */
static Scope enter(void)
{
    Scope scope = {.saved_errno = errno};
    if (depth++ == 0 && !np_control_is_held())
        scope.request = np_op_request();
    if (scope.request && !np_rt_current_device(&scope.device))
        scope.request = NULL;
    return scope;
}

static void leave(const Scope *scope)
{
    depth--;
    errno = scope->saved_errno;
}

#define ENTER(scope) __attribute__((cleanup(leave), unused)) const Scope scope = enter()

static int call_through_gate(uint32_t device, const NpCall *call)
{
    np_op_gate_share(device);
    int result = np_call_make(call);
    np_op_gate_leave(device);
    return result;
}

static NpSubject *select_launch(const Scope *scope, const NpLaunch *launch, NpWork *work)
{
    bool in_scope = !scope->request->mstx || np_range_is_open();
    NpLaunchTurn turn = np_op_count_launch(scope->device);
    if (turn == NP_LAUNCH_SURPLUS)
        return NULL;
    g_autofree char *name = np_kernel_name(&launch->kernel);
    if (work->companion && !np_companion_belongs_to(work->companion, name))
        work->companion = NULL;
    /* A launch into the program's own graph does not run now. */
    bool runs =
        np_range_captures(scope->device, launch->stream) || !np_rt_is_capturing(launch->stream);
    const NpSubjectOptions options = {&launch->kernel, name, launch->blocks, work->companion};
    NpSubject *subject = turn == NP_LAUNCH_CANDIDATE && in_scope && runs
                             ? np_op_select(scope->device, &options, &work->setup)
                             : NULL;
    if (!subject)
        np_op_note_name(name);
    return subject;
}

static int profile_alone(const Scope *scope, const NpCall *own, const NpWork *work, bool collective)
{
    if (scope->request->mode == NP_REPLAY_APPLICATION)
        return np_replay_this_run(work, own);
    if (collective)
        return np_replay_collective(work, own);
    np_replay(work);
    return np_call_make(own);
}

static int profile(const Scope *scope, const NpCall *own, const NpWork *work, bool collective)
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

static int launch_into_range(const Scope *scope, const NpCall *own)
{
    int result = call_through_gate(scope->device, own);
    if (result != 0)
        np_range_drop_last();
    return result;
}

int np_op_launch(const NpIntercepted *call, const NpLaunch *launch)
{
    ENTER(scope);
    if (!scope.request)
        return np_call_make(&call->call);
    /* Captured kernels have not run yet, and what is launched elsewhere may need their results. */
    if (!np_range_captures(scope.device, launch->stream) || !np_range_is_open())
        np_range_finish();

    g_autoptr(NpCompanion) companion = np_companion_take();
    g_autoptr(NpSubject) subject = NULL;
    NpWork work = {.call = call->call,
                   .stream = launch->stream,
                   .subjects = &subject,
                   .subject_count = 1,
                   .companion = companion,
                   .arguments = launch->arguments};
    work.call.function = call->real;
    subject = select_launch(&scope, launch, &work);

    bool captured = np_range_captures(scope.device, launch->stream);
    if (!subject && !captured)
        return call_through_gate(scope.device, &call->call);

    bool collective = work.companion || np_kernel_is_lccl(&launch->kernel);
    if (collective) {
        np_range_finish();
        work.communicator = np_op_communicator(scope.device);
    } else if (captured) {
        np_range_add(g_steal_pointer(&subject));
        return launch_into_range(&scope, &call->call);
    } else if (scope.request->mode == NP_REPLAY_RANGE &&
               np_range_capture(work.setup, launch->stream, subject)) {
        subject = NULL;
        return launch_into_range(&scope, &call->call);
    }
    return subject ? profile(&scope, &call->call, &work, collective)
                   : call_through_gate(scope.device, &call->call);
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
        np_companion_remember(&again);
    }
    return result;
}

static int allocate(const NpIntercepted *call, void *const *address, uint64_t size,
                    NpMemoryKind kind)
{
    ENTER(scope);
    int result = np_call_make(&call->call);
    if (scope.request && result == 0)
        np_memory_add(&(NpAllocation){*address, size, scope.device, kind});
    return result;
}

int np_op_allocate(const NpIntercepted *call, void *const *address, uint64_t size)
{
    return allocate(call, address, size, NP_MEMORY_PRIVATE);
}

int np_op_map(const NpIntercepted *call, void *address, uint64_t size)
{
    return allocate(call, &address, size, NP_MEMORY_MAPPED);
}

int np_op_export(const NpIntercepted *call, const void *address)
{
    ENTER(scope);
    int result = np_call_make(&call->call);
    if (result == 0 && !np_op_is_forked())
        np_memory_mark_exported(address);
    return result;
}

int np_op_release(const NpIntercepted *call, const void *address)
{
    ENTER(scope);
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
    ENTER(scope);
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
    return true; /* Or the range's end would not come here. */
}
