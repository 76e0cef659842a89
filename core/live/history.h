/*
 * What each host thread has recently reported, by time. Reports carry no ids that link them: a
 * launch belongs to the call that spans it, whichever was reported first. One thread at a time.
 */
#pragma once

#include "live/map.h"

typedef struct {
    uint64_t begin; /* Host ticks. A point has the same `end`. */
    uint64_t end;
    uint64_t values[4]; /* The owner's. */
    bool lasting;       /* Of a graph: it is never forgotten for its age. */
} NpMoment;

typedef struct {
    NpMoment *moments; /* By `begin`. */
    size_t count;
    size_t capacity;
} NpTimeline;

typedef struct {
    NpMap timelines; /* By thread and sort. */
    size_t passing;  /* How many moments are not lasting, and how many are. */
    size_t lasting;
} NpHistory;

// clang-format off
#define NP_HISTORY {.timelines = NP_MAP(NpTimeline, 1 << 20)}
// clang-format on

/* Each `sort`, a number of the owner's, is kept apart. False when there is no room. */
bool np_history_add(NpHistory *history, uint32_t thread, uint32_t sort, const NpMoment *moment);

/* Results are valid until the next addition, or NULL. */

/* The innermost that spans `time`. */
NpMoment *np_history_around(const NpHistory *history, uint32_t thread, uint32_t sort,
                            uint64_t time);

/* The first, or the last, that begins within `span`. */
NpMoment *np_history_first_in(const NpHistory *history, uint32_t thread, uint32_t sort,
                              const NpMoment *span);
NpMoment *np_history_last_in(const NpHistory *history, uint32_t thread, uint32_t sort,
                             const NpMoment *span);

/* Whether one begins after `time`, so that the thread has moved on. */
bool np_history_is_past(const NpHistory *history, uint32_t thread, uint32_t sort, uint64_t time);

void np_history_clear(NpHistory *history);
