#include "analysis/overlap.h"

/* The union of the computing tasks or of the collectives, one span at a time. */
typedef struct {
    const NpProfile *profile;
    const NpDevice *device;
    bool of_collectives;
    uint32_t next;
    NpSpan span;
} Union;

static bool peek(Union *walk, NpSpan *span)
{
    const NpDevice *device = walk->device;
    if (walk->of_collectives) {
        if (walk->next >= device->collectives->len)
            return false;
        const NpCollective *next = &g_array_index(device->collectives, NpCollective, walk->next);
        *span = (NpSpan){next->start_ns, next->end_ns};
        return true;
    }
    for (; walk->next < device->task_count; walk->next++) {
        const NpTask *task = &device->tasks[walk->next];
        if (np_task_info(walk->profile, task)->roles & NP_TASK_COMPUTING) {
            *span = (NpSpan){task->start_ns, task->end_ns};
            return true;
        }
    }
    return false;
}

/* At its end, the span lies beyond all time. */
static bool advance(Union *walk)
{
    if (!peek(walk, &walk->span)) {
        walk->span = (NpSpan){INT64_MAX, INT64_MAX};
        return false;
    }
    NpSpan next;
    for (walk->next++; peek(walk, &next) && next.start_ns <= walk->span.end_ns; walk->next++)
        walk->span.end_ns = MAX(walk->span.end_ns, next.end_ns);
    return true;
}

/* Empty, with its end before its start, if the device did nothing. */
static NpSpan find_window(const NpProfile *profile, const NpDevice *device)
{
    NpSpan window = {INT64_MAX, INT64_MIN};
    for (uint32_t i = 0; i < device->task_count; i++) {
        const NpTask *task = &device->tasks[i];
        if (!task->parent && !(np_task_info(profile, task)->roles & NP_TASK_PROFILER))
            window =
                (NpSpan){MIN(window.start_ns, task->start_ns), MAX(window.end_ns, task->end_ns)};
    }
    return window;
}

typedef struct {
    NpOverlapVisitor *visit;
    void *user;
} Visitor;

static void visit_span(const Visitor *visitor, NpOverlapKind kind, int64_t start_ns, int64_t end_ns)
{
    if (start_ns < end_ns)
        visitor->visit(kind, (NpSpan){start_ns, end_ns}, visitor->user);
}

/* Splits a time without computing into exposed communication and free time. */
static void visit_gap(const Visitor *visitor, Union *talk, int64_t at_ns, int64_t end_ns)
{
    while (at_ns < end_ns) {
        while (talk->span.end_ns <= at_ns || talk->span.start_ns == talk->span.end_ns)
            if (!advance(talk))
                break;
        bool talks = talk->span.start_ns <= at_ns;
        int64_t until_ns = MIN(talks ? talk->span.end_ns : talk->span.start_ns, end_ns);
        visit_span(visitor, talks ? NP_OVERLAP_EXPOSED : NP_OVERLAP_FREE, at_ns, until_ns);
        at_ns = until_ns;
    }
}

void np_overlap_visit(const NpProfile *profile, const NpDevice *device, NpOverlapVisitor *visit,
                      void *user)
{
    const Visitor visitor = {visit, user};
    for (Union talk = {profile, device, true}; advance(&talk);)
        visit_span(&visitor, NP_OVERLAP_COMMUNICATION, talk.span.start_ns, talk.span.end_ns);

    NpSpan window = find_window(profile, device);
    Union talk = {profile, device, true};
    int64_t at_ns = window.start_ns;
    for (Union work = {profile, device, false}; advance(&work); at_ns = work.span.end_ns) {
        visit_gap(&visitor, &talk, at_ns, work.span.start_ns);
        visit_span(&visitor, NP_OVERLAP_COMPUTING, work.span.start_ns, work.span.end_ns);
    }
    visit_gap(&visitor, &talk, at_ns, window.end_ns);
}
