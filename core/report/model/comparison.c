#include "report/model/comparison.h"

// clang-format off

static const NpSchema input_schema = NP_RECORD(NpComparedInput,
    NP_FLAG(NpComparedInput, simulated),
    NP_FLAG(NpComparedInput, complete),
    NP_FLAG(NpComparedInput, filtered),
    NP_TEXT(NpComparedInput, chip),
    NP_TEXT(NpComparedInput, selection),
    NP_WHOLE(NpComparedInput, captures),
    NP_WHOLE(NpComparedInput, runs),
    NP_WHOLE(NpComparedInput, operators));

const NpSchema np_compared_calls_schema = NP_RECORD(NpComparedCalls,
    NP_WHOLE(NpComparedCalls, count),
    NP_WHOLE(NpComparedCalls, total_ns),
    NP_WHOLE(NpComparedCalls, mean_ns),
    NP_WHOLE(NpComparedCalls, median_ns),
    NP_WHOLE(NpComparedCalls, spread_ns));

const NpSchema np_operator_change_schema = NP_RECORD(NpOperatorChange,
    NP_TEXT(NpOperatorChange, name),
    NP_TEXT(NpOperatorChange, core),
    NP_TEXT(NpOperatorChange, verdict),
    NP_REAL(NpOperatorChange, change),
    NP_REAL(NpOperatorChange, noise),
    NP_WHOLE(NpOperatorChange, effect_ns),
    NP_OPTIONAL(NpOperatorChange, before, np_compared_calls_schema),
    NP_OPTIONAL(NpOperatorChange, after, np_compared_calls_schema),
    NP_WHOLE(NpOperatorChange, expected_ns));

const NpSchema np_total_change_schema = NP_RECORD(NpTotalChange,
    NP_TEXT(NpTotalChange, name),
    NP_WHOLE(NpTotalChange, before_ns),
    NP_WHOLE(NpTotalChange, after_ns),
    NP_REAL(NpTotalChange, change),
    NP_REAL(NpTotalChange, noise),
    NP_TEXT(NpTotalChange, verdict));

const NpSchema np_regression_schema = NP_RECORD(NpRegression,
    NP_TEXT(NpRegression, name),
    NP_REAL(NpRegression, change));

const NpSchema np_metric_change_schema = NP_RECORD(NpMetricChange,
    NP_TEXT(NpMetricChange, kernel),
    NP_TEXT(NpMetricChange, table),
    NP_TEXT(NpMetricChange, name),
    NP_REAL(NpMetricChange, before),
    NP_REAL(NpMetricChange, after),
    NP_REAL(NpMetricChange, change));

const NpSchema np_comparison_schema = NP_RECORD(NpComparison,
    NP_WHOLE(NpComparison, diff_schema),
    NP_NESTED(NpComparison, before, input_schema),
    NP_NESTED(NpComparison, after, input_schema),
    NP_REAL(NpComparison, fail_over),
    NP_LIST(NpComparison, regressions, np_regression_schema),
    NP_FLAG(NpComparison, per_step),
    NP_LIST(NpComparison, totals, np_total_change_schema),
    NP_FLAG(NpComparison, names_only),
    NP_TEXT(NpComparison, grouped_by),
    NP_LIST(NpComparison, metrics, np_metric_change_schema),
    NP_LIST(NpComparison, operators, np_operator_change_schema));

// clang-format on
