/* What a launched task is, by its track and by the calls and records around that. One thread. */
#pragma once

#include "analysis/host/calls.h"

/* A launch whose calls may hold records that are yet to be read. */
struct NpPendingLaunch {
    NpHostLaunch *launch;
    const NpHostThread *thread;
    uint64_t open_until_ticks; /* When the last call ends that may describe it. */
    uint32_t op_type;          /* As in NpTaskType. */
    /* It holds a reference to each of these. They may be NULL. */
    NpScope *node;
    NpScope *communication;
    NpScope *copy;       /* For a copy, the scope of its innermost call. */
    NpScope *annotation; /* See host/annotations.h. */
};

typedef struct {
    NpHostInput *input;
    NpOpenCalls *calls;
    bool has_descriptions; /* The capture describes some of its operators. */
    uint64_t annotations_used;

    NpRowSet types;
    uint32_t last_type; /* The row that was used last. */
    GByteArray *name_traits;
    NpName states[2]; /* Indexed by is_static. */
    NpName flags[2];
    NpName task_types[MSPROF_GE_TASK_TYPE_INVALID + 1];
} NpDescriber;

NpDescriber np_describer(NpHostInput *input, NpOpenCalls *calls);
void np_describer_clear(NpDescriber *describer);

/* Fills `pending` and `launch` from the track and the open calls. False if the track is a flip. */
bool np_describer_begin(NpDescriber *describer, const NpTrackRecord *record, bool is_static,
                        NpCallNest nest, NpPendingLaunch *pending, NpHostLaunch *launch);

/* Completes the launch, once the records of its calls are read, and lets go of their scopes. */
void np_describer_finish(NpDescriber *describer, NpPendingLaunch *pending);
