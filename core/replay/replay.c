#include "replay/replay.h"

#include "base/error.h"
#include "base/log.h"
#include "bus/bus.h"
#include "driver/driver.h"
#include "ownership/session.h"
#include "replay/memory.h"
#include "replay/store.h"

#include <math.h>
#include <stdatomic.h>

#define MIB (UINT64_C(1) << 20)
#define SAMPLING_WARM_UP 20

typedef struct {
    const NpReplayWork *work;
    const NpOpRequest *request;
    const NpPlan *plan;
    uint32_t device;

    NpConsumer *consumer;
    atomic_bool dropped; /* Set by the pump, and read once the pass's channels have stopped. */
    NpBusClient bus;
    NpSavedMemory *memory; /* What each pass starts from. */
    char *scratch;         /* Two halves on the device, or NULL. */
    uint64_t scratch_half;
    bool once; /* The call is the program's own, which has launched the AI CPU half already. */
    bool collective; /* Peers count on a run in every pass. */
    bool launched;   /* The kernel was launched in the pass that ran last. */
    int result;      /* The result of that launch. */
} Replay;

static Replay replay_of(const NpReplayWork *work)
{
    return (Replay){.work = work,
                    .request = work->setup->request,
                    .plan = &work->setup->plan,
                    .device = work->setup->device.facts.id};
}

static void record_missing(const NpReplayWork *work, const char *label, const char *reason)
{
    for (size_t i = 0; i < work->launch_count; i++)
        if (work->launches[i])
            np_replay_record_missing(work->launches[i]->dump, label, reason);
}

static void miss_passes(const NpReplayWork *work, uint32_t first, uint32_t end, const char *reason)
{
    for (uint32_t i = first; i < end; i++) {
        g_autofree char *label = np_pass_label(&work->setup->plan.passes[i]);
        record_missing(work, label, reason);
    }
}

void np_replay_abandon(const NpReplayWork *work, const char *reason)
{
    miss_passes(work, 0, work->setup->plan.count, reason);
}

static void note_drop(void *data, G_GNUC_UNUSED const NpEntry *header,
                      G_GNUC_UNUSED const void *payload)
{
    atomic_store(&((Replay *)data)->dropped, true);
}

static void note_refusal(NpBusClient *client, const char *sentence)
{
    const Replay *replay = (Replay *)((char *)client - offsetof(Replay, bus));
    record_missing(replay->work, "the start of a module", sentence);
}

static gboolean begin_listening(Replay *replay, GError **error)
{
    replay->bus.refused = note_refusal;
    replay->consumer = np_consumer_new(note_drop, replay, error);
    if (replay->consumer)
        np_bus_start(&replay->bus, NP_DEVICE_SET(replay->device), replay->plan->switch_bits);
    return replay->consumer != NULL;
}

static void end_listening(Replay *replay)
{
    np_bus_stop(&replay->bus, NP_DEVICE_SET(replay->device), NP_ALL_BITS);
    g_clear_pointer(&replay->consumer, np_consumer_free);
}

static gboolean make_scratch(Replay *replay, uint64_t half, GError **error)
{
    replay->scratch_half = half;
    replay->scratch = np_rt_allocate(2 * half, error);
    return replay->scratch != NULL;
}

static gboolean copy_scratch(const Replay *replay, GError **error)
{
    return !replay->scratch || np_rt_copy(replay->scratch + replay->scratch_half, replay->scratch,
                                          replay->scratch_half, replay->work->stream, error);
}

static void prepare_l2_clearing(Replay *replay)
{
    g_autoptr(GError) error = NULL;
    double mib = np_operator_chip_constant(replay->work->setup->chip, "l2_mib");
    if (!replay->request->clear_l2)
        return;
    if (isnan(mib))
        np_log("the L2 cache is not cleared: its size on this part is unknown, since the chip's "
               "manifest has no [operator] l2_mib");
    else if (!make_scratch(replay, (uint64_t)mib * MIB, &error))
        record_missing(replay->work, "the clearing of the cache", error->message);
}

static gboolean wait_for_work(const Replay *replay, GError **error)
{
    const NpReplayWork *work = replay->work;
    if (np_rt_wait(work->stream, replay->request->wait_ms, error) &&
        (!work->aicpu_half ||
         np_aicpu_half_wait(work->aicpu_half, replay->request->wait_ms, error)))
        return TRUE;
    /* Where the ranks could not vote, this is all that shows of a peer that ran only once. */
    if (replay->collective)
        g_prefix_error(error, "the ranks may be out of step: ");
    return FALSE;
}

static gboolean launch(Replay *replay, GError **error)
{
    const NpReplayWork *work = replay->work;
    if (work->aicpu_half && !replay->once &&
        !np_aicpu_half_launch(work->aicpu_half, work->communicator, work->stream, error))
        return FALSE;
    replay->launched = true;
    replay->result = np_call_make(&work->call);
    if (replay->collective && replay->result == 0)
        work->launches[0]->replays++;
    return np_rt_check(replay->result, "the launch", error);
}

static gboolean store(const Replay *replay, const NpRecording *recording, const npuprof_pass *pass,
                      GError **error)
{
    const NpReplayWork *work = replay->work;
    if (replay->request->mode != NP_REPLAY_RANGE)
        return np_store_pass(recording, pass, work->launches[0]->dump, error);
    g_autofree const char **dumps = g_new0(const char *, work->launch_count);
    for (size_t i = 0; i < work->launch_count; i++)
        dumps[i] = work->launches[i] ? work->launches[i]->dump : NULL;
    return np_store_range_pass(recording, pass, work->setup->chip, dumps, work->launch_count,
                               error);
}

static void set_clocks(const NpReplayWork *work, uint32_t mhz)
{
    for (size_t i = 0; i < work->launch_count; i++)
        if (work->launches[i])
            np_selected_launch_set_clock(work->launches[i], mhz);
}

static gboolean record_pass(Replay *replay, const npuprof_pass *pass, GError **error)
{
    const NpReplayWork *work = replay->work;
    const NpRecordingOptions options = {
        .consumer = replay->consumer,
        .device = &work->setup->device,
        .settings = work->setup->settings,
        .pass = pass,
        .dump = pass->kind < NPUPROF_PASS_L2 ? work->launches[0]->dump : NULL,
        .split_bytes = replay->request->split_mib * MIB};
    atomic_store(&replay->dropped, false);
    g_autoptr(NpRecording) recording = np_recording_start(&options, error);
    if (!recording)
        return FALSE;

    gboolean sound = launch(replay, error);
    /* Now, before an idle device lowers its clock. */
    uint32_t mhz = pass->task_log ? np_driver_current_mhz(replay->device) : 0;
    sound = sound && wait_for_work(replay, error);
    sound &= np_recording_stop(recording, sound ? error : NULL);
    if (sound && replay->dropped)
        sound = np_fail(error, NP_ERROR_FAILED, "its data came faster than the disk took it");
    sound = sound && store(replay, recording, pass, error);
    if (sound)
        set_clocks(work, mhz);
    else
        np_recording_discard(recording);
    return sound;
}

static void run_pass(Replay *replay, uint32_t index)
{
    g_autoptr(GError) error = NULL;
    npuprof_pass pass = replay->plan->passes[index];
    pass.aicpu = pass.task_log && replay->work->aicpu_half;
    replay->launched = false;
    if (!record_pass(replay, &pass, &error))
        miss_passes(replay->work, index, index + 1, error->message);
}

/*
 * Between two runs on the stream, where the program itself may write a kernel's operands, so that
 * no peer does. After a pass that timed out, an AI CPU half may still be at work on them.
 * The cache is cleared last, or it would hold the memory that was put back.
 */
static gboolean reset_device(const Replay *replay, GError **error)
{
    const NpReplayWork *work = replay->work;
    return (!work->aicpu_half || wait_for_work(replay, error)) &&
           np_saved_memory_restore(replay->memory, work->stream, error) &&
           copy_scratch(replay, error) && wait_for_work(replay, error);
}

static void run_all_passes(Replay *replay)
{
    g_autoptr(GError) error = NULL;
    uint32_t index = 0;
    np_session_note_replay();
    if (begin_listening(replay, &error)) {
        for (; index < replay->plan->count && reset_device(replay, &error); index++) {
            run_pass(replay, index);
            /* The peers of a collective kernel run it whether or not our channels started. */
            if (replay->collective && !replay->launched)
                launch(replay, NULL);
        }
        end_listening(replay);
    }
    if (error)
        miss_passes(replay->work, index, replay->plan->count, error->message);
}

/* What goes wrong here shows again in the first pass. */
static void warm_up(Replay *replay)
{
    bool sampling = np_metrics_have(replay->request->metrics, NP_METRIC_PC_SAMPLING);
    uint64_t wanted = replay->request->warm_up + (sampling ? SAMPLING_WARM_UP : 0);
    uint64_t runs = 0;
    while (runs < wanted && launch(replay, NULL))
        runs++;
    if (runs)
        np_rt_wait(replay->work->stream, runs * replay->request->wait_ms, NULL);
}

/* Frees the snapshot, and returns whether the stream is idle. */
static bool put_memory_back(const Replay *replay, NpSavedMemory *memory)
{
    g_autoptr(GError) error = NULL;
    const NpReplayWork *work = replay->work;
    if (work->aicpu_half)
        wait_for_work(replay, NULL);
    if (!np_saved_memory_restore(memory, work->stream, &error)) {
        np_log("device memory is not as the program left it, so its results may be wrong: %s",
               error->message);
        record_missing(work, "the restoring of memory", error->message);
    }
    /* If this wait fails, the copies still come before the program's next work on the stream. */
    bool idle = wait_for_work(replay, NULL);
    np_saved_memory_free(memory, idle);
    if (idle)
        np_rt_free(replay->scratch);
    return idle;
}

/* The kernel may run only once, so copies raise the clock in its place. */
static gboolean warm_up_by_copying(Replay *replay, GError **error)
{
    const NpReplayWork *work = replay->work;
    if (replay->request->warm_up && make_scratch(replay, MIB, NULL))
        for (uint64_t i = 0; i < replay->request->warm_up; i++)
            copy_scratch(replay, NULL);
    /* An AI CPU half that is waiting for this launch would keep the device busy for good. */
    if (!(work->aicpu_half ? np_rt_wait : np_rt_wait_for_device)(work->stream,
                                                                 replay->request->wait_ms, error))
        return FALSE;
    np_rt_free(replay->scratch);
    return TRUE;
}

static int run_once(const NpReplayWork *planned, const NpCall *own, uint32_t index)
{
    g_autoptr(GError) error = NULL;
    NpReplayWork work = *planned;
    work.call = *own;
    Replay replay = replay_of(&work);
    replay.once = true;
    if (index < replay.plan->count && warm_up_by_copying(&replay, &error) &&
        begin_listening(&replay, &error)) {
        run_pass(&replay, index);
        end_listening(&replay);
    }
    if (error)
        miss_passes(&work, index, index + 1, error->message);
    return replay.launched ? replay.result : np_call_make(own);
}

int np_replay_this_run(const NpReplayWork *work, const NpCall *own)
{
    return run_once(work, own, (uint32_t)work->setup->request->run);
}

/* The last pass is the one with the kernel's duration. */
static int run_as_last_pass(const NpReplayWork *work, const NpCall *own, const char *cause)
{
    uint32_t last = work->setup->plan.count - 1;
    g_autofree char *reason =
        g_strconcat("the kernel ran once, and needs --replay-mode=application: ", cause, NULL);
    miss_passes(work, 0, last, reason);
    if (last == 0)
        np_log("a kernel ran once, with no warm-up: %s", cause);
    return run_once(work, own, last);
}

static int run_unprofiled(const NpReplayWork *work, const NpCall *own, const GError *cause)
{
    g_autofree char *reason = g_strconcat(
        "device memory cannot be saved, which --replay-mode=application does not need: ",
        cause->message, NULL);
    np_replay_abandon(work, reason);
    return np_call_make(own);
}

int np_replay(const NpReplayWork *work, const NpCall *own)
{
    g_autoptr(GError) error = NULL;
    Replay replay = replay_of(work);
    uint64_t wait_ms = replay.request->wait_ms;
    if (!np_rt_wait_for_device(work->stream, wait_ms, &error))
        return run_unprofiled(work, own, error);
    g_autofree NpAllocations *saved =
        np_operands_of_local_kernels(replay.device, work->arguments, &error);
    if (!saved)
        return run_as_last_pass(work, own, error->message);
    replay.memory = np_saved_memory_take(saved, work->stream, wait_ms, &error);
    if (!replay.memory)
        return run_unprofiled(work, own, error);
    prepare_l2_clearing(&replay);
    warm_up(&replay);
    run_all_passes(&replay);
    put_memory_back(&replay, replay.memory);
    return np_call_make(own);
}

/* Not the whole device is awaited, since an AI CPU half is waiting for this launch. */
static NpAllocations *find_operands(const Replay *replay, GError **error)
{
    const NpReplayWork *work = replay->work;
    return np_rt_wait(work->stream, replay->request->wait_ms, error)
               ? np_operands_of_collective(replay->device, work->arguments, error)
               : NULL;
}

/*
 * The program gets back what its own launch left, whatever becomes of the passes. Other streams
 * end first, since their data may share an allocation with an operand.
 */
static int launch_and_replay(Replay *replay, const NpCall *own, NpSavedMemory *results)
{
    g_autoptr(GError) error = NULL;
    const NpReplayWork *work = replay->work;
    int result = np_call_make(own);
    bool idle;
    if (np_rt_check(result, "the launch", &error) &&
        np_rt_wait_for_device(work->stream, replay->request->wait_ms, &error) &&
        wait_for_work(replay, &error) && np_saved_memory_renew(results, work->stream, &error)) {
        prepare_l2_clearing(replay);
        run_all_passes(replay);
        idle = put_memory_back(replay, results);
    } else {
        np_replay_abandon(work, error->message);
        idle = np_rt_wait(work->stream, replay->request->wait_ms, NULL);
        np_saved_memory_free(results, idle);
    }
    np_saved_memory_free(replay->memory, idle);
    return result;
}

int np_replay_collective(const NpReplayWork *work, const NpCall *own)
{
    g_autoptr(GError) error = NULL;
    Replay replay = replay_of(work);
    replay.collective = true;
    uint64_t wait_ms = replay.request->wait_ms;
    g_autofree NpAllocations *operands = find_operands(&replay, &error);
    if (operands)
        replay.memory = np_saved_memory_take(operands, work->stream, wait_ms, &error);
    NpSavedMemory *results =
        replay.memory ? np_saved_memory_take(operands, work->stream, wait_ms, &error) : NULL;
    if (np_ranks_agree(replay.request->folder, &work->shared, results, wait_ms, &error))
        return launch_and_replay(&replay, own, results);
    np_saved_memory_free(results, true);
    np_saved_memory_free(replay.memory, true);
    return run_as_last_pass(work, own, error->message);
}
