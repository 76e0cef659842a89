#include "live/history.h"

#include <stdlib.h>

#define MOST_PASSING (1 << 18)
#define MOST_LASTING (1 << 21)
/* How many finished inner calls may lie between a time and the beginning of its call. */
#define NESTING 16

/* Forgets the older half of what is not lasting. Returns how many passing moments stay. */
static size_t halve(NpTimeline *timeline)
{
    size_t passing = 0;
    for (size_t i = 0; i < timeline->count; i++)
        passing += !timeline->moments[i].lasting;
    size_t to_forget = (passing + 1) / 2;
    size_t kept = 0;
    for (size_t i = 0; i < timeline->count; i++) {
        if (to_forget && !timeline->moments[i].lasting)
            to_forget--;
        else
            timeline->moments[kept++] = timeline->moments[i];
    }
    timeline->count = kept;
    return passing / 2;
}

static bool keep_unless_empty(void *value)
{
    NpTimeline *timeline = value;
    if (!timeline->count)
        free(timeline->moments);
    return timeline->count > 0;
}

static void forget_old(NpHistory *history)
{
    history->passing = 0;
    size_t cursor = 0;
    for (NpTimeline *timeline; (timeline = np_map_next(&history->timelines, &cursor));)
        history->passing += halve(timeline);
    np_map_filter(&history->timelines, keep_unless_empty);
}

static bool make_room(NpTimeline *timeline)
{
    if (timeline->count < timeline->capacity)
        return true;
    size_t capacity = timeline->capacity * 2 + 4;
    NpMoment *moments = realloc(timeline->moments, capacity * sizeof *moments);
    if (moments)
        *timeline = (NpTimeline){moments, timeline->count, capacity};
    return moments != NULL;
}

bool np_history_add(NpHistory *history, uint32_t thread, uint32_t sort, const NpMoment *moment)
{
    if (history->passing >= MOST_PASSING)
        forget_old(history);
    if (moment->lasting && history->lasting >= MOST_LASTING)
        return false;
    NpTimeline *timeline = np_map_put(&history->timelines, np_map_key(sort, thread));
    if (!timeline || !make_room(timeline))
        return false;
    size_t place = timeline->count++;
    for (; place && timeline->moments[place - 1].begin > moment->begin; place--)
        timeline->moments[place] = timeline->moments[place - 1];
    timeline->moments[place] = *moment;
    history->lasting += moment->lasting;
    history->passing += !moment->lasting;
    return true;
}

static NpTimeline timeline_of(const NpHistory *history, uint32_t thread, uint32_t sort)
{
    const NpTimeline *timeline = np_map_find(&history->timelines, np_map_key(sort, thread));
    return timeline ? *timeline : (NpTimeline){0};
}

/* How many begin at or before `time`. */
static size_t count_until(NpTimeline timeline, uint64_t time)
{
    size_t low = 0, high = timeline.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (timeline.moments[middle].begin <= time)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

NpMoment *np_history_around(const NpHistory *history, uint32_t thread, uint32_t sort, uint64_t time)
{
    NpTimeline timeline = timeline_of(history, thread, sort);
    size_t place = count_until(timeline, time);
    for (int tries = NESTING; place && tries; tries--)
        if (timeline.moments[--place].end >= time)
            return &timeline.moments[place];
    return NULL;
}

NpMoment *np_history_first_in(const NpHistory *history, uint32_t thread, uint32_t sort,
                              const NpMoment *span)
{
    NpTimeline timeline = timeline_of(history, thread, sort);
    size_t place = span->begin ? count_until(timeline, span->begin - 1) : 0;
    bool found = place < timeline.count && timeline.moments[place].begin <= span->end;
    return found ? &timeline.moments[place] : NULL;
}

NpMoment *np_history_last_in(const NpHistory *history, uint32_t thread, uint32_t sort,
                             const NpMoment *span)
{
    NpTimeline timeline = timeline_of(history, thread, sort);
    size_t place = count_until(timeline, span->end);
    bool found = place && timeline.moments[place - 1].begin >= span->begin;
    return found ? &timeline.moments[place - 1] : NULL;
}

bool np_history_is_past(const NpHistory *history, uint32_t thread, uint32_t sort, uint64_t time)
{
    NpTimeline timeline = timeline_of(history, thread, sort);
    return timeline.count && timeline.moments[timeline.count - 1].begin > time;
}

void np_history_clear(NpHistory *history)
{
    size_t cursor = 0;
    for (NpTimeline *timeline; (timeline = np_map_next(&history->timelines, &cursor));)
        free(timeline->moments);
    np_map_clear(&history->timelines);
    history->passing = history->lasting = 0;
}
