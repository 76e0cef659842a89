/*
 * What tells one task from another, on the host and on the device. Like all of this folder, it is
 * for files and live consumers alike, so it needs no GLib and never aborts.
 */
#pragma once

#include <npuprof/decoder.h>

#define NP_NONE UINT32_MAX /* No index, context, model or count. */

typedef struct {
    uint32_t stream; /* NPUPROF_NO_STREAM where task ids are unique on the device. */
    uint32_t task;
    uint32_t context; /* NP_NONE for a whole task. */
} NpTaskKey;

/* The key of a whole task, from the ids in a record of the host. `traits` may be NULL. */
static inline NpTaskKey np_task_key(const npuprof_traits *traits, uint32_t stream, uint32_t task)
{
    if (traits && traits->device_wide_task_ids)
        return (NpTaskKey){NPUPROF_NO_STREAM, task, NP_NONE};
    /* The bits above count flips, and not every release fills them. */
    unsigned bits = traits && traits->task_id_bits ? traits->task_id_bits : 16;
    return (NpTaskKey){stream, task & UINT32_MAX >> (32 - bits), NP_NONE};
}

/* False on a chip whose task ids are unique on the device. */
static inline bool np_task_key_has_stream(NpTaskKey key)
{
    return key.stream != NPUPROF_NO_STREAM;
}

/*
 * How many counter records a mixed kernel gives from its second kind of core, where it has
 * `mix_blocks` blocks.
 */
static inline uint32_t np_follower_records(const npuprof_traits *traits, uint32_t mix_blocks)
{
    if (!traits->two_core_kinds)
        return 0;
    return traits->follower_from_blocks ? mix_blocks : mix_blocks > 0;
}

static inline bool np_task_keys_equal(NpTaskKey a, NpTaskKey b)
{
    return a.task == b.task && a.stream == b.stream && a.context == b.context;
}

/*
 * A flip: a stream's task ids begin anew, because they wrap or the stream is reused. A batch is
 * what lies between two flips of a stream.
 */
typedef struct {
    int64_t time_ns;
    uint32_t stream;
    uint32_t task;
    bool destroys; /* The stream ended. Otherwise its ids wrapped. */
} NpFlip;

/*
 * Whether a task belongs to the batch after the flip. The runtime may issue the first few ids of a
 * new round before it issues the flip, which shows as a fall from `previous_task`, the stream's
 * task before this one in its batch, or NP_NONE.
 */
static inline bool np_is_after_flip(const NpFlip *flip, uint32_t previous_task, uint32_t task,
                                    int64_t time_ns)
{
    const int64_t flip_delay_ns = 10000000;
    if (time_ns > flip->time_ns)
        return true;
    return !flip->destroys && task < flip->task && previous_task != NP_NONE &&
           previous_task >= flip->task &&
           (previous_task - task > UINT16_MAX / 2 || flip->time_ns - time_ns < flip_delay_ns);
}
