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
static NpReport *read_side(const char *path, const NpReportOptions *options, double fail_over,
                           GError **error)
{
    g_autoptr(NpReport) report = np_report_new((const char *const[]){path, NULL}, options, error);
    if (!report || isnan(fail_over) || report->lists[NP_LIST_OPERATORS].count > 0)
        return g_steal_pointer(&report);
    np_fail(error, NP_ERROR_INVALID,
            "%s holds no operator for --fail-over to judge; see 'npuprof report'", path);
    return NULL;
}

static gboolean print_comparison(const NpComparison *comparison, const NpReportFlags *flags,
                                 GError **error)
{
    if (flags->csv)
        return np_print_comparison_csv(comparison, error);
    return flags->json ? np_print_json(&np_comparison_schema, comparison, error)
                       : np_print_comparison(comparison, &flags->show, error);
}

static void write_page(NpOutput *output, const void *comparison)
{
    np_write_comparison_page(output, comparison);
}

/* The values of the flags that select another part for AFTER. */
typedef struct {
    char *rank, *step, *device;
    uint32_t device_id;
} Versus;

static void versus_clear(Versus *versus)
{
    g_free(versus->rank);
    g_free(versus->step);
    g_free(versus->device);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Versus, versus_clear)

static gboolean parse_versus(Versus *versus, NpReportOptions *after, GError **error)
{
    uint64_t rank = 0, device = 0;
    if ((versus->rank && !np_parse_number(versus->rank, INT32_MAX, &rank)) ||
        (versus->device && !np_parse_number(versus->device, INT32_MAX, &device)))
        return np_fail(error, NP_ERROR_USAGE, "--vs-rank and --vs-device take a number from 0");
    NpFilter *filter = &after->selection.filter;
    after->rank = versus->rank ? (int)rank : after->rank;
    if (versus->device) {
        versus->device_id = (uint32_t)device;
        filter->devices = &versus->device_id;
        filter->device_count = 1;
    }
    return !versus->step || np_parse_steps("--vs-step", versus->step, filter, error);
}

/* --rank reads whole captures, so two ranks of one process would be compared with themselves. */
static bool holds_both_ranks(const NpReport *before, const NpReportOptions *after)
{
    const NpDigest *capture = np_list_at(before->captures, 0);
    if (before->captures->len != 1 || capture->devices->len < 2)
        return false;
    NP_EACH (const NpDeviceDigest, device, capture->devices) {
        if (device->rank == after->rank)
            return true;
    }
    return false;
}

static int compare(const NpReportFlags *flags, const NpReportOptions *of_after,
                   const NpCompareOptions *options)
{
    const char *after_path = flags->paths[flags->paths[1] ? 1 : 0];
    double fail_over = options->fail_over;
    g_autoptr(GError) error = NULL;
    g_autoptr(NpReport) before = read_side(flags->paths[0], &flags->options, fail_over, &error);
    if (before && !flags->paths[1] && of_after->rank != flags->options.rank &&
        holds_both_ranks(before, of_after))
        return np_command_misused(&np_command_diff,
                                  "one process has both ranks; use --device and --vs-device");
    g_autoptr(NpReport) after = before ? read_side(after_path, of_after, fail_over, &error) : NULL;
    g_autoptr(NpComparison) comparison = after ? np_compare(before, after, options) : NULL;
    if (!comparison || !print_comparison(comparison, flags, &error) ||
        !np_write_result(flags->html, write_page, comparison, &error))
        return np_command_fail(&np_command_diff, error);
    if (comparison->regressions->len > 0)
        return NP_EXIT_FAILED;
    return before->complete && after->complete ? NP_EXIT_OK : NP_EXIT_INCOMPLETE;
}

static int run(int argc, char **argv)
{
    g_autofree char *threshold = NULL;
    g_auto(Versus) versus = {0};
    const GOptionEntry entries[] = {
        {"fail-over", 0, 0, G_OPTION_ARG_STRING, &threshold,
         "Exit with 1 if the job or an operator got this much slower", "PERCENT"},
        {"vs-rank", 0, 0, G_OPTION_ARG_STRING, &versus.rank, "This rank is AFTER", "N"},
        {"vs-step", 0, 0, G_OPTION_ARG_STRING, &versus.step, "This step is AFTER, or these",
         "N[-M]"},
        {"vs-device", 0, 0, G_OPTION_ARG_STRING, &versus.device, "This device is AFTER", "N"},
        {NULL},
    };
    double fail_over = NAN;
    g_autoptr(GError) error = NULL;
    g_auto(NpReportFlags) flags = {0};
    if (!np_report_flags_parse(&flags, &np_command_diff, entries, argc, argv, &error) ||
        !parse_threshold(threshold, &fail_over, &error))
        return np_command_fail(&np_command_diff, error);
    NpReportOptions of_after = flags.options;
    if (!parse_versus(&versus, &of_after, &error))
        return np_command_fail(&np_command_diff, error);
    bool has_versus = versus.rank || versus.step || versus.device;
    if (g_strv_length(flags.paths) != 2 && (flags.paths[1] || !has_versus))
        return np_command_misused(&np_command_diff,
                                  "name two things to compare: BEFORE AFTER; or one, "
                                  "with --vs-rank, --vs-step or --vs-device");
    return compare(&flags, &of_after, &(NpCompareOptions){flags.options.by, fail_over, has_versus});
}

const NpCommand np_command_diff = {
    .name = "diff",
    .arguments = "BEFORE AFTER",
    .summary = "Say what changed between two captures or saved reports",
    .example = "npuprof diff before after --fail-over 5",
    .run = run,
};
