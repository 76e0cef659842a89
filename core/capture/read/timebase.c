#include "capture/read/timebase.h"

#include "base/clock.h"

#include <math.h>
#include <stdbool.h>
#include <stdlib.h>

/* The driver states a nominal frequency for a counter that is up to 5% off it, and then some. */
#define RATE_ERROR_MAX 0.1

/* What even the fastest reading may be off by. Monotonic clocks time samples, not tasks. */
static const int64_t reading_error_ns[] = {
    [NP_CLOCK_HOST_MONOTONIC] = 1000,
    [NP_CLOCK_DEVICE_TICKS] = 1000,
    [NP_CLOCK_DEVICE_MONOTONIC] = 20000,
};

/* An anchor, as one clock's reading and the time that it should convert to. */
typedef struct {
    uint64_t ticks;
    int64_t unix_ns;
    int64_t error_ns;
    bool is_corner; /* A segment begins or ends here. */
} Point;

NpTimebase np_timebase_at_rate(int64_t unix_ns, uint64_t ticks, uint64_t span_ns,
                               uint64_t span_ticks)
{
    return (NpTimebase){
        .unix_ns = unix_ns,
        .ticks = ticks,
        .ns_per_tick = span_ns / span_ticks,
        .fraction = (uint64_t)(((unsigned __int128)(span_ns % span_ticks) << 64) / span_ticks),
    };
}

NpTimebase np_timebase(int64_t unix_ns, uint64_t ticks, uint64_t hz)
{
    return np_timebase_at_rate(unix_ns, ticks, NP_NS_PER_S, hz);
}

void np_timebase_clear(NpTimebase *base)
{
    g_clear_pointer(&base->segments, g_free);
    base->segment_count = 0;
}

static double period_ns(const NpTimebase *line)
{
    return (double)line->ns_per_tick + ldexp((double)line->fraction, -64);
}

/* The difference of two times that may be absurd. */
static double ns_between(int64_t from, int64_t to)
{
    return (double)((__int128)to - from);
}

static int compare_ticks(const void *key, const void *item)
{
    uint64_t ticks = *(const uint64_t *)key;
    const NpTimebase *segment = item;
    return ticks < segment[0].ticks ? -1 : ticks >= segment[1].ticks;
}

static int compare_time(const void *key, const void *item)
{
    int64_t unix_ns = *(const int64_t *)key;
    const NpTimebase *segment = item;
    return unix_ns < segment[0].unix_ns ? -1 : unix_ns >= segment[1].unix_ns;
}

static inline const NpTimebase *find_segment(const NpTimebase *base, const void *key,
                                             GCompareFunc compare)
{
    const NpTimebase *first = base->segments;
    size_t last = base->segment_count - 1;
    if (last == 0 || compare(key, first) <= 0)
        return first;
    return bsearch(key, first, last, sizeof *first, compare) ?: first + last;
}

const NpTimebase *np_timebase_segment(const NpTimebase *base, uint64_t ticks)
{
    return find_segment(base, &ticks, compare_ticks);
}

uint64_t np_timebase_ticks(const NpTimebase *base, int64_t unix_ns)
{
    const NpTimebase *line = base->segments ? find_segment(base, &unix_ns, compare_time) : base;
    /* In units of 2^-63 ns, with the rounding of np_timebase_ns. */
    __int128 period = (__int128)line->ns_per_tick << 63 | line->fraction >> 1;
    __int128 elapsed_ns = (__int128)unix_ns - line->unix_ns;
    if (period <= 0 || elapsed_ns < -INT64_MAX || elapsed_ns > INT64_MAX)
        return elapsed_ns > 0 ? UINT64_MAX : 0;
    __int128 elapsed = elapsed_ns * ((__int128)1 << 63) - ((__int128)1 << 62);
    __int128 ticks = line->ticks + elapsed / period + (elapsed % period > 0);
    return (uint64_t)CLAMP(ticks, 0, (__int128)UINT64_MAX);
}

static uint64_t reading_of(const NpAnchor *anchor, NpAnchoredClock clock)
{
    const uint64_t readings[] = {
        [NP_CLOCK_HOST_MONOTONIC] = (uint64_t)anchor->monotonic_raw_ns,
        [NP_CLOCK_DEVICE_TICKS] = anchor->device_ticks,
        [NP_CLOCK_DEVICE_MONOTONIC] = (uint64_t)anchor->device_monotonic_ns,
    };
    return readings[clock];
}

/* Whether a clock of about the stated frequency can get from one point to the other. */
static bool can_follow(const NpTimebase *base, const Point *from, const Point *to)
{
    if (to->ticks <= from->ticks || to->unix_ns <= from->unix_ns)
        return false;
    double stated_ns = (double)(to->ticks - from->ticks) * period_ns(base);
    return fabs(ns_between(from->unix_ns, to->unix_ns) - stated_ns) <= stated_ns * RATE_ERROR_MAX;
}

/* Two readings so close together that their errors decide their order say nothing new. */
static bool is_repeat(const NpTimebase *base, const Point *from, const Point *to)
{
    double limit_ns = (double)(from->error_ns + to->error_ns) * 2 / RATE_ERROR_MAX;
    return fabs(ns_between(from->unix_ns, to->unix_ns)) < limit_ns &&
           fabs((double)(int64_t)(to->ticks - from->ticks)) * period_ns(base) < limit_ns;
}

static GArray *points_of(NpAnchoredClock clock, const GArray *anchors, const NpTimebase *host_clock)
{
    const NpAnchor *all = (const NpAnchor *)anchors->data;
    int64_t fastest_ns = INT64_MAX;
    for (guint i = 0; i < anchors->len; i++)
        fastest_ns = MIN(fastest_ns, all[i].round_trip_ns);
    GArray *points = g_array_sized_new(FALSE, FALSE, sizeof(Point), anchors->len);
    for (guint i = 0; i < anchors->len; i++) {
        /* The link's own delay is the same for each; any more may have come on either leg. */
        Point point = {reading_of(&all[i], clock), np_timebase_ns(host_clock, all[i].host_ticks),
                       reading_error_ns[clock] + (all[i].round_trip_ns - fastest_ns) / 2};
        if (point.ticks)
            g_array_append_val(points, point);
    }
    return points;
}

/* A first point has nothing before it to be judged by, so one of the next two must agree. */
static bool can_begin(const NpTimebase *base, const Point *point, guint after)
{
    for (guint i = 1; i <= MIN(after, 2); i++)
        if (is_repeat(base, point, point + i) || can_follow(base, point, point + i))
            return true;
    return after == 0;
}

/* Keeps the points that can follow one another. Returns how many cannot be true. */
static guint drop_impossible(const NpTimebase *base, GArray *points)
{
    Point *all = (Point *)points->data;
    guint kept = 0, impossible = 0;
    for (guint i = 0; i < points->len; i++) {
        if (kept && is_repeat(base, &all[kept - 1], &all[i]))
            continue;
        if (kept ? can_follow(base, &all[kept - 1], &all[i])
                 : can_begin(base, &all[i], points->len - 1 - i))
            all[kept++] = all[i];
        else
            impossible++;
    }
    g_array_set_size(points, kept);
    return impossible;
}

static NpTimebase line_through(const Point *from, const Point *to)
{
    return np_timebase_at_rate(from->unix_ns, from->ticks,
                               (uint64_t)to->unix_ns - (uint64_t)from->unix_ns,
                               to->ticks - from->ticks);
}

/* The point that the line misses by most, beyond its error and `slack_ns`; or NULL. */
static Point *worst_missed(const NpTimebase *line, Point *begin, const Point *end, int64_t slack_ns)
{
    Point *worst = NULL;
    double worst_ns = (double)slack_ns;
    for (Point *point = begin; point < end; point++) {
        double missed_ns = fabs(ns_between(np_timebase_ns(line, point->ticks), point->unix_ns)) -
                           (double)point->error_ns;
        if (missed_ns > worst_ns) {
            worst_ns = missed_ns;
            worst = point;
        }
    }
    return worst;
}

/*
 * The Ramer-Douglas-Peucker simplification, so that noise in the readings does not bend the line.
 * A steady drift gives one segment, whose rate is as exact as the whole series allows.
 */
static GArray *fit_segments(Point *from, Point *last)
{
    GArray *segments = g_array_new(FALSE, FALSE, sizeof(NpTimebase));
    last->is_corner = true;
    while (from < last) {
        Point *to = from + 1;
        while (!to->is_corner)
            to++;
        NpTimebase line = line_through(from, to);
        Point *missed = worst_missed(&line, from + 1, to, 0);
        if (missed) {
            missed->is_corner = true;
        } else {
            g_array_append_val(segments, line);
            from = to;
        }
    }
    return segments;
}

guint np_timebase_follow(NpTimebase *base, NpAnchoredClock clock, const GArray *anchors,
                         const NpTimebase *host_clock)
{
    np_timebase_clear(base);
    g_autoptr(GArray) points = points_of(clock, anchors, host_clock);
    guint impossible = drop_impossible(base, points);
    Point *first = (Point *)points->data;
    if (points->len < 2)
        return impossible;
    /* The base is as uncertain as its own reading: the first in a file, and the latest when live.
     */
    const Point *last = first + points->len - 1;
    const Point *origin = last->ticks == base->ticks ? last : first;
    if (!worst_missed(base, first, first + points->len, origin->error_ns))
        return impossible;
    GArray *segments = fit_segments(first, first + points->len - 1);
    base->segment_count = segments->len;
    base->segments = (NpTimebase *)g_array_free(segments, FALSE);
    return impossible;
}
