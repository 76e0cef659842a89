#include "live/history.h"

#include "analysis/rules/calls.h"
#include "base/search.h"

#include <stdlib.h>

#define MOST_PASSING (1 << 18)
#define MOST_LASTING (1 << 21)

/* Forgets the older half of what is not lasting. Returns how many of those stay. */
static size_t halve(NpThreadHistory *list)
{
    size_t passing = 0;
    for (size_t i = 0; i < list->count; i++)
        passing += !list->reports[i].lasting;
    size_t to_forget = (passing + 1) / 2;
    size_t kept = 0;
    for (size_t i = 0; i < list->count; i++) {
        if (to_forget && !list->reports[i].lasting)
            to_forget--;
        else
            list->reports[kept++] = list->reports[i];
    }
    list->count = kept;
    return passing / 2;
}

static bool keep_unless_empty(void *value)
{
    NpThreadHistory *list = value;
    if (!list->count)
        free(list->reports);
    return list->count > 0;
}

static void forget_old(NpHistory *history)
{
    history->passing = 0;
    size_t cursor = 0;
    for (NpThreadHistory *list; (list = np_map_next(&history->threads, &cursor));)
        history->passing += halve(list);
    np_map_filter(&history->threads, keep_unless_empty);
}

static bool make_room(NpThreadHistory *list)
{
    if (list->count < list->capacity)
        return true;
    size_t capacity = list->capacity * 2 + 4;
    NpPastReport *reports = realloc(list->reports, capacity * sizeof *reports);
    if (reports)
        *list = (NpThreadHistory){reports, list->count, capacity};
    return reports != NULL;
}

/* The last of the first `count` that lasts until `time`. They all begin by then. */
static NpPastReport *last_spanning(const NpThreadHistory *list, size_t count, uint64_t time)
{
    for (int tries = NP_MAX_CALL_DEPTH; count && tries; tries--) {
        NpPastReport *report = &list->reports[--count];
        if (report->end >= time)
            return report;
        if (!report->is_nested)
            break;
    }
    return NULL;
}

/* Whether this is the second event of a call, which it then ends. */
static bool ends_open_call(const NpHistory *history, const NpPastReport *event)
{
    NpPastReport *open = np_history_around(history, event->thread, event->kind, event->begin);
    /* A model's id and a node's name are both the call's item, and lie in the same place. */
    if (!open || open->end != MSPROF_EVENT_FLAG || open->model.id != event->model.id ||
        (event->kind == NP_PAST_MODEL && open->model.call_type != event->model.call_type))
        return false;
    open->end = event->begin;
    return true;
}

bool np_history_add(NpHistory *history, const NpPastReport *report)
{
    if (report->end == MSPROF_EVENT_FLAG && ends_open_call(history, report))
        return true;
    if (history->passing >= MOST_PASSING)
        forget_old(history);
    if (report->lasting && history->lasting >= MOST_LASTING)
        return false;
    NpThreadHistory *list = np_map_put(&history->threads, np_map_key(report->kind, report->thread));
    if (!list || !make_room(list))
        return false;
    size_t place = list->count++;
    for (; place && list->reports[place - 1].begin > report->begin; place--) {
        list->reports[place] = list->reports[place - 1];
        list->reports[place].is_nested |= list->reports[place].begin <= report->end;
    }
    list->reports[place] = *report;
    list->reports[place].is_nested = last_spanning(list, place, report->begin) != NULL;
    history->lasting += report->lasting;
    history->passing += !report->lasting;
    return true;
}

static NpThreadHistory list_of(const NpHistory *history, uint32_t thread, NpPastKind kind)
{
    const NpThreadHistory *list = np_map_find(&history->threads, np_map_key(kind, thread));
    return list ? *list : (NpThreadHistory){0};
}

typedef struct {
    const NpPastReport *reports;
    uint64_t time;
} Search;

static bool begins_by(size_t index, const void *user)
{
    const Search *search = user;
    return search->reports[index].begin <= search->time;
}

/* How many reports begin at or before `time`. */
static size_t count_until(NpThreadHistory list, uint64_t time)
{
    return np_partition_point(0, list.count, begins_by, &(Search){list.reports, time});
}

NpPastReport *np_history_around(const NpHistory *history, uint32_t thread, NpPastKind kind,
                                uint64_t time)
{
    NpThreadHistory list = list_of(history, thread, kind);
    return last_spanning(&list, count_until(list, time), time);
}

NpPastReport *np_history_first_in(const NpHistory *history, NpPastKind kind,
                                  const NpPastReport *span)
{
    NpThreadHistory list = list_of(history, span->thread, kind);
    size_t place = span->begin ? count_until(list, span->begin - 1) : 0;
    bool found = place < list.count && list.reports[place].begin <= span->end;
    return found ? &list.reports[place] : NULL;
}

NpPastReport *np_history_last_in(const NpHistory *history, NpPastKind kind,
                                 const NpPastReport *span)
{
    NpThreadHistory list = list_of(history, span->thread, kind);
    size_t place = count_until(list, span->end);
    bool found = place && list.reports[place - 1].begin >= span->begin;
    return found ? &list.reports[place - 1] : NULL;
}

bool np_history_is_past(const NpHistory *history, uint32_t thread, uint64_t time)
{
    NpThreadHistory list = list_of(history, thread, NP_PAST_NODE);
    return list.count && list.reports[list.count - 1].begin > time;
}

void np_history_clear(NpHistory *history)
{
    size_t cursor = 0;
    for (NpThreadHistory *list; (list = np_map_next(&history->threads, &cursor));)
        free(list->reports);
    np_map_clear(&history->threads);
    history->passing = history->lasting = 0;
}
