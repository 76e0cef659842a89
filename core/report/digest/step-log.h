/*
 * What a device did for each step, kept until it is known which steps are the slowest. The log has
 * an entry each time that the device turns to the work of another step. It stops when it is full.
 */
#pragma once

#include "report/digest/curve.h"
#include "report/digest/parts.h"

typedef struct NpStepLog NpStepLog;

NpStepLog *np_step_log_new(void);
void np_step_log_free(NpStepLog *log);

/* Notes that work of `step` begins at `now`, after a gap of `gap_ns`, which may be 0. */
void np_step_log_add_work(NpStepLog *log, npuprof_cell step, const NpCurvePoint *now,
                          int64_t gap_ns);
/* Notes that the work added last is an operator of this type. */
void np_step_log_add_operator(NpStepLog *log, npuprof_cell type, double ns);

/* Fills in the details of the usual and the slowest steps. `end` is when all work was done. */
void np_step_log_describe(const NpStepLog *log, const NpDigesting *digesting,
                          const NpCurvePoint *end, NpSteps *steps);

/*
 * The sums of the work that has no step and began in `span`; the point's time is not set. Past the
 * end of a log that is full, they are estimated from the part before.
 */
NpCurvePoint np_step_log_between(const NpStepLog *log, NpSpan span);
