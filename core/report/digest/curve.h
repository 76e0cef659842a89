/*
 * How much of each kind of work a device had done by each time. It is exact until it holds many
 * points, and then thins them so that it is off by about a ten-thousandth of its length at most.
 */
#pragma once

#include <glib.h>
#include <stdint.h>

/* Where several run at once, the first of them has the time. */
typedef enum {
    NP_WORK_COMPUTE,
    NP_WORK_COMMUNICATION,
    NP_WORK_COPY,
    NP_WORK_KINDS,
} NpWork;

typedef struct {
    int64_t time_ns;
    double done_ns[NP_WORK_KINDS];
    double operator_ns; /* The sum of the durations of the operators that have begun. */
} NpCurvePoint;

typedef struct {
    NpCurvePoint *points;
    size_t count, room;
} NpCurve;

/* Times must not go back. */
void np_curve_add(NpCurve *curve, const NpCurvePoint *point);

/* Between two points it is linear, and outside them nothing is done. The curve must have a point.
 */
NpCurvePoint np_curve_at(const NpCurve *curve, int64_t time_ns);
