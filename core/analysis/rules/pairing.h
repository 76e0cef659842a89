/* Pairs the starts and ends of device tasks as they arrive: for files and live consumers alike. */
#pragma once

#include "analysis/rules/task-key.h"

/* One for each device, used by one thread at a time. Memory follows the tasks in flight. */
typedef struct NpPairing NpPairing;

typedef struct {
    NpTaskKey key;
    uint64_t ticks;
    uint64_t tag; /* The caller may store anything here. */
    bool is_end;
} NpEdge;

typedef enum {
    NP_PAIRING_WAITS,    /* Kept until its other edge comes. */
    NP_PAIRING_PAIRED,   /* `other` is its other edge. An end may come before its start. */
    NP_PAIRING_REPLACED, /* Kept in place of `other`, which will never be paired. */
    NP_PAIRING_FULL,     /* Not kept: at the limit, or out of memory. */
} NpPairingResult;

/* At most `limit` edges wait. NULL without memory: nothing here aborts or uses GLib. */
NpPairing *np_pairing_new(size_t limit);
void np_pairing_free(NpPairing *pairing);

NpPairingResult np_pairing_add(NpPairing *pairing, const NpEdge *edge, NpEdge *other);

/* Shows the edges that still wait, in no order. */
void np_pairing_visit(const NpPairing *pairing, void (*visit)(const NpEdge *edge, void *user),
                      void *user);

/* Hands over the edges that still wait, in no order, and forgets them. `visit` may be NULL. */
size_t np_pairing_drain(NpPairing *pairing, void (*visit)(const NpEdge *edge, void *user),
                        void *user);
