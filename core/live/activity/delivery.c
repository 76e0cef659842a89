#include "live/activity/delivery.h"

#include "base/fifo.h"
#include "base/guest.h"
#include "base/wait.h"
#include "live/activity/python.h"

#include <npuprof/bytes.h>
#include <sys/param.h>

#define CONGESTED_BYTES ((size_t)32 << 20)
#define MOST_BYTES ((size_t)64 << 20)
#define STALL_NS NP_NS_PER_S
#define ASK_AGAIN_NS (20 * NP_NS_PER_MS)
#define COPY_BYTES ((size_t)128 << 10) /* At most this much is copied under the lock. */
#define LARGEST_RECORD sizeof(msptiActivityCommunication)

typedef struct {
    uint8_t *bytes; /* NULL when we hold none. */
    size_t size;
    size_t used;
    size_t records;
    size_t records_left;
} Buffer;

NpActivityGate np_activity_gate;

/* The innermost lock. Places in the stream of records are counts of bytes. */
static pthread_mutex_t lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;
NP_STATIC_CONDITION(work);  /* Wakes the delivery's thread. */
NP_STATIC_CONDITION(moved); /* Wakes the threads that flush or wait for room. */

static struct {
    msptiBuffersCallbackRequestFunc request;
    msptiBuffersCallbackCompleteFunc complete;
    NpFifo backlog;
    Buffer buffer;
    uint64_t copied;    /* Bytes copied out of the backlog so far. */
    uint64_t delivered; /* Bytes in the buffers that the client has finished with. */
    bool busy;          /* A thread has the turn to call the client. */
    unsigned flushers;  /* How many threads are flushing. They go before the delivery's thread. */
    bool invited;       /* The turn is for a flush that the client asked for. */
    bool detached;
    bool stalled;
    int64_t ask_again_at;

    NpGather gather; /* NULL tells the thread to end. */
    bool thread_runs;
    bool flush_asked;
    int64_t period_ns;
    int64_t next_period_at;
} state;

/* Counts and hints only: they guard no other data. */
static atomic_bool progressed;
static _Atomic int64_t progressed_at;
static _Atomic uint64_t lost;

static _Thread_local bool in_callback;

size_t np_activity_record_size(const void *record)
{
    static const uint8_t sizes[MSPTI_ACTIVITY_KIND_COUNT] = {
        [MSPTI_ACTIVITY_KIND_MARKER] = sizeof(msptiActivityMarker),
        [MSPTI_ACTIVITY_KIND_KERNEL] = sizeof(msptiActivityKernel),
        [MSPTI_ACTIVITY_KIND_API] = sizeof(msptiActivityApi),
        [MSPTI_ACTIVITY_KIND_HCCL] = sizeof(msptiActivityHccl),
        [MSPTI_ACTIVITY_KIND_MEMORY] = sizeof(msptiActivityMemory),
        [MSPTI_ACTIVITY_KIND_MEMSET] = sizeof(msptiActivityMemset),
        [MSPTI_ACTIVITY_KIND_MEMCPY] = sizeof(msptiActivityMemcpy),
        [MSPTI_ACTIVITY_KIND_EXTERNAL_CORRELATION] = sizeof(msptiActivityExternalCorrelation),
        [MSPTI_ACTIVITY_KIND_COMMUNICATION] = sizeof(msptiActivityCommunication),
        [MSPTI_ACTIVITY_KIND_ACL_API] = sizeof(msptiActivityApi),
        [MSPTI_ACTIVITY_KIND_NODE_API] = sizeof(msptiActivityApi),
        [MSPTI_ACTIVITY_KIND_RUNTIME_API] = sizeof(msptiActivityApi),
    };
    uint32_t kind = npuprof_u32(record, 0);
    return kind < MSPTI_ACTIVITY_KIND_COUNT ? sizes[kind] : 0;
}

void np_delivery_lose(uint64_t count)
{
    lost += count;
}

uint64_t np_activity_lost(void)
{
    return lost;
}

void np_activity_note_reading(void)
{
    if (!atomic_load_explicit(&progressed, memory_order_relaxed))
        atomic_store_explicit(&progressed, true, memory_order_relaxed);
}

/* Waits a little. False if the client has shown no progress for `patience_ns` since `since`. */
static bool wait_for_client(int64_t since, int64_t patience_ns)
{
    int64_t now = np_now_ns();
    if (atomic_exchange(&progressed, false))
        progressed_at = now;
    int64_t latest = progressed_at;
    if (now - MAX(since, latest) >= patience_ns)
        return false;
    np_wait_until(&moved, &lock, now + patience_ns / 10);
    return true;
}

static void update_congestion(void)
{
    bool congested = state.backlog.size >= CONGESTED_BYTES && !state.stalled;
    if (congested == np_activity_gate.congested)
        return;
    np_activity_gate.congested = congested;
    pthread_cond_broadcast(&moved);
}

void np_delivery_wait_for_room(void)
{
    if (in_callback)
        return;
    NP_KEEP_ERRNO;
    pthread_mutex_lock(&lock);
    for (int64_t since = np_now_ns(); np_activity_gate.congested;) {
        if (!wait_for_client(since, STALL_NS)) {
            state.stalled = true;
            update_congestion();
        }
    }
    pthread_mutex_unlock(&lock);
}

void np_delivery_add(const char *records, size_t size)
{
    pthread_mutex_lock(&lock);
    if (!np_fifo_push(&state.backlog, records, size, MOST_BYTES)) {
        for (size_t i = 0, length; i < size; i += length) {
            length = np_activity_record_size(records + i);
            if (!np_fifo_push(&state.backlog, records + i, length, MOST_BYTES))
                lost++;
        }
    }
    update_congestion();
    if (!state.flushers)
        pthread_cond_signal(&work);
    pthread_mutex_unlock(&lock);
}

/* From here on, static functions need the lock. They let go of it around the client's code. */

static bool may_call_client(bool invited)
{
    return invited || (!state.detached && !np_python_has_ended());
}

static bool request_buffer(void)
{
    msptiBuffersCallbackRequestFunc request = state.request;
    if (!request)
        return false;
    Buffer buffer = {0};
    pthread_mutex_unlock(&lock);
    in_callback = true;
    request(&buffer.bytes, &buffer.size, &buffer.records_left);
    in_callback = false;
    pthread_mutex_lock(&lock);
    if (!buffer.records_left)
        buffer.records_left = SIZE_MAX;
    state.buffer = buffer;
    return buffer.bytes != NULL;
}

static void complete_buffer(void)
{
    if (!may_call_client(state.invited))
        return;
    msptiBuffersCallbackCompleteFunc complete = state.complete;
    Buffer buffer = state.buffer;
    state.buffer.bytes = NULL;
    pthread_mutex_unlock(&lock);
    in_callback = true;
    complete(buffer.bytes, buffer.size, buffer.used);
    in_callback = false;
    pthread_mutex_lock(&lock);
    state.delivered = state.copied;
}

static size_t first_record_size(const NpFifo *records)
{
    uint32_t kind;
    np_fifo_peek(records, &kind, sizeof kind);
    return np_activity_record_size(&kind);
}

static void drop_from_backlog(size_t size)
{
    np_fifo_drop(&state.backlog, size);
    state.copied += size;
    state.stalled = false;
    np_activity_note_reading();
    update_congestion();
}

/* Returns whether the buffer is full. */
static bool copy_records(void)
{
    Buffer *buffer = &state.buffer;
    uint8_t *place = buffer->bytes + buffer->used;
    size_t size = MIN(MIN(buffer->size - buffer->used, state.backlog.size),
                      MIN(buffer->records_left, COPY_BYTES / LARGEST_RECORD) * LARGEST_RECORD);
    np_fifo_peek(&state.backlog, place, size);
    size_t whole = 0, length = first_record_size(&state.backlog);
    while (buffer->records_left && whole + length <= size) {
        whole += length;
        buffer->records++;
        buffer->records_left--;
        if (whole + sizeof(uint32_t) <= size)
            length = np_activity_record_size(place + whole);
    }
    buffer->used += whole;
    drop_from_backlog(whole);
    /* With nothing waiting, the next record is taken to be like the last. */
    size_t next = state.backlog.size ? first_record_size(&state.backlog) : length;
    return !buffer->records_left || next > buffer->size - buffer->used;
}

/* Moves some of a backlog that is not empty. False if the client has no buffer for us. */
static bool deliver_some(void)
{
    if (!may_call_client(state.invited) || (!state.buffer.bytes && !request_buffer()))
        return false;
    if (state.buffer.size < sizeof(msptiActivityExternalCorrelation)) {
        complete_buffer(); /* A buffer too small for any record is the client's way to decline. */
        return false;
    }
    if (!state.buffer.used && first_record_size(&state.backlog) > state.buffer.size) {
        drop_from_backlog(first_record_size(&state.backlog));
        lost++;
    } else if (copy_records()) {
        complete_buffer();
    }
    return true;
}

static void begin_turn(bool invited)
{
    state.busy = true;
    state.invited = invited;
}

static void end_turn(void)
{
    state.busy = false;
    pthread_cond_broadcast(&moved);
}

static bool deliver_until(uint64_t target, int64_t patience_ns, bool invited)
{
    for (int64_t since = state.busy ? np_now_ns() : 0; state.busy && state.delivered < target;)
        if (!wait_for_client(since, patience_ns))
            return false;
    if (state.delivered >= target)
        return true;
    begin_turn(invited);
    while (state.copied < target && deliver_some())
        ;
    if (state.buffer.bytes)
        complete_buffer();
    end_turn();
    return true;
}

static bool flush(NpGather gather, int64_t patience_ns, bool invited)
{
    state.flushers++;
    pthread_mutex_unlock(&lock);
    gather();
    pthread_mutex_lock(&lock);
    bool done = deliver_until(state.copied + state.backlog.size, patience_ns, invited);
    if (!--state.flushers && (state.backlog.size || state.flush_asked))
        pthread_cond_signal(&work);
    return done;
}

bool np_delivery_flush(NpGather gather, int64_t patience_ns, bool invited)
{
    bool done = true;
    pthread_mutex_lock(&lock);
    if (in_callback)
        state.flush_asked = true;
    else
        done = flush(gather, patience_ns, invited);
    pthread_mutex_unlock(&lock);
    return done;
}

uint64_t np_delivery_count_waiting(void)
{
    pthread_mutex_lock(&lock);
    uint64_t count = state.buffer.bytes ? state.buffer.records : 0;
    for (NpFifo rest = state.backlog; state.request && rest.size; count++) {
        size_t size = first_record_size(&rest);
        if (size == rest.size)
            rest.size = 0; /* Dropping the last one would free the memory that the copy shares. */
        else
            np_fifo_drop(&rest, size);
    }
    pthread_mutex_unlock(&lock);
    return count;
}

void np_delivery_detach(bool detached)
{
    pthread_mutex_lock(&lock);
    state.detached = detached;
    pthread_cond_signal(&work);
    pthread_mutex_unlock(&lock);
}

void np_activity_await_detached(void)
{
    pthread_mutex_lock(&lock);
    for (int64_t since = np_now_ns(); !in_callback && state.detached && state.busy &&
                                      !state.invited && wait_for_client(since, STALL_NS);)
        continue;
    pthread_mutex_unlock(&lock);
}

/* One turn of the delivery thread's loop. */
static void serve(void)
{
    int64_t now = np_now_ns();
    int64_t flush_at = state.flush_asked ? now : state.period_ns ? state.next_period_at : INT64_MAX;
    bool has_turn =
        state.backlog.size && state.request && !state.flushers && may_call_client(false);
    int64_t deliver_at = has_turn ? state.ask_again_at : INT64_MAX;
    if (now >= flush_at) {
        bool invited = state.flush_asked;
        state.flush_asked = false;
        flush(state.gather, STALL_NS, invited);
        state.next_period_at = np_now_ns() + state.period_ns;
    } else if (now >= deliver_at) {
        begin_turn(false);
        if (!deliver_some())
            state.ask_again_at = np_now_ns() + ASK_AGAIN_NS;
        end_turn();
    } else {
        np_wait_until(&work, &lock, MIN(flush_at, deliver_at));
    }
}

static void *run_delivery(void *unused)
{
    pthread_mutex_lock(&lock);
    while (state.gather)
        serve();
    state.thread_runs = false;
    pthread_mutex_unlock(&lock);
    return unused;
}

bool np_delivery_start(NpGather gather)
{
    pthread_mutex_lock(&lock);
    pthread_t thread;
    if (!state.thread_runs && np_thread_start(&thread, "npuprof-client", run_delivery, NULL)) {
        pthread_detach(thread);
        state.thread_runs = true;
    }
    bool started = state.thread_runs;
    state.gather = started ? gather : NULL;
    pthread_mutex_unlock(&lock);
    return started;
}

void np_delivery_stop(void)
{
    pthread_mutex_lock(&lock);
    state.gather = NULL;
    pthread_cond_signal(&work);
    pthread_mutex_unlock(&lock);
}

void np_delivery_set_client(msptiBuffersCallbackRequestFunc request,
                            msptiBuffersCallbackCompleteFunc complete)
{
    pthread_mutex_lock(&lock);
    state.request = request;
    state.complete = complete;
    state.detached = false;
    state.ask_again_at = 0;
    pthread_cond_signal(&work);
    pthread_mutex_unlock(&lock);
}

void np_activity_set_flush_period(uint32_t milliseconds)
{
    pthread_mutex_lock(&lock);
    state.period_ns = milliseconds * NP_NS_PER_MS;
    state.next_period_at = np_now_ns() + state.period_ns;
    pthread_cond_signal(&work);
    pthread_mutex_unlock(&lock);
}

void np_delivery_reset_after_fork(void)
{
    pthread_mutex_init(&lock, NULL);
    np_condition_init(&work);
    np_condition_init(&moved);
    state.backlog.size = 0;
    state.buffer.bytes = NULL;
    state.delivered = state.copied;
    state.busy = state.thread_runs = false;
    state.flushers = 0;
    np_activity_gate.congested = false;
    lost = 0;
}
