#include "report/digest/curve.h"

#include <stdlib.h>

#define MOST_POINTS 32768
#define FIRST_POINTS 256

static double distance(const NpCurvePoint *from, const NpCurvePoint *to)
{
    return (double)((uint64_t)to->time_ns - (uint64_t)from->time_ns);
}

/* Leaves about half the room free. Both ends of a long stretch stay, so that it stays exact. */
static void thin(NpCurve *curve)
{
    NpCurvePoint *points = curve->points;
    double resolution = MAX(distance(points, &points[curve->count - 1]) * 4 / MOST_POINTS, 1);
    size_t kept = 1;
    for (size_t i = 1; i < curve->count; i++) {
        if (i + 1 == curve->count || distance(&points[kept - 1], &points[i]) >= resolution ||
            distance(&points[i], &points[i + 1]) >= resolution)
            points[kept++] = points[i];
    }
    curve->count = kept;
}

void np_curve_add(NpCurve *curve, const NpCurvePoint *point)
{
    if (curve->count == MOST_POINTS) {
        thin(curve);
    } else if (curve->count == curve->room) {
        curve->room = MAX(2 * curve->room, FIRST_POINTS);
        curve->points = g_renew(NpCurvePoint, curve->points, curve->room);
    }
    /* The caller has just stored single fields, and a wider load would wait for those stores. */
    const volatile NpCurvePoint *from = point;
    NpCurvePoint *to = &curve->points[curve->count++];
    to->time_ns = from->time_ns;
    for (NpWork work = 0; work < NP_WORK_KINDS; work++)
        to->done_ns[work] = from->done_ns[work];
    to->operator_ns = from->operator_ns;
}

/* Whether a time lies before, in or after the stretch that begins at a point. */
static int compare_with_stretch(const void *time_ns, const void *point)
{
    const NpCurvePoint *stretch = point;
    int64_t ns = *(const int64_t *)time_ns;
    return (ns >= stretch[1].time_ns) - (ns < stretch[0].time_ns);
}

NpCurvePoint np_curve_at(const NpCurve *curve, int64_t time_ns)
{
    const NpCurvePoint *stretch =
        bsearch(&time_ns, curve->points, curve->count - 1, sizeof *stretch, compare_with_stretch);
    NpCurvePoint point = curve->points[time_ns < curve->points->time_ns ? 0 : curve->count - 1];
    point.time_ns = time_ns;
    if (!stretch)
        return point;
    double share = distance(stretch, &point) / distance(stretch, stretch + 1);
    point.operator_ns =
        stretch[0].operator_ns + share * (stretch[1].operator_ns - stretch[0].operator_ns);
    for (NpWork work = 0; work < NP_WORK_KINDS; work++)
        point.done_ns[work] = stretch[0].done_ns[work] +
                              share * (stretch[1].done_ns[work] - stretch[0].done_ns[work]);
    return point;
}
