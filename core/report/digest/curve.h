/*
 * How much of each kind of work a device had done by each time. It is exact until it holds many
 * points, and then thins them so that it is off by about a ten-thousandth of its length at most.
 */
#pragma once

#include <glib.h>
#include <stdint.h>

/* Kinds of work. Time in which several run at once counts for the one listed first. */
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

/* Appends a point, which must not be earlier than the last. */
void np_curve_add(NpCurve *curve, const NpCurvePoint *point);

/* Between two points it is linear, and outside them nothing is done. The curve must have a point.
 */
NpCurvePoint np_curve_at(const NpCurve *curve, int64_t time_ns);
