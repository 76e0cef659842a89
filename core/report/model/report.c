#include "report/model/report.h"

// clang-format off

const NpSchema np_rank_schema = NP_RECORD(NpRank,
    NP_WHOLE(NpRank, rank),
    NP_WHOLE(NpRank, capture),
    NP_WHOLE(NpRank, device),
    NP_TEXT(NpRank, host),
    NP_FLAG(NpRank, complete),
    NP_WHOLE(NpRank, span_ns),
    NP_WHOLE(NpRank, compute_ns),
    NP_WHOLE(NpRank, exposed_ns),
    NP_WHOLE(NpRank, idle_ns),
    NP_WHOLE(NpRank, step_ns),
    NP_WHOLE(NpRank, wait_ns),
    NP_WHOLE(NpRank, delay_ns),
    NP_WHOLE(NpRank, compared),
    NP_WHOLE(NpRank, came_last),
    NP_WHOLE(NpRank, clock_offset_ns),
    NP_WHOLE(NpRank, clock_uncertainty_ns),
    NP_WHOLE(NpRank, shift_ns));

static const NpSchema clock_schema = NP_RECORD(NpCommonClock,
    NP_WHOLE(NpCommonClock, reference),
    NP_INTEGER(NpCommonClock, origin_unix_ns),
    NP_WHOLE(NpCommonClock, uncertainty_ns),
    NP_WHOLE(NpCommonClock, unaligned),
    NP_TEXT(NpCommonClock, text));

const NpSchema np_ranks_schema = NP_RECORD(NpRanks,
    NP_NESTED(NpRanks, clock, clock_schema),
    NP_LIST(NpRanks, missing, np_whole_schema),
    NP_LIST(NpRanks, incomplete, np_whole_schema),
    NP_LIST(NpRanks, repeated, np_whole_schema),
    NP_WHOLE(NpRanks, expected),
    NP_WHOLE(NpRanks, straggler),
    NP_FLAG(NpRanks, unmatched),
    NP_LIST(NpRanks, against_usual, np_contrast_schema),
    NP_LIST(NpRanks, grown, np_contrast_schema),
    NP_LIST(NpRanks, rows, np_rank_schema));

const NpSchema np_run_schema = NP_RECORD(NpRun,
    NP_TEXT(NpRun, label),
    NP_TEXT(NpRun, program),
    NP_TEXT(NpRun, top_operator),
    NP_FLAG(NpRun, complete),
    NP_WHOLE(NpRun, captures),
    NP_WHOLE(NpRun, operators),
    NP_WHOLE(NpRun, operator_ns),
    NP_WHOLE(NpRun, span_ns),
    NP_WHOLE(NpRun, compute_ns),
    NP_WHOLE(NpRun, exposed_ns),
    NP_WHOLE(NpRun, idle_ns),
    NP_WHOLE(NpRun, step_ns),
    NP_WHOLE(NpRun, iterations),
    NP_TEXT(NpRun, iterations_from),
    NP_WHOLE(NpRun, iteration_ns),
    NP_NESTED(NpRun, operator_rows, np_totals_schema),
    NP_NESTED(NpRun, groups, np_groups_schema));

const NpSchema np_kernel_load_schema = NP_RECORD(NpKernelLoad,
    NP_TEXT(NpKernelLoad, name),
    NP_REAL(NpKernelLoad, share),
    NP_REAL(NpKernelLoad, gb_per_s),
    NP_TEXT(NpKernelLoad, work));

const NpSchema np_kernel_roofline_schema = NP_RECORD(NpKernelRoofline,
    NP_TEXT(NpKernelRoofline, unit),
    NP_WHOLE(NpKernelRoofline, flops),
    NP_WHOLE(NpKernelRoofline, bytes),
    NP_REAL(NpKernelRoofline, flops_per_byte),
    NP_WHOLE(NpKernelRoofline, flops_per_s),
    NP_WHOLE(NpKernelRoofline, peak_flops_per_s),
    NP_WHOLE(NpKernelRoofline, peak_bytes_per_s),
    NP_REAL(NpKernelRoofline, share));

const NpSchema np_kernel_row_schema = {NP_FIELD_LIST, sizeof(GArray *), NULL, &np_mixed_schema};

const NpSchema np_kernel_table_schema = NP_RECORD(NpKernelTable,
    NP_TEXT(NpKernelTable, name),
    NP_LIST(NpKernelTable, columns, np_text_schema),
    NP_FLAG(NpKernelTable, truncated),
    NP_LIST(NpKernelTable, rows, np_kernel_row_schema),
    NP_LIST(NpKernelTable, means, np_mixed_schema));

const NpSchema np_kernel_tables_schema =
    {NP_FIELD_LIST, sizeof(GArray *), NULL, &np_kernel_table_schema};

const NpSchema np_kernel_schema = NP_RECORD(NpKernel,
    NP_TEXT(NpKernel, path),
    NP_TEXT(NpKernel, name),
    NP_TEXT(NpKernel, core),
    NP_TEXT(NpKernel, soc),
    NP_FLAG(NpKernel, simulated),
    NP_WHOLE(NpKernel, blocks),
    NP_WHOLE(NpKernel, duration_ns),
    NP_TEXT(NpKernel, verdict),
    NP_LIST(NpKernel, pipes, np_kernel_load_schema),
    NP_LIST(NpKernel, paths, np_kernel_load_schema),
    NP_LIST(NpKernel, roofline, np_kernel_roofline_schema),
    NP_REAL(NpKernel, imbalance),
    NP_FLAG(NpKernel, complete),
    NP_LIST(NpKernel, problems, np_text_schema),
    NP_OPTIONAL(NpKernel, tables, np_kernel_tables_schema));

const NpSchema np_unreadable_schema = NP_RECORD(NpUnreadable,
    NP_TEXT(NpUnreadable, path),
    NP_TEXT(NpUnreadable, problem));

const NpSchema np_report_schema = NP_RECORD(NpReport,
    NP_WHOLE(NpReport, schema),
    NP_FLAG(NpReport, simulated),
    NP_FLAG(NpReport, complete),
    NP_LIST(NpReport, findings, np_finding_schema),
    NP_LIST(NpReport, hints, np_text_schema),
    NP_LIST(NpReport, unreadable, np_unreadable_schema),
    NP_LIST(NpReport, captures, np_digest_schema),
    NP_LIST(NpReport, kernels, np_kernel_schema),
    NP_OPTIONAL(NpReport, ranks, np_ranks_schema),
    NP_OPTIONAL(NpReport, hang, np_hang_schema),
    NP_LIST(NpReport, runs, np_run_schema),
    NP_TEXT(NpReport, selection),
    NP_TEXT(NpReport, grouped_by),
    NP_LIST_FIELDS(NpReport, NP_WRITE_ALWAYS),
    NP_LIST(NpReport, framework_operators, np_framework_operator_schema),
    NP_LIST(NpReport, pipes, np_pipe_schema));

// clang-format on

NpDeviceDigest *np_rank_device(const NpReport *report, const NpRank *rank)
{
    const NpDigest *capture = np_list_at(report->captures, rank->capture);
    if (!capture)
        return NULL;
    NP_EACH (NpDeviceDigest, device, capture->devices) {
        if (device->id == rank->device)
            return device;
    }
    return NULL;
}
