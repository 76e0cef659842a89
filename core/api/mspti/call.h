/* One interposed call: its correlation id, its callbacks and its activity record. */
#pragma once

#include "driver/real.h"

#include <npuprof/compat/mspti.h>

#define ACL_LIBRARY "libascendcl.so"
#define HCCL_LIBRARY "libhccl.so"

/* HCCL's HcclSendRecvItem. */
typedef struct {
    int32_t direction;
    void *buffer;
    uint64_t count;
    int32_t type;
    uint32_t peer;
} BatchItem;

/* What a collective moves. The members that do not apply are zero. */
typedef struct {
    uint64_t count;
    int32_t type;
    bool per_rank;
    const uint64_t *send_counts; /* A count of elements of `type` for each rank. */
    const uint64_t *receive_counts;
    int32_t receive_type;
    const BatchItem *items;
    uint32_t item_count;
} Traffic;

typedef struct {
    /* The next five come from the function's entry in interposers.c. */
    NpReal *real;
    msptiCallbackDomain domain;
    msptiCallbackId id;
    const void *parameters;
    bool correlated;        /* The call takes a new correlation id. */
    msptiActivityKind kind; /* The kind of its activity record, if it makes one. */
    void *kernel;
    void *stream;
    bool asynchronous;
    void **allocated;
    void *released;
    uint64_t bytes;
    int32_t value; /* The value that a memset writes, or the direction of a copy. */
    void *group;
    Traffic traffic;
} Call;

/* The state that call_begin saves for call_end. */
typedef struct {
    msptiCallbackData data;
    uint64_t client_word;
    bool recorded;
    uint64_t start;
    uint64_t released_bytes;
    uint64_t range;
    char kernel_name[256];
} CallState;

/* Call these before and after the real function. Both keep errno. */
void call_begin(const Call *call, CallState *state);
void call_end(const Call *call, CallState *state, int result);

/* The error code for an interposer to return when the real library lacks its function. */
int call_fail(const NpReal *real, msptiCallbackDomain domain);
