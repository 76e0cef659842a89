/*
 * MSPTI activities. A recording call copies an entry into the pool (recording.c), the feed turns
 * entries and device records into MSPTI's records (assembly.c), and those wait for the client's
 * buffers (delivery.c). Any thread. None of this may be called in a forked child, unless stated.
 */
#pragma once

#include <npuprof/compat/mspti_activity.h>
#include <stdatomic.h>

#define NP_KIND(name) (1u << MSPTI_ACTIVITY_KIND_##name)

/*
 * What every recording call reads, on a cache line of its own. Relaxed access is enough, since
 * these guard no other data.
 */
typedef struct {
    /* NP_KIND bits of what calls record now; none in a forked child. */
    _Alignas(64) _Atomic uint32_t kinds;
    atomic_bool uses_devices; /* Something has been asked of a device since the feed started. */
    atomic_bool congested;    /* The client is far behind, and not known to be stuck. */
} NpActivityGate;

extern NpActivityGate np_activity_gate;

static inline uint32_t np_activity_kinds(void)
{
    return atomic_load_explicit(&np_activity_gate.kinds, memory_order_relaxed);
}

/* Turns a valid kind on or off. False, with a message, when recording cannot start. */
bool np_activity_set_kind(msptiActivityKind kind, bool enabled);
bool np_activity_is_enabled(msptiActivityKind kind);

/*
 * Only what the interposers see is recorded without a subscriber. After unsubscribing, the client
 * is called only by its own flushes, until it subscribes, registers or enables a kind again.
 */
bool np_activity_set_subscribed(bool subscribed);

/* After unsubscribing: waits for a buffer callback that has begun, unless it is stuck. */
void np_activity_await_detached(void);

/* Turns a domain of marks on or off. False for a name that no domain can have. */
bool np_activity_set_domain(const char *name, bool enabled);

void np_activity_set_client(msptiBuffersCallbackRequestFunc request,
                            msptiBuffersCallbackCompleteFunc complete);

/* Delivers all that was recorded. False if it gave up on a callback that does not return. */
bool np_activity_flush(void);
void np_activity_set_flush_period(uint32_t milliseconds);

/* Says that the client is reading a buffer, and so is not stuck. Safe in a forked child. */
void np_activity_note_reading(void);

/* How many records have been lost. Safe in a forked child. */
uint64_t np_activity_lost(void);

/* The size of the record at `record`, which may be unaligned; 0 for an unknown kind. */
size_t np_activity_record_size(const void *record);

/* The calling thread's correlation. These four are safe in a forked child. */
uint64_t np_activity_new_correlation(void);
uint64_t np_activity_last_correlation(void);
bool np_activity_push_external(msptiExternalCorrelationKind kind, uint64_t id);
bool np_activity_pop_external(msptiExternalCorrelationKind kind, uint64_t *id);

/* Record what an interposer saw. Times are host ticks. */
void np_activity_record_memory(const msptiActivityMemory *record);
void np_activity_record_memset(const msptiActivityMemset *record);
void np_activity_record_memcpy(const msptiActivityMemcpy *record);

/* Times a collective on its stream. `function` is static. The end takes the begin's result. */
uint64_t np_activity_begin_hccl(const char *function, const char *group, uint64_t bytes,
                                void *stream);
void np_activity_end_hccl(uint64_t id, void *stream);
