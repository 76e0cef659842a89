/*
 * What each host thread has recently reported, by time. Reports carry no ids that link them: a
 * launch belongs to the call that spans it, whichever was reported first. One thread at a time.
 */
#pragma once

#include "base/map.h"

/* The kinds of report. A comment's first word names the member of NpPastReport's union, if any. */
typedef enum {
    NP_PAST_MODEL,       /* model: a call that loads or runs one */
    NP_PAST_NODE,        /* node: a call that launches an operator or a collective */
    NP_PAST_MASTER_CALL, /* A communication call on its collective's main stream. */
    NP_PAST_SLAVE_CALL,  /* A communication call on another stream. */
    NP_PAST_LAUNCH,      /* launch: the launch of one task */
    NP_PAST_OPERATOR,    /* op: the description of a node's operator */
    NP_PAST_COLLECTIVE,  /* collective: the description of a node's collective */
} NpPastKind;

/* One report of a host thread. Its names are hashes. */
typedef struct {
    uint64_t begin; /* Host ticks. For a report that is not a call, `end` is the same. */
    uint64_t end;   /* MSPROF_EVENT_FLAG for one of the two events that make up a call. */
    uint32_t thread;
    uint8_t kind;   /* NpPastKind */
    bool lasting;   /* It is part of a graph, so it is never dropped for its age. */
    bool is_nested; /* Set by the history where an earlier report may span this one's beginning. */
    union {
        struct {
            uint64_t id;
            uint32_t call_type;
        } model;
        struct {
            uint64_t name;
            uint64_t correlation;
            /* The span of its collective on the device so far, or 0. */
            uint64_t start_tick, end_tick;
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
    NpPastReport *reports; /* Sorted by `begin`. */
    size_t count;
    size_t capacity;
} NpThreadHistory;

typedef struct {
    NpMap threads;  /* NpThreadHistory, by kind and thread. */
    size_t passing; /* How many reports can age out. `lasting` counts the others. */
    size_t lasting;
} NpHistory;

// clang-format off
#define NP_HISTORY {.threads = NP_MAP(NpThreadHistory, 1 << 20)}
// clang-format on

/* Adds a copy of the report. False when there is no room. */
bool np_history_add(NpHistory *history, const NpPastReport *report);

/* The look-ups below return NULL, or a report that is valid until the next addition. */

/* The thread's innermost report of that kind that spans `time`. */
NpPastReport *np_history_around(const NpHistory *history, uint32_t thread, NpPastKind kind,
                                uint64_t time);

/* The first, or the last, report of that kind that begins within `span`, on the same thread. */
NpPastReport *np_history_first_in(const NpHistory *history, NpPastKind kind,
                                  const NpPastReport *span);
NpPastReport *np_history_last_in(const NpHistory *history, NpPastKind kind,
                                 const NpPastReport *span);

/* Whether a node call begins after `time`, so that the thread has moved on. */
bool np_history_is_past(const NpHistory *history, uint32_t thread, uint64_t time);

void np_history_clear(NpHistory *history);
