#include <math.h>

#include "base/error.h"
#include "cli/report-flags.h"
#include "report/compare.h"

static gboolean parse_threshold(const char *text, double *share, GError **error)
{
    char *end = NULL;
    *share = text ? g_ascii_strtod(text, &end) / 100 : NAN;
    if (!text ||
        (end != text && (!*end || g_str_equal(end, "%")) && *share >= 0 && isfinite(*share)))
        return TRUE;
    return np_fail(error, NP_ERROR_USAGE, "--fail-over takes a percentage such as 5, not '%s'",
                   text);
}

/* A gate that has nothing to compare must not pass. */
static NpReport *read_side(const char *path, const NpReportFlags *flags, double fail_over,
                           GError **error)
{
    g_autoptr(NpReport) report =
        np_report_new((const char *const[]){path, NULL}, &flags->options, error);
    if (!report || isnan(fail_over) || report->lists[NP_LIST_OPERATORS].count > 0)
        return g_steal_pointer(&report);
    np_fail(error, NP_ERROR_INVALID,
            "%s holds no operator for --fail-over to judge; see 'npuprof report'", path);
    return NULL;
}

static gboolean print_comparison(const NpComparison *comparison, const NpReportFlags *flags,
                                 GError **error)
{
    return flags->json ? np_print_json(&np_comparison_schema, comparison, error)
                       : np_print_comparison(comparison, &flags->show, error);
}

static int compare(const NpReportFlags *flags, double fail_over)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(NpReport) before = read_side(flags->paths[0], flags, fail_over, &error);
    g_autoptr(NpReport) after =
        before ? read_side(flags->paths[1], flags, fail_over, &error) : NULL;
    g_autoptr(NpComparison) comparison =
        after ? np_compare(before, after, flags->show.operators, fail_over) : NULL;
    if (!comparison || !print_comparison(comparison, flags, &error))
        return np_command_fail(&np_command_diff, error);
    if (comparison->regressions->len > 0)
        return NP_EXIT_FAILED;
    return before->complete && after->complete ? NP_EXIT_OK : NP_EXIT_INCOMPLETE;
}

static int run(int argc, char **argv)
{
    g_autofree char *threshold = NULL;
    const GOptionEntry entries[] = {
        {"fail-over", 0, 0, G_OPTION_ARG_STRING, &threshold,
         "Exit with 1 if the job or an operator got this much slower", "PERCENT"},
        {NULL},
    };
    double fail_over = NAN;
    g_autoptr(GError) error = NULL;
    g_auto(NpReportFlags) flags = {0};
    if (!np_report_flags_parse(&flags, &np_command_diff, entries, argc, argv, &error) ||
        !parse_threshold(threshold, &fail_over, &error))
        return np_command_fail(&np_command_diff, error);
    if (g_strv_length(flags.paths) != 2)
        return np_command_misused(&np_command_diff, "name two things to compare: BEFORE AFTER");
    return compare(&flags, fail_over);
}

const NpCommand np_command_diff = {
    .name = "diff",
    .arguments = "BEFORE AFTER",
    .summary = "Say what changed between two captures or saved reports",
    .example = "npuprof diff before after --fail-over 5",
    .run = run,
};
