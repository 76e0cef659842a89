/*
 * What an autotuner needs: the device time of a marked range, in memory, as often as it likes.
 * The first half is the timer. The second picks a block count for a simulated kernel with it.
 */
#include <inttypes.h>
#include <mspti.h>
#include <npuprof/sim/acl.h>
#include <npuprof/sim/mstx.h>
#include <stdio.h>

typedef struct {
    uint64_t start_ns, end_ns; /* The range's times on the device. Gaps between kernels count. */
    uint64_t busy_ns;          /* The sum over its kernels. */
    unsigned kernels;
    size_t dropped_before; /* The library's count is a total. */
} Timing;

/* Callbacks come one at a time and a flush waits for them, so this needs no lock. */
static Timing timing;

static void lend_buffer(uint8_t **buffer, size_t *size, size_t *max_records)
{
    static _Alignas(ACTIVITY_STRUCT_ALIGNMENT) uint8_t bytes[65536];
    *buffer = bytes;
    *size = sizeof bytes;
    *max_records = 0;
}

static void take_buffer(uint8_t *buffer, size_t size, size_t valid)
{
    (void)size;
    msptiActivity *record = NULL;
    while (msptiActivityGetNextRecord(buffer, valid, &record) == MSPTI_SUCCESS) {
        const msptiActivityKernel *kernel = (const msptiActivityKernel *)record;
        const msptiActivityMarker *mark = (const msptiActivityMarker *)record;
        if (record->kind == MSPTI_ACTIVITY_KIND_KERNEL) {
            timing.busy_ns += kernel->end - kernel->start;
            timing.kernels++;
        } else if (mark->sourceKind == MSPTI_ACTIVITY_SOURCE_KIND_DEVICE) {
            bool starts = mark->flag == MSPTI_ACTIVITY_FLAG_MARKER_START_WITH_DEVICE;
            *(starts ? &timing.start_ns : &timing.end_ns) = mark->timestamp;
        }
    }
}

static bool timer_open(msptiSubscriberHandle *subscriber)
{
    return !msptiActivityRegisterCallbacks(lend_buffer, take_buffer) &&
           !msptiSubscribe(subscriber, NULL, NULL) &&
           !msptiActivityEnable(MSPTI_ACTIVITY_KIND_MARKER);
}

/* Whether a kernel is recorded is decided at its launch, so work outside the range stays out. */
static uint64_t timer_begin(aclrtStream stream)
{
    timing = (Timing){0};
    msptiActivityGetNumDroppedRecords(&timing.dropped_before);
    msptiActivityEnable(MSPTI_ACTIVITY_KIND_KERNEL);
    return mstxRangeStartA("timed", stream);
}

/* False if anything is missing. */
static bool timer_end(uint64_t range, aclrtStream stream, Timing *result)
{
    size_t dropped;
    mstxRangeEnd(range);
    if (msptiActivityDisable(MSPTI_ACTIVITY_KIND_KERNEL) || aclrtSynchronizeStream(stream) ||
        msptiActivityFlushAll(0) || msptiActivityGetNumDroppedRecords(&dropped))
        return false;
    *result = timing;
    return dropped == timing.dropped_before && timing.start_ns && timing.end_ns;
}

enum {
    LAUNCHES = 10,
    TOTAL_CYCLES = 1 << 20,
    CYCLES_TO_START = 8000
};

static bool try_blocks(uint32_t blocks, aclrtStream stream, Timing *result)
{
    const npuprof_sim_kernel kernel = {"tuned", NPUPROF_SIM_VECTOR,
                                       TOTAL_CYCLES / blocks + CYCLES_TO_START};
    const npuprof_sim_op op = {"tuned", "Tuned", &kernel, blocks};
    bool failed = npuprof_sim_op_execute(&op, stream); /* Warms up. */
    uint64_t range = timer_begin(stream);
    for (int i = 0; i < LAUNCHES; i++)
        failed = failed || npuprof_sim_op_execute(&op, stream);
    return timer_end(range, stream, result) && !failed;
}

int main(void)
{
    msptiSubscriberHandle subscriber;
    aclrtStream stream;
    if (!timer_open(&subscriber) || aclrtSetDevice(0) || aclrtCreateStream(&stream)) {
        fputs("kernel-timer: cannot start\n", stderr);
        return 1;
    }
    uint64_t best_ns = UINT64_MAX;
    uint32_t best_blocks = 0;
    for (uint32_t blocks = 5; blocks <= 160; blocks *= 2) {
        Timing result;
        if (!try_blocks(blocks, stream, &result)) {
            fputs("kernel-timer: the measurement is incomplete\n", stderr);
            return 1;
        }
        printf("%3u blocks: %u kernels, busy for %" PRIu64 " of %" PRIu64 " ns\n", blocks,
               result.kernels, result.busy_ns, result.end_ns - result.start_ns);
        if (result.busy_ns < best_ns) {
            best_ns = result.busy_ns;
            best_blocks = blocks;
        }
    }
    printf("best on the simulator: %u blocks\n", best_blocks);
    return msptiUnsubscribe(subscriber) || aclrtDestroyStream(stream) || aclrtResetDevice(0);
}
