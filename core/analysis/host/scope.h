/* The records that lie inside one call, gathered until the launches in it are described. */
#pragma once

#include "analysis/host/batch.h"
#include "capture/layouts.h"

typedef struct {
    NpOperatorInfo info;
    GByteArray *tensors; /* MsrofTensorData */
    uint64_t tensor_ticks;
} NpScopeOperator;

/* One call's copy, which several launches may share out. */
typedef struct {
    uint64_t bytes;
    uint64_t bytes_per_task;
    uint64_t shared_out;
    uint16_t direction;
} NpScopeCopy;

/* Values that are found by a context and a time. */
typedef struct {
    NpLinks *links; /* Indexes into `values`, all with the owner 0. NULL while there are none. */
    GArray *values;
    bool is_sorted;
} NpTimedValues;

typedef struct NpScope {
    struct NpScope *next_spare;
    unsigned references;
    const NpFunction *function;
    NpName item;

    GArray *operators; /* NpScopeOperator. Those beyond `operator_count` are spare. */
    guint operator_count;
    /* From a name to its operator's index plus one. It is made once there are many. */
    GHashTable *operators_by_name;
    guint last_with_tensors; /* The number of an operator, plus one. */
    NpTimedValues contexts;  /* The name of a subtask's operator. */
    NpTimedValues transfers; /* NpTransferInfo */
    NpTimedValues copies;    /* NpScopeCopy */
    NpCollectiveDetails collective;
    /* In an annotation's scope: how many records count as unmatched until it is used. */
    guint unmatched_records;
} NpScope;

/* Scopes are recycled through a list of spare ones, which starts as NULL. One thread. */
NpScope *np_scope_new(NpScope **spare, const NpFunction *function, NpName item);
void np_scope_release(NpScope **spare, NpScope *scope);
void np_scopes_free(NpScope *spare);

static inline NpScope *np_scope_hold(NpScope *scope)
{
    if (scope)
        scope->references++;
    return scope;
}

/* The operator of that name, or NULL. */
NpScopeOperator *np_scope_find_operator(const NpScope *scope, NpName name);

/* The first operator that has its basic info, else the first of all; or NULL. */
NpScopeOperator *np_scope_first_operator(const NpScope *scope);

void np_scope_add_basic_info(NpScope *scope, NpHostInput *input, const NpBasicInfoRecord *record,
                             bool is_static);
void np_scope_add_attributes(NpScope *scope, NpHostInput *input, const NpAttributesRecord *record);
void np_scope_add_tensors(NpScope *scope, NpHostInput *input, const NpTensorsRecord *record);
void np_scope_add_contexts(NpScope *scope, NpHostInput *input, const NpContextsRecord *record);
void np_scope_add_copy(NpScope *scope, const NpHostInput *input, const NpCopyRecord *record);
void np_scope_add_transfer(NpScope *scope, NpHostInput *input, const NpTransferRecord *record);
void np_scope_add_collective(NpScope *scope, NpHostInput *input, const NpCollectiveRecord *record);

/*
 * Walks the contexts in order, from a `place` of 0. Returns the value of each that is nearest to
 * the time, and NULL after the last.
 */
void *np_timed_values_next(NpTimedValues *values, int64_t time_ns, guint *place, uint32_t *context);

static inline guint np_timed_values_count(const NpTimedValues *values)
{
    return values->links ? values->links->len : 0;
}
