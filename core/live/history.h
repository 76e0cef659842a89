/*
 * What each host thread has recently reported, by time. Reports carry no ids that link them: a
 * launch belongs to the call that spans it, whichever was reported first. One thread at a time.
 */
#pragma once

#include "base/map.h"

/* Each comment names the member of the union below. */
typedef enum {
    NP_PAST_MODEL,       /* model: a call that loads or runs one */
    NP_PAST_NODE,        /* node: a call that launches an operator or a collective */
    NP_PAST_MASTER_CALL, /* A communication call for its collective's main stream, */
    NP_PAST_SLAVE_CALL,  /* or for another. */
    NP_PAST_LAUNCH,      /* launch */
    NP_PAST_OPERATOR,    /* op: the description of a node's operator */
    NP_PAST_COLLECTIVE,  /* collective: the same of its collective */
} NpPastKind;

/* Names are hashes. */
typedef struct {
    uint64_t begin; /* Host ticks. What is no call has the same `end`. */
    uint64_t end;   /* MSPROF_EVENT_FLAG for one of the two events that make up a call. */
    uint32_t thread;
    uint8_t kind;   /* NpPastKind */
    bool lasting;   /* Of a graph: it is never forgotten for its age. */
    bool is_nested; /* The history sets it where an earlier one may span its beginning. */
    union {
        struct {
            uint64_t id;
            uint32_t call_type;
        } model;
        struct {
            uint64_t name;
            uint64_t correlation;
            uint64_t start_tick, end_tick; /* Of its collective on the device so far, or 0. */
        } node;
        struct {
            uint32_t stream, task;
        } launch;
        struct {
            uint64_t name, type;
            uint32_t block_dim;
        } op;
        struct {
            uint64_t count, algorithm, group;
            uint32_t data_type;
        } collective;
    };
} NpPastReport;

typedef struct {
    NpPastReport *reports; /* By `begin`. */
    size_t count;
    size_t capacity;
} NpThreadHistory;

typedef struct {
    NpMap threads;  /* NpThreadHistory, by kind and thread. */
    size_t passing; /* How many reports are not lasting, and how many are. */
    size_t lasting;
} NpHistory;

// clang-format off
#define NP_HISTORY {.threads = NP_MAP(NpThreadHistory, 1 << 20)}
// clang-format on

/* False when there is no room. */
bool np_history_add(NpHistory *history, const NpPastReport *report);

/* Results are valid until the next addition, or NULL. */

/* The innermost that spans `time`. */
NpPastReport *np_history_around(const NpHistory *history, uint32_t thread, NpPastKind kind,
                                uint64_t time);

/* The first, or the last, that begins within `span` on its thread. */
NpPastReport *np_history_first_in(const NpHistory *history, NpPastKind kind,
                                  const NpPastReport *span);
NpPastReport *np_history_last_in(const NpHistory *history, NpPastKind kind,
                                 const NpPastReport *span);

/* Whether a node call begins after `time`, so that the thread has moved on. */
bool np_history_is_past(const NpHistory *history, uint32_t thread, uint64_t time);

void np_history_clear(NpHistory *history);
